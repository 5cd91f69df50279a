//! Machine instructions, and the questions that shared passes ask about them.

use passlens_ir::Origin;
use passlens_ir::listing::Entity;
use smallvec::SmallVec;

use super::{
    AsmText, Base, BlockId, Generic, Opcode, Operand, PhysReg, Properties, Reg, RegFlags, RegMask, RegOperand, Role,
    UnitSet, VReg,
};

/// What is known about the memory that an instruction accesses. Without it, passes assume the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemoryAccess {
    /// Volatile or atomic: never removed, repeated or reordered.
    pub is_ordered: bool,
    /// Never changes, like the constant pool, the global offset table and a constant variable.
    pub is_constant: bool,
    pub address_space: u8,
    pub align_log2: u8,
}

impl MemoryAccess {
    pub const PLAIN: Self = Self { is_ordered: false, is_constant: false, address_space: 0, align_log2: 0 };
    pub const CONSTANT: Self = Self { is_constant: true, ..Self::PLAIN };
    pub const ORDERED: Self = Self { is_ordered: true, ..Self::PLAIN };
}

/// A chance, in 65,535ths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Probability(pub u16);

impl Probability {
    /// The chance of the outcome with weight `taken`, against the one with weight `not_taken`.
    pub fn from_weights(taken: u64, not_taken: u64) -> Self {
        let (taken, total) = (u128::from(taken), u128::from(taken) + u128::from(not_taken));
        Self((taken * 0xffff).checked_div(total).map_or(0x8000, |share| share.clamp(1, 0xfffe) as u16))
    }

    pub fn opposite(self) -> Self {
        Self(u16::MAX - self.0)
    }

    pub fn fraction(self) -> f32 {
        f32::from(self.0) / f32::from(u16::MAX)
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    /// The row's operands, then its implicit registers, then whatever else was appended.
    pub operands: SmallVec<[Operand; 4]>,
    pub origin: Origin,
    pub memory: Option<MemoryAccess>,
    /// On a conditional branch: the chance that it is taken, if the input says.
    pub taken: Option<Probability>,
    /// Tells it from the others in listings. It is 0 until [`MachineFunction::number_instructions`] has seen it.
    ///
    /// [`MachineFunction::number_instructions`]: super::MachineFunction::number_instructions
    pub serial: u32,
}

/// Builds an instruction from anything that converts into operands: `inst!(origin, Op::Add32, d, a, 1)`.
#[macro_export]
macro_rules! inst {
    ($origin:expr, $opcode:expr $(, $operand:expr)* $(,)?) => {
        $crate::mir::Inst::new($opcode, [$($crate::mir::Operand::from($operand)),*], $origin)
    };
}

impl Inst {
    /// Marks outputs and ties as the opcode's row says, and appends the row's implicit registers.
    pub fn new(opcode: impl Into<Opcode>, operands: impl IntoIterator<Item = Operand>, origin: Origin) -> Self {
        Self::from_row(opcode.into(), &mut operands.into_iter(), origin)
    }

    // One copy for all kinds of iterator keeps the download small.
    #[inline(never)]
    fn from_row(opcode: Opcode, operands: &mut dyn Iterator<Item = Operand>, origin: Origin) -> Self {
        let mut all = SmallVec::new();
        operands.for_each(|operand| all.push(operand));
        Self::from_operands(opcode, all, origin)
    }

    /// As [`Self::new`].
    pub(crate) fn from_operands(opcode: Opcode, mut operands: SmallVec<[Operand; 4]>, origin: Origin) -> Self {
        let mut ties = 0..;
        for (operand, desc) in operands.iter_mut().zip(&opcode.operands) {
            if let Operand::Reg(reg) = operand {
                reg.flags = desc.flags;
                reg.tied_to = if desc.is_tied { ties.next() } else { None };
            }
        }
        for &reg in &opcode.implicit_defs {
            operands.push(RegOperand::def(reg).with_flags(RegFlags::IMPLICIT).into());
        }
        for &reg in &opcode.implicit_uses {
            operands.push(RegOperand::read(reg).with_flags(RegFlags::IMPLICIT).into());
        }
        Self { opcode, operands, origin, memory: None, taken: None, serial: 0 }
    }

    pub fn entity(&self) -> Entity {
        Entity::Inst(self.serial)
    }

    pub fn copy(to: impl Into<Operand>, from: impl Into<Operand>, origin: Origin) -> Self {
        Self::copy_of(to.into(), from.into(), origin)
    }

    fn copy_of(to: Operand, from: Operand, origin: Origin) -> Self {
        let mut operands = SmallVec::new();
        operands.push(to);
        operands.push(from);
        Self::from_operands(Generic::Copy.into(), operands, origin)
    }

