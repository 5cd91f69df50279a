//! Calls: their arguments, and what particular callees and bundles ask for.

use super::globals::is_entry_point;
use super::{Check, Scope, Verifier, assembly};
use crate::{Attr, AttrSet, CallConv, CallInfo, ConstData, Flags, Inst, InstData, Op, Type, Value};

/// They change how an argument is passed.
const PASSING: &[Attr] = &[
    Attr::SRet,
    Attr::ByVal,
    Attr::InAlloca,
    Attr::InReg,
    Attr::AlignStack,
    Attr::SwiftSelf,
    Attr::SwiftAsync,
    Attr::SwiftError,
    Attr::Preallocated,
    Attr::ByRef,
];

/// A call has at most one of each.
const UNIQUE_BUNDLES: &[&[u8]] = &[
    b"deopt",
    b"gc-transition",
    b"gc-live",
    b"funclet",
    b"cfguardtarget",
    b"ptrauth",
    b"kcfi",
    b"preallocated",
    b"clang.arc.attachedcall",
    b"convergencectrl",
];

impl Verifier<'_> {
    pub(super) fn call(&mut self, scope: &mut Scope, inst: Inst, call: &CallInfo, types: &[Type]) -> Check {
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
        self.attributes(&call.attrs, data.ty, &types[..count])?;
        self.bundles(scope, data)?;
        if data.flags.contains(Flags::MUST_TAIL) {
            self.must_tail(scope, inst, call)?;
        }
        let callee = data.operand(count + bundled);
        let function = self.ctx.as_global(callee).and_then(|id| Some((id, self.module[id].function()?)));
        self.call_site_attributes(scope, data, call, function.map(|(_, function)| &function.attrs))?;
        let intrinsic = function.and_then(|(_, function)| function.intrinsic);
        require!(call.intrinsic == intrinsic, "the call and its callee disagree on which intrinsic this is");
        if let (Some((id, _)), Some(_)) = (function, intrinsic) {
            return self.intrinsic_call(scope, inst, id);
        }
        for &ty in types[..count].iter().chain([&data.ty]) {
            require!(
                !matches!(ty, Type::METADATA | Type::TOKEN),
                "only an intrinsic can take or return {}",
                self.show(ty)
            );
        }
        if let Some(ConstData::InlineAsm(asm)) = self.ctx.as_const_data(callee) {
            return assembly::check(self.ctx, asm, data);
        }
        require!(data.op != Op::CallBr, "`callbr` calls inline assembly");
        require!(
            !is_entry_point(call.conv) || call.conv == CallConv::SPIR_KERNEL,
            "a kernel or a shader cannot be called"
        );
        let is_special = |set: &AttrSet| set.has(Attr::ElementType) || set.has(Attr::ImmArg);
        require!(!call.attrs.params.iter().any(is_special), "`elementtype` and `immarg` are for intrinsics");
        let is_overaligned = |&ty: &Type| self.ctx.is_vector(ty) && self.module.layout.size_in_bits(ty) > 8 << 32;
        require!(!types.iter().chain([&data.ty]).any(is_overaligned), "a vector of more than 4 GiB cannot be passed");
        Ok(())
    }

    fn call_site_attributes(
        &self,
        scope: &Scope,
        data: &InstData,
        call: &CallInfo,
        callee: Option<&crate::Attributes>,
    ) -> Check {
        let is_speculatable = |attrs: &crate::Attributes| attrs.function.has(Attr::Speculatable);
        require!(
            !is_speculatable(&call.attrs) || callee.is_some_and(is_speculatable),
            "a call is only `speculatable` if its callee is"
        );
        let fixed = self.ctx.signature(call.signature).map_or(0, |signature| signature.params.len());
        for (index, (set, &arg)) in call.attrs.params.iter().zip(data.args()).enumerate() {
            require!(
                index < fixed || !set.has(Attr::SRet) || call.intrinsic.is_some(),
                "a variable argument cannot be `sret`"
            );
            let slot = scope.body.def_if(arg, Op::Alloca).map(|slot| slot.flags);
            require!(
                !set.has(Attr::InAlloca) || slot.is_none_or(|flags| flags.contains(Flags::INALLOCA)),
                "an `inalloca` argument comes from an `alloca inalloca`"
            );
            require!(
                !set.has(Attr::SwiftError) || self.is_swift_error(scope, arg),
                "a `swifterror` argument comes from a `swifterror` slot or parameter"
            );
            let is_prepared = || {
                data.flags.contains(Flags::MUST_TAIL)
                    != data.bundles().any(|(tag, _)| self.ctx.bytes(tag) == b"preallocated")
            };
            require!(
                !set.has(Attr::Preallocated) || is_prepared(),
                "a `preallocated` argument needs its bundle, or else `musttail`"
            );
        }
        Ok(())
    }

    fn is_swift_error(&self, scope: &Scope, value: Value) -> bool {
        match value {
            Value::Arg(index) => self.module.function(scope.id).attrs.param(index as usize).has(Attr::SwiftError),
            Value::Inst(inst) => scope.body[inst].flags.contains(Flags::SWIFT_ERROR),
            Value::Const(_) => false,
        }
    }

    pub(super) fn swift_error_use(&self, scope: &Scope, data: &InstData, index: usize) -> Check {
        require!(
            !self.is_swift_error(scope, data.operand(index))
                || matches!((data.op, index), (Op::Load, 0) | (Op::Store, 1))
                || self.module.call_param_attr(data, index, Attr::SwiftError).is_some(),
            "a `swifterror` slot can only be loaded, stored to, or passed as `swifterror`"
        );
        Ok(())
    }

    fn bundles(&self, scope: &Scope, data: &InstData) -> Check {
        let mut seen = [false; UNIQUE_BUNDLES.len()];
        for (tag, values) in data.bundles() {
            let name = self.ctx.text(tag);
            if let Some(index) = UNIQUE_BUNDLES.iter().position(|&unique| unique == name.as_bytes()) {
                require!(!std::mem::replace(&mut seen[index], true), "a call has at most one `\"{name}\"` bundle");
            }
            let is_i32 = |&value: &Value| self.ctx.as_int(value).is_some_and(|int| int.bits() == 32);
            let fits = match (&*name, values) {
                ("funclet", [pad]) => {
                    scope.body.def(*pad).is_some_and(|pad| matches!(pad.op, Op::CatchPad | Op::CleanupPad))
                }
                ("kcfi", [hash]) => is_i32(hash),
                ("ptrauth", [key, discriminator]) => {
                    is_i32(key)
                        && scope.body.type_of(*discriminator) == Type::I64
                        && self.module.direct_callee(data).is_none()
                }
                ("preallocated" | "convergencectrl", [token]) => scope.body.type_of(*token) == Type::TOKEN,
                ("cfguardtarget", [_]) => true,
                (name, _) => !matches!(
                    name,
                    "funclet" | "kcfi" | "ptrauth" | "preallocated" | "convergencectrl" | "cfguardtarget"
                ),
            };
            require!(fits, "these are not the operands of a `\"{name}\"` bundle");
        }
        Ok(())
    }

    fn must_tail(&self, scope: &Scope, inst: Inst, call: &CallInfo) -> Check {
        const SWIFT_TAIL: CallConv = CallConv(20);
        let body = scope.body;
        let caller = self.module.function(scope.id);
        let result = body
            .next(inst)
            .filter(|&next| body[next].op == Op::BitCast && body[next].operands() == [inst.into()])
            .unwrap_or(inst);
        let returns = |next: Inst| {
            body[next].op == Op::Ret
                && body[next]
                    .operands()
                    .iter()
                    .all(|&value| value == result.into() || self.ctx.is_undef_or_poison(value))
        };
        require!(body.next(result).is_some_and(returns), "a `musttail` call is followed by a `ret` of its result");
        require!(call.conv == caller.conv, "a `musttail` call has the calling convention of its caller");
        let (Some(own), Some(called)) =
            (self.ctx.signature(self.module[scope.id].value_type), self.ctx.signature(call.signature))
        else {
            return Ok(());
        };
        require!(
            own.ret == called.ret && own.variadic == called.variadic,
            "a `musttail` call has the result and the `...` of its caller"
        );
        if matches!(call.conv, CallConv::TAIL | SWIFT_TAIL) {
            let forbidden = [Attr::InAlloca, Attr::InReg, Attr::SwiftError, Attr::Preallocated, Attr::ByRef];
            let is_plain = |set: &AttrSet| !forbidden.iter().any(|&attr| set.has(attr));
            let are_plain = caller.attrs.params.iter().chain(&call.attrs.params).all(is_plain);
            require!(are_plain && !own.variadic, "this convention cannot pass such arguments in a `musttail` call");
        } else if call.intrinsic.is_none() {
            let passed_alike = |(a, b): (&AttrSet, &AttrSet)| PASSING.iter().all(|&attr| a.get(attr) == b.get(attr));
            let are_alike =
                own.params == called.params && caller.attrs.params.iter().zip(&call.attrs.params).all(passed_alike);
            require!(are_alike, "a `musttail` call passes its arguments as its caller received them");
        }
        Ok(())
    }

    fn arguments(&self, call: &CallInfo, result: Type, types: &[Type]) -> Check {
        let Some(signature) = self.ctx.signature(call.signature) else { fail!("a call needs a function type") };
        let expected = signature.params.len();
        let found = types.len();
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
