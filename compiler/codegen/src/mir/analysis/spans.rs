//! From the reads and writes of variables to the spans in which each is live.
//!
//! Those that cross blocks are followed backwards 64 at a time, a bit for each, so thousands of long lives stay cheap.

use std::collections::BinaryHeap;

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{IdSet, IdVec, define_id};

use super::{Cfg, Groups, Index, Numbering, Point, Span, Spans, index_at, middle};
use crate::mir::BlockId;

define_id! {
    /// Whatever is followed: a unit's worth of a virtual register, or a stack slot.
    pub struct Variable;
}
define_id! {
    /// A block's place in the layout.
    struct Place;
}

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

const BATCH: usize = u64::BITS as usize;

/// Each variable's `events` are in program order, an instruction's reads before its writes.
pub fn live_spans(cfg: &Cfg, numbering: &Numbering, events: &Groups<Variable, Event>) -> IdVec<Variable, Spans> {
    let mut spans = IdVec::with_capacity(events.ids().len());
    let mut crossing = Vec::new();
    for variable in events.ids() {
        let mut own = Spans::default();
        for (block, events) in by_block(numbering, &events[variable]) {
            if !events[0].is_write {
                crossing.push(variable);
                break;
            }
            add_block(&mut own, numbering.span(block), events, false);
        }
        spans.push(own);
    }
    if !crossing.is_empty() {
        let mut search = Search::new(cfg, numbering, events);
        crossing.chunks(BATCH).for_each(|batch| search.follow(batch, &mut spans));
    }
    spans
}

fn by_block<'e>(numbering: &Numbering, mut events: &'e [Event]) -> impl Iterator<Item = (BlockId, &'e [Event])> {
    std::iter::from_fn(move || {
        let block = numbering.block(index_at(events.first()?.point));
        let end = numbering.span(block).end;
        let count = events.iter().take_while(|event| event.point < end).count();
        Some((block, events.split_off(..count)?))
    })
}

fn add_block(spans: &mut Spans, whole: Span, events: &[Event], is_live_out: bool) {
    let mut span = Span { start: whole.start, end: whole.start };
    for event in events {
        if event.is_write {
            spans.insert(span);
            span = Span { start: event.point, end: middle(index_at(event.point)) + 1 };
        } else {
            span.end = event.point;
        }
    }
    if is_live_out {
        span.end = whole.end;
    }
    spans.insert(span);
}

fn for_each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// A bit for each variable of the batch.
#[derive(Clone, Copy, Default)]
struct Marks {
    written: u64,
    live_in: u64,
    live_out: u64,
    is_queued: bool,
}

struct Search<'a> {
    cfg: &'a Cfg,
    numbering: &'a Numbering,
    events: &'a Groups<Variable, Event>,
    layout: IdVec<Place, BlockId>,
    places: IdVec<BlockId, Place>,
    /// In reverse postorder. Taking the latest block first lets most of them pass all their bits on at once.
    ranks: IdVec<BlockId, u32>,
    /// A rank, above the block that has it.
    work: BinaryHeap<u64>,
    marks: IdVec<BlockId, Marks>,
    marked: IdSet<Place>,
    /// For each variable of the batch, the runs of blocks that it lives all through.
    runs: Vec<Vec<Span>>,
}

impl<'a> Search<'a> {
    fn new(cfg: &'a Cfg, numbering: &'a Numbering, events: &'a Groups<Variable, Event>) -> Self {
        let count = cfg.successors.ids().len();
        let mut layout = IdVec::with_capacity(count);
        let mut places = IdVec::filled(count, Place(0));
        numbering.layout().for_each(|block| places[block] = layout.push(block));
        let mut ranks = IdVec::filled(count, 0);
        (1..).zip(reverse_postorder(cfg)).for_each(|(rank, block)| ranks[block] = rank);
        Self {
            cfg,
            numbering,
            events,
            layout,
            places,
            ranks,
            work: BinaryHeap::new(),
            marks: IdVec::filled(count, Marks::default()),
            marked: IdSet::default(),
            runs: Vec::new(),
        }
    }

    fn follow(&mut self, batch: &[Variable], spans: &mut IdVec<Variable, Spans>) {
        for (bit, &variable) in batch.iter().enumerate() {
            for (block, events) in by_block(self.numbering, &self.events[variable]) {
                self.marked.insert(self.places[block]);
                self.marks[block].written |= u64::from(events.iter().any(|event| event.is_write)) << bit;
                self.mark_live_in(block, u64::from(!events[0].is_write) << bit);
            }
        }
        self.walk_backwards();
        self.runs.resize(batch.len(), Vec::new());
        self.find_runs();
        for (bit, &variable) in batch.iter().enumerate() {
            let mut own = Spans::with_capacity(self.runs[bit].len());
            let mut runs = &self.runs[bit][..];
            for (block, events) in by_block(self.numbering, &self.events[variable]) {
                let whole = self.numbering.span(block);
                while let [run, later @ ..] = runs
                    && run.start <= whole.start
                {
                    own.insert(*run);
                    runs = later;
                }
                add_block(&mut own, whole, events, self.marks[block].live_out >> bit & 1 != 0);
            }
            runs.iter().for_each(|&run| own.insert(run));
            self.runs[bit].clear();
            spans[variable] = own;
        }
        self.marked.iter().for_each(|place| self.marks[self.layout[place]] = Marks::default());
        self.marked.clear();
    }

    fn mark_live_in(&mut self, block: BlockId, bits: u64) {
        let marks = &mut self.marks[block];
        if bits & !marks.live_in == 0 {
            return;
        }
        marks.live_in |= bits;
        if !std::mem::replace(&mut marks.is_queued, true) {
            self.work.push(u64::from(self.ranks[block]) << 32 | u64::from(block.0));
        }
    }

    fn walk_backwards(&mut self) {
        while let Some(next) = self.work.pop() {
            let block = BlockId(next as u32);
            self.marks[block].is_queued = false;
            let live = self.marks[block].live_in;
            for &from in &self.cfg.predecessors[block] {
                let marks = &mut self.marks[from];
                if live & !marks.live_out != 0 {
                    marks.live_out |= live;
                    let through = live & !marks.written;
                    self.marked.insert(self.places[from]);
                    self.mark_live_in(from, through);
                }
            }
        }
    }

    fn find_runs(&mut self) {
        let mut starts = [0; BATCH];
        let mut open = 0;
        let mut end = 0;
        for place in self.marked.iter() {
            let block = self.layout[place];
            let whole = self.numbering.span(block);
            let through = self.marks[block].live_out & !self.marks[block].written;
            let continued = if whole.start == end { open & through } else { 0 };
            for_each_bit(open & !continued, |bit| self.runs[bit].push(Span { start: starts[bit], end }));
            for_each_bit(through & !continued, |bit| starts[bit] = whole.start);
            open = through;
            end = whole.end;
        }
        for_each_bit(open, |bit| self.runs[bit].push(Span { start: starts[bit], end }));
    }
}
