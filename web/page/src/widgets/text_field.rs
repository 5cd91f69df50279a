//! A text field that keeps what is being typed, however often the page is drawn.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::value_of;

#[derive(PartialEq, Properties)]
pub struct TextFieldProps {
    pub label: &'static str,
    pub placeholder: &'static str,
    /// Replaces the field's text whenever it changes.
    pub value: String,
    #[prop_or_default]
    pub invalid: bool,
    /// On Enter, and when the focus leaves.
    pub onchange: Callback<String>,
}

#[component]
pub fn TextField(props: &TextFieldProps) -> Html {
    let node = use_node_ref();
    let field = node.clone();
    // Yew would set a `value` attribute again at every render.
    use_effect_with(props.value.clone(), move |value| {
        field.cast::<HtmlInputElement>().inspect(|field| field.set_value(value));
    });
    html! {
        <input ref={node} type="text" class="mono" spellcheck="false" autocapitalize="off" aria-label={props.label}
            placeholder={props.placeholder} aria-invalid={props.invalid.then_some("true")}
            onchange={props.onchange.reform(|event: Event| value_of(&event))} />
    }
}
