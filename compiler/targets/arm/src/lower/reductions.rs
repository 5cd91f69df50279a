//! Rules that find MVE's widening sums and loads, before the wide types in them would be split.

use passlens_codegen::dag::{Builder, Combine, Data, Legality, Memory, Node, NodeId, Op, Val, Values, Vt, replacement};

use super::machine_pair;
use crate::instructions::{Lanes, Mve};

pub const RULES: &[Combine] = &[
    Combine::new(
        "sum-across-lanes",
        "reduce.add(select(m, ext a * ext b, 0)) = vmlav a, b on the lanes of m",
        &[Op::Reduce],
        sum,
    ),
    Combine::new("accumulate-across-lanes", "x + vaddv a = vaddva x, a", &[Op::Add], accumulate),
    Combine::new(
        "widening-masked-load",
        "ext(masked.load p) = a masked load of p that extends",
        &[Op::ZExt, Op::SExt],
        widen_load,
    ),
];

/// The full vector that `value` extends, and how.
fn extended(b: &Builder, value: Val) -> Option<(Val, Op)> {
    let source = [Op::SExt, Op::ZExt].into_iter().find_map(|op| Some((b.as_unary(value, op)?, op)));
    source.filter(|(source, _)| b.is_legal_type(source.ty) && source.ty.bits() >= 8)
}

/// One vector, or two whose lanes are multiplied, and how their lanes are extended.
fn terms(b: &Builder, value: Val) -> Option<(Values, Op)> {
    let product = |value| {
        let (x, y) = b.as_binary(value, Op::Mul)?;
        let ((x, how), (y, other)) = (extended(b, x)?, extended(b, y)?);
        (how == other && x.ty == y.ty).then(|| (Values::from_slice(&[x, y]), how))
    };
    let widened_product = || {
        let inner = [Op::SExt, Op::ZExt].into_iter().find_map(|op| Some((b.as_unary(value, op)?, op)))?;
        product(inner.0).filter(|(factors, how)| *how == inner.1 && inner.0.ty.bits() >= 2 * factors[0].ty.bits())
    };
    let plain = || {
        let factors = b.as_binary(value, Op::Mul).filter(|_| b.has_one_use(value));
        let inputs = factors.map_or(Values::from_slice(&[value]), |(x, y)| Values::from_slice(&[x, y]));
        (b.is_legal_type(value.ty) && value.ty.bits() >= 8).then_some((inputs, Op::ZExt))
    };
    let single = || extended(b, value).map(|(source, how)| (Values::from_slice(&[source]), how));
    product(value).or_else(widened_product).or_else(single).or_else(plain)
}

fn sum(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let mut value = node.operands[0];
    let ty = node.ty();
    if node.reduction() != Op::Add || b.legality != Legality::Nothing {
        return None;
    }
    let select = b
        .node_if(value, Op::Select)
        .filter(|select| select.operands[0].ty.is_vector() && b.is_zero(select.operands[2]));
    let mask = select.map(|select| {
        value = select.operands[1];
        select.operands[0]
    });
    let (mut inputs, extension) = terms(b, value)?;
    let bits = inputs[0].ty.bits();
    let is_product = inputs.len() == 2;
    let op = match (ty.bits(), is_product) {
        (..=32, false) => Mve::Vaddv,
        (..=32, true) => Mve::Vmlav,
        (64, false) if bits == 32 => Mve::Vaddlv,
        (64, true) if bits >= 16 => Mve::Vmlalv,
        _ => return None,
    };
    inputs.push(b.immediate(Lanes::with_sign(extension == Op::SExt).of(bits)));
    inputs.extend(mask);
    replacement(match ty {
        Vt::I64 => b.value(Op::BuildPair, ty, &machine_pair(b, op, &inputs)),
        _ => b.cast(Op::Trunc, b.machine(op, Vt::I32, &inputs), ty),
    })
}

fn accumulate(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (x, y) = (node.operands[0], node.operands[1]);
    let ty = node.ty();
    let with_sum = |(start, total): (Val, Val)| {
        let inner = if matches!(b.op(total), Op::BuildPair | Op::Trunc) { b.operand(total, 0) } else { total };
        let sum = b.node_if(inner, Op::Machine).filter(|_| b.has_one_use(total) && b.has_one_use(inner))?;
        let is_long = b.op(total) == Op::BuildPair && *b.results(inner) == *b.node(total).operands;
        let op = match Mve::of(sum.opcode())? {
            Mve::Vaddv if ty.bits() <= 32 => Mve::Vaddva,
            Mve::Vmlav if ty.bits() <= 32 => Mve::Vmlava,
            Mve::Vaddlv if is_long => Mve::Vaddlva,
            Mve::Vmlalv if is_long => Mve::Vmlalva,
            _ => return None,
        };
        Some((op, start, sum))
    };
    let (op, start, sum) = [(x, y), (y, x)].into_iter().find_map(with_sum)?;
    let word = |value| b.resize(Op::AnyExt, value, Vt::I32);
    replacement(match ty {
        Vt::I64 => {
            let halves = [word(start), word(b.shift(Op::LShr, start, 32))];
            b.value(Op::BuildPair, ty, &machine_pair(b, op, &[&halves, &sum.operands[..]].concat()))
        }
        _ => b.cast(Op::Trunc, b.machine(op, Vt::I32, &[&[word(start)], &sum.operands[..]].concat()), ty),
    })
}

fn widen_load(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let narrow = node.operands[0];
    let ty = node.ty();
    let load =
        b.node_if(narrow, Op::MaskedLoad).filter(|load| b.has_one_use(narrow) && load.memory().ty == narrow.ty)?;
    let (memory, other): (Memory, Val) = (load.memory().extending(node.op), load.operands[3]);
    if !b.is_legal_type(ty) || !b.env.lowering.allows_access(ty, &memory) || !(b.is_undef(other) || b.is_zero(other)) {
        return None;
    }
    let operands = [&load.operands[..3], &[b.int(ty, 0)]].concat();
    let wide = b.make(load.like(&[ty, Vt::CHAIN], &operands).with_data(Data::Memory(memory)));
    b.also_replace(narrow, &[b.undef(narrow.ty), wide[1]]);
    replacement(wide[0])
}
