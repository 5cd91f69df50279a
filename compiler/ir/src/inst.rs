//! Instructions: what each computes, apart from where it stands.

use smallvec::SmallVec;

use crate::{
    Align, Attachments, Attributes, Const, FloatPredicate, IntPredicate, Intrinsic, Origin, Symbol, Type, define_id,
};

define_id! {
    /// An instruction of one function. Ids are never reused.
    pub struct Inst;
}
define_id! { pub struct Block; }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Inst(Inst),
    Arg(u32),
    Const(Const),
}

impl Value {
    pub const FALSE: Self = Self::Const(Const::FALSE);
    pub const TRUE: Self = Self::Const(Const::TRUE);

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        if let Self::Inst(inst) = self { Some(inst) } else { None }
    }

    #[inline]
    pub fn as_const(self) -> Option<Const> {
        if let Self::Const(constant) = self { Some(constant) } else { None }
    }

    pub fn is_const(self) -> bool {
        matches!(self, Self::Const(_))
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self::Inst(inst)
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Self {
        Self::Const(constant)
    }
}

/// Names of values and blocks need not be unique: the printer makes them so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Name {
    #[default]
    None,
    /// Unnamed, with the number that it had in the input.
    Number(u32),
    Text(Symbol),
}

crate::keywords! {
    /// Each comment gives the operands, then the blocks after a semicolon.
    pub enum Op {
        /// `[value]`, or nothing.
        Ret = "ret",
        /// `; [target]`, or `[condition]; [if true, if false]`.
        Br = "br",
        /// `[value, case constants…]; [default, case targets…]`, so a case has the same index in both.
        Switch = "switch",
        /// `[address]; [targets…]`
        IndirectBr = "indirectbr",
        /// As for a call; `[normal, unwind]`.
        Invoke = "invoke",
        /// As for a call; `[fallthrough, indirect targets…]`.
        CallBr = "callbr",
        Resume = "resume",
        /// `[parent pad]; [handlers…, unwind target if Flags::UNWINDS_TO_BLOCK]`
        CatchSwitch = "catchswitch",
        /// `[pad]; [target]`
        CatchRet = "catchret",
        /// `[pad]; [unwind target]`, or no block.
        CleanupRet = "cleanupret",
        Unreachable = "unreachable",

        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
        FNeg = "fneg",

        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext", FpToUi = "fptoui",
        FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp", PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr", BitCast = "bitcast", AddrSpaceCast = "addrspacecast",

        /// `[count]`, which is `i32 1` when the text gives none.
        Alloca = "alloca",
        /// `[pointer]`
        Load = "load",
        /// `[value, pointer]`
        Store = "store",
        Fence = "fence",
        /// `[pointer, expected, new]`
        CmpXchg = "cmpxchg",
        /// `[pointer, value]`
        AtomicRmw = "atomicrmw",
        /// `[base, indices…]`
        GetElementPtr = "getelementptr",

        ICmp = "icmp", FCmp = "fcmp",
        /// `[values…]; [the blocks they come from…]`, one pair for each edge.
        Phi = "phi",
        Select = "select", Freeze = "freeze",
        /// `[arguments…, bundle operands…, callee]`
        Call = "call",
        VaArg = "va_arg",
        ExtractElement = "extractelement", InsertElement = "insertelement",
        /// `[first, second]`, with the mask in `extra`.
        ShuffleVector = "shufflevector",
        ExtractValue = "extractvalue", InsertValue = "insertvalue",
        /// `[clauses…]`: an array is a filter, and anything else a catch.
        LandingPad = "landingpad",
        /// `[catchswitch, arguments…]`
        CatchPad = "catchpad",
        /// `[parent pad, arguments…]`
        CleanupPad = "cleanuppad",
    }
}

impl Op {
    #[inline]
    pub fn is_terminator(self) -> bool {
        self <= Self::Unreachable
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        (Self::Add..=Self::FRem).contains(&self)
    }

    #[inline]
    pub fn is_int_binary(self) -> bool {
        (Self::Add..=Self::Xor).contains(&self)
    }

    #[inline]
    pub fn is_float_binary(self) -> bool {
        (Self::FAdd..=Self::FRem).contains(&self)
    }

    pub fn is_int_division(self) -> bool {
        (Self::UDiv..=Self::SRem).contains(&self)
    }

    pub fn is_shift(self) -> bool {
        (Self::Shl..=Self::AShr).contains(&self)
    }

    pub fn is_bitwise(self) -> bool {
        (Self::And..=Self::Xor).contains(&self)
    }

