//! The attributes and flags that AArch64 accepts, beyond those that every target does.

use passlens_codegen::settings::{Accepted, Support};

pub static SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "frame-pointer=all|non-leaf|non-leaf-no-reserve|reserved noredzone ssp sspreq sspstrong naked alignstack stackrealign
         no-realign-stack probe-stack=inline-asm|__chkstk_darwin stack-probe-size branch-target-enforcement
         sign-return-address=none|non-leaf|all sign-return-address-key=a_key|b_key",
        // Every return goes to where its call was.
        "guarded-control-stack",
    ),
    parameter_attributes: Accepted::new("nest alignstack inreg swiftasync swifterror swiftself", "byref"),
    module_flags: Accepted::new(
        "stack-protector-guard=global branch-target-enforcement sign-return-address* guarded-control-stack",
        // These repeat the functions' attributes, for functions that a later tool adds.
        "probe-stack stack-probe-size branch-protection-pauth-lr=0",
    ),
    metadata: Accepted::new("", "llvm.named.register.*"),
    ..Support::NONE
};
