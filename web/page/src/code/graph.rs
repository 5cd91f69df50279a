//! A control-flow graph or a function's selection DAGs, to pan, zoom and save. A worker places the nodes.

use std::cell::RefCell;
use std::rc::Rc;

use passlens_protocol::{Level, Side};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::camera::{Camera, Grip, Motion, Point, ZOOM_STEP};
use super::picture::{Layout, Subject, draw, light};
use super::pointer::{follow, number_under, use_press};
use crate::host::{self, Placement, decimal, to_js};
use crate::state::sheet::Sheet;
use crate::state::{Action, Shared};
use crate::store::{Store, reads, use_store, use_task, use_watch};
use crate::widgets::{Icon, icon_button};

const MAX_NODES: usize = 800;
const MARGIN: f64 = 20.0;

#[derive(PartialEq, Properties)]
pub struct GraphProps {
    pub subject: Subject,
}

/// Where the user last put the camera, and over which function in which language. It outlives a step.
type Steered = Rc<RefCell<Option<(Camera, (String, Level))>>>;

#[component]
pub fn GraphView(GraphProps { subject }: &GraphProps) -> Html {
    let label = if subject.side == Side::Before { "Before" } else { "After" };
    let steered: Steered = use_mut_ref(|| None);
    let shape = use_memo(subject.clone(), |subject| {
        let boxes = subject.graph().nodes.iter().map(|node| (subject.size(node), node.group));
        (boxes.collect::<Vec<_>>(), subject.graph().edges.clone())
    });
    let layout = use_task(shape, async |shape: Rc<(Vec<_>, Vec<_>)>| {
        let (boxes, edges) = &*shape;
        if boxes.len() > MAX_NODES {
            return Err(format!("This graph has {} nodes; at most {MAX_NODES} are drawn.", boxes.len()));
        }
        let placement = host::settle(host::lay_out_graph(to_js(boxes), to_js(edges))).await?;
        Ok(Shared::from(Layout::from(placement.unchecked_into::<Placement>())))
    });
    html! {
        <div class="graph" role="region" aria-label={label}>
            {match layout.as_deref() {
                Some(Ok(layout)) => html! { <Drawing layout={layout.clone()} {label} subject={subject.clone()} {steered} /> },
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
    subject: Subject,
    steered: Steered,
}

#[component]
fn Drawing(props: &DrawingProps) -> Html {
    let store = use_store(reads!(tab));
    let svg = use_node_ref();
    let layout = props.layout.clone();
    let camera = use_state_eq(|| Camera { x: 0.0, y: 0.0, scale: 1.0 });
    let scene = (store.trace.function.clone(), props.subject.sheet.listing.level);
    {
        let svg = svg.clone();
        let camera = camera.setter();
        let steered = props.steered.clone();
        let subject = props.subject.clone();
        let scene = scene.clone();
        use_effect_with((layout.clone(), store.tab), move |(layout, _)| {
            let kept = steered.borrow().as_ref().map(|(camera, old)| (*camera, *old == scene));
            let first = first_sight(&subject, layout, room(&svg), kept);
            steered.replace(kept.map(|_| (first, scene)));
            camera.set(first);
        });
    }
    let steer = {
        let camera = camera.clone();
        let steered = props.steered.clone();
        Callback::from(move |motion: Motion| {
            // Two fingers move in one frame, so the latest camera is not always the one that was drawn.
            let moved = steered.borrow().as_ref().map_or(*camera, |(latest, _)| *latest).moved(motion);
            steered.replace(Some((moved, scene.clone())));
            camera.set(moved);
        })
    };
    let fit = {
        let svg = svg.clone();
        let layout = layout.clone();
        let camera = camera.setter();
        let steered = props.steered.clone();
        move |_| {
            let drawing = (layout.width, layout.height);
            let room = room(&svg);
            camera.set(Camera { x: 0.0, y: 0.0, scale: Camera::fitting_scale(drawing, room) }.within(drawing, room));
            steered.take();
        }
    };
    let press = use_press();
    let grip = use_mut_ref(Grip::default);
    let onpointerdown = {
        let press = press.clone();
        let grip = grip.clone();
        move |event: PointerEvent| {
            press.begin(&event);
            grip.borrow_mut().begin(&event);
        }
    };
    let onpointerup = {
        let grip = grip.clone();
        Callback::from(move |event: PointerEvent| grip.borrow_mut().end(&event))
    };
    let onpointermove = steer.filter_reform(move |event: PointerEvent| grip.borrow_mut().follow(&event));
    // In an embed the wheel belongs to the page around it.
    let embedded = store.shell().embedded();
    let onwheel = steer.filter_reform(move |event: WheelEvent| {
        let notches = -event.delta_y().clamp(-100.0, 100.0) / 200.0;
        (!embedded).then(|| Motion(0.0, 0.0, js_sys::Math::pow(ZOOM_STEP, notches)))
    });
    let onkeydown =
        steer.filter_reform(|event: KeyboardEvent| Motion::of_key(&event.key()).inspect(|_| event.prevent_default()));
    let origins = |sheet: Shared<Sheet>| {
        move |event: &MouseEvent| {
            number_under(event, "data-line").map(|line| sheet.listing.origins_of(line).collect::<Vec<_>>())
        }
    };
    let hovered = origins(props.subject.sheet.clone());
    let clicked = origins(props.subject.sheet.clone());
    let onclick = store.handler(move |store, event| {
        clicked(&event).filter(|_| press.is_click(&event)).inspect(|lines| follow(store, lines));
    });
    let zoom = |factor: f64| steer.reform(move |_| Motion(0.0, 0.0, factor));
    let save = {
        let svg = svg.clone();
        let layout = layout.clone();
        let name = format!("{}-{}", props.subject.step.step, props.label);
        store.handler(move |store, _| {
            let Some(svg) = svg.cast::<Element>() else { return };
            store.report_failure(host::save_svg(&svg, &name, layout.width, layout.height));
        })
    };
    let content = use_memo((props.subject.clone(), layout), |(subject, layout)| draw(subject, layout));
    use_light(svg.clone(), props.subject.clone());
    html! {
        <>
            <svg ref={svg} tabindex="0" role="img" aria-label="Graph. The arrow keys pan; plus and minus zoom."
                {onpointerdown} onpointerup={&onpointerup} onpointercancel={onpointerup} {onclick}
                onpointermove={move |event| _ = onpointermove.emit(event)} onwheel={move |event| _ = onwheel.emit(event)}
                onkeydown={move |event| _ = onkeydown.emit(event)}
                onmouseover={store.on(move |event| Action::Hover(hovered(&event).unwrap_or_default()))}>
                <svg x="50%" y="50%" overflow="visible" role="presentation">
                    <g transform={format!("scale({}) translate({} {})", decimal(camera.scale), decimal(-camera.x), decimal(-camera.y))}>
                        {Html::clone(&content)}
                    </g>
                </svg>
            </svg>
            <div class="graph-tools">
                {icon_button(Icon::Plus, "Zoom in", zoom(ZOOM_STEP))}
                {icon_button(Icon::Minus, "Zoom out", zoom(1.0 / ZOOM_STEP))}
                {icon_button(Icon::Fit, "Fit", Callback::from(fit))}
                {icon_button(Icon::Save, "Save as SVG", save)}
            </div>
        </>
    }
}

/// Pointing changes some classes, and draws nothing again.
#[hook]
fn use_light(svg: NodeRef, subject: Subject) {
    let relight =
        Callback::from(move |store: Store| _ = svg.cast().map(|svg| light(&svg, &subject, store.lit_lines())));
    let store = use_watch(reads!(lit_lines()), relight.clone());
    use_effect(move || relight.emit(store));
}

fn room(svg: &NodeRef) -> Point {
    let bounds = svg.cast::<Element>().map(|svg| svg.get_bounding_client_rect());
    bounds.map_or((1.0, 1.0), |bounds| (bounds.width().max(1.0), bounds.height().max(1.0)))
}

/// The user's zoom is kept, and in the same scene their place. Otherwise it looks at the first change, close enough to read.
fn first_sight(subject: &Subject, layout: &Layout, room: Point, kept: Option<(Camera, bool)>) -> Camera {
    let drawing = (layout.width, layout.height);
    let nodes = &subject.graph().nodes;
    let focus = nodes.iter().position(|node| node.changed).unwrap_or(0);
    let width = nodes.get(focus).map_or(0.0, |node| subject.size(node).0);
    let (left, y) = layout.nodes.get(focus).copied().unwrap_or_default();
    let scale = kept.map_or(Camera::fitting_scale(drawing, room).max(Camera::READABLE), |(camera, _)| camera.scale);
    let reach = (room.0 / scale / 2.0 - MARGIN).max(width / 2.0);
    let x = (layout.width / 2.0).min(left + reach).max(left + width - reach);
    let camera = match kept {
        Some((camera, true)) => camera,
        _ => Camera { x, y, scale },
    };
    camera.within(drawing, room)
}
