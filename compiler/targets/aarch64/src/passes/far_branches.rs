//! How far AArch64's branches reach, and how large its instructions are.

use passlens_codegen::mir::passes::branch_relaxation::{self, Branches};
use passlens_codegen::mir::{Generic, Inst, MachineFunction, Operand, Piece, Properties};
use passlens_codegen::pipeline::{Context, Outcome};

use crate::instructions::Control;

const BIT_TEST_REACH: u64 = (32 << 10) - 4;
const CONDITIONAL_REACH: u64 = (1 << 20) - 4;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    Ok(branch_relaxation::run(func, cx.machine(), &Distances))
}

pub(super) struct Distances;

impl Branches for Distances {
    fn size(&self, _: &MachineFunction, inst: &Inst) -> u64 {
        let breaks = |piece: &Piece| if let Piece::Text(text) = piece { text.matches('\n').count() } else { 0 };
        match inst.operands.first() {
            _ if inst.is(Generic::FallThrough) => 4,
            _ if inst.has(Properties::META) => 0,
            _ if self.reach(inst).is_some() => 8,
            Some(Operand::Text(asm)) => asm.text.split(['\n', ';']).map(statement_size).sum(),
            _ => 4 + 4 * inst.opcode.template.iter().map(breaks).sum::<usize>() as u64,
        }
    }

    fn reach(&self, branch: &Inst) -> Option<u64> {
        use Control::*;
        match Control::of(branch.opcode)? {
            Tbz32 | Tbz64 | Tbnz32 | Tbnz64 => Some(BIT_TEST_REACH),
            Bcc | Cbz32 | Cbz64 | Cbnz32 | Cbnz64 => Some(CONDITIONAL_REACH),
            _ => None,
        }
    }
}

/// The most bytes that a statement of inline assembly can take. If only the assembler can tell, no branch gets past it.
fn statement_size(statement: &str) -> u64 {
    let statement = statement.split("//").next().unwrap_or_default();
    let is_directive = |word: &&str| word.starts_with('.') && !word.starts_with(".L");
    let Some(directive) = statement.split([' ', '\t', ':']).find(is_directive) else {
        return if statement.trim().is_empty() { 0 } else { 4 };
    };
    let arguments = statement.split_once(directive).map_or("", |(_, arguments)| arguments);
    let amount = arguments.split(',').next().and_then(|amount| amount.trim().parse::<u32>().ok());
    match (directive, amount) {
        (".space" | ".skip" | ".zero" | ".balign", Some(bytes)) => bytes.into(),
        (".align" | ".p2align", Some(log2)) => 1 << log2.min(32),
        (".space" | ".skip" | ".zero" | ".balign" | ".align" | ".p2align", None) => CONDITIONAL_REACH,
        (".rept" | ".irp" | ".irpc" | ".fill" | ".org" | ".macro" | ".include" | ".incbin", _) => CONDITIONAL_REACH,
        // Data takes at most eight bytes for a digit and its comma.
        _ => 4 * statement.len() as u64,
    }
}
