//! Proves an allocation right, by running the result on symbols: each unit and spill slot holds the name of a virtual
//! register's lane, and every read must find the name that the input asked for. It shares nothing with the allocator
//! but the claim of which instruction became which.

use std::ops::Range;

use passlens_ir::{Diagnostic, IdSet, IdVec};

use super::rematerialize::{recipes, repeat};
use super::rewrite::{Source, Sources};
use crate::mir::analysis::{Liveness, Numbering};
use crate::mir::{BlockId, Generic, Inst, MachineFunction, Operand, PhysReg, RegOperand, SlotId, SlotKind, VReg};
use crate::pipeline::Context;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    /// With the size of its virtual register.
    Lane(u32, u8),
    /// Whatever the input itself left in this physical register.
    Fixed,
    Unknown,
}

/// The units, then the lanes of each slot.
type State = Vec<Content>;

pub struct Claim<'a> {
    pub original: &'a MachineFunction,
    pub numbering: &'a Numbering,
    pub liveness: &'a Liveness,
    pub sources: &'a Sources,
}

struct Checker<'a> {
    claim: &'a Claim<'a>,
    func: &'a MachineFunction,
    recipes: IdVec<VReg, Option<&'a Inst>>,
    slot_starts: IdVec<SlotId, usize>,
}

impl Claim<'_> {
    pub fn check(&self, func: &MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
        let registers = cx.machine().registers();
        let widest = registers.classes.iter().map(|class| usize::from(class.width)).max().unwrap_or(1);
        let mut initial = vec![Content::Fixed; registers.unit_count.into()];
        let mut slot_starts = IdVec::default();
        for slot in func.frame.slots.values() {
            slot_starts.push(initial.len());
            initial.resize(initial.len() + if slot.kind == SlotKind::Spill { widest } else { 0 }, Content::Unknown);
        }
        let checker = Checker { claim: self, func, recipes: recipes(self.original), slot_starts };
        checker.run(initial).map_err(|(inst, fault)| {
            cx.error(inst.origin, format!("internal error: register allocation broke `{}`: {fault}", inst.opcode.name))
        })
    }
}

impl<'a> Checker<'a> {
    /// States only lose names, so a fault that shows on the way to the fixpoint is real.
    fn run(&self, initial: State) -> Result<(), (&'a Inst, &'static str)> {
        let mut states: IdVec<BlockId, Option<State>> = IdVec::filled(self.func.blocks.len(), None);
        states[self.func.entry()] = Some(initial);
        let mut pending = IdSet::from_iter([self.func.entry()]);
        while !pending.is_empty() {
            for &block in &self.func.layout {
                let Some(mut state) = pending.remove(block).then(|| states[block].clone()).flatten() else { continue };
                for (inst, &source) in self.func[block].insts.iter().zip(&self.claim.sources[block]) {
                    self.step(&mut state, inst, source).map_err(|fault| (inst, fault))?;
                    if !inst.is_phi() {
                        pending.extend(self.func.destinations(inst).filter(|&to| meet(&mut states[to], &state)));
                    }
                }
            }
        }
        Ok(())
    }

