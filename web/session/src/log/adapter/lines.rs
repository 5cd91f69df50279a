//! What single lines of a dump are, and the names in them.

use std::borrow::Cow;

use passlens_protocol::{Level, words};

/// It stands above a function, and lists the attributes that have a keyword.
pub const ATTRIBUTES_COMMENT: &str = "; Function Attrs: ";

/// The name of the block that this line opens: `loop:`, `7:`, `"a b":` or `bb.2.body (align 16):`.
pub fn label(line: &str) -> Option<&str> {
    if line.starts_with(' ') {
        return None;
    }
    let name = words::ranges(line).next().filter(|range| range.start == 0).map(|range| &line[range])?;
    let rest = &line[name.len()..];
    let is_machine_block = name.starts_with("bb.") && rest.contains(':');
    let is_block =
        rest.strip_prefix(':').is_some_and(|rest| rest.trim_start().bytes().next().is_none_or(|it| it == b';'));
    (is_machine_block || is_block).then_some(name)
}

/// The labels, without their sigil, that this IR branches to.
pub fn successor_names(code: &str) -> impl Iterator<Item = &str> {
    code.lines().filter(|line| line.contains("label %")).flat_map(|line| {
        let pairs = words::split(line).zip(words::split(line).skip(1));
        pairs.filter(|(word, _)| *word == "label").filter_map(|(_, name)| name.strip_prefix('%'))
    })
}

pub fn without_predecessors(line: &str) -> &str {
    label(line).and_then(|_| line.rsplit_once("; preds = ")).map_or(line, |(label, _)| label.trim_end())
}

/// While registers are allocated, lines of machine IR start with a position such as `48B`, or none, and a tab.
pub fn slot_index_length(line: &str) -> usize {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let ending = if digits == 0 { "\t" } else { "B\t" };
    if line[digits..].starts_with(ending) { digits + ending.len() } else { 0 }
}

/// `7`, `%7`, `#7` or `!7`.
pub fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix(['%', '#', '!']).unwrap_or(word);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// A function up to the end of its `define` line.
pub fn head(code: &str) -> &str {
    let lines = if code.starts_with(ATTRIBUTES_COMMENT) { 2 } else { 1 };
    code[..code.split_inclusive('\n').take(lines).map(str::len).sum()].trim_end()
}

/// A function's result, name and parameters.
pub fn signature(code: &str) -> &str {
    let line = head(code).lines().last().unwrap_or_default();
    line.rsplit_once(')').map_or(line, |(signature, _)| signature)
}

pub fn defined_function(code: &str) -> Option<Cow<'_, str>> {
    words::split(code.lines().next()?).find_map(global_name)
}

pub fn mentions(code: &str, global: &str) -> bool {
    words::split(code).filter_map(global_name).any(|name| name == global)
}

/// As headings spell it: without sigil, quotes or escapes.
fn global_name(word: &str) -> Option<Cow<'_, str>> {
    let name = word.strip_prefix('@')?.trim_matches('"');
    if !name.contains('\\') {
        return Some(name.into());
    }
    let mut bytes = Vec::new();
    let mut rest = name;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
        rest = escape.get(if code.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    Some(String::from_utf8_lossy(&bytes).into_owned().into())
}

pub fn instruction_count(code: &str, level: Level) -> u32 {
    let is_instruction = |line: &&str| {
        let Some(text) = line[slot_index_length(line)..].strip_prefix("  ") else { return false };
        let others: &[&str] = match level {
            // A deeper line goes on with the instruction above it.
            Level::Ir => &[" ", "]"],
            _ => &["successors:", "liveins:", "fi#", "cp#", "DBG_", ";"],
        };
        !others.iter().any(|other| text.starts_with(other)) && !words::is_debug_record(line)
    };
    code.lines().filter(is_instruction).count() as u32
}
