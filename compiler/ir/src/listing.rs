//! Printed code that remembers where each line came from.

use std::fmt;

use crate::Origin;

/// Write to it as to a string, and call [`Listing::mark`] on the lines that have an origin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// Byte offsets into `text`, ascending, each with the origin of the line that holds it.
    marks: Vec<(usize, Origin)>,
}

impl Listing {
    /// Gives an origin to the line that is being written, or is about to be.
    pub fn mark(&mut self, origin: Origin) {
        if origin != Origin::NONE {
            self.marks.push((self.text.len(), origin));
        }
    }

    /// Gives an origin to every line that was written after the byte offset `start`. None of them may have one yet.
    pub fn mark_since(&mut self, mut start: usize, origin: Origin) {
        for line in self.text[start..].split_inclusive('\n') {
            self.marks.push((start, origin));
            start += line.len();
        }
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Lets `write!` and `writeln!` be used with no result to handle.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        fmt::Write::write_fmt(&mut self.text, arguments).expect("writing to a string cannot fail");
    }

    pub fn append(&mut self, other: &Self) {
        let start = self.text.len();
        self.marks.extend(other.marks.iter().map(|&(offset, origin)| (start + offset, origin)));
        self.text.push_str(&other.text);
    }

    pub(crate) fn prepend(&mut self, other: Self) {
        self.marks.iter_mut().for_each(|(offset, _)| *offset += other.text.len());
        self.marks.splice(..0, other.marks);
        self.text.insert_str(0, &other.text);
    }

    pub(crate) fn remove_leading_newline(&mut self) {
        if self.text.starts_with('\n') {
            self.text.remove(0);
            self.marks.iter_mut().for_each(|(offset, _)| *offset = offset.saturating_sub(1));
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = (&str, Origin)> {
        let mut marks = self.marks.iter().peekable();
        let mut end = 0;
        self.text.split_inclusive('\n').map(move |line| {
            end += line.len();
            let mut origin = Origin::NONE;
            while let Some(&(_, mark)) = marks.next_if(|&&(offset, _)| offset < end) {
                origin = mark;
            }
            (line.trim_end_matches('\n'), origin)
        })
    }
}
