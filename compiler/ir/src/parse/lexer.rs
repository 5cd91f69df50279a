//! Splits text into tokens, which are only ranges of it. Nothing here fails: what is no token is [`Kind::Invalid`].

use std::borrow::Cow;

use crate::syntax::NAME_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    End,
    Invalid,
    Word,
    /// `name:`, `"name":` or `7:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    MetadataName,
    /// `#7`
    Group,
    /// `#dbg_value`
    Record,
    Int,
    Float,
    String,
    Dots,
    Punct(u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, bytes: text.as_bytes(), at: 0, line: 1 }
    }

    /// Goes on from a byte offset on the given line.
    pub fn seek(&mut self, at: usize, line: u32) {
        (self.at, self.line) = (at, line);
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        if at < self.bytes.len() { self.bytes[at] } else { 0 }
    }

    #[inline]
    fn end_of_name(&self, mut at: usize) -> usize {
        while at < self.bytes.len() && NAME_BYTES[self.bytes[at] as usize] {
            at += 1;
        }
        at
    }

    #[inline]
    fn end_of(&self, mut at: usize, belongs: impl Fn(u8) -> bool) -> usize {
        while at < self.bytes.len() && belongs(self.bytes[at]) {
            at += 1;
        }
        at
    }

    fn end_of_digits(&self, at: usize) -> usize {
        self.end_of(at, |byte| byte.is_ascii_digit())
    }

    fn end_of_hex(&self, at: usize) -> usize {
        self.end_of(at, |byte| byte.is_ascii_hexdigit())
    }

    /// Past the exponent that starts with `letter`, if one stands at `at`.
    fn end_of_exponent(&self, at: usize, letter: u8) -> usize {
        let digits = at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-'));
        let is_exponent = self.byte(at).eq_ignore_ascii_case(&letter) && self.byte(digits).is_ascii_digit();
        if is_exponent { self.end_of_digits(digits) } else { at }
    }

    /// Of `inf`, `qnan`, `nan(0x…)` or `snan(0x…)`.
    fn end_of_special_float(&self, at: usize) -> Option<usize> {
        let end = self.end_of_name(at);
        match &self.bytes[at..end] {
            b"inf" | b"qnan" => Some(end),
            b"nan" | b"snan" if self.bytes[end..].starts_with(b"(0x") => {
                let closer = self.end_of_hex(end + 3);
                (self.byte(closer) == b')').then_some(closer + 1)
            }
            _ => None,
        }
    }

    /// Moves past the next `closer`, if there is one.
    fn skip_past(&mut self, from: usize, closer: &str) -> bool {
        let Some(length) = self.text[from..].find(closer) else { return false };
        self.line += self.bytes[from..from + length].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.at = from + length + closer.len();
        true
    }

    fn skip_space(&mut self) {
        while self.at < self.bytes.len() {
            let byte = self.bytes[self.at];
            match byte {
                b' ' | b'\t' | b'\r' | 0 | 0x0c => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    self.line += 1;
                }
                b';' => self.at = self.text[self.at..].find('\n').map_or(self.bytes.len(), |length| self.at + length),
                b'/' if self.byte(self.at + 1) == b'*' && self.skip_past(self.at + 2, "*/") => {}
                0x80.. => match self.text[self.at..].chars().next().filter(|&c| is_blank(c)) {
                    Some(space) => self.at += space.len_utf8(),
                    None => return,
                },
                _ => return,
            }
        }
    }

    /// Whether the next token is the name of an attachment.
    pub fn is_before_attachment(&self) -> bool {
        let mut ahead = self.clone();
        ahead.skip_space();
        ahead.byte(ahead.at) == b'!' && !matches!(ahead.byte(ahead.at + 1), b'0'..=b'9' | b'{' | b'"')
    }

    pub fn next(&mut self) -> Token {
        self.skip_space();
        let (start, line) = (self.at, self.line);
        let kind = if start < self.bytes.len() { self.scan(start) } else { Kind::End };
        Token { kind, start: start as u32, end: self.at as u32, line }
    }

    fn until(&mut self, end: usize, kind: Kind) -> Kind {
        self.at = end;
        kind
    }

    fn scan(&mut self, start: usize) -> Kind {
        let first = self.bytes[start];
        if NAME_BYTES[first as usize] {
            let end = self.end_of_name(start);
            if self.byte(end) == b':' && (first != b'$' || self.byte(end + 1) != b':') {
                return self.until(end + 1, Kind::Label);
            }
        }
        let second = self.byte(start + 1);
        match first {
            b'%' => self.name(start, Kind::Local),
            b'@' => self.name(start, Kind::Global),
            b'$' => self.name(start, Kind::Comdat),
            b'i' if second.is_ascii_digit() => self.until(self.end_of_digits(start + 1), Kind::Word),
            b'f' if self.bytes[start..].starts_with(b"f0x") => self.until(self.end_of_hex(start + 3), Kind::Float),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                self.until(self.end_of(start, |byte| byte.is_ascii_alphanumeric() || byte == b'_'), Kind::Word)
            }
            b'0' if second == b'x' && self.byte(start + 2).is_ascii_alphanumeric() => self.hex_float(start),
            b'-' | b'+' if self.bytes[start + 1..].starts_with(b"0x") => self.hex_float(start + 1),
            b'-' | b'+' if let Some(end) = self.end_of_special_float(start + 1) => self.until(end, Kind::Float),
            b'0'..=b'9' => self.number(start),
            b'-' | b'+' if second.is_ascii_digit() => self.number(start + 1),
            b'"' => match self.quoted(start, Kind::String) {
                Kind::String if self.byte(self.at) == b':' => self.until(self.at + 1, Kind::Label),
                kind => kind,
            },
            b'!' if second == b'\\' || NAME_BYTES[second as usize] && !second.is_ascii_digit() => {
                let end = self.end_of(start + 1, |byte| NAME_BYTES[byte as usize] || byte == b'\\');
                self.until(end, Kind::MetadataName)
            }
            b'#' if second.is_ascii_digit() => self.until(self.end_of_digits(start + 1), Kind::Group),
            b'#' => self.until(self.end_of_name(start + 1), Kind::Record),
            b'.' if self.bytes[start..].starts_with(b"...") => self.until(start + 3, Kind::Dots),
            0..0x80 => self.until(start + 1, Kind::Punct(first)),
            _ => self.until(self.end_of(start + 1, |byte| byte & 0xc0 == 0x80), Kind::Invalid),
        }
    }

    fn quoted(&mut self, quote: usize, kind: Kind) -> Kind {
        if self.skip_past(quote + 1, "\"") { kind } else { self.until(quote + 1, Kind::Invalid) }
    }

    fn name(&mut self, sigil: usize, kind: Kind) -> Kind {
        match self.byte(sigil + 1) {
            b'"' => self.quoted(sigil + 1, kind),
            b'0'..=b'9' => self.until(self.end_of_digits(sigil + 1), kind),
            byte if NAME_BYTES[byte as usize] => self.until(self.end_of_name(sigil + 1), kind),
            _ => self.until(sigil + 1, Kind::Invalid),
        }
    }

    fn number(&mut self, digits: usize) -> Kind {
        let end = self.end_of_digits(digits);
        if self.byte(end) != b'.' {
            return self.until(end, Kind::Int);
        }
        let end = self.end_of_digits(end + 1);
        self.until(self.end_of_exponent(end, b'e'), Kind::Float)
    }

    /// Bits, as in `0xH3C00`, or a number as C writes it, `0x1.8p3`.
    fn hex_float(&mut self, zero: usize) -> Kind {
        let first = zero + 2;
        let mut end = self.end_of_hex(first + usize::from(self.byte(first).is_ascii_alphabetic()));
        if self.byte(end) == b'.' {
            end = self.end_of_exponent(self.end_of_hex(end + 1), b'p');
        }
        self.until(end, Kind::Float)
    }
}

/// White space, with the invisible characters that editors and web pages add.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{2060}')
}

/// Resolves `\\` and `\5C`. Any other backslash stands for itself.
pub(super) fn unescape(text: &str) -> Cow<'_, [u8]> {
    let mut rest = text.as_bytes();
    if !rest.contains(&b'\\') {
        return Cow::Borrowed(rest);
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let (byte, length) = match *rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
