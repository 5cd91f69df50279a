//! Holds the latest state, and tells the worker, the site and the components of each change.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use js_sys::Uint8Array;
use passlens_protocol::Request;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Store;
use crate::editor::EditorListener;
use crate::host::{self, Channel, Checker, Editor, Shell, to_js};
use crate::state::{Action, ClangStatus, Shared, State};

/// The worker has mostly prepared the step that is selected. Waiting this long for it saves drawing the page twice.
const PATIENCE_MILLISECONDS: u32 = 12;

/// Tells whether two states differ in the parts that somebody reads.
pub type Selector = fn(&State, &State) -> bool;

pub struct Watcher {
    pub selector: Selector,
    pub on_change: RefCell<Callback<Store>>,
}

pub struct Hub {
    state: RefCell<Shared<State>>,
    /// The state that the watchers were last told of.
    announced: RefCell<Shared<State>>,
    watchers: RefCell<Vec<Weak<Watcher>>>,
    pub shell: Shell,
    pub channel: Channel,
    pub checker: Checker,
    pub editor: Editor,
}

/// For what the hub itself holds, and so must not keep it alive.
#[derive(Clone)]
pub struct Dispatcher(Weak<Hub>);

impl Dispatcher {
    pub fn dispatch(&self, action: Action) {
        if let Some(hub) = self.0.upgrade() {
            hub.dispatch(action);
        }
    }
}

impl Hub {
    pub fn new(shell: Shell) -> Rc<Hub> {
        Rc::new_cyclic(|hub| {
            let dispatcher = Dispatcher(hub.clone());
            let channel = new_channel(dispatcher.clone(), shell.embedded());
            let editor = Editor::new(&shell, &channel, EditorListener::new(dispatcher));
            let checker = Checker::new();
            let state = RefCell::<Shared<State>>::default();
            Hub { announced: state.clone(), state, watchers: RefCell::default(), shell, channel, checker, editor }
        })
    }

    pub fn store(self: &Rc<Self>) -> Store {
        Store { state: self.state.borrow().clone(), hub: self.clone() }
    }

    /// Until the watcher is dropped.
    pub fn watch(&self, watcher: &Rc<Watcher>) {
        self.watchers.borrow_mut().push(Rc::downgrade(watcher));
    }

    pub fn dispatch(self: &Rc<Self>, action: Action) {
        let is_opening = matches!(action, Action::Open { .. });
        let is_selection = matches!(action, Action::Select(_));
        let old = self.store();
        let mut state = State::clone(&old);
        state.apply(action);
        self.state.replace(state.into());
        let new = self.store();

        if new.settings.lang != old.settings.lang {
            self.editor.set_source(new.settings.lang.is_some());
        }
        // The worker comes first, so that it works while the page is drawn.
        if is_opening || new.wishes() != old.wishes() {
            let show =
                Request::Show { settings: new.settings.clone(), rival: new.rival.clone(), view: new.view.clone() };
            self.channel.show(to_js(&show));
            if let Some(site) = self.shell.site().filter(|_| !is_opening) {
                site.configured(&new.parameters().parameters());
            }
        }
        if !is_selection || old.busy || !new.busy {
            return self.announce(self.store().state);
        }
        let mut waiting = State::clone(&old);
        waiting.busy = true;
        self.announce(waiting.into());
        let hub = self.clone();
        spawn_local(async move {
            host::sleep(PATIENCE_MILLISECONDS).await;
            hub.announce(hub.store().state);
        });
    }

    fn announce(self: &Rc<Self>, new: Shared<State>) {
        let old = self.announced.replace(new.clone());
        self.watchers.borrow_mut().retain(|watcher| watcher.strong_count() > 0);
        // A watcher may dispatch in turn.
        let watchers: Vec<_> = self.watchers.borrow().iter().filter_map(Weak::upgrade).collect();
        for watcher in watchers.iter().filter(|watcher| (watcher.selector)(&old, &new)) {
            let on_change = watcher.on_change.borrow().clone();
            on_change.emit(self.store());
        }
    }
}

fn new_channel(dispatcher: Dispatcher, is_embedded: bool) -> Channel {
    let for_clang = dispatcher.clone();
    let for_crash = dispatcher.clone();
    let on_updates = Closure::<dyn Fn(Option<Uint8Array>, bool)>::new(move |bytes: Option<Uint8Array>, busy| {
        let updates = bytes.as_ref().map(host::decode).unwrap_or_default();
        dispatcher.dispatch(Action::Updates { updates, busy });
    });
    let on_crash = Closure::<dyn Fn(String)>::new(move |message| for_crash.dispatch(Action::Crashed(message)));
    let on_clang =
        Closure::<dyn Fn(String, String, Option<u32>, bool)>::new(move |phase: String, message, percent, busy| {
            for_clang.dispatch(Action::Clang { status: ClangStatus::new(&phase, message, percent), busy });
        });
    Channel::new(&on_updates.into_js_value(), &on_crash.into_js_value(), &on_clang.into_js_value(), is_embedded)
}
