//! Decides the conditions after a rule's `if`. A guard about a vector must hold in every lane.

use passlens_ir::{ApInt, Flags, IntPredicate, Op, Type, Value};

use super::Plan;
use super::matcher::Match;
use super::syntax::{Change, Function, Kind, NodeId, Predicate, Word};
use crate::analysis::Compare;
use crate::analysis::float_class::FloatClass;

impl Match<'_> {
    /// `None` if the question makes no sense for what has matched.
    pub(super) fn holds(&self, plan: &mut Plan, id: NodeId) -> Option<bool> {
        let q = plan.q;
        let node = &self.pattern.nodes[id];
        let args = &node.args[..];
        Some(match node.kind {
            Kind::Word(Word::True | Word::Shrinks | Word::Grows) => true,
            Kind::Word(Word::Ieee) => !q.flushes_subnormals(),
            Kind::Word(Word::Alone) => self.pattern.order[1..].iter().all(|&inner| {
                let node = &self.pattern.nodes[inner];
                node.is_constant || node.args.is_empty() || q.body.has_one_use(self.values[inner])
            }),
            Kind::Logic(Op::Or) => args.iter().any(|&arg| self.holds(plan, arg) == Some(true)),
            Kind::Logic(_) => self.holds(plan, args[0])? && self.holds(plan, args[1])?,
            Kind::Function(Function::Not) if !node.is_constant => !self.holds(plan, args[0])?,
            Kind::Function(function) if !node.is_constant => self.function_holds(plan, function, args)?,
            _ if node.is_constant => q.is_all_ones(self.build(plan, id, None)?),
            Kind::Compare(predicate) => {
                let Predicate::Int(predicate) = self.resolve(predicate)? else { return None };
                let (lhs, rhs) = self.pair(plan, args)?;
                match predicate {
                    IntPredicate::Sge if q.is_zero(rhs) => q.is_non_negative(lhs),
                    IntPredicate::Slt if q.is_zero(rhs) => q.known_bits(lhs).is_negative(),
                    IntPredicate::Ne if q.is_zero(rhs) => q.is_non_zero(lhs),
                    _ => q.decide(Compare::new(predicate, lhs, rhs)) == Some(true),
                }
            }
            _ => return None,
        })
    }

    /// A constant, or something that the pattern has matched.
    fn existing(&self, plan: &mut Plan, id: NodeId, ty: Option<Type>) -> Option<Value> {
        let node = &self.pattern.nodes[id];
        if node.is_constant {
            return self.build(
                plan,
                id,
                ty.or_else(|| self.type_of(plan, id).is_none().then_some(plan.working_type())),
            );
        }
        let value = self.values[node.same_as?];
        ty.is_none_or(|ty| ty == plan.ty(value)).then_some(value)
    }

    fn pair(&self, plan: &mut Plan, args: &[NodeId]) -> Option<(Value, Value)> {
        let ty = self.common_type(plan, args, None);
        Some((self.existing(plan, args[0], ty)?, self.existing(plan, args[1], ty)?))
    }

    fn function_holds(&self, plan: &mut Plan, function: Function, args: &[NodeId]) -> Option<bool> {
        let q = plan.q;
        let first = &self.pattern.nodes[args[0]];
        if let Kind::Letter(letter) = first.kind {
            let Predicate::Int(predicate) = self.resolve(Predicate::Letter(letter, Change::None))? else { return None };
            return Some(match function {
                Function::Signed => !predicate.is_unsigned(),
                Function::Unsigned => !predicate.is_signed(),
                _ => predicate.is_equality(),
            });
        }
        match function {
            Function::Ok if first.is_constant => return Some(self.build(plan, args[0], None).is_some()),
            Function::Ok => {
                let (Kind::Op(op), (a, b)) = (first.kind, self.pair(plan, &first.args)?) else { return None };
                return Some(q.never_overflows(op, first.flags.contains(Flags::NSW), a, b));
            }
            Function::Disjoint => return self.pair(plan, args).map(|(a, b)| q.are_disjoint(a, b)),
            Function::Within => {
                let (part, whole) = self.pair(plan, args)?;
                if part.is_const() && whole.is_const() {
                    let outside = plan.not(whole);
                    let common = plan.binary(Op::And, part, outside);
                    return Some(common.is_const() && q.is_zero(common));
                }
                return Some(q.known_bits(part).umax().is_subset_of(&q.known_bits(whole).one));
            }
            _ => {}
        }
        let value = self.existing(plan, args[0], None)?;
        let excludes = |classes| !q.float_classes(value).intersects(classes);
        Some(match function {
            Function::Pow2 | Function::Pow2OrZero => q.is_power_of_two(value, function == Function::Pow2OrZero),
            Function::LowMask => q.is_low_mask(value),
            Function::Defined => q.is_never_undef(value),
            Function::Safe => plan.poisons_root(value),
            Function::Single => value.is_const() || q.body.has_one_use(value),
            Function::Const => value.is_const(),
            Function::Int => q.ctx.scalar_int_bits(q.ty(value)).is_some(),
            Function::Scalar => !q.ctx.is_vector(q.ty(value)),
            Function::Desirable => {
                let a = plan.root.ty;
                let b = q.ty(value);
                let is_wider = q.ctx.scalar_int_bits(a) > q.ctx.scalar_int_bits(b);
                if is_wider { q.is_desirable_change(a, b) } else { q.is_desirable_change(b, a) }
            }
            Function::NoNan => {
                plan.root.flags.contains(Flags::NNAN) && plan.is_operand(value) || excludes(FloatClass::NAN)
            }
            Function::NoInf => excludes(FloatClass::INFINITY),
            Function::NoZero => excludes(FloatClass::ZERO),
            Function::NoNegativeZero => excludes(FloatClass::NEGATIVE_ZERO),
            Function::Normal => excludes(!FloatClass::NORMAL),
            Function::NotBelowZero => excludes(FloatClass::BELOW_ZERO),
            Function::Positive => q.float_sign(value) == Some(false),
            _ => return None,
        })
    }
}

