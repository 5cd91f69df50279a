//! Dead code elimination that follows each bit of a value on its own.

use passlens_ir::{Body, IdMap, IdSet, Inst, InstData, Op, Value};

use crate::analysis::poison::{drop_poisoning_annotations, has_poisoning_annotations};
use crate::transform::dead::erase_with_operands;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "bdce",
    summary: "Drops computations whose bits nothing looks at",
    explanation: "Working back from the stores, calls and branches, it finds which bits of each integer can matter, \
                  through all its users and around loops. An operation that changes none of those bits is removed, \
                  and a sign extension whose new bits go unused becomes a zero extension.",
    run: Run::Function(run),
    rules: || vec![NO_BITS, IDLE_MASK, UNUSED_SIGN],
};

const NO_BITS: Rule = Rule::new("no-bit-matters", "a value of which no bit matters may be zero");
const IDLE_MASK: Rule = Rule::new("idle-mask", "x & C, x | C or x ^ C => x, if it changes no bit that matters");
const UNUSED_SIGN: Rule = Rule::new("unused-sign", "sext(x) => zext(x), if none of the new bits matters");

/// For each instruction, the bits of its result that matter.
type Demand = IdMap<Inst, u64>;

/// All the bits of an instruction that hands on only some of those of its operands.
fn tracked_bits(body: &Body, data: &InstData) -> Option<u64> {
    let is_transparent = data.op.is_int_binary() && !data.op.is_int_division()
        || matches!(data.op, Op::Trunc | Op::ZExt | Op::SExt | Op::Select | Op::Phi);
    let bits = is_transparent.then(|| body.ctx.scalar_int_bits(data.ty))??;
    (bits <= 64).then(|| low_bits(bits))
}

fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64u32.saturating_sub(count)).unwrap_or(0)
}

fn constant_operand(body: &Body, data: &InstData) -> Option<u64> {
    body.ctx.as_splat_int(*data.operands().get(1)?)?.to_u64()
}

/// The bits of an operand that the `wanted` ones of the result rest on. It may name bits beyond the operand's width.
fn needed(body: &Body, data: &InstData, index: usize, wanted: u64) -> u64 {
    let width = |ty| body.ctx.scalar_int_bits(ty).unwrap_or(64);
    let constant = constant_operand(body, data).filter(|_| index == 0);
    let amount = constant.filter(|&amount| amount < width(data.ty).into()).map(|amount| amount as u32);
    let sign_if = |is_needed: bool, bits: u32| u64::from(is_needed) << (bits - 1);
    match (data.op, amount) {
        _ if wanted == 0 => 0,
        (Op::Add | Op::Sub | Op::Mul, _) => low_bits(64 - wanted.leading_zeros()),
        (Op::And, _) => wanted & constant.unwrap_or(u64::MAX),
        (Op::Or, _) => wanted & !constant.unwrap_or(0),
        (Op::Xor | Op::Trunc | Op::ZExt | Op::Phi, _) => wanted,
        (Op::Select, _) if index > 0 => wanted,
        (Op::SExt, _) => {
            let bits = width(body.type_of(data.operand(0)));
            wanted | sign_if(wanted >> bits != 0, bits)
        }
        (Op::Shl, Some(amount)) => wanted >> amount,
        (Op::LShr, Some(amount)) => wanted << amount,
        (Op::AShr, Some(amount)) => {
            wanted << amount | sign_if(wanted & !low_bits(width(data.ty) - amount) != 0, width(data.ty))
        }
        _ => u64::MAX,
    }
}

/// Only the instructions that pass bits on have an entry that means anything.
fn demand(body: &Body, tracked: &[Inst], all_bits: &Demand) -> Demand {
    let mut demand = Demand::default();
    let mut work = Vec::new();
    for &inst in tracked {
        if body.users(inst).any(|user| all_bits[user] == 0) {
            demand[inst] = all_bits[inst];
            work.push(inst);
        }
    }
    while let Some(inst) = work.pop() {
        let data = &body[inst];
        for (index, operand) in data.operands().iter().enumerate() {
            let Some(source) = operand.as_inst().filter(|&source| demand[source] != all_bits[source]) else { continue };
            let more = needed(body, data, index, demand[inst]) & all_bits[source] & !demand[source];
            if more != 0 {
                demand[source] |= more;
                work.push(source);
            }
        }
    }
    demand
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let mut all_bits = Demand::default();
    let mut tracked = Vec::new();
    for inst in body.all_insts() {
        if let Some(bits) = tracked_bits(body, &body[inst]) {
            all_bits[inst] = bits;
            tracked.push(inst);
        }
    }
    let demand = demand(body, &tracked, &all_bits);
    let mut relaxed = IdSet::default();
    for inst in tracked.into_iter().filter(|&inst| demand[inst] != all_bits[inst]) {
        let Some(rule) = body.contains(inst).then(|| rule_for(body, inst, demand[inst])).flatten() else { continue };
        if cx.log.fire(rule, body[inst].origin) {
            drop_promises_of_users(body, inst, |user| demand[user] != all_bits[user] && relaxed.insert(user));
            simplify(body, cx, inst, rule);
        }
    }
}

fn rule_for(body: &Body, inst: Inst, wanted: u64) -> Option<&'static Rule> {
    let data = &body[inst];
    let changed = match data.op {
        _ if wanted == 0 => return Some(&NO_BITS),
        Op::SExt => {
            return (wanted >> body.ctx.scalar_int_bits(body.type_of(data.operand(0)))? == 0).then_some(&UNUSED_SIGN);
        }
        Op::And => !constant_operand(body, data)?,
        Op::Or | Op::Xor => constant_operand(body, data)?,
        _ => return None,
    };
    (changed & wanted == 0 && data.operand(0) != inst.into()).then_some(&IDLE_MASK)
}

/// Flags speak of all the bits, so they go wherever the changed ones get to.
#[inline(never)]
fn drop_promises_of_users(body: &mut Body, changed: Inst, mut passes_change_on: impl FnMut(Inst) -> bool) {
    let mut work: Vec<Inst> = body.users(changed).collect();
    while let Some(user) = work.pop() {
        if has_poisoning_annotations(&body[user]) {
            drop_poisoning_annotations(body.inst_mut(user));
        }
        if passes_change_on(user) {
            work.extend(body.users(user));
        }
    }
}

fn simplify(body: &mut Body, cx: &PassContext, inst: Inst, rule: &Rule) {
    let (ty, source) = (body[inst].ty, body[inst].operands().first().copied());
    let value: Value = match source.filter(|_| *rule != NO_BITS) {
        Some(source) if *rule == UNUSED_SIGN => return body.rewrite(inst, InstData::new(Op::ZExt, ty, &[source])),
        Some(source) => source,
        None => cx.ctx.zero(ty).into(),
    };
    // Not a replacement, since a debugger would show the other bits too.
    while let Some(&used) = body.uses(inst).last() {
        body.set_operand(used.user, used.index as usize, value);
    }
    erase_with_operands(cx.module, body, inst);
}
