//! Coroutines with the switched-resume ABI, which is the one that C++ uses.
//!
//! A frame starts with the addresses of the coroutine's resume and destroy functions, and the promise follows at its
//! alignment. Other modules know only that much, so the rest is laid out here.

mod calls;
mod cleanup;
mod early;
mod elide;
mod refusal;
mod split;

use passlens_ir::{Attr, Diagnostic, Function, GlobalId, Intrinsic, Module};

use crate::{Pass, Run};

pub const EARLY: Pass = Pass {
    name: "coro-early",
    summary: "Spells out the operations on a coroutine's handle",
    explanation: "A handle is the address of a coroutine's frame, which starts with the addresses of two functions. \
                  Resuming or destroying becomes a call of one of them, the test for being done becomes a load, and \
                  the promise is found at a fixed offset.",
    run: Run::Module(early::run),
    rules: || early::RULES.to_vec(),
};

pub const SPLIT: Pass = Pass {
    name: "coro-split",
    summary: "Cuts a coroutine into a start, a resume and a destroy function",
    explanation: "A coroutine returns at each suspend point, so what it needs afterwards moves from the stack into a \
                  frame. The function keeps the code up to its first suspend. Its copies NAME.resume and NAME.destroy \
                  read from the frame where it stopped, and go on from there.",
    run: Run::Module(split::run),
    rules: || split::RULES.to_vec(),
};

pub const ELIDE: Pass = Pass {
    name: "coro-elide",
    summary: "Moves a coroutine's frame from the heap to its caller's stack",
    explanation: "Once a coroutine's start has been inlined, the caller knows which function resumes it. If the caller \
                  also destroys it on every path, the frame needs no allocation. After more inlining, a loop over a \
                  generator is then an ordinary loop.",
    run: Run::Function(elide::run),
    rules: || elide::RULES.to_vec(),
};

pub const CLEANUP: Pass = Pass {
    name: "coro-cleanup",
    summary: "Lowers the coroutine intrinsics that are left",
    explanation: "Some intrinsics stay after the split, so that coro-elide can recognise a frame. Each frame that it did \
                  not move is now allocated, and the functions that resume and destroy it are loaded from it.",
    run: Run::Function(cleanup::run),
    rules: || cleanup::RULES.to_vec(),
};

/// The function passes that move nothing across a suspend, where the thread may change and the frame may be freed.
const SAFE_BEFORE_SPLIT: &[&str] =
    &["sroa", "mem2reg", "early-cse", "instsimplify", "simplifycfg", "sccp", "dce", "adce", "lower-expect"];

/// Whether the function is a coroutine that the pass must leave alone.
pub fn must_wait(pass: &Pass, function: &Function) -> bool {
    is_unsplit(function) && !SAFE_BEFORE_SPLIT.contains(&pass.name)
}

/// Whether the module defines or uses any coroutine.
pub fn are_in(module: &Module) -> bool {
    module.global_ids().any(|id| is_intrinsic(module, id))
}

/// Why no code can be generated for the function, if that has to do with coroutines.
pub fn refusal(module: &Module, function: GlobalId) -> Option<Diagnostic> {
    let outline = module.body(function).outline();
    let has_any = outline.references.iter().any(|reference| is_intrinsic(module, reference.global));
    has_any.then(|| refusal::explain(module, function))
}

/// An error for each coroutine that `coro-split` cannot split.
pub fn obstacles(module: &Module) -> Vec<Diagnostic> {
    module.definitions().filter_map(|id| refusal::obstacle(module, id)).collect()
}

fn is_unsplit(function: &Function) -> bool {
    function.attrs.function.has(Attr::PresplitCoroutine)
}

fn is_intrinsic(module: &Module, id: GlobalId) -> bool {
    module[id].function().is_some_and(|function| function.intrinsic == Some(Intrinsic::Other))
        && module.name_of(id).starts_with(calls::PREFIX)
}