/// Questions that only rules ask.
impl crate::analysis::Query<'_> {
    /// Whether the set bits, if any, are the lowest ones.
    pub fn is_low_mask(self, value: Value) -> bool {
        if let Some(constant) = value.as_const() {
            let fits = |lane| self.ctx.as_int(lane).is_some_and(|int| int.is_zero() || int.is_low_mask());
            let lanes = self.ctx.const_operands(constant);
            return self.splat_lane(value).map_or(!lanes.is_empty() && lanes.iter().all(|&lane| fits(lane)), fits);
        }
        let (Some(q), Some(data)) = (self.deeper(), self.body.def(value)) else { return false };
        let operand = |index: usize| q.is_low_mask(data.operand(index));
        let shifted_ones = |value| q.binary(value, Op::Shl).filter(|&(ones, _)| q.is_all_ones(ones));
        match data.op {
            Op::LShr if shifted_ones(data.operand(0)).is_some_and(|(_, amount)| amount == data.operand(1)) => true,
            Op::LShr | Op::AShr | Op::ZExt | Op::SExt | Op::Trunc => operand(0),
            Op::Add => q.is_all_ones(data.operand(1)) && q.is_power_of_two(data.operand(0), true),
            Op::Xor => q.as_not(value).and_then(shifted_ones).is_some(),
            Op::And | Op::Or => operand(0) && operand(1),
            Op::Select => operand(1) && operand(2),
            _ => false,
        }
    }

    /// Turns `x < C` into `x <= C - 1`, and back.
    pub fn with_other_strictness(self, compare: Compare) -> Option<Compare> {
        let Compare { predicate, lhs, rhs } = compare;
        let is_weak = predicate.holds_when_equal();
        let step = if predicate.is_less() == is_weak { 1 } else { -1 };
        let moved = |ty, lanes: &[passlens_ir::Const]| {
            if self.ctx.is_poison(lanes[0]) {
                return Some(lanes[0]);
            }
            let bound = self.ctx.as_int(lanes[0])?;
            let next: ApInt = bound.add_i64(step);
            let is_above = if predicate.is_signed() { next.sgt(bound) } else { next.ugt(bound) };
            (is_above == (step > 0)).then(|| self.ctx.big_int(ty, next))
        };
        let bound = crate::analysis::fold::each_lane(self.ctx, self.ty(rhs), &[rhs.as_const()?], &moved)?;
        let other = if is_weak { predicate.strict() } else { predicate.non_strict() };
        (!predicate.is_equality()).then(|| Compare::new(other, lhs, bound))
    }

    /// Whether a computation may move between two integer types: not out of those that the machine has.
    pub fn is_desirable_change(self, from: Type, to: Type) -> bool {
        let (Some(from), Some(to)) = (self.ctx.int_bits(from), self.ctx.int_bits(to)) else { return true };
        let is_native = |bits| bits == 1 || self.module.layout.native_int_bits.contains(&bits);
        let is_common = |bits| matches!(bits, 8 | 16 | 32);
        is_native(to) || to <= from && (is_common(to) || !is_native(from) && !is_common(from))
    }
}
