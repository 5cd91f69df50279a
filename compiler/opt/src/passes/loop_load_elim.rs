//! Hands what one iteration stores to the load of the next.

use passlens_ir::graph::{LoopForest, LoopId};
use passlens_ir::{Body, Inst, ModRef, Op, Symbol, Value};

use crate::analysis::alias::{AliasAnalysis, Location, Size, underlying_object};
use crate::analysis::dereferenceable::forbids_extra_loads;
use crate::analysis::effects::{always_continues, may_write};
use crate::analysis::loop_shape::{LoopShape, closes_irreducible_cycle, loop_insts};
use crate::analysis::scev::{Expander, Expr, Scev};
use crate::transform::copy::declares_scope;
use crate::transform::dead::erase_dead;
use crate::transform::loop_form::{simplify_loops, with_form_rules};
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "loop-load-elim",
    summary: "Reuses what the last iteration stored",
    explanation: "In a loop such as a[i] += a[i - 1], each iteration loads what the one before it has stored. A phi \
                  carries that value instead, and only the first is loaded, before the loop. It comes after the \
                  vectoriser, whose loops can have the same shape.",
    run: Run::Function(run),
    rules: || with_form_rules(&[CARRY]),
};

const CARRY: Rule = Rule::new("carry-store", "a load of what the previous iteration stored gives that value");

/// Of loads, and of writes, in one loop.
const MAX_ACCESSES: usize = 32;

/// The accesses of an innermost loop.
struct Accesses {
    /// Those that each iteration is sure to run.
    loads: Vec<Inst>,
    writes: Vec<Inst>,
}

struct Carry {
    shape: LoopShape,
    load: Inst,
    store: Inst,
    /// Where the first iteration loads.
    base: Value,
    start: Expr,
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let loops = cx.analyses.loops(body);
    if loops.ids().any(|id| Accesses::of(body, cx, &loops, id).is_some()) && !forbids_extra_loads(cx.function) {
        carry_all(body, cx);
    }
}

impl Accesses {
    /// `None` unless the loop loads and stores at two places in one object.
    fn of(body: &Body, cx: &PassContext, loops: &LoopForest, id: LoopId) -> Option<Self> {
        loops[id].children.is_empty().then_some(())?;
        let certain = body.insts(loops[id].header).take_while(|&inst| always_continues(cx.module, &body[inst]));
        let loads: Vec<Inst> = certain.filter(|&it| body[it].op == Op::Load && body[it].is_simple_access()).collect();
        (1..=MAX_ACCESSES).contains(&loads.len()).then_some(())?;
        let writes: Vec<Inst> = loop_insts(body, loops, id).filter(|&inst| may_write(cx.module, &body[inst])).collect();
        let has_pair = || loads.iter().any(|&load| writes.iter().any(|&write| may_feed(body, cx, write, load)));
        (writes.len() <= MAX_ACCESSES && has_pair()).then_some(Self { loads, writes })
    }
}

fn may_feed(body: &Body, cx: &PassContext, store: Inst, load: Inst) -> bool {
    let (data, from) = (&body[store], body[load].operand(0));
    data.op == Op::Store
        && data.is_simple_access()
        && body.type_of(data.operand(0)) == body[load].ty
        && data.operand(1) != from
        && underlying_object(cx.module, body, data.operand(1)) == underlying_object(cx.module, body, from)
}

#[inline(never)]
fn carry_all(body: &mut Body, cx: &mut PassContext) {
    let loops = simplify_loops(body, cx);
    let evolution = cx.evolution(body);
    let aliases = AliasAnalysis::new(cx.module, cx.function);
    let mut carried = Vec::new();
    for shape in LoopShape::all(body, &loops) {
        let Some(accesses) = Accesses::of(body, cx, &loops, shape.id) else { continue };
        if loops[shape.id].blocks.iter().any(|&block| closes_irreducible_cycle(body, &evolution.dominators, block)) {
            continue;
        }
        for &load in &accesses.loads {
            let scev = evolution.on(body);
            let mut stores = accesses.writes.iter().rev().filter(|&&store| may_feed(body, cx, store, load));
            let Some(carry) = stores.find_map(|&store| Carry::new(scev, cx, shape, store, load)) else { continue };
            if let Some(write) = carry.obstacle(scev, &aliases, &accesses.writes) {
                cx.log.declined(body[load].origin, || {
                    let (kind, line) = (body[write].op.name(), body.ctx.origin_line(body[write].origin));
                    format!(
                        "The load stays, because the {kind} on line {line} may change what the last iteration stored."
                    )
                });
            } else if cx.log.fire(&CARRY, body[load].origin) {
                let pointer =
                    Expander::new(&evolution).expand_pointer(body, carry.base, carry.start, shape.entrance(body));
                carried.push((carry, pointer));
            }
        }
    }
    // An address may be based on a load of an earlier loop, so none goes before all the new ones stand.
    let firsts: Vec<Inst> = carried.iter().map(|(carry, pointer)| carry.load_first(body, *pointer)).collect();
    let mut dead = Vec::new();
    for ((Carry { shape, load, store, .. }, _), first) in carried.into_iter().zip(firsts) {
        let incoming = [(shape.preheader, first.into()), (shape.latch, body[store].operand(0))];
        let ty = body[load].ty;
        let phi = body.build_at(body.start_of(shape.header), load).phi(ty, &incoming);
        dead.extend(body[load].operand(0).as_inst());
        body.replace(load, phi);
    }
    erase_dead(cx.module, body, dead);
}

