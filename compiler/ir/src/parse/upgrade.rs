//! Gives the intrinsics that we know the name, signature and attributes that they have in LLVM 22.

use std::rc::Rc;

use super::calls::debug_kind;
use super::{Parser, Result};
use crate::intrinsic::settle_attributes;
use crate::{
    Attr, AttrSet, AttrValue, Attributes, Body, Diagnostic, Function, Global, GlobalId, GlobalKind, HashMap, Inst,
    InstData, Intrinsic, Module, Name, Op, Origin, Signature, TlsModel, Type, TypeData, Value,
};

/// Older beginnings of names, and what replaced them.
const RENAMED: &[(&str, &str)] = &[
    ("llvm.experimental.vector.reduce.v2.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.", "llvm.vector."),
    ("llvm.experimental.stepvector", "llvm.stepvector"),
    ("llvm.invariant.group.barrier", "llvm.launder.invariant.group"),
];

fn recognise(name: &str) -> Option<Intrinsic> {
    let renamed = RENAMED.iter().find_map(|(old, new)| Some(format!("{new}{}", name.strip_prefix(old)?)));
    Intrinsic::of_function(renamed.as_deref().unwrap_or(name).as_bytes())
}

/// How the arguments of an older form become today's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    None,
    /// The argument at the index becomes `align` on the given pointers.
    Alignment(usize, &'static [usize]),
    DropSize,
    /// Flags are added, as `false`, up to this many arguments.
    AddFlags(usize),
    /// A null pointer is added, of the type of the second argument.
    AddPointer,
}

fn change_for(intrinsic: Intrinsic, count: usize) -> Change {
    use Intrinsic::*;
    match (intrinsic, count) {
        (MemCpy | MemMove, 5) => Change::Alignment(3, &[0, 1]),
        (MemSet, 5) => Change::Alignment(3, &[0]),
        (MaskedLoad | MaskedGather, 4) => Change::Alignment(1, &[0]),
        (MaskedStore | MaskedScatter, 4) => Change::Alignment(2, &[1]),
        (LifetimeStart | LifetimeEnd, 2) => Change::DropSize,
        (Ctlz | Cttz, 1) => Change::AddFlags(2),
        (ObjectSize, 2 | 3) => Change::AddFlags(4),
        (VarAnnotation | PtrAnnotation, 4) => Change::AddPointer,
        _ => Change::None,
    }
}

impl Change {
    /// Applies to anything that there is one of for each argument.
    fn apply<T>(self, items: &mut Vec<T>, flag: impl FnMut() -> T, pointer: impl FnOnce(&T) -> T) {
        match self {
            Self::None => {}
            Self::Alignment(index, _) => _ = items.remove(index),
            Self::DropSize => _ = items.remove(0),
            Self::AddFlags(count) => items.resize_with(count, flag),
            Self::AddPointer => items.push(pointer(&items[1])),
        }
    }
}

fn upgraded_signature(intrinsic: Intrinsic, old: &Signature) -> Signature {
    let mut params = old.params.to_vec();
    change_for(intrinsic, params.len()).apply(&mut params, || Type::I1, |&ty| ty);
    Signature { params: params.into(), ..*old }
}

/// Finds or makes the declarations of intrinsics.
#[derive(Default)]
pub(super) struct Declarations(HashMap<(String, Type), GlobalId>);

impl Declarations {
    /// If the name is taken by another signature, the new declaration gets a suffix.
    fn get(&mut self, module: &Module, name: String, intrinsic: Intrinsic, ty: Type, origin: Origin) -> GlobalId {
        *self.0.entry((name, ty)).or_insert_with_key(|(name, _)| {
            if let Some(id) = module.find(name).filter(|&id| module[id].value_type == ty) {
                return id;
            }
            let signature = module.ctx.signature(ty).expect("a function's type");
            let count = signature.params.len();
            let attrs = intrinsic.attributes(count).unwrap_or_else(|| Attributes::empty(count));
            let mut function = Function { attrs, intrinsic: Some(intrinsic), ..Function::default() };
            if recognise(name) == Some(Intrinsic::Other) {
                settle_attributes(&module.ctx, name, signature, &mut function);
            }
            let mut global = Global::new(Name::Text(module.ctx.symbol(name)), ty, GlobalKind::Function(function));
            (global.address_space, global.origin) = (module.layout.program_space, origin);
            module.add_input_global(global)
        })
    }

