//! Integer and pointer casts.

use passlens_ir::{ApInt, Flags, InstData, Op, Position, Type, Value};

use crate::rewrite::{Plan, rules};

rules! {
    "extend-twice": "{zext,sext,sext}({zext,sext,zext}(x)) => {zext,sext,zext}(x)", "i8";
    "trunc-twice": "trunc(trunc(x)) => trunc nuw? nsw?(x)", "i8";
    "trunc-of-wider-extension": "trunc({zext,sext}(x)) => {zext,sext}(x)", "i8, x: i4";
    "extend-exact-trunc": "{zext,sext}(trunc {nuw,nsw}(x)) => {zext,sext}(x)", "i8, x: i16";
    "compute-in-narrow-type": "trunc(f(zext x, C)) => f(x, trunc C) if the high bits do not matter to f",
        "trunc(zext(x) * 3), x: i8", "trunc" => compute_in_narrow_type;
    "compute-in-wide-type": "zext(f(trunc x, C)) => f(x, C) & mask, and the same for sext",
        "target datalayout = \"n8:16\"; (i16 %x, i16 %y); %a = trunc i16 %x to i8; %b = trunc i16 %y to i8; \
         %c = xor i8 %a, %b; %r = zext i8 %c to i16; ret i16 %r",
        "zext sext" => compute_in_wide_type;
    "zext-of-trunc": "zext(trunc(x)) => zext(x) & (-1 u>> (N - bits(trunc(x))))", "i8";
    "zext-of-masked-trunc": "zext(trunc(x) & C) => zext(x) & zext(C) if shrinks", "i8, C = -4";
    "sext-of-sign-filled-trunc": "sext(trunc(x)) => sext(x) if signbits(x) u> (bits(x) - bits(trunc(x)))",
        "i16, x = a s>> 12";
    "sext-of-high-part": "sext(trunc(x u>> C)) => sext(x s>> C) if C == (bits(x) - bits(trunc(x u>> C)))", "i4, C = 2";
    "sext-of-field":
        "sext((trunc(x) << C) s>> C) => (x << (zext(C, x) + (N - bits(C)))) s>> (zext(C, x) + (N - bits(C)))",
        "i16, C = 3";
    "sext-of-non-negative": "sext(x) => zext nneg(x) if x s>= 0", "i16, x = a & 15";
    "sign-as-number": "{zext,sext}(x s< 0) => {zext,sext}(x {u>>,s>>} (bits(x) - 1)) if int(x)", "i8";
    "bit-as-number": "zext(x != 0) => zext(x u>>exact log2(~zeros(x)))", "i8, x = a & 4";
    "clear-bit-as-number": "zext(x == 0) => zext(x ^ 1) if within(x, 1)", "i8, x = a & 1";
    "clear-high-bit-as-number": "zext(x == 0) => (x u>>exact log2(~zeros(x))) ^ 1", "i8, x = a & 4";
    "chosen-bit-as-number": "zext((x & (1 << y)) {!=,==} 0) => ({x,~x} u>> y) & 1 if alone", "i8";
    "bit-as-mask": "sext(x {==,!=} 0) => {x + -1,-x} if within(x, 1)", "i8, x = a & 1";
    "bool-of-exact-trunc": "trunc {nuw,nsw}(x ^ y) => x != y", "i1, x: i8, y: i8";
    "bool-of-shifted-one": "trunc(C {<<,u>>} x) => x == {0,log2(C)} if {(C & 1) != 0,true}", "i1, x: i8, C = 1";
    "bool-of-shifted": "trunc(x u>> C) => (x & (1 << C)) != 0 if alone", "i1, x: i8, C = 3";
    "bool-of-sign": "trunc(x {u>>,s>>} C) => x s< 0 if C == (bits(x) - 1)", "i1, x: i8, C = 7";
    "narrow-with-constant": "trunc(x {+,*,&,|,^} C) => trunc(x) {+,*,&,|,^} trunc(C) if alone, desirable(x)",
        "i8, C = -4";
    "narrow-from-constant": "trunc(C - x) => trunc(C) - trunc(x) if alone, desirable(x)", "i8, C = -4";
    "narrow-with-extension": "trunc([zext,sext](x) {+,*,&,|,^,-} y) => x {+,*,&,|,^,-} trunc(y)", "i8, x: i8";
    "narrow-minus-extension": "trunc(y - [zext,sext](x)) => trunc(y) - x", "i8, x: i8";
    "narrow-rotate": "trunc((zext(x) {<<,u>>} (y & C)) | (zext(x) {u>>,<<} (-y & C))) \
         => {fshl,fshr}(x, x, trunc(y)) if (C + 1) == bits(x), pow2(C + 1)", "i8, x: i8, C = 7";
    "narrow-rotate-by-difference": "trunc((zext(x) {<<,u>>} y) | (zext(x) {u>>,<<} (C - y))) \
         => {fshl,fshr}(x, x, trunc(y)) if C == bits(x), pow2(C)", "i8, x: i8, C = 8";
    "narrow-shl": "trunc(x << C) => trunc(x) << C if C u< N, alone, desirable(x)", "i8, C = 5";
    "narrow-shift-of-sext": "trunc(sext(x) {u>>,s>>} C) => sext(x s>> trunc(umin(C, bits(x) - 1), x)) \
         if {C u<= (bits(sext(x)) - umax(N, bits(x))),true}", "i8, C = 5";
    "infer-trunc-flags": "a trunc gets nuw or nsw where the bits that it drops are known", "trunc(x u>> 9), x: i16",
        "trunc" => infer_trunc_flags;
    "infer-non-negative": "zext and uitofp get nneg where the sign is known to be clear",
        "zext(x & 3), i16",
        "zext uitofp" =>
        infer_non_negative;
    "pointer-cast-at-full-width": "ptrtoint and inttoptr use the pointer's own width, with a separate trunc or zext",
        "(ptr %p); %r = ptrtoint ptr %p to i8; ret i8 %r", "ptrtoint inttoptr" => pointer_cast_at_full_width;
    "bitcast-twice": "bitcast(bitcast(x)) => bitcast(x)",
        "(i32 %x); %f = bitcast i32 %x to float; %r = bitcast float %f to <2 x i16>; ret <2 x i16> %r",
        "bitcast addrspacecast" => cast_of_same_cast;
    "pointer-round-trip": "inttoptr(ptrtoint(p)) => p where only the address is used",
        "(ptr %p, ptr %q); %a = ptrtoint ptr %p to i64; %b = inttoptr i64 %a to ptr; %r = icmp eq ptr %b, %q; \
         ret i1 %r",
        "icmp" => pointer_round_trip;
}

