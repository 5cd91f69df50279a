//! Sets LLVM's steps and code beside ours. It is in use only while LLVM's trace is, and loads with that.

use passlens_ir::listing::Entity;
use passlens_protocol::{CLANG_STEP, Chunk, Level, Step, words};

use crate::code::Code;
use crate::log::adapter::{self, ATTRIBUTES_COMMENT};

/// LLVM's passes, each with the one of ours that does its job.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("ADCEPass", "adce"),
    ("AlwaysInlinerPass", "always-inline"),
    ("CorrelatedValuePropagationPass", "correlated-propagation"),
    ("DSEPass", "dse"),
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
    ("LoopRotatePass", "loop-rotate"),
    ("LoopSimplifyPass", "loop-simplify"),
    ("LoopUnrollPass", "loop-unroll"),
    ("LowerConstantIntrinsicsPass", "lower-constant-intrinsics"),
    ("LowerExpectIntrinsicPass", "lower-expect"),
    ("MemCpyOptPass", "memcpyopt"),
    ("PostOrderFunctionAttrsPass", "function-attrs"),
    ("PromotePass", "mem2reg"),
    ("ReassociatePass", "reassociate"),
    ("SCCPPass", "sccp"),
    ("SROAPass", "sroa"),
    ("SimpleLoopUnswitchPass", "simple-loop-unswitch"),
    ("SimplifyCFGPass", "simplifycfg"),
    ("TailCallElimPass", "tailcallelim"),
];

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

/// The lists of a function's attributes and of a block's predecessors would differ at almost every step.
#[inline(never)]
pub fn without_comments(code: &Code) -> Code {
    let mut plain = Code { level: code.level, ..Code::default() };
    plain.structure.blocks.clone_from(&code.structure.blocks);
    for line in code.lines().into_iter().filter(|line| !line.text.starts_with(ATTRIBUTES_COMMENT)) {
        let mut record = line.record.clone();
        let label = adapter::label(line.text).filter(|_| matches!(record.subject.entity, Entity::Label(_)));
        record.spans.retain(|_| label.is_none());
        plain.text.extend([label.map_or(line.text, |name| &line.text[..=name.len()]), "\n"]);
        plain.origins.push(line.origins.to_vec());
        plain.structure.lines.push(record);
    }
    plain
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
