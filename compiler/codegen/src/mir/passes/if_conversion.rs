//! Finds the branches whose sides are short enough to be folded into the block before them. The target does the
//! folding, with conditional instructions or with selects.

use crate::mir::analysis::Cfg;
use crate::mir::{Block, BlockId, Inst, MachineFunction};

pub trait Sides {
    /// The most that may run in place of `branch`, if the target can fold it at all.
    fn budget(&self, branch: &Inst) -> Option<usize>;

    /// What `side` costs once it is folded, if it can be. It ends in a jump or a return.
    fn cost(&self, side: &Block) -> Option<usize>;

    /// Whether a side that returns should be folded into `head`.
    fn folds_return_into(&self, _head: &Block) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Two sides that meet again.
    Diamond,
    /// One side, which the branch can skip.
    Triangle,
    /// One side, which returns.
    Return,
}

/// A block that only the branch leads to.
#[derive(Clone, Copy)]
pub struct Side {
    pub block: BlockId,
    /// Whether it runs when the branch is taken.
    pub is_taken: bool,
    cost: usize,
    /// `None` if it returns.
    next: Option<BlockId>,
}

pub struct Plan {
    pub shape: Shape,
    pub sides: Vec<Side>,
    /// Where control goes after them.
    pub next: BlockId,
    /// What is left of the budget.
    pub spare: usize,
}

/// The best way to be rid of the branch at the end of `head`.
pub fn plan(func: &MachineFunction, cfg: &Cfg, head: BlockId, target: &dyn Sides) -> Option<Plan> {
    let [branch, jump] = func[head].terminators() else { return None };
    let (taken, other) = branch.branch_target().zip(jump.jump_target()).filter(|(taken, other)| taken != other)?;
    let budget = target.budget(branch)?;
    let side = |block: BlockId| {
        let [last] = func[block].terminators() else { return None };
        let next = last.jump_target();
        let is_private = cfg.predecessors[block].len() == 1 && func[block].address_of.is_none();
        if !is_private || next.is_none() && !last.is_return() {
            return None;
        }
        let cost = target.cost(&func[block]).filter(|&cost| cost <= budget)?;
        Some(Side { block, is_taken: block == taken, cost, next })
    };
    let sides = [(side(other), taken), (side(taken), other)];
    if let [(Some(a), _), (Some(b), _)] = sides
        && let Some(next) = a.next.filter(|_| a.next == b.next)
        && let Some(spare) = budget.checked_sub(a.cost + b.cost)
    {
        return Some(Plan { shape: Shape::Diamond, sides: vec![a, b], next, spare });
    }
    // The way out of a loop is better off as a branch.
    let may_return = || taken != head && other != head && target.folds_return_into(&func[head]);
    let single = |(side, opposite): (Option<Side>, BlockId)| match side?.next {
        Some(next) => (next == opposite).then_some((Shape::Triangle, side?, opposite)),
        None => may_return().then_some((Shape::Return, side?, opposite)),
    };
    let (shape, side, next) = sides.into_iter().filter_map(single).min_by_key(|(_, side, _)| side.cost)?;
    Some(Plan { shape, sides: vec![side], next, spare: budget - side.cost })
}
