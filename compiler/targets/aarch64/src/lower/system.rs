//! The intrinsics for barriers, hints, system registers and checksums.

use passlens_codegen::dag::{Builder, IntrinsicCall, Values};

use crate::AArch64;

impl AArch64 {
    pub(super) fn system_intrinsic(&self, _: &Builder, _: &IntrinsicCall) -> Option<Values> {
        None
    }
}
