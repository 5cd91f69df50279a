//! Draws only the visible rows of a long list whose rows have one height.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use super::set_style;
use crate::host;

/// A list this short is drawn whole, so that the browser can search and select all of it.
const ALWAYS_DRAWN: usize = 160;
/// Rows are drawn in batches of this many, with one spare batch on each side.
const BATCH: usize = 6;

#[derive(Clone)]
pub struct Viewport {
    /// The scrolling element. Its one child holds the rows.
    pub node: NodeRef,
    pub rows: Range<usize>,
    row_height: usize,
    batches: UseStateSetter<Range<usize>>,
    /// The row that was last asked for. A hidden list cannot scroll, so it does when it is shown.
    revealed: Rc<Cell<Option<usize>>>,
}

#[hook]
pub fn use_viewport(node: NodeRef, count: usize, row_height: usize) -> Viewport {
    let batches = use_state_eq(|| 0..10);
    let wanted = if count <= ALWAYS_DRAWN { 0..count } else { batches.start * BATCH..batches.end * BATCH };
    let rows = wanted.start.min(count.saturating_sub(wanted.len()))..wanted.end.min(count);
    let revealed = use_memo((), |()| Cell::new(None));
    let viewport = Viewport { node, rows, row_height, batches: batches.setter(), revealed };

    let placed = viewport.clone();
    use_effect_with((viewport.rows.start, count), move |(first, count)| {
        placed.style_content("height", &format!("{}px", count * row_height));
        placed.style_content("padding-top", &format!("{}px", first * row_height));
    });
    let observed = viewport.clone();
    use_effect_with((), move |()| {
        let element = observed.node.cast::<Element>();
        let was_hidden = Cell::new(true);
        let on_resize = Closure::<dyn Fn()>::new(move || {
            let is_hidden = observed.visible().is_empty();
            if was_hidden.replace(is_hidden)
                && !is_hidden
                && let Some(row) = observed.revealed.get()
            {
                observed.reveal(row);
            }
            observed.measure();
        });
        let stop = element.map(|element| host::observe_size(&element, on_resize.as_ref().unchecked_ref()));
        move || {
            _ = stop.map(|stop| stop.call0(&JsValue::NULL));
            drop(on_resize);
        }
    });
    viewport
}

impl Viewport {
    /// A custom property in its place would be inherited, and so restyle every row whenever it changed.
    pub fn style_content(&self, property: &str, value: &str) {
        let content = self.node.cast::<Element>().and_then(|element| element.first_element_child());
        content.inspect(|content| set_style(content, property, value));
    }

    pub fn onscroll(&self) -> Callback<Event> {
        let viewport = self.clone();
        Callback::from(move |_| viewport.measure())
    }

    pub fn measure(&self) {
        let visible = self.visible();
        self.batches.set((visible.start / BATCH).saturating_sub(1)..visible.end / BATCH + 2);
    }

    /// The rows that are wholly in sight.
    pub fn visible(&self) -> Range<usize> {
        self.node.cast::<Element>().map_or(0..0, |element| {
            let top = element.scroll_top().max(0) as usize;
            top.div_ceil(self.row_height)..(top + element.client_height() as usize) / self.row_height
        })
    }

    /// Scrolls the list, and never the page around it.
    pub fn scroll_to(&self, row: usize) {
        if let Some(element) = self.node.cast::<Element>() {
            element.set_scroll_top((row * self.row_height) as i32);
            self.measure();
        }
    }

    /// Scrolls as little as it takes to show a row and its neighbour.
    pub fn reveal(&self, row: usize) {
        self.revealed.set(Some(row));
        let visible = self.visible();
        if row <= visible.start {
            self.scroll_to(row.saturating_sub(1));
        } else if row + 1 >= visible.end && !visible.is_empty() {
            self.scroll_to((row + 2).saturating_sub(visible.len()));
        }
    }
}
