//! What an instruction may still promise once it stands in for another, or runs where it did not.

use passlens_ir::{
    Access, Attachments, Attr, AttrSet, AttrValue, Attributes, Body, Context, Extra, Flags, Inst, InstData, Intrinsic,
    MdNode, Op, Symbol,
};

use crate::analysis::alias::tbaa;

/// The flags that are promises or hints, and so may be dropped.
const OPTIONAL_FLAGS: Flags = Flags::POISONING.union(Flags::FAST).union(Flags::TAIL);

/// Whether the two do the same to equal operands, apart from promises that [`merge_promises`] can weaken.
pub fn same_operation(a: &InstData, b: &InstData) -> bool {
    let same_extra = || match (&a.extra, &b.extra) {
        (Extra::Access(a), Extra::Access(b)) => Access { align: b.align, ..*a } == *b,
        (Extra::Call(a), Extra::Call(b)) => {
            (a.signature, a.conv, &a.bundles) == (b.signature, b.conv, &b.bundles)
                && common_attributes(&a.attrs, &b.attrs).is_some()
        }
        (a, b) => a == b,
    };
    (a.op, a.ty, a.operands().len()) == (b.op, b.ty, b.operands().len())
        && (a.flags ^ b.flags).difference(OPTIONAL_FLAGS).is_empty()
        && same_extra()
        && (a.intrinsic() != Some(Intrinsic::Other) || meaningful(a).eq(meaningful(b)))
}

/// What is attached to a target's intrinsic can be part of what it asks for, as the type in a BPF relocation is.
fn meaningful(call: &InstData) -> impl Iterator<Item = (Symbol, MdNode)> {
    call.metadata.iter().filter(|&(kind, _)| kind != Symbol::DBG && !is_alias_tag(kind))
}

/// Where the instruction that is kept will stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Where it is, so that promises whose breach is undefined behaviour there still hold.
    Stays,
    /// Somewhere that either of the two ran before.
    Moves,
}

/// Weakens the flags, metadata and attributes of `kept` so that it can take over the uses of `removed`.
pub fn merge_promises(body: &mut Body, kept: Inst, removed: Inst, placement: Placement) {
    let (ours, theirs) = (&body[kept], &body[removed]);
    let flags = ours.flags.difference(OPTIONAL_FLAGS.difference(theirs.flags));
    let metadata = common_metadata(&body.ctx, ours, theirs, placement);
    let mut extra = None;
    match (&ours.extra, &theirs.extra) {
        (Extra::Access(a), Extra::Access(b)) if placement == Placement::Moves && b.align < a.align => {
            extra = Some(Extra::Access(Access { align: b.align, ..*a }));
        }
        (Extra::Call(a), Extra::Call(b)) if a.attrs != b.attrs => {
            let mut call = a.clone();
            call.attrs = common_attributes(&a.attrs, &b.attrs).unwrap_or_else(|| essential_attributes(&a.attrs));
            extra = Some(Extra::Call(call));
        }
        _ => {}
    }
    if flags != ours.flags || metadata != ours.metadata || extra.is_some() {
        let data = body.inst_mut(kept);
        (data.flags, data.metadata) = (flags, metadata);
        if let Some(extra) = extra {
            data.extra = extra;
        }
    }
}

/// Replaces `removed` by `kept`, an equal instruction that dominates it.
pub fn replace_with_equal(body: &mut Body, removed: Inst, kept: Inst) {
    merge_promises(body, kept, removed, Placement::Stays);
    body.replace(removed, kept);
}

/// Drops the promises whose breach is undefined behaviour, from an instruction that is about to be speculated.
pub fn drop_guarantees(body: &mut Body, inst: Inst) {
    if body[inst].metadata.is_empty() && body[inst].op != Op::Call {
        return;
    }
    let data = body.inst_mut(inst);
    data.metadata.retain(|kind, _| {
        makes_poison(kind) || matches!(kind, Symbol::DBG | Symbol::FPMATH | Symbol::PROF | Symbol::UNPREDICTABLE)
    });
    if let Some(call) = data.call_mut() {
        for set in call.attrs.params.iter_mut().chain([&mut call.attrs.ret]) {
            [Attr::NoUndef, Attr::Dereferenceable, Attr::DereferenceableOrNull].into_iter().for_each(|a| set.remove(a));
        }
    }
}

/// Weakens the load `kept`, from whose bits the result of the load `removed`, of another type, is about to be made.
pub fn cover_load(body: &mut Body, kept: Inst, removed: Inst) {
    merge_alias_tags(body, kept, removed);
    let metadata = &body[kept].metadata;
    if !metadata.has(Symbol::NOUNDEF) && metadata.iter().any(|(kind, _)| makes_poison(kind)) {
        body.inst_mut(kept).metadata.retain(|kind, _| !makes_poison(kind));
    }
}

