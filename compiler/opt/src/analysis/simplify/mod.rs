//! Finds an existing value or a constant that can stand for an instruction. It builds nothing.

mod arithmetic;
mod bitwise;
mod compare;
mod float;
mod general;
mod intrinsics;
mod memory;
mod select;
mod vector;

use std::sync::LazyLock;

pub use vector::Lane;

use passlens_ir::{ApFloat, ConstData, Inst, InstData, Op, Type, Value};

use super::Query;
use crate::Rule;
use crate::rewrite::{Plan, Row, RuleSet};

/// In the order in which they are tried.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    let by_topic = [arithmetic::RULES, bitwise::RULES, compare::RULES, select::RULES, float::RULES, intrinsics::RULES];
    [general::RULES].into_iter().chain(by_topic).chain([memory::RULES, vector::RULES]).flatten()
}

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(rows()));

impl Query<'_> {
    /// What can replace `inst`, which is never `inst` itself.
    pub fn simplify_inst(self, inst: Inst) -> Option<Value> {
        self.simplify_by_rule(inst, &|_| true).map(|(_, value)| value)
    }

    /// The same by the allowed rules alone, with the one that did it.
    pub fn simplify_by_rule(self, inst: Inst, allows: &dyn Fn(&Rule) -> bool) -> Option<(Rule, Value)> {
        let found = RULES.apply(&mut Plan::simplifying(self.at(inst), &self.body[inst]), allows);
        found.filter(|&(_, value)| value != inst.into())
    }

    /// The same for an instruction that need not stand in the body, though its operands must.
    pub fn simplify(self, data: &InstData) -> Option<Value> {
        RULES.apply(&mut Plan::simplifying(self, data), &|_| true).map(|(_, value)| value)
    }

    /// For a rule that tries an instruction out. Such tries nest two deep, and look less far each time.
    pub(crate) fn simplify_nested(self, data: &InstData) -> Option<Value> {
        // A rule may have copied an `undef`, and the copies must not be chosen apart.
        let has_undef = data.operands().iter().any(|&operand| operand.is_const() && !self.is_never_undef(operand));
        (self.depth < 4 && !has_undef).then(|| Self { depth: self.depth + 2, ..self }.simplify(data))?
    }

    /// A constant that involves no address.
    pub fn is_immediate(self, value: Value) -> bool {
        let is_plain = |lane| {
            use ConstData::*;
            matches!(self.ctx.const_data(lane), Int(_) | Float(_) | Zero | Undef | Poison)
        };
        value.as_const().is_some_and(|constant| match self.ctx.const_data(constant) {
            ConstData::Splat(_) | ConstData::Aggregate(_) => {
                self.ctx.const_operands(constant).iter().all(|&lane| is_plain(lane))
            }
            _ => is_plain(constant),
        })
    }

    /// The `e` for which `x op e` is always `x`.
    pub fn right_identity(self, op: Op, ty: Type) -> Option<Value> {
        let float = |number| Some(self.ctx.float(ty, ApFloat::from_f64(self.ctx.scalar_float_kind(ty)?, number)));
        let identity = match op {
            _ if op.is_float_binary() && self.flushes_subnormals() => return None,
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr | Op::FSub => self.ctx.zero(ty),
            Op::Mul | Op::UDiv | Op::SDiv => self.ctx.int(ty, 1),
            Op::And => self.ctx.int(ty, -1),
            Op::FAdd => float(-0.0)?,
            Op::FMul | Op::FDiv => float(1.0)?,
            _ => return None,
        };
        Some(identity.into())
    }

    /// Whether each lane of the result comes from the same lane of the operands, with no effect besides.
    pub fn is_lanewise(self, data: &InstData) -> bool {
        match data.op {
            Op::BitCast => {
                self.ctx.with_scalar(self.ty(data.operand(0)), Type::I1) == self.ctx.with_scalar(data.ty, Type::I1)
            }
            Op::Call => {
                data.intrinsic().is_some_and(|intrinsic| intrinsic <= passlens_ir::Intrinsic::FpToUiSat)
                    && data.operands().len() == data.args().len() + 1
            }
            op => op.is_binary() || op.is_cast() || matches!(op, Op::FNeg | Op::ICmp | Op::FCmp | Op::Select),
        }
    }
}
