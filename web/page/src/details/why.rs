//! What the pass is for, the rules that it fired, and what it declined to do.

use passlens_protocol::{Firing, Level, Question, Settings, Side, Step};
use yew::prelude::*;

use crate::state::Action;
use crate::store::{Store, use_store};
use crate::widgets::{Icon, icon_button, with_code};

/// How many rewrites are listed at once. The list moves along with the selected one.
const PAGE: usize = 40;

#[component]
pub fn Why() -> Html {
    let store = use_store();
    let Some(step) = store.trace.steps.iter().find(|step| step.name == store.step.step) else { return Html::default() };
    let reasons = &store.step.reasons;
    let first = store.view.rewrite.map_or(0, |rewrite| (rewrite as usize - 1) / PAGE * PAGE);
    html! {
        <>
            if let Some(pass) = store.pass(&step.pass) { <p class="prose">{with_code(&pass.explanation)}</p> }
            if let Some(note) = &reasons.note { <p class="prose">{note}</p> }
            if !step.changed { <p class="prose muted">{"It changed nothing in this function."}</p> }
            if !reasons.fired.is_empty() {
                {stepper(&store, reasons.fired.len() as u32)}
                <ol class="entries">
                    for (firing, number) in reasons.fired.iter().zip(1..).skip(first).take(PAGE) { {rewrite(&store, firing, number)} }
                </ol>
            }
            if !reasons.declined.is_empty() {
                <h2>{"Declined"}</h2>
                <ul class="entries">
                    for declined in reasons.declined.iter().take(PAGE) {
                        <li onmouseenter={hover(&store, &declined.lines)} onmouseleave={hover(&store, &[])}>
                            <span class="entry">{with_code(&declined.reason)}{quoted_input(&store, &declined.lines)}</span>
                        </li>
                    }
                </ul>
            }
            if !store.shell.embedded() { {actions(&store, step)} }
        </>
    }
}

fn stepper(store: &Store, count: u32) -> Html {
    let current = store.view.rewrite;
    let previous = current.map_or(Some(count), |rewrite| Some(rewrite - 1).filter(|&rewrite| rewrite > 0));
    let next = Some(current.map_or(1, |rewrite| rewrite + 1)).filter(|&rewrite| rewrite <= count);
    html! {
        <div class="stepper">
            <h2>{match current {
                Some(rewrite) => format!("Rewrite {rewrite} of {count}"),
                None if count == 1 => "1 rewrite".to_owned(),
                None => format!("{count} rewrites"),
            }}</h2>
            {icon_button(Icon::Left, "Previous rewrite", store.look(move |view| view.rewrite = previous))}
            {icon_button(Icon::Right, "Next rewrite", store.look(move |view| view.rewrite = next))}
            if current.is_some() { <button class="link" onclick={store.look(|view| view.rewrite = None)}>{"Show the whole pass"}</button> }
        </div>
    }
}

fn rewrite(store: &Store, firing: &Firing, number: u32) -> Html {
    let is_current = store.view.rewrite == Some(number);
    let rule = firing.rule.clone();
    let switch_off = store.configure(move |settings| settings.disabled_rules.push(rule.clone()));
    html! {
        <li onmouseenter={hover(store, &firing.lines)} onmouseleave={hover(store, &[])}>
            <button class="entry" aria-pressed={is_current.to_string()} title="Show only this rewrite"
                onclick={store.look(move |view| view.rewrite = (!is_current).then_some(number))}>
                <b>{&firing.rule}</b>{" "}
                if firing.unsound { <span class="badge bad">{"unsound"}</span>{" "} }
                <code>{&firing.identity}</code>
                if is_current { {quoted_input(store, &firing.lines)} }
            </button>
            if !store.shell.embedded() { {icon_button(Icon::Close, format!("Switch {} off", firing.rule), switch_off)} }
        </li>
    }
}

fn hover(store: &Store, lines: &[u32]) -> Callback<MouseEvent> {
    let lines = lines.to_vec();
    store.on(move |_| Action::Hover(lines.clone()))
}

/// The input's instructions that something is about.
fn quoted_input(store: &Store, lines: &[u32]) -> Html {
    const MAX_QUOTED: usize = 4;
    let quote = |&number: &u32| {
        let text = store.input.lines().nth(number.checked_sub(1)? as usize)?;
        Some(html! { <code class="quoted">{format!("{number}: {}", text.trim())}</code> })
    };
    lines.iter().take(MAX_QUOTED).filter_map(quote).collect()
}

fn actions(store: &Store, step: &Step) -> Html {
    let mut without = store.settings.clone();
    without.disabled_passes.push(step.pass.clone());
    let (rival, name) = (without.clone(), step.name.clone());
    let open = store.handler(|store, _| {
        let (function, step) = (store.trace.function.clone(), store.step.step.clone());
        store.ask(Question::Module { function, step, side: Side::After }, |store, ir: String| {
            let mut link = store.parameters();
            link.view.function = Some(store.trace.function.clone());
            (link.view.step, link.view.from, link.view.rewrite) = (None, None, None);
            store.shell.site().inspect(|site| site.visit(&ir, &link.parameters()));
        });
    });
    html! {
        <div class="actions">
            if store.pass(&step.pass).is_some_and(|pass| pass.optional) {
                <button onclick={store.configure(move |settings: &mut Settings| *settings = without.clone())}>{"Switch the pass off"}</button>
                <button onclick={store.on(move |_| Action::Compare(Some(rival.clone())))}>{"Compare without it"}</button>
            }
            <button title="Keep this result on the left while you pick other steps"
                onclick={store.look(move |view| view.from = Some(name.clone()))}>{"Diff from here"}</button>
            if step.level == Level::Ir { <button onclick={open}>{"Open as input"}</button> }
        </div>
    }
}
