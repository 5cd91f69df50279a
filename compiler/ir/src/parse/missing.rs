//! What a function loses when it is cut out of its module, and the cautious assumptions that stand in for it.

use std::rc::Rc;

use super::lexer::Token;
use super::{Parser, Result};
use crate::{
    Attr, Attributes, Body, ComdatKind, ConstData, Context, DebugOperand, Diagnostic, Function, GlobalId, GlobalKind,
    IndexSet, Inst, MdNode, Metadata, Op, Position, Type,
};

/// Compilers know these by name, since forgetting that they return twice breaks their callers.
const RETURN_TWICE: &[&str] = &["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext", "savectx"];

/// The first few, and how many more there are.
pub(super) fn some_of(items: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.fuse();
    let shown = items.by_ref().take(SHOWN).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

impl Parser<'_> {
    pub(super) fn assume_missing(&mut self, groups: &IndexSet<u32>) -> Result<()> {
        if let Some((&function, labels)) = self.awaited_blocks.first() {
            return Err(self.no_such_block(function, labels[0]));
        }
        if !groups.is_empty() {
            let groups = some_of(groups.iter().map(|number| format!("`#{number}`")));
            let message = format!("attribute groups that are not defined were taken to be empty: {groups}");
            self.warnings.push(Diagnostic::warning(message).with_code("incomplete"));
        }
        let types: Vec<Token> = self.types.values().filter_map(|entry| entry.awaited).collect();
        self.assume(&types, "types that are not defined were taken to be opaque")?;
        self.assume_globals()?;
        self.assume_comdats()?;
        self.drop_missing_metadata()
    }

    /// Warns about `uses`. Text with no function in it was not cut out of anything, so there they are errors.
    fn assume(&mut self, uses: &[Token], assumption: &str) -> Result<()> {
        let Some(&first) = uses.first() else { return Ok(()) };
        if self.definitions.is_empty() {
            return self.fail(first, format!("{} is not defined", self.quote(first)));
        }
        let message = format!("{assumption}: {}", some_of(uses.iter().map(|&token| self.quote(token))));
        self.warnings.push(self.locate(first, Diagnostic::warning(message).with_code("incomplete")));
        Ok(())
    }

    fn assume_globals(&mut self) -> Result<()> {
        let awaited: Vec<(GlobalId, Token)> =
            self.globals.values().filter_map(|entry| Some((entry.id, entry.awaited?))).collect();
        let mut uses = Vec::new();
        for (id, token) in awaited {
            let name = self.module.name_of(id).into_owned();
            let call = self.first_calls.get(&id);
            // Intrinsics need no declaration, and get one for each signature later.
            if name.starts_with("llvm.") && call.is_some() {
                self.module.remove_global(id);
                continue;
            }
            if name.starts_with("llvm.") {
                return self.fail(token, format!("{} is an intrinsic, and can only be called", self.quote(token)));
            }
            uses.push(token);
            if let Some(&(signature, conv)) = call {
                let mut attrs = Attributes::empty(self.ctx.signature(signature).map_or(0, |found| found.params.len()));
                if RETURN_TWICE.contains(&name.as_str()) {
                    attrs.function.add(Attr::ReturnsTwice);
                }
                let global = self.module.global_mut(id);
                global.value_type = signature;
                global.kind = GlobalKind::Function(Function { conv, attrs, ..Function::default() });
            }
        }
        self.assume(&uses, "functions and globals that are not declared were taken to be external")
    }

    fn assume_comdats(&mut self) -> Result<()> {
        let mut uses = Vec::new();
        for &(name, token) in &self.comdat_uses {
            if !self.module.comdats.contains_key(&name) {
                Rc::make_mut(&mut self.module.comdats).insert(name, ComdatKind::Any);
                uses.push(token);
            }
        }
        self.assume(&uses, "comdats that are not defined were taken to be `comdat any`")
    }

    fn drop_missing_metadata(&mut self) -> Result<()> {
        let uses: Vec<Token> = self.nodes.values().filter_map(|entry| entry.awaited).collect();
        if uses.is_empty() {
            return Ok(());
        }
        self.assume(&uses, "metadata that is not defined was dropped")?;
        let broken = self.incomplete_nodes();
        let is_whole = |node: MdNode| !broken.contains(node);
        for definition in self.definitions.values_mut() {
            for inst in definition.body.all_insts().collect::<Vec<_>>() {
                drop_from_instruction(self.ctx, &mut definition.body, inst, &is_whole);
            }
        }
        for id in self.module.global_ids().collect::<Vec<_>>() {
            self.module.global_mut(id).metadata.retain(|_, node| is_whole(node));
        }
        for nodes in Rc::make_mut(&mut self.module.named_metadata).values_mut() {
            nodes.retain(|&node| is_whole(node));
        }
        Ok(())
    }

    /// The nodes that are not defined, and all that lead to them.
    fn incomplete_nodes(&self) -> crate::IdSet<MdNode> {
        let mut parents = crate::IdMap::<MdNode, Vec<MdNode>>::default();
        for node in self.ctx.node_ids() {
            self.ctx.node(node).items().filter_map(|item| item.as_node()).for_each(|child| parents[child].push(node));
        }
        let mut work: Vec<MdNode> = self.ctx.node_ids().filter(|&node| !self.ctx.is_node_defined(node)).collect();
        let mut broken = crate::IdSet::default();
        while let Some(node) = work.pop() {
            if broken.insert(node) {
                work.extend(&parents[node]);
            }
        }
        broken
    }
}

fn drop_from_instruction(ctx: &Context, body: &mut Body, inst: Inst, is_whole: &dyn Fn(MdNode) -> bool) {
    body.inst_mut(inst).metadata.retain(|_, node| is_whole(node));
    for record in body.take_debug_records(Position::Before(inst)) {
        if record.operands.iter().all(|operand| !matches!(operand, &DebugOperand::Node(node) if !is_whole(node))) {
            body.add_debug_record(Position::Before(inst), record);
        }
    }
    // A hint about scopes that are gone says nothing.
    if let (Op::Call, Type::VOID, &[only]) = (body[inst].op, body[inst].ty, body[inst].args())
        && let Some(&ConstData::Metadata(Metadata::Node(node))) = ctx.as_const_data(only)
        && !is_whole(node)
    {
        body.erase(inst);
    }
}
