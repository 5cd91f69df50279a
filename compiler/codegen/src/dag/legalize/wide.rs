//! Integers that are wider than a register, as halves or as a row of register-sized limbs.

use passlens_ir::IntPredicate;
use smallvec::smallvec;

use crate::dag::{Builder, Data, Node, Op, Val, Values, Vt};

impl Builder<'_> {
    pub(super) fn expand_wide(&self, node: &Node, half: Vt) -> Option<Values> {
        use Op::*;
        let a = *node.operands.first()?;
        let b = *node.operands.last()?;
        let ((a_low, a_high), (b_low, b_high)) = (self.halves(a), self.halves(b));
        let ty = a.ty;
        let zero = self.int(half, 0);
        let pair = |low, high| self.assemble(ty, &[low, high]);
        let fits_half = |value| self.leading_zeros(value) >= half.bits();
        let value = match node.op {
            And | Or | Xor | Freeze => self.map_parts(node),
            Add | Sub => self.add_limbs(node.op, a, b),
            Mul if !(fits_half(a) && fits_half(b)) && self.is_sign_extended(a) && self.is_sign_extended(b) => {
                let (low, high) = self.pair(SMulLoHi, a_low, b_low);
                pair(low, high)
            }
            Mul if self.is_zero(a_low) || self.is_zero(b_low) => {
                pair(zero, self.add(self.mul(a_low, b_high), self.mul(a_high, b_low)))
            }
            Mul => {
                let (low, high) = self.pair(UMulLoHi, a_low, b_low);
                pair(low, self.add(self.add(high, self.mul(a_low, b_high)), self.mul(a_high, b_low)))
            }
            UMulLoHi => {
                let product = |x, y| match self.is_zero(x) || self.is_zero(y) {
                    true => self.int(ty, 0),
                    false => self.assemble(ty, &<[Val; 2]>::from(self.pair(UMulLoHi, x, y))),
                };
                let plus = |sum, part| self.add(sum, pair(part, zero));
                let (lowest, carried) = self.halves(product(a_low, b_low));
                let (first, first_high) = self.halves(plus(product(a_high, b_low), carried));
                let (second, second_high) = self.halves(plus(product(a_low, b_high), first));
                return Some(smallvec![
                    pair(lowest, second),
                    plus(plus(product(a_high, b_high), first_high), second_high)
                ]);
            }
            UDiv | URem if fits_half(a) && fits_half(b) => pair(self.binary(node.op, a_low, b_low), zero),
            Shl | LShr | AShr => self.shift_limbs(node.op, a, b),
            RotL | RotR | FShl | FShr => {
                // Three of the four halves take part, and the amount's next bit says which.
                let (c_low, c_high) = self.halves(node.operands[node.operands.len() - 2]);
                let is_left = matches!(node.op, RotL | FShl);
                let is_far = self.compare(IntPredicate::Ne, self.with(And, b_low, half.bits().into()), 0);
                let pick = |upper, lower| {
                    if is_left { self.select(is_far, lower, upper) } else { self.select(is_far, upper, lower) }
                };
                let top = pick(a_high, a_low);
                let middle = pick(a_low, c_high);
                let bottom = pick(c_high, c_low);
                let funnel = |high, low| self.value(if is_left { FShl } else { FShr }, half, &[high, low, b_low]);
                pair(funnel(middle, bottom), funnel(top, middle))
            }
            SExtInReg if node.bits() <= half.bits() => {
                let low = self.extend_in_place(SExt, a_low, node.bits());
                pair(low, self.sign_mask(low))
            }
            SExtInReg => pair(a_low, self.extend_in_place(SExt, a_high, node.bits() - half.bits())),
            BSwap | BitReverse => pair(self.unary(node.op, a_high), self.unary(node.op, a_low)),
            CtPop => pair(self.add(self.unary(CtPop, a_low), self.unary(CtPop, a_high)), zero),
            Ctlz | CtlzNonZero | Cttz | CttzNonZero => {
                let (count, first, second) = match node.op {
                    Ctlz | CtlzNonZero => (CtlzNonZero, a_high, a_low),
                    _ => (CttzNonZero, a_low, a_high),
                };
                let beyond = self.with(Add, self.unary(node.op, second), half.bits().into());
                pair(self.select(self.compare(IntPredicate::Ne, first, 0), self.unary(count, first), beyond), zero)
            }
            ICmp => self.compare_limbs(node.int_predicate(), a, b),
            _ => return self.expand_arithmetic(node),
        };
        Some(smallvec![value])
    }

    pub(super) fn halves(&self, value: Val) -> (Val, Val) {
        let parts = self.parts(value);
        (parts[0], parts[parts.len() - 1])
    }

    fn is_sign_extended(&self, value: Val) -> bool {
        let (low, high) = self.halves(value);
        self.sign_bits(value) > low.ty.bits() || self.as_shift(high, Op::AShr) == Some((low, low.ty.bits() - 1))
    }

    /// Low ones first.
    fn limbs(&self, value: Val) -> Vec<Val> {
        let mut limbs = vec![value];
        while !self.is_legal_type(limbs[0].ty) {
            limbs = limbs.into_iter().flat_map(|limb| self.parts(limb)).collect();
        }
        limbs
    }

    fn add_limbs(&self, op: Op, a: Val, b: Val) -> Val {
        let (mut sum, terms) = (self.limbs(a), self.limbs(b));
        // No carry comes out of the limbs that have nothing added to them.
        let start = terms.iter().take_while(|&&limb| self.is_zero(limb)).count();
        if start + 1 == sum.len() {
            sum[start] = self.binary(op, sum[start], terms[start]);
        } else if start < sum.len() {
            let op = if op == Op::Add { Op::AddParts } else { Op::SubParts };
            let types = vec![sum[0].ty; sum.len() - start];
            let limbs = self.make(Node::new(op, &types, &[&sum[start..], &terms[start..]].concat()));
            sum[start..].copy_from_slice(&limbs);
        }
        self.from_registers(a.ty, Op::AnyExt, &sum)
    }

    /// Shifts within the limbs by the amount's low bits, then moves whole limbs for each of its other bits.
    fn shift_limbs(&self, op: Op, value: Val, amount: Val) -> Val {
        let mut limbs = self.limbs(value);
        let amount = self.limbs(amount)[0];
        let word = amount.ty;
        let count = limbs.len();
        let fill = if op == Op::AShr { self.sign_mask(limbs[count - 1]) } else { self.int(word, 0) };
        if op == Op::Shl {
            limbs.reverse();
        }
        let within = |index: usize| match limbs.get(index + 1) {
            None => self.binary(op, limbs[index], self.with(Op::And, amount, i64::from(word.bits()) - 1)),
            Some(&next) if op == Op::Shl => self.value(Op::FShl, word, &[limbs[index], next, amount]),
            Some(&next) => self.value(Op::FShr, word, &[next, limbs[index], amount]),
        };
        limbs = (0..count).map(within).collect();
        for step in (0..count.ilog2()).map(|bit| 1usize << bit) {
            let moves =
                self.compare(IntPredicate::Ne, self.with(Op::And, amount, step as i64 * i64::from(word.bits())), 0);
            limbs = (0..count)
                .map(|index| self.select(moves, limbs.get(index + step).copied().unwrap_or(fill), limbs[index]))
                .collect();
        }
        if op == Op::Shl {
            limbs.reverse();
        }
        self.from_registers(value.ty, Op::AnyExt, &limbs)
    }

    fn compare_limbs(&self, predicate: IntPredicate, a: Val, b: Val) -> Val {
        use IntPredicate::*;
        let ((a_low, a_high), (b_low, b_high)) = (self.halves(a), self.halves(b));
        match predicate {
            Eq | Ne if self.is_all_ones(b) => self.compare(predicate, self.and(a_low, a_high), -1),
            Eq | Ne => self.compare(predicate, self.or(self.xor(a_low, b_low), self.xor(a_high, b_high)), 0),
            Ult | Uge | Slt | Sge if self.is_zero(b_low) => self.icmp(predicate, a_high, b_high),
            Ugt | Ule | Sgt | Sle if self.is_all_ones(b_low) => self.icmp(predicate, a_high, b_high),
            _ if a_high == b_high => self.icmp(predicate.with_signedness(false), a_low, b_low),
            Ult | Uge | Slt | Sge => {
                self.value_with(Op::ICmpParts, Vt::I1, &[self.limbs(a), self.limbs(b)].concat(), Data::ICmp(predicate))
            }
            _ => self.value_with(
                Op::ICmpParts,
                Vt::I1,
                &[self.limbs(b), self.limbs(a)].concat(),
                Data::ICmp(predicate.swapped()),
            ),
        }
    }

    /// `AddParts` and `SubParts`, for a target with no carry flag.
    pub(super) fn ripple_carry(&self, node: &Node) -> Values {
        let op = if node.op == Op::AddParts { Op::UAddO } else { Op::USubO };
        let (a, b) = node.operands.split_at(node.types.len());
        let mut carry = None;
        let limb = |(&a, &b): (&Val, &Val)| {
            let (mut sum, mut out) = self.overflowing(op, a, b);
            if let Some(carry) = carry {
                let (total, again) = self.overflowing(op, sum, self.resize_boolean(carry, a.ty));
                sum = total;
                out = self.or(out, again);
            }
            carry = Some(out);
            sum
        };
        a.iter().zip(b).map(limb).collect()
    }

    /// `ICmpParts`: the highest limbs that differ decide.
    pub(super) fn compare_limb_by_limb(&self, node: &Node) -> Val {
        let (a, b) = node.operands.split_at(node.operands.len() / 2);
        let predicate = node.int_predicate();
        let compare = |index: usize| {
            self.icmp(predicate.with_signedness(predicate.is_signed() && index + 1 == a.len()), a[index], b[index])
        };
        (1..a.len()).fold(compare(0), |lower, index| {
            self.select(self.icmp(IntPredicate::Eq, a[index], b[index]), lower, compare(index))
        })
    }
}
