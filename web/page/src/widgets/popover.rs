//! A button and the panel that it opens. The panel closes on Escape, and when the user turns to something else.

use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;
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
    let anchor = use_node_ref();
    let button = use_node_ref();
    let panel = use_node_ref();
    let focus = |node: &NodeRef| _ = node.cast::<HtmlElement>().map(|element| element.focus());
    use_effect_with((*open, panel.clone()), move |(_, panel)| focus(panel));

    let close = {
        let open = open.setter();
        let button = button.clone();
        Callback::from(move |()| {
            focus(&button);
            open.set(false);
        })
    };
    use_dismissal(anchor.clone(), open.clone());
    let onclick = props.menu.then(|| close.reform(|_: MouseEvent| ()));
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            close.emit(());
        }
    };
    let is_open = *open;
    let setter = open.setter();
    html! {
        <div ref={anchor} class={classes!("anchor", props.class.clone())} tabindex="-1" {onkeydown}>
            <button ref={button} aria-haspopup="dialog" aria-expanded={is_open.to_string()}
                onclick={move |_| setter.set(!is_open)}>{props.label}</button>
            if is_open {
                <div ref={panel} class="popover" role="dialog" aria-label={props.label} tabindex="-1" {onclick}>
                    {props.children.clone()}
                </div>
            }
        </div>
    }
}

/// Closes the panel on a press, the focus or Escape outside `anchor`. That the focus has left says too little: it also
/// leaves for an iframe in the panel, and for another window.
#[hook]
fn use_dismissal(anchor: NodeRef, open: UseStateHandle<bool>) {
    const EVENTS: [&str; 3] = ["pointerdown", "focusin", "keydown"];
    use_effect_with(*open, move |&is_open| {
        let document = anchor.get().and_then(|anchor| anchor.owner_document()).filter(|_| is_open);
        let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            let is_inside = anchor.get().is_some_and(|anchor| event.composed_path().includes(&anchor, 0));
            let is_other_key = event.dyn_ref::<KeyboardEvent>().is_some_and(|event| event.key() != "Escape");
            if !is_inside && !is_other_key {
                open.set(false);
            }
        });
        if let Some(document) = &document {
            for name in EVENTS {
                _ = document.add_event_listener_with_callback_and_bool(name, listener.as_ref().unchecked_ref(), true);
            }
        }
        move || {
            let Some(document) = document else { return };
            for name in EVENTS {
                _ = document.remove_event_listener_with_callback_and_bool(
                    name,
                    listener.as_ref().unchecked_ref(),
                    true,
                );
            }
        }
    });
}
