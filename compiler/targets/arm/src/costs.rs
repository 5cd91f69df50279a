//! What the optimiser is told about ARM.

use passlens_ir::Type;
use passlens_opt::{Cost, CostModel, Element, Shape, VectorUnit, Work};

use crate::Arm;

impl CostModel for Arm {
    fn register_bits(&self) -> u32 {
        32
    }

    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        (self.features.mve && self.may_vectorize).then_some(self)
    }

    fn wider_cpu(&self) -> Option<&'static str> {
        (self.features.is_m_profile && !self.features.mve_float && self.may_vectorize).then_some("cortex-m55")
    }

    /// Only integer accesses take an index, and then no offset.
    fn is_legal_address(&self, ty: Type, _: u32, offset: i64, scale: i64) -> bool {
        let is_word = [Type::I1, Type::I8, Type::I16, Type::I32, Type::PTR].contains(&ty);
        match scale {
            0 if is_word => (-255..=4095).contains(&offset),
            0 => offset % 4 == 0 && offset.abs() <= 508,
            _ => is_word && offset == 0 && matches!(scale, 1 | 2 | 4 | 8),
        }
    }
}

impl VectorUnit for Arm {
    fn register_bits(&self) -> u32 {
        128
    }

    fn register_count(&self) -> u32 {
        8
    }

    fn max_interleave(&self) -> u32 {
        1
    }

    fn cost(&self, work: &Work) -> Cost {
        self.costs.cost(self, work)
    }

    fn has(&self, work: &Work) -> bool {
        self.costs.is_whole(self, work)
    }

    fn predicates_tails(&self) -> bool {
        true
    }

    /// `vaddv` and `vmlav` give 32 bits. The long forms give 64, from words or from products of halfwords.
    fn accumulates(&self, from: Shape, bits: u32, multiplies: bool) -> bool {
        let Element::Int(lane @ (8 | 16 | 32)) = from.element else { return false };
        from.bits() <= 128 && (bits <= 32 || bits == 64 && (lane == 32 || lane == 16 && multiplies))
    }

    /// MVE flushes subnormals, whatever the status register says.
    fn has_exact_floats(&self) -> bool {
        false
    }
}
