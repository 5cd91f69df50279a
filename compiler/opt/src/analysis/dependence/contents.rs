//! What a load would read, as told by the accesses on each path that leads to it.

use passlens_ir::{AtomicOrdering, Block, Body, Const, Flags, IdMap, Inst, Op, Symbol, Type, Value};
use smallvec::SmallVec;

use super::{Cursor, Dependences, SEARCH_BUDGET, starts_lifetime};
use crate::analysis::alias::{
    Address, FreshMemory, Location, Region, Tags, fresh_memory, is_memset, is_transfer, is_volatile,
};
use crate::analysis::fold::{constant_memory, read_const};
use crate::transform::bytes::is_plain;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// What a load read or a store wrote, from this offset on.
    Access(Inst, u64),
    /// The byte of a `memset`.
    Fill(Inst),
    /// With the write that it comes from, unless the memory is fresh.
    Constant(Const, Option<Inst>),
}

impl Source {
    /// The access that reveals the contents.
    pub fn access(self) -> Option<Inst> {
        match self {
            Self::Access(access, _) | Self::Fill(access) => Some(access),
            Self::Constant(_, write) => write,
        }
    }
}

pub enum Contents {
    /// Decided within the block.
    Known(Source),
    /// This instruction may have written the memory, or the search gave up.
    Unknown(Option<Inst>),
    /// It depends on the path.
    Incoming(Paths),
}

/// The blocks where the search ended, and those that it went through.
#[derive(Default)]
pub struct Paths {
    pub known: Vec<(Block, Source)>,
    pub unknown: Vec<Block>,
    pub transparent: Vec<Block>,
}

/// The load in question, or a load in place of the store in question.
struct Read {
    ty: Type,
    is_atomic: bool,
    is_invariant: bool,
    budget: usize,
}

/// The blocks that a search has reached. Its tables serve one search after another.
#[derive(Default)]
pub(super) struct Frontier {
    /// Most blocks share the first.
    regions: Vec<Region>,
    queue: Vec<(Block, usize)>,
    region_of: IdMap<Block, Option<usize>>,
}

impl Frontier {
    fn restart(&mut self, region: Region) {
        self.queue.drain(..).for_each(|(block, _)| self.region_of[block] = None);
        self.regions.clear();
        self.regions.push(region);
    }
}

fn without_scopes(tags: Tags) -> Tags {
    Tags { tbaa: tags.tbaa, ..Tags::default() }
}

