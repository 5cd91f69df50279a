//! Follows lines of the input through a function's steps.

use passlens_ir::listing::Entity;
use passlens_protocol::{Event, History, Level, Side, words};

use crate::code::Code;
use crate::shown::Shown;

const MAX_LINES_SHOWN: usize = 8;

#[inline(never)] // Loads on first use.
pub fn of_lines(shown: &mut Shown, input: &str, lines: &[u32]) -> History {
    let source = |&number: &u32| {
        let line = words::lines(input).nth(number.checked_sub(1)? as usize)?;
        Some((number, line.trim().to_owned(), shown.trace.source_position(number)))
    };
    let sources = lines.iter().filter_map(source).collect();
    let steps = shown.trace.steps(&shown.function);
    let mut at = |step, side| Family::new(&shown.trace.descendants(&shown.function, step, side, lines), lines);
    let mut events = Vec::new();
    let mut old = at(0, Side::Before);
    for (index, step) in steps.into_iter().enumerate().filter(|(_, step)| step.changed) {
        let new = at(index, Side::After);
        if let Some(what) = describe(&old, &new) {
            let lines = new.members.iter().take(MAX_LINES_SHOWN).map(|member| member.text.clone()).collect();
            let omitted = new.members.len().saturating_sub(MAX_LINES_SHOWN) as u32;
            events.push(Event { step: step.name, level: new.level, what: what.to_owned(), lines, omitted });
        }
        old = new;
    }
    History { sources, events }
}

/// What stands for the followed lines at one moment.
struct Family {
    level: Level,
    members: Vec<Descendant>,
    /// Some of them were made for those lines, rather than having taken over their work.
    has_own_code: bool,
}

#[derive(PartialEq)]
struct Descendant {
    text: String,
    block: Option<u32>,
}

impl Family {
    fn new(code: &Code, followed: &[u32]) -> Self {
        let is_followed = |origin: &u32| followed.contains(origin);
        let mut lines = code.lines();
        lines.retain(|line| line.record.subject.entity != Entity::Metadata && line.origins.iter().any(is_followed));
        let has_own_code = lines.iter().any(|line| is_followed(&line.origins[0]));
        let members =
            lines.iter().map(|line| Descendant { text: line.without_asides().trim().into(), block: line.record.block });
        Self { level: code.level, members: members.collect(), has_own_code }
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.members.iter().map(|member| &member.text)
    }
}

fn describe(old: &Family, new: &Family) -> Option<&'static str> {
    Some(match (old.members.len(), new.members.len()) {
        _ if old.members == new.members => return None,
        (0, _) => "created",
        (_, 0) => "deleted",
        _ if old.has_own_code && !new.has_own_code => "merged",
        _ if old.level != new.level => "lowered",
        _ if old.texts().eq(new.texts()) => "moved",
        _ => "changed",
    })
}
