//! What all instructions share, and those that touch memory.

use smallvec::SmallVec;

use super::typing::{self, holds_floats, is_sized, possible_flags};
use super::{Check, Scope, Verifier};
use crate::{Access, AtomicOrdering, Const, ConstData, Extra, Flags, Inst, InstData, Op, RmwOp, Type, Use};

impl Verifier<'_> {
    pub(super) fn instruction(&mut self, scope: &mut Scope, inst: Inst) -> Check {
        let data = &scope.body[inst];
        let paired = data.op != Op::Phi || data.operands().len() == data.blocks().len();
        require!(paired, "a phi has as many values as blocks");
        let mut types = SmallVec::<[Type; 8]>::new();
        for (index, &value) in (0..).zip(data.operands()) {
            self.availability(scope, Use { user: inst, index }, value)?;
            let ty = scope.body.type_of(value);
            require!(ty != Type::VOID, "an operand has no value");
            require!(ty != Type::METADATA || data.op.is_call(), "only an intrinsic can take metadata");
            types.push(ty);
            // The callee, or a bundle that names what is to be called later.
            let can_be_called = data.op.is_call() && index as usize >= data.args().len();
            match value.as_const() {
                Some(constant) if can_be_called && self.is_only_callable(constant) => {}
                Some(constant) => self.constant(constant)?,
                None if ty == Type::PTR => self.swift_error_use(scope, data, index as usize)?,
                None => {}
            }
        }
        self.flags(data)?;
        self.instruction_attachments(data)?;
        if data.op.is_terminator() {
            self.edges(scope, data)?;
        }
        if data.op.is_pad() || matches!(data.op, Op::Resume | Op::CatchRet | Op::CleanupRet) {
            self.exception_handling(scope, inst)?;
        }
        match (data.op, &data.extra) {
            (op, Extra::Call(call)) if op.is_call() => self.call(scope, inst, call, &types),
            (op, _) if op.is_terminator() => self.terminator(scope, data, &types),
            (Op::Phi, _) => self.phi(scope, inst, &types),
            (Op::Alloca, &Extra::Alloca { ty, .. }) => {
                require!(is_sized(self.module, ty), "the size of {} is not known", self.show(ty));
                require!(matches!(*types, [count] if self.ctx.is_int(count)), "the count of an `alloca` is an integer");
                let is_one_pointer =
                    || self.ctx.is_ptr(ty) && self.ctx.as_int(data.operand(0)).is_some_and(|count| count.is_one());
                require!(
                    !data.flags.contains(Flags::SWIFT_ERROR) || is_one_pointer(),
                    "a `swifterror` slot holds one pointer"
                );
                require!(self.ctx.is_ptr(data.ty), "an `alloca` gives a pointer");
                Ok(())
            }
            (_, Extra::Access(access)) => self.access(data, access, &types),
            (Op::VaArg | Op::LandingPad | Op::CatchPad | Op::CleanupPad, _) => {
                let fits = data.ty == Type::TOKEN || typing::is_storable(self.ctx, data.ty);
                require!(fits, "`{}` cannot give {}", data.op.name(), self.show(data.ty));
                Ok(())
            }
            _ => typing::check_computation(self.module, data, &types),
        }
    }

    fn flags(&self, data: &InstData) -> Check {
        if data.flags.is_empty() {
            return Ok(());
        }
        let stray = data.flags - possible_flags(data.op);
        require!(stray.is_empty(), "`{}` cannot have {stray:?}", data.op.name());
        require!(
            !data.flags.intersects(Flags::FAST) || data.op == Op::FCmp || holds_floats(self.ctx, data.ty),
            "fast-math flags need a floating-point result, not {}",
            self.show(data.ty)
        );
        Ok(())
    }

    /// An intrinsic, or inline assembly.
    fn is_only_callable(&self, constant: Const) -> bool {
        match *self.ctx.const_data(constant) {
            ConstData::Global(id) => {
                let global = &self.module[id];
                !global.is_removed() && global.function().is_some_and(|function| function.intrinsic.is_some())
            }
            ref data => matches!(data, ConstData::InlineAsm(_)),
        }
    }

    /// The parser checks types, so this is about what the constant mentions.
    pub(super) fn constant(&mut self, constant: Const) -> Check {
        let data = self.ctx.const_data(constant);
        if matches!(data, ConstData::Int(_)) || !self.constants.insert(constant) {
            return Ok(());
        }
        match *data {
            ConstData::Global(id) | ConstData::DsoLocalEquivalent(id) | ConstData::NoCfi(id) => {
                require!(!self.module[id].is_removed(), "`@{}` is not there to be used", self.module.name_of(id));
                let name = || self.module.name_of(id);
                require!(!self.is_only_callable(constant), "`@{}` is an intrinsic, and can only be called", name());
                require!(!self.is_list_for_linker(id), "`@{}` is for the linker, and cannot be used", name());
            }
            ConstData::InlineAsm(_) => fail!("inline assembly can only be called"),
            ConstData::BlockAddress(function, block) => {
                let is_entry = self.module[function].body().is_some_and(|body| body.blocks().next() == Some(block));
                require!(!is_entry, "the entry block has no address");
            }
            _ => {}
        }
        self.ctx.const_operands(constant).iter().try_for_each(|&operand| self.constant(operand))
    }

    fn access(&self, data: &InstData, access: &Access, types: &[Type]) -> Check {
        use AtomicOrdering::*;
        let ctx = self.ctx;
        let name = data.op.name();
        let (pointer, ty, result, forbidden): (_, _, _, &[_]) = match (data.op, types) {
            (Op::Fence, []) => {
                require!(access.ordering >= Acquire, "a fence is `acquire`, `release`, `acq_rel` or `seq_cst`");
                return Ok(());
            }
            (Op::Load, &[pointer]) => (pointer, data.ty, data.ty, &[Release, AcqRel]),
            (Op::Store, &[ty, pointer]) => (pointer, ty, Type::VOID, &[Acquire, AcqRel]),
            (Op::AtomicRmw, &[pointer, ty]) => (pointer, ty, ty, &[NotAtomic, Unordered]),
            (Op::CmpXchg, &[pointer, ty, new]) => {
                require!(ty == new, "`cmpxchg` compares {} but stores {}", self.show(ty), self.show(new));
                let failure = access.failure_ordering;
                require!(matches!(failure, Monotonic | Acquire | SeqCst), "a failure cannot be `{}`", failure.name());
                (pointer, ty, ctx.struct_type(&[ty, Type::I1]), &[NotAtomic, Unordered])
            }
            _ => fail!("these are not the operands of `{name}`"),
        };
        require!(ctx.is_ptr(pointer), "the address of `{name}` must be a pointer, not {}", self.show(pointer));
        require!(data.ty == result, "this gives {}, but has type {}", self.show(result), self.show(data.ty));
        require!(is_sized(self.module, ty), "the size of {} is not known", self.show(ty));
        require!(!forbidden.contains(&access.ordering), "`{name}` cannot be `{}`", access.ordering.name());
        if access.ordering == NotAtomic {
            return Ok(());
        }
        let fits = self.module.layout.has_fixed_size(ty)
            && match (data.op, access.rmw) {
                (Op::CmpXchg, _) => ctx.is_int(ty) || ctx.is_ptr(ty),
                (Op::AtomicRmw, None) => false,
                (_, None) => !ctx.is_aggregate(ty),
                (_, Some(RmwOp::Xchg)) => !ctx.is_aggregate(ty) && !ctx.is_vector(ty),
                (_, Some(op)) if (RmwOp::FAdd..=RmwOp::FMinimum).contains(&op) => ctx.scalar_float_kind(ty).is_some(),
                _ => ctx.is_int(ty),
            };
        require!(fits, "this atomic operation cannot work on {}", self.show(ty));
        let bits = self.module.layout.size_in_bits(ty);
        require!(bits >= 8 && bits.is_power_of_two(), "an atomic access has a power of two of bytes, not {bits} bits");
        Ok(())
    }
}
