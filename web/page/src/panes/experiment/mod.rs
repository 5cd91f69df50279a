//! The drawer in which the pipeline is edited, and a second configuration set beside the first.

mod pipeline;
mod refusal;

use passlens_protocol::{Compiler, Configuration, Language, Settings, Showing};
use yew::prelude::*;

use super::compilers::number_picker;
use crate::state::Action;
use crate::store::{Store, reads, use_store};
use crate::toolbar::Pickers;
use crate::widgets::{CopyButton, Icon, TextField, checkbox, icon_button};
use pipeline::PipelineList;
use refusal::Refusal;

#[component]
pub fn Experiment() -> Html {
    let store = use_store(reads!(
        settings,
        rival,
        program,
        is_accepted,
        is_stale(),
        contents,
        trace.function,
        trace.parting,
        step.showing
    ));
    let refusal = Refusal::of(&store);
    html! {
        <aside class="pane experiment" aria-label="Experiment">
            <div class="heading">
                <span class="title">{"Experiment"}</span>
                {icon_button(Icon::Close, "Close the drawer", store.on(|_| Action::Experiment(false)))}
            </div>
            <div class="form">
                if store.contents.is_given_log() {
                    <p class="muted">
                        {"These steps are LLVM's, read from a log, so they cannot be changed. \
                          To try passes of your own on one of them, use \"Open as input\"."}
                    </p>
                } else {
                    {controls(&store, refusal.as_ref())}
                }
            </div>
        </aside>
    }
}

/// The list of passes comes first: whatever grew above it would shift it under the pointer.
fn controls(store: &Store, refusal: Option<&Refusal>) -> Html {
    let settings = &store.settings;
    let is_rivals = |refusal: &&Refusal| refusal.by == Configuration::Rival;
    let own_refusal = refusal.filter(|refusal| !is_rivals(refusal));
    let is_mistyped = own_refusal.is_some_and(Refusal::is_about_pipeline);
    let retype = store.on(|text| Action::Configure(Box::new(|settings| settings.passes = typed(text))));
    html! {
        <>
            <h2>{"Pipeline"}</h2>
            {pipeline_field("Pipeline", settings, is_mistyped, retype)}
            if let Some(refusal) = own_refusal { {refusal.view()} } else if !store.contents.is_log { <PipelineList /> }
            {switched_off(store)}
            <h2>{"Side by side"}</h2>
            {rival(store, refusal.filter(is_rivals))}
            <h2>{"Options"}</h2>
            {checkbox("Ignore optnone", settings.ignore_optnone, store.configure(|it| it.ignore_optnone ^= true))}
            {checkbox("Intel syntax on x86-64", settings.intel_syntax, store.configure(|it| it.intel_syntax ^= true))}
            {vectorisers(store)}
            if refusal.is_none() && !store.contents.is_log && !store.trace.function.is_empty() { {command(store)} }
        </>
    }
}

/// A box that is ticked leaves the choice to the level.
fn vectorisers(store: &Store) -> Html {
    let settings = store.settings.with_vector_flags();
    let switch = |label, is_on: Option<bool>, set: fn(&mut Settings, Option<bool>)| {
        let is_off = is_on == Some(false);
        let onchange = store.configure(move |settings| {
            settings.absorb_vector_flags();
            set(settings, (!is_off).then_some(false));
        });
        checkbox(label, !is_off, onchange)
    };
    let interleave = store.on(|count| {
        Action::Configure(Box::new(move |settings| {
            settings.absorb_vector_flags();
            settings.vector_interleave = count;
        }))
    });
    html! {
        <>
            {switch("Vectorise loops", settings.vectorize_loops, |it, is_on| it.vectorize_loops = is_on)}
            {switch("Vectorise straight-line code", settings.vectorize_slp, |it, is_on| it.vectorize_slp = is_on)}
            {number_picker("Interleave count", ["No forced interleaving", "Interleave by"], settings.vector_interleave, interleave)}
        </>
    }
}

