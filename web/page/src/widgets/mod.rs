//! Controls that know nothing of compilers.

mod icon;
mod popover;
mod sentinel;
mod splitter;
mod text_field;
mod viewport;

pub use icon::{Icon, icon, icon_button};
pub use popover::Popover;
pub use sentinel::Sentinel;
pub use splitter::{Resizes, Splitter};
pub use text_field::TextField;
pub use viewport::{Viewport, use_viewport, use_visible_rows};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::host;

/// Sets a style through the object model, since a strict content policy forbids `style` attributes.
pub fn set_style(element: &Element, property: &str, value: &str) {
    _ = element.unchecked_ref::<HtmlElement>().style().set_property(property, value);
}

/// What the text field or `<select>` that fired an event holds.
pub fn value_of(event: &Event) -> String {
    let field = event.target_dyn_into::<HtmlInputElement>().map(|field| field.value());
    field.or_else(|| event.target_dyn_into::<HtmlSelectElement>().map(|select| select.value())).unwrap_or_default()
}

/// Where a key moves in a list of `count` items.
pub fn moved_by_key(key: &str, current: Option<usize>, count: usize) -> Option<usize> {
    const PAGE: usize = 10;
    let last = count.checked_sub(1)?;
    let target = match (key, current) {
        ("ArrowDown" | "ArrowUp" | "PageDown" | "PageUp", None) | ("Home", _) => 0,
        ("ArrowDown", Some(current)) => current + 1,
        ("ArrowUp", Some(current)) => current.saturating_sub(1),
        ("PageDown", Some(current)) => current + PAGE,
        ("PageUp", Some(current)) => current.saturating_sub(PAGE),
        ("End", _) => last,
        _ => return None,
    };
    Some(target.min(last))
}

/// Prose in which `backticks` mark code.
pub fn with_code(text: &str) -> Html {
    if text.matches('`').count() % 2 == 1 {
        return text.into();
    }
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 0 {
            part.into()
        } else if part.chars().all(|c| c.is_ascii_punctuation()) {
            // A change of font does not set a comma apart from the sentence's own.
            html! { <>{"“"}<code>{part}</code>{"”"}</> }
        } else {
            html! { <code>{part}</code> }
        }
    };
    text.split('`').enumerate().map(part).collect()
}

pub fn toggle(label: &'static str, title: &'static str, on: bool, onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="toggle" {title} aria-pressed={on.to_string()} {onclick}>{label}</button> }
}

pub fn checkbox(label: &str, checked: bool, onchange: Callback<Event>) -> Html {
    html! { <label class="check"><input type="checkbox" {checked} {onchange} />{label}</label> }
}

#[derive(PartialEq, Properties)]
pub struct SelectProps {
    pub label: AttrValue,
    /// Values and their captions.
    pub options: Vec<(String, String)>,
    pub value: AttrValue,
    pub onchange: Callback<String>,
}

#[component]
pub fn Select(props: &SelectProps) -> Html {
    let node = use_node_ref();
    let select = node.clone();
    let value = props.value.clone();
    // Once the user has picked an option, the `selected` attribute no longer counts.
    use_effect(move || {
        // Setting the same value would disturb a list that is open.
        let outdated =
            select.cast::<HtmlSelectElement>().filter(|select| select.value() != *value || select.selected_index() < 0);
        outdated.inspect(|select| select.set_value(&value));
    });
    html! {
        <select ref={node} aria-label={&props.label} title={&props.label}
            onchange={props.onchange.reform(|event: Event| value_of(&event))}>
            for (value, caption) in &props.options { <option value={value.clone()}>{caption}</option> }
        </select>
    }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    pub label: &'static str,
    pub text: Callback<(), String>,
}

#[component]
pub fn CopyButton(props: &CopyProps) -> Html {
    const CONFIRMATION_MILLISECONDS: u32 = 1200;
    let copied = use_state(|| false);
    let text = props.text.clone();
    let setter = copied.setter();
    let onclick = Callback::from(move |_| {
        let copying = host::copy_text(&text.emit(()));
        let setter = setter.clone();
        wasm_bindgen_futures::spawn_local(async move {
            setter.set(copying.await);
            host::sleep(CONFIRMATION_MILLISECONDS).await;
            setter.set(false);
        });
    });
    icon_button(if *copied { Icon::Tick } else { Icon::Copy }, props.label, onclick)
}
