//! What a load would read, as told by the accesses on each path that leads to it.
//!
//! From any point, the search leaps to the nearest access that tells, or else to the nearest join where the paths may
//! differ. There it goes on in each predecessor, with the address as it is written on that edge.

use std::rc::Rc;

use passlens_ir::{AtomicOrdering, Block, Body, Flags, HashMap, Inst, Op, Symbol, Value};
use smallvec::SmallVec;

use super::walk::{Walk, home_of};
use super::{AddressIndex, Read, Source, State, Time, Walker};
use crate::analysis::alias::{Region, fresh_memory};

pub enum Contents {
    /// The same on all paths.
    Known(Source),
    /// With what may have written the memory since an access that would have told.
    Unknown(Option<Inst>),
    Incoming(Paths),
}

pub struct Paths {
    /// The first dominates the access, and holds its value.
    pub joins: Vec<Join>,
    /// The one predecessor of a load's own block that does not know the value.
    pub missing: Option<Block>,
    /// As for [`Contents::Unknown`].
    pub writer: Option<Inst>,
}

/// A block where the memory's contents depend on the edge.
pub struct Join {
    pub block: Block,
    /// For each predecessor.
    pub incoming: SmallVec<[Incoming; 2]>,
    region: Rc<Region>,
}

#[derive(Clone, Copy)]
pub enum Incoming {
    Known(Source),
    /// An index into the joins.
    Join(usize),
    Missing,
}

/// Just before an access, or at the end of a block.
#[derive(Clone, Copy)]
struct Point {
    block: Block,
    time: Time,
    state: State,
}

enum Lead {
    Known(Source),
    /// Nothing more is to be learnt below the start of this block.
    Above(Block),
}

struct Search<'a> {
    memory: &'a Walker<'a>,
    index: &'a AddressIndex,
    body: &'a Body,
    read: Read,
    joins: Vec<Join>,
    join_at: HashMap<Block, usize>,
    /// What last kept the search from a source that dominates its point.
    writer: Option<Inst>,
}

impl Walker<'_> {
    /// What the memory of a load or store holds just before it runs.
    pub fn contents(&self, body: &Body, index: &AddressIndex, access: Inst) -> Contents {
        let data = &body[access];
        let ordering = data.access().map(|access| access.ordering).unwrap_or_default();
        let is_free = ordering <= AtomicOrdering::Unordered && !data.flags.contains(Flags::VOLATILE);
        let Some(mut region) = self.region(body, access).filter(|_| is_free) else { return Contents::Unknown(None) };
        let is_load = data.op == Op::Load;
        if !is_load && region.tags.tbaa.is_some() {
            region = Rc::new(Region::clone(&region).of_any_type());
        }
        let read = Read {
            ty: body.type_of(body.accessed_value(access)),
            is_atomic: ordering != AtomicOrdering::NotAtomic,
            is_invariant: data.metadata.has(Symbol::INVARIANT_LOAD),
        };
        self.budget.start_question();
        let (joins, join_at) = Default::default();
        let mut search = Search { memory: self, index, body, read, joins, join_at, writer: None };
        let block = body.block_of(access);
        let point = Point { block, time: self.ssa.time(access), state: self.ssa.state_before(body, access) };
        // In a loop's header, what follows the load may tell its next value.
        let looks_ahead = is_load && body.predecessors(block).iter().any(|&from| self.ssa.goes_back(from, block));
        let lead = search.look_up(point, &region, looks_ahead);
        let writer = search.writer;
        match lead.and_then(|lead| search.follow(lead, region)) {
            Some(Incoming::Known(source)) => Contents::Known(source),
            Some(_) => {
                let may_miss = is_load && search.joins[0].block == block;
                search.all_paths(may_miss, writer).map_or(Contents::Unknown(writer), Contents::Incoming)
            }
            None => Contents::Unknown(writer),
        }
    }
}