    fn step(&self, state: &mut State, inst: &Inst, source: Source) -> Result<(), &'static str> {
        match source {
            Source::Original(index, folded) => {
                self.original(state, inst, self.claim.numbering.inst(self.claim.original, index), folded)
            }
            Source::Recipe(vreg) => {
                let reg = self.recipe_result(inst, vreg)?;
                self.write(state, units(reg), &RegOperand::def(vreg));
                Ok(())
            }
            Source::SpillCode => {
                let (reg, slot) = inst.operands[0].phys().zip(inst.operands[1].slot()).ok_or("it is malformed")?;
                let in_reg = units(reg);
                let in_slot = self.slot_lanes(slot, reg.width.into());
                let (from, to) = if inst.is(Generic::Spill) { (in_reg, in_slot) } else { (in_slot, in_reg) };
                state.copy_within(from, to.start);
                Ok(())
            }
        }
    }

    fn recipe_result(&self, inst: &Inst, vreg: VReg) -> Result<PhysReg, &'static str> {
        let def = inst
            .defs()
            .next()
            .filter(|&&def| self.recipes[vreg].as_ref().is_some_and(|recipe| repeat(recipe, def).same_as(inst)));
        def.and_then(RegOperand::phys).ok_or("it does not compute the value that it stands for")
    }

    fn original(
        &self,
        state: &mut State,
        inst: &Inst,
        before: &Inst,
        folded: Option<VReg>,
    ) -> Result<(), &'static str> {
        let mut places = smallvec::SmallVec::<[_; 6]>::new();
        let mut regs = inst.regs();
        for wanted in before.regs() {
            match wanted.vreg().filter(|&vreg| Some(vreg) == folded) {
                // A constant that was loaded from the pool may be read there.
                Some(vreg)
                    if !before.is_copy()
                        && let Some(recipe) = &self.recipes[vreg] =>
                {
                    let [own, pooled] = [inst, recipe].map(|it| it.operands.iter().find_map(Operand::as_address));
                    if own.is_none() || own != pooled || !recipe.may_load() || !wanted.is_use() {
                        return Err("it does not read the constant where that lies");
                    }
                }
                Some(vreg) if self.recipes[vreg].is_some() => drop(self.recipe_result(inst, vreg)?),
                Some(vreg) => {
                    let slot = inst.operands.iter().find_map(Operand::slot).ok_or("it lost an operand")?;
                    places.push((wanted, self.slot_lanes(slot, self.func.vregs[vreg].width.into())));
                }
                None => places.push((wanted, units(self.allowed(wanted, regs.next())?))),
            }
        }
        for (wanted, place) in places.iter().filter(|(wanted, _)| wanted.is_use()) {
            self.read(state, place.clone(), wanted)?;
            let shares = |(def, other): &(&RegOperand, Range<usize>)| {
                def.is_early()
                    && def.reg != wanted.reg
                    && def.vreg().or(wanted.vreg()).is_some()
                    && other.start < place.end
                    && place.start < other.end
            };
            if places.iter().any(shares) {
                return Err("an early output shares a register with an input");
            }
        }
        if let Some(mask) = inst.clobber_mask() {
            mask.clobbered.iter().for_each(|unit| state[usize::from(unit)] = Content::Fixed);
            for unit in mask.narrowed.iter().map(usize::from) {
                if matches!(state[unit], Content::Lane(_, bytes) if bytes > mask.kept_bytes) {
                    state[unit] = Content::Unknown;
                }
            }
        }
        places
            .into_iter()
            .filter(|(wanted, _)| wanted.is_def())
            .for_each(|(wanted, place)| self.write(state, place, wanted));
        Ok(())
    }

    fn allowed(&self, wanted: &RegOperand, given: Option<&RegOperand>) -> Result<PhysReg, &'static str> {
        let reg = given.and_then(RegOperand::phys).ok_or("an operand got no register")?;
        let is_allowed = match wanted.vreg().map(|vreg| self.func.vregs[vreg]) {
            Some(class) => {
                reg.unit.checked_sub(wanted.sub.offset.into()).is_some_and(|unit| class.starts.contains(unit))
            }
            None => wanted.phys().is_some_and(|fixed| fixed.same_units(reg)),
        };
        if is_allowed { Ok(reg) } else { Err("an operand got a register outside its class") }
    }

    fn read(&self, state: &State, place: Range<usize>, wanted: &RegOperand) -> Result<(), &'static str> {
        if wanted.phys().is_some() {
            let is_intact = state[place].iter().all(|&content| content == Content::Fixed);
            return if is_intact { Ok(()) } else { Err("a fixed register was overwritten") };
        }
        let liveness = self.claim.liveness;
        let is_undefined = |lane| liveness.lanes[lane].contains(0);
        let mut lanes = liveness.lanes_of(self.claim.original, wanted).zip(&state[place]);
        let is_there = lanes
            .all(|(lane, &content)| matches!(content, Content::Lane(held, _) if held == lane.0) || is_undefined(lane));
        if is_there { Ok(()) } else { Err("an input is not where the instruction looks for it") }
    }

    fn write(&self, state: &mut State, place: Range<usize>, written: &RegOperand) {
        let Some(vreg) = written.vreg() else { return state[place].fill(Content::Fixed) };
        for (lane, position) in self.claim.liveness.lanes_of(self.claim.original, written).zip(place) {
            let name = Content::Lane(lane.0, self.func.vregs[vreg].bytes);
            if self.recipes[vreg].is_none() {
                state.iter_mut().filter(|content| **content == name).for_each(|stale| *stale = Content::Unknown);
            }
            state[position] = name;
        }
    }

    fn slot_lanes(&self, slot: SlotId, width: usize) -> Range<usize> {
        self.slot_starts[slot]..self.slot_starts[slot] + width
    }
}

fn units(reg: PhysReg) -> Range<usize> {
    reg.unit.into()..reg.units().end.into()
}

/// Keeps what both agree on, and says whether `known` changed.
fn meet(known: &mut Option<State>, incoming: &State) -> bool {
    let Some(known) = known else {
        *known = Some(incoming.clone());
        return true;
    };
    let mut changed = false;
    for (known, incoming) in known.iter_mut().zip(incoming) {
        if known != incoming && *known != Content::Unknown {
            *known = Content::Unknown;
            changed = true;
        }
    }
    changed
}
