//! What a call promises, by itself or through its callee. Other instructions promise nothing.

use crate::{
    Attr, AttrValue, Attributes, ConstData, GlobalId, InstData, Intrinsic, MemoryEffects, MemoryKind, ModRef, Module,
    Reference, Value,
};

impl Module {
    /// The function that is called directly, and with its own signature.
    pub fn direct_callee(&self, call: &InstData) -> Option<GlobalId> {
        let id = self.ctx.as_global(call.callee()?)?;
        (self[id].function().is_some() && self[id].value_type == call.call()?.signature).then_some(id)
    }

    /// The same as [`Self::direct_callee`] of the instruction that makes the reference, if this is its callee.
    pub fn is_direct_call(&self, reference: &Reference) -> bool {
        let global = &self[reference.global];
        reference.called_as == Some(global.value_type) && global.function().is_some()
    }

    fn call_attributes<'a>(&'a self, call: &'a InstData) -> impl Iterator<Item = &'a Attributes> {
        let callee = self.direct_callee(call).map(|id| &self.function(id).attrs);
        call.call().map(|info| &info.attrs).into_iter().chain(callee)
    }

    pub fn call_has(&self, call: &InstData, attr: Attr) -> bool {
        let by_callee = || self.direct_callee(call).is_some_and(|id| self.function(id).attrs.function.has(attr));
        call.call().is_some_and(|info| info.attrs.function.has(attr) || by_callee())
    }

    pub fn call_ret_attr<'a>(&'a self, call: &'a InstData, attr: Attr) -> Option<&'a AttrValue> {
        self.call_attributes(call).find_map(|attrs| attrs.ret.get(attr))
    }

    pub fn call_param_attr<'a>(&'a self, call: &'a InstData, index: usize, attr: Attr) -> Option<&'a AttrValue> {
        self.call_attributes(call).find_map(|attrs| attrs.param(index).get(attr))
    }

    pub fn call_memory(&self, call: &InstData) -> MemoryEffects {
        // Bundles and assembly with side effects act beyond what the attributes say.
        let asm = call.callee().and_then(|callee: Value| self.ctx.as_const_data(callee));
        if call.bundles().next().is_some() && call.intrinsic() != Some(Intrinsic::Assume)
            || matches!(asm, Some(ConstData::InlineAsm(asm)) if asm.side_effects)
        {
            return MemoryEffects::UNKNOWN;
        }
        let Some(info) = call.call() else { return MemoryEffects::UNKNOWN };
        let callee = self.direct_callee(call).map(|id| self.function(id).attrs.function.memory());
        let memory = match (callee, info.intrinsic) {
            (Some(of_intrinsic), Some(_)) => of_intrinsic,
            _ => info.attrs.function.memory().intersection(callee.unwrap_or(MemoryEffects::UNKNOWN)),
        };
        // The rounding mode and the exception flags count as memory that the program cannot name.
        let may_use_floats = |intrinsic: Intrinsic| intrinsic == Intrinsic::Other || intrinsic.computes_with_floats();
        if info.attrs.function.has(Attr::StrictFp) && info.intrinsic.is_none_or(may_use_floats) {
            return memory.with(MemoryKind::Inaccessible, ModRef::all());
        }
        memory
    }
}
