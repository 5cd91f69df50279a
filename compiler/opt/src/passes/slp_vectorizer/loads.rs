//! Vector loads for lanes that come from neighbouring addresses, in any order.

use std::cell::RefCell;

use passlens_ir::{Block, Extra, HashMap, IdSet, IndexMap, Inst, InstData, Op, Order, Type, Value};

use super::schedule::Gathering;
use super::seeds::{Family, family_of, fills_lane};
use super::tree::{NodeId, Site, Tree};
use super::widths;

/// A block's loads by their address. Each block is read when it is first asked about.
#[derive(Default)]
pub struct LoadIndex {
    read: RefCell<IdSet<Block>>,
    loads: RefCell<HashMap<(Block, Family, i64), Inst>>,
}

impl Tree<'_> {
    fn as_load(&self, value: Value) -> Option<Inst> {
        let data = self.body.def_if(value, Op::Load)?;
        value
            .as_inst()
            .filter(|_| data.is_simple_access() && fills_lane(self.shared.module, self.shared.prices, data.ty))
    }

    /// How many elements after `low` the load `high` reads.
    pub fn loads_apart(&self, low: Value, high: Value) -> Option<i64> {
        let place = |value| Some(family_of(self.shared.module, self.body, self.as_load(value)?));
        let ((family, from), (other, to)) = (place(low)?, place(high)?);
        (family == other).then(|| to.wrapping_sub(from) / self.shared.module.layout.store_size(family.1) as i64)
    }

    /// Loads as many of the lanes as it can in twos or more, and says in which vector and where each then is.
    pub fn load_lanes(&mut self, lanes: &[Value], site: Site) -> Vec<Option<(NodeId, u32)>> {
        let (module, body) = (self.shared.module, self.body);
        let mut families = IndexMap::<_, Vec<(i64, Inst)>>::default();
        for load in lanes.iter().filter_map(|&lane| self.as_load(lane)) {
            let (family, offset) = family_of(module, body, load);
            families.entry((body.block_of(load), family)).or_default().push((offset, load));
        }
        let mut found = vec![None; lanes.len()];
        for ((block, family), mut wanted) in families {
            wanted.order();
            wanted.dedup();
            let mut rest = &wanted[..];
            while rest.len() > 1 {
                let Some((node, window)) = self.first_window(block, &family, rest, lanes.len(), site) else {
                    rest = &rest[1..];
                    continue;
                };
                for (lane, place) in lanes.iter().zip(&mut found) {
                    let position = window.iter().position(|&load| *lane == load.into());
                    *place = position.map(|position| (node, position as u32)).or(*place);
                }
                rest = &rest[rest.iter().take_while(|it| window.contains(&it.1)).count().max(1)..];
            }
        }
        found
    }

    /// A load of the first of `wanted`, which ascend, and of as many of the others as can be.
    fn first_window(
        &mut self,
        block: Block,
        family: &Family,
        wanted: &[(i64, Inst)],
        lanes: usize,
        site: Site,
    ) -> Option<(NodeId, Vec<Inst>)> {
        let size = self.shared.module.layout.store_size(family.1);
        let lowest = wanted[0].0;
        let within = |width: usize| wanted.iter().take_while(|it| it.0.abs_diff(lowest) < width as u64 * size).count();
        let most = self.shared.register_lanes(family.1).clamp(lanes, 4 * lanes);
        // A window is no wider than it must be for the loads that it holds.
        widths(most, 2).filter(|&width| within(width) > within(width / 2)).find_map(|width| {
            let slack = width as u64 - 1 - wanted[within(width) - 1].0.abs_diff(lowest) / size;
            let load_at = |lane: i64| {
                let offset = lowest.checked_add(lane * size as i64)?;
                let own = wanted.iter().find(|it| it.0 == offset).map(|it| it.1);
                own.or_else(|| self.other_load(block, family, offset))
            };
            // Of the places that it could have, the lowest is the most likely to serve other lanes too.
            let from = |start: i64| (start..start + width as i64).map(load_at).collect::<Option<Vec<Inst>>>();
            let window = (-(slack as i64)..=0).find_map(from).filter(|_| self.shared.spend(width))?;
            Some((self.load_window(&window, site)?, window))
        })
    }

    /// A vector load may cover a gap only where the program reads that too.
    fn other_load(&self, block: Block, family: &Family, offset: i64) -> Option<Inst> {
        let (module, body, index) = (self.shared.module, self.body, &self.shared.loads);
        let mut loads = index.loads.borrow_mut();
        if index.read.borrow_mut().insert(block) {
            for load in body.insts(block).filter_map(|inst| self.as_load(inst.into())) {
                let (family, offset) = family_of(module, body, load);
                loads.entry((block, family, offset)).or_insert(load);
            }
        }
        loads.get(&(block, family.clone(), offset)).copied().filter(|&load| body.contains(load))
    }

    /// One load in place of `window`, whose addresses ascend without a gap.
    fn load_window(&mut self, window: &[Inst], site: Site) -> Option<NodeId> {
        let (shared, body) = (self.shared, self.body);
        let element = body[window[0]].ty;
        let key = (window.iter().map(|&load| load.into()).collect(), element);
        if let Some(&node) = self.known.get(&key).filter(|&&node| self.is_ready(node, site.deadline)) {
            return Some(node);
        }
        let (first, last) = shared.timeline.span(body, window);
        // The stores of the seed answer for the loads that they pass.
        let precedes_stores =
            body.block_of(last) == body.block_of(self.seed.deadline) && self.reaches(last, self.seed.deadline);
        let ignored = if precedes_stores { self.seed.stores } else { &[] };
        let obstacle = shared.obstacle(body, window, Gathering::AtFirst, ignored);
        if obstacle.is_some() && shared.obstacle(body, window, Gathering::AtLast, ignored).is_some() {
            self.load_obstacle = self.load_obstacle.or(obstacle);
            return None;
        }
        let anchor =
            Some(if obstacle.is_none() { first } else { last }).filter(|&it| self.reaches(it, site.deadline))?;
        let lowest = &body[window[0]];
        let address = if self.is_value_ready(lowest.operand(0), anchor) {
            self.given(lowest.operand(0))
        } else {
            let pointer = body[anchor].operand(0);
            let lane = window.iter().position(|&load| load == anchor)? as i64;
            let (ty, layout) = (body.type_of(pointer), &shared.module.layout);
            let back = body.ctx.int(layout.index_type(ty), -lane * layout.store_size(element) as i64);
            let operands = [self.given(pointer), self.given(back)];
            self.add(InstData::new(Op::GetElementPtr, ty, &[]).with_extra(Extra::Gep(Type::I8)), &operands, anchor)
        };
        let data =
            InstData::new(Op::Load, self.vector_type(element, window.len()), &[]).with_extra(lowest.extra.clone());
        let node = self.add(data, &[address], anchor);
        self.planned_mut(node).accesses = window.to_vec();
        window.iter().enumerate().for_each(|(lane, &load)| self.cover(load, node, Some(lane)));
        self.known.insert(key, node);
        Some(node)
    }
}
