//! Makes a counter as wide as its users extend it to.

use passlens_ir::{Block, Body, Flags, HashMap, IndexMap, Inst, Op, Type, Value};

use crate::analysis::loop_shape::{LoopShape, is_defined_outside};
use crate::analysis::scev::{Interval, ScalarEvolution, Scev};
use crate::{PassContext, Rule};

pub const RULE: Rule = Rule::new("widen-counter", "ext(i + step) = ext(i) + ext(step) when the sum does not wrap");

/// How many instructions may lie between a counter and its extension.
const MAX_DEPTH: u32 = 3;

/// How an instruction of the narrow counter is done in the wide type.
#[derive(Clone, Copy)]
struct Widened {
    /// How an operand that is not computed from the counter is extended.
    other_is_signed: bool,
    flags: Flags,
    is_non_negative: bool,
}

struct Plan {
    signed: bool,
    /// The phi, then what is computed from it, operands first.
    family: IndexMap<Inst, Widened>,
    next: Inst,
    extensions: Vec<Inst>,
}

pub fn widen_counters(
    body: &mut Body,
    cx: &mut PassContext,
    evolution: &ScalarEvolution,
    shape: LoopShape,
    dead: &mut Vec<Inst>,
) {
    for phi in body.phis(shape.header).collect::<Vec<_>>() {
        if body.ctx.int_bits(body[phi].ty).is_none_or(|bits| bits >= cx.costs.register_bits()) {
            continue;
        }
        let scev = evolution.on(body);
        let Some(plan) = [true, false].into_iter().find_map(|signed| Plan::new(scev, shape, phi, signed)) else {
            continue;
        };
        let types = plan.extensions.iter().map(|&extension| body[extension].ty);
        let fitting = types.filter(|&ty| body.ctx.int_bits(ty) <= Some(cx.costs.register_bits()));
        if let Some(wide) = fitting.max_by_key(|&ty| body.ctx.int_bits(ty))
            && cx.costs.arithmetic_cost(Op::Add, wide) <= cx.costs.arithmetic_cost(Op::Add, body[phi].ty)
            && cx.log.fire(&RULE, body[phi].origin)
        {
            Widener { evolution, shape, plan: &plan, wide, values: HashMap::default() }.apply(body, phi, dead);
        }
    }
}

impl Plan {
    fn new(scev: Scev, shape: LoopShape, phi: Inst, signed: bool) -> Option<Self> {
        let next = shape.start_and_next(scev.body, phi)?.1.as_inst()?;
        let mut plan = Self { signed, family: IndexMap::default(), next, extensions: Vec::new() };
        plan.widened(scev, shape, next, phi)?;
        let root =
            Widened { other_is_signed: signed, flags: Flags::empty(), is_non_negative: is_non_negative(scev, phi) };
        plan.grow(scev, shape, phi, root, MAX_DEPTH);
        (!plan.extensions.is_empty()).then_some(plan)
    }

    /// Adds `inst` and what follows from it, if that leads to an extension.
    fn grow(&mut self, scev: Scev, shape: LoopShape, inst: Inst, how: Widened, depth: u32) {
        let (members, found) = (self.family.len(), self.extensions.len());
        self.family.insert(inst, how);
        for user in scev.body.users(inst) {
            let data = &scev.body[user];
            if matches!(data.op, Op::SExt | Op::ZExt) {
                let agrees =
                    (data.op == Op::SExt) == self.signed || how.is_non_negative || data.flags.contains(Flags::NNEG);
                self.extensions.extend(agrees.then_some(user));
            } else if depth > 0
                && !self.family.contains_key(&user)
                && let Some(how) = self.widened(scev, shape, user, inst)
            {
                self.grow(scev, shape, user, how, depth - 1);
            }
        }
        if self.extensions.len() == found && inst != self.next {
            self.family.truncate(members);
        }
    }

    /// For arithmetic on `source` and something invariant, whose extension is the same arithmetic on extensions.
    fn widened(&self, scev: Scev, shape: LoopShape, inst: Inst, source: Inst) -> Option<Widened> {
        let body = scev.body;
        let data = &scev.body[inst];
        let is_sum = data.op == Op::Add || data.flags.contains(Flags::DISJOINT);
        let other = match *data.operands() {
            _ if !is_sum && !matches!(data.op, Op::Sub | Op::Mul | Op::Shl) => return None,
            [a, b]
                if a == source.into()
                    && (data.op != Op::Shl || body.ctx.as_int(b)?.below(body.ctx.int_bits(data.ty)?).is_some()) =>
            {
                b
            }
            [a, b] if b == source.into() && data.op != Op::Shl => a,
            _ => return None,
        };
        let block = body.block_of(inst);
        if !is_defined_outside(body, &scev.loops, shape.id, other) || !scev.loops.contains(shape.id, block) {
            return None;
        }
        let flag = if self.signed { Flags::NSW } else { Flags::NUW };
        let (other_is_signed, flags) = if data.flags.contains(Flags::DISJOINT) {
            (self.signed, Flags::DISJOINT)
        } else if data.flags.contains(flag) {
            (self.signed, Flags::NSW | if is_sum || !self.signed { data.flags } else { flag })
        } else {
            // Such as an unsigned counter that adds -1 and stops at zero.
            let step = Interval::point(body.ctx.as_int(other).filter(|_| is_sum)?.to_i64()?.into());
            let before = scev.of(source.into())?;
            scev.bounds_at(before, block)
                .read(self.signed)
                .plus(step)
                .fits(scev.bits(before), self.signed)
                .then_some((true, Flags::NSW))?
        };
        Some(Widened { other_is_signed, flags, is_non_negative: is_non_negative(scev, inst) })
    }
}

