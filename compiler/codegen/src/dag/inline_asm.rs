//! Inline assembly: what a constraint asks for, and the instruction that an `InlineAsm` node becomes.

use super::{Node, NodeId, Selector};
use crate::mir::{AsmText, BlockId, Class, Generic, Inst, Operand, PhysReg, Reg, RegFlags, RegOperand};

/// What a target makes of one code of a constraint, such as `r` or `{ax}`.
#[derive(Clone, Copy, Debug)]
pub enum AsmPlace {
    Class(Class),
    Fixed(PhysReg),
    Memory,
    /// A number or a symbol.
    Immediate,
    /// A number that passes this test.
    Number(fn(i64) -> bool),
    /// An output that is 1 if the flags meet the condition with this number.
    Condition(i64),
}

/// One `$n` of the text. The node has an input for each that reads a value, and a result for each output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AsmOperand {
    Output {
        reg: AsmReg,
        is_early: bool,
    },
    Condition(i64),
    Input(AsmReg),
    /// An input that shares the register of this earlier operand.
    Tied(u8),
    /// The input is its address.
    Memory,
    /// An immediate, a symbol or a label.
    Known(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AsmReg {
    Class(Class),
    Fixed(PhysReg),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AsmCall {
    pub text: AsmText,
    pub operands: Vec<AsmOperand>,
    pub clobbers: Vec<PhysReg>,
    /// For a `callbr`, which ends its block: where control goes if the text does not jump.
    pub next: Option<BlockId>,
}

impl Selector<'_> {
    pub(super) fn select_inline_asm(&self, id: NodeId, node: &Node, asm: &AsmCall) -> Option<()> {
        let opcode = if asm.next.is_some() { Generic::InlineAsmBranch } else { Generic::InlineAsm };
        let mut inst = Inst::new(opcode, [asm.text.clone().into()], self.origin());
        let register = |reg: AsmReg| match reg {
            AsmReg::Class(class) => Reg::from(self.temporary(class)),
            AsmReg::Fixed(reg) => reg.into(),
        };
        let mut inputs = node.inputs().iter().copied();
        let mut fixed = Vec::new();
        // Fixed registers are filled last, so that nothing comes between them and the text.
        let mut read = |reg: AsmReg, value| {
            let reg = register(reg);
            if reg.as_physical().is_some() {
                fixed.push((reg, value))
            } else {
                self.copy(reg, value)
            }
            RegOperand::read(reg)
        };
        for operand in &asm.operands {
            inst.operands.push(match *operand {
                AsmOperand::Output { reg, is_early } => RegOperand::def(register(reg))
                    .with_flags(if is_early { RegFlags::EARLY } else { RegFlags::empty() })
                    .into(),
                AsmOperand::Condition(code) => code.into(),
                AsmOperand::Input(reg) => read(reg, inputs.next()?).into(),
                AsmOperand::Tied(output) => {
                    let &AsmOperand::Output { reg, .. } = asm.operands.get(usize::from(output))? else { return None };
                    RegOperand { tied_to: Some(output + 1), ..read(reg, inputs.next()?) }.into()
                }
                AsmOperand::Memory => self.env.lowering.select_address(self, inputs.next()?, opcode.into()).into(),
                AsmOperand::Known(ref known) => known.clone(),
            });
        }
        fixed.into_iter().for_each(|(reg, value)| self.copy(reg, value));
        let written = inst.operands[1..].to_vec();
        let clobbers =
            asm.clobbers.iter().map(|&reg| RegOperand::def(reg).with_flags(RegFlags::IMPLICIT | RegFlags::EARLY));
        self.push(clobbers.fold(inst, Inst::with));
        let outputs = asm
            .operands
            .iter()
            .zip(written)
            .filter(|(kind, _)| matches!(kind, AsmOperand::Output { .. } | AsmOperand::Condition(_)));
        for ((_, operand), result) in outputs.zip(self.results(id)) {
            match operand {
                Operand::Reg(reg) => self.copy_result(result, reg.plain()),
                code => self.env.lowering.select_asm_condition(self, code.as_imm()?, result)?,
            }
        }
        asm.next.into_iter().for_each(|next| self.push(self.env.machine.jump(next, self.origin())));
        Some(())
    }
}
