//! Estimates of how often blocks and edges run, for one call of the function.

use passlens_ir::{IdSet, IdVec};

use super::{Cfg, Flow, Groups};
use crate::mir::{Block, BlockId, Inst, MachineFunction, Properties};

/// How likely an edge is, against an ordinary one, if it leaves a loop or leads only to errors.
const LOOP_EXIT: f32 = 1.0 / 24.0;
const COLD: f32 = 1.0 / 2048.0;
const MOST_ITERATIONS: f32 = 64.0;
const RAREST: f32 = 1e-6;
const HOTTEST: f32 = 1e12;

pub struct Frequencies {
    pub blocks: IdVec<BlockId, f32>,
    /// The chance of each edge, in the order of `Cfg::successors`.
    chances: Groups<BlockId, f32>,
    /// The blocks that run only on the way to an error, or after one.
    pub cold: IdSet<BlockId>,
}

impl Frequencies {
    pub fn new(func: &MachineFunction, flow: &Flow) -> Self {
        let cold = cold_blocks(func, flow);
        let mut chances = flow.cfg.successors.filled(0.0);
        for &block in flow.order() {
            let successors = &flow.cfg.successors[block];
            let weights = &mut chances[block];
            if let [only] = weights {
                *only = 1.0;
                continue;
            }
            for (weight, &to) in weights.iter_mut().zip(successors) {
                *weight = match () {
                    () if cold.contains(to) => COLD,
                    () if flow.leaves_loop(block, to) => LOOP_EXIT,
                    () => 1.0,
                };
            }
            make_chances(&func[block], successors, weights);
        }
        let mut this = Self { blocks: IdVec::filled(func.blocks.len(), RAREST), chances, cold };
        // The chance of getting back to a header says how often its loop turns; inner loops come first.
        let mut turns = IdVec::filled(func.blocks.len(), 1.0);
        for found in flow.loops.ids().map(|id| &flow.loops[id]) {
            let again = this.spread(flow, &found.blocks, &turns);
            turns[found.header] = 1.0 / (1.0 - again).max(1.0 / MOST_ITERATIONS);
        }
        this.spread(flow, flow.order(), &turns);
        this
    }

    /// Sends one unit into the first of `blocks`, and returns how much comes back to it.
    fn spread(&mut self, flow: &Flow, blocks: &[BlockId], turns: &IdVec<BlockId, f32>) -> f32 {
        blocks.iter().for_each(|&block| self.blocks[block] = 0.0);
        self.blocks[blocks[0]] = 1.0;
        let mut again = 0.0;
        for &block in blocks {
            let frequency = (self.blocks[block] * turns[block]).clamp(RAREST, HOTTEST);
            self.blocks[block] = frequency;
            for (&to, chance) in flow.cfg.successors[block].iter().zip(&self.chances[block]) {
                if to == blocks[0] {
                    again += frequency * chance;
                } else if flow.dominators.rank(to) > flow.dominators.rank(block) {
                    self.blocks[to] += frequency * chance;
                }
            }
        }
        again
    }

    pub fn edge(&self, cfg: &Cfg, from: BlockId, to: BlockId) -> f32 {
        let chance = cfg.successors[from].binary_search(&to).ok().and_then(|position| self.chances[from].get(position));
        chance.map_or(0.0, |chance| self.blocks[from] * chance)
    }
}

/// Landing pads, blocks marked cold, blocks from which every path ends in one of those or never returns, and blocks
/// that only cold ones lead to.
fn cold_blocks(func: &MachineFunction, flow: &Flow) -> IdSet<BlockId> {
    let mut cold = IdSet::default();
    for &block in flow.order().iter().rev() {
        let returns = || func[block].terminators().iter().any(Inst::is_return);
        let doomed = flow.cfg.successors[block].iter().all(|&to| cold.contains(to)) && !returns();
        if doomed || func[block].is_cold || func[block].is_landing_pad() {
            cold.insert(block);
        }
    }
    // In a function that never returns, only the landing pads stand out.
    if cold.contains(func.entry()) {
        cold = flow.order().iter().copied().filter(|&block| func[block].is_landing_pad()).collect();
    }
    if cold.is_empty() {
        return cold;
    }
    for &block in &flow.order()[1..] {
        if flow.cfg.predecessors[block].iter().all(|&from| cold.contains(from) || flow.dominates(block, from)) {
            cold.insert(block);
        }
    }
    cold
}

/// Turns guessed weights into chances, with whatever the input says of the block's branch.
fn make_chances(block: &Block, successors: &[BlockId], weights: &mut [f32]) {
    let known = block.terminators().iter().filter(|inst| !inst.has(Properties::BARRIER)).find_map(|inst| {
        let chance = inst.taken?.fraction().clamp(1e-4, 1.0 - 1e-4);
        Some((successors.binary_search(&inst.branch_target()?).ok()?, chance))
    });
    if let Some((position, chance)) = known {
        weights[position] = 0.0;
        weights[position] = weights.iter().sum::<f32>() * chance / (1.0 - chance);
    }
    let total: f32 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
}
