//! Lists what happens in a log, and to which functions, in one scan and without copying any dump.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use memchr::memmem;
use passlens_ir::IndexMap;

use super::adapter;
use super::heading::{Heading, Kind, MODULE_OPENING, Unit, headings};

/// It runs on a cycle of the call graph, and rewrites the calls in functions outside it, which are not printed.
pub const CHANGES_CALLERS: &str = "ArgumentPromotion";

/// Ranges are bytes of the text, and events are named by their place in `events`.
#[derive(Default)]
pub struct Index {
    pub text: Rc<String>,
    pub events: Vec<Event>,
    pub functions: IndexMap<String, Vec<Record>>,
    /// The passes over the module that did not print all of it.
    pub unprinted_modules: Vec<usize>,
    /// Where a function got other parameters, and its callers were not printed.
    pub new_signatures: Vec<(usize, String)>,
    /// Some passes or functions were filtered out, so "no change" may be said of the chosen functions alone.
    pub is_filtered: bool,
    /// It is from `-print-changed=diff`, or a relative.
    pub has_diffs: bool,
    /// It may be from `-print-changed=quiet`.
    pub is_terse: bool,
}

/// A heading, and what stands under it.
pub struct Event {
    pub pass: Range<usize>,
    pub kind: Kind,
    pub scope: Scope,
    pub section: Range<usize>,
    /// The section is a whole module.
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Module,
    Cycle,
    Function,
    Loop,
}

/// An event, as it concerns one function.
#[derive(Clone)]
pub struct Record {
    pub event: usize,
    /// The pass ran on this function. Otherwise the function was only printed with the rest of the module.
    pub is_subject: bool,
    pub dump: Option<Dump>,
}

#[derive(Clone)]
pub struct Dump {
    pub form: Form,
    pub code: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Function,
    Machine,
    /// A loop's blocks, with its preheader and exits.
    Loop,
}

impl Index {
    pub fn new(text: Rc<String>) -> Self {
        let mut scan =
            Scan { index: Index { text: text.clone(), is_terse: true, ..Index::default() }, ..Scan::default() };
        let mut headings = headings(&text).peekable();
        while let Some(heading) = headings.next() {
            let end = headings.peek().map_or_else(|| end_of_last_dump(&text, heading.line.end), |next| next.line.start);
            scan.read(&text, &heading, heading.line.end..end);
        }
        scan.index
    }

    pub fn records(&self, function: &str) -> &[Record] {
        self.functions.get(function).map_or(&[], Vec::as_slice)
    }

    pub fn pass(&self, event: usize) -> &str {
        self.slice(&self.events[event].pass)
    }

    pub fn slice(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }

    /// The last dump of the whole function's IR up to this event.
    pub fn latest_definition(&self, function: &str, time: usize) -> Option<(usize, &str)> {
        let records = self.records(function);
        records[..records.partition_point(|record| record.event <= time)].iter().rev().find_map(|record| {
            let dump = record.dump.as_ref().filter(|dump| dump.form == Form::Function)?;
            Some((record.event, self.slice(&dump.code)))
        })
    }

    /// The events that print a whole module in which this function is defined.
    pub fn modules_with(&self, function: &str) -> impl DoubleEndedIterator<Item = usize> {
        let printed = self.records(function).iter().filter(|record| record.dump.is_some());
        printed.map(|record| record.event).filter(|&event| self.events[event].is_whole)
    }

    /// Whether a filter kept the passes over this function out of the log, so that it is seen only in whole modules.
    pub fn is_left_out(&self, function: &str) -> bool {
        let records = self.records(function);
        let is_on_function = |event: &Event| event.scope == Scope::Function;
        let own = records.iter().filter(|record| record.is_subject).map(|record| &self.events[record.event]);
        let mut own = own.filter(|event| is_on_function(event)).peekable();
        if own.peek().is_some() {
            return own.all(|event| event.kind == Kind::Filtered);
        }
        // `-print-after-all` does not say what it leaves out. Without a filter, only `optnone` keeps passes away.
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return false };
        let is_optnone = |dump: &Dump| adapter::head(self.slice(&dump.code)).contains(" optnone");
        !self.is_terse
            && !first.dump.as_ref().is_some_and(is_optnone)
            && self.events[first.event..last.event].iter().any(is_on_function)
    }
}

#[derive(Default)]
struct Scan<'a> {
    index: Index,
    /// The function that the last pass over a function or a loop ran on.
    current: Option<Cow<'a, str>>,
    /// Events about a cycle that they do not name. The next heading names what became of it.
    awaiting_cycle: Vec<usize>,
}

