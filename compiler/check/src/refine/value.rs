//! Symbolic values. Vectors and aggregates are flat lists of scalars.

use passlens_ir::{Context, Type, TypeData};

use super::world::{ARGUMENT_BITS, OBJECT_BITS};
use super::{Modelled, unsupported};
use crate::interpret::member_types;
use crate::solver::Term;

const MAX_SCALARS: usize = 512;
const MAX_BITS: u32 = 4096;

/// An integer, the bits of a float, or a pointer. A byte of memory is one too, with a poison bit for each of its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
    /// What a pointer may access. Zero for anything else.
    pub object: Term<'t>,
    /// The argument that a pointer is based on, from 1.
    pub argument: Term<'t>,
}

pub type Lanes<'t> = Vec<Scalar<'t>>;

impl<'t> From<Term<'t>> for Scalar<'t> {
    fn from(bits: Term<'t>) -> Self {
        let zero = |width| bits.terms.int(width, 0);
        Self { bits, poison: zero(1), object: zero(OBJECT_BITS), argument: zero(ARGUMENT_BITS) }
    }
}

impl<'t> Scalar<'t> {
    /// `bits`, or poison if one of the inputs is.
    pub fn computed(bits: Term<'t>, inputs: &[Self]) -> Self {
        Self::from(bits).poison_if(bits.terms.any(inputs.iter().map(|input| input.poison)))
    }

    pub fn poison_if(self, condition: Term<'t>) -> Self {
        Self { poison: self.poison | condition, ..self }
    }

    pub fn with_bits(self, bits: Term<'t>) -> Self {
        Self { bits, ..self }
    }

    pub fn offset(self, bytes: u64) -> Self {
        self.with_bits(self.bits.plus(bytes as i64))
    }

    pub fn parts(self) -> [Term<'t>; 4] {
        [self.bits, self.poison, self.object, self.argument]
    }

    pub fn map(self, map: impl FnMut(Term<'t>) -> Term<'t>) -> Self {
        let [bits, poison, object, argument] = self.parts().map(map);
        Self { bits, poison, object, argument }
    }

    pub fn choose(condition: Term<'t>, if_true: Self, if_false: Self) -> Self {
        let mut others = if_false.parts().into_iter();
        if_true.map(|part| condition.choose(part, others.next().unwrap_or(part)))
    }

    pub fn has_undef(self) -> bool {
        self.parts().into_iter().any(Term::has_undef)
    }
}

pub fn choose_lanes<'t>(condition: Term<'t>, if_true: &[Scalar<'t>], if_false: &[Scalar<'t>]) -> Lanes<'t> {
    if_true.iter().zip(if_false).map(|(&a, &b)| Scalar::choose(condition, a, b)).collect()
}

/// Applies `compute` to each lane. A scalar among vectors stands for every lane.
pub fn each_lane<'t, T>(args: &[Lanes<'t>], mut compute: impl FnMut(&[Scalar<'t>]) -> T) -> Vec<T> {
    let count = args.iter().map(Vec::len).max().unwrap_or(0);
    (0..count).map(|lane| compute(&Vec::from_iter(args.iter().map(|arg| arg[lane.min(arg.len() - 1)])))).collect()
}

/// The types of the scalars in a value.
pub fn leaves(ctx: &Context, ty: Type) -> Modelled<Vec<Type>> {
    let (mut work, mut found) = (vec![ty], Vec::new());
    for _ in 0..4 * MAX_SCALARS {
        let Some(ty) = work.pop() else { return Ok(found) };
        match (ctx.type_data(ty), ctx.member_count(ty)) {
            (_, Some(count)) if count.saturating_add(found.len() as u64) > MAX_SCALARS as u64 => break,
            (_, Some(_)) => work.extend(Vec::from_iter(member_types(ctx, ty)).into_iter().rev()),
            (TypeData::Int(1..=MAX_BITS) | TypeData::Float(_) | TypeData::Ptr(0), _) => found.push(ty),
            (TypeData::Void | TypeData::Metadata, _) => {}
            _ => return unsupported(format_args!("the type {}", passlens_ir::print::type_name(ctx, ty))),
        }
    }
    unsupported(format_args!("a value of over {MAX_SCALARS} elements"))
}
