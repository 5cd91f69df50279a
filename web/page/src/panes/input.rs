//! The editor, which is CodeMirror, and the diagnostics under it.

use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{Diagnostics, heading};
use crate::host::to_js;
use crate::state::{Action, Pane};
use crate::store::{Store, use_store};
use crate::widgets::toggle;

#[component]
pub fn Input() -> Html {
    let store = use_store();
    let onchange = store.handler(|store, event: Event| {
        let field: HtmlInputElement = event.target_unchecked_into();
        field.files().and_then(|files| files.get(0)).into_iter().for_each(|file| store.open_file(file));
        field.set_value("");
    });
    let only = store.only_function;
    let has_others = store.contents.functions.len() > 1 || !store.shell.embedded();
    let tools = html! {
        <>
            if only || (has_others && function_lines(&store).is_some()) {
                {toggle("One function", "Show only the chosen function", only, store.on(move |_| Action::OnlyFunction(!only)))}
            }
            if !store.shell.embedded() {
                <label class="button quiet">{"Open…"}<input class="hidden" type="file" {onchange} /></label>
            }
        </>
    };
    html! {
        <>
            {heading(&store, Pane::Input, "Input IR".into(), tools)}
            if let Some(name) = &store.attachment {
                <div class="empty">
                    <p><b>{name}</b>{" is open. A log this large is not shown as text."}</p>
                    <button onclick={store.handler(|store, _| close_log(store))}>{"Close the log"}</button>
                </div>
            } else {
                <CodeMirror />
            }
            <Diagnostics />
        </>
    }
}

fn close_log(store: &Store) {
    match store.shell.site() {
        Some(site) => site.visit("", ""),
        None => store.dispatch(Action::Replace(String::new())),
    }
}

/// Where the chosen function is in the last input that had no error.
fn function_lines(store: &Store) -> Option<(u32, u32)> {
    store.contents.functions.iter().find(|function| function.name == store.trace.function)?.lines
}

/// When the one function on show is renamed or replaced, the other panes move to what stands in its place.
#[hook]
fn use_successor(store: Store) {
    let last_shown = use_mut_ref(|| None::<(u32, String, u32)>);
    use_effect_with((store.contents.clone(), store.trace.function.clone()), move |(contents, function)| {
        let shown = function_lines(&store).map(|(first, _)| (store.replacements, function.clone(), first));
        let Some((replacements, name, first)) = last_shown.replace(shown) else { return };
        let is_gone = contents.functions.iter().all(|function| function.name != name);
        let later = contents.functions.iter().filter(|function| function.lines.is_some_and(|(_, last)| last >= first));
        if let Some(successor) = later.min_by_key(|function| function.lines).map(|function| function.name.clone())
            && store.only_function
            && is_gone
            && replacements == store.replacements
        {
            store.dispatch(Action::Look(Box::new(|view| view.function = Some(successor))));
        }
    });
}

#[component]
fn CodeMirror() -> Html {
    let store = use_store();
    let node = use_node_ref();
    let editor = || store.editor.clone();

    let (for_text, input) = (editor(), store.input.clone());
    use_effect_with(store.shell.embedded().then_some(store.replacements), move |serial| {
        serial.inspect(|&serial| for_text.replace(&input, serial));
    });
    let for_mounting = editor();
    use_effect_with(node.clone(), move |node| {
        let parent: Element = node.cast().expect_throw("the parent is rendered");
        for_mounting.mount(&parent);
        move || for_mounting.unmount(&parent)
    });
    let for_diagnostics = editor();
    use_effect_with(store.program.clone(), move |program| for_diagnostics.set_diagnostics(to_js(&program.diagnostics)));

    // While the worker is busy or the input has an error, the lines are those of another text.
    let is_current = !store.busy && store.program.contents.is_some();
    let for_function = editor();
    let lines = is_current.then(|| function_lines(&store).unwrap_or_default());
    use_effect_with((lines, store.replacements), move |(lines, _)| {
        lines.inspect(|&(first, last)| for_function.set_function(first, last));
    });
    use_successor(store.clone());
    let for_hiding = editor();
    use_effect_with(store.only_function, move |&only| for_hiding.show_only_function(only));

    let for_light = editor();
    use_effect_with(store.lit_lines().to_vec(), move |lines| for_light.light(lines));
    let for_scroll = editor();
    use_effect_with(store.followed.clone(), move |lines| for_scroll.follow(lines));
    let for_heading = editor();
    let first_line = function_lines(&store).filter(|_| store.followed.is_empty()).map(|(first, _)| first);
    use_effect_with(store.trace.function.clone(), move |_| _ = first_line.map(|line| for_heading.follow(&[line])));
    let for_cursor = editor();
    use_effect_with(store.destination.clone(), move |destination| {
        destination.as_deref().inspect(|(line, column)| for_cursor.go_to(*line, *column));
    });
    html! { <div ref={node} class="editor" /> }
}
