//! The signatures of the intrinsics that we know.

use super::typing::shape;
use crate::{Context, Intrinsic, Signature, Type};

impl Intrinsic {
    /// Whether it can be declared with this signature in LLVM 22.
    pub fn accepts(self, ctx: &Context, signature: &Signature) -> bool {
        if signature.variadic != (self == Self::FakeUse) {
            return self == Self::Other;
        }
        let ret = signature.ret;
        let params = &*signature.params;
        if self < Self::ReduceAdd {
            self.accepts_arithmetic(ctx, ret, params)
        } else if self <= Self::VScale {
            self.accepts_vectors(ctx, ret, params)
        } else {
            self.accepts_others(ctx, ret, params)
        }
    }

    fn accepts_arithmetic(self, ctx: &Context, ret: Type, params: &[Type]) -> bool {
        use Intrinsic::*;
        let int = |ty| ctx.scalar_int_bits(ty).is_some();
        let float = |ty| ctx.scalar_float_kind(ty).is_some();
        let alike = |a, b| shape(ctx, a) == shape(ctx, b);
        let fields = ctx.struct_body(ret).map_or(&[][..], |body| &body.fields);
        let uniform = |count: usize| params.len() == count && params.iter().all(|&ty| ty == ret);
        match (self, params) {
            (Abs | Ctlz | Cttz, _) => int(ret) && params == [ret, Type::I1],
            (SCmp | UCmp, &[a, b]) => a == b && int(a) && ctx.scalar_int_bits(ret) >= Some(2) && alike(a, ret),
            (BSwap, _) => uniform(1) && ctx.scalar_int_bits(ret).is_some_and(|bits| bits % 16 == 0),
            (BitReverse | CtPop, _) => int(ret) && uniform(1),
            (FShl | FShr, _) => int(ret) && uniform(3),
            (SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat, _) => {
                int(ret) && uniform(2)
            }
            (SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow, &[a, b]) => {
                a == b && int(a) && fields == [a, ctx.with_scalar(a, Type::I1)]
            }
            _ if (SMulFix..=UDivFixSat).contains(&self) => int(ret) && params == [ret, ret, Type::I32],
            (Fma | FMulAdd, _) => float(ret) && uniform(3),
            (CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | ATan2 | Pow, _) => {
                float(ret) && uniform(2)
            }
            (LRound | LLRound | LRint | LLRint | FpToSiSat | FpToUiSat, &[a]) => float(a) && int(ret) && alike(a, ret),
            (SinCos | ModF, &[a]) => float(a) && fields == [a, a],
            (FrExp, &[a]) => float(a) && matches!(*fields, [same, power] if same == a && int(power) && alike(a, power)),
            (PowI, &[a, power]) => float(a) && a == ret && int(power),
            (LdExp, &[a, power]) => float(a) && a == ret && int(power) && alike(a, power),
            (IsFpClass, &[a, Type::I32]) => float(a) && ret == ctx.with_scalar(a, Type::I1),
            (FAbs | Sqrt | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven | Canonicalize, _)
            | (Sin | Cos | Tan | ASin | ACos | ATan | SinH | CosH | TanH | ArithmeticFence, _)
            | (Exp | Exp2 | Exp10 | Log | Log2 | Log10, _) => float(ret) && uniform(1),
            _ => false,
        }
    }

    fn accepts_vectors(self, ctx: &Context, ret: Type, params: &[Type]) -> bool {
        use Intrinsic::*;
        let of = |vector, lane| ctx.is_vector(vector) && ctx.scalar_type(vector) == lane;
        let related = |a, b| ctx.is_vector(a) && of(b, ctx.scalar_type(a));
        match (self, params) {
            (_, &[vector]) if self <= ReduceUMin => ctx.is_int(ret) && of(vector, ret),
            (ReduceFAdd | ReduceFMul, &[start, vector]) => ctx.is_float(ret) && start == ret && of(vector, ret),
            (ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum, &[vector]) => {
                ctx.is_float(ret) && of(vector, ret)
            }
            (VectorReverse, &[vector]) => ctx.is_vector(ret) && vector == ret,
            (VectorExtract, &[vector, Type::I64]) => related(vector, ret),
            (VectorInsert, &[vector, part, Type::I64]) => vector == ret && related(vector, part),
            (ActiveLaneMask, &[base, count]) => ctx.is_int(base) && base == count && of(ret, Type::I1),
            (StepVector, []) => ctx.is_vector(ret) && ctx.scalar_int_bits(ret) >= Some(8),
            (VScale, []) => ctx.is_int(ret),
            _ => false,
        }
    }

