//! A machine with few registers that overlap in every way, and an interpreter for its code in any form.

use std::fmt::Write;

use passlens_codegen::dag::Lowering;
use passlens_codegen::emit::Printer;
use passlens_codegen::mir::table::{asm, def, imm, label, read, tied};
use passlens_codegen::mir::*;
use passlens_codegen::pipeline::{Context, Purpose};
use passlens_codegen::{Machine, Target, inst, instructions};
use passlens_ir::{Diagnostic, HashMap, Origin};
use passlens_opt::CostModel;
use passlens_x86::X86;

pub static SINGLE: RegClass = RegClass::over("single", 0..16, 4);
pub static LOW: RegClass = RegClass::over("low", 0..5, 4);
pub static PAIR: RegClass = RegClass::over("pair", 0..16, 8).tuples(2, 2);
pub static TRIPLE: RegClass = RegClass::over("triple", 0..16, 12).tuples(3, 1);
pub static QUAD: RegClass = RegClass::over("quad", 0..16, 16).tuples(4, 4);
pub static CALL: RegMask = RegMask::new("call", UnitSet::EMPTY.and_range(0..10));

static REGISTERS: RegisterFile = RegisterFile {
    unit_count: 16,
    classes: &[&SINGLE, &LOW, &PAIR, &TRIPLE, &QUAD],
    special: &[],
    masks: &[&CALL],
    write_name: |reg, out| write!(out, "r{}_{}", reg.unit, reg.width).expect("a string"),
};

instructions! {
    pub enum Toy;
    /// d = n.
    Constant = asm("", [def("d", &SINGLE), imm("n", 0..=999)]).rematerializable();
    /// d = a hash of a and b.
    Mix(&SINGLE), MixLow(&LOW), MixPair(&PAIR), MixTriple(&TRIPLE) for class =
        asm("", [def("d", class), read("a", class), read("b", &SINGLE).or_mem(4)]);
    /// d = a hash of a and b, in the register of a.
    Update(&SINGLE), UpdatePair(&PAIR), UpdateQuad(&QUAD) for class = asm("", [def("d", class), tied("a", class), read("b", &SINGLE)]);
    /// d = a hash of a and b, but d is overwritten first.
    Early = asm("", [def("d", &PAIR).early(), read("a", &PAIR), read("b", &SINGLE)]);
    /// Records its operands.
    Output = asm("", []).side_effects();
    /// Records its operands, and sometimes unwinds.
    Call = asm("", []).calls();
    /// Sometimes jumps.
    Branch = asm("", [label("to"), read("a", &SINGLE)]).branches();
    /// Jumps.
    Jump = asm("", [label("to")]).jumps();
    /// Ends the run.
    Return = asm("", []).returns();
}

/// Only the stages that leave copies and spills abstract are run, so the rest is borrowed or never asked for.
pub struct ToyMachine(pub X86);

impl Target for ToyMachine {
    fn triple(&self) -> &str {
        "toy"
    }

    fn cpu(&self) -> &str {
        "toy"
    }

    fn data_layout(&self) -> &'static str {
        self.0.data_layout()
    }

    fn cost_model(&self) -> &dyn CostModel {
        self.0.cost_model()
    }

    fn lowering(&self) -> &dyn Lowering {
        self.0.lowering()
    }

    fn machine(&self) -> &dyn Machine {
        self
    }

    fn printer(&self) -> &dyn Printer {
        self.0.printer()
    }

    fn omits(&self, purpose: Purpose) -> bool {
        purpose == Purpose::Emission
    }
}

impl Machine for ToyMachine {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn instruction_tables(&self) -> Vec<&'static [InstDesc]> {
        vec![Toy::table()]
    }

    fn reserved_units(&self, _: &MachineFunction) -> UnitSet {
        UnitSet::EMPTY
    }

    fn callee_saved(&self, _: &MachineFunction, _: &Context) -> &'static [PhysReg] {
        const SAVED: &[PhysReg] = &[PAIR.at(10), QUAD.at(12)];
        SAVED
    }

    fn stack_align(&self) -> u64 {
        16
    }

    fn jump(&self, to: BlockId, origin: Origin) -> Inst {
        inst!(origin, Toy::Jump, to)
    }

    fn invert_branch(&self, _: &mut Inst) -> bool {
        false
    }

    fn copy(&self, to: PhysReg, from: PhysReg, origin: Origin, out: &mut Vec<Inst>) {
        out.push(Inst::copy(to, from, origin));
    }

    fn spill(&self, reg: PhysReg, slot: SlotId, origin: Origin, out: &mut Vec<Inst>) {
        out.push(inst!(origin, Generic::Spill, reg, slot));
    }

    fn reload(&self, reg: PhysReg, slot: SlotId, origin: Origin, out: &mut Vec<Inst>) {
        out.push(inst!(origin, Generic::Reload, reg, slot));
    }

    fn lower_frame(&self, _: &mut MachineFunction, _: &mut Context) -> Result<(), Diagnostic> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Lane(VReg, u8),
    Unit(Unit),
    Slot(SlotId, u8),
}