impl Search<'_> {
    /// `None` if some path to the point surely does not tell.
    fn look_up(&mut self, point: Point, region: &Region, looks_ahead: bool) -> Option<Lead> {
        let (memory, body, read) = (self.memory, self.body, self.read);
        let ssa = &memory.ssa;
        let mut walk = Walk::new(memory, body, region, if read.is_invariant { State::Entry } else { point.state });
        let mut earlier = self.index.before(body, &region.address, point.time);
        let nearest = loop {
            let Some(access) = earlier.next() else { break None };
            memory.budget.spend(1)?;
            if let Some(source) = memory.source_in(body, access, region, read) {
                break Some((access, source));
            }
        };
        if let Some((access, source)) = nearest {
            let dominates = ssa.dominators.dominates(body.block_of(access), point.block);
            match (walk.climb_to(ssa.time(access)), dominates) {
                (true, true) => return Some(Lead::Known(source)),
                (true, false) => return self.first_dominator_after(ssa.time(access), point.block).map(Lead::Above),
                (false, true) => self.writer = walk.writer,
                (false, false) => {}
            }
        }
        let home = home_of(ssa, body, region);
        if looks_ahead && self.can_leave(point.block, region) && walk.climb_to(ssa.start_time(point.block)) {
            return Some(Lead::Above(point.block));
        }
        let is_allocation =
            |&base: &Inst| fresh_memory(memory.aliases.module, memory.aliases.function, &body[base]).is_some();
        let allocation = region.address.base.as_inst().filter(|base| !read.is_invariant && is_allocation(base));
        let is_translated = self.can_leave(home, region);
        if nearest.is_none() && allocation.is_none() && !is_translated && !self.index.has_long_write(&region.address) {
            return None;
        }
        walk.climb_to(ssa.start_time(allocation.map_or(home, |allocation| body.block_of(allocation))));
        if let State::Def(def) = walk.state
            && let Some(source) = memory.source_in(body, def, region, read)
        {
            return Some(Lead::Known(source));
        }
        if let Some(allocation) = allocation.and_then(|_| walk.passed_base()) {
            return memory.source_in(body, allocation, region, read).map(Lead::Known);
        }
        match walk.state {
            state if ssa.time_of(state) <= ssa.start_time(home) => is_translated.then_some(Lead::Above(home)),
            State::Phi(block) => Some(Lead::Above(block)),
            _ => None,
        }
    }

    /// The highest dominator of `block` that starts after `time`.
    fn first_dominator_after(&self, time: Time, mut block: Block) -> Option<Block> {
        let ssa = &self.memory.ssa;
        while let Some(above) = ssa.dominators.immediate_dominator(block).filter(|&it| ssa.start_time(it) > time) {
            self.memory.budget.spend(1)?;
            block = above;
        }
        Some(block)
    }

    fn made_in(&self, block: Block, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.body.block_of(inst) == block)
    }

    /// Whether the address can be written in terms that hold before the block.
    fn can_leave(&self, block: Block, region: &Region) -> bool {
        let mut made_here = region.address.values().filter_map(|value| self.made_in(block, value));
        block != self.body.entry() && made_here.all(|inst| self.body[inst].op == Op::Phi)
    }

    /// The region as it is written on an edge.
    fn translate(&self, region: &Rc<Region>, from: Block, block: Block) -> Rc<Region> {
        let (memory, body) = (self.memory, self.body);
        let mut there = region.clone();
        if region.address.values().any(|value| self.made_in(block, value).is_some()) {
            let incoming = |value| self.made_in(block, value).and_then(|phi| body[phi].incoming_from(from));
            let address = region.address.mapped(memory.aliases.module, body, |value| incoming(value).unwrap_or(value));
            there = Rc::new(Region { address, size: region.size, tags: region.tags });
        }
        if region.tags.has_scopes() && memory.ssa.goes_back(from, block) && memory.ssa.may_renew_scopes(block) {
            there = Rc::new(Rc::unwrap_or_clone(there).in_any_scope());
        }
        there
    }

    fn look_up_edge(&mut self, from: Block, block: Block, region: &Rc<Region>) -> Option<(Lead, Rc<Region>)> {
        let (ssa, body) = (&self.memory.ssa, self.body);
        self.memory.budget.spend(1)?;
        if !ssa.dominators.is_reachable(from) {
            return Some((Lead::Known(Source::Constant(body.ctx.poison(self.read.ty), None)), region.clone()));
        }
        let there = self.translate(region, from, block);
        let point = Point { block: from, time: ssa.end_time(from), state: ssa.state_at_end(body, from) };
        Some((self.look_up(point, &there, false)?, there))
    }

    /// Goes on to a source or a join. A new join is left for later.
    fn follow(&mut self, mut lead: Lead, mut region: Rc<Region>) -> Option<Incoming> {
        let block = loop {
            match lead {
                Lead::Known(source) => return Some(Incoming::Known(source)),
                Lead::Above(block) => match *self.body.predecessors(block) {
                    [from] => (lead, region) = self.look_up_edge(from, block, &region)?,
                    _ => break block,
                },
            }
        };
        let index = *self.join_at.entry(block).or_insert(self.joins.len());
        let Some(Join { region: old, .. }) = self.joins.get(index) else {
            self.joins.push(Join { block, incoming: SmallVec::new(), region });
            return Some(Incoming::Join(index));
        };
        // A join has one address. Around a loop, there could be no end of them.
        let are_tags_weaker = old.tags == region.tags || !old.tags.has_scopes();
        (old.address.distance_from(&region.address) == Some(0) && are_tags_weaker).then_some(Incoming::Join(index))
    }

    fn follow_edge(&mut self, from: Block, join: usize) -> Option<Incoming> {
        let (block, region) = (self.joins[join].block, self.joins[join].region.clone());
        let (lead, there) = self.look_up_edge(from, block, &region)?;
        self.follow(lead, there)
    }

    /// Fills in the joins from `next` on, and those that they lead to.
    fn complete_joins(&mut self, mut next: usize) -> Option<()> {
        while let Some(join) = self.joins.get(next) {
            for &from in self.body.predecessors(join.block) {
                let incoming = self.follow_edge(from, next)?;
                self.joins[next].incoming.push(incoming);
            }
            next += 1;
        }
        Some(())
    }

    /// Goes on from the first join, of which one edge `may_miss` the value.
    #[inline(never)]
    fn all_paths(mut self, may_miss: bool, writer: Option<Inst>) -> Option<Paths> {
        let mut missing = None;
        for &from in self.body.predecessors(self.joins[0].block) {
            let settled = self.joins.len();
            let found = self.follow_edge(from, 0).filter(|_| self.complete_joins(settled).is_some());
            if found.is_none() {
                (may_miss && missing.replace(from).is_none()).then_some(())?;
                self.joins.drain(settled..).for_each(|join| _ = self.join_at.remove(&join.block));
            }
            self.joins[0].incoming.push(found.unwrap_or(Incoming::Missing));
        }
        let paths = Paths { joins: self.joins, missing, writer };
        let has_source = paths.sources().next().is_some();
        has_source.then_some(paths)
    }
}

impl Paths {
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        let edges = self.joins.iter().flat_map(|join| &join.incoming);
        edges.filter_map(|&edge| if let Incoming::Known(source) = edge { Some(source) } else { None })
    }
}
