//! One walk over a function, for the places where a tree could start.

use passlens_ir::{Body, IndexMap, Inst, InstData, Intrinsic, Module, Op, Order, Type, Value};

use crate::analysis::alias::Address;
use crate::analysis::prices::Prices;
use crate::analysis::reducer::reduction_ignoring_flags;

/// A reduction of fewer values gains nothing.
pub const MIN_LEAVES: usize = 4;
/// Phis with more edges stay scalar.
pub const MAX_EDGES: usize = 8;

#[derive(Default)]
pub struct Seeds {
    /// Stores to consecutive addresses, the lowest first.
    pub runs: Vec<Vec<Inst>>,
    /// The last `insertelement` or `insertvalue` of each series.
    pub builds: Vec<Inst>,
    /// The roots of sums and the like.
    pub chains: Vec<Inst>,
    /// Phis of one block that receive like values.
    pub phis: Vec<Vec<Inst>>,
    /// Operations on two floats that are computed alike.
    pub pairs: Vec<Inst>,
}

impl Seeds {
    pub fn find(module: &Module, body: &Body, prices: Prices) -> Self {
        let mut seeds = Self::default();
        let (mut stores, mut phis) = (Vec::new(), Vec::new());
        let is_lane = |ty| !body.ctx.is_vector(ty) && prices.shape(ty).is_some();
        for block in body.blocks() {
            for inst in body.insts(block) {
                let data = &body[inst];
                match data.op {
                    Op::Store if data.is_simple_access() => stores.push(inst),
                    Op::Phi if data.operands().len() <= MAX_EDGES => phis.push(inst),
                    Op::InsertElement | Op::InsertValue if ends_build(body, inst) => seeds.builds.push(inst),
                    _ if is_long_chain(body, inst) && is_lane(data.ty) => seeds.chains.push(inst),
                    _ => {}
                }
                if float_pair(body, data).is_some() {
                    seeds.pairs.push(inst);
                }
            }
            if stores.len() > 1 {
                stores.retain(|&store| fills_lane(module, prices, body.type_of(body[store].operand(0))));
                seeds.add_runs(module, body, &stores);
            }
            if phis.len() > 1 {
                phis.retain(|&phi| is_lane(body[phi].ty));
                seeds.add_phis(body, &phis);
            }
            stores.clear();
            phis.clear();
        }
        seeds
    }

    pub fn is_empty(&self) -> bool {
        self.runs.len() + self.builds.len() + self.chains.len() + self.phis.len() + self.pairs.len() == 0
    }

    fn add_runs(&mut self, module: &Module, body: &Body, stores: &[Inst]) {
        let mut families = IndexMap::<_, Vec<IndexMap<i64, Inst>>>::default();
        for &store in stores {
            let (family, offset) = family_of(module, body, store);
            let rounds = families.entry(family).or_default();
            // A second store to one address begins another round.
            if rounds.last().is_none_or(|round| round.contains_key(&offset)) {
                rounds.push(IndexMap::default());
            }
            rounds.last_mut().expect("a round").insert(offset, store);
        }
        for ((_, ty), rounds) in families {
            let size = module.layout.store_size(ty) as i64;
            for round in rounds.into_iter().filter(|round| round.len() > 1) {
                let mut round: Vec<(i64, Inst)> = round.into_iter().collect();
                round.order();
                let runs = round.chunk_by(|low, high| low.0.checked_add(size) == Some(high.0));
                self.runs.extend(runs.filter(|run| run.len() > 1).map(|run| run.iter().map(|it| it.1).collect()));
            }
        }
    }

    fn add_phis(&mut self, body: &Body, phis: &[Inst]) {
        let mut groups = IndexMap::<_, Vec<Inst>>::default();
        for &phi in phis {
            let sources = body[phi].operands().iter().filter_map(|&value| body.def(value));
            let computed = sources.filter(|data| data.op.is_binary() || data.intrinsic().is_some());
            if let Some(kind) = computed.map(|data| (data.intrinsic(), data.op)).max() {
                groups.entry((body[phi].ty, kind)).or_default().push(phi);
            }
        }
        // Two integers are nearly always counters.
        let groups =
            groups.into_iter().filter(|((ty, _), phis)| phis.len() >= if body.ctx.is_float(*ty) { 2 } else { 4 });
        self.phis.extend(groups.map(|(_, phis)| phis));
    }
}

/// Accesses of one family are of one type, and a constant number of bytes apart.
pub type Family = (Address, Type);

/// The family of a load or store, and its offset within that.
pub fn family_of(module: &Module, body: &Body, access: Inst) -> (Family, i64) {
    let address = Address::of(module, body, body[access].pointer().expect("a load or a store"));
    let offset = address.offset;
    ((address.without_offset(), body.type_of(body.accessed_value(access))), offset)
}

/// Whether an array of these lies in memory as a vector does.
pub fn fills_lane(module: &Module, prices: Prices, ty: Type) -> bool {
    let bits = prices.shape(ty).filter(|_| !module.ctx.is_vector(ty)).map(|shape| u64::from(shape.bits()));
    bits.is_some_and(|bits| bits == 8 * module.layout.store_size(ty))
}

fn ends_build(body: &Body, inst: Inst) -> bool {
    let data = &body[inst];
    let is_continued = matches!(body.uses(inst), [used] if used.index == 0 && body[used.user].op == data.op);
    let is_computed = |data: &InstData| {
        body.def(data.operand(1)).is_some_and(|lane| data.op == Op::InsertElement || lane.op != Op::ExtractValue)
    };
    !is_continued && is_computed(data) && body.def_if(data.operand(0), data.op).is_some()
}

/// The reduction that an instruction could be a link of, and the positions of its two operands.
pub fn link_of(data: &InstData) -> Option<(Intrinsic, [usize; 2])> {
    match data.op {
        Op::Select if data.operand(2) == Value::FALSE => Some((Intrinsic::ReduceAnd, [0, 1])),
        Op::Select if data.operand(1) == Value::TRUE => Some((Intrinsic::ReduceOr, [0, 2])),
        _ => Some((reduction_ignoring_flags(data)?, [0, 1])),
    }
}

/// The link that computes `value` for `user` alone.
pub fn inner_link(body: &Body, user: Inst, value: Value) -> Option<Inst> {
    let inst = value.as_inst().filter(|&inst| body.has_one_use(inst) && body.block_of(inst) == body.block_of(user))?;
    (link_of(&body[inst])?.0 == link_of(&body[user])?.0).then_some(inst)
}

fn is_long_chain(body: &Body, root: Inst) -> bool {
    if link_of(&body[root]).is_none() {
        return false;
    }
    let below = |link: Inst| body[link].inputs().iter().filter_map(move |&value| inner_link(body, link, value));
    let has_three_links = below(root).enumerate().any(|(index, link)| index > 0 || below(link).next().is_some());
    has_three_links && !body.users(root).take(1).any(|user| inner_link(body, user, root.into()).is_some())
}

/// The two operands of an operation on floats, if nothing else needs them and they come from like operations.
pub fn float_pair(body: &Body, data: &InstData) -> Option<[Value; 2]> {
    if !data.op.is_float_binary() && data.op != Op::FCmp {
        return None;
    }
    let pair = [data.operand(0), data.operand(1)];
    let [a, b] = pair.map(|value| body.def(value).filter(|_| body.has_one_use(value)));
    let (a, b) = (a?, b?);
    let are_alike =
        a.op.is_float_binary() && b.op.is_float_binary() || a.intrinsic().is_some() && a.callee() == b.callee();
    (are_alike && !body.ctx.is_vector(a.ty)).then_some(pair)
}
