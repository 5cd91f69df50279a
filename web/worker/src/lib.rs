//! The compiler's worker. It does one small piece of work a call, so that its caller can read new messages in between:
//! that is how a newer input supersedes an older one.

use std::collections::BTreeMap;
use std::rc::Rc;

use passlens_protocol::{MAX_LOG_BYTES, Opened, Question, wire};
use passlens_session::{Demangler, Sent, Session, answer, prepare_answer};
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// The page reads this much of a file in one task.
const PIECE_BYTES: usize = 512 << 10;

/// The sessions of every page and embed that share this worker.
#[wasm_bindgen]
#[derive(Default)]
pub struct Engine {
    sessions: BTreeMap<u32, Session>,
    sent: BTreeMap<u32, Sent>,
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

    /// Does some of the work that the answer waits for, and says whether there may be more.
    #[wasm_bindgen(js_name = prepareAnswer)]
    pub fn prepare_answer(&mut self, session: u32, question: JsValue) -> Result<bool, JsError> {
        Ok(prepare_answer(self.session(session), &from_value(question)?))
    }

    /// Throws a string when the question has no answer.
    pub fn ask(&mut self, session: u32, question: JsValue) -> Result<Vec<u8>, JsValue> {
        let question: Question = from_value(question)?;
        Ok(wire::encode(&answer(self.session(session), question)?))
    }

    /// Makes a dropped file the input, or throws a string that says why not. Gives its text as UTF-8, in pieces that
    /// end where lines do, unless it is a log too large to edit.
    pub fn open(&mut self, session: u32, bytes: Vec<u8>) -> Result<Option<js_sys::Array>, JsValue> {
        let session = self.session(session);
        Ok(match session.open(bytes)? {
            Opened::Text => Some(in_pieces(session.input.as_bytes())),
            Opened::Log => None,
        })
    }

    #[wasm_bindgen(js_name = maxFileBytes)]
    pub fn max_file_bytes() -> usize {
        MAX_LOG_BYTES
    }

    pub fn close(&mut self, session: u32) {
        self.sessions.remove(&session);
        self.sent.remove(&session);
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

    /// The number of the run of clang that the session waits for, if any.
    #[wasm_bindgen(js_name = awaitedJob)]
    pub fn awaited_job(&mut self, session: u32) -> Option<u32> {
        self.session(session).awaited_job().map(|&(number, _)| number)
    }

    /// That run.
    pub fn job(&mut self, session: u32) -> Result<JsValue, JsValue> {
        Ok(self.session(session).awaited_job().map(|(_, job)| job).serialize(&Serializer::json_compatible())?)
    }

    /// The updates since the last call, as objects for the API.
    pub fn updates(&mut self, session: u32) -> Result<JsValue, JsValue> {
        let serializer = Serializer::json_compatible().serialize_bytes_as_arrays(false);
        Ok(self.session(session).take_updates().serialize(&serializer)?)
    }

    /// The same as bytes for a page, without what that has already. Gives nothing if there are none.
    #[wasm_bindgen(js_name = encodedUpdates)]
    pub fn encoded_updates(&mut self, session: u32) -> Option<Vec<u8>> {
        let updates = self.session(session).take_updates();
        let updates = self.sent.entry(session).or_default().abridge(updates);
        (!updates.is_empty()).then(|| wire::encode(&updates))
    }

    fn session(&mut self, id: u32) -> &mut Session {
        let session = self.sessions.entry(id).or_default();
        session.demangler.clone_from(&self.demangler);
        session
    }
}

fn in_pieces(mut text: &[u8]) -> js_sys::Array {
    let pieces = js_sys::Array::new();
    while !text.is_empty() {
        let rest_of_line = text.iter().skip(PIECE_BYTES).position(|&byte| byte == b'\n');
        let (piece, rest) = text.split_at(rest_of_line.map_or(text.len(), |length| PIECE_BYTES + length + 1));
        pieces.push(&js_sys::Uint8Array::from(piece));
        text = rest;
    }
    pieces
}