/// Whether `store` can go, given that `earlier` wrote or read the same bits. A store also gives its memory a type: an
/// earlier write can take that on, but a load cannot.
pub fn can_absorb_store(ctx: &Context, earlier: &InstData, store: &InstData) -> bool {
    let Some(tag) = store.metadata.get(Symbol::TBAA).filter(|_| earlier.op == Op::Load) else { return true };
    earlier.metadata.get(Symbol::TBAA).is_some_and(|read| tbaa::same_node(ctx, read, tag))
}

/// Makes the access `kept` alias all that `removed` does.
pub fn merge_alias_tags(body: &mut Body, kept: Inst, removed: Inst) {
    let merge = |(kind, node)| match is_alias_tag(kind) {
        true => Some((kind, common_tag(&body.ctx, kind, node, body[removed].metadata.get(kind)?)?)),
        false => Some((kind, node)),
    };
    let metadata: Attachments = body[kept].metadata.iter().filter_map(merge).collect();
    if metadata != body[kept].metadata {
        body.inst_mut(kept).metadata = metadata;
    }
}

/// Whether metadata of this kind tells which other accesses an access is apart from.
pub fn is_alias_tag(kind: Symbol) -> bool {
    matches!(kind, Symbol::TBAA | Symbol::TBAA_STRUCT | Symbol::ALIAS_SCOPE | Symbol::NOALIAS | Symbol::ACCESS_GROUP)
}

fn common_tag(ctx: &Context, kind: Symbol, a: MdNode, b: MdNode) -> Option<MdNode> {
    match kind {
        _ if tbaa::same_node(ctx, a, b) => Some(a),
        Symbol::TBAA => tbaa::common_tag(ctx, a, b),
        _ => None,
    }
}

fn makes_poison(kind: Symbol) -> bool {
    matches!(kind, Symbol::RANGE | Symbol::NONNULL | Symbol::ALIGN)
}

fn common_metadata(ctx: &Context, ours: &InstData, theirs: &InstData, placement: Placement) -> Attachments {
    let stays = placement == Placement::Stays;
    let guaranteed = stays && ours.metadata.has(Symbol::NOUNDEF);
    let merged = ours.metadata.iter().filter_map(|(kind, node)| {
        let other = theirs.metadata.get(kind);
        let keep = match kind {
            _ if other.is_some_and(|other| other == node || tbaa::same_node(ctx, node, other)) => true,
            Symbol::DBG => true,
            _ if is_alias_tag(kind) => return Some((kind, common_tag(ctx, kind, node, other?)?)),
            _ if makes_poison(kind) => guaranteed,
            Symbol::FPMATH => false,
            _ => stays,
        };
        keep.then_some((kind, node))
    });
    merged.collect()
}

/// Whether a call means the same, or is only less defined, with this attribute.
fn is_promise(attr: Attr) -> bool {
    use Attr::*;
    matches!(attr, Align | Captures | Dereferenceable | DereferenceableOrNull | Memory | NoFpClass | Range | NoAlias)
        || matches!(attr, NoUndef | NonNull | ReadNone | ReadOnly | WriteOnly | Returned | Writable | Initializes)
        || matches!(attr, Cold | Hot | InlineHint | MustProgress | NoCallback | NoFree | NoRecurse | NoReturn | NoSync)
        || matches!(attr, NoUnwind | WillReturn | Speculatable | DeadOnReturn | DeadOnUnwind | AllocAlign | AllocPtr)
}

/// The alignment of a `byval` argument is part of the calling convention.
fn is_essential(set: &AttrSet, attr: Attr) -> bool {
    !is_promise(attr) || attr == Attr::Align && set.has(Attr::ByVal)
}

fn essential_attributes(attrs: &Attributes) -> Attributes {
    let essential = |set: &AttrSet| {
        let mut kept = set.clone();
        set.iter().filter(|&(attr, _)| !is_essential(set, attr)).for_each(|(attr, _)| kept.remove(attr));
        kept
    };
    let params = attrs.params.iter().map(essential).collect();
    Attributes { function: essential(&attrs.function), ret: essential(&attrs.ret), params }
}

fn common_attributes(a: &Attributes, b: &Attributes) -> Option<Attributes> {
    Some(Attributes {
        function: common_set(&a.function, &b.function)?,
        ret: common_set(&a.ret, &b.ret)?,
        params: a.params.iter().zip(&b.params).map(|(a, b)| common_set(a, b)).collect::<Option<_>>()?,
    })
}

fn common_set(a: &AttrSet, b: &AttrSet) -> Option<AttrSet> {
    let mut common = a.clone();
    for (attr, _) in a.iter().chain(b.iter()).filter(|&(attr, _)| a.get(attr) != b.get(attr)) {
        match (a.get(attr), b.get(attr)) {
            _ if is_essential(a, attr) => return None,
            (Some(AttrValue::Int(x)), Some(AttrValue::Int(y))) if attr != Attr::NoFpClass => {
                common.set(attr, AttrValue::Int(*x.min(y)));
            }
            (Some(AttrValue::Memory(x)), Some(AttrValue::Memory(y))) => {
                common.set(attr, AttrValue::Memory(x.union(*y)))
            }
            _ => common.remove(attr),
        }
    }
    (a.strings() == b.strings()).then_some(common)
}
