//! Small rewrites that need physical registers, or need to know which flags are read. Each block is walked backwards.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::{Cfg, LiveUnits};
use passlens_codegen::mir::{Address, Inst, MachineFunction, Operand, PhysReg, RegOperand, UnitSet};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_opt::Rule;

use crate::instructions::{Condition, Op};
use crate::registers::{FLAGS, RSP};

const DROP_TEST: Rule =
    Rule::new("flags-from-arithmetic", "r = op …; test r, r  =>  op alone sets the flags that are read");
const LEA: Rule = Rule::new("copy-and-add-to-lea", "d = a; d += b  =>  d = lea [a + b], if the flags are not read");
const ZERO: Rule = Rule::new("zero-by-xor", "d = 0  =>  d ^= d, if the flags are not read");
const STEP: Rule = Rule::new("add-one-to-inc", "d += 1  =>  inc d, and d -= 1  =>  dec d, if the carry is not read");
const TEST: Rule = Rule::new("compare-zero-to-test", "cmp r, 0  =>  test r, r");
const WHOLE: Rule =
    Rule::new("load-whole-register", "an 8-bit or 16-bit load extends, so it need not wait for the old value");
const DIRECT: Rule = Rule::new("compute-in-place", "t = op …; d = t  =>  d = op …, if t is not read again");
const MOVE: Rule = Rule::new("lea-to-move", "d = lea [a]  =>  d = a");
pub const RULES: [Rule; 8] = [DROP_TEST, LEA, DIRECT, MOVE, ZERO, STEP, TEST, WHOLE];

/// How far back the instruction that set the flags is looked for.
const REACH: usize = 6;

/// Which of the flags are read later, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Nothing,
    ZeroOrSign,
    NotCarry,
    All,
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let live = LiveUnits::new(func, &Cfg::new(func));
    let (mut changed, reserved) = (false, cx.machine().reserved_units(func));
    for &block in &func.layout {
        let code = &mut func.blocks[block];
        let mut demand = if live.live_out[block].overlaps(FLAGS) { Demand::All } else { Demand::Nothing };
        let (mut removed, mut position, mut units) = (Vec::new(), code.insts.len(), live.live_out[block] | reserved);
        while let Some((inst, earlier)) = code.insts[..position].split_last_mut() {
            position -= 1;
            if let [.., source] = earlier
                && let Some(direct) = in_place(inst, source, demand, units, reserved)
                && cx.log.fire(&DIRECT, source.origin)
            {
                *source = direct;
                removed.push(position);
                continue;
            }
            if let Some((rule, shorter)) = shortened(inst, demand).filter(|_| lea(inst, earlier, demand).is_none())
                && cx.log.fire(&rule, inst.origin)
            {
                (*inst, changed) = (Inst { memory: inst.memory, ..shorter }, true);
            }
            if has_flags_already(inst, earlier, demand) && cx.log.fire(&DROP_TEST, inst.origin) {
                removed.push(position);
                continue;
            }
            if let Some(sum) = lea(inst, earlier, demand).filter(|_| cx.log.fire(&LEA, inst.origin)) {
                *inst = sum;
                position -= 1;
                removed.push(position);
            }
            demand = demand_before(inst, demand);
            LiveUnits::step_back(&mut units, inst);
        }
        changed |= !removed.is_empty();
        code.remove_positions(removed.into_iter().rev());
    }
    Ok(changed)
}

fn demand_before(inst: &Inst, after: Demand) -> Demand {
    use Condition::*;
    let passed_on = if inst.writes(FLAGS) { Demand::Nothing } else { after };
    if !inst.reads(FLAGS) {
        return passed_on;
    }
    let code = inst
        .operands
        .iter()
        .zip(&inst.opcode.operands)
        .find(|(_, desc)| desc.name == "cc")
        .and_then(|(code, _)| code.as_imm());
    passed_on.max(match code.map(Condition::from_code) {
        Some(Equal | NotEqual | Sign | NoSign) => Demand::ZeroOrSign,
        Some(Below | AboveOrEqual | BelowOrEqual | Above) | None => Demand::All,
        Some(_) => Demand::NotCarry,
    })
}

/// The size of `inst` in bytes, if it belongs to the family that starts with `first`.
fn size_in(inst: &Inst, first: Op) -> Option<u8> {
    Op::of(inst.opcode)?.size_in(first)
}

/// What an addition or subtraction of a constant adds.
fn step(inst: &Inst) -> Option<(u8, i64)> {
    let amount = inst.operands.get(2)?.as_imm()?;
    size_in(inst, Op::Add8).map(|bytes| (bytes, amount)).or_else(|| Some((size_in(inst, Op::Sub8)?, -amount)))
}

fn shortened(inst: &Inst, demand: Demand) -> Option<(Rule, Inst)> {
    let (origin, reg, second) = (inst.origin, inst.operands.first()?.phys()?, inst.operands.get(1)?);
    if let Some(bytes) = size_in(inst, Op::Mov8) {
        return match second {
            Operand::Imm(0) if demand == Demand::Nothing => Some((ZERO, inst!(origin, Op::Zero, reg.with_bytes(4)))),
            Operand::Address(_) if bytes < 4 => Some((
                WHOLE,
                inst!(origin, if bytes == 1 { Op::Movzx8 } else { Op::Movzx16 }, reg.with_bytes(4), second.clone()),
            )),
            _ => None,
        };
    }
    if let Some(address) = second.as_address().filter(|_| inst.is(Op::Lea64)) {
        let base = address.base_reg()?.phys().filter(|&base| *address == Address::reg(base, 0))?;
        return Some((MOVE, inst!(origin, Op::Mov64, reg, base.with_bytes(8))));
    }
    if let Some(bytes) = size_in(inst, Op::Cmp8).filter(|_| second.as_imm() == Some(0)) {
        return Some((TEST, inst!(origin, Op::Test8.sized(bytes), reg, reg)));
    }
    match step(inst).filter(|_| demand < Demand::All && reg != RSP)? {
        (bytes, 1) => Some((STEP, inst!(origin, Op::Inc8.sized(bytes), reg, reg))),
        (bytes, -1) => Some((STEP, inst!(origin, Op::Dec8.sized(bytes), reg, reg))),
        _ => None,
    }
}

