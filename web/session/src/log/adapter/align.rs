//! Pairs the lines of two dumps by how alike they are, since LLVM numbers its values afresh in each.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use passlens_ir::{HashMap, HashSet};
use passlens_protocol::{Chunk, words};
use rustc_hash::FxBuildHasher;

use super::{Comparing, is_number, is_same, slot_index_length};
use crate::diff::{push, shows_no_change};

/// Lines that share less than this are a removal and an addition, not one changed line.
const MIN_SIMILARITY: f32 = 0.5;
/// How far ahead a removed line looks for its changed form. It keeps pairing linear.
const PAIRING_WINDOW: usize = 12;

pub fn align(before: &str, after: &str) -> Vec<Chunk> {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    if is_same(before, after, Comparing::Functions) {
        return vec![Chunk::Same(old.len() as u32)];
    }
    let chunks = align_renumbered(&old, &new, match_numbers(&old, &new, &is_number));
    // Where only numbers differ, and not by renumbering, they are the change.
    if shows_no_change(&chunks) { align_renumbered(&old, &new, HashMap::default()) } else { chunks }
}

/// For the code of two compilers, each of which makes up names of its own.
pub fn align_renamed(before: &str, after: &str) -> Vec<Chunk> {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    let [old_names, new_names] = [&old, &new].map(|lines| local_names(lines));
    let is_made_up = |name: &str| is_number(name) || old_names.contains(name) != new_names.contains(name);
    align_renumbered(&old, &new, match_numbers(&old, &new, &is_made_up))
}

fn local_names<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    lines.iter().flat_map(|line| words::split(line)).filter_map(|word| word.strip_prefix('%')).collect()
}

fn align_renumbered<'a>(old: &[&'a str], new: &[&'a str], numbers: HashMap<&'a str, &'a str>) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    let unchanged = HashMap::default();
    let found = hunks(
        split(old, &numbers).into_iter().map(|line| line.words),
        split(new, &unchanged).into_iter().map(|line| line.words),
    );
    let mut done = 0;
    for hunk in found {
        push(&mut chunks, Chunk::Same(hunk.before.start - done));
        pair_lines(
            &split(&old[indices(&hunk.before)], &numbers),
            &split(&new[indices(&hunk.after)], &unchanged),
            &mut chunks,
        );
        done = hunk.before.end;
    }
    push(&mut chunks, Chunk::Same(old.len() as u32 - done));
    chunks
}

fn split<'a>(lines: &[&'a str], numbers: &HashMap<&'a str, &'a str>) -> Vec<Line<'a>> {
    lines.iter().map(|text| Line::new(text, numbers)).collect()
}

struct Line<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    /// Hashes of the first few words that are not punctuation.
    significant: Vec<u64>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str, numbers: &HashMap<&'a str, &'a str>) -> Self {
        let translate = |word: &'a str| numbers.get(number_key(word)?).copied();
        let mut words: Vec<_> = words::split(text).map(|word| translate(word).unwrap_or(word)).collect();
        // Slot indexes are renumbered too.
        if !text[..slot_index_length(text)].trim().is_empty() {
            words[0] = "";
        }
        // A label is defined without its sigil.
        if let Some(number) = super::label(text).and_then(|label| numbers.get(label)) {
            words[0] = &number[1..];
        }
        let significant = words.iter().filter(|word| word.bytes().any(|byte| byte.is_ascii_alphanumeric())).take(16);
        Line { text, significant: significant.map(|word| FxBuildHasher.hash_one(word)).collect(), words }
    }

    fn similarity(&self, other: &Line) -> f32 {
        if self.words.get(1) == Some(&"=") && self.words.get(..2) == other.words.get(..2) {
            return 1.0;
        }
        let shared = self.significant.iter().filter(|word| other.significant.contains(word)).count();
        shared as f32 / self.significant.len().max(other.significant.len()).max(1) as f32
    }

    /// The byte ranges that these ranges of words cover.
    fn marks(&self, changed: impl Iterator<Item = Range<usize>>) -> Vec<(u32, u32)> {
        let ranges: Vec<_> = words::ranges(self.text).collect();
        let bytes = |words: Range<usize>| (ranges[words.start].start as u32, ranges[words.end - 1].end as u32);
        changed.filter(|words| !words.is_empty()).map(bytes).collect()
    }
}

