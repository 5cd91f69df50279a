//! Inlining at an `invoke`: whatever unwinds out of the copy must reach the invoke's landing pad.

use passlens_ir::{Block, Body, ConstData, Flags, Inst, InstData, Module, Op};

use crate::analysis::effects::may_unwind;
use crate::transform::cfg::copy_phi_edge;

pub fn redirect(module: &Module, body: &mut Body, invoke: Inst, copies: &[Inst]) {
    let from = body.block_of(invoke);
    let pad_block = body[invoke].blocks()[1];
    let pad = body.first_non_phi(pad_block).expect("a landing pad");
    let mut handler = None;
    // Backwards, so that splitting a long block moves each instruction once.
    for &inst in copies.iter().rev() {
        match body[inst].op {
            Op::Call if can_throw(module, &body[inst]) => {
                let block = body.block_of(inst);
                let rest = body.split_block(
                    body.next(inst).expect("a terminator"),
                    body.derived_name(body.block_name(block), ".next"),
                );
                body.erase(body.terminator(block));
                let mut data = body[inst].clone().with_blocks(&[rest, pad_block]);
                data.op = Op::Invoke;
                data.flags.remove(Flags::TAIL | Flags::NO_TAIL);
                body.rewrite(inst, data);
                copy_phi_edge(body, pad_block, from, block);
            }
            // The unwinder must stop here for what the caller catches, too.
            Op::LandingPad => {
                let mut clauses = body[inst].operands().to_vec();
                clauses.extend(body[pad].operands().iter().filter(|clause| !body[inst].operands().contains(clause)));
                let mut data = body[inst].clone().with_operands(&clauses);
                data.flags |= body[pad].flags;
                body.rewrite(inst, data);
            }
            Op::Resume => {
                let (handler, joined) = &*handler.get_or_insert_with(|| split_handler(body, pad));
                let block = body.block_of(inst);
                for &(phi, original) in joined {
                    let value =
                        if original == pad { Some(body[inst].operand(0)) } else { body[original].incoming_from(from) };
                    body.add_pair(phi, value.expect("an edge from the invoke"), block);
                }
                body.build_before(inst).jump(*handler);
                body.erase(inst);
            }
            Op::CatchSwitch | Op::CleanupRet => super::funclets::redirect(body, inst, pad_block, from),
            _ => {}
        }
    }
}

pub fn can_throw(module: &Module, call: &InstData) -> bool {
    let is_plain_asm = matches!(call.callee().and_then(|callee| module.ctx.as_const_data(callee)), Some(ConstData::InlineAsm(asm)) if !asm.unwinds);
    call.intrinsic().is_none() && !is_plain_asm && may_unwind(module, call)
}

/// Moves what follows the landing pad to a block that can be jumped to. Gives that block, and its phis, each with the
/// phi or pad that it stands for.
fn split_handler(body: &mut Body, pad: Inst) -> (Block, Vec<(Inst, Inst)>) {
    let block = body.block_of(pad);
    let handler =
        body.split_block(body.next(pad).expect("a terminator"), body.derived_name(body.block_name(block), ".body"));
    let originals: Vec<Inst> = body.phis(block).chain([pad]).collect();
    let joined = originals.into_iter().map(|original| {
        let ty = body[original].ty;
        let phi = body.build_at(body.start_of(handler), original).phi(ty, &[]);
        body.replace_all_uses(original, phi);
        body.add_pair(phi, original, block);
        (phi, original)
    });
    (handler, joined.collect())
}
