//! Gives LLVM's dumps the structure that our own printers report. Only here is anything guessed from text.

mod align;
mod blocks;
mod detach;
mod likeness;
mod lines;
mod needs;

pub use align::{align, align_renamed};
pub use blocks::Blocks;
pub use detach::*;
pub use likeness::*;
pub use lines::*;
pub use needs::*;
use passlens_ir::HashMap;
use passlens_ir::listing::{BlockShown, Entity, Line, Span, SpanKind, Structure};
use passlens_protocol::{Level, words};

use crate::code::Code;

pub fn code(level: Level, dump: &str) -> Code {
    let text: String = dump.lines().flat_map(|line| [line, "\n"]).collect();
    let lines: Vec<&str> = text.lines().collect();
    let mut structure =
        Structure { lines: lines.iter().map(|line| describe(line, level)).collect(), blocks: Vec::new() };
    find_blocks(&lines, level, &mut structure);
    Code { level, text, origins: Vec::new(), structure }
}

fn describe(text: &str, level: Level) -> Line {
    let mut line = Line::default();
    if level != Level::Ir {
        let slot_index = 0..slot_index_length(text) as u32;
        line.spans.extend((!slot_index.is_empty()).then_some(Span { kind: SpanKind::Aside, bytes: slot_index }));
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
    let mut by_name = HashMap::default();
    let body = lines.iter().position(|line| line.starts_with("define ")).map_or(0, |index| index + 1);
    for (line, record) in lines.iter().zip(records.iter_mut()).skip(body).take_while(|(line, _)| **line != "}") {
        let line = &line[slot_index_length(line)..];
        let label = label(line).filter(|label| level == Level::Ir || label.starts_with("bb."));
        let id = blocks.len() as u32;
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
    match level {
        Level::Ir => successor_names(line).collect(),
        // After a semicolon they are listed again, with percentages.
        _ => match line.trim_start().strip_prefix("successors:") {
            Some(list) => words::split(list).take_while(|&word| word != ";").collect(),
            None => Vec::new(),
        },
    }
}
