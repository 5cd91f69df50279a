//! The operands of machine instructions.

use std::sync::Arc;

use bitflags::bitflags;
use passlens_ir::{self as ir, GlobalId};

use super::{BlockId, ConstantId, JumpTableId, PhysReg, Reg, RegMask, SlotId, SubReg, VReg};

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u8 {
        /// Written rather than read.
        const DEF = 1;
        /// Does not appear in the assembly.
        const IMPLICIT = 2;
        /// Written before the inputs are all read, so it shares a register with none of them.
        const EARLY = 4;
    }
}

/// One mention of a register by an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    pub reg: Reg,
    /// Only a virtual register has parts. Writing a part leaves the rest as it was.
    pub sub: SubReg,
    pub flags: RegFlags,
    /// On an input: the index of the output that must get the same register.
    pub tied_to: Option<u8>,
}

impl RegOperand {
    pub fn read(reg: impl Into<Reg>) -> Self {
        Self { reg: reg.into(), sub: SubReg::WHOLE, flags: RegFlags::empty(), tied_to: None }
    }

    pub fn def(reg: impl Into<Reg>) -> Self {
        Self::read(reg).with_flags(RegFlags::DEF)
    }

    pub fn part(vreg: VReg, sub: SubReg) -> Self {
        Self { sub, ..Self::read(vreg) }
    }

    pub fn with_flags(self, flags: RegFlags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    /// The register and its part, without the role that it has here.
    pub fn plain(self) -> Self {
        Self { sub: self.sub, ..Self::read(self.reg) }
    }

    #[inline]
    pub fn is_def(&self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    #[inline]
    pub fn is_use(&self) -> bool {
        !self.is_def()
    }

    pub fn is_implicit(&self) -> bool {
        self.flags.contains(RegFlags::IMPLICIT)
    }

    pub fn is_early(&self) -> bool {
        self.flags.contains(RegFlags::EARLY)
    }

    #[inline]
    pub fn vreg(&self) -> Option<VReg> {
        self.reg.as_virtual()
    }

    #[inline]
    pub fn phys(&self) -> Option<PhysReg> {
        self.reg.as_physical()
    }
}

/// What a symbol stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Global(GlobalId),
    /// A name that the module does not declare, such as a library routine's.
    External(Arc<str>),
    Constant(ConstantId),
    JumpTable(JumpTableId),
    /// IR's `blockaddress`.
    BlockAddress(GlobalId, ir::Block),
    /// A label that a `Generic::Label` of this function places.
    Label(u32),
}

/// An address that the assembler or linker fills in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SymbolRef {
    pub kind: SymbolKind,
    pub offset: i64,
    /// As the assembler spells it, and listed in `Syntax::relocations`: a suffix such as `@PLT`, a prefix such as
    /// `:lower16:`, or empty.
    pub relocation: &'static str,
}

impl SymbolRef {
    pub fn new(kind: SymbolKind) -> Self {
        Self { kind, offset: 0, relocation: "" }
    }

    pub fn global(global: GlobalId) -> Self {
        Self::new(SymbolKind::Global(global))
    }

    pub fn external(name: &str) -> Self {
        Self::new(SymbolKind::External(name.into()))
    }

    pub fn with_relocation(self, relocation: &'static str) -> Self {
        Self { relocation, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    #[default]
    None,
    Reg(RegOperand),
    /// A stack slot, until the frame is laid out.
    Slot(SlotId),
    /// The instruction's own address.
    Pc,
}

/// `base + index * scale + symbol + offset`, of which each target uses the parts it has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    pub index: Option<RegOperand>,
    /// Only meaningful with an index.
    pub scale: u8,
    pub offset: i64,
    pub symbol: Option<SymbolRef>,
    /// The target's own number for a segment, or for how the index is extended; 0 is the ordinary one.
    pub segment: u8,
}

impl Address {
    pub fn reg(base: impl Into<Reg>, offset: i64) -> Self {
        Self { base: Base::Reg(RegOperand::read(base)), offset, ..Self::default() }
    }

    #[inline]
    pub fn slot(slot: SlotId, offset: i64) -> Self {
        Self { base: Base::Slot(slot), offset, ..Self::default() }
    }

