//! Translates DWARF's description of types into BTF's.

use passlens_ir::{Context, HashMap, MdNode, Metadata, Order};

use super::table::{Entry, Kind, Table, Word};

/// How many qualifiers that BTF lacks are looked through, which also ends a cycle of them.
const MAX_SKIPPED: usize = 16;
const MAX_MEMBERS: usize = 0xffff;
const SIGNED: u32 = 1;
const BOOLEAN: u32 = 4;

pub struct Types<'a> {
    ctx: &'a Context,
    table: Table,
    numbers: HashMap<MdNode, u32>,
    /// Numbered but not yet translated. Types refer to each other, so a number comes first.
    pending: Vec<(MdNode, u32)>,
    index_type: Option<u32>,
}

/// Reading metadata.
impl<'a> Types<'a> {
    fn child(&self, node: MdNode, field: &str) -> Option<MdNode> {
        self.ctx.node_field(node, field)?.as_node()
    }

    fn text(&self, node: MdNode, field: &str) -> &'a str {
        let bytes = self.ctx.node_field(node, field).and_then(|value| value.as_text(self.ctx));
        bytes.and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or("")
    }

    fn number(&self, node: MdNode, field: &str) -> i128 {
        let constant = self.ctx.node_field(node, field).and_then(|value| value.as_int(self.ctx)?.to_i64());
        constant.map(i128::from).or_else(|| self.text(node, field).parse().ok()).unwrap_or(0)
    }

    fn list(&self, node: MdNode, field: &str) -> Vec<Option<MdNode>> {
        let items = self.child(node, field).into_iter().flat_map(|list| self.ctx.node(list).items());
        items.map(Metadata::as_node).take(MAX_MEMBERS).collect()
    }

    fn kind(&self, node: MdNode) -> &'a [u8] {
        self.ctx.node(node).kind.map_or(&[], |kind| self.ctx.bytes(kind))
    }

    /// The kernel takes only C's identifiers.
    fn name(&self, node: MdNode) -> String {
        self.text(node, "name").replace(|character: char| !character.is_ascii_alphanumeric(), "_")
    }

    fn bytes(&self, node: MdNode) -> u32 {
        (self.number(node, "size") as u32).div_ceil(8)
    }
}

