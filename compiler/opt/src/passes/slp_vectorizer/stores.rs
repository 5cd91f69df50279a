//! Trees that end in stores to consecutive addresses.

use passlens_ir::{Body, Inst, Op, Origin, Value};

use super::explain::Account;
use super::schedule::Gathering;
use super::tally::Proposal;
use super::tree::Seed;
use super::{Vectorizer, widths};
use crate::{Log, Rule, Verdict};

pub const RULE: Rule = Rule::new("pack-stores", "p[0] = f(a); p[1] = f(b) is one store of f(<a, b>)");

/// The code generator merges stores that are narrower together.
const MIN_BYTES: u64 = 4;

impl Vectorizer<'_> {
    pub(super) fn pack_stores(&mut self, body: &mut Body, log: &mut Log, run: &[Inst]) {
        if !self.is_live(body, run[0]) {
            return;
        }
        let element = body.type_of(body[run[0]].operand(0));
        let least = (MIN_BYTES / self.module.layout.store_size(element)).max(2) as usize;
        let mut near_miss = None;
        for width in widths(self.register_lanes(element).min(run.len()), least) {
            for stores in run.windows(width) {
                if stores.iter().all(|&store| body.contains(store)) && self.spend(width) {
                    let missed = self.try_stores(body, log, stores, near_miss.is_none());
                    near_miss = near_miss.or(missed);
                }
            }
        }
        if let Some((origin, verdict)) = near_miss.filter(|_| run.iter().all(|&store| body.contains(store))) {
            log.explained(origin, || verdict);
        }
    }

    fn propose_stores(&self, body: &Body, stores: &[Inst]) -> Option<Proposal> {
        let lanes: Vec<Value> = stores.iter().map(|&store| body[store].operand(0)).collect();
        if are_pieces_of_one_integer(body, &lanes) {
            return None;
        }
        let (_, deadline) = self.timeline.span(body, stores);
        self.propose(body, Seed { lanes: &lanes, deadline, absorbed: &[], stores, is_ordered: true })
    }

    /// Gives the account of a near miss, if one is wanted.
    fn try_stores(
        &mut self,
        body: &mut Body,
        log: &mut Log,
        stores: &[Inst],
        wants_account: bool,
    ) -> Option<(Origin, Verdict)> {
        let proposal = self.propose_stores(body, stores)?;
        let origin = body[stores[0]].origin;
        let account = Account::new(&proposal, stores.len(), "stores to neighbouring addresses");
        let explains = wants_account && log.wants_verdicts();
        if proposal.gain() <= 0 {
            return (explains && (proposal.computes || proposal.load_obstacle.is_some()))
                .then(|| (origin, account.too_costly(body)));
        }
        if self.obstacle(body, stores, Gathering::AtLast, &[]).is_some() {
            return explains.then(|| (origin, self.blocked(body, account, stores)));
        }
        if let Some(arithmetic) = proposal.flushes {
            return explains.then(|| (origin, account.flushing(arithmetic)));
        }
        let gain_of = |half| self.propose_stores(body, half).map_or(0, |it| it.gain().max(0));
        let may_split = stores.len() >= 4 && proposal.moving_cost > 0;
        let halves_gain_more = may_split && stores.chunks(stores.len() / 2).map(gain_of).sum::<i64>() > proposal.gain();
        if !halves_gain_more && account.decide(log, &RULE, origin) {
            self.emit(body, proposal, &mut |_, _| {});
        }
        None
    }
}

/// The code generator stores that integer whole.
fn are_pieces_of_one_integer(body: &Body, lanes: &[Value]) -> bool {
    let whole = |&lane: &Value| {
        let shifted = body.def_if(lane, Op::Trunc)?.operand(0);
        Some(
            body.def_if(shifted, Op::LShr)
                .filter(|shift| shift.operand(1).is_const())
                .map_or(shifted, |it| it.operand(0)),
        )
    };
    lanes[0] != lanes[1] && whole(&lanes[0]).is_some_and(|first| lanes.iter().all(|lane| whole(lane) == Some(first)))
}
