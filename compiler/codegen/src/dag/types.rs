//! The types of values in the DAG, and how a type that the target lacks is made from those it has.

use std::fmt;

use passlens_ir::{Align, FloatKind};

/// A value type: an integer, a float, a vector of either, or a chain. Pointers are integers.
///
/// It is one word, so that it is quick to compare and to hash: the scalar's bits, the lanes, and the kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Vt(u64);

const LANES_SHIFT: u32 = 32;
/// Zero for a scalar.
const LANES: u64 = 0xffff << LANES_SHIFT;
const KIND_SHIFT: u32 = 48;
const INT_KIND: u64 = 1;
/// The others follow as in `FloatKind`.
const FIRST_FLOAT_KIND: u64 = 2;

impl Vt {
    /// Carries no data: it only orders side effects.
    pub const CHAIN: Self = Self(0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const F16: Self = Self::float_of(FloatKind::Half, 16);
    pub const BF16: Self = Self::float_of(FloatKind::BFloat, 16);
    pub const F32: Self = Self::float_of(FloatKind::Float, 32);
    pub const F64: Self = Self::float_of(FloatKind::Double, 64);
    pub const F80: Self = Self::float_of(FloatKind::X86Fp80, 80);
    pub const F128: Self = Self::float_of(FloatKind::Fp128, 128);

    #[inline]
    pub const fn int(bits: u32) -> Self {
        Self(INT_KIND << KIND_SHIFT | bits as u64)
    }

    const fn float_of(kind: FloatKind, bits: u32) -> Self {
        Self((FIRST_FLOAT_KIND + kind as u64) << KIND_SHIFT | bits as u64)
    }

    pub fn float(kind: FloatKind) -> Self {
        Self::float_of(kind, kind.bits())
    }

    /// A vector of `lanes` of this type's scalar.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        Self(self.scalar().0 | (lanes as u64) << LANES_SHIFT & LANES)
    }

    /// A vector of this type's scalar that is `bits` wide in all.
    pub fn filling(self, bits: u32) -> Self {
        self.vector(bits / self.bits())
    }

    #[inline]
    pub const fn scalar(self) -> Self {
        Self(self.0 & !LANES)
    }

    /// This shape, with another scalar.
    #[inline]
    pub fn with_scalar(self, scalar: Self) -> Self {
        Self(scalar.scalar().0 | self.0 & LANES)
    }

    /// This shape, with integers of `bits` bits.
    #[inline]
    pub fn with_bits(self, bits: u32) -> Self {
        self.with_scalar(Self::int(bits))
    }

    /// This shape, with integers of the same size.
    pub fn as_int(self) -> Self {
        self.with_bits(self.bits())
    }

    /// The width of the scalar, or of one lane.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0 as u32
    }

    /// One for a scalar.
    #[inline]
    pub fn lanes(self) -> u32 {
        ((self.0 >> LANES_SHIFT) as u16).max(1).into()
    }

    #[inline]
    pub fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// How many bytes a store writes.
    #[inline]
    pub fn bytes(self) -> u64 {
        self.total_bits().div_ceil(8).into()
    }

    pub fn natural_align(self) -> Align {
        Align::new(self.bytes().next_power_of_two())
    }

    #[inline]
    pub fn is_chain(self) -> bool {
        self.0 >> KIND_SHIFT == 0
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.0 & LANES != 0
    }

    /// An integer, or a vector of them.
    #[inline]
    pub fn is_int(self) -> bool {
        self.0 >> KIND_SHIFT == INT_KIND
    }

    #[inline]
    pub fn is_scalar_int(self) -> bool {
        self.is_int() && !self.is_vector()
    }

    /// A float, or a vector of them.
    #[inline]
    pub fn is_float(self) -> bool {
        self.0 >> KIND_SHIFT >= FIRST_FLOAT_KIND
    }

    pub fn float_kind(self) -> Option<FloatKind> {
        FloatKind::ALL.get((self.0 >> KIND_SHIFT).checked_sub(FIRST_FLOAT_KIND)? as usize).copied()
    }
}