impl<'a> Scan<'a> {
    fn read(&mut self, log: &'a str, heading: &Heading<'a>, section: Range<usize>) {
        let body = if heading.kind.has_dump() { log[section.clone()].trim_start_matches(['\r', '\n']) } else { "" };
        let is_whole = body.starts_with(MODULE_OPENING);
        let dumps = if body.is_empty() { Vec::new() } else { definitions(log, section.clone()) };
        let is_loop = dumps.is_empty() && !is_whole && body.lines().any(|line| line == "; Loop:");
        let scope = scope_of(heading, is_whole, is_loop, dumps.len());
        let subjects = self.subjects(heading.unit, scope);

        let index = &mut self.index;
        index.has_diffs |= body.starts_with([' ', '+', '-', '\x1b']) && !body.starts_with(" (loop: ");
        index.is_filtered |= heading.kind == Kind::Filtered;
        index.is_terse &= heading.kind == Kind::After && !heading.is_comment && heading.unit != Unit::Unnamed;
        if heading.unit != Unit::Unnamed {
            for event in std::mem::take(&mut self.awaiting_cycle) {
                subjects.iter().for_each(|name| self.add(name, Record { event, is_subject: true, dump: None }));
            }
        }
        if heading.kind == Kind::Ignored {
            return;
        }

        let event = self.index.events.len();
        let start = heading.pass.as_ptr().addr() - log.as_ptr().addr();
        let pass = start..start + heading.pass.len();
        self.index.events.push(Event { pass, kind: heading.kind, scope, section: section.clone(), is_whole });
        match scope {
            Scope::Module if !is_whole => self.index.unprinted_modules.push(event),
            Scope::Cycle if heading.kind == Kind::Invalidated => self.awaiting_cycle.push(event),
            Scope::Function => self.current = subjects.first().or(dumps.first().map(|(name, _)| name)).cloned(),
            _ => {}
        }
        for (name, dump) in dumps {
            let is_subject = !is_whole || scope == Scope::Module || subjects.contains(&name);
            self.watch_signature(&name, event, &dump);
            self.add(&name, Record { event, is_subject, dump: Some(dump) });
        }
        for name in subjects {
            let dump = is_loop.then(|| Dump { form: Form::Loop, code: section.clone() });
            self.add(&name, Record { event, is_subject: true, dump });
        }
    }

    fn subjects(&self, unit: Unit<'a>, scope: Scope) -> Vec<Cow<'a, str>> {
        match unit {
            Unit::Function(name) | Unit::Loop(Some(name)) => vec![name.into()],
            Unit::Cycle(names) => names.split(", ").map(Cow::from).collect(),
            _ if scope == Scope::Loop => self.current.iter().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// An event has one record for each function: the first that is added.
    fn add(&mut self, name: &str, record: Record) {
        match self.index.functions.get_mut(name) {
            Some(records) if records.last().is_some_and(|last| last.event >= record.event) => {}
            Some(records) => records.push(record),
            None => _ = self.index.functions.insert(name.to_owned(), vec![record]),
        }
    }

    fn watch_signature(&mut self, name: &str, event: usize, dump: &Dump) {
        let index = &self.index;
        let previous = || index.records(name).last().map(|record| record.event);
        let cause = if index.events[event].kind == Kind::Before { previous() } else { Some(event) };
        let Some(cause) = cause.filter(|&cause| index.pass(cause).contains(CHANGES_CALLERS)) else { return };
        let old = index.latest_definition(name, event).map(|(_, code)| adapter::signature(code));
        if !index.events[event].is_whole && old != Some(adapter::signature(index.slice(&dump.code))) {
            self.index.new_signatures.push((cause, name.to_owned()));
        }
    }
}

fn scope_of(heading: &Heading, is_whole: bool, is_loop: bool, functions: usize) -> Scope {
    match heading.unit {
        Unit::Module => Scope::Module,
        Unit::Cycle(_) => Scope::Cycle,
        Unit::Function(_) => Scope::Function,
        Unit::Loop(_) => Scope::Loop,
        Unit::Unnamed if is_loop || heading.kind == Kind::Invalidated && heading.pass.contains("Loop") => Scope::Loop,
        Unit::Unnamed if is_whole => Scope::Module,
        Unit::Unnamed if functions == 1 => Scope::Function,
        Unit::Unnamed => Scope::Cycle,
    }
}

/// The tool's own output, another module, may follow the last dump.
fn end_of_last_dump(log: &str, start: usize) -> usize {
    let inside = log.len() - log[start..].trim_start().len() + 1;
    let rest = log.as_bytes().get(inside..).unwrap_or_default();
    memmem::find(rest, MODULE_OPENING.as_bytes()).map_or(log.len(), |offset| inside + offset)
}

/// The functions, IR or machine, that are printed to their end in `section`.
pub fn definitions(log: &str, section: Range<usize>) -> Vec<(Cow<'_, str>, Dump)> {
    const MACHINE_OPENING: &str = "# Machine code for function ";
    let text = &log[section.clone()];
    let dump = |form, code: Range<usize>| Dump { form, code: section.start + code.start..section.start + code.end };
    if let Some(rest) = text.trim_start().strip_prefix(MACHINE_OPENING) {
        let name = rest.lines().next().and_then(|line| line.rsplit_once(':'));
        // Before instruction selection it has no blocks, and says nothing.
        let has_blocks = |&end: &usize| text[..end].contains("bb.");
        let end = memmem::rfind(text.as_bytes(), b"\n# End machine code").filter(has_blocks);
        let start = text.len() - rest.len() - MACHINE_OPENING.len();
        return name
            .zip(end)
            .map(|((name, _), end)| (name.into(), dump(Form::Machine, start..end)))
            .into_iter()
            .collect();
    }
    let mut found = Vec::new();
    let mut position = 0;
    while let Some(offset) = memmem::find(&text.as_bytes()[position..], b"\ndefine ") {
        let start = position + offset + 1;
        let Some(length) = memmem::find(&text.as_bytes()[start..], b"\n}") else { break };
        position = start + length + "\n}".len();
        let previous_line = text[..start - 1].rfind('\n').map_or(0, |end| end + 1);
        let first = if text[previous_line..].starts_with(adapter::ATTRIBUTES_COMMENT) { previous_line } else { start };
        let name = adapter::defined_function(&text[start..position]);
        found.extend(name.map(|name| (name, dump(Form::Function, first..position))));
    }
    found
}
