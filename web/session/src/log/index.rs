//! Finds the dumps in a log, in one scan and without copying them.

use std::ops::Range;

use indexmap::IndexMap;
use memchr::memmem;

use super::adapter;

/// What a log says about one function at one moment. Ranges are bytes of the log.
#[derive(Clone)]
pub struct Dump {
    pub pass: Range<usize>,
    pub is_before: bool,
    pub form: Form,
    pub code: Range<usize>,
    /// Everything under the same heading, which may be a whole module.
    pub section: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Function,
    Machine,
    /// A loop's blocks, with its preheader and exits.
    Loop,
    /// Only a heading that says "no change".
    Omitted,
}

struct Heading<'a> {
    line: Range<usize>,
    pass: &'a str,
    is_before: bool,
    /// `main`, `[module]`, `(f, g)`, `loop %l in function f`, or nothing.
    unit: &'a str,
    /// Whether it is about a dump, rather than a pass that was ignored, filtered out or invalidated.
    is_dump: bool,
    is_omitted: bool,
}

pub fn has_heading(text: &str) -> bool {
    headings(text).any(|heading| heading.is_dump)
}

pub fn index(log: &str) -> IndexMap<String, Vec<Dump>> {
    let mut functions: IndexMap<String, Vec<Dump>> = IndexMap::new();
    let mut current = "";
    let mut headings = headings(log).peekable();
    while let Some(heading) = headings.next() {
        let section = heading.line.end..headings.peek().map_or(log.len(), |next| next.line.start);
        let pass_start = heading.pass.as_ptr().addr() - log.as_ptr().addr();
        let dump = |form, code| Dump {
            pass: pass_start..pass_start + heading.pass.len(),
            is_before: heading.is_before,
            form,
            code,
            section: section.clone(),
        };
        let found = if heading.is_dump { definitions(log, section.clone()) } else { continue };
        for (name, form, code) in &found {
            functions.entry((*name).to_owned()).or_default().push(dump(*form, code.clone()));
            current = name;
        }
        let named = heading.unit.rsplit_once(" in function ").map_or(heading.unit.trim_matches(['(', ')']), |it| it.1);
        let is_loop = found.is_empty() && log[section.clone()].contains("; Loop:");
        if is_loop || heading.is_omitted {
            let owner = if is_loop && !heading.unit.contains(" in function ") { current } else { named };
            if let Some(dumps) = functions.get_mut(owner) {
                dumps.push(dump(if is_loop { Form::Loop } else { Form::Omitted }, section.clone()));
            }
        }
    }
    functions
}

fn headings(log: &str) -> impl Iterator<Item = Heading<'_>> {
    memmem::find_iter(log.as_bytes(), "*** IR ").filter_map(|at| {
        let start = ["; ", "# "].iter().find_map(|mark| log[..at].strip_suffix(mark)).map_or(at, str::len);
        if !(start == 0 || log[..start].ends_with('\n')) {
            return None;
        }
        let line = log[at..].lines().next()?;
        let (words, _) = line["*** IR ".len()..].rsplit_once(" ***")?;
        let before = words.strip_prefix("Dump Before ");
        let about = before.or(words.strip_prefix("Dump After ")).or(words.strip_prefix("Dump At "));
        let omitted = about.and_then(|about| about.strip_suffix(" omitted because no change"));
        let subject = omitted.or(about).unwrap_or(words);
        // The old pass manager writes `Title (name)`, and the new one `Name on unit`.
        let (title, unit) = subject.rsplit_once(") on ").or(subject.split_once(" on ")).unwrap_or((subject, ""));
        let pass = title.rsplit_once(" (").map_or(title, |(_, name)| name.trim_end_matches(')'));
        let is_dump = about.is_some() && !words.ends_with("filtered out") && !words.ends_with("invalidated)");
        Some(Heading {
            line: start..at + line.len(),
            pass,
            is_before: before.is_some(),
            unit,
            is_dump,
            is_omitted: omitted.is_some(),
        })
    })
}

/// The functions, IR or machine, that are printed in `section`.
fn definitions(log: &str, section: Range<usize>) -> Vec<(&str, Form, Range<usize>)> {
    let text = &log[section.clone()];
    let mut found = Vec::new();
    let kinds = [
        ("\ndefine ", "\n}", Form::Function),
        ("\n# Machine code for function ", "\n# End machine code", Form::Machine),
    ];
    for (opening, closing, form) in kinds {
        let mut position = 0;
        while let Some(offset) = memmem::find(&text.as_bytes()[position..], opening.as_bytes()) {
            let start = position + offset + 1;
            let length = memmem::find(&text.as_bytes()[start..], closing.as_bytes());
            position = length.map_or(text.len(), |length| start + length + if form == Form::Function { 2 } else { 0 });
            let line = text[start..].lines().next().unwrap_or_default();
            let machine_name = || Some(line.get(opening.len() - 1..)?.rsplit_once(':')?.0);
            let name = if form == Form::Function { adapter::defined_function(line) } else { machine_name() };
            found.extend(name.map(|name| (name, form, section.start + start..section.start + position)));
        }
    }
    found
}
