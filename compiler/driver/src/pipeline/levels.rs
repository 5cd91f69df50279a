//! The standard pipelines, in the syntax that a user would type.

use passlens_opt::OptLevel;

/// What changes a function's callers has to come before any function is optimised.
const ON_THE_MODULE: &str = "inferattrs,globalopt,constmerge,deadargelim<not-inlined>,argpromotion<not-inlined>";

/// Cheap clean-up first, so that the inliner sees each function's true size.
const EARLY: &str = "lower-expect,simplifycfg,sroa,early-cse,ipsccp,mem2reg,instcombine,simplifycfg";

/// Constants that have become known show up only after loops are unrolled and loads are forwarded, hence the repeats.
const SIMPLIFY_FULLY: &str = "sroa,early-cse,jump-threading,correlated-propagation,simplifycfg,instcombine,\
    aggressive-instcombine,tailcallelim,reassociate,constraint-elimination,loop-simplify,lcssa,licm,loop-rotate,licm,\
    simple-loop-unswitch,simplifycfg,instcombine,loop-idiom,indvars,simple-loop-unswitch<no-nontrivial>,loop-deletion,\
    loop-unroll-full,sroa,gvn,sccp,bdce,instcombine,constraint-elimination<checks-only>,jump-threading,\
    correlated-propagation,adce,memcpyopt,dse,licm,simplifycfg<switch-range-to-icmp>,instcombine";

const SIMPLIFY_QUICKLY: &str = "sroa,early-cse,simplifycfg,instcombine,reassociate,loop-simplify,lcssa,loop-rotate,\
    licm,loop-idiom,indvars,loop-deletion,loop-unroll-full,sroa,memcpyopt,sccp,instcombine,adce,simplifycfg";

/// What would hide structure from the inliner and the loop passes waits until they are done.
const LATE_CFG: &str = "simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>";

/// Coroutines are split before all else, so that the other passes see only ordinary functions.
const SPLIT_COROUTINES: &str = "coro-early,sroa,coro-split,";
/// A frame is recognised once its handle is a plain value, and what resumes it can then be inlined.
const ELIDE_FRAMES: &str = "function(sroa,early-cse,instcombine,simplifycfg,coro-elide),inline,";

/// A module without coroutines gets none of their steps.
pub fn pipeline(level: OptLevel, has_coroutines: bool) -> String {
    let [split, elide, cleanup] =
        if has_coroutines { [SPLIT_COROUTINES, ELIDE_FRAMES, "coro-cleanup,"] } else { [""; 3] };
    let (simplify, widen) = match level {
        OptLevel::O0 if has_coroutines => return "coro-early,coro-split,always-inline,coro-cleanup".into(),
        OptLevel::O0 => return "always-inline".into(),
        OptLevel::O1 => (SIMPLIFY_QUICKLY, "loop-vectorize<vectorize-forced-only;interleave-forced-only>,"),
        OptLevel::Oz => (SIMPLIFY_FULLY, "loop-vectorize,loop-load-elim,"),
        OptLevel::Os => (SIMPLIFY_FULLY, "loop-vectorize,loop-load-elim,slp-vectorizer,vector-combine,"),
        OptLevel::O2 | OptLevel::O3 => {
            (SIMPLIFY_FULLY, "loop-vectorize,loop-load-elim,slp-vectorizer,vector-combine,loop-unroll,")
        }
    };
    // Nothing from `cgscc` to `globaldce` looks at the whole module, so a function waits only for its callees.
    format!(
        "{split}{ON_THE_MODULE},cgscc({EARLY},inline,{elide}function({simplify}),function-attrs),\
         {cleanup}lower-constant-intrinsics,loop-rotate,loop-idiom,indvars<idle-loops-only>,loop-deletion,{LATE_CFG},{widen}\
         instcombine,licm,instsimplify,div-rem-pairs,simplifycfg,tailcallelim,globaldce"
    )
}

/// Passes of LLVM's that we lack, so that asking for one is not mistaken for a typing error.
#[rustfmt::skip]
pub const ONLY_IN_LLVM: &[&str] = &[
    "alignment-from-assumptions", "attributor", "break-crit-edges", "called-value-propagation", "callsite-splitting",
    "consthoist", "dfa-jump-threading", "elim-avail-extern", "float2int", "gvn-hoist", "gvn-sink", "hotcoldsplit",
    "instnamer", "internalize", "irce", "libcalls-shrinkwrap", "load-store-vectorizer", "loop-distribute",
    "loop-flatten", "loop-fusion", "loop-instsimplify", "loop-interchange", "loop-predication", "loop-simplifycfg",
    "loop-sink", "loop-unroll-and-jam", "loop-versioning", "lower-switch", "mergefunc", "mergeicmps", "mergereturn",
    "mldst-motion", "nary-reassociate", "newgvn", "partial-inliner", "reg2mem", "rpo-function-attrs", "scalarizer",
    "sink", "slsr", "speculative-execution", "strip", "strip-dead-prototypes",
];
