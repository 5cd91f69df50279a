//! Keeps apart the pairs of instructions whose dependence the hardware does not check.
//!
//! On CDNA3 the second must come some *wait states* after the first: other instructions, or the cycles of an `s_nop`.
//! On RDNA3 only the result of a transcendental instruction is at risk, and needs a wait of its own kind.

use passlens_codegen::inst;
use passlens_codegen::mir::{Inst, MachineFunction, PhysReg, Properties, RegOperand, UnitSet};
use passlens_codegen::pipeline::{Context, Outcome};

use super::forward::{History, Recent, rewrite};
use crate::features::Chip;
use crate::instructions::{Control, Valu, is, kind};
use crate::registers::{VCC, is_vgpr};

/// Nothing matters for longer than this.
const LONGEST: u8 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    /// A vector instruction wrote the register.
    Computed,
    Transcendental,
    /// A store of more than 64 bits has yet to read it.
    Stored,
}

#[derive(Clone)]
struct Pipeline {
    chip: Chip,
    events: Recent<(PhysReg, Event)>,
    /// After a page fault, CDNA repeats a whole run of scalar or of vector accesses, so none of them may overwrite
    /// what another reads. These are the registers that the current run has read and written.
    runs: [(UnitSet, UnitSet); 2],
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(rewrite(func, Pipeline { chip: Chip::of(cx.target), events: Recent(Vec::new()), runs: Default::default() }))
}

/// The wait states that CDNA3 needs between an event on `reg` and `inst`.
fn distance(event: Event, reg: PhysReg, inst: &Inst) -> u8 {
    // What a caller or a callee will do with a register is not known.
    let is_valu = is(&inst.opcode, kind::VALU) || inst.is_call() || inst.is(Control::Return);
    match event {
        Event::Stored => 2 * u8::from(is_valu && (inst.writes(reg) || inst.is(Control::Return))),
        _ if !inst.reads(reg) => 0,
        Event::Transcendental => u8::from(is_valu && !is(&inst.opcode, kind::TRANSCENDENTAL)),
        _ if is_vgpr(reg) => u8::from(is(&inst.opcode, kind::ONE_LANE)),
        _ if is(&inst.opcode, kind::VECTOR_MEMORY) => 5,
        _ if inst.is(Valu::VReadLane) => 4,
        _ if reg.overlaps(VCC) && (inst.is(Valu::VDivFmasF32) || inst.is(Valu::VDivFmasF64)) => 4,
        _ => 2 * u8::from(is_valu),
    }
}

impl Pipeline {
    fn pass(&mut self, states: u8) {
        self.events.0.iter_mut().for_each(|(_, age)| *age += states);
        self.events.0.retain(|&(_, age)| age < LONGEST);
    }

    fn record(&mut self, inst: &Inst, event: Event) {
        self.events.0.extend(inst.defs().filter_map(RegOperand::phys).map(|reg| ((reg, event), 0)));
    }

    /// Only vector instructions count, and any vector access waits for them all.
    fn step_rdna(&mut self, inst: &Inst, before: &mut Vec<Inst>) {
        let is_valu = is(&inst.opcode, kind::VALU);
        if (is_valu || inst.is_call() || inst.is(Control::Return))
            && self.events.0.iter().any(|&((reg, _), _)| inst.reads(reg))
        {
            before.push(inst!(inst.origin, Control::WaitForResults));
            self.events.0.clear();
        }
        self.pass(if is(&inst.opcode, kind::VECTOR_MEMORY | kind::LDS) { LONGEST } else { is_valu.into() });
    }

    fn step_cdna(&mut self, inst: &Inst, before: &mut Vec<Inst>) {
        let missing = self.events.0.iter().map(|&((reg, event), age)| distance(event, reg, inst).saturating_sub(age));
        let mut idle = missing.max().unwrap_or(0);
        let earlier = std::mem::take(&mut self.runs);
        if let Some(unit) = [kind::SCALAR_MEMORY, kind::VECTOR_MEMORY].iter().position(|&kind| is(&inst.opcode, kind)) {
            let mut own = (UnitSet::EMPTY, inst.written_units());
            inst.uses().filter_map(RegOperand::phys).for_each(|reg| own.0.insert_reg(reg));
            let joined = (earlier[unit].0 | own.0, earlier[unit].1 | own.1);
            let is_unsafe = !earlier[unit].1.is_empty() && (inst.may_store() || !(joined.0 & joined.1).is_empty());
            idle = idle.max(is_unsafe.into());
            self.runs[unit] = if idle > 0 { own } else { joined };
        }
        before.extend((idle > 0).then(|| inst!(inst.origin, Control::Nop, i64::from(idle) - 1)));
        self.pass(idle + 1);
        if is(&inst.opcode, kind::VALU) {
            self.record(inst, Event::Computed);
        } else if is(&inst.opcode, kind::VECTOR_MEMORY) && inst.may_store() {
            let data = inst.uses().filter_map(RegOperand::phys).filter(|reg| reg.width > 2);
            self.events.0.extend(data.map(|reg| ((reg, Event::Stored), 0)));
        }
    }
}

impl History for Pipeline {
    fn include(&mut self, other: &Self) -> bool {
        let joined =
            [0, 1].map(|unit| (self.runs[unit].0 | other.runs[unit].0, self.runs[unit].1 | other.runs[unit].1));
        self.events.include(&other.events) | (std::mem::replace(&mut self.runs, joined) != joined)
    }

    fn step(&mut self, inst: &Inst, before: &mut Vec<Inst>) -> bool {
        match self.chip {
            _ if inst.has(Properties::META) => {}
            Chip::Rdna3 => self.step_rdna(inst, before),
            Chip::Cdna3 => self.step_cdna(inst, before),
        }
        if is(&inst.opcode, kind::TRANSCENDENTAL) {
            self.record(inst, Event::Transcendental);
        }
        true
    }
}
