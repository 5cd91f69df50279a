//! What the optimiser is told about AArch64.

use passlens_ir::Type;
use passlens_opt::{CostModel, VectorUnit};

use crate::AArch64;
use crate::catalogue::NEON;
use crate::immediates::reaches;

impl CostModel for AArch64 {
    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        (self.features.has(NEON) && self.may_vectorize).then_some(self)
    }

    /// An index may be scaled only by the size of the access, and leaves no room for an offset.
    fn is_legal_address(&self, ty: Type, _: u32, offset: i64, scale: i64) -> bool {
        let bytes = match ty {
            Type::I1 | Type::I8 => 1,
            Type::I16 | Type::HALF => 2,
            Type::I32 | Type::FLOAT => 4,
            Type::I64 | Type::PTR | Type::DOUBLE => 8,
            _ => 16,
        };
        if scale == 0 { reaches(offset, bytes) } else { offset == 0 && (scale == 1 || scale == bytes.into()) }
    }

    fn steps_pointer(&self, _: Type, step: i64) -> bool {
        (-256..256).contains(&step)
    }
}
