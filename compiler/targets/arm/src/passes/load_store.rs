//! Merges neighbouring accesses, and folds the step of a pointer into an access through it.

use passlens_codegen::inst;
use passlens_codegen::mir::passes::neighbours::{self, Access, Member, Neighbours, Run};
use passlens_codegen::mir::passes::pointer_steps::{self, Indexing, POST, PRE, Steps};
use passlens_codegen::mir::{Inst, MachineFunction, MemoryAccess, Opcode, Operand, PhysReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::Origin;
use passlens_opt::Rule;

use crate::encoding::reaches;
use crate::instructions::{Lanes, Mve, Op, appended};
use crate::registers::SP;

const MULTIPLE: Rule =
    Rule::new("load-store-multiple", "ldr r1, [p]; ldr r2, [p, #4]; ldr r3, [p, #8]  =>  ldm p, {r1, r2, r3}");
const PAIR: Rule = Rule::new("load-store-pair", "ldr a, [p]; ldr b, [p, #4]  =>  ldrd a, b, [p]");
pub const RULES: [Rule; 4] = [MULTIPLE, PAIR, POST, PRE];

const LONGEST_LIST: usize = 8;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(neighbours::run(func, cx, &Accesses) | pointer_steps::run(func, cx, &Accesses))
}

struct Accesses;

impl Neighbours for Accesses {
    fn access<'a>(&self, inst: &'a Inst) -> Option<Access<'a>> {
        let at = inst.operands.get(1)?.as_address().filter(|_| inst.is(Op::Ldr) || inst.is(Op::Str))?;
        let base = at.base_reg()?.phys().filter(|_| at.index.is_none())?;
        // Unlike `ldr` and `str`, the merged instructions need their words aligned.
        let is_aligned = inst.memory?.align_log2 >= 2 || base == SP && at.offset % 4 == 0;
        Some(Access { at, bytes: 4, kind: is_aligned.then_some(0) })
    }

    fn window(&self) -> usize {
        16
    }

    fn first_run(&self, members: &[Member]) -> Option<Run> {
        let [first, second, ..] = members else { return None };
        let is_load = first.inst.is(Op::Ldr);
        let unit = |member: &Member| member.inst.operands[0].phys().map(|reg| reg.unit);
        let continues_list = |pair: &&[Member]| pair[0].end() == pair[1].offset() && unit(&pair[0]) < unit(&pair[1]);
        let count = 1 + members.windows(2).take(LONGEST_LIST - 1).take_while(continues_list).count();
        if count > 2 && first.offset() == 0 {
            return Some(Run { count, opcode: if is_load { Op::Ldm } else { Op::Stm }.into(), rule: &MULTIPLE });
        }
        let opcode = if is_load { Op::Ldrd } else { Op::Strd }.into();
        // Some Cortex-M3s go wrong if they are interrupted in an `ldrd` that loads its own base first.
        let loads_base = first.inst.writes(first.access.at.base_reg()?.phys()?);
        (first.end() == second.offset() && reaches(opcode, first.offset()) && !loads_base).then_some(Run {
            count: 2,
            opcode,
            rule: &PAIR,
        })
    }

    fn join(&self, _: &mut MachineFunction, run: &[Member], opcode: Opcode, origin: Origin) -> Vec<Inst> {
        let at = run[0].access.at;
        let values = run.iter().map(|member| member.inst.operands[0].clone());
        let joined = match at.base_reg() {
            Some(&base) if run.len() > 2 => values.fold(inst!(origin, opcode, base), Inst::with),
            _ => Inst::new(opcode, values.chain([at.clone().into()]), origin),
        };
        vec![joined.with_memory(MemoryAccess::PLAIN)]
    }
}

impl Steps for Accesses {
    fn step(&self, add: &Inst) -> Option<(PhysReg, i64)> {
        let sign = match Op::of(add.opcode)? {
            Op::Add | Op::Addw => 1,
            Op::Sub | Op::Subw => -1,
            _ => return None,
        };
        let pointer = add.operands[0].phys().filter(|&reg| add.operands[1].phys() == Some(reg) && reg != SP)?;
        Some((pointer, sign * add.operands[2].as_imm()?))
    }

    fn address(&self, access: &Inst) -> Option<(PhysReg, i64)> {
        match access.operands.get(1)? {
            Operand::Address(at) if at.index.is_none() => Some((at.base_reg()?.phys()?, at.offset)),
            base if narrowing_step(access).is_some() => Some((base.phys()?, access.operands[2].as_imm()?)),
            base if group_step(access).is_some() => Some((base.phys()?, 0)),
            _ => None,
        }
    }

    fn stepping(&self, access: &Inst, pointer: PhysReg, step: i64, indexing: Indexing) -> Option<Inst> {
        let (origin, value) = (access.origin, access.operands[0].phys()?);
        let is_post = indexing == Indexing::Post;
        if let Some((op, _)) = group_step(access).filter(|&(_, size)| is_post && step == size) {
            let stepping = inst!(origin, op, pointer, value, pointer, access.operands[2].as_imm()?);
            return Some(Inst { memory: access.memory, ..stepping });
        }
        let stepping = match (Op::of(access.opcode).and_then(Op::stepping), vector_step(access)) {
            (Some((post, pre)), _) => inst!(origin, if is_post { post } else { pre }, pointer, value, pointer, step),
            (_, Some((post, lanes))) if is_post => inst!(origin, post, pointer, value, pointer, step, lanes),
            _ => return None,
        };
        let stepping = appended(access).iter().cloned().fold(Inst { memory: access.memory, ..stepping }, Inst::with);
        stepping.opcode.operands[3].accepts_imm(step).then_some(stepping)
    }
}

fn narrowing_step(inst: &Inst) -> Option<(Mve, i64)> {
    let op = match Mve::of(inst.opcode)? {
        Mve::VldrbWiden => Mve::VldrbPost,
        Mve::VldrhWiden => Mve::VldrhPost,
        Mve::VstrbNarrow => Mve::VstrbPost,
        Mve::VstrhNarrow => Mve::VstrhPost,
        _ => return None,
    };
    Some((op, inst.operands[3].as_imm()?))
}

/// The post-indexed form of a vector access, and its type.
fn vector_step(inst: &Inst) -> Option<(Mve, i64)> {
    let op = match Mve::of(inst.opcode)? {
        Mve::Vldrb => Mve::VldrbPost,
        Mve::Vldrh => Mve::VldrhPost,
        Mve::Vldrw => Mve::VldrwPost,
        Mve::Vstrb => Mve::VstrbPost,
        Mve::Vstrh => Mve::VstrhPost,
        Mve::Vstrw => Mve::VstrwPost,
        _ => return narrowing_step(inst),
    };
    Some((op, if inst.may_store() { Lanes::Bits } else { Lanes::Unsigned }.of(Mve::lane_bits(inst))))
}

/// The form of an access to a group of vectors that moves its pointer on, which can only be by the group's size.
fn group_step(inst: &Inst) -> Option<(Mve, i64)> {
    match Mve::of(inst.opcode)? {
        Mve::Vld2 => Some((Mve::Vld2Post, 32)),
        Mve::Vst2 => Some((Mve::Vst2Post, 32)),
        Mve::Vld4 => Some((Mve::Vld4Post, 64)),
        Mve::Vst4 => Some((Mve::Vst4Post, 64)),
        _ => None,
    }
}
