//! Computations that some of the paths into a block have done already.

use passlens_ir::{Block, Body, Inst, Op, Value};
use smallvec::SmallVec;

use super::Numbering;
use crate::analysis::effects::is_speculatable;
use crate::analysis::expression::Expression;
use crate::transform::cfg::merge_values;
use crate::transform::merge::{Placement, merge_promises};
use crate::{Parameter, PassContext, Rule};

pub const RULES: &[Rule] = &[COMPLETE];

const COMPLETE: Rule =
    Rule::new("compute-on-missing-path", "what all paths but one have computed need only be computed on that one");

const MAX_PATHS: usize = 8;
const MAX_DEPTH: u8 = 4;

/// Whether what is put at the end of `from` runs on one edge only.
pub fn has_room_on_edge(body: &Body, from: Block) -> bool {
    body[body.terminator(from)].as_jump().is_some()
}

fn made_in(body: &Body, value: Value, block: Block) -> Option<Inst> {
    value.as_inst().filter(|&inst| body.block_of(inst) == block)
}

/// Whether an address that `block` uses can be computed in its predecessors.
pub fn can_translate(body: &Body, address: Value, block: Block) -> bool {
    let mut work: SmallVec<[(Value, u8); 8]> = smallvec::smallvec![(address, 0)];
    while let Some((value, depth)) = work.pop() {
        let Some(data) = made_in(body, value, block).map(|inst| &body[inst]).filter(|data| data.op != Op::Phi) else {
            continue;
        };
        let is_cheap = data.op.is_cast() || matches!(data.op, Op::GetElementPtr | Op::Add | Op::Sub | Op::Shl | Op::Or);
        if !is_cheap || depth == MAX_DEPTH || data.operands().len() > 4 {
            return false;
        }
        work.extend(data.operands().iter().map(|&operand| (operand, depth + 1)));
    }
    true
}

/// Computes at the end of `from` what `value` will be in `block`. [`can_translate`] bounds the recursion.
pub fn translate(body: &mut Body, value: Value, block: Block, from: Block) -> Value {
    let Some(inst) = made_in(body, value, block) else { return value };
    if body[inst].op == Op::Phi {
        return body[inst].incoming_from(from).expect("an edge that exists");
    }
    let data = body[inst].clone();
    let operands: Vec<Value> = data.operands().iter().map(|&operand| translate(body, operand, block, from)).collect();
    let mut copy = data.with_operands(&operands);
    copy.name = body.derived_name(copy.name, ".pre");
    body.insert(body.end_of(from), copy).into()
}

impl Numbering<'_> {
    pub(super) fn complete_expression(
        &mut self,
        body: &mut Body,
        cx: &mut PassContext,
        inst: Inst,
        is_certain: bool,
    ) -> Option<()> {
        let block = body.block_of(inst);
        let data = &body[inst];
        let sources = body.predecessors(block);
        // A comparison or an address is best left beside its user, which can often do it for free.
        let is_worthwhile = data.op.is_binary() || data.op.is_cast() || matches!(data.op, Op::Select | Op::FNeg);
        if !is_worthwhile || !(2..=MAX_PATHS).contains(&sources.len()) || cx.settings.has(Parameter::NoPre) {
            return None;
        }
        let mut inner = data.operands().iter().filter_map(|&operand| made_in(body, operand, block));
        if !inner.all(|operand| body[operand].op == Op::Phi) || !is_certain && !is_speculatable(cx.module, data) {
            return None;
        }
        let dominators = &self.memory.ssa.dominators;
        let (mut found, mut missing) = (SmallVec::<[(Block, Value); 4]>::new(), None);
        for &from in sources {
            dominators.rank(from).filter(|&rank| Some(rank) < dominators.rank(block))?;
            let incoming = |value| made_in(body, value, block).and_then(|phi| body[phi].incoming_from(from));
            let key = Expression::of(cx.query(body), &data.mapped(|value| incoming(value).unwrap_or(value), |to| to))?;
            match self.values.computed_in(body, &key, inst, from) {
                Some(copy) => found.push((from, copy.into())),
                None => (missing.replace(from).is_none() && has_room_on_edge(body, from)).then_some(())?,
            }
        }
        let key = Expression::of(cx.query(body), data)?;
        if !cx.log.fire(&COMPLETE, data.origin) {
            return None;
        }
        for copy in found.iter().filter_map(|(_, copy)| copy.as_inst()) {
            merge_promises(body, copy, inst, Placement::Stays);
        }
        found.extend(missing.map(|from| (from, translate(body, inst.into(), block, from))));
        let merged = merge_values(body, block, &found, inst);
        body.replace(inst, merged);
        self.values.record(key, merged.as_inst()?);
        Some(())
    }
}
