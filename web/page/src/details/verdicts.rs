//! A vectoriser's verdicts: what is to blame, what would help, and what each width costs.

use passlens_protocol::{Mark, Remedy, Trial, TrialChange, VectorVerdict, Width};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::why::{hover, quoted_input};
use crate::host::to_js;
use crate::panes::go_to;
use crate::state::{Action, Tried, line_of};
use crate::store::{Store, reads, use_store};
use crate::widgets::with_code;

/// Listed before the reader asks for the rest.
const FIRST_SIGHT: usize = 20;

#[component]
pub fn Verdicts() -> Html {
    let store = use_store(reads!(step, followed, tried, asked_line, is_recompiling, is_stale()));
    let shows_all = use_state_eq(|| false);
    let node = use_node_ref();
    let had_tried = use_mut_ref(|| store.tried.clone());
    // The button that was pressed goes with its verdict, so the focus needs another place.
    use_effect_with((node.clone(), store.tried.clone()), move |(node, tried)| {
        if had_tried.replace(tried.clone()) != *tried {
            _ = node.cast::<HtmlElement>().map(|undo| undo.focus());
        }
    });
    let verdicts = &store.step.reasons.verdicts;
    let asked = verdicts.iter().position(|verdict| store.asked_line != 0 && line_of(verdict) == store.asked_line);
    let asked_node = use_node_ref();
    use_effect_with(
        (asked_node.clone(), asked, asked.map(|index| verdicts[index].summary.clone())),
        |(node, asked, _)| _ = asked.and_then(|_| reveal(node)),
    );
    let count = if *shows_all { verdicts.len() } else { FIRST_SIGHT.max(asked.map_or(0, |index| index + 1)) };
    if verdicts.is_empty() && store.tried.is_none() {
        return Html::default();
    }
    html! {
        <div class={classes!("verdicts", store.is_recompiling.then_some("awaited"))}>
            if let Some(tried) = &store.tried {
                <p class="tried">
                    {"Trying "}<code>{&tried.label}</code>{". "}
                    <button ref={node} class="link" aria-label={format!("Undo {}", tried.label)} onclick={store.handler(undo)}>{"Undo"}</button>
                </p>
            }
            for (index, each) in verdicts.iter().enumerate().take(count) {
                {verdict(&store, each, (Some(index) == asked).then(|| asked_node.clone()))}
            }
            if verdicts.len() > count {
                <p><button class="link" onclick={move |_| shows_all.set(true)}>{format!("And {} more", verdicts.len() - count)}</button></p>
            }
        </div>
    }
}

/// Scrolls the details, and never the page around them.
fn reveal(verdict: &NodeRef) -> Option<()> {
    const ROOM_FOR_UNDO: f64 = 36.0;
    let verdict = verdict.cast::<Element>()?;
    let scroller = verdict.closest(".detail").ok()??;
    let distance = verdict.get_bounding_client_rect().top() - scroller.get_bounding_client_rect().top();
    scroller.set_scroll_top(scroller.scroll_top() + (distance - ROOM_FOR_UNDO) as i32);
    Some(())
}

/// What went well is folded, unless it is asked for, where it could hide what did not.
fn verdict(store: &Store, verdict: &VectorVerdict, asked: Option<NodeRef>) -> Html {
    let (answer, style, help) = match verdict.vectorized {
        true => ("Vectorised", "good", "What would make it faster"),
        false => ("Not vectorised", "warn", "What would change that"),
    };
    let open = asked.is_some() || store.step.reasons.verdicts.iter().all(|other| other.vectorized);
    let remedies = html! {
        if !verdict.remedies.is_empty() {
            <h3>{help}</h3>
            <ul class="remedies">for each in &verdict.remedies { {remedy(store, each, line_of(verdict))} }</ul>
        }
    };
    let unit = if verdict.is_loop { "Estimated cost of one iteration" } else { "Estimated cost of one lane" };
    let costs = html! { if !verdict.widths.is_empty() { {costs(&verdict.widths, unit)} } };
    html! {
        <div ref={asked.unwrap_or_default()} class={classes!("judged", style)}>
            <div class="entry" onmouseenter={hover(store, &verdict.lines)} onmouseleave={hover(store, &[])}>
                <h2><span class={classes!("badge", style)}>{answer}</span>{" "}{line_link(store, &verdict.lines)}</h2>
                <p aria-live={store.tried.is_some().then_some("polite")}>{with_code(&verdict.summary)}</p>
            </div>
            {marks(store, if verdict.vectorized { "What holds it back" } else { "To blame" }, &verdict.culprits)}
            if verdict.vectorized {
                <details {open}>
                    <summary>{if verdict.checks.is_empty() { "Costs" } else { "Costs and checks" }}</summary>
                    {costs}
                    {marks(store, "Checked at run time", &verdict.checks)}
                    {remedies}
                </details>
            } else {
                {remedies}
                {costs}
            }
        </div>
    }
}

