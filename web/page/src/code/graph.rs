//! A control-flow graph or selection DAG, to pan, zoom and save. A worker places the nodes.

use passlens_protocol::{EdgeKind, Graph, Level, Node};
use serde::Deserialize;
use web_sys::Element;
use yew::prelude::*;

use super::highlight::classify;
use super::text::{follow, line_under};
use crate::host::{self, to_js};
use crate::state::sheet::Sheet;
use crate::state::{Action, Shared};
use crate::store::{use_store, use_task};
use crate::widgets::{Icon, icon_button};

const MAX_NODES: usize = 800;
/// Past this many nodes a block shows only its name, since nobody can read more at that scale.
const MAX_DETAILED_NODES: usize = 120;
const MAX_LINES: usize = 24;
const MAX_COLUMNS: usize = 60;
const CHARACTER_WIDTH: f64 = 7.25;
const LINE_HEIGHT: f64 = 17.0;
const PADDING: f64 = 8.0;
const ZOOM_STEP: f64 = 1.3;

#[derive(PartialEq, Properties)]
pub struct GraphProps {
    pub label: &'static str,
    pub sheet: Shared<Sheet>,
    pub graph: Graph,
}

#[derive(Deserialize)]
struct Layout {
    width: f64,
    height: f64,
    /// Top left corners.
    nodes: Vec<(f64, f64)>,
    /// SVG paths.
    edges: Vec<String>,
}

/// The point of the drawing that is in the middle of the pane, and how much it is enlarged.
#[derive(Clone, Copy, PartialEq)]
struct Camera {
    x: f64,
    y: f64,
    scale: f64,
}

