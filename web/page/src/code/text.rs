//! A scrolling listing whose lines can be followed.

use passlens_protocol::Showing;
use web_sys::Element;
use yew::prelude::*;

use super::layer::{Layer, Piece};
use super::line::Line;
use super::pointer::{follow, number_under, use_press};
use super::tooltip::{Subject, Tooltip};
use crate::state::Action;
use crate::state::sheet::Row;
use crate::store::{Store, use_store};
use crate::widgets::{Viewport, use_viewport};

/// In pixels, as `--code-row` in the style sheet.
pub const ROW_HEIGHT: usize = 19;
const ROWS_ABOVE_TARGET: usize = 3;
const REMARK_COLUMNS: usize = 33;

#[derive(PartialEq, Properties)]
pub struct CodeProps {
    /// One, or the two sides of a diff in one column.
    pub layers: Vec<Layer>,
    pub node: NodeRef,
    /// The other side, which scrolls along.
    #[prop_or_default]
    pub partner: Option<(Layer, NodeRef)>,
}

#[component]
pub fn Code(props: &CodeProps) -> Html {
    let store = use_store();
    let layers = &props.layers;
    let viewport = use_viewport(props.node.clone(), layers[0].pieces.len(), ROW_HEIGHT);
    let sized = viewport.clone();
    let width = |layer: &Layer| layer.width + if layer.remarks.is_empty() { 0 } else { REMARK_COLUMNS };
    use_effect_with(layers.iter().map(width).max().unwrap_or(0), move |columns| {
        sized.style_content("width", &format!("calc({columns}ch + 20px)"));
    });
    let all = layers.iter().chain(props.partner.as_ref().map(|(layer, _)| layer)).cloned().collect();
    use_scroll_to_interest(store.clone(), viewport.clone(), all);
    let subject = use_state_eq(|| None);
    let press = use_press();

    let onscroll = {
        let (viewport, subject) = (viewport.clone(), subject.setter());
        let partner = props.partner.as_ref().map(|(_, node)| node.clone()).unwrap_or_default();
        move |event: Event| {
            viewport.measure();
            subject.set(None);
            partner.cast::<Element>().inspect(|partner| scroll_along(&event.target_unchecked_into(), partner));
        }
    };
    let onmouseover = {
        let (layers, subject) = (layers.clone(), subject.setter());
        store.handler(move |store, event: MouseEvent| {
            let origins = origins_under(&event, &layers);
            if store.hovered != origins {
                store.dispatch(Action::Hover(origins.to_vec()));
            }
            let place = line_under(&event, &layers);
            subject.set(place.and_then(|(layer, line)| Subject::under(&event, layer.sheet.listing.moment, line)));
        })
    };
    let onmouseleave = {
        let subject = subject.setter();
        store.handler(move |store, _| {
            subject.set(None);
            store.dispatch(Action::Hover(Vec::new()));
        })
    };
    let onclick = {
        let (layers, press) = (layers.clone(), press.clone());
        store.handler(move |store, event: MouseEvent| {
            if press.is_click(&event) {
                follow(store, origins_under(&event, &layers));
            }
        })
    };
    let is_single = layers.len() == 1;
    let (role, label) = if is_single { ("region", layers[0].pane.title()) } else { ("group", "Before and after") };
    html! {
        <>
            <div ref={&props.node} class="code scroller" {role} aria-label={label} tabindex="0"
                {onscroll} {onmouseover} {onmouseleave} {onclick} onpointerdown={move |event: PointerEvent| press.begin(&event)}>
                <div class={classes!("rows", (!is_single).then_some("interleaved"))}>
                    for (index, layer) in layers.iter().enumerate() {
                        <div class={(!is_single).then_some(layer.pane.key())} data-layer={index.to_string()}
                            role={(!is_single).then_some("region")} aria-label={(!is_single).then_some(layer.pane.title())}>
                            {rows(&store, layer, &viewport)}
                        </div>
                    }
                </div>
            </div>
            if let Some(subject) = &*subject { <Tooltip subject={subject.clone()} /> }
        </>
    }
}

