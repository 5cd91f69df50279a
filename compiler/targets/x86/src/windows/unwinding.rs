//! The last touches that Windows' unwinder needs. Only prologues are described to it: it knows an epilogue by its code.

use passlens_codegen::funclets::{DESCRIBED_NOTE, Personality, gather};
use passlens_codegen::inst;
use passlens_codegen::mir::{Block, BlockId, Generic, Inst, MachineFunction, Operand, Properties};
use passlens_codegen::pipeline::{Context, Outcome};

use crate::instructions::{Fpu, Op, Sse};
use crate::registers::RSP;

#[inline(never)]
pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if func.note(DESCRIBED_NOTE).is_none() {
        return Ok(false);
    }
    let before = func.layout.clone();
    let scopes = gather(func);
    let mut changed = func.layout != before;
    let is_structured = Personality::of(cx.module, cx.function) == Some(Personality::Structured);
    for (_, blocks) in &scopes.0 {
        blocks.iter().for_each(|&block| changed |= straighten_epilogue(&mut func[block]));
        changed |= pad_calls(func, blocks, is_structured);
    }
    Ok(changed)
}

fn releases_stack(inst: &Inst) -> bool {
    let is_adjustment = matches!(Op::of(inst.opcode), Some(Op::Add64 | Op::Lea64 | Op::Mov64));
    inst.is(Op::Pop) || is_adjustment && inst.operands[0].phys() == Some(RSP)
}

/// Nothing may come between the pops and the return, and a jump that is not direct needs a mark.
fn straighten_epilogue(block: &mut Block) -> bool {
    let Some((last, body)) = block.insts.split_last_mut().filter(|(last, _)| last.is_return()) else { return false };
    let is_clearing = |inst: &&Inst| {
        let vectors = [Sse::Vzeroupper.into(), Sse::ZeroVector.into(), Sse::ZeroVector.encoded(true, 16)];
        inst.is(Op::Zero) || inst.is(Fpu::ClearStack) || vectors.contains(&inst.opcode)
    };
    let end = body.len() - body.iter().rev().take_while(is_clearing).count();
    let start = end - body[..end].iter().rev().take_while(|inst| releases_stack(inst)).count();
    let is_crooked = start < end && end < body.len();
    body[start..].rotate_left(end - start);
    let needs_mark = start < end && last.is(Op::TailCall) && !matches!(last.operands[0], Operand::Symbol(_));
    if needs_mark {
        last.opcode = Op::MarkedTailCall.into();
    }
    is_crooked || needs_mark
}

/// Keeps each return address within the scope and the `try` of its call, and out of the epilogue.
fn pad_calls(func: &mut MachineFunction, blocks: &[BlockId], is_structured: bool) -> bool {
    let mut changed = false;
    // What the next instruction is: whether it belongs to an epilogue, and the landing pad if it is a call.
    let mut next: Option<(bool, Option<Option<BlockId>>)> = None;
    for &block in blocks.iter().rev() {
        let insts = &mut func[block].insts;
        for position in (0..insts.len()).rev() {
            let inst = &insts[position];
            let is_call = inst.is_call() && !inst.is_return();
            let pad = inst.landing_pad();
            let filler = match next {
                _ if !is_call => None,
                None => Some(Op::Int3),
                Some((is_epilogue, next_pad)) => {
                    let changes_state = next_pad.is_some_and(|next| next != pad) || is_structured && pad.is_some();
                    (is_epilogue || changes_state).then_some(Op::Nop)
                }
            };
            // Inline assembly may be empty.
            if !inst.has(Properties::META) && !inst.is(Generic::InlineAsm) {
                next = Some((releases_stack(inst) || inst.is_return(), is_call.then_some(pad)));
            } else if inst.is(Generic::InlineAsm) {
                // It has to be reached, so what goes before it is a `nop` and no trap.
                next = next.or(Some((true, None)));
            }
            if let Some(filler) = filler {
                insts.insert(position + 1, inst!(insts[position].origin, filler));
                changed = true;
            }
        }
    }
    changed
}
