//! What a call may do to a location.

use passlens_ir::{Attr, Body, Flags, Inst, InstData, Intrinsic, MemoryEffects, MemoryKind, ModRef, Op};

use super::{Alias, AliasAnalysis, Location, Region, Tags, masked_address, underlying_object};
use crate::analysis::effects::memory_access;

impl AliasAnalysis<'_> {
    /// Whether `writer` may change anything that the call `reader` reads.
    pub fn may_affect_call(&self, body: &Body, writer: Inst, reader: Inst) -> bool {
        let module = self.module;
        let call = &body[reader];
        if body[writer].op == Op::Store && body[writer].is_simple_access() {
            let written = Location::of(module, body, &body[writer]).expect("a store");
            return self.mod_ref(body, reader, &written).contains(ModRef::READ);
        }
        if !memory_access(module, &body[writer]).contains(ModRef::WRITE) || only_pretends_to_write(&body[writer]) {
            return false;
        }
        !self.call_memory(call).with(MemoryKind::Argument, ModRef::empty()).overall().is_empty()
            || self.pointer_arguments(body, call).any(|index| {
                self.mod_ref(body, writer, &Location::of_argument(module, body, call, index)).contains(ModRef::WRITE)
            })
    }

    /// The attributes of a gather or scatter cannot say that it keeps to a vector of pointers.
    fn call_memory(&self, call: &InstData) -> MemoryEffects {
        let memory = self.module.call_memory(call);
        let is_masked = masked_address(call).is_some() && call.bundles().next().is_none();
        if is_masked { MemoryEffects::only(MemoryKind::Argument, memory.overall()) } else { memory }
    }

    fn pointer_arguments<'b>(&'b self, body: &'b Body, call: &'b InstData) -> impl Iterator<Item = usize> {
        let ctx = &body.ctx;
        let accessed = masked_address(call).map_or(0..call.args().len(), |index| index..index + 1);
        accessed.filter(move |&index| ctx.is_ptr(ctx.scalar_type(body.type_of(call.operand(index)))))
    }

    pub(super) fn call_mod_ref(&self, body: &Body, inst: Inst, region: &Region) -> ModRef {
        let module = self.module;
        let call = &body[inst];
        if module.call_has(call, Attr::ReturnsTwice) || call.intrinsic() == Some(Intrinsic::StackRestore) {
            return ModRef::all();
        }
        if self.tags_exclude(Tags::of(call), region.tags) && !self.meets_other_threads(call) {
            return ModRef::empty();
        }
        let memory = self.call_memory(call);
        let object = body.def(underlying_object(module, body, region.address.base));
        let on_stack = object.is_some_and(|object| object.op == Op::Alloca);
        let out_of_reach = on_stack && call.flags.intersects(Flags::TAIL | Flags::MUST_TAIL);
        let mut effect = memory.on(MemoryKind::Other);
        if !on_stack {
            effect |= memory.on(MemoryKind::Errno);
        }
        if !effect.is_empty() && (out_of_reach || self.is_hidden_at(body, region, inst)) {
            effect = ModRef::empty();
        }
        for index in self.pointer_arguments(body, call) {
            if effect.is_all() {
                break;
            }
            let has = |attr| module.call_param_attr(call, index, attr).is_some();
            let through = match memory.on(MemoryKind::Argument) {
                _ if has(Attr::ByVal) => ModRef::READ,
                _ if has(Attr::ReadNone) || out_of_reach => ModRef::empty(),
                access if has(Attr::ReadOnly) || only_pretends_to_write(call) => access & ModRef::READ,
                access if has(Attr::WriteOnly) => access & ModRef::WRITE,
                access => access,
            };
            let argument = || Location::of_argument(module, body, call, index).region(module, body);
            if !effect.contains(through) && self.region_alias(body, &argument(), region) != Alias::No {
                effect |= through;
            }
        }
        effect
    }
}

/// A hint that is declared to write memory only so that it keeps its place.
pub fn only_pretends_to_write(inst: &InstData) -> bool {
    use Intrinsic::*;
    matches!(inst.intrinsic(), Some(Assume | NoAliasScopeDecl | SideEffect | InvariantStart | LaunderInvariantGroup))
}
