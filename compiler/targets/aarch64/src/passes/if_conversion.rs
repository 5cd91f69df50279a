//! Runs the short sides of a branch always, and picks their results with selects. Expects SSA.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::{Cfg, LiveUnits};
use passlens_codegen::mir::passes::if_conversion::{self, Plan, Sides};
use passlens_codegen::mir::{Block, BlockId, Class, Inst, MachineFunction, Opcode, Properties, RegOperand};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{Attr, IdSet};
use passlens_opt::Rule;

use super::chained_compares;
use crate::instructions::{Condition, Control, FloatFlags, Int};
use crate::registers::{D, FLAGS, S, W, X};

const SELECT: Rule = Rule::new("branch-to-select", "if (c) x = a; else x = b;  =>  a; b; x = csel a, b, c");
pub const RULES: [Rule; 2] = [SELECT, chained_compares::CHAIN];

/// The instructions of both sides, with the selects and any comparison that they need.
const MOST_INSTRUCTIONS: usize = 5;
const LONGEST_LATENCY: u8 = 3;
/// A branch that goes one way less often than this is predicted well, and costs nothing.
const RARELY: f32 = 0.1;
/// Each round can fold one more level of nested branches.
const MOST_ROUNDS: usize = 4;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    // Arithmetic that the program did not ask for would raise flags.
    if cx.attributes().has(Attr::StrictFp) || func.layout.len() < 3 {
        return Ok(false);
    }
    Ok((0..MOST_ROUNDS).take_while(|_| fold_round(func, cx)).count() > 0)
}

fn fold_round(func: &mut MachineFunction, cx: &mut Context) -> bool {
    let cfg = Cfg::new(func);
    let live = LiveUnits::new(func, &cfg);
    // The analyses no longer hold for these.
    let mut edited = IdSet::default();
    for head in func.layout.clone() {
        let nearby = || {
            let ahead = |&block: &BlockId| cfg.successors[block].iter().copied().take(2).chain([block]);
            cfg.successors[head].iter().flat_map(ahead).chain([head])
        };
        if cfg.successors[head].len() != 2
            || nearby().any(|block| edited.contains(block) || block != head && live.live_in[block].overlaps(FLAGS))
        {
            continue;
        }
        if make_selects(func, cx, &cfg, head).or_else(|| chained_compares::chain(func, cx, &cfg, head)).is_some() {
            nearby().for_each(|block| _ = edited.insert(block));
        }
    }
    func.layout.retain(|&block| !func.blocks[block].insts.is_empty());
    !edited.is_empty()
}

/// What `code` costs if it is safe to run where it did not. It then touches no fixed register.
pub fn speculation_cost(code: &[Inst]) -> Option<usize> {
    let is_safe = |inst: &Inst| {
        inst.is_pure()
            && !inst.may_load()
            && !inst.has(Properties::MAY_TRAP | Properties::STARTS_BLOCK)
            && inst.opcode.latency <= LONGEST_LATENCY
            && inst.regs().all(|reg| reg.vreg().is_some())
    };
    let is_real = |inst: &&Inst| !inst.has(Properties::COPY | Properties::META);
    code.iter().all(is_safe).then(|| code.iter().filter(is_real).count())
}

pub fn is_predictable(branch: &Inst) -> bool {
    branch.taken.is_some_and(|chance| !(RARELY..=1.0 - RARELY).contains(&chance.fraction()))
}

/// What `phi` takes from `block`.
pub fn input_from(phi: &Inst, block: BlockId) -> Option<RegOperand> {
    phi.incoming().find(|&(_, from)| from == block).map(|(reg, _)| reg)
}

struct Speculation;

impl Sides for Speculation {
    fn budget(&self, branch: &Inst) -> Option<usize> {
        let (test, _) = as_flags(branch).filter(|_| !is_predictable(branch))?;
        Some(MOST_INSTRUCTIONS - usize::from(test.is_some()))
    }

    fn cost(&self, side: &Block) -> Option<usize> {
        speculation_cost(&side.insts[..side.body_end()]).filter(|_| !side.is_cold)
    }
}

