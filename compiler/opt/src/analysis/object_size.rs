//! What `llvm.objectsize` asks: how many bytes are left in an object from a pointer on.

use passlens_ir::{InstData, Op, Value};

use super::Query;
use super::alias::object_size;
use super::gep::strip_constant_offsets;

/// The answer to a call of `llvm.objectsize`, if it is known and fits the call's type.
pub fn remaining_size(q: Query, call: &InstData) -> Option<u64> {
    let (wants_least, null_is_unknown) = (call.operand(1) == Value::TRUE, call.operand(2) == Value::TRUE);
    let size = match call.operand(0) {
        null if q.ctx.is_zero(null) => (!null_is_unknown && q.ctx.address_space(q.ty(null)) == Some(0)).then_some(0)?,
        pointer => remaining(q, pointer, 0, wants_least)?,
    };
    (size.checked_shr(q.ctx.int_bits(call.ty)?).unwrap_or(0) == 0).then_some(size)
}

fn remaining(q: Query, pointer: Value, further: i64, wants_least: bool) -> Option<u64> {
    const MAX_CHOICES: usize = 4;
    let (base, offset) = strip_constant_offsets(q.module, q.body, pointer);
    let offset = offset.checked_add(further)?;
    let choices = match q.body.def(base).map(|data| (data.op, data.operands())) {
        Some((Op::Select, [_, arms @ ..])) => arms,
        Some((Op::Phi, incoming)) if incoming.len() <= MAX_CHOICES => incoming,
        _ => {
            let size = object_size(q.module, q.function, q.body, base)?;
            return Some(u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)));
        }
    };
    let q = q.deeper()?.deeper()?;
    let sizes =
        choices.iter().map(|&choice| remaining(q, choice, offset, wants_least)).collect::<Option<Vec<u64>>>()?;
    if wants_least { sizes.into_iter().min() } else { sizes.into_iter().max() }
}
