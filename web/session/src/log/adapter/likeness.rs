//! Whether two dumps show the same code, given that LLVM numbers values, attributes and metadata afresh in each.

use passlens_ir::{HashMap, HashSet};
use passlens_protocol::words;

use super::{Blocks, is_number, label, slot_index_length, without_predecessors};

/// What is compared decides which numbers may differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparing {
    /// Those of attributes and metadata, if they do so consistently.
    Functions,
    /// Those of attributes and metadata, which a loop's dump counts in another way than a function's.
    Loops,
    /// Those too of values and blocks, if they do so consistently.
    MovedLoops,
}

pub fn is_same(old: &str, new: &str, comparing: Comparing) -> bool {
    if old == new {
        return true;
    }
    let mut renaming = Renaming { comparing, partners: HashMap::default() };
    let mut new_lines = new.lines();
    old.lines().all(|old| new_lines.next().is_some_and(|new| renaming.relates(old, new))) && new_lines.next().is_none()
}

struct Renaming<'a> {
    comparing: Comparing,
    /// Each side's numbers, by sigil, with the other side's.
    partners: HashMap<(bool, u8, &'a str), &'a str>,
}

impl<'a> Renaming<'a> {
    fn relates(&mut self, old: &'a str, new: &'a str) -> bool {
        let [old, new] = [old, new].map(|line| without_predecessors(&line[slot_index_length(line)..]));
        if self.comparing != Comparing::MovedLoops && old == new && !old.contains(['!', '#']) {
            return true;
        }
        let is_label = label(old).is_some();
        let mut new_words = words::split(new);
        let relates = |old| new_words.next().is_some_and(|new| self.relates_words(old, new, is_label));
        words::split(old).all(relates) && new_words.next().is_none()
    }

    fn relates_words(&mut self, old: &'a str, new: &'a str, is_label: bool) -> bool {
        let split = |word: &'a str| match word.as_bytes()[0] {
            _ if !is_number(word) => None,
            sigil @ (b'%' | b'!' | b'#') => Some((sigil, &word[1..])),
            _ => is_label.then_some((b'%', word)),
        };
        let (Some((sigil, old_number)), Some((new_sigil, new_number))) = (split(old), split(new)) else {
            return old == new;
        };
        match (sigil, self.comparing) {
            _ if sigil != new_sigil => false,
            (b'%', Comparing::MovedLoops) | (b'!' | b'#', Comparing::Functions) => {
                *self.partners.entry((false, sigil, old_number)).or_insert(new_number) == new_number
                    && *self.partners.entry((true, sigil, new_number)).or_insert(old_number) == old_number
            }
            (b'%', _) => old == new,
            _ => true,
        }
    }
}

/// The loop that shares the largest part of its lines with `text`, numbers aside.
pub fn most_similar(text: &str, candidates: &[&str]) -> Option<usize> {
    let shapes = |text: &str| -> Vec<String> { text.lines().filter(|line| !line.is_empty()).map(shape).collect() };
    let own = shapes(text);
    let loops = Blocks::read(text).loop_count();
    let score = |candidate: &&str| {
        let other = shapes(candidate);
        let mut unmatched: HashMap<&str, usize> = HashMap::default();
        other.iter().for_each(|shape| *unmatched.entry(shape).or_default() += 1);
        let mut shared = 0;
        for shape in &own {
            if let Some(count) = unmatched.get_mut(shape.as_str()).filter(|count| **count > 0) {
                *count -= 1;
                shared += 1;
            }
        }
        // A loop shares most of its lines with the one around it.
        let weight = if Blocks::read(candidate).loop_count() == loops { 2.0 } else { 1.0 };
        weight * shared as f32 / (own.len() + other.len() - shared).max(1) as f32
    };
    let scored = candidates.iter().map(score).enumerate();
    scored.reduce(|best, other| if other.1 > best.1 { other } else { best }).map(|(index, _)| index)
}

/// Whether each block of `text` stands in one of the others, numbers aside.
pub fn has_no_new_block(text: &str, others: &[&str]) -> bool {
    let block_shape = |block: &str| -> String { block.lines().map(shape).collect() };
    let known: HashSet<String> = others.iter().flat_map(|other| other.split("\n\n")).map(block_shape).collect();
    text.split("\n\n").all(|block| known.contains(&block_shape(block)))
}

/// Whether both call some function, but never with the same types of argument.
pub fn has_retyped_call(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|code| code.lines().filter_map(callee_and_types).collect::<Vec<_>>());
    let is_retyped = |callee| {
        new.iter().any(|call| call.0 == callee) && !old.iter().any(|call| call.0 == callee && new.contains(call))
    };
    old.iter().any(|call| is_retyped(call.0))
}

/// Of each argument, the first word of its type.
fn callee_and_types(line: &str) -> Option<(&str, Vec<&str>)> {
    let (callee, arguments) = line.split_once("call ")?.1.split_once(" @")?.1.split_once('(')?;
    let types = arguments.split(", ").filter_map(|argument| words::split(argument).next());
    Some((callee, types.filter(|word| word.starts_with(char::is_alphabetic)).collect()))
}

fn shape(line: &str) -> String {
    let is_label = label(line).is_some();
    let is_counted = |word: &str| is_number(word) && (is_label || word.starts_with(['%', '!', '#']));
    words::split(without_predecessors(line)).filter(|word| !is_counted(word)).collect()
}
