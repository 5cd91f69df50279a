//! Metadata. Nodes of every kind are kept as lists of fields, so kinds that we do not know print back unchanged.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::{ApInt, Const, Context, Id, Symbol, define_id};

define_id! { pub struct MdNode; }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    Null,
    Node(MdNode),
    /// `!"text"`
    String(Symbol),
    /// `"text"`, in a field that can hold nothing else.
    Text(Symbol),
    Const(Const),
    /// A number, an enumerator such as `DW_TAG_member`, or flags joined by ` | `, as written.
    Word(Symbol),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MdNodeData {
    /// Such as `DILocation`. A tuple has none.
    pub kind: Option<Symbol>,
    pub distinct: bool,
    /// With their names, where the kind has names.
    pub fields: Vec<(Option<Symbol>, Metadata)>,
}

impl MdNodeData {
    pub fn tuple(items: impl IntoIterator<Item = Metadata>) -> Self {
        Self { kind: None, distinct: false, fields: items.into_iter().map(|item| (None, item)).collect() }
    }

    pub fn item(&self, index: usize) -> Option<Metadata> {
        self.fields.get(index).map(|&(_, item)| item)
    }

    pub fn items(&self) -> impl Iterator<Item = Metadata> {
        self.fields.iter().map(|&(_, item)| item)
    }
}

impl Metadata {
    pub fn as_node(self) -> Option<MdNode> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    pub fn as_int(self, ctx: &Context) -> Option<&ApInt> {
        if let Self::Const(constant) = self { ctx.as_int(constant) } else { None }
    }

    /// A string or a word.
    pub fn as_text(self, ctx: &Context) -> Option<&[u8]> {
        if let Self::String(text) | Self::Text(text) | Self::Word(text) = self { Some(ctx.bytes(text)) } else { None }
    }
}

static UNDEFINED: MdNodeData = MdNodeData { kind: None, distinct: false, fields: Vec::new() };

impl Context {
    /// A node that others can refer to before it is defined. Until then it reads as `!{}`.
    pub fn reserve_node(&self) -> MdNode {
        self.nodes.push(Box::new(OnceCell::new()));
        MdNode::new(self.nodes.len() - 1)
    }

    /// Returns false if the node is defined already.
    pub fn define_node(&self, node: MdNode, data: MdNodeData) -> bool {
        self.nodes[node.index()].set(data).is_ok()
    }

    pub(crate) fn node_ids(&self) -> impl Iterator<Item = MdNode> + use<> {
        (0..self.nodes.len()).map(MdNode::new)
    }

    pub fn is_node_defined(&self, node: MdNode) -> bool {
        self.nodes[node.index()].get().is_some()
    }

    pub fn new_node(&self, data: MdNodeData) -> MdNode {
        let node = self.reserve_node();
        self.define_node(node, data);
        node
    }

    pub fn node(&self, node: MdNode) -> &MdNodeData {
        self.nodes[node.index()].get().unwrap_or(&UNDEFINED)
    }

    pub fn node_field(&self, node: MdNode, name: &str) -> Option<Metadata> {
        let named = |key: Option<Symbol>| key.is_some_and(|key| self.bytes(key) == name.as_bytes());
        self.node(node).fields.iter().find(|&&(key, _)| named(key)).map(|&(_, value)| value)
    }
}

/// The `!kind !node` pairs of an instruction or a global. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attachments(Option<Rc<Pairs>>);

type Pairs = smallvec::SmallVec<[(Symbol, MdNode); 2]>;

impl Attachments {
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, MdNode)> {
        self.0.as_deref().map_or(&[][..], Pairs::as_slice).iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn get(&self, kind: Symbol) -> Option<MdNode> {
        self.iter().find(|&(key, _)| key == kind).map(|(_, node)| node)
    }

    pub fn has(&self, kind: Symbol) -> bool {
        self.get(kind).is_some()
    }

    pub fn set(&mut self, kind: Symbol, node: MdNode) {
        *self = self.iter().filter(|&(key, _)| key != kind).chain([(kind, node)]).collect();
    }

    pub fn remove(&mut self, kind: Symbol) {
        self.retain(|key, _| key != kind);
    }

    pub fn retain(&mut self, keep: impl Fn(Symbol, MdNode) -> bool) {
        if !self.iter().all(|(kind, node)| keep(kind, node)) {
            *self = self.iter().filter(|&(kind, node)| keep(kind, node)).collect();
        }
    }
}

impl FromIterator<(Symbol, MdNode)> for Attachments {
    fn from_iter<I: IntoIterator<Item = (Symbol, MdNode)>>(pairs: I) -> Self {
        let pairs: Pairs = pairs.into_iter().collect();
        Self((!pairs.is_empty()).then(|| Rc::new(pairs)))
    }
}
