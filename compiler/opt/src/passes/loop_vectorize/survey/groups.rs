//! Interleaved accesses: those that together go through an array of structures, and can share one wide access.

use passlens_ir::{Inst, Order};

use super::accesses::Access;
use super::{Subject, Survey};

const MAX_FACTOR: i64 = 8;
/// Of a load that uses one field alone.
const MAX_LONE_FACTOR: u32 = 4;

#[derive(Clone, Debug)]
pub struct Group {
    /// The fields of a structure.
    pub factor: u32,
    /// Each access with its field. The first has field 0.
    pub members: Vec<(Inst, u32)>,
}

impl Group {
    pub fn field_of(&self, inst: Inst) -> Option<u32> {
        self.members.iter().find(|&&(member, _)| member == inst).map(|&(_, field)| field)
    }

    /// Then the wide load reads past the last structure's last used field, so another iteration has to follow.
    pub fn ends_in_gap(&self) -> bool {
        self.members.iter().all(|&(_, field)| field + 1 < self.factor)
    }
}

pub fn find(subject: Subject, survey: &Survey) -> Vec<Group> {
    let scev = subject.scev;
    let strided = |access: &Access| {
        let (core, offset) = scev.split_offset(access.walk?.start);
        let stride = access.stride.filter(|stride| stride % access.bytes == 0)?;
        let fits =
            access.is_dense && !access.is_conditional && (2..=MAX_FACTOR).contains(&(stride / access.bytes).abs());
        (fits && survey.schedule.contains(&access.inst)).then_some((*access, core, offset, stride))
    };
    let mut left: Vec<_> = survey.accesses.values().filter_map(strided).collect();
    left.order_by_key(|&(_, _, offset, _)| offset);
    let mut groups = Vec::new();
    while let Some(&(leader, core, first, stride)) = left.first() {
        let mut group = Group { factor: (stride / leader.bytes).unsigned_abs() as u32, members: Vec::new() };
        left.retain(|&(other, other_core, offset, other_stride)| {
            let distance = offset.wrapping_sub(first);
            let joins = (other_core, other_stride, other.ty, other.is_store)
                == (core, stride, leader.ty, leader.is_store)
                && (0..stride.abs()).contains(&distance)
                && distance % leader.bytes == 0;
            group.members.extend(joins.then(|| (other.inst, (distance / leader.bytes) as u32)));
            !joins
        });
        let is_whole = group.members.iter().map(|&(_, field)| field).eq(0..group.factor);
        let may_skip_fields = !leader.is_store
            && !crate::analysis::dereferenceable::forbids_extra_loads(subject.function)
            && (stride > 0 || !group.ends_in_gap())
            && (group.members.len() > 1 || group.factor <= MAX_LONE_FACTOR);
        if is_whole || may_skip_fields {
            groups.push(group);
        }
    }
    groups
}
