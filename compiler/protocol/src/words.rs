//! Splits a line of IR, DAG, machine IR or assembly into words. The worker marks changed words and the page colours
//! them, so both must agree on what a word is.

use std::ops::Range;

const SIGILS: &[u8] = b"%@!#$";

/// The byte ranges of a line's words: names with their sigil, numbers, strings, and single other characters.
pub fn ranges(line: &str) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = line.len() - line[position..].trim_start().len();
        position = start + word_length(&line[start..])?;
        Some(start..position)
    })
}

/// The lines of an input, as the editor and the reader count them: a bare carriage return ends one too.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

pub fn split(line: &str) -> impl Iterator<Item = &str> {
    ranges(line).map(|range| &line[range])
}

/// Whether a line of printed IR holds an instruction, or part of one. Debug records do not count, since they fold away.
pub fn is_instruction(line: &str) -> bool {
    line.starts_with([' ', '\t']) && !line.trim().is_empty() && !is_debug_record(line)
}

pub fn is_debug_record(line: &str) -> bool {
    line.trim_start().starts_with("#dbg_") || line.contains("void @llvm.dbg.")
}

fn word_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let bytes = text.as_bytes();
    let sigil = usize::from(SIGILS.contains(&bytes[0]) || text.starts_with("c\""));
    if bytes.get(sigil) == Some(&b'"') {
        return Some(text[sigil + 1..].find('"').map_or(text.len(), |end| sigil + end + 2));
    }
    let is_negative = bytes.get(sigil) == Some(&b'-') && bytes.get(sigil + 1).is_some_and(u8::is_ascii_digit);
    let start = sigil + usize::from(is_negative);
    let continues = |(index, byte): &(usize, &u8)| {
        byte.is_ascii_alphanumeric() || b"_.$".contains(byte) || (**byte == b'-' && *index > 0)
    };
    let length = start + bytes[start..].iter().enumerate().take_while(continues).count();
    Some(length.max(first.len_utf8()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_strings_and_numbers_are_whole() {
        let words: Vec<_> = super::split("  %a.b = f @\"x y\"(-1, $-8) c\"é\" é !0 \"open").collect();
        let expected = ["%a.b", "=", "f", "@\"x y\"", "(", "-1", ",", "$-8", ")", "c\"é\"", "é", "!0", "\"open"];
        assert_eq!(words, expected);
    }
}
