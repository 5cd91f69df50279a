//! The drawn rows of one layer. A row that looks the same as before keeps its element, and with that its layout.

use std::ops::Range;

use web_sys::Element;

use super::highlight::spans;
use super::layer::{Layer, Look};
use crate::host;

/// A shorter line is too common to say where the old rows resume.
const DISTINCTIVE_BYTES: usize = 12;

pub struct Rows {
    parent: Element,
    layer: Layer,
    /// Each with its place in the layer.
    drawn: Vec<(usize, Element)>,
    is_tinted: bool,
}

impl Rows {
    pub fn new(parent: Element, layer: Layer) -> Rows {
        Rows { parent, layer, drawn: Vec::new(), is_tinted: false }
    }

    pub fn draw(&mut self, layer: &Layer, wanted: Range<usize>) {
        let old_layer = std::mem::replace(&mut self.layer, layer.clone());
        let is_scrolling = old_layer == *layer;
        let old: Vec<_> =
            self.drawn.drain(..).map(|(index, element)| (index, old_layer.look(index), element)).collect();
        let mut left = &old[..];
        for index in wanted.start..wanted.end.min(layer.pieces.len()) {
            let look = layer.look(index);
            let is_distinctive = matches!(&look, Look::Line(line) if line.text.len() >= DISTINCTIVE_BYTES);
            let reach = if is_scrolling || is_distinctive { left.len() } else { 1 };
            let kept = left.iter().take(reach).position(|(old_index, old_look, _)| match is_scrolling {
                true => *old_index == index,
                false => *old_look == look,
            });
            let element = match kept {
                Some(skipped) => {
                    left[..skipped].iter().for_each(|(.., element)| element.remove());
                    let element = left[skipped].2.clone();
                    left = &left[skipped + 1..];
                    element
                }
                None => {
                    let element = make(&look);
                    _ = self.parent.insert_before(&element, left.first().map(|(.., next)| &**next));
                    element
                }
            };
            if let Some(line) = layer.line_at(index).filter(|_| !is_scrolling || kept.is_none()) {
                _ = element.set_attribute("data-line", &line.to_string());
            }
            self.drawn.push((index, element));
        }
        left.iter().for_each(|(.., element)| element.remove());
    }

    /// Gives each row the colour of its line of source, or takes the colours away.
    pub fn tint(&mut self, is_tinted: bool) {
        if !std::mem::replace(&mut self.is_tinted, is_tinted) && !is_tinted {
            return;
        }
        for (index, element) in &self.drawn {
            let line = self.layer.line_at(*index).filter(|_| is_tinted);
            host::tint_row(element, line.map_or(0, |line| self.layer.sheet.tint_of(line)));
        }
    }

    /// Lights the rows that come from these lines of the input.
    pub fn light(&self, input_lines: &[u32]) {
        let lines = self.drawn.iter().filter_map(|&(index, _)| self.layer.line_at(index));
        let lit = lines.filter(|&line| self.layer.sheet.comes_from(line, input_lines));
        let selectors: Vec<_> = lit.map(|line| format!("[data-line='{line}']")).collect();
        host::light(&self.parent, &selectors.join(","));
    }
}

fn make(look: &Look) -> Element {
    let line = match look {
        Look::Line(line) => line,
        Look::Gap => return host::make_row("row gap", "", &[]),
        Look::Fold(count) => {
            let row = host::make_row("row fold", "", &[]);
            _ = row.set_attribute("data-note", &format!("{count} unchanged lines"));
            return row;
        }
    };
    let class = match (line.marks.is_some(), line.bytes.start > 0) {
        (false, false) => "row",
        (false, true) => "row continued",
        (true, false) => "row changed",
        (true, true) => "row changed continued",
    };
    let spans = spans(line.text, line.level, line.bytes.clone(), line.marks.unwrap_or_default());
    let text = &line.text[line.bytes.clone()];
    match line.remark {
        _ if line.bytes.end < line.text.len() => host::make_row(class, text, &spans),
        None => host::make_row(class, &format!("{text}\n"), &spans),
        Some(remark) => {
            let row = host::make_row(class, text, &spans);
            host::add_remark(&row, &remark.note, remark.alarming);
            row
        }
    }
}