/// How deep an expression is moved to another type.
const MAX_DEPTH: u8 = 8;

fn compute_in_narrow_type(plan: &mut Plan) -> Option<Value> {
    let source = plan.operand(0);
    let ty = plan.root.ty;
    plan.q.body.def(source).filter(|data| !data.op.is_cast() && plan.q.is_desirable_change(data.ty, ty))?;
    retyped(plan, source, ty, MAX_DEPTH)
}

/// An expression in another width, whose low bits are the same. It replaces the old one, so nothing else may use that.
fn retyped(plan: &mut Plan, value: Value, ty: Type, levels: u8) -> Option<Value> {
    let q = plan.q;
    if value.is_const() {
        return q.is_immediate(value).then(|| plan.resize(value, ty, plan.root.op == Op::SExt));
    }
    let data = q.body.def(value)?;
    let is_resize = matches!(data.op, Op::ZExt | Op::SExt | Op::Trunc);
    if is_resize && q.ty(data.operand(0)) == ty {
        return Some(data.operand(0));
    }
    let levels = levels.checked_sub(1).filter(|_| q.body.has_one_use(value))?;
    let old_bits = q.width(value)?;
    let new_bits = q.ctx.scalar_int_bits(ty)?;
    // What is known where the root stands may not have held for an earlier iteration's operands.
    let q = q.at(value.as_inst()?);
    let fits = |index: usize| q.known_bits(data.operand(index)).umax().active_bits() <= new_bits;
    let is_short_shift = || q.known_bits(data.operand(1)).umax().below(new_bits).is_some();
    let narrows = new_bits < old_bits;
    let is_exact = match data.op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::Phi => true,
        Op::Shl => narrows && is_short_shift() || data.operand(1).is_const() && !narrows,
        Op::LShr => narrows && is_short_shift() && fits(0),
        Op::AShr => narrows && is_short_shift() && q.sign_bits(data.operand(0)) > old_bits - new_bits,
        Op::UDiv | Op::URem => narrows && fits(0) && fits(1) && data.operand(1).is_const(),
        _ => is_resize,
    };
    if !is_exact || data.op == Op::Phi && data.operands().len() > 8 {
        return None;
    }
    let mut changed = match data.op {
        _ if is_resize => {
            let source = data.operand(0);
            let extension = if data.op == Op::SExt { Op::SExt } else { Op::ZExt };
            InstData::new(if q.width(source)? > new_bits { Op::Trunc } else { extension }, ty, &[source])
        }
        _ => {
            let skipped = usize::from(data.op == Op::Select);
            let mut operands = data.operands().to_vec();
            for operand in &mut operands[skipped..] {
                *operand = retyped(plan, *operand, ty, levels)?;
            }
            InstData::new(data.op, ty, &operands).with_blocks(data.blocks())
        }
    };
    (changed.name, changed.origin) = (data.name, data.origin);
    Some(plan.push(changed, Some(Position::Before(value.as_inst()?))))
}

