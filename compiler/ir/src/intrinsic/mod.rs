//! The intrinsics that passes and targets tell apart.

mod families;

pub(crate) use families::settle_attributes;

use crate::{Attr, AttrSet, AttrValue, Attributes, Captures, Context, FloatKind, MemoryEffects, MemoryKind, ModRef};
use crate::{Name, Type, TypeData};

crate::keywords! {
    /// Named without `llvm.` and the types.
    pub enum Intrinsic {
        Abs = "abs", SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin", SCmp = "scmp", UCmp = "ucmp",
        BSwap = "bswap", BitReverse = "bitreverse", CtPop = "ctpop", Ctlz = "ctlz", Cttz = "cttz",
        FShl = "fshl", FShr = "fshr",
        SAddOverflow = "sadd.with.overflow", UAddOverflow = "uadd.with.overflow",
        SSubOverflow = "ssub.with.overflow", USubOverflow = "usub.with.overflow",
        SMulOverflow = "smul.with.overflow", UMulOverflow = "umul.with.overflow",
        SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat", USubSat = "usub.sat",
        SShlSat = "sshl.sat", UShlSat = "ushl.sat",
        SMulFix = "smul.fix", UMulFix = "umul.fix", SMulFixSat = "smul.fix.sat", UMulFixSat = "umul.fix.sat",
        SDivFix = "sdiv.fix", UDivFix = "udiv.fix", SDivFixSat = "sdiv.fix.sat", UDivFixSat = "udiv.fix.sat",

        FAbs = "fabs", CopySign = "copysign", Sqrt = "sqrt", Fma = "fma", FMulAdd = "fmuladd",
        Floor = "floor", Ceil = "ceil", Trunc = "trunc", Rint = "rint", NearbyInt = "nearbyint", Round = "round",
        RoundEven = "roundeven", LRound = "lround", LLRound = "llround", LRint = "lrint", LLRint = "llrint",
        MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum",
        MinimumNum = "minimumnum", MaximumNum = "maximumnum", Canonicalize = "canonicalize",
        Sin = "sin", Cos = "cos", Tan = "tan", ASin = "asin", ACos = "acos", ATan = "atan", ATan2 = "atan2",
        SinH = "sinh", CosH = "cosh", TanH = "tanh", SinCos = "sincos", Pow = "pow", PowI = "powi",
        Exp = "exp", Exp2 = "exp2", Exp10 = "exp10", Log = "log", Log2 = "log2", Log10 = "log10",
        LdExp = "ldexp", FrExp = "frexp", ModF = "modf", IsFpClass = "is.fpclass",
        FpToSiSat = "fptosi.sat", FpToUiSat = "fptoui.sat", ArithmeticFence = "arithmetic.fence",

        ReduceAdd = "vector.reduce.add", ReduceMul = "vector.reduce.mul", ReduceAnd = "vector.reduce.and",
        ReduceOr = "vector.reduce.or", ReduceXor = "vector.reduce.xor",
        ReduceSMax = "vector.reduce.smax", ReduceSMin = "vector.reduce.smin",
        ReduceUMax = "vector.reduce.umax", ReduceUMin = "vector.reduce.umin",
        ReduceFAdd = "vector.reduce.fadd", ReduceFMul = "vector.reduce.fmul",
        ReduceFMax = "vector.reduce.fmax", ReduceFMin = "vector.reduce.fmin",
        ReduceFMaximum = "vector.reduce.fmaximum", ReduceFMinimum = "vector.reduce.fminimum",
        VectorReverse = "vector.reverse", VectorExtract = "vector.extract", VectorInsert = "vector.insert",
        ActiveLaneMask = "get.active.lane.mask", StepVector = "stepvector", VScale = "vscale",

        Expect = "expect", ExpectWithProbability = "expect.with.probability", IsConstant = "is.constant",
        ObjectSize = "objectsize", PtrMask = "ptrmask", ThreadLocalAddress = "threadlocal.address",
        DoNothing = "donothing",

        MemCpy = "memcpy", MemCpyInline = "memcpy.inline", MemMove = "memmove", MemSet = "memset",
        MemSetInline = "memset.inline",
        MaskedLoad = "masked.load", MaskedStore = "masked.store", MaskedGather = "masked.gather",
        MaskedScatter = "masked.scatter", MaskedExpandLoad = "masked.expandload",
        MaskedCompressStore = "masked.compressstore",
        LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end",
        InvariantStart = "invariant.start", InvariantEnd = "invariant.end",
        LaunderInvariantGroup = "launder.invariant.group", StripInvariantGroup = "strip.invariant.group",
        Assume = "assume", NoAliasScopeDecl = "experimental.noalias.scope.decl", SideEffect = "sideeffect",
        FakeUse = "fake.use", Prefetch = "prefetch", LoadRelative = "load.relative",
        Annotation = "annotation", VarAnnotation = "var.annotation", PtrAnnotation = "ptr.annotation",
        VaStart = "va_start", VaEnd = "va_end", VaCopy = "va_copy",
        StackSave = "stacksave", StackRestore = "stackrestore", StackProtector = "stackprotector",
        FrameAddress = "frameaddress", ReturnAddress = "returnaddress", ThreadPointer = "thread.pointer",
        ReadCycleCounter = "readcyclecounter", EhTypeIdFor = "eh.typeid.for",
        Trap = "trap", DebugTrap = "debugtrap", UbsanTrap = "ubsantrap",
        /// Any other `llvm.*` function, a target's included: look at the callee's name.
        Other = "",
    }
}

