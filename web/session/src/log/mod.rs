//! Browses what LLVM's tools print under `-print-after-all`, `-print-before-all` and `-print-changed`.
//!
//! A log is a sequence of changes to a module. [`index`] lists its events, [`course`] works out which pass did what to
//! one function, and [`assemble`] gives the module at one moment. What the log does not show is called unknown.

pub mod adapter;
mod assemble;
mod course;
mod evidence;
pub mod heading;
mod index;
mod notes;
#[cfg(test)]
mod tests;

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use passlens_ir::{HashMap, Order};
use passlens_protocol::{Chunk, Contents, Diagnostic, Level, Reasons, Severity, Side, Step};

use crate::code::Code;
use crate::names;
use crate::trace::{Trace, refuse_whole_program, step_name};
use assemble::{Moment, Purpose, REMEDY};
use course::{Course, Extent, Run};
use heading::Kind;
pub use index::CHANGES_CALLERS;
use index::{Index, Scope};

/// A log may open with a command line or warnings, but not with this much of them.
const MAX_PREAMBLE_BYTES: usize = 64 << 10;
/// How a side starts that stands in for code which the log lacks.
const NOT_SHOWN: &str = "; The log does not show the code";

/// One dump that was pasted with its heading is just IR.
pub fn is_log(text: &str) -> bool {
    let opening = &text[..text.floor_char_boundary(MAX_PREAMBLE_BYTES)];
    heading::headings(opening).next().is_some() && heading::headings(text).nth(1).is_some()
}

#[inline(never)] // Loads on first use.
pub fn open(text: Rc<String>) -> Result<Box<dyn Trace>, Vec<Diagnostic>> {
    let refusal = |message: &str, help: &str| {
        let error = Diagnostic::general(Severity::Error, message.to_owned());
        Err(vec![Diagnostic { help: Some(help.to_owned()), ..error }])
    };
    let log = Log::new(text);
    if log.index.has_diffs {
        return refusal(
            "This log holds LLVM's own diffs, which leave out signatures, attributes and the names of functions.",
            "make it with plain `-print-changed`, and passlens will show the diffs",
        );
    }
    if log.index.functions.is_empty() {
        return refusal(
            "This is a log of LLVM's passes, but it holds no dump of a function.",
            "make it with `-print-after-all`, and give `-filter-print-funcs` the mangled name",
        );
    }
    Ok(Box::new(log))
}

/// One run of a pass.
pub struct Running {
    pub pass: String,
    /// What was written to the log meanwhile.
    pub bytes: Range<usize>,
    /// It may have run on other functions too.
    pub is_shared: bool,
}

pub struct Log {
    index: Index,
    /// The function that was last asked about.
    latest: Option<(String, Rc<Course>)>,
}

impl Log {
    pub fn new(text: Rc<String>) -> Self {
        let mut index = Index::new(text);
        index.functions.retain(|_, records| records.iter().any(|record| record.dump.is_some()));
        Log { index, latest: None }
    }

    /// The offset in the log of the code that [`Trace::sides`] gives, if it was printed in one piece.
    pub fn start_of_side(&mut self, function: &str, step: usize, side: Side) -> Option<usize> {
        let course = self.course(function);
        let run = &course.runs[step];
        let state = if side == Side::Before && run.changed { run.before } else { run.after };
        course.states[state?].start()
    }

    /// `None` for a step that stands for unlisted passes.
    pub fn while_running(&mut self, function: &str, step: usize) -> Option<Running> {
        let course = self.course(function);
        let run = Some(&course.runs[step]).filter(|run| !run.is_unlisted)?;
        let events = &self.index.events;
        let heading = events.get(run.end)?;
        let start = run.event.checked_sub(1).map_or(0, |previous| events[previous].pass.end);
        let is_shared = matches!(heading.scope, Scope::Module | Scope::Cycle);
        Some(Running { pass: self.index.pass(run.event).to_owned(), bytes: start..heading.pass.start, is_shared })
    }

