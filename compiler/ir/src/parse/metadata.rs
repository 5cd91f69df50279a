//! Metadata nodes, attachments and debug records.

use smallvec::SmallVec;

use super::lexer::{Kind, Token, unescape};
use super::{Entry, Parser, Result};
use crate::syntax::BARE_LIST;
use crate::{Attachments, DebugKind, DebugOperand, DebugRecord, MdNode, MdNodeData, Metadata, Symbol, Type};

/// On one instruction. They are searched one by one.
const MAX_ATTACHMENTS: usize = 256;

impl Parser<'_> {
    /// Takes `!name`.
    fn metadata_name(&mut self) -> Result<Symbol> {
        let token = self.expect_kind(Kind::MetadataName, "a name such as `!dbg`")?;
        Ok(self.ctx.symbol(unescape(&self.slice(token)[1..])))
    }

    /// Takes the number after the `!` at `start`.
    fn numbered_node(&mut self, start: Token) -> Result<&mut Entry<MdNode>> {
        let number = self.number::<u32>()?;
        let awaited = Some(self.since(start));
        Ok(self.nodes.entry(number).or_insert_with(|| Entry { id: self.ctx.reserve_node(), awaited }))
    }

    /// `!7 = …`
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let start = self.advance();
        let entry = self.numbered_node(start)?;
        let node = entry.id;
        if entry.awaited.take().is_none() {
            return self.defined_twice(self.since(start));
        }
        self.expect(b'=')?;
        if self.word == "metadata" {
            return self.ancient_syntax(self.token, "write `!0 = !{!\"text\", !1}`, without `metadata`");
        }
        let distinct = self.eat_word("distinct");
        let data = self.node_contents(distinct)?;
        let data = self.first_definition_of_type(node, data);
        self.ctx.define_node(node, data);
        self.node_origins[node] = self.origin_of_line(start.line);
        Ok(())
    }

    /// Types with one `identifier` are the same type, and the first complete description of it holds.
    fn first_definition_of_type(&mut self, node: MdNode, data: MdNodeData) -> MdNodeData {
        let ctx = self.ctx;
        let field = |data: &MdNodeData, name: &str| {
            data.fields
                .iter()
                .find(|(key, _)| key.is_some_and(|key| ctx.bytes(key) == name.as_bytes()))
                .map(|&(_, value)| value)
        };
        if data.kind.is_none_or(|kind| ctx.bytes(kind) != b"DICompositeType") {
            return data;
        }
        let is_declaration =
            matches!(field(&data, "flags"), Some(Metadata::Word(flags)) if ctx.text(flags).contains("FwdDecl"));
        let Some(Metadata::Text(identifier)) = field(&data, "identifier").filter(|_| !is_declaration) else {
            return data;
        };
        let first = ctx.node(*self.identified_types.entry(identifier).or_insert(node));
        if first.kind.is_some() && field(first, "tag") == field(&data, "tag") { first.clone() } else { data }
    }

    /// `!name = !{…}`
    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let name = self.metadata_name()?;
        self.expect(b'=')?;
        self.expect(b'!')?;
        self.expect(b'{')?;
        let nodes = self.list(b'}', Self::node)?;
        std::rc::Rc::make_mut(&mut self.module.named_metadata).entry(name).or_default().extend(nodes);
        Ok(())
    }

    /// A number, or a node written in place.
    fn node(&mut self) -> Result<MdNode> {
        if self.at(b'!') && self.text.as_bytes().get(self.token.end as usize).is_some_and(u8::is_ascii_digit) {
            let start = self.advance();
            return Ok(self.numbered_node(start)?.id);
        }
        let data = self.node_contents(false)?;
        Ok(self.shared_node(data))
    }

    pub(super) fn shared_node(&mut self, data: MdNodeData) -> MdNode {
        *self.inline_nodes.entry(data).or_insert_with_key(|data| self.ctx.new_node(data.clone()))
    }

    fn node_contents(&mut self, distinct: bool) -> Result<MdNodeData> {
        self.nested(|parser| {
            if parser.token.kind == Kind::MetadataName {
                if !parser.slice(parser.token)[1..].bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                    return parser.expected("a metadata node");
                }
                let start = parser.token;
                let kind = Some(parser.metadata_name()?);
                parser.expect(b'(')?;
                let data = MdNodeData { kind, distinct, fields: parser.list(b')', Self::field)? };
                crate::verify::debug_info::check_fields(parser.ctx, &data)
                    .map_err(|message| parser.error(start, message))?;
                return Ok(data);
            }
            if !parser.eat(b'!') {
                return parser.expected("a metadata node");
            }
            parser.expect(b'{')?;
            Ok(MdNodeData { distinct, ..MdNodeData::tuple(parser.list(b'}', Self::tuple_item)?) })
        })
    }

    fn tuple_item(&mut self) -> Result<Metadata> {
        if self.eat_word("null") { Ok(Metadata::Null) } else { self.metadata() }
    }

    /// A node, a string or a typed constant.
    pub(super) fn metadata(&mut self) -> Result<Metadata> {
        if self.at(b'!') && self.text.as_bytes().get(self.token.end as usize) == Some(&b'"') {
            self.advance();
            return self.string().map(Metadata::String);
        }
        if self.at(b'!') || self.token.kind == Kind::MetadataName {
            return self.node().map(Metadata::Node);
        }
        self.typed_constant().map(Metadata::Const)
    }

    fn field(&mut self) -> Result<(Option<Symbol>, Metadata)> {
        let label = self.eat_kind(Kind::Label).then(|| self.slice(self.previous));
        let name = label.map(|label| self.ctx.symbol(&label[..label.len() - 1]));
        let value = match self.token.kind {
            Kind::String => Metadata::Text(self.string()?),
            Kind::Punct(b'{') if label == Some("operands:") => {
                self.advance();
                let items = MdNodeData::tuple(self.list(b'}', Self::tuple_item)?);
                Metadata::Node(self.shared_node(MdNodeData { kind: Some(self.ctx.symbol(BARE_LIST)), ..items }))
            }
            Kind::Word if self.word == "null" || self.is_at_type() => self.tuple_item()?,
            Kind::Int | Kind::Word => Metadata::Word(self.words()?),
            _ => self.metadata()?,
        };
        Ok((name, value))
    }

    /// A number, an enumerator, or flags between bars.
    fn words(&mut self) -> Result<Symbol> {
        let first = self.advance();
        if !self.at(b'|') {
            return Ok(self.ctx.symbol(self.slice(first)));
        }
        let mut words = vec![self.slice(first)];
        while self.eat(b'|') {
            if !self.eat_kind(Kind::Word) && !self.eat_kind(Kind::Int) {
                return self.expected("a flag");
            }
            words.push(self.slice(self.previous));
        }
        Ok(self.ctx.symbol(words.join(" | ")))
    }

    pub(super) fn attachment(&mut self) -> Result<(Symbol, MdNode)> {
        Ok((self.metadata_name()?, self.node()?))
    }

    /// Those of a function, which have no commas between them.
    pub(super) fn function_attachments(&mut self) -> Result<Attachments> {
        let mut pairs = Vec::new();
        while self.token.kind == Kind::MetadataName {
            pairs.push(self.attachment()?);
        }
        let attachments: Attachments = pairs.into_iter().collect();
        Ok(if attachments.is_empty() { attachments } else { super::shared(&mut self.attachments, attachments) })
    }

    pub(super) fn instruction_attachments(&mut self) -> Result<Attachments> {
        let mut pairs = SmallVec::<[(Symbol, MdNode); 4]>::new();
        while self.eat(b',') {
            let pair = self.attachment()?;
            pairs.retain(|(kind, _)| *kind != pair.0);
            pairs.push(pair);
            if pairs.len() > MAX_ATTACHMENTS {
                return self.fail(self.previous, format!("this is past the limit of {MAX_ATTACHMENTS} attachments"));
            }
        }
        // Most accesses share their one tag with many others.
        if let [only] = pairs[..]
            && only.0 != Symbol::DBG
        {
            return Ok(self.lone_attachments.entry(only).or_insert_with(|| [only].into_iter().collect()).clone());
        }
        Ok(pairs.into_iter().collect())
    }

    /// `#dbg_value(…)`
    pub(super) fn debug_record(&mut self) -> Result<DebugRecord> {
        let token = self.token;
        let Some(kind) = DebugKind::from_name(&self.slice(token)[1..]) else {
            return self.expected("a debug record such as `#dbg_value`");
        };
        self.advance();
        self.expect(b'(')?;
        let record = DebugRecord {
            kind,
            operands: self.list(b')', Self::debug_operand)?,
            origin: self.origin_of_line(token.line),
        };
        if !is_well_formed(&record) {
            return self.fail(token, format!("these are not the operands of {}", self.quote(token)));
        }
        Ok(record)
    }

    pub(super) fn debug_operand(&mut self) -> Result<DebugOperand> {
        if self.slice(self.token) == "!DIArgList" {
            self.advance();
            self.expect(b'(')?;
            return self.list(b')', Self::typed_value).map(DebugOperand::ArgList);
        }
        if self.at(b'!') || self.token.kind == Kind::MetadataName {
            return self.node().map(DebugOperand::Node);
        }
        match self.ty()? {
            Type::METADATA => self.fail(self.previous, "metadata cannot wrap metadata"),
            ty => self.value(ty).map(DebugOperand::Value),
        }
    }
}

/// Has as many operands as its kind needs, and nodes where values cannot stand.
pub(super) fn is_well_formed(record: &DebugRecord) -> bool {
    let (count, values): (usize, &[usize]) = match record.kind {
        DebugKind::Label => (2, &[]),
        DebugKind::Assign => (7, &[0, 4]),
        _ => (4, &[0]),
    };
    let fits = |(index, operand)| matches!(operand, &DebugOperand::Node(_)) || values.contains(&index);
    record.operands.len() == count && record.operands.iter().enumerate().all(fits)
}
