//! Whether a call is one of the C library's, and whether a pass may add one.

use passlens_ir::{Attr, AttrSet, Context, Function, InstData, Module, Name};

/// The name of the library function that a call in `caller` goes to, if it may be taken for what the standard says.
pub fn library_function<'a>(module: &'a Module, caller: &Function, call: &InstData) -> Option<&'a [u8]> {
    let callee = &module[module.direct_callee(call)?];
    let Name::Text(name) = callee.name else { return None };
    let name = module.ctx.bytes(name);
    let is_plain = callee.is_declaration()
        && !is_marked_foreign(module, call)
        && !module.call_has(call, Attr::StrictFp)
        && call.bundles().next().is_none()
        && !disowns(&module.ctx, &caller.attrs.function, name);
    is_plain.then_some(name)
}

/// Whether the call is `nobuiltin`, by itself or through its callee.
pub fn is_marked_foreign(module: &Module, call: &InstData) -> bool {
    module.call_has(call, Attr::NoBuiltin) && !module.call_has(call, Attr::Builtin)
}

/// Whether a new call of `name` in `caller` would reach the library. In a module that defines it, the new call could
/// end up in that very definition.
pub fn is_available(module: &Module, caller: &Function, name: &str) -> bool {
    let is_the_librarys = |id| {
        let global: &passlens_ir::Global = &module[id];
        global.is_declaration() && global.function().is_some_and(|it| !it.attrs.function.has(Attr::NoBuiltin))
    };
    let is_missing = match name {
        // It is no part of standard C.
        "bcmp" => !module.triple.contains("-linux") || module.triple.contains("android"),
        // Microsoft has these only in its headers, if at all.
        "stpcpy" | "fabsf" | "ldexpf" => module.triple.contains("-win"),
        _ => false,
    };
    !is_missing
        && module.find(name).is_none_or(is_the_librarys)
        && !disowns(&module.ctx, &caller.attrs.function, name.as_bytes())
}

/// Whether a new call in `caller` might lie in one of Windows' funclets, whose pad it would have to name.
pub fn may_be_in_funclet(module: &Module, caller: &Function) -> bool {
    let routine = caller.personality.and_then(|routine| module.ctx.as_global(routine));
    routine.is_some_and(|routine| module.name_of(routine).starts_with("__C"))
}

/// The function's attributes that take names away from the library: `"no-builtins"` and `"no-builtin-NAME"`.
pub fn disowning_attributes<'a>(ctx: &'a Context, function: &'a AttrSet) -> impl Iterator<Item = &'a [u8]> {
    function.strings().iter().map(|&(key, _)| ctx.bytes(key)).filter(|key| key.starts_with(b"no-builtin"))
}

fn disowns(ctx: &Context, function: &AttrSet, name: &[u8]) -> bool {
    disowning_attributes(ctx, function)
        .any(|key| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name))
}

impl crate::PassContext<'_> {
    /// Whether the function may get a new call of `name`, or of the intrinsic that becomes one.
    pub fn may_call(&self, name: &str) -> crate::Permission {
        self.costs.may_call_library()?;
        if is_available(self.module, self.function, name) {
            Ok(())
        } else {
            Err("This function must not call the C library for that.")
        }
    }
}
