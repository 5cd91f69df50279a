//! What a node does. An operation that IR also has is spelt as IR spells it.

passlens_ir::keywords! {
    /// Comments give `operands -> results`. A chain is the first operand and the last result. Unless a comment says
    /// otherwise, all operands have the result's type, shift amounts included, and vectors work lane by lane.
    pub enum Op {
        EntryToken = "EntryToken", Undef = "undef", Constant = "Constant", ConstantFp = "ConstantFP",
        /// A number that an instruction encodes, which never takes a register.
        Immediate = "TargetConstant",
        Symbol = "Symbol", FrameIndex = "FrameIndex", CopyFromReg = "CopyFromReg",

        /// `chains… -> chain`: after all of them, which may happen in any order.
        TokenFactor = "TokenFactor",
        /// `value ->`: hands a value to other blocks.
        CopyToReg = "CopyToReg",
        /// The operand, which is known to be extended from `Data::Bits` bits.
        AssertZext = "AssertZext", AssertSext = "AssertSext",
        /// A value of an illegal type, made of the parts that its `TypeAction` names. Only the legaliser sees these.
        Parts = "parts",
        /// The instruction `Data::Opcode`, chosen early by the target. Results and operands follow its row.
        Machine = "machine",
        /// `chain, values… -> chain`: the stack arguments of one call are written after this.
        CallStart = "callseq_start",
        /// `chain -> address` of the stack arguments of a call.
        OutgoingArguments = "outgoing_arguments",
        /// `chain, register arguments…, [callee] -> results…, chain`. A tail call has no results.
        Call = "call",
        /// `chain, inputs… -> outputs…, chain`
        InlineAsm = "inlineasm",
        /// `chain, FrameIndex -> chain`
        LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end",
        /// `chain, value -> value, chain`: the same value, about which nothing is known, from this point on. With
        /// `Data::Bits(1)`, a comparison of it raises an exception for any NaN.
        Pin = "pin",
        /// `chain, values… ->`
        Return = "return",
        /// `chain ->`
        Br = "br", CatchSwitch = "catchswitch", CatchRet = "catchret", CleanupRet = "cleanupret",
        Unreachable = "unreachable",

        /// `chain, condition ->`
        BrCond = "brcond",
        /// `chain, index ->`, with an index as wide as a pointer.
        BrTable = "br_jt",
        /// `chain, address ->`
        BrIndirect = "brind",
        /// `chain, address -> value, chain`
        Load = "load",
        /// `chain, value, address -> chain`
        Store = "store",
        /// `chain, address, mask, passthrough -> value, chain`. A gather has a vector of addresses.
        MaskedLoad = "masked.load", Gather = "masked.gather",
        /// `chain, value, address, mask -> chain`
        MaskedStore = "masked.store", Scatter = "masked.scatter",
        /// `chain, address, value -> old value, chain`
        AtomicRmw = "atomicrmw",
        /// `chain, address, expected, new -> old value, chain`
        CmpXchg = "cmpxchg",
        /// `chain -> chain`
        Fence = "fence", Trap = "trap", DebugTrap = "debugtrap",
        /// `chain, size -> address, chain`, aligned to `Data::Bits` bytes.
        DynamicAlloca = "dynamic_stackalloc",
        /// `chain -> stack pointer, chain`
        StackSave = "stacksave",
        /// `chain, stack pointer -> chain`
        StackRestore = "stackrestore",

        /// `lanes… -> vector`. An integer operand may be wider than a lane.
        BuildVector = "build_vector",
        /// `vector, index -> lane`. An integer result may be wider than a lane, with unspecified upper bits.
        ExtractElement = "extractelement",
        /// `vector, lane, index -> vector`
        InsertElement = "insertelement",
        /// `first, second -> vector`. Once types are legal, one that changes the number of lanes either takes an
        /// aligned part of `first`, or joins `first` and `second`.
        Shuffle = "shufflevector",
        /// `vector -> scalar`: the lanes combined by `Data::Op`, in any order.
        Reduce = "vecreduce",
        /// `base, count -> mask`: lane i is set if base + i < count.
        ActiveLaneMask = "get.active.lane.mask",
        BitCast = "bitcast",
        /// `low, high -> integer of twice the width`
        BuildPair = "build_pair",
        /// `limbs of a…, limbs of b… -> limbs of a + b or a - b`, low limbs first.
        AddParts = "add_parts", SubParts = "sub_parts",
        /// `limbs of a…, limbs of b… -> boolean`, with `ult`, `uge`, `slt` or `sge`.
        ICmpParts = "icmp_parts",

        /// Conversions between legal vectors may differ in the number of lanes: the low lanes are converted, and any
        /// further lanes of the result are undefined.
        Trunc = "trunc", ZExt = "zext", SExt = "sext", AnyExt = "anyext",
        FpTrunc = "fptrunc", FpExt = "fpext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",

        /// A scalar result of any width is 0 or 1, and a lane of a vector result is 0 or all ones.
        ICmp = "icmp", FCmp = "fcmp",
        /// `condition, if true, if false`, with a condition like the result of a comparison.
        Select = "select",
        Freeze = "freeze",
        /// From and to the spaces in `Data::Spaces`.
        AddrSpaceCast = "addrspacecast",
        /// Extends the sign of the low `Data::Bits` bits.
        SExtInReg = "sext_inreg",

        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        MulHiU = "mulhu", MulHiS = "mulhs",
        /// `a, b -> low, high`
        UMulLoHi = "umul_lohi", SMulLoHi = "smul_lohi",
        /// `a, b -> quotient, remainder`
        UDivRem = "udivrem", SDivRem = "sdivrem",
        RotL = "rotl", RotR = "rotr", FShl = "fshl", FShr = "fshr",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax", Abs = "abs",
        CtPop = "ctpop", Ctlz = "ctlz", Cttz = "cttz", CtlzNonZero = "ctlz_nonzero", CttzNonZero = "cttz_nonzero",
        BSwap = "bswap", BitReverse = "bitreverse",
        /// `a, b -> result, boolean`
        SAddO = "sadd.with.overflow", UAddO = "uadd.with.overflow", SSubO = "ssub.with.overflow",
        USubO = "usub.with.overflow", SMulO = "smul.with.overflow", UMulO = "umul.with.overflow",
        SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat", USubSat = "usub.sat",

        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FNeg = "fneg", FAbs = "fabs", CopySign = "copysign",
        MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum",
        Sqrt = "sqrt", Fma = "fma", Floor = "floor", Ceil = "ceil", FTrunc = "ftrunc", Rint = "rint",
        NearbyInt = "nearbyint", Round = "round", RoundEven = "roundeven",
        FRem = "frem", Sin = "sin", Cos = "cos", Tan = "tan", ASin = "asin", ACos = "acos", ATan = "atan",
        ATan2 = "atan2", SinH = "sinh", CosH = "cosh", TanH = "tanh", Pow = "pow", Exp = "exp", Exp2 = "exp2",
        Exp10 = "exp10", Log = "log", Log2 = "log2", Log10 = "log10",
        /// `float, integer -> float`
        PowI = "powi", LdExp = "ldexp",
        /// `float -> integer`
        LRound = "lround", LRint = "lrint",
    }
}

