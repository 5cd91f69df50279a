//! Colours one line of any of our languages. The editor and the listings both use it, so they look alike.

use std::ops::Range;

use passlens_protocol::{Level, words};

const TYPES: &[&str] = &[
    "ptr", "void", "float", "double", "half", "bfloat", "fp128", "x86_fp80", "label", "metadata", "token", "ch", "glue",
];
const CONSTANTS: &[&str] = &["true", "false", "null", "undef", "poison", "zeroinitializer", "none"];
/// Words that come before the opcode.
const PREFIXES: &[&str] =
    &["tail", "musttail", "notail", "dead", "renamable", "early-clobber", "frame-setup", "frame-destroy"];

/// The byte range and the style class of each word.
pub fn classify(line: &str, level: Level) -> Vec<(Range<usize>, &'static str)> {
    let ranges: Vec<_> = words::ranges(line).collect();
    let word = |index: usize| ranges.get(index).map_or("", |range| &line[range.clone()]);
    let is_label =
        ranges.first().is_some_and(|first| first.start == 0) && (word(1) == ":" || word(0).starts_with("bb."));
    let is_assignment = level != Level::Assembly && !matches!(word(0), "define" | "declare" | "target" | "attributes");
    let assigned = (0..ranges.len()).find(|&index| is_assignment && word(index) == "=").map_or(0, |index| index + 1);
    let opcode = (assigned..ranges.len()).find(|&index| !PREFIXES.contains(&word(index)));

    let mut classes = Vec::with_capacity(ranges.len());
    for (index, range) in ranges.iter().enumerate() {
        if starts_comment(&line[range.start..], level) {
            classes.push((range.start..line.len(), "comment"));
            break;
        }
        let class = match of_word(word(index), level) {
            _ if is_label && index == 0 => "label",
            "value" if index > 0 && word(index - 1) == "label" => "label",
            "word" if Some(index) == opcode && !is_label => "opcode",
            "label" if Some(index) == opcode && level == Level::Assembly => "comment",
            class => class,
        };
        classes.push((range.clone(), class));
    }
    classes
}

fn starts_comment(rest: &str, level: Level) -> bool {
    rest.starts_with(';') || (level == Level::Assembly && ["# ", "@ ", "//"].iter().any(|mark| rest.starts_with(mark)))
}

fn of_word(word: &str, level: Level) -> &'static str {
    let is_numbered = |prefixes: &[char]| word.strip_prefix(prefixes).is_some_and(|rest| rest.parse::<u32>().is_ok());
    let is_number = |text: &str| text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
    match word.as_bytes()[0] {
        b'%' if word.starts_with("%bb.") => "label",
        b'$' | b'#' if level == Level::Assembly => "number",
        b'%' | b'$' => "value",
        b'@' => "global",
        b'!' | b'#' => "comment",
        b'.' if level == Level::Assembly => "label",
        _ if word.ends_with('"') || word.starts_with('"') => "string",
        _ if is_number(word) || CONSTANTS.contains(&word) => "number",
        _ if level == Level::Dag && is_numbered(&['t']) => "value",
        _ if level == Level::Assembly && is_numbered(&['r', 'w', 's', 'd', 'q', 'v']) => "value",
        _ if is_numbered(&['i', 'f']) || TYPES.contains(&word) => "type",
        first if first.is_ascii_alphabetic() || first == b'_' => "word",
        _ => "",
    }
}

#[test]
fn each_word_has_its_role() {
    let classes = |line, level| classify(line, level).into_iter().map(|(_, class)| class).collect::<Vec<_>>().join(" ");
    assert_eq!(classes("  %r = tail call i8 @f() ; x", Level::Ir), "value  word opcode type global   comment");
    assert_eq!(classes("  br label %next", Level::Ir), "opcode type label");
    assert_eq!(classes("\taddl\t$-1, %eax # x", Level::Assembly), "opcode number  value comment");
}
