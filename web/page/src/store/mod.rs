//! How components read the state and ask for changes.

mod hooks;
mod hub;

use std::ops::Deref;
use std::rc::Rc;

pub(crate) use hooks::reads;
pub use hooks::{use_rested, use_store, use_task, use_watch};
pub use hub::Dispatcher;
use hub::Hub;
use js_sys::Promise;
use passlens_protocol::{Link, Question, Settings, View};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;
use yew::prelude::*;

use crate::host::{Channel, Checker, Editor, Shell, settle};
use crate::state::{Action, Shared, State};

/// The state as it was at one moment, and the way to change it.
#[derive(Clone)]
pub struct Store {
    state: Shared<State>,
    hub: Rc<Hub>,
}

impl Store {
    pub fn new(shell: Shell) -> Store {
        Hub::new(shell).store()
    }

    pub fn shell(&self) -> &Shell {
        &self.hub.shell
    }

    pub fn channel(&self) -> &Channel {
        &self.hub.channel
    }

    pub fn checker(&self) -> &Checker {
        &self.hub.checker
    }

    pub fn editor(&self) -> &Editor {
        &self.hub.editor
    }

    pub fn dispatch(&self, action: Action) {
        self.hub.dispatch(action);
    }

    /// The input is a text, or the file of a log that is too large to edit. It takes the place of the link's own.
    pub fn open(&self, input: &JsValue, link: Link) {
        self.channel().carry(link.carried_ir.as_deref().unwrap_or_default());
        self.editor().open(input);
        self.dispatch(Action::Open { link: Box::new(link), log: input.dyn_ref().map(File::name) });
    }

    /// Opens another text: on the site as a new entry of the history, and in an embed as a step that Undo takes back.
    pub fn visit(&self, text: &str, link: Link) {
        match self.shell().site() {
            Some(site) => site.visit(text, &link.parameters()),
            None => self.open(&text.into(), link),
        }
    }

    pub fn close(&self) {
        self.channel().close();
        self.checker().close();
    }

    /// A handler that gets the store as it is by then.
    pub fn handler<E>(&self, handle: impl Fn(&Store, E) + 'static) -> Callback<E> {
        let hub = self.hub.clone();
        Callback::from(move |event| handle(&hub.store(), event))
    }

    pub fn on<E>(&self, action: impl Fn(E) -> Action + 'static) -> Callback<E> {
        let hub = self.hub.clone();
        Callback::from(move |event| hub.dispatch(action(event)))
    }

    /// A handler that changes the view.
    pub fn look<E>(&self, change: impl Fn(&mut View) + 'static) -> Callback<E> {
        self.look_with(Rc::new(change))
    }

    /// A handler that changes the settings.
    pub fn configure<E>(&self, change: impl Fn(&mut Settings) + 'static) -> Callback<E> {
        self.configure_with(Rc::new(change))
    }

    /// All of `look`'s callers share this one copy of the code.
    fn look_with<E>(&self, change: Rc<dyn Fn(&mut View)>) -> Callback<E> {
        self.on(move |_| {
            let change = change.clone();
            Action::Look(Box::new(move |view| change(view)))
        })
    }

    fn configure_with<E>(&self, change: Rc<dyn Fn(&mut Settings)>) -> Callback<E> {
        self.on(move |_| {
            let change = change.clone();
            Action::Configure(Box::new(move |settings| change(settings)))
        })
    }

    pub fn select_step<E>(&self, step: &str) -> Callback<E> {
        let step = step.to_owned();
        self.on(move |_| Action::Select(step.clone()))
    }

    /// Tells the user if there is no answer.
    pub fn ask<T: DeserializeOwned>(&self, question: Question, then: impl FnOnce(&Store, T) + 'static) {
        let store = self.clone();
        spawn_local(async move {
            match store.channel().ask(question).await {
                Ok(answer) => then(&store, answer),
                Err(message) => store.dispatch(Action::Notify(Some(message))),
            }
        });
    }

    /// Tells the user if the promise is rejected.
    pub fn report_failure(&self, promise: Promise) {
        let hub = self.hub.clone();
        spawn_local(async move {
            if let Err(message) = settle(promise).await {
                hub.dispatch(Action::Notify(Some(message)));
            }
        });
    }

    /// A link to what is on show.
    pub fn link(&self) -> Link {
        Link { text: self.editor().text(), ..self.pinned_parameters() }
    }

    pub fn page_url(&self) -> String {
        format!("{}index.html", self.shell().site_url())
    }
}

impl Deref for Store {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

/// The stores of one app are equal, whatever their moments: `use_store` alone says when a component is drawn again.
impl PartialEq for Store {
    fn eq(&self, other: &Store) -> bool {
        Rc::ptr_eq(&self.hub, &other.hub)
    }
}
