//! Simplifies what feeds an instruction, given which bits of it can matter.

use std::ops::ControlFlow::{self, Break, Continue};

use passlens_ir::{ApInt, Flags, Inst, InstData, IntPredicate, Intrinsic, Op, Value};

use crate::analysis::Query;
use crate::analysis::known_bits::KnownBits;
use crate::rewrite::{Edit, Plan, rules};

rules! {
    "demanded-bits": "what only changes bits that are known, or that nobody looks at, can go",
        "(x | 16) & 15",
        "add sub mul shl lshr ashr and or xor trunc zext sext srem urem udiv fshl fshr ctpop ctlz cttz bswap \
         bitreverse" => demanded_bits;
    "demanded-by-comparison": "x < C does not depend on the bits of x below the lowest set bit of C", "(x | 1) u< 8",
        "icmp" => demanded_by_comparison;
}

/// `Break` once something has been planned: it holds the value to use instead, or none if the change is further in.
type Outcome = ControlFlow<Option<Value>, KnownBits>;

fn demanded_bits(plan: &mut Plan) -> Option<Value> {
    let all = ApInt::all_ones(plan.q.ctx.scalar_int_bits(plan.root.ty)?);
    let inst = plan.inst();
    let outcome = Walk { q: plan.q, plan }.instruction(inst, &all);
    match outcome {
        Break(replacement) => Some(replacement.unwrap_or(inst.into())),
        Continue(known) => {
            known.as_constant().filter(|_| !known.has_conflict()).map(|value| plan.int(plan.root.ty, value.clone()))
        }
    }
}

fn demanded_by_comparison(plan: &mut Plan) -> Option<Value> {
    let bound = plan.q.int(plan.operand(1))?;
    let inst = plan.inst();
    let ignored = match plan.root.int_predicate()? {
        IntPredicate::Ult | IntPredicate::Slt => bound.trailing_zeros(),
        IntPredicate::Ugt | IntPredicate::Sgt => bound.trailing_ones(),
        _ => 0,
    };
    let demanded =
        (ignored > 0).then(|| ApInt::high_mask(bound.bits(), bound.bits().saturating_sub(ignored).max(1)))?;
    Walk { q: plan.q, plan }.operand(inst, 0, &demanded).is_break().then_some(inst.into())
}

struct Walk<'p, 'a> {
    q: Query<'a>,
    plan: &'p mut Plan<'a>,
}

impl Walk<'_, '_> {
    fn operand(&mut self, user: Inst, index: usize, demanded: &ApInt) -> Outcome {
        let q = self.q;
        let value = self.q.body[user].operand(index);
        let outcome = match (value, q.deeper()) {
            (Value::Const(_), _) => return Continue(q.known_bits(value)),
            (Value::Inst(inst), Some(deeper)) if q.body.has_one_use(inst) => {
                Walk { q: deeper, plan: self.plan }.instruction(inst, demanded)
            }
            (Value::Inst(inst), Some(deeper)) => shared(deeper, inst, demanded),
            _ => Continue(Query { depth: q.depth + 1, ..q }.known_bits(value)),
        };
        let replacement = match outcome {
            Continue(known) if demanded.is_subset_of(&known.known()) => Some(self.plan.int(q.ty(value), known.one)),
            Continue(known) => return Continue(known),
            Break(replacement) => replacement,
        };
        self.change(user, index, replacement, demanded)
    }

    /// The user's flags may not hold for other bits in the operand.
    fn change(&mut self, user: Inst, index: usize, replacement: Option<Value>, demanded: &ApInt) -> Outcome {
        if let Some(value) = replacement {
            self.plan.edit(Edit::SetOperand(user, index, value));
        }
        if !demanded.is_all_ones() {
            self.plan.edit(Edit::DropPromises(user));
        }
        Break(None)
    }

    /// Clears the bits of a constant operand that are not demanded.
    fn shrink_constant(&mut self, user: Inst, index: usize, demanded: &ApInt) -> ControlFlow<Option<Value>> {
        let value = self.q.body[user].operand(index);
        let Some(constant) = self.q.int(value).filter(|constant| !constant.is_subset_of(demanded)) else {
            return Continue(());
        };
        let smaller = self.plan.int(self.q.ty(value), constant.and(demanded));
        self.change(user, index, Some(smaller), demanded).map_continue(drop)
    }

    fn replace(&mut self, inst: Inst, op: Op, operands: &[Value]) -> Outcome {
        Break(Some(self.plan.add_before(inst, InstData::new(op, self.q.ty(inst.into()), operands))))
    }

