//! MVE instructions, and their predicated forms.

use passlens_codegen::dag::{Input, Node, NodeId, Op, Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_codegen::mir::{Generic, Inst, Operand, RegFlags, RegOperand, SubReg, VReg};
use passlens_ir::{FloatPredicate, IntPredicate};

use super::flags::{float_condition, int_condition};
use crate::encoding;
use crate::instructions::{Condition, Lanes, Mve, Op as I};
use crate::lower::{is_mask, machine_inputs};
use crate::registers::{GPR, LOW, QPR};

/// `inst`, on the lanes of `mask` only.
fn predicated(s: &Selector, inst: Inst, mask: Val) -> Inst {
    inst.with_use(s.reg(mask))
}

/// A node that names its instruction. An operand beyond the row's is the predicate.
pub(super) fn machine(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let (&mask, own) = node.operands.split_last().filter(|(mask, _)| is_mask(mask.ty))?;
    let results = s.results(id);
    let values = results.iter().chain(own).filter(|value| !value.ty.is_chain());
    let mut inputs: Vec<Input> = values.map(|&value| value.into()).collect();
    if inputs.len() != node.opcode().operands.len() {
        return None;
    }
    s.push(predicated(s, s.inst(node.opcode(), &mut inputs), mask));
    Some(())
}

/// A core register with the bits of one lane.
fn in_core(s: &Selector, lane: Val) -> VReg {
    if lane.ty.is_int() {
        return s.reg(lane);
    }
    let core = s.temporary(&GPR);
    match s.constant_bits(lane) {
        Some(bits) => s.push(encoding::constant(core, bits.low_u64() as u32, s.origin())),
        None => s.copy(core, lane),
    }
    core
}

fn lane_of(s: &Selector, vector: Val, index: u32) -> RegOperand {
    RegOperand::part(s.reg(vector), SubReg::new(index as u8, 1))
}

/// The instruction for an operation that has one row, and how it reads lanes.
fn direct(op: Op) -> Option<(Mve, Option<Lanes>)> {
    use Lanes::*;
    let (instruction, lanes) = match op {
        Op::And => return Some((Mve::Vand, None)),
        Op::Or => return Some((Mve::Vorr, None)),
        Op::Xor => return Some((Mve::Veor, None)),
        Op::Add => (Mve::Vadd, Int),
        Op::Sub => (Mve::Vsub, Int),
        Op::Mul => (Mve::Vmul, Int),
        Op::FAdd => (Mve::Vadd, Float),
        Op::FSub => (Mve::Vsub, Float),
        Op::FMul => (Mve::Vmul, Float),
        Op::SAddSat | Op::UAddSat => (Mve::Vqadd, Lanes::with_sign(op == Op::SAddSat)),
        Op::SSubSat | Op::USubSat => (Mve::Vqsub, Lanes::with_sign(op == Op::SSubSat)),
        Op::MulHiS | Op::MulHiU => (Mve::Vmulh, Lanes::with_sign(op == Op::MulHiS)),
        Op::SMin | Op::UMin => (Mve::Vmin, Lanes::with_sign(op == Op::SMin)),
        Op::SMax | Op::UMax => (Mve::Vmax, Lanes::with_sign(op == Op::SMax)),
        Op::SiToFp | Op::UiToFp => (Mve::VcvtToFloat, Lanes::with_sign(op == Op::SiToFp)),
        Op::FpToSi | Op::FpToUi => (Mve::VcvtFromFloat, Lanes::with_sign(op == Op::FpToSi)),
        Op::MinNum => (Mve::Vminnm, Float),
        Op::MaxNum => (Mve::Vmaxnm, Float),
        Op::Abs => (Mve::Vabs, Signed),
        Op::FAbs => (Mve::Vabs, Float),
        Op::FNeg => (Mve::Vneg, Float),
        Op::Ctlz | Op::CtlzNonZero => (Mve::Vclz, Int),
        Op::Floor => (Mve::Vrintm, Float),
        Op::Ceil => (Mve::Vrintp, Float),
        Op::FTrunc => (Mve::Vrintz, Float),
        Op::Round => (Mve::Vrinta, Float),
        Op::RoundEven => (Mve::Vrintn, Float),
        _ => return None,
    };
    Some((instruction, Some(lanes)))
}

/// The one instruction that computes `node` into `result`. It asks for no operand unless there is one.
fn lanewise(s: &Selector, node: &Node, result: Val) -> Option<Inst> {
    let bits = node.ty().bits();
    let make = |op: Mve, inputs: &[Input], lanes: Option<i64>| {
        let mut all: Vec<Input> =
            [result.into()].into_iter().chain(inputs.iter().cloned()).chain(lanes.map(Input::from)).collect();
        Some(s.inst(op.into(), &mut all))
    };
    // Of two operands that commute, the one that is the same in every lane goes last.
    let ordered = |a, b| if s.splat_value(a).is_some() { (b, a) } else { (a, b) };
    let scaled = |(sum, product): (Val, Val)| {
        let (x, y) = s.as_binary(product, Op::Mul).filter(|_| s.has_one_use(product)).map(|(x, y)| ordered(x, y))?;
        Some((sum, x, s.splat_value(y)?))
    };
    let offset_product = |(product, addend): (Val, Val)| {
        let (x, y) = s.as_binary(product, Op::Mul).filter(|_| s.has_one_use(product))?;
        let (x, y) = if s.has_one_use(x) { (x, y) } else { (y, x) };
        Some((x, y, s.splat_value(addend)?))
    };
    let with_size =
        |(other, size): (Val, Val)| Some((other, s.as_unary(size, Op::Abs).filter(|_| s.has_one_use(size))?));
    let with_negated = |(other, negated): (Val, Val)| Some((other, s.as_unary(negated, Op::FNeg)?));
    match (node.op, node.operands.as_slice()) {
        (Op::Sub, &[a, b]) if s.is_zero(a) => make(Mve::Vneg, &[b.into()], Some(Lanes::Signed.of(bits))),
        (Op::Xor, &[a, b]) if s.is_all_ones(b) => make(Mve::Vmvn, &[a.into()], None),
        (Op::And, &[a, b])
            if bits > 8 && s.splat_constant(b).is_some_and(|mask| mask.low_u64() == (1 << (bits / 2)) - 1) =>
        {
            make(Mve::Vmovlb, &[a.into()], Some(Lanes::Unsigned.of(bits / 2)))
        }
        (Op::And, &[a, b]) if let Some(negated) = s.as_not(b) => make(Mve::Vbic, &[a.into(), negated.into()], None),
        (Op::Add, &[a, b]) if let Some((sum, x, factor)) = [(a, b), (b, a)].into_iter().find_map(scaled) => {
            make(Mve::Vmla, &[sum.into(), x.into(), in_core(s, factor).into()], Some(Lanes::Signed.of(bits)))
        }
        (Op::Add, &[a, b]) if let Some((x, y, addend)) = [(a, b), (b, a)].into_iter().find_map(offset_product) => {
            make(Mve::Vmlas, &[x.into(), y.into(), in_core(s, addend).into()], Some(Lanes::Signed.of(bits)))
        }
        (Op::FAbs, &[a]) if let Some((x, y)) = s.as_binary(a, Op::FSub).filter(|_| s.has_one_use(a)) => {
            make(Mve::Vabd, &[x.into(), y.into()], Some(Lanes::Float.of(bits)))
        }
        (Op::UMin | Op::UMax, &[a, b]) if let Some((best, x)) = [(a, b), (b, a)].into_iter().find_map(with_size) => {
            let op = if node.op == Op::UMin { Mve::Vmina } else { Mve::Vmaxa };
            make(op, &[best.into(), x.into()], Some(Lanes::Signed.of(bits)))
        }
        (Op::Fma, &[a, b, c]) if let Some((x, y)) = [(a, b), (b, a)].into_iter().find_map(with_negated) => {
            make(Mve::Vfms, &[c.into(), x.into(), y.into()], Some(Lanes::Float.of(bits)))
        }
        (Op::Fma, &[a, b, c]) if let Some(addend) = s.splat_value(c) => {
            let (a, b) = if s.has_one_use(a) && s.splat_value(a).is_none() { (a, b) } else { (b, a) };
            make(Mve::Vfmas, &[a.into(), b.into(), in_core(s, addend).into()], Some(Lanes::Float.of(bits)))
        }
        (Op::Fma, &[a, b, c]) => {
            let (a, b) = ordered(a, b);
            let (op, b) =
                s.splat_value(b).map_or((Mve::Vfma, b.into()), |factor| (Mve::VfmaScalar, in_core(s, factor).into()));
            make(op, &[c.into(), a.into(), b], Some(Lanes::Float.of(bits)))
        }
        (Op::BSwap, &[a]) => {
            make(if bits == 16 { Mve::Vrev16 } else { Mve::Vrev32 }, &[a.into()], Some(Lanes::Bits.of(8)))
        }
        (op, &[a, b]) if op.is_shift() => {
            let lanes = Some(Lanes::with_sign(op == Op::AShr).of(bits));
            match s.shift_amount(b).filter(|&by| by > 0).map(i64::from) {
                Some(by) if op == Op::Shl => make(Mve::VshlConstant, &[a.into(), by.into()], Some(Lanes::Int.of(bits))),
                Some(by) => make(Mve::VshrConstant, &[a.into(), by.into()], lanes),
                None => {
                    let (shift, amount) = leftwards(s, b, op != Op::Shl);
                    make(shift, &[a.into(), amount.into()], lanes)
                }
            }
        }
        (op, operands) => {
            let (instruction, lanes) = direct(op)?;
            let lanes = lanes.map(|lanes| lanes.of(bits));
            let &[a, b] = operands else { return make(instruction, &[operands[0].into()], lanes) };
            let (a, b) = if op.is_commutative() { ordered(a, b) } else { (a, b) };
            match instruction.with_scalar().zip(s.splat_value(b)) {
                Some((twin, scalar)) => make(twin, &[a.into(), in_core(s, scalar).into()], lanes),
                None => make(instruction, &[a.into(), b.into()], lanes),
            }
        }
    }
}

/// MVE shifts right by shifting left by a negative amount.
fn leftwards(s: &Selector, amount: Val, is_right: bool) -> (Mve, VReg) {
    let scalar = s.splat_value(amount);
    let (shift, mut by) = scalar.map_or_else(|| (Mve::Vshl, s.reg(amount)), |scalar| (Mve::VshlScalar, s.reg(scalar)));
    if is_right {
        let positive = std::mem::replace(&mut by, s.temporary(if scalar.is_some() { &GPR } else { &QPR }));
        match scalar {
            Some(_) => emit!(s, I::Rsb, by, positive, 0),
            None => emit!(s, Mve::Vneg, by, positive, Lanes::Signed.of(amount.ty.bits())),
        }
    }
    (shift, by)
}

/// MVE lacks some conditions, which exchanging the operands gives.
fn compare(s: &Selector, node: &Node, result: Val) -> Inst {
    let (a, b) = (node.operands[0], node.operands[1]);
    let (swaps, condition, lanes) = if node.op == Op::ICmp {
        let predicate = node.int_predicate();
        let swaps = matches!(predicate, IntPredicate::Ult | IntPredicate::Ule);
        let condition = int_condition(if swaps { predicate.swapped() } else { predicate });
        let is_equality = matches!(condition, Condition::Eq | Condition::Ne);
        (swaps, condition, if is_equality { Lanes::Int } else { Lanes::with_sign(predicate.is_signed()) })
    } else {
        use FloatPredicate::*;
        let predicate = node.float_predicate();
        let swaps = matches!(predicate, Olt | Ole | Ugt | Uge);
        (swaps, float_condition(if swaps { predicate.swapped() } else { predicate }), Lanes::Float)
    };
    let (a, b) = if swaps { (b, a) } else { (a, b) };
    let (op, b): (Mve, Input) = match s.splat_value(b) {
        _ if s.is_zero(b) => (Mve::VcmpScalar, 0.into()),
        Some(scalar) => (Mve::VcmpScalar, in_core(s, scalar).into()),
        None => (Mve::Vcmp, s.reg(b).into()),
    };
    s.inst(op.into(), &mut [result.into(), a.into(), b, condition.code().into(), lanes.of(a.ty.bits()).into()])
}

/// There is one predicate register, so two masks meet in core registers, unless one can predicate the other's making.
fn combine_masks(s: &Selector, op: Op, result: Val, a: Val, b: Val) {
    let is_test =
        |&(_, test): &(Val, Val)| op == Op::And && matches!(s.op(test), Op::ICmp | Op::FCmp) && s.has_one_use(test);
    if let Some((mask, test)) = [(a, b), (b, a)].into_iter().find(is_test) {
        s.absorb(test);
        return s.push(predicated(s, compare(s, s.node(test), result), mask));
    }
    if op == Op::Xor && s.is_all_ones(b) {
        return emit!(s, Mve::Vpnot, result, a);
    }
    let [x, y, both] = [(); 3].map(|()| s.temporary(&GPR));
    emit!(s, Mve::VmrsPredicate, x, a);
    emit!(s, Mve::VmrsPredicate, y, b);
    emit!(s, [I::And, I::Orr, I::Eor][op as usize - Op::And as usize], both, x, y);
    emit!(s, Mve::Vmsr, result, both);
}

/// Where `mask` is on, an operation writes its result over `other`.
fn blend(s: &Selector, result: Val, mask: Val, value: Val, other: Val) {
    let keeps_other = |inst: &Inst| inst.uses().all(|reg| reg.tied_to.is_none() || reg.vreg() == Some(s.reg(other)));
    let inst = match s.has_one_use(value).then(|| lanewise(s, s.node(value), result)).flatten().filter(keeps_other) {
        Some(inst) => inst,
        None if machine_inputs(s, mask, Mve::Vctp).is_some() => {
            s.inst(Mve::Vmov.into(), &mut [result.into(), value.into()])
        }
        None => return emit!(s, Mve::Vpsel, result, value, other, mask),
    };
    let kept = RegOperand { tied_to: Some(0), ..RegOperand::read(s.reg(other)).with_flags(RegFlags::IMPLICIT) };
    let inst = if inst.regs().any(|reg| reg.tied_to.is_some()) { inst } else { inst.with(kept) };
    s.push(predicated(s, inst, mask));
}

/// The `vmov` or `vmvn` that makes a vector of this word, with its lane size and its operand.
fn immediate(word: u32) -> Option<(Mve, u32, u32)> {
    let is_one_byte = |value: u32| (0..4).any(|byte| value & !(0xff << (8 * byte)) == 0);
    let form = |(op, word): (Mve, u32)| match word {
        _ if is_one_byte(word) || word & !0xff00 == 0xff || word & !0xff_0000 == 0xffff => Some((op, 32, word)),
        _ if op == Mve::VmovConstant && word == word.rotate_left(8) => Some((op, 8, word & 0xff)),
        _ => (word == word.rotate_left(16) && is_one_byte(word & 0xffff)).then_some((op, 16, word & 0xffff)),
    };
    [(Mve::VmovConstant, word), (Mve::VmvnConstant, !word)].into_iter().find_map(form)
}

fn constant(s: &Selector, result: Val) -> Option<()> {
    let bits = s.constant_bits(result)?;
    let core = s.temporary(&GPR);
    if is_mask(result.ty) {
        let word =
            (0..16).filter(|byte| bits.bit(byte * result.ty.lanes() / 16)).fold(0, |word, byte| word | 1 << byte);
        s.push(encoding::constant(core, word, s.origin()));
        emit!(s, Mve::Vmsr, result, core);
        return Some(());
    }
    let [word, rest @ ..] = [0, 32, 64, 96].map(|start| bits.extract(start, 32).low_u64() as u32);
    if rest != [word; 3] {
        emit!(s, I::Adr, core, s.pool_symbol(result)?);
        emit!(s, Mve::Vldrw, result, passlens_codegen::mir::Address::reg(core, 0));
    } else if let Some((op, bits, value)) = immediate(word) {
        emit!(s, op, result, i64::from(value), Lanes::Int.of(bits));
    } else {
        s.push(encoding::constant(core, word, s.origin()));
        emit!(s, Mve::Vdup, result, core, Lanes::Bits.of(32));
    }
    Some(())
}

/// A vector of floats from its lanes, of which some may be missing.
fn join_floats(s: &Selector, result: Val, lanes: impl Iterator<Item = (i64, Operand)>) {
    let tuple = s.inst(Generic::RegSequence.into(), &mut [result.into()]);
    s.push(lanes.fold(tuple, |tuple, (offset, lane)| tuple.with(lane).with(offset)));
}

fn build(s: &Selector, result: Val, lanes: &[Val]) {
    let size = Lanes::Bits.of(result.ty.bits());
    let defined = (0..).zip(lanes.iter().copied()).filter(|&(_, lane)| !s.is_undef(lane));
    if let Some(lane) = s.splat_value(result) {
        return emit!(s, Mve::Vdup, result, in_core(s, lane), size);
    }
    if result.ty.is_float() {
        return join_floats(s, result, defined.map(|(index, lane)| (index, s.reg(lane).into())));
    }
    let mut vector = s.temporary(&QPR);
    emit!(s, Generic::ImplicitDef, vector);
    for (index, lane) in defined {
        let before = std::mem::replace(&mut vector, s.temporary(&QPR));
        emit!(s, Mve::VmovToLane, vector, before, lane, index, size);
    }
    s.push(Inst::copy(s.def(result), vector, s.origin()));
}

/// A load or store of `value`. Lanes that are not aligned are moved as bytes, which gives the same on this byte order.
fn access(s: &Selector, node: &Node, value: Val) -> Inst {
    let memory = node.memory();
    let is_load = node.types.len() == 2;
    if node.address().ty.is_vector() {
        return s.inst(
            if is_load { Mve::Vgather } else { Mve::Vscatter }.into(),
            &mut [value.into(), node.address().into()],
        );
    }
    let bytes = memory.ty.scalar().bytes().min(memory.align().bytes());
    if memory.ty == value.ty {
        let ops = if is_load { [Mve::Vldrb, Mve::Vldrh, Mve::Vldrw] } else { [Mve::Vstrb, Mve::Vstrh, Mve::Vstrw] };
        return s.inst(ops[bytes.ilog2() as usize].into(), &mut [value.into(), node.address().into()]);
    }
    let (ops, lanes) = match is_load {
        true => ([Mve::VldrbWiden, Mve::VldrhWiden], Lanes::with_sign(memory.extension == Op::SExt)),
        false => ([Mve::VstrbNarrow, Mve::VstrhNarrow], Lanes::Bits),
    };
    let opcode = passlens_codegen::mir::Opcode::from(ops[bytes.ilog2() as usize]);
    let low = s.temporary(&LOW);
    let split = Some(s.base_and_offset(node.address())).filter(|&(_, offset)| opcode.operands[2].accepts_imm(offset));
    let (base, offset) = split.unwrap_or((node.address(), 0));
    s.copy(low, base);
    s.inst(opcode, &mut [value.into(), low.into(), offset.into(), lanes.of(value.ty.bits()).into()])
}

pub(super) fn select(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let result = s.result(id, 0);
    let position = |index| s.small_constant(index);
    match (node.op, node.inputs()) {
        (Op::Load, _) => s.push(access(s, node, result)),
        (Op::Store, &[value, _]) => s.push(access(s, node, value)),
        (Op::Gather, &[_, mask, _]) if s.is_all_ones(mask) => s.push(access(s, node, result)),
        (Op::MaskedLoad | Op::Gather, &[_, mask, _]) => s.push(predicated(s, access(s, node, result), mask)),
        (Op::MaskedStore | Op::Scatter, &[value, _, mask]) => s.push(predicated(s, access(s, node, value), mask)),
        (Op::BuildVector, lanes) => constant(s, result).unwrap_or_else(|| build(s, result, lanes)),
        (Op::ExtractElement, &[vector, index]) if result.ty == Vt::F32 => {
            s.push(Inst::copy(s.def(result), lane_of(s, vector, position(index)? as u32), s.origin()));
        }
        (Op::ExtractElement, &[vector, index]) => {
            let lanes = if vector.ty.bits() == 32 { Lanes::Bits } else { Lanes::Unsigned };
            emit!(s, Mve::VmovFromLane, result, vector, position(index)?, lanes.of(vector.ty.bits()));
        }
        (Op::InsertElement, &[vector, lane, index]) if lane.ty.is_float() => {
            let at = position(index)?;
            let pick = |index: i64| {
                (index, if index == at { s.reg(lane).into() } else { lane_of(s, vector, index as u32).into() })
            };
            join_floats(s, result, (0..4).filter(|&index| index == at || !s.is_undef(vector)).map(pick));
        }
        (Op::InsertElement, &[vector, lane, index]) => {
            emit!(s, Mve::VmovToLane, result, vector, lane, position(index)?, Lanes::Bits.of(vector.ty.bits()));
        }
        (Op::ICmp | Op::FCmp, _) => s.push(compare(s, node, result)),
        (Op::Select, &[mask, value, other]) => blend(s, result, mask, value, other),
        (op, &[a, b]) if op.is_bitwise() && is_mask(result.ty) => combine_masks(s, op, result, a, b),
        _ => s.push(lanewise(s, node, result)?),
    }
    Some(())
}
