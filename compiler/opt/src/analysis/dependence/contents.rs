//! What a load would read, as told by the accesses on each path that leads to it.

use passlens_ir::{AtomicOrdering, Block, Body, Const, Flags, HashMap, Inst, Op, Symbol, Type, Value};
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

impl Dependences<'_> {
    /// What the memory of a load or store holds just before it runs.
    pub fn contents(&mut self, body: &Body, access: Inst, budget: usize) -> Contents {
        let (module, data, block) = (self.aliases.module, &body[access], body.block_of(access));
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
        let mut paths = Paths::default();
        let (mut regions, mut work) = (HashMap::default(), Vec::new());
        if self.enter_predecessors(body, start, &region, (&mut regions, &mut work), read).is_none() {
            return Contents::Unknown(None);
        }
        let mut next = 0;
        while let Some(&block) = work.get(next) {
            next += 1;
            let region = regions[&block].clone();
            let found = match self.dominators.is_reachable(block) {
                true => self.search_block(body, Cursor::Edge(block), &region, read),
                false => Some(Contents::Known(Source::Constant(body.ctx.poison(read.ty), None))),
            };
            match found {
                Some(Contents::Known(source)) => paths.known.push((block, source)),
                None if self.enter_predecessors(body, block, &region, (&mut regions, &mut work), read).is_some() => {
                    paths.transparent.push(block);
                }
                _ => paths.unknown.push(block),
            }
        }
        if paths.known.is_empty() { Contents::Unknown(None) } else { Contents::Incoming(paths) }
    }

    /// Queues the predecessors, each with the address as it would be written there. A block can have only one.
    fn enter_predecessors(
        &self,
        body: &Body,
        block: Block,
        region: &Region,
        (regions, work): (&mut HashMap<Block, Region>, &mut Vec<Block>),
        read: &mut Read,
    ) -> Option<()> {
        let sources = body.predecessors(block);
        read.budget = read.budget.checked_sub(sources.len()).filter(|_| !sources.is_empty())?;
        let made_here = |value: Value| value.as_inst().filter(|&inst| body.block_of(inst) == block);
        region.address.values().filter_map(made_here).all(|inst| body[inst].op == Op::Phi).then_some(())?;
        let mut entered = SmallVec::<[_; 2]>::new();
        for &from in sources {
            let mut there = region.clone();
            if region.address.values().any(|value| made_here(value).is_some()) {
                let incoming = |value| made_here(value).and_then(|phi| body[phi].incoming_from(from)).unwrap_or(value);
                there.address = region.address.mapped(self.aliases.module, body, incoming);
            }
            // Scopes may be declared anew in each iteration, so they say nothing about an earlier one.
            if self.dominators.rank(from) >= self.dominators.rank(block) {
                there.tags = Tags { tbaa: there.tags.tbaa, ..Tags::default() };
            }
            match regions.get(&from) {
                Some(old) if old.address.distance_from(&there.address) != Some(0) => return None,
                Some(old)
                    if old.tags != there.tags && old.tags != (Tags { tbaa: old.tags.tbaa, ..Tags::default() }) =>
                {
                    return None;
                }
                _ => entered.push((from, there)),
            }
        }
        for (from, there) in entered {
            regions.entry(from).or_insert_with(|| {
                work.push(from);
                there
            });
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
        let (module, data) = (self.aliases.module, &body[inst]);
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
        ((is_memset(data) || is_transfer(data)) && !is_volatile(data) && !read.is_atomic).then_some(())?;
        let offset = Location::of_argument(module, body, data, 0).region(module, body).offset_of(region)?;
        if is_memset(data) {
            return is_plain(module, read.ty).then_some(Source::Fill(inst));
        }
        let (constant, start) = constant_memory(module, data.operand(1).as_const()?)?;
        read_const(module, constant, offset.checked_add_signed(start)?, read.ty)
            .map(|constant| Source::Constant(constant, Some(inst)))
    }

    fn source_in_access(&self, body: &Body, inst: Inst, region: &Region, read: &Read) -> Option<Source> {
        let (module, data, value) = (self.aliases.module, &body[inst], body.accessed_value(inst));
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
        let (whole, part) = (bytes(ty)?, bytes(read.ty)?);
        // One poison byte spoils all of a load, also the bytes that a narrower one would have read well.
        let spreads_poison = data.op == Op::Load
            && (part < whole || module.ctx.is_vector(read.ty))
            && !data.metadata.has(Symbol::NOUNDEF);
        (offset.checked_add(part)? <= whole && !spreads_poison).then_some(Source::Access(inst, offset))
    }
}
