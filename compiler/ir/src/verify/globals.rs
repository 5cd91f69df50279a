//! Variables, aliases, ifuncs and the headers of functions.

use super::typing::{is_sized, shape};
use super::{Check, Verifier};
use crate::{
    Attr, CallConv, Const, ConstData, DllStorage, Function, Global, GlobalId, GlobalKind, IdSet, Intrinsic, Linkage,
    MAX_NESTING, Name, Signature, Type, TypeData, UnnamedAddr, Variable, Visibility,
};

/// Kernels and shaders: only the hardware starts them.
pub(super) fn is_entry_point(conv: CallConv) -> bool {
    matches!(conv.0, 71 | 76 | 87..=91 | 93 | 95 | 96 | 104 | 105)
}

impl Verifier<'_> {
    pub(super) fn global_header(&mut self, id: GlobalId) -> Check {
        let global = &self.module[id];
        self.linkage(global)?;
        global.constants().try_for_each(|constant| self.constant(constant))?;
        self.global_attachments(id)?;
        match &global.kind {
            GlobalKind::Variable(variable) => self.variable(id, variable),
            GlobalKind::Function(function) => self.function_header(global, function),
            GlobalKind::Alias(target) => self.alias(id, *target),
            GlobalKind::IFunc(resolver) => {
                require!(global.linkage != Linkage::AvailableExternally, "an ifunc cannot be `available_externally`");
                let resolver =
                    self.base_object(*resolver).map(|id| &self.module[id]).filter(|found| is_defined_here(found));
                let result = resolver.and_then(|found| found.function().and(self.ctx.signature(found.value_type)));
                let is_valid = result.is_some_and(|signature| self.ctx.is_ptr(signature.ret));
                require!(is_valid, "the resolver of an ifunc is a function that is defined here and returns a pointer");
                Ok(())
            }
        }
    }

    fn linkage(&self, global: &Global) -> Check {
        let linkage = global.linkage;
        let name = global.linkage.name();
        if global.is_declaration() {
            require!(matches!(linkage, Linkage::External | Linkage::ExternWeak), "a declaration cannot be `{name}`");
        } else {
            require!(linkage != Linkage::ExternWeak, "a definition cannot be `extern_weak`");
        }
        let is_for_variables = matches!(linkage, Linkage::Common | Linkage::Appending);
        require!(!is_for_variables || global.variable().is_some(), "only a variable can be `{name}`");
        let is_visible = global.visibility == Visibility::Default;
        require!(
            !linkage.is_local() || is_visible && global.dll_storage.is_none(),
            "what is `{name}` has no visibility or DLL storage"
        );
        require!(global.comdat.is_none() || is_defined_here(global), "only a definition can be in a comdat");
        let is_key = matches!(global.name, Name::Text(name) if self.module.comdats.contains_key(&name));
        let is_coff = self.module.triple.contains("windows") || self.module.triple.contains("win32");
        require!(!is_key || !is_coff || linkage != Linkage::Private, "the key of a COFF comdat cannot be `private`");
        match global.dll_storage {
            Some(DllStorage::Import) => {
                let is_external = is_visible && !global.dso_local && !is_defined_here(global);
                require!(is_external, "`dllimport` is for what is defined and visible elsewhere");
            }
            Some(DllStorage::Export) => {
                require!(global.visibility != Visibility::Hidden, "what is `dllexport` cannot be `hidden`");
            }
            None => {}
        }
        Ok(())
    }

    fn variable(&self, id: GlobalId, variable: &Variable) -> Check {
        let ctx = self.ctx;
        let global = &self.module[id];
        let ty = global.value_type;
        let is_scalable = |ty| matches!(shape(ctx, ty), Some((_, true)));
        let mut inner = ty;
        while let Some(first) = ctx.member_type(inner, 0).filter(|_| ctx.is_aggregate(inner)) {
            inner = first;
        }
        let has_scalable_field = ctx.struct_body(ty).is_some_and(|body| body.fields.iter().any(|&ty| is_scalable(ty)));
        require!(!is_scalable(inner) && !has_scalable_field, "a global cannot hold scalable vectors");
        if let Some(init) = variable.init {
            require!(ctx.const_type(init) == ty, "the initial value must have type {}", self.show(ty));
            require!(is_sized(self.module, ty), "the size of {} is not known", self.show(ty));
        }
        if global.linkage == Linkage::Common {
            let is_plain = variable.init.is_some_and(|init| ctx.is_zero(init)) && !variable.constant;
            require!(
                is_plain && global.comdat.is_none(),
                "a `common` variable is zero, not constant, and in no comdat"
            );
        }
        let element = if let TypeData::Array { element, .. } = *ctx.type_data(ty) { Some(element) } else { None };
        require!(global.linkage != Linkage::Appending || element.is_some(), "only an array can be `appending`");
        if self.is_list_for_linker(id) && variable.init.is_some() {
            require!(global.linkage == Linkage::Appending, "`@{}` must be `appending`", self.module.name_of(id));
            return self.linker_list(id, element.unwrap_or(ty), variable);
        }
        Ok(())
    }

    pub(super) fn is_list_for_linker(&self, id: GlobalId) -> bool {
        let Name::Text(name) = self.module[id].name else { return false };
        matches!(
            self.ctx.bytes(name),
            b"llvm.used" | b"llvm.compiler.used" | b"llvm.global_ctors" | b"llvm.global_dtors"
        )
    }

    fn linker_list(&self, id: GlobalId, element: Type, variable: &Variable) -> Check {
        let ctx = self.ctx;
        let name = self.module.name_of(id);
        if name.ends_with("tors") {
            let fields = ctx.struct_body(element).map_or(&[][..], |body| &body.fields);
            let fits = matches!(*fields, [Type::I32, function, data] if ctx.is_ptr(function) && ctx.is_ptr(data));
            require!(fits, "`@{name}` is an array of `{{ i32, ptr, ptr }}`");
            return Ok(());
        }
        require!(ctx.is_ptr(element), "`@{name}` is an array of pointers");
        let members = variable.init.map_or(&[][..], |init| ctx.const_operands(init));
        let is_named = |&member| self.stripped(member).is_some_and(|id| matches!(self.module[id].name, Name::Text(_)));
        let is_complete = ctx.member_count(self.module[id].value_type) == Some(members.len() as u64);
        require!(is_complete && members.iter().all(is_named), "each member of `@{name}` is a global with a name");
        Ok(())
    }

    /// The global under any casts.
    fn stripped(&self, mut constant: Const) -> Option<GlobalId> {
        while let ConstData::Expr(expr) = self.ctx.const_data(constant) {
            constant =
                *expr.operands.first().filter(|_| matches!(expr.op, crate::Op::BitCast | crate::Op::AddrSpaceCast))?;
        }
        self.ctx.as_global(constant)
    }

    /// Also looks through aliases.
    fn base_object(&self, mut constant: Const) -> Option<GlobalId> {
        for _ in 0..MAX_NESTING {
            let id = self.stripped(constant)?;
            let GlobalKind::Alias(target) = self.module[id].kind else { return Some(id) };
            constant = target;
        }
        None
    }

    fn alias(&self, id: GlobalId, target: Const) -> Check {
        let is_address = matches!(self.ctx.const_data(target), ConstData::Global(_) | ConstData::Expr(_));
        require!(is_address, "the target of an alias is a global, or an expression of globals");
        let is_elsewhere = self.module[id].linkage == Linkage::AvailableExternally;
        let mut work = vec![(target, 0)];
        let mut seen = IdSet::default();
        while let Some((constant, depth)) = work.pop() {
            require!(depth < MAX_NESTING, "aliases are chained deeper than the limit of {MAX_NESTING} levels");
            let mut mentioned = Vec::new();
            self.ctx.visit_globals(constant, &mut |id| mentioned.push(id));
            for other in mentioned.into_iter().filter(|&other| seen.insert(other)) {
                let global = &self.module[other];
                let name = self.module.name_of(other);
                require!(other != id, "this alias leads back to itself");
                let is_definition =
                    if is_elsewhere { global.linkage == Linkage::AvailableExternally } else { is_defined_here(global) };
                require!(is_definition, "an alias needs a definition like itself, and `@{name}` is none");
                if let GlobalKind::Alias(next) = global.kind {
                    require!(
                        !global.linkage.is_interposable(),
                        "an alias cannot lead to `@{name}`, which can be replaced"
                    );
                    work.push((next, depth + 1));
                }
            }
        }
        Ok(())
    }

    fn function_header(&mut self, global: &Global, function: &Function) -> Check {
        let Some(signature) = self.ctx.signature(global.value_type) else { fail!("a function needs a function type") };
        let attrs = &function.attrs;
        require!(
            attrs.params.len() == signature.params.len(),
            "a function has one set of attributes for each parameter"
        );
        self.attributes(attrs, signature.ret, &signature.params)?;
        require!(!attrs.function.has(Attr::Builtin), "`builtin` is an attribute of calls");
        let is_unnamed = global.unnamed_addr == Some(UnnamedAddr::Global);
        require!(!attrs.function.has(Attr::JumpTable) || is_unnamed, "`jumptable` needs `unnamed_addr`");
        let any_param = |attr| attrs.params.iter().any(|set| set.has(attr));
        require!(!any_param(Attr::ElementType), "`elementtype` is an attribute of calls");
        require!(!any_param(Attr::SRet) || signature.ret == Type::VOID, "a function with `sret` returns `void`");
        if function.intrinsic.is_none() {
            require!(!any_param(Attr::ImmArg), "only an intrinsic can have `immarg` parameters");
            for &ty in signature.params.iter().chain([&signature.ret]) {
                let is_special =
                    matches!(ty, Type::METADATA | Type::TOKEN) || *self.ctx.type_data(ty) == TypeData::X86Amx;
                require!(!is_special, "only an intrinsic can take or return {}", self.show(ty));
            }
        }
        require!(!signature.params.contains(&Type::LABEL), "a function cannot take a `label`");
        if let Some(body) = &function.body {
            require!(
                function.intrinsic.is_none(),
                "names that start with `llvm.` are intrinsics, and cannot be defined"
            );
            let has_types = body.params().iter().map(|param| param.ty).eq(signature.params.iter().copied());
            require!(has_types, "the body's parameters are not those of the signature");
            let uses_params =
                (0..body.params().len() as u32).any(|index| !body.uses(crate::Value::Arg(index)).is_empty());
            require!(!attrs.function.has(Attr::Naked) || !uses_params, "a `naked` function cannot use its parameters");
        } else {
            require!(function.personality.is_none(), "a declaration has no personality");
        }
        let is_known = function.intrinsic.is_none_or(|intrinsic| intrinsic.accepts(self.ctx, signature));
        require!(is_known, "this is not the signature of `llvm.{}`", function.intrinsic.map_or("", Intrinsic::name));
        convention(function, signature)
    }
}

fn is_defined_here(global: &Global) -> bool {
    !global.is_declaration() && global.linkage != Linkage::AvailableExternally
}

fn convention(function: &Function, signature: &Signature) -> Check {
    const X86_INTERRUPT: CallConv = CallConv(83);
    let conv = function.conv;
    let attrs = &function.attrs;
    let is_kernel = matches!(conv, CallConv::AMDGPU_KERNEL | CallConv::SPIR_KERNEL | CallConv(104 | 105));
    require!(!is_kernel || signature.ret == Type::VOID, "a kernel returns `void`");
    let is_fixed = is_entry_point(conv) || matches!(conv, CallConv::FAST | CallConv::COLD);
    require!(!is_fixed || !signature.variadic, "this calling convention has no variable arguments");
    let passes_memory = attrs.params.iter().any(|set| set.has(Attr::ByVal) || set.has(Attr::SRet));
    require!(!is_entry_point(conv) || conv.0 < 87 || !passes_memory, "an entry point cannot take `byval` or `sret`");
    let takes_frame = attrs.params.first().is_none_or(|set| set.has(Attr::ByVal));
    require!(conv != X86_INTERRUPT || takes_frame, "the first parameter of an interrupt handler is `byval`");
    Ok(())
}
