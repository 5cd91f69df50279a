//! Browses what LLVM's tools print under `-print-after-all`, `-print-before-all` and `-print-changed`.

mod adapter;
mod index;
mod splice;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use passlens_protocol::{Chunk, Contents, Diagnostic, Level, Reasons, Severity, Side, Step};

use crate::code::Code;
use crate::names;
use crate::trace::{Trace, step_name};
use index::{Dump, Form};
use splice::Blocks;

/// A log may open with a command line or warnings, but not with this much of them.
const MAX_PREAMBLE_BYTES: usize = 64 << 10;

/// One dump that was pasted with its heading is just IR.
pub fn is_log(text: &str) -> bool {
    index::has_heading(&text[..text.floor_char_boundary(MAX_PREAMBLE_BYTES)])
        && memchr::memmem::find_iter(text.as_bytes(), "*** IR ").nth(1).is_some()
}

pub fn open(text: Rc<String>) -> Result<Box<dyn Trace>, Vec<Diagnostic>> {
    let functions = index::index(&text);
    if functions.is_empty() {
        let message = "This is a log of LLVM's passes, but it holds no dump of a function.";
        return Err(vec![Diagnostic::general(Severity::Error, message.to_owned())]);
    }
    Ok(Box::new(Log { text, functions }))
}

struct Log {
    text: Rc<String>,
    functions: IndexMap<String, Vec<Dump>>,
}

/// A pass's run, as indices of dumps. A side is missing where the log starts or ends.
#[derive(Clone, Copy)]
struct Run {
    named_by: usize,
    before: Option<usize>,
    after: Option<usize>,
}

impl Log {
    fn dumps(&self, function: &str) -> &[Dump] {
        self.functions.get(function).map_or(&[], Vec::as_slice)
    }

    fn runs(&self, function: &str) -> Vec<Run> {
        let dumps = self.dumps(function);
        let pass = |dump: &Dump| &self.text[dump.pass.clone()];
        let run = |(index, dump): (usize, &Dump)| {
            let next = dumps.get(index + 1);
            if !dump.is_before {
                let is_start = pass(dump) == "Start" && next.is_some();
                return (!is_start).then(|| Run { named_by: index, before: index.checked_sub(1), after: Some(index) });
            }
            // Without an "after" of its own, a pass's result is what the next pass starts from.
            let has_after = next.is_some_and(|next| !next.is_before && pass(next) == pass(dump));
            (!has_after).then(|| Run { named_by: index, before: Some(index), after: next.map(|_| index + 1) })
        };
        dumps.iter().enumerate().filter_map(run).collect()
    }

    /// The function as of a dump: the last whole one, with the later dumps of its loops spliced in.
    fn state(&self, function: &str, index: usize) -> State<'_> {
        let dumps = &self.dumps(function)[..=index];
        let whole = dumps.iter().rposition(|dump| matches!(dump.form, Form::Function | Form::Machine)).unwrap_or(0);
        let mut state = State::default();
        for dump in &dumps[whole..] {
            state.apply(&self.text, dump);
        }
        state
    }

    fn states(&self, function: &str, step: usize) -> (State<'_>, State<'_>) {
        let run = self.runs(function)[step];
        let state = |side: Option<usize>| self.state(function, side.unwrap_or(run.named_by));
        (state(run.before), state(run.after))
    }
}

#[derive(Default)]
struct State<'a> {
    level: Level,
    whole: &'a str,
    section: &'a str,
    /// Present once a loop's dump has changed `whole`.
    spliced: Option<Blocks<'a>>,
    size: u32,
}

impl<'a> State<'a> {
    /// Moves on to a dump, and tells whether the code changed.
    fn apply(&mut self, log: &'a str, dump: &Dump) -> bool {
        let code = &log[dump.code.clone()];
        match dump.form {
            Form::Omitted => false,
            Form::Loop => {
                let blocks = self.spliced.get_or_insert_with(|| Blocks::new(self.whole, false));
                let changed = blocks.apply(code);
                if changed && !blocks.is_partial {
                    self.size = blocks.size();
                }
                changed
            }
            Form::Function | Form::Machine => {
                let changed = match self.spliced.take() {
                    Some(blocks) => !blocks.text().lines().eq(code.lines()),
                    None => self.whole != code,
                };
                if self.whole != code {
                    self.size = instruction_count(code);
                }
                self.level = if dump.form == Form::Machine { Level::Machine } else { Level::Ir };
                (self.whole, self.section) = (code, &log[dump.section.clone()]);
                changed
            }
        }
    }

