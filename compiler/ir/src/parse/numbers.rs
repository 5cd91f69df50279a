//! Integer and floating-point literals.

use super::lexer::Token;
use super::{Parser, Result};
use crate::{ApFloat, ApInt, Const, ConstData, FloatKind, Type};

/// Converting decimal digits takes quadratic time.
const MAX_DIGITS: usize = 20_000;
/// How much memory may go to very wide integers and shuffle masks, which a few characters can ask for.
const MAX_EXPANSION: u64 = 64 << 20;

impl Parser<'_> {
    pub(super) fn spend(&mut self, token: Token, bytes: u64) -> Result<()> {
        self.expansion += if bytes > 1024 { bytes } else { 0 };
        if self.expansion > MAX_EXPANSION {
            return self.fail(token, format!("very wide constants are past the limit of {} MiB", MAX_EXPANSION >> 20));
        }
        Ok(())
    }

    /// Takes the current token: decimal, `u0x…` or `s0x…`.
    pub(super) fn int_literal(&mut self, bits: u32) -> Result<ApInt> {
        let token = self.advance();
        let text = self.slice(token);
        if text.len() > MAX_DIGITS {
            return self.fail(token, format!("this number is past the limit of {MAX_DIGITS} digits"));
        }
        self.spend(token, u64::from(bits / 8))?;
        let value = match text.as_bytes()[0] {
            b'u' => ApInt::parse(bits, &text[3..], 16),
            // The highest bit that is set is the sign.
            b's' => ApInt::parse(4 * text.len() as u32, &text[3..], 16)
                .map(|wide| wide.zext_or_trunc(wide.active_bits().max(1)).sext_or_trunc(bits)),
            _ => ApInt::parse(bits, text, 10),
        };
        value.ok_or_else(|| self.error(token, format!("{} is not a number", self.quote(token))))
    }

    pub(super) fn int_constant(&mut self, ty: Type) -> Result<Const> {
        let Some(bits) = self.ctx.int_bits(ty) else {
            let help = match ty {
                _ if self.ctx.is_float(ty) => "write it with a decimal point, as in `1.0`",
                _ if self.ctx.is_ptr(ty) => "write `null`, or `inttoptr (i64 1 to ptr)`",
                _ => "write `zeroinitializer`, or each member with its type",
            };
            return self.fail_with_help(self.token, format!("an integer cannot have type {}", self.show(ty)), help);
        };
        Ok(self.ctx.intern_const(ty, ConstData::Int(self.int_literal(bits)?)))
    }

    pub(super) fn float_constant(&mut self, ty: Type) -> Result<Const> {
        let token = self.advance();
        let text = self.slice(token);
        let read = |kind| Some((kind, newer_float_literal(text, kind).or_else(|| float_literal(text))?));
        let Some((kind, written)) = self.ctx.float_kind(ty).and_then(read) else {
            return self.fail(token, format!("{} is not a constant of type {}", self.quote(token), self.show(ty)));
        };
        if let Some(value) = exactly(written, kind) {
            return Ok(self.ctx.float(ty, value));
        }
        let message = format!("{} is not exactly a value of type {}", self.quote(token), self.show(ty));
        let Some((nearest, _)) = written.convert(kind) else { return self.fail(token, message) };
        let nearest = crate::print::constant(&self.module, self.ctx.float(ty, nearest));
        self.fail_with_help(token, message, &format!("the nearest one is written `{nearest}`"))
    }
}

/// The forms that LLVM has after version 22, which are read in the type itself and not by way of a double.
fn newer_float_literal(text: &str, kind: FloatKind) -> Option<ApFloat> {
    if let Some(digits) = text.strip_prefix("f0x") {
        let bits = u128::from_str_radix(digits, 16).ok()?;
        return (digits.len() == kind.bits() as usize / 4).then_some(ApFloat { kind, bits });
    }
    let magnitude = text.trim_start_matches(['+', '-']);
    let value = match magnitude.split_once("(0x") {
        Some((word, payload)) => nan_with_payload(kind, word == "nan", payload.trim_end_matches(')'))?,
        None if magnitude == "inf" => ApFloat::infinity(kind),
        None if magnitude == "qnan" => ApFloat::nan(kind),
        None if is_rounded(magnitude) => {
            let (digits, _) = magnitude.rsplit_once(['e', 'p', 'P'])?;
            let is_zero = digits.bytes().all(|digit| b"0x.".contains(&digit));
            ApFloat::parse(kind, magnitude).filter(|value| value.is_finite() && value.is_zero() == is_zero)?
        }
        None => return None,
    };
    Some(value.with_sign(text.starts_with('-')))
}

/// Whether a number stands for the nearest value of its type. LLVM 22 wants decimals exact, so only the form in which
/// later versions print them does: `1.000000e-01`.
fn is_rounded(number: &str) -> bool {
    const MAX_LENGTH: usize = 64;
    let is_hex = number.starts_with("0x") && number.contains('.');
    let is_printed = number.find('.') == Some(1) && number.find('e') >= Some(8);
    (is_hex || is_printed) && number.len() <= MAX_LENGTH
}

fn nan_with_payload(kind: FloatKind, is_quiet: bool, digits: &str) -> Option<ApFloat> {
    let (quiet, infinity) = (ApFloat::nan(kind).bits, ApFloat::infinity(kind).bits);
    let payload = u128::from_str_radix(digits, 16).ok()?;
    let fits = payload < quiet - infinity && (is_quiet || payload != 0);
    fits.then_some(ApFloat { kind, bits: payload | if is_quiet { quiet } else { infinity } })
}

fn float_literal(text: &str) -> Option<ApFloat> {
    let Some(digits) = text.strip_prefix("0x") else {
        let number = text.parse::<f64>().ok().filter(|_| text.contains('.'))?;
        return Some(ApFloat { kind: FloatKind::Double, bits: number.to_bits().into() });
    };
    let word = |digits: &str| if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() };
    let word = |digits| word(digits).map(u128::from);
    let rest = &digits[1..];
    let (kind, bits) = match digits.as_bytes()[0] {
        b'H' => (FloatKind::Half, word(rest)? & 0xffff),
        b'R' => (FloatKind::BFloat, word(rest)? & 0xffff),
        b'K' => {
            let (high, low) = rest.split_at(rest.len().min(4));
            (FloatKind::X86Fp80, word(high)? << 64 | word(low)?)
        }
        letter @ (b'L' | b'M') => {
            // LLVM ignores any digits after these.
            let (low, high) = rest[..rest.len().min(32)].split_at(if rest.len() < 16 { 0 } else { 16 });
            (if letter == b'L' { FloatKind::Fp128 } else { FloatKind::PpcFp128 }, word(high)? << 64 | word(low)?)
        }
        _ => (FloatKind::Double, word(digits)?),
    };
    Some(ApFloat { kind, bits })
}

/// Narrower types may be written as the double with the same value.
fn exactly(written: ApFloat, kind: FloatKind) -> Option<ApFloat> {
    if written.kind == kind {
        return Some(written);
    }
    if written.kind != FloatKind::Double || kind.bits() > 64 {
        return None;
    }
    if !written.is_nan() {
        return written.convert(kind).filter(|&(_, exact)| exact).map(|(value, _)| value);
    }
    // Converting would make a signalling NaN quiet.
    let payload = written.bits & ((1 << 52) - 1);
    let dropped = 53 - kind.precision();
    let infinity = ApFloat::infinity(kind).with_sign(written.is_negative());
    (payload.trailing_zeros() >= dropped).then_some(ApFloat { kind, bits: infinity.bits | payload >> dropped })
}
