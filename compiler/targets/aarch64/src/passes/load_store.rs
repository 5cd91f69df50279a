//! Which accesses become pairs, and which can move their own pointer.

use passlens_codegen::mir::passes::neighbours::{self, Access, Member, Neighbours, Run};
use passlens_codegen::mir::passes::pointer_steps::{self, Indexing, POST, PRE, Steps};
use passlens_codegen::mir::{Inst, MachineFunction, Opcode, Operand, PhysReg, SlotKind};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::Origin;
use passlens_opt::Rule;

use crate::immediates::reaches;
use crate::instructions::stepping::{pointer_position, stepping};
use crate::instructions::{Int, Mem, Pair};
use crate::registers::{FRAME_POINTER, SP};

pub const PAIR: Rule = Rule::new("load-store-pair", "ldr a, [p]; ldr b, [p, #8]  =>  ldp a, b, [p]");
pub const ALIGN: Rule = Rule::new("align-local", "a local that q registers move is aligned to 16 bytes");
pub const RULES: [Rule; 3] = [PAIR, POST, PRE];

pub fn before_allocation(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(align_locals(func, cx) | neighbours::run(func, cx, &Accesses))
}

pub fn after_frame(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(neighbours::run(func, cx, &Accesses) | pointer_steps::run(func, cx, &Accesses))
}

/// The stack's own alignment is there for the asking, and a pair of q registers needs it for its offset.
fn align_locals(func: &mut MachineFunction, cx: &mut Context) -> bool {
    let mut changed = false;
    for inst in func.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if matches!(Mem::of(inst.opcode), Some(Mem::LdrQ | Mem::StrQ))
            && let Some(at) = inst.operands[1].as_address().filter(|at| at.offset % 16 == 0 && at.index.is_none())
            && let Some(slot) = at.base_slot().map(|slot| &mut func.frame.slots[slot])
            && let Some(memory) = inst.memory.as_mut().filter(|memory| memory.align_log2 < 4)
            && slot.kind == SlotKind::Local
            && slot.size >= 32
            && cx.log.fire(&ALIGN, inst.origin)
        {
            slot.align = slot.align.max(16);
            memory.align_log2 = 4;
            changed = true;
        }
    }
    changed
}

struct Accesses;

/// A pair needs no more alignment than its halves.
fn pair_of(single: Opcode) -> Option<Pair> {
    Some(match Mem::of(single)? {
        Mem::LdrW => Pair::LdpW,
        Mem::LdrX => Pair::LdpX,
        Mem::Ldrsw => Pair::Ldpsw,
        Mem::LdrS => Pair::LdpS,
        Mem::LdrD => Pair::LdpD,
        Mem::LdrQ => Pair::LdpQ,
        Mem::StrW => Pair::StpW,
        Mem::StrX => Pair::StpX,
        Mem::StrS => Pair::StpS,
        Mem::StrD => Pair::StpD,
        Mem::StrQ => Pair::StpQ,
        _ => return None,
    })
}

impl Neighbours for Accesses {
    fn access<'a>(&self, inst: &'a Inst) -> Option<Access<'a>> {
        let position = Mem::of(inst.opcode).map(|_| 1).or_else(|| Pair::of(inst.opcode).map(|_| 2))?;
        let at = inst.operands[position].as_address().filter(|at| at.index.is_none() && at.symbol.is_none())?;
        let bytes = inst.opcode.operands[position].memory_bytes?;
        // A pair's offset counts whole registers, which a slot's may turn out not to do.
        let is_loose = at.base_slot().is_some() && u32::from(inst.memory?.align_log2) < bytes.ilog2();
        let kind = pair_of(inst.opcode).filter(|_| !is_loose).map(|pair| pair as usize);
        Some(Access { at, bytes: bytes.into(), kind })
    }

    fn window(&self) -> usize {
        32
    }

    fn first_run(&self, members: &[Member]) -> Option<Run> {
        let [first, second, ..] = members else { return None };
        let fits = first.end() == second.offset() && Pair::reaches(first.offset(), 2 * first.access.bytes as u8);
        Some(Run { count: 2, opcode: pair_of(first.inst.opcode).filter(|_| fits)?.into(), rule: &PAIR })
    }

    fn join(&self, _: &mut MachineFunction, run: &[Member], opcode: Opcode, origin: Origin) -> Vec<Inst> {
        let values = run.iter().map(|member| member.inst.operands[0].clone());
        vec![Inst::new(opcode, values.chain([run[0].access.at.clone().into()]), origin).with_memory(run[0].memory)]
    }
}

impl Steps for Accesses {
    fn step(&self, add: &Inst) -> Option<(PhysReg, i64)> {
        let sign = match Int::of(add.opcode)? {
            Int::AddImm64 => 1,
            Int::SubImm64 => -1,
            _ => return None,
        };
        // Unwinders have to be able to follow the frame's registers.
        let is_free = |reg: PhysReg| !reg.overlaps(SP) && !reg.overlaps(FRAME_POINTER);
        let pointer = add.operands[0].phys().filter(|&reg| is_free(reg))?;
        add.operands[1].phys()?.same_units(pointer).then_some((pointer, sign * add.operands[2].as_imm()?))
    }

    fn address(&self, access: &Inst) -> Option<(PhysReg, i64)> {
        access.memory.filter(|memory| !memory.is_ordered)?;
        match &access.operands[pointer_position(&access.opcode)?] {
            Operand::Address(at) if at.index.is_none() && at.symbol.is_none() => {
                Some((at.base_reg()?.phys()?, at.offset))
            }
            base => Some((base.phys()?, 0)),
        }
    }

    fn stepping(&self, access: &Inst, pointer: PhysReg, step: i64, indexing: Indexing) -> Option<Inst> {
        stepping(access, pointer, step, indexing)
    }

    fn with_offset(&self, access: &Inst, offset: i64) -> Option<Inst> {
        let bytes = self.access(access)?.bytes as u8;
        let fits = if Pair::of(access.opcode).is_some() { Pair::reaches } else { reaches };
        let mut moved = access.clone();
        let Operand::Address(at) = &mut moved.operands[pointer_position(&access.opcode)?] else { return None };
        at.offset = offset;
        fits(offset, bytes).then_some(moved)
    }
}
