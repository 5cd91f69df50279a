//! Where values are live, once phis are gone. Each variable is followed backwards from its reads, so the cost is the
//! size of the answer.

use std::ops::Range;

use passlens_ir::IdVec;
use smallvec::SmallVec;

use super::{Cfg, Index, Numbering, Point, Span, Spans, def_point, index_at, middle};
use crate::mir::{BlockId, MachineFunction, RegOperand, VReg};

/// A read or a write of a variable.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// Where a written value appears, or where a read one is needed no longer.
    pub point: Point,
    pub is_write: bool,
}

impl Event {
    pub fn read(index: Index) -> Self {
        Self { point: middle(index), is_write: false }
    }

    pub fn write(point: Point) -> Self {
        Self { point, is_write: true }
    }
}

/// Works out the live spans of one variable after another.
pub struct SpanFinder<'a> {
    cfg: &'a Cfg,
    numbering: &'a Numbering,
    /// The marks hold the number of the last variable that they were true for, so they never need clearing.
    variable: u32,
    marks: IdVec<BlockId, Marks>,
    work: Vec<BlockId>,
    found: Vec<Span>,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    written: u32,
    live_in: u32,
    live_out: u32,
}

impl<'a> SpanFinder<'a> {
    pub fn new(cfg: &'a Cfg, numbering: &'a Numbering) -> Self {
        let marks = IdVec::filled(cfg.successors.len(), Marks::default());
        Self { cfg, numbering, variable: 0, marks, work: Vec::new(), found: Vec::new() }
    }

    /// `events` are in program order, an instruction's reads before its writes.
    pub fn spans(&mut self, events: &[Event]) -> Spans {
        self.variable += 1;
        self.found.clear();
        let numbering = self.numbering;
        let block_of = |event: &Event| numbering.block(index_at(event.point));
        let by_block = || events.chunk_by(|a, b| block_of(a) == block_of(b));
        for events in by_block() {
            let block = block_of(&events[0]);
            if events.iter().any(|event| event.is_write) {
                self.marks[block].written = self.variable;
            }
            if !events[0].is_write {
                self.mark_live_in(block);
            }
        }
        self.walk_backwards();
        for events in by_block() {
            self.add_block(block_of(&events[0]), events);
        }
        self.found.sort_unstable();
        self.found.iter().copied().collect()
    }

    fn mark_live_in(&mut self, block: BlockId) {
        if std::mem::replace(&mut self.marks[block].live_in, self.variable) != self.variable {
            self.work.push(block);
        }
    }

    fn walk_backwards(&mut self) {
        while let Some(block) = self.work.pop() {
            for &from in &self.cfg.predecessors[block] {
                let marks = &mut self.marks[from];
                let is_new = std::mem::replace(&mut marks.live_out, self.variable) != self.variable;
                if is_new && marks.written != self.variable {
                    self.found.push(self.numbering.span(from));
                    self.mark_live_in(from);
                }
            }
        }
    }

    fn add_block(&mut self, block: BlockId, events: &[Event]) {
        let whole = self.numbering.span(block);
        let mut span = Span { start: whole.start, end: whole.start };
        for event in events {
            if event.is_write {
                self.found.push(span);
                span = Span { start: event.point, end: middle(index_at(event.point)) + 1 };
            } else {
                span.end = event.point;
            }
        }
        if self.marks[block].live_out == self.variable {
            span.end = whole.end;
        }
        self.found.push(span);
    }
}

/// One unit's worth of a virtual register.
#[derive(Clone, Default)]
pub struct Lane {
    pub spans: Spans,
    /// Ascending.
    pub writes: SmallVec<[Point; 2]>,
}

/// The live spans of every virtual register, lane by lane, since the parts of a tuple live and die separately.
pub struct Liveness {
    first_lane: IdVec<VReg, u32>,
    pub lanes: Vec<Lane>,
}

impl Liveness {
    pub fn new(func: &MachineFunction, cfg: &Cfg, numbering: &Numbering) -> Self {
        Self::of_some(func, cfg, numbering, |_| true)
    }

    /// Only for the registers that `is_wanted` picks; the others seem to be live nowhere.
    pub fn of_some(func: &MachineFunction, cfg: &Cfg, numbering: &Numbering, is_wanted: impl Fn(VReg) -> bool) -> Self {
        let mut liveness = Self { first_lane: IdVec::default(), lanes: Vec::new() };
        let mut count = 0;
        for class in func.vregs.values() {
            liveness.first_lane.push(count);
            count += u32::from(class.width);
        }
        let mut events = vec![SmallVec::<[Event; 3]>::new(); count as usize];
        for (index, inst) in numbering.insts(func) {
            for reg in inst.uses().chain(inst.defs()).filter(|reg| reg.vreg().is_some_and(&is_wanted)) {
                let event = if reg.is_def() { Event::write(def_point(index, reg)) } else { Event::read(index) };
                liveness.lanes_of(func, reg).for_each(|lane| events[lane].push(event));
            }
        }
        let mut finder = SpanFinder::new(cfg, numbering);
        let lane = |events: &SmallVec<[Event; 3]>| match events.as_slice() {
            [] => Lane::default(),
            events => Lane {
                spans: finder.spans(events),
                writes: events.iter().filter(|event| event.is_write).map(|event| event.point).collect(),
            },
        };
        liveness.lanes = events.iter().map(lane).collect();
        liveness
    }

    /// The indices into `lanes` of what `reg` names; none for a physical register.
    pub fn lanes_of(&self, func: &MachineFunction, reg: &RegOperand) -> Range<usize> {
        let Some(vreg) = reg.vreg() else { return 0..0 };
        let (first, lanes) = (self.first_lane[vreg] as usize, reg.sub.lanes(func.vregs[vreg]));
        first + usize::from(lanes.start)..first + usize::from(lanes.end)
    }

    pub fn is_live(&self, func: &MachineFunction, reg: &RegOperand, point: Point) -> bool {
        self.lanes_of(func, reg).any(|lane| self.lanes[lane].spans.contains(point))
    }

    /// Where any part of `vreg` is live.
    pub fn spans(&self, func: &MachineFunction, vreg: VReg) -> Spans {
        match &self.lanes[self.lanes_of(func, &RegOperand::read(vreg))] {
            [lane] => lane.spans.clone(),
            lanes => lanes.iter().flat_map(|lane| lane.spans.iter().copied()).collect(),
        }
    }
}
