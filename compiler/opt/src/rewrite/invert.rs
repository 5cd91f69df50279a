//! Complements and negations that cost nothing, because what computes the value can absorb them.

use passlens_ir::{Flags, InstData, Intrinsic, Op, Value};

use super::Plan;
use crate::analysis::Compare;

const MAX_DEPTH: u8 = 4;

impl Plan<'_> {
    pub fn not(&mut self, value: Value) -> Value {
        let free = if self.may_build() { self.free_not(value) } else { None };
        free.unwrap_or_else(|| self.binary(Op::Xor, value, self.number(self.ty(value), -1)))
    }

    /// `~value` by at most one new instruction for each that dies with `value`.
    pub fn free_not(&mut self, value: Value) -> Option<Value> {
        self.inverted(value, MAX_DEPTH)
    }

    fn inverted(&mut self, value: Value, levels: u8) -> Option<Value> {
        let q = self.q;
        if self.is_new(value) {
            return None;
        }
        if value.is_const() {
            let inverse = self.binary(Op::Xor, value, self.number(q.ty(value), -1));
            return q.is_immediate(value).then_some(inverse).filter(|inverse| inverse.is_const());
        }
        if let Some(operand) = q.as_not(value) {
            return Some(operand);
        }
        let data = q.body.def(value).filter(|_| q.body.has_one_use(value))?;
        let levels = levels.checked_sub(1)?;
        let mut operand = |index: usize| self.inverted(data.operand(index), levels);
        Some(match data.op {
            Op::ICmp => {
                let Compare { predicate, lhs, rhs } = Compare::of(data)?;
                self.icmp(predicate.inverse(), lhs, rhs)
            }
            Op::FCmp => self.fcmp(data.float_predicate()?.inverse(), data.flags, data.operand(0), data.operand(1)),
            Op::Add | Op::Xor => {
                let (inverse, other) = [1, 0].into_iter().find_map(|index| Some((operand(index)?, 1 - index)))?;
                self.binary(if data.op == Op::Add { Op::Sub } else { Op::Xor }, inverse, data.operand(other))
            }
            Op::Sub | Op::AShr => {
                let inverse = operand(0)?;
                self.binary(if data.op == Op::Sub { Op::Add } else { Op::AShr }, inverse, data.operand(1))
            }
            Op::And | Op::Or => {
                let (a, b) = (operand(0)?, operand(1)?);
                self.binary(if data.op == Op::And { Op::Or } else { Op::And }, a, b)
            }
            Op::SExt | Op::Trunc => {
                let inverse = operand(0)?;
                self.cast(data.op, inverse, data.ty)
            }
            Op::Select => match q.logic_of(data) {
                Some((op, a, b)) => {
                    let (a, b) = (self.inverted(a, levels)?, self.inverted(b, levels)?);
                    self.logic(if op == Op::And { Op::Or } else { Op::And }, a, b)
                }
                None => {
                    let (a, b) = (operand(1)?, operand(2)?);
                    self.select(data.operand(0), a, b)
                }
            },
            _ => {
                let opposite = opposite_extreme(data.intrinsic()?)?;
                let args = [operand(0)?, operand(1)?];
                self.call(opposite, data.ty, &args)
            }
        })
    }

    /// `-value` in the same way.
    pub fn free_negation(&mut self, value: Value) -> Option<Value> {
        self.negated(value, MAX_DEPTH)
    }

    fn negated(&mut self, value: Value, levels: u8) -> Option<Value> {
        let q = self.q;
        let ty = self.q.ty(value);
        if value.is_const() {
            return q.is_immediate(value).then(|| self.binary(Op::Sub, self.number(ty, 0), value));
        }
        if let Some(operand) = q.as_neg(value) {
            return Some(operand);
        }
        let data = q.body.def(value).filter(|_| q.body.has_one_use(value))?;
        let levels = levels.checked_sub(1)?;
        let is_sign_shift = || q.int(data.operand(1)).is_some_and(|by| by.to_u64() == Some(u64::from(by.bits()) - 1));
        let mut operand = |index: usize| self.negated(data.operand(index), levels);
        Some(match data.op {
            Op::Sub => self.binary(Op::Sub, data.operand(1), data.operand(0)),
            Op::Add if q.int(data.operand(1)).is_some_and(|int| int.is_one()) => self.not(data.operand(0)),
            Op::Xor if q.is_all_ones(data.operand(1)) => self.binary(Op::Add, data.operand(0), self.number(ty, 1)),
            Op::AShr | Op::LShr if is_sign_shift() => {
                let other = if data.op == Op::AShr { Op::LShr } else { Op::AShr };
                self.binary_with(other, data.flags, data.operand(0), data.operand(1))
            }
            Op::ZExt | Op::SExt if q.is_bool(data.operand(0)) => {
                self.cast(if data.op == Op::ZExt { Op::SExt } else { Op::ZExt }, data.operand(0), ty)
            }
            Op::SDiv => {
                let divisor = q.ctx.as_splat_int(data.operand(1)).filter(|by| !by.is_one() && !by.is_signed_min())?;
                self.binary_with(Op::SDiv, data.flags, data.operand(0), self.int(ty, divisor.neg()))
            }
            Op::Add | Op::Or if data.op == Op::Add || data.flags.contains(Flags::DISJOINT) => {
                let (a, b) = (operand(0)?, operand(1)?);
                self.binary(Op::Add, a, b)
            }
            Op::Mul => {
                let (negated, other) = [1, 0].into_iter().find_map(|index| Some((operand(index)?, 1 - index)))?;
                self.binary(Op::Mul, data.operand(other), negated)
            }
            Op::Shl => {
                let negated = operand(0)?;
                self.binary(Op::Shl, negated, data.operand(1))
            }
            Op::ZExt
                if q.with_int(data.operand(0), Op::LShr)
                    .is_some_and(|(_, by)| by.to_u64() == Some(u64::from(by.bits()) - 1)) =>
            {
                let mask = operand(0)?;
                self.cast(Op::SExt, mask, ty)
            }
            Op::Trunc => {
                let negated = operand(0)?;
                self.cast(Op::Trunc, negated, ty)
            }
            Op::Select => {
                let (a, b) = (operand(1)?, operand(2)?);
                self.add(InstData::new(Op::Select, ty, &[data.operand(0), a, b]))
            }
            _ => {
                let three_way = data.intrinsic().filter(|which| matches!(which, Intrinsic::SCmp | Intrinsic::UCmp))?;
                self.call(three_way, ty, &[data.operand(1), data.operand(0)])
            }
        })
    }
}

fn opposite_extreme(intrinsic: Intrinsic) -> Option<Intrinsic> {
    use Intrinsic::*;
    [(SMin, SMax), (SMax, SMin), (UMin, UMax), (UMax, UMin)].iter().find(|pair| pair.0 == intrinsic).map(|pair| pair.1)
}
