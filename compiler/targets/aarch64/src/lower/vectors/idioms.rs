//! Rules for vectors. Most find an instruction in arithmetic on extended lanes, before those are split.

use passlens_codegen::dag::idioms::{Halving, extension};
use passlens_codegen::dag::{Builder, Combine, Legality, Node, NodeId, Op, Val, Values, Vt, replacement};
use passlens_ir::IntPredicate;

use super::{arithmetic, by_registers, is_regular, masks, reductions, sums};
use crate::instructions::Simd::{self, *};
use crate::lower::neon::interleaved;

pub const RULES: &[Combine] = &[
    interleaved::LOAD,
    Combine::new(
        "absolute-difference",
        "|extend a - extend b| = max(a, b) - min(a, b) = uabd or sabd",
        &[Op::Abs, Op::Sub, Op::Select],
        distance,
    ),
    Combine::new(
        "halving-arithmetic",
        "(extend a + extend b) >> 1 = uhadd or shadd, and likewise with + 1 and for -",
        &[Op::Trunc, Op::LShr, Op::AShr],
        halve,
    ),
    Combine::new(
        "saturating-arithmetic",
        "a clamped sum, difference or doubled product of extended lanes = the instruction that saturates",
        &[Op::SMin, Op::SMax, Op::UMin],
        saturate,
    ),
    Combine::new("select-extreme", "a < b ? a : b = min(a, b), and likewise for max", &[Op::Select], extreme),
    Combine::new(
        "reduce-before-extending",
        "reduce (extend a) = extend (reduce a), for & | ^ min max",
        &[Op::Reduce],
        reductions::before_extending,
    ),
    Combine::new(
        "test-all-lanes",
        "(bitcast c != 0) = reduce.or c, and (bitcast c == -1) = reduce.and c",
        &[Op::BitCast],
        masks::test_all_lanes,
    ),
    Combine::new(
        "multiply-half-by-splat",
        "umull(high half of a, splat b) = umull2(a, splat b), and likewise for smull",
        &[Op::Machine],
        arithmetic::multiply_half_by_splat,
    ),
    Combine::new(
        "sum-of-narrow-lanes",
        "the sum of extended lanes, or of products of bytes = uaddlv, or the sum of uaddlp or udot",
        &[Op::Reduce],
        sums::across_lanes,
    ),
    Combine::new(
        "accumulate-neighbours",
        "where only the total of all lanes is read, uaddlp or udot may add to any of them",
        &[Op::Add],
        sums::in_any_lanes,
    ),
    Combine::new(
        "extend-result",
        "extend a op extend b = extend (a op b in lanes twice as wide), for + - *",
        &[Op::Add, Op::Sub, Op::Mul],
        extend_result,
    )
    .late(),
];

/// The type, if vectors are still as the IR had them.
pub(super) fn unsplit(b: &Builder, ty: Vt) -> Option<Vt> {
    Some(ty).filter(|&ty| b.legality == Legality::Nothing && is_regular(ty))
}

/// The widest lanes that `value` is computed from, looking through `depth` operations and one extension.
pub(super) fn source_bits(b: &Builder, value: Val, depth: u32) -> u32 {
    use Op::*;
    let node = b.node(value);
    match node.op {
        _ if b.is_constant(value) => 0,
        ZExt | SExt => node.input_type().bits(),
        AssertZext | AssertSext => node.bits(),
        BuildVector if let Some(lane) = b.splat_value(value) => source_bits(b, lane, 0),
        Add | Sub | Mul | LShr | AShr | Abs | SMin | SMax | UMin | Trunc if depth > 0 => {
            node.operands.iter().map(|&operand| source_bits(b, operand, depth - 1)).max().unwrap_or(0)
        }
        _ => value.ty.bits(),
    }
}

/// The narrowest lanes for the sources of a node, if they fill a register and have the instructions of this file.
fn working_type(b: &Builder, id: NodeId) -> Option<Vt> {
    const DEPTH: u32 = 5;
    let value = b.result(id, 0);
    let ty = unsplit(b, value.ty)?;
    let bits = source_bits(b, value, DEPTH).next_power_of_two().max(8).max(64 / ty.lanes());
    (bits <= 32).then(|| ty.with_bits(bits))
}

fn apply(b: &Builder, opcode: Simd, operands: [Val; 2]) -> Val {
    by_registers(b, opcode.into(), operands[0].ty, &operands)
}

fn distance(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let (operands, is_signed) = b.as_distance(node, working_type(b, id)?)?;
    replacement(b.resize(Op::ZExt, apply(b, if is_signed { VSabd } else { VUabd }, operands), node.ty()))
}

fn halve(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let (halving, operands, is_signed) = b.as_halving(id, node, working_type(b, id)?)?;
    let opcodes = match halving {
        Halving::Sum => [VUhadd, VShadd],
        Halving::RoundedSum => [VUrhadd, VSrhadd],
        Halving::Difference => [VUhsub, VShsub],
    };
    replacement(b.resize(extension(is_signed), apply(b, opcodes[usize::from(is_signed)], operands), node.ty()))
}

fn saturate(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    let register = working_type(b, id).filter(|register| register.bits() < node.ty().bits())?;
    let doubled_product = || {
        let (factors, rounds) = b.as_doubled_product(b.result(id, 0), register).filter(|_| register.bits() > 8)?;
        Some(b.cast(Op::SExt, apply(b, if rounds { VSqrdmulh } else { VSqdmulh }, factors), node.ty()))
    };
    let narrow_extreme = || b.extreme_within(node, register);
    replacement(b.saturating_within(b.result(id, 0), register).or_else(doubled_product).or_else(narrow_extreme)?)
}

fn extreme(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    use IntPredicate::*;
    let &[condition, x, y] = node.operands.as_slice() else { return None };
    let test = b.node_if(condition, Op::ICmp).filter(|_| unsplit(b, node.ty()).is_some())?;
    let predicate = match test.operands[..] {
        [lhs, rhs] if (lhs, rhs) == (x, y) => test.int_predicate(),
        [lhs, rhs] if (lhs, rhs) == (y, x) => test.int_predicate().swapped(),
        _ => return None,
    };
    let op = match predicate {
        Slt | Sle => Op::SMin,
        Sgt | Sge => Op::SMax,
        Ult | Ule => Op::UMin,
        Ugt | Uge => Op::UMax,
        Eq | Ne => return None,
    };
    replacement(b.binary(op, x, y))
}

fn extend_result(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let ty = unsplit(b, node.ty())?;
    let (x, y) = (node.operands[0], node.operands[1]);
    let bits = source_bits(b, x, 0).max(source_bits(b, y, 0)).next_power_of_two().max(8).max(32 / ty.lanes());
    let both_fit = |&sign: &bool| 2 * bits < ty.bits() && b.fits(x, bits, sign) && b.fits(y, bits, sign);
    let is_signed = [false, true].into_iter().find(both_fit)?;
    let [x, y] = [x, y].map(|operand| b.cast(Op::Trunc, operand, ty.with_bits(2 * bits)));
    replacement(b.cast(extension(is_signed || node.op == Op::Sub), b.binary(node.op, x, y), ty))
}
