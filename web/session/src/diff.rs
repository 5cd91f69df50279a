//! Pairs the lines of two listings by what they show, and marks the words that differ.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Interner};
use passlens_ir::listing::Entity;
use passlens_protocol::{Chunk, StepView, words};

use crate::code::{Code, CodeLine};

const CONTEXT_LINES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Kinship {
    /// One compilation made both, so an entity of one is the same entity in the other.
    Related,
    Unrelated,
}

/// Lines are paired where their keys are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Entity(Entity),
    Text(&'a str),
    /// A line of the input.
    Origin(u32),
    /// Equal to no other.
    Apart(*const u8),
}

/// What pairs lines, the surest first. Each is tried on what the ones before it left.
#[derive(Clone, Copy)]
enum Evidence {
    Entity,
    Text,
    /// A rewrite often puts a new instruction in the place of an old one.
    Origin,
}

pub fn align(before: &Code, after: &Code, kinship: Kinship) -> Vec<Chunk> {
    let evidence = [Evidence::Entity, Evidence::Text, Evidence::Origin];
    let mut chunks = Vec::new();
    pair(&before.lines(), &after.lines(), &evidence[usize::from(kinship == Kinship::Unrelated)..], &mut chunks);
    chunks
}

fn pair(old: &[CodeLine], new: &[CodeLine], evidence: &[Evidence], chunks: &mut Vec<Chunk>) {
    let Some((surest, weaker)) = evidence.split_first().filter(|_| !old.is_empty() && !new.is_empty()) else {
        push(chunks, Chunk::Removed(old.len() as u32));
        return push(chunks, Chunk::Added(new.len() as u32));
    };
    let (mut old_done, mut new_done) = (0, 0);
    let end = Hunk { before: old.len() as u32..old.len() as u32, after: new.len() as u32..new.len() as u32 };
    for hunk in hunks(surest.keys(old), surest.keys(new), Algorithm::Histogram).into_iter().chain([end]) {
        for (old, new) in old[old_done..hunk.before.start as usize].iter().zip(&new[new_done..]) {
            push(chunks, compare(old.text, new.text));
        }
        pair(&old[indices(&hunk.before)], &new[indices(&hunk.after)], weaker, chunks);
        (old_done, new_done) = (hunk.before.end as usize, hunk.after.end as usize);
    }
}

impl Evidence {
    fn keys<'a>(self, lines: &[CodeLine<'a>]) -> Vec<Key<'a>> {
        let mut previous = Entity::None;
        let key = |line: &CodeLine<'a>| {
            let entity = line.record.subject.entity;
            let is_first_line = std::mem::replace(&mut previous, entity) != entity;
            let is_identified = !matches!(entity, Entity::None | Entity::Target | Entity::Metadata);
            match self {
                Self::Entity if is_identified && is_first_line => Key::Entity(entity),
                Self::Entity | Self::Text => Key::Text(line.text),
                Self::Origin => line.origins.first().map_or(Key::Apart(line.text.as_ptr()), |&at| Key::Origin(at)),
            }
        };
        lines.iter().map(key).collect()
    }
}

fn compare(old: &str, new: &str) -> Chunk {
    if old == new {
        return Chunk::Same(1);
    }
    let keys = |text| words::split(text).map(Key::Text).collect();
    let changes = hunks(keys(old), keys(new), Algorithm::Histogram);
    let marks = |text, side: fn(&Hunk) -> &Range<u32>| {
        let ranges: Vec<_> = words::ranges(text).collect();
        let bytes = |words: Range<usize>| (ranges[words.start].start as u32, ranges[words.end - 1].end as u32);
        changes.iter().map(|hunk| indices(side(hunk))).filter(|words| !words.is_empty()).map(bytes).collect()
    };
    Chunk::Changed(marks(old, |hunk| &hunk.before), marks(new, |hunk| &hunk.after))
}

/// The stretches in which two sequences differ.
pub fn hunks<'a>(before: Vec<Key<'a>>, after: Vec<Key<'a>>, algorithm: Algorithm) -> Vec<Hunk> {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(0) };
    input.update_before(before.into_iter());
    input.update_after(after.into_iter());
    let mut diff = Diff::compute(algorithm, &input);
    diff.postprocess_no_heuristic(&input);
    diff.hunks().collect()
}

pub fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

pub fn push(chunks: &mut Vec<Chunk>, chunk: Chunk) {
    match (chunks.last_mut(), chunk) {
        (_, Chunk::Same(0) | Chunk::Removed(0) | Chunk::Added(0)) => {}
        (Some(Chunk::Same(count)), Chunk::Same(more))
        | (Some(Chunk::Removed(count)), Chunk::Removed(more))
        | (Some(Chunk::Added(count)), Chunk::Added(more)) => *count += more,
        (_, chunk) => chunks.push(chunk),
    }
}

pub fn shows_no_change(chunks: &[Chunk]) -> bool {
    chunks.iter().all(|chunk| matches!(chunk, Chunk::Same(_)))
}

/// A step as a unified diff. Where the language changes, only the new text.
pub fn patch(view: &StepView) -> Vec<String> {
    let (mut old, mut new) = (view.before.text.lines(), view.after.text.lines());
    if view.chunks.is_empty() {
        return new.map(|line| format!(" {line}")).collect();
    }
    let mut patch = Vec::new();
    for chunk in &view.chunks {
        let (removed, added) = chunk.lines();
        let (old, new) = (old.by_ref().take(removed), new.by_ref().take(added));
        if let Chunk::Same(_) = chunk {
            let mut context: Vec<&str> = old.zip(new).map(|(_, line)| line).collect();
            if added > 2 * CONTEXT_LINES + 1 {
                context.splice(CONTEXT_LINES..added - CONTEXT_LINES, ["  ⋯"]);
            }
            patch.extend(context.iter().map(|line| format!(" {line}")));
        } else {
            patch.extend(old.map(|line| format!("-{line}")).chain(new.map(|line| format!("+{line}"))));
        }
    }
    patch
}