    /// LLVM 22 leaves this unused declaration in place of a marker that took a size. We do too, so that it reads our
    /// output as the same module as the input.
    fn sized_lifetime_marker(&mut self, module: &Module, marker: Intrinsic, origin: Origin) {
        let ty = module.ctx.function_type(Type::VOID, &[Type::I64], false);
        self.get(module, format!("llvm.{}.i64", marker.name()), Intrinsic::Other, ty, origin);
    }

    fn known(&mut self, module: &Module, intrinsic: Intrinsic, signature: Signature, origin: Origin) -> GlobalId {
        let name = intrinsic.full_name(&module.ctx, signature.ret, &signature.params);
        self.get(module, name, intrinsic, module.ctx.intern_type(TypeData::Function(signature)), origin)
    }
}

impl Parser<'_> {
    pub(super) fn upgrade_intrinsics(&mut self) -> Result<()> {
        let mut declarations = Declarations::default();
        // All old declarations go first, since one can have the name that another needs.
        let replaced: Vec<_> =
            self.global_order.clone().into_iter().filter_map(|id| self.settle_declaration(id)).collect();
        for (intrinsic, signature, origin) in replaced {
            if intrinsic.is_lifetime_marker() && signature.params.len() == 2 {
                declarations.sized_lifetime_marker(&self.module, intrinsic, origin);
            } else {
                declarations.known(&self.module, intrinsic, signature, origin);
            }
        }
        self.upgrade_calls(declarations)?;
        self.assume_thread_locals();
        Ok(())
    }

    pub(super) fn upgrade_calls(&mut self, mut declarations: Declarations) -> Result<()> {
        for definition in self.definitions.values_mut() {
            for &inst in &definition.intrinsic_calls {
                if definition.body.contains(inst) {
                    upgrade_call(&self.module, &mut declarations, &mut definition.body, inst)?;
                }
            }
        }
        Ok(())
    }

    /// Removes a declaration that is out of date, and returns what must replace it.
    fn settle_declaration(&mut self, id: GlobalId) -> Option<(Intrinsic, Signature, Origin)> {
        self.module[id].function()?.intrinsic.filter(|_| !self.definitions.contains_key(&id))?;
        let name = self.module.name_of(id).into_owned();
        if name.strip_prefix("llvm.dbg.").and_then(debug_kind).is_some() {
            self.module.remove_global(id);
            return None;
        }
        let intrinsic = recognise(&name)?;
        let old = self.ctx.signature(self.module[id].value_type)?;
        if intrinsic == Intrinsic::Other {
            settle_attributes(self.ctx, &name, old, self.module.global_mut(id).function_mut()?);
            return None;
        }
        let new = upgraded_signature(intrinsic, old);
        if !intrinsic.accepts(self.ctx, &new) {
            // The verifier objects if it is called.
            self.module.global_mut(id).function_mut()?.intrinsic = Some(Intrinsic::Other);
            return None;
        }
        if new == *old && intrinsic.full_name(self.ctx, new.ret, &new.params) == name {
            self.module.global_mut(id).function_mut()?.attrs = intrinsic.attributes(new.params.len())?;
            return None;
        }
        self.module.remove_global(id);
        Some((intrinsic, if intrinsic.is_lifetime_marker() { old.clone() } else { new }, self.module[id].origin))
    }

    /// A missing global whose address is asked for by thread is thread-local.
    fn assume_thread_locals(&mut self) {
        let calls =
            self.definitions.values().flat_map(|found| found.intrinsic_calls.iter().map(|&inst| &found.body[inst]));
        let asked = calls.filter(|call| call.intrinsic() == Some(Intrinsic::ThreadLocalAddress));
        let missing =
            asked.filter_map(|call| self.ctx.as_global(*call.args().first()?)).filter(|&id| self.is_awaited(id));
        for id in missing.collect::<Vec<_>>() {
            self.module.global_mut(id).thread_local = Some(TlsModel::GeneralDynamic);
        }
    }
}