    fn partial(&self) -> Option<&Blocks<'a>> {
        self.spliced.as_ref().filter(|blocks| blocks.is_partial)
    }

    fn text(&self) -> String {
        self.spliced.as_ref().map_or_else(|| self.whole.to_owned(), Blocks::text)
    }

    /// Beside a loop on its own, only the same blocks are worth showing.
    fn listing(&self, other: &State) -> Code {
        let text = match (other.partial(), self.partial()) {
            (Some(other), None) => {
                self.spliced.clone().unwrap_or_else(|| Blocks::new(self.whole, false)).restricted_to(other).text()
            }
            _ => self.text(),
        };
        adapter::code(self.level, text)
    }
}

fn instruction_count(code: &str) -> u32 {
    memchr::memmem::find_iter(code.as_bytes(), "\n  ").count() as u32
}

impl Trace for Log {
    fn contents(&self) -> Contents {
        Contents {
            caveats: Vec::new(),
            functions: names::describe(self.functions.keys().map(String::as_str)),
            is_log: true,
            ..Contents::default()
        }
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let message = "This is a log of LLVM's passes. The steps shown are LLVM's, not passlens's.";
        vec![Diagnostic::general(Severity::Note, message.to_owned())]
    }

    fn steps(&mut self, function: &str) -> Vec<Step> {
        let dumps = self.dumps(function);
        let mut state = State::default();
        let moments: Vec<_> =
            dumps.iter().map(|dump| (state.apply(&self.text, dump), state.size, state.level)).collect();
        let mut runs_so_far: HashMap<&str, u32> = HashMap::new();
        let step = |run: Run| {
            let pass = &self.text[dumps[run.named_by].pass.clone()];
            let count = runs_so_far.entry(pass).or_default();
            *count += 1;
            let (changed, size_after, level) = moments[run.after.unwrap_or(run.named_by)];
            Step {
                name: step_name(pass, *count),
                pass: pass.to_owned(),
                level,
                changed: changed || run.after.is_none(),
                size_before: moments[run.before.unwrap_or(run.named_by)].1,
                size_after,
                ..Step::default()
            }
        };
        self.runs(function).into_iter().map(step).collect()
    }

    fn sides(&mut self, function: &str, step: usize, _rewrite: Option<u32>) -> (Code, Code) {
        let (before, after) = self.states(function, step);
        (before.listing(&after), after.listing(&State::default()))
    }

    fn align(&self, before: &Code, after: &Code) -> Vec<Chunk> {
        adapter::align(&before.text, &after.text)
    }

    fn reasons(&mut self, function: &str, step: usize) -> Reasons {
        let run = self.runs(function)[step];
        let (before, after) = self.states(function, step);
        let note = match (run.before, run.after) {
            (None, _) => Some("The log starts after this pass, so both sides show its result."),
            (_, None) => Some("The log ends before this pass's result, so both sides show its input."),
            _ if after.partial().is_some() => {
                Some("LLVM printed only a loop, which no longer fits the last whole dump.")
            }
            _ if before.partial().is_some() => {
                Some("Only a loop was printed before this pass. Some changes may be older.")
            }
            _ => after.spliced.is_some().then_some("LLVM printed only a loop. It is shown inside the last whole dump."),
        };
        Reasons { note: note.map(String::from), ..Reasons::default() }
    }

    fn module(&mut self, function: &str, step: usize, _rewrite: Option<u32>, side: Side) -> Result<String, String> {
        let (before, after) = self.states(function, step);
        let state = if side == Side::Before { before } else { after };
        match (&state.spliced, state.level) {
            (None, Level::Ir) => Ok(state.section.trim_start().to_owned()),
            (Some(blocks), Level::Ir) if !blocks.is_partial => Ok(blocks.text()),
            _ => Err("The log has no IR for the whole function at this step.".to_owned()),
        }
    }
}
