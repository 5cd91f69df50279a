//! From expressions back to instructions. They get no flags, so they are poison only where an ingredient is.

use passlens_ir::{Body, Flags, HashMap, IdSet, Inst, IntPredicate, Intrinsic, Name, Op, Order, Type, Value};

use super::{Expr, Kind, Recurrence, ScalarEvolution};
use crate::analysis::loop_shape::LoopShape;
use crate::{Cost, CostModel};

pub struct Expander<'a> {
    evolution: &'a ScalarEvolution<'a>,
    made: HashMap<(Expr, Inst), Value>,
}

impl<'a> Expander<'a> {
    pub fn new(evolution: &'a ScalarEvolution<'a>) -> Self {
        Self { evolution, made: HashMap::default() }
    }

    /// What computing `expr` would take. `None` if it cannot be expanded.
    pub fn cost(&self, body: &Body, costs: &dyn CostModel, expr: Expr) -> Option<Cost> {
        let evolution = self.evolution;
        let mut total = 0;
        let mut seen = IdSet::default();
        let mut work = vec![expr];
        while let Some(expr) = work.pop() {
            if !seen.insert(expr) {
                continue;
            }
            let cost_of = |op| costs.arithmetic_cost(op, body.ctx.int_type(evolution.bits(expr)));
            let kind = evolution.kind(expr);
            work.extend(kind.operands());
            total += match *kind {
                Kind::Unknown(Value::Inst(inst)) if !body.contains(inst) => return None,
                Kind::Const(_) | Kind::Unknown(_) | Kind::Cast(Op::Trunc | Op::PtrToInt, _) => 0,
                Kind::Sum(constant, ref terms) => {
                    let multiplications = terms.iter().filter(|(_, times)| times.unsigned_abs() != 1).count() as Cost;
                    let additions = terms.len() as Cost - Cost::from(constant == 0);
                    (additions * cost_of(Op::Add) + multiplications * cost_of(Op::Mul)).max(1)
                }
                Kind::Product(..) => cost_of(Op::Mul),
                Kind::Quotient(_, by) => cost_of(if by.is_power_of_two() { Op::LShr } else { Op::UDiv }),
                Kind::Cast(op, _) => cost_of(op),
                Kind::Extreme(..) => cost_of(Op::ICmp) + cost_of(Op::Select),
                Kind::Rec(rec) => LoopShape::of(body, &evolution.loops, rec.id).map(|_| cost_of(Op::Add))?,
            };
        }
        Some(total)
    }

    /// An integer that is available at `before`, computed outside as many loops as can be. `expr` must have a cost.
    pub fn expand(&mut self, body: &mut Body, expr: Expr, before: Inst) -> Value {
        let before = self.hoisted(body, expr, before);
        if let Some(&value) = self.made.get(&(expr, before)) {
            return value;
        }
        let value = self.build(body, expr, before);
        self.made.insert((expr, before), value);
        value
    }

    /// The pointer with the address `expr` and the provenance of `base`.
    pub fn expand_pointer(&mut self, body: &mut Body, base: Value, expr: Expr, before: Inst) -> Value {
        let scev = self.evolution.on(body);
        let base_expr = scev.unknown(base, scev.bits(expr));
        let offset = scev.sub(expr, base_expr);
        let before = if scev.mentions(expr, &|kind| *kind == Kind::Unknown(base)) {
            self.hoisted(body, expr, before)
        } else {
            before
        };
        let offset = self.expand(body, offset, before);
        body.build_before(before).ptr_add(Flags::empty(), base, offset)
    }

    /// An integer, or with a `base` a pointer.
    pub fn expand_result(&mut self, body: &mut Body, base: Option<Value>, expr: Expr, before: Inst) -> Value {
        match base {
            Some(base) => self.expand_pointer(body, base, expr, before),
            None => self.expand(body, expr, before),
        }
    }

    fn hoisted(&self, body: &Body, expr: Expr, before: Inst) -> Inst {
        let loops = &self.evolution.loops;
        let left = loops.enclosing(body.block_of(before)).take_while(|&id| self.evolution.is_invariant(expr, id));
        left.filter_map(|id| LoopShape::of(body, loops, id)).last().map_or(before, |shape| shape.entrance(body))
    }

    fn build(&mut self, body: &mut Body, expr: Expr, before: Inst) -> Value {
        let evolution = self.evolution;
        let ctx = &evolution.module.ctx;
        let ty = ctx.int_type(evolution.bits(expr));
        match *evolution.kind(expr) {
            Kind::Const(value) => ctx.int(ty, value).into(),
            Kind::Unknown(value) => body.build_before(before).cast(Op::PtrToInt, value, ty),
            Kind::Sum(constant, ref terms) => self.build_sum(body, ty, constant, terms, before),
            Kind::Product(a, b) => {
                let (a, b) = (self.expand(body, a, before), self.expand(body, b, before));
                body.build_before(before).binary(Op::Mul, a, b)
            }
            Kind::Quotient(operand, by) => {
                let operand = self.expand(body, operand, before);
                let (op, by) = if by.is_power_of_two() { (Op::LShr, by.ilog2().into()) } else { (Op::UDiv, by as i64) };
                body.build_before(before).binary(op, operand, ctx.int(ty, by))
            }
            Kind::Cast(op, operand) => {
                let operand = self.expand(body, operand, before);
                body.build_before(before).cast(op, operand, ty)
            }
            Kind::Extreme(pick, a, b) => {
                let mut operands = [a, b].map(|operand| self.expand(body, operand, before));
                operands.order_by_key(|operand| operand.is_const());
                body.build_before(before).intrinsic(evolution.module, extreme_intrinsic(pick), ty, &operands).into()
            }
            Kind::Rec(rec) => self.build_recurrence(body, ty, rec, before),
        }
    }