impl fmt::Display for Vt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            write!(f, "v{}", self.lanes())?;
        }
        match self.float_kind() {
            None if self.is_chain() => f.write_str("ch"),
            None => write!(f, "i{}", self.bits()),
            Some(FloatKind::BFloat) => f.write_str("bf16"),
            Some(_) => write!(f, "f{}", self.bits()),
        }
    }
}

impl fmt::Debug for Vt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One step towards a legal type. The type that it names may need further steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeAction {
    Legal,
    /// Held in a wider integer, or in wider lanes, whose upper bits are unspecified.
    Promote(Vt),
    /// An integer held as two halves, the low one first.
    Expand(Vt),
    /// A float, or a vector of them, held as its bits.
    Soften(Vt),
    /// A vector held as two halves.
    Split(Vt),
    /// A vector held in the low lanes of a longer one.
    Widen(Vt),
    /// A vector held as its lanes.
    Scalarize(Vt),
}

impl TypeAction {
    /// The usual step for a target with these types. A short vector is widened, unless `promotes_lanes` asks for wider
    /// lanes instead, which suits targets with extending vector loads.
    pub fn towards(legal: &[Vt], ty: Vt, promotes_lanes: bool) -> Self {
        let smallest =
            |fits: &dyn Fn(Vt) -> bool| legal.iter().copied().filter(|&to| fits(to)).min_by_key(|to| to.total_bits());
        if ty.is_chain() || legal.contains(&ty) {
            return Self::Legal;
        }
        let mut wider: Option<Vt> = None;
        for &to in legal.iter().filter(|to| to.is_int() && to.with_bits(ty.bits()) == ty) {
            if to.bits() > ty.bits() && wider.is_none_or(|wider| to.bits() < wider.bits()) {
                wider = Some(to);
            }
        }
        if !ty.is_vector() {
            return match wider {
                _ if ty.is_float() => Self::Soften(ty.as_int()),
                Some(wider) => Self::Promote(wider),
                None if ty.bits().is_power_of_two() => Self::Expand(Vt::int(ty.bits() / 2)),
                None => Self::Promote(Vt::int(ty.bits().next_power_of_two())),
            };
        }
        let has_lanes = |scalar: Vt| smallest(&|to| to.is_vector() && to.scalar() == scalar).is_some();
        let has_wider_lanes =
            ty.is_int() && smallest(&|to| to.is_vector() && to.is_int() && to.bits() > ty.bits()).is_some();
        if ty.is_float() && ty.lanes() > 1 && !has_lanes(ty.scalar()) && has_lanes(ty.scalar().as_int()) {
            return Self::Soften(ty.as_int());
        }
        if ty.lanes() == 1 || !(has_lanes(ty.scalar()) || has_wider_lanes) {
            return Self::Scalarize(ty.scalar());
        }
        if !ty.lanes().is_power_of_two() {
            return Self::Widen(ty.vector(ty.lanes().next_power_of_two()));
        }
        match (wider, smallest(&|to| to.scalar() == ty.scalar() && to.lanes() > ty.lanes())) {
            (Some(wider), _) if promotes_lanes && ty.bits() > 1 => Self::Promote(wider),
            (_, Some(longer)) => Self::Widen(longer),
            (Some(wider), None) if !has_lanes(ty.scalar()) => Self::Promote(wider),
            _ => Self::Split(ty.vector(ty.lanes() / 2)),
        }
    }

    /// The type of the parts of a `ty`, and how many there are.
    pub fn parts(self, ty: Vt) -> (Vt, u32) {
        match self {
            Self::Legal => (ty, 1),
            Self::Promote(part) | Self::Soften(part) | Self::Widen(part) => (part, 1),
            Self::Expand(half) | Self::Split(half) => (half, 2),
            Self::Scalarize(lane) => (lane, ty.lanes()),
        }
    }
}
