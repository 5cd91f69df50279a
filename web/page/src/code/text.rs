//! A scrolling listing whose lines can be followed.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use passlens_protocol::Showing;
use web_sys::Element;
use yew::prelude::*;

use super::layer::Layer;
use super::pointer::{follow, number_under, use_press};
use super::rows::Rows;
use super::tooltip::use_tooltip;
use crate::host;
use crate::state::{Action, Pane};
use crate::store::{Store, reads, use_store, use_watch};
use crate::widgets::{Viewport, use_viewport};

/// In pixels, as `--code-row` in the style sheet.
pub const ROW_HEIGHT: usize = 19;
const ROWS_ABOVE_TARGET: usize = 3;
const REMARK_COLUMNS: usize = 33;

#[derive(PartialEq, Properties)]
pub struct CodeProps {
    /// One, or the two sides of a diff in one column. Their number never changes.
    pub layers: Vec<Layer>,
    pub node: NodeRef,
    /// The other side, which scrolls along.
    #[prop_or_default]
    pub partner: Option<(Layer, NodeRef)>,
}

#[component]
pub fn Code(props: &CodeProps) -> Html {
    let store = use_store(reads!(followed));
    let layers: Rc<[Layer]> = props.layers.clone().into();
    let viewport = use_rows(props.node.clone(), layers.clone());
    let with_partner = layers.iter().chain(props.partner.as_ref().map(|(layer, _)| layer));
    use_scroll_to_interest(store.clone(), viewport, with_partner.cloned().collect());
    let tooltip = use_tooltip();
    let press = use_press();

    let onscroll = {
        let tooltip = tooltip.clone();
        let partner = props.partner.as_ref().map(|(_, node)| node.clone()).unwrap_or_default();
        move |event: Event| {
            tooltip.hide();
            partner.cast::<Element>().inspect(|partner| scroll_along(&event.target_unchecked_into(), partner));
        }
    };
    let onmouseover = {
        let layers = layers.clone();
        let tooltip = tooltip.clone();
        store.handler(move |store, event: MouseEvent| {
            store.dispatch(Action::Hover(origins_under(&event, &layers)));
            tooltip.hide();
            if let Some((layer, line)) = line_under(&event, &layers) {
                tooltip.point_at(store, &event, layer.sheet.listing.moment, line);
            }
        })
    };
    let onmouseleave = {
        let tooltip = tooltip.clone();
        store.handler(move |store, _| {
            tooltip.hide();
            store.dispatch(Action::Hover(Vec::new()));
        })
    };
    let onclick = {
        let layers = layers.clone();
        let press = press.clone();
        store.handler(move |store, event: MouseEvent| {
            if press.is_click(&event) {
                follow(store, &origins_under(&event, &layers));
            }
        })
    };
    let oncopy = {
        let node = props.node.clone();
        let sheet = layers[layers.len() - 1].sheet.clone();
        move |event: Event| _ = node.cast().map(|node| host::copy_if_all_selected(&event, &node, &sheet.listing.text))
    };
    let is_single = layers.len() == 1;
    let (role, label) = if is_single { ("region", layers[0].pane.title()) } else { ("group", "Before and after") };
    html! {
        <>
            <div ref={&props.node} class="code scroller" {role} aria-label={label} tabindex="0"
                {onscroll} {onmouseover} {onmouseleave} {onclick} {oncopy} onkeydown={select_all_by_key}
                onpointerdown={move |event: PointerEvent| press.begin(&event)}>
                <div class={classes!("rows", (!is_single).then_some("interleaved"))}>
                    for (index, layer) in layers.iter().enumerate() {
                        <div class={(!is_single).then_some(layer.pane.key())} data-layer={index.to_string()}
                            role={(!is_single).then_some("region")} aria-label={(!is_single).then_some(layer.pane.title())} />
                    }
                </div>
            </div>
            {tooltip.view()}
        </>
    }
}

