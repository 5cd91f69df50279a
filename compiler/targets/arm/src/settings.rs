//! The attributes and flags that ARM accepts, beyond those that every target does.

use passlens_codegen::settings::{Accepted, Support};

pub static SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "frame-pointer=all|non-leaf|non-leaf-no-reserve ssp sspreq sspstrong use-soft-float",
        "noredzone",
    ),
    parameter_attributes: Accepted::new("", "byref"),
    module_flags: Accepted::new("min_enum_size wchar_size", "target-abi=aapcs|aapcs-linux"),
    ..Support::NONE
};
