//! The selected step: before and after, side by side, and the details under them.

use passlens_protocol::{Settings, Side};
use web_sys::Element;
use yew::prelude::*;

use super::passes::level_name;
use super::{foldable, heading};
use crate::code::{Code, GraphView, ROW_HEIGHT};
use crate::details::Details;
use crate::state::{Action, Pane};
use crate::store::{Store, use_store};
use crate::widgets::{CopyButton, Icon, icon_button, toggle};

const ROWS_ABOVE_CHANGE: usize = 3;

#[component]
pub fn StepPane() -> Html {
    let store = use_store();
    let (before, after) = (use_node_ref(), use_node_ref());
    let is_open = |pane: Pane| pane.is_open(&store.view);
    html! {
        <div class="pane step">
            if !store.shell.embedded() { {bar(&store)} }
            if !store.shell.embedded() || is_open(Pane::Before) || is_open(Pane::After) {
                <div class="sides">
                    {foldable(&store, Pane::Before, side(&store, Side::Before, &before, &after))}
                    {foldable(&store, Pane::After, side(&store, Side::After, &after, &before))}
                </div>
            }
            <Details />
        </div>
    }
}

fn bar(store: &Store) -> Html {
    let step = store.selected();
    let summary = step.and_then(|step| store.pass(&step.pass)).map(|pass| pass.summary.clone());
    let view = &store.view;
    html! {
        <div class="heading step-bar">
            {step_buttons(store)}
            <span class="title" title={summary.clone()}>
                <code>{step.map_or("", |step| &step.name)}</code>
                if store.contents.is_log { <span class="badge warn">{"LLVM's log"}</span> }
                <small>{summary}</small>
            </span>
            <span class="toggles">
                {toggle("Changes", "Fold the lines that did not change", view.changes_only, store.look(|view| view.changes_only ^= true))}
                {toggle("Metadata", "Show metadata and debug records", view.metadata, store.look(|view| view.metadata ^= true))}
                {toggle("Graph", "Draw the control flow, or the DAG", view.graph, store.look(|view| view.graph ^= true))}
            </span>
        </div>
    }
}

pub fn step_buttons(store: &Store) -> Html {
    let go = |forwards: bool| {
        store.handler(move |store, _| {
            let steps: Vec<_> = store.listed_steps().collect();
            let position = steps.iter().position(|&step| Some(step) == store.selected());
            let next = position.and_then(|at| steps.get(at.checked_add_signed(if forwards { 1 } else { -1 })?));
            next.inspect(|step| store.dispatch(Action::Select(step.name.clone())));
        })
    };
    html! { <>{icon_button(Icon::Left, "Previous step", go(false))}{icon_button(Icon::Right, "Next step", go(true))}</> }
}

fn side(store: &Store, side: Side, node: &NodeRef, partner: &NodeRef) -> Html {
    let (pane, sheet) = if side == Side::Before { (Pane::Before, &store.before) } else { (Pane::After, &store.after) };
    let graph = store.step.graphs.as_ref().map(|(before, after)| if side == Side::Before { before } else { after });
    let copied = sheet.clone();
    let tools = html! {
        <>
            if side == Side::Before && store.view.from.is_some() {
                {icon_button(Icon::Close, "Stop comparing steps", store.look(|view| view.from = None))}
            }
            if side == Side::After && store.rival.is_some() && !store.shell.embedded() {
                {icon_button(Icon::Close, "Stop comparing configurations", store.on(|_| Action::Compare(None)))}
            }
            if side == Side::After && graph.is_none() && !store.shell.embedded() {
                {icon_button(Icon::Up, "Previous change", jump(store, node, false))}
                {icon_button(Icon::Down, "Next change", jump(store, node, true))}
            }
            <CopyButton label={if side == Side::Before { "Copy the left side" } else { "Copy the right side" }}
                text={move |()| copied.listing.text.clone()} />
        </>
    };
    let partner =
        if store.before.listing.level == store.after.listing.level { partner.clone() } else { NodeRef::default() };
    html! {
        <>
            {heading(store, pane, title(store, side), tools)}
            if let Some(graph) = graph {
                <GraphView label={pane.title()} sheet={sheet.clone()} graph={graph.clone()} />
            } else {
                <Code label={pane.title()} sheet={sheet.clone()} node={node.clone()} {partner}
                    remarks={store.remarks(side)} />
            }
        </>
    }
}

fn title(store: &Store, side: Side) -> Html {
    let level = level_name(if side == Side::Before { &store.before } else { &store.after }.listing.level).to_owned();
    let (name, detail) = match (side, &store.rival, &store.view.from, store.view.rewrite) {
        (Side::Before, Some(rival), ..) => ("A", difference(&store.settings, rival)),
        (Side::After, Some(rival), ..) => ("B", difference(rival, &store.settings)),
        (Side::Before, None, Some(from), _) => ("After", from.clone()),
        (Side::After, None, Some(_), _) => ("After", store.step.step.clone()),
        (Side::Before, .., Some(rewrite)) => ("Before", format!("rewrite {rewrite}")),
        (Side::After, .., Some(rewrite)) => ("After", format!("rewrite {rewrite}")),
        (Side::Before, ..) => ("Before", level),
        (Side::After, ..) => ("After", level),
    };
    html! { <>{name}<small>{detail}</small></> }
}

/// What sets one configuration apart from the other.
fn difference(own: &Settings, other: &Settings) -> String {
    let choices = [
        (&own.target, &other.target, "the input's target"),
        (&own.cpu, &other.cpu, "default CPU"),
        (&own.passes, &other.passes, "O2"),
    ];
    let differing = choices.into_iter().filter(|(own, other, _)| own != other);
    let mut parts: Vec<String> =
        differing.map(|(own, _, default)| own.as_deref().unwrap_or(default).to_owned()).collect();
    let disabled = |settings: &Settings| [settings.disabled_passes.clone(), settings.disabled_rules.clone()].concat();
    let (own, other) = (disabled(own), disabled(other));
    parts.extend(own.iter().filter(|name| !other.contains(name)).map(|name| format!("without {name}")));
    parts.extend(other.iter().filter(|name| !own.contains(name)).map(|name| format!("with {name}")));
    parts.join(", ")
}

fn jump(store: &Store, node: &NodeRef, forwards: bool) -> Callback<MouseEvent> {
    let node = node.clone();
    store.handler(move |store, _| {
        let Some(element) = node.cast::<Element>() else { return };
        let current = element.scroll_top().max(0) as usize / ROW_HEIGHT + ROWS_ABOVE_CHANGE;
        let mut starts = store.after.change_starts();
        if let Some(row) = if forwards { starts.find(|&row| row > current) } else { starts.rfind(|&row| row < current) }
        {
            element.set_scroll_top((row.saturating_sub(ROWS_ABOVE_CHANGE) * ROW_HEIGHT) as i32);
        }
    })
}
