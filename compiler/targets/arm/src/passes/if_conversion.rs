//! Folds the short sides of a branch into the block before it, as conditional instructions.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::Cfg;
use passlens_codegen::mir::passes::fall_through;
use passlens_codegen::mir::{BlockId, Generic, Inst, MachineFunction};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::IdSet;
use passlens_opt::Rule;

use super::ranges::zero_test;
use crate::instructions::{Condition, Op, appended, can_be_conditional};
use crate::registers::{FLAGS, LR};

const DIAMOND: Rule = Rule::new("if-else", "if (c) a; else b;  =>  a under c, then b under its opposite");
const TRIANGLE: Rule = Rule::new("if-then", "if (c) a;  =>  a under c");
const RETURN: Rule = Rule::new("early-return", "if (c) { a; return; }  =>  a and the return under c");
pub const RULES: [Rule; 3] = [DIAMOND, TRIANGLE, RETURN];

/// What one IT block holds.
const MOST_INSTRUCTIONS: usize = 4;

#[derive(Clone, Copy)]
struct Side {
    block: BlockId,
    condition: Condition,
    length: usize,
    /// `None` if it returns.
    next: Option<BlockId>,
}

fn side(func: &MachineFunction, cfg: &Cfg, block: BlockId, condition: Condition) -> Option<Side> {
    let (last, body) = func[block].insts.split_last().filter(|(_, body)| body.len() <= MOST_INSTRUCTIONS)?;
    let returns = last.is(Op::Ret) || last.is(Op::PopRet);
    let fits = cfg.predecessors[block].len() == 1
        && func[block].address_of.is_none()
        && (returns || last.jump_target().is_some())
        && body.iter().all(|inst| can_be_conditional(inst) && !inst.writes(FLAGS))
        // A conditional `pop` would read `lr`, which a hardware loop before it leaves with no meaning.
        && !body.iter().any(|inst| inst.is(Op::Pop) && inst.writes(LR));
    let length = body.len() + usize::from(returns);
    (fits && length <= MOST_INSTRUCTIONS).then(|| Side { block, condition, length, next: last.jump_target() })
}

/// The rule that fits the branch at the end of `block`, the sides that it folds, and where control goes after them.
fn plan(func: &MachineFunction, cfg: &Cfg, block: BlockId) -> Option<(Rule, Vec<Side>, BlockId)> {
    let [branch, jump] = func[block].terminators() else { return None };
    let condition = Condition::named_by(branch).filter(|_| branch.is(Op::Bcc))?;
    let (taken, other) = branch.branch_target().zip(jump.jump_target()).filter(|(taken, other)| taken != other)?;
    let sides = [(side(func, cfg, other, condition.opposite()), taken), (side(func, cfg, taken, condition), other)];
    if let [(Some(a), _), (Some(b), _)] = sides
        && let Some(join) = a.next.filter(|_| a.next == b.next && a.length + b.length <= MOST_INSTRUCTIONS)
    {
        return Some((DIAMOND, vec![a, b], join));
    }
    // A test of zero is better off as `cbz` than before a conditional return, and so is the way out of a loop.
    let may_return = zero_test(&func[block]).is_none() && taken != block && other != block;
    let single = |(side, opposite): (Option<Side>, BlockId)| match side?.next {
        Some(next) => (next == opposite).then_some((TRIANGLE, side?, opposite)),
        None => may_return.then_some((RETURN, side?, opposite)),
    };
    sides
        .into_iter()
        .filter_map(single)
        .min_by_key(|(_, side, _)| side.length)
        .map(|(rule, side, next)| (rule, vec![side], next))
}

fn conditional(inst: Inst, condition: Condition) -> Option<Inst> {
    let returning = |op: Op| appended(&inst).iter().cloned().fold(inst!(inst.origin, op), Inst::with);
    Some(condition.guard(match Op::of(inst.opcode) {
        Some(Op::Ret) => returning(Op::RetIf),
        Some(Op::PopRet) => returning(Op::PopRetIf),
        _ if inst.is_terminator() => return None,
        _ => inst,
    }))
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let cfg = Cfg::new(func);
    let mut folded = IdSet::default();
    for block in func.layout.clone() {
        let Some((rule, sides, next)) = plan(func, &cfg, block) else { continue };
        let end = func[block].body_end();
        let origin = func[block].insts[end].origin;
        if !cx.log.fire(&rule, origin) {
            continue;
        }
        func[block].insts.truncate(end);
        for side in sides {
            let insts = std::mem::take(&mut func[side.block].insts);
            func[block].insts.extend(insts.into_iter().filter_map(|inst| conditional(inst, side.condition)));
            folded.insert(side.block);
        }
        func[block].insts.push(inst!(origin, Op::B, next));
    }
    if folded.iter().next().is_none() {
        return Ok(false);
    }
    func.layout.retain(|&block| !folded.contains(block));
    for jump in func.insts_mut().filter(|inst| inst.is(Generic::FallThrough)) {
        jump.opcode = Op::B.into();
    }
    fall_through::run(func, cx).map(|_| true)
}
