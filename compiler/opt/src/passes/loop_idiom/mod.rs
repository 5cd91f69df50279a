//! Recognises loops that a call of the C library, or one instruction, can stand for.

mod counts;
mod memory;

use passlens_ir::Body;

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::loop_shape::LoopShape;
use crate::transform::dead::erase_with_operands;
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::{Pass, PassContext, Run};

pub const PASS: Pass = Pass {
    name: "loop-idiom",
    summary: "Turns loops into memset, memcpy, strlen and bit counts",
    explanation: "Stores that walk through memory without gaps, and write the same byte everywhere or what was just \
                  loaded from another array, become one call before the loop. A loop that only counts the characters \
                  of a string, or the bits of a number, gets its results from strlen or from one instruction. \
                  loop-deletion removes what is left.",
    run: Run::Function(run),
    rules: || with_form_rules(&[memory::RULES, counts::RULES].concat()),
};

fn run(body: &mut Body, cx: &mut PassContext) {
    let loops = simplify_loops(body, cx);
    if loops.is_empty() {
        return;
    }
    let evolution = cx.evolution(body);
    let aliases = AliasAnalysis::new(cx.module, cx.function);
    let mut replaced = Vec::new();
    let mut counted = Vec::new();
    for shape in LoopShape::all(body, &loops).into_iter().filter(|shape| loops[shape.id].children.is_empty()) {
        replaced.extend(memory::replace_writes(body, cx, &evolution, &aliases, shape));
        counted.extend(counts::replace_results(body, cx, &evolution, shape));
    }
    replaced.into_iter().for_each(|write| erase_with_operands(cx.module, body, write));
    counted.into_iter().for_each(|(branch, leaves_if)| body.set_operand(branch, 0, leaves_if));
}
