//! Repeats an edit of the editor's on the session's copy of the text.

use passlens_protocol::Splice;

/// A stretch of this many bytes is passed at once if it is ASCII.
const STRIDE: usize = 4096;

pub fn apply(input: &mut String, splice: &Splice) {
    let from = splice.from as usize;
    let to = splice.to as usize;
    // Only other characters and other line breaks take more bytes than units.
    let is_ascii = input.len() == splice.length as usize;
    if is_ascii && input.get(from..to).is_some() && !input[..from].ends_with('\r') {
        input.replace_range(from..to, &splice.text);
        return;
    }
    // The editor has done the same to the text that it was given.
    if input.as_bytes().contains(&b'\r') {
        *input = input.replace("\r\n", "\n").replace('\r', "\n");
    }
    let start = bytes_in(input, from);
    let end = start + bytes_in(&input[start..], to.saturating_sub(from));
    input.replace_range(start..end, &splice.text);
}

/// How many bytes the first `units` UTF-16 units take.
fn bytes_in(text: &str, units: usize) -> usize {
    let mut left = units;
    let mut position = 0;
    while left > 0 && position < text.len() {
        // No character has fewer bytes than units, so a stretch never reaches too far.
        let end = text.ceil_char_boundary(position + left.min(STRIDE));
        let stretch = &text[position..end];
        left = left.saturating_sub(if stretch.is_ascii() { stretch.len() } else { stretch.encode_utf16().count() });
        position = end;
    }
    position
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(input: &str, from: usize, to: usize, text: &str) -> String {
        let length = input.replace("\r\n", "\n").encode_utf16().count() as u32;
        let mut input = input.to_owned();
        apply(&mut input, &Splice { from: from as u32, to: to as u32, text: text.to_owned(), length });
        input
    }

    #[test]
    fn places_count_utf16_units() {
        let input = format!("a🙂é{}€🙂\nz", "x".repeat(STRIDE - 9));
        let units = |bytes: usize| input[..bytes].encode_utf16().count();
        let is_near_an_end = |&at: &usize| at < 12 || at > input.len() - 12;
        let places: Vec<_> =
            (0..=input.len()).filter(|&at| input.is_char_boundary(at)).filter(is_near_an_end).collect();
        for (index, &from) in places.iter().enumerate() {
            for &to in &places[index..] {
                let expected = format!("{}→{}", &input[..from], &input[to..]);
                assert_eq!(replaced(&input, units(from), units(to), "→"), expected);
            }
        }
    }

    #[test]
    fn every_line_break_counts_once() {
        assert_eq!(replaced("a\r\nb\rc\r\r\nd", 4, 5, "→"), "a\nb\n→\n\nd");
        assert_eq!(replaced("a\rb", 2, 2, "\n"), "a\n\nb");
    }

    #[test]
    fn a_place_past_the_end_is_the_end() {
        assert_eq!(replaced("ab", 5, 9, "→"), "ab→");
    }
}
