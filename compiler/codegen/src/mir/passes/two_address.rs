//! Gives tied operands one register: `d = op a, b` becomes `d = Copy a; d = op d, b`. Tuples are likewise built by
//! copies into their parts.

use passlens_ir::{HashSet, IdVec};
use passlens_opt::Rule;

use crate::inst;
use crate::mir::analysis::{Flow, Liveness, Numbering, middle};
use crate::mir::{Generic, Inst, MachineFunction, Opcode, Operand, Reg, RegOperand, SubReg, VReg};
use crate::pipeline::{Context, Outcome};

pub const COMMUTE: Rule =
    Rule::new("commute-to-save-copy", "a op b = b op a, so the input that is needed no more is overwritten");

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if cx.options.optimizes() {
        commute_where_cheaper(func, cx);
    }
    let mut changed = false;
    let is_tied = |operand: &Operand| operand.as_reg().is_some_and(|reg| reg.tied_to.is_some());
    let sequence = Opcode::from(Generic::RegSequence);
    let is_affected = |inst: &Inst| inst.opcode == sequence || inst.operands.iter().any(is_tied);
    func.rewrite_from_first(is_affected, |func, mut inst, out| {
        let before = out.len();
        if inst.opcode == sequence {
            build_tuple(func, &inst, out);
            changed = true;
        } else {
            untie(func, &mut inst, out);
            changed |= out.len() > before;
            out.push(inst);
        }
    });
    Ok(changed)
}

fn untie(func: &mut MachineFunction, inst: &mut Inst, out: &mut Vec<Inst>) {
    for position in 0..inst.operands.len() {
        let Some(&input) = inst.operands[position].as_reg() else { continue };
        let Some(&output) = input.tied_to.and_then(|def| inst.operands[usize::from(def)].as_reg()) else { continue };
        if input.plain() != output.plain() {
            // Outside SSA form the output may be another input too, whose value the copy would destroy.
            if let Some(vreg) = output.vreg().filter(|&vreg| inst.used_vregs().any(|used| used == vreg)) {
                let saved = func.new_vreg(func.vregs[vreg]);
                out.push(Inst::copy(saved, vreg, inst.origin));
                inst.for_each_reg_mut(|reg| {
                    reg.reg = if reg.is_use() && reg.reg == output.reg { saved.into() } else { reg.reg }
                });
            }
            out.push(Inst::copy(output.plain(), input.plain(), inst.origin));
            inst.operands[position] = RegOperand { reg: output.reg, sub: output.sub, ..input }.into();
        }
    }
}

fn build_tuple(func: &MachineFunction, sequence: &Inst, out: &mut Vec<Inst>) {
    let Some(tuple) = sequence.operands[0].vreg() else { return };
    let mut missing = vec![true; func.vregs[tuple].width.into()];
    for pair in sequence.operands[1..].chunks_exact(2) {
        let (Some(&part), Some(offset)) = (pair[0].as_reg(), pair[1].as_imm()) else { continue };
        let width = match part.reg {
            Reg::Virtual(vreg) => part.sub.lanes(func.vregs[vreg]).len() as u8,
            Reg::Physical(reg) => reg.width,
        };
        missing.iter_mut().skip(offset as usize).take(width.into()).for_each(|lane| *lane = false);
        out.push(Inst::copy(RegOperand::part(tuple, SubReg::new(offset as u8, width)), part, sequence.origin));
    }
    for lane in (0..missing.len()).filter(|&lane| missing[lane]) {
        out.push(inst!(sequence.origin, Generic::ImplicitDef, RegOperand::part(tuple, SubReg::new(lane as u8, 1))));
    }
}

/// The output, the tied input and the other input of an instruction whose inputs may trade places.
#[inline]
fn commutable_operands(inst: &Inst) -> Option<[RegOperand; 3]> {
    let (first, second) = inst.opcode.commutable?;
    let (tied, other) = (*inst.operands[first].as_reg()?, *inst.operands[second].as_reg()?);
    Some([*inst.operands[usize::from(tied.tied_to?)].as_reg()?, tied, other])
}

