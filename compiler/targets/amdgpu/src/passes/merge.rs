//! Joins accesses to neighbouring words. Expects SSA, in which equal base registers hold equal addresses.

use passlens_codegen::inst;
use passlens_codegen::mir::{
    Address, Generic, Inst, MachineFunction, MemoryAccess, Operand, Properties, RegOperand, SubReg,
};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{HashMap, Order};
use passlens_opt::Rule;

use crate::instructions::{Mem, Segment, is, kind};
use crate::registers::tuple_class;

pub const JOIN: Rule = Rule::new("join-accesses", "accesses to consecutive words = one access to a tuple of registers");

/// Joining accesses that lie further apart than this would hold registers for too long.
const MOST_DISTANCE: usize = 96;
const MOST_OPEN_GROUPS: usize = 16;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    offset: i64,
    words: u8,
    memory: MemoryAccess,
}

impl Member {
    fn end(&self) -> i64 {
        self.offset + 4 * i64::from(self.words)
    }
}

/// Accesses of one kind from one base, with nothing between them that they could not pass.
struct Group {
    /// `None` for scalar loads.
    segment: Option<Segment>,
    is_store: bool,
    base: Address,
    members: Vec<Member>,
}

impl Group {
    fn of(inst: &Inst, position: usize) -> Option<Self> {
        let opcode = Mem::of(inst.opcode)?;
        let memory = inst.memory.filter(|memory| !memory.is_ordered)?;
        let segment = if is(&inst.opcode, kind::SCALAR_MEMORY) { None } else { Some(opcode.word_segment()?) };
        let at = inst.operands[1].as_address()?;
        let words = inst.opcode.operands[0].class?.width;
        let members = vec![Member { position, offset: at.offset, words, memory }];
        Some(Self { segment, is_store: inst.may_store(), base: Address { offset: 0, ..at.clone() }, members })
    }

    fn accepts(&self, other: &Self) -> bool {
        let new = other.members[0];
        (self.segment, self.is_store, &self.base) == (other.segment, other.is_store, &other.base)
            && new.position - self.members[0].position <= MOST_DISTANCE
            && self.members.iter().all(|old| old.end() <= new.offset || new.end() <= old.offset)
    }

    /// Whether later members could not be moved past `inst`, or earlier ones not down to them.
    fn is_closed_by(&self, inst: &Inst) -> bool {
        let is_barrier = inst.has(Properties::SIDE_EFFECTS | Properties::CALL)
            || inst.memory.is_some_and(|memory| memory.is_ordered);
        let segment =
            |memory: MemoryAccess| Segment::of(memory.address_space.into()).filter(|&segment| segment != Segment::Flat);
        let is_apart = segment(self.members[0].memory).zip(inst.memory.and_then(segment)).is_some_and(|(a, b)| a != b);
        let conflicts = inst.may_store() || self.is_store && inst.loads_mutable_memory();
        is_barrier || conflicts && !is_apart
    }

    /// How many of the first of `members` become one access, and of how many words.
    fn first_run(&self, members: &[Member]) -> Option<(usize, u8)> {
        let (first, sizes): (_, &[u8]) = (members[0], if self.segment.is_some() { &[4, 3, 2] } else { &[16, 8, 4, 2] });
        sizes.iter().find_map(|&words| {
            let end = first.offset + 4 * i64::from(words);
            let run = &members[..members.partition_point(|member| member.end() <= end)];
            let used = run.iter().map(|member| member.words).sum::<u8>();
            let is_aligned = 4 * words <= 1 << first.memory.align_log2.min(6);
            let fits = match self.segment {
                // A scalar load may read words that nothing needs, if they cannot lie on another page.
                None => 2 * used > words && (run.last()?.end() == end || is_aligned),
                Some(Segment::Lds) => used == words && is_aligned,
                Some(_) => used == words,
            };
            (run.len() > 1 && fits && run.iter().all(|member| (member.offset - first.offset) % 4 == 0))
                .then_some((run.len(), words))
        })
    }
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    for block in func.layout.clone() {
        let insts = std::mem::take(&mut func[block].insts);
        let mut replacements: HashMap<usize, Vec<Inst>> = HashMap::default();
        for mut group in find_groups(&insts) {
            group.members.order_by_key(|member| member.offset);
            let mut rest = &group.members[..];
            while !rest.is_empty() {
                let run = group.first_run(rest).filter(|_| cx.log.fire(&JOIN, insts[rest[0].position].origin));
                if let Some((count, words)) = run {
                    replacements.extend(rest[..count].iter().map(|member| (member.position, Vec::new())));
                    replacements.extend(join(func, cx, &insts, &group, &rest[..count], words));
                }
                rest = &rest[run.map_or(1, |run| run.0)..];
            }
        }
        changed |= !replacements.is_empty();
        for (position, inst) in insts.into_iter().enumerate() {
            match replacements.remove(&position) {
                Some(new) => func[block].insts.extend(new),
                None => func[block].insts.push(inst),
            }
        }
    }
    Ok(changed)
}

fn find_groups(insts: &[Inst]) -> Vec<Group> {
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = (Vec::new(), Vec::new());
    for (position, inst) in insts.iter().enumerate().filter(|(_, inst)| !inst.is_pure() || inst.may_load()) {
        let new = Group::of(inst, position);
        let is_joined = |group: &Group| new.as_ref().is_some_and(|new| group.accepts(new));
        let never_changes = |group: &Group| group.members.iter().all(|member| member.memory.is_constant);
        closed.extend(
            open.extract_if(.., |group| !is_joined(group) && !never_changes(group) && group.is_closed_by(inst)),
        );
        let Some(new) = new else { continue };
        let is_constant = never_changes(&new);
        match open.iter_mut().rfind(|group| group.accepts(&new) && never_changes(group) == is_constant) {
            Some(group) => group.members.extend(new.members),
            None => open.push(new),
        }
        closed.extend((open.len() > MOST_OPEN_GROUPS).then(|| open.remove(0)));
    }
    closed.extend(open);
    closed
}

/// The code for a run, and whose place it takes: the first load's, or the last store's.
fn join(
    func: &mut MachineFunction,
    cx: &Context,
    insts: &[Inst],
    group: &Group,
    run: &[Member],
    words: u8,
) -> Option<(usize, Vec<Inst>)> {
    let tuple = func.new_vreg(tuple_class(group.segment.is_some(), words)?);
    let origin =
        run.iter().map(|member| insts[member.position].origin).reduce(|a, b| cx.module.ctx.merge_origins(a, b))?;
    let at = Address { offset: run[0].offset, ..group.base.clone() };
    let access = match group.segment {
        Some(segment) => inst!(origin, Mem::of_words(group.is_store, segment, words), tuple, at, 0),
        None => inst!(origin, Mem::scalar_load(words), tuple, at),
    };
    let access = access.with_memory(run[0].memory);
    let positions = run.iter().map(|member| member.position);
    let parts = run.iter().map(|member| {
        let part = SubReg::new(((member.offset - run[0].offset) / 4) as u8, member.words);
        (&insts[member.position], part)
    });
    if group.is_store {
        let add = |tuple: Inst, (store, part): (&Inst, SubReg)| {
            tuple.with(store.operands[0].clone()).with(Operand::Imm(part.offset.into()))
        };
        return Some((positions.max()?, vec![parts.fold(inst!(origin, Generic::RegSequence, tuple), add), access]));
    }
    let copies =
        parts.map(|(load, part)| Inst::copy(load.operands[0].clone(), RegOperand::part(tuple, part), load.origin));
    Some((positions.min()?, [access].into_iter().chain(copies).collect()))
}
