//! Joins accesses to neighbouring memory. It works in SSA form and on physical registers.
//!
//! A run of accesses meets at the place of its first or its last. Whether the others can get there is asked of the
//! block as the earlier runs have left it, since two moves that are each safe need not be so together.

use passlens_ir::{Order, Origin};
use passlens_opt::Rule;

use crate::mir::analysis::LiveUnits;
use crate::mir::{
    Address, Form, Inst, MachineFunction, MemoryAccess, Opcode, Properties, Reg, RegOperand, SlotKind, UnitSet,
};
use crate::pipeline::Context;

const MOST_OPEN_GROUPS: usize = 16;

/// A load or store of `bytes` bytes.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub at: &'a Address,
    pub bytes: i64,
    /// Only loads or stores of one kind are joined. One with none is only known so that others can pass it.
    pub kind: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub inst: &'a Inst,
    pub access: Access<'a>,
    pub memory: MemoryAccess,
    position: usize,
}

impl Member<'_> {
    pub fn offset(&self) -> i64 {
        self.access.at.offset
    }

    pub fn end(&self) -> i64 {
        self.offset() + self.access.bytes
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.offset() < other.end() && other.offset() < self.end()
    }

    fn shares_base(&self, other: &Self) -> bool {
        let (a, b) = (self.access.at, other.access.at);
        (a.base, a.index, a.scale, a.segment, &a.symbol) == (b.base, b.index, b.scale, b.segment, &b.symbol)
    }
}

/// So many accesses become one `opcode`.
pub struct Run {
    pub count: usize,
    pub opcode: Opcode,
    pub rule: &'static Rule,
}

pub trait Neighbours {
    /// It is not asked about volatile and atomic accesses.
    fn access<'a>(&self, inst: &'a Inst) -> Option<Access<'a>>;

    /// How many instructions apart the members of a run may be. Joining holds registers for that much longer.
    fn window(&self) -> usize;

    /// Whether two accesses are to different memories.
    fn are_apart(&self, _a: MemoryAccess, _b: MemoryAccess) -> bool {
        false
    }

    /// The best run that starts with the first of `members`. They are of one kind and base, ascend and do not overlap.
    fn first_run(&self, members: &[Member]) -> Option<Run>;

    /// The code that stands for `run`.
    fn join(&self, func: &mut MachineFunction, run: &[Member], opcode: Opcode, origin: Origin) -> Vec<Inst>;
}

pub fn run(func: &mut MachineFunction, cx: &mut Context, target: &dyn Neighbours) -> bool {
    let reserved = if func.form == Form::Allocated { cx.machine().reserved_units(func) } else { UnitSet::EMPTY };
    let mut changed = false;
    for block in func.layout.clone() {
        let insts = std::mem::take(&mut func[block].insts);
        let mut merger = Merger { target, reserved, insts: &insts, joined: Vec::new() };
        for mut group in merger.groups(func) {
            group.order_by_key(Member::offset);
            let mut rest = &group[..];
            while rest.len() > 1 {
                rest = &rest[merger.join_first(func, cx, rest).unwrap_or(1)..];
            }
        }
        let codes: Vec<_> = merger.joined.into_iter().map(|joined| joined.map(|joined| joined.code)).collect();
        if codes.is_empty() {
            func[block].insts = insts;
            continue;
        }
        changed = true;
        for (inst, code) in insts.into_iter().zip(codes) {
            match code {
                Some(code) => func[block].insts.extend(code),
                None => func[block].insts.push(inst),
            }
        }
    }
    changed
}

/// What has taken the place of a member: its whole run, or nothing.
#[derive(Default)]
struct Joined<'a> {
    code: Vec<Inst>,
    run: Vec<Member<'a>>,
}

struct Merger<'a> {
    target: &'a dyn Neighbours,
    reserved: UnitSet,
    insts: &'a [Inst],
    /// One for each instruction, once there is any.
    joined: Vec<Option<Joined<'a>>>,
}

