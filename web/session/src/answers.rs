//! Answers a page's questions about the function on show.

use std::collections::HashMap;

use passlens_ir::Order;
use passlens_protocol::{Answer, Change, Question, RecordedStep, Recording, Side, View};

use crate::session::{Session, Shown};
use crate::trace::{Trace, find_step};
use crate::{compiled, diff, glossary, history, text};

const GONE: &str = "That step is gone.";

/// Parts of the names of passes, ours and LLVM's, whose result need not refine a function that is taken alone.
const WHOLE_PROGRAM_PASSES: &[&str] =
    &["inline", "ipsccp", "global", "attr", "deadarg", "promotion", "calledvalue", "constantmerge", "retarget"];

pub fn answer(session: &mut Session, question: Question) -> Result<Answer, String> {
    let shown = session.shown.as_mut().ok_or("There is no function to show yet.");
    Ok(match question {
        Question::Catalogue => Answer::Catalogue(compiled::catalogue()),
        Question::History(lines) => Answer::History(history::of_lines(shown?, &session.input, &lines)),
        Question::Extract => Answer::Text(text::extract(&session.input, &shown?.function)),
        Question::Recording => Answer::Recording(record(shown?)),
        Question::Module { function, step, side } => {
            let trace = &mut shown?.trace;
            let index = find_step(&trace.steps(&function), &step).ok_or(GONE)?;
            Answer::Text(trace.module(&function, index, None, side)?)
        }
        Question::Change { function, step, rewrite } => {
            Answer::Change(change(&mut *shown?.trace, &function, &step, rewrite)?)
        }
        Question::Timeline => Answer::Timeline(timeline(shown?)),
        Question::Explain { step, side, word } => {
            let shown = shown?;
            let index = find_step(&shown.steps, &step).ok_or(GONE)?;
            let facts = shown.trace.facts(&shown.function, index, side, &word);
            let meaning = glossary::explain(&word.text).map(String::from);
            Answer::Lines(if facts.is_empty() { meaning.into_iter().collect() } else { facts })
        }
    })
}

fn change(trace: &mut dyn Trace, function: &str, step: &str, rewrite: Option<u32>) -> Result<Change, String> {
    let steps = trace.steps(function);
    let index = find_step(&steps, step).ok_or(GONE)?;
    let pass = steps[index].pass.to_lowercase().replace('-', "");
    if WHOLE_PROGRAM_PASSES.iter().any(|part| pass.contains(part)) {
        return Err(
            "This pass relies on the rest of the module, and the checker sees one function. Run can test it.".into()
        );
    }
    Ok(Change {
        before: trace.module(function, index, rewrite, Side::Before)?,
        after: trace.module(function, index, rewrite, Side::After)?,
        rules: trace.reasons(function, index).fired.into_iter().map(|firing| firing.rule).collect(),
    })
}

fn timeline(shown: &mut Shown) -> Vec<(String, String)> {
    let moments = shown.trace.timeline(&shown.function);
    let mut steps = HashMap::new();
    let name = |(function, index): (String, usize)| {
        let step = steps.entry(function.clone()).or_insert_with(|| shown.trace.steps(&function))[index].name.clone();
        (function, step)
    };
    moments.into_iter().map(name).collect()
}

fn record(shown: &mut Shown) -> Recording {
    let changed: Vec<String> = shown.steps.iter().filter(|step| step.changed).map(|step| step.name.clone()).collect();
    let views = changed.into_iter().filter_map(|step| shown.step_view(&View { step: Some(step), ..View::default() }));
    let steps = views
        .map(|view| {
            let mut rules: Vec<String> =
                view.reasons.fired.iter().map(|firing| format!("{}: {}", firing.rule, firing.identity)).collect();
            rules.order();
            rules.dedup();
            RecordedStep { patch: diff::patch(&view), name: view.step, rules }
        })
        .collect();
    let caveats = shown.trace.contents().caveats.into_iter();
    let caveats =
        caveats.map(|caveat| caveat.help.iter().fold(caveat.message, |text, help| text + "; " + help)).collect();
    Recording { function: shown.function.clone(), steps, assembly: shown.trace.assembly(&shown.function).text, caveats }
}
