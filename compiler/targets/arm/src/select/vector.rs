//! MVE instructions: constants, single lanes and accesses here, and the rest in the modules beside it.

use passlens_codegen::dag::{Input, Node, NodeId, Op, Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_codegen::mir::{Generic, Inst, Operand, RegOperand, SubReg, VReg};

use super::lanewise::lanewise;
use super::predicates::{blend, combine_masks, compare};
use crate::encoding;
use crate::instructions::{Lanes, Mve, Op as I};
use crate::lower::is_mask;
use crate::registers::{GPR, LOW, QPR};

/// `inst`, on the lanes of `mask` only.
pub(super) fn predicated(s: &Selector, inst: Inst, mask: Val) -> Inst {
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
pub(super) fn in_core(s: &Selector, lane: Val) -> VReg {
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
