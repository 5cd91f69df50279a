//! A graph as SVG.

use passlens_protocol::{EdgeKind, Graph, Level, Node, Side, StepView};
use web_sys::Element;
use yew::prelude::*;

use super::camera::Point;
use super::highlight::{Role, classify};
use crate::host::{self, Placement, decimal};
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

impl From<Placement> for Layout {
    fn from(placement: Placement) -> Layout {
        let pairs = |numbers: Vec<f64>| numbers.as_chunks().0.iter().map(|&[one, other]| (one, other)).collect();
        Layout {
            width: placement.width(),
            height: placement.height(),
            nodes: pairs(placement.nodes()),
            edges: placement.edges(),
            groups: pairs(placement.groups()),
        }
    }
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

/// Lights the nodes and their rows that come from these lines of the input.
pub fn light(drawing: &Element, subject: &Subject, input_lines: &[u32]) {
    let mut selectors = Vec::new();
    for (index, node) in subject.graph().nodes.iter().enumerate() {
        for line in node.lines.clone().filter(|&line| subject.sheet.comes_from(line as usize, input_lines)) {
            selectors.push(format!("[data-node='{index}'],[data-line='{line}']"));
        }
    }
    host::light(drawing, &selectors.join(","));
}

pub fn draw(subject: &Subject, layout: &Layout) -> Html {
    let graph = subject.graph();
    let edge_class = |kind| match kind {
        EdgeKind::Plain => "edge",
        EdgeKind::Back => "edge back",
        EdgeKind::Chain => "edge chain",
    };
    html! {
        <g class="drawing">
            for (name, (top, height)) in graph.groups.iter().zip(&layout.groups) {
                <g class="group" transform={format!("translate(0 {})", decimal(*top))}>
                    <rect x="4" width={decimal(layout.width - 8.0)} height={decimal(*height)} rx="8" />
                    <text x={decimal(layout.width / 2.0)} y={decimal(LINE_HEIGHT)}>{name}</text>
                </g>
            }
            for (edge, path) in graph.edges.iter().zip(&layout.edges) { <path class={edge_class(edge.kind)} d={path.clone()} /> }
            for (index, corner) in layout.nodes.iter().enumerate() { {draw_node(subject, index, *corner)} }
        </g>
    }
}

fn draw_node(subject: &Subject, index: usize, (x, y): Point) -> Html {
    let node = &subject.graph().nodes[index];
    let (width, height) = subject.size(node);
    let class = classes!("node", node.changed.then_some("changed"), (node.loop_depth > 0).then_some("loop"),);
    html! {
        <g {class} data-node={index.to_string()} transform={format!("translate({} {})", decimal(x), decimal(y))}>
            <rect width={decimal(width)} height={decimal(height)} rx="5" />
            if node.loop_depth > 0 {
                <text class="depth" x={decimal(width)} y="-4">{format!("loop depth {}", node.loop_depth)}</text>
            }
            for (row, (line, text)) in subject.rows(node).iter().enumerate() {
                <text data-line={line.map(|line| line.to_string())}
                    x={decimal(PADDING)} y={decimal((row + 1) as f64 * LINE_HEIGHT)}>
                    {coloured(text, subject.sheet.listing.level)}
                </text>
            }
        </g>
    }
}

fn coloured(text: &str, level: Level) -> Html {
    let mut position = 0;
    let span = |(range, role): (std::ops::Range<usize>, Role)| {
        html! { <tspan class={role.class()}>{&text[std::mem::replace(&mut position, range.end)..range.end]}</tspan> }
    };
    classify(text, level).into_iter().map(span).collect()
}
