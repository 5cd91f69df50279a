//! What front ends say about aliasing in metadata: access types (`!tbaa`) and scopes (`!alias.scope`, `!noalias`).

use passlens_ir::{Context, MdNode, MdNodeData, Metadata};

/// Type graphs are shallow, and those in hand-written IR may have cycles.
const MAX_DEPTH: usize = 32;

/// An access of type `access`, at `offset` in an object of type `base`.
#[derive(Clone, Copy)]
struct Tag {
    base: MdNode,
    access: MdNode,
    offset: u64,
}

impl Tag {
    fn read(ctx: &Context, tag: MdNode) -> Option<Self> {
        let node = ctx.node(tag);
        let Some(base) = node.item(0)?.as_node() else { return Some(Self { base: tag, access: tag, offset: 0 }) };
        // The sized format, whose types start with their parent, is not understood.
        ctx.node(base).item(0)?.as_text(ctx)?;
        Some(Self { base, access: node.item(1)?.as_node()?, offset: node.item(2)?.as_int(ctx)?.to_u64()? })
    }
}

/// Whether two nodes say the same. Nodes are not interned, so equal ones can have different ids.
pub fn same_node(ctx: &Context, a: MdNode, b: MdNode) -> bool {
    fn same(ctx: &Context, a: MdNode, b: MdNode, budget: &mut u32) -> bool {
        let (left, right) = (ctx.node(a), ctx.node(b));
        if a == b || left.distinct || right.distinct || left.kind != right.kind || *budget == 0 {
            return a == b;
        }
        *budget -= 1;
        left.fields.len() == right.fields.len()
            && left.fields.iter().zip(&right.fields).all(|pair| match pair {
                (&(x, Metadata::Node(a)), &(y, Metadata::Node(b))) => x == y && same(ctx, a, b, budget),
                (x, y) => x == y,
            })
    }
    same(ctx, a, b, &mut 64)
}

fn ancestors(ctx: &Context, ty: MdNode) -> impl Iterator<Item = MdNode> {
    std::iter::successors(Some(ty), |&ty| ctx.node(ty).item(1)?.as_node()).take(MAX_DEPTH)
}

fn common_ancestor(ctx: &Context, a: MdNode, b: MdNode) -> Option<MdNode> {
    ancestors(ctx, a).find(|&above| ancestors(ctx, b).any(|other| same_node(ctx, above, other)))
}

/// The field of a struct that holds `offset`, or the parent of a scalar, with the offset that remains.
fn field_at(ctx: &Context, ty: MdNode, offset: u64) -> Option<(MdNode, u64)> {
    let fields = ctx.node(ty).fields.get(1..)?.chunks(2).filter_map(|pair| {
        let start = pair.get(1).map_or(Some(0), |(_, start)| start.as_int(ctx)?.to_u64())?;
        Some((pair[0].1.as_node()?, offset.checked_sub(start)?))
    });
    fields.last()
}

/// If `inner`'s base type lies on the path of `outer`: whether the two name the same member.
fn on_path(ctx: &Context, outer: Tag, inner: Tag, common: MdNode) -> Option<bool> {
    if same_node(ctx, outer.base, outer.access) && same_node(ctx, outer.access, common) {
        return Some(true);
    }
    let path = std::iter::successors(Some((outer.base, outer.offset)), |&(ty, offset)| field_at(ctx, ty, offset));
    let (ty, offset) = path.take(MAX_DEPTH).find(|&(ty, _)| same_node(ctx, ty, inner.base))?;
    Some(offset == inner.offset || same_node(ctx, ty, outer.access) || same_node(ctx, inner.base, inner.access))
}

pub(super) fn types_may_alias(ctx: &Context, a: MdNode, b: MdNode) -> bool {
    let (Some(a), Some(b)) = (Tag::read(ctx, a), Tag::read(ctx, b)) else { return true };
    let Some(common) = common_ancestor(ctx, a.access, b.access) else { return true };
    on_path(ctx, a, b, common).or_else(|| on_path(ctx, b, a, common)).unwrap_or(false)
}

/// A tag that covers the accesses of both.
pub fn common_tag(ctx: &Context, a: MdNode, b: MdNode) -> Option<MdNode> {
    let common = common_ancestor(ctx, Tag::read(ctx, a)?.access, Tag::read(ctx, b)?.access)?;
    // The root is no type of its own.
    ctx.node(common).item(1)?;
    let zero = Metadata::Const(ctx.int(passlens_ir::Type::I64, 0));
    Some(ctx.new_node(MdNodeData::tuple([Metadata::Node(common), Metadata::Node(common), zero])))
}

/// Whether, in some domain, every scope of one access is among those that the other does not alias.
pub(super) fn scopes_exclude(ctx: &Context, scopes: Option<MdNode>, excluded: Option<MdNode>) -> bool {
    let (Some(scopes), Some(excluded)) = (scopes, excluded) else { return false };
    let members = |list| ctx.node(list).items().filter_map(Metadata::as_node);
    let domain = |scope| ctx.node(scope).item(1);
    members(scopes).any(|first| {
        let mut siblings = members(scopes).filter(|&scope| domain(scope) == domain(first));
        siblings.all(|scope| members(excluded).any(|other| other == scope))
    })
}
