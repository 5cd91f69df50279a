//! Reads the tokens of one line of machine IR.

use std::str::FromStr;

use passlens_ir::Diagnostic;

use super::is_word;

pub type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub line: u32,
    whole: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        Self { line, whole: text, rest: text.trim_start() }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        let column = self.whole[..self.whole.len() - self.rest.len()].chars().count() + 1;
        Diagnostic::error(message).at(self.line, column as u32, self.peek_word().len().max(1) as u32)
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.error("expected the end of the line")) }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    /// Takes punctuation, or the start of a word.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest.starts_with(text);
        self.skip(if is_there { text.len() } else { 0 });
        is_there
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.error(format!("expected `{text}`"))) }
    }

    pub fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.find(|character| !is_word(character)).unwrap_or(self.rest.len())]
    }

    /// Takes a word that `find` knows. `what` has its article.
    pub fn lookup<T>(&mut self, what: &str, find: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.peek_word();
        let found = find(word).ok_or_else(|| self.error(format!("expected {what}")))?;
        self.skip(word.len());
        Ok(found)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.lookup("a number in range", |word| word.parse().ok())
    }

    /// The number after `keyword`, if that comes next.
    pub fn keyed<T: FromStr>(&mut self, keyword: &str) -> Parsed<Option<T>> {
        self.eat_word(keyword).then(|| self.number()).transpose()
    }

    /// `align` and a power of two, if that comes next.
    pub fn alignment(&mut self, keyword: &str) -> Parsed<Option<u64>> {
        let power = |word: &str| word.parse().ok().filter(|align: &u64| align.is_power_of_two() && *align <= 1 << 32);
        self.eat_word(keyword).then(|| self.lookup("a power of two", power)).transpose()
    }

    /// Takes everything up to `end`, and that too.
    pub fn until(&mut self, end: char) -> Parsed<&'a str> {
        let (text, _) = self.rest.split_once(end).ok_or_else(|| self.error(format!("expected a closing `{end}`")))?;
        self.skip(text.len() + 1);
        Ok(text)
    }

    /// A word, or text in quotes with `\XX` escapes.
    pub fn name(&mut self) -> Parsed<String> {
        let Some(quoted) = self.rest.strip_prefix('"') else {
            return self.lookup("a name", |word| (!word.is_empty()).then(|| word.into()));
        };
        self.rest = quoted;
        let start = *self;
        let mut pieces = self.until('"')?.split('\\');
        let mut bytes: Vec<u8> = pieces.next().unwrap_or_default().into();
        for piece in pieces {
            let escape = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.push(escape.ok_or_else(|| start.error("a `\\` takes two hexadecimal digits"))?);
            bytes.extend(piece[2..].bytes());
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