    fn accepts_others(self, ctx: &Context, ret: Type, params: &[Type]) -> bool {
        use Intrinsic::*;
        let ptr = |ty| ctx.is_ptr(ty);
        let int = |ty| ctx.is_int(ty);
        let void = ret == Type::VOID;
        let masks = |mask, vector| ctx.is_vector(vector) && mask == ctx.with_scalar(vector, Type::I1);
        let reaches = |address: Type, vector| match self {
            MaskedGather | MaskedScatter => ptr(ctx.scalar_type(address)) && shape(ctx, address) == shape(ctx, vector),
            _ => ptr(address),
        };
        match (self, params) {
            (Other, _) => true,
            (Expect, &[a, b]) | (ExpectWithProbability, &[a, b, Type::DOUBLE]) => {
                ctx.scalar_int_bits(ret).is_some() && a == ret && b == ret
            }
            (IsConstant, [_]) => ret == Type::I1,
            (ObjectSize, &[p, Type::I1, Type::I1, Type::I1]) => ptr(p) && int(ret),
            (PtrMask, &[p, mask]) => {
                let is_mask = ctx.scalar_int_bits(mask).is_some() && shape(ctx, mask) == shape(ctx, p);
                p == ret && ptr(ctx.scalar_type(p)) && is_mask
            }
            (ThreadLocalAddress | LaunderInvariantGroup | StripInvariantGroup, &[p]) => ptr(p) && p == ret,
            (DoNothing | SideEffect | FakeUse | Trap | DebugTrap, []) => void,
            (MemCpy | MemCpyInline | MemMove, &[to, from, len, Type::I1]) => void && ptr(to) && ptr(from) && int(len),
            (MemSet | MemSetInline, &[to, Type::I8, len, Type::I1]) => void && ptr(to) && int(len),
            (MaskedLoad | MaskedGather | MaskedExpandLoad, &[address, mask, other]) => {
                other == ret && masks(mask, ret) && reaches(address, ret)
            }
            (MaskedStore | MaskedScatter | MaskedCompressStore, &[value, address, mask]) => {
                void && masks(mask, value) && reaches(address, value)
            }
            (LifetimeStart | LifetimeEnd | VaStart | VaEnd | StackRestore, &[p]) => void && ptr(p),
            (InvariantStart, &[Type::I64, p]) => ptr(p) && ret == Type::PTR,
            (InvariantEnd, &[Type::PTR, Type::I64, p]) | (Prefetch, &[p, Type::I32, Type::I32, Type::I32]) => {
                void && ptr(p)
            }
            (Assume, [Type::I1]) | (NoAliasScopeDecl, [Type::METADATA]) | (UbsanTrap, [Type::I8]) => void,
            (LoadRelative, &[Type::PTR, offset]) => ret == Type::PTR && int(offset),
            (Annotation, &[value, text, file, Type::I32]) => int(value) && value == ret && ptr(text) && text == file,
            (VarAnnotation | PtrAnnotation, &[p, text, file, Type::I32, arguments]) => {
                ptr(p)
                    && ptr(text)
                    && text == file
                    && text == arguments
                    && if self == VarAnnotation { void } else { p == ret }
            }
            (VaCopy, &[to, from]) => void && ptr(to) && to == from,
            (StackProtector, [Type::PTR, Type::PTR]) => void,
            (StackSave | ThreadPointer, []) | (FrameAddress | ReturnAddress, [Type::I32]) => ptr(ret),
            (ReadCycleCounter, []) => ret == Type::I64,
            (EhTypeIdFor, &[p]) => ptr(p) && ret == Type::I32,
            _ => false,
        }
    }

    /// The arguments that must be plain numbers.
    pub fn immediates(self) -> &'static [usize] {
        use Intrinsic::*;
        match self {
            InvariantStart | FrameAddress | ReturnAddress | UbsanTrap => &[0],
            Abs | Ctlz | Cttz | IsFpClass | VectorExtract | InvariantEnd => &[1],
            VectorInsert | ExpectWithProbability => &[2],
            _ if (SMulFix..=UDivFixSat).contains(&self) => &[2],
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => &[3],
            ObjectSize | Prefetch => &[1, 2, 3],
            _ => &[],
        }
    }
}
