//! Changes the parameters and the result of a local function, and of every call of it.

use passlens_ir::{
    Attr, AttrSet, Attributes, Body, CallConv, Flags, GlobalId, Inst, InstData, Module, Name, Op, Position, Symbol,
    Type, Value,
};

use crate::analysis::call_graph::{GlobalUses, Mention};
use crate::analysis::summary::is_open;
use crate::{Parameter, Settings};

/// In instructions as a front end writes them. A smaller function is usually inlined.
const LIKELY_TO_STAY: usize = 150;

/// The functions whose signatures concern nobody outside, each with all its calls.
pub fn changeable(module: &Module, settings: &Settings) -> Vec<(GlobalId, Vec<Mention>)> {
    let locals: Vec<GlobalId> = module.definitions().filter(|&id| module[id].linkage.is_local()).collect();
    let is_noinline = |id| module.function(id).attrs.function.has(Attr::NoInline);
    let calls_itself = |id| module.body(id).outline().references.iter().any(|reference| reference.global == id);
    let all_count = !settings.has(Parameter::NotInlined);
    let mut found = Vec::new();
    let mut uses = None;
    for id in locals {
        let stays = all_count || is_noinline(id) || calls_itself(id);
        if (stays || module.body(id).size() >= LIKELY_TO_STAY)
            && let Some(calls) = uses.get_or_insert_with(|| GlobalUses::new(module)).all_calls(module, id)
            && calls.len() > usize::from(!stays)
            && is_ordinary(module, id, calls)
        {
            found.push((id, calls.to_vec()));
        }
    }
    found
}

fn is_ordinary(module: &Module, id: GlobalId, calls: &[Mention]) -> bool {
    let function = module.function(id);
    let is_placed = |param: &AttrSet| {
        [Attr::InAlloca, Attr::Preallocated, Attr::SwiftError, Attr::Nest].into_iter().any(|attr| param.has(attr))
    };
    let is_plain_call = |call: &Mention| {
        let data = &module.body(call.function)[call.inst];
        is_open(module, call.function)
            && !data.flags.contains(Flags::MUST_TAIL)
            && data.op != Op::CallBr
            && data.bundles().next().is_none()
            && data.call().is_some_and(|info| info.conv == function.conv && !info.attrs.function.has(Attr::AllocSize))
    };
    is_open(module, id)
        && [CallConv::C, CallConv::FAST, CallConv::COLD, CallConv::ARM_AAPCS, CallConv::ARM_AAPCS_VFP]
            .contains(&function.conv)
        && module.ctx.signature(module[id].value_type).is_some_and(|signature| !signature.variadic)
        && ![Attr::AllocSize, Attr::AllocKind].into_iter().any(|attr| function.attrs.function.has(attr))
        && !function.attrs.params.iter().any(is_placed)
        && calls.iter().all(is_plain_call)
}

/// A `musttail` call needs its caller's signature to stay like its callee's. This reads the whole body, so ask it last.
pub fn is_tied_by_a_call(module: &Module, id: GlobalId) -> bool {
    let body = module.body(id);
    body.all_insts().any(|inst| body[inst].flags.contains(Flags::MUST_TAIL))
}

/// Keeps the parameters that `order` lists, and the result if `keeps_result`. The rest become poison where they are used.
///
/// The body may have got more parameters than its type says: `added` gives the argument for one of those at a call.
#[inline(never)]
pub fn change(
    module: &mut Module,
    (id, calls): (GlobalId, &[Mention]),
    order: &[usize],
    keeps_result: bool,
    added: &dyn Fn(&mut Body, Inst, usize) -> Value,
) {
    let ctx = module.ctx.clone();
    let types: Vec<Type> = order.iter().map(|&index| module.body(id).params()[index].ty).collect();
    let old_result = ctx.signature(module[id].value_type).map(|signature| signature.ret);
    let result = old_result.filter(|_| keeps_result).unwrap_or(Type::VOID);
    let signature = ctx.function_type(result, &types, false);
    let adapt = |attrs: &mut Attributes| {
        attrs.params = order.iter().map(|&index| attrs.param(index).clone()).collect();
        if !keeps_result {
            attrs.ret = AttrSet::default();
            attrs.params.iter_mut().for_each(|param| param.remove(Attr::Returned));
        }
    };
    for call in calls {
        module.edit_body(call.function, |body, _| {
            let old = body[call.inst].clone();
            let argument =
                |&index: &usize| old.args().get(index).copied().unwrap_or_else(|| added(body, call.inst, index));
            let operands: Vec<Value> = order.iter().map(argument).chain(old.callee()).collect();
            let mut new = old.with_operands(&operands);
            new.ty = result;
            if let Some(info) = new.call_mut() {
                info.signature = signature;
                adapt(&mut info.attrs);
            }
            new.metadata.retain(|kind, _| keeps_result || [Symbol::DBG, Symbol::PROF].contains(&kind));
            if keeps_result {
                return body.rewrite(call.inst, new);
            }
            // Debug records may name the result, so it has to end as an erased instruction does.
            new.name = Name::None;
            body.insert(Position::Before(call.inst), new);
            body.erase(call.inst);
        });
    }
    module.edit_body(id, |body, _| {
        body.rearrange_params(order);
        let returns: Vec<_> = body.blocks().map(|block| body.terminator(block)).collect();
        for ret in returns {
            if body[ret].op == Op::Ret && !keeps_result {
                body.rewrite(ret, InstData::new(Op::Ret, Type::VOID, &[]));
            }
        }
    });
    let global = module.global_mut(id);
    global.value_type = signature;
    global.function_mut().into_iter().for_each(|function| adapt(&mut function.attrs));
}