/// What has to set the flags, if they are not set already, and the condition on which `branch` is then taken.
pub fn as_flags(branch: &Inst) -> Option<(Option<Inst>, Condition)> {
    use Control::*;
    let op = Control::of(branch.opcode)?;
    let test = |test: Int, number: i64| {
        let bits = if matches!(op, Cbz64 | Cbnz64 | Tbz64 | Tbnz64) { 64 } else { 32 };
        let test = inst!(branch.origin, test.of_bits(bits), branch.operands[1].clone(), number);
        (Some(test), if matches!(op, Cbz32 | Cbz64 | Tbz32 | Tbz64) { Condition::Eq } else { Condition::Ne })
    };
    Some(match op {
        Bcc => (None, Condition::from_code(branch.operands[1].as_imm()?)),
        Cbz32 | Cbz64 | Cbnz32 | Cbnz64 => test(Int::CmpImm32, 0),
        Tbz32 | Tbz64 | Tbnz32 | Tbnz64 => test(Int::TstImm32, 1 << branch.operands[2].as_imm()?),
        _ => return None,
    })
}

fn select_for(class: Class) -> Option<Opcode> {
    let bits = 8 * u32::from(class.bytes);
    let general = [&W, &X].contains(&class).then(|| Int::Csel32.of_bits(bits));
    general.or_else(|| [&S, &D].contains(&class).then(|| FloatFlags::FcselH.of_bits(bits)))
}

fn make_selects(func: &mut MachineFunction, cx: &mut Context, cfg: &Cfg, head: BlockId) -> Option<()> {
    let Plan { sides, next, spare, .. } = if_conversion::plan(func, cfg, head, &Speculation)?;
    let end = func[head].body_end();
    let origin = func[head].insts[end].origin;
    let (test, condition) = as_flags(&func[head].insts[end])?;
    let way = |is_taken| sides.iter().find(|side| side.is_taken == is_taken).map_or(head, |side| side.block);
    let ways = [way(true), way(false)];
    let mut choices = Vec::new();
    for (position, phi) in func[next].phis().enumerate() {
        let (a, b) = (input_from(phi, ways[0])?, input_from(phi, ways[1])?);
        let class = func.vregs[phi.operands[0].vreg()?];
        choices.push((position, a, if a == b { None } else { Some((select_for(class)?, class, b)) }));
    }
    let selects = choices.iter().filter(|(.., select)| select.is_some()).count();
    if selects > spare || next == head || !cx.log.fire(&SELECT, origin) {
        return None;
    }
    func[head].insts.truncate(end);
    for side in &sides {
        let mut code = std::mem::take(&mut func[side.block].insts);
        code.pop();
        func[head].insts.append(&mut code);
    }
    func[head].insts.extend(test);
    func[next].remove_predecessors(|from| ways.contains(&from));
    for (position, mut value, select) in choices {
        if let Some((opcode, class, other)) = select {
            let chosen = func.new_vreg(class);
            let origin = func[next].insts[position].origin;
            func[head].insts.push(inst!(origin, opcode, chosen, value, other, condition.code()));
            value = RegOperand::read(chosen);
        }
        func[next].insts[position].operands.extend([value.into(), head.into()]);
    }
    if cfg.predecessors[next].len() == 2 && func[next].address_of.is_none() {
        absorb(func, head, next);
    } else {
        func[head].insts.push(inst!(origin, Control::B, next));
    }
    Some(())
}

/// Appends `next`, which nothing else leads to, so that the whole can be a side of an outer branch.
fn absorb(func: &mut MachineFunction, head: BlockId, next: BlockId) {
    for successor in func.successors(next) {
        func[successor].replace_predecessor(next, head);
    }
    let as_copy = |inst: Inst| match inst.is_phi() {
        true => Inst::copy(inst.operands[0].clone(), inst.operands[1].clone(), inst.origin),
        false => inst,
    };
    let code = std::mem::take(&mut func[next].insts);
    func[head].insts.extend(code.into_iter().map(as_copy));
}
