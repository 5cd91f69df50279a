//! What pointing at a line and clicking it mean, in text and in graphs.

use std::cell::Cell;
use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use crate::state::{Action, Detail};
use crate::store::Store;

/// In pixels. A hand shakes this much during a click.
const MAX_SLIP: i32 = 4;

/// Tells a click from the end of a drag, and from the second click that selects a word.
#[derive(Clone, Default)]
pub struct Press(Rc<Cell<(i32, i32)>>);

#[hook]
pub fn use_press() -> Press {
    Press::clone(&use_memo((), |()| Press::default()))
}

impl Press {
    pub fn begin(&self, event: &MouseEvent) {
        self.0.set((event.client_x(), event.client_y()));
    }

    pub fn is_click(&self, event: &MouseEvent) -> bool {
        let (x, y) = self.0.get();
        event.detail() <= 1 && (event.client_x() - x).abs().max((event.client_y() - y).abs()) <= MAX_SLIP
    }
}

/// Starts to follow these input lines, or stops if they are followed already.
pub fn follow(store: &Store, lines: &[u32]) {
    let lines = if store.followed == lines { Vec::new() } else { lines.to_vec() };
    if !lines.is_empty() && store.detail == Detail::Why {
        store.dispatch(Action::Detail(Detail::History));
    }
    store.dispatch(Action::Follow(lines));
}

/// The number in an attribute of the element under the pointer, or of one around it.
pub fn number_under(event: &MouseEvent, attribute: &str) -> Option<usize> {
    let element = event.target_dyn_into::<Element>()?.closest(&format!("[{attribute}]")).ok()??;
    element.get_attribute(attribute)?.parse().ok()
}
