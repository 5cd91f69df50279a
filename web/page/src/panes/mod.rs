//! The panes, and their order on the page.

mod compilers;
mod diagnostics;
mod experiment;
mod input;
mod passes;
mod sides;
mod source;
mod step;

use yew::prelude::*;

use crate::code::{Code, Layer};
use crate::state::{Action, Pane};
use crate::store::{Store, reads, use_store};
use crate::widgets::{CopyButton, Icon, Resizes, Splitter, icon, icon_button};
pub use diagnostics::go_to;
use diagnostics::{Absence, Caveats, Diagnostics, Pending};
use experiment::Experiment;
use input::Input;
use passes::Passes;
pub use source::ClangNotice;
use step::StepPane;
pub use step::step_buttons;

const TABS: [(Pane, &str); 4] =
    [(Pane::Input, "Input"), (Pane::Passes, "Passes"), (Pane::After, "Step"), (Pane::Assembly, "Assembly")];

#[component]
pub fn Layout() -> Html {
    let store = use_store(reads!(
        view.panes,
        is_open(Pane::Input),
        is_source(),
        contents.is_given_log(),
        experimenting,
        tab,
        has_error()
    ));
    let embedded = store.shell().embedded();
    let is_open = |pane: Pane| store.is_open(pane);
    let splitter = |pane: Pane, resizes| {
        html! { if !embedded && is_open(pane) { <Splitter {resizes} label={format!("Width of the {} pane", pane.key())} /> } }
    };
    let has_assembly = !store.contents.is_given_log();
    let panes = html! {
        <>
            if store.experimenting { <Experiment /> }
            {foldable(&store, Pane::Input, html! { <Input /> })}
            {splitter(Pane::Input, Resizes::Left)}
            {foldable(&store, Pane::Passes, html! { <Passes /> })}
            {splitter(Pane::Passes, Resizes::Left)}
            if !embedded || [Pane::Before, Pane::After, Pane::Details].into_iter().any(is_open) { <StepPane /> }
            if has_assembly {
                {splitter(Pane::Assembly, Resizes::Right)}
                if !embedded && is_open(Pane::Assembly) { <Splitter resizes={Resizes::Below} label="Height of the assembly pane" /> }
                {foldable(&store, Pane::Assembly, html! { <Assembly /> })}
            }
        </>
    };
    if embedded {
        return html! { <><div class="panes">{panes}</div>if !is_open(Pane::Input) { <Diagnostics /> }</> };
    }
    html! {
        <>
            <nav class="tabs" aria-label="Panes">
                for (pane, title) in TABS.into_iter().filter(|(pane, _)| has_assembly || *pane != Pane::Assembly) {
                    <button aria-pressed={(store.tab == pane).to_string()} onclick={store.handler(move |store, _| show(store, pane))}>
                        {title}
                        if pane == Pane::Input && store.has_error() { <span class="badge bad">{"error"}</span> }
                    </button>
                }
            </nav>
            <main class="panes">{panes}</main>
        </>
    }
}

fn show(store: &Store, pane: Pane) {
    if !pane.is_open(&store.view) {
        store.dispatch(Action::Look(Box::new(move |view| pane.toggle(view))));
    }
    store.dispatch(Action::Tab(pane));
}

/// The pane, or on the site the strip that brings it back.
fn foldable(store: &Store, pane: Pane, content: Html) -> Html {
    html! {
        if store.is_open(pane) {
            <div class={classes!("pane", pane.key())}>{content}</div>
        } else if !store.shell().embedded() {
            <button class="rail" title="Unfold" onclick={store.look(move |view| pane.toggle(view))}>
                {icon(Icon::Plus)}<span>{store.title_of(pane)}</span>
            </button>
        }
    }
}

/// A pane's title, its tools, and the button that folds it.
fn heading(store: &Store, pane: Pane, title: Html, tools: Html) -> Html {
    html! {
        <div class="heading">
            <span class="title">{title}</span>
            {tools}
            if !store.shell().embedded() {
                <span class="folder">
                    {icon_button(Icon::Minus, format!("Fold the {} pane", pane.key()), store.look(move |view| pane.toggle(view)))}
                </span>
            }
        </div>
    }
}

#[component]
fn Assembly() -> Html {
    let store = use_store(reads!(assembly, contents.target, contents.system));
    let node = use_node_ref();
    let sheet = store.assembly.clone();
    let layer = use_memo(sheet.clone(), |sheet| Layer::alone(Pane::Assembly, sheet, None));
    let system = store.contents.system.as_ref().map_or(String::new(), |system| format!(", {system}"));
    let title = html! { <>{"Assembly"}<small>{&store.contents.target}{system}</small></> };
    let copy = html! { <CopyButton label="Copy the assembly" text={move |()| sheet.listing.text.clone()} /> };
    html! {
        <>
            {heading(&store, Pane::Assembly, title, copy)}
            <Caveats />
            <Absence />
            <Code layers={vec![Layer::clone(&layer)]} {node} />
            <Pending />
        </>
    }
}

#[component]
pub fn Notice() -> Html {
    let store = use_store(reads!(notice));
    html! {
        if let Some(notice) = &store.notice {
            <div class="notice" role="alert">
                <p>{notice}</p>
                {icon_button(Icon::Close, "Dismiss", store.on(|_| Action::Notify(None)))}
            </div>
        }
    }
}
