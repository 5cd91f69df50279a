//! Small functions of integers and characters, and reading numbers from constant strings.

use passlens_ir::{ApInt, IntPredicate, Intrinsic, Op, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "integer-function-inline": "abs, ffs, fls, isdigit, isascii and toascii are a few instructions",
        "declare i32 @abs(i32); (i32 %x); %r = call i32 @abs(i32 %x); ret i32 %r",
        "@abs @labs @llabs @ffs @ffsl @ffsll @fls @flsl @flsll @isdigit @isascii @toascii" => inline;
    "read-constant-number": "the number that a constant string spells is a constant",
        "@s = constant [3 x i8] c\"12\\00\"; declare i32 @atoi(ptr); (); %r = call i32 @atoi(ptr @s); ret i32 %r",
        "@atoi @atol @atoll @strtol @strtoll @strtoul @strtoull" => read_number;
}

fn inline(plan: &mut Plan) -> Option<Value> {
    let ([x], name, ty) = (plan.args_as("ii")?, plan.callee_name(), plan.root.ty);
    let source = plan.ty(x);
    let number = |plan: &Plan, value| plan.number(source, value);
    let result = match name {
        "abs" | "labs" | "llabs" => (source == ty).then(|| plan.call(Intrinsic::Abs, ty, &[x, Value::TRUE]))?,
        "toascii" => plan.binary(Op::And, x, number(plan, 127)),
        "isascii" => plan.icmp(IntPredicate::Ult, x, number(plan, 128)),
        "isdigit" => {
            let digit = plan.binary(Op::Add, x, number(plan, -i64::from(b'0')));
            plan.icmp(IntPredicate::Ult, digit, number(plan, 10))
        }
        _ if name.starts_with("fls") => {
            let zeros = plan.call(Intrinsic::Ctlz, source, &[x, Value::FALSE]);
            plan.binary(Op::Sub, number(plan, plan.q.width(x)?.into()), zeros)
        }
        _ => {
            let zeros = plan.call(Intrinsic::Cttz, source, &[x, Value::TRUE]);
            let place = plan.binary(Op::Add, zeros, number(plan, 1));
            let is_zero = plan.icmp(IntPredicate::Eq, x, number(plan, 0));
            plan.select(is_zero, number(plan, 0), place)
        }
    };
    Some(plan.resize(result, ty, false))
}

/// Only a string that is one number and nothing else, which fits, so that no library would set `errno`.
fn read_number(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let name = plan.callee_name();
    let (start, end, base) = match name.starts_with("ato") {
        true => (plan.args_as::<1>("ip")?[0], None, 10),
        false => plan
            .args_as("ippi")
            .and_then(|[start, end, base]| Some((start, Some(end), q.ctx.as_int(base)?.below(37)?)))?,
    };
    let string = String::from_utf8(plan.string_at(start)?).ok()?;
    let signed = string.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let (digits, base) = match (unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")), base) {
        (Some(digits), 0 | 16) => (digits, 16),
        (_, 0) => (unsigned, if unsigned.starts_with('0') { 8 } else { 10 }),
        (_, 1) => return None,
        _ => (unsigned, base),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?);
    let number = if signed.starts_with('-') { -magnitude } else { magnitude };
    let bits = q.ctx.int_bits(plan.root.ty)?;
    let fits = if name.contains("tou") { magnitude >> bits == 0 } else { matches!(number >> (bits - 1), 0 | -1) };
    if let Some(end) = end.filter(|&end| !q.ctx.is_zero(end)) {
        let rest = q.is_non_zero(end).then(|| plan.found_at(start, Some(string.len())))?;
        plan.store(rest, end);
    }
    fits.then(|| plan.int(plan.root.ty, ApInt::from_i64(bits, number as i64)))
}
