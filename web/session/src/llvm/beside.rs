//! Sets LLVM's steps and code beside ours. It is in use only while LLVM's trace is, and loads with that.

use passlens_ir::listing::Entity;
use passlens_ir::{HashMap, Order};
use passlens_protocol::{CLANG_STEP, Chunk, Level, Step, words};

use crate::code::Code;
use crate::log::adapter::{self, ATTRIBUTES_COMMENT};

/// LLVM's passes, each with the one of ours that does its job.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("ADCEPass", "adce"),
    ("AggressiveInstCombinePass", "aggressive-instcombine"),
    ("AlwaysInlinerPass", "always-inline"),
    ("ArgumentPromotionPass", "argpromotion"),
    ("BDCEPass", "bdce"),
    ("ConstantMergePass", "constmerge"),
    ("ConstraintEliminationPass", "constraint-elimination"),
    ("CoroCleanupPass", "coro-cleanup"),
    ("CoroEarlyPass", "coro-early"),
    ("CoroElidePass", "coro-elide"),
    ("CoroSplitPass", "coro-split"),
    ("CorrelatedValuePropagationPass", "correlated-propagation"),
    ("DSEPass", "dse"),
    ("DeadArgumentEliminationPass", "deadargelim"),
    ("DivRemPairsPass", "div-rem-pairs"),
    ("EarlyCSEPass", "early-cse"),
    ("GVNPass", "gvn"),
    ("GlobalDCEPass", "globaldce"),
    ("GlobalOptPass", "globalopt"),
    ("IPSCCPPass", "ipsccp"),
    ("IndVarSimplifyPass", "indvars"),
    ("InferFunctionAttrsPass", "inferattrs"),
    ("InlinerPass", "inline"),
    ("InstCombinePass", "instcombine"),
    ("InstSimplifyPass", "instsimplify"),
    ("JumpThreadingPass", "jump-threading"),
    ("LCSSAPass", "lcssa"),
    ("LICMPass", "licm"),
    ("LoopDeletionPass", "loop-deletion"),
    ("LoopFullUnrollPass", "loop-unroll-full"),
    ("LoopIdiomRecognizePass", "loop-idiom"),
    ("LoopLoadEliminationPass", "loop-load-elim"),
    ("LoopRotatePass", "loop-rotate"),
    ("LoopSimplifyPass", "loop-simplify"),
    ("LoopUnrollPass", "loop-unroll"),
    ("LoopVectorizePass", "loop-vectorize"),
    ("LowerConstantIntrinsicsPass", "lower-constant-intrinsics"),
    ("LowerExpectIntrinsicPass", "lower-expect"),
    ("MemCpyOptPass", "memcpyopt"),
    ("PostOrderFunctionAttrsPass", "function-attrs"),
    ("PromotePass", "mem2reg"),
    ("ReassociatePass", "reassociate"),
    ("SCCPPass", "sccp"),
    ("SLPVectorizerPass", "slp-vectorizer"),
    ("SROAPass", "sroa"),
    ("SimpleLoopUnswitchPass", "simple-loop-unswitch"),
    ("SimplifyCFGPass", "simplifycfg"),
    ("TailCallElimPass", "tailcallelim"),
    ("VectorCombinePass", "vector-combine"),
];

const PHI: &str = " = phi ";

/// The name of our pass for this job, or else the pass's own.
#[inline(never)]
pub fn job_of(pass: &str) -> &str {
    COUNTERPARTS.iter().find(|(llvms, _)| *llvms == pass).map_or(pass, |(_, ours)| ours)
}

/// How many of our steps come before the code generator's. That has passes over IR too, which the pipeline lacks.
#[inline(never)]
pub fn optimiser_steps(steps: &[Step], pipeline: &[String]) -> usize {
    let mut passes = pipeline;
    let mut count = 0;
    for (index, step) in steps.iter().enumerate().take_while(|(_, step)| step.level == Level::Ir) {
        if let Some(place) = passes.iter().position(|spelt| words::split(spelt).any(|word| word == step.pass)) {
            passes = &passes[place + 1..];
        } else if !matches!(&*step.pass, CLANG_STEP | "retarget") {
            continue;
        }
        count = index + 1;
    }
    count
}

/// Without what would differ at almost every step and mean nothing: the comments that list attributes and predecessors,
/// and the order of phis and of their entries.
#[inline(never)]
pub fn plain(code: &Code) -> Code {
    let mut plain = Code { level: code.level, ..Code::default() };
    plain.structure.blocks.clone_from(&code.structure.blocks);
    let places = code.structure.blocks.iter().map(|block| block.name.as_str()).zip(1..).collect();
    let mut lines = code.lines();
    lines.retain(|line| !line.text.starts_with(ATTRIBUTES_COMMENT));
    for phis in lines.chunk_by_mut(|first, second| first.text.contains(PHI) && second.text.contains(PHI)) {
        phis.order_by_key(|phi| rank_of_phi(phi.text));
    }
    for line in lines {
        let mut record = line.record.clone();
        match adapter::label(line.text).filter(|_| matches!(record.subject.entity, Entity::Label(_))) {
            Some(label) => {
                plain.text.extend([label, ":"]);
                record.spans.clear();
            }
            None => plain.text += ordered_phi(line.text, &places).as_deref().unwrap_or(line.text),
        }
        plain.text.push('\n');
        plain.origins.push(line.origins.to_vec());
        plain.structure.lines.push(record);
    }
    plain
}

/// Its type, and the name of its variable without the suffixes that each compiler adds.
fn rank_of_phi(line: &str) -> (&str, &str) {
    let (name, rest) = line.split_once(PHI).unwrap_or_default();
    let stem = name.split(|c: char| c == '.' || c.is_ascii_digit()).next().unwrap_or_default();
    (rest.split(" [ ").next().unwrap_or_default(), stem)
}

/// Its entries follow the order of the blocks. An entry block with no label is not among `places`, and comes first.
fn ordered_phi(line: &str, places: &HashMap<&str, u32>) -> Option<String> {
    const BETWEEN: &str = " ], [ ";
    let (start, rest) = line.split_once(" [ ").filter(|(start, _)| start.contains(PHI))?;
    let (entries, end) = rest.rsplit_once(" ]")?;
    let mut entries: Vec<&str> = entries.split(BETWEEN).collect();
    entries.order_by_key(|entry| entry.rsplit_once(", %").and_then(|(_, block)| places.get(block)).copied());
    Some(format!("{start} [ {} ]{end}", entries.join(BETWEEN)))
}

#[inline(never)]
pub fn align(first: &Code, second: &Code) -> Vec<Chunk> {
    adapter::align_renamed(&first.text, &second.text)
}

/// Names, metadata and what is inferred about the function as a whole do not count.
#[inline(never)]
pub fn have_same_instructions(first: &Code, second: &Code) -> bool {
    let body = |code: &Code| {
        let mut body = code.without_metadata();
        let (header, rest) = body.text.split_once('\n').unwrap_or_default();
        let parameters: Vec<&str> = words::split(header).filter(|word| word.starts_with('%')).collect();
        body.text = format!("{}\n{rest}", parameters.join(" "));
        body
    };
    body(first).is_like(&body(second))
}