fn upgrade_call(module: &Module, declarations: &mut Declarations, body: &mut Body, inst: Inst) -> Result<()> {
    let ctx = &*Rc::clone(&body.ctx);
    let data = &body[inst];
    let (Some(call), Some(callee)) = (data.call(), data.callee().and_then(|callee| ctx.as_global(callee))) else {
        return Ok(());
    };
    if !module[callee].is_removed() {
        let intrinsic = module[callee].function().and_then(|function| function.intrinsic);
        body.inst_mut(inst).call_mut().into_iter().for_each(|call| call.intrinsic = intrinsic);
        return Ok(());
    }
    let name = module.name_of(callee);
    let fail = |message: String| Box::new(Diagnostic::error(message).at_origin(ctx, data.origin));
    let (Some(intrinsic), Some(old)) = (recognise(&name), ctx.signature(call.signature)) else { return Ok(()) };
    let mut new = data.clone();
    let id = if intrinsic == Intrinsic::Other {
        declarations.get(module, name.into_owned(), intrinsic, call.signature, data.origin)
    } else {
        let mut signature = upgraded_signature(intrinsic, old);
        let is_as_declared = module[callee].function().is_none() || module[callee].value_type == call.signature;
        let has_arguments = data.args().len() == old.params.len() || old.variadic;
        if !is_as_declared || !has_arguments || !intrinsic.accepts(ctx, &signature) {
            return Err(fail(format!("these are not the types that `@{name}` takes and returns")));
        }
        let change = change_for(intrinsic, old.params.len());
        if change == Change::DropSize {
            declarations.sized_lifetime_marker(module, intrinsic, data.origin);
            // Only a whole stack slot has a lifetime now.
            let Some(slot) = stack_slot(body, data.args()[1]) else {
                body.erase(inst);
                return Ok(());
            };
            new.operands[1] = slot.into();
            signature.params[0] = body[slot].ty;
        }
        upgrade_arguments(module, body, &mut new, change).map_err(fail)?;
        declarations.known(module, intrinsic, signature, data.origin)
    };
    new.operands.pop();
    new.operands.push(module.address_of(id).into());
    if let Some(call) = new.call_mut() {
        (call.signature, call.intrinsic) = (module[id].value_type, Some(intrinsic));
    }
    body.rewrite(inst, new);
    Ok(())
}

/// The `alloca` that `pointer` is, but for casts and zero offsets.
fn stack_slot(body: &Body, mut pointer: Value) -> Option<Inst> {
    for _ in 0..super::MAX_NESTING {
        let data = body.def(pointer)?;
        match data.op {
            Op::Alloca => return pointer.as_inst(),
            Op::BitCast | Op::AddrSpaceCast => {}
            Op::GetElementPtr if data.operands()[1..].iter().all(|&index| body.ctx.is_zero(index)) => {}
            _ => return None,
        }
        pointer = data.operand(0);
    }
    None
}

fn upgrade_arguments(
    module: &Module,
    body: &Body,
    data: &mut InstData,
    change: Change,
) -> std::result::Result<(), String> {
    let ctx = &module.ctx;
    let mut args = data.args().to_vec();
    let count = args.len();
    let result = data.ty;
    let Some(call) = data.call_mut().filter(|_| change != Change::None) else { return Ok(()) };
    let is_masked = matches!(change, Change::Alignment(1 | 2, _));
    if is_masked || !matches!(change, Change::Alignment(..)) {
        call.attrs = Attributes::empty(count);
    }
    if let Change::Alignment(index, pointers) = change {
        let bytes = match ctx.as_int(args[index]).and_then(|int| int.to_u64()) {
            Some(0) if is_masked => {
                let accessed = if result == Type::VOID { body.type_of(args[0]) } else { result };
                module.layout.abi_align(ctx.scalar_type(accessed)).bytes()
            }
            Some(bytes) if bytes == 0 || bytes.is_power_of_two() => bytes,
            _ => return Err("the alignment argument must be a constant power of two".into()),
        };
        for &pointer in pointers.iter().filter(|_| bytes != 0) {
            call.attrs.params[pointer].set(Attr::Align, AttrValue::Int(bytes));
        }
    }
    change.apply(&mut call.attrs.params, AttrSet::default, |_| AttrSet::default());
    change.apply(&mut args, || Value::FALSE, |&text| ctx.zero(body.type_of(text)).into());
    data.operands = args.into_iter().chain(data.operands[count..].iter().copied()).collect();
    if !is_masked {
        data.flags &= crate::Flags::FAST;
        data.metadata = crate::Attachments::default();
    }
    Ok(())
}
