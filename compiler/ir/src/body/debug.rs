//! Debug records. They are no instructions and no uses, so they never change what a pass does.

use super::{Body, Position};
use crate::{Inst, MdNode, Origin, Value};

crate::keywords! {
    pub enum DebugKind {
        Value = "dbg_value", Declare = "dbg_declare", DeclareValue = "dbg_declare_value", Assign = "dbg_assign",
        Label = "dbg_label",
    }
}

/// Its values may have been erased since: read them through [`Body::current_value`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DebugOperand {
    Value(Value),
    ArgList(Vec<Value>),
    Node(MdNode),
}

impl DebugOperand {
    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Value(value) => std::slice::from_mut(value),
            Self::ArgList(values) => values,
            Self::Node(_) => &mut [],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    pub kind: DebugKind,
    /// As written, so the last is the location.
    pub operands: Vec<DebugOperand>,
    pub origin: Origin,
}

impl Body {
    pub fn debug_records_before(&self, inst: Inst) -> &[DebugRecord] {
        self.debug_records.get(&Position::Before(inst)).map_or(&[], Vec::as_slice)
    }

    /// At the end of a block, the record waits for the next instruction.
    pub fn add_debug_record(&mut self, position: Position, record: DebugRecord) {
        self.debug_records.entry(position).or_default().push(record);
    }

    pub fn take_debug_records(&mut self, position: Position) -> Vec<DebugRecord> {
        if self.debug_records.is_empty() {
            Vec::new()
        } else {
            self.debug_records.remove(&position).unwrap_or_default()
        }
    }

    pub(super) fn move_debug_records(&mut self, from: Position, to: Position) {
        let mut records = self.take_debug_records(from);
        if !records.is_empty() {
            records.append(&mut self.take_debug_records(to));
            self.debug_records.insert(to, records);
        }
    }
}
