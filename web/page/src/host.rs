//! What the TypeScript side offers. `www/src/host.ts` is its other half.

use js_sys::{Function, Promise, Uint8Array};
use passlens_protocol::{Question, wire};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, Event, File};

use crate::editor::EditorListener;

#[wasm_bindgen(raw_module = "#host")]
extern "C" {
    /// What surrounds the app: the site, or a `<pass-lens>`.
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
    pub type Site;
    /// Edits of the text reach the site straight from the editor.
    #[wasm_bindgen(method)]
    pub fn configured(this: &Site, parameters: &str);
    #[wasm_bindgen(method, js_name = mountDocuments)]
    pub fn mount_documents(this: &Site, parent: &Element);
    #[wasm_bindgen(method)]
    pub fn shared(this: &Site, fragment: &str);
    /// Opens another input as a new entry of the history.
    #[wasm_bindgen(method)]
    pub fn visit(this: &Site, text: &str, parameters: &str);
    #[wasm_bindgen(method)]
    pub fn examples(this: &Site) -> Vec<Example>;
    #[wasm_bindgen(method, js_name = visitExample)]
    pub fn visit_example(this: &Site, name: &str, as_source: bool);
    #[wasm_bindgen(method, js_name = toggleTheme)]
    pub fn toggle_theme(this: &Site);

    pub type Example;
    #[wasm_bindgen(method, getter)]
    pub fn name(this: &Example) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn title(this: &Example) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn summary(this: &Example) -> String;
    #[wasm_bindgen(method, getter, js_name = sourceParameters)]
    pub fn source_parameters(this: &Example) -> Option<String>;

    /// One session in the shared worker. The editor gives it the input.
    pub type Channel;
    #[wasm_bindgen(constructor)]
    pub fn new(on_updates: &JsValue, on_crash: &JsValue, on_clang: &JsValue, is_embedded: bool) -> Channel;
    #[wasm_bindgen(method)]
    pub fn carry(this: &Channel, ir: &str);
    #[wasm_bindgen(method, getter)]
    pub fn clang(this: &Channel) -> ClangJobs;
    #[wasm_bindgen(method)]
    pub fn show(this: &Channel, request: JsValue);
    #[wasm_bindgen(method, js_name = ask)]
    fn ask_value(this: &Channel, question: JsValue) -> Promise;
    #[wasm_bindgen(method)]
    pub fn close(this: &Channel);

    /// A session's runs of clang.
    pub type ClangJobs;
    #[wasm_bindgen(method)]
    pub fn resume(this: &ClangJobs);
    #[wasm_bindgen(method)]
    pub fn stop(this: &ClangJobs);

    /// The checker's worker, which does one inquiry at a time.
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

    /// It alone holds the input.
    #[derive(Clone)]
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(shell: &Shell, channel: &Channel, listener: EditorListener) -> Editor;
    #[wasm_bindgen(method)]
    pub fn mount(this: &Editor, parent: &Element);
    #[wasm_bindgen(method)]
    pub fn unmount(this: &Editor, parent: &Element);
    #[wasm_bindgen(method)]
    pub fn open(this: &Editor, input: &JsValue);
    #[wasm_bindgen(method, js_name = openFile)]
    pub fn open_file(this: &Editor, file: &File);
    #[wasm_bindgen(method, js_name = setSource)]
    pub fn set_source(this: &Editor, is_source: bool);
    #[wasm_bindgen(method)]
    pub fn tint(this: &Editor, lines: &[u32]);
    /// In UTF-16 units.
    #[wasm_bindgen(method, getter)]
    pub fn length(this: &Editor) -> u32;
    #[wasm_bindgen(method)]
    pub fn text(this: &Editor) -> String;
    /// Counted from 1.
    #[wasm_bindgen(method)]
    pub fn line(this: &Editor, number: u32) -> Option<String>;
    /// Lines 0 and 0 mean that there is none.
    #[wasm_bindgen(method, js_name = setFunction)]
    pub fn set_function(this: &Editor, first_line: u32, last_line: u32);
    #[wasm_bindgen(method, js_name = showOnlyFunction)]
    pub fn show_only_function(this: &Editor, only: bool);
    #[wasm_bindgen(method, js_name = setDiagnostics)]
    pub fn set_diagnostics(this: &Editor, diagnostics: JsValue);
    #[wasm_bindgen(method, js_name = setRefusals)]
    pub fn set_refusals(this: &Editor, refusals: JsValue);
    #[wasm_bindgen(method, js_name = markLoops)]
    pub fn mark_loops(this: &Editor, loops: JsValue);
    /// Says whether the lines were as expected. If not, it changes nothing.
    #[wasm_bindgen(method)]
    pub fn insert(this: &Editor, insertions: JsValue) -> bool;
    #[wasm_bindgen(method)]
    pub fn undo(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn light(this: &Editor, lines: &[u32]);
    #[wasm_bindgen(method)]
    pub fn follow(this: &Editor, lines: &[u32]);
    #[wasm_bindgen(method, js_name = goTo)]
    pub fn go_to(this: &Editor, line: u32, column: u32);

    /// Says which rows of a list to draw.
    pub type Viewport;
    #[wasm_bindgen(constructor)]
    pub fn new(row_height: usize, draw: &JsValue, choose: &JsValue) -> Viewport;
    #[wasm_bindgen(method)]
    pub fn attach(this: &Viewport, scroller: &Element);
    #[wasm_bindgen(method)]
    pub fn show(this: &Viewport, count: usize);
    #[wasm_bindgen(method, js_name = showCode)]
    pub fn show_code(this: &Viewport, count: usize, columns: usize, is_another_step: bool);
    #[wasm_bindgen(method)]
    pub fn aim(this: &Viewport);
    #[wasm_bindgen(method)]
    pub fn close(this: &Viewport);

    #[wasm_bindgen(js_name = makeRow)]
    pub fn make_row(class: &str, text: &str, spans: &[u32]) -> Element;
    #[wasm_bindgen(js_name = addRemark)]
    pub fn add_remark(row: &Element, note: &str, is_alarming: bool);
    /// Gives a row the colour of a line of source, or with line 0 none.
    #[wasm_bindgen(js_name = tint)]
    pub fn tint_row(row: &Element, line: u32);
    /// Lights what the selector finds under `root`, which may be nothing, and puts out the rest.
    pub fn light(root: &Element, selector: &str);
    #[wasm_bindgen(js_name = selectAll)]
    pub fn select_all(scroller: &Element);
    #[wasm_bindgen(js_name = copyIfAllSelected)]
    pub fn copy_if_all_selected(event: &Event, scroller: &Element, text: &str);

    /// Where the parts of a graph go.
    pub type Placement;
    #[wasm_bindgen(method, getter)]
    pub fn width(this: &Placement) -> f64;
    #[wasm_bindgen(method, getter)]
    pub fn height(this: &Placement) -> f64;
    #[wasm_bindgen(method, getter)]
    pub fn nodes(this: &Placement) -> Vec<f64>;
    #[wasm_bindgen(method, getter)]
    pub fn edges(this: &Placement) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    pub fn groups(this: &Placement) -> Vec<f64>;

    /// Gives a [`Placement`].
    #[wasm_bindgen(js_name = layOutGraph)]
    pub fn lay_out_graph(sizes: JsValue, edges: JsValue) -> Promise;
    #[wasm_bindgen(js_name = saveSvg)]
    pub fn save_svg(svg: &Element, name: &str, width: f64, height: f64) -> Promise;
    #[wasm_bindgen(js_name = saveRecording)]
    pub fn save_recording(recording: JsValue, link: &str) -> Promise;
    #[wasm_bindgen(js_name = copyText)]
    fn start_copying(text: &str) -> Promise;
    #[wasm_bindgen(js_name = showSnippet)]
    pub fn show_snippet(parent: &Element, html: &str);
    #[wasm_bindgen(js_name = observeSize)]
    pub fn observe_size(element: &Element, on_resize: &Function) -> Function;
    #[wasm_bindgen(js_name = observeSight)]
    pub fn observe_sight(element: &Element, on_sight: &JsValue) -> Function;
    fn delay(milliseconds: u32) -> Promise;
}

#[wasm_bindgen]
extern "C" {
    /// Rust's own way to print a float would add to the download.
    #[wasm_bindgen(js_name = String)]
    pub fn decimal(number: f64) -> String;
}

impl Channel {
    pub async fn ask<T: DeserializeOwned>(&self, question: Question) -> Result<T, String> {
        answer_to(self.ask_value(to_js(&question))).await
    }
}

/// Waits for a promise, whose rejection is a message for the user.
pub async fn settle(promise: Promise) -> Result<JsValue, String> {
    let describe = |error: JsValue| String::from(js_sys::Error::unchecked_from_js(error).message());
    JsFuture::from(promise).await.map_err(describe)
}

/// Waits for what a worker answers.
pub async fn answer_to<T: DeserializeOwned>(question: Promise) -> Result<T, String> {
    settle(question).await.map(|bytes| decode(bytes.unchecked_ref()))
}

pub async fn sleep(milliseconds: u32) {
    _ = settle(delay(milliseconds)).await;
}

/// Copies at once, while the click still allows it. The future tells whether the browser did.
pub fn copy_text(text: &str) -> impl Future<Output = bool> + use<> {
    let copying = start_copying(text);
    async { settle(copying).await.is_ok_and(|is_copied| is_copied.is_truthy()) }
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect_throw("messages are plain data")
}

pub fn decode<T: DeserializeOwned>(bytes: &Uint8Array) -> T {
    wire::decode(&bytes.to_vec()).expect_throw("both sides come from one build")
}