impl Intrinsic {
    /// Recognises a function's full name, such as `llvm.memcpy.p0.p0.i64`.
    pub fn of_function(name: &[u8]) -> Option<Self> {
        let mut base = std::str::from_utf8(name.strip_prefix(b"llvm.")?).unwrap_or("");
        loop {
            if let Some(intrinsic) = Self::from_name(base) {
                return Some(intrinsic);
            }
            // Only types may be cut off: `memcpy.element.unordered.atomic` is not `memcpy`.
            match base.rsplit_once('.') {
                Some((rest, suffix)) if suffix.contains(|c: char| c.is_ascii_digit() || c == '_') => base = rest,
                _ => return Some(Self::Other),
            }
        }
    }

    /// The result depends on the arguments alone.
    pub fn is_pure(self) -> bool {
        self <= Self::DoNothing
    }

    /// On vectors it does in each lane what it does on scalars. Only its [`Self::immediates`] stay scalars.
    pub fn is_lane_wise(self) -> bool {
        use Intrinsic::*;
        let gives_pair = (SAddOverflow..=UMulOverflow).contains(&self) || matches!(self, SinCos | FrExp | ModF);
        self <= FpToUiSat && !gives_pair && self != PowI && !(SDivFix..=UDivFixSat).contains(&self)
    }

    /// The first two arguments may be exchanged.
    pub fn is_commutative(self) -> bool {
        use Intrinsic::*;
        matches!(self, SMax | SMin | UMax | UMin | SAddOverflow | UAddOverflow | SMulOverflow | UMulOverflow)
            || matches!(self, SAddSat | UAddSat | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum)
    }

    /// Does arithmetic on floats, so that the floating-point environment bears on it. Changing a sign is none.
    pub fn computes_with_floats(self) -> bool {
        use Intrinsic::*;
        (Sqrt..=FpToUiSat).contains(&self) && self != IsFpClass || (ReduceFAdd..=ReduceFMinimum).contains(&self)
    }

    pub fn is_lifetime_marker(self) -> bool {
        matches!(self, Self::LifetimeStart | Self::LifetimeEnd)
    }

    /// Only informs the optimiser, and becomes no code.
    pub fn is_hint(self) -> bool {
        use Intrinsic::*;
        self.is_lifetime_marker()
            || matches!(self, Assume | NoAliasScopeDecl | SideEffect | DoNothing | InvariantStart | InvariantEnd)
            || matches!(self, Expect | ExpectWithProbability | IsConstant | ObjectSize | VarAnnotation)
    }

    /// The name with the types that it is overloaded on, for a declaration with this signature.
    pub fn full_name(self, ctx: &Context, ret: Type, params: &[Type]) -> String {
        use Intrinsic::*;
        let param = |index: usize| params.get(index).copied();
        let field = |index| ctx.member_type(ret, index);
        let types = match self {
            Assume | SideEffect | DoNothing | FakeUse | NoAliasScopeDecl | StackProtector | ReturnAddress | Other => {
                vec![]
            }
            Trap | DebugTrap | UbsanTrap | ReadCycleCounter => vec![],
            SCmp | UCmp | LRound | LLRound | LRint | LLRint | FpToSiSat | FpToUiSat | VectorExtract
            | ActiveLaneMask => {
                vec![Some(ret), param(0)]
            }
            ObjectSize | MaskedLoad | MaskedGather => vec![Some(ret), param(0)],
            PowI | LdExp | PtrMask | VectorInsert | MaskedStore | MaskedScatter | PtrAnnotation | VarAnnotation => {
                vec![param(0), param(1)]
            }
            Annotation => vec![param(0), param(1)],
            FrExp => vec![field(0), field(1)],
            MemCpy | MemCpyInline | MemMove => vec![param(0), param(1), param(2)],
            MemSet | MemSetInline => vec![param(0), param(2)],
            ReduceFAdd | ReduceFMul | InvariantStart | LoadRelative => vec![param(1)],
            InvariantEnd => vec![param(2)],
            StepVector | VScale | StackSave | FrameAddress | ThreadPointer | MaskedExpandLoad => vec![Some(ret)],
            _ => vec![param(0)],
        };
        let mut name = format!("llvm.{}", self.name());
        for ty in types.into_iter().flatten() {
            name = format!("{name}.{}", ctx.mangle_type(ty));
        }
        name
    }

