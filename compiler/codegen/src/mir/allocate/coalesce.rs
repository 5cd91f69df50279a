//! Merges registers that a copy connects, hottest copy first.
//!
//! Two registers interfere if one is written while the other is live, unless that write is a copy between them.
//! Interference is tested lane by lane, so a register can become part of a tuple.

use passlens_ir::{IdSet, IdVec, Order};
use passlens_opt::Rule;

use super::rematerialize::{recipes, repeat};
use crate::mir::analysis::{Flow, Index, Lane, Liveness, Numbering, Point, index_at};
use crate::mir::{Class, Inst, MachineFunction, Reg, RegOperand, RegisterFile, SubReg, VReg};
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
    let mut uses = IdVec::filled(func.vregs.len(), 0u32);
    func.insts().flat_map(Inst::used_vregs).for_each(|vreg| uses[vreg] += 1);
    let mut left = uses.clone();
    for inst in func.blocks.values_mut().flat_map(|block| &mut block.insts) {
        let Some((to, from)) = inst.as_copy() else { continue };
        let Some((source, recipe)) = from.vreg().and_then(|source| Some((source, recipes[source].as_ref()?))) else {
            continue;
        };
        let class = func.vregs[source];
        let is_suitable = match to.reg {
            Reg::Physical(reg) => class.contains(reg),
            Reg::Virtual(vreg) => (is_final || uses[source] > 1) && func.vregs[vreg].fits(to.sub, class),
        };
        let is_cheap = !recipe.may_load() || uses[source] == 1;
        if is_suitable && is_cheap && from.sub.is_whole() && cx.log.fire(&REPEAT, inst.origin) {
            *inst = Inst { origin: inst.origin, ..repeat(recipe, to) };
            left[source] -= 1;
        }
    }
    func.retain_insts(|inst| !inst.defined_vregs().any(|vreg| left[vreg] == 0 && recipes[vreg].is_some()));
    left != uses
}

fn merge_all(func: &mut MachineFunction, cx: &mut Context) -> bool {
    let numbering = Numbering::new(func);
    let between_virtuals = |inst: &Inst| inst.as_copy().is_some_and(|(to, from)| to.vreg().and(from.vreg()).is_some());
    let mut copies: Vec<_> = numbering.insts(func).filter(|(_, inst)| between_virtuals(inst)).collect();
    if copies.is_empty() {
        return false;
    }
    let flow = Flow::new(func);
    let frequencies = flow.frequencies(func);
    let frequency = |index: Index| frequencies.blocks[numbering.block(index)];
    copies.order_by(|a, b| frequency(b.0).total_cmp(&frequency(a.0)));
    let copied: IdSet<VReg> = copies.iter().flat_map(|(_, copy)| copy.regs().filter_map(RegOperand::vreg)).collect();
    let worked_on =
        func.insts().filter(|inst| !between_virtuals(inst)).flat_map(Inst::regs).filter_map(RegOperand::vreg);
    let mut groups = Groups {
        worked_on: worked_on.collect(),
        func,
        numbering: &numbering,
        registers: cx.machine().registers(),
        liveness: Liveness::of_some(func, &flow.cfg, &numbering, |vreg| copied.contains(vreg)),
        classes: func.vregs.clone(),
        parents: IdVec::filled(func.vregs.len(), None),
    };
    for (_, copy) in copies {
        if let Some(merge) = groups.plan(copy)
            && cx.log.fire(&MERGE, copy.origin)
        {
            groups.merge(merge);
        }
    }
    let Groups { classes, parents, .. } = groups;
    func.vregs = classes;
    for inst in func.insts_mut() {
        inst.for_each_reg_mut(|reg| *reg = resolve(&parents, *reg));
    }
    func.retain_insts(|inst| inst.as_copy().is_none_or(|(to, from)| to.plain() != from.plain()))
}

/// For a register that was merged away: the register that it is part of now.
type Parents = IdVec<VReg, Option<(VReg, SubReg)>>;

fn resolve(parents: &Parents, mut reg: RegOperand) -> RegOperand {
    while let Some((parent, part)) = reg.vreg().and_then(|vreg| parents[vreg]) {
        reg = RegOperand { reg: parent.into(), sub: part.then(reg.sub), ..reg };
    }
    reg
}

struct Groups<'a> {
    func: &'a MachineFunction,
    numbering: &'a Numbering,
    registers: &'static RegisterFile,
    /// A group's lanes are kept under the register that stands for it.
    liveness: Liveness,
    classes: IdVec<VReg, Class>,
    /// The groups that some instruction other than a copy between them names.
    worked_on: IdSet<VReg>,
    parents: Parents,
}

/// `inner` becomes the part `part` of `outer`.
struct Merge {
    outer: VReg,
    inner: VReg,
    part: SubReg,
    class: Class,
}

impl Groups<'_> {
    fn plan(&self, copy: &Inst) -> Option<Merge> {
        let (to, from) = copy.as_copy()?;
        let mut sides = [resolve(&self.parents, to), resolve(&self.parents, from)];
        // The wider register absorbs the narrower, and otherwise the longer-lived one, which keeps merging cheap.
        sides.order_by_key(|side| {
            side.vreg().map(|vreg| {
                (self.classes[vreg].width, self.lane(vreg, 0).spans.len() + self.lane(vreg, 0).writes.len())
            })
        });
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
        let loses_freedom =
            |vreg| self.worked_on.contains(vreg) && class.starts.count() < self.classes[vreg].starts.count();
        let confines =
            part.is_whole() && class.starts.count() <= SMALL_CLASS && (loses_freedom(outer) || loses_freedom(inner));
        let interferes = (0..inner_class.width).any(|lane| self.interfere((inner, lane), (outer, lane + offset)));
        (!confines && !interferes).then_some(Merge { outer, inner, part, class })
    }

    fn lane_index(&self, vreg: VReg, lane: u8) -> usize {
        self.liveness.lanes_of(self.func, &RegOperand::read(vreg)).start + usize::from(lane)
    }

    fn lane(&self, vreg: VReg, lane: u8) -> &Lane {
        &self.liveness.lanes[self.lane_index(vreg, lane)]
    }

    /// Takes time in proportion to the size of `small`.
    fn interfere(&self, small: (VReg, u8), large: (VReg, u8)) -> bool {
        let (few, many) = (self.lane(small.0, small.1), self.lane(large.0, large.1));
        few.writes.iter().any(|&point| many.spans.contains(point) && !self.is_copy(point, small, large))
            || few.spans.iter().any(|span| {
                let writes = &many.writes[many.writes.partition_point(|&point| point < span.start)..];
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
            let (from, to) = (self.lane_index(inner, lane), self.lane_index(outer, lane + part.offset));
            let absorbed = std::mem::take(&mut self.liveness.lanes[from]);
            let merged = &mut self.liveness.lanes[to];
            absorbed.spans.iter().for_each(|&span| merged.spans.insert(span));
            for point in absorbed.writes {
                merged.writes.insert(merged.writes.partition_point(|&other| other < point), point);
            }
        }
        self.parents[inner] = Some((outer, part));
        self.classes[outer] = class;
        self.worked_on.extend(self.worked_on.contains(inner).then_some(outer));
    }
}
