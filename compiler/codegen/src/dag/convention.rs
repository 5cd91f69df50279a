//! Calling conventions, as descriptions that targets write and shared code follows, and the places that they give to
//! arguments.

use std::hash::{Hash, Hasher};

use passlens_ir::{self as ir, Align, Attr, AttrSet, CallConv};

use super::Vt;
use crate::mir::{Class, PhysReg, RegMask, UnitSet};

/// What a caller and its callee have agreed on. The lists of registers are for the target's own use, when it places
/// arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention {
    pub placement: Placement,
    pub integers: &'static [PhysReg],
    pub floats: &'static [PhysReg],
    pub integer_results: &'static [PhysReg],
    pub float_results: &'static [PhysReg],
    /// The attributes that give an argument a register of its own.
    pub pinned: &'static [(Attr, PhysReg)],
    /// Where a function hands its `sret` pointer back, if it does.
    pub sret_result: Option<PhysReg>,
    /// What a callee hands back as it found it, unless it holds a result. In the order of saving.
    pub saved: &'static [PhysReg],
    /// What a caller must expect to lose, besides the registers of the results.
    pub clobbers: &'static RegMask,
    /// A call leaves the return address just below the stack arguments.
    pub pushes_return_address: bool,
    /// The callee removes its stack arguments, so a tail call may leave more or fewer of them than it was given.
    pub callee_pops: bool,
    /// The registers that can hold the destination of a tail call. `None` if no tail call can leave or enter it.
    pub jump_class: Option<Class>,
    /// Programs rely on tail calls being jumps, so they are at every level of optimisation.
    pub guarantees_tail_calls: bool,
    /// The other side may be hostile: it gets no stray bits, and its own are not believed to be extended.
    pub is_security_boundary: bool,
    /// An `i1` is extended with zeros even if no attribute asks for that.
    pub extends_booleans: bool,
    /// A variable argument that is passed as a wider float is converted, and does not just keep its bits.
    pub converts_variadic_floats: bool,
}

/// How arguments share out a convention's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Each takes the next register of its kind, and then the stack.
    InOrder,
    /// The same, but there is no stack to fall back on.
    RegistersOnly,
    /// Whole integers and the addresses of `byval` copies take the registers. The rest goes as in the C convention.
    WordsFirst,
    /// The n-th takes the n-th register of its kind, and has the n-th word of stack whether it needs it or not.
    ByPosition,
}

impl Convention {
    /// Says nothing, for a target that has one convention and places its arguments by itself.
    pub const PLAIN: Self = Self {
        placement: Placement::InOrder,
        integers: &[],
        floats: &[],
        integer_results: &[],
        float_results: &[],
        pinned: &[],
        sret_result: None,
        saved: &[],
        clobbers: &const { RegMask::new("nothing", UnitSet::EMPTY) },
        pushes_return_address: false,
        callee_pops: false,
        jump_class: None,
        guarantees_tail_calls: false,
        is_security_boundary: false,
        extends_booleans: false,
        converts_variadic_floats: false,
    };

    /// The form that `tailcc` and `swifttailcc` take. Only its caller knows how many bytes a variadic function was given.
    pub fn with_tail_calls(self, declared: Declared) -> Self {
        let is_fixed = !declared.is_variadic;
        Self { callee_pops: is_fixed, guarantees_tail_calls: is_fixed, ..self }
    }

    pub fn pinned_register(&self, attrs: &AttrSet) -> Option<PhysReg> {
        self.pinned.iter().find(|&&(attr, _)| attrs.has(attr)).map(|&(_, reg)| reg)
    }

    /// A convention with nothing but registers takes them all.
    pub fn allows_frame_pointer(&self) -> bool {
        self.placement != Placement::RegistersOnly
    }

    pub fn saves(&self, reg: PhysReg) -> bool {
        self.saved.iter().any(|saved| saved.overlaps(reg))
    }
}

/// What the IR says of the convention of a call or of a function's definition.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub conv: CallConv,
    pub is_variadic: bool,
    pub is_definition: bool,
    pub(super) attrs: &'a AttrSet,
    pub(super) ctx: &'a ir::Context,
}

