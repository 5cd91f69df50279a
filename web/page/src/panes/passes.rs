//! The list of steps: IR passes, then the DAG's stages, then machine passes.

use passlens_protocol::{Configuration, Level, Showing, Step};
use web_sys::Element;
use yew::prelude::*;

use super::compilers::CompilerSwitch;
use super::heading;
use crate::state::{Action, Outcome, Pane};
use crate::store::{Store, reads, use_store};
use crate::widgets::{moved_by_key, toggle, use_visible_rows, value_of};

/// In pixels, as `--list-row` in the style sheet.
const ROW_HEIGHT: usize = 24;

enum Item<'a> {
    Divider(Level),
    Step(&'a Step),
}

#[component]
pub fn Passes() -> Html {
    let store = use_store(reads!(trace, selected(), view.all_steps, step.showing, findings, contents.is_given_log()));
    let search = use_state(String::new);
    let steps = listed(&store, &search);
    let items = with_dividers(&steps);
    let selected = store.selected().map(|step| &step.name);
    let selected_row = items.iter().position(|item| matches!(item, Item::Step(step) if Some(&step.name) == selected));
    let node = use_node_ref();
    let rows = use_visible_rows(node.clone(), ROW_HEIGHT, items.len(), selected_row);

    let words = String::clone(&search);
    let onkeydown = store.handler(move |store, event: KeyboardEvent| {
        let key = event.key();
        let is_typing = event.target_unchecked_into::<Element>().tag_name() == "INPUT";
        if is_typing && !key.starts_with("Arrow") {
            return;
        }
        let steps = listed(store, &words);
        let selected = store.selected();
        let position = steps.iter().position(|&step| Some(step) == selected);
        if let Some(index) = moved_by_key(&key, position, steps.len()) {
            event.prevent_default();
            store.dispatch(Action::Select(steps[index].name.clone()));
        }
    });
    let onclick = store.handler(|store, event: MouseEvent| {
        let option = event.target_unchecked_into::<Element>().closest("[data-step]").ok().flatten();
        match option.and_then(|option| option.get_attribute("data-step")) {
            Some(step) if event.shift_key() => compare_with(store, step),
            Some(step) => {
                store.dispatch(Action::Select(step));
                store.dispatch(Action::Tab(Pane::After));
            }
            None => {}
        }
    });
    let changed = store.trace.steps.iter().filter(|step| step.changed).count();
    let title = html! {
        <>
            {if store.contents.is_given_log() { "LLVM's passes" } else { "Passes" }}
            <small title="Steps that changed the function, and all steps">{format!("{changed}/{}", store.trace.steps.len())}</small>
        </>
    };
    let all = toggle(
        "All",
        "Also list the steps that changed nothing",
        store.view.all_steps,
        store.look(|view| view.all_steps ^= true),
    );
    let row = |index: usize| match items[index] {
        Item::Divider(level) => {
            html! { <div key={index} class="divider" role="presentation" data-level={level_name(level)} /> }
        }
        Item::Step(step) => html! {
            <StepOption key={index} {index} step={step.clone()} selected={Some(index) == selected_row} tags={tags(&store, step)} />
        },
    };
    let setter = search.setter();
    html! {
        <>
            {heading(&store, Pane::Passes, title, all)}
            if !store.shell().embedded() {
                if !store.contents.is_given_log() { <CompilerSwitch /> }
                <input class="search" type="search" aria-label="Find a pass" placeholder="Find a pass" onkeydown={&onkeydown}
                    oninput={move |event: InputEvent| setter.set(value_of(&event))} />
            }
            if steps.is_empty() && !search.trim().is_empty() { <p class="no-match" role="status">{"No pass matches."}</p> }
            <div ref={node} class="steps scroller" role="listbox" aria-label="Passes" tabindex="0"
                aria-activedescendant={selected_row.filter(|row| rows.contains(row)).map(|row| format!("step-{row}"))}
                {onkeydown} {onclick}>
                <div class="rows" role="presentation">{for rows.clone().map(row)}</div>
            </div>
        </>
    }
}

