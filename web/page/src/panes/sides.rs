//! Before and After: in two columns where they fit, and as one diff where they do not.

use passlens_protocol::{Compiler, Level, Settings, Showing, Side};
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use super::passes::level_name;
use super::{foldable, heading};
use crate::code::{Code, GraphSubject, GraphView, Layer, ROW_HEIGHT};
use crate::host;
use crate::state::{Action, Pane};
use crate::store::{Store, reads, use_store};
use crate::widgets::{CopyButton, Icon, icon_button};

/// In characters, as are the next two.
const NARROWEST_COLUMN: usize = 42;
/// A row's padding, and a scroll bar.
const MARGIN: usize = 5;
const RAIL: usize = 5;
const ROWS_ABOVE_CHANGE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Arrangement {
    Beside,
    Interleaved,
    /// Two languages or two graphs, which have no lines to interleave.
    Stacked,
}

#[component]
pub fn Sides() -> Html {
    let store = use_store(reads!(step, view.panes, view.no_wrap, settings, rival, detail, findings, trace.function));
    let node = use_node_ref();
    let ruler = use_node_ref();
    let nodes = [use_node_ref(), use_node_ref()];
    let room = use_room(node.clone(), ruler.clone());
    let both_open = Pane::Before.is_open(&store.view) && Pane::After.is_open(&store.view);
    let is_diff = store.after.is_aligned();
    let (arrangement, width) = match room.unwrap_or(usize::MAX) {
        room if !both_open => (Arrangement::Beside, room.saturating_sub(RAIL)),
        room if room >= 2 * (NARROWEST_COLUMN + MARGIN) => (Arrangement::Beside, room / 2),
        room if is_diff && store.step.graphs.is_none() => (Arrangement::Interleaved, room),
        room => (Arrangement::Stacked, room),
    };
    let columns = (!store.view.no_wrap).then_some(width.saturating_sub(MARGIN));
    let key = (store.before.clone(), store.after.clone(), columns, arrangement);
    let layers = use_memo(key, |(before, after, columns, arrangement)| match is_diff {
        true => Layer::aligned([before, after], *columns, *arrangement == Arrangement::Interleaved),
        false => [Layer::alone(Pane::Before, before, *columns), Layer::alone(Pane::After, after, *columns)],
    });
    let layers = [Side::Before, Side::After].map(|side| {
        let layer = &layers[side as usize];
        Layer { remarks: layer.sheet.place(store.remarks(side)), ..layer.clone() }
    });
    let apart = |side: Side| {
        let own = side as usize;
        let other = 1 - own;
        let tools = html! {
            <>
                {stop_button(&store, side)}
                if side == Side::After && store.step.graphs.is_none() { {jump_buttons(&store, &layers, &nodes[own])} }
                {copy_button(&layers[own])}
            </>
        };
        let partner = (is_diff && both_open).then(|| (layers[other].clone(), nodes[other].clone()));
        let content = html! {
            <>
                {heading(&store, layers[own].pane, title(&store, side), tools)}
                if store.step.graphs.is_some() && layers[own].sheet.listing.level != Level::Source {
                    <GraphView subject={GraphSubject { step: store.step.clone(), sheet: layers[own].sheet.clone(), side }} />
                } else {
                    <Code layers={vec![layers[own].clone()]} node={nodes[own].clone()} {partner} />
                }
            </>
        };
        foldable(&store, layers[own].pane, content)
    };
    html! {
        <div ref={node} class={classes!("sides", is_diff.then_some("diff"), (arrangement != Arrangement::Beside).then_some("narrow"))}>
            if arrangement == Arrangement::Interleaved {
                {interleaved(&store, &layers, &nodes[1])}
            } else {
                {apart(Side::Before)}
                {apart(Side::After)}
            }
            <span ref={ruler} class="ruler" />
        </div>
    }
}

/// The width of `node` in characters of code, of which `ruler` is one wide. It is `None` until `node` has been shown.
#[hook]
fn use_room(node: NodeRef, ruler: NodeRef) -> Option<usize> {
    let room = use_state_eq(|| None);
    let setter = room.setter();
    use_effect_with((), move |()| {
        let elements = [node, ruler].map(|node| node.cast::<Element>().expect_throw("it is rendered"));
        let measured = elements.clone();
        let measure = move || {
            let [whole, character] = measured.each_ref().map(|element| element.get_bounding_client_rect().width());
            if character > 0.0 {
                setter.set(Some((whole / character) as usize));
            }
        };
        measure();
        let on_resize = Closure::<dyn Fn()>::new(measure);
        let stops = elements.map(|element| host::observe_size(&element, on_resize.as_ref().unchecked_ref()));
        move || {
            stops.iter().for_each(|stop| _ = stop.call0(&JsValue::NULL));
            drop(on_resize);
        }
    });
    *room
}

