//! How components read the state and ask for changes.

use std::ops::Deref;
use std::rc::Rc;

use passlens_protocol::{Opened, Question, Settings, View};
use serde::de::DeserializeOwned;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::host::{self, Channel, Checker, Editor, Shell, Site};
use crate::state::{Action, Shared, State};

#[derive(Clone, PartialEq)]
pub struct Store {
    pub state: Shared<State>,
    pub dispatcher: UseReducerDispatcher<Latest>,
    pub channel: Channel,
    pub checker: Checker,
    pub editor: Editor,
    pub shell: Shell,
}

#[hook]
pub fn use_store() -> Store {
    use_context().expect("the app provides the store")
}

impl Store {
    pub fn dispatch(&self, action: Action) {
        self.dispatcher.dispatch(action);
    }

    /// A handler that gets the store.
    pub fn handler<E>(&self, handle: impl Fn(&Store, E) + 'static) -> Callback<E> {
        let store = self.clone();
        Callback::from(move |event| handle(&store, event))
    }

    pub fn on<E>(&self, action: impl Fn(E) -> Action + 'static) -> Callback<E> {
        self.handler(move |store, event| store.dispatch(action(event)))
    }

    /// A handler that changes the view.
    pub fn look<E>(&self, change: impl Fn(&mut View) + Clone + 'static) -> Callback<E> {
        self.on(move |_| Action::Look(Box::new(change.clone())))
    }

    /// A handler that changes the settings.
    pub fn configure<E>(&self, change: impl Fn(&mut Settings) + Clone + 'static) -> Callback<E> {
        self.on(move |_| Action::Configure(Box::new(change.clone())))
    }

    pub fn select_step<E>(&self, step: &str) -> Callback<E> {
        let step = step.to_owned();
        self.on(move |_| Action::Select(step.clone()))
    }

    /// Runs a task, and tells the user if it fails.
    pub fn spawn(&self, task: impl AsyncFnOnce(Store) -> Result<(), String> + 'static) {
        let store = self.clone();
        spawn_local(async move {
            if let Err(message) = task(store.clone()).await {
                store.dispatch(Action::Notify(Some(message)));
            }
        });
    }

    pub fn ask<T: DeserializeOwned>(&self, question: Question, then: impl FnOnce(&Store, T) + 'static) {
        self.spawn(async move |store| store.channel.ask(question).await.map(|answer| then(&store, answer)));
    }

    pub fn open_file(&self, file: web_sys::File) {
        self.editor.flush();
        open_file(file, self.channel.clone(), self.shell.site(), self.dispatcher.clone());
    }

    pub fn page_url(&self) -> String {
        format!("{}index.html", self.shell.site_url())
    }
}

/// Has the worker read a file, which then becomes the input and, on the site, a document.
pub fn open_file(file: web_sys::File, channel: Channel, site: Option<Site>, dispatcher: UseReducerDispatcher<Latest>) {
    spawn_local(async move {
        let keep = |text: Option<&str>| site.iter().for_each(|site| site.opened(&file, text));
        let action = match host::settle(channel.open(&file)).await {
            Ok(Opened::Text(text)) => {
                keep(Some(&text));
                Action::Replace(text)
            }
            Ok(Opened::Log) => {
                keep(None);
                Action::Attach(file.name())
            }
            Err(message) => Action::Notify(Some(message)),
        };
        dispatcher.dispatch(action);
    });
}

impl Deref for Store {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

/// The latest state. Components get a snapshot of it, so that they can tell when it has changed.
pub struct Latest {
    pub state: Shared<State>,
    pub site: Option<Site>,
}

impl Reducible for Latest {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let (old, is_from_site) = (&self.state, matches!(action, Action::Open(_)));
        let mut state = State::clone(old);
        state.apply(action);
        // An effect would run later, when the site may have moved on to another document.
        if let Some(site) = self.site.as_ref().filter(|_| !is_from_site)
            && (&state.settings, &state.rival, &state.view) != (&old.settings, &old.rival, &old.view)
        {
            site.configured(&state.parameters().parameters());
        }
        Rc::new(Latest { state: state.into(), site: self.site.clone() })
    }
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
        let is_current = Rc::new(std::cell::Cell::new(true));
        let (key, still_current) = (key.clone(), is_current.clone());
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
