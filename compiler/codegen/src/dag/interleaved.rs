//! Arrays of small structures, of which a vector holds one member of several structures. Some targets move them with
//! one instruction, to or from a list of neighbouring registers.

use super::{Builder, Data, Memory, Node, NodeId, Op, Selector, Val, Values, Vt, replacement};
use crate::mir::{Class, Generic, Opcode, RegOperand, SubReg, VReg};

/// The member that a shuffle's mask picks out of structures of `count`.
pub fn picked_member(mask: &[i32], count: u32) -> Option<usize> {
    let picks = |member: &i32| (0..).zip(mask).all(|(index, &lane)| lane < 0 || lane == index * count as i32 + member);
    (0..count as i32).find(picks).map(|member| member as usize)
}

/// How many members the structures have, if a shuffle starts with one member of each, forwards or backwards.
fn structure_size(shuffle: &Node) -> Option<u32> {
    let total = shuffle.input_type().lanes();
    (2..=4).filter(|&count| total.is_multiple_of(count)).find(|&count| {
        let Some(run) = shuffle.mask().get(..(total / count) as usize) else { return false };
        let backwards: Vec<_> = run.iter().rev().copied().collect();
        run.iter().filter(|&&lane| lane >= 0).count() > 1
            && (picked_member(run, count).is_some() || picked_member(&backwards, count).is_some())
    })
}

/// Makes the access for a load, given the type of a member and their number. Gives the members and the chain.
pub type MemberLoader<'a> = &'a dyn Fn(&Node, Vt, u32) -> Option<Values>;

