//! Gives the declarations of C library functions the attributes that the standard promises.

use passlens_ir::{
    Attr, AttrValue, Attributes, Captures, GlobalId, IdSet, MemoryEffects, MemoryKind, ModRef, Module, Type,
};

use crate::analysis::library;
use crate::{ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "inferattrs",
    summary: "Adds what is known about C library functions",
    explanation: "A declaration says little, but the C standard says much about functions such as strlen and malloc: \
                  what they read and write, and that they keep no pointer. This pass writes that down as attributes, \
                  so that other passes need not assume the worst.",
    run: Run::Module(run),
    rules: || vec![LIBRARY_FUNCTION],
};

const LIBRARY_FUNCTION: Rule = Rule::new("library-function", "a function of the C library does what the standard says");

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Touches only what its arguments point to.
    OnArguments,
    Maths,
    Allocates(&'static str, &'static str),
    Frees,
    InputOutput,
}

/// The result and then each parameter: `v` is void, `i` an integer, `d` a float, `p` a pointer that may be kept. The
/// pointers that are not kept are `r` if read, `w` if written and `u` if both; `R`, `W` and `U` may be returned.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &str, Kind)] = &[
    ("strlen", "ir", Kind::OnArguments), ("strnlen", "iri", Kind::OnArguments), ("wcslen", "ir", Kind::OnArguments),
    ("strcmp", "irr", Kind::OnArguments), ("strspn", "irr", Kind::OnArguments), ("strcspn", "irr", Kind::OnArguments),
    ("strncmp", "irri", Kind::OnArguments), ("memcmp", "irri", Kind::OnArguments), ("bcmp", "irri", Kind::OnArguments),
    ("strchr", "pRi", Kind::OnArguments), ("strrchr", "pRi", Kind::OnArguments), ("memchr", "pRii", Kind::OnArguments),
    ("strstr", "pRr", Kind::OnArguments), ("strpbrk", "pRr", Kind::OnArguments),
    ("strcpy", "pWr", Kind::OnArguments), ("strncpy", "pWri", Kind::OnArguments), ("strcat", "pUr", Kind::OnArguments),
    ("stpcpy", "pWr", Kind::OnArguments), ("strncat", "pUri", Kind::OnArguments), ("memrchr", "pRii", Kind::OnArguments),
    ("memcpy", "pWri", Kind::OnArguments), ("memmove", "pWri", Kind::OnArguments), ("memset", "pWii", Kind::OnArguments),
    ("sqrt", "dd", Kind::Maths), ("sin", "dd", Kind::Maths), ("cos", "dd", Kind::Maths), ("tan", "dd", Kind::Maths),
    ("exp", "dd", Kind::Maths), ("log", "dd", Kind::Maths), ("pow", "ddd", Kind::Maths), ("fmod", "ddd", Kind::Maths),
    ("sqrtf", "dd", Kind::Maths), ("sinf", "dd", Kind::Maths), ("cosf", "dd", Kind::Maths), ("expf", "dd", Kind::Maths),
    ("logf", "dd", Kind::Maths), ("powf", "ddd", Kind::Maths), ("tanf", "dd", Kind::Maths), ("exp2", "dd", Kind::Maths),
    ("log2", "dd", Kind::Maths), ("log10", "dd", Kind::Maths), ("atan2", "ddd", Kind::Maths), ("hypot", "ddd", Kind::Maths),
    ("exp2f", "dd", Kind::Maths), ("ldexp", "ddi", Kind::Maths), ("ldexpf", "ddi", Kind::Maths),
    ("malloc", "pi", Kind::Allocates("\"alloc,uninitialized\"", "0")),
    ("calloc", "pii", Kind::Allocates("\"alloc,zeroed\"", "0,1")),
    ("free", "vu", Kind::Frees),
    ("puts", "ir", Kind::InputOutput), ("putchar", "ii", Kind::InputOutput), ("printf", "ir", Kind::InputOutput),
    ("fprintf", "iur", Kind::InputOutput), ("fputs", "iru", Kind::InputOutput), ("fwrite", "iriiu", Kind::InputOutput),
    ("snprintf", "iwir", Kind::InputOutput), ("sprintf", "iwr", Kind::InputOutput), ("atoi", "ir", Kind::InputOutput),
];

fn run(module: &mut Module, cx: &mut ModuleContext) {
    if cx.costs.may_call_library().is_err() {
        return;
    }
    let foreign = foreign_callees(module);
    let disowns_any = |&id: &GlobalId| {
        library::disowning_attributes(&module.ctx, &module.function(id).attrs.function).next().is_some()
    };
    let callers: Vec<GlobalId> = module.definitions().filter(disowns_any).collect();
    for &(name, shape, kind) in FUNCTIONS {
        let Some(id) = module.find(name).filter(|&id| has_shape(module, id, shape)) else { continue };
        // All calls share the declaration, so one that is not the library's spoils it.
        let is_available = |caller| library::is_available(module, module.function(caller), name);
        if foreign.contains(id) || !callers.iter().copied().all(is_available) {
            continue;
        }
        let attrs = described(module, module.function(id).attrs.clone(), shape, kind);
        cx.log.subject = Some(id);
        if attrs != module.function(id).attrs
            && cx.log.fire(&LIBRARY_FUNCTION, module[id].origin)
            && let Some(function) = module.global_mut(id).function_mut()
        {
            function.attrs = attrs;
        }
    }
}

