//! Draws only the visible rows of a long list whose rows have one height. `www/src/code/viewport.ts` measures it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::host;

/// Gets the rows that are wholly in sight, and gives the row to put at the top, if any.
type Aim = Callback<Range<usize>, Option<usize>>;

#[derive(Clone)]
pub struct Viewport(Rc<Connection>);

struct Connection {
    host: host::Viewport,
    callbacks: Rc<RefCell<Callbacks>>,
    _draw: Closure<dyn Fn(usize, usize)>,
    _choose: Closure<dyn Fn(usize, usize) -> Option<usize>>,
}

#[derive(Default)]
struct Callbacks {
    draw: Callback<Range<usize>>,
    aim: Option<Aim>,
}

/// `scroller` has one child, which holds the rows. `draw` is called before the page is next painted.
#[hook]
pub fn use_viewport(scroller: NodeRef, row_height: usize, draw: Callback<Range<usize>>) -> Viewport {
    let viewport = Viewport(use_memo((), |()| Connection::new(row_height)));
    viewport.0.callbacks.borrow_mut().draw = draw;
    let attached = viewport.clone();
    use_effect_with((), move |()| _ = scroller.cast().map(|scroller| attached.0.host.attach(&scroller)));
    viewport
}

/// The rows of a list that Yew draws. It scrolls as little as it takes to show the active row and its neighbour.
#[hook]
pub fn use_visible_rows(scroller: NodeRef, row_height: usize, count: usize, active: Option<usize>) -> Range<usize> {
    let rows = use_state_eq(|| 0..0);
    let setter = rows.setter();
    let viewport = use_viewport(scroller, row_height, Callback::from(move |rows| setter.set(rows)));
    let sized = viewport.clone();
    use_effect_with(count, move |&count| sized.0.host.show(count));
    use_effect_with(active, move |&active| viewport.aim(Callback::from(move |visible| reveal(active?, visible))));
    rows.start.min(count)..rows.end.min(count)
}

fn reveal(row: usize, visible: Range<usize>) -> Option<usize> {
    if row <= visible.start {
        Some(row.saturating_sub(1))
    } else if row + 1 >= visible.end {
        Some((row + 2).saturating_sub(visible.len()))
    } else {
        None
    }
}

impl Viewport {
    pub fn show_code(&self, count: usize, columns: usize, is_another_step: bool) {
        self.0.host.show_code(count, columns, is_another_step);
    }

    /// Scrolls the list, and never the page around it. It does so again whenever the list comes out of hiding.
    pub fn aim(&self, aim: Aim) {
        self.0.callbacks.borrow_mut().aim = Some(aim);
        self.0.host.aim();
    }
}

impl Connection {
    fn new(row_height: usize) -> Connection {
        let callbacks = Rc::new(RefCell::new(Callbacks::default()));
        let for_draw = callbacks.clone();
        let draw = Closure::new(move |first, end| for_draw.borrow().draw.emit(first..end));
        let for_aim = callbacks.clone();
        let choose = Closure::new(move |first, end| for_aim.borrow().aim.as_ref()?.emit(first..end));
        let host = host::Viewport::new(row_height, draw.as_ref(), choose.as_ref());
        Connection { host, callbacks, _draw: draw, _choose: choose }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.host.close();
    }
}
