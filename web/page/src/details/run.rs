//! Calls a function in the interpreter at the selected step, or looks for the step that changes what it does.

use passlens_protocol::{Behaviour, Ending};
use yew::prelude::*;

use super::{activity, note};
use crate::inquiries;
use crate::state::{Action, Turn};
use crate::store::{Store, use_store};
use crate::widgets::{Select, value_of};

#[component]
pub fn Run() -> Html {
    let store = use_store();
    let functions = &store.contents.functions;
    let chosen = store.callee.clone().filter(|callee| functions.iter().any(|function| function.name == *callee));
    let callee = chosen.unwrap_or_else(|| store.trace.function.clone());
    let options: Vec<_> = functions
        .iter()
        .map(|it| (it.name.clone(), format!("@{}", it.demangled.as_ref().unwrap_or(&it.name))))
        .collect();
    let act = |inquire: fn(&Store, String)| {
        let callee = callee.clone();
        store.handler(move |store, event: Event| {
            event.prevent_default();
            // The search may show another function, and the call must stay what it was.
            store.dispatch(Action::Call(Some(callee.clone()), store.arguments.clone()));
            inquire(store, callee.clone());
        })
    };
    let retype =
        store.handler(|store, event: InputEvent| store.dispatch(Action::Call(store.callee.clone(), value_of(&event))));
    html! {
        <>
            <form class="call" onsubmit={act(inquiries::run).reform(Event::from)}>
                <Select label="Function to run" {options} value={callee.clone()} onchange={store.on(|callee| Action::Call(Some(callee), String::new()))} />
                <input type="text" class="mono" aria-label="Arguments" placeholder="3, -1.5, [i32 1, 2], \"text\", poison"
                    spellcheck="false" value={store.arguments.clone()} oninput={retype} />
                <button class="primary" type="submit">{"Call"}</button>
                <button type="button" onclick={act(inquiries::find_turn).reform(Event::from)}>{"Find the step that changes it"}</button>
            </form>
            if store.findings.activity.is_some() {
                <div class="actions">{activity(&store)}</div>
            } else {
                {outcome(&store)}
            }
        </>
    }
}

fn outcome(store: &Store) -> Html {
    match (&store.findings.run, &store.findings.turn) {
        (Some(Ok((step, result))), _) => behaviour(&format!("After {step}"), result),
        (Some(Err(message)), _) => html! { <p class="caution" role="status">{message}</p> },
        (None, Some(Turn::Nowhere(steps))) => {
            html! { <p role="status">{format!("It behaves the same after all {steps} steps that changed the IR.")}</p> }
        }
        (None, Some(Turn::At { function, step, before, after })) => html! {
            <>
                <p role="status">
                    {"It first behaves otherwise after "}<b>{step}</b>{format!(" on @{function}. ")}
                    if before.unbinding { {"A pass may do that, since the input meets undefined behaviour, poison or undef."} }
                </p>
                {behaviour("Before", before)}
                {behaviour("After", after)}
            </>
        },
        (None, None) => note("The interpreter calls the function as the module is after the selected step."),
    }
}

fn behaviour(title: &str, behaviour: &Behaviour) -> Html {
    let (word, style) = match behaviour.ending {
        Ending::Returned => ("returns", "good"),
        Ending::Undefined => ("undefined behaviour", "bad"),
        Ending::Left => ("ends", "warn"),
        Ending::Inconclusive => ("stopped", "plain"),
    };
    html! {
        <>
            <p class="verdict" role="status">
                <b>{title}</b>{" "}<span class={classes!("badge", style)}>{word}</span>{" "}<code>{&behaviour.result}</code>
            </p>
            if let Some((function, remark)) = &behaviour.place { <code class="quoted">{format!("in @{function}: {}", remark.code)}</code> }
            if !behaviour.output.is_empty() { <pre class="output">{&behaviour.output}</pre> }
        </>
    }
}
