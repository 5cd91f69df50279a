//! A text field that keeps what is being typed, however often the page is drawn.

use std::cell::Cell;

use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::value_of;
use crate::host;

const PAUSE_MILLISECONDS: u32 = 600;

#[derive(PartialEq, Properties)]
pub struct TextFieldProps {
    pub label: &'static str,
    pub placeholder: &'static str,
    /// Replaces the field's text whenever it changes.
    pub value: String,
    #[prop_or_default]
    pub invalid: bool,
    /// A pause in the typing is a change too.
    #[prop_or_default]
    pub live: bool,
    /// On Enter, and when the focus leaves.
    pub onchange: Callback<String>,
}

#[component]
pub fn TextField(props: &TextFieldProps) -> Html {
    let node = use_node_ref();
    let field = node.clone();
    // Yew would set a `value` attribute again at every render.
    use_effect_with(props.value.clone(), move |value| {
        let outdated = field.cast::<HtmlInputElement>().filter(|field| field.value().trim() != value);
        outdated.inspect(|field| field.set_value(value));
    });
    let keys = use_memo((), |()| Cell::new(0));
    let onchange = props.onchange.clone();
    let oninput = props.live.then_some(move |event: InputEvent| {
        let key = keys.get() + 1;
        keys.set(key);
        let (keys, onchange) = (keys.clone(), onchange.clone());
        // Once an event is over, it has no target within a shadow tree.
        let field: HtmlInputElement = event.target_unchecked_into();
        spawn_local(async move {
            host::sleep(PAUSE_MILLISECONDS).await;
            if keys.get() == key && field.is_connected() {
                onchange.emit(field.value());
            }
        });
    });
    html! {
        <input ref={node} type="text" class="mono" spellcheck="false" autocapitalize="off" aria-label={props.label}
            placeholder={props.placeholder} aria-invalid={props.invalid.then_some("true")} {oninput}
            onchange={props.onchange.reform(|event: Event| value_of(&event))} />
    }
}
