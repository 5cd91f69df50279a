//! The stack frame: 512 bytes below r10, which need no prologue.

use passlens_codegen::inst;
use passlens_codegen::mir::{Address, Generic, MachineFunction, Operand};
use passlens_codegen::pipeline::Context;
use passlens_ir::Diagnostic;

use crate::instructions::Op;
use crate::registers::FRAME;

pub const ALIGN: u64 = 8;
const LIMIT: u64 = 512;

pub fn lower(func: &mut MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
    let size = func.frame.size.next_multiple_of(ALIGN);
    if size > LIMIT {
        return Err(too_large(size, func, cx));
    }
    func.rewrite_insts(|func, mut inst, out| {
        for operand in &mut inst.operands {
            if let Operand::Address(address) = operand
                && let Some(slot) = address.base_slot()
            {
                **address = Address::reg(FRAME, address.offset + func.frame.slots[slot].offset - size as i64);
            }
        }
        match &inst.operands[..] {
            [Operand::Reg(to), Operand::Address(address)] if inst.is(Op::FrameAddress) => {
                out.push(inst!(inst.origin, Op::Mov64, to.reg, FRAME));
                out.push(inst!(inst.origin, Op::Add64, to.reg, to.reg, address.offset));
            }
            _ if inst.is(Generic::Prologue) || inst.is(Generic::Epilogue) => {}
            _ => out.push(inst),
        }
    });
    Ok(())
}

/// Points at the largest variable, which is the one to move.
fn too_large(size: u64, func: &MachineFunction, cx: &Context) -> Diagnostic {
    let variables = cx.body.all_insts().filter_map(|inst| Some((cx.body[inst].allocated()?.0, cx.body[inst].origin)));
    let largest = variables.max_by_key(|&(ty, _)| cx.module.layout.alloc_size(ty));
    let message = format!("this function needs {size} bytes of stack, and BPF allows {LIMIT}");
    cx.error(largest.map_or(func.origin, |(_, origin)| origin), message)
        .with_help("keep large variables in a per-CPU array map")
}
