//! Rewrites a function that was printed without its module, so that it means the same in any module.
//!
//! Its `#1` and `!5` are numbers of a listing that the log does not hold. What they stood for is spelt out where the
//! log says it elsewhere, and otherwise left out.

use passlens_protocol::words;

use super::{ATTRIBUTES_COMMENT, is_number};

/// No module defines a group or a node with a number this long, so the reader reports it as missing.
pub const UNDEFINED_NUMBER: &str = "999999999";
/// Attachments whose node is always empty.
const MARKS: &[&str] = &["!noundef", "!nonnull", "!invariant.load", "!nosanitize", "!unpredictable"];
/// Attachments that say nothing about what the code may do.
const HINTS: &[&str] = &["!dbg", "!DIAssignID", "!llvm.loop", "!prof", "!srcloc", "!annotation", "!nontemporal"];

pub struct Detached {
    pub text: String,
    /// The first thing left out that bears on what the function may do.
    pub loss: Option<String>,
}

/// `strings` are the function's attributes in quotes, which the comment above it omits.
pub fn detach(code: &str, strings: &str) -> Detached {
    let mut detached = Detached { text: String::new(), loss: None };
    let mut keywords = "";
    for line in code.lines().filter(|line| !words::is_debug_record(line)) {
        match line.strip_prefix(ATTRIBUTES_COMMENT) {
            Some(listed) => keywords = listed,
            None => detached.push_line(line, &[keywords, strings].join(" ")),
        }
    }
    detached
}

impl Detached {
    fn push_line(&mut self, line: &str, attributes: &str) {
        let mut copied = 0;
        let mut previous = 0..0;
        for range in words::ranges(line) {
            let word = &line[range.clone()];
            let kind = &line[previous.clone()];
            let before = std::mem::replace(&mut previous, range.clone());
            if !word.starts_with(['#', '!']) || !is_number(word) {
                continue;
            }
            let mut kept = line[copied..range.start].trim_end();
            let mut replacement = String::new();
            if word.starts_with('#') && line.starts_with("define ") {
                replacement = attributes.trim().to_owned();
            } else if word.starts_with('#') {
                // An intrinsic has its own attributes, whatever a call says.
                if !line.contains(" @llvm.") {
                    self.loss.get_or_insert_with(|| format!("the attributes `{word}` of a call"));
                }
            } else if MARKS.contains(&kind) {
                replacement = "!{}".to_owned();
            } else if kind.starts_with('!') && kind.len() > 1 && before.start >= copied {
                kept = line[copied..before.start].trim_end().trim_end_matches(',');
                if !HINTS.contains(&kind) {
                    self.loss.get_or_insert_with(|| format!("the metadata `{kind} {word}`"));
                }
            } else {
                replacement = format!("!{UNDEFINED_NUMBER}");
                self.loss.get_or_insert_with(|| format!("the metadata `{word}`"));
            }
            self.text.extend([kept, if replacement.is_empty() { "" } else { " " }, &replacement]);
            copied = range.end;
        }
        self.text.extend([&line[copied..], "\n"]);
    }
}

/// The attributes in quotes that `module` gives a function that was printed in it.
pub fn string_attributes<'a>(code: &str, module: &'a str) -> &'a str {
    let group = attribute_group(code).and_then(|group| {
        let opening = format!("\nattributes {group} = {{");
        let start = memchr::memmem::rfind(module.as_bytes(), opening.as_bytes())? + opening.len();
        module[start..].lines().next()?.trim_end().strip_suffix('}')
    });
    // They come last. A quote that follows no space is inside another attribute, as in `allockind("free")`.
    group.and_then(|group| Some(group[group.find(" \"")?..].trim())).unwrap_or_default()
}

/// The `#1` of a `define` line.
pub fn attribute_group(code: &str) -> Option<&str> {
    words::split(super::head(code)).find(|word| word.starts_with('#') && is_number(word))
}
