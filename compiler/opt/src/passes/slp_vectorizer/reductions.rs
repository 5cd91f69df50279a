//! Trees that end in a sum, a minimum or the like of all their lanes.

use passlens_ir::{
    ApFloat, Body, Builder, Flags, IndexMap, IndexSet, Inst, InstData, Intrinsic, Op, Order, Use, Value,
};

use super::explain::Account;
use super::seeds::{Family, MIN_LEAVES, family_of, inner_link, link_of};
use super::tally::Proposal;
use super::tree::Seed;
use super::{Vectorizer, widths};
use crate::analysis::reducer::reduction_of;
use crate::{Log, Rule, Work};

pub const RULE: Rule =
    Rule::new("pack-reduction", "f(a) + f(b) + f(c) + f(d) is the sum of the lanes of f(<a, b, c, d>)");

/// A longer chain is taken a piece at a time.
const MAX_LEAVES: usize = 256;

/// Links of one operation, which together compute the root from the leaves.
struct Chain {
    reduction: Intrinsic,
    /// The root first.
    links: Vec<Inst>,
    leaves: Vec<Use>,
}

fn value_at(body: &Body, used: Use) -> Value {
    body[used.user].operand(used.index as usize)
}

fn may_reorder(data: &InstData) -> bool {
    data.op == Op::Select || reduction_of(data).is_some()
}

impl Chain {
    /// Its links all allow another order, or else none does.
    fn ending_in(body: &Body, root: Inst) -> Option<Self> {
        let (reduction, _) = link_of(&body[root])?;
        let mut chain = Self { reduction, links: vec![root], leaves: Vec::new() };
        let uses = |user: Inst| {
            link_of(&body[user])
                .into_iter()
                .flat_map(move |(_, [a, b])| [b, a].map(|index| Use { user, index: index as u32 }))
        };
        let mut work: Vec<Use> = uses(root).collect();
        while let Some(used) = work.pop() {
            let inner = inner_link(body, used.user, value_at(body, used));
            match inner.filter(|&link| may_reorder(&body[link]) == may_reorder(&body[root])) {
                Some(link) if chain.links.len() + 1 < MAX_LEAVES => {
                    chain.links.push(link);
                    work.extend(uses(link));
                }
                _ => chain.leaves.push(used),
            }
        }
        Some(chain)
    }
}

