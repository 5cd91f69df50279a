//! The editor, which is CodeMirror, and the diagnostics under it.

use std::rc::Rc;

use passlens_protocol::Level;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::{Element, File, HtmlInputElement};
use yew::prelude::*;

use super::{Diagnostics, heading};
use crate::code::highlight::classify;
use crate::host::{Editor, from_js, to_js};
use crate::state::{Action, Pane};
use crate::store::{Store, use_store};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum EditorEvent {
    Changed(String),
    Hovered(Option<u32>),
    Picked(u32),
    PastedLine(String),
    PastedFile(#[serde(with = "serde_wasm_bindgen::preserve")] File),
}

#[component]
pub fn Input() -> Html {
    let store = use_store();
    let onchange = store.handler(|store, event: Event| {
        let field: HtmlInputElement = event.target_unchecked_into();
        field.files().and_then(|files| files.get(0)).into_iter().for_each(|file| store.open_file(file));
        field.set_value("");
    });
    let open = html! {
        if !store.shell.embedded() {
            <label class="button quiet">{"Open…"}<input class="hidden" type="file" {onchange} /></label>
        }
    };
    html! {
        <>
            {heading(&store, Pane::Input, "Input IR".into(), open)}
            if let Some(name) = &store.attachment {
                <div class="empty">
                    <p><b>{name}</b>{" is open. A log this large is not shown as text."}</p>
                    <button onclick={store.on(|_| Action::Replace(String::new()))}>{"Close the log"}</button>
                </div>
            } else {
                <CodeMirror />
            }
            <Diagnostics />
        </>
    }
}

#[component]
fn CodeMirror() -> Html {
    let store = use_store();
    let node = use_node_ref();
    let slot = use_mut_ref(|| None::<Rc<Editor>>);
    let (parent, mounted, events) = (node.clone(), slot.clone(), store.clone());
    use_effect_with((), move |()| {
        let readonly = events.shell.readonly();
        let highlight = Closure::<dyn Fn(String) -> JsValue>::new(|line: String| to_js(&utf16_classes(&line)));
        let on_event = Closure::<dyn Fn(JsValue) -> bool>::new(move |event| handle(&events, from_js(event)));
        let parent: Element = parent.cast().expect_throw("the parent is rendered");
        let editor = Rc::new(Editor::new(
            &parent,
            readonly,
            highlight.as_ref().unchecked_ref(),
            on_event.as_ref().unchecked_ref(),
        ));
        mounted.replace(Some(editor.clone()));
        move || {
            editor.destroy();
            drop((highlight, on_event));
        }
    });
    let editor = move || slot.borrow().clone().expect_throw("the first effect has run");

    let (for_text, input) = (editor.clone(), store.input.clone());
    use_effect_with(store.replacements, move |_| for_text().set_text(&input));
    let for_diagnostics = editor.clone();
    use_effect_with(store.program.clone(), move |program| {
        for_diagnostics().set_diagnostics(to_js(&program.diagnostics))
    });
    let for_light = editor.clone();
    use_effect_with(store.lit_lines().to_vec(), move |lines| for_light().light(lines, false));
    let for_scroll = editor.clone();
    use_effect_with(store.followed.clone(), move |lines| for_scroll().light(lines, true));
    use_effect_with(store.destination.clone(), move |destination| {
        destination.as_deref().inspect(|(line, column)| editor().go_to(*line, *column));
    });
    html! { <div ref={node} class="editor" /> }
}

/// Tells whether the event was used up.
fn handle(store: &Store, event: EditorEvent) -> bool {
    match event {
        EditorEvent::Changed(text) => store.dispatch(Action::Type(text)),
        EditorEvent::Hovered(line) => store.dispatch(Action::Hover(line.into_iter().collect())),
        EditorEvent::Picked(line) => store.dispatch(Action::Follow(vec![line])),
        EditorEvent::PastedLine(text) => return store.shell.site().is_some_and(|site| site.visit_pasted(&text)),
        EditorEvent::PastedFile(file) => store.open_file(file),
    }
    true
}

/// The editor counts in UTF-16 units.
fn utf16_classes(line: &str) -> Vec<(usize, usize, &'static str)> {
    let units = |bytes: usize| if line.is_ascii() { bytes } else { line[..bytes].encode_utf16().count() };
    let coloured = classify(line, Level::Ir).into_iter().filter(|(_, class)| !class.is_empty());
    coloured.map(|(range, class)| (units(range.start), units(range.end), class)).collect()
}
