//! The operations that a `vector.reduce` intrinsic repeats.

use passlens_ir::{Flags, InstData, Intrinsic, Op};

/// The reduction that repeats this instruction, if its flags let the operands be taken in any order.
pub fn reduction_of(data: &InstData) -> Option<Intrinsic> {
    let needed = match (data.op, data.intrinsic()) {
        (Op::FAdd | Op::FMul, _) => Flags::REASSOC | Flags::NSZ,
        (_, Some(Intrinsic::MinNum | Intrinsic::MaxNum)) => Flags::NNAN,
        _ => Flags::empty(),
    };
    reduction_ignoring_flags(data).filter(|_| data.flags.contains(needed))
}

pub fn reduction_ignoring_flags(data: &InstData) -> Option<Intrinsic> {
    reduction_repeating(data.op, data.intrinsic())
}

pub fn reduction_repeating(op: Op, intrinsic: Option<Intrinsic>) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match op {
        Op::Add => ReduceAdd,
        Op::Mul => ReduceMul,
        Op::And => ReduceAnd,
        Op::Or => ReduceOr,
        Op::Xor => ReduceXor,
        Op::FAdd => ReduceFAdd,
        Op::FMul => ReduceFMul,
        Op::Call => match intrinsic? {
            SMax => ReduceSMax,
            SMin => ReduceSMin,
            UMax => ReduceUMax,
            UMin => ReduceUMin,
            MaxNum => ReduceFMax,
            MinNum => ReduceFMin,
            Maximum => ReduceFMaximum,
            Minimum => ReduceFMinimum,
            _ => return None,
        },
        _ => return None,
    })
}
