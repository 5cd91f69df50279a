//! Follows lines of the input through a function's steps.

use passlens_protocol::{Event, History, Level, Listing};

use crate::session::Shown;
use crate::text;

const MAX_LINES_SHOWN: usize = 8;

pub fn of_lines(shown: &mut Shown, input: &str, lines: &[u32]) -> History {
    let source = |&number: &u32| {
        let line = input.lines().nth(number.checked_sub(1)? as usize)?;
        Some((number, line.trim().to_owned(), text::source_position(input, line)))
    };
    let mut events = Vec::new();
    for (index, step) in shown.steps.iter().enumerate().filter(|(_, step)| step.changed) {
        let (before, after) = shown.trace.sides(&shown.function, index, None);
        let (before, after) = (text::without_metadata(before), text::without_metadata(after));
        let (old, new) = (descendants(&before, lines), descendants(&after, lines));
        if let Some(what) = describe(&old, &new, before.level, after.level) {
            let lines = new.iter().take(MAX_LINES_SHOWN).map(|line| line.text.to_owned()).collect();
            events.push(Event { step: step.name.clone(), level: after.level, what: what.to_owned(), lines });
        }
    }
    History { sources: lines.iter().take(MAX_LINES_SHOWN).filter_map(source).collect(), events }
}

#[derive(PartialEq)]
struct Descendant<'a> {
    text: &'a str,
    block: Option<&'a str>,
}

fn descendants<'a>(listing: &'a Listing, lines: &[u32]) -> Vec<Descendant<'a>> {
    let mut block = None;
    let mut found = Vec::new();
    for (index, line) in listing.text.lines().enumerate() {
        block = text::label(line).or(block);
        if listing.origins_of(index).iter().any(|origin| lines.contains(origin)) {
            found.push(Descendant { text: line.trim(), block });
        }
    }
    found
}

fn describe(old: &[Descendant], new: &[Descendant], old_level: Level, new_level: Level) -> Option<&'static str> {
    Some(match (old.len(), new.len()) {
        _ if old == new => return None,
        (0, _) => "created",
        (_, 0) => "deleted",
        _ if old_level != new_level => "lowered",
        (before, after) if after < before => "merged",
        _ if old.iter().map(|line| line.text).eq(new.iter().map(|line| line.text)) => "moved",
        _ => "changed",
    })
}
