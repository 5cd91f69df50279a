//! The values that a running program holds.

use std::rc::Rc;

use passlens_ir::{ApFloat, ApInt, Context, DataLayout, Origin, Type, TypeData};

use super::{Provenance, Result, undefined, unsupported};

/// No value in a register may have more scalars than this.
const MAX_SCALARS: u64 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Defined,
    /// These bits may differ at each use.
    Undef(Rc<ApInt>),
    /// With the instruction that made it, where that is known.
    Poison(Origin),
}

/// An integer, the bits of a float, or a pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    /// One of the values that it may have.
    pub bits: ApInt,
    pub state: State,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Val {
    #[default]
    Void,
    Scalar(Scalar),
    /// Of a vector, an array or a struct.
    Members(Rc<[Val]>),
}

impl From<ApInt> for Scalar {
    #[inline]
    fn from(bits: ApInt) -> Self {
        Self { bits, state: State::Defined, provenance: Provenance::NONE }
    }
}

impl<T: Into<Scalar>> From<T> for Val {
    #[inline]
    fn from(scalar: T) -> Self {
        Self::Scalar(scalar.into())
    }
}

impl FromIterator<Val> for Val {
    fn from_iter<I: IntoIterator<Item = Val>>(members: I) -> Self {
        Self::Members(members.into_iter().collect())
    }
}

impl Scalar {
    pub fn poison(bits: u32) -> Self {
        Self::poison_from(bits, Origin::NONE)
    }

    pub(super) fn poison_from(bits: u32, origin: Origin) -> Self {
        Self { state: State::Poison(origin), ..ApInt::zero(bits).into() }
    }

    pub fn undef(bits: u32) -> Self {
        Self::partly_undef(ApInt::zero(bits), ApInt::all_ones(bits))
    }

    pub fn partly_undef(bits: ApInt, undef: ApInt) -> Self {
        let state = if undef.is_zero() { State::Defined } else { State::Undef(Rc::new(undef)) };
        Self { state, ..bits.into() }
    }

    #[inline]
    pub fn is_defined(&self) -> bool {
        matches!(self.state, State::Defined)
    }

    #[inline]
    pub fn is_poison(&self) -> bool {
        matches!(self.state, State::Poison(_))
    }

    /// The bits that are `undef` or poison.
    pub fn open_bits(&self) -> ApInt {
        match &self.state {
            State::Defined => ApInt::zero(self.bits.bits()),
            State::Undef(mask) => (**mask).clone(),
            State::Poison(_) => ApInt::all_ones(self.bits.bits()),
        }
    }

    pub(super) fn address(&self) -> u64 {
        self.bits.low_u64()
    }

    /// The pointer moved on by `bytes`.
    pub fn offset(&self, bytes: u64) -> Self {
        Self { bits: self.bits.add_i64(bytes as i64), ..self.clone() }
    }

    /// The bits, where anything else than one definite value is undefined behaviour.
    #[inline]
    pub(super) fn definite(&self, ctx: &Context, what: &str) -> Result<&ApInt> {
        match self.state {
            State::Defined => Ok(&self.bits),
            State::Undef(_) => undefined(format!("{what} is undef, or was read from uninitialised memory")),
            State::Poison(Origin::NONE) => undefined(format!("{what} is poison")),
            State::Poison(origin) => undefined(format!("{what} is poison, made on line {}", ctx.origin_line(origin))),
        }
    }

    pub fn refines(&self, source: &Self) -> bool {
        let changed = self.bits.xor(&source.bits).or(&self.open_bits());
        source.is_poison() || !self.is_poison() && changed.is_subset_of(&source.open_bits())
    }
}

impl Val {
    pub fn int(bits: u32, value: u64) -> Self {
        ApInt::new(bits, value).into()
    }

