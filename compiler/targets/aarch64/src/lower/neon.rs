//! The intrinsics of `arm_neon.h`.

use passlens_codegen::dag::{Builder, IntrinsicCall, Values};

use crate::AArch64;

impl AArch64 {
    pub(super) fn neon_intrinsic(&self, _: &Builder, _: &IntrinsicCall) -> Option<Values> {
        None
    }
}