impl Op {
    /// Has no operands, and costs next to nothing.
    #[inline]
    pub fn is_leaf(self) -> bool {
        self <= Self::CopyFromReg
    }

    /// Part of the DAG's own structure, which every target has to accept.
    #[inline]
    pub fn is_structural(self) -> bool {
        self <= Self::Unreachable
    }

    /// Each lane of a result depends only on the same lane of the operands.
    #[inline]
    pub fn is_lanewise(self) -> bool {
        self >= Self::Trunc
    }

    #[inline]
    pub fn is_conversion(self) -> bool {
        (Self::Trunc..=Self::SiToFp).contains(&self)
    }

    pub fn is_extension(self) -> bool {
        matches!(self, Self::ZExt | Self::SExt | Self::AnyExt)
    }

    pub fn is_division(self) -> bool {
        (Self::UDiv..=Self::SRem).contains(&self)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn reports_overflow(self) -> bool {
        (Self::SAddO..=Self::UMulO).contains(&self)
    }

    pub fn is_float_arithmetic(self) -> bool {
        self >= Self::FAdd
    }

    /// Nearly always a call into the maths library.
    pub fn is_transcendental(self) -> bool {
        self >= Self::FRem
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | MulHiU | MulHiS | UMulLoHi | SMulLoHi | SMin | SMax | UMin | UMax)
            || matches!(self, SAddO | UAddO | SMulO | UMulO | SAddSat | UAddSat | FAdd | FMul)
    }
}
