//! Recognises and makes the calls that coroutines are written with.

use passlens_ir::{
    Align, Attr, AttrSet, AttrValue, Attributes, Body, Builder, CallConv, CallInfo, Extra, Flags, Function, Global,
    GlobalId, GlobalKind, Inst, InstData, Linkage, MemoryEffects, MemoryKind, ModRef, Module, Name, Op, Type, Value,
    Variable,
};

pub const PREFIX: &str = "llvm.coro.";

passlens_ir::keywords! {
    pub enum Coro {
        Id = "id", Alloc = "alloc", Begin = "begin", Free = "free", Size = "size", Align = "align", Frame = "frame",
        Save = "save", Suspend = "suspend", End = "end", IsInRamp = "is_in_ramp",
        AwaitVoid = "await.suspend.void", AwaitBool = "await.suspend.bool", AwaitHandle = "await.suspend.handle",
        Resume = "resume", Destroy = "destroy", Done = "done", Promise = "promise", Noop = "noop",
        PartAddress = "subfn.addr",
        /// It belongs to another ABI, or is not called as it is defined.
        Unknown = "",
    }
}

passlens_ir::keywords! {
    /// The functions that go on from a suspend, in the order in which frames and tables list them.
    pub enum Part {
        Resume = "resume",
        Destroy = "destroy",
        /// Destroys a frame that was not allocated, and stands in the frame in place of `Destroy`.
        Cleanup = "cleanup",
    }
}

/// The argument of `coro.id` that names the table of the parts, once there are any.
pub const PARTS_ARGUMENT: usize = 3;

/// The calls of coroutine intrinsics, in order.
pub fn all(module: &Module, body: &Body) -> Vec<(Inst, Coro)> {
    body.all_insts().filter_map(|inst| Some((inst, kind(module, body, inst)?))).collect()
}

pub fn kind(module: &Module, body: &Body, inst: Inst) -> Option<Coro> {
    body[inst].intrinsic()?;
    let name = module.name_of(module.direct_callee(&body[inst])?);
    let name = name.strip_prefix(PREFIX)?;
    let base = name.strip_suffix(".i32").or(name.strip_suffix(".i64")).unwrap_or(name);
    Some(Coro::from_name(base).filter(|&kind| is_well_formed(body, inst, kind)).unwrap_or(Coro::Unknown))
}

fn is_well_formed(body: &Body, inst: Inst, kind: Coro) -> bool {
    const PTR: Type = Type::PTR;
    const TOKEN: Type = Type::TOKEN;
    let call = &body[inst];
    let types: Vec<Type> = call.args().iter().map(|&arg| body.type_of(arg)).collect();
    let number = |index: usize| body.ctx.as_int(call.operand(index)).map(|number| number.low_u64());
    let fits = match (kind, call.ty, &types[..]) {
        (Coro::Id, TOKEN, [Type::I32, PTR, PTR, PTR]) => number(0).is_some(),
        (Coro::Suspend, Type::I8, [TOKEN, Type::I1]) => number(1).is_some(),
        // Before LLVM 22 its result said whether it ran in a part, and before 18 it took no token.
        (Coro::End, Type::VOID | Type::I1, [PTR, Type::I1] | [PTR, Type::I1, TOKEN]) => number(1).is_some(),
        (Coro::Promise, PTR, [PTR, Type::I32, Type::I1]) => number(1).and(number(2)).is_some(),
        (Coro::PartAddress, PTR, [PTR, Type::I8]) => number(1).is_some_and(|part| part <= Part::Destroy as u64),
        (Coro::Alloc, Type::I1, [TOKEN])
        | (Coro::Begin | Coro::Free, PTR, [TOKEN, PTR])
        | (Coro::Size | Coro::Align, Type::I32 | Type::I64, [])
        | (Coro::Frame | Coro::Noop, PTR, [])
        | (Coro::Save, TOKEN, [PTR])
        | (Coro::IsInRamp, Type::I1, [])
        | (Coro::AwaitVoid | Coro::AwaitHandle, Type::VOID, [PTR, PTR, PTR])
        | (Coro::AwaitBool, Type::I1, [PTR, PTR, PTR])
        | (Coro::Resume | Coro::Destroy, Type::VOID, [PTR])
        | (Coro::Done, Type::I1, [PTR]) => true,
        _ => false,
    };
    let runs_code = (Coro::AwaitVoid..=Coro::Destroy).contains(&kind);
    let is_plain = call.bundles().next().is_none() && !call.flags.contains(Flags::MUST_TAIL);
    fits && is_plain && (call.op == Op::Call || call.op == Op::Invoke && runs_code)
}

/// Whether a `coro.id` is that of a coroutine that has been split.
pub fn has_parts(body: &Body, id: Inst) -> bool {
    !body.ctx.is_zero(body[id].operand(PARTS_ARGUMENT))
}

