//! How many instructions inlining one call may add.

use passlens_ir::{Attr, Block, Body, Inst, Op};

use crate::transform::weights::branch_weights;
use crate::{Cost, OptLevel, PassContext};

/// For a call that seldom runs, and wherever size matters.
const LOW: Cost = 10;
const FOR_ONLY_CALL: Cost = 3000;

#[derive(Clone, Copy)]
pub struct Threshold {
    pub usual: Cost,
    /// For a copy with no branch, which blends into its caller best.
    pub straight: Cost,
}

impl Threshold {
    fn flat(limit: Cost) -> Self {
        Self { usual: limit, straight: limit }
    }
}

pub fn threshold(body: &Body, cx: &PassContext, call: Inst, only_call: bool) -> Threshold {
    let has = |attr| cx.module.call_has(&body[call], attr);
    let normal = body[call].blocks().first().copied().unwrap_or(body.block_of(call));
    let never_returns = body[body.terminator(normal)].op == Op::Unreachable;
    let usual = match cx.settings.level {
        _ if only_call && cx.minimizes_size() => return Threshold::flat(FOR_ONLY_CALL),
        _ if cx.minimizes_size() || never_returns && !only_call => return Threshold::flat(0),
        _ if has(Attr::Cold) || seldom_runs(body, body.block_of(call)) => return Threshold::flat(LOW),
        _ if only_call => return Threshold::flat(FOR_ONLY_CALL),
        _ if cx.optimizes_for_size() => LOW,
        _ if has(Attr::InlineHint) => 65,
        OptLevel::O3 => 52,
        _ => 47,
    };
    Threshold { usual, straight: usual * 3 / 2 }
}

/// Whether every way there unwinds, or takes a branch that is marked unlikely.
fn seldom_runs(body: &Body, block: Block) -> bool {
    const MAX_BLOCKS: usize = 16;
    let mut seen = smallvec::SmallVec::<[Block; MAX_BLOCKS]>::from_slice(&[block]);
    let mut next = 0;
    while let Some(&block) = seen.get(next) {
        next += 1;
        if block == body.entry() {
            return false;
        }
        for &from in body.predecessors(block).iter().filter(|_| !body.is_pad(block)) {
            if seen.contains(&from) || is_unlikely(body, from, block) {
                continue;
            }
            if seen.len() == MAX_BLOCKS {
                return false;
            }
            seen.push(from);
        }
    }
    true
}

fn is_unlikely(body: &Body, from: Block, to: Block) -> bool {
    const RARITY: u64 = 50;
    let branch = body.terminator(from);
    branch_weights(body, branch).filter(|_| body[branch].op == Op::Br).is_some_and(|weights| {
        let edges = body[branch].blocks().iter().zip(&weights);
        let taken: u64 = edges.filter(|(target, _)| **target == to).map(|(_, weight)| weight).sum();
        taken.saturating_mul(RARITY) < weights.iter().sum()
    })
}