fn interleaved(store: &Store, layers: &[Layer; 2], node: &NodeRef) -> Html {
    let legend = |side: Side| {
        let layer = &layers[side as usize];
        html! {
            <span class={classes!("legend", layer.pane.key())}>
                <span class="title">{title(store, side)}</span>{stop_button(store, side)}{copy_button(layer)}
            </span>
        }
    };
    html! {
        <div key="interleaved" class="pane">
            <div class="heading">
                {legend(Side::Before)}{legend(Side::After)}
                <span class="title" />
                {jump_buttons(store, layers, node)}
            </div>
            <Code layers={layers.to_vec()} node={node.clone()} />
        </div>
    }
}

fn stop_button(store: &Store, side: Side) -> Html {
    match (side, &store.step.showing) {
        (Side::Before, Showing::Since(_)) => {
            icon_button(Icon::Close, "Stop comparing steps", store.look(|view| view.from = None))
        }
        (Side::After, Showing::Rivals) if !store.shell().embedded() => {
            icon_button(Icon::Close, "Stop comparing configurations", store.on(|_| Action::Compare(None)))
        }
        _ => Html::default(),
    }
}

fn copy_button(layer: &Layer) -> Html {
    let sheet = layer.sheet.clone();
    let label = if layer.pane == Pane::Before { "Copy the left side" } else { "Copy the right side" };
    html! { <CopyButton {label} text={move |()| sheet.listing.text.clone()} /> }
}

/// Says what the worker sent, which is not always what was asked for.
fn title(store: &Store, side: Side) -> Html {
    let (name, sheet) = if side == Side::Before { ("Before", &store.before) } else { ("After", &store.after) };
    let rival = &store.rival.as_ref().unwrap_or(&store.settings).beside(&store.settings);
    let (name, detail) = match (side, &store.step.showing) {
        (Side::Before, Showing::Rivals) => ("A", difference(&store.settings, rival)),
        (Side::After, Showing::Rivals) => ("B", difference(rival, &store.settings)),
        (Side::Before, Showing::Since(from)) => ("After", from.clone()),
        (Side::After, Showing::Since(_)) => ("After", store.step.step.clone()),
        (_, Showing::Rewrite(rewrite)) => (name, format!("rewrite {rewrite}")),
        (_, Showing::Step) => (name, level_name(sheet.listing.level).to_owned()),
    };
    html! { <>{name}<small>{detail}</small></> }
}

fn jump_buttons(store: &Store, layers: &[Layer; 2], node: &NodeRef) -> Html {
    let jump = |forwards: bool| {
        let layers = layers.clone();
        let node = node.clone();
        Callback::from(move |_| {
            let Some(element) = node.cast::<Element>() else { return };
            let current = element.scroll_top().max(0) as usize / ROW_HEIGHT + ROWS_ABOVE_CHANGE;
            let is_changed = |row: usize| layers.iter().any(|layer| layer.is_changed_at(row));
            let mut starts =
                (0..layers[1].pieces.len()).filter(|&row| is_changed(row) && !is_changed(row.wrapping_sub(1)));
            if let Some(row) =
                if forwards { starts.find(|&row| row > current) } else { starts.rfind(|&row| row < current) }
            {
                element.set_scroll_top((row.saturating_sub(ROWS_ABOVE_CHANGE) * ROW_HEIGHT) as i32);
            }
        })
    };
    html! {
        if !store.shell().embedded() {
            {icon_button(Icon::Up, "Previous change", jump(false))}
            {icon_button(Icon::Down, "Next change", jump(true))}
        }
    }
}

/// What sets one configuration apart from the other.
fn difference(own: &Settings, other: &Settings) -> String {
    let choices = [
        (&own.target, &other.target, "the input's target"),
        (&own.cpu, &other.cpu, "default CPU"),
        (&own.passes, &other.passes, "O2"),
        (&own.flags, &other.flags, "no flags"),
    ];
    let differing = choices.into_iter().filter(|(own, other, _)| own != other);
    let mut parts: Vec<String> =
        differing.map(|(own, _, default)| own.as_deref().unwrap_or(default).to_owned()).collect();
    if own.compiler != other.compiler {
        parts.insert(0, if own.compiler == Compiler::Llvm { "LLVM 22" } else { "passlens" }.to_owned());
    }
    let theirs = other.vector_options();
    parts.extend(own.vector_options().into_iter().filter(|option| !theirs.contains(option)));
    let disabled = |settings: &Settings| [settings.disabled_passes.clone(), settings.disabled_rules.clone()].concat();
    let own = disabled(own);
    let other = disabled(other);
    parts.extend(own.iter().filter(|name| !other.contains(name)).map(|name| format!("without {name}")));
    parts.extend(other.iter().filter(|name| !own.contains(name)).map(|name| format!("with {name}")));
    parts.join(", ")
}
