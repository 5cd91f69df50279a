//! Finds an existing value or a constant that can stand for an instruction. It builds nothing.

use passlens_ir::{Const, Inst, InstData, Op, Value};
use smallvec::SmallVec;

use super::fold::{bool_const, fold_inst};
use super::{Compare, Query};

impl Query<'_> {
    /// What can replace `inst`, which is never `inst` itself.
    pub fn simplify_inst(self, inst: Inst) -> Option<Value> {
        self.at(inst).simplify(&self.body[inst]).filter(|&value| value != inst.into())
    }

    /// The same for an instruction that need not stand in the body, though its operands must.
    pub fn simplify(self, data: &InstData) -> Option<Value> {
        let constants: Option<SmallVec<[Const; 4]>> =
            data.operands().iter().map(|operand| operand.as_const()).collect();
        if let Some(folded) = constants.and_then(|operands| fold_inst(self.module, data, &operands)) {
            return Some(folded.into());
        }
        match data.op {
            Op::ICmp => Some(self.ctx.splat(data.ty, bool_const(self.decide(Compare::of(data)?)?)).into()),
            _ => None,
        }
    }
}
