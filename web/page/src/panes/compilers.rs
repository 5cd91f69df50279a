//! The switch between our passes and LLVM's.

use passlens_protocol::{Compiler, Settings};
use yew::prelude::*;

use crate::state::{Action, CLANG_SIZE};
use crate::store::{Store, reads, use_store};
use crate::widgets::Select;

const FORCED_WIDTH: &[&str] =
    &["-force-vector-width=", "--force-vector-width=", "-mllvm=-force-vector-width=", "-mllvm=--force-vector-width="];

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Alone(Compiler),
    Both,
}

#[component]
pub fn CompilerSwitch() -> Html {
    let store = use_store(reads!(settings, rival));
    let is_both = store.rival.as_ref().is_some_and(|rival| rival.compiler != store.settings.compiler);
    let current = if is_both { Choice::Both } else { Choice::Alone(store.settings.compiler) };
    let button = |label: &'static str, title: String, choice: Choice| {
        let onclick = store.handler(move |store, _| choose(store, choice));
        html! { <button class="toggle" {title} aria-pressed={(choice == current).to_string()} {onclick}>{label}</button> }
    };
    let cost = format!("It runs in your browser, after one download of {CLANG_SIZE}.");
    html! {
        <div class="compilers" role="group" aria-label="Compiler">
            {button("Ours", "passlens's own compiler".into(), Choice::Alone(Compiler::Passlens))}
            {button("LLVM", format!("The IR passes of LLVM 22. {cost}"), Choice::Alone(Compiler::Llvm))}
            {button("Both", format!("Ours beside LLVM 22's. {cost}"), Choice::Both)}
            if store.runs_llvm() { {width_picker(&store)} }
        </div>
    }
}

/// A second configuration that the user has set up stays.
fn choose(store: &Store, choice: Choice) {
    let (first, second) = match choice {
        Choice::Alone(compiler) => (compiler, compiler),
        Choice::Both => (Compiler::Passlens, Compiler::Llvm),
    };
    let own_rival = store.rival.clone().map(|rival| Settings { compiler: Compiler::Passlens, ..rival });
    let is_wanted = |rival: &Settings| choice == Choice::Both || *rival != Settings::default();
    let rival = Some(own_rival.unwrap_or_default()).filter(is_wanted);
    store.dispatch(Action::Compare(rival.map(|rival| Settings { compiler: second, ..rival })));
    store.dispatch(Action::Configure(Box::new(move |settings| settings.compiler = first)));
}

/// The second configuration, if it is LLVM and does not take the flags of the first.
fn rival_with_flags(store: &Store) -> Option<&Settings> {
    store.rival.as_ref().filter(|rival| rival.compiler == Compiler::Llvm && rival.flags.is_some())
}

/// Without a cost model, LLVM vectorises little unless it is given a width.
fn width_picker(store: &Store) -> Html {
    let flags = rival_with_flags(store).unwrap_or(&store.settings).flags.as_deref().unwrap_or_default();
    let width_in = |word| FORCED_WIDTH.iter().find_map(|start| str::strip_prefix(word, start));
    let width = flags.split(' ').rev().find_map(width_in).unwrap_or_default();
    let mut widths = vec!["", "2", "4", "8", "16"];
    widths.extend((!widths.contains(&width)).then_some(width));
    let caption = |width: &str| if width.is_empty() { "No forced width".into() } else { format!("Vectors of {width}") };
    let options: Vec<_> = widths.into_iter().map(|width| (width.to_owned(), caption(width))).collect();
    let onchange = store.handler(|store, width: String| {
        if let Some(mut rival) = rival_with_flags(store).cloned() {
            force_width(&mut rival, &width);
            store.dispatch(Action::Compare(Some(rival)));
        }
        store.dispatch(Action::Configure(Box::new(move |settings| force_width(settings, &width))));
    });
    html! { <Select label="Vector width" {options} value={width.to_owned()} {onchange} /> }
}

fn force_width(settings: &mut Settings, width: &str) {
    settings.remove_flags(FORCED_WIDTH);
    if !width.is_empty() {
        let others = settings.flags.take().map(|flags| flags + " ").unwrap_or_default();
        settings.flags = Some(format!("{others}-mllvm {}{width}", FORCED_WIDTH[0]));
    }
}

#[test]
fn a_width_replaces_the_last_one_and_leaves_the_other_flags() {
    let mut settings = Settings { flags: Some("-DA -mllvm --force-vector-width=4 -g".into()), ..Settings::default() };
    force_width(&mut settings, "8");
    assert_eq!(settings.flags.as_deref(), Some("-DA -g -mllvm -force-vector-width=8"));
    force_width(&mut settings, "");
    assert_eq!(settings.flags.as_deref(), Some("-DA -g"));
}
