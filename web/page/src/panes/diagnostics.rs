//! What is wrong or odd about the input, with a fix at one click where there is one.

use passlens_protocol::{Diagnostic, Readiness, RunLine, Settings, Severity};
use yew::prelude::*;

use crate::state::{Action, Pane};
use crate::store::{Store, reads, use_store};
use crate::widgets::with_code;

const MAX_SHOWN: usize = 50;

#[component]
pub fn Diagnostics() -> Html {
    let store = use_store(reads!(crash, program, contents, settings, runs_llvm(), view.panes));
    let embedded = store.shell().embedded();
    let crash = store.crash.clone().map(|message| Diagnostic::general(Severity::Error, message));
    // A reader of someone's page cannot act on a note. One about the assembly stands above that, if it is shown.
    let is_unseen_caveat =
        |note: &Diagnostic| !Pane::Assembly.is_open(&store.view) && store.contents.caveats.contains(note);
    let language_offer = store.program.offer.filter(|_| !embedded);
    // The offer says the same, and what to do here. A flag for LLVM is meant for the second configuration.
    let is_said = |each: &Diagnostic| match each.code.as_deref() {
        Some("not-ir") => language_offer.is_some(),
        Some("for-llvm") => store.runs_llvm(),
        _ => false,
    };
    let matters =
        |each: &Diagnostic| !is_said(each) && (!embedded || each.severity != Severity::Note || is_unseen_caveat(each));
    let diagnostics: Vec<_> =
        crash.iter().chain(&store.program.diagnostics).filter(|&each| matters(each)).take(MAX_SHOWN).collect();
    let offers: Vec<_> = store
        .program
        .run_lines
        .iter()
        .filter(|run| !embedded && with_run_line(&store.settings, run) != store.settings)
        .collect();
    let is_empty = diagnostics.is_empty() && offers.is_empty() && language_offer.is_none();
    html! {
        <section class={classes!("diagnostics", is_empty.then_some("none"))} aria-label="Diagnostics" aria-live="polite"
            tabindex={(!is_empty).then_some("0")}>
            if let Some(offer) = language_offer { {super::source::offer(&store, offer)} }
            for diagnostic in diagnostics { {entry(&store, diagnostic)} }
            for run in offers { {offer(&store, run)} }
        </section>
    }
}

/// Stands above the assembly, so that no reader takes that for what the input asked for.
#[component]
pub fn Caveats() -> Html {
    let store = use_store(reads!(contents));
    let caveat = |caveat: &Diagnostic| {
        html! {
            <div class="diagnostic warning">
                <p>{with_code(&caveat.message)}</p>
                if let Some(help) = &caveat.help { <p class="help">{with_code(help)}</p> }
            </div>
        }
    };
    let count = store.contents.caveats.len();
    html! {
        if !store.contents.caveats.is_empty() {
            <section class="caveats" aria-label="Not as asked" tabindex="0">
                if count > 1 { <p class="count">{format!("This module is not compiled as it asks, in {count} ways")}</p> }
                for each in &store.contents.caveats { {caveat(each)} }
            </section>
        }
    }
}

/// Stands in the place of the assembly, since the Input pane with its diagnostics may be folded.
#[component]
pub fn Absence() -> Html {
    let store = use_store(reads!(trace.absence));
    html! { if let Some(why) = &store.trace.absence { <div class="absence">{entry(&store, why)}</div> } }
}

/// Says so while the function on show is not final. It stands under the code, which then stays still.
#[component]
pub fn Pending() -> Html {
    let store = use_store(reads!(trace.readiness, has_error()));
    let words = match store.trace.readiness {
        Readiness::Final => return Html::default(),
        _ if store.has_error() => "Compiling has stopped at an error, so this is not final.",
        Readiness::Begun => "This function is still being compiled. Its steps appear as they are done.",
        Readiness::Preview => {
            "A preview, while the other functions are optimised. If they no longer use this one it will be removed, \
             and its labels may get another number."
        }
    };
    html! { <div class="pending" role="status"><div class="diagnostic note"><p>{words}</p></div></div> }
}

fn entry(store: &Store, diagnostic: &Diagnostic) -> Html {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    html! {
        <div class={classes!("diagnostic", severity)}>
            <p><b>{severity}</b>{" "}{place(store, diagnostic.line, diagnostic.column)}{with_code(&diagnostic.message)}</p>
            if diagnostic.code.as_deref() == Some("optnone") {
                <button onclick={store.configure(|settings| settings.ignore_optnone = true)}>{"Ignore optnone"}</button>
            } else if let Some(help) = &diagnostic.help {
                <p class="help">{with_code(help)}</p>
            }
        </div>
    }
}

fn place(store: &Store, line: u32, column: u32) -> Html {
    html! {
        if line > 0 {
            <button class="link" title="Go to this place" onclick={store.handler(move |store, _| go_to(store, line, column))}>
                {format!("{line}:{}", column.max(1))}
            </button>
            {" "}
        }
    }
}

pub fn go_to(store: &Store, line: u32, column: u32) {
    super::show(store, Pane::Input);
    store.dispatch(Action::GoTo(line, column));
}

fn offer(store: &Store, run: &RunLine) -> Html {
    let settings = with_run_line(&store.settings, run);
    html! {
        <div class="diagnostic note">
            <p><b>{"RUN"}</b>{" "}{place(store, run.line, 1)}<code>{&run.command}</code></p>
            if !run.ignored.is_empty() { <p class="help">{format!("Without {}, which passlens lacks.", run.ignored.join(" "))}</p> }
            <button onclick={store.configure(move |old| *old = settings.clone())}>{"Use this RUN line"}</button>
        </div>
    }
}

fn with_run_line(settings: &Settings, run: &RunLine) -> Settings {
    let Settings { target, cpu, passes, vector_width, vector_interleave, vectorize_loops, vectorize_slp, .. } =
        run.settings.clone();
    Settings {
        target,
        cpu,
        passes,
        vector_width,
        vector_interleave,
        vectorize_loops,
        vectorize_slp,
        ..settings.clone()
    }
}
