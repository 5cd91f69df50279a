//! Where objects end, so that what was written to them is of no more use.

use std::cell::RefCell;

use passlens_ir::{Attr, Body, HashMap, HashSet, Inst, Intrinsic, Op, Value};

use crate::analysis::alias::{AliasAnalysis, freed_pointer, is_function_local, may_escape};
use crate::analysis::memory_ssa::Walker;

#[derive(Default)]
pub struct Endings {
    /// The pointer that a call frees, or whose lifetime it ends.
    ended_by: HashMap<Inst, Value>,
    ended: HashSet<Value>,
    escapes: RefCell<HashMap<Value, bool>>,
}

impl Endings {
    pub fn new(body: &Body, memory: &Walker) -> Self {
        let mut endings = Self::default();
        let accesses = memory.ssa.dominators.preorder().iter().flat_map(|&block| memory.ssa.accesses(body, block));
        for call in accesses.filter(|&inst| body[inst].op.is_call()) {
            let pointer = match body[call].intrinsic() {
                Some(Intrinsic::LifetimeEnd) => Some(body[call].operand(0)),
                Some(_) => None,
                None => freed_pointer(memory.aliases.module, memory.aliases.function, &body[call]),
            };
            endings.ended_by.extend(pointer.map(|pointer| (call, pointer)));
            endings.ended.extend(pointer);
        }
        endings
    }

    pub fn ended_by(&self, call: Inst) -> Option<Value> {
        self.ended_by.get(&call).copied()
    }

    pub fn is_ended_somewhere(&self, pointer: Value) -> bool {
        self.ended.contains(&pointer)
    }

    /// For an object that may no longer escape.
    pub fn reconsider(&mut self, object: Value) {
        self.escapes.get_mut().remove(&object);
    }

    /// Whether the caller cannot read the object once the function has left in the way that `promise` is about.
    pub fn dies_on_exit(&self, body: &Body, aliases: &AliasAnalysis, object: Value, promise: Attr) -> bool {
        let (module, function) = (aliases.module, aliases.function);
        let escapes = || *self.escapes.borrow_mut().entry(object).or_insert_with(|| may_escape(module, body, object));
        match object {
            Value::Arg(index) => {
                [Attr::ByVal, promise].iter().any(|&attr| function.attrs.param(index as usize).has(attr))
            }
            _ if body.def_if(object, Op::Alloca).is_some() => true,
            _ => is_function_local(module, function, body, object) && !escapes(),
        }
    }
}
