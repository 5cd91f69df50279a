//! Loosening the order of memory operations. Once stores that cannot overlap hang side by side under one TokenFactor,
//! and each load hangs on just the store that it reads, the rules for loads and stores need look no further than that.

use smallvec::{SmallVec, smallvec};

use super::Combine;
use crate::dag::builder::MAX_TOKEN_FACTOR;
use crate::dag::{Builder, Dag, Node, NodeId, Op, Val, Values};
use crate::mir::SlotKind;

pub(super) const RULES: &[Combine] = &[
    Combine::new("flatten-token-factor", "after (after a and b) and c = after a, b and c", &[Op::TokenFactor], flatten),
    Combine::new("prune-token-factor", "after a and b = after b, if b is itself after a", &[Op::TokenFactor], prune),
    Combine::new("unused-load", "a load whose value is not used orders nothing", &[Op::Load], unused_load),
    Combine::new(
        "loosen-chain",
        "an access need not wait for those that touch other memory",
        &[Op::Load, Op::Store],
        loosen,
    ),
];

/// The search for what an access depends on stops at a TokenFactor wider than this. So a long row of stores falls into
/// groups of about this size, and costs a constant for each store.
const MAX_GROUP: usize = 16;
const MAX_STEPS: usize = 3 * MAX_GROUP;

fn flatten(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let inner = |chain: Val| b.node_if(chain, Op::TokenFactor).filter(|_| b.has_one_use(chain));
    node.operands.iter().find_map(|&chain| inner(chain))?;
    let flat: Vec<_> = node
        .operands
        .iter()
        .flat_map(|chain| inner(*chain).map_or(std::slice::from_ref(chain), |inner| &inner.operands))
        .copied()
        .collect();
    (flat.len() <= MAX_TOKEN_FACTOR).then(|| smallvec![b.token_factor(&flat)])
}

fn prune(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let mut implied: SmallVec<[Val; 8]> = SmallVec::new();
    for earlier in node.operands.iter().filter_map(|&chain| b.node(chain).chain()) {
        if !implied.contains(&earlier) {
            implied.push(earlier);
        }
    }
    if !node.operands.iter().any(|chain| implied.contains(chain)) {
        return None;
    }
    let needed: Values = node.operands.iter().copied().filter(|chain| !implied.contains(chain)).collect();
    Some(smallvec![b.token_factor(&needed)])
}

fn unused_load(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    (node.is_simple_load() && b.use_count(b.result(id, 0)) == 0)
        .then(|| smallvec![b.undef(node.ty()), node.operands[0]])
}

/// The bytes that a load or a store touches.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub base: Val,
    pub start: i64,
    pub bytes: u64,
}

impl Extent {
    pub fn of(dag: &Dag, access: &Node) -> Self {
        let (base, start) = dag.base_and_offset(access.address());
        Self { base, start, bytes: access.memory().ty.bytes() }
    }

    /// How far `other` starts after this, wrapping as addresses do, if they have one base.
    pub fn distance_to(&self, other: &Self) -> Option<u64> {
        let mask = u64::MAX >> 64u32.saturating_sub(self.base.ty.bits());
        (self.base == other.base).then(|| other.start.wrapping_sub(self.start) as u64 & mask)
    }

    /// Where `inner` starts, if it lies wholly within this.
    pub fn offset_of(&self, inner: &Self) -> Option<u64> {
        self.distance_to(inner).filter(|&offset| offset.saturating_add(inner.bytes) <= self.bytes)
    }
}

/// Whether the order of two simple accesses matters.
fn conflicts(b: &Builder, access: &Node, extent: &Extent, other: &Node) -> bool {
    let (own, theirs) = (access.memory(), other.memory());
    if access.op == Op::Load && other.op == Op::Load || own.is_constant || theirs.is_constant {
        return false;
    }
    let others = Extent::of(b, other);
    if let Some((ahead, behind)) =
        extent.distance_to(&others).zip(others.distance_to(extent)).filter(|_| own.space == theirs.space)
    {
        return ahead < extent.bytes || behind < others.bytes;
    }
    let kind = |base| b.node_if(base, Op::FrameIndex).map(|slot| b.env.func().frame.slots[slot.slot()].kind);
    let are_other_slots =
        kind(extent.base).zip(kind(others.base)).is_some_and(|kinds| kinds != (SlotKind::Incoming, SlotKind::Incoming));
    !are_other_slots && own.object.zip(theirs.object).is_none_or(|(a, b)| a.may_overlap(b))
}

fn loosen(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let chain = node.chain().filter(|&chain| chain != Dag::ENTRY && node.memory().is_simple())?;
    if !matches!(b.op(chain), Op::TokenFactor | Op::Load | Op::Store) {
        return None;
    }
    let extent = Extent::of(b, node);
    let (mut seen, mut needed): (SmallVec<[Val; MAX_STEPS]>, _) = (smallvec![chain], Values::new());
    let mut next = 0;
    let mut has_passed = false;
    while let Some(&current) = seen.get(next) {
        next += 1;
        let earlier = b.node(current);
        let behind = match earlier.op {
            Op::TokenFactor if earlier.operands.len() <= MAX_GROUP => &earlier.operands[..],
            Op::Load | Op::Store if earlier.memory().is_simple() && !conflicts(b, node, &extent, earlier) => {
                has_passed = true;
                &earlier.operands[..1]
            }
            _ => {
                needed.push(current);
                continue;
            }
        };
        for &chain in behind {
            if !seen.contains(&chain) {
                if seen.len() == MAX_STEPS {
                    return None;
                }
                seen.push(chain);
            }
        }
    }
    if !has_passed {
        return None;
    }
    // What one of the needed accesses waits for anyway would only hide that access from the other rules.
    let implied: Values = needed
        .iter()
        .filter(|&&chain| b.op(chain) != Op::TokenFactor)
        .filter_map(|&chain| b.node(chain).chain())
        .collect();
    needed.retain(|chain| !implied.contains(chain));
    let mut freed = node.clone();
    freed.operands[0] = b.token_factor(&needed);
    let mut results = b.keep(freed);
    let own = results.pop()?;
    results.push(b.token_factor(&[chain, own]));
    Some(results)
}