impl Vectorizer<'_> {
    pub(super) fn pack_chain(&mut self, body: &mut Body, log: &mut Log, root: Inst) {
        let mut next = Some(root).filter(|&root| self.is_live(body, root) && self.prices.may_widen(&body[root]));
        let mut is_first = true;
        while let Some(chain) = next.take().and_then(|root| Chain::ending_in(body, root)) {
            let Some((proposal, leaves)) = self.best_part(body, &chain) else { return };
            let root = &body[chain.links[0]];
            let (origin, account) = (root.origin, Account::new(&proposal, leaves.len(), "terms of one reduction"));
            if proposal.gain() <= 0 {
                if is_first && may_reorder(root) {
                    log.explained(origin, || account.too_costly(body));
                }
            } else if !may_reorder(root) {
                let all = chain.links.iter().fold(origin, |all, &link| body.ctx.merge_origins(all, body[link].origin));
                log.explained(origin, || account.in_fixed_order(all));
            } else if account.decide(log, &RULE, origin) {
                self.reduce(body, &chain, proposal, &leaves, &mut next);
            }
            is_first = false;
        }
    }

    /// The like leaves that gain the most for each, or else the first that were tried.
    fn best_part(&self, body: &Body, chain: &Chain) -> Option<(Proposal, Vec<Use>)> {
        // Narrow values that are widened first fill several registers.
        let most = (4 * self.register_lanes(body[chain.links[0]].ty)).clamp(16, 64);
        let mut best: Option<(Proposal, Vec<Use>)> = None;
        for group in self.like_leaves(body, chain) {
            for width in widths(group.len().min(most), MIN_LEAVES) {
                for leaves in group.chunks_exact(width) {
                    let Some(proposal) = self.propose_reduction(body, chain, leaves) else { continue };
                    let gain = proposal.gain();
                    if best
                        .as_ref()
                        .is_none_or(|(old, lanes)| gain > 0 && gain * lanes.len() as i64 > old.gain() * width as i64)
                    {
                        best = Some((proposal, leaves.to_vec()));
                    }
                    if gain > 0 {
                        break;
                    }
                }
            }
            if best.as_ref().is_some_and(|(proposal, _)| proposal.gain() > 0) {
                break;
            }
        }
        best
    }

    fn propose_reduction(&self, body: &Body, chain: &Chain, leaves: &[Use]) -> Option<Proposal> {
        let root = chain.links[0];
        let lanes: Vec<Value> = leaves.iter().map(|&leaf| value_at(body, leaf)).collect();
        let seed = Seed { lanes: &lanes, deadline: root, absorbed: leaves, stores: &[], is_ordered: false };
        let mut proposal = self.propose(body, seed)?;
        let ty = body.ctx.vector_type(body[root].ty, lanes.len() as u32);
        proposal.vector_cost += self.prices.work(ty, |shape| Work::Reduce(chain.reduction, shape));
        if !self.prices.unit.keeps_result(self.function, body, root) {
            proposal.flushes.get_or_insert(body[root].origin);
        }
        let unfused = lanes[1..].iter().filter(|&&lane| !self.fuses(body, root, lane));
        proposal.scalar_cost += unfused.count() as u32 * self.prices.inst(body, &body[root]);
        Some(proposal)
    }

    /// Groups the leaves by their operation and the array that they read, and orders them by where they read it.
    fn like_leaves(&self, body: &Body, chain: &Chain) -> Vec<Vec<Use>> {
        let mut families = IndexSet::default();
        let mut groups = IndexMap::<_, Vec<(i64, Use)>>::default();
        for &leaf in chain.leaves.iter().filter(|_| self.spend(8)) {
            let value = value_at(body, leaf);
            let Some(data) = body.def(value).filter(|data| !is_byte_of_word(body, chain, data)) else { continue };
            let read = self.first_read(body, value, &mut families, 4);
            let kind = (data.op, data.intrinsic(), read.map(|(family, _)| family));
            groups.entry(kind).or_default().push((read.map_or(0, |(_, offset)| offset), leaf));
        }
        // Leaves that read from too many places may still be computed alike.
        let mut merged = IndexMap::<_, Vec<Use>>::default();
        for ((op, intrinsic, family), mut group) in groups {
            group.order_by_key(|&(offset, _)| offset);
            let kind = (op, intrinsic, family.filter(|_| group.len() >= MIN_LEAVES));
            merged.entry(kind).or_default().extend(group.into_iter().map(|(_, leaf)| leaf));
        }
        merged.into_values().collect()
    }

    /// Of the loads that a value is computed from, the one whose family was met first: its number and offset.
    fn first_read(
        &self,
        body: &Body,
        value: Value,
        families: &mut IndexSet<Family>,
        depth: u32,
    ) -> Option<(usize, i64)> {
        let data = body.def(value).filter(|data| data.op != Op::Phi)?;
        if data.op == Op::Load {
            let (family, offset) = family_of(self.module, body, value.as_inst()?);
            return Some((families.insert_full(family).0, offset));
        }
        let inputs = data.inputs().iter().take(if depth == 0 { 0 } else { 2 });
        inputs.filter_map(|&input| self.first_read(body, input, families, depth - 1)).min()
    }

    /// Reduces the `packed` leaves, and chains the others to that. `rest` gets the new root if there are any.
    fn reduce(&mut self, body: &mut Body, chain: &Chain, proposal: Proposal, packed: &[Use], rest: &mut Option<Inst>) {
        let (module, root) = (self.module, chain.links[0]);
        let flags = chain.links.iter().fold(Flags::FAST, |flags, &link| flags & body[link].flags);
        // A select hides poison in its second operand, which the other order would not.
        let hides_poison = chain.links.iter().any(|&link| body[link].op == Op::Select);
        let shown = |builder: &mut Builder, value| if hides_poison { builder.unary(Op::Freeze, value) } else { value };
        self.emit(body, proposal, &mut |body, vector| {
            let others = chain.leaves.iter().filter(|leaf| !packed.contains(leaf));
            let mut others: Vec<Value> = others.map(|&leaf| value_at(body, leaf)).collect();
            // Side by side, two reductions can become one.
            others.order_by_key(|&other| body.def(other).and_then(InstData::intrinsic) != Some(chain.reduction));
            let model = body[root].clone();
            let mut builder = body.build_before(root);
            let start =
                |number| Some(module.ctx.float(model.ty, ApFloat::from_f64(module.ctx.float_kind(model.ty)?, number)));
            let start = match chain.reduction {
                Intrinsic::ReduceFAdd => start(0.0),
                Intrinsic::ReduceFMul => start(1.0),
                _ => None,
            };
            let args: Vec<Value> = start.map(Value::from).into_iter().chain([shown(&mut builder, vector)]).collect();
            let mut total = builder.intrinsic(module, chain.reduction, model.ty, &args);
            builder.body.inst_mut(total).flags = flags;
            chain.links.iter().for_each(|&link| builder.body.merge_origin(total, builder.body[link].origin));
            for other in others {
                let operands = [total.into(), shown(&mut builder, other)];
                let op = match model.op {
                    Op::Select if chain.reduction == Intrinsic::ReduceAnd => Op::And,
                    Op::Select => Op::Or,
                    op => op,
                };
                total = match model.intrinsic() {
                    Some(intrinsic) => builder.intrinsic(module, intrinsic, model.ty, &operands),
                    None => builder.insert(InstData::new(op, model.ty, &operands)),
                };
                builder.body.inst_mut(total).flags = flags;
                *rest = Some(total);
            }
            body.replace(root, total);
            chain.links.iter().for_each(|&link| body.erase(link));
        });
    }
}

/// A part of an integer that is put together from its bytes, which is better loaded whole.
fn is_byte_of_word(body: &Body, chain: &Chain, leaf: &InstData) -> bool {
    let shifted = (leaf.op == Op::Shl && leaf.operand(1).is_const()).then(|| body.def_if(leaf.operand(0), Op::ZExt));
    chain.reduction == Intrinsic::ReduceOr
        && shifted.flatten().is_some_and(|byte| body.def_if(byte.operand(0), Op::Load).is_some())
}