fn line_link(store: &Store, lines: &[u32]) -> Html {
    let Some(&line) = lines.first() else { return Html::default() };
    let onclick = store.handler(move |store, _| go_to(store, line, 1));
    html! { <button class="link" title="Go to this line of the input" {onclick}>{format!("line {line}")}</button> }
}

/// Pressing one keeps its lines lit in every pane, and brings them into sight.
fn marks(store: &Store, title: &'static str, marks: &[Mark]) -> Html {
    let entry = |mark: &Mark| {
        let is_followed = !mark.lines.is_empty() && store.followed == mark.lines;
        let lines = if is_followed { Vec::new() } else { mark.lines.clone() };
        html! {
            <li onmouseenter={hover(store, &mark.lines)} onmouseleave={hover(store, &[])}>
                <button class="entry" aria-pressed={is_followed.to_string()} title="Mark it in every pane"
                    onclick={store.on(move |_| Action::Follow(lines.clone()))}>
                    {with_code(&mark.text)}{quoted_input(store, &mark.lines)}
                </button>
                {line_link(store, &mark.lines)}
            </li>
        }
    };
    html! { if !marks.is_empty() { <h3>{title}</h3><ul class="entries">{for marks.iter().map(entry)}</ul> } }
}

fn remedy(store: &Store, remedy: &Remedy, line: u32) -> Html {
    let is_allowed = |trial: &Trial| !store.shell().readonly() || matches!(trial.change, TrialChange::Settings(_));
    let button = |trial: Trial| {
        let label = format!("Try {}", trial.label);
        html! { <button disabled={store.is_recompiling || store.is_stale()} onclick={store.handler(move |store, _| attempt(store, &trial, line))}>{label}</button> }
    };
    html! {
        <li>
            <p>{with_code(&remedy.advice)}if let Some(caution) = &remedy.caution { {" "}<span class="muted">{with_code(caution)}</span> }</p>
            {remedy.trial.clone().filter(is_allowed).map(button)}
        </li>
    }
}

/// Until the results have caught up, the trial was made for another text or other settings.
fn attempt(store: &Store, trial: &Trial, line: u32) {
    if store.is_recompiling {
        return;
    }
    // The reader stays on this step, whatever the change does to the others.
    store.dispatch(Action::Select(store.step.step.clone()));
    let earlier = match &trial.change {
        TrialChange::Insertions(insertions) if store.editor().insert(to_js(insertions)) => None,
        TrialChange::Insertions(_) => return,
        TrialChange::Settings(settings) => {
            let settings = settings.clone();
            store.dispatch(Action::Configure(Box::new(|old| *old = *settings)));
            Some(store.settings.clone())
        }
    };
    store.dispatch(Action::Tried(Tried { label: trial.label.clone(), settings: earlier }, line));
}

fn undo(store: &Store, event: MouseEvent) {
    let details = event.target_unchecked_into::<HtmlElement>().closest(".detail").ok().flatten();
    _ = details.map(|details| details.unchecked_into::<HtmlElement>().focus());
    match store.tried.as_ref().map(|tried| tried.settings.clone()) {
        Some(Some(settings)) => store.dispatch(Action::Configure(Box::new(|old| *old = settings))),
        Some(None) => store.editor().undo(),
        None => {}
    }
}

fn costs(widths: &[Width], title: &'static str) -> Html {
    // In hundredths, as the text has it.
    let length = |width: &Width| u64::from(width.cost) * 100 / u64::from(width.lanes.max(1));
    let longest = widths.iter().map(length).max().unwrap_or(0).to_string();
    html! {
        <table class="costs">
            <thead><tr><th scope="col">{"Width"}</th><th scope="col" colspan="3">{title}</th></tr></thead>
            <tbody>
                for width in widths {
                    <tr class={width.chosen.then_some("chosen")}>
                        <th scope="row">{if width.lanes == 1 { "scalar".to_owned() } else { format!("{} lanes", width.lanes) }}</th>
                        <td>{&width.cost_per_lane}</td>
                        <td><progress aria-hidden="true" max={longest.clone()} value={length(width).to_string()} /></td>
                        <td>if width.chosen { <span class="badge info">{"chosen"}</span> }</td>
                    </tr>
                }
            </tbody>
        </table>
    }
}
