//! Drops the comparisons whose flags are there already, or that an arithmetic instruction can set on its way.

use passlens_codegen::Stage;
use passlens_codegen::mir::analysis::Flow;
use passlens_codegen::mir::{Form, Inst, MachineFunction, Opcode, Operand, Properties, RegOperand, Role, VReg};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_ir::IdVec;
use passlens_opt::Rule;

use crate::instructions::{Condition, Int};
use crate::registers::FLAGS;

const REPEAT: Rule = Rule::new("repeated-compare", "cmp a, b; cmp a, b  =>  cmp a, b");
const SAME: Rule = Rule::new("compare-by-operation", "d = sub a, b; cmp a, b  =>  d = subs a, b");
const RESULT: Rule = Rule::new("compare-result", "d = add a, b; cmp d, 0  =>  d = adds a, b");
const CARRY: Rule = Rule::new("compare-sum", "d = add a, b; cmp d, a; b.lo  =>  d = adds a, b; b.hs");
const MIRROR: Rule = Rule::new("mirror-compare", "cmp a, b; cmp b, a; b.lt  =>  cmp a, b; cmp a, b; b.gt");
const KEEP_CARRY: Rule = Rule::new("keep-carry", "c = cset hs; cmp c, 1; adc  =>  c = cset hs; adc");
const INHERIT: Rule = Rule::new("inherited-flags", "cmp a, b; b.eq; cmp a, b; b.lt  =>  cmp a, b; b.eq; b.lt");

pub const MERGE_COMPARES: Stage = Stage::new(
    "merge-compares",
    "Lets one instruction set the flags for several",
    "Each select and branch was given its own comparison. Repeats go, and `adds`, `subs` and `ands` set the flags as \
     they compute.",
    Run::Machine(merge),
)
.on(Form::Ssa)
.optional()
.with_rules(|| vec![MIRROR, REPEAT, SAME, RESULT, CARRY, KEEP_CARRY]);

pub const INHERIT_FLAGS: Stage = Stage::new(
    "inherit-flags",
    "Keeps the flags from one block to the next",
    "A block with only one way in need not repeat the comparison that led there.",
    Run::Machine(inherit),
)
.on(Form::Allocated)
.optional()
.with_rules(|| vec![INHERIT]);

/// How far a comparison may be from the instruction that takes it over.
const MAX_DISTANCE: usize = 32;

/// An operation, the same setting the flags, and the same setting nothing else, with how many opcodes each has.
const FAMILIES: [(Int, Int, Option<Int>, usize); 4] = [
    (Int::Add32, Int::Adds32, Some(Int::Cmn32), 8),
    (Int::Sub32, Int::Subs32, Some(Int::Cmp32), 8),
    (Int::And32, Int::Ands32, Some(Int::Tst32), 6),
    (Int::Bic32, Int::Bics32, None, 4),
];

struct Relatives {
    setting: Opcode,
    comparing: Option<Opcode>,
    /// Then it clears the overflow flag, as a comparison with zero does.
    is_logic: bool,
}

fn relatives(opcode: Opcode) -> Option<Relatives> {
    let index = Int::of(opcode)? as usize;
    FAMILIES.into_iter().find_map(|(plain, setting, comparing, count)| {
        let member = index.checked_sub(plain as usize).filter(|&member| member < count)?;
        let like = |first: Int| Opcode(&Int::table()[first as usize + member]);
        Some(Relatives { setting: like(setting), comparing: comparing.map(like), is_logic: count < 8 })
    })
}

fn named_operands(inst: &Inst) -> &[Operand] {
    &inst.operands[..inst.opcode.operands.len()]
}

fn is_comparison(inst: &Inst) -> bool {
    inst.opcode.implicit_defs == [FLAGS] && inst.is_pure() && inst.defs().count() == 1
}

fn disturbs_flags(inst: &Inst) -> bool {
    inst.writes(FLAGS) || inst.has(Properties::SIDE_EFFECTS)
}

fn are_same(a: &Inst, b: &Inst) -> bool {
    a.opcode == b.opcode && named_operands(a) == named_operands(b)
}

/// Keeps `held`, the comparisons that made the flags what they are, up to date.
fn pass(held: &mut Vec<Inst>, inst: &Inst) {
    let is_overwritten = |test: &Inst| test.uses().filter_map(RegOperand::phys).any(|reg| inst.writes(reg));
    if is_comparison(inst) && !inst.reads(FLAGS) {
        *held = vec![inst.clone()];
    } else if is_comparison(inst) && !held.is_empty() {
        held.push(inst.clone());
    } else if !held.is_empty() && (disturbs_flags(inst) || held.iter().any(is_overwritten)) {
        held.clear();
    }
}

