//! The saved registers, two to an instruction where they are alike.

use passlens_codegen::inst;
use passlens_codegen::mir::{Address, Inst, Operand, PhysReg};
use passlens_ir::Origin;

use crate::instructions::Frame;
use crate::registers::{FRAME_POINTER, LR, SP, is_general};

/// Every kind of save reaches this far, with or without moving the stack pointer.
pub const REACH: i64 = 240;
/// How many pairs of whole vector registers fit in that.
const LARGEST_GROUPS: usize = 7;

/// What one instruction saves, in a multiple of 16 bytes.
#[derive(Clone, Copy)]
struct Group {
    low: PhysReg,
    high: Option<PhysReg>,
    /// Of `low`, down from the top of all the groups.
    depth: i64,
}

#[derive(Default)]
pub struct Saves {
    /// From the top down.
    groups: Vec<Group>,
}

impl Group {
    fn inst(self, [single, pair]: [Frame; 2], last: impl Into<Operand>, origin: Origin) -> Inst {
        match self.high {
            Some(high) => inst!(origin, pair, self.low, high, last.into()),
            None => inst!(origin, single, self.low, last.into()),
        }
    }
}

impl Saves {
    /// Apple's unwinding format wants the frame record at the top. Elsewhere it lies below the general registers,
    /// which in most frames is where the stack pointer is.
    pub fn new(registers: &[PhysReg], has_record: bool, is_apple: bool) -> Self {
        let mut saves = Self::default();
        let is_apart = |reg: PhysReg| has_record && [LR, FRAME_POINTER].contains(&reg);
        let (mut general, vectors): (Vec<_>, Vec<_>) =
            registers.iter().filter(|&&reg| !is_apart(reg)).partition(|&&reg| is_general(reg));
        let leading = general.iter().take_while(|reg| [LR, FRAME_POINTER].contains(reg)).count();
        general.rotate_left(leading);
        let record: &[PhysReg] = if has_record { &[LR, FRAME_POINTER] } else { &[] };
        let runs = if is_apple { [record, &general, &vectors] } else { [&general, record, &vectors] };
        for pair in runs.into_iter().flat_map(|run| run.chunks(2)) {
            let depth = saves.bytes() + (pair.len() as i64 * i64::from(pair[0].bytes)).max(16);
            saves.groups.push(Group { low: pair[pair.len() - 1], high: pair.get(1).map(|_| pair[0]), depth });
        }
        saves
    }

    pub fn bytes(&self) -> i64 {
        self.groups.last().map_or(0, |group| group.depth)
    }

    pub fn registers(&self) -> impl Iterator<Item = PhysReg> {
        self.groups.iter().flat_map(|group| group.high.into_iter().chain([group.low]))
    }

    pub fn has(&self, reg: PhysReg) -> bool {
        self.registers().any(|saved| saved == reg)
    }

    pub fn record_depth(&self) -> i64 {
        self.groups.iter().find(|group| group.low == FRAME_POINTER).map_or(0, |group| group.depth)
    }

    /// The depth of eight bytes that a register without a partner leaves free.
    pub fn gap(&self) -> Option<i64> {
        self.groups.iter().find(|group| group.high.is_none() && group.low.bytes == 8).map(|group| group.depth - 8)
    }

    /// The runs of groups that one move of the stack pointer makes room for, each with the size of that move.
    fn batches(&self) -> impl DoubleEndedIterator<Item = (&[Group], i64)> {
        let length = if self.bytes() <= REACH { self.groups.len().max(1) } else { LARGEST_GROUPS };
        self.groups.chunks(length).enumerate().map(move |(index, batch)| {
            let above = if index == 0 { 0 } else { self.groups[index * length - 1].depth };
            (batch, batch[batch.len() - 1].depth - above)
        })
    }

    /// Takes the stack for the registers, and saves them.
    pub fn push(&self, origin: Origin, out: &mut Vec<Inst>) {
        for (batch, bytes) in self.batches() {
            let Some((lowest, others)) = batch.split_last() else { continue };
            out.push(lowest.inst([Frame::Push, Frame::PushPair], -bytes, origin));
            store(others, lowest.depth, origin, out);
        }
    }

    pub fn pop(&self, origin: Origin, out: &mut Vec<Inst>) {
        for (batch, bytes) in self.batches().rev() {
            let Some((lowest, others)) = batch.split_last() else { continue };
            load(others, lowest.depth, origin, out);
            out.push(lowest.inst([Frame::Pop, Frame::PopPair], bytes, origin));
        }
    }

    /// Saves the registers while the stack pointer is at `depth`.
    pub fn store(&self, depth: i64, origin: Origin, out: &mut Vec<Inst>) {
        store(&self.groups, depth, origin, out);
    }

    pub fn load(&self, depth: i64, origin: Origin, out: &mut Vec<Inst>) {
        load(&self.groups, depth, origin, out);
    }
}

fn store(groups: &[Group], depth: i64, origin: Origin, out: &mut Vec<Inst>) {
    let save =
        |group: &Group| group.inst([Frame::Save, Frame::SavePair], Address::reg(SP, depth - group.depth), origin);
    out.extend(groups.iter().rev().map(save));
}

fn load(groups: &[Group], depth: i64, origin: Origin, out: &mut Vec<Inst>) {
    let opcodes = [Frame::Restore, Frame::RestorePair];
    out.extend(groups.iter().map(|group| group.inst(opcodes, Address::reg(SP, depth - group.depth), origin)));
}
