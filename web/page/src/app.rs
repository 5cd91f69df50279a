//! The root component, which lays out the bars and the panes.

use yew::prelude::*;

use crate::inquiries;
use crate::panes::{ClangNotice, Layout, Notice};
use crate::store::{Store, reads, use_store};
use crate::toolbar::{EmbedBar, StatusBar, Toolbar};

#[derive(PartialEq, Properties)]
pub struct AppProps {
    pub store: Store,
}

#[component]
pub fn App(props: &AppProps) -> Html {
    html! { <ContextProvider<Store> context={props.store.clone()}><Frame /></ContextProvider<Store>> }
}

#[component]
fn Frame() -> Html {
    let store = use_store(reads!(busy, tab, is_stale()));
    inquiries::use_checker();
    let ondrop = store.handler(|store, event: DragEvent| {
        let file = event.data_transfer().and_then(|transfer| transfer.files()?.get(0));
        if let Some(file) = file.filter(|_| !store.shell().readonly()) {
            event.prevent_default();
            store.editor().open_file(&file);
        }
    });
    let embedded = store.shell().embedded();
    let class = classes!("app", if embedded { "embed" } else { "site" }, store.is_stale().then_some("stale"));
    html! {
        <div {class} data-busy={store.busy.to_string()} data-tab={store.tab.key()} {ondrop}
            ondragover={|event: DragEvent| event.prevent_default()}>
            if !embedded { <Toolbar /> }
            <Notice />
            <ClangNotice />
            <Layout />
            if embedded { <EmbedBar /> } else { <StatusBar /> }
        </div>
    }
}