/// Adds to `gone` the positions of the comparisons that change nothing.
fn find_repeats(insts: &[Inst], held: &mut Vec<Inst>, cx: &mut Context, rule: &Rule, gone: &mut Vec<usize>) {
    let mut position = 0;
    while let Some(inst) = insts.get(position) {
        let run = insts.get(position..position + held.len()).filter(|run| !run.is_empty());
        if run.is_some_and(|run| run.iter().zip(&*held).all(|(a, b)| are_same(a, b))) && cx.log.fire(rule, inst.origin)
        {
            gone.extend(position..position + held.len());
            position += held.len();
        } else {
            pass(held, inst);
            position += 1;
        }
    }
}

/// Rewrites the conditions that read the flags at the start of `insts`, if `change` has an answer for all of them.
fn change_conditions(
    insts: &mut [Inst],
    change: &dyn Fn(Condition) -> Option<Condition>,
    may_fire: &mut dyn FnMut() -> bool,
) -> Option<()> {
    let mut changes = Vec::new();
    for (position, inst) in insts.iter().enumerate() {
        if inst.reads(FLAGS) {
            let operand = inst.opcode.position_of(Role::Condition)?;
            changes.push((position, operand, change(Condition::from_code(inst.operands[operand].as_imm()?))?));
        }
        if inst.writes(FLAGS) {
            break;
        }
    }
    may_fire()
        .then(|| changes.into_iter().for_each(|(at, operand, new)| insts[at].operands[operand] = new.code().into()))
}

/// The same test of a result against zero, in flags that its own operation has set.
fn without_overflow(condition: Condition, is_logic: bool) -> Option<Condition> {
    match condition {
        Condition::Eq | Condition::Ne => Some(condition),
        Condition::Lt => Some(Condition::Mi),
        Condition::Ge => Some(Condition::Pl),
        Condition::Gt | Condition::Le if is_logic => Some(condition),
        _ => None,
    }
}

/// On which side the sum stands, if `test` compares that with one of its own terms.
fn compares_sum_with_term(test: &Inst, sum: &Inst) -> Option<usize> {
    let is_pair = |bits| test.opcode == Int::Cmp32.of_bits(bits) && sum.opcode == Int::Add32.of_bits(bits);
    let side = named_operands(test).iter().position(|operand| operand.vreg() == sum.operands[0].vreg())?;
    ((is_pair(32) || is_pair(64)) && named_operands(sum)[1..].contains(&test.operands[1 - side])).then_some(side)
}

fn is_mirrored(test: &Inst, operands: &[Operand]) -> bool {
    (test.is(Int::Cmp32) || test.is(Int::Cmp64)) && named_operands(test).iter().eq(operands.iter().rev())
}

/// Turns round each comparison that is the mirror image of the one before it, which makes it a repeat.
fn align_mirrored(insts: &mut [Inst], cx: &mut Context) -> bool {
    let mut changed = false;
    let mut last: Option<usize> = None;
    for position in 0..insts.len() {
        let (test, rest) = insts.split_at_mut(position + 1);
        let (before, test) = (last.map(|at| &test[at]), &test[position]);
        if before.is_some_and(|before| before.opcode == test.opcode && is_mirrored(test, named_operands(before)))
            && change_conditions(rest, &Condition::swapped, &mut || cx.log.fire(&MIRROR, test.origin)).is_some()
        {
            insts[position].operands.swap(0, 1);
            changed = true;
        }
        last = if disturbs_flags(&insts[position]) { Some(position) } else { last };
    }
    changed
}

/// Has the operation at `other` do the work of the comparison at `position`, in the earlier place of the two.
fn absorb(insts: &mut [Inst], position: usize, other: usize, cx: &mut Context) -> Option<()> {
    let family = relatives(insts[other].opcode)?;
    let (test, operation) = (insts[position].clone(), insts[other].clone());
    let (tested, inputs) = (named_operands(&test), &named_operands(&operation)[1..]);
    let is_related = family.comparing == Some(test.opcode);
    let readers = &mut insts[position + 1..];
    let is_with_zero = || {
        let bits = operation.opcode.operands[0].class.map_or(0, |class| 8 * u32::from(class.bytes));
        test.opcode == Int::CmpImm32.of_bits(bits) && tested[1].as_imm() == Some(0)
    };
    if is_related && tested == inputs {
        cx.log.fire(&SAME, test.origin).then_some(())?;
    } else if is_related && is_mirrored(&test, inputs) {
        change_conditions(readers, &Condition::swapped, &mut || cx.log.fire(&SAME, test.origin))?;
    } else if tested[0].vreg()? == operation.operands[0].vreg()? && is_with_zero() {
        let change = |condition| without_overflow(condition, family.is_logic);
        change_conditions(readers, &change, &mut || cx.log.fire(&RESULT, test.origin))?;
    } else if let Some(side) = compares_sum_with_term(&test, &operation) {
        let change = |condition: Condition| match if side == 0 { condition } else { condition.swapped()? } {
            carry @ (Condition::Lo | Condition::Hs) => Some(carry.opposite()),
            _ => None,
        };
        change_conditions(readers, &change, &mut || cx.log.fire(&CARRY, test.origin))?;
    } else {
        return None;
    }
    let origin = cx.module.ctx.merge_origins(operation.origin, test.origin);
    insts[position.min(other)] = Inst::new(family.setting, named_operands(&operation).iter().cloned(), origin);
    Some(())
}

