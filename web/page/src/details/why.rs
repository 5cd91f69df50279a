//! What the pass is for, the rules that it fired, and what it declined to do.

use passlens_protocol::{Compiler, Configuration, Declined, Firing, Level, Question, Settings, Showing, Side, Step};
use web_sys::Element;
use yew::prelude::*;

use super::verdicts::Verdicts;
use crate::state::Action;
use crate::store::{Store, reads, use_store, use_watch};
use crate::widgets::{Icon, Sentinel, icon_button, with_code};

/// How many rewrites are listed at once. The list moves along with the selected one.
const PAGE: usize = 40;
/// Only so many of them are drawn until the reader scrolls to the last.
const FIRST_SIGHT: usize = 8;

#[component]
pub fn Why() -> Html {
    let store = use_store(reads!(step, trace, view.rewrite, settings, catalogue, contents.is_log, tried));
    let list = use_node_ref();
    use_effect_with((list.clone(), store.step.showing.clone()), |(list, _)| _ = reveal_chosen(list));
    let is_scrolled = use_state_eq(|| false);
    let setter = is_scrolled.setter();
    use_watch(reads!(step.step), Callback::from(move |_| setter.set(false)));
    let drawn = if *is_scrolled || chosen(&store).is_some() { PAGE } else { FIRST_SIGHT };
    let sentinel = |count: usize| html! { if drawn < count.min(PAGE) { <Sentinel onseen={is_scrolled.setter()} /> } };
    let Some(step) = store.trace.steps.iter().find(|step| step.name == store.step.step) else { return Html::default() };
    let reasons = &store.step.reasons;
    let first = chosen(&store).map_or(0, |rewrite| (rewrite as usize - 1) / PAGE * PAGE);
    html! {
        <div class="why">
            if !store.shell().embedded() { {switched_off(&store)} }
            if !reasons.fired.is_empty() || !reasons.declined.is_empty() || !reasons.verdicts.is_empty() || store.tried.is_some() {
                <div class="doings">
                    <Verdicts />
                    if !reasons.fired.is_empty() {
                        {stepper(&store, reasons.fired.len() as u32)}
                        <ol ref={list} class="entries">
                            for (firing, number) in reasons.fired.iter().zip(1..).skip(first).take(drawn) { {rewrite(&store, step, firing, number)} }
                        </ol>
                        {sentinel(reasons.fired.len())}
                        {rest(&store, first + PAGE, reasons.fired.len())}
                    }
                    if !reasons.declined.is_empty() {
                        {declined(&store, &reasons.declined, drawn)}
                        {sentinel(reasons.declined.len())}
                    }
                </div>
            }
            <div class="about">
                if !step.changed && reasons.note.is_none() { <p class="prose muted">{"It changed nothing in this function."}</p> }
                if let Some(pass) = store.pass(&step.pass) { <p class="prose">{with_code(&pass.explanation)}</p> }
                if !store.shell().embedded() && step.only_in != Some(Configuration::Rival) { {actions(&store, step)} }
            </div>
        </div>
    }
}

fn declined(store: &Store, all: &[Declined], drawn: usize) -> Html {
    html! {
        <>
            <h2>{"Declined"}</h2>
            <ul class="entries">
                for declined in all.iter().take(drawn) {
                    <li onmouseenter={hover(store, &declined.lines)} onmouseleave={hover(store, &[])}>
                        <span class="entry">{with_code(&declined.reason)}{quoted_input(store, &declined.lines)}</span>
                    </li>
                }
            </ul>
            if all.len() > PAGE { <p class="muted">{format!("And {} more.", all.len() - PAGE)}</p> }
        </>
    }
}

/// The rewrite that was asked for. Two configurations are only ever compared by whole steps.
fn chosen(store: &Store) -> Option<u32> {
    let exists = |&rewrite: &u32| rewrite as usize <= store.step.reasons.fired.len();
    store.view.rewrite.filter(exists).filter(|_| store.step.showing != Showing::Rivals)
}

/// Scrolls the details, and never the page around them.
fn reveal_chosen(list: &NodeRef) -> Option<()> {
    const STEPPER_HEIGHT: f64 = 32.0;
    let entry = list.cast::<Element>()?.query_selector("[aria-pressed=true]").ok()??;
    let scroller = entry.closest(".detail").ok()??;
    let own = entry.get_bounding_client_rect();
    let room = scroller.get_bounding_client_rect();
    let distance = (own.bottom() - room.bottom()).max(0.0).min(own.top() - room.top() - STEPPER_HEIGHT);
    scroller.set_scroll_top(scroller.scroll_top() + distance.ceil() as i32);
    Some(())
}

fn rest(store: &Store, listed: usize, count: usize) -> Html {
    let onclick = store.look(move |view| view.rewrite = Some(listed as u32 + 1));
    let disabled = store.step.showing == Showing::Rivals;
    html! { if listed < count { <p><button class="link" {disabled} {onclick}>{format!("And {} more", count - listed)}</button></p> } }
}