fn size_of(scev: Scev, access: Inst) -> Option<i64> {
    Size::of_type(scev.module, scev.body.type_of(scev.body.accessed_value(access))).exact()?.try_into().ok()
}

fn address_of(scev: Scev, access: Inst) -> Option<Expr> {
    scev.seen_from(scev.body[access].pointer()?, scev.body.block_of(access))
}

/// How many bytes a store lies after a load in the same iteration, and how far both move in each.
fn distance_and_stride(scev: Scev, id: LoopId, store: Inst, load: Inst) -> Option<(i64, i64)> {
    let (to, from) = (address_of(scev, store)?, address_of(scev, load)?);
    let pointer_type = |access: Inst| scev.body[access].pointer().map(|pointer| scev.body.type_of(pointer));
    (pointer_type(store) == pointer_type(load)).then_some(())?;
    scev.as_const(scev.sub(to, from)).zip(scev.as_const(scev.as_affine(from, id)?.step))
}

impl Carry {
    fn new(scev: Scev, cx: &PassContext, shape: LoopShape, store: Inst, load: Inst) -> Option<Self> {
        let (distance, stride) = distance_and_stride(scev, shape.id, store, load)?;
        let start = scev.as_affine(address_of(scev, load)?, shape.id)?.start;
        Expander::new(&scev).cost(scev.body, cx.costs, start)?;
        let feeds = distance == stride
            && stride.checked_abs()? >= size_of(scev, load)?
            && shape.runs_every_iteration(&scev.loops, &scev.dominators, scev.body.block_of(store));
        feeds.then_some(Self { shape, load, store, base: scev.pointer_base(start)?, start })
    }

    /// A write that may touch the bytes between the store and the load.
    fn obstacle(&self, scev: Scev, aliases: &AliasAnalysis, writes: &[Inst]) -> Option<Inst> {
        let body = scev.body;
        let read = Location::of(scev.module, body, &body[self.load]).expect("a load");
        let mut anywhere = Location { size: Size::Anywhere, ..read }.region(scev.module, body);
        if writes.iter().any(|&write| declares_scope(body, write)) {
            anywhere = anywhere.in_any_scope();
        }
        writes.iter().copied().filter(|&write| write != self.store).find(|&write| {
            aliases.region_mod_ref(body, write, &anywhere).contains(ModRef::WRITE)
                && self.misses(scev, write) != Some(true)
        })
    }

    /// Whether a store at a known distance goes elsewhere, or runs when the bytes do not matter.
    fn misses(&self, scev: Scev, write: Inst) -> Option<bool> {
        let body = scev.body;
        (body[write].op == Op::Store && body[write].is_simple_access()).then_some(())?;
        let (distance, stride) = distance_and_stride(scev, self.shape.id, write, self.load)?;
        let overlapping = 1 - size_of(scev, write)?..size_of(scev, self.load)?;
        let precedes = |other: Inst| scev.dominators.is_available(body, write.into(), other);
        let hits_this = precedes(self.load) && overlapping.contains(&distance);
        let hits_next = !precedes(self.store) && overlapping.contains(&distance.checked_sub(stride)?);
        Some(!hits_this && !hits_next)
    }

    fn load_first(&self, body: &mut Body, pointer: Value) -> Inst {
        let mut data = body[self.load].clone().with_operands(&[pointer]);
        data.name = body.derived_name(data.name, ".first");
        data.metadata.retain(|kind, _| !matches!(kind, Symbol::ALIAS_SCOPE | Symbol::NOALIAS | Symbol::ACCESS_GROUP));
        body.insert(body.end_of(self.shape.preheader), data)
    }
}
