//! The attributes and flags that x86-64 accepts, beyond those that every target does.

use passlens_codegen::settings::{Accepted, Support};

pub static SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "frame-pointer=all|non-leaf|non-leaf-no-reserve|reserved noredzone nonlazybind ssp sspreq sspstrong
         use-soft-float naked alignstack stackrealign no-realign-stack probe-stack stack-probe-size
         no_caller_saved_registers zero-call-used-regs=used|used-gpr|used-arg|used-gpr-arg|all|all-gpr|all-arg|all-gpr-arg
         no-stack-arg-probe",
        "",
    ),
    parameter_attributes: Accepted::new("nest alignstack swiftasync swifterror swiftself", "byref inreg"),
    module_flags: Accepted::new(
        "RtLibUseGOT Code?Model=2 override-stack-alignment stack-protector-guard=tls|global stack-protector-guard-reg=fs|gs
         stack-protector-guard-offset stack-protector-guard-symbol",
        // These repeat the functions' attributes, for functions that a later tool adds.
        "probe-stack stack-probe-size",
    ),
    bundles: Accepted::new("funclet", ""),
    ..Support::NONE
};