/// A search finds the steps that changed nothing too.
fn listed<'a>(store: &'a Store, search: &str) -> Vec<&'a Step> {
    match search.trim().to_ascii_lowercase().as_str() {
        "" => store.listed_steps().collect(),
        words => store.trace.steps.iter().filter(|step| step.name.to_ascii_lowercase().contains(words)).collect(),
    }
}

/// Shows the difference between the selected step's result and another's, the earlier one on the left.
fn compare_with(store: &Store, other: String) {
    let Some(selected) = store.selected().map(|step| step.name.clone()) else { return };
    let position = |name: &String| store.trace.steps.iter().position(|step| step.name == *name);
    let (from, step) = if position(&other) < position(&selected) { (other, selected) } else { (selected, other) };
    store.dispatch(Action::Look(Box::new(|view| {
        view.from = Some(from);
        view.step = Some(step);
        view.rewrite = None;
    })));
}

fn with_dividers<'a>(steps: &[&'a Step]) -> Vec<Item<'a>> {
    let group = |steps: &[&'a Step]| -> Vec<_> {
        std::iter::once(Item::Divider(steps[0].level)).chain(steps.iter().map(|step| Item::Step(step))).collect()
    };
    steps.chunk_by(|step, next| step.level == next.level).flat_map(group).collect()
}

pub(super) fn level_name(level: Level) -> &'static str {
    match level {
        Level::Ir => "IR",
        Level::Dag => "Selection DAG",
        Level::Machine => "Machine IR",
        Level::Assembly => "Assembly",
        Level::Source => "Source",
    }
}

/// Words that single the step out, each with its style.
fn tags(store: &Store, step: &Step) -> Vec<(&'static str, &'static str)> {
    // A verdict is about the first configuration alone, so it would mislead beside a step of both.
    let checked = store.checked(&step.name).map(|checked| match checked.outcome() {
        Outcome::Proved if store.step.showing == Showing::Rivals => ("A proved", "good"),
        Outcome::Refuted if store.step.showing == Showing::Rivals => ("A refuted", "bad"),
        outcome => outcome.badge(),
    });
    let owner = step.only_in.map(|owner| if owner == Configuration::Own { "A only" } else { "B only" });
    let is_left_side = matches!(&store.step.showing, Showing::Since(from) if *from == step.name);
    let role = owner.map(|words| (words, "info owner")).or(is_left_side.then_some(("from", "info")));
    let parting = (store.trace.parting.as_ref() == Some(&step.name)).then_some(("they part", "warn"));
    let declined = step.has_left_scalar().then_some(("not vectorised", "warn query"));
    // A row has room for two.
    let finding = checked.or(step.unsound.then_some(("unsound", "bad"))).or(parting).or(declined);
    role.into_iter().chain(finding).collect()
}

#[derive(PartialEq, Properties)]
struct StepOptionProps {
    index: usize,
    step: Step,
    selected: bool,
    tags: Vec<(&'static str, &'static str)>,
}

#[component]
fn StepOption(StepOptionProps { index, step, selected, tags }: &StepOptionProps) -> Html {
    let (delta, trend) = match i64::from(step.size_after) - i64::from(step.size_before) {
        _ if !step.changed => (String::new(), ""),
        _ if step.is_size_unknown => ("?".to_owned(), ""),
        0 => ("±0".to_owned(), ""),
        grown @ 1.. => (format!("+{grown}"), "grew"),
        shrunk => (format!("−{}", -shrunk), "shrank"),
    };
    let title = match step.is_size_unknown {
        true => format!("{}: the log does not show its work alone", step.name),
        false if step.has_left_scalar() => {
            format!("{}: some code is not vectorised, and Why has the reason", step.name)
        }
        false => format!("{}: size {} to {}", step.name, step.size_before, step.size_after),
    };
    html! {
        <div id={format!("step-{index}")} class={classes!("option", (!step.changed).then_some("idle"))} role="option"
            aria-selected={selected.to_string()} data-step={step.name.clone()}
            {title}>
            <span class="name">{&step.pass}<small>{&step.name[step.pass.len()..]}</small></span>
            {" "}
            for (word, style) in tags { <span class={classes!("badge", *style)}>{*word}</span>{" "} }
            <span class={classes!("delta", trend)}>{delta}</span>
        </div>
    }
}
