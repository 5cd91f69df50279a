//! What the editor asks of the app, and tells it. The editor outlives its pane, and so keeps its undo history.

use passlens_protocol::Level;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::File;
use yew::prelude::*;

use crate::code::highlight::classify;
use crate::host::{Channel, Editor, Shell, from_js, to_js};
use crate::state::Action;
use crate::store::{Latest, open_file};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum EditorEvent {
    Changed(String),
    Hovered(Option<u32>),
    Picked(u32),
    PastedLine(String),
    PastedFile(#[serde(with = "serde_wasm_bindgen::preserve")] File),
    /// It has stopped hiding the other functions.
    Revealed,
}

pub fn new_editor(shell: &Shell, channel: Channel, dispatcher: UseReducerDispatcher<Latest>) -> Editor {
    let highlight = Closure::<dyn Fn(String) -> JsValue>::new(|line: String| to_js(&utf16_classes(&line)));
    let site = shell.site();
    // It tells whether the event was used up.
    let on_event = Closure::<dyn Fn(JsValue) -> bool>::new(move |event| {
        match from_js(event) {
            EditorEvent::Changed(text) => dispatcher.dispatch(Action::Type(text)),
            EditorEvent::Hovered(line) => dispatcher.dispatch(Action::Hover(line.into_iter().collect())),
            EditorEvent::Picked(line) => dispatcher.dispatch(Action::Follow(vec![line])),
            EditorEvent::PastedLine(text) => return site.as_ref().is_some_and(|site| site.visit_pasted(&text)),
            EditorEvent::PastedFile(file) => open_file(file, channel.clone(), site.clone(), dispatcher.clone()),
            EditorEvent::Revealed => dispatcher.dispatch(Action::OnlyFunction(false)),
        }
        true
    });
    Editor::new(shell, &highlight.into_js_value(), &on_event.into_js_value())
}

/// The editor counts in UTF-16 units.
fn utf16_classes(line: &str) -> Vec<(usize, usize, &'static str)> {
    let units = |bytes: usize| if line.is_ascii() { bytes } else { line[..bytes].encode_utf16().count() };
    let coloured = classify(line, Level::Ir).into_iter().filter(|(_, class)| !class.is_empty());
    coloured.map(|(range, class)| (units(range.start), units(range.end), class)).collect()
}
