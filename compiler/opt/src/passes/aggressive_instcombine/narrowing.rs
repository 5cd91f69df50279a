//! Computes all that feeds a `trunc` in the narrow type. Unlike instcombine, it allows a value several uses.

use passlens_ir::{Body, HashMap, Inst, InstData, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::Query;
use crate::analysis::fold::fold_inst;
use crate::{PassContext, Rule};

pub const RULE: Rule = Rule::new(
    "narrow-expression",
    "trunc(f(zext x, zext y)) => f(x, y), if the high bits do not matter to f and nothing else uses its parts",
);

const MAX_NODES: usize = 32;

/// Operands before their users.
type Nodes = SmallVec<[Inst; MAX_NODES]>;

fn is_resize(data: &InstData) -> bool {
    matches!(data.op, Op::ZExt | Op::SExt | Op::Trunc)
}

/// Those that change their type with it.
fn wide_operands(data: &InstData) -> &[Value] {
    match data.op {
        _ if is_resize(data) => &[],
        Op::Select => &data.operands()[1..],
        _ => data.operands(),
    }
}

pub fn narrow(body: &mut Body, cx: &mut PassContext, trunc: Inst) -> Option<Value> {
    let q = cx.query(body);
    let (source, ty) = (body[trunc].operand(0), body[trunc].ty);
    let bits = cx.ctx.scalar_int_bits(ty).filter(|_| q.is_desirable_change(q.ty(source), ty))?;
    let nodes = gather(q, source.as_inst()?)?;
    let vanishes = |&node: &Inst| {
        let is_free = is_resize(&body[node]) && q.ty(body[node].operand(0)) == ty;
        is_free || body.users(node).all(|user| user == trunc || nodes.contains(&user) && !is_resize(&body[user]))
    };
    let is_possible =
        nodes.iter().all(vanishes) && nodes.iter().all(|&node| keeps_low_bits(q.at(node), &body[node], bits));
    (is_possible && cx.log.fire(&RULE, body[trunc].origin)).then(|| rebuild(body, cx, &nodes, ty))
}

fn gather(q: Query, root: Inst) -> Option<Nodes> {
    let mut nodes = Nodes::new();
    let mut path = Nodes::from_slice(&[root]);
    while let Some(&node) = path.last() {
        let data = &q.body[node];
        let is_known = is_resize(data) || data.op.is_int_binary() || data.op == Op::Select;
        (is_known && nodes.len() + path.len() <= MAX_NODES).then_some(())?;
        let is_done =
            |operand: &Value| q.int(*operand).is_some() || operand.as_inst().is_some_and(|it| nodes.contains(&it));
        match wide_operands(data).iter().find(|operand| !is_done(operand)) {
            Some(operand) => path.push(operand.as_inst()?),
            None => nodes.extend(path.pop()),
        }
    }
    Some(nodes)
}

/// Whether the low bits of the result follow from those of the operands.
fn keeps_low_bits(q: Query, data: &InstData, bits: u32) -> bool {
    let largest = |index| q.known_bits(data.operand(index)).umax();
    let fits = |index| largest(index).active_bits() <= bits;
    let is_short_shift = || largest(1).below(bits).is_some();
    match data.op {
        Op::Shl => is_short_shift(),
        Op::LShr => is_short_shift() && fits(0),
        Op::AShr => {
            is_short_shift() && q.width(data.operand(0)).is_some_and(|wide| q.sign_bits(data.operand(0)) > wide - bits)
        }
        Op::UDiv | Op::URem => fits(0) && fits(1),
        op => !op.is_int_division(),
    }
}

#[inline(never)]
fn rebuild(body: &mut Body, cx: &PassContext, nodes: &[Inst], ty: Type) -> Value {
    let truncation = InstData::new(Op::Trunc, ty, &[]);
    let mut narrowed: HashMap<Value, Value> = HashMap::default();
    let mut last = Value::FALSE;
    for &node in nodes {
        let data = body[node].clone();
        let narrow = |&operand: &Value| match operand.as_const() {
            Some(constant) => fold_inst(cx.module, cx.function, &truncation, &[constant]).expect("a number").into(),
            None => narrowed[&operand],
        };
        let operands: SmallVec<[Value; 2]> = wide_operands(&data).iter().map(narrow).collect();
        let mut build = body.build_before(node);
        last = match data.op {
            _ if is_resize(&data) => build.resize(data.operand(0), ty, data.op == Op::SExt),
            Op::Select => build.select(data.operand(0), operands[0], operands[1]),
            op => build.binary(op, operands[0], operands[1]),
        };
        narrowed.insert(node.into(), last);
    }
    last
}
