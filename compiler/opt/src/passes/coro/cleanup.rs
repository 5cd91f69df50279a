//! Lowers the intrinsics that were kept for `coro-elide`.

use passlens_ir::Body;

use super::calls::{self, Coro};
use crate::{PassContext, Rule};

pub const RULES: &[Rule] = &[ALLOCATE, LOAD_PART];
const ALLOCATE: Rule =
    Rule::required("allocate-frame", "a frame that is not on a caller's stack is allocated and freed");
const LOAD_PART: Rule = Rule::required("load-from-frame", "subfn.addr(h, n) = the nth address in h's frame");

#[inline(never)]
pub fn run(body: &mut Body, cx: &mut PassContext) {
    for (inst, kind) in calls::all(cx.module, body) {
        if !body.contains(inst) {
            continue;
        }
        let (origin, first) = (body[inst].origin, body[inst].operand(0));
        match kind {
            Coro::Id if calls::has_parts(body, inst) => {
                calls::place_frame(cx.module, body, inst, None);
                cx.log.fired(&ALLOCATE, origin);
            }
            // LLVM's own split leaves these in the parts.
            Coro::Free if first.is_const() => {
                body.replace(inst, body[inst].operand(1));
                cx.log.fired(&ALLOCATE, origin);
            }
            Coro::PartAddress => {
                let part = calls::part_asked_for(body, inst);
                let address = calls::load_part(&mut body.build_before(inst), cx.module, first, part);
                body.replace(inst, address);
                cx.log.fired(&LOAD_PART, origin);
            }
            _ => {}
        }
    }
}
