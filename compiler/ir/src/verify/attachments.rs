//! The metadata that instructions and globals carry, where its kind has a meaning.

use super::{Check, Verifier};
use crate::{ApInt, GlobalId, IdSet, InstData, MdNode, MdNodeData, Metadata, Op, Type};

impl Verifier<'_> {
    pub(super) fn instruction_attachments(&mut self, data: &InstData) -> Check {
        for (kind, id) in data.metadata.iter() {
            let (name, node) = (self.ctx.bytes(kind), self.ctx.node(id));
            let loads_pointer = data.op == Op::Load && self.ctx.is_ptr(data.ty);
            let touches_memory = data.pointer().is_some() || data.op.is_call() || data.op == Op::VaArg;
            let only_number = || self.only_i64(node);
            let (can_stand, is_well_formed) = match name {
                b"tbaa" => (touches_memory, self.is_access_tag(id)),
                b"alias.scope" | b"noalias" => {
                    (true, self.is_scope_list(id) || data.intrinsic() == Some(crate::Intrinsic::Other))
                }
                b"range" => (data.op == Op::Load || data.op.is_call(), self.are_ranges(node, data.ty)),
                b"noalias.addrspace" => (touches_memory, self.are_ranges(node, Type::I32)),
                b"nonnull" => (loads_pointer, node.fields.is_empty()),
                b"align" => (loads_pointer, only_number().is_some_and(|n| n.is_power_of_two() && n <= 1 << 32)),
                b"dereferenceable" | b"dereferenceable_or_null" => {
                    (loads_pointer || data.op == Op::IntToPtr, only_number().is_some())
                }
                b"invariant.group" => (matches!(data.op, Op::Load | Op::Store), true),
                b"fpmath" => {
                    let bound = self.only_constant(node).and_then(|bound| self.ctx.as_float(bound));
                    let is_valid =
                        |bound: crate::ApFloat| bound.is_finite() && !bound.is_zero() && !bound.is_negative();
                    (super::typing::holds_floats(self.ctx, data.ty), bound.is_some_and(is_valid))
                }
                b"prof" => (true, self.is_profile(data, node)),
                b"annotation" => {
                    let is_text = |item| matches!(item, Metadata::String(_));
                    let is_entry = |item: Metadata| {
                        item.as_node().map_or(is_text(item), |list| self.ctx.node(list).items().all(is_text))
                    };
                    (true, !node.fields.is_empty() && node.items().all(is_entry))
                }
                b"llvm.access.group" => {
                    let is_group = |node: &MdNodeData| node.distinct && node.fields.is_empty();
                    (true, is_group(node) || self.children(node).all(|child| child.is_some_and(is_group)))
                }
                b"callee_type" => {
                    (data.op.is_call(), self.children(node).all(|ty| ty.is_some_and(|ty| ty.fields.len() == 2)))
                }
                b"mmra" => (touches_memory || data.op == Op::Fence, true),
                b"callsite" => (data.op.is_call(), self.is_call_stack(node)),
                b"memprof" => {
                    let is_context = |node: &MdNodeData| {
                        let mut children = self.children(node);
                        children.next().flatten().is_some_and(|stack| self.is_call_stack(stack))
                            && matches!(node.item(1), Some(Metadata::String(_)))
                            && children.skip(1).all(|sizes| sizes.is_some())
                    };
                    (
                        data.op.is_call(),
                        !node.fields.is_empty() && self.children(node).all(|node| node.is_some_and(is_context)),
                    )
                }
                _ => continue,
            };
            let name = || self.ctx.text(kind);
            require!(can_stand, "`!{}` does not apply to this `{}`", name(), data.op.name());
            require!(is_well_formed, "the node of `!{}` does not have the form that its kind needs", name());
        }
        Ok(())
    }

    pub(super) fn global_attachments(&self, id: GlobalId) -> Check {
        let global = &self.module[id];
        for (kind, node) in global.metadata.iter() {
            let node = self.ctx.node(node);
            let is_unique = || global.metadata.iter().filter(|&(other, _)| other == kind).count() == 1;
            let only_constant = self.only_constant(node);
            let is_valid = match self.ctx.bytes(kind) {
                b"prof" if global.function().is_some() => {
                    let is_count =
                        matches!(self.tag(node), Some(b"function_entry_count" | b"synthetic_function_entry_count"))
                            && matches!(node.item(1), Some(Metadata::Const(_)));
                    (is_count || self.tag(node) == Some(b"unknown")) && !global.is_declaration() && is_unique()
                }
                b"kcfi_type" => {
                    is_unique()
                        && only_constant.and_then(|hash| self.ctx.as_int(hash)).is_some_and(|hash| hash.bits() == 32)
                }
                b"associated" => {
                    node.item(0) == Some(Metadata::Null)
                        || only_constant.is_some_and(|other| {
                            self.ctx.is_ptr(self.ctx.const_type(other)) && self.ctx.as_global(other) != Some(id)
                        })
                }
                b"absolute_symbol" => {
                    let is_everything = node.fields.len() == 2
                        && node.items().all(|bound| bound.as_int(self.ctx).is_some_and(ApInt::is_all_ones));
                    is_everything
                        || self
                            .are_ranges(node, self.ctx.int_type(self.module.layout.pointer_bits(global.address_space)))
                }
                _ => true,
            };
            require!(is_valid, "this global cannot have such a `!{}`", self.ctx.text(kind));
        }
        Ok(())
    }

    /// Each item, if it is a node.
    pub(super) fn children(&self, node: &MdNodeData) -> impl Iterator<Item = Option<&MdNodeData>> {
        node.items().map(|item| item.as_node().map(|child| self.ctx.node(child)))
    }

    fn tag(&self, node: &MdNodeData) -> Option<&[u8]> {
        node.item(0)?.as_text(self.ctx)
    }

    fn only_constant(&self, node: &MdNodeData) -> Option<crate::Const> {
        if let [(_, Metadata::Const(constant))] = node.fields[..] { Some(constant) } else { None }
    }

    fn only_i64(&self, node: &MdNodeData) -> Option<u64> {
        self.ctx.as_int(self.only_constant(node)?).filter(|int| int.bits() == 64)?.to_u64()
    }

    fn is_call_stack(&self, node: &MdNodeData) -> bool {
        !node.fields.is_empty() && node.items().all(|item| item.as_int(self.ctx).is_some())
    }

    /// Pairs of bounds that ascend, and neither overlap nor touch.
    fn are_ranges(&self, node: &MdNodeData, ty: Type) -> bool {
        let bound =
            |item: Metadata| item.as_int(self.ctx).filter(|int| Some(int.bits()) == self.ctx.scalar_int_bits(ty));
        let Some(bounds) = node.items().map(bound).collect::<Option<Vec<_>>>() else { return false };
        let (pairs, []) = bounds.as_chunks::<2>() else { return false };
        let reaches =
            |[start, end]: [&ApInt; 2], [point, _]: [&ApInt; 2]| point.sub(start).unsigned_cmp(&end.sub(start)).is_le();
        let are_apart = |a, b| !reaches(a, b) && !reaches(b, a);
        !pairs.is_empty()
            && pairs.iter().all(|[start, end]| start != end)
            && pairs.windows(2).all(|two| two[0][0].signed_cmp(two[1][0]).is_lt() && are_apart(two[0], two[1]))
            && (pairs.len() < 3 || are_apart(pairs[0], pairs[pairs.len() - 1]))
    }

    fn is_profile(&self, data: &InstData, node: &MdNodeData) -> bool {
        let rest = node.items().skip(1).skip_while(|item| matches!(item, Metadata::String(_)));
        let weights = rest.map(|item| item.as_int(self.ctx)).try_fold(0, |count, weight| weight.map(|_| count + 1));
        match (self.tag(node), data.op) {
            (None, _) => false,
            (Some(b"branch_weights"), Op::Call) => weights == Some(1),
            (Some(b"branch_weights"), Op::Invoke) => matches!(weights, Some(1 | 2)),
            (Some(b"branch_weights"), Op::Select) => weights == Some(2),
            (Some(b"branch_weights"), op) => op.is_terminator() && weights == Some(data.blocks().len()),
            (Some(b"VP"), op) => op.is_call() && weights.is_some_and(|count| count >= 2 && count % 2 == 0),
            _ => true,
        }
    }

    pub(super) fn is_scope_list(&self, list: MdNode) -> bool {
        // A scope or a domain starts with itself or a name, and may end with a description.
        let is_identified = |id: MdNode, required: usize| {
            let node = self.ctx.node(id);
            (node.item(0) == Some(Metadata::Node(id)) || self.tag(node).is_some())
                && (node.fields.len() == required
                    || node.fields.len() == required + 1 && matches!(node.item(required), Some(Metadata::String(_))))
        };
        let domain = |scope| self.ctx.node(scope).item(1)?.as_node();
        let is_scope = |scope| is_identified(scope, 2) && domain(scope).is_some_and(|domain| is_identified(domain, 1));
        self.ctx.node(list).items().all(|item| item.as_node().is_some_and(is_scope))
    }

    /// Names a base type, an access type and an offset, or in the oldest form is a type itself.
    fn is_access_tag(&mut self, tag: MdNode) -> bool {
        let node = self.ctx.node(tag);
        if self.tbaa_nodes.contains(tag) {
            return true;
        }
        if let (Some(Metadata::Node(_)), 3..) = (node.item(0), node.fields.len()) {
            let has_numbers = node.items().skip(2).all(|item| item.as_int(self.ctx).is_some());
            if node.fields.len() > 5 || !has_numbers || node.item(1).and_then(Metadata::as_node).is_none() {
                return false;
            }
        }
        !node.fields.is_empty() && self.has_no_type_cycle(tag)
    }

    /// Alias analysis climbs from types to their parents and fields, and must arrive at a root.
    fn has_no_type_cycle(&mut self, tag: MdNode) -> bool {
        let mut path = vec![(tag, 0)];
        let mut on_path = IdSet::from_iter([tag]);
        while let Some((node, index)) = path.pop() {
            let Some(item) = self.ctx.node(node).item(index) else {
                self.tbaa_nodes.insert(node);
                continue;
            };
            path.push((node, index + 1));
            // A root without a name is told from others by starting with itself.
            let is_new = |&child: &MdNode| !self.tbaa_nodes.contains(child) && (child != node || index > 0);
            if let Some(child) = item.as_node().filter(is_new) {
                if !on_path.insert(child) {
                    return false;
                }
                path.push((child, 0));
            }
        }
        true
    }
}