    fn build_sum(&mut self, body: &mut Body, ty: Type, constant: i64, terms: &[(Expr, i64)], before: Inst) -> Value {
        let ctx = &self.evolution.module.ctx;
        let mut terms = terms.to_vec();
        terms.order_by_key(|&(_, times)| times < 0);
        let subtracts_first = terms[0].1 < 0;
        let mut total = subtracts_first.then(|| Value::from(ctx.int(ty, constant)));
        for (term, times) in terms {
            let term = self.expand(body, term, before);
            let mut builder = body.build_before(before);
            let term = match times.unsigned_abs() {
                1 => term,
                power if power.is_power_of_two() => builder.binary(Op::Shl, term, ctx.int(ty, power.ilog2().into())),
                factor => builder.binary(Op::Mul, term, ctx.int(ty, factor as i64)),
            };
            let op = if times < 0 { Op::Sub } else { Op::Add };
            total = Some(total.map_or(term, |total| builder.binary(op, total, term)));
        }
        let total = total.expect("a sum has a term");
        if subtracts_first || constant == 0 {
            return total;
        }
        body.build_before(before).binary(Op::Add, total, ctx.int(ty, constant))
    }

    fn build_recurrence(&mut self, body: &mut Body, ty: Type, rec: Recurrence, before: Inst) -> Value {
        let evolution = self.evolution;
        let shape = LoopShape::of(body, &evolution.loops, rec.id).expect("an expression that has a cost");
        if let Some((counter, start, times)) = self.counter_for(body, shape, ty, rec) {
            let counter = evolution.on(body).unknown(counter.into(), evolution.bits(rec.start));
            let rest = evolution.sub(rec.start, evolution.scale(start, times));
            return self.expand(body, evolution.add(evolution.scale(counter, times), rest), before);
        }
        let start = self.expand(body, rec.start, shape.entrance(body));
        let step = self.expand(body, rec.step, body.terminator(shape.latch));
        Self::add_counter(body, shape, start, step).0.into()
    }

    /// A counter of the loop that is never poison, its start, and what it must be multiplied by to keep up with `rec`.
    fn counter_for(&self, body: &Body, shape: LoopShape, ty: Type, rec: Recurrence) -> Option<(Inst, Expr, i64)> {
        let scev = self.evolution.on(body);
        body.phis(shape.header).filter(|&phi| body[phi].ty == ty).find_map(|phi| {
            let (start, next) = shape.start_and_next(body, phi)?;
            let increment = body.def_if(next, Op::Add)?;
            let expr = scev.of(phi.into())?;
            let counter = scev.as_affine(expr, shape.id)?;
            let (wanted, step) = (scev.as_const(rec.step)?, scev.as_const(counter.step)?);
            let is_plain = increment.operand(0) == phi.into()
                && increment.operand(1).is_const()
                && (body.ctx.as_int(start).is_some()
                    || counter.start == rec.start && scev.unknown(start, scev.bits(expr)) == rec.start)
                && scev.wrap_flags(expr).contains(increment.flags);
            (is_plain && wanted.checked_rem(step) == Some(0)).then(|| (phi, counter.start, wanted / step))
        })
    }

    /// A new integer or pointer that goes up by `step` at the end of each iteration: its phi and its increment.
    pub fn add_counter(body: &mut Body, shape: LoopShape, start: Value, step: Value) -> (Inst, Value) {
        let ty = body.type_of(start);
        let back_edge = body.terminator(shape.latch);
        let phi = body.build_at(body.start_of(shape.header), back_edge).phi(ty, &[(shape.preheader, start)]);
        // Before the exit test, so that the test can use it and still stand next to its branch.
        let test = body.previous(back_edge).filter(|&test| body[test].op == Op::ICmp && step != test.into());
        let is_pointer = body.ctx.is_ptr(ty);
        let mut builder = body.build_before(test.unwrap_or(back_edge));
        let next = match is_pointer {
            true => builder.gep(Flags::empty(), Type::I8, phi.into(), &[step]),
            false => builder.binary(Op::Add, phi, step),
        };
        body.add_pair(phi, next, shape.latch);
        for (inst, name) in [(Some(phi), "iv"), (next.as_inst(), "iv.next")] {
            body.inst_mut(inst.expect("an instruction")).name = Name::Text(body.ctx.symbol(name));
        }
        (phi, next)
    }
}

pub(super) fn extreme_intrinsic(pick: IntPredicate) -> Intrinsic {
    match (pick.is_signed(), pick.is_less()) {
        (true, true) => Intrinsic::SMin,
        (true, false) => Intrinsic::SMax,
        (false, true) => Intrinsic::UMin,
        (false, false) => Intrinsic::UMax,
    }
}
