//! Conditions, and the branches that read them. Each user of a condition sets the flags itself, right before it needs
//! them, and `merge-compares` drops the repeats.

use passlens_codegen::dag::{Node, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{BlockId, Inst};
use passlens_ir::IntPredicate;

use super::compare::*;
use super::operands::{as_masked, as_sign_extended, number};
use crate::AArch64;
use crate::immediates::is_arithmetic;
use crate::instructions::{Condition, Control, Int};

/// How deep a tree of `and` and `or` may be.
const MAX_DEPTH: u32 = 6;

/// The boolean that `value` is a wider or narrower copy of, or else itself.
pub fn without_casts(s: &Selector, value: Val) -> Val {
    let is_cast = matches!(s.op(value), Op::ZExt | Op::AnyExt | Op::Trunc);
    if is_cast && s.is_boolean(s.operand(value, 0)) { s.operand(value, 0) } else { value }
}

/// `c`, if `value` is `c ^ 1`.
fn as_inverted(s: &Selector, value: Val) -> Option<Val> {
    s.as_binary(value, Op::Xor).filter(|&(_, one)| number(s, one) == Some(1)).map(|(inner, _)| inner)
}

/// Whether `value` is 0 or 1 by a condition of the flags, and has only one user.
pub fn is_test(s: &Selector, value: Val) -> bool {
    is_test_at(s, value, 0)
}

fn is_test_at(s: &Selector, value: Val, depth: u32) -> bool {
    let inner = without_casts(s, value);
    let sets_flags = || match s.op(inner) {
        Op::ICmp | Op::FCmp | Op::ICmpParts => true,
        op if op.reports_overflow() => inner.index == 1,
        _ => is_chain_at(s, inner, depth),
    };
    s.has_one_use(value) && s.has_one_use(inner) && sets_flags()
}

/// Whether `value` is logic on comparisons that can all be done in the flags.
pub fn is_chain(s: &Selector, value: Val) -> bool {
    is_chain_at(s, value, 0)
}

fn is_chain_at(s: &Selector, value: Val, depth: u32) -> bool {
    let first = || as_inverted(s, value).or_else(|| Some(as_chain(s, value, depth)?.0));
    depth < MAX_DEPTH && first().is_some_and(|first| is_test_at(s, first, depth + 1))
}

/// The operands of an `and` or `or`, of which the second can be done by conditional comparisons.
fn as_chain(s: &Selector, value: Val, depth: u32) -> Option<(Val, Val)> {
    let op = Some(s.op(value)).filter(|op| matches!(op, Op::And | Op::Or))?;
    let (a, b) = s.as_binary(value, op)?;
    // Only the first comparison can take a large constant or a mask.
    let is_better_first = |test: Val| {
        s.node_if(test, Op::ICmp).is_some_and(|node| {
            s.is_constant(node.operands[1]) && with_bound(s, node, |it| it < 32).is_none()
                || s.op(node.operands[0]) == Op::And
        })
    };
    let orders = if is_better_first(b) && !is_better_first(a) { [(b, a), (a, b)] } else { [(a, b), (b, a)] };
    orders.into_iter().find(|&(first, second)| is_link(s, second, op, depth) && s.is_boolean(first))
}

fn is_link(s: &Selector, value: Val, op: Op, depth: u32) -> bool {
    let are_links = |(a, b)| is_link(s, a, op, depth + 1) && is_link(s, b, op, depth + 1);
    depth < MAX_DEPTH
        && s.has_one_use(value)
        && (can_be_conditional(s, s.node(value)) || s.as_binary(value, op).is_some_and(are_links))
}

/// Goes on from flags in which `so_far` stands for the earlier operands of `op`.
fn add_links(s: &Selector, so_far: Condition, value: Val, op: Op) -> Condition {
    match s.as_binary(value, op) {
        Some((a, b)) => add_links(s, add_links(s, so_far, a, op), b, op),
        None if op == Op::And => compare_if(s, s.node(value), so_far, false),
        None => compare_if(s, s.node(value), so_far.opposite(), true),
    }
}

/// Emits what sets the flags, and gives the condition that then means that the boolean `value` is true.
pub fn set_flags(s: &Selector, value: Val) -> Condition {
    set_flags_at(s, value, 0)
}

fn set_flags_at(s: &Selector, value: Val, depth: u32) -> Condition {
    let value = without_casts(s, value);
    let node = s.node(value);
    match node.op {
        Op::ICmp => compare_integers(s, node),
        Op::FCmp => compare_floats(s, node),
        Op::ICmpParts => compare_limbs(s, node),
        op if op.reports_overflow() && value.index == 1 => detect_overflow(s, node),
        _ if let Some(inner) = as_inverted(s, value).filter(|_| depth < MAX_DEPTH) => {
            set_flags_at(s, inner, depth + 1).opposite()
        }
        op if let Some((first, rest)) = as_chain(s, value, depth) => {
            add_links(s, set_flags_at(s, first, depth + 1), rest, op)
        }
        Op::And => {
            test_bits(s, node.operands[0], node.operands[1]);
            Condition::Ne
        }
        _ => {
            emit!(s, Int::CmpImm32, value, 0);
            Condition::Ne
        }
    }
}

/// Defines the current node's boolean result from the flags.
pub fn set_boolean(s: &Selector, result: Val) {
    let holds = set_flags(s, result);
    emit!(s, Int::Cset32, result, holds.code());
}

/// Where a bit of `value` comes from.
fn source_of_bit(s: &Selector, mut value: Val, mut bit: u32) -> (Val, u32) {
    const MAX_STEPS: usize = 4;
    for _ in 0..MAX_STEPS {
        (value, bit) = match s.op(value) {
            _ if !s.has_one_use(value) => break,
            _ if let Some((x, bits)) = as_sign_extended(s, value) => (x, bit.min(bits - 1)),
            _ if let Some((x, _)) = as_masked(s, value).filter(|(_, mask)| mask >> bit & 1 == 1) => (x, bit),
            _ if let Some((x, by)) = s.as_shift(value, Op::Shl).filter(|&(_, by)| by <= bit) => (x, bit - by),
            op @ (Op::LShr | Op::AShr)
                if let Some((x, by)) = s.as_shift(value, op).filter(|&(x, by)| bit + by < x.ty.bits()) =>
            {
                (x, bit + by)
            }
            Op::Trunc | Op::ZExt | Op::AnyExt if bit < 32 => (s.operand(value, 0), bit),
            _ => break,
        };
    }
    (value, bit)
}

fn branch_on_bit(s: &Selector, to: BlockId, value: Val, bit: u32, is_set: bool) -> Inst {
    let (value, bit) = source_of_bit(s, value, bit);
    let ops = if is_set { [Control::Tbnz32, Control::Tbnz64] } else { [Control::Tbz32, Control::Tbz64] };
    s.inst(ops[usize::from(bit >= 32)].into(), &mut [to.into(), value.into(), i64::from(bit).into()])
}

fn branch_on_zero(s: &Selector, to: BlockId, value: Val, is_zero: bool) -> Option<Inst> {
    match as_masked(s, value) {
        Some((x, mask)) if mask.is_power_of_two() => return Some(branch_on_bit(s, to, x, mask.ilog2(), !is_zero)),
        _ if s.op(value) == Op::And && s.has_one_use(value) => return None,
        _ => {}
    }
    let ops = if is_zero { [Control::Cbz32, Control::Cbz64] } else { [Control::Cbnz32, Control::Cbnz64] };
    Some(s.inst(ops[usize::from(value.ty.bits() == 64)].into(), &mut [to.into(), value.into()]))
}

/// A branch that needs no flags.
fn branch_on_register(s: &Selector, to: BlockId, test: Val) -> Option<Inst> {
    let test = without_casts(s, test);
    let node = s.node(test);
    if node.op != Op::ICmp {
        let is_in_flags = matches!(node.op, Op::FCmp | Op::ICmpParts)
            || node.op.reports_overflow()
            || is_chain(s, test)
            || as_chain(s, test, 0).is_some();
        return if is_in_flags { None } else { branch_on_zero(s, to, test, false) };
    }
    let value = node.operands[0];
    // A counter's step can set the flags itself.
    let step = s.as_with_constant(value, Op::Add).and_then(|(_, step)| step.to_i64());
    let is_step = step.is_some_and(|step| is_arithmetic(step.unsigned_abs())) && s.follows(value, &[test]);
    match with_bound(s, node, |magnitude| magnitude == 0)?.0 {
        _ if is_step && s.env.optimizes && node.int_predicate().is_equality() => None,
        IntPredicate::Eq | IntPredicate::Ule => branch_on_zero(s, to, value, true),
        IntPredicate::Ne | IntPredicate::Ugt => branch_on_zero(s, to, value, false),
        IntPredicate::Slt => Some(branch_on_bit(s, to, value, value.ty.bits() - 1, true)),
        IntPredicate::Sge => Some(branch_on_bit(s, to, value, value.ty.bits() - 1, false)),
        _ => None,
    }
}

impl AArch64 {
    pub(super) fn select_branch(&self, s: &Selector, node: &Node) {
        let (test, to) = (node.operands[1], node.branch().if_true);
        let branch = branch_on_register(s, to, test)
            .unwrap_or_else(|| s.inst(Control::Bcc.into(), &mut [to.into(), set_flags(s, test).code().into()]));
        s.emit_branch(node, branch, Control::B);
    }
}
