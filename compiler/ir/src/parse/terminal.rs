//! Text that came through a terminal: lines that end in a bare carriage return, and colour codes.

use std::borrow::Cow;

use crate::Diagnostic;

const ESCAPE: char = '\u{1b}';

/// The text with a line feed for each carriage return that ends a line alone, as in editors.
pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let is_bare = |at: usize| !text[at + 1..].starts_with('\n');
    if !text.match_indices('\r').any(|(at, _)| is_bare(at)) {
        return Cow::Borrowed(text);
    }
    // Where line feeds end the lines, a carriage return in a string is one of its bytes.
    let has_line_feeds = text.trim_end().contains('\n');
    let replace = |(at, c, is_quoted)| {
        let is_data = is_quoted && has_line_feeds;
        if c == '\r' && is_bare(at) && !is_data { '\n' } else { c }
    };
    Cow::Owned(with_quoting(text).map(replace).collect())
}

/// The text without colour codes. If all of them are in strings, they are the program's, and stay.
pub(super) fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains(ESCAPE) || with_quoting(text).all(|(_, c, is_quoted)| c != ESCAPE || is_quoted) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(visible(text).map(|(_, c)| c).collect())
}

/// Makes a diagnostic about the text without colour codes point into the text that has them.
pub(super) fn restore_columns(coloured: &str, diagnostic: Diagnostic) -> Diagnostic {
    let span = || {
        let line = coloured.split('\n').nth(diagnostic.line.checked_sub(1)? as usize)?;
        let mut marked = visible(line).skip(diagnostic.column.checked_sub(1)? as usize).map(|(index, _)| index);
        let first = marked.next()?;
        let last = marked.take(diagnostic.length.saturating_sub(1) as usize).last().unwrap_or(first);
        Some((first + 1, last + 1 - first))
    };
    let Some((column, length)) = span() else { return diagnostic };
    Diagnostic { column, length, ..diagnostic }
}

/// Each character with its offset, and whether it is in a string.
fn with_quoting(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut is_quoted, mut is_comment) = (false, false);
    text.char_indices().map(move |(at, c)| {
        match c {
            '"' if !is_comment => is_quoted = !is_quoted,
            ';' if !is_quoted => is_comment = true,
            '\r' => is_comment = false,
            '\n' => (is_quoted, is_comment) = (false, false),
            _ => {}
        }
        (at, c, is_quoted)
    })
}

/// The characters that are no part of a code, each with its index among all.
fn visible(text: &str) -> impl Iterator<Item = (u32, char)> {
    let mut code_end = 0;
    (0..).zip(text.char_indices()).filter_map(move |(index, (at, c))| {
        if c == ESCAPE {
            code_end = at + code_length(&text[at..]);
        }
        (at >= code_end).then_some((index, c))
    })
}

/// Of `ESC[1;31m`, grep's `ESC[K` or tput's `ESC(B`. It is 0 for any other escape.
fn code_length(text: &str) -> usize {
    let [_, b'[' | b'(', rest @ ..] = text.as_bytes() else { return 0 };
    let parameters = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
    if rest.get(parameters).is_some_and(u8::is_ascii_alphabetic) { parameters + 3 } else { 0 }
}
