//! Plain loads and stores of structures with two to four members, as the vectorisers write them.

use passlens_codegen::dag::{Builder, Combine, Legality, Memory, Node, NodeId, Op, Val, Values, Vt};
use smallvec::smallvec;

use super::held_as;
use crate::catalogue::STRICT_ALIGN;
use crate::instructions::{Arrangement, List};

pub const LOAD: Combine = Combine::new(
    "load-interleaved",
    "every second, third or fourth lane of a load = a result of ld2, ld3 or ld4",
    &[Op::Shuffle],
    load,
);
pub const STORE: Combine = Combine::new(
    "store-interleaved",
    "a store of two to four interleaved vectors = st2, st3 or st4",
    &[Op::Store],
    store,
);

/// No member takes more registers than this.
const MAX_PIECES: u32 = 8;

/// The type of the registers of which a `member` takes one or several, if `ld2` to `st4` can move it.
pub fn register_for(member: Vt) -> Option<Vt> {
    let (bits, total) = (member.bits(), member.total_bits());
    let fills = total.is_power_of_two() && (64..=128 * MAX_PIECES).contains(&total);
    (fills && member.lanes() > 1 && matches!(bits, 8 | 16 | 32 | 64)).then(|| member.filling(total.min(128)))
}

/// One instruction's share of an access.
struct Pieces {
    /// What a register holds of a member.
    ty: Vt,
    count: u32,
    memory: Memory,
    arrangement: i64,
}

impl Pieces {
    fn of(b: &Builder, memory: &Memory, member: Vt) -> Option<Self> {
        let ty = register_for(member).filter(|&ty| b.legality == Legality::Nothing && b.is_legal_type(held_as(ty)))?;
        let is_aligned = b.env.features & STRICT_ALIGN == 0 || memory.align().bytes() >= ty.scalar().bytes();
        let count = member.lanes() / ty.lanes();
        is_aligned.then_some(Self { ty, count, memory: *memory, arrangement: Arrangement::code(ty)? })
    }

    /// The last operands of the instruction for the piece `index`, and its access.
    fn place(&self, b: &Builder, address: Val, index: u32) -> ([Val; 2], Memory) {
        let whole = self.ty.vector(self.memory.ty.lanes() / self.count);
        let offset = u64::from(index) * whole.bytes();
        ([b.offset(address, offset), b.immediate(self.arrangement)], self.memory.piece(whole, offset))
    }
}

fn load(b: &Builder, id: NodeId, node: &Node) -> Option<Values> {
    b.load_by_members(id, node, &|load, member, count| {
        let (pieces, count) = (Pieces::of(b, load.memory(), member)?, count as usize);
        let load_piece = |index| {
            let ([address, lanes], memory) = pieces.place(b, load.address(), index);
            let types = vec![held_as(pieces.ty); count];
            b.machine_access(List::Ld2.of_length(count), &types, &[load.operands[0], address, lanes], memory)
        };
        let loaded: Vec<_> = (0..pieces.count).map(load_piece).collect();
        let column = |index: usize| loaded.iter().map(|results| results[index]).collect::<Vec<_>>();
        let members = (0..count).map(|index| b.bitcast(joined(b, &column(index)), member));
        Some(members.chain([b.token_factor(&column(count))]).collect())
    })
}

fn joined(b: &Builder, pieces: &[Val]) -> Val {
    match pieces.split_at(pieces.len() / 2) {
        ([], only) => only[0],
        (low, high) => b.concat(joined(b, low), joined(b, high)),
    }
}

fn store(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let value = Some(node.operands[1]).filter(|value| node.is_simple_store() && node.memory().ty == value.ty)?;
    b.node_if(value, Op::Shuffle)?;
    let (pieces, members) = (2..=4).find_map(|count| {
        let pieces = Pieces::of(b, node.memory(), value.ty.vector(value.ty.lanes() / count))?;
        Some((pieces, b.interleaved_members(value, count)?))
    })?;
    let store_piece = |index| {
        let lanes = pieces.ty.lanes();
        let piece = |&member: &Val| b.bitcast(b.subvector(member, index * lanes, lanes), held_as(pieces.ty));
        let (place, memory) = pieces.place(b, node.address(), index);
        let operands: Vec<_> = [node.operands[0]].into_iter().chain(members.iter().map(piece)).chain(place).collect();
        b.machine_access(List::St2.of_length(members.len()), &[], &operands, memory)[0]
    };
    Some(smallvec![b.token_factor(&(0..pieces.count).map(store_piece).collect::<Vec<_>>())])
}
