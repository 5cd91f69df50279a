//! The operations on scalar floats. Where the CPU cannot compute with halves, and for bfloats always, shared code works
//! in a wider format and rounds each result. An `fp128` lives in a vector register, and the library computes with it.

use passlens_codegen::dag::{Action, Builder, Data, IntrinsicCall, Node, Op, Val, Values, Vt};
use passlens_ir::{ApInt, Flags, FloatPredicate, Intrinsic};
use smallvec::smallvec;

use crate::AArch64;
use crate::catalogue::{BF16, FLOATS, FULL_FP16, NEON};
use crate::instructions::Float;

pub const TYPES: [Vt; 5] = [Vt::F16, Vt::BF16, Vt::F32, Vt::F64, Vt::F128];

/// In the order of `fcvt`'s choices, which has two for each: with a sign and without.
const ROUNDINGS: [Op; 5] = [Op::FTrunc, Op::Floor, Op::Ceil, Op::Round, Op::RoundEven];

/// The inputs of `value`, if it is the result of this instruction.
fn inputs_of<'a>(b: &'a Builder, value: Val, opcode: Float) -> Option<&'a [Val]> {
    b.node_if(value, Op::Machine).filter(|node| node.opcode() == opcode.into()).map(Node::inputs)
}

impl AArch64 {
    fn computes_with(&self, ty: Vt) -> bool {
        match ty {
            Vt::F16 => self.features.has(FULL_FP16),
            _ => (ty == Vt::F32 || ty == Vt::F64) && self.features.has(FLOATS),
        }
    }

    /// The name that this system's maths library has for a routine.
    pub(super) fn maths_name(&self, name: &str) -> String {
        match name.strip_suffix("f128") {
            Some(stem) if !self.features.is_apple => format!("{stem}l"),
            _ if self.features.is_apple && name.starts_with("exp10") => format!("__{name}"),
            _ => name.into(),
        }
    }

    pub(super) fn float_action(&self, op: Op, ty: Vt, input: Vt) -> Action {
        use Op::*;
        match (op, ty, input) {
            (Select, Vt::F128, _) => Action::Custom,
            (Select, ..) => Action::Legal,
            (_, Vt::F128, _) | (_, _, Vt::F128) => Action::Expand,
            (CopySign, ..) if !self.features.has(NEON) => Action::Expand,
            (CopySign, ..) => Action::Legal,
            (FpExt, Vt::F32, Vt::BF16) if self.features.has(NEON) => Action::Legal,
            (FpTrunc, Vt::BF16, Vt::F32) if self.features.has(BF16) => Action::Legal,
            (FpTrunc, Vt::BF16, _) | (SiToFp | UiToFp, Vt::BF16, Vt::I32) => Action::Custom,
            (_, Vt::BF16, _) | (_, _, Vt::BF16) => Action::Expand,
            (FpExt | FpTrunc, ..) => Action::Legal,
            _ if !self.computes_with(if ty.is_float() { ty } else { input }) => Action::Expand,
            (FCmp | FpToSi | FpToUi | SiToFp | UiToFp | LRound | LRint, ..) => Action::Legal,
            _ if op.is_float_arithmetic() && !op.is_transcendental() => Action::Legal,
            _ => Action::Expand,
        }
    }

