//! The conversions of `printf`.

use passlens_ir::{ApFloat, ApInt, FloatKind, Type};

use super::{Machine, Result, Scalar, StopKind, stop, undefined, unsupported};

/// The greatest width or precision.
const MAX_FIELD: u64 = 60_000;

#[derive(Default)]
struct Conversion<'a> {
    flags: &'a [u8],
    width: usize,
    left_aligned: bool,
    precision: Option<usize>,
    length: &'a [u8],
    letter: u8,
}

fn take_while<'a>(text: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    *text = rest;
    taken
}

impl Machine<'_> {
    /// `cursor` points to the first argument.
    pub(super) fn format(&mut self, mut format: &[u8], mut cursor: Scalar) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while let Some(&byte) = format.split_off_first() {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            let conversion = self.parse_conversion(&mut format, &mut cursor)?;
            let field = self.convert(&conversion, &mut cursor)?;
            self.steps += field.len() as u64 / 16;
            text.extend(field);
            self.memory.charge(text.len() as u64)?;
            self.memory.refund(text.len() as u64);
        }
        Ok(text)
    }

    fn argument(&mut self, cursor: &mut Scalar, ty: Type) -> Result<ApInt> {
        Ok(self.take_variadic(cursor, ty)?.scalar().definite(self.ctx, "a value that is printed")?.clone())
    }

    fn parse_conversion<'a>(&mut self, format: &mut &'a [u8], cursor: &mut Scalar) -> Result<Conversion<'a>> {
        let mut number = |format: &mut &[u8]| {
            let number = if take_while(format, b"*").is_empty() {
                let append = |number: i64, digit: &u8| number.saturating_mul(10).saturating_add((digit - b'0').into());
                take_while(format, b"0123456789").iter().fold(0, append)
            } else {
                self.argument(cursor, Type::I32)?.to_i64().unwrap_or(0)
            };
            if number.unsigned_abs() > MAX_FIELD {
                return stop(StopKind::Limit, format!("a field of over {MAX_FIELD} characters is printed"));
            }
            Ok(number)
        };
        let flags = take_while(format, b"-+ #0");
        let width = number(format)?;
        let precision = if take_while(format, b".").is_empty() { None } else { usize::try_from(number(format)?).ok() };
        let length = take_while(format, b"hljztL");
        let Some(&letter) = format.split_off_first() else { return undefined("a format ends inside a conversion") };
        let left_aligned = width < 0 || flags.contains(&b'-');
        Ok(Conversion { flags, width: width.unsigned_abs() as usize, left_aligned, precision, length, letter })
    }

    fn convert(&mut self, conversion: &Conversion, cursor: &mut Scalar) -> Result<Vec<u8>> {
        let word = self.layout.index_type(Type::PTR);
        Ok(match conversion.letter {
            b'%' => vec![b'%'],
            b'c' => conversion.pad("", &[self.argument(cursor, Type::I32)?.low_u64() as u8], false),
            b's' => {
                let pointer = self.take_variadic(cursor, Type::PTR)?;
                let limit = conversion.precision.map_or(u64::MAX, |limit| limit as u64);
                conversion.pad("", &self.load_string(pointer.scalar(), limit)?, false)
            }
            b'p' => match self.argument(cursor, word)?.low_u64() {
                0 => conversion.pad("", b"(nil)", false),
                address => {
                    self.made_choices = true;
                    conversion.pad("0x", format!("{address:x}").as_bytes(), true)
                }
            },
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => conversion.integer(&match conversion.length {
                b"hh" => self.argument(cursor, Type::I32)?.zext_or_trunc(8),
                b"h" => self.argument(cursor, Type::I32)?.zext_or_trunc(16),
                b"" => self.argument(cursor, Type::I32)?,
                b"l" if self.module.triple.contains("windows") => self.argument(cursor, Type::I32)?,
                b"l" | b"z" | b"t" => self.argument(cursor, word)?,
                _ => self.argument(cursor, Type::I64)?,
            }),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' => {
                let is_x86 = self.module.triple.is_empty() || self.module.triple.starts_with("x86_64");
                let kind = if conversion.length == b"L" && is_x86 { FloatKind::X86Fp80 } else { FloatKind::Double };
                conversion.float(ApFloat::from_bits(kind, &self.argument(cursor, self.ctx.float_type(kind))?).to_f64())
            }
            letter => return unsupported(format_args!("the conversion %{}", letter.escape_ascii())),
        })
    }
}

impl Conversion<'_> {
    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (prefix, spaces) = (prefix.as_bytes(), vec![b' '; missing]);
        if self.left_aligned {
            [prefix, body, &spaces].concat()
        } else if allows_zeros && self.flags.contains(&b'0') {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&spaces, prefix, body].concat()
        }
    }

    fn sign(&self, negative: bool) -> &'static str {
        let asked = ["+", " "].into_iter().find(|sign| self.flags.contains(&sign.as_bytes()[0]));
        if negative { "-" } else { asked.unwrap_or("") }
    }

    fn integer(&self, value: &ApInt) -> Vec<u8> {
        let is_signed = matches!(self.letter, b'd' | b'i');
        let magnitude = if is_signed { value.abs().low_u64() } else { value.low_u64() };
        let (digits, base_prefix) = match self.letter {
            _ if magnitude == 0 => (String::new(), ""),
            b'x' => (format!("{magnitude:x}"), "0x"),
            b'X' => (format!("{magnitude:X}"), "0X"),
            b'o' => (format!("{magnitude:o}"), "0"),
            _ => (magnitude.to_string(), ""),
        };
        let base_prefix = if self.flags.contains(&b'#') { base_prefix } else { "" };
        let prefix = if is_signed { self.sign(value.is_negative()) } else { base_prefix };
        self.pad(prefix, format!("{digits:0>0$}", self.precision.unwrap_or(1)).as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let scientific = |precision: usize| {
            let text = format!("{magnitude:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_string(), exponent.parse::<i32>().ok())
        };
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => (if value.is_nan() { "nan" } else { "inf" }.into(), None),
            b'f' => (format!("{magnitude:.precision$}"), None),
            b'e' => scientific(precision),
            _ => match scientific(precision.max(1) - 1) {
                (_, Some(exponent)) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    (format!("{magnitude:.0$}", (precision.max(1) as i32 - 1 - exponent) as usize), None)
                }
                scientific => scientific,
            },
        };
        let keeps_point = self.flags.contains(&b'#') && value.is_finite();
        if keeps_point && !digits.contains('.') {
            digits.push('.');
        } else if !keeps_point && self.letter.eq_ignore_ascii_case(&b'g') && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        if self.letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        self.pad(self.sign(value.is_sign_negative()), digits.as_bytes(), value.is_finite())
    }
}
