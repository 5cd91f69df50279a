//! Merges registers that a copy connects, hottest copy first.
//!
//! Two registers interfere if one is written while the other is live, unless that write is a copy between them.
//! Interference is tested lane by lane, so a register can become part of a tuple.

use passlens_ir::{IdVec, Order};
use passlens_opt::Rule;
use smallvec::SmallVec;

use super::rematerialize::{recipes, repeat};
use crate::mir::analysis::{Flow, Index, Liveness, Numbering, Point, Variable, index_at};
use crate::mir::{Class, Inst, MachineFunction, Properties, Reg, RegOperand, RegisterFile, SubReg, Unit, VReg};
use crate::pipeline::{Context, Outcome};

pub const MERGE: Rule = Rule::new("merge-registers", "d = Copy a goes when d and a never hold different values");
pub const REPEAT: Rule = Rule::new("repeat-constant", "a = constant; d = Copy a  =>  d = constant");

/// A merge may not confine a value to a class this small, since all its neighbours would compete for the class. One
/// that only passes between copies, as a hardware loop's counter does, loses nothing.
const SMALL_CLASS: u32 = 4;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = repeat_constants(func, cx, false);
    // After a second return from `setjmp`, a value that looked dead is read again, so its home must not be shared.
    if !func.calls_returns_twice {
        changed |= merge_all(func, cx);
        changed |= repeat_constants(func, cx, true);
    }
    Ok(changed)
}

/// Replaces copies of constants by the constants. Until it is `final`, a constant's only copy is left for merging.
fn repeat_constants(func: &mut MachineFunction, cx: &mut Context, is_final: bool) -> bool {
    let recipes = recipes(func);
    if recipes.values().all(Option::is_none) {
        return false;
    }
    let mut uses = IdVec::filled(func.vregs.len(), 0u32);
    let mut copies = Vec::new();
    let mut definitions = Vec::new();
    for (block, code) in func.blocks.iter() {
        for (position, inst) in code.insts.iter().enumerate() {
            inst.used_vregs().for_each(|vreg| uses[vreg] += 1);
            if let Some((to, from)) = inst.as_copy() {
                copies.extend(from.vreg().filter(|_| from.sub.is_whole()).map(|source| (block, position, to, source)));
            } else if inst.has(Properties::REMATERIALIZABLE) {
                definitions.extend(inst.defined_vregs().next().map(|vreg| (block, position, vreg)));
            }
        }
    }
    let mut left = uses.clone();
    let mut repeated = Vec::new();
    for (block, position, to, source) in copies {
        let Some(recipe) = recipes[source] else { continue };
        let class = func.vregs[source];
        let is_suitable = match to.reg {
            Reg::Physical(reg) => class.contains(reg),
            Reg::Virtual(vreg) => (is_final || uses[source] > 1) && func.vregs[vreg].fits(to.sub, class),
        };
        let is_cheap = !recipe.may_load() || uses[source] == 1;
        let origin = func[block].insts[position].origin;
        if is_suitable && is_cheap && cx.log.fire(&REPEAT, origin) {
            repeated.push((block, position, Inst { origin, ..repeat(recipe, to) }));
            left[source] -= 1;
        }
    }
    definitions.retain(|&(.., vreg)| left[vreg] == 0 && recipes[vreg].is_some());
    let changed = !repeated.is_empty();
    repeated.into_iter().for_each(|(block, position, inst)| func[block].insts[position] = inst);
    for unused in definitions.chunk_by(|a, b| a.0 == b.0) {
        let positions: SmallVec<[usize; 8]> = unused.iter().map(|&(_, position, _)| position).collect();
        func[unused[0].0].remove_positions(&positions);
    }
    changed
}

fn merge_all(func: &mut MachineFunction, cx: &mut Context) -> bool {
    let numbering = Numbering::new(func);
    let mut copies = Vec::new();
    let mut is_copied = IdVec::filled(func.vregs.len(), false);
    let mut worked_on = is_copied.clone();
    numbering.insts(func).for_each(|(index, inst)| {
        match inst.as_copy().and_then(|(to, from)| to.vreg().zip(from.vreg())) {
            Some((to, from)) => {
                is_copied[to] = true;
                is_copied[from] = true;
                copies.push(index);
            }
            None => inst.regs().filter_map(RegOperand::vreg).for_each(|vreg| worked_on[vreg] = true),
        }
    });
    if copies.is_empty() {
        return false;
    }
    let flow = Flow::of(func);
    let frequencies = flow.frequencies(func);
    let frequency = |index: Index| frequencies.blocks[numbering.block(index)];
    let mut by_block: Vec<_> = copies
        .chunk_by(|&a, &b| numbering.block(a) == numbering.block(b))
        .map(|copies| (frequency(copies[0]), copies))
        .collect();
    by_block.order_by(|a, b| b.0.total_cmp(&a.0));
    let liveness = Liveness::of_some(func, &flow.cfg, &numbering, &is_copied);
    let writes_of = |lane| {
        let mut points = SmallVec::new();
        liveness.events[lane].iter().filter(|event| event.is_write).for_each(|event| points.push(event.point));
        points
    };
    let mut merger = Merger {
        worked_on,
        func,
        numbering: &numbering,
        registers: cx.machine().registers(),
        writes: liveness.events.ids().map(writes_of).collect(),
        liveness,
        classes: func.vregs.clone(),
        parents: IdVec::filled(func.vregs.len(), None),
    };
    for &index in by_block.iter().flat_map(|&(_, copies)| copies) {
        let copy = numbering.inst(func, index);
        if let Some(merge) = merger.plan(copy)
            && cx.log.fire(&MERGE, copy.origin)
        {
            merger.merge(merge);
        }
    }
    let Merger { classes, parents, .. } = merger;
    func.vregs = classes;
    func.insts_mut().for_each(|inst| inst.for_each_reg_mut(|reg| resolve_in_place(&parents, reg)));
    func.retain_insts(|inst| inst.as_copy().is_none_or(|(to, from)| to.plain() != from.plain()))
}