    pub fn directive(text: impl Into<String>, origin: Origin) -> Self {
        inst!(
            origin,
            Generic::Directive,
            AsmText { text: text.into(), other_dialect: false, operand_bytes: Vec::new() }
        )
    }

    /// Appends an operand.
    pub fn with(mut self, operand: impl Into<Operand>) -> Self {
        self.operands.push(operand.into());
        self
    }

    /// Appends an implicit input, such as a call's argument.
    pub fn with_use(self, reg: impl Into<Reg>) -> Self {
        self.with(RegOperand::read(reg).with_flags(RegFlags::IMPLICIT))
    }

    /// Appends an implicit output, such as a call's result.
    pub fn with_def(self, reg: impl Into<Reg>) -> Self {
        self.with(RegOperand::def(reg).with_flags(RegFlags::IMPLICIT))
    }

    pub fn with_clobbers(self, mask: &'static RegMask) -> Self {
        self.with(mask)
    }

    /// Makes a call continue at `pad` if it throws. A block has at most one such call, and it is the block's last.
    pub fn unwinds_to(self, pad: BlockId) -> Self {
        self.with(pad)
    }

    /// Says of a call or a tail call that its callee removes `bytes` of arguments from the stack.
    pub fn popping(self, bytes: u64) -> Self {
        self.with(bytes as i64)
    }

    /// What [`Self::popping`] said, or 0.
    #[inline]
    pub fn popped_bytes(&self) -> i64 {
        let appended = self.operands.iter().skip(self.opcode.operands.len());
        if self.is_call() { appended.filter_map(Operand::as_imm).sum() } else { 0 }
    }

    /// The immediate that has this role in the row.
    pub fn immediate(&self, role: Role) -> Option<i64> {
        self.operands[self.opcode.position_of(role)?].as_imm()
    }

    pub fn with_memory(self, memory: MemoryAccess) -> Self {
        Self { memory: Some(memory), ..self }
    }

    #[inline]
    pub fn is(&self, opcode: impl Into<Opcode>) -> bool {
        self.opcode == opcode.into()
    }

    #[inline]
    pub fn has(&self, properties: Properties) -> bool {
        self.opcode.has(properties)
    }

    #[inline]
    pub fn is_phi(&self) -> bool {
        self.has(Properties::STARTS_BLOCK) && self.is(Generic::Phi)
    }

    #[inline]
    pub fn is_call(&self) -> bool {
        self.has(Properties::CALL)
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        self.has(Properties::TERMINATOR)
    }

    #[inline]
    pub fn is_return(&self) -> bool {
        self.has(Properties::RETURN)
    }

    #[inline]
    pub fn is_copy(&self) -> bool {
        self.has(Properties::COPY)
    }

    /// The destination and source of a `Copy`.
    #[inline]
    pub fn as_copy(&self) -> Option<(RegOperand, RegOperand)> {
        if !self.is_copy() {
            return None;
        }
        match self.operands.as_slice() {
            [Operand::Reg(to), Operand::Reg(from)] => Some((*to, *from)),
            _ => None,
        }
    }

    /// A `Copy` of a physical register to itself.
    #[inline]
    pub fn is_idle_copy(&self) -> bool {
        self.as_copy().and_then(|(to, from)| to.phys().zip(from.phys())).is_some_and(|(to, from)| to.same_units(from))
    }

    /// Where a direct branch or jump goes.
    #[inline]
    pub fn branch_target(&self) -> Option<BlockId> {
        self.has(Properties::BRANCH).then(|| self.blocks().next())?
    }

    /// Where an unconditional jump goes.
    pub fn jump_target(&self) -> Option<BlockId> {
        self.branch_target().filter(|_| self.has(Properties::BARRIER))
    }

    /// Where a call continues if it throws.
    #[inline]
    pub fn landing_pad(&self) -> Option<BlockId> {
        self.is_call().then(|| self.blocks().next())?
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.operands.iter().filter_map(Operand::as_block)
    }

    /// A phi's inputs.
    pub fn incoming(&self) -> impl Iterator<Item = (RegOperand, BlockId)> {
        self.operands[1..].chunks_exact(2).filter_map(|pair| Some((*pair[0].as_reg()?, pair[1].as_block()?)))
    }

    /// Every register that the instruction mentions, those inside addresses included.
    #[inline]
    pub fn regs(&self) -> Regs<'_> {
        Regs::of(&self.operands)
    }