#[component]
pub fn GraphView(props: &GraphProps) -> Html {
    let sizes: Vec<_> = props.graph.nodes.iter().map(|node| size(&lines(props, node))).collect();
    let layout = use_task((sizes, props.graph.edges.clone()), async |(sizes, edges): (Vec<_>, Vec<_>)| {
        if sizes.len() > MAX_NODES {
            return Err(format!("This graph has {} nodes; at most {MAX_NODES} are drawn.", sizes.len()));
        }
        host::settle::<Layout>(host::lay_out_graph(to_js(&sizes), to_js(&edges))).await.map(Shared::from)
    });
    html! {
        <div class="graph" role="region" aria-label={props.label}>
            {match layout.as_deref() {
                Some(Ok(layout)) => html! {
                    <Drawing layout={layout.clone()} label={props.label} sheet={props.sheet.clone()} graph={props.graph.clone()} />
                },
                Some(Err(message)) => html! { <p class="empty">{message}</p> },
                None => html! { <p class="empty">{"Laying out the graph…"}</p> },
            }}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct DrawingProps {
    layout: Shared<Layout>,
    label: &'static str,
    sheet: Shared<Sheet>,
    graph: Graph,
}

#[component]
fn Drawing(props: &DrawingProps) -> Html {
    let store = use_store();
    let (svg, layout) = (use_node_ref(), props.layout.clone());
    let camera = use_state_eq(|| Camera { x: 0.0, y: 0.0, scale: 1.0 });
    let fit = {
        let (svg, layout, camera) = (svg.clone(), layout.clone(), camera.setter());
        move |min_scale: f64| _ = svg.cast::<Element>().map(|svg| camera.set(Camera::fitting(&layout, &svg, min_scale)))
    };
    let first_fit = fit.clone();
    use_effect_with(layout.clone(), move |_| first_fit(Camera::READABLE));

    let shift = {
        let camera = camera.clone();
        move |right: f64, down: f64, zoom: f64| camera.set(camera.shifted(right, down, zoom))
    };
    let (drag, wheel, press) = (shift.clone(), shift.clone(), shift.clone());
    let onpointermove = move |event: PointerEvent| {
        if event.buttons() == 1 {
            drag(-f64::from(event.movement_x()), -f64::from(event.movement_y()), 1.0);
        }
    };
    // In an embed the wheel belongs to the page around it.
    let embedded = store.shell.embedded();
    let onwheel = move |event: WheelEvent| {
        if !embedded {
            wheel(0.0, 0.0, ZOOM_STEP.powf(-event.delta_y().clamp(-100.0, 100.0) / 200.0));
        }
    };
    let onkeydown = move |event: KeyboardEvent| {
        if let Some((right, down, zoom)) = key_motion(&event.key()) {
            event.prevent_default();
            press(right, down, zoom);
        }
    };
    let origins = |sheet: Shared<Sheet>| {
        move |event: &MouseEvent| line_under(event).map(|line| sheet.listing.origins_of(line).to_vec())
    };
    let (hovered, clicked) = (origins(props.sheet.clone()), origins(props.sheet.clone()));
    let zoom = |factor: f64| {
        let shift = shift.clone();
        Callback::from(move |_| shift(0.0, 0.0, factor))
    };
    let save = {
        let (svg, layout, name) = (svg.clone(), layout.clone(), format!("{}-{}", store.step.step, props.label));
        move |_| _ = svg.cast::<Element>().map(|svg| host::save_svg(&svg, &name, layout.width, layout.height))
    };
    let content = {
        let graph = GraphProps { label: props.label, sheet: props.sheet.clone(), graph: props.graph.clone() };
        use_memo((graph, layout, store.lit_lines().to_vec()), |(graph, layout, lit)| draw(graph, layout, lit))
    };
    html! {
        <>
            <svg ref={svg} tabindex="0" role="img" aria-label="Graph. The arrow keys pan; plus and minus zoom."
                {onpointermove} {onwheel} {onkeydown}
                onmouseover={store.on(move |event| Action::Hover(hovered(&event).unwrap_or_default()))}
                onclick={store.handler(move |store, event| _ = clicked(&event).map(|lines| follow(store, &lines)))}>
                <svg x="50%" y="50%" overflow="visible" role="presentation">
                    <g transform={format!("scale({}) translate({} {})", camera.scale, -camera.x, -camera.y)}>
                        {Html::clone(&content)}
                    </g>
                </svg>
            </svg>
            <div class="graph-tools">
                {icon_button(Icon::Plus, "Zoom in", zoom(ZOOM_STEP))}
                {icon_button(Icon::Minus, "Zoom out", zoom(1.0 / ZOOM_STEP))}
                {icon_button(Icon::Fit, "Fit", Callback::from(move |_| fit(0.0)))}
                {icon_button(Icon::Save, "Save as SVG", Callback::from(save))}
            </div>
        </>
    }
}

impl Camera {
    const READABLE: f64 = 0.6;

    /// Shows the whole drawing, or its top if that would take a scale below `min_scale`.
    fn fitting(layout: &Layout, pane: &Element, min_scale: f64) -> Camera {
        let room = pane.get_bounding_client_rect();
        let scale = (room.width() / layout.width).min(room.height() / layout.height).clamp(min_scale.max(0.01), 1.0);
        let entry = layout.nodes.first().filter(|_| layout.width * scale > 2.0 * room.width());
        let x = entry.map_or(layout.width / 2.0, |entry| entry.0 + room.width() / scale / 4.0);
        Camera { x, y: layout.height.min(room.height() / scale) / 2.0, scale }
    }

    fn shifted(self, right: f64, down: f64, zoom: f64) -> Camera {
        Camera {
            x: self.x + right / self.scale,
            y: self.y + down / self.scale,
            scale: (self.scale * zoom).clamp(0.01, 4.0),
        }
    }
}

fn key_motion(key: &str) -> Option<(f64, f64, f64)> {
    const STEP: f64 = 60.0;
    Some(match key {
        "ArrowLeft" => (-STEP, 0.0, 1.0),
        "ArrowRight" => (STEP, 0.0, 1.0),
        "ArrowUp" => (0.0, -STEP, 1.0),
        "ArrowDown" => (0.0, STEP, 1.0),
        "+" | "=" => (0.0, 0.0, ZOOM_STEP),
        "-" => (0.0, 0.0, 1.0 / ZOOM_STEP),
        _ => return None,
    })
}

/// The lines that a node shows, cut to size, with their numbers in the listing.
fn lines(props: &GraphProps, node: &Node) -> Vec<(usize, String)> {
    if props.sheet.listing.level == Level::Dag {
        let line = node.lines.start as usize;
        return dag_label(props.sheet.text_of(line)).into_iter().map(|text| (line, cut(text))).collect();
    }
    let limit = if props.graph.nodes.len() > MAX_DETAILED_NODES { 1 } else { MAX_LINES };
    let shorten = |line: u32| {
        let text = props.sheet.text_of(line as usize).split("  ;").next().unwrap_or_default().trim().replace('\t', " ");
        (line as usize, cut(text))
    };
    let mut lines: Vec<_> = node.lines.clone().take(limit).map(shorten).collect();
    if limit > 1 && node.lines.len() > limit {
        lines.push((usize::MAX, format!("; {} more lines", node.lines.len() - limit)));
    }
    lines
}

fn cut(text: String) -> String {
    let end = text.floor_char_boundary(MAX_COLUMNS);
    if end < text.len() { format!("{}…", &text[..end]) } else { text }
}

/// A DAG node stands upright: its name and types, its operation, and its operands.
fn dag_label(line: &str) -> Vec<String> {
    let (head, rest) = line.trim().split_once(" = ").unwrap_or((line, ""));
    let mut depth = 0;
    let ends_operation = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ' ' && depth == 0
    };
    let (operation, operands) = rest.split_once(ends_operation).unwrap_or((rest, ""));
    let operands = operands.replace("TargetConstant:", "").replace("Constant:", "");
    [head, operation, &operands].into_iter().filter(|part| !part.is_empty()).map(String::from).collect()
}

fn size(lines: &[(usize, String)]) -> (f64, f64) {
    let columns = lines.iter().map(|(_, text)| text.chars().count()).max().unwrap_or(0);
    (columns as f64 * CHARACTER_WIDTH + 2.0 * PADDING, lines.len() as f64 * LINE_HEIGHT + PADDING)
}

fn draw(props: &GraphProps, layout: &Layout, lit: &[u32]) -> Html {
    let edge_class = |kind| match kind {
        EdgeKind::Plain => "edge",
        EdgeKind::Back => "edge back",
        EdgeKind::Chain => "edge chain",
    };
    html! {
        <g class="drawing">
            for (edge, path) in props.graph.edges.iter().zip(&layout.edges) {
                <path class={edge_class(edge.kind)} d={path.clone()} />
            }
            for (node, corner) in props.graph.nodes.iter().zip(&layout.nodes) { {draw_node(props, node, *corner, lit)} }
        </g>
    }
}

fn draw_node(props: &GraphProps, node: &Node, (x, y): (f64, f64), lit: &[u32]) -> Html {
    let lines = lines(props, node);
    let (width, height) = size(&lines);
    let is_lit = node.lines.clone().any(|line| props.sheet.comes_from(line as usize, lit));
    let class = classes!(
        "node",
        node.changed.then_some("changed"),
        (node.loop_depth > 0).then_some("loop"),
        is_lit.then_some("lit")
    );
    html! {
        <g {class} transform={format!("translate({x} {y})")}>
            <rect width={width.to_string()} height={height.to_string()} rx="5" />
            if node.loop_depth > 0 {
                <text class="depth" x={width.to_string()} y="-4">{format!("loop depth {}", node.loop_depth)}</text>
            }
            for (row, (line, text)) in lines.iter().enumerate() {
                <text data-line={line.to_string()} class={classes!(props.sheet.comes_from(*line, lit).then_some("lit"))}
                    x={PADDING.to_string()} y={((row + 1) as f64 * LINE_HEIGHT).to_string()}>
                    {coloured(text, props.sheet.listing.level)}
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
