//! The source locations of inlined code, which also say where it was inlined.

use passlens_ir::{Context, GlobalId, HashMap, InstData, MdNode, MdNodeData, Metadata, Op, Origin, Symbol};

use crate::PassContext;

pub struct Locations<'a> {
    ctx: &'a Context,
    /// With none, the caller has no debug info, and the copy loses its own.
    call: Option<MdNode>,
    /// The callee has no debug info, as the wrappers of intrinsics have none. Its code then counts as the call's.
    call_stands_in: bool,
    /// The call's, if all of the copy is to have it.
    credited: Option<Origin>,
    moved: HashMap<MdNode, MdNode>,
}

impl<'a> Locations<'a> {
    pub fn new(cx: &PassContext<'a>, call: &InstData, callee: GlobalId) -> Self {
        let ctx = cx.ctx;
        let in_function = || {
            let scope = cx.module[cx.function_id].metadata.get(Symbol::DBG)?;
            let fields = [("line", Metadata::Word(ctx.symbol("0"))), ("scope", Metadata::Node(scope))];
            let fields = fields.map(|(name, value)| (Some(ctx.symbol(name)), value)).into();
            Some(MdNodeData { kind: Some(ctx.symbol("DILocation")), distinct: true, fields })
        };
        // Distinct, so that two calls on one line stay two.
        let own = call.metadata.get(Symbol::DBG).map(|node| MdNodeData { distinct: true, ..ctx.node(node).clone() });
        let call_stands_in = own.is_some() && !cx.module[callee].metadata.has(Symbol::DBG);
        let credited = (call_stands_in || cx.log.credits_calls).then_some(call.origin);
        let call = own.or_else(in_function).map(|data| ctx.new_node(data));
        Self { ctx, call, call_stands_in, credited, moved: HashMap::default() }
    }

    pub fn move_inst(&mut self, inst: &mut InstData) {
        let own = inst.metadata.get(Symbol::DBG);
        if let Some(origin) = self.credited {
            inst.origin = self.ctx.inlined_origin(inst.origin, origin);
        }
        let needs_location = inst.op.is_call() || (self.call_stands_in && inst.op != Op::Alloca);
        match own.map_or(self.call.filter(|_| needs_location), |location| self.moved(location)) {
            Some(location) => inst.metadata.set(Symbol::DBG, location),
            None => inst.metadata.remove(Symbol::DBG),
        }
        if let Some(hints) = inst.metadata.get(Symbol::LOOP) {
            inst.metadata.set(Symbol::LOOP, self.moved_loop(hints));
        }
    }

    pub fn moved(&mut self, location: MdNode) -> Option<MdNode> {
        const MAX_CHAIN: usize = 256;
        let ctx = self.ctx;
        let mut outer = self.call?;
        let key = Some(ctx.symbol("inlinedAt"));
        let chain = std::iter::successors(Some(location), |&node| ctx.node_field(node, "inlinedAt")?.as_node());
        for node in chain.take(MAX_CHAIN).collect::<Vec<_>>().into_iter().rev() {
            outer = *self.moved.entry(node).or_insert_with(|| {
                let mut data = ctx.node(node).clone();
                data.fields.retain(|&(name, _)| name != key);
                data.fields.push((key, Metadata::Node(outer)));
                ctx.new_node(data)
            });
        }
        Some(outer)
    }

    /// A loop's node names itself, and may hold the locations where the loop starts and ends.
    fn moved_loop(&mut self, hints: MdNode) -> MdNode {
        if let Some(&moved) = self.moved.get(&hints) {
            return moved;
        }
        let ctx = self.ctx;
        let copy = self.ctx.reserve_node();
        let items = ctx.node(hints).items().filter_map(|item| match item.as_node() {
            Some(node) if node == hints => Some(Metadata::Node(copy)),
            Some(node) if ctx.node(node).kind.is_some() => self.moved(node).map(Metadata::Node),
            _ => Some(item),
        });
        ctx.define_node(copy, MdNodeData { distinct: true, ..MdNodeData::tuple(items) });
        self.moved.insert(hints, copy);
        copy
    }
}
