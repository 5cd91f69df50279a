//! Where virtual registers are live, once phis are gone.

use passlens_ir::IdVec;

use super::{Cfg, Event, Groups, Numbering, Point, Spans, Variable, def_point, live_spans};
use crate::mir::{MachineFunction, RegOperand, VReg};

/// The live spans of every virtual register, lane by lane, since the parts of a tuple live and die separately. A lane
/// is one unit's worth.
pub struct Liveness {
    first_lane: IdVec<VReg, u32>,
    pub events: Groups<Variable, Event>,
    pub lanes: IdVec<Variable, Spans>,
}

fn lanes_of(first_lane: &IdVec<VReg, u32>, func: &MachineFunction, reg: &RegOperand) -> std::ops::Range<u32> {
    let Some(vreg) = reg.vreg() else { return 0..0 };
    let lanes = reg.sub.lanes(func.vregs[vreg]);
    first_lane[vreg] + u32::from(lanes.start)..first_lane[vreg] + u32::from(lanes.end)
}

impl Liveness {
    pub fn new(func: &MachineFunction, cfg: &Cfg, numbering: &Numbering) -> Self {
        Self::of_some(func, cfg, numbering, &IdVec::filled(func.vregs.len(), true))
    }

    /// Only for the registers that are wanted. The others have no lanes, and must not be asked about.
    pub fn of_some(func: &MachineFunction, cfg: &Cfg, numbering: &Numbering, is_wanted: &IdVec<VReg, bool>) -> Self {
        let mut first_lane = IdVec::with_capacity(func.vregs.len());
        let mut count = 0;
        for (vreg, class) in func.vregs.iter() {
            first_lane.push(count);
            count += if is_wanted[vreg] { u32::from(class.width) } else { 0 };
        }
        let mut events = Vec::with_capacity(3 * count as usize);
        let mut writes = Vec::new();
        for &block in &func.layout {
            for (index, inst) in (numbering.index(block, 0)..).zip(&func[block].insts) {
                for reg in inst.regs().filter(|reg| reg.vreg().is_some_and(|vreg| is_wanted[vreg])) {
                    let (list, event) = match reg.is_def() {
                        true => (&mut writes, Event::write(def_point(index, reg))),
                        false => (&mut events, Event::read(index)),
                    };
                    lanes_of(&first_lane, func, reg).for_each(|lane| list.push((Variable(lane), event)));
                }
                writes.iter().for_each(|&write| events.push(write));
                writes.clear();
            }
        }
        let events = Groups::new(count as usize, &events);
        Self { first_lane, lanes: live_spans(cfg, numbering, &events), events }
    }

    pub fn lane(&self, vreg: VReg, lane: u8) -> Variable {
        Variable(self.first_lane[vreg] + u32::from(lane))
    }

    /// The lanes that `reg` names; none for a physical register.
    pub fn lanes_of(&self, func: &MachineFunction, reg: &RegOperand) -> impl Iterator<Item = Variable> + use<> {
        lanes_of(&self.first_lane, func, reg).map(Variable)
    }

    pub fn is_live(&self, func: &MachineFunction, reg: &RegOperand, point: Point) -> bool {
        self.lanes_of(func, reg).any(|lane| self.lanes[lane].contains(point))
    }

    /// Where any part of `vreg` is live.
    pub fn spans(&self, func: &MachineFunction, vreg: VReg) -> Spans {
        let mut spans = self.lanes[self.lane(vreg, 0)].clone();
        for lane in 1..func.vregs[vreg].width {
            self.lanes[self.lane(vreg, lane)].iter().for_each(|&span| spans.insert(span));
        }
        spans
    }
}
