//! Calls a function in the interpreter at the selected step, or looks for the step that changes what it does.

use passlens_protocol::{Behaviour, Call, Ending, Showing};
use yew::prelude::*;

use super::{activity, note};
use crate::inquiries;
use crate::state::{Action, Turn};
use crate::store::{Store, reads, use_store};
use crate::widgets::{Select, value_of, with_code};

#[component]
pub fn Run() -> Html {
    let store = use_store(reads!(contents, callee, arguments, findings, trace.function, step.showing));
    let functions = &store.contents.functions;
    let chosen = store.callee.clone().filter(|callee| functions.iter().any(|function| function.name == *callee));
    let callee = chosen.unwrap_or_else(|| store.trace.function.clone());
    let options: Vec<_> = functions
        .iter()
        .map(|it| (it.name.clone(), format!("@{}", it.demangled.as_ref().unwrap_or(&it.name))))
        .collect();
    let act = |inquire: fn(&Store, Call), may_move: bool| {
        let callee = callee.clone();
        store.handler(move |store, event: Event| {
            event.prevent_default();
            // The search may show another function, and the call must stay what it was.
            if may_move {
                store.dispatch(Action::Call(Some(callee.clone()), store.arguments.clone()));
            }
            inquire(store, Call { callee: callee.clone(), arguments: store.arguments.trim().to_owned() });
        })
    };
    let retype =
        store.handler(|store, event: InputEvent| store.dispatch(Action::Call(store.callee.clone(), value_of(&event))));
    html! {
        <>
            <form class="call" onsubmit={act(inquiries::run, false).reform(Event::from)}>
                <Select label="Function to run" {options} value={callee.clone()} onchange={store.on(|callee| Action::Call(Some(callee), String::new()))} />
                <input type="text" class="mono" aria-label="Arguments" placeholder="3, -1.5, [i32 1, 2], \"text\", poison"
                    spellcheck="false" value={store.arguments.clone()} oninput={retype} />
                <button class="primary" type="submit">{"Call"}</button>
                <button type="button" onclick={act(inquiries::find_turn, true).reform(Event::from)}>{"Find the step that changes it"}</button>
            </form>
            if store.findings.activity.is_some() {
                <div class="actions">{activity(&store)}</div>
            } else {
                {outcome(&store)}
            }
        </>
    }
}

/// It names its call, since the form may have changed since.
fn outcome(store: &Store) -> Html {
    let Some((call, turn)) = &store.findings.run else {
        return note("The interpreter calls the function as the module is after the selected step.");
    };
    let named = html! { <code class="named">{format!("@{}({})", call.callee, call.arguments)}</code> };
    let configuration = if store.step.showing == Showing::Rivals { " in A" } else { "" };
    let place = |function: &String, step: &String| {
        let shown = function.clone();
        let selected = step.clone();
        let onclick = store.look(move |view| inquiries::go_to(view, shown.clone(), selected.clone()));
        html! {
            <>
                <button class="link" title="Show this step" {onclick}>{step}</button>
                if *function != call.callee { {format!(" on @{function}")} }
                {configuration}
            </>
        }
    };
    match turn {
        Err(message) => html! { <p class="caution" role="status">{named}{": "}{with_code(message)}</p> },
        Ok(Turn::Single { function, step, behaviour: result }) => {
            behaviour(html! { <span>{named}{" after "}{place(function, step)}</span> }, result)
        }
        Ok(Turn::Nowhere { tested, untested, obstacle }) => html! {
            <p role="status">
                {named}
                if *tested > 0 {
                    {format!(" behaves the same after {} that changed the IR{configuration}.", steps(*tested))}
                } else {
                    {":"}
                }
                if *untested > 0 {
                    <span class="caution">{format!(" {} could not be tested. ", steps(*untested))}{with_code(obstacle)}</span>
                }
            </p>
        },
        Ok(Turn::At { function, step, suspects, before, difference }) => html! {
            <>
                <p role="status">
                    {named}{" first behaves otherwise after "}{place(function, step)}{". "}
                    if !suspects.is_empty() {
                        {format!("The cause may also be {}, after which it could not be run. ", suspects.join(" or "))}
                    }
                    if let Some(place) = &difference.memory { {format!("Memory differs at {place}. ")} }
                    if let Some(excuse) = &difference.excuse { {with_code(excuse)} }
                </p>
                {behaviour(html! { <b>{"Before"}</b> }, before)}
                {behaviour(html! { <b>{"After"}</b> }, &difference.behaviour)}
            </>
        },
    }
}

fn steps(count: usize) -> String {
    format!("{count} step{}", if count == 1 { "" } else { "s" })
}

fn behaviour(title: Html, behaviour: &Behaviour) -> Html {
    let (word, style) = match behaviour.ending {
        Ending::Returned => ("returns", "good"),
        Ending::Undefined => ("undefined behaviour", "bad"),
        Ending::Left => ("ends", "warn"),
        Ending::Inconclusive => ("stopped", "plain"),
    };
    html! {
        <>
            <p class="verdict run" role="status">
                {title}{" "}<span class={classes!("badge", style)}>{word}</span>{" "}<code>{&behaviour.result}</code>
            </p>
            if let Some((function, remark)) = &behaviour.place { <code class="quoted">{format!("in @{function}: {}", remark.code)}</code> }
            if !behaviour.memory.is_empty() { <pre class="memory">{behaviour.memory.join("\n")}</pre> }
            if !behaviour.output.is_empty() { <pre class="output">{&behaviour.output}</pre> }
        </>
    }
}
