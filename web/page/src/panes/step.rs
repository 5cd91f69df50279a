//! The selected step: before and after, side by side, and the details under them.

use yew::prelude::*;

use super::sides::Sides;
use crate::details::Details;
use crate::state::{Action, Pane};
use crate::store::{Store, reads, use_store};
use crate::widgets::{Icon, icon_button, toggle, with_code};

#[component]
pub fn StepPane() -> Html {
    let store = use_store(reads!(view.panes, step.reasons.note, unseen_verdict()));
    let is_open = |pane: Pane| pane.is_open(&store.view);
    html! {
        <div class="pane step">
            if !store.shell().embedded() { <StepBar /> }
            if !store.shell().embedded() || is_open(Pane::Before) || is_open(Pane::After) {
                if let Some(note) = &store.step.reasons.note { <p class="step-note" role="note">{with_code(note)}</p> }
                if let Some((summary, line)) = store.unseen_verdict() {
                    <p class="step-note" role="note">
                        {with_code(summary)}{" "}
                        <button class="link" onclick={store.handler(move |store, _| store.dispatch(Action::Explain(store.step.step.clone(), line)))}>{"Show why"}</button>
                    </p>
                }
                <Sides />
            }
            <Details />
        </div>
    }
}

#[component]
fn StepBar() -> Html {
    let store = use_store(reads!(selected(), view, catalogue, contents.is_log, contents.is_log_of_input));
    let step = store.selected();
    let summary = step.and_then(|step| store.pass(&step.pass)).map(|pass| pass.summary.clone());
    let view = &store.view;
    html! {
        <div class="heading step-bar">
            {step_buttons(&store)}
            <span class="title" title={summary.clone()}>
                <code>{step.map_or("", |step| &step.name)}</code>
                if store.contents.is_log { <span class="badge warn">{if store.contents.is_log_of_input { "LLVM 22" } else { "LLVM's log" }}</span> }
                <small>{summary}</small>
            </span>
            <span class="toggles">
                {toggle("Changes", "Fold the lines that did not change", view.changes_only, store.look(|view| view.changes_only ^= true))}
                {toggle("Wrap", "Break long lines", !view.no_wrap, store.look(|view| view.no_wrap ^= true))}
                {toggle("Metadata", "Show metadata and debug records", view.metadata, store.look(|view| view.metadata ^= true))}
                {toggle("Graph", "Draw the control flow, or the DAG", view.graph, store.look(|view| view.graph ^= true))}
            </span>
        </div>
    }
}

pub fn step_buttons(store: &Store) -> Html {
    let go = |distance: isize| {
        store.handler(move |store, _| {
            let steps: Vec<_> = store.listed_steps().collect();
            let current = steps.iter().position(|&step| Some(step) == store.selected());
            if let Some(next) = current.and_then(|at| steps.get(at.checked_add_signed(distance)?)) {
                store.dispatch(Action::Select(next.name.clone()));
            }
        })
    };
    html! { <>{icon_button(Icon::Left, "Previous step", go(-1))}{icon_button(Icon::Right, "Next step", go(1))}</> }
}
