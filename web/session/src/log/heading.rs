//! The lines with which LLVM announces a dump, or says why there is none.

use std::ops::Range;

use memchr::memmem;

const MARK: &str = "*** IR ";
pub const MODULE_OPENING: &str = "; ModuleID";

pub struct Heading<'a> {
    pub line: Range<usize>,
    pub pass: &'a str,
    pub kind: Kind,
    pub unit: Unit<'a>,
    /// It opens a comment, which the headings of `-print-changed` never do.
    pub is_comment: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Start,
    Before,
    After,
    /// The pass ran, and changed nothing.
    Unchanged,
    /// The pass ran, and the log does not say what it did.
    Filtered,
    /// The pass deleted the loop or the cycle that it ran on, so there was nothing to print.
    Invalidated,
    /// It is about something that only runs other passes.
    Ignored,
}

/// What a pass ran on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit<'a> {
    Module,
    /// Functions that call one another, separated by commas.
    Cycle(&'a str),
    Function(&'a str),
    /// Older releases do not name its function.
    Loop(Option<&'a str>),
    Unnamed,
}

impl Kind {
    pub fn has_dump(self) -> bool {
        matches!(self, Self::Start | Self::Before | Self::After)
    }
}

pub fn headings(log: &str) -> impl Iterator<Item = Heading<'_>> {
    memmem::find_iter(log.as_bytes(), MARK).filter_map(|at| read(log, at))
}

fn read(log: &str, at: usize) -> Option<Heading<'_>> {
    let start = ["; ", "# "].iter().find_map(|mark| log[..at].strip_suffix(mark)).map_or(at, str::len);
    if !(start == 0 || log[..start].ends_with('\n')) {
        return None;
    }
    let line = log[at..].lines().next()?;
    let (words, tail) = line[MARK.len()..].rsplit_once(" ***")?;
    let (kind, subject) = classify(words)?;
    // The old pass manager writes `Title (name)`, and the new one `Name on unit`.
    let (title, unit) = match subject.rsplit_once(") on ") {
        Some(parts) => parts,
        None if subject.ends_with(')') && !subject.contains(" on (") => (subject, ""),
        None => subject.split_once(" on ").unwrap_or((subject, "")),
    };
    let pass = title.rsplit_once(" (").map_or(title, |(_, name)| name.trim_end_matches(')'));
    let runs_others = ["PassManager", "PassAdaptor", "RepeatedPass"].iter().any(|part| pass.contains(part));
    let end = at + line.len() - if tail.starts_with(MODULE_OPENING) { tail.len() } else { 0 };
    Some(Heading {
        line: start..end,
        pass,
        kind: if runs_others { Kind::Ignored } else { kind },
        unit: read_unit(unit, tail),
        is_comment: start < at,
    })
}

fn classify(words: &str) -> Option<(Kind, &str)> {
    const FORMS: [(&str, &str, Kind); 9] = [
        ("Dump At ", "", Kind::Start),
        ("Dump Before ", "", Kind::Before),
        ("Dump After ", " omitted because no change", Kind::Unchanged),
        ("Dump After ", " filtered out", Kind::Filtered),
        ("Dump After ", " (invalidated)", Kind::After),
        ("Dump After ", "", Kind::After),
        ("Deleted After ", "", Kind::Invalidated),
        ("Pass ", " invalidated", Kind::Invalidated),
        ("Pass ", " ignored", Kind::Ignored),
    ];
    FORMS.iter().find_map(|&(opening, ending, kind)| Some((kind, words.strip_prefix(opening)?.strip_suffix(ending)?)))
}

/// Under `-print-module-scope`, the old pass manager names the unit in the `tail` of the line.
fn read_unit<'a>(unit: &'a str, tail: &'a str) -> Unit<'a> {
    let inside = |text: &'a str, opening: &str| text.strip_prefix(opening)?.strip_suffix(')');
    if let Some(function) = inside(tail, " (function: ") {
        Unit::Function(function)
    } else if let Some((_, function)) = unit.rsplit_once(" in function ") {
        Unit::Loop(Some(function))
    } else if unit.contains("Loop at depth ") || tail.starts_with(" (loop: ") {
        Unit::Loop(None)
    } else if let Some(functions) = inside(unit, "(") {
        Unit::Cycle(functions)
    } else if unit == "[module]" {
        Unit::Module
    } else if unit.is_empty() {
        Unit::Unnamed
    } else {
        Unit::Function(unit)
    }
}
