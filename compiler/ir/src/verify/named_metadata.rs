//! Module flags, and the other named metadata that has a meaning.

use super::{Check, NodeCheck, Verifier};
use crate::{HashMap, IdSet, MdNode, MdNodeData, Metadata, Symbol};

/// How the linker joins two flags of one name.
const REQUIRE: u64 = 3;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

#[derive(Default)]
struct Flags {
    values: HashMap<Symbol, Metadata>,
    required: Vec<(MdNode, Symbol, Metadata)>,
}

impl Verifier<'_> {
    pub(super) fn named_metadata(&self) -> NodeCheck {
        let mut seen = IdSet::default();
        for (&name, nodes) in self.module.named_metadata.iter() {
            let name = self.ctx.text(name);
            match &*name {
                "llvm.module.flags" => self.module_flags(nodes)?,
                "llvm.ident" | "llvm.commandline" => {
                    let is_text = |&node: &MdNode| matches!(self.ctx.node(node).fields[..], [(_, Metadata::String(_))]);
                    if let Some(&node) = nodes.iter().find(|node| !is_text(node)) {
                        return Err((node, format!("each node of `!{name}` holds one string")));
                    }
                }
                // LLVM drops broken debug information with a warning, so it is no reason to refuse a module.
                _ if name.starts_with("llvm.dbg.") => {}
                _ => self.debug_nodes(nodes, &mut seen)?,
            }
        }
        Ok(())
    }

    fn module_flags(&self, nodes: &[MdNode]) -> NodeCheck {
        let mut flags = Flags::default();
        nodes.iter().try_for_each(|&node| self.module_flag(node, &mut flags).map_err(|message| (node, message)))?;
        for (node, key, wanted) in flags.required {
            let is_met = |&value: &Metadata| value == wanted || value.as_node().and(wanted.as_node()).is_some();
            if !flags.values.get(&key).is_some_and(is_met) {
                return Err((
                    node,
                    format!("the module flag `{}` lacks the value that this requires", self.ctx.text(key)),
                ));
            }
        }
        Ok(())
    }

    fn module_flag(&self, node: MdNode, flags: &mut Flags) -> Check {
        let [(_, behaviour), (_, Metadata::String(key)), (_, value)] = self.ctx.node(node).fields[..] else {
            fail!("a module flag is a behaviour, a name and a value");
        };
        let name = self.ctx.text(key);
        let list = value.as_node().map(|node| self.ctx.node(node));
        let is_number = value.as_int(self.ctx).is_some();
        let is_valid = match behaviour.as_int(self.ctx).and_then(|number| number.to_u64()) {
            Some(REQUIRE) => {
                let Some(&[(_, Metadata::String(other)), (_, wanted)]) = list.map(|list| &list.fields[..]) else {
                    fail!("the module flag `{name}` must require a name and a value");
                };
                flags.required.push((node, other, wanted));
                return Ok(());
            }
            Some(APPEND | APPEND_UNIQUE) => list.is_some(),
            Some(MAX | MIN) => is_number,
            Some(1..=4) => true,
            _ => fail!("the behaviour of the module flag `{name}` must be a number from 1 to 8"),
        };
        let suits_name = match &*name {
            "wchar_size" | "SemanticInterposition" => is_number,
            "CG Profile" => list
                .is_some_and(|list| self.children(list).all(|edge| edge.is_some_and(|edge| self.is_call_count(edge)))),
            _ => true,
        };
        require!(is_valid && suits_name, "the module flag `{name}` cannot have this value");
        require!(flags.values.insert(key, value).is_none(), "the module flag `{name}` is set twice");
        Ok(())
    }

    fn is_call_count(&self, edge: &MdNodeData) -> bool {
        let is_function = |item| match item {
            Metadata::Const(function) => self.ctx.is_ptr(self.ctx.const_type(function)),
            _ => item == Metadata::Null,
        };
        let [(_, from), (_, to), (_, count)] = edge.fields[..] else { return false };
        is_function(from) && is_function(to) && count.as_int(self.ctx).is_some()
    }
}
