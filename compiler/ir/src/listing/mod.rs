//! Printed code that remembers what each line shows, so that nothing has to be guessed back from the text.

mod structure;

use std::fmt;
use std::ops::Range;

pub use structure::*;

use crate::Origin;

/// Write to it as to a string, and describe what was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// What is said of the text, by byte offset, in ascending order.
    notes: Vec<(u32, Note)>,
    blocks: Vec<BlockShown>,
    is_text_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Note {
    /// About the line that holds the offset.
    Line(Subject),
    /// The lines from here on are in this block.
    Block(Option<u32>),
    Operand(OperandShown),
    /// With its length.
    Span(SpanKind, u32),
}

/// Says, by its origin, whether to print an instruction. Labels and the like are always printed.
pub type Wanted<'a> = &'a dyn Fn(Origin) -> bool;

pub const EVERYTHING: Wanted = &|_| true;

/// What a line shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Subject {
    pub entity: Entity,
    pub opcode: &'static str,
    pub origin: Origin,
}

impl Listing {
    /// One that forgets all but the text, since the notes on a whole module would take more room than it does.
    pub fn text_only() -> Self {
        Self { is_text_only: true, ..Self::default() }
    }

    #[inline]
    fn note(&mut self, offset: usize, note: Note) {
        if !self.is_text_only {
            self.insert(offset, note);
        }
    }

    fn insert(&mut self, offset: usize, note: Note) {
        let place = self.notes.iter().rposition(|&(other, _)| other as usize <= offset).map_or(0, |last| last + 1);
        self.notes.insert(place, (offset as u32, note));
    }

    /// Says what the line that is being written, or is about to be, shows.
    pub fn mark(&mut self, entity: Entity, opcode: &'static str, origin: Origin) {
        self.note(self.text.len(), Note::Line(Subject { entity, opcode, origin }));
    }

    /// The same for every line that was written since the byte offset `start`.
    pub fn mark_since(&mut self, mut start: usize, subject: Subject) {
        while start < self.text.len() && !self.is_text_only {
            self.insert(start, Note::Line(subject));
            start = self.text[start..].find('\n').map_or(self.text.len(), |end| start + end + 1);
        }
    }

    /// The lines that follow are in this block.
    pub fn start_block(&mut self, block: BlockShown) {
        self.note(self.text.len(), Note::Block(Some(block.id)));
        self.blocks.push(block);
    }

    pub fn end_blocks(&mut self) {
        self.note(self.text.len(), Note::Block(None));
    }

    /// The DAG node on the current line uses this one.
    pub fn note_operand(&mut self, operand: OperandShown) {
        self.note(self.text.len(), Note::Operand(operand));
    }

    /// Says what the text since the byte offset `start` is. It may not hold a line break.
    pub fn span_since(&mut self, start: usize, kind: SpanKind) {
        if start < self.text.len() {
            self.note(start, Note::Span(kind, (self.text.len() - start) as u32));
        }
    }

    pub fn push_span(&mut self, text: &str, kind: SpanKind) {
        self.push(text);
        self.span_since(self.text.len() - text.len(), kind);
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Lets `write!` and `writeln!` be used with no result to handle.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        fmt::Write::write_fmt(&mut self.text, arguments).expect("writing to a string cannot fail");
    }

    pub fn append(&mut self, other: Self) {
        let start = self.text.len() as u32;
        self.notes.extend(other.notes.into_iter().map(|(offset, note)| (start + offset, note)));
        self.blocks.extend(other.blocks);
        self.text.push_str(&other.text);
    }

    /// A record for each line of the text.
    pub fn structure(&self) -> Structure {
        let mut notes = self.notes.iter().peekable();
        let mut lines: Vec<Line> = Vec::new();
        let mut bytes: Range<u32> = 0..0;
        let mut block = None;
        for text in self.text.split_inclusive('\n') {
            bytes = bytes.end..bytes.end + text.len() as u32;
            let mut line = Line::default();
            while let Some((offset, note)) = notes.next_if(|(offset, _)| *offset < bytes.end) {
                let start = offset - bytes.start;
                match *note {
                    Note::Line(subject) => line.subject = subject,
                    Note::Block(id) => block = id,
                    Note::Operand(operand) => line.operands.push(operand),
                    Note::Span(kind, length) => line.spans.push(Span { kind, bytes: start..start + length }),
                }
            }
            lines.push(Line { block, ..line });
        }
        Structure { lines, blocks: self.blocks.clone() }
    }
}
