//! Finds where `restrict` goes in C and its relatives. It reads no macros or types, so wherever those could matter it
//! finds nothing.

use passlens_protocol::{Insertion, words};

use super::{Token, enclosed, sole};

const MAX_HEADER_LINES: usize = 256;

pub struct Definition<'a> {
    /// The line of the function's name.
    pub line: u32,
    /// Its name in the IR.
    pub symbol: &'a str,
    /// The language allows `float a[restrict]`.
    pub has_qualified_arrays: bool,
}

impl Definition<'_> {
    fn is_named(&self, word: &str) -> bool {
        let is_mangled = self.symbol.starts_with("_Z");
        self.symbol == word || is_mangled && is_name(word) && self.symbol.contains(&format!("{}{word}", word.len()))
    }
}

/// `names` are as in the IR. `None` unless each is found, as a pointer, a reference or an array.
pub fn restrict(text: &str, definition: &Definition, names: &[String], keyword: &str) -> Option<Vec<Insertion>> {
    let tokens = tokens_from(text, definition.line);
    let opens_list = |&index: &usize| {
        let name = tokens[index - 1];
        name.number == definition.line && tokens[index].word == "(" && definition.is_named(name.word)
    };
    let list = &tokens[sole((1..tokens.len()).filter(opens_list))?..];
    let (inside, end) = enclosed(list)?;
    let body = end + list[end..].iter().position(|token| matches!(token.word, "{" | ";"))?;
    if list[body].word != "{" || list[..body].iter().any(|token| matches!(token.word, "#" | "\\")) {
        return None;
    }
    let insertion = |name: &String| {
        let name = name.strip_prefix('%')?;
        let index = sole(inside.iter().copied().filter(|&index| list[index].word == name))?;
        let declarator = list[..index].iter().rfind(|token| !matches!(token.word, "const" | "volatile"))?;
        match (declarator.word, list[index + 1].word) {
            (_, "[") if definition.has_qualified_arrays => {
                let gap = if list[index + 2].word == "]" { "" } else { " " };
                Some(list[index + 1].insert_after(format!("{keyword}{gap}")))
            }
            ("*" | "&", "," | ")" | "=") => Some(list[index].insert_before(format!("{keyword} "))),
            _ => None,
        }
    };
    names.iter().map(insertion).collect()
}

fn is_name(word: &str) -> bool {
    word.starts_with(is_in_name)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$') || !character.is_ascii()
}

/// Without comments. The earlier lines are read too, since one may open a comment.
fn tokens_from(text: &str, first_line: u32) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut is_in_comment = false;
    for (line, number) in words::lines(text).zip(1..).take(first_line as usize + MAX_HEADER_LINES) {
        let mut rest = line.trim_start();
        while !rest.is_empty() {
            let length = if is_in_comment {
                let end = rest.find("*/");
                is_in_comment = end.is_none();
                end.map_or(rest.len(), |end| end + 2)
            } else if rest.starts_with("/*") {
                is_in_comment = true;
                2
            } else if rest.starts_with("//") {
                // A backslash would carry the comment on to the next line, so it stays.
                rest.strip_suffix('\\').unwrap_or(rest).len()
            } else {
                let word = &rest[..token_length(rest)];
                tokens.extend((number >= first_line).then_some(Token {
                    word,
                    line,
                    number,
                    start: line.len() - rest.len(),
                }));
                word.len()
            };
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    if is_name(text) {
        return text.find(|character| !is_in_name(character)).unwrap_or(text.len());
    }
    if !matches!(bytes[0], b'"' | b'\'') {
        return 1;
    }
    let mut end = 1;
    while end < bytes.len() && bytes[end] != bytes[0] {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(end + 1)
}

#[cfg(test)]
mod tests {
    use super::super::applied;
    use super::*;

    /// `§` marks where the keyword must go. With none, there must be no edit.
    fn expect(symbol: &str, marked: &str) {
        let text = marked.replace("§ ", "").replace('§', "");
        let definition = Definition { line: 2, symbol, has_qualified_arrays: symbol == "f" };
        let found = restrict(&text, &definition, &["%a".into(), "%b".into()], "§");
        assert_eq!(found.map(|it| applied(&text, it)).as_deref(), marked.contains('§').then_some(marked));
    }

    #[test]
    fn pointers_references_and_arrays_get_the_keyword() {
        expect("f", "void f(int *a, int *b);\nvoid f(int *§ a, /* é *a, */ const int *const § b, int (*g)(int *a)) {");
        expect("f", "/* f(int *a, int *b) {\n f(int *a) */ int f(int n, // int *b)\n  int a[§], int *b[§ n])\n{");
        expect("_ZN1S3addEPiRi", "\nvoid S::add(int* § a, std::pair<int, int> &§ b, const char *s = \"a)\") const {");
    }

    #[test]
    fn what_is_in_doubt_gets_no_edit() {
        expect("f", "\nvoid f(pointer a, int *b) {");
        expect("f", "\nKERNEL(f, int *a, int *b) {");
        expect("f", "\nvoid f(a, b) int *a, *b; {");
        expect("f", "\nvoid f(int *a,\n#if X\nint *b\n#endif\n) {");
        expect("f", "\nvoid f(int *a, // \\\nint *b,\nPARAMETER) {");
        expect("_Z1fPiS_", "\nvoid f(int a[], int *b) {");
        expect("_Z1fPiS_", "\nvoid f(int *a, int *b) {} void f(char *a, char *b) {}");
    }
}
