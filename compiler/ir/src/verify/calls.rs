//! Calls: their arguments, and what particular callees and bundles ask for.

use super::{Check, Scope, Verifier, assembly};
use crate::{CallInfo, ConstData, Inst, Op, Type};

impl Verifier<'_> {
    pub(super) fn call(&mut self, scope: &Scope, inst: Inst, call: &CallInfo, types: &[Type]) -> Check {
        let data = &scope.body[inst];
        let bundled: usize = call.bundles.iter().map(|&(_, count)| count as usize).sum();
        let count = call.attrs.params.len();
        require!(types.len() == count + bundled + 1, "a call has one set of attributes for each argument");
        require!(self.ctx.is_ptr(types[count + bundled]), "the callee must be a pointer");
        let has_targets = match data.op {
            Op::Call => data.blocks().is_empty(),
            Op::Invoke => data.blocks().len() == 2,
            _ => !data.blocks().is_empty(),
        };
        require!(has_targets, "these are not the targets of `{}`", data.op.name());
        self.arguments(call, data.ty, &types[..count])?;
        if let Some(ConstData::InlineAsm(asm)) = self.ctx.as_const_data(data.operand(count + bundled)) {
            assembly::check(self.ctx, asm, data)?;
        }
        for &index in call.intrinsic.map_or(&[][..], |intrinsic| intrinsic.immediates()) {
            let data = data.args().get(index).and_then(|&arg| self.ctx.as_const_data(arg));
            require!(
                matches!(data, Some(ConstData::Int(_) | ConstData::Float(_))),
                "argument {} must be a number",
                index + 1
            );
        }
        Ok(())
    }

    fn arguments(&self, call: &CallInfo, result: Type, types: &[Type]) -> Check {
        let Some(signature) = self.ctx.signature(call.signature) else { fail!("a call needs a function type") };
        let (expected, found) = (signature.params.len(), types.len());
        require!(
            found == expected || signature.variadic && found > expected,
            "{} takes {expected} arguments, but this call has {found}",
            self.show(call.signature)
        );
        for (number, (&param, &arg)) in (1..).zip(signature.params.iter().zip(types)) {
            require!(param == arg, "argument {number} must have type {}, not {}", self.show(param), self.show(arg));
        }
        require!(
            result == signature.ret,
            "this gives {}, but has type {}",
            self.show(signature.ret),
            self.show(result)
        );
        Ok(())
    }
}