/// For a function that a later pass declares, with its standard prototype. All must declare it alike, whichever is first.
pub fn standard_attributes(module: &Module, name: &str, params: usize) -> Attributes {
    let mut attrs = Attributes::empty(params);
    if module.flag_number("RtLibUseGOT").is_some_and(|value| value != 0) {
        attrs.function.add(Attr::NonLazyBind);
    }
    match FUNCTIONS.iter().find(|function| function.0 == name && function.1.len() == params + 1) {
        Some(&(_, shape, kind)) => described(module, attrs, shape, kind),
        None => attrs,
    }
}

fn foreign_callees(module: &Module) -> IdSet<GlobalId> {
    let mut foreign = IdSet::default();
    for body in module.definitions().map(|id| module.body(id)) {
        let outline = body.outline();
        let calls = outline.references.iter().filter(|reference| module.is_direct_call(reference));
        let outward = calls.filter(|call| module[call.global].function().is_some_and(is_plain_declaration));
        foreign.extend(
            outward.filter(|call| library::is_marked_foreign(module, &body[call.inst])).map(|call| call.global),
        );
    }
    foreign
}

fn is_plain_declaration(function: &passlens_ir::Function) -> bool {
    function.body.is_none() && function.intrinsic.is_none()
}

fn has_shape(module: &Module, id: GlobalId, shape: &str) -> bool {
    let ctx = &module.ctx;
    let global = &module[id];
    let (Some(function), Some(signature)) = (global.function(), ctx.signature(global.value_type)) else { return false };
    let fits = |(&ty, letter): (&Type, char)| match letter {
        'v' => ty == Type::VOID,
        'i' => ctx.is_int(ty),
        'd' => ctx.is_float(ty),
        _ => ctx.is_ptr(ty),
    };
    global.is_declaration()
        && !function.attrs.function.has(Attr::NoBuiltin)
        && signature.params.len() + 1 == shape.len()
        && std::iter::once(&signature.ret).chain(&signature.params).zip(shape.chars()).all(fits)
}

fn described(module: &Module, mut attrs: Attributes, shape: &str, kind: Kind) -> Attributes {
    let ctx = &module.ctx;
    let mut on_arguments = ModRef::empty();
    for (param, letter) in attrs.params.iter_mut().zip(shape.chars().skip(1)) {
        let (access, attr) = match letter.to_ascii_lowercase() {
            'r' => (ModRef::READ, Some(Attr::ReadOnly)),
            'w' => (ModRef::WRITE, Some(Attr::WriteOnly)),
            'u' => (ModRef::all(), None),
            _ => continue,
        };
        on_arguments |= access;
        if let Some(attr) =
            attr.filter(|_| ![Attr::ReadNone, Attr::ReadOnly, Attr::WriteOnly].iter().any(|&old| param.has(old)))
        {
            param.add(attr);
        }
        if letter.is_lowercase() {
            param.set(Attr::Captures, AttrValue::Captures(Captures::NONE));
        }
    }
    let function = &mut attrs.function;
    function.add(Attr::NoUnwind);
    let arguments = MemoryEffects::only(MemoryKind::Argument, on_arguments);
    let memory = match kind {
        Kind::InputOutput => return attrs,
        Kind::OnArguments => arguments,
        Kind::Maths => MemoryEffects::only(MemoryKind::Errno, ModRef::WRITE),
        Kind::Allocates(..) | Kind::Frees => arguments.with(MemoryKind::Inaccessible, ModRef::all()),
    };
    function.set(Attr::Memory, AttrValue::Memory(function.memory().intersection(memory)));
    function.add(Attr::WillReturn);
    let text = |text: &str| AttrValue::Text(ctx.symbol(text));
    if let Kind::Allocates(allocation, size) = kind {
        function.set(Attr::AllocKind, text(allocation));
        function.set(Attr::AllocSize, text(size));
        attrs.ret.add(Attr::NoAlias);
    }
    if kind == Kind::Frees {
        function.set(Attr::AllocKind, text("\"free\""));
        attrs.params[0].add(Attr::AllocPtr);
    } else {
        function.add(Attr::NoFree);
    }
    if matches!(kind, Kind::Allocates(..) | Kind::Frees) {
        function.set_string(ctx, ctx.symbol("alloc-family"), ctx.symbol("malloc"));
    }
    attrs
}
