//! What the optimiser is told about ARM.

use passlens_ir::Type;
use passlens_opt::CostModel;

use crate::Arm;

impl CostModel for Arm {
    fn register_bits(&self) -> u32 {
        32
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
