//! Addressing modes, and plain loads and stores.

use passlens_codegen::dag::{Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, Opcode};

use super::integer::constant;
use super::operands::as_word;
use crate::AArch64;
use crate::constants::steps;
use crate::immediates::{is_arithmetic, reaches};
use crate::instructions::{Extension, Int, Mem, System};
use crate::registers::{SP, X};

/// The frame's code reaches a slot by additions alone, each of at most 24 bits.
fn is_within_two_additions(offset: i64) -> bool {
    offset.unsigned_abs() < 1 << 24
}

/// Defines `value`, if it is a fixed distance from a stack slot.
pub(super) fn stack_address(s: &Selector, value: Val) -> Option<()> {
    let (base, offset) = s.base_and_offset(value);
    let slot = s.node_if(base, Op::FrameIndex).filter(|_| is_within_two_additions(offset))?.slot();
    emit!(s, Int::FrameAddress, value, Address::slot(slot, offset));
    Some(())
}

/// An offset that is out of reach, as an addition that neighbouring accesses can share and a rest.
fn split_offset(s: &Selector, base: Val, offset: i64, bytes: u8) -> Option<Address> {
    let fits = |&near: &i64| reaches(near, bytes) && is_arithmetic(offset.wrapping_sub(near).unsigned_abs());
    let near = [offset & 0xfff, offset & 0xfff | !0xfff].into_iter().find(fits)?;
    let (far, moved) = (offset - near, s.temporary(&X));
    emit!(s, if far < 0 { Int::SubImm64 } else { Int::AddImm64 }, moved, base, far.abs());
    Some(Address::reg(moved, near))
}

/// The register, its extension and its scale that give `term` in an access of `bytes` bytes.
fn as_index(s: &Selector, term: Val, bytes: u8) -> (Val, Extension, u8) {
    let scaled = s.as_shift(term, Op::Shl).filter(|&(_, by)| by == bytes.ilog2());
    let (index, scale) = scaled.map_or((term, 1), |(index, _)| (index, bytes));
    let word = |is_signed, extension| Some((as_word(s, index, is_signed)?, extension, scale));
    word(true, Extension::Signed).or_else(|| word(false, Extension::Unsigned)).unwrap_or((
        index,
        Extension::None,
        scale,
    ))
}

fn indexed(s: &Selector, pointer: Val, bytes: u8) -> Option<Address> {
    let (a, b) = s.as_sum(pointer).filter(|_| !s.is_wanted(pointer))?;
    if s.small_constant(b).is_some_and(|offset| is_arithmetic(offset.unsigned_abs())) {
        return None;
    }
    let folds = |term| as_index(s, term, bytes).0 != term;
    let (base, term) = if folds(a) && !folds(b) { (b, a) } else { (a, b) };
    // An addition can do a shift that the access cannot, and then there is nothing left to add.
    if !folds(term) && [a, b].iter().any(|&term| s.as_shift(term, Op::Shl).is_some() && s.has_one_use(term)) {
        return None;
    }
    let (index, extension, scale) = as_index(s, term, bytes);
    Some(Address { segment: extension as u8, ..Address::reg(s.reg(base), 0).indexed(s.reg(index), scale) })
}

/// Stores a constant float or short vector from a general register, if its bits are quickly made there.
fn store_as_integer(s: &Selector, store: &Node) -> Option<()> {
    let value = Some(store.operands[1]).filter(|value| !value.ty.is_scalar_int() && value.ty.bytes() <= 8)?;
    let bits = s.constant_bits(value)?.low_u64();
    let opcode = Mem::transfers(value.ty.bytes() as u8, true)[1];
    if bits == 0 {
        emit!(s, opcode, 0, store.address());
        return Some(());
    }
    let register = (s.has_one_use(value) && steps(bits, 64).len() <= 2).then(|| s.temporary(&X))?;
    constant(s, register, bits, 64);
    emit!(s, opcode, register, store.address());
    Some(())
}

impl AArch64 {
    /// Only the plain loads and stores take more than a base register.
    pub(crate) fn address(&self, s: &Selector, pointer: Val, opcode: Opcode) -> Address {
        let whole = || Address::reg(s.reg(pointer), 0);
        if opcode == System::Prfm.into() {
            return match s.base_and_offset(pointer) {
                (base, offset) if offset != 0 && reaches(offset, 8) => Address::reg(s.reg(base), offset),
                _ => indexed(s, pointer, 8).unwrap_or_else(whole),
            };
        }
        // Any other instruction, and so inline assembly too, takes only one register.
        let Some(bytes) = Mem::of(opcode).and(opcode.operands.iter().find_map(|it| it.memory_bytes)) else {
            return whole();
        };
        if let Some(address) = self.symbol_address(s, pointer, bytes) {
            return address;
        }
        let (base, offset) = s.base_and_offset(pointer);
        match s.op(base) {
            // The frame's layout decides whether this is in reach.
            Op::FrameIndex if is_within_two_additions(offset) => Address::slot(s.node(base).slot(), offset),
            Op::OutgoingArguments if reaches(offset, bytes) => Address::reg(SP, offset),
            // A pointer that steps on can then stay in its register.
            Op::CopyFromReg if s.is_wanted(pointer) && s.has_one_use(base) => whole(),
            _ if offset != 0 && reaches(offset, bytes) => Address::reg(s.reg(base), offset),
            _ if offset != 0
                && let Some(address) = split_offset(s, base, offset, bytes) =>
            {
                address
            }
            _ => indexed(s, pointer, bytes).unwrap_or_else(whole),
        }
    }

    pub(super) fn select_access(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        let value = if node.op == Op::Load { s.result(id, 0) } else { node.operands[1] };
        let memory = node.memory();
        if node.op == Op::Store && store_as_integer(s, node).is_some() {
            return Some(());
        }
        let is_wide = value.ty.bits() == 64;
        let [load, store] = Mem::transfers(memory.ty.bytes() as u8, value.ty.is_scalar_int());
        let opcode = match (load, memory.extension) {
            _ if node.op == Op::Store => store,
            (Mem::Ldrb, Op::SExt) => [Mem::Ldrsb32, Mem::Ldrsb64][usize::from(is_wide)],
            (Mem::Ldrh, Op::SExt) => [Mem::Ldrsh32, Mem::Ldrsh64][usize::from(is_wide)],
            (Mem::LdrW, Op::SExt) if is_wide => Mem::Ldrsw,
            _ => load,
        };
        emit!(s, opcode, value, node.address());
        Some(())
    }
}
