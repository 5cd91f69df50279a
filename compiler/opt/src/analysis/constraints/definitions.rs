//! From values to sums of variables, and what each instruction says about its result.

use passlens_ir::{Flags, Inst, InstData, Intrinsic, Op, Value};

use super::problem::{Case, Guard, Problem, below, case, equal, outside, within};
use super::system::{MAX_VARIABLES, Sum};
use super::{Claim, Effort};
use crate::analysis::fold::{checked_operation, min_max_predicate};
use crate::analysis::gep::Gep;
use crate::analysis::scev::Interval;

const MAX_DEPTH: u32 = 6;
const MAX_READINGS: usize = 48;
const MAX_PHI_INPUTS: usize = 4;

impl Problem<'_> {
    /// The whole number that an integer or a pointer stands for.
    pub fn read(&mut self, value: Value, signed: bool) -> Option<Sum> {
        self.read_at(value, signed, 0)
    }

    fn read_at(&mut self, value: Value, signed: bool, depth: u32) -> Option<Sum> {
        let query = self.prover.query;
        let bits = query.width(value).filter(|&bits| bits <= 64 && query.ctx.lanes(query.ty(value)).is_none())?;
        if let Some(int) = query.int(value) {
            return Some(Sum::constant(Interval::read(bits, signed, int.low_u64() as i64)));
        }
        if value.is_const() && query.ctx.as_global(value).is_none() {
            return query.is_zero(value).then(|| Sum::constant(0));
        }
        if let Some(sum) = self.reading(value, signed) {
            return Some(sum);
        }
        if self.readings.len() >= MAX_READINGS {
            return None;
        }
        let inst = value.as_inst().filter(|_| depth < MAX_DEPTH);
        if let Some(sum) = inst.and_then(|inst| self.linear(inst, bits, signed, depth + 1)) {
            self.require(&within(sum, Interval::of_type(bits, signed)));
            self.record(value, bits, signed, sum);
            return Some(sum);
        }
        let range = query.range(value);
        let sum = match self.reading(value, !signed) {
            Some(other) if range.is_non_negative() => other,
            _ => self.new_variable()?,
        };
        let [low, high] =
            [range.min(signed), range.max(signed)].map(|end| Interval::read(bits, signed, end.low_u64() as i64));
        self.require(&within(sum, Interval::new(low, high)));
        if range.is_non_negative() {
            self.readings.push((value, signed, sum))
        } else {
            self.record(value, bits, signed, sum)
        }
        inst.and_then(|inst| self.define(inst, bits, signed, sum, depth + 1));
        Some(sum)
    }

    fn reading(&self, value: Value, signed: bool) -> Option<Sum> {
        self.readings.iter().find(|known| (known.0, known.1) == (value, signed)).map(|known| known.2)
    }

    fn new_variable(&mut self) -> Option<Sum> {
        let index = Some(self.variables).filter(|&index| index < MAX_VARIABLES)?;
        self.variables += 1;
        Some(Sum::variable(index))
    }

    /// The two readings of a value are equal, or else the signed one is negative.
    fn record(&mut self, value: Value, bits: u32, signed: bool, sum: Sum) {
        self.readings.push((value, signed, sum));
        if let Some(other) = self.reading(value, !signed) {
            let (as_signed, as_unsigned) = if signed { (sum, other) } else { (other, sum) };
            self.choose_wrap(as_unsigned, as_signed, bits, &[0, 1]);
        }
    }

    /// `result` is `exact` plus one of these multiples of 2^bits.
    fn choose_wrap(&mut self, result: Sum, exact: Sum, bits: u32, turns: &[i128]) {
        let wrapped = |&turns: &i128| case(&exact.offset(turns << bits).map_or([None; 2], |it| equal(result, it)));
        self.choose(turns.iter().map(wrapped).collect());
    }

    /// The result of arithmetic on whole numbers.
    pub fn exactly(&mut self, op: Op, a: Value, b: Value, signed: bool, depth: u32) -> Option<Sum> {
        let constant = self.prover.query.int(b);
        let times = match op {
            Op::Add | Op::Or | Op::Sub => {
                let (a, b) = (self.read_at(a, signed, depth)?, self.read_at(b, signed, depth)?);
                return a.plus_multiple(&b, if op == Op::Sub { -1 } else { 1 });
            }
            Op::Mul => Interval::read(constant?.bits(), signed, constant?.low_u64() as i64),
            Op::Shl => 1 << constant?.below(constant?.bits())?,
            _ => return None,
        };
        let times = i32::try_from(times).ok()?;
        self.read_at(a, signed, depth)?.times(times)
    }

    /// For a result that is a sum of its operands whenever it is not poison.
    fn linear(&mut self, inst: Inst, bits: u32, signed: bool, depth: u32) -> Option<Sum> {
        let query = self.prover.query;
        let data = &query.body[inst];
        let is_exact = data.flags.contains(if signed { Flags::NSW } else { Flags::NUW });
        match (data.op, data.operands()) {
            (Op::Add | Op::Sub | Op::Mul | Op::Shl, &[a, b]) if is_exact => self.exactly(data.op, a, b, signed, depth),
            (Op::Or, &[a, b]) if data.flags.contains(Flags::DISJOINT) => self.exactly(Op::Or, a, b, signed, depth),
            (Op::Xor, &[a, b]) if query.is_all_ones(b) => {
                let all = Interval::of_type(bits, signed);
                Sum::constant(all.low + all.high).minus(&self.read_at(a, signed, depth)?)
            }
            (Op::ZExt, &[a]) if data.flags.contains(Flags::NNEG) => {
                let sum = self.read_at(a, signed, depth)?;
                self.require(&within(sum, Interval::of_type(query.width(a)? - 1, false)));
                Some(sum)
            }
            (Op::ZExt, &[a]) => self.read_at(a, false, depth),
            (Op::SExt, &[a]) if signed => self.read_at(a, true, depth),
            (Op::Trunc, &[a]) if is_exact => self.read_at(a, signed, depth),
            (Op::GetElementPtr, _) if !signed => self.address(data, bits, depth),
            _ => None,
        }
    }

    fn address(&mut self, data: &InstData, bits: u32, depth: u32) -> Option<Sum> {
        let query = self.prover.query;
        let gep = Gep::of_data(query.module, data)?;
        let is_full_width = |&(index, _): &(Value, i64)| query.width(index) == Some(bits);
        let is_unsigned = gep.flags.contains(Flags::NUW) && gep.offset >= 0 && gep.scaled.iter().all(is_full_width);
        let is_plain = query.module.layout.index_bits(query.ctx.address_space(data.ty)?) == bits;
        if !is_plain || !is_unsigned && !gep.flags.contains(Flags::NUSW) {
            return None;
        }
        let mut sum = self.read_at(gep.base, false, depth)?.offset(gep.offset.into())?;
        for &(index, scale) in &gep.scaled {
            let scale = i32::try_from(scale).ok().filter(|&scale| Interval::point(scale.into()).fits(bits, true))?;
            sum = sum.plus_multiple(&self.read_at(index, !is_unsigned, depth)?, scale)?;
        }
        Some(sum)
    }

    /// Relates the variable `result` to the operands of its instruction.
    fn define(&mut self, inst: Inst, bits: u32, signed: bool, result: Sum, depth: u32) -> Option<()> {
        let query = self.prover.query;
        let data = &query.body[inst];
        if natural_reading(data).is_some_and(|natural| natural != signed) {
            return self.read_at(inst.into(), !signed, depth - 1).map(|_| ());
        }
        let mut operand = |index| self.read_at(data.operand(index), signed, depth);
        match data.op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                self.define_wrapping(data.op, data, bits, signed, result, depth)?;
                // The flag for the other reading may be what rules out wrapping.
                if data.flags.intersects(Flags::NO_WRAP) {
                    self.read_at(inst.into(), !signed, depth - 1);
                }
            }
            Op::ExtractValue if data.indices() == [0] => {
                let call = query.body.def(data.operand(0))?;
                self.define_wrapping(checked_operation(call.intrinsic()?)?.0, call, bits, signed, result, depth)?;
            }
            Op::Trunc => {
                let whole = operand(0)?;
                self.equal_if_it_fits(result, whole, bits, signed);
            }
            Op::LShr | Op::AShr | Op::UDiv => {
                let dividend = operand(0)?;
                match constant_divisor(query.int(data.operand(1)), data.op) {
                    Some(by) => {
                        let rest = if data.flags.contains(Flags::EXACT) { 0 } else { by - 1 };
                        self.require(&within(dividend.minus(&result.times(by)?)?, Interval::new(0, rest.into())));
                    }
                    None => self.require(&[below(result, 0, dividend).filter(|_| !signed)]),
                }
            }
            Op::URem | Op::And => {
                let (a, b) = (operand(0)?, operand(1)?);
                self.require(&[below(result, 0, a), below(result, (data.op == Op::URem).into(), b)]);
            }
            Op::Or => {
                let (a, b) = (operand(0)?, operand(1)?);
                self.require(&[below(a, 0, result), below(b, 0, result)]);
            }
            Op::Call => self.define_intrinsic(data, signed, result, depth)?,
            Op::Select if self.effort == Effort::Thorough => {
                let arm = |(index, outcome)| {
                    let guard = Guard::Condition(data.operand(0), outcome);
                    Case::Input { result, signed, input: data.operand(index), guard }
                };
                self.choose([(1, true), (2, false)].map(arm).into());
            }
            Op::Phi => self.define_phi(inst, signed, result),
            _ => {}
        }
        Some(())
    }

    fn define_wrapping(
        &mut self,
        op: Op,
        data: &InstData,
        bits: u32,
        signed: bool,
        result: Sum,
        depth: u32,
    ) -> Option<()> {
        let exact = self.exactly(op, data.operand(0), data.operand(1), signed, depth)?;
        match op {
            Op::Add | Op::Sub if signed => self.choose_wrap(result, exact, bits, &[0, -1, 1]),
            Op::Add => self.choose_wrap(result, exact, bits, &[0, -1]),
            Op::Sub => self.choose_wrap(result, exact, bits, &[0, 1]),
            _ => self.equal_if_it_fits(result, exact, bits, signed),
        }
        Some(())
    }

    fn equal_if_it_fits(&mut self, result: Sum, exact: Sum, bits: u32, signed: bool) {
        let mut cases = Vec::from(outside(exact, Interval::of_type(bits, signed)));
        cases.insert(0, case(&equal(result, exact)));
        self.choose(cases);
    }

    fn define_intrinsic(&mut self, data: &InstData, signed: bool, result: Sum, depth: u32) -> Option<()> {
        let zero = Sum::constant(0);
        let (candidates, is_least) = match data.intrinsic()? {
            Intrinsic::Abs => {
                let operand = self.read_at(data.operand(0), true, depth)?;
                ([operand, zero.minus(&operand)?], false)
            }
            Intrinsic::USubSat => {
                ([self.exactly(Op::Sub, data.operand(0), data.operand(1), false, depth)?, zero], false)
            }
            intrinsic => {
                let is_least = min_max_predicate(intrinsic)?.is_less();
                (
                    [self.read_at(data.operand(0), signed, depth)?, self.read_at(data.operand(1), signed, depth)?],
                    is_least,
                )
            }
        };
        let beyond = |a, b| if is_least { below(a, 0, b) } else { below(b, 0, a) };
        self.require(&candidates.map(|candidate| beyond(result, candidate)));
        self.choose(candidates.map(|candidate| case(&[beyond(candidate, result)])).into());
        Some(())
    }

    fn define_phi(&mut self, phi: Inst, signed: bool, result: Sum) {
        let (body, dominators) = (self.prover.query.body, self.prover.dominators);
        let block = body.block_of(phi);
        let is_forward = |&from: &_| dominators.rank(from).is_some_and(|rank| Some(rank) < dominators.rank(block));
        if !body[phi].blocks().iter().all(is_forward) {
            let assumed = self.hypothesis.filter(|compare| compare.lhs == phi.into());
            for compare in self.prover.invariants_of(phi, signed, self.effort).into_iter().chain(assumed) {
                self.state(Claim::Holds(compare), signed);
            }
        } else if self.effort == Effort::Thorough && body[phi].blocks().len() <= MAX_PHI_INPUTS {
            let input = |(from, input)| Case::Input { result, signed, input, guard: Guard::Edge(from, block) };
            self.choose(body[phi].incoming().map(input).collect());
        }
    }
}

/// Whether an operation is one on signed or on unsigned numbers, if it is not the same on both.
fn natural_reading(data: &InstData) -> Option<bool> {
    match data.op {
        Op::SExt | Op::AShr => Some(true),
        Op::LShr | Op::UDiv | Op::URem | Op::And | Op::Or => Some(false),
        Op::Call => match data.intrinsic()? {
            Intrinsic::Abs | Intrinsic::USubSat => Some(false),
            intrinsic => Some(min_max_predicate(intrinsic)?.is_signed()),
        },
        _ => None,
    }
}

fn constant_divisor(operand: Option<&passlens_ir::ApInt>, op: Op) -> Option<i32> {
    let operand = operand?;
    let by = if op == Op::UDiv { operand.to_u64()? } else { 1 << operand.below(operand.bits())? };
    i32::try_from(by).ok().filter(|&by| by > 0)
}