fn is_non_negative(scev: Scev, inst: Inst) -> bool {
    scev.of(inst.into()).is_some_and(|expr| scev.bounds(expr).is_non_negative())
}

struct Widener<'a> {
    evolution: &'a ScalarEvolution<'a>,
    shape: LoopShape,
    plan: &'a Plan,
    wide: Type,
    values: HashMap<Value, Value>,
}

impl Widener<'_> {
    fn apply(&mut self, body: &mut Body, phi: Inst, dead: &mut Vec<Inst>) {
        let (plan, LoopShape { preheader, header, latch, .. }) = (self.plan, self.shape);
        let start = self.extend(body, body[phi].incoming_from(preheader).expect("a start"), plan.signed);
        let wide_phi = body.build_at(body.start_of(header), phi).phi(self.wide, &[(preheader, start)]);
        self.define(body, phi, wide_phi.into());
        for (&inst, how) in plan.family.iter().skip(1) {
            let [a, b] = [0, 1].map(|index| {
                let operand = body[inst].operand(index);
                self.values.get(&operand).copied().unwrap_or_else(|| self.extend(body, operand, how.other_is_signed))
            });
            let op = body[inst].op;
            let value = body.build_before(inst).binary_with(op, how.flags, a, b);
            self.define(body, inst, value);
        }
        body.add_pair(wide_phi, self.values[&plan.next.into()], latch);

        for &extension in &plan.extensions {
            let wide = self.values[&body[extension].operand(0)];
            let ty = body[extension].ty;
            let value = body.build_before(extension).resize(wide, ty, plan.signed);
            body.replace_all_uses(extension, value);
            dead.push(extension);
        }
        for (&inst, how) in &plan.family {
            for test in body.users(inst).collect::<Vec<_>>() {
                self.widen_comparison(body, test, inst, *how);
            }
            let wide = self.values[&inst.into()];
            let ty = body[inst].ty;
            let position = if inst == phi { body.after_phis(header).expect("a header") } else { body.after(inst) };
            let narrow = body.build_at(position, inst).cast(Op::Trunc, wide, ty);
            body.replace_all_uses(inst, narrow);
            dead.extend([inst].into_iter().chain(narrow.as_inst()));
        }
    }

    fn define(&mut self, body: &mut Body, narrow: Inst, wide: Value) {
        body.inst_mut(wide.as_inst().expect("an instruction")).name = body.derived_name(body[narrow].name, ".wide");
        self.values.insert(narrow.into(), wide);
    }

    /// A sign extension keeps both orders, and a zero extension only the unsigned one.
    fn widen_comparison(&self, body: &mut Body, test: Inst, narrow: Inst, how: Widened) {
        let Some(predicate) = body[test].int_predicate() else { return };
        let Some(side) = body[test].operands().iter().position(|&operand| operand == narrow.into()) else { return };
        let other = body[test].operand(1 - side);
        let loops = &self.evolution.loops;
        let signed =
            if how.is_non_negative && !predicate.is_equality() { predicate.is_signed() } else { self.plan.signed };
        if (signed || !predicate.is_signed())
            && is_defined_outside(body, loops, self.shape.id, other)
            && loops.contains(self.shape.id, body.block_of(test))
        {
            let other = self.extend(body, other, signed);
            body.set_operand(test, side, self.values[&narrow.into()]);
            body.set_operand(test, 1 - side, other);
        }
    }

    /// For a value from before the loop. The extension stands outside as many loops as it can.
    fn extend(&self, body: &mut Body, value: Value, signed: bool) -> Value {
        let ctx = &self.evolution.module.ctx;
        let loops = &*self.evolution.loops;
        if let Some(int) = ctx.as_int(value) {
            let bits = ctx.int_bits(self.wide).expect("an integer type");
            return ctx
                .big_int(self.wide, if signed { int.sext_or_trunc(bits) } else { int.zext_or_trunc(bits) })
                .into();
        }
        let left = loops.enclosing(self.shape.preheader).take_while(|&id| is_defined_outside(body, loops, id, value));
        let outermost: Block =
            left.filter_map(|id| LoopShape::of(body, loops, id)).last().unwrap_or(self.shape).preheader;
        body.build_before(body.terminator(outermost)).resize(value, self.wide, signed)
    }
}
