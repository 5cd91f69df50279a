//! Trees that end in the lanes of a vector or an aggregate, in phis, or in the two operands of one operation.

use passlens_ir::{Body, Inst, Op, Use, Value};

use super::explain::Account;
use super::seeds::float_pair;
use super::tree::Seed;
use super::{Vectorizer, widths};
use crate::{Log, Rule, Work};

pub const LANES: Rule = Rule::new("pack-lanes", "inserting f(a) and f(b) into a vector gives f(<a, b>)");
pub const GROUP: Rule = Rule::new("pack-values", "f(a) and f(b) are the lanes of f(<a, b>)");

/// A longer series of insertions is left as it is.
const MAX_INSERTS: usize = 64;

impl Vectorizer<'_> {
    pub(super) fn pack_build(&mut self, body: &mut Body, log: &mut Log, last: Inst) {
        if !self.is_live(body, last) {
            return;
        }
        let earlier = |&insert: &Inst| {
            let base = body[insert].operand(0);
            base.as_inst().filter(|&inst| body[inst].op == body[last].op && body.has_one_use(base))
        };
        let mut inserts: Vec<Inst> = std::iter::successors(Some(last), earlier).take(MAX_INSERTS).collect();
        inserts.reverse();
        if body[last].op == Op::InsertElement {
            self.pack_lanes(body, log, &inserts);
        } else {
            let members: Vec<Value> = inserts.iter().map(|&insert| body[insert].operand(1)).collect();
            self.pack_values(body, log, &members, last, "members of one aggregate");
        }
    }

    fn pack_lanes(&mut self, body: &mut Body, log: &mut Log, inserts: &[Inst]) -> Option<()> {
        let (base, last) = (body[inserts[0]].operand(0), *inserts.last()?);
        let ty = body[last].ty;
        let count = self.prices.shape(ty)?.lanes;
        let mut by_lane = vec![None; count as usize];
        for &insert in inserts {
            let lane = body.ctx.as_int(body[insert].operand(2))?.below(count)?;
            by_lane[lane as usize].replace(body[insert].operand(1)).is_none().then_some(())?;
        }
        // Constant lanes of the base fill the tree up.
        let filled = (0..)
            .zip(&by_lane)
            .map(|(lane, value)| value.or_else(|| Some(body.ctx.member(base.as_const()?, lane)?.into())));
        let whole = filled.collect::<Option<Vec<Value>>>().filter(|_| 2 * inserts.len() > count as usize);
        let is_whole = whole.is_some();
        let lanes = whole.unwrap_or_else(|| by_lane.iter().flatten().copied().collect());
        (lanes.len() > 1 && lanes.len().is_power_of_two()).then_some(())?;
        let absorbed: Vec<Use> = inserts.iter().map(|&user| Use { user, index: 1 }).collect();
        let seed = Seed { lanes: &lanes, deadline: last, absorbed: &absorbed, stores: &[], is_ordered: true };
        let mut proposal = self.propose(body, seed)?;
        let mut taken = 0..;
        let spread: Vec<i32> = by_lane.iter().map(|value| value.and_then(|_| taken.next()).unwrap_or(-1)).collect();
        let blend: Vec<i32> =
            (0..).zip(&spread).map(|(lane, &from)| if from < 0 { lane + count as i32 } else { lane }).collect();
        let needs_blend = !is_whole && !body.ctx.is_poison(base);
        for (mask, _) in [(&spread, !is_whole), (&blend, needs_blend)].into_iter().filter(|&(_, is_needed)| is_needed) {
            proposal.vector_cost += self.prices.work(ty, |shape| Work::Shuffle(shape, mask[..].into()));
        }
        proposal.scalar_cost += inserts.iter().map(|&insert| self.prices.inst(body, &body[insert])).sum::<u32>();
        let (origin, account) = (body[last].origin, Account::new(&proposal, lanes.len(), "lanes of one vector"));
        (proposal.gain() > 0 && account.decide(log, &LANES, origin)).then_some(())?;
        self.emit(body, proposal, &mut |body, mut vector| {
            let (base, nothing) = (body[inserts[0]].operand(0), body.ctx.poison(body.type_of(vector)));
            let mut builder = body.build_before(last);
            if !is_whole {
                vector = builder.shuffle(vector, nothing, &spread);
            }
            if needs_blend {
                vector = builder.shuffle(vector, base, &blend);
            }
            body.replace(last, vector);
            inserts.iter().for_each(|&insert| body.erase(insert));
        });
        Some(())
    }

    pub(super) fn pack_phis(&mut self, body: &mut Body, log: &mut Log, phis: &[Inst]) {
        let phis: Vec<Inst> = phis.iter().copied().filter(|&phi| self.is_live(body, phi)).collect();
        if let [first, _, ..] = phis[..] {
            let values: Vec<Value> = phis.into_iter().map(Value::from).collect();
            self.pack_values(body, log, &values, body.terminator(body.block_of(first)), "phis");
        }
    }

    pub(super) fn pack_pair(&mut self, body: &mut Body, log: &mut Log, user: Inst) {
        let pair = self.is_live(body, user).then(|| float_pair(body, &body[user])).flatten();
        if let Some(pair) = pair.filter(|pair| !self.fuses(body, user, pair[0])) {
            self.pack_values(body, log, &pair, user, "operands of one operation");
        }
    }

    /// Computes values in a vector, though their users will have to take them out again.
    fn pack_values(&mut self, body: &mut Body, log: &mut Log, values: &[Value], deadline: Inst, what: &'static str) {
        let element = body.type_of(values[0]);
        if body.ctx.is_vector(element) || values.iter().any(|&value| body.type_of(value) != element) {
            return;
        }
        for lanes in
            widths(self.register_lanes(element).min(values.len()), 2).flat_map(|width| values.chunks_exact(width))
        {
            let stands = |lane: &Value| lane.as_inst().is_some_and(|inst| body.contains(inst));
            if !lanes.iter().all(stands) || !body.contains(deadline) {
                continue;
            }
            let seed = Seed { lanes, deadline, absorbed: &[], stores: &[], is_ordered: false };
            let Some(proposal) = self.propose(body, seed).filter(|it| it.computes && it.gain() > 0) else { continue };
            let origin = body.def(lanes[0]).unwrap_or(&body[deadline]).origin;
            if proposal.flushes.is_none() && Account::new(&proposal, lanes.len(), what).decide(log, &GROUP, origin) {
                self.emit(body, proposal, &mut |_, _| {});
            }
        }
    }
}
