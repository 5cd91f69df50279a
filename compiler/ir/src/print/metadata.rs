//! Metadata, attachments and debug records.

use smallvec::SmallVec;

use super::Printer;
use super::names::Numbering;
use super::text::Text;
use crate::syntax::{BARE_LIST, NAME_BYTES};
use crate::{Attachments, Body, Const, DebugOperand, DebugRecord, Id, MdNode, Metadata, Order, Symbol, Value};

impl Printer<'_> {
    fn is_kind(&self, node: MdNode, name: &str) -> bool {
        self.ctx.node(node).kind.is_some_and(|kind| self.ctx.bytes(kind) == name.as_bytes())
    }

    /// Such a node has no number, and is written out wherever it is used.
    fn is_inline(&self, node: MdNode) -> bool {
        let data = self.ctx.node(node);
        self.is_kind(node, BARE_LIST)
            || self.is_kind(node, "DIExpression") && !data.distinct && data.items().all(|item| item.as_node().is_none())
    }

    /// Numbers a node and, if they will be printed, all that it leads to, depth first.
    pub(super) fn number_nodes(&mut self, root: MdNode) {
        let mut work = SmallVec::<[MdNode; 8]>::from_slice(&[root]);
        while let Some(node) = work.pop() {
            if self.node_numbers[node].is_some() {
                continue;
            }
            if !self.is_inline(node) {
                let is_stable = self.numbering == Numbering::Stable;
                let given = self.module.input_numbers.nodes[node].filter(|_| is_stable);
                let number = given.map_or(self.next_node, u64::from);
                self.next_node += u64::from(given.is_none());
                self.node_numbers[node] = Some(number);
                self.nodes.push((number, node));
            }
            if self.is_whole_module {
                work.extend(self.ctx.node(node).fields.iter().rev().filter_map(|(_, item)| item.as_node()));
            }
        }
    }

    fn node(&mut self, node: MdNode) {
        if self.numbering == Numbering::Stable
            && !self.is_whole_module
            && let Some(number) = self.module.input_numbers.nodes[node].filter(|_| !self.is_inline(node))
        {
            self.put("!");
            return self.number(number);
        }
        self.number_nodes(node);
        let Some(number) = self.node_numbers[node] else { return self.node_contents(node) };
        self.put("!");
        self.number(number);
    }

    fn node_contents(&mut self, node: MdNode) {
        let data = self.ctx.node(node);
        let kind = data.kind.filter(|_| !self.is_kind(node, BARE_LIST));
        self.put_if(data.distinct, "distinct ");
        match kind {
            Some(kind) => self.metadata_name(kind),
            None => self.put_if(data.kind.is_none(), "!"),
        }
        self.put(if kind.is_some() { "(" } else { "{" });
        self.list(&data.fields, |printer, &(name, value)| {
            if let Some(name) = name {
                printer.put(&printer.ctx.text(name));
                printer.put(": ");
            }
            printer.metadata(value);
        });
        self.put(if kind.is_some() { ")" } else { "}" });
    }

    pub(super) fn metadata(&mut self, metadata: Metadata) {
        match metadata {
            Metadata::Node(node) => self.node(node),
            Metadata::String(text) => {
                self.put("!");
                self.string(text);
            }
            Metadata::Text(text) => self.string(text),
            Metadata::Word(text) => self.put(&self.ctx.text(text)),
            Metadata::Const(constant) if !self.mentions_removed(constant) => self.typed_constant(constant),
            Metadata::Const(_) | Metadata::Null => self.put("null"),
        }
    }

    fn mentions_removed(&self, constant: Const) -> bool {
        let mut found = false;
        self.ctx.visit_globals(constant, &mut |id| found |= self.module[id].is_removed());
        found
    }

    fn metadata_name(&mut self, name: Symbol) {
        self.put("!");
        for (index, &byte) in self.ctx.bytes(name).iter().enumerate() {
            if NAME_BYTES[usize::from(byte)] && (index > 0 || !byte.is_ascii_digit()) {
                self.out.text.push(char::from(byte));
            } else {
                self.out.text.escaped(byte);
            }
        }
    }

    /// The well-known kinds come first, in LLVM's order.
    pub(super) fn attachments(&mut self, attachments: &Attachments, separator: &str) {
        let mut pairs: SmallVec<[_; 4]> = attachments.iter().collect();
        pairs.order_by_key(|(kind, _)| kind.index().min(Symbol::DI_ASSIGN_ID.index() + 1));
        let start = self.out.text.len();
        for (kind, node) in pairs {
            self.put(separator);
            self.metadata_name(kind);
            self.put(" ");
            self.node(node);
        }
        self.out.span_since(start, crate::listing::SpanKind::Aside);
    }

    pub(super) fn debug_record(&mut self, body: &Body, record: &DebugRecord) {
        write!(self.out, "#{}(", record.kind.name());
        self.list(&record.operands, |printer, operand| match operand {
            DebugOperand::Node(node) => printer.node(*node),
            DebugOperand::Value(value) => printer.debug_value(body, *value),
            DebugOperand::ArgList(values) => {
                printer.put("!DIArgList(");
                printer.list(values, |printer, &value| printer.debug_value(body, value));
                printer.put(")");
            }
        });
        self.put(")");
    }

    fn debug_value(&mut self, body: &Body, value: Value) {
        let is_gone = |value: &Value| value.as_const().is_some_and(|constant| self.mentions_removed(constant));
        let current = body.current_value(value).filter(|value| !is_gone(value));
        self.typed_value(body, current.unwrap_or_else(|| self.ctx.poison(body.type_of(value)).into()));
    }

    pub(super) fn named_metadata(&mut self) {
        for (&name, nodes) in self.module.named_metadata.iter() {
            self.metadata_name(name);
            self.put(" = !{");
            self.list(nodes.iter().copied(), Self::node);
            self.put("}\n");
        }
    }

    pub(super) fn node_definitions(&mut self) {
        let mut nodes = std::mem::take(&mut self.nodes);
        nodes.order_by_key(|&(number, _)| number);
        for (number, node) in nodes {
            self.put("!");
            self.number(number);
            self.put(" = ");
            self.node_contents(node);
            self.put("\n");
        }
    }
}
