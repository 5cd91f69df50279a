//! What the editor asks of the app, and tells it. The editor outlives its pane, and so keeps its undo history.

use passlens_protocol::Level;
use wasm_bindgen::prelude::*;

use crate::code::highlight::spans;
use crate::state::Action;
use crate::store::Dispatcher;

#[wasm_bindgen]
pub struct EditorListener(Dispatcher);

impl EditorListener {
    pub fn new(dispatcher: Dispatcher) -> Self {
        Self(dispatcher)
    }
}

#[wasm_bindgen]
impl EditorListener {
    pub fn highlight(&self, line: &str) -> Vec<u32> {
        spans(line, Level::Ir, 0..line.len(), &[])
    }

    pub fn edited(&self) {
        self.0.dispatch(Action::Edited);
    }

    #[wasm_bindgen(js_name = openedFile)]
    pub fn opened_file(&self, name: String, is_large_log: bool) {
        self.0.dispatch(Action::OpenedFile { name, is_large_log });
    }

    #[wasm_bindgen(js_name = refusedFile)]
    pub fn refused_file(&self, message: String) {
        self.0.dispatch(Action::Notify(Some(message)));
    }

    pub fn hovered(&self, line: Option<u32>) {
        self.0.dispatch(Action::PointAt(line));
    }

    pub fn picked(&self, line: u32) {
        self.0.dispatch(Action::Pick(line));
    }

    #[wasm_bindgen(js_name = askedWhy)]
    pub fn asked_why(&self, step: String, line: u32) {
        self.0.dispatch(Action::Explain(step, line));
    }

    pub fn revealed(&self) {
        self.0.dispatch(Action::OnlyFunction(false));
    }
}
