//! Makes one branch of two that share a destination, with a conditional comparison. Expects SSA.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::Cfg;
use passlens_codegen::mir::{BlockId, Inst, MachineFunction, Opcode};
use passlens_codegen::pipeline::Context;
use passlens_opt::Rule;

use super::if_conversion::{as_flags, input_from, is_predictable, speculation_cost};
use crate::instructions::{Condition, FloatFlags, Int};

pub const CHAIN: Rule = Rule::new("chain-compares", "cmp; b.c out; cmp; b.d out  =>  cmp; ccmp; b.d out");

/// What else the second block may do, since that will run always.
const MOST_INSTRUCTIONS: usize = 2;

/// The conditional form of a comparison, which takes the same two operands.
fn conditional(compare: &Inst) -> Option<Opcode> {
    use Int::*;
    compare.operands.first()?.vreg()?;
    let is_small = || compare.operands[1].as_imm().is_some_and(|number| number < 32);
    Some(match (Int::of(compare.opcode), FloatFlags::of(compare.opcode)) {
        (Some(Cmp32), _) => Ccmp32.into(),
        (Some(Cmp64), _) => Ccmp64.into(),
        (Some(CmpImm32), _) if is_small() => CcmpImm32.into(),
        (Some(CmpImm64), _) if is_small() => CcmpImm64.into(),
        (Some(CmnImm32), _) if is_small() => CcmnImm32.into(),
        (Some(CmnImm64), _) if is_small() => CcmnImm64.into(),
        (_, Some(FloatFlags::FcmpS)) => FloatFlags::FccmpS.into(),
        (_, Some(FloatFlags::FcmpD)) => FloatFlags::FccmpD.into(),
        _ => return None,
    })
}

/// For a block that ends in a branch on the flags: each destination, with the condition that leads there.
fn exits(func: &MachineFunction, block: BlockId) -> Option<[(BlockId, Condition); 2]> {
    let [branch, jump] = func[block].terminators() else { return None };
    // `cbz` and `tbz` are one instruction already.
    let (None, condition) = as_flags(branch).filter(|_| !is_predictable(branch))? else { return None };
    let (taken, other) = branch.branch_target().zip(jump.jump_target()).filter(|(taken, other)| taken != other)?;
    Some([(taken, condition), (other, condition.opposite())])
}

pub fn chain(func: &mut MachineFunction, cx: &mut Context, cfg: &Cfg, head: BlockId) -> Option<()> {
    let [a, b] = exits(func, head)?;
    let (second, shared, compare) = [(a, b.0), (b, a.0)].into_iter().find_map(|((second, goes_on), shared)| {
        let [code @ .., compare, _, _] = &func[second].insts[..] else { return None };
        let (_, leaves) = exits(func, second)?.into_iter().find(|&(to, _)| to == shared)?;
        let fits = cfg.predecessors[second].len() == 1
            && func[second].address_of.is_none()
            && speculation_cost(code)? <= MOST_INSTRUCTIONS
            && func[shared].phis().all(|phi| input_from(phi, head) == input_from(phi, second));
        let (x, y) = (compare.operands.first()?.clone(), compare.operands.get(1)?.clone());
        let chained = inst!(compare.origin, conditional(compare)?, x, y, leaves.flags(), goes_on.code());
        fits.then_some((second, shared, chained))
    })?;
    if !cx.log.fire(&CHAIN, compare.origin) {
        return None;
    }
    func[shared].remove_predecessors(|from| from == head);
    for successor in func.successors(second) {
        func[successor].replace_predecessor(second, head);
    }
    let mut code = std::mem::take(&mut func[second].insts);
    let position = code.len() - 3;
    code[position] = compare;
    let end = func[head].body_end();
    func[head].insts.splice(end.., code);
    Some(())
}
