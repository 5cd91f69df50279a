//! The bits of the wave's mode register that a function's attributes describe. A kernel's descriptor sets them, and any
//! other function takes them to be set.

use passlens_ir::Denormals::{Dynamic, SignedZero};
use passlens_ir::{DenormalMode, GlobalId, Module};

use crate::kernel::{is_kernel, text_attribute};

/// What becomes of denormals, by the hardware's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Denormals {
    Flushed = 0,
    ResultsFlushed = 1,
    InputsFlushed = 2,
    Kept = 3,
    /// Whatever the kernel chose.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct FloatMode {
    pub singles: Denormals,
    pub halves_and_doubles: Denormals,
    /// Signalling NaNs are made quiet.
    pub is_ieee: bool,
    /// Clamping makes a NaN zero.
    pub clamps_nans: bool,
}

impl FloatMode {
    pub fn of(module: &Module, function: GlobalId) -> Self {
        let text = |key| text_attribute(module, function, key);
        let denormals = |DenormalMode { output, input }| match (output, input) {
            (Dynamic, _) | (_, Dynamic) if !is_kernel(module, function) => Denormals::Unknown,
            (SignedZero, SignedZero) => Denormals::Flushed,
            (SignedZero, _) => Denormals::ResultsFlushed,
            (_, SignedZero) => Denormals::InputsFlushed,
            _ => Denormals::Kept,
        };
        let attrs = &module.function(function).attrs.function;
        let [singles, halves_and_doubles] = DenormalMode::both(&module.ctx, attrs).map(denormals);
        Self {
            singles,
            halves_and_doubles,
            is_ieee: text("amdgpu-ieee") != Some("false"),
            clamps_nans: text("amdgpu-dx10-clamp") != Some("false"),
        }
    }

    /// The four bits for denormals, if they are known.
    pub fn denormal_bits(self) -> Option<i64> {
        let is_known = self.singles != Denormals::Unknown && self.halves_and_doubles != Denormals::Unknown;
        is_known.then_some(self.singles as i64 | (self.halves_and_doubles as i64) << 2)
    }
}
