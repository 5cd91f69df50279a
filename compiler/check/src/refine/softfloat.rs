//! IEEE 754 arithmetic as terms, rounding to nearest with ties to even. Every NaN that it makes is the usual one.

use passlens_ir::{ApInt, FloatKind, Round};

use crate::solver::{Kind, Term};

/// Enough for the exponent of any product, quotient or integer.
const EXPONENT_BITS: u32 = 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub width: u32,
    /// The bits of the significand that are stored.
    pub fraction: u32,
}

/// A finite number: `significand * 2^exponent`.
#[derive(Clone, Copy)]
struct Exact<'t> {
    is_negative: Term<'t>,
    significand: Term<'t>,
    exponent: Term<'t>,
}

fn pad(value: Term<'_>, zeros: u32) -> Term<'_> {
    if zeros == 0 { value } else { value.concat(value.terms.int(zeros, 0)) }
}

/// By an amount that is an exponent, and is not negative.
fn shift<'t>(value: Term<'t>, kind: Kind, amount: Term<'t>) -> Term<'t> {
    let is_small = amount.below(amount.like(value.width().into()));
    is_small.choose(value.shift(kind, amount.resize(value.width(), false)), value.like(0))
}

/// The lowest bit is set if any that was shifted out was.
fn shift_right_sticky<'t>(value: Term<'t>, amount: Term<'t>) -> Term<'t> {
    let lost = value & !shift(value.like(-1), Kind::Shl, amount);
    shift(value, Kind::LShr, amount) | (!lost.is_zero()).resize(value.width(), false)
}

impl<'t> Exact<'t> {
    /// With a significand of at least `width` bits, whose top bit is set unless it is zero.
    fn normalised(self, width: u32) -> Self {
        let extra = width.saturating_sub(self.significand.width());
        let (mut significand, width) = (self.significand, self.significand.width());
        let mut steps = Vec::new();
        for step in (0..=width.ilog2()).rev().map(|power| 1 << power).filter(|&step| step < width) {
            let is_clear = significand.extract(width - step, step).is_zero();
            significand = is_clear.choose(pad(significand.extract(0, width - step), step), significand);
            steps.push(is_clear);
        }
        let count =
            steps.into_iter().reduce(Term::concat).map_or(self.exponent.like(0), |it| it.resize(EXPONENT_BITS, false));
        Self { significand: pad(significand, extra), exponent: (self.exponent - count).plus(-i64::from(extra)), ..self }
    }

    fn times(self, other: Self) -> Self {
        let width = self.significand.width() + other.significand.width();
        Self {
            is_negative: self.is_negative ^ other.is_negative,
            significand: self.significand.resize(width, false) * other.significand.resize(width, false),
            exponent: self.exponent + other.exponent,
        }
    }

    /// Exact but for a sticky bit, which is far enough down not to disturb rounding.
    fn plus(self, other: Self) -> Self {
        let width = self.significand.width().max(other.significand.width()) + 3;
        let (a, b) = (self.normalised(width), other.normalised(width));
        let is_smaller =
            a.exponent.equals(b.exponent).choose(a.significand.below(b.significand), a.exponent.less(b.exponent));
        let swap = a.significand.is_zero() | !b.significand.is_zero() & is_smaller;
        let order = |a: Term<'t>, b: Term<'t>| (swap.choose(b, a), swap.choose(a, b));
        let ((large, small), (exponent, lower)) = (order(a.significand, b.significand), order(a.exponent, b.exponent));
        let [large, small] = [large, shift_right_sticky(small, exponent - lower)].map(|it| it.resize(width + 1, false));
        let significand = (a.is_negative ^ b.is_negative).choose(large - small, large + small);
        let is_negative =
            significand.is_zero().choose(a.is_negative & b.is_negative, order(a.is_negative, b.is_negative).0);
        Self { is_negative, significand, exponent }
    }
}

impl Format {
    pub fn of(kind: FloatKind) -> Option<Self> {
        let is_ieee = !matches!(kind, FloatKind::X86Fp80 | FloatKind::PpcFp128);
        is_ieee.then_some(Self { width: kind.bits(), fraction: kind.precision() - 1 })
    }

    fn exponent_bits(self) -> u32 {
        self.width - 1 - self.fraction
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    fn field(self, value: Term<'_>) -> Term<'_> {
        value.extract(self.fraction, self.exponent_bits())
    }

    pub fn payload(self, value: Term<'_>) -> Term<'_> {
        value.extract(0, self.fraction)
    }

    pub fn with_sign<'t>(self, value: Term<'t>, is_negative: Term<'t>) -> Term<'t> {
        is_negative.concat(value.extract(0, self.width - 1))
    }

    pub fn is_zero(self, value: Term<'_>) -> Term<'_> {
        value.extract(0, self.width - 1).is_zero()
    }

    pub fn is_infinite(self, value: Term<'_>) -> Term<'_> {
        (!self.field(value)).is_zero() & self.payload(value).is_zero()
    }

    pub fn is_nan(self, value: Term<'_>) -> Term<'_> {
        (!self.field(value)).is_zero() & !self.payload(value).is_zero()
    }

    /// `classes` is a mask of `llvm.is.fpclass`.
    pub fn is_in_classes(self, value: Term<'_>, classes: u64) -> Term<'_> {
        let (is_nan, is_quiet, is_small) =
            (self.is_nan(value), value.bit(self.fraction - 1), self.field(value).is_zero());
        let is_normal = !is_small & !(!self.field(value)).is_zero();
        let sizes = [self.is_zero(value), is_small & !self.is_zero(value), is_normal, self.is_infinite(value)];
        let negative = sizes.into_iter().rev().map(|size| size & value.sign());
        let all = [is_nan & !is_quiet, is_nan & is_quiet]
            .into_iter()
            .chain(negative)
            .chain(sizes.map(|size| size & !value.sign()));
        value.terms.any(all.enumerate().filter(|(bit, _)| classes >> bit & 1 != 0).map(|(_, class)| class))
    }

    pub fn nan(self, like: Term<'_>) -> Term<'_> {
        like.terms.number(ApInt::high_mask(self.width - 1, self.exponent_bits() + 1).zext_or_trunc(self.width))
    }

    fn infinity(self, is_negative: Term<'_>) -> Term<'_> {
        is_negative.concat(pad(is_negative.terms.int(self.exponent_bits(), -1), self.fraction))
    }

    /// Of two that are not NaNs, with -0 below +0.
    pub fn precedes<'t>(self, a: Term<'t>, b: Term<'t>) -> Term<'t> {
        (a.sign() ^ b.sign()).choose(a.sign(), a.sign().choose(b.below(a), a.below(b)))
    }

    /// `outcomes` is 1 for equal, plus 2 for greater, plus 4 for less, plus 8 for unordered.
    pub fn compare<'t>(self, outcomes: u8, a: Term<'t>, b: Term<'t>) -> Term<'t> {
        let has = |bit: u8| a.terms.truth(outcomes & bit != 0);
        let is_equal = a.equals(b) | self.is_zero(a) & self.is_zero(b);
        (self.is_nan(a) | self.is_nan(b))
            .choose(has(8), is_equal.choose(has(1), self.precedes(a, b).choose(has(4), has(2))))
    }

    fn unpack(self, value: Term<'_>) -> Exact<'_> {
        let (field, is_small) = (self.field(value), self.field(value).is_zero());
        let exponent = is_small.choose(field.like(1), field).resize(EXPONENT_BITS, false);
        let exponent = exponent.plus(-self.bias() - i64::from(self.fraction));
        Exact { is_negative: value.sign(), significand: (!is_small).concat(self.payload(value)), exponent }
    }

    fn round(self, exact: Exact<'_>) -> Term<'_> {
        let Exact { is_negative, significand, exponent } = exact.normalised(self.fraction + 3);
        let dropped = significand.width() - self.fraction - 1;
        // One less than the field of a normal number, since the leading bit is added to it.
        let field = exponent.plus(i64::from(significand.width()) - 2 + self.bias());
        let [field, deficit] = [field.sign().choose(field.like(0), field), field.sign().choose(-field, field.like(0))];
        let shifted = shift_right_sticky(significand, deficit);
        let rounds_up = shifted.bit(dropped - 1) & (shifted.bit(dropped) | !shifted.extract(0, dropped - 1).is_zero());
        let parts =
            [shifted.extract(dropped, self.fraction + 1), rounds_up].map(|part| part.resize(self.width - 1, false));
        let magnitude = pad(field.extract(0, self.exponent_bits()), self.fraction) + parts[0] + parts[1];
        let finite = is_negative.concat(significand.is_zero().choose(magnitude.like(0), magnitude));
        (significand.is_zero() | field.below(field.like(2 * self.bias()))).choose(finite, self.infinity(is_negative))
    }

    fn special<'t>(
        self,
        is_nan: Term<'t>,
        is_infinite: Term<'t>,
        is_negative: Term<'t>,
        finite: Exact<'t>,
    ) -> Term<'t> {
        is_nan.choose(self.nan(is_nan), is_infinite.choose(self.infinity(is_negative), self.round(finite)))
    }

    pub fn add<'t>(self, a: Term<'t>, b: Term<'t>) -> Term<'t> {
        let (first, second) = (self.is_infinite(a), self.is_infinite(b));
        let is_nan = self.is_nan(a) | self.is_nan(b) | first & second & (a.sign() ^ b.sign());
        self.special(is_nan, first | second, first.choose(a.sign(), b.sign()), self.unpack(a).plus(self.unpack(b)))
    }

    /// `a * b + addend`, rounded once.
    pub fn multiply<'t>(self, a: Term<'t>, b: Term<'t>, addend: Option<Term<'t>>) -> Term<'t> {
        let (product, is_infinite) = (self.unpack(a).times(self.unpack(b)), self.is_infinite(a) | self.is_infinite(b));
        let is_nan = self.is_nan(a) | self.is_nan(b) | is_infinite & (self.is_zero(a) | self.is_zero(b));
        let Some(c) = addend else { return self.special(is_nan, is_infinite, product.is_negative, product) };
        let is_nan = is_nan | self.is_nan(c) | is_infinite & self.is_infinite(c) & (product.is_negative ^ c.sign());
        let is_negative = is_infinite.choose(product.is_negative, c.sign());
        self.special(is_nan, is_infinite | self.is_infinite(c), is_negative, product.plus(self.unpack(c)))
    }

    pub fn divide<'t>(self, a: Term<'t>, b: Term<'t>) -> Term<'t> {
        let ([x, y], extra) = ([a, b].map(|value| self.unpack(value).normalised(0)), self.fraction + 4);
        let dividend = pad(x.significand, extra);
        let divisor = y.significand.resize(dividend.width(), false);
        let quotient = dividend.udiv(divisor).extract(0, extra + 1).concat(!dividend.urem(divisor).is_zero());
        let finite = Exact {
            is_negative: a.sign() ^ b.sign(),
            significand: self.is_infinite(b).choose(quotient.like(0), quotient),
            exponent: (x.exponent - y.exponent).plus(-i64::from(extra) - 1),
        };
        let is_indefinite = self.is_zero(a) & self.is_zero(b) | self.is_infinite(a) & self.is_infinite(b);
        let is_nan = self.is_nan(a) | self.is_nan(b) | is_indefinite;
        self.special(is_nan, self.is_infinite(a) | self.is_zero(b), finite.is_negative, finite)
    }

    pub fn convert(self, value: Term<'_>, to: Self) -> Term<'_> {
        to.special(self.is_nan(value), self.is_infinite(value), value.sign(), self.unpack(value))
    }

    pub fn nearest(self, integer: Term<'_>, signed: bool) -> Term<'_> {
        let is_negative = integer.sign() & integer.terms.truth(signed);
        let exponent = integer.terms.int(EXPONENT_BITS, 0);
        self.round(Exact { is_negative, significand: integer.negated_if(is_negative), exponent })
    }

    /// Rounds towards zero, and says whether the result fits.
    pub fn truncate(self, value: Term<'_>, width: u32, signed: bool) -> (Term<'_>, Term<'_>) {
        let Exact { is_negative, significand, exponent } = self.unpack(value);
        let wide = significand.resize(width + self.fraction + 3, false);
        let magnitude = exponent.sign().choose(shift(wide, Kind::LShr, -exponent), shift(wide, Kind::Shl, exponent));
        let integer = magnitude.negated_if(is_negative);
        let is_finite = !(!self.field(value)).is_zero();
        (
            integer.extract(0, width),
            is_finite & exponent.less(exponent.like(width.into())) & integer.fits(width, signed),
        )
    }

    pub fn round_to_integral(self, value: Term<'_>, mode: Round) -> Term<'_> {
        let Exact { is_negative, significand, exponent } = self.unpack(value);
        let shifted = shift_right_sticky(pad(significand.resize(self.fraction + 2, false), 2), -exponent);
        let (half, rest) = (shifted.bit(1), shifted.bit(0));
        let rounds_up = match mode {
            Round::TowardZero => half.like(0),
            Round::TowardNegative => is_negative & (half | rest),
            Round::TowardPositive => !is_negative & (half | rest),
            Round::NearestTiesToAway => half,
            Round::NearestTiesToEven => half & (rest | shifted.bit(2)),
        };
        let whole = shifted.extract(2, self.fraction + 2) + rounds_up.resize(self.fraction + 2, false);
        let rounded = self.round(Exact { is_negative, significand: whole, exponent: exponent.like(0) });
        self.is_nan(value).choose(self.nan(value), exponent.sign().choose(rounded, value))
    }
}
