//! What a function's attributes forbid, whichever rule asks for it.

use passlens_ir::{Attr, Flags, FloatKind, InstData, Intrinsic, Op, Value};

use super::Plan;
use crate::analysis::float_class::is_float_arithmetic;
use crate::analysis::library;

impl Plan<'_> {
    /// Whether the function lets `result`, and what was planned for it, replace the root.
    pub(super) fn suits_function(&self, result: Value) -> bool {
        let is_strict = |data: &InstData| is_float_arithmetic(data) && self.q.module.call_has(data, Attr::StrictFp);
        if is_strict(self.root) {
            return false;
        }
        self.steps.planned.iter().all(|planned| self.may_add(&planned.data)) && self.flushes_alike(result)
    }

    /// Some intrinsics become calls of the C library.
    fn may_add(&self, data: &InstData) -> bool {
        let Some(intrinsic) = data.intrinsic().filter(|&new| self.root.intrinsic() != Some(new)) else { return true };
        let suffix = match (intrinsic, self.q.ctx.scalar_float_kind(data.ty)) {
            (Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet, _) => "",
            _ if !(Intrinsic::Sin..=Intrinsic::ModF).contains(&intrinsic) => return true,
            (_, Some(FloatKind::Double)) => "",
            (_, Some(kind)) if kind.bits() > 64 => "l",
            _ => "f",
        };
        library::is_available(self.q.module, self.q.function, &format!("{}{suffix}", intrinsic.name()))
    }

    /// Identities speak of IEEE arithmetic. Where subnormals count as zero, `x * 1.0` is not `x`: so arithmetic must
    /// stay arithmetic on the same type, or become a constant, unless it may be reassociated.
    fn flushes_alike(&self, result: Value) -> bool {
        let (q, root) = (self.q, self.root);
        let moves_bits = matches!(root.op, Op::Select | Op::FNeg) || root.intrinsic().is_some_and(Intrinsic::is_pure);
        let passes_arithmetic_on = moves_bits
            && q.ctx.scalar_float_kind(root.ty).is_some()
            && q.body.def(root.operand(0)).is_some_and(is_float_arithmetic);
        let is_concerned = is_float_arithmetic(root) || passes_arithmetic_on;
        if !is_concerned || result.is_const() || root.flags.contains(Flags::REASSOC) || !q.flushes_subnormals() {
            return true;
        }
        let Some(index) = self.steps.index_of(result) else {
            return q.point.is_some_and(|point| result == point.into());
        };
        let new = &self.steps.planned[index].data;
        is_float_arithmetic(new) && self.ty(new.operand(0)) == self.ty(root.operand(0))
    }
}
