//! Colours one line of C or its relatives, in a listing. The editor has a parser for that.

use std::ops::Range;

use super::highlight::Role;

const KEYWORDS: &str = "break case class const constexpr continue default do else enum extern for goto if inline \
                        restrict return sizeof static struct switch template typedef union volatile while";
const TYPES: &str = "auto bool char double float int long short signed unsigned void";

pub fn classify(line: &str) -> Vec<(Range<usize>, Role)> {
    let mut roles = Vec::new();
    let mut start = 0;
    while start < line.len() {
        let (length, role) = first_word(&line[start..]);
        roles.push((start..start + length, role));
        start += length;
    }
    roles
}

fn first_word(text: &str) -> (usize, Role) {
    let until = |end: &str, from: usize| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let length = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let word = &text[..length];
    let is_among = |words: &str| words.split(' ').any(|known| known == word);
    match text.as_bytes() {
        [b'/', b'/', ..] => (text.len(), Role::Comment),
        [b'/', b'*', ..] => (until("*/", 2), Role::Comment),
        [b'"' | b'\'', ..] => (until(&text[..1], 1), Role::String),
        [b'0'..=b'9', ..] => (length, Role::Number),
        _ if length == 0 => (text.ceil_char_boundary(1), Role::Punctuation),
        _ if is_among(KEYWORDS) => (length, Role::Opcode),
        _ if is_among(TYPES) || word.ends_with("_t") => (length, Role::Type),
        _ if text[length..].starts_with('(') => (length, Role::Global),
        _ => (length, Role::Word),
    }
}

#[test]
fn each_word_has_its_role() {
    let roles = classify("return f(\"é; x\", 12); // int").into_iter().map(|(_, role)| role.class());
    let classes: Vec<_> = roles.filter(|class| !class.is_empty()).collect();
    assert_eq!(classes, ["opcode", "global", "string", "number", "comment"]);
}
