//! After allocation: reads the source of a copy in place of its destination, and drops instructions that put into a
//! register what it already holds. Knowledge is carried into blocks that have one predecessor.

use passlens_ir::IdVec;
use passlens_opt::Rule;

use super::dead_code::sweep_physical;
use crate::Machine;
use crate::mir::analysis::{Flow, LiveUnits};
use crate::mir::{
    Base, BlockId, Class, Generic, Inst, MachineFunction, Operand, PhysReg, Properties, RegOperand, SlotId, UnitSet,
};
use crate::pipeline::{Context, Outcome};

const FORWARD: Rule = Rule::new("read-source", "b = Copy a; op b  =>  op a, while neither has changed");
const REPEATED: Rule =
    Rule::new("already-there", "an instruction goes if its outputs still hold what it would compute");
const RELOAD: Rule =
    Rule::new("reload-from-register", "a reload is a copy while a register still holds the slot's value");
pub const RULES: [Rule; 3] = [FORWARD, REPEATED, RELOAD];

/// Only the latest facts are kept, so each instruction costs a constant.
const MOST_FACTS: usize = 12;

#[derive(Clone, Copy)]
enum Fact {
    /// The destination and the source.
    Copy(PhysReg, PhysReg),
    Slot(PhysReg, SlotId),
    /// The outputs of the instruction at this place hold what it would compute now.
    Computed(BlockId, usize),
}

/// Each fact with the digest of the units that it is about.
type Facts = Vec<(Fact, u64)>;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let flow = Flow::of(func);
    let cfg = &flow.cfg;
    let machine = cx.machine();
    let reserved = machine.reserved_units(func);
    let has_masks = machine.registers().classes.iter().any(|class| class.is_masked);
    // What each block starts with, as a stretch of `bequeathed`.
    let mut inherited = IdVec::filled(func.blocks.len(), 0..0);
    let mut bequeathed = Facts::new();
    let mut facts = Facts::with_capacity(MOST_FACTS);
    let mut changed = false;
    for &block in flow.order() {
        facts.clear();
        facts.extend_from_slice(&bequeathed[inherited[block].clone()]);
        let mut kept = 0;
        for position in 0..func[block].insts.len() {
            if kept != position {
                func[block].insts.swap(kept, position);
            }
            changed |= forward(&mut func[block].insts[kept], &facts, machine, cx);
            let inst = &func[block].insts[kept];
            if inst.is_idle_copy() || (is_known(inst, &facts, func) && cx.log.fire(&REPEATED, inst.origin)) {
                changed = true;
                continue;
            }
            // Under another execution mask, an earlier write has reached other lanes.
            if has_masks && !(inst.written_units() & reserved).is_empty() {
                facts.clear();
            }
            forget(&mut facts, inst, func);
            learn(&mut facts, inst, Fact::Computed(block, kept), &reserved);
            kept += 1;
        }
        func[block].insts.truncate(kept);
        let start = bequeathed.len();
        for &to in cfg.successors[block].iter().filter(|&&to| cfg.predecessors[to].len() == 1) {
            if bequeathed.len() == start {
                bequeathed.extend_from_slice(&facts);
            }
            if !func[to].is_landing_pad() {
                inherited[to] = start..bequeathed.len();
            }
        }
    }
    Ok(sweep_physical(func, &LiveUnits::new(func, cfg), reserved) | changed)
}

fn copied(inst: &Inst) -> Option<(PhysReg, PhysReg)> {
    inst.as_copy().and_then(|(to, from)| to.phys().zip(from.phys()))
}

fn transferred(inst: &Inst) -> Option<(PhysReg, SlotId)> {
    let [Operand::Reg(reg), Operand::Slot(slot), ..] = inst.operands[..] else { return None };
    let is_transfer = matches!(Generic::of(inst.opcode), Some(Generic::Spill | Generic::Reload));
    Some((reg.phys().filter(|_| is_transfer)?, slot))
}

/// Drops the facts that `inst` makes false.
fn forget(facts: &mut Facts, inst: &Inst, func: &MachineFunction) {
    if facts.is_empty() {
        return;
    }
    let written = inst.operands.iter().fold(0, |written, operand| match operand.as_reg() {
        Some(reg) => written | reg.phys().filter(|_| reg.is_def()).map_or(0, PhysReg::digest),
        None if let Operand::Clobbers(mask) = operand => written | (mask.clobbered | mask.narrowed).digest(),
        None => written,
    });
    let stored = inst.may_store().then(|| inst.operands.iter().find_map(Operand::slot)).flatten();
    if stored.is_none() && facts.iter().all(|&(_, digest)| digest & written == 0) {
        return;
    }
    let is_overwritten = |fact| match fact {
        Fact::Copy(to, from) => inst.writes(to) || inst.writes(from),
        Fact::Slot(reg, _) => inst.writes(reg),
        Fact::Computed(block, position) => {
            func[block].insts[position].regs().filter_map(RegOperand::phys).any(|reg| inst.writes(reg))
        }
    };
    facts.retain(|&(fact, digest)| {
        (digest & written == 0 || !is_overwritten(fact)) && !matches!(fact, Fact::Slot(_, slot) if Some(slot) == stored)
    });
}

