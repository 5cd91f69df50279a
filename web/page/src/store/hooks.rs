//! Ties a component to the parts of the state that it reads, and to tasks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::UnwrapThrowExt;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::Store;
use super::hub::{Selector, Watcher};
use crate::host;

/// A selector of some fields and methods of the state: `reads!(trace, view.panes, is_stale())`.
macro_rules! reads {
    ($($($part:ident $(($($argument:expr),*))?).+),*) => {
        |_old, _new| false $(|| _old.$($part $(($($argument),*))?).+ != _new.$($part $(($($argument),*))?).+)*
    };
}
pub(crate) use reads;

/// The component is drawn again when a selected part changes, so the selector names all that it draws from.
#[hook]
pub fn use_store(selector: Selector) -> Store {
    let redraw = use_force_update();
    use_watch(selector, Callback::from(move |_| redraw.force_update()))
}

/// Calls `on_change` as soon as a selected part changes, and draws nothing.
#[hook]
pub fn use_watch(selector: Selector, on_change: Callback<Store>) -> Store {
    let hub = use_context::<Store>().expect_throw("the app provides the store").hub;
    let watcher = use_memo((), |()| {
        let watcher = Rc::new(Watcher { selector, on_change: RefCell::default() });
        hub.watch(&watcher);
        watcher
    });
    watcher.on_change.replace(on_change);
    hub.store()
}

/// The value of a task that starts again whenever `key` changes. It is `None` until the latest task has ended.
#[hook]
pub fn use_task<K, T, F>(key: K, task: F) -> Option<Rc<T>>
where
    K: Clone + PartialEq + 'static,
    T: 'static,
    F: AsyncFnOnce(K) -> T + 'static,
{
    let finished = use_state(|| None);
    let setter = finished.setter();
    use_effect_with(key.clone(), move |key| {
        let is_current = Rc::new(Cell::new(true));
        let still_current = is_current.clone();
        let key = key.clone();
        spawn_local(async move {
            let value = task(key.clone()).await;
            if still_current.get() {
                setter.set(Some((key, Rc::new(value))));
            }
        });
        move || is_current.set(false)
    });
    finished.as_ref().filter(|(finished_key, _)| *finished_key == key).map(|(_, value)| value.clone())
}

/// Whether the key has stood for this long.
#[hook]
pub fn use_rested(key: u32, milliseconds: u32) -> bool {
    use_task(key, async move |_| host::sleep(milliseconds).await).is_some()
}