    fn course(&mut self, function: &str) -> Rc<Course> {
        self.latest.take_if(|(name, _)| name != function);
        self.latest.get_or_insert_with(|| (function.to_owned(), Course::of(&self.index, function).into())).1.clone()
    }

    fn moment<'a>(
        &'a self,
        function: &'a str,
        course: &'a Course,
        run: &Run,
        side: Side,
    ) -> Result<Moment<'a>, String> {
        let index = &self.index;
        let state = if side == Side::Before { run.before } else { run.after };
        let state = state.map(|state| &course.states[state]);
        if state.map_or(run.level, |state| state.level()) == Level::Machine {
            let has_ir = course.states.iter().any(|state| state.extent != Extent::Machine);
            let advice = match has_ir {
                true => "Choose a step before instruction selection.",
                false => "For the IR before it, make the log with -print-after-all.",
            };
            return Err(format!("The function is machine code at this step. {advice}"));
        }
        let state = state.ok_or_else(|| self.lack(run, side))?;
        let time = match side {
            Side::Before if index.events[run.event].kind == Kind::Before && !run.is_unlisted => run.event,
            Side::Before => run.event.saturating_sub(1),
            Side::After => run.end,
        };
        let time = if state.is_in_module(index) { time.max(state.event) } else { time };
        Ok(Moment { index, function, state, time })
    }

    fn lack(&self, run: &Run, side: Side) -> String {
        let (when, flags) = match (side, self.index.events[run.event].kind) {
            _ if self.index.is_filtered => ("at", "-print-after-all, and without -filter-passes"),
            (Side::Before, Kind::After) => ("before", "-print-before-all as well"),
            (_, Kind::Before) => ("after", "-print-after-all as well"),
            _ => ("at", "-print-after-all"),
        };
        format!("The log does not show the function {when} this pass. Make it with {flags}.")
    }

    /// As under `-print-after=instcombine`, which does not name the passes that it leaves out.
    fn prints_one_pass(&self) -> bool {
        let index = &self.index;
        let is_like_first =
            |event: usize| index.events[event].kind == index.events[0].kind && index.pass(event) == index.pass(0);
        (1..index.events.len()).all(is_like_first)
    }
}

impl Trace for Log {
    fn contents(&self) -> Contents {
        let index = &self.index;
        let all = index.functions.keys().map(String::as_str);
        let (mut shown, left_out): (Vec<&str>, Vec<&str>) = all.partition(|name| !index.is_left_out(name));
        let shows_all = shown.is_empty();
        shown.extend(left_out.into_iter().filter(|name| shows_all || index.modules_with(name).nth(1).is_some()));
        Contents { functions: names::list(shown.into_iter()), is_log: true, ..Contents::default() }
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let message = "This is a log of LLVM's passes. The steps shown are LLVM's, not passlens's.";
        vec![Diagnostic::general(Severity::Note, message.to_owned())]
    }

    fn steps(&mut self, function: &str) -> Vec<Step> {
        let course = self.course(function);
        let mut runs_so_far: HashMap<&str, u32> = HashMap::default();
        let mut size = 0;
        let step = |run: &Run| {
            let pass = if run.is_unlisted { notes::UNLISTED } else { self.index.pass(run.event) };
            let count = runs_so_far.entry(pass).or_default();
            *count += 1;
            let size_of = |side: Option<usize>| side.map(|state| course.states[state].size);
            size = size_of(run.after.or(run.before)).unwrap_or(size);
            Step {
                name: step_name(pass, *count),
                pass: pass.to_owned(),
                level: run.level,
                changed: run.changed,
                size_before: size_of(run.before).unwrap_or(size),
                size_after: size,
                is_size_unknown: run.before.is_none() || run.after.is_none() || !run.shared_with.is_empty(),
                ..Step::default()
            }
        };
        course.runs.iter().map(step).collect()
    }

