//! The bars above and below the panes.

mod embed;
mod functions;
mod pickers;
mod share;

use yew::prelude::*;

use crate::host::Example;
use crate::panes::step_buttons;
use crate::state::{Action, CLANG_SIZE, ClangStatus, Pane};
use crate::store::{Store, reads, use_rested, use_store};
use crate::widgets::{Icon, Popover, icon, icon_button};
pub use pickers::Pickers;

/// Most compilations are over before a bar would be noticed.
const PROGRESS_DELAY_MILLISECONDS: u32 = 300;
/// An embed's link to a longer text is made only once typing and stepping pause, since that compresses all of it.
const LARGE_TEXT: u32 = 50_000;
const PAUSE_MILLISECONDS: u32 = 500;

#[component]
pub fn Toolbar() -> Html {
    let store = use_store(reads!(settings, experimenting, contents));
    let switched_off = store.settings.disabled_passes.len() + store.settings.disabled_rules.len();
    let experimenting = store.experimenting;
    let onchange = store.on(|settings| Action::Configure(Box::new(|old| *old = settings)));
    html! {
        <header class="toolbar">
            <h1>{icon(Icon::Lens)}{"passlens"}</h1>
            <Popover label="Examples" class="menu" menu=true><Examples /></Popover>
            <Documents />
            <div class="choices">
                if !store.contents.is_given_log() { <Pickers settings={store.settings.clone()} resolved={store.contents.clone()} {onchange} /> }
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
    let store = use_store(reads!());
    let node = use_node_ref();
    use_effect_with(node.clone(), move |node| {
        if let Some((site, parent)) = store.shell().site().zip(node.cast()) {
            site.mount_documents(&parent);
        }
    });
    html! { <div ref={node} class="anchor menu documents" tabindex="-1" /> }
}

#[component]
fn Examples() -> Html {
    let store = use_store(reads!());
    let examples = store.shell().site().map(|site| site.examples()).unwrap_or_default();
    let item = |example: Example| {
        let visit = |as_source: bool| {
            let name = example.name();
            store.handler(move |store, _| _ = store.shell().site().map(|site| site.visit_example(&name, as_source)))
        };
        let title = format!("The same from C. clang is a download of {CLANG_SIZE}, once.");
        html! {
            <div class="example" role="group" aria-label={example.title()}>
                <button class="item" onclick={visit(false)}><b>{example.title()}</b>{" "}<small>{example.summary()}</small></button>
                if example.source_parameters().is_some() {
                    <button class="item as-source" {title} onclick={visit(true)}>{"In C"}</button>
                }
            </div>
        }
    };
    html! { {for examples.into_iter().map(item)} }
}

#[component]
pub fn StatusBar() -> Html {
    let store = use_store(reads!(contents.is_log, contents.is_log_of_input, is_source(), runs_llvm()));
    let site = store.shell().site_url();
    html! {
        <footer class="status">
            <p>
                if store.contents.is_given_log() {
                    {"These steps are LLVM's, read from your log. Nothing was uploaded."}
                } else {
                    {whose_steps(&store)}<span class="aside">{" It runs in your browser; nothing is uploaded."}</span>
                }
            </p>
            <Activity />
            <a href={format!("{site}tour.html")}>{"Tour"}</a>
            <a class="aside" href={format!("{site}licences.txt")}>{"Licences"}</a>
            {icon_button(Icon::Theme, "Switch between light and dark", store.handler(|store, _| _ = store.shell().site().map(|site| site.toggle_theme())))}
        </footer>
    }
}

fn whose_steps(store: &Store) -> &'static str {
    match () {
        _ if store.contents.is_log => {
            "This is LLVM 22 without its back ends or cost models, so not what clang would emit."
        }
        _ if store.runs_llvm() => "A is passlens's own compiler. B is LLVM 22 without its back ends or cost models.",
        _ if store.is_source() => "clang makes the IR. The rest is passlens's own compiler, not LLVM.",
        _ => "This is passlens's own compiler, not LLVM.",
    }
}

#[component]
fn Activity() -> Html {
    let store = use_store(reads!(busy, progress, clang));
    html! {
        if let ClangStatus::Working(message) = &store.clang {
            <span role="status">{message}</span>
            <button class="link" onclick={store.handler(|store, _| store.channel().clang().stop())}>{"Stop"}</button>
        } else if store.busy && store.clang == ClangStatus::Idle {
            <Progress percent={store.progress.map(|done| (done * 100.0) as u32)} />
        }
    }
}

#[derive(PartialEq, Properties)]
struct ProgressProps {
    percent: Option<u32>,
}

#[component]
fn Progress(props: &ProgressProps) -> Html {
    let is_slow = use_rested(0, PROGRESS_DELAY_MILLISECONDS);
    let value = props.percent.map(|percent| percent.to_string());
    html! { if is_slow { <progress aria-label="Compiling" {value} max="100" /> } }
}

fn whose_steps_in_short(store: &Store) -> &'static str {
    match () {
        _ if store.contents.is_given_log() => ", from LLVM's log",
        _ if store.contents.is_log => ", by LLVM 22 without cost models",
        _ if store.runs_llvm() => ", by passlens (A) and by LLVM 22 without cost models (B)",
        _ => ", by passlens's compiler, not LLVM",
    }
}

/// The address that opens what an embed shows.
#[hook]
fn use_address(store: Store) -> AttrValue {
    let address = use_mut_ref(AttrValue::default);
    let changes = use_mut_ref(|| 0);
    let change = *use_memo((store.edition, store.pinned_parameters()), |_| changes.replace_with(|count| *count + 1));
    let is_large = store.editor().length() > LARGE_TEXT;
    let is_rested = use_rested(if is_large { change } else { 0 }, PAUSE_MILLISECONDS);
    let is_due = !is_large || is_rested || change == 0;
    use_memo((change, is_due), |_| {
        if is_due {
            let mut link = store.link();
            link.view.panes.clear();
            address.replace(link.url(&store.page_url()).into());
        }
    });
    address.borrow().clone()
}

#[component]
pub fn EmbedBar() -> Html {
    let store =
        use_store(reads!(edition, wishes(), selected(), trace.function, contents.is_log, contents.is_log_of_input));
    let shows_step = [Pane::Before, Pane::After, Pane::Details].into_iter().any(|pane| pane.is_open(&store.view));
    let href = use_address(store.clone());
    html! {
        <div class="status">
            if shows_step { {step_buttons(&store)} }
            <p>
                if let Some(step) = store.selected().filter(|_| shows_step) { <code>{&step.name}</code>{" on "} }
                if !store.trace.function.is_empty() { <code>{format!("@{}", store.trace.function)}</code> }
                if !store.trace.function.is_empty() || !store.is_source() { {whose_steps_in_short(&store)} }
            </p>
            <Activity />
            <a {href} target="_blank" rel="noopener">{icon(Icon::Lens)}{"Open in passlens"}</a>
        </div>
    }
}
