//! Splits clang's messages into a plain log of the passes, the origins of its lines, and what the passes said.

use std::ops::Range;

use passlens_protocol::{Diagnostic, Severity, words};

use super::locations::Places;
use super::scrub::{Scrubber, split_location};
use super::{advice, remarks};
use crate::log::adapter;
use crate::log::heading::{Kind, headings};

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

/// For a line of the log, by its offset, the lines of the input that it came from.
#[derive(Default)]
pub struct Origins(Vec<(u32, u32)>);

impl Origins {
    /// For each line of a function that was printed at `start`.
    pub fn of(&self, start: usize, code: &str) -> Vec<Vec<u32>> {
        let mut rest = &self.0[self.0.partition_point(|&(offset, _)| (offset as usize) < start)..];
        let mut end = start;
        let of_line = |line: &str| {
            end += line.len();
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|&&(offset, _)| (offset as usize) < end).count());
            own.iter().map(|&(_, line)| line).collect()
        };
        let mut origins: Vec<Vec<u32>> = code.split_inclusive('\n').map(of_line).collect();
        // An instruction of several lines has its location on the last.
        let lines: Vec<&str> = code.lines().collect();
        for index in (1..lines.len()).rev().filter(|&index| is_continuation(lines[index])) {
            if !origins[index].is_empty() {
                origins[index - 1] = origins[index].clone();
            }
        }
        origins
    }
}

fn is_continuation(line: &str) -> bool {
    (line.starts_with("   ") || line.starts_with("  ]")) && !words::is_debug_record(line)
}

impl Transcript {
    pub fn read(messages: &str, has_debug_info: bool, places: &Places) -> Self {
        let mut transcript = Transcript::default();
        let mut headings = headings(messages).peekable();
        transcript.set_aside(&messages[..headings.peek().map_or(messages.len(), |first| first.line.start)]);
        // A dump before a pass repeats the last one, unless a pass between them printed nothing.
        let mut is_result_missing = false;
        while let Some(heading) = headings.next() {
            let section = &messages[heading.line.end..headings.peek().map_or(messages.len(), |next| next.line.start)];
            let (dump, aside) = section.split_at(dump_length(section));
            if heading.kind != Kind::Before || is_result_missing {
                transcript.log += &messages[heading.line.clone()];
                transcript.copy(dump, has_debug_info, places);
            }
            is_result_missing = heading.kind == Kind::Invalidated || is_result_missing && !heading.kind.has_dump();
            transcript.set_aside(aside);
        }
        transcript
    }

    fn set_aside(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.asides.push((self.log.len(), text.to_owned()));
        }
    }

    fn copy(&mut self, dump: &str, has_debug_info: bool, places: &Places) {
        let scrubber = (!has_debug_info).then(|| Scrubber::new(dump));
        let mut function = String::new();
        for line in dump.lines().filter(|line| has_debug_info || !Scrubber::is_added(line)) {
            let mut code = line;
            let start = self.log.len() as u32;
            if line.starts_with("define ") {
                function = adapter::defined_function(line).unwrap_or_default().into_owned();
                self.origins.0.extend(places.line_of_function(&function).map(|line| (start, line)));
            } else if line.starts_with("  ") {
                let location;
                (code, location) = split_location(line);
                let name = words::split(code).next().unwrap_or_default();
                let mut lines = location.map(|location| places.lines(location, name)).unwrap_or_default();
                if lines.is_empty() && !is_continuation(line) {
                    lines.extend(places.line_of_value(&function, name));
                }
                self.origins.0.extend(lines.into_iter().map(|line| (start, line)));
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
