//! AArch64's own stages.

mod chained_compares;
mod compares;
mod erratum;
mod exclusive_loops;
mod extensions;
mod far_branches;
mod if_conversion;
mod jump_tables;
mod known_zeros;
mod load_store;

use passlens_codegen::Stage;
use passlens_codegen::mir::Form;
use passlens_codegen::pipeline::{Hook, Run};

pub use self::jump_tables::short_entries;
use crate::frame::{BRANCH_TARGETS, CALL_FRAMES};

pub fn stages(hook: Hook) -> &'static [Stage] {
    match hook {
        Hook::AfterSelection => &[IF_CONVERSION, EXTENSIONS, compares::MERGE_COMPARES, known_zeros::KNOWN_ZEROS],
        Hook::BeforePhiElimination => &[PAIRS],
        Hook::AfterAllocation => &[known_zeros::ZERO_MOVES],
        Hook::AfterFrame => &[LOAD_STORE, exclusive_loops::STAGE],
        Hook::BeforePrinting => {
            &[compares::INHERIT_FLAGS, erratum::STAGE, BRANCH_TARGETS, jump_tables::STAGE, FAR_BRANCHES, CALL_FRAMES]
        }
        _ => &[],
    }
}

const IF_CONVERSION: Stage = Stage::new(
    "early-ifcvt",
    "Replaces short branches by selects",
    "A branch that is predicted wrongly costs as much as dozens of instructions. If its sides are short and safe, both \
     run and `csel` picks the result. Two tests that lead to the same place share a branch by way of `ccmp`.",
    Run::Machine(if_conversion::run),
)
.on(Form::Ssa)
.optional()
.with_rules(|| if_conversion::RULES.to_vec());

const EXTENSIONS: Stage = Stage::new(
    "aarch64-mi-peephole-opt",
    "Drops zero extensions that have happened already",
    "Writing a w register clears the upper half of its x register, and a narrow load clears more. Selection sees one \
     block at a time, so it extends values from other blocks again.",
    Run::Machine(extensions::run),
)
.on(Form::Ssa)
.optional()
.with_rules(|| vec![extensions::IMPLIED]);

const PAIRS: Stage = Stage::new(
    "aarch64-ldst-pairs",
    "Pairs loads and stores",
    "Two neighbouring accesses become one `ldp` or `stp`. That is done before allocation, which would otherwise give \
     both the same register.",
    Run::Machine(load_store::before_allocation),
)
.on(Form::Ssa)
.optional()
.with_rules(|| vec![load_store::PAIR, load_store::ALIGN]);

const LOAD_STORE: Stage = Stage::new(
    "aarch64-ldst-opt",
    "Pairs accesses to the frame, and lets accesses move their pointers",
    "Now that stack slots have their places, neighbouring ones can share an `ldp` or `stp`. An access can also step \
     its own pointer, which saves the addition in a loop.",
    Run::Machine(load_store::after_frame),
)
.on(Form::Allocated)
.optional()
.with_rules(|| load_store::RULES.to_vec());

const FAR_BRANCHES: Stage = Stage::new(
    "branch-relaxation",
    "Lengthens branches that cannot reach",
    "`tbz` reaches 32 KiB either way, and `cbz` and `b.cond` 1 MiB. One that may have to go further leaves that to a \
     plain `b`.",
    Run::Machine(far_branches::run),
)
.on(Form::Allocated);