fn pipeline_field(label: &'static str, settings: &Settings, invalid: bool, onchange: Callback<String>) -> Html {
    let value = settings.passes.clone().unwrap_or_default();
    html! { <TextField {label} placeholder="O2, or sroa,instcombine" {value} {invalid} {onchange} /> }
}

fn typed(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn command(store: &Store) -> Html {
    let command = command_line(store);
    let copied = command.clone();
    html! {
        <>
            <h2>{if store.rival.is_some() { "A on the command line" } else { "The same on the command line" }}</h2>
            <div class="snippet"><pre>{command}</pre><CopyButton label="Copy the command" text={move |()| copied.clone()} /></div>
        </>
    }
}

fn command_line(store: &Store) -> String {
    let function = ["--function".to_owned(), store.trace.function.clone()];
    let quote = |word: &String| {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=.,".contains(&byte));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    format!(
        "passlens trace {} {}",
        store.contents.flags.iter().chain(&function).map(quote).collect::<Vec<_>>().join(" "),
        store.settings.lang.map_or("input.ll", Language::file)
    )
}

fn switched_off(store: &Store) -> Html {
    let chip = |name: &String| {
        let restored = name.clone();
        let restore = store.configure(move |settings| {
            settings.disabled_passes.retain(|other| *other != restored);
            settings.disabled_rules.retain(|other| *other != restored);
        });
        html! { <span class="chip"><code>{name}</code>{icon_button(Icon::Close, format!("Switch {name} on"), restore)}</span> }
    };
    let names: Vec<_> = store.settings.disabled_passes.iter().chain(&store.settings.disabled_rules).collect();
    html! { if !names.is_empty() { <h2>{"Switched off"}</h2><div class="chips">{for names.into_iter().map(chip)}</div> } }
}

fn rival(store: &Store, refusal: Option<&Refusal>) -> Html {
    let opposite = store.rival.is_none().then(|| store.settings.clone());
    let retype = store.handler(|store, text| change_rival(store, |rival| rival.passes = typed(text)));
    let reflag = store.handler(|store, text| change_rival(store, |rival| rival.flags = typed(text)));
    let other = |compiler| if compiler == Compiler::Llvm { Compiler::Passlens } else { Compiler::Llvm };
    let switch_compiler =
        store.handler(move |store, _| change_rival(store, |rival| rival.compiler = other(rival.compiler)));
    html! {
        <>
            {checkbox("Compare with a second configuration", store.rival.is_some(), store.on(move |_| Action::Compare(opposite.clone())))}
            if let Some(rival) = &store.rival {
                <div class="chips">
                    <Pickers prefix="Second " settings={rival.beside(&store.settings)} onchange={store.on(|rival| Action::Compare(Some(rival)))} />
                </div>
                {checkbox("With LLVM's passes", rival.compiler == Compiler::Llvm, switch_compiler)}
                if store.is_source() {
                    <TextField label="Second Flags" placeholder="The same flags for clang" value={rival.flags.clone().unwrap_or_default()} onchange={reflag} />
                }
                {pipeline_field("Second Pipeline", rival, refusal.is_some_and(Refusal::is_about_pipeline), retype)}
                if let Some(refusal) = refusal { {refusal.view()} } else if !store.is_stale() { {parting(store)} }
            }
        </>
    }
}

fn change_rival(store: &Store, change: impl FnOnce(&mut Settings)) {
    let mut rival = store.rival.clone();
    rival.as_mut().map(change);
    store.dispatch(Action::Compare(rival));
}

fn parting(store: &Store) -> Html {
    html! {
        if let Some(step) = &store.trace.parting {
            <p>{"They first differ after "}<button class="link" onclick={store.select_step(step)}>{step}</button>{"."}</p>
        } else if store.step.showing == Showing::Rivals {
            <p>{"They give the same code at every step."}</p>
        }
    }
}