impl<'a> Types<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self { ctx, table: Table::default(), numbers: HashMap::default(), pending: Vec::new(), index_type: None }
    }

    pub fn function(&mut self, subprogram: MdNode, name: &str, linkage: u32) -> u32 {
        let variables = self.list(subprogram, "retainedNodes").into_iter().flatten();
        let names: HashMap<i128, String> =
            variables.map(|variable| (self.number(variable, "arg"), self.name(variable))).collect();
        let name_of = |position: usize| {
            names.get(&(position as i128)).filter(|name| !name.is_empty()).cloned().unwrap_or(format!("arg{position}"))
        };
        let prototype = self.prototype(self.child(subprogram, "type"), name_of);
        let prototype = self.table.add(prototype);
        self.table.add(Entry { count: linkage, ..Entry::new(Kind::Function, name, prototype) })
    }

    pub fn variable(&mut self, expression: MdNode, name: &str, linkage: u32) -> u32 {
        let ty = self.number_of(self.child(self.child(expression, "var").unwrap_or(expression), "type"));
        self.table.add(Entry { words: vec![Word::Number(linkage)], ..Entry::new(Kind::Variable, name, ty) })
    }

    pub fn finish(mut self) -> Table {
        while let Some((node, number)) = self.pending.pop() {
            let entry = self.translate(node);
            self.table.set(number, entry);
        }
        self.table
    }

    fn number_of(&mut self, node: Option<MdNode>) -> u32 {
        let is_skipped = |&node: &MdNode| self.kind(node) == b"DIDerivedType" && self.derived_kind(node).is_none();
        let mut bases = std::iter::successors(node, |&node| self.child(node, "baseType")).take(MAX_SKIPPED);
        let Some(node) = bases.find(|node| !is_skipped(node)) else { return 0 };
        *self.numbers.entry(node).or_insert_with(|| {
            let number = self.table.add(Entry::new(Kind::Forward, "", 0));
            self.pending.push((node, number));
            number
        })
    }

    fn derived_kind(&self, node: MdNode) -> Option<Kind> {
        match self.text(node, "tag") {
            "DW_TAG_pointer_type" | "DW_TAG_reference_type" | "DW_TAG_rvalue_reference_type" => Some(Kind::Pointer),
            "DW_TAG_typedef" => Some(Kind::Typedef),
            "DW_TAG_const_type" => Some(Kind::Const),
            "DW_TAG_volatile_type" => Some(Kind::Volatile),
            "DW_TAG_restrict_type" => Some(Kind::Restrict),
            _ => None,
        }
    }

    fn translate(&mut self, node: MdNode) -> Entry {
        if let Some(kind) = self.derived_kind(node) {
            let name = if kind == Kind::Typedef { self.name(node) } else { String::new() };
            return Entry::new(kind, &name, self.number_of(self.child(node, "baseType")));
        }
        match (self.kind(node), self.text(node, "tag")) {
            (b"DISubroutineType", _) => self.prototype(Some(node), |_| String::new()),
            (b"DIBasicType", _) if self.bytes(node) > 0 => self.basic(node),
            (_, "DW_TAG_array_type") => self.array(node),
            (_, "DW_TAG_enumeration_type") => self.enumeration(node),
            (_, tag) if self.text(node, "flags").contains("DIFlagFwdDecl") => {
                Entry { flag: tag == "DW_TAG_union_type", ..Entry::new(Kind::Forward, &self.name(node), 0) }
            }
            (_, tag) => self.record(node, if tag == "DW_TAG_union_type" { Kind::Union } else { Kind::Struct }),
        }
    }

    fn basic(&self, node: MdNode) -> Entry {
        let name = self.text(node, "name");
        let bytes = self.bytes(node);
        match self.text(node, "encoding") {
            "DW_ATE_float" => Entry::new(Kind::Float, name, bytes),
            "DW_ATE_boolean" => integer(name, bytes, BOOLEAN),
            "DW_ATE_signed" | "DW_ATE_signed_char" => integer(name, bytes, SIGNED),
            _ => integer(name, bytes, 0),
        }
    }

    /// A trailing `void` among the parameters stands for `...`, in both formats.
    fn prototype(&mut self, node: Option<MdNode>, name_of: impl Fn(usize) -> String) -> Entry {
        let types = node.map(|node| self.list(node, "types")).unwrap_or_default();
        let mut entry = Entry::new(Kind::Prototype, "", self.number_of(types.first().copied().flatten()));
        for (position, &ty) in types.iter().enumerate().skip(1) {
            entry.words.extend([
                Word::Name(ty.map(|_| name_of(position)).unwrap_or_default()),
                Word::Number(self.number_of(ty)),
            ]);
            entry.count += 1;
        }
        entry
    }

    /// An array of arrays for each dimension after the first.
    fn array(&mut self, node: MdNode) -> Entry {
        let index = *self.index_type.get_or_insert_with(|| self.table.add(integer("__ARRAY_SIZE_TYPE__", 4, 0)));
        let lengths: Vec<u32> = self
            .list(node, "elements")
            .into_iter()
            .flatten()
            .map(|range| self.number(range, "count").max(0) as u32)
            .collect();
        let of = |element, length| Entry {
            words: [element, index, length].map(Word::Number).into(),
            ..Entry::new(Kind::Array, "", 0)
        };
        let innermost = self.number_of(self.child(node, "baseType"));
        let element =
            lengths.iter().skip(1).rev().fold(innermost, |element, &length| self.table.add(of(element, length)));
        of(element, lengths.first().copied().unwrap_or(0))
    }

    fn enumeration(&self, node: MdNode) -> Entry {
        let bytes = Some(self.bytes(node)).filter(|&bytes| bytes > 0).unwrap_or(4);
        let mut entry = Entry::new(if bytes > 4 { Kind::Enum64 } else { Kind::Enum }, &self.name(node), bytes);
        for enumerator in self.list(node, "elements").into_iter().flatten() {
            let value = self.number(enumerator, "value");
            entry.words.extend([Word::Name(self.name(enumerator)), Word::Number(value as u32)]);
            entry.words.extend((bytes > 4).then_some(Word::Number((value >> 32) as u32)));
            entry.flag |= value < 0;
            entry.count += 1;
        }
        entry
    }

    fn record(&mut self, node: MdNode, kind: Kind) -> Entry {
        let mut entry = Entry::new(kind, &self.name(node), self.bytes(node));
        let mut members: Vec<MdNode> = self.list(node, "elements").into_iter().flatten().collect();
        members.retain(|&member| {
            self.text(member, "tag") == "DW_TAG_member" && !self.text(member, "flags").contains("Static")
        });
        members.order_by_key(|&member| self.number(member, "offset"));
        for member in members {
            let width =
                if self.text(member, "flags").contains("DIFlagBitField") { self.number(member, "size") } else { 0 };
            let place = (width << 24 | self.number(member, "offset")) as u32;
            let ty = self.number_of(self.child(member, "baseType"));
            entry.words.extend([Word::Name(self.name(member)), Word::Number(ty), Word::Number(place)]);
            entry.flag |= width > 0;
            entry.count += 1;
        }
        entry
    }
}

fn integer(name: &str, bytes: u32, encoding: u32) -> Entry {
    Entry { words: vec![Word::Number(encoding << 24 | bytes.saturating_mul(8))], ..Entry::new(Kind::Int, name, bytes) }
}
