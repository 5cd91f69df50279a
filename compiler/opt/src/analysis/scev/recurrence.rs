//! How far a recurrence gets before its loop ends, and whether it wraps on the way.

use passlens_ir::{Flags, Inst, IntPredicate, Op, Value};

use super::{Bounds, Expr, Interval, Kind, Recurrence, Scev};
use crate::analysis::gep::Gep;
use crate::analysis::loop_shape::{LoopShape, is_defined_outside};

/// Over the iterations that start.
#[derive(Clone, Copy)]
pub(super) struct Course {
    pub bounds: Bounds,
    /// Adding the step, read as signed, stays within the unsigned numbers, and within the signed ones.
    stays_within: [bool; 2],
}

pub(super) fn no_wrap_flag(signed: bool) -> Flags {
    if signed { Flags::NSW } else { Flags::NUW }
}

impl Scev<'_> {
    /// Whether a recurrence never crosses the end of the signed, or the unsigned, numbers in either direction.
    pub fn never_wraps(self, expr: Expr, signed: bool) -> bool {
        self.course(expr).stays_within[usize::from(signed)]
    }

    /// The flags that the additions between the iterations of a recurrence could have.
    pub fn wrap_flags(self, expr: Expr) -> Flags {
        let ascends = self.as_recurrence(expr).is_some_and(|rec| self.bounds(rec.step).is_non_negative());
        let mut flags = Flags::empty();
        flags.set(Flags::NSW, self.never_wraps(expr, true));
        flags.set(Flags::NUW, ascends && self.never_wraps(expr, false));
        flags
    }

    pub(super) fn course(self, expr: Expr) -> Course {
        let nothing = || Course { bounds: Bounds::full(self.bits(expr)), stays_within: [false; 2] };
        self.remember(&self.tables.courses, expr, nothing, || self.find_course(expr))
    }

    fn find_course(self, expr: Expr) -> Option<Course> {
        let rec = self.as_recurrence(expr)?;
        let bits = self.bits(expr);
        let shape = self.shape(rec.id)?;
        let entry = self.facts_on_entry(shape);
        let start = self.bounds_given(rec.start, &entry);
        let step = self.bounds_given(rec.step, &entry).signed;

        // Every later value has passed the tests on the way to the back edge.
        let back_edge = self.facts_on_back_edge(shape);
        let limit = |other| match self.is_invariant(other, rec.id) {
            true => self.bounds_given(other, &entry),
            false => Bounds::full(bits),
        };
        let passing = |value| self.narrow(value, Bounds::full(bits), &back_edge, &limit);
        let mut bounds = start.union(passing(self.advanced(rec)));
        let continuing = passing(expr).intersection(bounds);

        let travel = self.counts(rec.id).max.map(|max| step.times(Interval::new(0, max.into())));
        let stays_within = [false, true].map(|signed| {
            let first = start.read(signed);
            let counted = travel.map(|travel| first.plus(travel)).filter(|all| all.fits(bits, signed));
            let reach = counted.into_iter().chain(self.reach_of_unit_steps(rec, shape, signed));
            let reach = reach.reduce(Interval::intersection);
            let stays = reach.is_some()
                || continuing.read(signed).plus(step).fits(bits, signed)
                || self.wrapping_is_undefined(expr, shape, signed);
            if stays {
                let all = Interval::of_type(bits, signed);
                let low = if step.low >= 0 { first.low } else { all.low };
                let high = if step.high <= 0 { first.high } else { all.high };
                let passed = Interval::new(low, high).intersection(reach.unwrap_or(all));
                bounds = bounds.intersection(Bounds::wrapping(bits, passed));
            }
            stays
        });
        Some(Course { bounds, stays_within })
    }

    /// Steps of one that end on the right side of where they began cannot have gone all the way round.
    fn reach_of_unit_steps(self, rec: Recurrence, shape: LoopShape, signed: bool) -> Option<Interval> {
        let step = self.as_const(rec.step).filter(|step| step.unsigned_abs() == 1)?;
        let counts = self.counts(rec.id);
        let entry = self.facts_on_entry(shape);
        let mut exact = counts.exits.iter().filter_map(|exit| exit.exact);
        let count = exact.rfind(|&count| self.bits(count) == self.bits(rec.start))?;
        let last = self.add(rec.start, self.scale(count, step));
        let (low, high) = if step > 0 { (rec.start, last) } else { (last, rec.start) };
        let read = |expr| self.bounds_given(expr, &entry).read(signed);
        self.follows(IntPredicate::Ule.with_signedness(signed), low, high, &entry).then(|| read(low).union(read(high)))
    }

    /// An increment that wraps against its flag is poison, and the test before the back edge would branch on it.
    fn wrapping_is_undefined(self, expr: Expr, shape: LoopShape, signed: bool) -> bool {
        let branch = self.body[self.body.terminator(shape.latch)].as_conditional_branch();
        let Some(test) = branch.and_then(|(condition, ..)| self.body.def_if(condition, Op::ICmp)) else { return false };
        self.body.phis(shape.header).any(|phi| {
            shape.start_and_next(self.body, phi).is_some_and(|(_, next)| test.operands().contains(&next))
                && self.is_poison_once_wrapped(phi.into(), shape, signed)
                && self.of(phi.into()) == Some(expr)
        })
    }

    /// For a counter, or a counter plus something invariant: its flags make it poison from the moment that it wraps.
    pub fn is_poison_once_wrapped(self, value: Value, shape: LoopShape, signed: bool) -> bool {
        let steps_safely = |phi: Inst| {
            let next = shape.start_and_next(self.body, phi).and_then(|(_, next)| next.as_inst());
            next.and_then(|next| self.exactly_offset_from(next, shape, signed)) == Some(phi)
        };
        let Some(inst) = value.as_inst() else { return false };
        steps_safely(inst) || self.exactly_offset_from(inst, shape, signed).is_some_and(steps_safely)
    }

    /// The instruction to which `inst` adds something invariant, read as signed, without wrapping.
    fn exactly_offset_from(self, inst: Inst, shape: LoopShape, signed: bool) -> Option<Inst> {
        let data = &self.body[inst];
        let is_invariant = |value| is_defined_outside(self.body, &self.loops, shape.id, value);
        let is_non_negative = |value| self.of(value).is_some_and(|expr| self.bounds(expr).is_non_negative());
        let flagged = data.flags.contains(no_wrap_flag(signed));
        let base = match (data.op, data.operands()) {
            (Op::Add, &[a, b]) => {
                let (base, offset) = if is_invariant(a) { (b, a) } else { (a, b) };
                (flagged && is_invariant(offset) && (signed || is_non_negative(offset))).then_some(base)
            }
            (Op::Sub, &[base, offset]) => (flagged && is_invariant(offset) && is_non_negative(offset)).then_some(base),
            (Op::GetElementPtr, &[base, _]) if !signed => {
                let gep = Gep::of(self.module, self.body, inst.into())?;
                (gep.scaled.is_empty() && (data.flags.contains(Flags::NUSW) || flagged && gep.offset >= 0))
                    .then_some(base)
            }
            _ => None,
        };
        base?.as_inst()
    }

    /// Extends or truncates. An extension moves inwards wherever nothing wraps.
    pub fn resize(self, expr: Expr, bits: u32, signed: bool) -> Expr {
        let narrow = self.bits(expr);
        if bits <= narrow {
            return self.truncate(expr, bits);
        }
        match *self.kind(expr) {
            Kind::Const(value) => return self.constant(bits, Interval::read(narrow, signed, value) as i64),
            Kind::Cast(Op::ZExt, inner) => return self.resize(inner, bits, false),
            Kind::Cast(Op::SExt, inner) if signed => return self.resize(inner, bits, true),
            Kind::Cast(Op::Trunc, inner) if self.bounds(inner).read(signed).fits(narrow, signed) => {
                return self.resize(inner, bits, signed);
            }
            Kind::Rec(rec) if self.is_invariant(rec.step, rec.id) && self.never_wraps(expr, signed) => {
                return self.recurrence(
                    self.resize(rec.start, bits, signed),
                    self.resize(rec.step, bits, true),
                    rec.id,
                );
            }
            Kind::Sum(offset, ref terms) => {
                let of_term =
                    |&(term, times): &(Expr, i64)| self.bounds(term).read(signed).times(Interval::point(times.into()));
                if terms.iter().map(of_term).fold(Interval::point(offset.into()), Interval::plus).fits(narrow, signed) {
                    let wide: Vec<_> =
                        terms.iter().map(|&(term, times)| (self.resize(term, bits, signed), times)).collect();
                    return self.sum(bits, offset, &wide);
                }
            }
            _ => {}
        }
        let op = if signed && !self.bounds(expr).is_non_negative() { Op::SExt } else { Op::ZExt };
        self.intern(bits, Kind::Cast(op, expr), None)
    }
}
