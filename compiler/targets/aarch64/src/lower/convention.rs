//! Where arguments and results go.

use passlens_codegen::dag::{Assignment, Builder, IntrinsicCall, Location, Part, Signature, Values};

use crate::AArch64;

impl AArch64 {
    pub(super) fn place_arguments(&self, signature: &Signature, parts: &[Part]) -> Result<Assignment, String> {
        let mut free = [signature.convention.floats.iter(), signature.convention.integers.iter()];
        let mut assignment = Assignment::default();
        for part in parts {
            let reg = free[usize::from(part.ty.is_scalar_int())].next().ok_or("there are too many arguments")?;
            assignment.locations.push(Location::Reg(reg.with_bytes(part.ty.bytes() as u8)));
        }
        Ok(assignment)
    }

    pub(super) fn frame_intrinsic(&self, _: &Builder, _: &IntrinsicCall) -> Option<Values> {
        None
    }
}