/// Within a hunk, puts each removed line beside the added line that is its new form, if there is one.
fn pair_lines(old: &[Line], new: &[Line], chunks: &mut Vec<Chunk>) {
    let mut next = 0;
    for (index, line) in old.iter().enumerate() {
        let candidates = new.iter().enumerate().skip(next).take(PAIRING_WINDOW);
        let scored = candidates.map(|(index, other)| (index, line.similarity(other)));
        let best = scored.reduce(|best, other| if other.1 > best.1 { other } else { best });
        let is_best_for_it = |&(partner, score): &(usize, f32)| {
            let mut later = old.iter().skip(index + 1).take(PAIRING_WINDOW);
            score >= MIN_SIMILARITY && !later.any(|other| other.similarity(&new[partner]) > score)
        };
        let Some((partner, _)) = best.filter(is_best_for_it) else {
            push(chunks, Chunk::Removed(1));
            continue;
        };
        push(chunks, Chunk::Added((partner - next) as u32));
        let changes = hunks(line.words.iter(), new[partner].words.iter());
        let old_marks = line.marks(changes.iter().map(|hunk| indices(&hunk.before)));
        chunks.push(Chunk::Changed(old_marks, new[partner].marks(changes.iter().map(|hunk| indices(&hunk.after)))));
        next = partner + 1;
    }
    push(chunks, Chunk::Added((new.len() - next) as u32));
}

/// A value goes by its number alone, as its block's label does. Attributes and metadata keep their sigil.
fn number_key(word: &str) -> Option<&str> {
    word.strip_prefix('%').or(word.starts_with(['!', '#']).then_some(word))
}

/// Maps old made-up names to new names (`7` to `%5`), from the lines that are alike apart from such names.
fn match_numbers<'a>(old: &[&'a str], new: &[&'a str], is_made_up: &dyn Fn(&str) -> bool) -> HashMap<&'a str, &'a str> {
    let made_up_key = |word: &'a str| number_key(word).filter(|key| is_made_up(key));
    let shape = |line: &&'a str| -> Vec<&'a str> {
        let is_label = super::label(line).is_some();
        let blank = |word: &'a str| match made_up_key(word) {
            Some(_) => &word[..1],
            None if is_label && is_made_up(word) => "%",
            None => word,
        };
        words::split(line).map(blank).collect()
    };
    let mut numbers = HashMap::default();
    let (mut old_index, mut new_index) = (0, 0);
    let end = Hunk { before: old.len() as u32..old.len() as u32, after: new.len() as u32..new.len() as u32 };
    for hunk in hunks(old.iter().map(shape), new.iter().map(shape)).into_iter().chain([end]) {
        for (old, new) in old[old_index..hunk.before.start as usize].iter().zip(&new[new_index..]) {
            let pairs = words::split(old).zip(words::split(new));
            for (old, new) in pairs.filter_map(|(old, new)| Some((made_up_key(old)?, new))) {
                numbers.entry(old).or_insert(new);
            }
        }
        (old_index, new_index) = (hunk.before.end as usize, hunk.after.end as usize);
    }
    numbers
}

fn hunks<T: Eq + Hash>(before: impl Iterator<Item = T>, after: impl Iterator<Item = T>) -> Vec<Hunk> {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: imara_diff::Interner::new(0) };
    input.update_before(before);
    input.update_after(after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    diff.hunks().collect()
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_sits_beside_its_old_form() {
        let before = "%p = alloca i32\n%y = mul i32 %x, 8\nret i32 %y";
        let changed = Chunk::Changed(vec![(5, 8), (17, 18)], vec![(5, 8), (17, 18)]);
        assert_eq!(align(before, "%y = shl i32 %x, 3\nret i32 %y"), [Chunk::Removed(1), changed, Chunk::Same(1)]);
    }

    #[test]
    fn renumbering_alone_is_no_change() {
        let before = "%1 = alloca i8\n%2 = add i8 %0, 1\nbr label %3\n3:\nret i8 %2";
        let after = "%1 = add i8 %0, 1\nbr label %2\n2:\nret i8 %1";
        assert_eq!(align(before, after), [Chunk::Removed(1), Chunk::Same(4)]);
    }

    #[test]
    fn renumbering_hides_no_new_operand() {
        let before = "%2 = add i8 %0, %1\n%3 = mul i8 %2, %2\nret i8 %3";
        let after = "%2 = add i8 %0, %1\n%3 = mul i8 %2, %2\nret i8 %2";
        assert_eq!(align(before, after), [Chunk::Same(2), Chunk::Changed(vec![(7, 9)], vec![(7, 9)])]);
    }
}
