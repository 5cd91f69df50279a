//! The attributes and flags that AArch64 accepts, beyond those that every target does.

use passlens_codegen::settings::Support;

pub static SUPPORT: Support = Support::NONE;