    fn instruction(&mut self, inst: Inst, demanded: &ApInt) -> Outcome {
        let q = self.q;
        let data = &self.q.body[inst];
        let bits = demanded.bits();
        let amount = data.operands().get(1).and_then(|&by| q.int(by)?.below(bits));
        let known = match data.op {
            Op::And | Op::Or | Op::Xor => self.bitwise(inst, demanded)?,
            Op::Add | Op::Sub | Op::Mul => self.arithmetic(inst, demanded)?,
            Op::Shl | Op::LShr | Op::AShr if amount.is_some() => self.shift(inst, amount.unwrap_or(0), demanded)?,
            Op::Trunc | Op::ZExt | Op::SExt => {
                let source_bits = q.width(data.operand(0)).unwrap_or(bits);
                let needs_sign = data.op == Op::SExt && demanded.active_bits() > source_bits;
                if data.op == Op::SExt && !needs_sign {
                    return self.replace(inst, Op::ZExt, data.operands());
                }
                let sign = if needs_sign { ApInt::signed_min(source_bits) } else { ApInt::zero(source_bits) };
                let source = self.operand(inst, 0, &demanded.zext_or_trunc(source_bits).or(&sign))?;
                if data.op == Op::SExt { source.sext(bits) } else { source.zext(bits) }
            }
            Op::Select if !demanded.is_all_ones() => {
                let known = self.operand(inst, 2, demanded)?.common(&self.operand(inst, 1, demanded)?);
                // A constant that the condition also has may be part of a minimum or maximum.
                if q.as_compare(data.operand(0)).is_none_or(|compare| !data.operands().contains(&compare.lhs)) {
                    self.shrink_constant(inst, 1, demanded)?;
                    self.shrink_constant(inst, 2, demanded)?;
                }
                known
            }
            Op::SRem if q.int(data.operand(1)).is_some_and(|by| by.is_power_of_two() && demanded.ult(by)) => {
                return Break(Some(data.operand(0)));
            }
            Op::Call if data.operands().len() == data.args().len() + 1 => return self.call(inst, demanded),
            _ => return Continue(q.known_bits(inst.into())),
        };
        Continue(known)
    }

    fn bitwise(&mut self, inst: Inst, demanded: &ApInt) -> Outcome {
        let data = &self.q.body[inst];
        let b = self.operand(inst, 1, demanded)?;
        let decided = |known: &KnownBits| match data.op {
            Op::And => known.zero.clone(),
            Op::Or => known.one.clone(),
            _ => ApInt::zero(demanded.bits()),
        };
        let a = self.operand(inst, 0, &demanded.and(&decided(&b).not()))?;
        let known = KnownBits::binary(data.op, Flags::empty(), &a, &b);
        if demanded.is_subset_of(&known.known()) {
            return Continue(known);
        }
        if let Some(index) = sufficient_operand(data.op, &a, &b, demanded) {
            return Break(Some(data.operand(index)));
        }
        let constant = self.q.int(data.operand(1)).filter(|constant| !constant.is_all_ones());
        match (data.op, constant) {
            (Op::Xor, Some(_)) if demanded.is_subset_of(&a.zero.or(&b.zero)) => {
                return self.replace(inst, Op::Or, data.operands());
            }
            (Op::Xor, Some(flipped)) if flipped.and(demanded).is_subset_of(&a.one) => {
                let mask = self.plan.int(data.ty, flipped.not().and(demanded));
                return self.replace(inst, Op::And, &[data.operand(0), mask]);
            }
            (Op::Xor, Some(flipped)) if demanded.is_subset_of(flipped) => {
                let ones = self.plan.number(data.ty, -1);
                return self.change(inst, 1, Some(ones), demanded);
            }
            (Op::And, Some(_)) => self.shrink_constant(inst, 1, &demanded.and(&a.zero.not()))?,
            (_, Some(_)) => self.shrink_constant(inst, 1, demanded)?,
            _ => {}
        }
        Continue(known)
    }

    /// Carries only go up, so no bit above the highest demanded one matters.
    fn arithmetic(&mut self, inst: Inst, demanded: &ApInt) -> Outcome {
        let data = &self.q.body[inst];
        let low = ApInt::low_mask(demanded.bits(), demanded.active_bits());
        let b = self.operand(inst, 1, &low)?;
        // No carry comes out of bits where the other term is zero.
        let idle = if data.op == Op::Mul { 0 } else { b.trailing_zeros().min(demanded.trailing_zeros()) };
        let a = self.operand(inst, 0, &low.and(&ApInt::low_mask(demanded.bits(), idle).not()))?;
        // A small negative constant is more use than a large positive one.
        if self.q.int(data.operand(1)).is_some_and(|constant| !constant.is_all_ones()) {
            self.shrink_constant(inst, 1, &low)?;
        }
        self.shrink_constant(inst, 0, &low)?;
        match data.op {
            Op::Add | Op::Sub if low.is_subset_of(&b.zero) => Break(Some(data.operand(0))),
            Op::Add if low.is_subset_of(&a.zero) => Break(Some(data.operand(1))),
            Op::Mul if demanded.is_one() && data.operand(0) == data.operand(1) => Break(Some(data.operand(0))),
            op => Continue(KnownBits::binary(op, data.flags, &a, &b)),
        }
    }

