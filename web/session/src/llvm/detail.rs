//! How much a log can tell of a module, and still take only seconds and some tens of megabytes.

use passlens_ir::{Body, IdSet};
use passlens_protocol::{Diagnostic, Severity};

use super::advice;
use super::input::Input;

/// LLVM prints a function about as often for the passes over this many of its loops as for all the others.
const LOOPS_PER_FUNCTION: usize = 5;
const MAX_INSTRUCTIONS: usize = 8000;
const MAX_BYTES: usize = 2 << 20;
/// Of the module's size times the number of its functions, since each pass over one of them prints it.
const MAX_BYTES_WITH_MODULES: usize = 500_000;
/// LLVM numbers the whole function for each instruction that InstCombine mentions.
const MAX_INSTRUCTIONS_WITH_ACCOUNT: usize = 1500;

pub struct Detail {
    /// Each dump is the whole module.
    pub has_modules: bool,
    /// InstCombine tells of each rewrite.
    pub has_account: bool,
}

impl Detail {
    pub fn affordable(input: &Input) -> Result<Self, Diagnostic> {
        let (mut functions, mut instructions) = (0, 0);
        for body in input.module.definitions().map(|id| input.module.body(id)) {
            let weight = 1 + backward_branches(body) / LOOPS_PER_FUNCTION;
            functions += weight;
            instructions += weight * body.size();
        }
        if instructions > MAX_INSTRUCTIONS || input.bytes > MAX_BYTES {
            let message = format!(
                "This module is too large for a log of LLVM's passes. The limits are {} MiB of IR and \
                 {MAX_INSTRUCTIONS} instructions, where a function counts once more for every {LOOPS_PER_FUNCTION} of \
                 its loops. It has {} KiB and {instructions}.",
                MAX_BYTES >> 20,
                input.bytes >> 10,
            );
            return Err(advice(Severity::Error, &message, "cut it down, or paste a log from your own `opt`"));
        }
        Ok(Detail {
            has_modules: input.bytes.saturating_mul(functions) <= MAX_BYTES_WITH_MODULES,
            has_account: instructions <= MAX_INSTRUCTIONS_WITH_ACCOUNT,
        })
    }

    pub fn losses(&self) -> Option<Diagnostic> {
        let modules = " LLVM prints each function without the rest, so Check often cannot judge, and Run and \"Open as \
                       input\" lose metadata.";
        let account = " InstCombine gives no account of its rewrites.";
        let losses = [(self.has_modules, modules), (self.has_account, account)];
        let lost: String = losses.into_iter().filter(|(is_kept, _)| !is_kept).map(|(_, loss)| loss).collect();
        let note = || advice(Severity::Note, &format!("This module is large.{lost}"), "a smaller one has everything");
        (!lost.is_empty()).then(note)
    }
}

/// It stands for the number of loops.
fn backward_branches(body: &Body) -> usize {
    let mut seen = IdSet::default();
    let goes_back = |&block: &_| {
        seen.insert(block);
        body.successors(block).iter().any(|&next| seen.contains(next))
    };
    body.blocks().filter(goes_back).count()
}
