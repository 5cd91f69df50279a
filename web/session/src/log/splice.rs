//! Puts a loop-only dump back into the function that it was cut from.

use std::collections::BTreeSet;

use passlens_protocol::words;

use super::adapter;

/// Code as a list of blocks, each a slice of the log.
#[derive(Clone, Default)]
pub struct Blocks<'a> {
    blocks: Vec<Block<'a>>,
    /// The rest of the function is unknown.
    pub is_partial: bool,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    label: Option<&'a str>,
    text: &'a str,
}

impl<'a> Blocks<'a> {
    /// The `define` line and the closing brace are blocks of their own, so that an unlabelled entry can be replaced.
    pub fn new(code: &'a str, is_partial: bool) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        let (mut start, mut position) = (None, 0);
        for line in code.split_inclusive('\n') {
            let label = adapter::label(line);
            let is_edge = line.starts_with("define ") || line.trim_end() == "}";
            if line.starts_with(';') || line.trim().is_empty() {
                start = None;
            } else if let (Some(start), Some(block), None, false) = (start, blocks.last_mut(), label, is_edge) {
                block.text = code[start..position + line.len()].trim_end();
            } else {
                blocks.push(Block { label: label.or(is_edge.then_some("")), text: line.trim_end() });
                start = (!is_edge).then_some(position);
            }
            position += line.len();
        }
        Blocks { blocks, is_partial }
    }

    /// Takes in a dump of a loop, and tells whether it differs from what was known.
    pub fn apply(&mut self, dump: &'a str) -> bool {
        let fragment = Blocks::new(dump, true);
        let place = |block: &Block| self.blocks.iter().position(|known| known.label == block.label);
        let places: Option<Vec<usize>> = fragment.blocks.iter().map(place).collect();
        let pairs = |places: &[usize]| -> Vec<(Block<'a>, Block<'a>)> {
            places.iter().map(|&place| self.blocks[place]).zip(fragment.blocks.iter().copied()).collect()
        };
        let pairs = places.as_deref().map(pairs).unwrap_or_default();
        if places.is_some() && pairs.iter().all(|(old, new)| old.text == new.text) {
            return false;
        }
        // With other blocks or other numbered values, the lines outside the loop have changed too, unseen.
        let (old, new): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        match places.filter(|_| outline(&old) == outline(&new)) {
            Some(places) => places.into_iter().zip(new).for_each(|(place, block)| self.blocks[place] = block),
            None => *self = fragment,
        }
        true
    }

    /// Only the blocks that `other` has too.
    pub fn restricted_to(mut self, other: &Blocks) -> Self {
        self.blocks.retain(|block| other.blocks.iter().any(|known| known.label == block.label));
        self
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for block in &self.blocks {
            let follows_code = !text.is_empty() && !text.ends_with("{\n") && block.label != Some("");
            text.extend([if follows_code { "\n" } else { "" }, block.text, "\n"]);
        }
        text
    }

    pub fn size(&self) -> u32 {
        self.blocks.iter().map(|block| super::instruction_count(block.text)).sum()
    }
}

/// What the rest of the function can see of these blocks: their successors and their numbered values.
fn outline<'a>(blocks: &[Block<'a>]) -> BTreeSet<&'a str> {
    let mut outline = BTreeSet::new();
    for line in blocks.iter().flat_map(|block| block.text.lines()) {
        let words: Vec<&str> = words::split(line).collect();
        for pair in words.windows(2) {
            match *pair {
                ["label", successor] => _ = outline.insert(successor),
                [name, "="] if name.trim_start_matches('%').parse::<u32>().is_ok() => _ = outline.insert(name),
                _ => {}
            }
        }
    }
    outline
}