    fn sides(&mut self, function: &str, step: usize, _rewrite: Option<u32>) -> (Code, Code) {
        let course = self.course(function);
        let run = &course.runs[step];
        let code = |side: Option<usize>, when: &str| match side.map(|state| &course.states[state]) {
            Some(state) => adapter::code(state.level(), state.text(&self.index)),
            None => adapter::code(run.level, &format!("{NOT_SHOWN} {when} this pass.")),
        };
        if run.changed {
            return (code(run.before, "before"), code(run.after, "after"));
        }
        let both = code(run.after, "at");
        (both.clone(), both)
    }

    fn align(&self, before: &Code, after: &Code) -> Vec<Chunk> {
        if before.text != after.text && [before, after].iter().any(|code| code.text.starts_with(NOT_SHOWN)) {
            return Vec::new();
        }
        adapter::align(&before.text, &after.text)
    }

    fn reasons(&mut self, function: &str, step: usize) -> Reasons {
        let course = self.course(function);
        let run = &course.runs[step];
        let caution = "The log prints only this pass. Any others that ran between two dumps have a share in the diff.";
        let caution = || (run.changed && self.prints_one_pass()).then(|| caution.to_owned());
        Reasons { note: notes::note(&self.index, function, &course, run).or_else(caution), ..Reasons::default() }
    }

    fn module(&mut self, function: &str, step: usize, _rewrite: Option<u32>, side: Side) -> Result<String, String> {
        let course = self.course(function);
        Ok(self.moment(function, &course, &course.runs[step], side)?.assemble(Purpose::Run)?.text)
    }

    fn change(
        &mut self,
        function: &str,
        steps: RangeInclusive<usize>,
        _rewrite: Option<u32>,
    ) -> Result<(String, String), String> {
        let course = self.course(function);
        let runs = &course.runs[steps];
        let (first, last) = (&runs[0], &runs[runs.len() - 1]);
        let before = self.moment(function, &course, first, Side::Before)?;
        let after = self.moment(function, &course, last, Side::After)?;
        if !runs.iter().any(|run| run.changed) {
            return Err("The log shows no change here, so there is nothing to check.".to_owned());
        }
        if !first.shared_with.is_empty() {
            let passes = notes::passes_in(&self.index, first);
            return Err(format!("The log does not tell apart the work of {passes}. {REMEDY}"));
        }
        let mut sharers = runs.iter().flat_map(|run| &run.shared_with);
        sharers.try_for_each(|&event| refuse_whole_program(self.index.pass(event)))?;
        let are_named = |run: &Run| !run.is_unlisted && self.index.events[run.event].kind != Kind::Filtered;
        if !runs.iter().all(are_named) || self.prints_one_pass() {
            return Err("Passes that the log leaves out may have run here. Make it with -print-after-all.".to_owned());
        }
        evidence::for_checker(&before, &after, runs.len() == 1)
    }

    /// Covers the functions of the same module, while this one is in it.
    fn timeline(&mut self, function: &str) -> Vec<(String, usize)> {
        let index = &self.index;
        let module = index.modules_with(function).next();
        let is_neighbour =
            |name: &&String| *name == function || module.is_some() && index.modules_with(name).next() == module;
        let last = index.records(function).last().map_or(0, |record| record.event);
        let mut moments: Vec<(usize, bool, usize)> = Vec::new();
        let mut steps = Vec::new();
        for name in index.functions.keys().filter(is_neighbour) {
            let course = Course::of(index, name);
            let is_complete = |side: Option<usize>| side.is_some_and(|state| course.states[state].is_complete_ir());
            for (step, run) in course.runs.iter().enumerate() {
                if run.changed && run.event <= last && run.before.is_some() && is_complete(run.after) {
                    moments.push((run.event, !run.is_unlisted, steps.len()));
                    steps.push((name.clone(), step));
                }
            }
        }
        // A pass over the module is one moment, shown in this function if it changed it.
        moments.order_by_key(|&(event, is_listed, place)| (event, is_listed, steps[place].0 != function, place));
        moments.dedup_by_key(|(event, ..)| *event);
        moments.into_iter().map(|(.., place)| steps[place].clone()).collect()
    }
}