fn has_room_for_three(class: Class) -> bool {
    let mut starts = class.starts.iter();
    starts.next().is_some_and(|first| starts.any(|start| start - first >= 2 * Unit::from(class.width)))
}

/// For a register that was merged away: the register that it is part of now.
type Parents = IdVec<VReg, Option<(VReg, SubReg)>>;

fn resolve(parents: &Parents, mut reg: RegOperand) -> RegOperand {
    resolve_in_place(parents, &mut reg);
    reg
}

#[inline]
fn resolve_in_place(parents: &Parents, reg: &mut RegOperand) {
    while let Some((parent, part)) = reg.vreg().and_then(|vreg| parents[vreg]) {
        reg.reg = parent.into();
        reg.sub = part.then(reg.sub);
    }
}

struct Merger<'a> {
    func: &'a MachineFunction,
    numbering: &'a Numbering,
    registers: &'static RegisterFile,
    /// A group's lanes are kept under the register that stands for it.
    liveness: Liveness,
    /// For each lane, ascending.
    writes: IdVec<Variable, SmallVec<[Point; 4]>>,
    classes: IdVec<VReg, Class>,
    /// The groups that some instruction other than a copy between them names.
    worked_on: IdVec<VReg, bool>,
    parents: Parents,
}

/// `inner` becomes the part `part` of `outer`.
struct Merge {
    outer: VReg,
    inner: VReg,
    part: SubReg,
    class: Class,
}

impl Merger<'_> {
    fn plan(&self, copy: &Inst) -> Option<Merge> {
        let (to, from) = copy.as_copy()?;
        let mut sides = [resolve(&self.parents, to), resolve(&self.parents, from)];
        // The wider register absorbs the narrower, and otherwise the longer-lived one, which keeps merging cheap.
        let bulk = |side: &RegOperand| {
            let vreg = side.vreg()?;
            let lane = self.liveness.lane(vreg, 0);
            Some((self.classes[vreg].width, self.liveness.lanes[lane].len() + self.writes[lane].len()))
        };
        if bulk(&sides[1]) < bulk(&sides[0]) {
            sides.swap(0, 1);
        }
        let (inner, outer) = (sides[0].vreg()?, sides[1].vreg()?);
        let (inner_class, outer_class) = (self.classes[inner], self.classes[outer]);
        let offset = sides[1].sub.offset.checked_sub(sides[0].sub.offset)?;
        let same_size = sides[0].sub.lanes(inner_class).len() == sides[1].sub.lanes(outer_class).len();
        if inner == outer || !same_size || offset + inner_class.width > outer_class.width {
            return None;
        }
        let part =
            if inner_class.width == outer_class.width { SubReg::WHOLE } else { SubReg::new(offset, inner_class.width) };
        let class = self.registers.common_class(outer_class, part, inner_class)?;
        let loses_freedom = |vreg| {
            let own = self.classes[vreg];
            self.worked_on[vreg] && class != own && class.starts.count() < own.starts.count()
        };
        // An instruction could then name parts of three such tuples, for which there is no room.
        if inner_class.width < class.width && !has_room_for_three(class) {
            return None;
        }
        if part.is_whole() && (loses_freedom(outer) || loses_freedom(inner)) && class.starts.count() <= SMALL_CLASS {
            return None;
        }
        let interferes = (0..inner_class.width).any(|lane| self.interfere((inner, lane), (outer, lane + offset)));
        (!interferes).then_some(Merge { outer, inner, part, class })
    }

    /// Takes time in proportion to the size of `small`.
    fn interfere(&self, small: (VReg, u8), large: (VReg, u8)) -> bool {
        let [few, many] = [small, large].map(|(vreg, lane)| self.liveness.lane(vreg, lane));
        let spans = &self.liveness.lanes;
        self.writes[few].iter().any(|&point| spans[many].contains(point) && !self.is_copy(point, small, large))
            || spans[few].iter().any(|span| {
                let writes = &self.writes[many];
                let writes = &writes[writes.partition_point(|&point| point < span.start)..];
                writes.iter().take_while(|&&point| point < span.end).any(|&point| !self.is_copy(point, large, small))
            })
    }

    /// Whether the write of the lane `to` at `point` copies the lane `from`, or after earlier merges, itself.
    fn is_copy(&self, point: Point, to: (VReg, u8), from: (VReg, u8)) -> bool {
        self.numbering.inst(self.func, index_at(point)).as_copy().is_some_and(|(written, read)| {
            let (written, read) = (resolve(&self.parents, written), resolve(&self.parents, read));
            [from, to]
                .iter()
                .any(|lane| read.vreg() == Some(lane.0) && to.1 + read.sub.offset == lane.1 + written.sub.offset)
        })
    }

    fn merge(&mut self, Merge { outer, inner, part, class }: Merge) {
        for lane in 0..self.classes[inner].width {
            let from = self.liveness.lane(inner, lane);
            let to = self.liveness.lane(outer, lane + part.offset);
            let absorbed = std::mem::take(&mut self.liveness.lanes[from]);
            absorbed.iter().for_each(|&span| self.liveness.lanes[to].insert(span));
            for &point in &std::mem::take(&mut self.writes[from]) {
                let writes = &mut self.writes[to];
                writes.insert(writes.partition_point(|&other| other < point), point);
            }
        }
        self.parents[inner] = Some((outer, part));
        self.classes[outer] = class;
        self.worked_on[outer] |= self.worked_on[inner];
    }
}