    pub fn pc_relative(symbol: SymbolRef) -> Self {
        Self { base: Base::Pc, symbol: Some(symbol), ..Self::default() }
    }

    pub fn indexed(self, index: impl Into<Reg>, scale: u8) -> Self {
        Self { index: Some(RegOperand::read(index)), scale, ..self }
    }

    pub fn base_reg(&self) -> Option<&RegOperand> {
        if let Base::Reg(reg) = &self.base { Some(reg) } else { None }
    }

    pub fn base_slot(&self) -> Option<SlotId> {
        if let Base::Slot(slot) = self.base { Some(slot) } else { None }
    }
}

/// The text of inline assembly, as IR has it: `$0` and `${0:k}` stand for the operands that follow this one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AsmText {
    pub text: String,
    /// IR's `inteldialect`.
    pub other_dialect: bool,
    /// The size in bytes of each operand's type, which picks a register's name.
    pub operand_bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(RegOperand),
    Imm(i64),
    Address(Box<Address>),
    Symbol(Box<SymbolRef>),
    /// The address of a stack slot, until the frame is laid out.
    Slot(SlotId),
    /// In a phi, where a value comes from. Anywhere else, a successor: on a call, its landing pad.
    Block(BlockId),
    /// On an indirect jump: the table whose entries are the successors.
    JumpTable(JumpTableId),
    /// The registers that a call overwrites.
    Clobbers(&'static RegMask),
    Text(Box<AsmText>),
}

impl Operand {
    #[inline]
    pub fn as_reg(&self) -> Option<&RegOperand> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    #[inline]
    pub fn vreg(&self) -> Option<VReg> {
        self.as_reg()?.vreg()
    }

    #[inline]
    pub fn phys(&self) -> Option<PhysReg> {
        self.as_reg()?.phys()
    }

    #[inline]
    pub fn as_imm(&self) -> Option<i64> {
        if let Self::Imm(value) = *self { Some(value) } else { None }
    }

    #[inline]
    pub fn as_block(&self) -> Option<BlockId> {
        if let Self::Block(block) = *self { Some(block) } else { None }
    }

    #[inline]
    pub fn as_address(&self) -> Option<&Address> {
        if let Self::Address(address) = self { Some(address) } else { None }
    }

    /// The stack slot that this operand is, or is based on.
    #[inline]
    pub fn slot(&self) -> Option<SlotId> {
        match self {
            Self::Slot(slot) => Some(*slot),
            Self::Address(address) => address.base_slot(),
            _ => None,
        }
    }

    pub fn slot_mut(&mut self) -> Option<&mut SlotId> {
        match self {
            Self::Slot(slot) => Some(slot),
            Self::Address(address) => match &mut address.base {
                Base::Slot(slot) => Some(slot),
                _ => None,
            },
            _ => None,
        }
    }

    /// The symbol that this operand is, or has in its address.
    pub fn symbol(&self) -> Option<&SymbolRef> {
        match self {
            Self::Symbol(symbol) => Some(symbol),
            Self::Address(address) => address.symbol.as_ref(),
            _ => None,
        }
    }
}

macro_rules! operand_from {
    ($($ty:ty => |$value:ident| $operand:expr;)*) => {$(
        impl From<$ty> for Operand {
            fn from($value: $ty) -> Self {
                $operand
            }
        }
    )*};
}

operand_from! {
    RegOperand => |reg| Self::Reg(reg);
    Reg => |reg| Self::Reg(RegOperand::read(reg));
    VReg => |reg| Self::Reg(RegOperand::read(reg));
    PhysReg => |reg| Self::Reg(RegOperand::read(reg));
    i64 => |value| Self::Imm(value);
    Address => |address| Self::Address(Box::new(address));
    SymbolRef => |symbol| Self::Symbol(Box::new(symbol));
    SlotId => |slot| Self::Slot(slot);
    BlockId => |block| Self::Block(block);
    JumpTableId => |table| Self::JumpTable(table);
    &'static RegMask => |mask| Self::Clobbers(mask);
    AsmText => |text| Self::Text(Box::new(text));
}
