//! Turns what a pass logged into remarks.

use passlens_ir::{GlobalId, HashMap, Module, Symbol};
use passlens_opt::{Event, Outcome};

use super::{Report, Reporter};
use crate::{Verdict, positions};

/// Something that a pass did, or declined to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    pub pass: &'static str,
    pub function: Option<String>,
    pub is_done: bool,
    pub message: String,
    /// Lines of the input, the main one first.
    pub lines: Vec<u32>,
    pub verdict: Option<Verdict>,
    /// Where debug info says that those lines and the verdict's are in the source, as in `sum.c:12:5`.
    pub positions: Vec<(u32, String)>,
}

impl Reporter<'_> {
    /// `function` is that of the events that name none.
    pub(super) fn remark_on(
        &self,
        pass: &'static str,
        events: Vec<Event>,
        module: &Module,
        function: Option<GlobalId>,
    ) {
        // A verdict says more of its loop than the rules do.
        let explains = events.iter().any(|event| matches!(&event.outcome, Outcome::Explained(_)));
        let mut remarks = Vec::new();
        for Event { outcome, origin, subject, .. } in events {
            let function = subject.or(function);
            let (is_done, message, verdict) = match outcome {
                Outcome::Fired(_) if explains => continue,
                Outcome::Fired(rule) => (true, format!("{}: {}", rule.name, rule.identity), None),
                Outcome::Declined(reason) => (false, self.placed(reason), None),
                Outcome::Explained(it) => (
                    it.is_vectorized,
                    it.summary.clone(),
                    function.map(|id| Verdict::new(*it, pass, origin, module, id)),
                ),
            };
            let lines = module.ctx.origin_lines(origin).to_vec();
            let marks = verdict.iter().flat_map(|verdict| verdict.culprits.iter().chain(&verdict.checks));
            let mentioned = lines.iter().chain(marks.flat_map(|mark| &mark.lines));
            let positions = mentioned.filter_map(|&line| Some((line, self.position(line)?.clone()))).collect();
            let function = function.map(|id| module.name_of(id).into_owned());
            remarks.push(Remark { pass, function, is_done, message, lines, verdict, positions });
        }
        remarks.dedup();
        remarks.into_iter().for_each(|remark| (self.send)(Report::Remark(Box::new(remark))));
    }

    /// A reason may blame another line of the IR.
    fn placed(&self, reason: String) -> String {
        let placed = reason.split_once(" on line ").and_then(|(start, rest)| {
            let end = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
            Some(format!("{start} at {}{end}", self.position(rest.strip_suffix(end)?.parse().ok()?)?))
        });
        placed.unwrap_or(reason)
    }

    fn position(&self, line: u32) -> Option<&String> {
        self.positions.get_or_init(|| all_positions(&self.input)).get(&line)
    }
}

fn all_positions(input: &Module) -> HashMap<u32, String> {
    let ctx = &input.ctx;
    let mut all = HashMap::default();
    for id in input.definitions() {
        let body = input.body(id);
        let insts = body.all_insts().map(|inst| (body[inst].origin, &body[inst].metadata));
        for (origin, metadata) in insts.chain([(input[id].origin, &input[id].metadata)]) {
            if let Some(position) = metadata.get(Symbol::DBG).and_then(|location| positions::describe(ctx, location)) {
                all.entry(ctx.origin_line(origin)).or_insert(position);
            }
        }
    }
    all
}
