//! Removes and shortens the detours that data takes through copies. It leaves the control flow as it is.

mod copies;
mod slots;
mod stores;

use passlens_ir::{Align, Attr, AttrValue, Body, Inst, Intrinsic, Op, Position, Type, Value};

use crate::analysis::alias::{Location, Region, is_memset, is_transfer, is_volatile};
use crate::analysis::library;
use crate::analysis::memory_ssa::Walker;
use crate::transform::dead::erase_with_operands;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "memcpyopt",
    summary: "Removes needless copies of memory",
    explanation: "A copy of a copy is taken from the original, and a call that fills a temporary which is then copied \
                  fills the destination itself. Runs of stores of one byte value become a memset. The first copies \
                  are often left unread, and dse removes them.",
    run: Run::Function(run),
    rules: || [copies::RULES, slots::RULES, stores::RULES].concat(),
};

struct Copier<'a, 'b> {
    body: &'a mut Body,
    cx: &'a mut PassContext<'b>,
    memory: Walker<'b>,
    /// The last is visited next.
    work: Vec<Inst>,
}

/// An address with what is known of its alignment.
#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    align: Align,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    /// A copy that was rewritten is looked at again, but not for ever.
    const VISITS_PER_INST: usize = 8;
    let dominators = &*cx.analyses.dominators(body);
    let reachable = dominators.reverse_postorder().iter().flat_map(|&block| body.insts(block));
    let mut work: Vec<Inst> = reachable.filter(|&inst| body[inst].op == Op::Store || body[inst].op.is_call()).collect();
    if !work.iter().any(|&inst| may_be_bulk(body, inst)) {
        return;
    }
    work.reverse();
    let memory = Walker::new(body, cx);
    let mut copier = Copier { body, cx, memory, work };
    for _ in 0..VISITS_PER_INST * copier.work.len() {
        let Some(inst) = copier.work.pop() else { break };
        if copier.body.contains(inst) && !is_volatile(&copier.body[inst]) {
            copier.visit(inst);
        }
    }
    copier.memory.ssa.verify(copier.body);
}

/// Whether a store or call is a fill or a copy, or could become part of one.
fn may_be_bulk(body: &Body, inst: Inst) -> bool {
    let data = &body[inst];
    match data.op {
        Op::Store => data.operand(0).is_const() || body.ctx.is_aggregate(body.type_of(data.operand(0))),
        _ => is_transfer(data) || is_memset(data),
    }
}

impl Copier<'_, '_> {
    fn visit(&mut self, inst: Inst) -> Option<()> {
        if is_transfer(&self.body[inst]) {
            return (self.simplify_copy(inst))
                .or_else(|| self.fill_destination_directly(inst))
                .or_else(|| self.copy_from_origin(inst))
                .or_else(|| self.share_slot(inst));
        }
        (self.aggregate_to_bulk(inst)).or_else(|| self.stores_to_fill(inst)).or_else(|| self.pass_origin_by_value(inst))
    }

    fn fire(&mut self, rule: &Rule, inst: Inst) -> Option<()> {
        self.cx.log.fire(rule, self.body[inst].origin).then_some(())
    }

    /// Whether one bulk operation may be turned into this other.
    fn has_builtin(&self, name: &str) -> bool {
        library::is_available(self.cx.module, self.cx.function, name)
    }

    fn erase(&mut self, inst: Inst) {
        erase_with_operands(self.cx.module, self.body, inst);
    }

    /// What a call accesses through an argument.
    fn region(&self, call: Inst, index: usize) -> Region {
        Location::of_argument(self.cx.module, self.body, &self.body[call], index).region(self.cx.module, self.body)
    }

    /// Whether nothing may write `region` between two accesses, of which the first dominates the second.
    fn is_kept(&self, region: &Region, earlier: Inst, later: Inst) -> bool {
        let span = self.memory.between(self.body, earlier, later);
        self.memory.check_unwritten(self.body, span, region).is_ok()
    }

    /// The address of a load or store, or an argument of a call.
    fn place(&self, inst: Inst, index: usize) -> Place {
        let data = &self.body[inst];
        let align = data.access().map(|access| access.align).or_else(|| data.call()?.attrs.param(index).align());
        Place { pointer: data.operand(index), align: align.unwrap_or_default() }
    }

    /// Builds a `memset`, `memcpy` or `memmove` before `at`, and visits it next. A byte's alignment is ignored.
    fn build_bulk(&mut self, at: Inst, kind: Intrinsic, [to, from]: [Place; 2], length: Value) -> Inst {
        let b = &mut self.body.build_at(Position::Before(at), at);
        let call = b.intrinsic(self.cx.module, kind, Type::VOID, &[to.pointer, from.pointer, length, Value::FALSE]);
        let pointers = if kind == Intrinsic::MemSet { 1 } else { 2 };
        let params = &mut self.body.inst_mut(call).call_mut().expect("a call").attrs.params;
        for (param, place) in params.iter_mut().zip([to, from]).take(pointers) {
            param.set(Attr::Align, AttrValue::Int(place.align.bytes()));
        }
        self.memory.insert(self.body, call);
        self.work.push(call);
        call
    }

    fn build_fill(&mut self, at: Inst, to: Place, byte: Value, length: Value) -> Inst {
        self.build_bulk(at, Intrinsic::MemSet, [to, Place { pointer: byte, align: Align::ONE }], length)
    }
}
