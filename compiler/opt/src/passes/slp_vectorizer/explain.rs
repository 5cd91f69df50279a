//! Says why some scalars became a vector, or nearly did.

use passlens_ir::{Attr, Body, Inst, Op, Order, Origin, Value};

use super::Vectorizer;
use super::schedule::{Gathering, Obstacle};
use super::tally::Proposal;
use crate::analysis::alias::{is_identified, underlying_object};
use crate::{Cost, Log, Mark, Remedy, Rule, Verdict, Width};

#[derive(Clone, Copy)]
pub struct Account {
    lanes: u32,
    /// What the lanes are, in the plural.
    what: &'static str,
    scalar_cost: Cost,
    vector_cost: Cost,
    moving_cost: Cost,
    flushes: Option<Origin>,
    load_obstacle: Option<Obstacle>,
}

impl Account {
    pub fn new(proposal: &Proposal, lanes: usize, what: &'static str) -> Self {
        let Proposal { scalar_cost, vector_cost, moving_cost, flushes, load_obstacle, .. } = *proposal;
        Self { lanes: lanes as u32, what, scalar_cost, vector_cost, moving_cost, flushes, load_obstacle }
    }

    fn verdict(self, is_vectorized: bool, reason: &str) -> Verdict {
        let Self { lanes, what, scalar_cost, vector_cost, .. } = self;
        let (outcome, costs) = if is_vectorized { ("are vectorised", "costs") } else { ("stay scalar", "would cost") };
        let summary = format!(
            "These {lanes} {what} {outcome}. The vector code {costs} {vector_cost}, against {scalar_cost} for the scalar \
             code that it replaces.{reason}"
        );
        let scalar = Width { lanes: 1, cost: (scalar_cost + lanes / 2) / lanes, is_chosen: !is_vectorized };
        let widths = vec![scalar, Width { lanes, cost: vector_cost, is_chosen: is_vectorized }];
        Verdict { is_vectorized, summary, widths, ..Verdict::default() }
    }

    /// For a tree that pays: logs what becomes of it, and says whether to make it.
    pub fn decide(self, log: &mut Log, rule: &Rule, origin: Origin) -> bool {
        if let Some(arithmetic) = self.flushes {
            log.explained(origin, || self.flushing(arithmetic));
            return false;
        }
        let is_allowed = log.fire(rule, origin);
        if is_allowed {
            log.explained(origin, || self.verdict(true, ""));
        }
        is_allowed
    }

    pub fn flushing(self, arithmetic: Origin) -> Verdict {
        let reason = " But this CPU's vector instructions treat very small floats as zero, and its scalar ones do not.";
        self.for_fast_math(reason, "This could give another result for a subnormal number.", arithmetic)
    }

    fn for_fast_math(self, reason: &str, text: &str, origin: Origin) -> Verdict {
        let (culprits, remedies) = (vec![Mark { text: text.into(), origin }], vec![Remedy::FastMath(origin)]);
        Verdict { culprits, remedies, ..self.verdict(false, reason) }
    }

    pub fn too_costly(self, body: &Body) -> Verdict {
        let moving = format!(" Moving values into, out of and between lanes accounts for {}.", self.moving_cost);
        let moving = if self.moving_cost == 0 { "" } else { &moving };
        match self.load_obstacle.and_then(|obstacle| blame(body, obstacle)) {
            Some((culprits, cause)) => {
                let reason = format!("{moving} Some loads cannot become one, since between them stands {cause}.");
                Verdict { culprits, ..self.verdict(false, &reason) }
            }
            None => self.verdict(false, moving),
        }
    }

    pub fn in_fixed_order(self, links: Origin) -> Verdict {
        let reason = " But it would combine the terms in another order, and with floats that can change the result.";
        self.for_fast_math(reason, "This arithmetic must keep its order.", links)
    }
}

/// Marks the two instructions, and gives a phrase for the one that is in the way.
fn blame(body: &Body, obstacle: Obstacle) -> Option<(Vec<Mark>, String)> {
    let (access, other, danger) = match obstacle {
        Obstacle::Overlap { access, other } => (&body[access], &body[other], "may touch the same memory"),
        Obstacle::Exit { access, other } => (&body[access], &body[other], "may stop the program or leave the function"),
        Obstacle::Distance => return None,
    };
    let noun = if matches!(other.op, Op::Load | Op::Store | Op::Call | Op::Fence) { other.op.name() } else { "step" };
    let culprits = vec![
        Mark { text: format!("This {} would have to move.", access.op.name()), origin: access.origin },
        Mark { text: format!("This {noun} {danger}."), origin: other.origin },
    ];
    Some((culprits, format!("a {noun} that {danger}")))
}

impl Vectorizer<'_> {
    /// For stores that would pay, but cannot all wait for the last.
    pub(super) fn blocked(&self, body: &Body, account: Account, stores: &[Inst]) -> Verdict {
        // Explaining must not change what else is tried.
        let budget = self.budget.replace(usize::MAX);
        let mut obstacles = Vec::new();
        self.visit_obstacles(body, stores, Gathering::AtLast, &[], &mut |obstacle| {
            obstacles.push(obstacle);
            true
        });
        self.budget.set(budget);
        let Some((culprits, cause)) = obstacles.first().and_then(|&obstacle| blame(body, obstacle)) else {
            return account.verdict(false, " But the search for accesses between them was cut short.");
        };
        let reason = format!(" But they cannot happen together, since between them stands {cause}.");
        let parameters: Option<Vec<u32>> = obstacles.iter().map(|&it| self.parameter_to_restrict(body, it)).collect();
        let remedies = parameters.map(|mut parameters| {
            parameters.order();
            parameters.dedup();
            Remedy::Restrict(parameters)
        });
        Verdict { culprits, remedies: remedies.into_iter().collect(), ..account.verdict(false, &reason) }
    }

    /// The parameter on which `noalias` would remove an obstacle.
    fn parameter_to_restrict(&self, body: &Body, obstacle: Obstacle) -> Option<u32> {
        let Obstacle::Overlap { access, other } = obstacle else { return None };
        let object = |inst: Inst| {
            Some(underlying_object(self.module, body, body[inst].pointer().filter(|_| body[inst].is_simple_access())?))
        };
        let (ours, theirs) = (object(access)?, object(other)?);
        let is_named = |it| matches!(it, Value::Arg(_)) || is_identified(self.module, self.function, body, it);
        [(ours, theirs), (theirs, ours)].into_iter().find_map(|(object, other)| match object {
            Value::Arg(index) if object != other && is_named(other) => {
                Some(index).filter(|&index| !self.function.attrs.param(index as usize).has(Attr::NoAlias))
            }
            _ => None,
        })
    }
}
