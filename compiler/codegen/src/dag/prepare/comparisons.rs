//! Turns comparisons of two objects, field after field, into one comparison of their bytes.

use passlens_ir::{Align, Attributes, Block, Body, Flags, Inst, IntPredicate, Op, Order, Type, Value};
use passlens_opt::analysis::dereferenceable::{can_speculate_load, is_dereferenceable};
use passlens_opt::analysis::effects::has_side_effects;
use passlens_opt::analysis::gep::strip_constant_offsets;
use passlens_opt::{PassContext, Rule};

pub(super) const RULE: Rule =
    Rule::new("merge-comparisons", "a.x == b.x && a.y == b.y, for fields that adjoin = one memcmp of them all");

/// Longer comparisons might stay calls.
const MAX_BYTES: u64 = 32;

/// `bytes` bytes are equal at the two addresses.
#[derive(Clone, Copy)]
struct Span {
    sides: [(Value, i64); 2],
    bytes: u64,
}

/// A block's part in the comparison: the operand that says whether its fields are equal.
struct Link {
    user: Inst,
    index: usize,
    fields: Vec<Span>,
}

pub(super) fn merge(body: &mut Body, cx: &mut PassContext) {
    for block in body.blocks().collect::<Vec<_>>() {
        let Some((condition, ..)) = body[body.terminator(block)].as_conditional_branch() else { continue };
        let compares_loads = |test: &passlens_ir::InstData| {
            test.op == Op::Select || test.operands().iter().all(|&side| body.def_if(side, Op::Load).is_some())
        };
        if body.def(condition).is_some_and(compares_loads) {
            merge_from(body, cx, block);
        }
    }
}

#[inline(never)]
fn merge_from(body: &mut Body, cx: &mut PassContext, first: Block) -> Option<()> {
    let mut links = chain(body, cx, first)?;
    let whole = loop {
        match joined(&links) {
            _ if links.len() < 2 => return None,
            Some(whole) => break whole,
            None => links.pop(),
        };
    };
    let last = links.pop()?;
    let test = body[last.user].operand(last.index).as_inst()?;
    let is_readable = |&(base, offset): &(Value, i64)| {
        let end = u64::try_from(offset).map(|offset| offset + whole.bytes);
        end.is_ok_and(|end| is_dereferenceable(cx.module, cx.function, body, (base, end, Align::ONE), test))
    };
    if !whole.sides.iter().all(is_readable) || cx.may_call("memcmp").is_err() || !cx.log.allows(&RULE) {
        return None;
    }
    let size = cx.layout.index_type(Type::PTR);
    let signature = cx.ctx.function_type(Type::I32, &[Type::PTR, Type::PTR, size], false);
    let memcmp = cx.module.declare_function("memcmp", signature, Attributes::empty(3))?;
    cx.log.fired(&RULE, body[test].origin);

    // Nothing happens between the tests and they all fail alike, so the last can do the work of all.
    let mut build = body.build_before(test);
    let [a, b] = whole.sides.map(|(base, offset)| build.ptr_add(Flags::empty(), base, cx.ctx.int(size, offset)));
    let order = build.call(cx.module, memcmp, &[a, b, cx.ctx.int(size, whole.bytes as i64).into()]);
    let is_equal = build.icmp(IntPredicate::Eq, order, cx.ctx.zero(Type::I32));
    body.set_operand(last.user, last.index, is_equal);
    for link in links {
        body.merge_origin(order, body[link.user].origin);
        body.set_operand(link.user, link.index, Value::TRUE);
    }
    Some(())
}

/// The blocks from `first` on that only compare fields, and that leave in the same way if those differ.
fn chain(body: &Body, cx: &PassContext, first: Block) -> Option<Vec<Link>> {
    let branch = body.terminator(first);
    let (_, mut block, failure) = body[branch].as_conditional_branch()?;
    let mut links = vec![link(body, cx, first, branch, 0)?];
    while body.single_predecessor(block).is_some() && block != failure && links.len() < MAX_BYTES as usize {
        let end = body.terminator(block);
        let mut differing =
            body.phis(failure).filter(|&phi| body[phi].incoming_from(first) != body[phi].incoming_from(block));
        let does_more = body.insts(block).any(|inst| inst != end && !is_part_of_test(body, cx, inst));
        match (body[end].as_conditional_branch(), differing.next(), differing.next()) {
            _ if does_more => break,
            (Some((_, next, other)), None, _) if other == failure => {
                let Some(link) = link(body, cx, block, end, 0) else { break };
                links.push(link);
                block = next;
            }
            (None, Some(phi), None)
                if body[end].as_jump() == Some(failure) && body[phi].incoming_from(first) == Some(Value::FALSE) =>
            {
                let index = body[phi].blocks().iter().position(|&from| from == block)?;
                links.extend(link(body, cx, block, phi, index));
                break;
            }
            _ => break,
        }
    }
    Some(links)
}

/// Whether it can run although an earlier field differs.
fn is_part_of_test(body: &Body, cx: &PassContext, inst: Inst) -> bool {
    let is_compared = || body.has_one_use(inst) && body.users(inst).all(|user| body[user].op == Op::ICmp);
    match body[inst].op {
        Op::Load => is_compared() && can_speculate_load(cx.module, cx.function, body, inst),
        op => matches!(op, Op::GetElementPtr | Op::ICmp | Op::Select | Op::And),
    }
}

fn link(body: &Body, cx: &PassContext, block: Block, user: Inst, index: usize) -> Option<Link> {
    const MAX_DISTANCE: usize = 32;
    let q = cx.query(body);
    let quiet_end = body.insts_backwards(block).skip(1).take(MAX_DISTANCE);
    let recent: Vec<Inst> = quiet_end.take_while(|&inst| !has_side_effects(cx.module, &body[inst])).collect();
    let is_only_for_this =
        |value: Value| body.has_one_use(value) && value.as_inst().is_some_and(|it| recent.contains(&it));
    let side = |value: Value| {
        let load = body.def_if(value, Op::Load).filter(|load| load.is_simple_access() && is_only_for_this(value))?;
        (q.ty(load.operand(0)) == Type::PTR).then(|| strip_constant_offsets(cx.module, body, load.operand(0)))
    };
    let mut fields = Vec::new();
    let mut work = vec![body[user].operand(index)];
    while let Some(test) = work.pop() {
        is_only_for_this(test).then_some(())?;
        if let Some((Op::And, a, b)) = q.as_logic(test) {
            work.extend([a, b]);
            continue;
        }
        let compare = q.as_compare(test).filter(|compare| compare.predicate == IntPredicate::Eq)?;
        let bits = q.width(compare.lhs).filter(|bits| bits % 8 == 0 && !cx.ctx.is_vector(q.ty(compare.lhs)))?;
        fields.push(Span { sides: [side(compare.lhs)?, side(compare.rhs)?], bytes: u64::from(bits / 8) });
    }
    Some(Link { user, index, fields })
}

/// The one span that the fields make up, if they leave no gap.
fn joined(links: &[Link]) -> Option<Span> {
    let mut fields: Vec<Span> = links.iter().flat_map(|link| link.fields.iter().copied()).collect();
    fields.order_by_key(|field| field.sides[0].1);
    let extend = |whole: Span, field: &Span| {
        let ends = whole.sides.map(|(base, offset)| (base, offset.wrapping_add(whole.bytes as i64)));
        (ends == field.sides).then_some(Span { bytes: whole.bytes + field.bytes, ..whole })
    };
    fields[1..].iter().try_fold(fields[0], extend).filter(|whole| whole.bytes <= MAX_BYTES)
}