    /// A value of type `ty` whose scalars `make` gives from their widths.
    pub fn filled(ctx: &Context, layout: &DataLayout, ty: Type, make: &mut dyn FnMut(u32) -> Scalar) -> Result<Self> {
        check_fits_register(ctx, ty)?;
        match ctx.member_count(ty) {
            Some(_) => member_types(ctx, ty).map(|member| Self::filled(ctx, layout, member, make)).collect(),
            None if is_scalar(ctx, ty) => Ok(make(layout.size_in_bits(ty) as u32).into()),
            None => Ok(Self::Void),
        }
    }

    /// For a value whose type is known to be scalar.
    #[inline]
    pub fn scalar(&self) -> &Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            _ => unreachable!("the verifier checks the types of operands"),
        }
    }

    /// The members, or a scalar as its own only lane.
    pub fn lanes(&self) -> &[Self] {
        match self {
            Self::Void => &[],
            Self::Scalar(_) => std::slice::from_ref(self),
            Self::Members(members) => members,
        }
    }

    /// A vector's lane, or a scalar, which stands for every lane.
    #[inline]
    pub(super) fn lane(&self, index: usize) -> &Scalar {
        if let Self::Members(lanes) = self { lanes[index].scalar() } else { self.scalar() }
    }

    pub fn map_scalars(&self, map: &mut dyn FnMut(&Scalar) -> Scalar) -> Self {
        match self {
            Self::Void => Self::Void,
            Self::Scalar(scalar) => map(scalar).into(),
            Self::Members(members) => members.iter().map(|member| member.map_scalars(map)).collect(),
        }
    }

    /// All scalars, at any depth.
    pub fn scalars(&self) -> Vec<&Scalar> {
        match self {
            Self::Scalar(scalar) => vec![scalar],
            _ => self.lanes().iter().flat_map(Self::scalars).collect(),
        }
    }

    pub(super) fn require_definite(&self, ctx: &Context, what: &str) -> Result<()> {
        match self {
            Self::Scalar(scalar) => scalar.definite(ctx, what).map(drop),
            _ => self.lanes().iter().try_for_each(|member| member.require_definite(ctx, what)),
        }
    }

    /// Compares values of two runs, in which objects may lie at different addresses and NaNs differ in their bits.
    pub fn refines(&self, source: &Self, ctx: &Context, ty: Type) -> bool {
        let (Self::Scalar(after), Self::Scalar(before)) = (self, source) else {
            let mut members = self.lanes().iter().zip(source.lanes()).zip(member_types(ctx, ty));
            return members.all(|((after, before), ty)| after.refines(before, ctx, ty));
        };
        let alike = |scalar: &Scalar| match *ctx.type_data(ty) {
            TypeData::Float(kind) => scalar.is_defined() && ApFloat::from_bits(kind, &scalar.bits).is_nan(),
            TypeData::Ptr(_) => scalar.is_defined() && scalar.provenance != Provenance::NONE,
            _ => false,
        };
        after.refines(before) || alike(after) && alike(before)
    }
}

pub(super) fn is_scalar(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.type_data(ty), TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_))
}

pub(crate) fn member_types(ctx: &Context, ty: Type) -> impl Iterator<Item = Type> {
    (0..ctx.member_count(ty).unwrap_or(0)).filter_map(move |index| ctx.member_type(ty, index))
}

pub(super) fn check_fits_register(ctx: &Context, ty: Type) -> Result<()> {
    let mut work = vec![(ty, 1u64)];
    let mut total = 0u64;
    while let Some((ty, copies)) = work.pop() {
        total = total.saturating_add(copies);
        match *ctx.type_data(ty) {
            _ if total > MAX_SCALARS => return unsupported(format_args!("a value of over {MAX_SCALARS} elements")),
            TypeData::Vector { scalable: true, .. } => return unsupported("scalable vectors"),
            TypeData::Target { .. } | TypeData::X86Amx => return unsupported("a target's own types"),
            TypeData::Vector { element, len, .. } => work.push((element, copies.saturating_mul(len.into()))),
            TypeData::Array { element, len: len @ 1.. } => work.push((element, copies.saturating_mul(len))),
            _ => work.extend(member_types(ctx, ty).map(|field| (field, copies))),
        }
    }
    Ok(())
}