    fn shift(&mut self, inst: Inst, amount: u32, demanded: &ApInt) -> Outcome {
        let q = self.q;
        let data = &self.q.body[inst];
        let bits = demanded.bits();
        let source = data.operand(0);
        let filled = ApInt::high_mask(bits, amount);
        let undone =
            |op| q.with_int(source, op).filter(|(_, by)| by.to_u64() == Some(amount.into())).map(|pair| pair.0);
        let needed = match data.op {
            Op::Shl => {
                let original = undone(Op::LShr).or_else(|| undone(Op::AShr));
                if original.is_some() && demanded.trailing_zeros() >= amount {
                    return Break(original);
                }
                demanded.lshr(amount)
            }
            _ if !demanded.intersects(&filled) && undone(Op::Shl).is_some() => return Break(undone(Op::Shl)),
            Op::AShr if demanded.is_signed_min() => return Break(Some(source)),
            Op::AShr if !demanded.intersects(&filled) => return self.replace(inst, Op::LShr, data.operands()),
            Op::AShr => demanded.shl(amount).or(&ApInt::signed_min(bits)),
            _ => demanded.shl(amount),
        };
        let known = self.operand(inst, 0, &needed)?.shifted(data.op, amount);
        Continue(known)
    }

    fn call(&mut self, inst: Inst, demanded: &ApInt) -> Outcome {
        let q = self.q;
        let data = &self.q.body[inst];
        let bits = demanded.bits();
        let first = data.operands()[0];
        match data.intrinsic() {
            Some(Intrinsic::Abs) if demanded.is_one() => return Break(Some(first)),
            Some(Intrinsic::BSwap) if demanded.trailing_zeros() / 8 == demanded.active_bits().saturating_sub(1) / 8 => {
                let to = demanded.trailing_zeros() / 8 * 8;
                let from = bits - 8 - to;
                let by = self.plan.number(data.ty, from.abs_diff(to).into());
                return self.replace(inst, if from > to { Op::LShr } else { Op::Shl }, &[first, by]);
            }
            Some(which @ (Intrinsic::FShl | Intrinsic::FShr)) if !demanded.is_all_ones() => {
                if let Some(amount) = q.int(data.operand(2)).and_then(|by| by.below(bits)).filter(|&by| by > 0) {
                    let left = if which == Intrinsic::FShl { amount } else { bits - amount };
                    let by = self.plan.number(data.ty, left.into());
                    let back = self.plan.number(data.ty, (bits - left).into());
                    if demanded.trailing_zeros() >= left {
                        return self.replace(inst, Op::Shl, &[first, by]);
                    }
                    if demanded.active_bits() <= left {
                        return self.replace(inst, Op::LShr, &[data.operand(1), back]);
                    }
                }
            }
            Some(which @ (Intrinsic::UMax | Intrinsic::UMin)) => {
                let threshold = q
                    .int(data.operand(1))
                    .map(|bound| if which == Intrinsic::UMax { bound.clone() } else { bound.not() });
                if threshold.is_some_and(|threshold| demanded.trailing_zeros() >= threshold.active_bits()) {
                    return Break(Some(first));
                }
            }
            _ => {}
        }
        Continue(q.known_bits(inst.into()))
    }
}

/// The operand of a bitwise operation that already has the result's demanded bits.
fn sufficient_operand(op: Op, a: &KnownBits, b: &KnownBits, demanded: &ApInt) -> Option<usize> {
    [(a, b), (b, a)].into_iter().position(|(kept, other)| {
        demanded.is_subset_of(&match op {
            Op::And => kept.zero.or(&other.one),
            Op::Or => kept.one.or(&other.zero),
            _ => other.zero.clone(),
        })
    })
}

/// An instruction that others use too stays as it is, but this user may go round it.
fn shared(q: Query, inst: Inst, demanded: &ApInt) -> Outcome {
    let data = &q.body[inst];
    if let Some(constant) =
        data.operands().get(1).and_then(|&operand| q.int(operand)).filter(|_| !demanded.is_all_ones())
    {
        let unknown = KnownBits::unknown(demanded.bits());
        let is_idle = match data.op {
            op if op.is_bitwise() => {
                sufficient_operand(op, &unknown, &KnownBits::constant(constant), demanded) == Some(0)
            }
            op => op == Op::Add && constant.trailing_zeros() >= demanded.active_bits(),
        };
        if is_idle {
            return Break(Some(data.operand(0)));
        }
        let extended =
            q.binary(data.operand(0), Op::Shl).filter(|&(_, by)| data.op == Op::AShr && by == data.operand(1));
        if extended.is_some() && constant.below(demanded.leading_zeros() + 1).is_some() {
            return Break(extended.map(|pair| pair.0));
        }
    }
    Continue(q.known_bits(inst.into()))
}
