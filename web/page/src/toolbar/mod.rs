//! The bars above and below the panes.

mod embed;
mod functions;
mod pickers;
mod share;

use serde::Deserialize;
use yew::prelude::*;

use crate::host::from_js;
use crate::panes::step_buttons;
use crate::state::{Action, Pane};
use crate::store::{Store, use_store};
use crate::widgets::{Icon, Popover, icon, icon_button};
pub use pickers::Pickers;

#[component]
pub fn Toolbar() -> Html {
    let store = use_store();
    let switched_off = store.settings.disabled_passes.len() + store.settings.disabled_rules.len();
    let experimenting = store.experimenting;
    let onchange = store.on(|settings| Action::Configure(Box::new(|old| *old = settings)));
    html! {
        <header class="toolbar">
            <h1>{icon(Icon::Lens)}{"passlens"}</h1>
            <Popover label="Examples" class="menu" menu=true><Examples /></Popover>
            <Documents />
            <div class="choices">
                if !store.contents.is_log { <Pickers settings={store.settings.clone()} resolved={store.contents.clone()} {onchange} /> }
                <functions::FunctionPicker />
            </div>
            <div class="commands">
                <button class="toggle" aria-pressed={experimenting.to_string()} onclick={store.on(move |_| Action::Experiment(!experimenting))}>
                    {"Experiment"}
                    if switched_off > 0 { <span class="badge warn">{format!("{switched_off} off")}</span> }
                </button>
                <Popover label="Embed" class="end wide"><embed::EmbedPanel /></Popover>
                <Popover label="Share" class="end primary"><share::SharePanel /></Popover>
            </div>
        </header>
    }
}

/// The site draws this menu, as it alone knows the documents.
#[component]
fn Documents() -> Html {
    let (store, node) = (use_store(), use_node_ref());
    use_effect_with(node.clone(), move |node| {
        if let Some((site, parent)) = store.shell.site().zip(node.cast()) {
            site.mount_documents(&parent);
        }
    });
    html! { <div ref={node} class="anchor menu documents" tabindex="-1" /> }
}

#[derive(Deserialize)]
struct Example {
    name: String,
    title: String,
    summary: String,
}

#[component]
fn Examples() -> Html {
    let store = use_store();
    let examples: Vec<Example> = store.shell.site().map(|site| from_js(site.examples())).unwrap_or_default();
    let item = |Example { name, title, summary }| {
        let onclick = store.handler(move |store, _| _ = store.shell.site().map(|site| site.visit_example(&name)));
        html! { <button class="item" {onclick}><b>{title}</b>{" "}<small>{summary}</small></button> }
    };
    html! { {for examples.into_iter().map(item)} }
}

#[component]
pub fn StatusBar() -> Html {
    let store = use_store();
    let site = store.shell.site_url();
    html! {
        <footer class="status">
            <p>
                if store.contents.is_log {
                    {"These steps are LLVM's, read from your log. Nothing was uploaded."}
                } else {
                    {"This is passlens's own compiler, not LLVM."}<span class="aside">{" It runs in your browser; nothing is uploaded."}</span>
                }
            </p>
            {progress(&store)}
            <a href={format!("{site}tour.html")}>{"Tour"}</a>
            <a class="aside" href={format!("{site}licences.txt")}>{"Licences"}</a>
            {icon_button(Icon::Theme, "Switch between light and dark", store.handler(|store, _| _ = store.shell.site().map(|site| site.toggle_theme())))}
        </footer>
    }
}

fn progress(store: &Store) -> Html {
    let value = store.progress.map(|done| ((done * 100.0) as u32).to_string());
    html! { if store.busy { <progress aria-label="Compiling" {value} max="100" /> } }
}

#[component]
pub fn EmbedBar() -> Html {
    let store = use_store();
    let shows_step = [Pane::Before, Pane::After, Pane::Details].into_iter().any(|pane| pane.is_open(&store.view));
    // Compressing is the costly part, so it is not done again for a mere hover.
    let href = use_memo((store.wishes(), store.step.clone()), |_| {
        let mut link = store.link();
        link.view.panes.clear();
        link.url(&store.page_url())
    });
    html! {
        <div class="status">
            if shows_step { {step_buttons(&store)} }
            <p>
                if let Some(step) = store.selected().filter(|_| shows_step) { <code>{&step.name}</code>{" on "} }
                if !store.trace.function.is_empty() { <code>{format!("@{}", store.trace.function)}</code> }
                {if store.contents.is_log { ", from LLVM's log" } else { ", by passlens's compiler, not LLVM" }}
            </p>
            {progress(&store)}
            <a href={String::clone(&href)} target="_blank" rel="noopener">{icon(Icon::Lens)}{"Open in passlens"}</a>
        </div>
    }
}
