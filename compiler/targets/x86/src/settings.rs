//! The attributes and flags that x86-64 accepts, beyond those that every target does.

use passlens_codegen::settings::{Accepted, Support};

pub static SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "frame-pointer=all|non-leaf|non-leaf-no-reserve noredzone nonlazybind ssp sspreq sspstrong use-soft-float",
        "",
    ),
    parameter_attributes: Accepted::new("nest", "byref"),
    module_flags: Accepted::new("RtLibUseGOT", ""),
    ..Support::NONE
};
