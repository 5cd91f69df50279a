//! The root component: it owns the state, keeps the worker told of it, and lays out the panes.

use std::cell::RefCell;
use std::rc::Rc;

use passlens_protocol::{Link, Opened, Question, Request};
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::editor::new_editor;
use crate::host::{Channel, Checker, Editor, Shell, from_js, settle};
use crate::inquiries;
use crate::panes::{Layout, Notice};
use crate::state::{Action, State};
use crate::store::{Latest, Store};
use crate::toolbar::{EmbedBar, StatusBar, Toolbar};

#[derive(Properties)]
pub struct AppProps {
    pub shell: Shell,
    pub link: Rc<Link>,
    pub inbox: Rc<Inbox>,
}

/// The root's properties never change.
impl PartialEq for AppProps {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Actions from outside the app. Those that come before its first render wait for it.
#[derive(Default)]
pub struct Inbox {
    dispatcher: RefCell<Option<UseReducerDispatcher<Latest>>>,
    waiting: RefCell<Vec<Action>>,
}

impl Inbox {
    pub fn send(&self, action: Action) {
        match &*self.dispatcher.borrow() {
            Some(dispatcher) => dispatcher.dispatch(action),
            None => self.waiting.borrow_mut().push(action),
        }
    }

    fn connect(&self, dispatcher: UseReducerDispatcher<Latest>) {
        self.dispatcher.replace(Some(dispatcher));
        self.waiting.take().into_iter().for_each(|action| self.send(action));
    }
}

#[component]
pub fn App(props: &AppProps) -> Html {
    let latest = use_reducer(|| {
        let mut state = State::default();
        state.apply(Action::Open(Box::new(Link::clone(&props.link))));
        Latest { state: state.into(), site: props.shell.site() }
    });
    let (channel, checker) = <(Channel, Checker)>::clone(&use_memo((), |()| (Channel::new(), Checker::new())));
    let editor = use_memo((), |()| new_editor(&props.shell, channel.clone(), latest.dispatcher()));
    let store = Store {
        state: latest.state.clone(),
        dispatcher: latest.dispatcher(),
        channel,
        checker,
        editor: Editor::clone(&editor),
        shell: props.shell.clone(),
    };
    use_worker(store.clone(), props.inbox.clone());
    inquiries::use_checker(store.clone());

    let ondrop = store.handler(|store, event: DragEvent| {
        let file = event.data_transfer().and_then(|transfer| transfer.files()?.get(0));
        if let Some(file) = file.filter(|_| !store.shell.readonly()) {
            event.prevent_default();
            store.open_file(file);
        }
    });
    let embedded = store.shell.embedded();
    let class = classes!("app", if embedded { "embed" } else { "site" }, store.is_stale().then_some("stale"));
    html! {
        <ContextProvider<Store> context={store.clone()}>
            <div {class} data-busy={store.busy.to_string()} data-tab={store.tab.key()} {ondrop}
                ondragover={|event: DragEvent| event.prevent_default()}>
                if !embedded { <Toolbar /> }
                <Notice />
                <Layout />
                if embedded { <EmbedBar /> } else { <StatusBar /> }
            </div>
        </ContextProvider<Store>>
    }
}

#[hook]
fn use_worker(store: Store, inbox: Rc<Inbox>) {
    let listener = store.clone();
    use_effect_with((), move |()| {
        inbox.connect(listener.dispatcher.clone());
        let dispatcher = listener.dispatcher.clone();
        let on_updates = Closure::<dyn Fn(JsValue, bool)>::new(move |updates, busy| {
            dispatcher.dispatch(Action::Updates(from_js(updates), busy));
        });
        listener.channel.listen(on_updates.as_ref().unchecked_ref());
        listener.ask(Question::Catalogue, |store, catalogue| store.dispatch(Action::Catalogue(catalogue)));
        move || {
            listener.channel.close();
            listener.checker.close();
            drop(on_updates);
        }
    });

    // After a crash the input is sent again only with the user's next change, or it would crash for ever.
    let known_to_worker = use_mut_ref(|| None);
    if store.crash.is_some() {
        known_to_worker.replace(None);
    }
    use_effect_with((store.wishes(), store.lost_workers), move |((input, settings, rival, view), lost_workers)| {
        let known = Some((input.clone(), *lost_workers));
        if known_to_worker.replace(known.clone()) != known && store.attachment.is_none() {
            store.channel.send(&Request::Text(String::clone(input)));
        }
        if let Some(log) = store.attachment.as_ref().and_then(|_| store.shell.site()?.take_log()) {
            let opening = store.channel.open(&log);
            store.spawn(async move |_| settle::<Opened>(opening).await.map(drop));
        }
        store.channel.send(&Request::Show { settings: settings.clone(), rival: rival.clone(), view: view.clone() });
    });
}
