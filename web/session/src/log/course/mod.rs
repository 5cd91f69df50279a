//! What a log says happened to one function: the passes that ran, and the states in which it was seen between them.
//!
//! A pass is a suspect from when it runs until a dump shows its result. What differs between two dumps is the work of
//! the suspects between them, and a run has a side only where no suspect stands between it and a dump.

mod loops;

use std::ops::Range;

use passlens_ir::Order;
use passlens_protocol::Level;

use super::adapter::{self, Blocks, Comparing};
use super::heading::Kind;
use super::index::{Dump, Form, Index, Record, Scope};

/// Runs and states are named by their places here.
#[derive(Default)]
pub struct Course {
    pub runs: Vec<Run>,
    pub states: Vec<State>,
}

#[derive(Default)]
pub struct Run {
    pub event: usize,
    /// The event by which the pass had finished.
    pub end: usize,
    /// It stands for passes that have no heading in the log.
    pub is_unlisted: bool,
    pub level: Level,
    pub changed: bool,
    pub before: Option<usize>,
    pub after: Option<usize>,
    /// The earlier passes, as events, whose work may be in the difference between the two sides.
    pub shared_with: Vec<usize>,
    /// The later pass, as an event, whose difference holds what the log does not show of this one.
    pub shown_by: Option<usize>,
    is_suspect: bool,
}

pub struct State {
    pub extent: Extent,
    /// The event that printed it.
    pub event: usize,
    pub size: u32,
    text: Text,
}

enum Text {
    Printed(Range<usize>),
    Built(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Function,
    /// Every block was printed with a loop, though not in the function's order.
    AllBlocks,
    /// A loop inside an older dump of its function, which the pass may have changed elsewhere too.
    Spliced,
    Loop,
    Machine,
}

impl State {
    pub fn text<'a>(&'a self, index: &'a Index) -> &'a str {
        match &self.text {
            Text::Printed(range) => index.slice(range),
            Text::Built(text) => text,
        }
    }

    /// Its offset in the log, unless it was put together here.
    pub fn start(&self) -> Option<usize> {
        if let Text::Printed(range) = &self.text { Some(range.start) } else { None }
    }

    pub fn level(&self) -> Level {
        if self.extent == Extent::Machine { Level::Machine } else { Level::Ir }
    }

    pub fn is_complete_ir(&self) -> bool {
        matches!(self.extent, Extent::Function | Extent::AllBlocks)
    }

    /// Its numbers, such as `#1` and `!5`, are those of the module that was printed around it.
    pub fn is_in_module(&self, index: &Index) -> bool {
        matches!(self.text, Text::Printed(_)) && index.events[self.event].is_whole
    }
}

impl Course {
    pub fn of(index: &Index, function: &str) -> Self {
        let mut reader = Reader {
            index,
            course: Course::default(),
            base: None,
            now: None,
            since_base: 0,
            since_dump: 0,
            spliced_by: Vec::new(),
            passing_cycle: None,
            loops: loops::Views::default(),
        };
        if index.is_left_out(function) {
            index.records(function).iter().for_each(|record| reader.see(record.event, record.dump.as_ref()));
        } else {
            concerning(index, function).iter().for_each(|record| reader.read(record));
        }
        reader.finish()
    }
}

/// The function's own records, and the passes that can reach it without printing it.
fn concerning(index: &Index, function: &str) -> Vec<Record> {
    let mut records = index.records(function).to_vec();
    let (Some(first), Some(last)) = (records.first(), records.last()) else { return records };
    let next_module = index.events[last.event + 1..].iter().position(|event| event.is_whole);
    let life = first.event..next_module.map_or(index.events.len(), |offset| last.event + 1 + offset);
    let is_caller = |&&(event, ref callee): &&(usize, String)| {
        index.latest_definition(function, event).is_some_and(|(_, code)| adapter::mentions(code, callee))
    };
    let callees = index.new_signatures.iter().filter(is_caller).map(|(event, _)| event);
    let is_own = |event: usize| index.records(function).binary_search_by_key(&event, |record| record.event).is_ok();
    for &event in index.unprinted_modules.iter().chain(callees) {
        if life.contains(&event) && !is_own(event) {
            records.push(Record { event, is_subject: true, dump: None });
        }
    }
    records.order_by_key(|record| record.event);
    records.dedup_by_key(|record| record.event);
    records
}

struct Reader<'a> {
    index: &'a Index,
    course: Course,
    /// The last state that holds the whole function.
    base: Option<usize>,
    /// The state at this moment, unless a suspect has run since the last dump.
    now: Option<usize>,
    /// The first run after `base`.
    since_base: usize,
    /// The first run after the last dump.
    since_dump: usize,
    /// The passes, as events, whose loops were spliced into `base`.
    spliced_by: Vec<usize>,
    /// The last pass over other functions of the call graph. Few such passes touch this one, so it is not yet listed.
    passing_cycle: Option<usize>,
    loops: loops::Views,
}

