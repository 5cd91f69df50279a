//! The draggable line between two panes.

use web_sys::Element;
use yew::prelude::*;

use super::set_style;

const KEY_STEP: f64 = 24.0;
const MIN_SIZE: f64 = 64.0;

/// Which neighbour gets a size; the flexible pane takes what is left.
#[derive(Clone, Copy, PartialEq)]
pub enum Resizes {
    Left,
    Right,
    Below,
}

#[derive(PartialEq, Properties)]
pub struct SplitterProps {
    pub resizes: Resizes,
    pub label: AttrValue,
}

#[component]
pub fn Splitter(props: &SplitterProps) -> Html {
    let resizes = props.resizes;
    let percent = use_state_eq(|| 25);
    let resize = {
        let percent = percent.setter();
        move |event: &Event, position: Option<(f64, f64)>, nudge: f64| {
            if let Some(share) = resize(&event.target_unchecked_into(), resizes, position, nudge) {
                percent.set(share.round() as u32);
            }
        }
    };
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    };
    let drag = resize.clone();
    let onpointermove = move |event: PointerEvent| {
        if event.target_unchecked_into::<Element>().has_pointer_capture(event.pointer_id()) {
            drag(&event, Some((event.client_x().into(), event.client_y().into())), 0.0);
        }
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => resize(&event, None, -KEY_STEP),
        "ArrowRight" | "ArrowDown" => resize(&event, None, KEY_STEP),
        _ => {}
    };
    html! {
        <div class="splitter" role="separator" tabindex="0" aria-label={&props.label} aria-valuenow={percent.to_string()}
            aria-orientation={if resizes == Resizes::Below { "horizontal" } else { "vertical" }}
            {onpointerdown} {onpointermove} {onkeydown} />
    }
}

/// Moves the splitter to `position`, or by `nudge`, and gives the pane's new share of its parent in percent.
fn resize(splitter: &Element, resizes: Resizes, position: Option<(f64, f64)>, nudge: f64) -> Option<f64> {
    let neighbour =
        if resizes == Resizes::Left { Element::previous_element_sibling } else { Element::next_element_sibling };
    let pane = std::iter::successors(neighbour(splitter), neighbour).find(|next| next.class_name() != "splitter")?;
    let own = pane.get_bounding_client_rect();
    let room = splitter.parent_element()?.get_bounding_client_rect();
    let (size, room) = match resizes {
        Resizes::Left => (position.map_or(own.right() + nudge, |at| at.0) - own.left(), room.width()),
        Resizes::Right => (own.right() - position.map_or(own.left() + nudge, |at| at.0), room.width()),
        Resizes::Below => (own.bottom() - position.map_or(own.top() + nudge, |at| at.1), room.height()),
    };
    let size = size.min(room - MIN_SIZE).max(MIN_SIZE);
    set_style(&pane, if resizes == Resizes::Below { "--height" } else { "--width" }, &format!("{}px", size as u32));
    Some(100.0 * size / room)
}
