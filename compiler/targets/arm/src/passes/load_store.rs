//! Merges neighbouring accesses, and folds the step of a pointer into an access through it.

use passlens_codegen::inst;
use passlens_codegen::mir::{Address, Generic, Inst, MachineFunction, Operand, PhysReg, RegOperand};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::Order;
use passlens_opt::{Log, Rule};

use crate::encoding::reaches;
use crate::instructions::{Lanes, Mve, Op, appended};
use crate::registers::SP;

const MULTIPLE: Rule =
    Rule::new("load-store-multiple", "ldr r1, [p]; ldr r2, [p, #4]; ldr r3, [p, #8]  =>  ldm p, {r1, r2, r3}");
const PAIR: Rule = Rule::new("load-store-pair", "ldr a, [p]; ldr b, [p, #4]  =>  ldrd a, b, [p]");
const POST: Rule = Rule::new("post-index", "ldr a, [p]; add p, #n  =>  ldr a, [p], #n");
const PRE: Rule = Rule::new("pre-index", "ldr a, [p, #n]; add p, #n  =>  ldr a, [p, #n]!");
pub const RULES: [Rule; 4] = [MULTIPLE, PAIR, POST, PRE];

/// How many instructions may lie between an access and the step of its pointer.
const WINDOW: usize = 32;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    for block in func.layout.clone() {
        let block = &mut func[block];
        let count = block.insts.len();
        let mut position = 0;
        let mut gone = Vec::new();
        while position < count {
            let length = merged(&block.insts[position..], cx.log).map_or(1, |(inst, length)| {
                block.insts[position] = inst;
                length
            });
            gone.extend(position + 1..position + length);
            position += length;
        }
        block.remove_positions(&gone);
        let steps: Vec<_> =
            (0..block.insts.len()).filter(|&at| fold_step(&mut block.insts, at, cx.log).is_some()).collect();
        block.remove_positions(&steps);
        changed |= block.insts.len() != count;
    }
    Ok(changed)
}

/// The register that an access moves, its base and its offset.
fn parts(inst: &Inst) -> Option<(PhysReg, PhysReg, i64)> {
    let (base, offset) = match inst.operands.get(1)? {
        Operand::Address(address) if address.index.is_none() => (address.base_reg()?.phys()?, address.offset),
        base if narrowing_step(inst).is_some() => (base.phys()?, inst.operands[2].as_imm()?),
        _ => return None,
    };
    Some((inst.operands[0].phys()?, base, offset))
}

/// Unlike `ldr` and `str`, the merged instructions need their words aligned.
fn word(inst: &Inst) -> Option<(PhysReg, PhysReg, i64)> {
    let memory = inst.memory.filter(|memory| (inst.is(Op::Ldr) || inst.is(Op::Str)) && !memory.is_ordered)?;
    parts(inst).filter(|&(_, base, offset)| memory.align_log2 >= 2 || base == SP && offset % 4 == 0)
}

