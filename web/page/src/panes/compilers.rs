//! The switch between our passes and LLVM's.

use passlens_protocol::{Compiler, Settings};
use yew::prelude::*;

use crate::state::{Action, CLANG_SIZE};
use crate::store::{Store, reads, use_store};
use crate::widgets::Select;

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
            {width_picker(&store)}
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

/// Beside LLVM it is for both compilers. Without a cost model, LLVM vectorises little unless it is given a width.
fn width_picker(store: &Store) -> Html {
    let onchange = store.handler(|store, width: Option<u32>| {
        let force = move |settings: &mut Settings| {
            settings.absorb_vector_flags();
            settings.vector_width = width;
        };
        if let Some(mut rival) = store.rival.clone().filter(|rival| rival.compiler != store.settings.compiler) {
            // It then takes the first one's.
            rival.absorb_vector_flags();
            rival.vector_width = None;
            store.dispatch(Action::Compare(Some(rival)));
        }
        store.dispatch(Action::Configure(Box::new(force)));
    });
    let width = store.settings.with_vector_flags().vector_width;
    number_picker("Vector width", ["No forced width", "Vectors of"], width, onchange)
}

/// The captions are that of no number, and what comes before one.
pub fn number_picker(
    label: &'static str,
    captions: [&str; 2],
    number: Option<u32>,
    onchange: Callback<Option<u32>>,
) -> Html {
    let mut numbers = vec![0, 1, 2, 4, 8, 16];
    let number = number.unwrap_or(0);
    numbers.extend((!numbers.contains(&number)).then_some(number));
    let option = |number: u32| match number {
        0 => (String::new(), captions[0].to_owned()),
        _ => (number.to_string(), format!("{} {number}", captions[1])),
    };
    let options: Vec<_> = numbers.into_iter().map(option).collect();
    html! { <Select {label} {options} value={option(number).0} onchange={onchange.reform(|text: String| text.parse().ok())} /> }
}
