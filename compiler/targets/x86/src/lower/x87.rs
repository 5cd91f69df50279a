//! Brings the operations on `x86_fp80` down to those that `select::x87` has.

use passlens_codegen::dag::{Action, Builder, Node, Op, Val, Values, Vt};
use passlens_ir::FloatPredicate;
use smallvec::smallvec;

use crate::instructions::{Fpu, Sse};

/// For an operation with an `x86_fp80` as its result or its input.
pub fn action(op: Op, ty: Vt, input: Vt) -> Action {
    use Op::*;
    let other = if ty == Vt::F80 { input } else { ty };
    match op {
        Load | Store | Freeze | ConstantFp | FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt => Action::Legal,
        FpExt | FpTrunc if other == Vt::F32 || other == Vt::F64 => Action::Legal,
        SiToFp | FpToSi if other == Vt::I64 => Action::Legal,
        SiToFp | UiToFp | FpToSi | FCmp | Select => Action::Custom,
        FpToUi if other != Vt::I64 => Action::Custom,
        _ => Action::Expand,
    }
}

pub fn lower(b: &Builder, node: &Node) -> Option<Values> {
    let ty = node.ty();
    let a = node.operands[0];
    let signed = |value| b.cast(Op::SiToFp, value, Vt::F80);
    Some(smallvec![match node.op {
        Op::SiToFp => signed(b.cast(Op::SExt, a, Vt::I64)),
        Op::UiToFp if a.ty != Vt::I64 => signed(b.cast(Op::ZExt, a, Vt::I64)),
        // Both parts and their sum are exact in 64 digits.
        Op::UiToFp => {
            let half = signed(b.shift(Op::LShr, a, 1));
            b.binary(Op::FAdd, b.binary(Op::FAdd, half, half), signed(b.with(Op::And, a, 1)))
        }
        Op::FpToSi | Op::FpToUi => b.cast(Op::Trunc, b.cast(Op::FpToSi, a, Vt::I64), ty),
        Op::FCmp => b.resize(Op::ZExt, compare(b, node.float_predicate(), a, node.operands[1]), ty),
        _ => {
            let [if_true, if_false] =
                [1, 2].map(|index| b.machine(Sse::Movaps, Vt::I64.vector(2), &[node.operands[index]]));
            b.machine(Sse::Movaps, ty, &[b.select(a, if_true, if_false)])
        }
    }])
}

fn compare(b: &Builder, predicate: FloatPredicate, x: Val, y: Val) -> Val {
    use FloatPredicate::*;
    match ([Ogt, Oge, Oeq, One, Uno].iter().position(|&known| known == predicate), predicate) {
        (Some(choice), _) => b.machine(Fpu::CompareF80, Vt::I8, &[x, y, b.immediate(choice as i64)]),
        (_, Olt) => compare(b, Ogt, y, x),
        (_, Ole) => compare(b, Oge, y, x),
        (_, False) => b.int(Vt::I8, 0),
        _ => b.invert(compare(b, predicate.inverse(), x, y)),
    }
}
