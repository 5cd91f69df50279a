//! Gives LLVM's dumps the structure that our own printers report. Only here is anything guessed from text.

mod align;

use std::collections::HashMap;

pub use align::align;
use passlens_ir::listing::{BlockShown, Entity, Line, Span, SpanKind, Structure};
use passlens_protocol::{Level, words};

use crate::code::Code;

pub fn code(level: Level, text: String) -> Code {
    let lines: Vec<&str> = text.lines().collect();
    let mut structure =
        Structure { lines: lines.iter().map(|line| describe(line, level)).collect(), blocks: Vec::new() };
    find_blocks(&lines, level, &mut structure);
    Code { level, text, origins: Vec::new(), structure }
}

/// The name of the block that this line opens: `loop:`, `7:`, `"a b":` or `bb.2.body (align 16):`.
pub fn label(line: &str) -> Option<&str> {
    let name = words::ranges(line).next().filter(|range| range.start == 0).map(|range| &line[range])?;
    let rest = &line[name.len()..];
    let is_machine_block = name.starts_with("bb.") && rest.contains(':');
    (is_machine_block || rest.starts_with(':')).then_some(name)
}

/// The function that a `define` line defines, without its sigil and quotes.
pub fn defined_function(line: &str) -> Option<&str> {
    let name = words::split(line.strip_prefix("define ")?).find_map(|word| word.strip_prefix('@'))?;
    Some(name.trim_matches('"'))
}

fn describe(text: &str, level: Level) -> Line {
    let mut line = Line::default();
    if level != Level::Ir {
        return line;
    }
    if text.starts_with('!') || words::is_debug_record(text) {
        line.subject.entity = Entity::Metadata;
    }
    let mut aside = |after: &str, end: usize| {
        let start = after.trim_end().trim_end_matches(',').len();
        line.spans.push(Span { kind: SpanKind::Aside, bytes: start as u32..end as u32 });
    };
    if let Some((start, _)) = text.rsplit_once("; preds = ").filter(|_| label(text).is_some()) {
        aside(start, text.len());
    } else if text.contains('!') {
        let is_kind = |word: &str| word.starts_with('!') && word[1..].starts_with(|c: char| c.is_ascii_alphabetic());
        for pair in words::ranges(text).collect::<Vec<_>>().windows(2) {
            if is_kind(&text[pair[0].clone()]) && text[pair[1].clone()].starts_with('!') {
                aside(&text[..pair[0].start], pair[1].end);
            }
        }
    }
    line
}

fn find_blocks(lines: &[&str], level: Level, Structure { lines: records, blocks }: &mut Structure) {
    let mut by_name = HashMap::new();
    let body = lines.iter().position(|line| line.starts_with("define ")).map_or(0, |index| index + 1);
    for (line, record) in lines.iter().zip(records.iter_mut()).skip(body).take_while(|(line, _)| **line != "}") {
        let (label, id) = (label(line), blocks.len() as u32);
        if label.is_some() || (blocks.is_empty() && level == Level::Ir && line.starts_with(' ')) {
            if let Some(label) = label {
                by_name.insert(block_key(label), id);
                record.subject.entity = Entity::Label(id);
            }
            blocks.push(BlockShown { id, name: label.unwrap_or("entry").to_owned(), successors: Vec::new() });
        }
        let is_code = label.is_some() || line.starts_with([' ', '\t']);
        record.block = blocks.last().filter(|_| is_code).map(|block| block.id);
    }
    for (line, record) in lines.iter().zip(records) {
        if let Some(block) = record.block {
            let named = targets(line, level).into_iter().filter_map(|name| by_name.get(block_key(name)));
            blocks[block as usize].successors.extend(named);
        }
    }
}

/// `bb.2.body` is referred to as `%bb.2`.
fn block_key(name: &str) -> &str {
    let name = name.trim_start_matches('%');
    let number = name.strip_prefix("bb.").map(|rest| rest.bytes().take_while(u8::is_ascii_digit).count());
    number.filter(|&digits| digits > 0).map_or(name, |digits| &name[.."bb.".len() + digits])
}

/// The words of a line that may name a successor.
fn targets(line: &str, level: Level) -> Vec<&str> {
    let words: Vec<&str> = words::split(line).collect();
    match level {
        Level::Ir => words.windows(2).filter(|pair| pair[0] == "label").map(|pair| pair[1]).collect(),
        _ if words.first() == Some(&"successors") => words,
        _ => Vec::new(),
    }
}
