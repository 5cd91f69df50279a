//! A function's name, from its symbol in Rust's v0 mangling.

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    /// Where it is written: the path of a free function, or the module of a method's `impl`.
    home: String,
    /// As Rust prints it: `<passlens_ir::float::ApFloat>::parse`.
    pub full: String,
}

impl Name {
    pub fn of(symbol: &str) -> Name {
        Name { full: format!("{:#}", rustc_demangle::demangle(symbol)), home: home(symbol).unwrap_or_default() }
    }

    pub fn is_under(&self, path: &str) -> bool {
        let is_under =
            |name: &str| name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
        is_under(&self.full) || is_under(&self.home)
    }
}

/// The first path of a symbol starts with `Cs`, its crate's hash and `_`. Each word then follows its length.
fn home(symbol: &str) -> Option<String> {
    let (_, from_hash) = symbol.strip_prefix("_R")?.split_once("Cs")?;
    let (_, mut rest) = from_hash.split_once('_')?;
    let mut words = Vec::new();
    while rest.starts_with(|first| matches!(first, '1'..='9')) {
        let (length, from_word) = rest.split_at(rest.find(|next: char| !next.is_ascii_digit())?);
        let (word, after) = from_word.split_at_checked(length.parse().ok()?)?;
        words.push(word);
        rest = after;
    }
    Some(words.join("::"))
}
