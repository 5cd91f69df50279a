//! Where an LLVM without back ends does something other than clang would, and how to say so.

use passlens_protocol::{Diagnostic, Severity};

use super::advice;
use super::remarks::Remark;

const BY_PASS: &[(&[&str], &str)] = &[
    (
        &["LoopVectorizePass"],
        "With no back end, LLVM takes vector registers to hold 32 bits, so it vectorises hardly any loop. A forced \
         width, as with -mllvm -force-vector-width=4, shows what it can do at O2, O3 or Os. clang chooses one for \
         the CPU.",
    ),
    (
        &["SLPVectorizerPass", "VectorCombinePass"],
        "With no back end, LLVM takes vector registers to hold 32 bits and guesses what instructions cost, so clang \
         may form other vectors here. A forced width applies only to loops.",
    ),
    (
        &["LoopUnrollPass"],
        "A back end says whether to unroll a loop in part, or when its count is known only at run time. There is none \
         here, so clang may unroll more.",
    ),
    (
        &["LoopFullUnrollPass", "SimpleLoopUnswitchPass"],
        "The size of the loop and its limit are generic. With the target's own, clang may decide otherwise.",
    ),
    (
        &["InlinerPass"],
        "The costs and thresholds are generic, and functions for different CPUs or features never mix. With a back \
         end, clang may decide otherwise, most of all for a GPU.",
    ),
    (
        &["LoopIdiomRecognizePass"],
        "With no back end, LLVM does not know whether the CPU counts bits quickly, so clang may replace more loops.",
    ),
    (
        &["DivRemPairsPass"],
        "With no back end, LLVM assumes that no instruction gives both quotient and remainder, so clang may differ.",
    ),
];

/// By the short name of a target.
const BY_TARGET: &[(&str, &str, &str)] = &[
    (
        "bpf",
        "IndVarSimplifyPass",
        "BPF's back end keeps this pass from rewriting exit tests into forms that the kernel's verifier cannot follow. \
         It is missing here, so they are rewritten.",
    ),
    (
        "bpf",
        "SimplifyCFGPass",
        "BPF's back end adds passes of its own, for CO-RE and for the kernel's verifier. They are missing here.",
    ),
    (
        "amdgpu",
        "SROAPass",
        "AMDGPU's back end adds passes of its own, which infer address spaces and turn arrays into vectors. They are \
         missing here.",
    ),
    (
        "amdgpu",
        "SpeculativeExecutionPass",
        "This pass runs only where a back end says that branches may diverge, so here it does nothing.",
    ),
];

pub const ABOUT_ACCOUNT: &str = "LLVM's rewrites are in its own words. They leave out what a rewrite does to other \
                                 instructions, such as swapping the targets of a branch whose test it inverts.";

/// Words of the vectorisers' remarks that rest on what the target has, or on what things cost there.
const ABOUT_COSTS: &[&str] = &[
    "cost",
    "beneficial",
    "vectorization factor",
    "Scalable vectorization",
    "scalable vector",
    "by the target",
    "by target",
    "rejected",
    "was impossible",
];

pub fn general() -> Diagnostic {
    let message = "These are LLVM 22's IR passes with no back end, and so with no cost model. This is not what clang \
                   would emit.";
    let help = "for a target's own decisions, paste the log of `clang -O2 -c -mllvm -print-changed`";
    advice(Severity::Note, message, help)
}

pub fn no_assembly() -> Diagnostic {
    let help = "let passlens compile this, or open LLVM's last step as the input";
    advice(Severity::Note, "This LLVM has no back end, and so no assembly.", help)
}

pub fn about_step(pass: &str, target: &str) -> Option<&'static str> {
    let for_target = BY_TARGET.iter().find(|row| (row.0, row.1) == (target, pass)).map(|row| row.2);
    for_target.or_else(|| BY_PASS.iter().find(|(passes, _)| passes.contains(&pass)).map(|row| row.1))
}

/// Whether a refusal tells only that there is no back end, and nothing about the code.
pub fn is_artefact(remark: &Remark) -> bool {
    let is_vectoriser = matches!(remark.pass, "loop-vectorize" | "slp-vectorizer");
    is_vectoriser && !remark.is_done && ABOUT_COSTS.iter().any(|words| remark.words.contains(words))
}