    pub fn for_each_reg_mut(&mut self, mut visit: impl FnMut(&mut RegOperand)) {
        for operand in &mut self.operands {
            if let Operand::Reg(reg) = operand {
                visit(reg);
            } else if let Operand::Address(address) = operand {
                if let Base::Reg(reg) = &mut address.base {
                    visit(reg);
                }
                if let Some(reg) = &mut address.index {
                    visit(reg);
                }
            }
        }
    }

    /// An address holds none.
    #[inline]
    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands.iter().filter_map(|operand| operand.as_reg().filter(|reg| reg.is_def()))
    }

    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|reg| reg.is_use())
    }

    #[inline]
    pub fn defined_vregs(&self) -> impl Iterator<Item = VReg> {
        self.defs().filter_map(RegOperand::vreg)
    }

    #[inline]
    pub fn used_vregs(&self) -> impl Iterator<Item = VReg> {
        self.uses().filter_map(RegOperand::vreg)
    }

    pub fn clobber_mask(&self) -> Option<&'static RegMask> {
        self.operands.iter().find_map(|operand| if let Operand::Clobbers(mask) = operand { Some(*mask) } else { None })
    }

    /// The units that the instruction overwrites, a call's clobbers included. Those that a call only narrows are not.
    pub fn written_units(&self) -> UnitSet {
        let mut units = UnitSet::EMPTY;
        self.add_written_units(&mut units);
        units
    }

    pub fn add_written_units(&self, units: &mut UnitSet) {
        for operand in &self.operands {
            if let Operand::Reg(reg) = operand {
                reg.phys().filter(|_| reg.is_def()).into_iter().for_each(|reg| units.insert_reg(reg));
            } else if let Operand::Clobbers(mask) = operand {
                *units |= mask.clobbered;
            }
        }
    }

    pub fn reads(&self, reg: PhysReg) -> bool {
        self.regs().any(|used| used.is_use() && used.phys().is_some_and(|used| used.overlaps(reg)))
    }

    pub fn writes(&self, reg: PhysReg) -> bool {
        self.operands.iter().any(|operand| match operand.as_reg() {
            Some(own) => own.is_def() && own.phys().is_some_and(|own| own.overlaps(reg)),
            None => matches!(operand, Operand::Clobbers(mask) if mask.overwrites(reg)),
        })
    }

    pub fn may_load(&self) -> bool {
        let mut operands = self.operands.iter().zip(&self.opcode.operands);
        self.has(Properties::LOADS | Properties::CALL)
            || operands.any(|(operand, desc)| desc.class.is_some() && matches!(operand, Operand::Address(_)))
    }

    pub fn may_store(&self) -> bool {
        self.has(Properties::STORES | Properties::CALL)
    }

    /// Whether it reads memory that something could change.
    pub fn loads_mutable_memory(&self) -> bool {
        self.may_load() && !self.memory.is_some_and(|memory| memory.is_constant)
    }

    /// Whether all that it does is to compute its outputs, so that it can go when they are unused.
    pub fn is_pure(&self) -> bool {
        let effects = Properties::STORES | Properties::CALL | Properties::SIDE_EFFECTS | Properties::TERMINATOR;
        !self.has(effects) && (!self.may_load() || self.memory.is_some_and(|memory| !memory.is_ordered))
    }

    /// Swaps the inputs that the row says may trade places, if both are registers.
    pub fn commute(&mut self) -> bool {
        let Some((first, second)) = self.opcode.commutable else { return false };
        let Ok([Operand::Reg(a), Operand::Reg(b)]) = self.operands.get_disjoint_mut([first, second]) else {
            return false;
        };
        std::mem::swap(&mut a.reg, &mut b.reg);
        std::mem::swap(&mut a.sub, &mut b.sub);
        true
    }

    /// Whether both do the same thing to the same operands.
    pub fn same_as(&self, other: &Self) -> bool {
        self.opcode == other.opcode && self.operands == other.operands && self.memory == other.memory
    }
}

/// See [`Inst::regs`].
pub struct Regs<'a> {
    operands: std::slice::Iter<'a, Operand>,
    pending: Option<&'a RegOperand>,
}

impl<'a> Regs<'a> {
    #[inline]
    pub(super) fn of(operands: &'a [Operand]) -> Self {
        Self { operands: operands.iter(), pending: None }
    }
}

impl<'a> Iterator for Regs<'a> {
    type Item = &'a RegOperand;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.pending.is_some() {
            return self.pending.take();
        }
        loop {
            let operand = self.operands.next()?;
            if let Operand::Reg(reg) = operand {
                return Some(reg);
            }
            let Operand::Address(address) = operand else { continue };
            if let Base::Reg(base) = &address.base {
                self.pending = address.index.as_ref();
                return Some(base);
            }
            if address.index.is_some() {
                return address.index.as_ref();
            }
        }
    }
}
