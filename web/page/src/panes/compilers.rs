//! The switch between our passes and LLVM's.

use passlens_protocol::{Compiler, Settings};
use yew::prelude::*;

use crate::state::{Action, CLANG_SIZE};
use crate::store::{Store, reads, use_store};
use crate::widgets::Select;

const FORCED_WIDTH: &str = "-force-vector-width=";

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

fn choose(store: &Store, choice: Choice) {
    let (compiler, rival) = match choice {
        Choice::Alone(compiler) => (
            compiler,
            store.rival.clone().filter(|rival| rival.compiler == compiler && compiler == store.settings.compiler),
        ),
        Choice::Both => {
            let Settings { target, cpu, passes, ignore_optnone, .. } = store.settings.clone();
            let rival =
                Settings { target, cpu, passes, ignore_optnone, compiler: Compiler::Llvm, ..Settings::default() };
            (Compiler::Passlens, Some(rival))
        }
    };
    store.dispatch(Action::Compare(rival));
    store.dispatch(Action::Configure(Box::new(move |settings| settings.compiler = compiler)));
}

/// Without a cost model, LLVM vectorises only at a width that it is given.
fn width_picker(store: &Store) -> Html {
    let flags = store.settings.flags.as_deref().unwrap_or_default();
    let width = flags.split(' ').rev().find_map(|word| word.strip_prefix(FORCED_WIDTH)).unwrap_or_default();
    let mut widths = vec!["", "2", "4", "8", "16"];
    widths.extend((!widths.contains(&width)).then_some(width));
    let caption = |width: &str| if width.is_empty() { "No forced width".into() } else { format!("Vectors of {width}") };
    let options: Vec<_> = widths.into_iter().map(|width| (width.to_owned(), caption(width))).collect();
    let onchange = store.on(|width: String| {
        Action::Configure(Box::new(move |settings| settings.flags = with_width(settings.flags.as_deref(), &width)))
    });
    html! { <Select label="Vector width" {options} value={width.to_owned()} {onchange} /> }
}

fn with_width(flags: Option<&str>, width: &str) -> Option<String> {
    let mut words = Vec::new();
    for word in flags.into_iter().flat_map(|flags| flags.split(' ')) {
        if word.starts_with(FORCED_WIDTH) {
            words.pop_if(|last| *last == "-mllvm");
        } else {
            words.push(word);
        }
    }
    let forced = format!("-mllvm {FORCED_WIDTH}{width}");
    words.extend((!width.is_empty()).then_some(&*forced));
    Some(words.join(" ")).filter(|flags| !flags.is_empty())
}

#[test]
fn a_width_replaces_the_last_one_and_leaves_the_other_flags() {
    let flags = Some("-DA -mllvm -force-vector-width=4 -g");
    assert_eq!(with_width(flags, "8").as_deref(), Some("-DA -g -mllvm -force-vector-width=8"));
    assert_eq!(with_width(Some("-mllvm -force-vector-width=4"), ""), None);
}