impl Dependences<'_> {
    /// What the memory of a load or store holds just before it runs.
    pub fn contents(&mut self, body: &Body, access: Inst, budget: usize) -> Contents {
        let module = self.aliases.module;
        let data = &body[access];
        let block = body.block_of(access);
        let ordering = data.access().map(|access| access.ordering).unwrap_or_default();
        let is_free = ordering <= AtomicOrdering::Unordered && !data.flags.contains(Flags::VOLATILE);
        let Some(location) = Location::of(module, body, data).filter(|_| is_free) else {
            return Contents::Unknown(None);
        };
        let mut read = Read {
            ty: body.type_of(body.accessed_value(access)),
            is_atomic: ordering != AtomicOrdering::NotAtomic,
            is_invariant: data.metadata.has(Symbol::INVARIANT_LOAD),
            budget: budget.min(SEARCH_BUDGET),
        };
        let region = if data.op == Op::Store { location.of_any_type() } else { location }.region(module, body);
        self.search_block(body, Cursor::At(access), &region, &mut read)
            .unwrap_or_else(|| self.search_paths(body, block, region, &mut read))
    }

    fn search_paths(&mut self, body: &Body, start: Block, region: Region, read: &mut Read) -> Contents {
        let mut frontier = std::mem::take(&mut self.frontier);
        frontier.restart(region);
        let mut paths = Paths::default();
        self.enter_predecessors(body, start, 0, &mut frontier, read);
        let mut next = 0;
        while let Some(&(block, region)) = frontier.queue.get(next) {
            next += 1;
            let found = match self.dominators.is_reachable(block) {
                true => self.search_block(body, Cursor::Edge(block), &frontier.regions[region], read),
                false => Some(Contents::Known(Source::Constant(body.ctx.poison(read.ty), None))),
            };
            match found {
                Some(Contents::Known(source)) => paths.known.push((block, source)),
                None if self.enter_predecessors(body, block, region, &mut frontier, read).is_some() => {
                    paths.transparent.push(block);
                }
                _ => paths.unknown.push(block),
            }
        }
        self.frontier = frontier;
        if paths.known.is_empty() { Contents::Unknown(None) } else { Contents::Incoming(paths) }
    }

    /// Queues all the predecessors or none, each with the address as it is written there. A block has only one.
    fn enter_predecessors(
        &self,
        body: &Body,
        block: Block,
        region: usize,
        frontier: &mut Frontier,
        read: &mut Read,
    ) -> Option<()> {
        let sources = body.predecessors(block);
        read.budget = read.budget.checked_sub(sources.len()).filter(|_| !sources.is_empty())?;
        let made_here = |value: Value| value.as_inst().filter(|&inst| body.block_of(inst) == block);
        let mut has_phi = false;
        for inst in frontier.regions[region].address.values().filter_map(made_here) {
            if body[inst].op != Op::Phi {
                return None;
            }
            has_phi = true;
        }
        let mut entered = SmallVec::<[_; 4]>::new();
        for &from in sources {
            let here = &frontier.regions[region];
            // Scopes may be declared anew in each iteration, so they say nothing about an earlier one.
            let goes_back = self.dominators.rank(from) >= self.dominators.rank(block);
            let tags = if goes_back { without_scopes(here.tags) } else { here.tags };
            let mut there = region;
            if has_phi || tags != here.tags {
                let incoming = |value| made_here(value).and_then(|phi| body[phi].incoming_from(from)).unwrap_or(value);
                let address = if has_phi {
                    here.address.mapped(self.aliases.module, body, incoming)
                } else {
                    here.address.clone()
                };
                there = frontier.regions.len();
                frontier.regions.push(Region { address, size: here.size, tags });
            }
            if let Some(old) = frontier.region_of[from].filter(|&old| old != there) {
                let [old, new] = [old, there].map(|region| &frontier.regions[region]);
                let are_tags_weaker = old.tags == new.tags || old.tags == without_scopes(old.tags);
                if old.address.distance_from(&new.address) != Some(0) || !are_tags_weaker {
                    return None;
                }
            }
            entered.push((from, there));
        }
        for (from, there) in entered {
            if frontier.region_of[from].is_none() {
                frontier.region_of[from] = Some(there);
                frontier.queue.push((from, there));
            }
        }
        Some(())
    }

    /// `None` if nothing in the rest of the block touches the region.
    fn search_block(&mut self, body: &Body, mut cursor: Cursor, region: &Region, read: &mut Read) -> Option<Contents> {
        while let Some(inst) = self.order.previous(body, cursor) {
            let Some(left) = read.budget.checked_sub(1) else { return Some(Contents::Unknown(None)) };
            read.budget = left;
            if let Some(source) = self.source_in(body, inst, region, read) {
                return Some(Contents::Known(source));
            }
            if !read.is_invariant && self.may_change(body, inst, region) {
                return Some(Contents::Unknown(Some(inst)));
            }
            cursor = Cursor::At(inst);
        }
        None
    }

    fn source_in(&self, body: &Body, inst: Inst, region: &Region, read: &Read) -> Option<Source> {
        let module = self.aliases.module;
        let data = &body[inst];
        if region.address.base == inst.into() || starts_lifetime(body, inst, region) {
            return match fresh_memory(module, self.aliases.function, data) {
                Some(FreshMemory::Zeroed) => is_plain(module, read.ty).then(|| module.ctx.zero(read.ty)),
                None if region.address.base == inst.into() => None,
                _ => Some(module.ctx.undef(read.ty)),
            }
            .map(|constant| Source::Constant(constant, None));
        }
        if matches!(data.op, Op::Load | Op::Store) {
            return self.source_in_access(body, inst, region, read);
        }
        if !is_memset(data) && !is_transfer(data) || is_volatile(data) || read.is_atomic {
            return None;
        }
        let offset = Location::of_argument(module, body, data, 0).region(module, body).offset_of(region)?;
        if is_memset(data) {
            return is_plain(module, read.ty).then_some(Source::Fill(inst));
        }
        let (constant, start) = constant_memory(module, data.operand(1).as_const()?)?;
        read_const(module, constant, offset.checked_add_signed(start)?, read.ty)
            .map(|constant| Source::Constant(constant, Some(inst)))
    }

    fn source_in_access(&self, body: &Body, inst: Inst, region: &Region, read: &Read) -> Option<Source> {
        let module = self.aliases.module;
        let data = &body[inst];
        let value = body.accessed_value(inst);
        let ty = body.type_of(value);
        let distance = region.address.distance_from(&Address::of(module, body, data.pointer()?))?;
        let ordering = data.access()?.ordering;
        let is_ordered_alike =
            ordering <= AtomicOrdering::Unordered && (!read.is_atomic || ordering != AtomicOrdering::NotAtomic);
        let offset = u64::try_from(distance).ok().filter(|_| is_ordered_alike)?;
        if ty == read.ty {
            return (offset == 0).then_some(Source::Access(inst, 0));
        }
        if let Some(constant) = value.as_const().and_then(|whole| read_const(module, whole, offset, read.ty)) {
            return Some(Source::Constant(constant, Some(inst)));
        }
        let bytes = |ty| {
            let size = is_plain(module, ty).then(|| module.layout.store_size(ty));
            size.filter(|&size| module.layout.size_in_bits(ty) == 8 * size)
        };
        let whole = bytes(ty)?;
        let part = bytes(read.ty)?;
        // One poison byte spoils all of a load, also the bytes that a narrower one would have read well.
        let spreads_poison = data.op == Op::Load
            && (part < whole || module.ctx.is_vector(read.ty))
            && !data.metadata.has(Symbol::NOUNDEF);
        (offset.checked_add(part)? <= whole && !spreads_poison).then_some(Source::Access(inst, offset))
    }
}
