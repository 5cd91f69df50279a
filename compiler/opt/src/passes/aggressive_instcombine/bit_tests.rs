//! Tests of several bits of one value, each shifted to the lowest place.

use passlens_ir::{ApInt, Body, Inst, InstData, IntPredicate, Op, Value};

use crate::{PassContext, Rule};

pub const RULE: Rule = Rule::new(
    "any-or-all-bits",
    "(x >> C | x >> D) & 1 => (x & mask) != 0, and (x >> C & x >> D) & 1 => (x & mask) == mask",
);

const MAX_TERMS: usize = 64;

pub fn may_be_chain(body: &Body, and: &InstData) -> bool {
    let is_inner = |&operand: &Value| body.def(operand).is_some_and(|data| matches!(data.op, Op::And | Op::Or));
    and.operands().iter().any(is_inner) && body.ctx.scalar_int_bits(and.ty) != Some(1)
}

pub fn merge(body: &mut Body, cx: &mut PassContext, inst: Inst) -> Option<Value> {
    let q = cx.query(body);
    let ty = body[inst].ty;
    let bits = cx.ctx.scalar_int_bits(ty)?;
    let is_one = |value| q.int(value).is_some_and(ApInt::is_one);
    let &[first, second] = body[inst].operands() else { return None };
    let is_any = is_one(second) && body.def_if(first, Op::Or).is_some();
    let (op, mut work) = if is_any { (Op::Or, vec![first]) } else { (Op::And, vec![first, second]) };

    let (mut source, mut mask, mut keeps_one_bit) = (None, ApInt::zero(bits), is_any);
    for _ in 0..2 * MAX_TERMS {
        let Some(term) = work.pop() else { break };
        if let Some((a, b)) = q.binary(term, op).filter(|_| body.has_one_use(term)) {
            work.extend([a, b]);
        } else if !is_any && is_one(term) {
            keeps_one_bit = true;
        } else {
            let shifted = q.with_int(term, Op::LShr).and_then(|(value, by)| Some((value, by.below(bits)?)));
            let (value, place) = shifted.unwrap_or((term, 0));
            (*source.get_or_insert(value) == value).then_some(())?;
            mask = mask.or(&ApInt::one_bit(bits, place));
        }
    }
    let source = source.filter(|_| work.is_empty() && keeps_one_bit && mask.count_ones() > 1)?;
    if !cx.log.fire(&RULE, body[inst].origin) {
        return None;
    }
    let mask = cx.ctx.big_int(ty, mask);
    let mut build = body.build_before(inst);
    let chosen = build.binary(Op::And, source, mask);
    let (predicate, against) = if is_any { (IntPredicate::Ne, cx.ctx.zero(ty)) } else { (IntPredicate::Eq, mask) };
    let holds = build.icmp(predicate, chosen, against);
    Some(build.cast(Op::ZExt, holds, ty))
}
