//! The well-known ways to count bits without a loop.

use passlens_ir::{ApInt, Body, Inst, InstData, IntPredicate, Intrinsic, Op, Value};

use crate::analysis::Query;
use crate::analysis::fold::{constant_memory, read_const};
use crate::analysis::gep::Gep;
use crate::{PassContext, Rule};

pub const POPULATION: Rule =
    Rule::new("count-ones", "adding the bits of x in pairs, then in fours, then in bytes => ctpop(x)");
pub const TABLE: Rule =
    Rule::new("count-zeros-by-table", "table[(x & -x) * C >> D] => cttz(x), if the table holds each bit's place");

pub fn population(body: &mut Body, cx: &mut PassContext, inst: Inst) -> Option<Value> {
    let source = counted(cx.query(body), inst.into())?;
    let ty = body[inst].ty;
    cx.log
        .fire(&POPULATION, body[inst].origin)
        .then(|| body.build_before(inst).intrinsic(cx.module, Intrinsic::CtPop, ty, &[source]).into())
}

fn counted(q: Query, result: Value) -> Option<Value> {
    let bits = q.width(result).filter(|bits| bits % 8 == 0 && (16..=128).contains(bits))?;
    let with_bytes = |value, op, byte: u8| {
        let (operand, constant) = q.with_int(value, op)?;
        (*constant == ApInt::from_le_bytes(bits, &vec![byte; bits as usize / 8])).then_some(operand)
    };
    let shifted =
        |value, by: u32| q.with_int(value, Op::LShr).filter(|it| it.1.to_u64() == Some(by.into())).map(|it| it.0);
    let terms = |value| q.binary(value, Op::Add).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);

    let bytes = with_bytes(with_bytes(shifted(result, bits - 8)?, Op::Mul, 0x01)?, Op::And, 0x0f)?;
    let (fours, _) = terms(bytes).find(|&(low, high)| shifted(high, 4) == Some(low))?;
    let pairs = terms(fours).find_map(|(low, high)| {
        with_bytes(low, Op::And, 0x33)
            .filter(|&pairs| with_bytes(high, Op::And, 0x33).and_then(|it| shifted(it, 2)) == Some(pairs))
    })?;
    let (source, odd) = q.binary(pairs, Op::Sub)?;
    (shifted(with_bytes(odd, Op::And, 0x55)?, 1)? == source).then_some(source)
}

/// Whether it loads from a constant address plus a shifted index.
pub fn reads_table(body: &Body, load: &InstData) -> bool {
    let address = body.def_if(load.operand(0), Op::GetElementPtr).filter(|address| address.operand(0).is_const());
    let index = address.and_then(|address| address.operands().last());
    index.is_some_and(|&index| body.def_if(unextended(body, index), Op::LShr).is_some())
}

fn unextended(body: &Body, value: Value) -> Value {
    body.def_if(value, Op::ZExt).map_or(value, |extension| extension.operand(0))
}

#[inline(never)]
pub fn table(body: &mut Body, cx: &mut PassContext, load: Inst) -> Option<Value> {
    let q = cx.query(body);
    let ty = Some(body[load].ty).filter(|&ty| cx.ctx.is_int(ty) && body[load].is_simple_access())?;
    let gep = Gep::of(cx.module, body, body[load].operand(0))?;
    let &[(index, scale)] = &gep.scaled[..] else { return None };
    let (product, by) = q.with_int(unextended(body, index), Op::LShr)?;
    let (lowest, factor) = q.with_int(product, Op::Mul)?;
    let (a, b) = q.binary(lowest, Op::And)?;
    let (source, _) = [(a, b), (b, a)].into_iter().find(|&(x, negated)| q.as_neg(negated) == Some(x))?;
    let bits = cx.ctx.int_bits(q.ty(source)).filter(|&bits| bits <= 64)?;
    let by = by.below(bits).filter(|&by| by > 0)?;

    let (contents, start) = constant_memory(cx.module, gep.base.as_const()?)?;
    let entry = |product: ApInt| {
        let offset = product.lshr(by).to_i64()?.checked_mul(scale)?.checked_add(start.checked_add(gep.offset)?)?;
        read_const(cx.module, contents, offset.try_into().ok()?, ty)
    };
    let holds_place = |place| entry(factor.shl(place)).and_then(|it| cx.ctx.as_int(it)?.to_u64()) == Some(place.into());
    let for_zero = entry(ApInt::zero(bits)).filter(|_| (0..bits).all(holds_place))?;
    if !cx.log.fire(&TABLE, body[load].origin) {
        return None;
    }
    let mut build = body.build_before(load);
    let source = build.unary(Op::Freeze, source);
    let source_ty = build.body.type_of(source);
    let count = build.intrinsic(cx.module, Intrinsic::Cttz, source_ty, &[source, Value::TRUE]);
    let count = build.resize(count.into(), ty, false);
    let is_zero = build.icmp(IntPredicate::Eq, source, cx.ctx.zero(source_ty));
    Some(build.select(is_zero, for_zero, count))
}