impl Reader<'_> {
    fn read(&mut self, record: &Record) {
        let event = &self.index.events[record.event];
        let dump = record.dump.as_ref();
        // The IR stays in the module while the machine code is worked on.
        let is_left_behind = event.is_whole && event.kind != Kind::Start && self.level() == Level::Machine;
        if is_left_behind && (event.scope == Scope::Module || !record.is_subject) {
            return;
        }
        match event.kind {
            Kind::Start => self.see(record.event, dump),
            Kind::Before => {
                self.see(record.event, dump);
                self.begin(record);
            }
            _ => {
                match self.announced_run(record) {
                    Some(run) if event.kind == Kind::Unchanged => {
                        (run.end, run.after, run.is_suspect) = (record.event, run.before, false);
                        self.now = run.before;
                    }
                    Some(run) => run.end = record.event,
                    None => self.begin(record),
                }
                self.see(record.event, dump);
            }
        }
    }

    /// The run that a "Before" heading began and that this heading ends.
    fn announced_run(&mut self, record: &Record) -> Option<&mut Run> {
        let index = self.index;
        let run = self.course.runs[self.since_dump..].last_mut().filter(|_| record.is_subject)?;
        let is_same_pass = index.pass(run.event) == index.pass(record.event);
        (index.events[run.event].kind == Kind::Before && is_same_pass).then_some(run)
    }

    fn begin(&mut self, record: &Record) {
        let event = &self.index.events[record.event];
        if record.is_subject {
            self.push_run(record.event);
        } else if event.scope == Scope::Cycle {
            self.passing_cycle = Some(record.event);
        }
    }

    fn push_run(&mut self, event: usize) -> usize {
        let kind = self.index.events[event].kind;
        let is_suspect = kind != Kind::Unchanged;
        let before = self.now;
        self.now = before.filter(|_| !is_suspect);
        let end = event + usize::from(kind == Kind::Before);
        let level = self.level();
        self.course.runs.push(Run { event, end, level, before, after: self.now, is_suspect, ..Run::default() });
        self.course.runs.len() - 1
    }

    fn level(&self) -> Level {
        self.base.map_or(Level::Ir, |base| self.course.states[base].level())
    }

    fn text(&self, state: usize) -> &str {
        self.course.states[state].text(self.index)
    }

    fn suspects(&self, runs: Range<usize>) -> Vec<usize> {
        runs.filter(|&run| self.course.runs[run].is_suspect).collect()
    }

    fn suspects_since(&self, first: usize) -> Vec<usize> {
        self.suspects(first..self.course.runs.len())
    }

    fn push_state(&mut self, extent: Extent, event: usize, text: Text) -> usize {
        let mut state = State { extent, event, size: 0, text };
        let code = state.text(self.index);
        state.size = match self.base.filter(|&base| self.text(base) == code) {
            Some(base) => self.course.states[base].size,
            None => adapter::instruction_count(code, state.level()),
        };
        self.course.states.push(state);
        self.course.states.len() - 1
    }

    fn see(&mut self, event: usize, dump: Option<&Dump>) {
        let Some(Dump { form, code }) = dump else { return };
        match form {
            Form::Loop => self.see_loop(event, self.index.slice(code)),
            Form::Function => self.see_whole(Extent::Function, event, Text::Printed(code.clone())),
            Form::Machine => self.see_whole(Extent::Machine, event, Text::Printed(code.clone())),
        }
        self.since_dump = self.course.runs.len();
        self.passing_cycle = None;
    }

    fn see_whole(&mut self, extent: Extent, event: usize, text: Text) {
        let state = self.push_state(extent, event, text);
        match self.base.filter(|&base| self.is_same(base, state)) {
            Some(base) => {
                let confirmed = &mut self.course.states[base];
                if confirmed.extent == Extent::Spliced {
                    confirmed.extent = Extent::AllBlocks;
                }
                self.acquit(self.since_base, Some(base), state);
            }
            None => self.explain_difference(event, state),
        }
        self.spliced_by.clear();
        self.rebase(state);
    }

    fn rebase(&mut self, state: usize) {
        self.base = Some(state);
        self.now = Some(state);
        self.since_base = self.course.runs.len();
        self.loops = loops::Views::default();
    }

    fn is_same(&self, old: usize, new: usize) -> bool {
        let walked = |state| Blocks::read(self.text(state)).in_walking_order().text();
        match [old, new].map(|state| self.course.states[state].extent) {
            [Extent::Function, Extent::Function] | [Extent::Machine, Extent::Machine] => {
                adapter::is_same(self.text(old), self.text(new), Comparing::Functions)
            }
            [Extent::Machine, _] | [_, Extent::Machine] => false,
            _ => {
                let [old_head, new_head] = [old, new].map(|state| adapter::head(self.text(state)));
                adapter::is_same(old_head, new_head, Comparing::Loops)
                    && adapter::is_same(&walked(old), &walked(new), Comparing::MovedLoops)
            }
        }
    }

    /// None of the runs from `first` on changed anything.
    fn acquit(&mut self, first: usize, before: Option<usize>, after: usize) {
        let level = self.course.states[after].level();
        for run in &mut self.course.runs[first..] {
            let before = before.or(Some(after));
            *run = Run { event: run.event, end: run.end, level, before, after: Some(after), ..Run::default() };
        }
    }

    /// Finds the run to show a difference between the base and a dump of the whole function.
    fn explain_difference(&mut self, event: usize, state: usize) {
        let suspects = self.suspects_since(self.since_base);
        let doer = match (&suspects[..], self.passing_cycle.or_else(|| self.emptied_by(state))) {
            (&[only], _) => only,
            (&[.., last], _) if last >= self.since_dump => last,
            ([], _) if self.base.is_none() => return self.acquit(0, None, state),
            ([], Some(cycle)) => self.push_run(cycle),
            ([], None) if self.spliced_by.is_empty() => {
                let run = self.push_run(event);
                self.course.runs[run].is_unlisted = true;
                self.course.runs[run].end = event;
                run
            }
            // Passes over loops did it, and each shows its loop.
            _ => return self.acquit(self.since_dump, None, state),
        };
        self.credit(doer, self.since_base, self.base, state);
        self.course.runs[doer].shared_with.splice(0..0, self.spliced_by.iter().copied());
    }

    /// Once the inliner has taken the last call of a function, it drops the body and does not print that.
    fn emptied_by(&self, state: usize) -> Option<usize> {
        let [first, last] = [self.base?, state].map(|state| self.course.states[state].event);
        let is_empty = self.course.states[state].size == 1 && self.text(state).contains("\n  unreachable");
        (first + 1..last).filter(|_| is_empty).rfind(|&event| self.index.pass(event) == "InlinerPass")
    }

    /// Gives `doer` a difference, in which the suspects from `first` on have a share.
    fn credit(&mut self, doer: usize, first: usize, before: Option<usize>, after: usize) {
        let sharers = self.suspects(first.min(doer)..doer);
        let runs = &mut self.course.runs;
        for &sharer in &sharers {
            runs[sharer].shown_by = Some(runs[doer].event);
        }
        runs[doer].shared_with = sharers.iter().map(|&sharer| runs[sharer].event).collect();
        let run = &mut runs[doer];
        run.before = before;
        run.after = Some(after);
        run.changed = true;
        run.level = self.course.states[after].level();
        self.acquit(doer + 1, None, after);
    }

    /// Settles the runs whose result was never printed.
    fn finish(mut self) -> Course {
        let last = self.suspects_since(self.since_dump).first().copied();
        for (place, run) in self.course.runs.iter_mut().enumerate().filter(|(_, run)| run.after.is_none()) {
            let kind = self.index.events[run.event].kind;
            let has_new_callee = self.index.new_signatures.iter().any(|&(event, _)| event == run.event);
            let ends_log = kind == Kind::Before && Some(place) == last;
            run.changed = run.is_suspect && (kind == Kind::Invalidated || has_new_callee || ends_log);
            run.before = run.before.filter(|_| run.changed);
        }
        self.course
    }
}
