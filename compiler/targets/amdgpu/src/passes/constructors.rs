//! Adds the kernels that call a module's constructors and destructors.

use std::rc::Rc;

use passlens_ir::{
    Align, Attributes, Body, CallConv, CallInfo, Extra, Flags, Function, Global, GlobalKind, InstData, IntPredicate,
    Linkage, Module, Name, Op, Origin, Position, Type, Value, Variable, Visibility,
};
use passlens_opt::{ModuleContext, Pass, Run};

use crate::space::GLOBAL;

pub const PASS: Pass = Pass {
    name: "amdgpu-lower-ctor-dtor",
    summary: "Adds kernels for constructors and destructors",
    explanation: "The runtime can only launch kernels. If the module has constructors or destructors, this step adds \
                  a kernel that is launched on loading or unloading it, and that calls all those that the linker \
                  has collected.",
    run: Run::Module(run),
    rules: Vec::new,
};

pub struct Role {
    /// As the kernel's metadata and the linker's symbols have it.
    pub name: &'static str,
    /// What marks the kernel.
    pub attribute: &'static str,
    list: &'static str,
    goes_backwards: bool,
}

pub const ROLES: [Role; 2] = [
    Role { name: "init", attribute: "device-init", list: "llvm.global_ctors", goes_backwards: false },
    Role { name: "fini", attribute: "device-fini", list: "llvm.global_dtors", goes_backwards: true },
];

fn run(module: &mut Module, _: &mut ModuleContext) {
    let ctx = &*module.ctx;
    for role in &ROLES {
        let name = format!("amdgcn.device.{}", role.name);
        let Some(list) = module.find(role.list).map(|id| &module[id]) else { continue };
        let is_empty =
            list.variable().and_then(|list| list.init).is_none_or(|init| ctx.const_operands(init).is_empty());
        if is_empty || module.find(&name).is_some() {
            continue;
        }
        let mut attrs = Attributes::empty(0);
        for (key, value) in [(role.attribute, ""), ("amdgpu-flat-work-group-size", "1,1")] {
            attrs.function.set_string(ctx, ctx.symbol(key), ctx.symbol(value));
        }
        let body = Some(Rc::new(call_each(module, role, list.origin)));
        let function = Function { conv: CallConv::AMDGPU_KERNEL, attrs, body, ..Function::default() };
        let signature = ctx.function_type(Type::VOID, &[], false);
        let mut kernel = Global::new(Name::Text(ctx.symbol(name)), signature, GlobalKind::Function(function));
        // Each object file has the same kernel, and one is kept.
        kernel.linkage = Linkage::WeakOdr;
        kernel.origin = list.origin;
        module.add_global(kernel);
    }
}

/// The address of a symbol that the linker defines.
fn linker_symbol(module: &Module, name: String) -> Value {
    let ctx = &*module.ctx;
    let declare = || {
        let ty = ctx.array_type(Type::PTR, 0);
        let kind = GlobalKind::Variable(Variable::default());
        let mut symbol = Global::new(Name::Text(ctx.symbol(&name)), ty, kind);
        symbol.address_space = GLOBAL;
        symbol.visibility = Visibility::Hidden;
        module.add_global(symbol)
    };
    module.address_of(module.find(&name).unwrap_or_else(declare)).into()
}

fn call_each(module: &Module, role: &Role, origin: Origin) -> Body {
    let ctx = &*module.ctx;
    let mut body = Body::new(module.ctx.clone(), &[]);
    let [entry, test, call, done] =
        ["entry", "test", "call", "done"].map(|name| body.add_block(Name::Text(ctx.symbol(name))));
    let mut build = body.build_from_origin(Position::End(entry), origin);
    let [start, end] = ["start", "end"].map(|side| {
        let symbol = linker_symbol(module, format!("__{}_array_{side}", role.name));
        build.cast(Op::AddrSpaceCast, symbol, ctx.ptr_type(GLOBAL))
    });
    let (first, last, step) = if role.goes_backwards { (end, start, -8) } else { (start, end, 8) };
    build.jump(test);

    let mut build = body.build_from_origin(Position::End(test), origin);
    let cursor = build.phi(ctx.ptr_type(GLOBAL), &[(entry, first)]);
    let is_done = build.icmp(IntPredicate::Eq, cursor, last);
    build.branch(is_done, done, call);

    let mut build = body.build_from_origin(Position::End(call), origin);
    let next = build.ptr_add(Flags::empty(), cursor.into(), ctx.int(Type::I64, step));
    let routine = build.load(Type::PTR, if role.goes_backwards { next } else { cursor.into() }, Align::new(8));
    let signature = ctx.function_type(Type::VOID, &[], false);
    let info =
        CallInfo { signature, conv: CallConv::C, attrs: Attributes::empty(0), bundles: Vec::new(), intrinsic: None };
    build.insert(InstData::new(Op::Call, Type::VOID, &[routine.into()]).with_extra(Extra::Call(Box::new(info))));
    build.jump(test);
    body.add_pair(cursor, next, call);
    body.build_from_origin(Position::End(done), origin).ret(None);
    body
}
