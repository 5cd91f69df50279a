//! Computes in narrower lanes where only the low bits of a result are wanted.

use passlens_ir::{Inst, InstData, Intrinsic, Op, Type};

use super::bundle::Bundle;
use super::tree::{NodeId, Tree};

impl Tree<'_> {
    /// The narrowest type in which a bundle's operation gives the right low bits, as many as `wanted` has.
    pub fn working_type(&self, bundle: &Bundle, wanted: Type) -> Type {
        let (ctx, model) = (&self.body.ctx, &self.body[bundle.model]);
        let (Some(low), Some(whole), true) = (ctx.int_bits(wanted), ctx.int_bits(model.ty), wanted != model.ty) else {
            return wanted;
        };
        let ops = [Some(model.op), bundle.alternate.as_ref().map(|&(op, _)| op)];
        let needed = ops.into_iter().flatten().map(|op| self.needed_bits(bundle, op, low, whole)).fold(low, u32::max);
        if needed == low { wanted } else { ctx.int_type(needed.next_power_of_two().max(8).min(whole)) }
    }

    fn needed_bits(&self, bundle: &Bundle, op: Op, low: u32, whole: u32) -> u32 {
        let q = self.query();
        let most =
            |index: usize, bits: &dyn Fn(_) -> u32| bundle.rows.iter().map(|row| bits(row[index])).fold(0, u32::max);
        let unsigned = |index| most(index, &|value| whole - q.known_bits(value).leading_zeros());
        let signed = |index| most(index, &|value| whole + 1 - q.sign_bits(value));
        let amount = || most(1, &|value| q.known_bits(value).umax().below(whole).unwrap_or(whole));
        let shifted_down = |held: u32| held.min(low + amount()).max(amount() + 1);
        match (op, self.body[bundle.model].intrinsic()) {
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select, _) => low,
            (Op::Trunc | Op::ZExt | Op::SExt, _) => low,
            (Op::Shl, _) => amount() + 1,
            (Op::LShr, _) => shifted_down(unsigned(0)),
            (Op::AShr, _) => shifted_down(signed(0)),
            (Op::UDiv | Op::URem, _) | (_, Some(Intrinsic::UMin | Intrinsic::UMax)) => unsigned(0).max(unsigned(1)),
            (_, Some(Intrinsic::SMin | Intrinsic::SMax)) => signed(0).max(signed(1)),
            (_, Some(Intrinsic::Abs)) => signed(0),
            _ => whole,
        }
    }

    /// Truncates a vector or a scalar, unless its lanes have the type already.
    pub fn resized(&mut self, node: NodeId, element: Type, earliest: Inst) -> NodeId {
        let ty = self.body.ctx.with_scalar(self.ty(node), element);
        if ty == self.ty(node) { node } else { self.add(InstData::new(Op::Trunc, ty, &[]), &[node], earliest) }
    }
}