/// Keeps the rows in sight drawn and lit. Yew knows nothing of them, so scrolling and pointing render no component.
#[hook]
fn use_rows(node: NodeRef, layers: Rc<[Layer]>) -> Viewport {
    let drawn: Rc<RefCell<Vec<Rows>>> = use_mut_ref(Vec::new);
    let light = {
        let drawn = drawn.clone();
        Callback::from(move |store: Store| drawn.borrow().iter().for_each(|rows| rows.light(store.lit_lines())))
    };
    let store = use_watch(reads!(lit_lines()), light);
    let tint = {
        let drawn = drawn.clone();
        Callback::from(move |store: Store| drawn.borrow_mut().iter_mut().for_each(|rows| rows.tint(store.is_tinted())))
    };
    use_watch(reads!(is_tinted()), tint);
    let draw = {
        let node = node.clone();
        let layers = layers.clone();
        store.handler(move |store, wanted: Range<usize>| {
            let mut drawn = drawn.borrow_mut();
            if drawn.is_empty() {
                let first = node.cast::<Element>().and_then(|node| node.first_element_child()?.first_element_child());
                let parents = std::iter::successors(first, Element::next_element_sibling);
                drawn.extend(parents.zip(&*layers).map(|(parent, layer)| Rows::new(parent, layer.clone())));
            }
            for (rows, layer) in drawn.iter_mut().zip(&*layers) {
                rows.draw(layer, wanted.clone());
                rows.light(store.lit_lines());
                rows.tint(store.is_tinted());
            }
        })
    };
    let viewport = use_viewport(node, ROW_HEIGHT, draw);
    let shown = viewport.clone();
    let last_step = use_mut_ref(String::new);
    use_effect_with(layers, move |layers| {
        let old_step = last_step.replace(store.step.step.clone());
        let is_another_step = layers[0].pane != Pane::Assembly && !old_step.is_empty() && old_step != store.step.step;
        let width = |layer: &Layer| layer.width + if layer.remarks.is_empty() { 0 } else { REMARK_COLUMNS };
        shown.show_code(layers[0].pieces.len(), layers.iter().map(width).max().unwrap_or(0), is_another_step);
    });
    viewport
}

fn select_all_by_key(event: KeyboardEvent) {
    if event.key() == "a" && (event.ctrl_key() || event.meta_key()) {
        event.prevent_default();
        host::select_all(&event.target_unchecked_into());
    }
}

fn line_under<'a>(event: &MouseEvent, layers: &'a [Layer]) -> Option<(&'a Layer, usize)> {
    Some((layers.get(number_under(event, "data-layer")?)?, number_under(event, "data-line")?))
}

fn origins_under(event: &MouseEvent, layers: &[Layer]) -> Vec<u32> {
    line_under(event, layers).map(|(layer, line)| layer.sheet.listing.origins_of(line).collect()).unwrap_or_default()
}

fn scroll_along(leader: &Element, partner: &Element) {
    // The partner's echo must not drag back a side that can scroll further than it can.
    let is_at_end = |position: i32, visible: i32, whole: i32| position + visible >= whole - 1;
    let top = leader.scroll_top();
    let left = leader.scroll_left();
    if !(partner.scroll_top() > top && is_at_end(top, leader.client_height(), leader.scroll_height())) {
        partner.set_scroll_top(top);
    }
    if !(partner.scroll_left() > left && is_at_end(left, leader.client_width(), leader.scroll_width())) {
        partner.set_scroll_left(left);
    }
}

/// On a new step or a newly followed line, brings that line or else a change into sight, unless one is already. A
/// single rewrite comes before the line.
#[hook]
fn use_scroll_to_interest(store: Store, viewport: Viewport, layers: Vec<Layer>) {
    let followed_before = use_mut_ref(Vec::new);
    let moments: Vec<_> = layers.iter().map(|layer| layer.sheet.listing.moment).collect();
    let key = (store.trace.function.clone(), moments, store.followed.clone(), layers[0].pieces.len());
    let is_rewrite = matches!(store.step.showing, Showing::Rewrite(_));
    let latest_layers = use_mut_ref(Vec::new);
    latest_layers.replace(layers);
    use_effect_with(key, move |(_, _, followed, _)| {
        let followed = followed.clone();
        let is_newly_followed = followed_before.replace(followed.clone()) != followed;
        viewport.aim(Callback::from(move |visible: Range<usize>| {
            let layers = latest_layers.borrow();
            let is_followed = |index: usize| {
                let leads_there =
                    |layer: &Layer| layer.line_at(index).is_some_and(|line| layer.sheet.comes_from(line, &followed));
                layers.iter().any(leads_there)
            };
            let is_changed = |index: usize| layers.iter().any(|layer| layer.is_changed_at(index));
            let interests: &[&dyn Fn(usize) -> bool] = match followed.is_empty() {
                true => &[&is_changed],
                false if is_rewrite && !is_newly_followed => &[&is_changed, &is_followed],
                false => &[&is_followed, &is_changed],
            };
            let rows = 0..layers[0].pieces.len();
            let (interest, first) = interests.iter().find_map(|it| Some((it, rows.clone().find(|&row| it(row))?)))?;
            // What starts at the bottom edge is mostly out of sight, unless the user just clicked it there.
            let clearly_visible = if is_newly_followed { visible.len() } else { visible.len() * 2 / 3 };
            if visible.take(clearly_visible).any(interest) {
                return None;
            }
            Some(first.saturating_sub(ROWS_ABOVE_TARGET))
        }));
    });
}
