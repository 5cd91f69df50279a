//! The names that rows for vectors may use.

use passlens_codegen::dag::patterns::{Item, Vocabulary};
use passlens_codegen::dag::{Data, Op, Selector, Val};
use smallvec::SmallVec;

use crate::instructions::{Arrangement, Crypto, Float, Neon, Simd, SimdFloat, SimdMove, SimdResize};
use crate::lower::permutations::{Permutation, insertion};

type Parts = Option<SmallVec<[Item; 3]>>;

pub(crate) static VOCABULARY: Vocabulary = Vocabulary {
    tables: &[
        Simd::table,
        SimdResize::table,
        SimdFloat::table,
        SimdMove::table,
        Neon::table,
        Crypto::table,
        Float::table,
    ],
    type_groups: &[
        ("bytes", "v8i8 v16i8"),
        ("shorts", "v4i16 v8i16"),
        ("words", "v2i32 v4i32"),
        ("longs", "v1i64 v2i64"),
        ("ints", "bytes shorts words longs"),
        ("halves", "v4f16 v8f16"),
        ("reals", "v2f32 v4f32 v1f64 v2f64"),
        ("floats", "halves reals"),
        ("vectors", "ints floats"),
        ("narrow", "v8i8 v4i16 v2i32"),
        ("joined", "v16i8 v8i16 v4i32"),
        ("wide", "v8i16 v4i32 v2i64"),
    ],
    shapes: &[
        ("low", |s, value| values(&[half(s, value, 0)?])),
        ("high", |s, value| values(&[half(s, value, 1)?])),
        ("concat", |s, value| values(&s.node_if(value, Op::Shuffle).filter(|it| it.is_concatenation())?.operands)),
        // Unlike `zext` and `sext`, these may have other users.
        ("unsigned", |s, value| values(&[s.as_unary(value, Op::ZExt)?])),
        ("signed", |s, value| values(&[s.as_unary(value, Op::SExt)?])),
        ("clamp_signed", |s, value| clamped(s, value, true)),
        ("clamp_unsigned", |s, value| clamped(s, value, false)),
        ("power_of_two", power_of_two),
        ("first", |s, value| values(&[only_first_lane(s, value)?])),
        // A constant's lanes may be narrower than any register.
        ("splat", |s, value| values(&[s.splat_value(value).filter(|it| it.ty.is_float() || it.ty.bits() >= 32)?])),
        // One lane of a register: as a scalar, and in every lane.
        ("element", |s, value| element(s, value, s.node(value).input_type().bits()).and_then(with_number)),
        ("lane", lane),
        ("splat_lane", lane),
        ("rev", |s, value| permuted(s, value, |it| if let Permutation::Rev(bits) = it { Some(bits) } else { None })),
        ("zip", |s, value| permuted(s, value, |it| if let Permutation::Zip(n) = it { Some(n) } else { None })),
        ("uzp", |s, value| permuted(s, value, |it| if let Permutation::Uzp(n) = it { Some(n) } else { None })),
        ("trn", |s, value| permuted(s, value, |it| if let Permutation::Trn(n) = it { Some(n) } else { None })),
        ("ext", |s, value| {
            permuted(s, value, |it| if let Permutation::Ext(n) = it { Some(n * value.ty.bits() / 8) } else { None })
        }),
        ("inserted", inserted),
    ],
    roots: &[
        ("low", Op::Shuffle),
        ("high", Op::Shuffle),
        ("concat", Op::Shuffle),
        ("first", Op::BuildVector),
        ("splat", Op::BuildVector),
        ("element", Op::ExtractElement),
        ("lane", Op::Shuffle),
        ("splat_lane", Op::BuildVector),
        ("rev", Op::Shuffle),
        ("zip", Op::Shuffle),
        ("uzp", Op::Shuffle),
        ("trn", Op::Shuffle),
        ("ext", Op::Shuffle),
        ("inserted", Op::Shuffle),
    ],
    functions: &[
        // The arrangement of a value.
        ("of", |_, items| Arrangement::code(items[0].value()?.ty)),
        // How many bits of whole bytes are zero at the bottom of a number.
        ("place", |_, items| Some((items[0].number()?.trailing_zeros() & 24).into())),
    ],
    lane_type: Arrangement::code,
};

fn values(values: &[Val]) -> Parts {
    Some(values.iter().map(|&value| Item::Value(value)).collect())
}