/// Adds to `gone` the comparisons that only put a carry back which is still in the flags.
fn find_restored_carries(insts: &[Inst], cx: &mut Context, gone: &mut Vec<usize>) {
    use Int::*;
    // The registers that are nonzero exactly if this condition holds.
    let mut saved: Vec<(Option<VReg>, Condition)> = Vec::new();
    for (position, inst) in insts.iter().enumerate() {
        let condition_of =
            |operand: &Operand| saved.iter().find(|it| it.0.is_some() && it.0 == operand.vreg()).map(|it| it.1);
        let restores = match (Int::of(inst.opcode), named_operands(inst)) {
            (Some(CmpImm32 | CmpImm64), [carry, Operand::Imm(1)]) => condition_of(carry) == Some(Condition::Hs),
            (Some(Cmp32 | Cmp64), [Operand::Imm(0), borrow]) => condition_of(borrow) == Some(Condition::Lo),
            (Some(Cset32 | Cset64 | Csetm32 | Csetm64), [to, Operand::Imm(code)]) => {
                saved.push((to.vreg(), Condition::from_code(*code)));
                false
            }
            (_, [to, from]) if inst.is(Uxtw) || inst.is_copy() => {
                saved.extend(condition_of(from).map(|condition| (to.vreg(), condition)));
                false
            }
            _ => false,
        };
        let next = insts.get(position + 1).and_then(|next| Int::of(next.opcode));
        let takes_carry = next.is_some_and(|next| (Adc32 as usize..=Sbcs64 as usize).contains(&(next as usize)));
        if restores && takes_carry && cx.log.fire(&KEEP_CARRY, inst.origin) {
            gone.push(position);
        }
        if disturbs_flags(inst) || saved.len() > MAX_DISTANCE {
            saved.clear();
        }
    }
}

fn merge(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    let mut gone = Vec::new();
    for block in func.blocks.values_mut() {
        gone.clear();
        find_restored_carries(&block.insts, cx, &mut gone);
        block.remove_positions(&gone);
        changed |= !gone.is_empty();
        gone.clear();
        changed |= align_mirrored(&mut block.insts, cx);
        find_repeats(&block.insts, &mut Vec::new(), cx, &REPEAT, &mut gone);
        block.remove_positions(&gone);
        changed |= !gone.is_empty();
        let insts = &mut block.insts;
        let mut position = 0;
        while position < insts.len() {
            let is_virtual = |inst: &Inst| inst.uses().all(|reg| reg.vreg().is_some());
            if is_comparison(&insts[position]) && is_virtual(&insts[position]) {
                let is_passable = |&at: &usize| !disturbs_flags(&insts[at]) && !insts[at].reads(FLAGS);
                let earlier = (0..position).rev().take(MAX_DISTANCE).take_while(is_passable);
                let later = (position + 1..insts.len()).take(MAX_DISTANCE).take_while(|&at| !insts[at].is_call());
                let nearby = earlier.chain(later).filter(|&at| relatives(insts[at].opcode).is_some());
                let nearby: Vec<_> = nearby.filter(|&at| is_virtual(&insts[at])).collect();
                if let Some(other) = nearby.into_iter().find(|&other| absorb(insts, position, other, cx).is_some()) {
                    insts.remove(position.max(other));
                    changed = true;
                    continue;
                }
            }
            position += 1;
        }
    }
    Ok(changed)
}

fn inherit(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let flow = Flow::of(func);
    let mut held_at_end: IdVec<_, Vec<Inst>> = IdVec::filled(func.blocks.len(), Vec::new());
    let mut changed = false;
    let mut gone = Vec::new();
    for &block in flow.order() {
        let mut held = match flow.cfg.predecessors[block] {
            [only] if !func[block].is_landing_pad() => held_at_end[only].clone(),
            _ => Vec::new(),
        };
        gone.clear();
        find_repeats(&func[block].insts, &mut held, cx, &INHERIT, &mut gone);
        func[block].remove_positions(&gone);
        changed |= !gone.is_empty();
        held_at_end[block] = held;
    }
    Ok(changed)
}