    #[inline]
    pub fn is_cast(self) -> bool {
        (Self::Trunc..=Self::AddrSpaceCast).contains(&self)
    }

    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    /// Must come first in its block, after the phis.
    #[inline]
    pub fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch)
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const NUSW = 1 << 6;
        /// Includes `NUSW`: test it with `contains`.
        const INBOUNDS = 1 << 7 | 1 << 6;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
        const REASSOC = 1 << 14;
        const VOLATILE = 1 << 15;
        const WEAK = 1 << 16;
        const TAIL = 1 << 17;
        const MUST_TAIL = 1 << 18;
        const NO_TAIL = 1 << 19;
        const CLEANUP = 1 << 20;
        const INALLOCA = 1 << 21;
        const SWIFT_ERROR = 1 << 22;
        const UNWINDS_TO_BLOCK = 1 << 23;

        const NO_WRAP = Self::NUW.bits() | Self::NSW.bits();
        const FAST = 0x7f << 8;
        /// The flags that make the result poison when they are broken.
        const POISONING = (1 << 10) - 1;
    }
}

crate::keywords! {
    #[derive(Default)]
    pub enum AtomicOrdering {
        #[default]
        NotAtomic = "",
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

crate::keywords! {
    pub enum RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

/// How a load, store, fence, `cmpxchg` or `atomicrmw` touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub ordering: AtomicOrdering,
    /// Of a `cmpxchg` that fails.
    pub failure_ordering: AtomicOrdering,
    pub rmw: Option<RmwOp>,
    pub sync_scope: Option<Symbol>,
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallConv(pub u32);

impl CallConv {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const GHC: Self = Self(10);
    pub const PRESERVE_MOST: Self = Self(14);
    pub const PRESERVE_ALL: Self = Self(15);
    pub const SWIFT: Self = Self(16);
    pub const TAIL: Self = Self(18);
    pub const SWIFT_TAIL: Self = Self(20);
    pub const PRESERVE_NONE: Self = Self(21);
    pub const ARM_AAPCS: Self = Self(67);
    pub const ARM_AAPCS_VFP: Self = Self(68);
    pub const SPIR_KERNEL: Self = Self(76);
    pub const X86_64_SYSV: Self = Self(78);
    pub const WIN64: Self = Self(79);
    pub const X86_INTERRUPT: Self = Self(83);
    pub const AMDGPU_KERNEL: Self = Self(91);

    /// The keyword, if it has one.
    pub fn name(self) -> Option<&'static str> {
        crate::syntax::spelling(crate::syntax::CONVENTIONS, self.0)
    }
}

/// As IR spells it: `swiftcc`, or `cc123` for one with no keyword.
impl std::fmt::Display for CallConv {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.name(), self.0) {
            (Some(name), _) => f.write_str(name),
            (None, number @ 112..=123) => write!(f, "riscv_vls_cc({})", 1 << (number - 107)),
            (None, number) => write!(f, "cc{number}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallInfo {
    /// The function type that the call uses, which need not be the callee's.
    pub signature: Type,
    pub conv: CallConv,
    pub attrs: Attributes,
    /// The tag of each operand bundle, and how many operands it has.
    pub bundles: Vec<(Symbol, u32)>,
    /// The callee's, if it is an intrinsic.
    pub intrinsic: Option<Intrinsic>,
}

/// What an instruction has besides values and blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extra {
    #[default]
    None,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Alloca {
        ty: Type,
        align: Align,
    },
    Access(Access),
    /// The source element type.
    Gep(Type),
    /// Of `extractvalue` and `insertvalue`.
    Indices(Box<[u32]>),
    /// Of `shufflevector`: -1 is a poison lane.
    Mask(Box<[i32]>),
    Call(Box<CallInfo>),
}

/// How many 32-bit words a `SmallVec` holds in the room that its pointer and length take anyway.
pub(crate) const FREE_WORDS: usize = 2 * size_of::<usize>() / 4;

#[derive(Debug, PartialEq, Eq)]
pub struct InstData {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub extra: Extra,
    pub name: Name,
    pub metadata: Attachments,
    pub origin: Origin,
    // Changed only through the body, which keeps the lists of uses and predecessors.
    pub(crate) operands: SmallVec<[Value; 2]>,
    pub(crate) blocks: SmallVec<[Block; FREE_WORDS]>,
}

/// A `SmallVec` clones its items one by one, even those that can be copied.
impl Clone for InstData {
    fn clone(&self) -> Self {
        Self {
            extra: self.extra.clone(),
            metadata: self.metadata.clone(),
            operands: SmallVec::from_slice(&self.operands),
            blocks: SmallVec::from_slice(&self.blocks),
            ..*self
        }
    }
}

impl InstData {
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        Self {
            op,
            ty,
            flags: Flags::empty(),
            extra: Extra::None,
            name: Name::None,
            metadata: Attachments::default(),
            origin: Origin::NONE,
            operands: SmallVec::from_slice(operands),
            blocks: SmallVec::new(),
        }
    }

    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub fn with_extra(self, extra: Extra) -> Self {
        Self { extra, ..self }
    }

    pub fn with_operands(self, operands: &[Value]) -> Self {
        Self { operands: SmallVec::from_slice(operands), ..self }
    }

    pub fn with_blocks(self, blocks: &[Block]) -> Self {
        Self { blocks: SmallVec::from_slice(blocks), ..self }
    }

    /// A copy whose operands and blocks have gone through the two maps.
    pub fn mapped(&self, mut value: impl FnMut(Value) -> Value, mut block: impl FnMut(Block) -> Block) -> Self {
        let mut copy = self.clone();
        copy.operands.iter_mut().for_each(|operand| *operand = value(*operand));
        copy.blocks.iter_mut().for_each(|target| *target = block(*target));
        copy
    }

    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    #[inline]
    pub fn operand(&self, index: usize) -> Value {
        self.operands[index]
    }

    /// A terminator's successors, or a phi's incoming blocks.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// A phi's pairs.
    pub fn incoming(&self) -> impl Iterator<Item = (Block, Value)> {
        self.blocks.iter().copied().zip(self.operands.iter().copied())
    }

    pub fn incoming_from(&self, block: Block) -> Option<Value> {
        self.incoming().find(|&(from, _)| from == block).map(|(_, value)| value)
    }

    /// A switch's cases, without the default.
    pub fn cases(&self) -> impl Iterator<Item = (Value, Block)> {
        self.operands.iter().copied().zip(self.blocks.iter().copied()).skip(1)
    }

    /// The condition of a conditional `br`, and where it goes when that is true and when it is false.
    #[inline]
    pub fn as_conditional_branch(&self) -> Option<(Value, Block, Block)> {
        (self.op == Op::Br && self.blocks.len() == 2).then(|| (self.operands[0], self.blocks[0], self.blocks[1]))
    }

    /// The target of an unconditional `br`.
    #[inline]
    pub fn as_jump(&self) -> Option<Block> {
        (self.op == Op::Br && self.blocks.len() == 1).then(|| self.blocks[0])
    }

    #[inline]
    pub fn int_predicate(&self) -> Option<IntPredicate> {
        if let Extra::ICmp(predicate) = self.extra { Some(predicate) } else { None }
    }

    pub fn float_predicate(&self) -> Option<FloatPredicate> {
        if let Extra::FCmp(predicate) = self.extra { Some(predicate) } else { None }
    }

    pub fn allocated(&self) -> Option<(Type, Align)> {
        if let Extra::Alloca { ty, align } = self.extra { Some((ty, align)) } else { None }
    }

    #[inline]
    pub fn access(&self) -> Option<Access> {
        if let Extra::Access(access) = self.extra { Some(access) } else { None }
    }

    #[inline]
    pub fn gep_source(&self) -> Option<Type> {
        if let Extra::Gep(ty) = self.extra { Some(ty) } else { None }
    }

    pub fn indices(&self) -> &[u32] {
        if let Extra::Indices(indices) = &self.extra { indices } else { &[] }
    }

    pub fn mask(&self) -> &[i32] {
        if let Extra::Mask(mask) = &self.extra { mask } else { &[] }
    }

    #[inline]
    pub fn call(&self) -> Option<&CallInfo> {
        if let Extra::Call(call) = &self.extra { Some(call) } else { None }
    }

    pub fn call_mut(&mut self) -> Option<&mut CallInfo> {
        if let Extra::Call(call) = &mut self.extra { Some(call) } else { None }
    }

    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.call()?.intrinsic
    }

    #[inline]
    pub fn callee(&self) -> Option<Value> {
        self.call().and(self.operands.last().copied())
    }

    /// A call's arguments.
    #[inline]
    pub fn args(&self) -> &[Value] {
        &self.operands[..self.call().map_or(0, |call| call.attrs.params.len())]
    }

    /// What it computes from: a call's arguments, or else its operands.
    #[inline]
    pub fn inputs(&self) -> &[Value] {
        if self.op == Op::Call { self.args() } else { self.operands() }
    }

    /// A call's operand bundles.
    pub fn bundles(&self) -> impl Iterator<Item = (Symbol, &[Value])> {
        let mut end = self.args().len();
        self.call().into_iter().flat_map(|call| &call.bundles).map(move |&(tag, count)| {
            end += count as usize;
            (tag, &self.operands[end - count as usize..end])
        })
    }

    /// The address of a load, store, `cmpxchg` or `atomicrmw`.
    #[inline]
    pub fn pointer(&self) -> Option<Value> {
        match self.op {
            Op::Load | Op::CmpXchg | Op::AtomicRmw => Some(self.operands[0]),
            Op::Store => Some(self.operands[1]),
            _ => None,
        }
    }

    /// A load or store that is neither volatile nor atomic.
    pub fn is_simple_access(&self) -> bool {
        !self.flags.contains(Flags::VOLATILE)
            && self.access().is_some_and(|access| access.ordering == AtomicOrdering::NotAtomic)
    }
}
