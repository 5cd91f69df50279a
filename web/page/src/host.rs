//! What the TypeScript side offers. `www/src/host.ts` is its other half.

use js_sys::{Function, Promise};
use passlens_protocol::{Question, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, File};

#[wasm_bindgen(raw_module = "#host")]
extern "C" {
    /// What surrounds the app: the site, or a `<pass-lens>`.
    #[derive(Clone, PartialEq)]
    pub type Shell;
    #[wasm_bindgen(method, getter)]
    pub fn embedded(this: &Shell) -> bool;
    #[wasm_bindgen(method, getter)]
    pub fn readonly(this: &Shell) -> bool;
    /// The folder that holds `index.html` and `passlens.js`, ending in a slash.
    #[wasm_bindgen(method, getter, js_name = siteUrl)]
    pub fn site_url(this: &Shell) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn site(this: &Shell) -> Option<Site>;

    /// The address bar, the history and the storage. An embed has none of them.
    #[derive(Clone)]
    pub type Site;
    /// Edits of the text reach the site straight from the editor.
    #[wasm_bindgen(method)]
    pub fn configured(this: &Site, parameters: &str);
    /// `text` is left out for a log that is too large to edit.
    #[wasm_bindgen(method)]
    pub fn opened(this: &Site, file: &File, text: Option<&str>);
    /// The log on show, if the worker has yet to be given it.
    #[wasm_bindgen(method, js_name = takeLog)]
    pub fn take_log(this: &Site) -> Option<File>;
    #[wasm_bindgen(method, js_name = mountDocuments)]
    pub fn mount_documents(this: &Site, parent: &Element);
    #[wasm_bindgen(method)]
    pub fn shared(this: &Site, fragment: &str);
    /// Opens another input as a new entry of the history.
    #[wasm_bindgen(method)]
    pub fn visit(this: &Site, ir: &str, parameters: &str);
    /// Opens pasted text if it is a link, and tells whether it was.
    #[wasm_bindgen(method, js_name = visitPasted)]
    pub fn visit_pasted(this: &Site, text: &str) -> bool;
    #[wasm_bindgen(method)]
    pub fn examples(this: &Site) -> JsValue;
    #[wasm_bindgen(method, js_name = visitExample)]
    pub fn visit_example(this: &Site, name: &str);
    #[wasm_bindgen(method, js_name = toggleTheme)]
    pub fn toggle_theme(this: &Site);

    /// One session in the shared worker.
    #[derive(Clone, PartialEq)]
    pub type Channel;
    #[wasm_bindgen(constructor)]
    pub fn new() -> Channel;
    #[wasm_bindgen(method)]
    pub fn listen(this: &Channel, on_updates: &Function);
    #[wasm_bindgen(method, js_name = send)]
    fn send_value(this: &Channel, request: JsValue);
    #[wasm_bindgen(method, js_name = ask)]
    fn ask_value(this: &Channel, question: JsValue) -> Promise;
    #[wasm_bindgen(method)]
    pub fn open(this: &Channel, file: &File) -> Promise;
    #[wasm_bindgen(method)]
    pub fn close(this: &Channel);

    /// The checker's worker, which does one inquiry at a time.
    #[derive(Clone, PartialEq)]
    pub type Checker;
    #[wasm_bindgen(constructor)]
    pub fn new() -> Checker;
    /// Ends the current inquiry, and gives the number of the next.
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Checker) -> u32;
    #[wasm_bindgen(method, js_name = isCurrent)]
    pub fn is_current(this: &Checker, inquiry: u32) -> bool;
    #[wasm_bindgen(method)]
    pub fn perform(this: &Checker, task: JsValue) -> Promise;
    #[wasm_bindgen(method)]
    pub fn close(this: &Checker);

    #[derive(Clone, PartialEq)]
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(shell: &Shell, highlight: &JsValue, on_event: &JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn mount(this: &Editor, parent: &Element);
    #[wasm_bindgen(method)]
    pub fn unmount(this: &Editor, parent: &Element);
    /// For an embed, as the site sets the text itself. Each serial number counts once.
    #[wasm_bindgen(method)]
    pub fn replace(this: &Editor, text: &str, serial: u32);
    /// Passes on the edits that are waiting for a pause in the typing.
    #[wasm_bindgen(method)]
    pub fn flush(this: &Editor);
    /// Lines 0 and 0 mean that there is none.
    #[wasm_bindgen(method, js_name = setFunction)]
    pub fn set_function(this: &Editor, first_line: u32, last_line: u32);
    #[wasm_bindgen(method, js_name = showOnlyFunction)]
    pub fn show_only_function(this: &Editor, only: bool);
    #[wasm_bindgen(method, js_name = setDiagnostics)]
    pub fn set_diagnostics(this: &Editor, diagnostics: JsValue);
    #[wasm_bindgen(method)]
    pub fn light(this: &Editor, lines: &[u32]);
    #[wasm_bindgen(method)]
    pub fn follow(this: &Editor, lines: &[u32]);
    #[wasm_bindgen(method, js_name = goTo)]
    pub fn go_to(this: &Editor, line: u32, column: u32);

    #[wasm_bindgen(js_name = layOutGraph)]
    pub fn lay_out_graph(sizes: JsValue, edges: JsValue) -> Promise;
    #[wasm_bindgen(js_name = saveSvg)]
    pub fn save_svg(svg: &Element, name: &str, width: f64, height: f64);
    #[wasm_bindgen(js_name = saveRecording)]
    pub fn save_recording(recording: JsValue, link: &str);
    #[wasm_bindgen(js_name = copyText)]
    pub fn copy_text(text: &str) -> Promise;
    #[wasm_bindgen(js_name = showSnippet)]
    pub fn show_snippet(parent: &Element, html: &str);
    #[wasm_bindgen(js_name = observeSize)]
    pub fn observe_size(element: &Element, on_resize: &Function) -> Function;
    pub fn delay(milliseconds: u32) -> Promise;
}

impl Channel {
    pub fn send(&self, request: &Request) {
        self.send_value(to_js(request));
    }

    pub async fn ask<T: DeserializeOwned>(&self, question: Question) -> Result<T, String> {
        settle(self.ask_value(to_js(&question))).await
    }
}

/// Waits for a promise, whose rejection is a message for the user.
pub async fn settle<T: DeserializeOwned>(promise: Promise) -> Result<T, String> {
    let describe = |error: JsValue| String::from(js_sys::Error::unchecked_from_js(error).message());
    JsFuture::from(promise).await.map(from_js).map_err(describe)
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect_throw("messages are plain data")
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> T {
    serde_wasm_bindgen::from_value(value).expect_throw("both sides come from one build")
}
