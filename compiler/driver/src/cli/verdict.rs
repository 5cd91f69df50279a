//! A vectoriser's verdict as lines of text, and as JSON.

use passlens::{Dialect, Mark, Remedy, Verdict, Width};
use serde_json::{Value, json};

/// What follows the summary.
pub struct Note<'a> {
    pub opening: &'static str,
    pub text: String,
    /// Empty if it is about the whole loop.
    pub lines: &'a [u32],
}

pub fn notes(verdict: &Verdict, dialect: Dialect, with_costs: bool) -> Vec<Note<'_>> {
    let mut notes = Vec::new();
    for (opening, marks) in [("", &verdict.culprits), ("run-time check: ", &verdict.checks)] {
        notes.extend(marks.iter().map(|mark| Note { opening, text: mark.text.clone(), lines: &mark.lines }));
    }
    if with_costs && !verdict.widths.is_empty() {
        let cost = |width: &Width| {
            let mark = if width.is_chosen { " (chosen)" } else { "" };
            format!("{} at width {}{mark}", width.cost_per_lane(), width.lanes)
        };
        let text = verdict.widths.iter().map(cost).collect::<Vec<_>>().join(", ");
        let opening = if verdict.is_loop { "cost per iteration: " } else { "cost per lane: " };
        notes.push(Note { opening, text, lines: &[] });
    }
    for remedy in &verdict.remedies {
        let text = remedy.caution().iter().fold(remedy.advice(dialect), |advice, caution| advice + " " + caution);
        let opening = if verdict.is_vectorized { "to do better: " } else { "to change that: " };
        notes.push(Note { opening, text, lines: &[] });
    }
    notes
}

pub fn json(verdict: &Verdict, dialect: Dialect) -> Value {
    let marks =
        |marks: &[Mark]| -> Value { marks.iter().map(|it| json!({ "text": it.text, "lines": it.lines })).collect() };
    let remedy = |it: &Remedy| json!({ "advice": it.advice(dialect), "caution": it.caution() });
    let width = |it: &Width| json!({ "lanes": it.lanes, "cost": it.cost, "chosen": it.is_chosen });
    json!({
        "lines": verdict.lines,
        "isLoop": verdict.is_loop,
        "vectorized": verdict.is_vectorized,
        "summary": verdict.summary,
        "culprits": marks(&verdict.culprits),
        "remedies": verdict.remedies.iter().map(remedy).collect::<Value>(),
        "widths": verdict.widths.iter().map(width).collect::<Value>(),
        "checks": marks(&verdict.checks),
    })
}