/// `source`, leaving its result where the `copy` after it would put it. `live` is what is needed after both.
fn in_place(copy: &Inst, source: &Inst, demand: Demand, live: UnitSet, reserved: UnitSet) -> Option<Inst> {
    size_in(copy, Op::Mov8).filter(|&bytes| {
        source.opcode.operands.first().and_then(|d| d.class).is_some_and(|class| class.bytes <= bytes)
    })?;
    let (to, from) = (copy.operands[0].phys()?, copy.operands[1].phys()?);
    let result = source
        .operands
        .first()?
        .as_reg()
        .filter(|result| result.is_def() && !result.is_implicit() && !result.is_early())?;
    let is_free = !live.overlaps(from) && !reserved.overlaps(from) && !reserved.overlaps(to);
    let result =
        result.phys().filter(|result| result.same_units(from) && is_free && source.is_pure() && !source.writes(to))?;
    let (mut direct, to) = (source.clone(), to.with_bytes(result.bytes));
    let Some(tied) = source.uses().position(|input| input.tied_to.is_some()) else {
        direct.operands[0] = RegOperand::def(to).into();
        return Some(direct);
    };
    let other = source.operands.get(2).filter(|_| tied == 0)?;
    if other.phys().is_some_and(|other| other.same_units(to)) && direct.commute() {
        direct.operands[0] = RegOperand::def(to).into();
        return Some(direct);
    }
    as_lea(source, from, to).filter(|_| demand == Demand::Nothing).map(|(_, sum)| sum)
}

fn has_flags_already(test: &Inst, earlier: &[Inst], demand: Demand) -> bool {
    let tested =
        size_in(test, Op::Test8).and_then(|bytes| Some((bytes, test.operands[0].phys()?, test.operands[1].phys()?)));
    let Some((bytes, reg, _)) = tested.filter(|(_, a, b)| a.same_units(*b)) else { return false };
    let Some(source) = earlier.iter().rev().take(REACH).find(|inst| inst.writes(FLAGS) || inst.writes(reg)) else {
        return false;
    };
    let is_among = |families: &[Op]| families.iter().any(|&first| size_in(source, first) == Some(bytes));
    let shifts = is_among(&[Op::Shl8, Op::Shr8, Op::Sar8])
        && source.operands[2].as_imm().is_some_and(|count| (1..8 * i64::from(bytes)).contains(&count));
    let sets_zero_and_sign = shifts || is_among(&[Op::Add8, Op::Sub8, Op::Neg8, Op::Inc8, Op::Dec8]);
    source.writes(reg)
        && (is_among(&[Op::And8, Op::Or8, Op::Xor8]) || (sets_zero_and_sign && demand <= Demand::ZeroOrSign))
}

/// One `lea` for `inst` and the copy just before it.
fn lea(inst: &Inst, earlier: &[Inst], demand: Demand) -> Option<Inst> {
    let copy = earlier.last().filter(|_| demand == Demand::Nothing)?;
    let (copied_bytes, to, from) = (size_in(copy, Op::Mov8)?, copy.operands[0].phys()?, copy.operands[1].phys()?);
    inst.operands
        .first()?
        .phys()
        .filter(|result| result.same_units(to) && to.unit != RSP.unit && from.unit != RSP.unit)?;
    as_lea(inst, from, to).filter(|&(bytes, _)| bytes <= copied_bytes).map(|(_, sum)| sum)
}

/// An addition or shift as a `lea` into `to`, where `from` has what its own register would. Gives its size too.
fn as_lea(inst: &Inst, from: PhysReg, to: PhysReg) -> Option<(u8, Inst)> {
    let own = inst.operands.first()?.phys()?;
    let (from, second) = (from.with_bytes(8), inst.operands.get(2)?);
    let current = |reg: PhysReg| if reg.same_units(own) { from } else { reg.with_bytes(8) };
    let (bytes, address) = match (step(inst), size_in(inst, Op::Add8), size_in(inst, Op::Shl8), second) {
        (Some((8, amount)), ..) => (8, Address::reg(from, i32::try_from(amount).ok()?.into())),
        (Some((bytes, amount)), ..) => (bytes, Address::reg(from, (amount as i32).into())),
        (_, Some(bytes), _, Operand::Reg(other)) => (bytes, Address::reg(current(other.phys()?), 0).indexed(from, 1)),
        (_, _, Some(bytes), Operand::Imm(1)) => (bytes, Address::reg(from, 0).indexed(from, 1)),
        (_, _, Some(bytes), &Operand::Imm(count @ 2..=3)) => {
            (bytes, Address { index: Some(RegOperand::read(from)), scale: 1 << count, ..Address::default() })
        }
        _ => return None,
    };
    let opcode = if bytes == 8 { Op::Lea64 } else { Op::Lea32 };
    Some((bytes, inst!(inst.origin, opcode, to.with_bytes(bytes.max(4)), address)))
}