/// A rule or a pass that is off leaves the list, and this is the way back.
fn switched_off(store: &Store) -> Html {
    let entry = |name: &String| {
        let restored = name.clone();
        let onclick = store.configure(move |settings| {
            settings.disabled_passes.retain(|other| *other != restored);
            settings.disabled_rules.retain(|other| *other != restored);
        });
        html! { <span><code>{name}</code>{" is off. "}<button class="link" aria-label={format!("Undo: switch {name} on")} {onclick}>{"Undo"}</button></span> }
    };
    let names: Vec<_> = store.settings.disabled_passes.iter().chain(&store.settings.disabled_rules).collect();
    html! { if !names.is_empty() { <p class="switched-off">{for names.into_iter().map(entry)}</p> } }
}

fn stepper(store: &Store, count: u32) -> Html {
    let current = chosen(store);
    let previous = current.map_or(Some(count), |rewrite| Some(rewrite - 1).filter(|&rewrite| rewrite > 0));
    let next = Some(current.map_or(1, |rewrite| rewrite + 1)).filter(|&rewrite| rewrite <= count);
    html! {
        <div class="stepper">
            <h2>{match current {
                Some(rewrite) => format!("Rewrite {rewrite} of {count}"),
                None if count == 1 => "1 rewrite".to_owned(),
                None => format!("{count} rewrites"),
            }}</h2>
            if store.step.showing != Showing::Rivals {
                {icon_button(Icon::Left, "Previous rewrite", store.look(move |view| view.rewrite = previous))}
                {icon_button(Icon::Right, "Next rewrite", store.look(move |view| view.rewrite = next))}
            }
            if current.is_some() { <button class="link" onclick={store.look(|view| view.rewrite = None)}>{"Show the whole pass"}</button> }
        </div>
    }
}

fn rewrite(store: &Store, step: &Step, firing: &Firing, number: u32) -> Html {
    let is_current = chosen(store) == Some(number);
    let rule = firing.rule.clone();
    let switch_off = store.configure(move |settings| settings.disabled_rules.push(rule.clone()));
    let is_own = step.only_in != Some(Configuration::Rival);
    let content = html! {
        <>
            <code class="subject" title={firing.subject.clone()}>{&firing.subject}</code>{" "}
            <span>
                <b>{&firing.rule}</b>{" "}
                if firing.unsound { <span class="badge bad">{"unsound"}</span>{" "} }
                <code>{&firing.identity}</code>
                if is_current { {quoted_input(store, &firing.lines)} }
            </span>
        </>
    };
    html! {
        <li onmouseenter={hover(store, &firing.lines)} onmouseleave={hover(store, &[])}>
            if store.step.showing == Showing::Rivals {
                <span class="entry firing">{content}</span>
            } else {
                <button class="entry firing" aria-pressed={is_current.to_string()} title="Show only this rewrite"
                    onclick={store.look(move |view| view.rewrite = (!is_current).then_some(number))}>{content}</button>
            }
            if is_own && !firing.required && !store.shell().embedded() {
                {icon_button(Icon::Close, format!("Switch {} off", firing.rule), switch_off)}
            }
        </li>
    }
}

pub(super) fn hover(store: &Store, lines: &[u32]) -> Callback<MouseEvent> {
    let lines = lines.to_vec();
    store.on(move |_| Action::Hover(lines.clone()))
}

/// The input's instructions that something is about.
pub(super) fn quoted_input(store: &Store, lines: &[u32]) -> Html {
    const MAX_QUOTED: usize = 4;
    let quote = |&number: &u32| {
        let text = store.editor().line(number)?;
        Some(html! { <code class="quoted">{format!("{number}: {}", text.trim())}</code> })
    };
    lines.iter().take(MAX_QUOTED).filter_map(quote).collect()
}

fn actions(store: &Store, step: &Step) -> Html {
    let mut without = store.settings.clone();
    without.disabled_passes.push(step.pass.clone());
    let rival = without.clone();
    let name = step.name.clone();
    let open = store.handler(|store, _| {
        let function = store.trace.function.clone();
        let step = store.step.step.clone();
        store.ask(Question::Module { function, step, side: Side::After }, |store, ir: String| {
            let mut link = store.parameters_for_ir();
            if store.contents.is_log_of_input {
                (link.settings.compiler, link.settings.flags, link.rival) = (Compiler::Passlens, None, None);
            }
            link.view.function = Some(store.trace.function.clone());
            (link.view.step, link.view.from, link.view.rewrite) = (None, None, None);
            store.visit(&ir, link);
        });
    });
    html! {
        <div class="actions">
            if store.pass(&step.pass).is_some_and(|pass| pass.optional) {
                <button onclick={store.configure(move |settings: &mut Settings| *settings = without.clone())}>{"Switch the pass off"}</button>
                <button onclick={store.on(move |_| Action::Compare(Some(rival.clone())))}>{"Compare without it"}</button>
            }
            if store.step.showing != Showing::Rivals {
                <button title="Keep this result on the left while you pick other steps"
                    onclick={store.look(move |view| (view.from, view.rewrite) = (Some(name.clone()), None))}>{"Diff from here"}</button>
            }
            if step.level == Level::Ir { <button onclick={open}>{if store.step.showing == Showing::Rivals { "Open A as input" } else { "Open as input" }}</button> }
        </div>
    }
}
