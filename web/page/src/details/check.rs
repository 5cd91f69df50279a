//! The refinement checker's verdicts: on the two sides on show, and on the input's `@src` and `@tgt` pairs.

use passlens_protocol::{Remark, Showing, Verdict};
use yew::prelude::*;

use super::{activity, note};
use crate::inquiries;
use crate::state::{Checked, Outcome};
use crate::store::{Store, reads, use_store};
use crate::widgets::with_code;

#[component]
pub fn Check() -> Html {
    let store = use_store(reads!(trace, step, findings, contents, is_stale()));
    let button = |caption: &'static str, is_possible: bool, check: fn(&Store)| {
        let disabled = !is_possible || store.is_stale();
        html! { <button {disabled} onclick={store.handler(move |store, _| check(store))}>{caption}</button> }
    };
    let shows_ir = store.own_ir_steps().any(|step| step.name == store.step.step);
    let is_idle = store.findings.activity.is_none();
    html! {
        <>
            for (source, verdict) in &store.findings.pairs { {pair(source, verdict)} }
            <div class="actions">
                {button("Check this step", shows_ir, inquiries::check_shown)}
                {button("Check all steps", store.own_ir_steps().any(|step| step.changed), inquiries::check_all)}
                if is_idle && !store.unchecked_pairs().is_empty() { {button("Check the pairs", true, inquiries::check_pairs)} }
                if is_idle { {tally(&store)} } else { {activity(&store)} }
            </div>
            if let Some(checked) = store.checked_sides() {
                {sides(&store, checked)}
            } else if store.findings.pairs.is_empty() {
                {note(invitation(&store.step.showing))}
            }
        </>
    }
}

fn invitation(showing: &Showing) -> &'static str {
    match showing {
        Showing::Step => {
            "A solver in your browser tries to prove that a step on IR adds no behaviour, for any input. \
             To check a rewrite of your own, paste it as @src and @tgt."
        }
        Showing::Rewrite(_) => "The check covers the two sides on show: this one rewrite.",
        Showing::Since(_) => "The check covers the two sides on show: all the steps between them, as one change.",
        Showing::Rivals => "Neither configuration has to refine the other. \"Check all steps\" checks those of A.",
    }
}

fn tally(store: &Store) -> Html {
    let checked: Vec<_> = store.own_ir_steps().filter_map(|step| store.checked(&step.name)).collect();
    let count = |outcome: Outcome| {
        format!("{} {}", checked.iter().filter(|checked| checked.outcome() == outcome).count(), outcome.badge().0)
    };
    let subject = if store.step.showing == Showing::Rivals { "Steps of A" } else { "Single steps" };
    html! {
        if checked.len() > 1 {
            <span class="muted" role="status">{subject}{": "}{[Outcome::Proved, Outcome::Unknown, Outcome::Refuted].map(count).join(", ")}</span>
        }
    }
}

fn sides(store: &Store, checked: &Checked) -> Html {
    let step = &checked.step;
    let title = match &checked.showing {
        Showing::Step => step.clone(),
        Showing::Rewrite(rewrite) => format!("Rewrite {rewrite} of {step}"),
        Showing::Since(from) => format!("After {from} ⇒ after {step}"),
        Showing::Rivals => format!("A against B, after {step}"),
    };
    html! {
        <>
            {verdict(&title, &checked.verdict, "For every input, what comes after does only what the code before could do.")}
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
    let (word, style) = Outcome::of(verdict).badge();
    let reason = match verdict {
        Verdict::Proved => if_proved,
        Verdict::Refuted(example) => &example.reason,
        Verdict::Unknown(reason) => reason,
    };
    html! {
        <>
            <p class="verdict"><span class={classes!("badge", style)}>{word}</span>{" "}<span><b>{title}</b>{" "}{with_code(reason)}</span></p>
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
