//! The requests that every target accepts, and what is missed when some of the others are left out.

use super::{Accepted, Names, Support};
use crate::ObjectFormat;

pub(super) const SUPPORT: Support = Support {
    function_attributes: Accepted::new(
        "alwaysinline builtin cold convergent minsize nobuiltin no-builtins no-builtin-* noduplicate noimplicitfloat
         noinline no-jump-tables noreturn nounwind null_pointer_is_valid optnone optsize returns_twice strictfp uwtable
         disable-tail-calls denormal-fp-math denormal-fp-math-f32 target-cpu target-features implicit-section-name thunk",
        "allockind allocsize alloc-family alloc-variant-zeroed hot inlinehint memory mustprogress nocallback
         nocreateundeforpoison nodivergencesource nofree nomerge norecurse nosync optdebug optforfuzzing readnone
         readonly writeonly speculatable vscale_range willreturn modular-format llvm.assume min-legal-vector-width
         prefer-vector-width vector-function-abi-variant _ZGV* function-inline-* call-inline-cost call-threshold-bonus
         no-trapping-math unsafe-fp-math no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math approx-func-fp-math
         less-precise-fpmad correctly-rounded-divide-sqrt-fp-math frame-pointer=none no-frame-pointer-elim=false
         use-soft-float=false stack-protector-buffer-size tune-cpu=generic zero-call-used-regs=skip
         patchable-function-entry=0 patchable-function-prefix=0 function-instrument=xray-never
         disable_sanitizer_instrumentation nosanitize_* noprofile skipprofile nocf_check nonlazybind sanitize_* sanitize-*
         no-inline-line-tables use-sample-profile profile-sample-accurate sample-profile-suffix-elision-policy
         uniform-work-group-size kernel omp_* cfi-canonical-jump-table coro_* presplitcoroutine julia.* enzyme* jl_*",
    ),
    parameter_attributes: Accepted::new(
        "align byval elementtype inalloca preallocated signext sret zeroext",
        "allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null immarg
         initializes noalias noext nofpclass nofree nonnull noundef range readnone readonly returned writable writeonly
         enzyme* julia.*",
    ),
    variable_attributes: Accepted::new("bss-section data-section relro-section rodata-section", "no_sanitize_* sanitize_address_dyninit"),
    module_flags: Accepted::new(
        "SemanticInterposition PIC?Level PIE?Level",
        "Dwarf?Version Debug?Info?Version debug-info-assignment-tracking DWARF64 frame-pointer uwtable wchar_size
         min_enum_size Code?Model=1 Large?Data?Threshold direct-access-external-data ProfileSummary CG?Profile
         EnableSplitLTOUnit MaxTLSAlign ThinLTO UnifiedLTO Virtual?Function?Elim openmp openmp-device nosanitize_* SDK?Version
         Objective-C* Swift* julia.* halide_* nvvm-reflect-ftz amdgpu_printf_kind opencl_* RtLibUseGOT
         cf-protection-*=0 branch-target-enforcement=0 sign-return-address*=0",
    ),
    metadata: Accepted::new(
        "llvm.module.flags",
        "dbg prof type vcall_visibility callback kernel_arg_* vec_type_hint work_group_size_hint srcloc annotation
         PGOFuncName PGOName llvm.dbg.* llvm.ident llvm.errno.tbaa llvm.gcov llvm.debugify llvm.asan.globals opencl.*
         omp_offload.info spirv.* swift.* julia.* llvm.linker.options=",
    ),
    bundles: Accepted::new("", "convergencectrl"),
    ..Support::NONE
};

/// What an object format adds.
pub(super) fn of_format(format: ObjectFormat) -> &'static Support {
    const COFF: Support = Support { metadata: Accepted::new("llvm.linker.options", ""), ..Support::NONE };
    const MACH_O: Support = Support {
        function_attributes: Accepted::new("", "darwin-stkchk-strong-link objc_arc_inert"),
        variable_attributes: Accepted::new("", "objc_arc_inert"),
        ..COFF
    };
    match format {
        ObjectFormat::Elf => &Support::NONE,
        ObjectFormat::MachO => &MACH_O,
        ObjectFormat::Coff => &COFF,
    }
}

/// Instructions' other metadata only promises or hints.
pub(super) const DEMANDING_METADATA: Names = Names("pcsections callee_type make.implicit");

/// For the requests that people make on purpose: what the code lacks without each.
#[rustfmt::skip]
pub(super) const CONSEQUENCES: &[(Names, &str)] = &[
    (Names("ssp*"), "there is no stack protector"),
    (Names("safestack shadowcallstack"), "locals and return addresses share the one stack"),
    (Names("split-stack"), "the function does not check the stack's limit"),
    (Names("probe-stack stack-probe-size"), "a large frame can step over the guard page"),
    (Names("speculative_load_hardening"), "loads are not hardened against speculation"),
    (Names("kcfi kcfi_type kcfi-* func_sanitize cfguard*"), "indirect calls are not checked"),
    (Names("cf-protection-* branch-target-enforcement"), "the targets of indirect branches are not marked"),
    (Names("sign-return-address*"), "return addresses are not signed"),
    (Names("fn_ret_thunk_extern function_return_thunk_extern"), "returns do not go through a thunk"),
    (Names("zero-call-used-regs"), "registers keep their values at the return"),
    (Names("patchable-function* fentry-call mnop-mcount mrecord-mcount"), "the entry has no room for a patch or a hook"),
    (Names("instrument-function-*"), "the hook is not called"),
    (Names("save-fp"), "the handler does not save the float registers that a call may change"),
    (Names("eh-asynch"), "a fault runs no destructor and no `catch`"),
    (Names("CodeView"), "the line table is DWARF's, which Microsoft's debuggers do not read"),
    (Names("trap-func-name"), "a trap is an instruction, not a call"),
    (Names("function-instrument xray-*"), "there are no XRay sleds"),
    (Names("Code?Model Large?Data?Threshold code_model"), "code and data must lie within reach, as in the small code model"),
    (Names("tune-cpu"), "instructions are chosen and ordered alike for all CPUs with the same features"),
    (Names("reciprocal-estimates"), "divisions and square roots are exact"),
    (Names("gc deopt gc-*"), "there are no stack maps"),
    (Names("warn-stack-size dontcall-*"), "the check that it asks for is not made"),
];
