//! Replaces calls that only read memory, of which masked loads are one kind.

use passlens_ir::{Body, Inst, Intrinsic, Op, Value};

use super::Numbering;
use crate::analysis::expression::Expression;
use crate::transform::merge::{replace_with_equal, same_operation};
use crate::transform::settle::settle;
use crate::{PassContext, Rule};

pub const RULES: &[Rule] = &[REUSE, FORWARD_MASKED];

const REUSE: Rule = Rule::new("reuse-call", "a call that only reads gives the same result from the same memory");
const FORWARD_MASKED: Rule =
    Rule::new("forward-masked-load", "a masked load gives, in the lanes that are on, what was last stored to them");

impl Numbering<'_> {
    pub(super) fn visit_reading_call(&mut self, body: &mut Body, cx: &mut PassContext, call: Inst) {
        if let Some(stored) = self.stored_lanes(body, call)
            && cx.log.fire(&FORWARD_MASKED, body[call].origin)
        {
            let bound = body.inst_id_bound();
            let (mask, others) = (body[call].operand(1), body[call].operand(2));
            let lanes = body.build_before(call).select(mask, stored, others);
            body.replace(call, lanes);
            return settle(body, cx, bound);
        }
        let Some(key) = Expression::of(cx.query(body), &body[call]) else { return };
        let memory = &self.memory;
        if let Some(&earlier) = self.calls.get(&key)
            && body.contains(earlier)
            && memory.ssa.dominators.is_available(body, earlier.into(), call)
            && same_operation(&body[earlier], &body[call])
            && memory.check_unwritten_for(body, memory.between(body, earlier, call), call).is_ok()
            && cx.log.fire(&REUSE, body[call].origin)
        {
            replace_with_equal(body, call, earlier);
            self.memory.changed(earlier);
        } else {
            self.calls.insert(key, call);
        }
    }

    /// The vector that was last stored where a masked load reads, whole or under the same mask.
    fn stored_lanes(&self, body: &Body, load: Inst) -> Option<Value> {
        (body[load].intrinsic() == Some(Intrinsic::MaskedLoad)).then_some(())?;
        let region = self.memory.region(body, load)?;
        let store = self.memory.last_write(body, load, &region)?;
        let data = &body[store];
        let covers_lanes = match data.intrinsic() {
            Some(Intrinsic::MaskedStore) => data.operand(2) == body[load].operand(1),
            _ => data.op == Op::Store && data.is_simple_access(),
        };
        let is_same_vector = covers_lanes
            && body.type_of(data.operand(0)) == body[load].ty
            && self.memory.region(body, store)?.address.distance_from(&region.address) == Some(0);
        is_same_vector.then(|| data.operand(0))
    }
}