impl Builder<'_> {
    /// An instruction that accesses memory. Its chain is its first operand and its last result.
    pub fn machine_access(&self, opcode: Opcode, results: &[Vt], operands: &[Val], memory: Memory) -> Values {
        let types = [results, &[Vt::CHAIN]].concat();
        self.make(Node::new(Op::Machine, &types, operands).with_data(Data::MemoryOpcode(opcode, memory)))
    }

    /// A rule for a shuffle that picks a member out of a load, if the load's other readers can do with members too.
    pub fn load_by_members(&self, id: NodeId, shuffle: &Node, load_members: MemberLoader) -> Option<Values> {
        let whole = shuffle.operands[0];
        let load = self.node_if(whole, Op::Load).filter(|it| it.is_simple_load() && it.memory().ty == whole.ty)?;
        let count = structure_size(shuffle)?;
        let loaded = load_members(load, whole.ty.vector(whole.ty.lanes() / count), count)?;
        let (&chain, members) = loaded.split_last()?;
        let others = self.users(whole).into_iter().filter(|&user| user != id);
        for user in others.filter(|&user| self.node(user).operands.contains(&whole)) {
            self.also_replace(user, &[self.read_members(self.node(user), whole, members)?]);
        }
        self.also_replace(whole, &[self.undef(whole.ty), chain]);
        replacement(self.read_members(shuffle, whole, members)?)
    }

    /// What `reader` takes from `whole`, taken from its members instead.
    fn read_members(&self, reader: &Node, whole: Val, members: &[Val]) -> Option<Val> {
        let (count, lanes) = (members.len() as i32, members[0].ty.lanes() as i32);
        match (reader.op, &*reader.operands) {
            (Op::ExtractElement, &[_, index]) if reader.ty() == whole.ty.scalar() => {
                let index = self.constant(index)?.below(whole.ty.lanes())?;
                Some(self.lane(members[index as usize % members.len()], index / count as u32))
            }
            (Op::Shuffle, &[first, second]) if first == whole && self.is_constant(second) => {
                let (picked, constants) = reader.mask().split_at_checked(lanes as usize)?;
                let constant = |index: u32| u32::try_from(constants[index as usize] - count * lanes).ok();
                let places: Vec<_> = (0..constants.len() as u32).map(constant).collect::<Option<_>>()?;
                let member = members[picked_member(picked, count as u32).filter(|_| places.len() == picked.len())?];
                Some(self.concat(member, self.vector_of(member.ty, |index| self.lane(second, places[index as usize]))))
            }
            (Op::Shuffle, &[first, second]) if first == whole && self.is_undef(second) => {
                let mut used = reader.mask().iter().filter(|&&lane| lane >= 0).map(|lane| lane % count);
                let one = used.next()?;
                let other = used.find(|&member| member != one);
                let may_join = other.is_none() || reader.mask().len() as i32 == 2 * lanes;
                if !may_join || used.any(|member| member != one && Some(member) != other) {
                    return None;
                }
                let moved =
                    |&lane: &i32| if lane < 0 { -1 } else { lane / count + lanes * i32::from(lane % count != one) };
                let mask: Vec<_> = reader.mask().iter().map(moved).collect();
                Some(self.shuffle(members[one as usize], members[other.unwrap_or(one) as usize], &mask))
            }
            _ => None,
        }
    }

    /// The vector that a lane of `value` comes from, through a few shuffles of more than `lanes`, and its lane there.
    fn lane_source(&self, mut value: Val, mut lane: u32, lanes: u32) -> Option<(Val, u32)> {
        for _ in 0..4 {
            let Some(shuffle) = self.node_if(value, Op::Shuffle).filter(|_| value.ty.lanes() > lanes) else { break };
            let (from, count) = (u32::try_from(shuffle.mask()[lane as usize]).ok()?, shuffle.input_type().lanes());
            (value, lane) = (shuffle.operands[(from / count) as usize], from % count);
        }
        Some((value, lane))
    }

    /// The `count` vectors that `value` interleaves. Where an optimiser has joined some early, they are parted again.
    pub fn interleaved_members(&self, value: Val, count: u32) -> Option<Values> {
        let lanes = Some(value.ty.lanes() / count).filter(|lanes| lanes * count == value.ty.lanes())?;
        let member = |member: u32| {
            let source = |index: u32| self.lane_source(value, index * count + member, lanes);
            let (vector, first) = source(0).filter(|&(vector, _)| vector != value)?;
            let start = first - first % lanes;
            let place = |index| if first == start { start + index } else { start + lanes - 1 - index };
            if !(0..lanes).all(|index| source(index) == Some((vector, place(index)))) {
                return None;
            }
            if self.op(vector) == Op::BuildVector {
                return Some(self.vector_of(value.ty.vector(lanes), |index| self.lane(vector, place(index))));
            }
            let mask: Vec<_> = (0..lanes).map(|index| place(index) as i32).collect();
            let is_cheap = vector.ty.lanes() == lanes || vector.ty.total_bits() > 128 || self.is_constant(vector);
            is_cheap.then(|| self.shuffle(vector, self.undef(vector.ty), &mask))
        };
        (0..count).map(member).collect()
    }

    /// The vector that has a lane of each of two to four `members` in turn.
    pub(super) fn interleave(&self, members: &[Val]) -> Val {
        let (count, lanes) = (members.len() as i32, members[0].ty.lanes() as i32);
        let (first, second) = match *members {
            [a, b, c, ref rest @ ..] => (self.concat(a, b), self.concat(c, *rest.first().unwrap_or(&c))),
            _ => (members[0], members[1]),
        };
        self.shuffle(first, second, &(0..count * lanes).map(|at| at % count * lanes + at / count).collect::<Vec<_>>())
    }
}

impl Selector<'_> {
    /// A register of the class `list` that holds `members`, one after the other.
    pub fn join_list(&self, list: Class, members: &[Val]) -> VReg {
        let joined = self.temporary(list);
        let places = (0i64..).step_by(usize::from(list.width) / members.len());
        let sequence = self.inst(Generic::RegSequence.into(), &mut [joined.into()]);
        self.push(places.zip(members).fold(sequence, |inst, (at, &member)| inst.with(self.reg(member)).with(at)));
        joined
    }

    /// Defines the vector results of the node `id` from the members of `list`.
    pub fn split_list(&self, id: NodeId, list: VReg) {
        for (index, member) in (0..).zip(self.results(id)).filter(|(_, member)| member.ty.is_vector()) {
            let width = self.class_of(member).width;
            self.copy_result(member, RegOperand::part(list, SubReg::new(index * width, width)));
        }
    }
}
