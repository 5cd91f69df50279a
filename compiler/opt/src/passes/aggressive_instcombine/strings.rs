//! Calls of `string.h` in which one side is a short constant.

use passlens_ir::{Align, Body, Flags, Inst, IntPredicate, Name, Op, Position, Type, Value};

use crate::analysis::fold::{constant_memory, read_byte};
use crate::analysis::library::library_function;
use crate::{PassContext, Rule};

pub const COMPARE: Rule =
    Rule::new("compare-short-string", "strcmp with a constant of up to three bytes => a test of each byte in turn");
pub const SEARCH: Rule =
    Rule::new("search-constant-set", "whether strchr or memchr finds c in a constant => a test of one bit in a mask");

/// With the zero at the end.
const MAX_COMPARED: usize = 3;
const MAX_SEARCHED: usize = 256;

pub fn inline(body: &mut Body, cx: &mut PassContext, call: Inst) -> Option<Value> {
    let data = &body[call];
    let name = library_function(cx.module, cx.function, data)?;
    let limit = match (name, data.args()) {
        (b"strcmp" | b"strchr", [_, _]) => None,
        (b"strncmp" | b"memchr", &[_, _, limit]) => Some(cx.ctx.as_int(limit)?.below(u32::MAX)? as usize),
        _ => return None,
    };
    let is_search = name.ends_with(b"chr");
    let is_test = |user: Inst| {
        let is_enough = |predicate: IntPredicate| !is_search || predicate.is_equality();
        body[user].int_predicate().is_some_and(is_enough) && cx.ctx.is_zero(body[user].operand(1))
    };
    if !body.users(call).all(is_test) || cx.optimizes_for_size() || body.type_of(data.operand(0)) != Type::PTR {
        return None;
    }
    if is_search { search(body, cx, call, limit) } else { compare(body, cx, call, limit) }
}

/// The first `count` bytes of a constant, or fewer if it is a string that ends before.
fn constant_bytes(cx: &PassContext, pointer: Value, count: usize, is_text: bool) -> Option<Vec<u8>> {
    let (contents, start) = constant_memory(cx.module, pointer.as_const()?)?;
    let end = cx.layout.alloc_size(cx.ctx.const_type(contents));
    let mut offsets = u64::try_from(start).ok()?..end;
    let mut bytes = Vec::new();
    while bytes.len() < count && !(is_text && bytes.last() == Some(&0)) {
        bytes.push(read_byte(cx.module, contents, offsets.next()?)?);
    }
    Some(bytes)
}

#[inline(never)]
fn compare(body: &mut Body, cx: &mut PassContext, call: Inst, limit: Option<usize>) -> Option<Value> {
    let ty = Some(body[call].ty).filter(|&ty| cx.ctx.int_bits(ty) > Some(8))?;
    let count = limit.unwrap_or(usize::MAX).min(MAX_COMPARED + 1);
    let (side, bytes) =
        [1, 0].into_iter().find_map(|side| Some((side, constant_bytes(cx, body[call].operand(side), count, true)?)))?;
    let text = Some(body[call].operand(1 - side)).filter(|&text| body.type_of(text) == Type::PTR)?;
    if !(1..=MAX_COMPARED).contains(&bytes.len()) || !cx.log.fire(&COMPARE, body[call].origin) {
        return None;
    }
    let name = |text| Name::Text(cx.ctx.symbol(text));
    let mut block = body.block_of(call);
    let end = body.split_block(call, name("strcmp.end"));
    body.erase(body.terminator(block));
    let mut differences = Vec::new();
    for (index, &byte) in bytes.iter().enumerate() {
        let next = (index + 1 < bytes.len()).then(|| body.add_block_after(block, name("strcmp.next")));
        let mut build = body.build_at(Position::End(block), call);
        let place = build.ptr_add(Flags::INBOUNDS, text, cx.ctx.int(cx.layout.index_type(Type::PTR), index as i64));
        let found = build.load(Type::I8, place, Align::ONE);
        let mut pair = [build.cast(Op::ZExt, found, ty), cx.ctx.int(ty, byte.into()).into()];
        pair.swap(1, side);
        let difference = build.binary(Op::Sub, pair[0], pair[1]);
        differences.push((block, difference));
        if let Some(next) = next {
            let is_same = build.icmp(IntPredicate::Eq, difference, cx.ctx.zero(ty));
            build.branch(is_same, next, end);
            block = next;
        } else {
            build.jump(end);
        }
    }
    Some(body.build_before(call).phi(ty, &differences).into())
}

#[inline(never)]
fn search(body: &mut Body, cx: &mut PassContext, call: Inst, limit: Option<usize>) -> Option<Value> {
    let (start, wanted) = (body[call].operand(0), body[call].operand(1));
    let bytes = constant_bytes(cx, start, limit.unwrap_or(usize::MAX).min(MAX_SEARCHED + 1), limit.is_none())?;
    let (low, high) = (*bytes.iter().min()?, *bytes.iter().max()?);
    let bits = cx.costs.register_bits().min(64);
    let base = if u32::from(high) < bits { 0 } else { low };
    let has_types = body[call].ty == Type::PTR && cx.ctx.is_int(body.type_of(wanted));
    if !has_types
        || bytes.len() > MAX_SEARCHED
        || u32::from(high - base) >= bits
        || !cx.log.fire(&SEARCH, body[call].origin)
    {
        return None;
    }
    let ty = cx.ctx.int_type(bits);
    let members = cx.ctx.int(ty, bytes.iter().fold(0, |mask, byte| mask | 1 << (byte - base)));
    let mut build = body.build_before(call);
    let byte = build.resize(wanted, Type::I8, false);
    let byte = build.unary(Op::Freeze, byte);
    let place = build.binary(Op::Sub, byte, cx.ctx.int(Type::I8, base.into()));
    let is_within = build.icmp(IntPredicate::Ult, place, cx.ctx.int(Type::I8, bits.into()));
    let place = build.cast(Op::ZExt, place, ty);
    let bit = build.binary(Op::Shl, cx.ctx.int(ty, 1), place);
    let bit = build.binary(Op::And, bit, members);
    let is_member = build.icmp(IntPredicate::Ne, bit, cx.ctx.zero(ty));
    let is_found = build.select(is_within, is_member, Value::FALSE);
    // The users ask only whether it is null.
    Some(build.select(is_found, start, cx.ctx.zero(Type::PTR)))
}
