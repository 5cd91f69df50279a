//! Fused multiply-adds. Their forms differ in which input is overwritten and which may be in memory.

use passlens_codegen::dag::{Node, Op, Selector, Val};
use passlens_codegen::emit;

use crate::X86;
use crate::instructions::Sse::{self, *};
use crate::lower::by_format;

/// `value` without its negation, and whether it had one.
fn without_sign(s: &Selector, value: Val) -> (Val, bool) {
    let flips_sign = |node: &&Node| {
        let sign = || s.splat_value(node.operands[1]).and_then(|lane| s.constant_lane(lane, 0));
        Sse::behind(node.opcode()) == Some(Xorps)
            && node.operands[0].ty == value.ty
            && sign().is_some_and(|sign| sign.bits() == value.ty.bits() && sign.is_signed_min())
    };
    s.node_if(value, Op::Machine).filter(flips_sign).map_or((value, false), |node| (node.operands[0], true))
}

impl X86 {
    #[inline(never)]
    pub(super) fn select_fused(&self, s: &Selector, result: Val, node: &Node) {
        let [(a, negates_a), (b, negates_b), (c, subtracts)] = [0, 1, 2].map(|at| without_sign(s, node.operands[at]));
        let signs = 2 * i64::from(negates_a != negates_b) + i64::from(subtracts);
        // A load under a negation that others use must stay in its register.
        let is_load = |at: usize, value| s.has_one_use(node.operands[at]) && s.foldable_load(value).is_some();
        let is_spent = |value: Val| s.has_one_use(value) && s.op(value) != Op::CopyFromReg && !s.is_constant(value);
        let is_exported = || s.users(result).iter().any(|&user| s.op(user) == Op::CopyToReg);
        let is_running_total = s.op(c) == Op::CopyFromReg && s.has_one_use(c) && is_exported();
        let has_loaded_factor = is_load(0, a) || is_load(1, b);
        let (a, b) = if is_load(0, a) { (b, a) } else { (a, b) };
        let form = |members| self.sse(by_format(result.ty, members), result.ty.bytes() as u8);
        let overwrites_addend = match is_load(2, c) {
            true => !is_spent(a) && !is_spent(b),
            false => is_spent(c) || is_running_total,
        };
        match () {
            _ if overwrites_addend => emit!(s, form([Fma231ss, Fma231sd, Fma231ps, Fma231pd]), result, c, a, b, signs),
            _ if has_loaded_factor && is_spent(a) && !is_load(2, c) => {
                emit!(s, form([Fma132ss, Fma132sd, Fma132ps, Fma132pd]), result, a, c, b, signs)
            }
            _ => emit!(s, form([Fma213ss, Fma213sd, Fma213ps, Fma213pd]), result, a, b, c, signs),
        }
    }
}