fn compute_in_wide_type(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let source = plan.operand(0);
    let ty = plan.root.ty;
    q.body.def(source).filter(|data| !data.op.is_cast() && q.is_desirable_change(data.ty, ty) && !q.is_bool(source))?;
    let wide = retyped(plan, source, ty, MAX_DEPTH)?;
    let narrow_bits = q.width(source)?;
    let bits = q.ctx.scalar_int_bits(ty)?;
    let result = if plan.root.op == Op::ZExt {
        plan.with_int(Op::And, wide, ApInt::low_mask(bits, narrow_bits))
    } else {
        let gap = plan.number(ty, (bits - narrow_bits).into());
        let high = plan.binary(Op::Shl, wide, gap);
        plan.binary(Op::AShr, high, gap)
    };
    plan.within_budget(result, -1)
}

fn infer_trunc_flags(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let source = plan.operand(0);
    let dropped = q.width(source)? - q.ctx.scalar_int_bits(plan.root.ty)?;
    let mut flags = plan.root.flags;
    if !flags.contains(Flags::NUW) && q.known_bits(source).leading_zeros() >= dropped {
        flags |= Flags::NUW;
    }
    if !flags.contains(Flags::NSW) && q.sign_bits(source) > dropped {
        flags |= Flags::NSW;
    }
    plan.add_flags(flags)
}

fn pointer_cast_at_full_width(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let root = plan.root;
    let source = plan.operand(0);
    let (pointer, integer) = if root.op == Op::PtrToInt { (q.ty(source), root.ty) } else { (root.ty, q.ty(source)) };
    let bits = q.module.layout.pointer_bits(q.ctx.address_space(q.ctx.scalar_type(pointer))?);
    let full = Some(q.ctx.with_scalar(integer, q.ctx.int_type(bits))).filter(|&full| full != integer)?;
    Some(if root.op == Op::PtrToInt {
        let address = plan.cast(Op::PtrToInt, source, full);
        plan.resize(address, integer, false)
    } else {
        let address = plan.resize(source, full, false);
        plan.cast(Op::IntToPtr, address, pointer)
    })
}

fn pointer_round_trip(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    (0..2).find_map(|index| {
        let address = q.unary(plan.operand(index), Op::IntToPtr)?;
        let pointer = q.unary(address, Op::PtrToInt).filter(|&pointer| q.ty(pointer) == q.ty(plan.operand(index)))?;
        (q.width(address) == q.width(pointer)).then(|| plan.set_operand(index, pointer))?
    })
}

fn cast_of_same_cast(plan: &mut Plan) -> Option<Value> {
    let op = plan.root.op;
    let middle = plan.operand(0);
    let source = plan.q.unary(middle, op)?;
    (op == Op::BitCast || plan.q.keeps_address(source, middle)).then(|| plan.cast(op, source, plan.root.ty))
}

fn infer_non_negative(plan: &mut Plan) -> Option<Value> {
    if plan.root.flags.contains(Flags::NNEG) || !plan.q.is_non_negative(plan.operand(0)) {
        return None;
    }
    plan.add_flags(Flags::NNEG)
}
