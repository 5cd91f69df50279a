//! The conditions that hold at the point of a query: from branches that lead there, and from `llvm.assume`.
//!
//! They are found through the uses of the value that is asked about, so there is no table to keep up to date.

use passlens_ir::{Inst, Intrinsic, Op, Value};
use smallvec::SmallVec;

use super::Query;
use super::effects::always_continues;

/// How many uses of one value are searched.
const MAX_USES: usize = 24;
/// Conditions only count for values this close to the one that was asked about.
const MAX_DEPTH: u8 = 2;

pub type Facts = SmallVec<[(Value, bool); 4]>;

impl<'a> Query<'a> {
    pub(crate) fn some_users(self, value: Value) -> impl Iterator<Item = Inst> + use<'a> {
        self.body.uses(value).iter().take(MAX_USES).map(|used| used.user)
    }

    /// Tests of `value`, or of one simple operation on it, whose outcome is known here.
    pub fn facts_about(self, value: Value) -> Facts {
        let mut facts = Facts::new();
        if self.depth > MAX_DEPTH || self.point.is_none() && self.given.is_none() {
            return facts;
        }
        let mut note = |test: Inst| {
            if let Some(holds) = self.outcome_of(test.into()) {
                facts.push((test.into(), holds));
            }
        };
        for user in self.some_users(value) {
            let data = &self.body[user];
            match data.op {
                Op::ICmp | Op::FCmp => note(user),
                Op::Trunc | Op::Call if data.ty == passlens_ir::Type::I1 => note(user),
                Op::And | Op::Or | Op::Xor | Op::Add | Op::Shl | Op::LShr | Op::AShr | Op::Call
                    if self.depth < MAX_DEPTH =>
                {
                    let is_test = |&test: &Inst| matches!(self.body[test].op, Op::ICmp | Op::FCmp);
                    if data.op != Op::Call || data.intrinsic().is_some() {
                        self.some_users(user.into()).filter(is_test).for_each(&mut note);
                    }
                }
                _ => {}
            }
        }
        facts
    }

    /// What this very condition is known to be here, because it was branched on or assumed.
    pub fn outcome_of(self, condition: Value) -> Option<bool> {
        self.outcome_within(condition, 4)
    }

    fn outcome_within(self, condition: Value, levels: u8) -> Option<bool> {
        if let Some((given, holds)) = self.given
            && given == condition
        {
            return Some(holds);
        }
        self.some_users(condition).find_map(|user| {
            let data = &self.body[user];
            match data.op {
                Op::Br => self.taken_side(user),
                Op::Call => {
                    let assumed = data.intrinsic() == Some(Intrinsic::Assume) && data.operand(0) == condition;
                    (assumed && self.assumption_applies(user)).then_some(true)
                }
                Op::Xor if self.as_not(user.into()).is_some() => {
                    self.outcome_within(user.into(), levels.checked_sub(1)?).map(|holds| !holds)
                }
                Op::And | Op::Or | Op::Select => {
                    let decisive = self.logic_of(data)?.0 == Op::And;
                    self.outcome_within(user.into(), levels.checked_sub(1)?).filter(|&holds| holds == decisive)
                }
                _ => None,
            }
        })
    }

    fn taken_side(self, branch: Inst) -> Option<bool> {
        let (_, if_true, if_false) = self.body[branch].as_conditional_branch()?;
        let from = self.body.block_of(branch);
        let here = self.body.block_of(self.point?);
        let leads_here = |to| match self.dominators {
            Some(dominators) => dominators.dominates(to, here) && dominators.edge_dominates(self.body, from, to, here),
            None => to == here && self.body.single_predecessor(here) == Some(from),
        };
        [(if_true, true), (if_false, false)]
            .into_iter()
            .find(|&(to, _)| if_true != if_false && leads_here(to))
            .map(|(_, holds)| holds)
    }

    /// An assumption counts once it has run, or just before if nothing can stop it from running.
    pub(crate) fn assumption_applies(self, assume: Inst) -> bool {
        const LOOK_AHEAD: usize = 12;
        let Some(point) = self.point.filter(|&point| point != assume) else { return false };
        if self.is_available(assume.into(), point) {
            return true;
        }
        let ahead = std::iter::successors(Some(point), |&inst| self.body.next(inst)).take(LOOK_AHEAD);
        let mut certain = ahead.take_while(|&inst| always_continues(self.module, &self.body[inst]));
        certain.any(|inst| inst == assume) && !self.feeds(point, assume, 4)
    }

    /// An assumption must not simplify what it is computed from, or it would prove itself away.
    fn feeds(self, source: Inst, user: Inst, levels: u8) -> bool {
        let is_later =
            |inst: Inst| self.body.block_of(inst) == self.body.block_of(source) && self.body.comes_before(source, inst);
        self.body[user].operands().iter().filter_map(|operand| operand.as_inst()).any(|operand| {
            operand == source || is_later(operand) && (levels == 0 || self.feeds(source, operand, levels - 1))
        })
    }
}
