//! Addressing modes: as much of a sum as fits `base + index * scale + offset`. Code is position independent.

use passlens_codegen::dag::{Op, Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, Base, MemoryAccess, RegOperand, SymbolKind, SymbolRef};
use smallvec::SmallVec;

use super::either;
use crate::instructions::Op as I;
use crate::registers::{FS, GR64, GS, RSP};
use crate::symbols;

const MAX_DEPTH: u32 = 4;
/// Leaves room for a frame offset or a symbol's address to be added.
const MAX_OFFSET: i64 = 1 << 30;

#[derive(Clone, Default)]
pub(super) struct Mode {
    base: Option<Val>,
    index: Option<(Val, u8)>,
    offset: i64,
    /// The nodes that it covers.
    covered: SmallVec<[Val; 4]>,
}

fn is_near(s: &Selector, symbol: &SymbolRef) -> bool {
    symbols::is_near(s.env.lowering.system(), s.env.module, symbol)
}

fn is_thread_local(s: &Selector, symbol: &SymbolRef) -> bool {
    matches!(symbol.kind, SymbolKind::Global(global) if s.env.module[global].thread_local.is_some())
}

fn is_stack_address(s: &Selector, value: Val) -> bool {
    matches!(s.op(value), Op::FrameIndex | Op::OutgoingArguments)
}

impl Mode {
    /// For an access, sums are taken apart even if others use them, since that is free. For `lea` they are not.
    pub fn of(s: &Selector, value: Val, is_access: bool) -> Self {
        Self::default().plus(s, value, 0, is_access).unwrap_or(Self { base: Some(value), ..Self::default() })
    }

    fn plus(&self, s: &Selector, value: Val, depth: u32, is_access: bool) -> Option<Self> {
        if let Some(sum) = s.small_constant(value).and_then(|constant| self.plus_offset(constant)) {
            return Some(sum);
        }
        let is_fixed =
            || matches!(s.op(s.base_and_offset(value).0), Op::FrameIndex | Op::Symbol | Op::OutgoingArguments);
        let may_open = match is_access {
            true => !s.is_wanted(value) || is_fixed() || s.op(value) == Op::Shl,
            false => depth == 0 || s.has_one_use(value),
        };
        let opened = (may_open && depth < MAX_DEPTH).then(|| self.plus_parts(s, value, depth + 1, is_access)).flatten();
        opened.map(|mode| mode.covering(value)).or_else(|| self.plus_register(s, value))
    }

    fn plus_parts(&self, s: &Selector, value: Val, depth: u32, is_access: bool) -> Option<Self> {
        if let Some((a, b)) = s.as_sum(value) {
            let both = |first, second| self.plus(s, first, depth, is_access)?.plus(s, second, depth, is_access);
            return both(b, a).or_else(|| both(a, b)).or_else(|| self.plus_register(s, a)?.plus_register(s, b));
        }
        let (x, factor) = match s.as_shift(value, Op::Shl) {
            Some((x, amount @ 1..=3)) => (x, 1 << amount),
            _ => s.as_with_constant(value, Op::Mul).and_then(|(x, factor)| Some((x, factor.below(10)? as u8)))?,
        };
        let inner = s.as_sum(x).filter(|_| s.has_one_use(x));
        let moved = inner.and_then(|(y, step)| {
            Some((y, self.plus_offset(s.small_constant(step)?.checked_mul(factor.into())?)?.covering(x)))
        });
        let (x, mode) = moved.unwrap_or((x, self.clone()));
        match factor {
            2 | 4 | 8 if self.index.is_none() => Some(Self { index: Some((x, factor)), ..mode }),
            3 | 5 | 9 if self.index.is_none() && self.base.is_none() => {
                Some(Self { base: Some(x), index: Some((x, factor - 1)), ..mode })
            }
            _ => None,
        }
    }

