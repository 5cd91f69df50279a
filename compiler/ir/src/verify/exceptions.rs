//! Pads, and the edges that unwind into them.

use super::{Check, Scope, Verifier};
use crate::{Block, Body, Flags, Inst, InstData, Op, Type, Value};

fn first_op(body: &Body, block: Block) -> Option<Op> {
    body.first_non_phi(block).map(|inst| body[inst].op)
}

/// Where a terminator unwinds to, among its blocks.
fn unwind_index(data: &InstData) -> Option<usize> {
    let unwinds = matches!(data.op, Op::Invoke | Op::CleanupRet) || data.flags.contains(Flags::UNWINDS_TO_BLOCK);
    data.blocks().len().checked_sub(1).filter(|_| unwinds)
}

impl Verifier<'_> {
    /// Each edge of a terminator enters a pad exactly if it unwinds.
    pub(super) fn edges(&self, scope: &Scope, data: &InstData) -> Check {
        let unwind = unwind_index(data);
        for (index, &target) in data.blocks().iter().enumerate() {
            let pad = scope.pads[target];
            if unwind == Some(index) {
                let is_valid = match pad {
                    Some(Op::LandingPad) => data.op == Op::Invoke,
                    _ => matches!(pad, Some(Op::CleanupPad | Op::CatchSwitch)),
                };
                require!(is_valid, "`{}` must unwind to a block that starts with a pad for it", data.op.name());
            } else if data.op == Op::CatchSwitch {
                require!(pad == Some(Op::CatchPad), "each handler of a `catchswitch` starts with a `catchpad`");
            } else {
                require!(pad.is_none(), "a block that starts with a pad can only be entered by unwinding");
            }
        }
        Ok(())
    }

    /// A pad, or a terminator that leaves one.
    pub(super) fn exception_handling(&self, scope: &mut Scope, inst: Inst) -> Check {
        let body = scope.body;
        let data = &scope.body[inst];
        let name = data.op.name();
        let block = body.block_of(inst);
        require!(
            self.module.function(scope.id).personality.is_some(),
            "a function with `{name}` needs a `personality`"
        );
        require!(!data.op.is_pad() || block != body.entry(), "the entry block cannot start with `{name}`");
        let first = data.operands().first().copied();
        let parent = first.and_then(|pad| body.def(pad)).map(|pad| pad.op);
        match data.op {
            Op::LandingPad | Op::Resume => {
                let ty =
                    if data.op == Op::Resume { first.map_or(Type::VOID, |value| body.type_of(value)) } else { data.ty };
                require!(*scope.exception_type.get_or_insert(ty) == ty, "all exceptions of a function have one type");
                let does_something = first.is_some() || data.flags.contains(Flags::CLEANUP);
                require!(does_something, "a `landingpad` needs `cleanup` or a clause");
                let is_clause = |&clause: &Value| {
                    self.ctx.is_ptr(body.type_of(clause)) || self.ctx.is_aggregate(body.type_of(clause))
                };
                require!(data.op == Op::Resume || data.operands().iter().all(is_clause), "`catch` takes a pointer");
            }
            Op::CatchPad => {
                let is_handler =
                    |switch: Inst| body.predecessors(block).iter().all(|&from| from == body.block_of(switch));
                let is_valid =
                    parent == Some(Op::CatchSwitch) && first.and_then(Value::as_inst).is_some_and(is_handler);
                require!(is_valid, "a `catchpad` lies within the `catchswitch` that leads to it");
            }
            Op::CatchRet => {
                require!(parent == Some(Op::CatchPad), "`catchret` leaves a `catchpad`");
            }
            Op::CleanupRet => {
                require!(parent == Some(Op::CleanupPad), "`cleanupret` leaves a `cleanuppad`");
            }
            _ => {
                let is_outermost = first.is_some_and(|pad| self.ctx.is_zero(pad));
                let is_nested = matches!(parent, Some(Op::CatchPad | Op::CleanupPad)) && first != Some(inst.into());
                require!(is_outermost || is_nested, "`{name}` lies within `none`, a `catchpad` or a `cleanuppad`");
                let handlers = data.blocks().len() - usize::from(unwind_index(data).is_some());
                require!(data.op != Op::CatchSwitch || handlers > 0, "a `catchswitch` needs a handler");
            }
        }
        let is_loop = unwind_index(data).is_some_and(|index| {
            let pad = if data.op == Op::CatchSwitch { Some(inst) } else { first.and_then(Value::as_inst) };
            body.first_non_phi(data.blocks()[index]) == pad
        });
        require!(!is_loop, "a pad cannot unwind to itself");
        Ok(())
    }
}

/// The pad that each block starts with.
pub(super) fn pads(body: &Body) -> crate::IdMap<Block, Option<Op>> {
    let mut pads = crate::IdMap::default();
    for block in body.blocks() {
        if let Some(op) = first_op(body, block).filter(|op| op.is_pad()) {
            pads[block] = Some(op);
        }
    }
    pads
}