fn commute_where_cheaper(func: &mut MachineFunction, cx: &mut Context) {
    let mut candidates = Vec::new();
    let mut is_input = IdVec::filled(func.vregs.len(), false);
    for &block in &func.layout {
        for (position, inst) in func[block].insts.iter().enumerate() {
            let Some(operands @ [_, tied, other]) = commutable_operands(inst) else { continue };
            [tied.vreg(), other.vreg()].into_iter().flatten().for_each(|vreg| is_input[vreg] = true);
            candidates.push((block, position, operands));
        }
    }
    if candidates.iter().all(|(.., [_, tied, other])| tied.vreg().or(other.vreg()).is_none()) {
        return;
    }
    let numbering = Numbering::new(func);
    let liveness = Liveness::of_some(func, &Flow::of(func).cfg, &numbering, &is_input);
    let mut flow = ValueFlow::new(func);
    for (block, position, [output, tied, other]) in candidates {
        let survives = |reg| liveness.is_live(func, reg, middle(numbering.index(block, position)));
        let is_cheaper = tied.reg != output.reg
            && !survives(&other)
            && (survives(&tied) || (flow.meets(other.reg, output.reg) && !flow.meets(tied.reg, output.reg)));
        let inst = &mut func[block].insts[position];
        if is_cheaper && cx.log.fire(&COMMUTE, inst.origin) && inst.commute() {
            flow.connect(other.reg, output.reg);
        }
    }
}

/// Which registers would like to be the same one, because of a copy or a tie.
struct ValueFlow {
    source: IdVec<VReg, Option<Reg>>,
    destination: IdVec<VReg, Option<Reg>>,
    /// From and to. A value that leaves its loop has more destinations than the one above.
    copies: HashSet<(VReg, VReg)>,
}

impl ValueFlow {
    const REACH: usize = 8;

    fn new(func: &MachineFunction) -> Self {
        let none = IdVec::filled(func.vregs.len(), None);
        let mut flow = Self { source: none.clone(), destination: none, copies: HashSet::default() };
        for inst in func.insts() {
            if let Some((to, from)) = inst.as_copy() {
                flow.connect(from.reg, to.reg);
                flow.copies.extend(from.vreg().zip(to.vreg()));
            } else if let Some([output, tied, other]) = commutable_operands(inst) {
                flow.connect(other.reg, output.reg);
                flow.connect(tied.reg, output.reg);
            } else if let Some(input) =
                inst.operands.iter().filter_map(Operand::as_reg).find(|reg| reg.is_use() && reg.tied_to.is_some())
                && let Some(output) = inst.defs().next()
            {
                flow.connect(input.reg, output.reg);
            }
        }
        flow
    }

    fn connect(&mut self, from: Reg, to: Reg) {
        if let Reg::Virtual(to) = to {
            self.source[to] = Some(from);
        }
        if let Reg::Virtual(from) = from {
            self.destination[from] = Some(to);
        }
    }

    /// Whether `input` comes from where `output` is going, as a running total does in a loop.
    fn meets(&self, input: Reg, output: Reg) -> bool {
        fn chain(start: Reg, links: &IdVec<VReg, Option<Reg>>) -> impl Iterator<Item = Reg> {
            let chain = std::iter::successors(Some(start), |reg| links[reg.as_virtual()?]);
            chain.take(ValueFlow::REACH).map(|reg| reg.as_physical().map_or(reg, |reg| reg.with_bytes(0).into()))
        }
        // Around a loop the chain leads on into the inputs themselves, which says nothing.
        let sources = || chain(input, &self.source).take_while(|&reg| reg != output);
        let first_shared = chain(output, &self.destination).skip(1).find(|&reg| sources().any(|source| source == reg));
        let goes_to =
            |source: Reg| output.as_virtual().zip(source.as_virtual()).is_some_and(|it| self.copies.contains(&it));
        first_shared.is_some_and(|reg| reg != input) || sources().take(3).any(goes_to)
    }
}
