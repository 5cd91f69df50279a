//! Stands where a list is cut short, and tells when the reader has come that far.

use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::host;

#[derive(PartialEq, Properties)]
pub struct SentinelProps {
    pub onseen: UseStateSetter<bool>,
}

#[component]
pub fn Sentinel(props: &SentinelProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), props.onseen.clone()), |(node, onseen)| {
        let onseen = onseen.clone();
        let on_sight = Closure::<dyn Fn()>::new(move || onseen.set(true));
        let stop = node.cast().map(|element| host::observe_sight(&element, on_sight.as_ref()));
        move || {
            _ = stop.map(|stop| stop.call0(&JsValue::NULL));
            drop(on_sight);
        }
    });
    html! { <div ref={node} class="sentinel" /> }
}
