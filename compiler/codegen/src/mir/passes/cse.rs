//! Reuses the result of an equal instruction that dominates, and looks through copies and trivial phis. Expects SSA.

use std::hash::{BuildHasher, Hash, Hasher};

use passlens_ir::{HashMap, IdVec};
use passlens_opt::Rule;

use crate::mir::allocate::is_repeatable;
use crate::mir::analysis::{Flow, LiveUnits};
use crate::mir::{BlockId, Inst, MachineFunction, Operand, Properties, RegOperand, VReg};
use crate::pipeline::{Context, Outcome};

pub const REUSE: Rule = Rule::new("reuse-result", "a = op x; b = op x  =>  b is a");
pub const FORWARD: Rule = Rule::new("forward-copy", "b = Copy a, or b = Phi a, a  =>  b is a");

/// An instruction that stays.
#[derive(Clone, Copy)]
struct Seen {
    block: BlockId,
    position: usize,
    /// How many calls had come before it.
    calls: u32,
    /// The last one before it with the same hash.
    previous: Option<u32>,
}

struct Reuser<'a> {
    flow: &'a Flow,
    seen: Vec<Seen>,
    latest_by_hash: HashMap<u32, u32>,
    /// For each unit, how many instructions of its block had been kept when it was last written.
    written_at: Vec<(BlockId, usize)>,
    calls: u32,
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let flow = Flow::of(func);
    let live = LiveUnits::new(func, &flow.cfg);
    let reserved = cx.machine().reserved_units(func);
    let mut replacements: IdVec<VReg, VReg> = func.vregs.ids().collect();
    let mut reuser = Reuser {
        flow: &flow,
        seen: Vec::with_capacity(func.vregs.len() / 2),
        latest_by_hash: HashMap::with_capacity_and_hasher(func.vregs.len() / 2, Default::default()),
        written_at: vec![(func.entry(), 0); cx.machine().registers().unit_count.into()],
        calls: 0,
    };
    let mut changed = false;
    let mut needs_physical = Vec::new();
    for &block in flow.dominators.preorder() {
        needs_physical.clear();
        live.add_live_writes(func, block, reserved, &mut needs_physical);
        let mut has_unwound = false;
        let mut kept = 0;
        for (position, &is_pinned) in needs_physical.iter().enumerate() {
            if changed {
                func[block].insts.swap(kept, position);
                rename(&mut func[block].insts[kept], &replacements);
            }
            let inst = &func[block].insts[kept];
            if let Some((to, from)) = forwarded(inst, func).filter(|_| cx.log.fire(&FORWARD, inst.origin)) {
                replacements[to] = from;
                changed = true;
                continue;
            }
            if !is_pinned && is_candidate(inst) {
                let hash = hash_of(inst);
                if let Some(at) = reuser.find(func, inst, block, hash).filter(|_| cx.log.fire(&REUSE, inst.origin)) {
                    let earlier = &func[at.block].insts[at.position];
                    inst.defined_vregs().zip(earlier.defined_vregs()).for_each(|(old, new)| replacements[old] = new);
                    func[at.block].insts[at.position].origin = cx.module.ctx.merge_origins(earlier.origin, inst.origin);
                    changed = true;
                    continue;
                }
                // What follows a call that unwinds does not reach the landing pad.
                if !has_unwound {
                    reuser.remember(block, kept, hash);
                }
            }
            has_unwound |= inst.landing_pad().is_some();
            kept += 1;
            reuser.pass(inst, block, kept);
        }
        func[block].insts.truncate(kept);
    }
    if changed {
        for &block in &func.layout {
            func.blocks[block].phis_mut().for_each(|phi| rename(phi, &replacements));
        }
    }
    Ok(changed)
}

impl Reuser<'_> {
    /// The latest instruction that computes the same as `inst`, if it can stand in for that.
    fn find(&self, func: &MachineFunction, inst: &Inst, block: BlockId, hash: u32) -> Option<Seen> {
        let entry = |index: u32| self.seen[index as usize];
        let latest = self.latest_by_hash.get(&hash).copied().map(entry);
        let kept = |seen: &Seen| &func[seen.block].insts[seen.position];
        let is_equal = |seen: &Seen| kept(seen).opcode == inst.opcode && inputs(kept(seen)).eq(inputs(inst));
        let earlier = std::iter::successors(latest, |seen| seen.previous.map(entry)).find(is_equal)?;
        (self.reaches(&earlier, inst, block) && has_same_classes(kept(&earlier), inst, func)).then_some(earlier)
    }

    fn reaches(&self, earlier: &Seen, inst: &Inst, block: BlockId) -> bool {
        let mut units = inst.uses().filter_map(RegOperand::phys).flat_map(|reg| reg.units()).peekable();
        let is_intact = |(at, count): (BlockId, usize)| at != block || count <= earlier.position;
        if is_repeatable(inst) {
            // A constant is cheaper to make again than to keep across a call or a branch.
            earlier.block == block && earlier.calls == self.calls
        } else if units.peek().is_some() || inst.has(Properties::CONVERGENT) {
            earlier.block == block && units.all(|unit| is_intact(self.written_at[usize::from(unit)]))
        } else {
            self.flow.dominates(earlier.block, block)
        }
    }

    fn remember(&mut self, block: BlockId, position: usize, hash: u32) {
        let previous = self.latest_by_hash.insert(hash, self.seen.len() as u32);
        self.seen.push(Seen { block, position, calls: self.calls, previous });
    }

    /// Notes the effects of the last of the `kept` instructions of `block`.
    fn pass(&mut self, inst: &Inst, block: BlockId, kept: usize) {
        self.calls += u32::from(inst.is_call());
        let mut write = |unit| self.written_at[usize::from(unit)] = (block, kept);
        for operand in &inst.operands {
            if let Some(reg) = operand.as_reg().filter(|reg| reg.is_def()).and_then(RegOperand::phys) {
                reg.units().for_each(&mut write);
            } else if let Operand::Clobbers(mask) = operand {
                mask.clobbered.iter().for_each(&mut write);
            }
        }
    }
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
    !inst.has(Properties::STARTS_BLOCK | Properties::META | Properties::COPY)
        && inst.is_pure()
        && !inst.loads_mutable_memory()
        && inst.defined_vregs().next().is_some()
}

fn inputs(inst: &Inst) -> impl Iterator<Item = &Operand> {
    inst.operands.iter().filter(|operand| !operand.as_reg().is_some_and(RegOperand::is_def))
}

fn hash_of(inst: &Inst) -> u32 {
    let mut hasher = HashMap::<(), ()>::default().hasher().build_hasher();
    inst.opcode.hash(&mut hasher);
    inputs(inst).for_each(|input| input.hash(&mut hasher));
    hasher.finish() as u32
}

fn has_same_classes(a: &Inst, b: &Inst, func: &MachineFunction) -> bool {
    let class = |def: &RegOperand| def.vreg().map(|vreg| func.vregs[vreg]);
    a.defs().map(class).eq(b.defs().map(class))
}
