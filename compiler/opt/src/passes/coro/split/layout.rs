//! Where in the frame each field goes.

use std::cmp::Reverse;

use passlens_ir::{Align, Block, Body, IdSet, Inst, Module, Order};

use crate::passes::coro::calls;
use crate::{Log, Rule};

pub const SHARE: Rule =
    Rule::new("share-field", "slots that are never alive together can lie in the same bytes of the frame");

/// How many fields a slot is tried in, before it gets its own.
const MAX_TRIES: usize = 64;

pub struct Field {
    /// An offset from the frame, which is yet to be set.
    pub address: Inst,
    pub size: u64,
    pub align: Align,
    /// The only blocks in which it holds anything, if those are known.
    pub lifetime: Option<Vec<Block>>,
}

/// The bytes of one field, or of several that take turns.
struct Room {
    addresses: Vec<Inst>,
    size: u64,
    align: Align,
    busy: Option<IdSet<Block>>,
}

/// Sets the offsets, and gives the frame's size and alignment.
pub fn arrange(
    module: &Module,
    body: &mut Body,
    promise: Option<Field>,
    fields: Vec<Field>,
    log: &mut Log,
) -> (u64, Align) {
    let mut end = 2 * calls::pointer_size(module);
    let mut align = calls::pointer_align(module);
    let mut gaps = Vec::new();
    let mut rooms = share(body, fields, log);
    rooms.order_by_key(|room| Reverse(room.align));
    for room in promise.map(Room::new).into_iter().chain(rooms) {
        let fits = |&(start, stop): &(u64, u64)| room.align.round_up(start).saturating_add(room.size) <= stop;
        let (start, stop) = gaps.iter().position(fits).map_or((end, None), |index| {
            let (start, stop) = gaps.remove(index);
            (start, Some(stop))
        });
        let offset = room.align.round_up(start);
        let after = offset.saturating_add(room.size);
        let left_over = [(start, offset), (after, stop.unwrap_or(after))];
        gaps.extend(left_over.into_iter().filter(|(start, stop)| start < stop));
        gaps.truncate(MAX_TRIES);
        (end, align) = (end.max(after), align.max(room.align));
        room.addresses.iter().for_each(|&address| body.set_operand(address, 1, calls::offset(module, offset as i64)));
    }
    (align.round_up(end), align)
}

fn share(body: &Body, mut fields: Vec<Field>, log: &mut Log) -> Vec<Room> {
    fields.order_by_key(|field| Reverse(field.size));
    let (mut shared, mut single) = (Vec::<Room>::new(), Vec::new());
    for field in fields {
        let Some(lifetime) = &field.lifetime else {
            single.push(Room::new(field));
            continue;
        };
        let is_free = |room: &&mut Room| {
            room.busy.as_ref().is_some_and(|busy| !lifetime.iter().any(|&block| busy.contains(block)))
        };
        match shared.iter_mut().take(MAX_TRIES).find(is_free) {
            Some(room) if log.fire(&SHARE, body[field.address].origin) => {
                room.addresses.push(field.address);
                room.align = room.align.max(field.align);
                room.busy.iter_mut().for_each(|busy| busy.extend(lifetime.iter().copied()));
            }
            _ => shared.push(Room::new(field)),
        }
    }
    shared.append(&mut single);
    shared
}

impl Room {
    fn new(field: Field) -> Self {
        let busy = field.lifetime.map(IdSet::from_iter);
        // Two objects that are alive have different addresses, however small they are.
        Self { addresses: vec![field.address], size: field.size.max(1), align: field.align, busy }
    }
}
