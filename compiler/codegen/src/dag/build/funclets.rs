//! The pads and terminators of Windows' exceptions. See [`crate::funclets`].

use passlens_ir::{self as ir, Flags, InstData, Value};
use smallvec::{SmallVec, smallvec};

use super::BlockBuilder;
use crate::dag::{Data, Op, Values, Vt};
use crate::funclets::{Funclet, Personality, pad_operand};
use crate::mir::{BlockId, Clause, Inst, Operand, SymbolRef};

impl BlockBuilder<'_, '_> {
    fn personality(&self) -> Option<Personality> {
        let env = self.b.env;
        let personality = Personality::of(env.module, env.function);
        match (env.lowering.funclet_clobbers(), personality) {
            (None, _) => self.b.fail("funclets are Windows' way of handling exceptions, and this target has none"),
            (_, None) => self.b.fail("funclets need the personality `__CxxFrameHandler3` or `__C_specific_handler`"),
            _ => return personality,
        }
        None
    }

    /// The block of the pad that `token` comes from.
    fn pad_block(&self, token: Value) -> Option<BlockId> {
        self.shared.blocks[self.body.block_of(token.as_inst()?)]
    }

    /// Makes `block` one that the runtime enters.
    fn start_pad(&self, block: BlockId, kind: Funclet, operands: Vec<Operand>) -> Option<()> {
        let env = self.b.env;
        let pad = Inst::new(kind, operands, self.b.source.get().origin).with_clobbers(env.lowering.funclet_clobbers()?);
        let mut func = env.func();
        func[block].insts.push(pad);
        func[block].clauses = vec![Clause::Cleanup];
        // A funclet has a stack pointer of its own, so the frame must be found without one.
        func.frame.is_dynamic |= matches!(kind, Funclet::CatchPad | Funclet::CleanupPad);
        Some(())
    }

    /// A `catchswitch` or `cleanuppad`, from which an exception goes on to `next`.
    fn start_state(&self, kind: Funclet, within: Value, next: Option<ir::Block>) -> Option<()> {
        let personality = self.personality()?;
        if self.body.def(within).is_some_and(|pad| pad.op == ir::Op::CleanupPad || personality != Personality::Cxx) {
            self.b.fail("Windows' runtime cannot handle an exception within a cleanup or an `__except`'s pad");
            return None;
        }
        let operands = [self.pad_block(within), next.and_then(|next| self.shared.blocks[next])].map(pad_operand);
        self.start_pad(self.shared.block(self.block), kind, operands.into())
    }

    /// A global's symbol, or 0 for null.
    fn symbol_or_null(&self, value: Value) -> Option<Operand> {
        let ctx = &self.body.ctx;
        ctx.as_global(value).map(|global| SymbolRef::global(global).into()).or(ctx.is_zero(value).then_some(0.into()))
    }

    /// A `catchpad` or a `cleanuppad`.
    #[inline(never)]
    pub(super) fn funclet_pad(&mut self, inst: ir::Inst) -> Option<Values> {
        let body = self.body;
        let env = self.b.env;
        let data = &body[inst];
        let block = self.shared.block(self.block);
        match (self.personality()?, data.op, data.operands()) {
            (_, ir::Op::CleanupPad, &[within, ..]) => {
                let mut ends = body.users(inst).map(|user| &body[user]).filter(|user| user.op == ir::Op::CleanupRet);
                self.start_state(Funclet::CleanupPad, within, ends.find_map(|end| end.blocks().first().copied()))?;
            }
            (Personality::Cxx, _, &[_, descriptor, adjectives, object]) => {
                let object = match self.shared.slots.get(&object) {
                    Some(&slot) => slot.into(),
                    None => (body.ctx.is_zero(object) || body.ctx.is_undef_or_poison(object)).then_some(0.into())?,
                };
                let adjectives = body.ctx.as_int(adjectives)?.to_i64()?;
                let operands = vec![self.symbol_or_null(descriptor)?, adjectives.into(), object, 0.into()];
                self.start_pad(block, Funclet::CatchPad, operands)?;
            }
            (Personality::Structured, _, &[_, filter]) => {
                self.start_pad(block, Funclet::ExceptPad, vec![self.symbol_or_null(filter)?])?;
                let register = env.lowering.exception_registers()?[0].with_bytes(4);
                let mut func = env.func();
                let code = func.new_vreg(env.lowering.register_class(Vt::I32, false));
                let pad = func[block].insts.pop()?.with_def(register);
                func[block].insts.extend([pad, Inst::copy(code, register, data.origin)]);
                self.shared.registers.insert(inst.into(), smallvec![code]);
            }
            _ => return None,
        }
        Some(Values::new())
    }

    /// A callee that removes its own arguments may have left the stack pointer anywhere.
    fn refuse_moved_stack(&self) {
        if self.shared.stack_pointer_slot.is_some() {
            self.b.fail("a call that removes its own arguments cannot unwind to a funclet");
        }
    }

    /// `llvm.eh.exceptioncode`
    #[inline(never)]
    pub(super) fn exception_code(&self, call: &InstData) -> Option<Values> {
        let &code = self.shared.registers.get(call.args().first()?)?.first()?;
        Some(smallvec![self.b.register(Vt::I32, code, false)])
    }

    /// A `catchswitch`, `catchret` or `cleanupret`.
    #[inline(never)]
    pub(super) fn leave_funclet(&mut self, data: &InstData, targets: SmallVec<[BlockId; 2]>) -> Option<()> {
        let op = match data.op {
            ir::Op::CatchSwitch => {
                let next = data.blocks().last().copied().filter(|_| data.flags.contains(Flags::UNWINDS_TO_BLOCK));
                self.start_state(Funclet::DispatchPad, data.operand(0), next)?;
                self.refuse_moved_stack();
                Op::CatchSwitch
            }
            ir::Op::CleanupRet => Op::CleanupRet,
            // An `__except` runs in the function itself, once the stack is unwound.
            _ if self.personality()? == Personality::Structured => Op::Br,
            _ => {
                let switch = self.body.def(self.body.def(data.operand(0))?.operand(0))?;
                let within = pad_operand(self.pad_block(switch.operand(0)));
                self.start_pad(targets[0], Funclet::Continuation, vec![within])?;
                Op::CatchRet
            }
        };
        self.finish(op, &[], Data::Blocks(targets.as_slice().into()));
        Some(())
    }
}
