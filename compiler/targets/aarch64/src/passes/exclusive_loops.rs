//! Writes out the loops of exclusive loads and stores. Their new values and their status go in the scratch registers.

use passlens_codegen::mir::{BlockId, Form, Inst, MachineFunction, Opcode, Operand, PhysReg, Probability};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_codegen::{Stage, inst};
use passlens_ir::Origin;
use passlens_opt::Rule;

use crate::instructions::{Atomic, Condition, Control, Int, Order, Update};
use crate::registers::SCRATCH;

pub const STAGE: Stage = Stage::new(
    "aarch64-expand-atomics",
    "Writes out atomic loops",
    "Without LSE, an atomic update is an exclusive load and store, repeated until the store succeeds. Any other \
     access between the two may make it fail, so the loop is made only when no spill can land in it.",
    Run::Machine(run),
)
.on(Form::Allocated)
.with_rules(|| vec![EXPAND]);

const EXPAND: Rule =
    Rule::required("exclusive-loop", "an atomic update = ldxr, the operation, stxr, and again if that fails");

fn is_loop(inst: &Inst) -> bool {
    Atomic::of(inst.opcode).is_some() && inst.opcode.template.is_empty()
}

fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let mut changed = false;
    let mut position = 0;
    while let Some(&block) = func.layout.get(position) {
        if let Some(index) = func[block].insts.iter().position(is_loop) {
            cx.log.fired(&EXPAND, func[block].insts[index].origin);
            expand(func, block, index);
            changed = true;
        }
        position += 1;
    }
    Ok(changed)
}

fn expand(func: &mut MachineFunction, block: BlockId, index: usize) -> Option<()> {
    let done = func.split_block(block, index + 1);
    let pseudo = func[block].insts.pop()?;
    let again = func.split_block(block, index);
    let origin = pseudo.origin;
    func[block].insts.push(inst!(origin, Control::B, again));
    let operands = &pseudo.operands[..pseudo.opcode.operands.len()];
    let order = Order::from_code(operands.last()?.as_imm()?);
    let registers: Vec<_> = operands.iter().filter_map(Operand::phys).collect();
    let mut code = Code { insts: Vec::new(), origin, order, pseudo: &pseudo };
    let mut last = again;
    let status = if let Some(bytes) = Atomic::UpdateLoopB.bytes_of(pseudo.opcode) {
        code.update(&registers, bytes, Update::ALL[operands[3].as_imm()? as usize])?
    } else if let Some(bytes) = Atomic::CasLoopB.bytes_of(pseudo.opcode) {
        let &[old, at, expected, new] = &registers[..] else { return None };
        last = func.split_block(again, 0);
        code.load(Atomic::Ldxrb.of_bytes(bytes), &[old, at]);
        code.push(Int::Cmp32.of_bits(8 * bytes as u32), &[old, expected], &[]);
        code.leave_unless(inst!(origin, Control::Bcc, done, Condition::Ne.code()), last);
        func[again].insts = std::mem::take(&mut code.insts);
        code.store(Atomic::Stxrb.of_bytes(bytes), SCRATCH[1], &[new, at])
    } else {
        code.on_pair(&registers)?
    };
    code.leave_unless(inst!(origin, Control::Cbnz32, again, status), done);
    func[last].insts = code.insts;
    Some(())
}

struct Code<'a> {
    insts: Vec<Inst>,
    origin: Origin,
    order: Order,
    pseudo: &'a Inst,
}