/// The one instruction for some at the start of `insts`, and how many those are.
fn merged(insts: &[Inst], log: &mut Log) -> Option<(Inst, usize)> {
    let first = &insts[0];
    let (_, base, _) = word(&insts[0])?;
    let is_load = first.is(Op::Ldr);
    let mut run = Vec::<(PhysReg, i64)>::new();
    for (reg, own_base, offset) in
        insts.iter().take(8).map_while(|inst| word(inst).filter(|_| inst.opcode == first.opcode))
    {
        if own_base != base || is_load && run.iter().any(|&(earlier, _)| earlier == base || earlier == reg) {
            break;
        }
        run.push((reg, offset));
    }
    let sorted = |count: usize| {
        let mut words = run.get(..count)?.to_vec();
        words.order_by_key(|&(_, offset)| offset);
        words.windows(2).all(|pair| pair[1].1 == pair[0].1 + 4).then_some(words)
    };
    let is_list =
        |words: &Vec<(PhysReg, i64)>| words[0].1 == 0 && words.windows(2).all(|pair| pair[0].0.unit < pair[1].0.unit);
    let finish = |inst: Inst, count| Some((inst.with_memory(passlens_codegen::mir::MemoryAccess::PLAIN), count));
    if let Some(words) =
        (3..=run.len()).rev().filter_map(sorted).find(is_list).filter(|_| log.fire(&MULTIPLE, first.origin))
    {
        let listed = words.iter().map(|&(reg, _)| if is_load { RegOperand::def(reg) } else { RegOperand::read(reg) });
        return finish(
            listed.fold(inst!(first.origin, if is_load { Op::Ldm } else { Op::Stm }, base), Inst::with),
            words.len(),
        );
    }
    let words = sorted(2)?;
    let op = if is_load { Op::Ldrd } else { Op::Strd };
    // Some Cortex-M3s go wrong if they are interrupted in an `ldrd` that loads its own base first.
    if !reaches(op.into(), words[0].1) || is_load && words[0].0 == base || !log.fire(&PAIR, first.origin) {
        return None;
    }
    finish(inst!(first.origin, op, words[0].0, words[1].0, Address::reg(base, words[0].1)), 2)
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

/// The form of an access to a group of vectors that moves `pointer` on, which can only be by the group's size.
fn group_step(inst: &Inst, pointer: PhysReg, step: i64) -> Option<Inst> {
    let op = match (Mve::of(inst.opcode)?, step) {
        (Mve::Vld2, 32) => Mve::Vld2Post,
        (Mve::Vst2, 32) => Mve::Vst2Post,
        (Mve::Vld4, 64) => Mve::Vld4Post,
        (Mve::Vst4, 64) => Mve::Vst4Post,
        _ => return None,
    };
    let stepping = inst!(inst.origin, op, pointer, inst.operands[0].phys()?, pointer, inst.operands[2].as_imm()?);
    Some(Inst { memory: inst.memory, ..stepping })
}

/// Has an access do the work of the addition at `position`, which is left as a marker to be removed.
fn fold_step(insts: &mut [Inst], position: usize, log: &mut Log) -> Option<()> {
    let add = &insts[position];
    let sign = [(Op::Add, 1), (Op::Addw, 1), (Op::Sub, -1), (Op::Subw, -1)].into_iter().find(|&(op, _)| add.is(op))?.1;
    let pointer = add.operands[0].phys()?;
    let step = sign * add.operands[2].as_imm()?;
    if add.operands[1].phys() != Some(pointer) || pointer == SP {
        return None;
    }
    let is_in_the_way =
        |&other: &usize| insts[other].reads(pointer) || insts[other].writes(pointer) || insts[other].is_call();
    let earlier = (0..position).rev().take(WINDOW).find(is_in_the_way).map(|at| (at, 0));
    let later = (position + 1..insts.len()).take(WINDOW).find(is_in_the_way).map(|at| (at, step));
    let (at, rule, stepping) = earlier.into_iter().chain(later).find_map(|(at, moved)| {
        let access = &insts[at];
        if let Some(stepping) = group_step(access, pointer, step).filter(|_| moved == 0) {
            return Some((at, POST, stepping));
        }
        let (value, _, offset) = parts(access).filter(|&(value, base, _)| base == pointer && value != pointer)?;
        let is_post = offset + moved == 0;
        let stepping = match (Op::of(access.opcode).and_then(Op::stepping), vector_step(access)) {
            (Some((post, pre)), _) if is_post || offset + moved == step => {
                inst!(access.origin, if is_post { post } else { pre }, pointer, value, pointer, step)
            }
            (_, Some((post, lanes))) if is_post => inst!(access.origin, post, pointer, value, pointer, step, lanes),
            _ => return None,
        };
        let stepping = appended(access).iter().cloned().fold(Inst { memory: access.memory, ..stepping }, Inst::with);
        stepping.opcode.operands[3].accepts_imm(step).then_some((at, if is_post { POST } else { PRE }, stepping))
    })?;
    log.fire(&rule, stepping.origin).then(|| {
        insts[position] = inst!(stepping.origin, Generic::Barrier);
        insts[at] = stepping;
    })
}
