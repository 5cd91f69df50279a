//! Splits clang's messages into a plain log of the passes, the origins of its lines, and what the passes said.

use std::ops::Range;

use passlens_protocol::{Diagnostic, Severity};

use super::locations::Places;
use super::origins::{Finder, Origins};
use super::scrub::{Scrubber, split_location};
use super::{advice, remarks};
use crate::log::CHANGES_CALLERS;
use crate::log::heading::{Kind, Unit, headings};

/// How the lines of a dump start, outside its functions. Any other line ends the dump.
const DUMP_LINES: &[&str] = &[
    "; ",
    "source_filename",
    "target ",
    "module asm",
    "%",
    "$",
    "@",
    "declare ",
    "define ",
    "attributes #",
    "!",
    " (loop: ",
];

#[derive(Default)]
pub struct Transcript {
    pub log: String,
    pub origins: Origins,
    /// What stood between the dumps, each with the offset in `log` at which it did.
    pub asides: Vec<(usize, String)>,
}

impl Transcript {
    pub fn read(messages: &str, has_debug_info: bool, places: &Places) -> Self {
        let mut transcript = Transcript::default();
        let mut finder = Finder::new(places);
        let mut headings = headings(messages).peekable();
        transcript.set_aside(&messages[..headings.peek().map_or(messages.len(), |first| first.line.start)]);
        // A dump before a pass repeats the last one, unless a pass between them did work that it did not print.
        let (mut is_result_missing, mut are_callers_missing) = (false, false);
        while let Some(heading) = headings.next() {
            let section = &messages[heading.line.end..headings.peek().map_or(messages.len(), |next| next.line.start)];
            let (dump, aside) = section.split_at(dump_length(section));
            let shows_caller = are_callers_missing && heading.unit != Unit::Module;
            if heading.kind != Kind::Before || is_result_missing || shows_caller {
                transcript.log += &messages[heading.line.clone()];
                transcript.copy(dump, has_debug_info, &mut finder);
            }
            is_result_missing = heading.kind == Kind::Invalidated || is_result_missing && !heading.kind.has_dump();
            are_callers_missing |= heading.kind == Kind::After && heading.pass.contains(CHANGES_CALLERS);
            transcript.set_aside(aside);
        }
        Transcript { origins: finder.origins, ..transcript }
    }

    fn set_aside(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.asides.push((self.log.len(), text.to_owned()));
        }
    }

    fn copy<'a>(&mut self, dump: &'a str, has_debug_info: bool, finder: &mut Finder<'a>) {
        let scrubber = (!has_debug_info).then(|| Scrubber::new(dump));
        for line in dump.lines().filter(|line| has_debug_info || !Scrubber::is_added(line)) {
            let is_instruction = line.starts_with("  ");
            let (code, location) = if is_instruction { split_location(line) } else { (line, None) };
            if is_instruction {
                finder.see_instruction(self.log.len(), code, location);
            } else if line.starts_with("define ") {
                finder.begin_function(self.log.len(), line);
            }
            match &scrubber {
                Some(scrubber) => scrubber.push(&mut self.log, code),
                None => self.log += code,
            }
            self.log.push('\n');
        }
    }

    /// Why a run that failed did so.
    pub fn failure(&self) -> Diagnostic {
        let lines = || self.asides.iter().flat_map(|(_, text)| text.lines());
        let complaint = lines().find_map(remarks::complaint);
        let last_pass = headings(&self.log).filter(|heading| heading.kind != Kind::Ignored).skip(1).last();
        let when = last_pass.map(|heading| format!(" in the pass after {}", heading.pass)).unwrap_or_default();
        let why = complaint.or_else(|| lines().rfind(|line| !line.trim().is_empty())).unwrap_or("it gave no reason");
        let help = "check the flags, try another level, or let passlens compile this";
        advice(Severity::Error, &format!("LLVM stopped{when}: {}", why.trim()), help)
    }
}

/// What stood in the log within these bytes.
pub fn asides_within(asides: &[(usize, String)], bytes: Range<usize>) -> impl Iterator<Item = &str> {
    let first = asides.partition_point(|(offset, _)| *offset < bytes.start);
    asides[first..].iter().take_while(move |(offset, _)| *offset < bytes.end).map(|(_, text)| text.as_str())
}

fn dump_length(section: &str) -> usize {
    let mut is_in_function = false;
    let is_dump = |line: &&str| {
        let is_dump = is_in_function || *line == "\n" || DUMP_LINES.iter().any(|start| line.starts_with(start));
        is_in_function = line.starts_with("define ") || is_in_function && !line.starts_with('}');
        is_dump
    };
    section.split_inclusive('\n').take_while(is_dump).map(str::len).sum()
}