impl Code<'_> {
    /// Each register gets the size of its place in the row.
    fn push(&mut self, opcode: impl Into<Opcode>, registers: &[PhysReg], numbers: &[i64]) {
        let opcode = opcode.into();
        let sizes = opcode.operands.iter().filter_map(|place| place.class);
        let registers = registers.iter().zip(sizes).map(|(reg, class)| Operand::from(reg.with_bytes(class.bytes)));
        let mut inst = Inst::new(opcode, registers.chain(numbers.iter().map(|&number| number.into())), self.origin);
        inst.memory = self.pseudo.memory.filter(|_| inst.may_load());
        self.insts.push(inst);
    }

    fn load(&mut self, opcode: impl Into<Opcode>, registers: &[PhysReg]) {
        self.push(opcode, registers, &[self.order.acquires.into()]);
    }

    /// Gives the register that is zero if the store succeeded.
    fn store(&mut self, opcode: impl Into<Opcode>, status: PhysReg, inputs: &[PhysReg]) -> PhysReg {
        self.push(opcode, &[&[status], inputs].concat(), &[self.order.releases.into()]);
        status.with_bytes(4)
    }

    /// Ends a block with a branch that is seldom taken.
    fn leave_unless(&mut self, branch: Inst, next: BlockId) {
        self.insts.push(Inst { taken: Some(Probability::from_weights(1, 15)), ..branch });
        self.insts.push(inst!(self.origin, Control::B, next));
    }

    fn update(&mut self, registers: &[PhysReg], bytes: u64, update: Update) -> Option<PhysReg> {
        let &[old, at, value] = registers else { return None };
        let [new, status] = SCRATCH;
        let sized = |op: Int| op.of_bits(8 * bytes as u32);
        self.load(Atomic::Ldxrb.of_bytes(bytes), &[old, at]);
        let mut keep_old_if = |condition: Condition| {
            let is_narrow_and_signed = bytes < 4 && matches!(update, Update::SMax | Update::SMin);
            if is_narrow_and_signed {
                self.push(if bytes == 1 { Int::Sxtb32 } else { Int::Sxth32 }, &[new, old], &[]);
            }
            self.push(sized(Int::Cmp32), &[if is_narrow_and_signed { new } else { old }, value], &[]);
            self.push(sized(Int::Csel32), &[new, old, value], &[condition.code()]);
        };
        match update {
            Update::Swap => return Some(self.store(Atomic::Stxrb.of_bytes(bytes), status, &[value, at])),
            Update::SMax => keep_old_if(Condition::Gt),
            Update::SMin => keep_old_if(Condition::Lt),
            Update::UMax => keep_old_if(Condition::Hi),
            Update::UMin => keep_old_if(Condition::Lo),
            Update::Add => self.push(sized(Int::Add32), &[new, old, value], &[]),
            Update::Sub => self.push(sized(Int::Sub32), &[new, old, value], &[]),
            Update::Or => self.push(sized(Int::Orr32), &[new, old, value], &[]),
            Update::Xor => self.push(sized(Int::Eor32), &[new, old, value], &[]),
            Update::And | Update::Nand => self.push(sized(Int::And32), &[new, old, value], &[]),
        }
        if update == Update::Nand {
            self.push(sized(Int::Mvn32), &[new, new], &[]);
        }
        Some(self.store(Atomic::Stxrb.of_bytes(bytes), status, &[new, at]))
    }

    /// A pair is known to have been read as one only when a store succeeds, so each of these stores something.
    fn on_pair(&mut self, registers: &[PhysReg]) -> Option<PhysReg> {
        let (at, status, stored) = match *registers {
            [low, high, at] => (at, SCRATCH[1], [low, high]),
            [_, _, at, low, high] => (at, SCRATCH[1], [low, high]),
            [_, _, status, at, _, _, _, _] => (at, status, SCRATCH),
            _ => return None,
        };
        self.load(Atomic::Ldxp, &[registers[0], registers[1], at]);
        if let &[low, high, _, _, expected_low, expected_high, new_low, new_high] = registers {
            let equal = Condition::Eq.code();
            self.push(Int::Cmp64, &[low, expected_low], &[]);
            self.push(Int::Ccmp64, &[high, expected_high], &[0, equal]);
            self.push(Int::Csel64, &[stored[0], new_low, low], &[equal]);
            self.push(Int::Csel64, &[stored[1], new_high, high], &[equal]);
        }
        Some(self.store(Atomic::Stxp, status, &[stored[0], stored[1], at]))
    }
}