const GARBAGE: u32 = 0xdead_beef;
const MOST_OUTPUTS: usize = 300;

fn hash(seed: u32, words: &[u32]) -> u32 {
    words.iter().fold(seed, |hash, word| (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13))
}

struct Interpreter<'a> {
    func: &'a MachineFunction,
    cells: HashMap<Cell, u32>,
    outputs: Vec<u32>,
}

/// What the function records, up to a limit.
pub fn run(func: &MachineFunction) -> Vec<u32> {
    let mut this = Interpreter { func, cells: HashMap::default(), outputs: Vec::new() };
    let mut block = func.entry();
    while this.outputs.len() < MOST_OUTPUTS
        && let Some(next) = func[block].insts.iter().find_map(|inst| this.step(inst)).flatten()
    {
        let inputs =
            func[next].phis().filter_map(|phi| Some((phi, phi.incoming().find(|&(_, from)| from == block)?.0)));
        let values: Vec<_> = inputs.map(|(phi, reg)| (phi, this.read(&reg.into(), 0))).collect();
        values.into_iter().for_each(|(phi, value)| this.write(&phi.operands[0], &value));
        block = next;
    }
    this.outputs.truncate(MOST_OUTPUTS);
    this.outputs
}

impl Interpreter<'_> {
    /// `width` is that of an access to a slot.
    fn place(&self, operand: &Operand, width: usize) -> Vec<Cell> {
        match (operand.as_reg().map(|reg| (reg.reg, reg.sub)), operand.slot()) {
            (Some((Reg::Virtual(vreg), sub)), _) => {
                sub.lanes(self.func.vregs[vreg]).map(|lane| Cell::Lane(vreg, lane)).collect()
            }
            (Some((Reg::Physical(reg), _)), _) => reg.units().map(Cell::Unit).collect(),
            (_, Some(slot)) => (0..width as u8).map(|lane| Cell::Slot(slot, lane)).collect(),
            _ => Vec::new(),
        }
    }

    fn read(&self, operand: &Operand, width: usize) -> Vec<u32> {
        let stored =
            self.place(operand, width).into_iter().map(|cell| self.cells.get(&cell).copied().unwrap_or(GARBAGE));
        stored.chain(operand.as_imm().map(|number| number as u32)).collect()
    }

    fn write(&mut self, operand: &Operand, words: &[u32]) {
        self.cells.extend(self.place(operand, words.len()).into_iter().zip(words.iter().copied()));
    }

    /// `Some` if control leaves the block, with where it goes.
    fn step(&mut self, inst: &Inst) -> Option<Option<BlockId>> {
        let (operands, is_output) =
            (&inst.operands, |operand: &&Operand| operand.as_reg().is_some_and(RegOperand::is_def));
        match Generic::of(inst.opcode) {
            Some(Generic::Phi | Generic::LandingPad) => return None,
            Some(Generic::Spill) => self.write(&operands[1], &self.read(&operands[0], 0)),
            Some(Generic::Copy | Generic::Reload) => {
                self.write(&operands[0], &self.read(&operands[1], self.place(&operands[0], 0).len()))
            }
            Some(Generic::RegSequence) => {
                self.write(
                    &operands[0],
                    &operands[1..].iter().step_by(2).flat_map(|part| self.read(part, 0)).collect::<Vec<_>>(),
                );
            }
            _ => {
                if inst.is(Toy::Early) {
                    self.write(&operands[0], &[GARBAGE; 2]);
                }
                let inputs: Vec<u32> = operands
                    .iter()
                    .filter(|operand| !is_output(operand))
                    .flat_map(|input| self.read(input, 1))
                    .collect();
                let digest = hash(inst.opcode.index as u32, &inputs);
                self.outputs.extend((inst.is(Toy::Output) || inst.is_call()).then_some(digest));
                inst.clobber_mask()
                    .iter()
                    .flat_map(|mask| mask.clobbered.iter())
                    .for_each(|unit| _ = self.cells.remove(&Cell::Unit(unit)));
                let is_taken = inst.has(Properties::BARRIER) || hash(self.outputs.len() as u32, &inputs) & 64 == 0;
                if inst.is_return() || (is_taken && inst.blocks().next().is_some()) {
                    return Some(inst.blocks().next());
                }
                operands
                    .iter()
                    .filter(is_output)
                    .for_each(|output| self.write(output, &[0, 1, 2, 3].map(|lane| hash(lane, &[digest]))));
            }
        }
        None
    }
}