    /// What every declaration of this intrinsic promises, whatever the input says. `None` for [`Self::Other`].
    pub fn attributes(self, param_count: usize) -> Option<Attributes> {
        use Intrinsic::*;
        let (read, write) = (ModRef::READ, ModRef::WRITE);
        let arguments = |access| MemoryEffects::only(MemoryKind::Argument, access);
        let hidden = |access| MemoryEffects::only(MemoryKind::Inaccessible, access);
        let (memory, uncaptured): (_, &[(usize, ModRef)]) = match self {
            Other => return None,
            _ if self.is_pure() => (MemoryEffects::NONE, &[]),
            StripInvariantGroup | FrameAddress | ReturnAddress | ThreadPointer | EhTypeIdFor => {
                (MemoryEffects::NONE, &[])
            }
            MemCpy | MemCpyInline | MemMove => (arguments(read | write), &[(0, write), (1, read)]),
            MemSet | MemSetInline => (arguments(write), &[(0, write)]),
            MaskedLoad | MaskedExpandLoad => (arguments(read), &[(0, read | write)]),
            MaskedStore | MaskedCompressStore => (arguments(write), &[(1, read | write)]),
            MaskedGather => (MemoryEffects::everywhere(read), &[]),
            MaskedScatter => (MemoryEffects::everywhere(write), &[]),
            LoadRelative => (arguments(read), &[]),
            LifetimeStart | LifetimeEnd | InvariantStart | InvariantEnd => {
                (arguments(read | write), &[(param_count.saturating_sub(1), read | write)])
            }
            Prefetch => (arguments(read | write).union(hidden(read | write)), &[(0, read)]),
            Assume | Trap | UbsanTrap => (hidden(write), &[]),
            NoAliasScopeDecl | SideEffect | FakeUse | LaunderInvariantGroup => (hidden(read | write), &[]),
            Annotation | VarAnnotation | PtrAnnotation => (hidden(read | write), &[]),
            _ => (MemoryEffects::UNKNOWN, &[]),
        };
        let mut attrs = Attributes::empty(param_count);
        attrs.function = AttrSet::of(match self {
            Trap | UbsanTrap => &[Attr::Cold, Attr::NoReturn, Attr::NoUnwind],
            DebugTrap => &[Attr::NoUnwind],
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
                &[Attr::NoCallback, Attr::NoFree, Attr::NoUnwind, Attr::WillReturn]
            }
            _ => &[Attr::NoCallback, Attr::NoFree, Attr::NoSync, Attr::NoUnwind, Attr::WillReturn],
        });
        let divides = (SDivFix..=UDivFixSat).contains(&self);
        if self.is_pure() && !divides && !matches!(self, Expect | ExpectWithProbability | IsConstant | DoNothing) {
            attrs.function.add(Attr::Speculatable);
        }
        if memory != MemoryEffects::UNKNOWN {
            attrs.function.set(Attr::Memory, AttrValue::Memory(memory));
        }
        for &(index, access) in uncaptured {
            let Some(param) = attrs.params.get_mut(index) else { continue };
            param.set(Attr::Captures, AttrValue::Captures(Captures::NONE));
            if access != read | write {
                param.add(if access == read { Attr::ReadOnly } else { Attr::WriteOnly });
            }
        }
        for &index in self.immediates().iter().filter(|&&index| index < param_count) {
            attrs.params[index].add(Attr::ImmArg);
        }
        Some(attrs)
    }
}

impl Context {
    /// How a type is spelt in the name of an overloaded intrinsic.
    pub fn mangle_type(&self, ty: Type) -> String {
        let all = |types: &[Type]| types.iter().map(|&ty| self.mangle_type(ty)).collect::<String>();
        match self.type_data(ty) {
            TypeData::Int(bits) => format!("i{bits}"),
            TypeData::Float(FloatKind::BFloat) => "bf16".into(),
            TypeData::Float(FloatKind::PpcFp128) => "ppcf128".into(),
            TypeData::Float(kind) => format!("f{}", kind.bits()),
            TypeData::Ptr(space) => format!("p{space}"),
            TypeData::Array { element, len } => format!("a{len}{}", self.mangle_type(*element)),
            TypeData::Vector { element, len, scalable } => {
                format!("{}v{len}{}", if *scalable { "nx" } else { "" }, self.mangle_type(*element))
            }
            TypeData::Struct(body) => format!("sl_{}s", all(&body.fields)),
            TypeData::Named(id) => match self.named_struct(*id).name {
                Name::Text(name) => format!("s_{}s", self.text(name)),
                _ => "s_s".into(),
            },
            TypeData::Function(f) => {
                format!("f_{}{}{}f", self.mangle_type(f.ret), all(&f.params), if f.variadic { "vararg" } else { "" })
            }
            TypeData::Target { name, types, ints } => {
                let types = types.iter().map(|&ty| format!("_{}", self.mangle_type(ty)));
                let parameters: String = types.chain(ints.iter().map(|int| format!("_{int}"))).collect();
                format!("t{}{parameters}t", self.text(*name))
            }
            TypeData::X86Amx => "x86amx".into(),
            TypeData::Metadata => "Metadata".into(),
            TypeData::Void | TypeData::Label | TypeData::Token => "isVoid".into(),
        }
    }
}