fn rows(store: &Store, layer: &Layer, viewport: &Viewport) -> Html {
    let sheet = &layer.sheet;
    let remarks = sheet.place(&layer.remarks);
    let row = |index: usize| {
        let Piece::Part(row, bytes) = &layer.pieces[index] else {
            return html! { <div key={index} class="row gap" /> };
        };
        match &sheet.rows[*row] {
            Row::Gap => html! { <div key={index} class="row gap" /> },
            Row::Fold(count) => {
                html! { <div key={index} class="row fold" data-note={format!("{count} unchanged lines")} /> }
            }
            row @ (Row::Same(line) | Row::Changed(line, _)) => html! {
                <Line key={index} line={*line} text={sheet.text_of(*line).to_owned()} bytes={bytes.clone()}
                    level={sheet.listing.level} lit={sheet.comes_from(*line, store.lit_lines())}
                    marks={if let Row::Changed(_, marks) = row { Some(marks.clone()) } else { None }}
                    remark={remarks.iter().rfind(|(place, _)| place == line).map(|(_, remark)| remark.clone())} />
            },
        }
    };
    viewport.rows.clone().map(row).collect()
}

fn line_under<'a>(event: &MouseEvent, layers: &'a [Layer]) -> Option<(&'a Layer, usize)> {
    Some((layers.get(number_under(event, "data-layer")?)?, number_under(event, "data-line")?))
}

fn origins_under<'a>(event: &MouseEvent, layers: &'a [Layer]) -> &'a [u32] {
    line_under(event, layers).map_or(&[], |(layer, line)| layer.sheet.listing.origins_of(line))
}

fn scroll_along(leader: &Element, partner: &Element) {
    // The partner's echo must not drag back a side that can scroll further than it can.
    let is_at_end = |position: i32, visible: i32, whole: i32| position + visible >= whole - 1;
    let (top, left) = (leader.scroll_top(), leader.scroll_left());
    if !(partner.scroll_top() > top && is_at_end(top, leader.client_height(), leader.scroll_height())) {
        partner.set_scroll_top(top);
    }
    if !(partner.scroll_left() > left && is_at_end(left, leader.client_width(), leader.scroll_width())) {
        partner.set_scroll_left(left);
    }
}

/// On a new step, a newly followed line or a newly shown tab, brings that line or else a change into sight, unless one
/// is already. A single rewrite comes before the line.
#[hook]
fn use_scroll_to_interest(store: Store, viewport: Viewport, layers: Vec<Layer>) {
    let followed_before = use_mut_ref(Vec::new);
    let moments: Vec<_> = layers.iter().map(|layer| layer.sheet.listing.moment).collect();
    let height = layers[0].pieces.len();
    let key = (store.trace.function.clone(), moments, store.followed.clone(), store.tab, height);
    use_effect_with(key, move |(_, _, followed, ..)| {
        let is_newly_followed = followed_before.replace(followed.clone()) != *followed;
        let is_followed = |index: usize| {
            let leads_there = |layer: &Layer| Some(layer.sheet.comes_from(layer.row_at(index)?.line()?, followed));
            !followed.is_empty() && layers.iter().any(|layer| leads_there(layer) == Some(true))
        };
        let is_changed = |index: usize| layers.iter().any(|layer| layer.is_changed_at(index));
        let mut interests: [&dyn Fn(usize) -> bool; 2] = [&is_followed, &is_changed];
        if matches!(store.step.showing, Showing::Rewrite(_)) && !is_newly_followed {
            interests.reverse();
        }
        let found =
            interests.into_iter().find_map(|interest| Some((interest, (0..height).find(|&row| interest(row))?)));
        // What starts at the bottom edge is mostly out of sight, unless the user just clicked it there.
        let visible = viewport.visible();
        let clearly_visible = if is_newly_followed { visible.len() } else { visible.len() * 2 / 3 };
        if let Some((interest, first)) = found
            && !visible.take(clearly_visible).any(interest)
        {
            viewport.scroll_to(first.saturating_sub(ROWS_ABOVE_TARGET));
        }
    });
}
