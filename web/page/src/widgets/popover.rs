//! A button and the panel that it opens. The panel closes on Escape, and when the focus leaves it.

use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, Node};
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct PopoverProps {
    pub label: &'static str,
    #[prop_or_default]
    pub class: Classes,
    /// A click on a button inside closes it, as in a menu.
    #[prop_or_default]
    pub menu: bool,
    pub children: Html,
}

#[component]
pub fn Popover(props: &PopoverProps) -> Html {
    let open = use_state_eq(|| false);
    let (anchor, button, panel) = (use_node_ref(), use_node_ref(), use_node_ref());
    let focus = |node: &NodeRef| _ = node.cast::<HtmlElement>().map(|element| element.focus());
    use_effect_with((*open, panel.clone()), move |(_, panel)| focus(panel));

    let close = {
        let (open, button) = (open.setter(), button.clone());
        Callback::from(move |()| {
            focus(&button);
            open.set(false);
        })
    };
    let onfocusout = {
        let (open, anchor) = (open.setter(), anchor.clone());
        move |event: FocusEvent| {
            let next = event.related_target().map(JsCast::unchecked_into::<Node>);
            if !anchor.get().is_some_and(|anchor| anchor.contains(next.as_ref())) {
                open.set(false);
            }
        }
    };
    let onkeydown = close.filter_reform(|event: KeyboardEvent| (event.key() == "Escape").then_some(()));
    let is_menu = props.menu;
    let onclick = close.filter_reform(move |_: MouseEvent| is_menu.then_some(()));
    let (is_open, setter) = (*open, open.setter());
    html! {
        <div ref={anchor} class={classes!("anchor", props.class.clone())} tabindex="-1" {onfocusout}
            onkeydown={move |event| _ = onkeydown.emit(event)}>
            <button ref={button} aria-haspopup="dialog" aria-expanded={is_open.to_string()}
                onclick={move |_| setter.set(!is_open)}>{props.label}</button>
            if is_open {
                <div ref={panel} class="popover" role="dialog" aria-label={props.label} tabindex="-1"
                    onclick={move |event| _ = onclick.emit(event)}>
                    {props.children.clone()}
                </div>
            }
        </div>
    }
}
