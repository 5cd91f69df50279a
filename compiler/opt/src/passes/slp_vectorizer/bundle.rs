//! Finds the one operation, or the two, that compute some lanes.

use passlens_ir::{ApInt, Extra, Flags, Inst, InstData, Intrinsic, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::operands::Row;
use super::tree::{Site, Tree};

pub struct Bundle {
    /// The lane whose operation the vector gets.
    pub model: Inst,
    /// A second operator, and the lanes that take its result.
    pub alternate: Option<(Op, Vec<bool>)>,
    /// `None` for a lane that only passes through, as `x + 0`.
    pub members: Vec<Option<Inst>>,
    /// Those that all lanes of the model have, and all of the alternate.
    pub flags: [Flags; 2],
    /// The operands of each lane.
    pub rows: Vec<Row>,
}

/// Whether a vector of the operands gives a vector of the results, with no call for each lane.
fn has_vector_form(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    [Abs..=UMin, BSwap..=FShr, SAddSat..=USubSat, FAbs..=RoundEven, MinNum..=MaximumNum]
        .iter()
        .any(|it| it.contains(&intrinsic))
}

impl Tree<'_> {
    fn candidate(&self, value: Value) -> Option<Inst> {
        let inst = value.as_inst().filter(|&inst| inst != self.seed.deadline)?;
        let (data, prices) = (&self.body[inst], self.shared.prices);
        let is_lane = |ty| !self.body.ctx.is_vector(ty) && prices.shape(ty).is_some();
        let is_lanewise = match data.op {
            Op::Call => data.intrinsic().is_some_and(has_vector_form) && data.bundles().next().is_none(),
            Op::AddrSpaceCast | Op::FRem => false,
            op => op.is_binary() || op.is_cast() || matches!(op, Op::FNeg | Op::ICmp | Op::FCmp | Op::Select),
        };
        (is_lanewise && is_lane(data.ty) && is_lane(self.body.type_of(data.operand(0))) && prices.may_widen(data))
            .then_some(inst)
    }

    pub fn bundle(&self, lanes: &[Value], site: Site) -> Option<Bundle> {
        let body = self.body;
        let candidates: Vec<Option<Inst>> = lanes.iter().map(|&lane| self.candidate(lane)).collect();
        let mut models: SmallVec<[Inst; 3]> = SmallVec::new();
        for &inst in candidates.iter().flatten() {
            if models.len() < 3 && models.iter().all(|&model| body[model].op != body[inst].op) {
                models.push(inst);
            }
        }
        let views = |model| candidates.iter().map(move |&inst| self.view_as(model, inst?));
        // Whatever the other lanes do, they may do it below a change of some signs.
        let negation = candidates.iter().flatten().copied().find(|&inst| body[inst].op == Op::FNeg);
        let model = negation.or_else(|| models.iter().rev().copied().max_by_key(|&it| views(it).flatten().count()))?;
        let views: Vec<Option<(Row, Flags)>> = views(model).collect();
        let mut bundle =
            Bundle { model, alternate: None, members: Vec::new(), flags: [body[model].flags; 2], rows: Vec::new() };
        let strays: Vec<usize> = (0..lanes.len()).filter(|&lane| views[lane].is_none()).collect();
        let other =
            strays.first().and_then(|_| self.alternate(model, strays.iter().map(|&lane| candidates[lane]).collect()));
        if let Some(other) = other {
            bundle.alternate = Some((body[other].op, views.iter().map(Option::is_none).collect()));
            bundle.flags[1] = body[other].flags;
        } else if negation.is_none() && 2 * strays.len() > lanes.len() {
            return None;
        }
        for (lane, view) in views.into_iter().enumerate() {
            let side = usize::from(view.is_none());
            let view = view.or_else(|| self.view_as(other?, candidates[lane]?));
            bundle.members.push(view.as_ref().and(candidates[lane]));
            bundle.rows.push(match view {
                Some((row, flags)) => {
                    bundle.flags[side] &= flags;
                    row
                }
                None => self.passed_through(model, lanes[lane], site)?,
            });
        }
        Some(bundle)
    }

    /// The operands and flags with which `inst` is the operation of `model`.
    fn view_as(&self, model: Inst, inst: Inst) -> Option<(Row, Flags)> {
        let body = self.body;
        let (wanted, data) = (&body[model], &body[inst]);
        let input = |data: &InstData| body.type_of(data.operand(0));
        if body.block_of(model) != body.block_of(inst) || input(wanted) != input(data) {
            return None;
        }
        let row = Row::from(data.inputs());
        let swapped = || smallvec![data.operand(1), data.operand(0)];
        Some(match (wanted.op, data.op, &data.extra) {
            (Op::Call, Op::Call, _) => {
                let immediates = data.intrinsic()?.immediates();
                let agree =
                    wanted.callee() == data.callee() && immediates.iter().all(|&at| wanted.operand(at) == row[at]);
                agree.then_some((row, data.flags & Flags::FAST))?
            }
            (a, b, extra) if a == b && wanted.extra == *extra => (row, data.flags),
            (_, _, Extra::ICmp(predicate)) if wanted.int_predicate() == Some(predicate.swapped()) => {
                (swapped(), data.flags)
            }
            (_, _, Extra::FCmp(predicate)) if wanted.float_predicate() == Some(predicate.swapped()) => {
                (swapped(), data.flags)
            }
            (Op::Add, Op::Or, _) if data.flags.contains(Flags::DISJOINT) => (row, Flags::NO_WRAP),
            (Op::SExt, Op::ZExt, _) | (Op::SiToFp, Op::UiToFp, _) if data.flags.contains(Flags::NNEG) => {
                (row, Flags::empty())
            }
            (Op::Mul, Op::Shl, _) => {
                let amount = body.ctx.as_int(row[1])?;
                let factor = ApInt::one_bit(amount.bits(), amount.below(amount.bits())?);
                (smallvec![row[0], body.ctx.big_int(data.ty, factor).into()], data.flags & Flags::NUW)
            }
            _ => return None,
        })
    }

    /// The model of the other lanes, if both operators are worth computing in all lanes and blending.
    fn alternate(&self, model: Inst, others: Vec<Option<Inst>>) -> Option<Inst> {
        let other = others[0]?;
        let (ours, theirs) = (&self.body[model], &self.body[other]);
        let is_harmless = |data: &InstData| data.op.is_binary() && !data.op.is_int_division();
        let has_constant = |data: &InstData| data.inputs().last().is_some_and(|last| last.is_const());
        let are_parallel = ours.op.is_float_binary() || has_constant(ours) == has_constant(theirs);
        let all_fit = others.iter().all(|inst| inst.is_some_and(|inst| self.view_as(other, inst).is_some()));
        let same_block = self.body.block_of(model) == self.body.block_of(other);
        (is_harmless(ours) && is_harmless(theirs) && are_parallel && all_fit && same_block).then_some(other)
    }

    /// The operands of a lane that skips the model's operation. Arithmetic on floats could change a NaN.
    fn passed_through(&self, model: Inst, value: Value, site: Site) -> Option<Row> {
        let data = &self.body[model];
        self.is_value_ready(value, self.deadline_in(model, site)).then_some(())?;
        if data.op == Op::FNeg {
            return Some(smallvec![value]);
        }
        let is_exact =
            data.op.is_int_binary() && !data.op.is_int_division() && self.body.ctx.int_bits(data.ty) > Some(1);
        Some(smallvec![value, self.query().right_identity(data.op, data.ty).filter(|_| is_exact)?])
    }

    /// By when a vector in the block of `inst` must be there, if it is to serve `site`.
    pub fn deadline_in(&self, inst: Inst, site: Site) -> Inst {
        let block = self.body.block_of(inst);
        if block == self.body.block_of(site.deadline) { site.deadline } else { self.body.terminator(block) }
    }
}
