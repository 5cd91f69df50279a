//! One row of a listing, in colour.

use std::ops::Range;

use passlens_protocol::{Level, Remark};
use yew::prelude::*;

use super::highlight::classify;

/// The rest of a longer line, such as a large initialiser, is drawn without colours.
const MAX_COLOURED_BYTES: usize = 1000;

#[derive(PartialEq, Properties)]
pub struct LineProps {
    pub line: usize,
    pub text: String,
    /// The part of the text that is in this row.
    pub bytes: Range<usize>,
    pub level: Level,
    /// `None` for an unchanged line.
    pub marks: Option<Vec<(u32, u32)>>,
    pub lit: bool,
    pub remark: Option<Remark>,
}

#[component]
pub fn Line(props: &LineProps) -> Html {
    let LineProps { line, text, bytes, level, marks, lit, remark } = props;
    let marks = marks.as_deref();
    let is_marked = |start: usize, end: usize| {
        marks.unwrap_or_default().iter().any(|mark| mark.0 as usize <= start && end <= mark.1 as usize)
    };
    let mut pieces = Vec::new();
    let mut push = |start: usize, end: usize, class: &'static str| {
        let piece = text.get(start.max(bytes.start)..end.min(bytes.end)).unwrap_or_default();
        match (piece, is_marked(start, end)) {
            ("", _) => {}
            (piece, true) => pieces.push(html! { <mark {class}>{piece}</mark> }),
            (piece, false) if class.is_empty() => pieces.push(piece.into()),
            (piece, false) => pieces.push(html! { <span {class}>{piece}</span> }),
        }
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
    if bytes.end == text.len() {
        // It sticks to the pane's right edge, so that a long line cannot push it out of sight.
        let note =
            |it: &Remark| html! { <span class={classes!("remark", it.alarming.then_some("bad"))}>{&it.note}</span> };
        pieces.extend(remark.iter().map(note).chain(["\n".into()]));
    }
    let class =
        classes!("row", marks.map(|_| "changed"), lit.then_some("lit"), (bytes.start > 0).then_some("continued"));
    html! { <div {class} data-line={line.to_string()}>{for pieces}</div> }
}