    pub(super) fn lower_float(&self, b: &Builder, node: &Node) -> Option<Values> {
        let ty = node.ty();
        let value = match (node.op, node.operands.as_slice()) {
            (Op::Select, &[condition, x, y]) => {
                let bits = if self.features.has(NEON) { Vt::I64.vector(2) } else { Vt::I128 };
                b.bitcast(b.select(condition, b.bitcast(x, bits), b.bitcast(y, bits)), ty)
            }
            (Op::FpTrunc, &[x]) if x.ty == Vt::F32 => round_to_bfloat(b, x),
            (Op::FpTrunc, &[x]) if self.features.has(NEON) => {
                b.cast(Op::FpTrunc, b.machine(Float::FcvtToOdd, Vt::F32, &[x]), ty)
            }
            // The wider format holds the integer exactly.
            (op @ (Op::SiToFp | Op::UiToFp), &[x]) if b.fits(x, 24, op == Op::SiToFp) => {
                b.cast(Op::FpTrunc, b.cast(op, x, Vt::F32), ty)
            }
            (op @ (Op::SiToFp | Op::UiToFp), &[x]) if self.features.has(NEON) => {
                b.cast(Op::FpTrunc, b.cast(op, x, Vt::F64), ty)
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    /// The casts and conversions between a float and an integer that has no register of its size.
    pub(super) fn lower_illegal_float(&self, b: &Builder, node: &Node) -> Option<Values> {
        let is_cast = matches!(node.op, Op::BitCast | Op::FpToSi | Op::FpToUi);
        let x = *node.operands.first().filter(|_| is_cast && self.features.has(FLOATS))?;
        let value = match (node.ty(), x.ty) {
            // A result that does not fit is poison, so the word counts as its extension.
            (ty @ (Vt::I8 | Vt::I16), _) if node.op != Op::BitCast => {
                let fact = if node.op == Op::FpToSi { Op::AssertSext } else { Op::AssertZext };
                let word = b.cast(node.op, x, Vt::I32);
                b.assemble(ty, &[b.value_with(fact, Vt::I32, &[word], Data::Bits(ty.bits()))])
            }
            _ if node.op != Op::BitCast => return None,
            (ty @ (Vt::F16 | Vt::BF16), Vt::I16) => b.machine(Float::BitsToS, ty, &[b.cast(Op::AnyExt, x, Vt::I32)]),
            (Vt::I16, Vt::F16 | Vt::BF16) => {
                let word = inputs_of(b, x, Float::BitsToS).map(|inputs| inputs[0]);
                b.assemble(Vt::I16, &[word.unwrap_or_else(|| b.machine(Float::BitsOfS, Vt::I32, &[x]))])
            }
            (Vt::F128, Vt::I128) => {
                let halves = b.parts(x);
                let bottom = match inputs_of(b, halves[0], Float::BitsOfD) {
                    Some(&[whole]) if whole.ty == Vt::F128 => whole,
                    _ => b.machine(Float::BitsToD, Vt::F128, &halves[..1]),
                };
                b.machine(Float::BitsToTop, Vt::F128, &[bottom, halves[1]])
            }
            (Vt::I128, Vt::F128) => {
                b.assemble(Vt::I128, &[Float::BitsOfD, Float::BitsOfTop].map(|half| b.machine(half, Vt::I64, &[x])))
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    pub(super) fn float_intrinsic(&self, b: &Builder, call: &IntrinsicCall) -> Option<Values> {
        use Intrinsic::*;
        let x = *call.arguments.first()?;
        let is_native = self.computes_with(x.ty.scalar());
        let is_promoted = matches!(x.ty, Vt::F16 | Vt::BF16) && self.features.has(FLOATS);
        // `fminnm` makes a signalling NaN quiet, and holds -0 to be less than +0.
        let quiet = |x| if call.inst.flags.contains(Flags::NNAN) { x } else { b.binary(Op::MinNum, x, x) };
        let value = match (call.intrinsic, call.arguments) {
            (Canonicalize, _) if is_native || is_promoted => b.binary(Op::MinNum, x, x),
            (MinimumNum, &[x, y]) if is_native => b.binary(Op::MinNum, quiet(x), quiet(y)),
            (MaximumNum, &[x, y]) if is_native => b.binary(Op::MaxNum, quiet(x), quiet(y)),
            (Pow, &[x, exponent]) if is_native => quarter_power(b, x, exponent, call.inst.flags)?,
            (FpToSiSat | FpToUiSat, _) if !x.ty.is_vector() && (is_native || is_promoted) => {
                let x = if is_native { x } else { b.cast(Op::FpExt, x, Vt::F32) };
                convert_saturating(b, x, *call.results.first()?, call.intrinsic == FpToSiSat)?
            }
            _ => return None,
        };
        Some(smallvec![value])
    }
}

/// Powers of 1/4 and 3/4 by square roots, which differ in their rounding and for -0 and -inf.
fn quarter_power(b: &Builder, x: Val, exponent: Val, flags: Flags) -> Option<Val> {
    let Data::Float(exponent) = &b.node(b.splat_value(exponent)?).data else { return None };
    let exponent = Some(exponent.to_f64()).filter(|it| [0.25, 0.75].contains(it))?;
    let is_allowed = flags.contains(Flags::AFN | Flags::NINF) && (exponent == 0.75 || flags.contains(Flags::NSZ));
    let root = (is_allowed && b.env.optimizes).then(|| b.unary(Op::Sqrt, x))?;
    let quarter = b.unary(Op::Sqrt, root);
    Some(if exponent == 0.25 { quarter } else { b.binary(Op::FMul, root, quarter) })
}

/// The instruction saturates by itself, at 32 or 64 bits.
fn convert_saturating(b: &Builder, x: Val, ty: Vt, is_signed: bool) -> Option<Val> {
    let bits = Some(ty.bits()).filter(|&bits| bits <= 64)?;
    let (register, family) = if bits <= 32 { (Vt::I32, Float::ToWordH) } else { (Vt::I64, Float::ToLongH) };
    let rounding = ROUNDINGS.iter().position(|&op| op == b.op(x));
    let source = if rounding.is_some() { b.operand(x, 0) } else { x };
    let how = b.immediate(2 * rounding.unwrap_or(0) as i64 + i64::from(!is_signed));
    let wide = b.machine(family.of_bits(x.ty.bits()), register, &[source, how]);
    let limit = |op, value, limit: ApInt| b.with_big(op, value, limit.sext_or_trunc(register.bits()));
    let clamped = match is_signed {
        _ if ty == register => wide,
        true => limit(Op::SMax, limit(Op::SMin, wide, ApInt::signed_max(bits)), ApInt::signed_min(bits)),
        false => limit(Op::UMin, wide, ApInt::low_mask(register.bits(), bits)),
    };
    Some(b.cast(Op::Trunc, clamped, ty))
}

/// Whether `x` can only be a NaN whose lower 16 bits are zero, which rounding leaves as it is.
fn has_short_nans(b: &Builder, x: Val) -> bool {
    let node = b.node(x);
    let is_bfloat = |&operand: &Val| b.as_unary(operand, Op::FpExt).is_some_and(|narrow| narrow.ty == Vt::BF16);
    matches!(node.op, Op::SiToFp | Op::UiToFp) || node.op.is_float_arithmetic() && node.operands.iter().all(is_bfloat)
}

/// Keeps the upper 16 bits of a single, rounded to nearest and even. A NaN is made quiet instead, so that it stays one.
fn round_to_bfloat(b: &Builder, x: Val) -> Val {
    let bits = b.to_bits(x);
    let is_odd = b.with(Op::And, b.shift(Op::LShr, bits, 16), 1);
    let rounded = b.add(b.with(Op::Add, bits, 0x7fff), is_odd);
    let chosen = match has_short_nans(b, x) {
        true => rounded,
        false => b.select(b.fcmp(FloatPredicate::Uno, x, x), b.with(Op::Or, bits, 1 << 22), rounded),
    };
    b.bitcast(b.cast(Op::Trunc, b.shift(Op::LShr, chosen, 16), Vt::I16), Vt::BF16)
}
