//! The bits of the wave's mode register that a function's attributes describe. A kernel's descriptor sets them, and any
//! other function takes them to be set.

use passlens_ir::{GlobalId, Module};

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
        let denormals = |text: &str| {
            let (results, inputs) = text.split_once(',').unwrap_or((text, text));
            match (results == "preserve-sign", inputs == "preserve-sign") {
                _ if text.contains("dynamic") && !is_kernel(module, function) => Denormals::Unknown,
                (true, true) => Denormals::Flushed,
                (true, false) => Denormals::ResultsFlushed,
                (false, true) => Denormals::InputsFlushed,
                (false, false) => Denormals::Kept,
            }
        };
        let halves_and_doubles = text("denormal-fp-math").map_or(Denormals::Kept, denormals);
        Self {
            singles: text("denormal-fp-math-f32").map_or(halves_and_doubles, denormals),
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
