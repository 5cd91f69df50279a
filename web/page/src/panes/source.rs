//! The controls for source: its language and flags, and what clang is doing.

use passlens_protocol::{Language, Offer, Question};
use yew::prelude::*;

use crate::state::{Action, CLANG_SIZE, ClangStatus, choose_language};
use crate::store::{Store, reads, use_store};
use crate::widgets::{Select, TextField, toggle, with_code};

const IR: &str = "llvm";

#[component]
pub fn LanguagePicker() -> Html {
    let store = use_store(reads!(settings.lang));
    let languages = Language::ALL.map(|language| (language.key(), language.title()));
    let options: Vec<_> =
        std::iter::once((IR, "LLVM IR")).chain(languages).map(|(key, title)| (key.into(), title.into())).collect();
    let onchange = store.on(|key: String| switch_to(Language::named(&key)));
    html! { <Select label="Language" {options} value={store.settings.lang.map_or(IR, Language::key)} {onchange} /> }
}

fn switch_to(language: Option<Language>) -> Action {
    Action::Configure(Box::new(move |settings| choose_language(settings, language)))
}

/// Stands between the heading and the editor.
#[component]
pub fn SourceBar() -> Html {
    let store = use_store(reads!(is_source(), runs_llvm(), settings.flags, view.no_tints, is_stale(), is_accepted));
    let retype = store.on(|text: String| {
        let flags = Some(text.trim().to_owned()).filter(|flags| !flags.is_empty());
        Action::Configure(Box::new(|settings| settings.flags = flags))
    });
    let flags = store.settings.flags.clone().unwrap_or_default();
    let colours = store.look(|view| view.no_tints ^= true);
    html! {
        if store.is_source() || store.runs_llvm() {
            <div class="heading source-bar">
                <TextField label="Flags" placeholder="More flags for clang" value={flags} live=true onchange={retype} />
                if store.is_source() {
                    {toggle("Colours", "Give each line of source, and what it became, one colour", !store.view.no_tints, colours)}
                    {edit_as_ir(&store)}
                }
            </div>
        }
    }
}

fn edit_as_ir(store: &Store) -> Html {
    let onclick = store
        .handler(|store, _| store.ask(Question::Ir, |store, ir: String| store.visit(&ir, store.parameters_for_ir())));
    html! {
        <button class="button quiet" title="Make the IR that clang gave the input. Back returns to the source."
            disabled={store.is_stale() || !store.is_accepted} {onclick}>{"Edit as IR"}</button>
    }
}

/// For an input that seems to be in another language than the chosen one.
pub fn offer(store: &Store, offer: Offer) -> Html {
    let language = if let Offer::Source(language) = offer { Some(language) } else { None };
    let title = language.map_or("LLVM IR", Language::title);
    let choices = format!(
        "clang compiles it here, after one download of {CLANG_SIZE}. \
         Or bring IR from `clang -S -emit-llvm -O2 -Xclang -disable-llvm-passes`."
    );
    html! {
        <div class="diagnostic note">
            <p>{format!("This looks like {title}.")}</p>
            if !store.is_source() { <p class="help">{with_code(&choices)}</p> }
            <button onclick={store.on(move |_| switch_to(language))}>{format!("Switch to {title}")}</button>
        </div>
    }
}

/// Stands above all the panes, since any of them may be folded.
#[component]
pub fn ClangNotice() -> Html {
    let store = use_store(reads!(clang));
    let resume = store.handler(|store, _| store.channel().clang().resume());
    let stop = store.handler(|store, _| store.channel().clang().stop());
    let content = match &store.clang {
        ClangStatus::Idle | ClangStatus::Working(_) => return Html::default(),
        ClangStatus::Asking => html! {
            <>
                <p>{"Compiling this takes clang, which runs in your browser."}</p>
                <button onclick={resume}>{format!("Load clang ({CLANG_SIZE})")}</button>
            </>
        },
        ClangStatus::Downloading(message, percent) => html! {
            <>
                <p>{message}</p>
                <progress aria-label="Downloading" value={percent.to_string()} max="100" />
                <button onclick={stop}>{"Cancel"}</button>
            </>
        },
        ClangStatus::Stopped(message) => html! { <><p>{message}</p><button onclick={resume}>{"Try again"}</button></> },
    };
    html! { <div class="notice clang" role="status" aria-label="clang">{content}</div> }
}
