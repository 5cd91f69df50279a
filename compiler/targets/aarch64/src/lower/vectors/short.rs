//! Vectors of 16 or 32 bits. In a register their lanes are spread out, and in memory they are packed.

use passlens_codegen::dag::{Builder, Node, Op, Val, Values, Vt};

use super::{is_regular, widened};

fn is_short(ty: Vt) -> bool {
    is_regular(ty) && ty.total_bits() < 64
}

/// The scalar that holds as many bits in a vector register.
fn carrier(ty: Vt) -> Vt {
    if ty.total_bits() == 16 { Vt::F16 } else { Vt::F32 }
}

/// The 64-bit vector that starts with this scalar.
fn starting_with(b: &Builder, scalar: Val) -> Val {
    b.vector_of(scalar.ty.filling(64), |index| if index == 0 { scalar } else { b.undef(scalar.ty) })
}

/// The short `ty` whose lanes start at `start` in a legal vector.
fn spread(b: &Builder, packed: Val, start: u32, ty: Vt, extension: Op) -> Val {
    let wide = b.register_parts(ty).0;
    let extended = b.cast(extension, packed, packed.ty.with_bits(wide.bits()));
    b.assemble(ty, &[b.subvector(extended, start, ty.lanes())])
}

/// The vector and the lane from which `spread` took the lanes of `bits` bits that `wide` holds.
fn origin(b: &Builder, wide: Val, bits: u32) -> Option<(Val, u32)> {
    let node = b.node(wide);
    match node.op {
        _ if wide.ty.bits() == bits => Some((wide, 0)),
        Op::ZExt | Op::SExt if node.input_type().lanes() == wide.ty.lanes() && node.input_type().bits() >= bits => {
            origin(b, node.operands[0], bits)
        }
        Op::Shuffle => {
            let (start, (packed, offset)) = (node.extracted_part()?, origin(b, node.operands[0], bits)?);
            Some((packed, offset + start))
        }
        _ => None,
    }
}

/// A 64-bit vector that starts with the lanes of a short one.
fn packed(b: &Builder, short: Val) -> Val {
    let (mut vector, bits) = (b.parts(short)[0], short.ty.bits());
    if let Some((packed, 0)) = origin(b, vector, bits) {
        return b.subvector(packed, 0, 64 / bits);
    }
    while vector.ty.bits() > bits {
        let full = widened(b, vector);
        vector = b.cast(Op::Trunc, full, full.ty.with_bits(full.ty.bits() / 2));
    }
    vector
}

pub(super) fn load(b: &Builder, node: &Node) -> Option<Values> {
    let ty = Some(node.ty()).filter(|&ty| is_short(ty) && ty == node.memory().ty)?;
    let (scalar, chain) = b.load(carrier(ty), node.operands[0], node.address(), node.memory().piece(carrier(ty), 0));
    let vector = b.bitcast(starting_with(b, scalar), ty.filling(64));
    Some(Values::from_slice(&[spread(b, vector, 0, ty, Op::ZExt), chain]))
}

pub(super) fn store(b: &Builder, node: &Node) -> Option<Val> {
    let value = Some(node.operands[1]).filter(|value| is_short(value.ty) && value.ty == node.memory().ty)?;
    let scalar = b.lane(b.bitcast(packed(b, value), carrier(value.ty).filling(64)), 0);
    Some(b.store(node.operands[0], scalar, node.address(), node.memory().piece(scalar.ty, 0)))
}

pub(super) fn cast(b: &Builder, node: &Node) -> Option<Val> {
    let (ty, x) = (node.ty(), node.operands[0]);
    let has_register = |ty: Vt| ty.bits() >= 8 && b.is_legal_type(ty.filling(64));
    if !(is_short(ty) || is_short(x.ty)) || !has_register(ty) || !has_register(x.ty) {
        return None;
    }
    let register = match x.ty {
        from if is_short(from) => packed(b, x),
        from if from.is_vector() => b.subvector(x, 0, 64 / from.bits()),
        _ => starting_with(b, x),
    };
    let register = b.bitcast(register, ty.filling(64));
    Some(match () {
        _ if is_short(ty) => spread(b, register, 0, ty, Op::ZExt),
        _ if ty.is_vector() => b.subvector(register, 0, ty.lanes()),
        _ => b.lane(register, 0),
    })
}

/// Lanes that were spread out with zeros are spread out again with their signs.
pub(super) fn extend(b: &Builder, node: &Node) -> Option<Val> {
    let x = Some(node.operands[0]).filter(|x| node.op == Op::SExt && is_short(x.ty) && is_regular(node.ty()))?;
    let (packed, start) = origin(b, b.parts(x)[0], x.ty.bits())?;
    Some(b.cast(Op::SExt, b.parts(spread(b, packed, start, x.ty, Op::SExt))[0], node.ty()))
}

pub(super) fn shuffle(b: &Builder, node: &Node) -> Option<Val> {
    let (ty, first, second) = (node.ty(), node.operands[0], node.operands[1]);
    if is_short(first.ty) && b.is_legal_type(ty) {
        let inputs = [first, second];
        let is_packed = |&input: &Val| b.is_undef(input) || origin(b, b.parts(input)[0], ty.bits()).is_some();
        if !inputs.iter().all(is_packed) {
            return Some(b.cast(Op::Trunc, b.shuffle(b.parts(first)[0], b.parts(second)[0], node.mask()), ty));
        }
        let [low, high] = inputs.map(|it| if b.is_undef(it) { b.undef(ty.filling(64)) } else { packed(b, it) });
        let (lanes, gap) = (first.ty.lanes() as i32, (low.ty.lanes() - first.ty.lanes()) as i32);
        let mask: Vec<_> = node.mask().iter().map(|&lane| if lane >= lanes { lane + gap } else { lane }).collect();
        return Some(b.shuffle(low, high, &mask));
    }
    if !is_short(ty) || !b.is_legal_type(first.ty) {
        return None;
    }
    let is_mask = b.is_boolean(first) && (b.is_undef(second) || b.is_boolean(second));
    let (packed, start) = node.extracted_part().map(|start| (first, start)).unwrap_or_else(|| {
        let mask = (0..first.ty.lanes() as usize).map(|lane| node.mask().get(lane).copied().unwrap_or(-1));
        (b.shuffle(first, second, &mask.collect::<Vec<_>>()), 0)
    });
    Some(spread(b, packed, start, ty, if is_mask { Op::SExt } else { Op::ZExt }))
}
