//! Turns a load or store of a struct or an array into one for each member.

use passlens_ir::{Body, Inst, Module, Op, Type};

use super::offset_pointer;
use crate::{PassContext, Rule};

pub const BY_MEMBER: Rule =
    Rule::new("access-by-member", "loading or storing an aggregate is loading or storing each of its members");

const MAX_MEMBERS: usize = 256;

/// A member that is no aggregate itself.
struct Leaf {
    path: Vec<u32>,
    ty: Type,
    offset: u64,
}

pub fn is_splittable(module: &Module, ty: Type) -> bool {
    leaves(module, ty).is_some()
}

fn leaves(module: &Module, ty: Type) -> Option<Vec<Leaf>> {
    let (ctx, layout) = (&module.ctx, &module.layout);
    if !ctx.is_aggregate(ty) || !layout.has_fixed_size(ty) {
        return None;
    }
    let mut found = Vec::new();
    let mut work = vec![Leaf { path: Vec::new(), ty, offset: 0 }];
    let mut budget = MAX_MEMBERS as u64;
    while let Some(outer) = work.pop() {
        if !ctx.is_aggregate(outer.ty) {
            found.push(outer);
            continue;
        }
        let count = ctx.member_count(outer.ty)?;
        budget = budget.checked_sub(count)?;
        for index in (0..count).rev() {
            let ty = ctx.member_type(outer.ty, index)?;
            let offset = layout.member_offset(outer.ty, index);
            work.push(Leaf { path: [&outer.path[..], &[index as u32]].concat(), ty, offset: outer.offset + offset });
        }
    }
    Some(found)
}

pub fn access_by_member(body: &mut Body, cx: &mut PassContext, inst: Inst) {
    let data = &body[inst];
    let (Some(pointer), Some(access)) = (data.pointer(), data.access()) else { return };
    let stored = (data.op == Op::Store).then(|| data.operand(0));
    let ty = stored.map_or(data.ty, |value| body.type_of(value));
    let Some(leaves) = leaves(cx.module, ty).filter(|_| cx.log.fire(&BY_MEMBER, data.origin)) else { return };
    let b = &mut body.build_before(inst);
    let mut loaded = cx.ctx.poison(ty).into();
    for leaf in leaves {
        let address = offset_pointer(b, cx.module, pointer, leaf.offset as i64);
        let align = access.align.at_offset(leaf.offset);
        if let Some(aggregate) = stored {
            let member = b.extract_value(aggregate, &leaf.path);
            b.store(member, address, align);
        } else {
            let member = b.load(leaf.ty, address, align);
            loaded = b.insert_value(loaded, member.into(), &leaf.path);
        }
    }
    if stored.is_some() { body.erase(inst) } else { body.replace(inst, loaded) }
}
