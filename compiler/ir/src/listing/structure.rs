//! What a printer says of its lines. Diffs, graphs and tooltips read this, and never the text.

use std::ops::Range;

use super::Subject;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Structure {
    /// One for each line of the text.
    pub lines: Vec<Line>,
    /// In the order in which they are printed. A block may have no line.
    pub blocks: Vec<BlockShown>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub subject: Subject,
    pub block: Option<u32>,
    /// Of a DAG node.
    pub operands: Vec<OperandShown>,
    /// In ascending order.
    pub spans: Vec<Span>,
}

/// A thing that keeps its identity from step to step, while the code stays in one form. It may take several lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Entity {
    /// Such as a blank line, a brace or a directive.
    #[default]
    None,
    /// The first line of a function or a variable.
    Global,
    Label(u32),
    /// By its serial number.
    Inst(u32),
    /// A block, and a node of its DAG.
    Node(u32, u32),
    /// The module's triple or layout, which only the step that changes them shows.
    Target,
    /// A debug record, or the definition of metadata.
    Metadata,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockShown {
    pub id: u32,
    pub name: String,
    pub successors: Vec<u32>,
}

/// A node of the same block's DAG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandShown {
    pub node: u32,
    /// It only orders the two, and carries no value.
    pub is_chain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub kind: SpanKind,
    /// Within the line.
    pub bytes: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    /// The opcode, and in a DAG what belongs to it: `load<i32 align 4>`.
    Operation,
    /// What folds away with the metadata: attachments, and a block's predecessors.
    Aside,
}
