//! The editor, which is CodeMirror, and the diagnostics under it.

use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::source::{LanguagePicker, SourceBar};
use super::{Diagnostics, heading};
use crate::host::to_js;
use crate::state::{Action, Pane, State};
use crate::store::{Store, reads, use_store, use_watch};
use crate::widgets::toggle;

#[component]
pub fn Input() -> Html {
    let store = use_store(reads!(only_function, contents, function_lines.is_some(), attachment, settings.lang));
    let onchange = store.handler(|store, event: Event| {
        let field: HtmlInputElement = event.target_unchecked_into();
        if let Some(file) = field.files().and_then(|files| files.get(0)) {
            store.editor().open_file(&file);
        }
        field.set_value("");
    });
    let only = store.only_function;
    let has_others = store.contents.functions.len() > 1 || !store.shell().embedded();
    let tools = html! {
        <>
            if !store.is_source() && (only || (has_others && store.function_lines.is_some())) {
                {toggle("One function", "Show only the chosen function", only, store.on(move |_| Action::OnlyFunction(!only)))}
            }
            if !store.shell().embedded() {
                <label class="button quiet">{"Open…"}<input class="hidden" type="file" {onchange} /></label>
            }
        </>
    };
    html! {
        <>
            if store.shell().embedded() {
                {heading(&store, Pane::Input, embedded_title(&store), tools)}
            } else {
                {heading(&store, Pane::Input, html! { <LanguagePicker /> }, tools)}
                <SourceBar />
            }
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

fn embedded_title(store: &Store) -> Html {
    html! { <>{store.title_of(Pane::Input)}if let Some(language) = store.settings.lang { <small>{language.title()}</small> }</> }
}

fn close_log(store: &Store) {
    match store.shell().site() {
        Some(site) => site.visit("", ""),
        None => store.open(&"".into(), store.parameters()),
    }
}

/// When the one function on show is renamed or replaced, the other panes move to what stands in its place.
#[hook]
fn use_successor(store: Store) {
    let last_shown = use_mut_ref(|| None::<(u32, String, u32)>);
    let key = (store.contents.clone(), store.trace.function.clone(), store.function_lines);
    use_effect_with(key, move |(contents, function, lines)| {
        let shown = lines.map(|(first, _)| (store.replacements, function.clone(), first));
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

/// While the results are behind, the colours stay on their lines and move with the edits.
fn tint_source(store: Store) {
    if (!store.busy && !store.is_stale()) || !store.is_tinted() {
        store.editor().tint(&store.tinted_lines());
    }
}

fn changes_tints(old: &State, new: &State) -> bool {
    let has_other_code = (&old.after, &old.assembly, old.busy) != (&new.after, &new.assembly, new.busy);
    old.is_tinted() != new.is_tinted() || (new.is_source() && has_other_code)
}

/// Dots what the step on show declined or blames, and labels the loops. These too stay while the worker is busy.
fn mark_reasons(store: Store) {
    if store.busy {
        return;
    }
    let is_current = !store.is_stale();
    let reasons = &store.step.reasons;
    let declined = reasons.declined.iter().filter(|_| store.is_source()).map(|it| (&it.lines, &it.reason));
    let culprits = reasons.verdicts.iter().flat_map(|verdict| &verdict.culprits).map(|it| (&it.lines, &it.text));
    let all = declined.chain(culprits).filter(|_| is_current);
    let placed = all.filter_map(|(lines, text)| Some((*lines.first()?, format!("{}: {text}", store.step.step))));
    store.editor().set_refusals(to_js(&placed.collect::<Vec<_>>()));

    // An embed that has neither the list nor the details is about some other step.
    let is_wanted = !store.shell().embedded() || store.is_open(Pane::Passes) || store.is_open(Pane::Details);
    let loops = store.judged_loops().filter(|_| is_current && is_wanted);
    let marks = loops.map(|(step, judged)| (judged.line, judged.vectorized, &step.name));
    store.editor().mark_loops(to_js(&marks.collect::<Vec<_>>()));
}

#[component]
fn CodeMirror() -> Html {
    let store = use_store(reads!(
        busy,
        program,
        is_accepted,
        contents,
        trace.function,
        function_lines,
        replacements,
        only_function,
        is_source(),
        followed,
        destination
    ));
    let node = use_node_ref();
    // Stale results count the lines of another text.
    let light = |store: Store| store.editor().light(if store.is_stale() { &[] } else { store.lit_lines() });
    use_watch(reads!(lit_lines(), is_stale()), Callback::from(light));
    use_watch(changes_tints, Callback::from(tint_source));
    use_watch(reads!(step, trace, busy, is_stale()), Callback::from(mark_reasons));

    let for_mounting = store.clone();
    use_effect_with(node.clone(), move |node| {
        let parent: Element = node.cast().expect_throw("the parent is rendered");
        for_mounting.editor().mount(&parent);
        light(for_mounting.clone());
        tint_source(for_mounting.clone());
        mark_reasons(for_mounting.clone());
        let editor = for_mounting.editor().clone();
        move || editor.unmount(&parent)
    });
    let editor = store.editor().clone();
    use_effect_with(store.program.clone(), move |program| editor.set_diagnostics(to_js(&program.diagnostics)));

    // While the worker is busy or the input has an error, the lines are those of another text.
    let is_current = !store.busy && store.is_accepted;
    let lines = is_current.then(|| store.function_lines.unwrap_or_default());
    let editor = store.editor().clone();
    use_effect_with((lines, store.replacements), move |(lines, _)| {
        lines.inspect(|&(first, last)| editor.set_function(first, last));
    });
    use_successor(store.clone());
    let editor = store.editor().clone();
    use_effect_with(store.only_function && !store.is_source(), move |&only| editor.show_only_function(only));

    let editor = store.editor().clone();
    use_effect_with(store.followed.clone(), move |lines| editor.follow(lines));
    let first_line = store.function_lines.filter(|_| store.followed.is_empty()).map(|(first, _)| first);
    let editor = store.editor().clone();
    use_effect_with(store.trace.function.clone(), move |_| _ = first_line.map(|line| editor.follow(&[line])));
    let editor = store.editor().clone();
    use_effect_with(store.destination.clone(), move |destination| {
        destination.as_deref().inspect(|(line, column)| editor.go_to(*line, *column));
    });
    html! { <div ref={node} class="editor" /> }
}
