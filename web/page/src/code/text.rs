//! A scrolling listing whose lines can be followed.

use passlens_protocol::{Level, Remark};
use web_sys::Element;
use yew::prelude::*;

use super::highlight::classify;
use super::tooltip::{Subject, Tooltip};
use crate::state::sheet::{Row, Sheet};
use crate::state::{Action, Detail, Shared};
use crate::store::{Store, use_store};
use crate::widgets::{Viewport, use_viewport};

/// In pixels, as `--code-row` in the style sheet.
pub const ROW_HEIGHT: usize = 19;
/// The rest of a longer line, such as a large initialiser, is drawn without colours.
const MAX_COLOURED_BYTES: usize = 1000;
const ROWS_ABOVE_TARGET: usize = 3;
const REMARK_COLUMNS: usize = 33;

#[derive(PartialEq, Properties)]
pub struct CodeProps {
    pub label: &'static str,
    pub sheet: Shared<Sheet>,
    pub node: NodeRef,
    /// The other side, which scrolls along.
    #[prop_or_default]
    pub partner: NodeRef,
    #[prop_or_default]
    pub remarks: Vec<Remark>,
}

#[component]
pub fn Code(props: &CodeProps) -> Html {
    let store = use_store();
    let sheet = &props.sheet;
    let viewport = use_viewport(props.node.clone(), sheet.rows.len(), ROW_HEIGHT);
    let sized = viewport.clone();
    use_effect_with(sheet.width + if props.remarks.is_empty() { 0 } else { REMARK_COLUMNS }, move |columns| {
        sized.style_content("width", &format!("calc({columns}ch + 28px)"));
    });
    use_scroll_to_interest(store.clone(), viewport.clone(), sheet.clone());
    let subject = use_state_eq(|| None);

    let onscroll = {
        let (viewport, partner, subject) = (viewport.clone(), props.partner.clone(), subject.setter());
        move |event: Event| {
            viewport.measure();
            subject.set(None);
            partner.cast::<Element>().inspect(|partner| scroll_along(&event.target_unchecked_into(), partner));
        }
    };
    let onmouseover = {
        let (sheet, subject) = (sheet.clone(), subject.setter());
        store.handler(move |store, event: MouseEvent| {
            let line = line_under(&event);
            let origins = line.map_or(&[][..], |line| sheet.listing.origins_of(line));
            if store.hovered != origins {
                store.dispatch(Action::Hover(origins.to_vec()));
            }
            subject.set(line.and_then(|line| Subject::under(&event, sheet.listing.moment, line)));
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
        let sheet = sheet.clone();
        store.handler(move |store, event: MouseEvent| {
            follow(store, line_under(&event).map_or(&[], |line| sheet.listing.origins_of(line)));
        })
    };
    let remarks = use_memo((sheet.clone(), props.remarks.clone()), |(sheet, remarks)| sheet.place(remarks));
    let row = |index: usize| match &sheet.rows[index] {
        Row::Gap => html! { <div key={index} class="row gap" /> },
        Row::Fold(count) => {
            html! { <div key={index} class="row fold" data-note={format!("{count} unchanged lines")} /> }
        }
        row @ (Row::Same(line) | Row::Changed(line, _)) => html! {
            <Line key={index} line={*line} text={sheet.text_of(*line).to_owned()} level={sheet.listing.level}
                marks={if let Row::Changed(_, marks) = row { Some(marks.clone()) } else { None }}
                lit={sheet.comes_from(*line, store.lit_lines())}
                remark={remarks.iter().rfind(|(place, _)| place == line).map(|(_, remark)| remark.clone())} />
        },
    };
    html! {
        <>
            <div ref={&props.node} class="code scroller" role="region" aria-label={props.label} tabindex="0"
                {onscroll} {onmouseover} {onmouseleave} {onclick}>
                <div class="rows">{for viewport.rows.clone().map(row)}</div>
            </div>
            if let Some(subject) = &*subject { <Tooltip subject={subject.clone()} /> }
        </>
    }
}

/// Starts to follow these input lines, or stops if they are followed already.
pub(super) fn follow(store: &Store, lines: &[u32]) {
    let lines = if store.followed == lines { Vec::new() } else { lines.to_vec() };
    if !lines.is_empty() && store.detail == Detail::Why {
        store.dispatch(Action::Detail(Detail::History));
    }
    store.dispatch(Action::Follow(lines));
}

pub(super) fn line_under(event: &MouseEvent) -> Option<usize> {
    let row = event.target_dyn_into::<Element>()?.closest("[data-line]").ok()??;
    row.get_attribute("data-line")?.parse().ok()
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

/// On a new step or a newly followed line, brings that line or else a change into sight, unless one is already.
#[hook]
fn use_scroll_to_interest(store: Store, viewport: Viewport, sheet: Shared<Sheet>) {
    let key = (store.trace.function.clone(), sheet.listing.moment, store.followed.clone(), sheet.rows.len());
    use_effect_with(key, move |(.., followed, _)| {
        let is_followed = |row: &Row| row.line().is_some_and(|line| sheet.comes_from(line, followed));
        let is_interesting = |row: &Row| if followed.is_empty() { row.is_change() } else { is_followed(row) };
        if let Some(first) = sheet.rows.iter().position(is_interesting)
            && !viewport.visible().filter_map(|row| sheet.rows.get(row)).any(is_interesting)
        {
            viewport.scroll_to(first.saturating_sub(ROWS_ABOVE_TARGET));
        }
    });
}

#[derive(PartialEq, Properties)]
struct LineProps {
    line: usize,
    text: String,
    level: Level,
    /// `None` for an unchanged line.
    marks: Option<Vec<(u32, u32)>>,
    lit: bool,
    remark: Option<Remark>,
}

#[component]
fn Line(props: &LineProps) -> Html {
    let LineProps { line, text, level, marks, lit, remark } = props;
    let marks = marks.as_deref();
    let is_marked = |start: usize, end: usize| {
        marks.unwrap_or_default().iter().any(|mark| mark.0 as usize <= start && end <= mark.1 as usize)
    };
    let mut pieces = Vec::new();
    let mut push = |start: usize, end: usize, class: &'static str| match (&text[start..end], is_marked(start, end)) {
        ("", _) => {}
        (piece, true) => pieces.push(html! { <mark {class}>{piece}</mark> }),
        (piece, false) if class.is_empty() => pieces.push(piece.into()),
        (piece, false) => pieces.push(html! { <span {class}>{piece}</span> }),
    };
    let mut position = 0;
    for (range, class) in classify(&text[..text.floor_char_boundary(MAX_COLOURED_BYTES)], *level) {
        if !class.is_empty() || is_marked(range.start, range.end) {
            push(position, range.start, "");
            push(range.start, range.end, class);
            position = range.end;
        }
    }
    push(position, text.len(), "");
    // It sticks to the pane's right edge, so that a long line cannot push it out of sight.
    pieces.extend(
        remark
            .iter()
            .map(|it| html! { <span class={classes!("remark", it.alarming.then_some("bad"))}>{&it.note}</span> }),
    );
    let class = classes!("row", marks.map(|_| "changed"), lit.then_some("lit"));
    html! { <div {class} data-line={line.to_string()}>{for pieces}{"\n"}</div> }
}