impl<'a> Declared<'a> {
    pub fn definition(module: &'a ir::Module, function: ir::GlobalId) -> Self {
        let is_variadic = module.ctx.signature(module[function].value_type).is_some_and(|ty| ty.variadic);
        let function = module.function(function);
        Self {
            conv: function.conv,
            is_variadic,
            is_definition: true,
            attrs: &function.attrs.function,
            ctx: &module.ctx,
        }
    }

    /// The value of a function attribute that is written as a string.
    pub fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attrs.string(self.ctx, name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub conv: CallConv,
    pub is_variadic: bool,
    pub convention: Convention,
}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.conv.hash(state);
    }
}

/// What a parameter is a member of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whole {
    Itself,
    Array,
    Structure,
}

/// A scalar or vector that is passed or returned. An aggregate is several of these.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub ty: Vt,
    pub attrs: AttrSet,
    pub is_result: bool,
    /// Not one of the variable arguments.
    pub is_fixed: bool,
    /// Its position among the members of its aggregate, and how many those are.
    pub member: (u32, u32),
    pub whole: Whole,
    /// How wide `zeroext` and `signext` make a narrower integer.
    pub extended_bits: u32,
    /// Which of the function's own parameters this is, or passes on.
    pub own_index: Option<u32>,
}

impl Parameter {
    pub fn new(ty: Vt, attrs: AttrSet) -> Self {
        Self {
            ty,
            attrs,
            is_result: false,
            is_fixed: true,
            member: (0, 1),
            whole: Whole::Itself,
            extended_bits: 32,
            own_index: None,
        }
    }

    pub fn result(ty: Vt, attrs: AttrSet) -> Self {
        Self { is_result: true, ..Self::new(ty, attrs) }
    }
}

/// What one register could hold of a parameter.
#[derive(Clone, Debug)]
pub struct Part {
    /// A legal type.
    pub ty: Vt,
    pub parameter: Parameter,
    /// Its position among the parameter's parts, low ones first, and how many those are.
    pub index: u32,
    pub count: u32,
    /// The size and alignment of the memory that is passed in place of this pointer.
    pub by_value: Option<(u64, Align)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Reg(PhysReg),
    /// This far above the stack pointer at the call.
    Stack(u64),
    /// For `byval`: the first words in these registers, and the rest on the stack from this offset on.
    Split(Vec<PhysReg>, u64),
}

#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// One for each part.
    pub locations: Vec<Location>,
    /// The parts whose locations hold the address of a copy.
    pub by_reference: Vec<usize>,
    /// The parts that a caller also puts in a second register.
    pub duplicates: Vec<(usize, PhysReg)>,
    /// The parts that are not extended on the stack, in ascending order: only the bytes of their own type are there.
    pub unextended: Vec<usize>,
    /// The registers that hold nothing, and that no later argument may take.
    pub passed_over: Vec<PhysReg>,
    pub stack_bytes: u64,
    /// The strictest alignment of anything on the stack.
    pub stack_align: u64,
}

impl Assignment {
    /// What lies on the stack for the part at `index`, which is a `ty` in a register.
    pub(super) fn stored_type(&self, index: usize, part: &Part, ty: Vt) -> Vt {
        if self.unextended.binary_search(&index).is_ok() { Vt::int(8 * part.parameter.ty.bytes() as u32) } else { ty }
    }

    /// Takes the next `size` bytes of stack.
    pub fn take_stack(&mut self, size: u64, align: Align) -> u64 {
        let offset = align.round_up(self.stack_bytes);
        (self.stack_bytes, self.stack_align) = (offset.saturating_add(size), self.stack_align.max(align.bytes()));
        offset
    }

    pub fn registers(&self) -> impl Iterator<Item = PhysReg> {
        self.locations
            .iter()
            .flat_map(|location| match location {
                Location::Reg(reg) => std::slice::from_ref(reg),
                Location::Split(regs, _) => regs,
                Location::Stack(_) => &[],
            })
            .copied()
    }
}
