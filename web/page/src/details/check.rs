//! The refinement checker's verdicts: on the function's steps, and on the input's `@src` and `@tgt` pairs.

use passlens_protocol::{Level, Remark, Verdict};
use yew::prelude::*;

use super::{activity, note};
use crate::inquiries;
use crate::state::Checked;
use crate::store::{Store, use_store};

#[component]
pub fn Check() -> Html {
    let store = use_store();
    let changed = store.trace.steps.iter().filter(|step| step.changed && step.level == Level::Ir);
    let all: Vec<String> = changed.map(|step| step.name.clone()).collect();
    let this: Vec<String> = all.iter().filter(|&step| *step == store.step.step).cloned().collect();
    let button = |caption: &'static str, steps: Vec<String>| {
        let disabled = steps.is_empty() || store.is_stale();
        html! { <button {disabled} onclick={store.handler(move |store, _| inquiries::check_steps(store, steps.clone()))}>{caption}</button> }
    };
    html! {
        <>
            for (source, verdict) in &store.findings.pairs { {pair(source, verdict)} }
            <div class="actions">
                {button("Check this step", this)}
                {button("Check all steps", all)}
                if store.findings.activity.is_some() { {activity(&store)} } else { {tally(&store)} }
            </div>
            if let Some(checked) = store.checked(&store.step.step) {
                {step(&store, checked)}
            } else if store.findings.pairs.is_empty() {
                {note("A solver in your browser tries to prove that a step on IR adds no behaviour, for any input. \
                       To check a rewrite of your own, paste it as @src and @tgt.")}
            }
        </>
    }
}

fn tally(store: &Store) -> Html {
    let checked = store.findings.steps.iter().filter(|checked| checked.function == store.trace.function);
    let count = |word: &str| format!("{} {word}", checked.clone().filter(|checked| checked.badge().0 == word).count());
    html! { if checked.clone().count() > 1 { <span class="muted" role="status">{["proved", "unknown", "refuted"].map(count).join(", ")}</span> } }
}

fn step(store: &Store, checked: &Checked) -> Html {
    html! {
        <>
            {verdict(&checked.step, &checked.verdict, "For every input, what comes after does only what the code before could do.")}
            if let Some((rewrite, rule)) = checked.culprit.clone() {
                <p>
                    {format!("The fault is in rewrite {rewrite}, by the rule ")}
                    <button class="link" onclick={store.look(move |view| view.rewrite = Some(rewrite))}>{rule}</button>{"."}
                </p>
            }
        </>
    }
}

fn pair(source: &str, result: &Verdict) -> Html {
    let title = format!("@{source} ⇒ @{}", source.replacen("src", "tgt", 1));
    html! {
        <>
            {verdict(&title, result, "For every input, the target does only what the source could do.")}
            if let Verdict::Refuted(example) = result {
                <h2>{"Source"}</h2>{values(&example.before)}
                <h2>{"Target"}</h2>{values(&example.after)}
            }
        </>
    }
}

fn verdict(title: &str, verdict: &Verdict, if_proved: &str) -> Html {
    let (word, style) = Checked::badge_of(verdict);
    let reason = match verdict {
        Verdict::Proved => if_proved,
        Verdict::Refuted(example) => &example.reason,
        Verdict::Unknown(reason) => reason,
    };
    html! {
        <>
            <p class="verdict"><span class={classes!("badge", style)}>{word}</span>{" "}<span><b>{title}</b>{" "}{reason}</span></p>
            if let Verdict::Refuted(example) = verdict {
                if !example.inputs.is_empty() { <pre class="output">{example.inputs.join("\n")}</pre> }
            }
        </>
    }
}

fn values(remarks: &[Remark]) -> Html {
    html! {
        <div class="values">
            for remark in remarks {
                <code>{&remark.code}</code>
                <code class={classes!("note", remark.alarming.then_some("bad"))}>{&remark.note}</code>
            }
        </div>
    }
}
