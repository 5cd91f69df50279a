//! A dump of IR as a list of blocks: finding its loops, and putting a loop's dump back into its function.

use passlens_ir::{HashMap, HashSet, Order};
use passlens_protocol::words;

use super::{head, is_number, label, successor_names};

/// Each is a slice of the dump.
#[derive(Clone)]
pub struct Blocks<'a>(Vec<Block<'a>>);

#[derive(Clone, Copy)]
struct Block<'a> {
    /// Empty for an entry block that has none.
    label: &'a str,
    text: &'a str,
}

impl<'a> Blocks<'a> {
    /// Reads a function or a loop. An exit that is printed twice is kept once.
    pub fn read(code: &'a str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        let mut start = None;
        let mut position = 0;
        for line in code.split_inclusive('\n') {
            let end = position + line.len();
            let label = label(line);
            match (start, blocks.last_mut()) {
                (Some(start), Some(block)) if line.starts_with("  ") => block.text = code[start..end].trim_end(),
                (_, last) if label.is_some() || last.is_none() && line.starts_with("  ") => {
                    blocks.push(Block { label: label.unwrap_or_default(), text: line.trim_end() });
                    start = Some(position);
                }
                _ => start = None,
            }
            position = end;
        }
        let mut seen = HashSet::default();
        blocks.retain(|block| seen.insert(block.label));
        Blocks(blocks)
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|block| block.text).collect::<Vec<_>>().join("\n\n") + "\n"
    }

    /// An order that depends on the edges alone, since LLVM prints a loop's blocks in the order in which it met them.
    pub fn in_walking_order(self) -> Self {
        let successors = self.successors();
        let mut is_taken = vec![false; self.0.len()];
        let mut ordered = Vec::new();
        let mut work: Vec<usize> = (0..self.0.len()).rev().collect();
        while let Some(block) = work.pop() {
            if !std::mem::replace(&mut is_taken[block], true) {
                ordered.push(self.0[block]);
                work.extend(successors[block].iter().rev());
            }
        }
        Blocks(ordered)
    }

    pub fn loop_count(&self) -> usize {
        latches(&self.successors()).iter().filter(|found| !found.is_empty()).count()
    }

    /// What a dump of each loop would hold: its preheader, its blocks and its exits.
    pub fn loops(&self) -> Vec<Self> {
        let successors = self.successors();
        let mut predecessors = vec![Vec::new(); self.0.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let mut loops = Vec::new();
        for (header, mut work) in latches(&successors).into_iter().enumerate().filter(|(_, found)| !found.is_empty()) {
            let mut members = vec![header];
            let mut seen: HashSet<usize> = HashSet::from_iter([header]);
            while let Some(block) = work.pop() {
                if seen.insert(block) {
                    members.push(block);
                    work.extend(&predecessors[block]);
                }
            }
            let entries: Vec<usize> = predecessors[header].iter().copied().filter(|it| !seen.contains(it)).collect();
            let mut shown = if entries.len() == 1 { entries } else { Vec::new() };
            seen.extend(&shown);
            shown.extend(&members);
            shown.extend(members.iter().flat_map(|&member| &successors[member]).filter(|&&exit| seen.insert(exit)));
            loops.push(Blocks(shown.into_iter().map(|block| self.0[block]).collect()).in_walking_order());
        }
        loops
    }

    /// The function, if these blocks are all that its entry leads to. `old` is an earlier dump of it.
    pub fn as_function(&self, old: &str) -> Option<String> {
        let first = self.0.first()?;
        let body = old[head(old).len()..].trim_start_matches(['\r', '\n']);
        if label(body.lines().next()?).unwrap_or_default() != first.label {
            return None;
        }
        let places = self.places();
        let is_closed = |block: &Block| successor_names(block.text).all(|name| places.contains_key(name));
        self.0.iter().all(is_closed).then(|| self.in_likely_order(&Blocks::read(old)).under(head(old)))
    }

    /// The function with these blocks in the place of its own, unless that shows that the rest of it has changed too.
    pub fn spliced_into(&self, function: &str) -> Option<String> {
        let old = Blocks::read(function);
        let places = old.places();
        let mut new = old.clone();
        for block in &self.0 {
            let place = *places.get(block.label)?;
            if !successor_names(old.0[place].text).eq(successor_names(block.text)) {
                return None;
            }
            new.0[place] = *block;
        }
        let numbered = |blocks: &Blocks| blocks.definitions().filter(|name| is_number(name)).count();
        let defined: HashSet<&str> = new.definitions().collect();
        let known: HashSet<&str> = words::split(function).collect();
        let gone: HashSet<&str> = old.definitions().filter(|name| !defined.contains(name)).collect();
        let dangles = |word| gone.contains(word) || !known.contains(word) && !defined.contains(word);
        let mut locals = new.0.iter().flat_map(|block| words::split(block.text)).filter(|word| word.starts_with('%'));
        let numbers: Vec<u32> = new.definitions().filter_map(|name| name[1..].parse().ok()).collect();
        let keeps_numbers = numbers.len() == numbered(&old) && numbers.is_sorted();
        (keeps_numbers && !locals.any(dangles)).then(|| new.under(head(function)))
    }

    /// Blocks keep their old order, a new one follows its neighbour, and numbers ascend.
    fn in_likely_order(&self, old: &Blocks) -> Self {
        let places = old.places();
        let mut place = 0;
        let mut keys: Vec<(usize, usize)> = Vec::new();
        for (index, block) in self.0.iter().enumerate() {
            place = places.get(block.label).copied().unwrap_or(place);
            keys.push((place, index));
        }
        keys.order();
        let mut blocks: Vec<Block> = keys.into_iter().map(|(_, index)| self.0[index]).collect();
        let numbered = blocks.iter().enumerate().filter_map(|(index, block)| Some((block.first_number()?, index)));
        let slots: Vec<(usize, usize)> = numbered.collect();
        let mut ascending = slots.clone();
        ascending.order();
        let unsorted = blocks.clone();
        for ((_, slot), (_, index)) in slots.into_iter().zip(ascending) {
            blocks[slot] = unsorted[index];
        }
        Blocks(blocks)
    }

    fn under(&self, head: &str) -> String {
        format!("{head}\n{}}}", self.text())
    }

    fn definitions(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(Block::definitions)
    }

    fn places(&self) -> HashMap<&'a str, usize> {
        self.0.iter().map(|block| block.label).zip(0..).collect()
    }

    fn successors(&self) -> Vec<Vec<usize>> {
        let places = self.places();
        let among_these =
            |block: &Block| successor_names(block.text).filter_map(|name| places.get(name)).copied().collect();
        self.0.iter().map(among_these).collect()
    }
}

impl<'a> Block<'a> {
    fn definitions(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.lines().filter_map(|line| words::split(line).next()).filter(|word| word.starts_with('%'))
    }

    fn first_number(&self) -> Option<usize> {
        self.label.parse().ok().or_else(|| self.definitions().find_map(|name| name[1..].parse().ok()))
    }
}

/// For each block, the blocks that lead back to it in a depth-first walk from the entry.
fn latches(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut latches = vec![Vec::new(); successors.len()];
    let mut is_entered = vec![false; successors.len()];
    let mut is_open = is_entered.clone();
    let mut stack = if successors.is_empty() { Vec::new() } else { vec![(0, 0)] };
    while let Some((from, next)) = stack.pop() {
        is_entered[from] = true;
        is_open[from] = next < successors[from].len();
        let Some(&to) = successors[from].get(next) else { continue };
        stack.push((from, next + 1));
        if is_open[to] {
            latches[to].push(from);
        } else if !is_entered[to] {
            stack.push((to, 0));
        }
    }
    latches
}