impl<'a> Merger<'a> {
    fn member(&self, position: usize) -> Option<Member<'a>> {
        let inst = &self.insts[position];
        let memory = inst.memory.filter(|memory| !memory.is_ordered)?;
        Some(Member { inst, access: self.target.access(inst)?, memory, position })
    }

    /// Accesses of one kind from one base, with nothing between them that none of them could pass.
    fn groups(&self, func: &MachineFunction) -> Vec<Vec<Member<'a>>> {
        let (mut open, mut closed): (Vec<Vec<Member>>, Vec<_>) = Default::default();
        for (position, inst) in self.insts.iter().enumerate() {
            let new = self.member(position);
            if let Some(new) = new.filter(|new| new.access.kind.is_some()) {
                match open.iter_mut().rfind(|group| self.accepts(group, &new)) {
                    Some(group) => group.push(new),
                    None => open.push(vec![new]),
                }
            }
            let is_over = |group: &mut Vec<Member>| {
                let first = &group[0];
                let is_stopped =
                    || !new.is_some_and(|new| new.shares_base(first)) && self.is_in_the_way(func, first, inst, new);
                let moves_base = || first.inst.uses().any(|reg| is_in(first.access.at, reg) && writes(inst, reg));
                position - first.position >= self.target.window() || is_stopped() || moves_base()
            };
            closed.extend(open.extract_if(.., is_over).filter(|group| group.len() > 1));
            closed.extend((open.len() > MOST_OPEN_GROUPS).then(|| open.remove(0)));
        }
        closed.extend(open);
        closed
    }

    fn accepts(&self, group: &[Member], new: &Member) -> bool {
        let sort = |member: &Member| (member.access.kind, member.inst.may_store(), member.memory.is_constant);
        sort(&group[0]) == sort(new) && group[0].shares_base(new) && !group.iter().any(|old| old.overlaps(new))
    }

    /// Whether memory keeps `member` from passing `inst`, which is the access `other` if the target knows it.
    fn is_in_the_way(&self, func: &MachineFunction, member: &Member, inst: &Inst, other: Option<Member>) -> bool {
        // A table of constants is only readable at an index that was checked, and a call may be that check.
        if member.memory.is_constant {
            return inst.has(Properties::SIDE_EFFECTS | Properties::CALL);
        }
        // Moving the stack pointer can free the memory.
        let is_barrier = inst.has(Properties::SIDE_EFFECTS | Properties::CALL)
            || inst.memory.is_some_and(|memory| memory.is_ordered)
            || LiveUnits::writes_live(inst, &self.reserved, &self.reserved);
        let conflicts = inst.may_store() || member.inst.may_store() && inst.loads_mutable_memory();
        let local = |member: &Member| {
            member.access.at.base_slot().filter(|&slot| func.frame.slots[slot].kind == SlotKind::Local)
        };
        let is_elsewhere = |other: Member| match other.shares_base(member) {
            true => !other.overlaps(member),
            false => local(member).zip(local(&other)).is_some_and(|(a, b)| a != b),
        };
        let is_apart = || inst.memory.is_some_and(|memory| self.target.are_apart(member.memory, memory));
        is_barrier || conflicts && !other.is_some_and(is_elsewhere) && !is_apart()
    }

    /// Joins a run at the start of `members`, and gives its length.
    fn join_first(&mut self, func: &mut MachineFunction, cx: &mut Context, members: &[Member<'a>]) -> Option<usize> {
        let mut run = members;
        let (Run { opcode, rule, .. }, place) = loop {
            let found = self.target.first_run(run)?;
            run = &run[..found.count];
            match self.meeting_place(func, run) {
                Some(place) => break (found, place),
                None => run = &run[..run.len() - 1],
            }
        };
        if !cx.log.fire(rule, run[0].inst.origin) {
            return None;
        }
        let origin = run.iter().map(|member| member.inst.origin).reduce(|a, b| cx.module.ctx.merge_origins(a, b))?;
        self.joined.resize_with(self.insts.len(), || None);
        run.iter().for_each(|member| self.joined[member.position] = Some(Joined::default()));
        self.joined[place] = Some(Joined { code: self.target.join(func, run, opcode, origin), run: run.to_vec() });
        Some(run.len())
    }

    /// Loads would rather start early, and stores wait for their values.
    fn meeting_place(&self, func: &MachineFunction, run: &[Member]) -> Option<usize> {
        let overwrites = |a: &Member, b: &Member| b.inst.defs().any(|reg| writes(a.inst, reg));
        if (1..run.len()).any(|count| run[..count].iter().any(|earlier| overwrites(earlier, &run[count]))) {
            return None;
        }
        let positions = || run.iter().map(|member| member.position);
        let (first, last) = (positions().min()?, positions().max()?);
        let can_reach = |member: &Member, place: usize| {
            let mut between = member.position.min(place) + 1..member.position.max(place);
            between.all(|position| positions().any(|own| own == position) || self.can_pass(func, member, position))
        };
        let places = if run[0].inst.may_store() { [last, first] } else { [first, last] };
        places.into_iter().find(|&place| run.iter().all(|member| can_reach(member, place)))
    }

    fn can_pass(&self, func: &MachineFunction, member: &Member, position: usize) -> bool {
        let is_independent = |inst: &Inst| {
            !member.inst.regs().any(|reg| writes(inst, reg)) && !inst.uses().any(|reg| writes(member.inst, reg))
        };
        match self.joined.get(position) {
            Some(Some(Joined { run, .. })) => run
                .iter()
                .all(|other| is_independent(other.inst) && !self.is_in_the_way(func, member, other.inst, Some(*other))),
            _ => {
                let inst = &self.insts[position];
                is_independent(inst) && !self.is_in_the_way(func, member, inst, self.member(position))
            }
        }
    }
}

fn is_in(address: &Address, reg: &RegOperand) -> bool {
    address.base_reg() == Some(reg) || address.index.as_ref() == Some(reg)
}

fn writes(inst: &Inst, reg: &RegOperand) -> bool {
    match reg.reg {
        Reg::Physical(reg) => inst.writes(reg),
        Reg::Virtual(vreg) => inst.defined_vregs().any(|written| written == vreg),
    }
}
