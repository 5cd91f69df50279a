//! What intrinsics ask of their calls, beyond types.

use super::typing::{is_sized, shape};
use super::{Check, Scope, Verifier};
use crate::{Attr, ConstData, GlobalId, Inst, InstData, Intrinsic, Metadata, Op, Value};

/// The beginnings of the names of those that can throw, or be invoked for other reasons.
const INVOKABLE: &[&str] =
    &["donothing", "seh.", "coro.", "objc.", "wasm.", "experimental.patchpoint", "experimental.gc.statepoint"];

impl Verifier<'_> {
    pub(super) fn intrinsic_call(&self, scope: &mut Scope, inst: Inst, callee: GlobalId) -> Check {
        let data = &scope.body[inst];
        let (function, full_name) = (self.module.function(callee), self.module.name_of(callee));
        let name = full_name.strip_prefix("llvm.").unwrap_or_default();
        let intrinsic = function.intrinsic.unwrap_or(Intrinsic::Other);
        let is_misdeclared =
            intrinsic == Intrinsic::Other && Intrinsic::of_function(full_name.as_bytes()) != function.intrinsic;
        require!(
            self.module.direct_callee(data).is_some() && !is_misdeclared,
            "these are not the types that `@{full_name}` takes and returns"
        );
        let can_invoke = || INVOKABLE.iter().any(|prefix| name.starts_with(prefix));
        require!(data.op != Op::Invoke || can_invoke(), "`@{full_name}` cannot be invoked");
        for (index, &arg) in data.args().iter().enumerate() {
            let attrs = function.attrs.param(index);
            if attrs.has(Attr::ImmArg) || intrinsic.immediates().contains(&index) {
                let is_number = matches!(self.ctx.as_const_data(arg), Some(ConstData::Int(_) | ConstData::Float(_)));
                require!(is_number, "argument {} of `@{full_name}` must be a plain number", index + 1);
            }
        }
        let result = if intrinsic == Intrinsic::Other {
            self.other_intrinsic(scope, inst, name)
        } else {
            self.known_intrinsic(scope, data, intrinsic)
        };
        result.map_err(|need| format!("`@{full_name}` needs {need}"))
    }

    /// The error is what is needed.
    fn known_intrinsic(&self, scope: &Scope, data: &InstData, intrinsic: Intrinsic) -> Check {
        use Intrinsic::*;
        let ctx = self.ctx;
        let body = scope.body;
        let args = data.args();
        let number = |index: usize| ctx.as_int(args[index]).map_or(u64::MAX, |int| int.low_u64());
        match intrinsic {
            IsFpClass => require!(number(1) < 1024, "a mask of ten bits"),
            Prefetch => {
                require!(number(1) < 2 && number(2) < 4 && number(3) < 2, "flags of 0 or 1, and a locality up to 3")
            }
            SMulFix | SMulFixSat | SDivFix | SDivFixSat => {
                require!(Some(number(2)) < ctx.scalar_int_bits(data.ty).map(u64::from), "a scale below the width");
            }
            UMulFix | UMulFixSat | UDivFix | UDivFixSat => {
                require!(Some(number(2)) <= ctx.scalar_int_bits(data.ty).map(u64::from), "a scale up to the width");
            }
            VectorExtract | VectorInsert => {
                let part = if intrinsic == VectorExtract { data.ty } else { body.type_of(args[1]) };
                let [(whole, whole_scales), (part, part_scales)] =
                    [body.type_of(args[0]), part].map(|ty| shape(ctx, ty).unwrap_or((1, false)));
                let start = number(args.len() - 1);
                let is_inside = whole_scales != part_scales || start.saturating_add(part.into()) <= whole.into();
                require!(
                    start % u64::from(part) == 0 && is_inside,
                    "an index that is a multiple of the part's length, and inside the vector"
                );
            }
            PtrMask => {
                let mask = self.module.layout.index_type(data.ty);
                require!(body.type_of(args[1]) == mask, "a mask of type {}", self.show(mask));
            }
            VaStart => {
                let signature = ctx.signature(self.module[scope.id].value_type);
                require!(signature.is_some_and(|signature| signature.variadic), "a function with `...`");
            }
            LifetimeStart | LifetimeEnd => {
                require!(body.def_if(args[0], Op::Alloca).is_some() || ctx.is_poison(args[0]), "an `alloca`");
            }
            StackProtector => require!(!args[1].is_const(), "an `alloca`"),
            ThreadLocalAddress => {
                let is_local = ctx.as_global(args[0]).is_some_and(|id| self.module[id].thread_local.is_some());
                require!(is_local, "a thread-local global");
            }
            NoAliasScopeDecl => {
                let is_one = |list| self.is_scope_list(list) && ctx.node(list).fields.len() == 1;
                let list = ctx.as_const_data(args[0]);
                require!(
                    matches!(list, Some(&ConstData::Metadata(Metadata::Node(list))) if is_one(list)),
                    "a list of one scope"
                );
            }
            Assume => self.assumed_attributes(scope, data)?,
            _ => {}
        }
        Ok(())
    }

    fn assumed_attributes(&self, scope: &Scope, data: &InstData) -> Check {
        for (tag, values) in data.bundles() {
            let tag = self.ctx.text(tag);
            let (is_ptr, is_int) = (
                |&v: &Value| self.ctx.is_ptr(scope.body.type_of(v)),
                |&v: &Value| self.ctx.is_int(scope.body.type_of(v)),
            );
            let fits = match (&*tag, values) {
                ("ignore", _) => true,
                ("separate_storage", _) => values.len() == 2 && values.iter().all(is_ptr),
                ("align", [pointer, numbers @ ..]) => {
                    is_ptr(pointer) && matches!(numbers.len(), 1 | 2) && numbers.iter().all(is_int)
                }
                ("dereferenceable" | "dereferenceable_or_null", [pointer, bytes]) => is_ptr(pointer) && is_int(bytes),
                ("align" | "dereferenceable" | "dereferenceable_or_null", _) => false,
                _ => Attr::from_name(&tag).is_some() && values.len() <= 2,
            };
            require!(fits, "bundles that are attributes with their arguments, and `\"{tag}\"` here is none");
        }
        Ok(())
    }

    /// Those that no pass knows, by name. The error is what is needed.
    fn other_intrinsic(&self, scope: &mut Scope, inst: Inst, name: &str) -> Check {
        let ctx = self.ctx;
        let body = scope.body;
        let data = &scope.body[inst];
        let arg = |index: usize| data.args().get(index).copied();
        let is = |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let text = |value: Value| match ctx.as_const_data(value) {
            Some(ConstData::Metadata(metadata)) => metadata.as_text(ctx).unwrap_or_default(),
            _ => &[],
        };
        let has_element_type = |index| data.call().is_some_and(|call| call.attrs.param(index).has(Attr::ElementType));
        if ["gcroot", "gcread", "gcwrite", "experimental.gc.statepoint"].into_iter().any(is) {
            require!(self.module.function(scope.id).gc.is_some(), "a function with a `gc`");
        }
        if ["experimental.stackmap", "experimental.patchpoint", "experimental.gc.statepoint", "localescape"]
            .into_iter()
            .any(is)
        {
            let signature = data.call().and_then(|call| ctx.signature(call.signature));
            require!(signature.is_some_and(|signature| signature.variadic), "a signature with `...`");
        }
        if is("experimental.deoptimize") || is("experimental.guard") {
            require!(data.bundles().any(|(tag, _)| ctx.bytes(tag) == b"deopt"), "a `\"deopt\"` bundle");
            let returns = |next: Inst| {
                body[next].op == Op::Ret && body[next].operands().iter().all(|&value| value == inst.into())
            };
            require!(is("experimental.guard") || body.next(inst).is_some_and(returns), "a `ret` of its result next");
        } else if is("gcroot") {
            require!(
                arg(0).is_some_and(|slot| !slot.is_const()) && arg(1).is_some_and(Value::is_const),
                "an `alloca` and a constant"
            );
        } else if is("localescape") {
            let is_first = !std::mem::replace(&mut scope.has_escaped_locals, true);
            require!(is_first && body.block_of(inst) == body.entry(), "to be called once, in the entry block");
        } else if is("experimental.gc.statepoint") {
            require!(has_element_type(2), "`elementtype` on the function that it calls");
        } else if is("experimental.gc.relocate") || is("experimental.gc.result") {
            require!(arg(0).is_some_and(|token| !ctx.is_zero(token)), "the token of a statepoint");
            require!(is("experimental.gc.result") || ctx.is_ptr(ctx.scalar_type(data.ty)), "to return pointers");
        } else if ["preserve.array.access.index", "preserve.struct.access.index", "arm.ldrex", "aarch64.ldxr"]
            .into_iter()
            .any(is)
        {
            require!(has_element_type(0), "`elementtype` on its pointer");
        } else if name.contains(".element.unordered.atomic") {
            let size = arg(3).and_then(|size| ctx.as_int(size)).filter(|size| size.is_power_of_two());
            let align = data.call().and_then(|call| call.attrs.param(0).int(Attr::Align));
            require!(
                size.is_some_and(|size| align >= size.to_u64()),
                "aligned elements with a constant power of two of bytes"
            );
        } else if is("experimental.memset.pattern") {
            require!(
                arg(1).is_some_and(|pattern| is_sized(self.module, body.type_of(pattern))),
                "a pattern with a size"
            );
        } else if is("get.dynamic.area.offset") {
            let ty = self.module.layout.index_type(ctx.ptr_type(self.module.layout.alloca_space));
            require!(data.ty == ty, "to return {}", self.show(ty));
        } else if is("fptrunc.round") {
            require!(
                arg(1).is_some_and(|mode| text(mode).starts_with(b"round.") && text(mode) != b"round.dynamic"),
                "a fixed rounding mode"
            );
        } else if is("experimental.get.vector.length") {
            require!(arg(1).and_then(|lanes| ctx.as_int(lanes)?.to_i64()) > Some(0), "a positive number of lanes");
        } else if name.starts_with("experimental.constrained.") {
            let is_behaviour =
                |&last: &Value| matches!(text(last), b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict");
            require!(data.args().last().is_some_and(is_behaviour), "its exception behaviour as the last argument");
        }
        Ok(())
    }
}
