//! Shortens the entries of jump tables to one or two bytes, which count instructions from the first of their blocks.

use passlens_codegen::emit::Writer;
use passlens_codegen::mir::passes::branch_relaxation::{Branches, Positions};
use passlens_codegen::mir::{BlockId, Form, Inst, JumpTableId, MachineFunction, Operand};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_codegen::{Stage, inst};
use passlens_opt::Rule;

use super::far_branches::Distances;
use crate::instructions::Link;

const SHORTEN: Rule =
    Rule::new("short-entries", "a table's entries take one or two bytes if its blocks are that close");
/// Of `adr`, less the jump that starts with it.
const REACH: u64 = (1 << 20) - 16;

pub const STAGE: Stage = Stage::new(
    "aarch64-jump-tables",
    "Makes jump tables smaller",
    "Every instruction takes four bytes, so one byte can pick any of 256. Where a table's blocks lie close together, \
     its entries count instructions from the first of them.",
    Run::Machine(run),
)
.on(Form::Allocated)
.optional()
.with_rules(|| vec![SHORTEN]);

fn table_of(jump: &Inst) -> Option<JumpTableId> {
    jump.operands.iter().find_map(|operand| if let Operand::JumpTable(table) = *operand { Some(table) } else { None })
}

fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if func.jump_tables.is_empty() {
        return Ok(false);
    }
    let size = |inst: &Inst| Distances.size(func, inst) + if inst.is(Link::TableJump) { 4 } else { 0 };
    let positions = Positions::new(func, &size);
    let mut changed = false;
    for &block in &func.layout {
        let Some(jump) = func.blocks[block].insts.last_mut().filter(|last| last.is(Link::TableJump)) else { continue };
        let Some(table) = table_of(jump) else { continue };
        let cases = func.jump_tables[table].iter().copied();
        let place = |&case: &BlockId| positions.start(case);
        let Some((first, last)) = cases.clone().min_by_key(place).zip(cases.max_by_key(place)) else { continue };
        let opcode = match (place(&last) - place(&first)) / 4 {
            _ if positions.distance(block, first) > REACH => continue,
            ..=0xff => Link::TableJumpByte,
            0x100..=0xffff => Link::TableJumpHalf,
            _ => continue,
        };
        if cx.log.fire(&SHORTEN, jump.origin) {
            let [address, index] = [0, 1].map(|position| jump.operands[position].clone());
            *jump = Inst { serial: jump.serial, ..inst!(jump.origin, opcode, address, index, first).with(table) };
            changed = true;
        }
    }
    Ok(changed)
}

/// The size and the text of the entries of a table that was shortened.
pub fn short_entries(out: &Writer, func: &MachineFunction, table: JumpTableId) -> Option<(u64, Vec<String>)> {
    let jump =
        func.layout.iter().filter_map(|&block| func[block].insts.last()).find(|it| table_of(it) == Some(table))?;
    let first = out.block_label(jump.blocks().next()?);
    let entries = func.jump_tables[table].iter().map(|&case| format!("({}-{first})>>2", out.block_label(case)));
    Some((if jump.is(Link::TableJumpByte) { 1 } else { 2 }, entries.collect()))
}