/// Answers the calls that take a `coro.id`, for a frame that is in `slot` or else allocated.
pub fn place_frame(module: &Module, body: &mut Body, id: Inst, slot: Option<Value>) {
    for user in body.users(id).collect::<Vec<_>>() {
        let answer = match (kind(module, body, user), slot) {
            (Some(Coro::Alloc), None) => Value::TRUE,
            (Some(Coro::Alloc), Some(_)) => Value::FALSE,
            (Some(Coro::Begin | Coro::Free), None) => body[user].operand(1),
            (Some(Coro::Begin), Some(slot)) => slot,
            (Some(Coro::Free), Some(_)) => null(module),
            _ => continue,
        };
        body.replace(user, answer);
    }
    if body.is_unused(id) {
        body.erase(id);
    }
}

pub fn null(module: &Module) -> Value {
    module.ctx.zero(Type::PTR).into()
}

pub fn pointer_size(module: &Module) -> u64 {
    module.layout.alloc_size(Type::PTR)
}

pub fn pointer_align(module: &Module) -> Align {
    module.layout.abi_align(Type::PTR)
}

pub fn promise_offset(module: &Module, align: Align) -> u64 {
    align.round_up(2 * pointer_size(module))
}

pub fn offset(module: &Module, bytes: i64) -> Value {
    module.ctx.int(module.layout.index_type(Type::PTR), bytes).into()
}

/// Where a frame holds the address of a part.
pub fn part_field(b: &mut Builder, module: &Module, frame: Value, part: Part) -> Value {
    let bytes = if part == Part::Resume { 0 } else { pointer_size(module) };
    b.ptr_add(Flags::INBOUNDS, frame, offset(module, bytes as i64))
}

pub fn load_part(b: &mut Builder, module: &Module, frame: Value, part: Part) -> Value {
    let field = part_field(b, module, frame, part);
    b.load(Type::PTR, field, pointer_align(module)).into()
}

/// The same as [`load_part`], in the form that `coro-elide` recognises.
pub fn ask_for_part(b: &mut Builder, module: &Module, frame: Value, part: Part) -> Value {
    let mut attrs = Attributes::empty(2);
    attrs.function = AttrSet::of(&[Attr::NoUnwind, Attr::WillReturn, Attr::NoCallback, Attr::NoFree, Attr::NoSync]);
    attrs.function.set(Attr::Memory, AttrValue::Memory(MemoryEffects::only(MemoryKind::Argument, ModRef::READ)));
    let signature = module.ctx.function_type(Type::PTR, &[Type::PTR, Type::I8], false);
    match module.declare_function(&format!("{PREFIX}{}", Coro::PartAddress.name()), signature, attrs) {
        Some(callee) => b.call(module, callee, &[frame, module.ctx.int(Type::I8, part as i64).into()]).into(),
        None => load_part(b, module, frame, part),
    }
}

/// The part that a `coro.subfn.addr` asks for.
pub fn part_asked_for(body: &Body, call: Inst) -> Part {
    if body.ctx.is_zero(body[call].operand(1)) { Part::Resume } else { Part::Destroy }
}

/// A call whose arguments are all pointers.
pub fn call_of(module: &Module, callee: Value, conv: CallConv, result: Type, args: &[Value]) -> InstData {
    let signature = module.ctx.function_type(result, &vec![Type::PTR; args.len()], false);
    let info = CallInfo { signature, conv, attrs: Attributes::empty(args.len()), bundles: Vec::new(), intrinsic: None };
    InstData::new(Op::Call, result, &[args, &[callee]].concat()).with_extra(Extra::Call(Box::new(info)))
}

/// Makes `call` in the place of a call or an `invoke`, and with what that promises of its callee.
pub fn redirect(body: &mut Body, inst: Inst, call: InstData) {
    let mut call = call.with_blocks(body[inst].blocks());
    call.op = body[inst].op;
    if let Some((new, old)) = call.call_mut().zip(body[inst].call()) {
        new.attrs.function = old.attrs.function.clone();
    }
    body.rewrite(inst, call);
}

/// `name`, with a number if a global has that already.
pub fn free_name(module: &Module, name: &str) -> Name {
    let numbered = (2..).map(|number| format!("{name}{number}"));
    let free = std::iter::once(name.to_owned()).chain(numbered).find(|name| module.find(name).is_none());
    Name::Text(module.ctx.symbol(free.unwrap_or_default()))
}

/// Adds a local function with the signature of a part. It has no body yet, so a replay gives it the same id.
pub fn add_part(module: &Module, name: &str) -> GlobalId {
    let function = Function { conv: CallConv::FAST, attrs: Attributes::empty(1), ..Function::default() };
    let signature = module.ctx.function_type(Type::VOID, &[Type::PTR], false);
    let mut global = Global::new(free_name(module, name), signature, GlobalKind::Function(function));
    global.linkage = Linkage::Internal;
    module.add_global(global)
}

/// Adds a private constant that holds the addresses of these functions.
pub fn add_table(module: &Module, name: &str, parts: &[GlobalId]) -> Value {
    let ty = module.ctx.array_type(Type::PTR, parts.len() as u64);
    let init = module.ctx.aggregate(ty, parts.iter().map(|&part| module.address_of(part)).collect());
    let variable = Variable { constant: true, init: Some(init), ..Variable::default() };
    let mut global = Global::new(free_name(module, name), ty, GlobalKind::Variable(variable));
    global.linkage = Linkage::Private;
    global.align = Some(pointer_align(module));
    module.address_of(module.add_global(global)).into()
}