fn learn(facts: &mut Facts, inst: &Inst, computed: Fact, reserved: &UnitSet) {
    let fact = match (copied(inst), transferred(inst)) {
        (Some((to, from)), _) if !reserved.overlaps(to) && !reserved.overlaps(from) && !to.overlaps(from) => {
            Fact::Copy(to, from)
        }
        (_, Some((reg, slot))) => Fact::Slot(reg, slot),
        _ if is_repeatable_in_place(inst) => computed,
        _ => return,
    };
    if facts.len() == MOST_FACTS {
        facts.remove(0);
    }
    facts.push((fact, inst.regs().filter_map(RegOperand::phys).fold(0, |digest, reg| digest | reg.digest())));
}

/// Whether doing `inst` twice in a row is the same as doing it once.
fn is_repeatable_in_place(inst: &Inst) -> bool {
    inst.is_pure()
        && !inst.has(Properties::META | Properties::CONVERGENT)
        && !inst.loads_mutable_memory()
        && !inst.defs().filter_map(RegOperand::phys).any(|def| inst.reads(def))
}

fn is_known(inst: &Inst, facts: &Facts, func: &MachineFunction) -> bool {
    let copy = copied(inst);
    let transfer = transferred(inst);
    facts.iter().any(|&(fact, _)| match fact {
        Fact::Copy(a, b) => copy.is_some_and(|(to, from)| {
            let is_between = (to.same_units(a) && from.same_units(b)) || (to.same_units(b) && from.same_units(a));
            is_between && to.bytes.min(from.bytes) <= a.bytes.min(b.bytes)
        }),
        Fact::Slot(reg, slot) => {
            transfer.is_some_and(|(ours, at)| at == slot && ours.same_units(reg) && ours.bytes <= reg.bytes)
        }
        Fact::Computed(block, position) => func[block].insts[position].same_as(inst),
    })
}

fn forward(inst: &mut Inst, facts: &Facts, machine: &dyn Machine, cx: &mut Context) -> bool {
    let origin = inst.origin;
    if facts.iter().all(|(fact, _)| matches!(fact, Fact::Computed(..))) || inst.defs().any(RegOperand::is_early) {
        return false;
    }
    let is_like =
        |a: PhysReg, b: PhysReg| machine.registers().classes.iter().any(|class| class.contains(a) && class.contains(b));
    if let Some((to, slot)) = transferred(inst).filter(|_| inst.is(Generic::Reload)) {
        let holder = facts.iter().rev().find_map(|&(fact, _)| match fact {
            Fact::Slot(reg, at) if at == slot && reg.bytes >= to.bytes && is_like(reg, to) => Some(reg),
            _ => None,
        });
        let Some(holder) = holder.filter(|_| cx.log.fire(&RELOAD, origin)) else { return false };
        *inst = Inst::copy(to, holder.with_bytes(to.bytes), origin);
        return true;
    }
    let mut changed = false;
    let mut replace = |reg: &mut RegOperand, suits: &dyn Fn(PhysReg) -> bool| {
        let Some(old) = reg.phys().filter(|_| reg.is_use() && reg.tied_to.is_none()) else { return };
        let source = facts.iter().find_map(|&(fact, _)| match fact {
            Fact::Copy(to, from) if to.same_units(old) && is_like(to, from) => Some(from.with_bytes(old.bytes)),
            _ => None,
        });
        if let Some(source) = source.filter(|&source| suits(source) && cx.log.fire(&FORWARD, origin)) {
            reg.reg = source.into();
            changed = true;
        }
    };
    let within = |class: Option<Class>| move |new| class.is_some_and(|class| class.contains(new));
    let is_move = matches!(Generic::of(inst.opcode), Some(Generic::Copy | Generic::Spill));
    let opcode = inst.opcode;
    for (operand, desc) in inst.operands.iter_mut().zip(&opcode.operands) {
        match operand {
            Operand::Reg(reg) if is_move => replace(reg, &|_| true),
            Operand::Reg(reg) if !desc.is_fixed => replace(reg, &within(desc.class)),
            Operand::Address(address) => {
                let base = if let Base::Reg(base) = &mut address.base { Some(base) } else { None };
                base.into_iter()
                    .chain(&mut address.index)
                    .for_each(|reg| replace(reg, &within(machine.address_class())));
            }
            _ => {}
        }
    }
    changed
}
