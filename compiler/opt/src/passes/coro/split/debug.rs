//! The debug info of a part. Each function needs a subprogram of its own, with its own scopes and variables.

use passlens_ir::{
    Context, DebugKind, DebugOperand, DebugRecord, GlobalId, HashMap, InstData, MdNode, MdNodeData, Metadata, Module,
    Name, Symbol,
};

/// The kinds of node that lie within a subprogram.
const LOCAL: &[&str] = &["DILocation", "DILexicalBlock", "DILexicalBlockFile", "DILocalVariable", "DILabel"];
/// Nothing has checked that scopes do not form a cycle.
const MAX_NESTING: usize = 1024;

pub struct Scopes {
    ctx: std::rc::Rc<Context>,
    /// The coroutine's.
    subprogram: Option<MdNode>,
    part_name: Name,
    copies: HashMap<MdNode, MdNode>,
    /// Those whose copies are only reserved so far.
    waiting: Vec<MdNode>,
}

impl Scopes {
    pub fn new(module: &Module, coroutine: GlobalId, part: GlobalId) -> Self {
        let subprogram = module[coroutine].metadata.get(Symbol::DBG);
        let (copies, waiting) = Default::default();
        Self { ctx: module.ctx.clone(), subprogram, part_name: module[part].name, copies, waiting }
    }

    pub fn move_inst(&mut self, inst: &mut InstData) {
        inst.metadata.remove(Symbol::DI_ASSIGN_ID);
        if let Some(location) = inst.metadata.get(Symbol::DBG) {
            inst.metadata.set(Symbol::DBG, self.moved(location));
        }
        // A loop's node may hold the locations where it starts and ends.
        if let Some(hints) = inst.metadata.get(Symbol::LOOP) {
            inst.metadata.set(Symbol::LOOP, self.copy(hints));
        }
    }

    pub fn move_record(&mut self, mut record: DebugRecord) -> DebugRecord {
        // An assignment's id belongs to one function, so only its value is kept.
        if record.kind == DebugKind::Assign && record.operands.len() > 4 {
            record.kind = DebugKind::Value;
            record.operands.drain(3..record.operands.len() - 1);
        }
        for operand in &mut record.operands {
            if let DebugOperand::Node(node) = operand {
                *node = self.moved(*node);
            }
        }
        record
    }

    /// Defines the copies, and gives the part's subprogram.
    pub fn finish(mut self) -> Option<MdNode> {
        let subprogram = self.subprogram.map(|node| self.copy(node));
        let ctx = self.ctx.clone();
        while let Some(node) = self.waiting.pop() {
            let mut data = ctx.node(node).clone();
            for (key, field) in &mut data.fields {
                *field = match (key.map(|key| ctx.bytes(key)), *field, self.part_name) {
                    (Some(b"linkageName"), _, Name::Text(name)) => Metadata::Text(name),
                    (Some(b"retainedNodes"), Metadata::Node(list), _) => Metadata::Node(self.retained(list)),
                    (_, Metadata::Node(other), _) => Metadata::Node(self.moved(other)),
                    (_, other, _) => other,
                };
            }
            ctx.define_node(self.copies[&node], data);
        }
        subprogram
    }

    fn retained(&mut self, list: MdNode) -> MdNode {
        let ctx = self.ctx.clone();
        let own: Vec<MdNode> =
            ctx.node(list).items().filter_map(Metadata::as_node).filter(|&node| self.is_own(node)).collect();
        ctx.new_node(MdNodeData::tuple(own.into_iter().map(|node| Metadata::Node(self.copy(node)))))
    }

    fn moved(&mut self, node: MdNode) -> MdNode {
        if self.copies.contains_key(&node) || self.is_own(node) { self.copy(node) } else { node }
    }

    fn copy(&mut self, node: MdNode) -> MdNode {
        *self.copies.entry(node).or_insert_with(|| {
            self.waiting.push(node);
            self.ctx.reserve_node()
        })
    }

    /// Whether the node is the subprogram, or lies within it.
    fn is_own(&self, node: MdNode) -> bool {
        let ctx = &*self.ctx;
        let parent = |&node: &MdNode| {
            let field = |name| ctx.node_field(node, name)?.as_node();
            ctx.node(node).kind.filter(|&kind| LOCAL.contains(&&*ctx.text(kind)))?;
            field("inlinedAt").or(field("scope"))
        };
        std::iter::successors(Some(node), parent).take(MAX_NESTING).any(|node| Some(node) == self.subprogram)
    }
}

/// The expression for an address that is given as the frame, where `expression` took that of the field.
pub fn at_offset(ctx: &Context, expression: MdNode, offset: u64) -> MdNode {
    let mut data = ctx.node(expression).clone();
    let words = ["DW_OP_plus_uconst", &offset.to_string()].map(|word| (None, Metadata::Word(ctx.symbol(word))));
    data.fields.splice(..0, words);
    ctx.new_node(data)
}
