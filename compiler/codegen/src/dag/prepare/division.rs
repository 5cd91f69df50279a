//! Long division, for integers that are wider than the target or its library can divide.

use passlens_ir::{Body, Inst, IntPredicate, Name, Op, Position, Type, Value};
use passlens_opt::PassContext;

use crate::dag::Lowering;

/// Each lane of a vector gets a loop of its own, up to this many.
const MAX_LANES: u32 = 256;

pub(super) fn run(body: &mut Body, cx: &mut PassContext, lowering: &dyn Lowering) {
    let is_wide = |&inst: &Inst| {
        let data = &body[inst];
        data.op.is_int_division()
            && cx.ctx.scalar_int_bits(data.ty).is_some_and(|bits| bits > lowering.widest_division())
            && cx.ctx.lanes(data.ty).is_none_or(|lanes| lanes <= MAX_LANES)
    };
    let mut work: Vec<_> = body.all_insts().filter(is_wide).collect();
    while let Some(inst) = work.pop() {
        let op = body[inst].op;
        let ty = body[inst].ty;
        let (a, b) = (body[inst].operand(0), body[inst].operand(1));
        let Some(lanes) = cx.ctx.lanes(ty) else {
            expand(body, cx, inst);
            continue;
        };
        let mut build = body.build_before(inst);
        let mut result = Value::from(cx.ctx.poison(ty));
        for index in (0..lanes).map(|lane| cx.ctx.int(Type::I32, lane.into())) {
            let [a, b] = [a, b].map(|vector| build.extract_element(vector, index));
            let lane = build.binary(op, a, b);
            work.extend(lane.as_inst());
            result = build.insert_element(result, lane, index);
        }
        body.replace(inst, result);
    }
}

#[inline(never)] // Loads on first use.
fn expand(body: &mut Body, cx: &PassContext, inst: Inst) {
    let op = body[inst].op;
    let ty = body[inst].ty;
    let before = body.block_of(inst);
    let number = |value| Value::from(cx.ctx.int(ty, value));
    let bits = i64::from(cx.ctx.int_bits(ty).unwrap_or(1));
    let operands = [0, 1].map(|index| body[inst].operand(index));
    let mut build = body.build_before(inst);
    let [(dividend, dividend_sign), (divisor, divisor_sign)] = operands.map(|operand| {
        let operand = build.unary(Op::Freeze, operand);
        if matches!(op, Op::UDiv | Op::URem) {
            return (operand, None);
        }
        let sign = build.binary(Op::AShr, operand, number(bits - 1));
        let flipped = build.binary(Op::Xor, operand, sign);
        (build.binary(Op::Sub, flipped, sign), Some(sign))
    });
    let name = |text| Name::Text(cx.ctx.symbol(text));
    let after = body.split_block(inst, name("division.end"));
    let step = body.add_block_after(before, name("division.step"));
    body.replace_block(body.terminator(before), after, step);

    // The dividend's bits move out of `digits` into `rest` as the quotient's move in.
    let mut build = body.build_at(Position::End(step), inst);
    let [digits, rest] = [dividend, number(0)].map(|first| build.phi(ty, &[(before, first)]));
    let count = build.phi(Type::I32, &[(before, cx.ctx.int(Type::I32, bits).into())]);
    let top = build.binary(Op::LShr, digits, number(bits - 1));
    let doubled = build.binary(Op::Shl, rest, number(1));
    let trial = build.binary(Op::Or, doubled, top);
    let fits = build.icmp(IntPredicate::Uge, trial, divisor);
    let reduced = build.binary(Op::Sub, trial, divisor);
    let remainder = build.select(fits, reduced, trial);
    let shifted = build.binary(Op::Shl, digits, number(1));
    let digit = build.cast(Op::ZExt, fits, ty);
    let quotient = build.binary(Op::Or, shifted, digit);
    let left = build.binary(Op::Add, count, cx.ctx.int(Type::I32, -1));
    let goes_on = build.icmp(IntPredicate::Ne, left, cx.ctx.zero(Type::I32));
    build.branch(goes_on, step, after);
    for (phi, next) in [(digits, quotient), (rest, remainder), (count, left)] {
        body.add_pair(phi, next, step);
    }

    let mut build = body.build_before(inst);
    let mut result = if matches!(op, Op::UDiv | Op::SDiv) { quotient } else { remainder };
    if let Some((dividend_sign, divisor_sign)) = dividend_sign.zip(divisor_sign) {
        let sign = if op == Op::SDiv { build.binary(Op::Xor, dividend_sign, divisor_sign) } else { dividend_sign };
        let flipped = build.binary(Op::Xor, result, sign);
        result = build.binary(Op::Sub, flipped, sign);
    }
    body.replace(inst, result);
}
