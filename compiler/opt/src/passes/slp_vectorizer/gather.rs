//! The leaves of a tree: lanes that are loaded, taken from other vectors, constant, or inserted one by one.

use passlens_ir::{Const, InstData, Op, Type, Value};

use super::tree::{NodeId, Site, Tree};
use crate::Work;
use crate::analysis::prices::like_lane;

/// A vector that holds some of the lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Planned(NodeId),
    Existing(Value),
}

/// A vector, and for each lane of the result the lane that it gives, or -1.
type Part = (NodeId, Vec<i32>);

impl Tree<'_> {
    pub fn extracted_from(&self, value: Value) -> Option<(Value, u32)> {
        let is_priced = |vector| self.shared.prices.shape(self.body.type_of(vector)).is_some();
        self.query().as_extracted_lane(value).filter(|&(vector, _)| is_priced(vector))
    }

    fn holder(&self, value: Value, site: Site) -> Option<(Holder, u32)> {
        let inst = value.as_inst()?;
        let home = self.homes.get(&inst).filter(|&&(node, _)| self.is_ready(node, site.deadline));
        let twin = || {
            let &(vector, lane) = self.shared.twins.get(&inst).filter(|&&(vector, _)| self.body.contains(vector))?;
            Some((Value::from(vector), lane)).filter(|_| self.is_value_ready(vector.into(), site.deadline))
        };
        let existing =
            || self.extracted_from(value).or_else(twin).map(|(vector, lane)| (Holder::Existing(vector), lane));
        home.map(|&(node, lane)| (Holder::Planned(node), lane)).or_else(existing).filter(|_| inst != self.seed.deadline)
    }

    pub fn are_in_one_vector(&self, lanes: &[Value], site: Site) -> bool {
        let holder = |&lane: &Value| self.holder(lane, site).map(|(holder, _)| holder);
        holder(&lanes[0]).is_some_and(|first| lanes.iter().all(|lane| holder(lane) == Some(first)))
    }

    /// What it costs at most to take the lanes as they are.
    pub fn insertion_cost(&self, lanes: &[Value], element: Type) -> i64 {
        let ty = self.vector_type(element, lanes.len());
        let inserted = (0..).zip(lanes).filter(|(_, lane)| !lane.is_const());
        inserted
            .map(|(lane, _)| {
                i64::from(self.shared.prices.work(ty, |shape| Work::Insert(shape, like_lane(shape, lane))))
            })
            .sum()
    }

    fn constant_lane(&self, value: Value, element: Type) -> Option<Const> {
        let ctx = &self.body.ctx;
        let constant = value.as_const().filter(|_| self.query().is_immediate(value))?;
        match (ctx.as_int(constant), ctx.int_bits(element)) {
            _ if ctx.const_type(constant) == element => Some(constant),
            (Some(int), Some(bits)) => Some(ctx.big_int(element, int.zext_or_trunc(bits))),
            _ => Some(ctx.undef(element)),
        }
    }

    pub fn gather(&mut self, lanes: &[Value], element: Type, site: Site) -> NodeId {
        let ctx = &self.body.ctx;
        let ty = self.vector_type(element, lanes.len());
        let mut parts = self.held_parts(lanes, element, site);
        let mut constants = vec![ctx.poison(element); lanes.len()];
        let mut loose = Vec::new();
        for (lane, &value) in lanes.iter().enumerate().filter(|&(lane, _)| parts.iter().all(|part| part.1[lane] < 0)) {
            match self.constant_lane(value, element) {
                Some(constant) => constants[lane] = constant,
                None => loose.push((lane, value)),
            }
        }
        if loose.len() > 1 && loose.iter().all(|&(_, value)| value == loose[0].1) {
            let nothing = self.given(ctx.poison(ty));
            let mut mask = vec![-1; lanes.len()];
            loose.iter().for_each(|&(lane, _)| mask[lane] = 0);
            parts.push((self.insert(nothing, loose[0].1, 0, site), mask));
            loose.clear();
        }
        let mask = (0..).zip(&constants).map(|(lane, &it)| if ctx.is_poison(it) { -1 } else { lane }).collect();
        let constants = ctx.aggregate(ty, constants);
        if parts.is_empty() || !ctx.is_poison(constants) {
            parts.push((self.given(constants), mask));
        }
        let (node, mask) = parts.into_iter().reduce(|a, b| self.merge(a, b, site)).expect("a part");
        let start = self.shuffle(node, None, &mask, site.earliest);
        loose.into_iter().fold(start, |vector, (lane, value)| self.insert(vector, value, lane, site))
    }

    fn held_parts(&mut self, lanes: &[Value], element: Type, site: Site) -> Vec<Part> {
        let loaded = if self.are_in_one_vector(lanes, site) { Vec::new() } else { self.load_lanes(lanes, site) };
        let mut holders: Vec<(Holder, Vec<i32>)> = Vec::new();
        for (lane, &value) in lanes.iter().enumerate() {
            let loaded = loaded.get(lane).copied().flatten().map(|(node, from)| (Holder::Planned(node), from));
            let Some((holder, from)) = loaded.or_else(|| self.holder(value, site)) else { continue };
            let index = holders.iter().position(|it| it.0 == holder).unwrap_or(holders.len());
            holders.resize(holders.len().max(index + 1), (holder, vec![-1; lanes.len()]));
            holders[index].1[lane] = from as i32;
        }
        let mut parts = Vec::new();
        for (holder, mask) in holders {
            let node = match holder {
                Holder::Planned(node) => node,
                Holder::Existing(vector) => {
                    let node = self.given(vector);
                    let taken = lanes.iter().zip(&mask).filter(|&(_, &from)| from >= 0);
                    taken.filter_map(|(lane, _)| lane.as_inst()).for_each(|scalar| self.cover(scalar, node, None));
                    node
                }
            };
            let is_permutation = (0..mask.len() as i32).all(|lane| mask.contains(&lane));
            if is_permutation && !mask.is_sorted() && mask.len() == self.seed.lanes.len() {
                self.better_order.get_or_insert_with(|| mask.clone());
            }
            parts.push((self.resized(node, element, site.earliest), mask));
        }
        parts
    }

    fn merge(&mut self, mut first: Part, mut second: Part, site: Site) -> Part {
        let in_place = |mask: &[i32]| (0..).zip(mask).map(|(lane, &from)| if from < 0 { -1 } else { lane }).collect();
        if self.ty(first.0) != self.ty(second.0) {
            for part in [&mut first, &mut second] {
                if self.width(part.0) != part.1.len() {
                    *part = (self.shuffle(part.0, None, &part.1, site.earliest), in_place(&part.1));
                }
            }
        }
        let width = self.width(first.0) as i32;
        let mask: Vec<i32> = first.1.iter().zip(&second.1).map(|(&a, &b)| if b < 0 { a } else { b + width }).collect();
        (self.shuffle(first.0, Some(second.0), &mask, site.earliest), in_place(&mask))
    }

    fn insert(&mut self, vector: NodeId, scalar: Value, lane: usize, site: Site) -> NodeId {
        let (ctx, ty) = (&self.body.ctx, self.ty(vector));
        let whole = self.given(scalar);
        let scalar = self.resized(whole, ctx.scalar_type(ty), site.earliest);
        let lane = self.given(ctx.int(Type::I64, lane as i64));
        self.add(InstData::new(Op::InsertElement, ty, &[]), &[vector, scalar, lane], site.earliest)
    }
}
