//! Which stack slots have to move to the frame.

use passlens_ir::{Block, Body, IdSet, Inst, Module, Op};

use super::Obstacle;
use super::pointers::{Tracer, Usage};
use super::reach::Direction::{Backwards, Forwards};
use super::reach::{blocks_from, blocks_left, live_entries};
use super::shape::Shape;
use crate::passes::coro::calls::Part;
use crate::transform::promote::static_allocas;

pub struct Slot {
    pub alloca: Inst,
    pub size: u64,
    pub usage: Usage,
    /// The blocks in which it may be alive, if markers say so.
    pub lifetime: Option<Vec<Block>>,
}

struct Survey<'a> {
    module: &'a Module,
    body: &'a Body,
    shape: &'a Shape,
    resumed: Body,
    entries: IdSet<Block>,
    in_parts: IdSet<Block>,
    /// What the ramp runs once the frame may be gone.
    after_end: IdSet<Block>,
}

/// The slots that move. They lose their lifetime markers, and so do the others where a part would miss the start.
pub fn choose(module: &Module, body: &mut Body, shape: &Shape) -> Result<Vec<Slot>, Obstacle> {
    let resumed = shape.when_resumed(body);
    let entries = shape.entries();
    let in_parts = blocks_from(&resumed, entries.iter());
    let after_end = blocks_from(
        body,
        shape.normal_ends(body).into_iter().flat_map(|end| body.successors(body.block_of(end))).copied(),
    );
    let survey = Survey { module, body, shape, resumed, entries, in_parts, after_end };
    let fixed: IdSet<Inst> = static_allocas(body).into_iter().collect();
    let mut tracer = Tracer::new(module);
    let (mut slots, mut markers) = (Vec::new(), Vec::new());
    for alloca in body.all_insts().filter(|&inst| body[inst].op == Op::Alloca) {
        let usage = tracer.usage(body, alloca);
        let alive = survey.lifetime(&usage);
        let size = size_of(module, body, alloca).filter(|_| fixed.contains(alloca));
        let moves = shape.promise == Some(alloca) || survey.must_move(alloca, size, &usage, &alive);
        if moves || survey.suspends_in(&alive) {
            markers.extend(usage.lifetime_starts.iter().chain(&usage.lifetime_ends));
        }
        if !moves {
            continue;
        }
        let size = size.ok_or_else(|| {
            let reason = "an `alloca` that has no fixed size and place is in use across a suspend";
            Obstacle::new(body, alloca, reason, "the frame's size must be a constant, so put that memory on the heap")
        })?;
        let edges = usage.lifetime_starts.iter().chain(&usage.lifetime_ends).map(|&marker| body.block_of(marker));
        let lifetime = (!usage.lifetime_starts.is_empty()).then(|| alive.iter().chain(edges).collect());
        slots.push(Slot { alloca, size, usage, lifetime });
    }
    markers.into_iter().for_each(|marker| body.erase(marker));
    Ok(slots)
}

fn size_of(module: &Module, body: &Body, alloca: Inst) -> Option<u64> {
    let (ty, _) = body[alloca].allocated().filter(|&(ty, _)| module.layout.has_fixed_size(ty))?;
    module.layout.alloc_size(ty).checked_mul(module.ctx.as_int(body[alloca].operand(0))?.to_u64()?)
}

impl Survey<'_> {
    /// The blocks at whose end markers say that it is alive. The way out from a suspend, which all share, is none.
    fn lifetime(&self, usage: &Usage) -> IdSet<Block> {
        let ways_out = self.shape.points.iter().map(|point| self.body.terminator(point.suspended));
        let stops: Vec<Inst> = ways_out.chain(usage.lifetime_ends.iter().copied()).collect();
        blocks_left(self.body, Forwards, &usage.lifetime_starts, &stops)
    }

    fn must_move(&self, alloca: Inst, size: Option<u64>, usage: &Usage, alive: &IdSet<Block>) -> bool {
        if self.body[alloca].metadata.has(self.module.ctx.symbol("coro.outside.frame")) {
            return false;
        }
        let is_live = |&pointer: &Inst| !live_entries(&self.resumed, &self.entries, pointer.into()).is_empty();
        usage.pointers.iter().any(is_live)
            || size.is_none() && is_live(&alloca)
            || self.is_read_later(alloca, size, usage)
            || self.is_known_to_others(usage, alive) && !self.holds_result(usage)
    }

    /// Whether something is written to it before a suspend, and read after.
    fn is_read_later(&self, alloca: Inst, size: Option<u64>, usage: &Usage) -> bool {
        let body = self.body;
        let written = blocks_left(body, Forwards, &usage.writes, &usage.lifetime_ends);
        let overwrites = |&&write: &&Inst| {
            let is_whole =
                || size.is_some_and(|size| self.module.layout.store_size(body.type_of(body[write].operand(0))) >= size);
            body[write].op == Op::Store && body[write].operand(1) == alloca.into() && is_whole()
        };
        let fresh: Vec<Inst> = usage.writes.iter().filter(overwrites).chain(&usage.lifetime_starts).copied().collect();
        self.suspends_between(
            &written,
            &blocks_left(&self.resumed, Backwards, &self.in_parts_only(&usage.reads), &fresh),
        )
    }

    /// Whether its address gets out before a suspend, and must be good afterwards. It stays the same in each lifetime.
    fn is_known_to_others(&self, usage: &Usage, alive: &IdSet<Block>) -> bool {
        if usage.lifetime_starts.is_empty() {
            return self.suspends_in(&blocks_left(self.body, Forwards, &usage.escapes, &usage.lifetime_ends));
        }
        let known = blocks_left(self.body, Forwards, &usage.escapes, &[]);
        let mut suspends = self.shape.points.iter().map(|point| self.body.block_of(point.suspend));
        suspends.any(|block| known.contains(block) && alive.contains(block))
            || self.suspends_between(&known, &blocks_left(&self.resumed, Backwards, &usage.lifetime_starts, &[]))
    }

    /// Whether only the ramp names it, and reads it when the frame may be gone.
    fn holds_result(&self, usage: &Usage) -> bool {
        usage.reads.iter().any(|&read| self.after_end.contains(self.body.block_of(read)))
            && self.in_parts_only(&usage.reads).is_empty()
            && self.in_parts_only(&usage.writes).is_empty()
    }

    fn in_parts_only(&self, insts: &[Inst]) -> Vec<Inst> {
        let stays = |&inst: &Inst| self.resumed.contains(inst) && self.in_parts.contains(self.body.block_of(inst));
        insts.iter().copied().filter(stays).collect()
    }

    fn suspends_in(&self, blocks: &IdSet<Block>) -> bool {
        self.shape.points.iter().any(|point| blocks.contains(self.body.block_of(point.suspend)))
    }

    fn suspends_between(&self, before: &IdSet<Block>, after: &IdSet<Block>) -> bool {
        let reached = self.shape.points.iter().filter(|point| before.contains(self.body.block_of(point.suspend)));
        reached
            .flat_map(|point| [point.entry(Part::Resume), point.entry(Part::Destroy)])
            .flatten()
            .any(|entry| after.contains(entry))
    }
}
