//! Reaching definitions over physical registers. Questions are answered on demand, from a list of each unit's reads
//! and writes. Instructions are named by their [`Index`], so the function must not change while this is in use.
//!
//! An instruction that writes only on a condition has to read the register too.

use std::collections::BTreeSet;

use passlens_ir::IdSet;

use super::{Cfg, Index, LiveUnits, Numbering, index_at};
use crate::Machine;
use crate::mir::{BlockId, Inst, MachineFunction, PhysReg, RegOperand, Unit, UnitSet};

pub struct ReachingDefs<'a> {
    func: &'a MachineFunction,
    pub cfg: Cfg,
    pub numbering: Numbering,
    live: LiveUnits,
    reserved: UnitSet,
    /// For each unit, ascending.
    reads: Vec<Vec<Index>>,
    writes: Vec<Vec<Index>>,
}

/// Where the value in a register may have come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definitions {
    /// A call that overwrites the register counts.
    pub insts: BTreeSet<Index>,
    pub includes_caller: bool,
}

impl<'a> ReachingDefs<'a> {
    pub fn new(func: &'a MachineFunction, machine: &dyn Machine) -> Self {
        let cfg = Cfg::new(func);
        let numbering = Numbering::new(func);
        let mut reads = vec![Vec::new(); machine.registers().unit_count.into()];
        let mut writes = reads.clone();
        for (index, inst) in numbering.insts(func) {
            physical(inst.uses()).flat_map(PhysReg::units).for_each(|unit| reads[usize::from(unit)].push(index));
            inst.written_units().iter().for_each(|unit| writes[usize::from(unit)].push(index));
        }
        let live = LiveUnits::new(func, &cfg);
        let reserved = machine.reserved_units(func);
        Self { func, cfg, numbering, live, reserved, reads, writes }
    }

    pub fn inst(&self, index: Index) -> &'a Inst {
        self.numbering.inst(self.func, index)
    }

    fn end(&self, block: BlockId) -> Index {
        index_at(self.numbering.span(block).end)
    }

    /// The writes of any part of `reg` that can be the last before the instruction `at`.
    pub fn definitions(&self, at: Index, reg: PhysReg) -> Definitions {
        let mut found = Definitions::default();
        for unit in reg.units() {
            let mut work = vec![(self.numbering.block(at), at)];
            let mut seen = IdSet::default();
            while let Some((block, end)) = work.pop() {
                match between(&self.writes[usize::from(unit)], self.numbering.index(block, 0), end).last() {
                    Some(&write) => _ = found.insts.insert(write),
                    None if block == self.func.entry() => found.includes_caller = true,
                    None => {
                        let earlier = self.cfg.predecessors[block].iter().filter(|&&from| seen.insert(from));
                        work.extend(earlier.map(|&from| (from, self.end(from))));
                    }
                }
            }
        }
        found
    }

    /// The instruction that wrote `reg` on every path to `at`, if there is just one.
    pub fn only_definition(&self, at: Index, reg: PhysReg) -> Option<Index> {
        let found = self.definitions(at, reg);
        found.insts.first().copied().filter(|_| found.insts.len() == 1 && !found.includes_caller)
    }

    /// The instructions that can read what any part of `reg` holds after the instruction `at`.
    pub fn users(&self, at: Index, reg: PhysReg) -> BTreeSet<Index> {
        let mut found = BTreeSet::new();
        reg.units().for_each(|unit| self.add_users(at, unit, &mut found));
        found
    }

    fn add_users(&self, at: Index, unit: Unit, found: &mut BTreeSet<Index>) {
        let mut work = vec![(self.numbering.block(at), at + 1)];
        let mut seen = IdSet::default();
        while let Some((block, start)) = work.pop() {
            let overwritten = between(&self.writes[usize::from(unit)], start, self.end(block)).first();
            let end = overwritten.map_or(self.end(block), |write| write + 1);
            found.extend(between(&self.reads[usize::from(unit)], start, end));
            if overwritten.is_none() {
                let later = self.cfg.successors[block]
                    .iter()
                    .filter(|&&to| self.live.live_in[to].contains(unit) && seen.insert(to));
                work.extend(later.map(|&to| (to, self.numbering.index(to, 0))));
            }
        }
    }

    /// What can be deleted together with `doomed`, which is part of the answer. A definition dies when all the users
    /// of all that its instruction writes are dead, however many they are, even if they only feed one another round a
    /// loop. Whether `doomed` itself may go is for the caller to know.
    pub fn dying_with(&self, doomed: &[Index]) -> BTreeSet<Index> {
        let mut dead: BTreeSet<Index> = doomed.iter().copied().collect();
        let mut candidates = Vec::new();
        let mut work = doomed.to_vec();
        while let Some(index) = work.pop() {
            for source in self.sources(index).filter(|&source| self.is_removable(source) && dead.insert(source)) {
                work.push(source);
                candidates.push(source);
            }
        }
        // That was everything that could die. Now whatever a survivor reads is brought back.
        let has_live_user =
            |&index: &Index| physical(self.inst(index).defs()).any(|reg| !self.users(index, reg).is_subset(&dead));
        let mut revived: Vec<Index> = candidates.into_iter().filter(has_live_user).collect();
        while let Some(index) = revived.pop() {
            if !doomed.contains(&index) && dead.remove(&index) {
                revived.extend(self.sources(index));
            }
        }
        dead
    }

    fn sources(&self, index: Index) -> impl Iterator<Item = Index> {
        physical(self.inst(index).uses()).flat_map(move |reg| self.definitions(index, reg).insts)
    }

    fn is_removable(&self, index: Index) -> bool {
        let inst = self.inst(index);
        inst.is_pure() && (inst.written_units() & self.reserved).is_empty()
    }
}

fn physical<'r>(regs: impl Iterator<Item = &'r RegOperand>) -> impl Iterator<Item = PhysReg> {
    regs.filter_map(RegOperand::phys)
}

fn between(sorted: &[Index], start: Index, end: Index) -> &[Index] {
    let rest = &sorted[sorted.partition_point(|&index| index < start)..];
    &rest[..rest.partition_point(|&index| index < end)]
}
