//! A graph as SVG.

use passlens_protocol::{EdgeKind, Graph, Level, Node, Side, StepView};
use serde::Deserialize;
use yew::prelude::*;

use super::camera::Point;
use super::highlight::classify;
use crate::state::Shared;
use crate::state::sheet::Sheet;

/// Past this many blocks each shows only its name, since nobody can read more at that scale.
const MAX_DETAILED_BLOCKS: usize = 120;
const MAX_LINES: usize = 24;
const MAX_COLUMNS: usize = 60;
const CHARACTER_WIDTH: f64 = 7.25;
const LINE_HEIGHT: f64 = 17.0;
const PADDING: f64 = 8.0;

#[derive(Clone, PartialEq)]
pub struct Subject {
    pub step: Shared<StepView>,
    pub sheet: Shared<Sheet>,
    pub side: Side,
}

#[derive(Deserialize)]
pub struct Layout {
    pub width: f64,
    pub height: f64,
    /// Top left corners.
    pub nodes: Vec<Point>,
    /// SVG paths.
    pub edges: Vec<String>,
    /// Where each group starts, and its height.
    pub groups: Vec<(f64, f64)>,
}

impl Subject {
    pub fn graph(&self) -> &Graph {
        let (before, after) = self.step.graphs.as_ref().expect("only a step with graphs is drawn");
        if self.side == Side::Before { before } else { after }
    }

    /// The rows that a node shows, cut to size, with their lines in the listing.
    fn rows(&self, node: &Node) -> Vec<(Option<u32>, String)> {
        let graph = self.graph();
        let limit = if graph.groups.is_empty() && graph.nodes.len() > MAX_DETAILED_BLOCKS { 1 } else { MAX_LINES };
        let mut rows: Vec<_> = node.rows.iter().take(limit).map(|(line, text)| (*line, cut(text))).collect();
        if limit > 1 && node.rows.len() > limit {
            rows.push((None, format!("; {} more lines", node.rows.len() - limit)));
        }
        rows
    }

    pub fn size(&self, node: &Node) -> Point {
        let rows = self.rows(node);
        let columns = rows.iter().map(|(_, text)| text.chars().count()).max().unwrap_or(0);
        (columns as f64 * CHARACTER_WIDTH + 2.0 * PADDING, rows.len() as f64 * LINE_HEIGHT + PADDING)
    }
}

fn cut(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_COLUMNS);
    if end < text.len() { format!("{}…", &text[..end]) } else { text.to_owned() }
}

pub fn draw(subject: &Subject, layout: &Layout, lit: &[u32]) -> Html {
    let graph = subject.graph();
    let edge_class = |kind| match kind {
        EdgeKind::Plain => "edge",
        EdgeKind::Back => "edge back",
        EdgeKind::Chain => "edge chain",
    };
    html! {
        <g class="drawing">
            for (name, (top, height)) in graph.groups.iter().zip(&layout.groups) {
                <g class="group" transform={format!("translate(0 {top})")}>
                    <rect x="4" width={(layout.width - 8.0).to_string()} height={height.to_string()} rx="8" />
                    <text x={(layout.width / 2.0).to_string()} y={LINE_HEIGHT.to_string()}>{name}</text>
                </g>
            }
            for (edge, path) in graph.edges.iter().zip(&layout.edges) { <path class={edge_class(edge.kind)} d={path.clone()} /> }
            for (node, corner) in graph.nodes.iter().zip(&layout.nodes) { {draw_node(subject, node, *corner, lit)} }
        </g>
    }
}

fn draw_node(subject: &Subject, node: &Node, (x, y): Point, lit: &[u32]) -> Html {
    let (width, height) = subject.size(node);
    let is_lit = |line: u32| subject.sheet.comes_from(line as usize, lit);
    let class = classes!(
        "node",
        node.changed.then_some("changed"),
        (node.loop_depth > 0).then_some("loop"),
        node.lines.clone().any(is_lit).then_some("lit")
    );
    html! {
        <g {class} transform={format!("translate({x} {y})")}>
            <rect width={width.to_string()} height={height.to_string()} rx="5" />
            if node.loop_depth > 0 {
                <text class="depth" x={width.to_string()} y="-4">{format!("loop depth {}", node.loop_depth)}</text>
            }
            for (row, (line, text)) in subject.rows(node).iter().enumerate() {
                <text data-line={line.map(|line| line.to_string())} class={classes!(line.is_some_and(is_lit).then_some("lit"))}
                    x={PADDING.to_string()} y={((row + 1) as f64 * LINE_HEIGHT).to_string()}>
                    {coloured(text, subject.sheet.listing.level)}
                </text>
            }
        </g>
    }
}

fn coloured(text: &str, level: Level) -> Html {
    let mut position = 0;
    let span = |(range, class): (std::ops::Range<usize>, &'static str)| {
        html! { <tspan {class}>{&text[std::mem::replace(&mut position, range.end)..range.end]}</tspan> }
    };
    classify(text, level).into_iter().map(span).collect()
}
