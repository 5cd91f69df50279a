//! How far control can get from some instructions before it meets others.

use passlens_ir::{Block, Body, HashMap, IdSet, Inst, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

/// The blocks that a walk from `starts` comes out of, if it ends at each of the `stops`.
pub fn blocks_left(body: &Body, direction: Direction, starts: &[Inst], stops: &[Inst]) -> IdSet<Block> {
    let is_forwards = direction == Direction::Forwards;
    let is_behind = |a: Inst, b: Inst| if is_forwards { body.comes_before(a, b) } else { body.comes_before(b, a) };
    let mut furthest_stops: HashMap<Block, Inst> = HashMap::default();
    for &stop in stops {
        let furthest = furthest_stops.entry(body.block_of(stop)).or_insert(stop);
        if is_behind(*furthest, stop) {
            *furthest = stop;
        }
    }
    let gets_out =
        |&&start: &&Inst| furthest_stops.get(&body.block_of(start)).is_none_or(|&stop| is_behind(stop, start));
    let mut work: Vec<Block> = starts.iter().filter(gets_out).map(|&start| body.block_of(start)).collect();
    let mut left = IdSet::default();
    while let Some(block) = work.pop() {
        if left.insert(block) {
            let next = if is_forwards { body.successors(block) } else { body.predecessors(block) };
            work.extend(next.iter().filter(|next| !furthest_stops.contains_key(*next)));
        }
    }
    left
}

/// These blocks, and all that they lead to.
pub fn blocks_from(body: &Body, blocks: impl IntoIterator<Item = Block>) -> IdSet<Block> {
    let starts: Vec<Inst> = blocks.into_iter().map(|block| body.terminator(block)).collect();
    blocks_left(body, Direction::Forwards, &starts, &[])
}

/// Those of the `entries` where `value` is needed before it is computed.
pub fn live_entries(body: &Body, entries: &IdSet<Block>, value: Value) -> Vec<Block> {
    let place = |&used: &passlens_ir::Use| {
        if body[used.user].op == Op::Phi { body.terminator(body.use_block(used)) } else { used.user }
    };
    let uses: Vec<Inst> = body.uses(value).iter().map(place).collect();
    if uses.is_empty() {
        return Vec::new();
    }
    let live = blocks_left(body, Direction::Backwards, &uses, value.as_inst().as_slice());
    live.iter().filter(|&block| entries.contains(block)).collect()
}
