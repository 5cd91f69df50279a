//! The operations on vectors.

mod arithmetic;
mod conversions;
mod idioms;
mod masks;
pub mod permutations;
mod reductions;
mod short;
mod shuffles;
mod sums;

use passlens_codegen::dag::{Action, Builder, IntrinsicCall, Node, Op, TypeAction, Val, Values, Vt, replacement};
use passlens_codegen::mir::Opcode;

pub use self::idioms::RULES;
use crate::AArch64;
use crate::catalogue::{FULL_FP16, NEON};
use crate::instructions::Arrangement;

#[rustfmt::skip]
pub const TYPES: [Vt; 14] = [
    Vt::I8.vector(8), Vt::I16.vector(4), Vt::I32.vector(2), Vt::I64.vector(1),
    Vt::I8.vector(16), Vt::I16.vector(8), Vt::I32.vector(4), Vt::I64.vector(2),
    Vt::F16.vector(4), Vt::F32.vector(2), Vt::F64.vector(1),
    Vt::F16.vector(8), Vt::F32.vector(4), Vt::F64.vector(2),
];

impl AArch64 {
    /// Short vectors of integers get wider lanes, which the calling convention relies on. Others get more lanes.
    pub(super) fn step_towards_legal(&self, ty: Vt) -> TypeAction {
        let is_alone = ty.lanes() == 1 && [Vt::I8, Vt::I16, Vt::I32, Vt::F32].contains(&ty.scalar());
        match ty.is_vector() && self.features.has(NEON) && (is_alone || ty == Vt::BF16.vector(2)) {
            true => TypeAction::Widen(ty.filling(64)),
            false => TypeAction::towards(&self.types, ty, true),
        }
    }

    pub(super) fn vector_action(&self, op: Op, ty: Vt, input: Vt) -> Action {
        use Op::*;
        match op {
            BuildVector | InsertElement | ExtractElement | Shuffle | Reduce | LRint | LRound => Action::Custom,
            Select if input.is_vector() => Action::Legal,
            _ if op.is_conversion() => Action::Custom,
            _ if input.is_float() => self.float_lanes_action(op, input),
            Add | Sub | And | Or | Xor | Abs | SMin | SMax | UMin | UMax => Action::Legal,
            SAddSat | UAddSat | SSubSat | USubSat => Action::Legal,
            Ctlz if ty.bits() < 64 => Action::Legal,
            CtPop | BitReverse if ty.bits() == 8 => Action::Legal,
            MulHiU | MulHiS if ty.bits() == 64 => Action::Custom,
            Mul | Shl | LShr | AShr | ICmp | CtPop | BitReverse | BSwap => Action::Custom,
            _ => Action::Expand,
        }
    }

    fn float_lanes_action(&self, op: Op, ty: Vt) -> Action {
        use Op::*;
        let is_native = ty.bits() > 16 || self.features.has(FULL_FP16);
        match op {
            CopySign => Action::Expand,
            _ if op.is_transcendental() || !op.is_float_arithmetic() && op != FCmp => Action::Expand,
            FCmp if is_native => Action::Custom,
            _ if is_native => Action::Legal,
            // A fused sum would be rounded twice.
            FNeg | FAbs | Fma => Action::Expand,
            _ => Action::Promote(ty.with_scalar(Vt::F32)),
        }
    }

    pub(super) fn lower_vector(&self, b: &Builder, node: &Node) -> Option<Values> {
        replacement(match node.op {
            Op::BuildVector => shuffles::build(b, node),
            Op::InsertElement | Op::ExtractElement => shuffles::access_lane(b, node)?,
            Op::Shuffle => shuffles::lower(b, node),
            Op::Reduce => reductions::lower(b, node)?,
            Op::LRint | Op::LRound => conversions::round_to_integers(b, node)?,
            Op::ICmp => masks::compare_integers(b, node),
            Op::FCmp => masks::compare_floats(b, node),
            op if op.is_conversion() => conversions::lower(b, node),
            _ => arithmetic::lower(b, node)?,
        })
    }

    pub(super) fn vector_intrinsic(&self, b: &Builder, call: &IntrinsicCall) -> Option<Values> {
        match call.name.starts_with("llvm.vector.partial.reduce.add") {
            true => replacement(sums::partial_reduction(b, call)?),
            false => conversions::saturating(b, call),
        }
    }

    pub(super) fn lower_illegal_vector(&self, b: &Builder, node: &Node) -> Option<Values> {
        if !self.features.has(NEON) {
            return None;
        }
        match node.op {
            Op::Load => short::load(b, node),
            Op::Store => replacement(short::store(b, node)?),
            Op::BitCast => replacement(masks::cast(b, node).or_else(|| short::cast(b, node))?),
            Op::Shuffle => replacement(short::shuffle(b, node)?),
            Op::Reduce => replacement(masks::reduce(b, node).or_else(|| reductions::pad(b, node))?),
            Op::LRint | Op::LRound => replacement(conversions::round_to_integers(b, node)?),
            op if op.is_conversion() && node.ty().is_vector() => {
                replacement(short::extend(b, node).or_else(|| conversions::in_steps(b, node))?)
            }
            _ => None,
        }
    }
}

/// The instruction on `operands`, in the arrangement of `lanes`.
pub fn instruction_on(b: &Builder, opcode: impl Into<Opcode>, lanes: Vt, result: Vt, operands: &[Val]) -> Val {
    let arrangement = b.immediate(Arrangement::code(lanes).expect("the vector fits a register"));
    b.machine(opcode, result, &[operands, &[arrangement]].concat())
}

/// The same in the arrangement of its result.
pub fn instruction(b: &Builder, opcode: impl Into<Opcode>, ty: Vt, operands: &[Val]) -> Val {
    instruction_on(b, opcode, ty, ty, operands)
}

/// The same for vectors of any number of registers, whose halves give the halves of the result.
fn by_registers(b: &Builder, opcode: Opcode, ty: Vt, operands: &[Val]) -> Val {
    if operands[0].ty.total_bits() <= 128 {
        return instruction(b, opcode, ty, operands);
    }
    let [low, high] = [0, 1].map(|side| {
        let parts: Values = operands.iter().map(|&operand| half(b, operand, side)).collect();
        by_registers(b, opcode, ty.vector(ty.lanes() / 2), &parts)
    });
    b.concat(low, high)
}

fn half(b: &Builder, vector: Val, side: u32) -> Val {
    let lanes = vector.ty.lanes() / 2;
    b.subvector(vector, side * lanes, lanes)
}

/// A 128-bit vector that starts with this one.
fn widened(b: &Builder, vector: Val) -> Val {
    match b.node_if(vector, Op::Shuffle) {
        _ if vector.ty.total_bits() == 128 => vector,
        Some(part) if part.input_type().total_bits() == 128 && part.extracted_part() == Some(0) => part.operands[0],
        _ => b.concat(vector, b.undef(vector.ty)),
    }
}

fn as_bytes(b: &Builder, vector: Val) -> Val {
    b.bitcast(vector, Vt::I8.filling(vector.ty.total_bits()))
}

fn kept(b: &Builder, node: &Node) -> Val {
    b.keep(node.clone())[0]
}

fn has_lanes_for(b: &Builder, ty: Vt) -> bool {
    ty.bits() != 16 || ty.is_int() || b.env.features & FULL_FP16 != 0
}

/// Whether a vector of integers is a whole number of registers or a fraction of one, with lanes that NEON has.
fn is_regular(ty: Vt) -> bool {
    ty.is_int() && ty.lanes() > 1 && ty.lanes().is_power_of_two() && matches!(ty.bits(), 8 | 16 | 32 | 64)
}
