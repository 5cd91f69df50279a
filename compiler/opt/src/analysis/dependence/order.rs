//! Lists of the instructions that matter to memory, so that a search need not step over arithmetic.

use passlens_ir::{Block, Body, IdMap, IdSet, Inst, InstData, Module, Op};

use crate::analysis::effects::{may_unwind, memory_access};

/// A place to search from.
#[derive(Clone, Copy)]
pub enum Cursor {
    /// An instruction in the list.
    At(Inst),
    /// Just outside a block, at the end where the search enters it.
    Edge(Block),
}

const BACK: usize = 0;
const FORWARD: usize = 1;

/// Erased instructions drop out when a search meets them.
#[derive(Default)]
pub struct AccessOrder {
    listed: IdSet<Inst>,
    links: IdMap<Inst, [Option<Inst>; 2]>,
    ends: IdMap<Block, [Option<Inst>; 2]>,
}

fn matters(module: &Module, data: &InstData) -> bool {
    data.op == Op::Alloca || !memory_access(module, data).is_empty() || may_unwind(module, data)
}

impl AccessOrder {
    pub fn new(module: &Module, body: &Body) -> Self {
        let mut order = Self::default();
        for block in body.blocks() {
            let mut last = None;
            for inst in body.insts(block).filter(|&inst| matters(module, &body[inst])) {
                order.link(block, last, inst, None);
                last = Some(inst);
            }
        }
        order
    }

    pub fn contains(&self, inst: Inst) -> bool {
        self.listed.contains(inst)
    }

    /// Adds an access that was made after the lists were.
    pub fn insert(&mut self, body: &Body, inst: Inst) {
        let block = body.block_of(inst);
        let next = std::iter::successors(Some(inst), |&at| body.next(at)).find(|&at| self.contains(at));
        let previous = self.previous(body, next.map_or(Cursor::Edge(block), Cursor::At));
        self.link(block, previous, inst, next);
    }

    pub fn previous(&mut self, body: &Body, from: Cursor) -> Option<Inst> {
        self.step(body, from, BACK)
    }

    pub fn next(&mut self, body: &Body, from: Cursor) -> Option<Inst> {
        self.step(body, from, FORWARD)
    }

    fn link(&mut self, block: Block, previous: Option<Inst>, inst: Inst, next: Option<Inst>) {
        self.listed.insert(inst);
        self.links[inst] = [previous, next];
        *self.slot(previous.map_or(Cursor::Edge(block), Cursor::At), FORWARD) = Some(inst);
        *self.slot(next.map_or(Cursor::Edge(block), Cursor::At), BACK) = Some(inst);
    }

    fn slot(&mut self, cursor: Cursor, direction: usize) -> &mut Option<Inst> {
        match cursor {
            Cursor::At(inst) => &mut self.links[inst][direction],
            Cursor::Edge(block) => &mut self.ends[block][direction],
        }
    }

    fn step(&mut self, body: &Body, from: Cursor, direction: usize) -> Option<Inst> {
        let mut found = *self.slot(from, direction);
        while let Some(erased) = found.filter(|&inst| !body.contains(inst)) {
            found = self.links[erased][direction];
        }
        *self.slot(from, direction) = found;
        found
    }
}
