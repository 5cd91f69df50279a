//! Reuses the result of an equal instruction that dominates, and looks through copies and trivial phis. Expects SSA.

use passlens_ir::{HashMap, IdVec};
use passlens_opt::Rule;
use smallvec::SmallVec;

use crate::mir::allocate::is_repeatable;
use crate::mir::analysis::{Flow, LiveUnits};
use crate::mir::{BlockId, Inst, MachineFunction, Opcode, Operand, Properties, RegOperand, VReg};
use crate::pipeline::{Context, Outcome};

pub const REUSE: Rule = Rule::new("reuse-result", "a = op x; b = op x  =>  b is a");
pub const FORWARD: Rule = Rule::new("forward-copy", "b = Copy a, or b = Phi a, a  =>  b is a");

/// An opcode and its inputs.
type Computation = (Opcode, SmallVec<[Operand; 3]>);

/// An instruction that stays.
#[derive(Clone, Copy)]
struct Seen {
    block: BlockId,
    position: usize,
    /// How many calls had come before it.
    calls: u32,
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let flow = Flow::new(func);
    let (live, reserved) = (LiveUnits::new(func, &flow.cfg), cx.machine().reserved_units(func));
    let mut replacements: IdVec<VReg, VReg> = func.vregs.ids().collect();
    let mut seen: HashMap<Computation, Seen> = HashMap::default();
    // For each unit, how many instructions of the current block had been kept when it was last written.
    let mut written_at = vec![(func.entry(), 0); cx.machine().registers().unit_count.into()];
    let (mut changed, mut calls, mut needs_physical, mut old) = (false, 0, Vec::new(), Vec::new());
    for &block in flow.dominators.preorder() {
        needs_physical.clear();
        live.add_live_writes(func, block, reserved, &mut needs_physical);
        old.append(&mut func[block].insts);
        let mut has_unwound = false;
        for (mut inst, &is_pinned) in old.drain(..).zip(&needs_physical) {
            rename(&mut inst, &replacements);
            if let Some((to, from)) = forwarded(&inst, func).filter(|_| cx.log.fire(&FORWARD, inst.origin)) {
                (replacements[to], changed) = (from, true);
                continue;
            }
            let position = func[block].insts.len();
            if !is_pinned && is_candidate(&inst) {
                let key = computation(&inst);
                let reaches = |earlier: &Seen| {
                    let mut units = inst.uses().filter_map(RegOperand::phys).flat_map(|reg| reg.units()).peekable();
                    let is_intact = |(at, count): (BlockId, usize)| at != block || count <= earlier.position;
                    if is_repeatable(&inst) {
                        // A constant is cheaper to make again than to keep across a call or a branch.
                        earlier.block == block && earlier.calls == calls
                    } else if units.peek().is_some() || inst.has(Properties::CONVERGENT) {
                        earlier.block == block && units.all(|unit| is_intact(written_at[usize::from(unit)]))
                    } else {
                        flow.dominates(earlier.block, block)
                    }
                };
                let earlier = seen.get(&key).copied().filter(reaches);
                if let Some(earlier) =
                    earlier.filter(|at| has_same_classes(&func[at.block].insts[at.position], &inst, func))
                    && cx.log.fire(&REUSE, inst.origin)
                {
                    let earlier = &mut func[earlier.block].insts[earlier.position];
                    earlier.origin = cx.module.ctx.merge_origins(earlier.origin, inst.origin);
                    inst.defined_vregs().zip(earlier.defined_vregs()).for_each(|(old, new)| replacements[old] = new);
                    changed = true;
                    continue;
                }
                // What follows a call that unwinds does not reach the landing pad.
                if !has_unwound {
                    seen.insert(key, Seen { block, position, calls });
                }
            }
            calls += u32::from(inst.is_call());
            has_unwound |= inst.landing_pad().is_some();
            inst.written_units().iter().for_each(|unit| written_at[usize::from(unit)] = (block, position + 1));
            func[block].insts.push(inst);
        }
    }
    if changed {
        for &block in &func.layout {
            func.blocks[block].phis_mut().for_each(|phi| rename(phi, &replacements));
        }
    }
    Ok(changed)
}

fn rename(inst: &mut Inst, replacements: &IdVec<VReg, VReg>) {
    inst.for_each_reg_mut(|reg| reg.reg = reg.vreg().map_or(reg.reg, |vreg| resolve(vreg, replacements).into()));
}

/// A phi can be replaced by a register that is itself replaced later.
fn resolve(mut vreg: VReg, replacements: &IdVec<VReg, VReg>) -> VReg {
    while replacements[vreg] != vreg {
        vreg = replacements[vreg];
    }
    vreg
}

/// The result of a copy or phi, and the register of the same class that it always equals.
fn forwarded(inst: &Inst, func: &MachineFunction) -> Option<(VReg, VReg)> {
    if !inst.is_phi() && inst.as_copy().is_none() {
        return None;
    }
    let to = inst.operands[0].vreg()?;
    let mut inputs = inst.uses().filter(|reg| reg.vreg() != Some(to));
    let first = inputs.next().filter(|first| first.sub.is_whole())?;
    let from = first.vreg().filter(|&from| func.vregs[from] == func.vregs[to])?;
    // Where threads part, a phi or copy marks the place at which each one's value is taken.
    (!func.vregs[to].is_masked && inputs.all(|other| other == first)).then_some((to, from))
}

fn is_candidate(inst: &Inst) -> bool {
    inst.is_pure()
        && !inst.has(Properties::STARTS_BLOCK | Properties::META)
        && inst.as_copy().is_none()
        && !inst.loads_mutable_memory()
        && inst.defined_vregs().next().is_some()
}

fn computation(inst: &Inst) -> Computation {
    let inputs = inst.operands.iter().filter(|operand| !operand.as_reg().is_some_and(RegOperand::is_def));
    (inst.opcode, inputs.cloned().collect())
}

fn has_same_classes(a: &Inst, b: &Inst, func: &MachineFunction) -> bool {
    let class = |def: &RegOperand| def.vreg().map(|vreg| func.vregs[vreg]);
    a.defs().map(class).eq(b.defs().map(class))
}
