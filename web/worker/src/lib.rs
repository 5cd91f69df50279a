//! The compiler's worker. It does one small piece of work a call, so that its caller can read new messages in between:
//! that is how a newer input supersedes an older one.

use std::collections::BTreeMap;
use std::rc::Rc;

use passlens_protocol::{MAX_LOG_BYTES, Question};
use passlens_session::{Demangler, Session, answer};
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// The sessions of every page and embed that share this worker.
#[wasm_bindgen]
#[derive(Default)]
pub struct Engine {
    sessions: BTreeMap<u32, Session>,
    demangler: Option<Demangler>,
}

#[wasm_bindgen]
impl Engine {
    /// `on_panic` gets the message of a panic, just before the call traps.
    #[wasm_bindgen(constructor)]
    pub fn new(on_panic: js_sys::Function) -> Engine {
        thread_local!(static ON_PANIC: std::cell::OnceCell<js_sys::Function> = const { std::cell::OnceCell::new() });
        ON_PANIC.with(|cell| _ = cell.set(on_panic));
        std::panic::set_hook(Box::new(|info| {
            console_error_panic_hook::hook(info);
            let message = info.payload_as_str().unwrap_or_default().into();
            ON_PANIC.with(|cell| _ = cell.get().map(|report| report.call1(&JsValue::NULL, &message)));
        }));
        Engine::default()
    }

    /// `demangle` gives the two strings of a [`Demangler`], or nothing.
    #[wasm_bindgen(js_name = useDemangler)]
    pub fn use_demangler(&mut self, demangle: js_sys::Function) {
        let call = move |name: &str| from_value(demangle.call1(&JsValue::NULL, &name.into()).ok()?).ok()?;
        self.demangler = Some(Rc::new(call));
    }

    pub fn request(&mut self, session: u32, request: JsValue) -> Result<(), JsError> {
        self.session(session).request(from_value(request)?);
        Ok(())
    }

    /// Throws a string when the question has no answer.
    pub fn ask(&mut self, session: u32, question: JsValue) -> Result<JsValue, JsValue> {
        let question: Question = from_value(question)?;
        to_js(&answer(self.session(session), question)?)
    }

    /// Reads a dropped file, or throws a string that says why not.
    pub fn open(&mut self, session: u32, bytes: Vec<u8>) -> Result<JsValue, JsValue> {
        to_js(&self.session(session).open(bytes)?)
    }

    #[wasm_bindgen(js_name = maxFileBytes)]
    pub fn max_file_bytes() -> usize {
        MAX_LOG_BYTES
    }

    pub fn close(&mut self, session: u32) {
        self.sessions.remove(&session);
    }

    /// The session to work for next: one that somebody waits for, before one that only finishes its other functions.
    pub fn busiest(&self) -> Option<u32> {
        let first = |wanted: fn(&Session) -> bool| self.sessions.iter().find(|(_, session)| wanted(session));
        first(Session::is_awaited).or_else(|| first(Session::has_work)).map(|(&id, _)| id)
    }

    /// What `work` would do, for the message if it never returns.
    pub fn activity(&mut self, session: u32) -> String {
        self.session(session).activity()
    }

    /// Does one piece of work.
    pub fn work(&mut self, session: u32) {
        self.session(session).work();
    }

    /// Whether the session's page still waits for something.
    #[wasm_bindgen(js_name = isAwaited)]
    pub fn is_awaited(&mut self, session: u32) -> bool {
        self.session(session).is_awaited()
    }

    /// Whether it is awaited, or some function has no assembly yet.
    #[wasm_bindgen(js_name = isCompiling)]
    pub fn is_compiling(&mut self, session: u32) -> bool {
        self.session(session).is_compiling()
    }

    /// The updates since the last call.
    pub fn updates(&mut self, session: u32) -> Result<JsValue, JsValue> {
        to_js(&self.session(session).take_updates())
    }

    fn session(&mut self, id: u32) -> &mut Session {
        let session = self.sessions.entry(id).or_default();
        session.demangler.clone_from(&self.demangler);
        session
    }
}

fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&Serializer::json_compatible())?)
}
