//! Brings loops into the form that the other loop passes ask for.

use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::{Pass, Run};

pub const PASS: Pass = Pass {
    name: "loop-simplify",
    summary: "Gives loops a standard shape",
    explanation: "Each loop gets one block that leads into it, one edge back to its start, and exits that nothing \
                  else leads to. The new blocks are empty: they are where later passes put what they move out of the \
                  loop, and simplifycfg removes those that stay unused.",
    run: Run::Function(|body, cx| drop(simplify_loops(body, cx))),
    rules: || with_form_rules(&[]),
};