    fn plus_offset(&self, constant: i64) -> Option<Self> {
        let offset = self.offset.checked_add(constant).filter(|offset| (-MAX_OFFSET..MAX_OFFSET).contains(offset))?;
        Some(Self { offset, ..self.clone() })
    }

    fn plus_register(&self, s: &Selector, value: Val) -> Option<Self> {
        let (base, index) = match (self.base, self.index) {
            (None, index) => (value, index),
            (Some(base), None) if is_stack_address(s, base) => (base, Some((value, 1))),
            (Some(base), None) => (value, Some((base, 1))),
            _ => return None,
        };
        Some(Self { base: Some(base), index, ..self.clone() })
    }

    fn covering(mut self, value: Val) -> Self {
        self.covered.push(value);
        self
    }

    /// Whether `lea` does more here than one `add` or shift could.
    pub fn is_worth_lea(&self, s: &Selector) -> bool {
        let is_special = |base| is_stack_address(s, base) || self.near_symbol(s).is_some();
        self.covered.len() > 1
            || self.base.is_some_and(|base| is_special(base) || self.index.is_some_and(|(_, scale)| scale > 1))
    }

    fn near_symbol(&self, s: &Selector) -> Option<SymbolRef> {
        let symbol =
            s.node_if(self.base.filter(|_| self.index.is_none() && self.offset.abs() < 1 << 24)?, Op::Symbol)?;
        Some(symbol.symbol().clone()).filter(|symbol| is_near(s, symbol) && !is_thread_local(s, symbol))
    }

    pub fn into_address(mut self, s: &Selector) -> Address {
        self.covered.iter().for_each(|&value| s.absorb(value));
        if let Some(symbol) = self.near_symbol(s) {
            return Address { offset: self.offset, ..Address::pc_relative(symbol) };
        }
        // An index with no base takes four bytes of offset.
        if let (None, Some((index, 2))) = (self.base, self.index) {
            self.base = Some(index);
            self.index = Some((index, 1));
        }
        let base = self.base.map_or(Base::None, |base| match s.op(base) {
            Op::FrameIndex => Base::Slot(s.node(base).slot()),
            Op::OutgoingArguments => Base::Reg(RegOperand::read(RSP)),
            _ => Base::Reg(RegOperand::read(s.reg(base))),
        });
        let address = Address { base, offset: self.offset, ..Address::default() };
        self.index.into_iter().fold(address, |address, (index, scale)| address.indexed(s.reg(index), scale))
    }
}

/// The operand for an access through `pointer`.
pub(crate) fn address(s: &Selector, pointer: Val) -> Address {
    let space = s.address_space();
    if pointer.ty == Vt::I32 {
        let extended = s.temporary(&GR64);
        emit!(s, if space == 270 { I::Movsx32To64 } else { I::Movzx32 }, extended, s.reg(pointer));
        return Address::reg(extended, 0);
    }
    let segment = [(256, GS), (257, FS)].into_iter().find(|&(of, _)| of == space).map_or(0, |(_, segment)| segment);
    Address { segment, ..Mode::of(s, pointer, true).into_address(s) }
}

/// Puts the address of a symbol or of something on the stack in a register.
pub(super) fn materialize(s: &Selector, value: Val) {
    match s.node_if(value, Op::Symbol).map(|node| node.symbol().clone()) {
        Some(symbol @ SymbolRef { kind: SymbolKind::Global(global), .. }) if is_thread_local(s, &symbol) => {
            super::thread_locals::materialize(s, value, &s.env.module[global], symbol);
        }
        Some(symbol) if !is_near(s, &symbol) => {
            s.set_access(MemoryAccess::CONSTANT);
            emit!(s, I::Mov64, value, symbols::pointer_to(s.env.lowering.system(), s.env.module, symbol));
        }
        _ => emit!(s, either(value, I::Lea32, I::Lea64), value, Mode::of(s, value, false).into_address(s)),
    }
}