fn with_number((value, number): (Val, u32)) -> Parts {
    Some([Item::Value(value), Item::Number(number.into())].into_iter().collect())
}

fn half(s: &Selector, value: Val, side: u32) -> Option<Val> {
    let part = s.node_if(s.holder(value), Op::Shuffle).filter(|it| it.ty().lanes() < it.input_type().lanes())?;
    (part.extracted_part()? == side * part.ty().lanes()).then(|| part.operands[0])
}

/// What is clamped, with signs, to the range of lanes that are half as wide.
fn clamped(s: &Selector, value: Val, is_signed: bool) -> Parts {
    let clamp = s.as_clamp(value);
    values(&[clamp.saturates(value.ty.bits() / 2, is_signed, [true; 2]).then_some(clamp.value)?])
}

/// The exponent of a float constant that is 2, 4, 8 or the like.
fn power_of_two(s: &Selector, value: Val) -> Parts {
    let Data::Float(float) = &s.node(s.splat_value(value)?).data else { return None };
    let bits = float.to_f64().to_bits();
    let exponent = Some((bits >> 52) as i64 - 1023).filter(|it| bits << 12 == 0 && (1..=64).contains(it))?;
    Some([Item::Number(exponent)].into_iter().collect())
}

pub(super) fn only_first_lane(s: &Selector, value: Val) -> Option<Val> {
    let (&first, rest) = s.node_if(value, Op::BuildVector)?.operands.split_first()?;
    rest.iter().all(|&lane| s.is_undef(lane)).then_some(first)
}

/// The vector and the lane where lane `index` already is, before any parting or joining.
fn source(s: &Selector, mut vector: Val, mut index: u32) -> (Val, u32) {
    while let Some(shuffle) = s.node_if(vector, Op::Shuffle).filter(|it| it.ty() != it.input_type()) {
        let (Ok(lane), lanes) = (u32::try_from(shuffle.mask()[index as usize]), shuffle.input_type().lanes()) else {
            break;
        };
        (vector, index) = (shuffle.operands[(lane / lanes) as usize], lane % lanes);
    }
    (vector, index)
}

/// The lane of `bits` bits that a scalar is taken from.
pub(super) fn element(s: &Selector, scalar: Val, bits: u32) -> Option<(Val, u32)> {
    let (vector, index) = s.as_binary(scalar, Op::ExtractElement).filter(|(vector, _)| vector.ty.bits() == bits)?;
    Some(source(s, vector, s.constant(index)?.below(vector.ty.lanes())?))
}

/// A float is itself the first lane of its register.
fn lane(s: &Selector, value: Val) -> Parts {
    if let Some(shuffle) = s.node_if(value, Op::Shuffle) {
        let mut lanes = shuffle.mask().iter().filter_map(|&lane| u32::try_from(lane).ok());
        let index =
            lanes.next().filter(|&first| first < shuffle.input_type().lanes() && lanes.all(|lane| lane == first))?;
        return with_number(source(s, shuffle.operands[0], index));
    }
    let scalar = s.splat_value(value).filter(|&scalar| !s.is_constant(scalar))?;
    with_number(element(s, scalar, value.ty.bits()).or(scalar.ty.is_float().then_some((scalar, 0)))?)
}

/// The two operands, and the number that `pick` finds in the permutation.
fn permuted(s: &Selector, value: Val, pick: impl Fn(Permutation) -> Option<u32>) -> Parts {
    let shuffle = s.node_if(value, Op::Shuffle).filter(|it| it.input_type() == value.ty)?;
    let (permutation, inputs) = Permutation::find(shuffle.mask(), value.ty)?;
    let mut parts = values(&inputs.map(|input| shuffle.operands[input]))?;
    parts.push(Item::Number(pick(permutation)?.into()));
    Some(parts)
}

/// A vector and its lane that changes, then the vector and the lane that it gets.
fn inserted(s: &Selector, value: Val) -> Parts {
    let shuffle = s.node_if(value, Op::Shuffle).filter(|it| it.input_type() == value.ty)?;
    let (input, index) = insertion(shuffle.mask())?;
    let (from, lanes) = (shuffle.mask()[index] as u32, value.ty.lanes());
    let mut parts = with_number((shuffle.operands[input], index as u32))?;
    parts.extend(with_number(source(s, shuffle.operands[(from / lanes) as usize], from % lanes))?);
    Some(parts)
}
