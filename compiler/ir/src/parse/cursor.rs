//! Taking tokens, and saying what was expected instead.

use std::borrow::Cow;
use std::str::FromStr;

use super::lexer::{Kind, Token, unescape};
use super::{MAX_NESTING, Parser, Result};
use crate::{Align, Diagnostic, Name, Symbol, Type, print};

/// Far below the end of `u32`, so that the printer can number new values above those of the input.
const MAX_NUMBER: u32 = 1 << 31;

impl<'a> Parser<'a> {
    /// Returns the token that it leaves.
    pub(super) fn advance(&mut self) -> Token {
        self.previous = self.token;
        self.token = self.lexer.next();
        self.word = if matches!(self.token.kind, Kind::Word) { self.slice(self.token) } else { "" };
        self.previous
    }

    pub(super) fn peek(&self) -> Token {
        self.lexer.clone().next()
    }

    pub(super) fn slice(&self, token: Token) -> &'a str {
        &self.text[token.start as usize..token.end as usize]
    }

    /// From the start of `first` to the end of the token that was taken last.
    pub(super) fn since(&self, first: Token) -> Token {
        Token { end: self.previous.end.max(first.end), ..first }
    }

    pub(super) fn locate(&self, token: Token, diagnostic: Diagnostic) -> Diagnostic {
        let before = &self.text[..token.start as usize];
        let line = &before[before.rfind('\n').map_or(0, |newline| newline + 1)..];
        let length = self.slice(token).lines().next().unwrap_or("").chars().count().max(1);
        diagnostic.at(token.line, line.chars().count() as u32 + 1, length as u32)
    }

    #[cold]
    pub(super) fn error(&self, token: Token, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(self.locate(token, Diagnostic::error(message)))
    }

    #[cold]
    pub(super) fn fail<T>(&self, token: Token, message: impl Into<String>) -> Result<T> {
        Err(self.error(token, message))
    }

    #[cold]
    pub(super) fn fail_with_help<T>(&self, token: Token, message: impl Into<String>, help: &str) -> Result<T> {
        Err(Box::new(self.error(token, message).with_help(help)))
    }

    #[cold]
    pub(super) fn expected<T>(&self, what: &str) -> Result<T> {
        let (token, message) = self.mismatch(what);
        self.fail(token, message)
    }

    #[inline(never)]
    fn mismatch(&self, expected: &str) -> (Token, String) {
        let token = self.token;
        match token.kind {
            Kind::End => (self.previous, format!("expected {expected}, but the input ends here")),
            Kind::Invalid if self.slice(token).ends_with('"') => (token, "this quote is never closed".into()),
            Kind::Punct(byte) if byte.is_ascii_control() => {
                (token, format!("expected {expected}, found the control character U+{byte:04X}"))
            }
            _ => (token, format!("expected {expected}, found {}", self.quote(token))),
        }
    }

    /// A token for a message, cut short if it is long.
    pub(super) fn quote(&self, token: Token) -> String {
        let text = self.slice(token);
        let shown: String = text.chars().take_while(|&c| c != '\n').take(100).collect();
        format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
    }

    pub(super) fn show(&self, ty: Type) -> String {
        format!("`{}`", print::type_name(self.ctx, ty))
    }

    #[inline]
    pub(super) fn at(&self, punct: u8) -> bool {
        matches!(self.token.kind, Kind::Punct(found) if found == punct)
    }

    fn advance_if(&mut self, condition: bool) -> bool {
        if condition {
            self.advance();
        }
        condition
    }

    pub(super) fn eat(&mut self, punct: u8) -> bool {
        self.advance_if(self.at(punct))
    }

    pub(super) fn eat_kind(&mut self, kind: Kind) -> bool {
        self.advance_if(self.token.kind == kind)
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word == word)
    }

    /// Takes the current word if `meaning` knows it.
    pub(super) fn keyword<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let found = if self.word.is_empty() { None } else { meaning(self.word) };
        self.advance_if(found.is_some());
        found
    }

    pub(super) fn expect_keyword<T>(&mut self, what: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.keyword(meaning).map_or_else(|| self.expected(what), Ok)
    }

    /// Takes a comma, unless it starts the attachments.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        self.advance_if(self.at(b',') && !self.lexer.is_before_attachment())
    }

    pub(super) fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{}`", char::from(punct))) }
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub(super) fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token> {
        if self.token.kind == kind { Ok(self.advance()) } else { self.expected(what) }
    }

    /// Items between commas, up to and including `closer`.
    pub(super) fn list<T>(&mut self, closer: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            if !items.is_empty() && !self.eat(b',') {
                return self.expected(&format!("`,` or `{}`", char::from(closer)));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn in_parentheses<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = inside(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    /// Every recursion goes through here.
    pub(super) fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return self.too_deep(self.token);
        }
        self.depth += 1;
        let value = inside(self);
        self.depth -= 1;
        value
    }

    pub(super) fn too_deep<T>(&self, token: Token) -> Result<T> {
        self.fail(token, format!("this nests deeper than the limit of {MAX_NESTING} levels"))
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Result<T> {
        let token = self.token;
        let parsed = match self.word.strip_prefix("u0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().and_then(|value| value.to_string().parse().ok()),
            None if token.kind == Kind::Int => self.slice(token).parse().ok(),
            None => return self.expected("a number"),
        };
        self.advance();
        parsed.ok_or_else(|| self.error(token, format!("{} is out of range here", self.quote(token))))
    }

    pub(super) fn alignment(&mut self) -> Result<Align> {
        let bytes: u64 = self.number()?;
        if !bytes.is_power_of_two() || bytes > 1 << 32 {
            return self.fail(self.previous, "an alignment must be a power of two, and at most 4294967296");
        }
        Ok(Align::new(bytes))
    }

    pub(super) fn string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        let token = self.expect_kind(Kind::String, "a string in quotes")?;
        let text = self.slice(token);
        Ok(unescape(&text[1..text.len() - 1]))
    }

    pub(super) fn string(&mut self) -> Result<Symbol> {
        Ok(self.ctx.symbol(self.string_bytes()?))
    }

    /// The string after `word`, if `word` comes next.
    pub(super) fn string_after(&mut self, word: &str) -> Result<Option<Symbol>> {
        if self.eat_word(word) { self.string().map(Some) } else { Ok(None) }
    }

    /// What a label or a token with a sigil names. Empty quotes name nothing.
    pub(super) fn name_of(&self, token: Token) -> Result<Name> {
        let text = self.slice(token);
        let text = if token.kind == Kind::Label { &text[..text.len() - 1] } else { &text[1..] };
        if text.starts_with('"') {
            let bytes = unescape(&text[1..text.len() - 1]);
            if bytes.contains(&0) {
                return self.fail(token, "a name cannot contain a zero byte");
            }
            Ok(if bytes.is_empty() { Name::None } else { Name::Text(self.ctx.symbol(bytes)) })
        } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = text.parse().ok().filter(|&number| number < MAX_NUMBER);
            number.map(Name::Number).ok_or_else(|| self.error(token, "this number is too large for a name"))
        } else {
            Ok(Name::Text(self.ctx.symbol(text)))
        }
    }
}
