//! The loads and stores that also move their pointer. Each row is made from that of the plain access: the pointer
//! becomes a result and a tied input, and the step `n` comes last.

use std::sync::LazyLock;

use passlens_codegen::mir::passes::pointer_steps::Indexing;
use passlens_codegen::mir::table::{def, imm, tied};
use passlens_codegen::mir::{Inst, InstDesc, Opcode, Operand, OperandDesc, PhysReg, Piece, Properties};

use super::{Arrangement, List, Mem, Pair, SimdMove};
use crate::registers::X;

static FORMS: LazyLock<Vec<(Opcode, Indexing)>> = LazyLock::new(|| {
    let with_offsets = Mem::table().iter().chain(Pair::table());
    let vectors = SimdMove::table().iter().chain(List::table());
    let accesses = |row: &&InstDesc| row.has(Properties::LOADS | Properties::STORES) && pointer_position(row).is_some();
    let after = with_offsets.clone().chain(vectors).filter(accesses).map(|row| (Opcode(row), Indexing::Post));
    after.chain(with_offsets.filter(accesses).map(|row| (Opcode(row), Indexing::Pre))).collect()
});

pub fn table() -> &'static [InstDesc] {
    static TABLE: LazyLock<Vec<InstDesc>> = LazyLock::new(|| {
        let row = |(index, &(plain, indexing)): (usize, _)| InstDesc { index, ..stepping_row(plain, indexing) };
        FORMS.iter().enumerate().map(row).collect()
    });
    &TABLE
}

/// Which operand is the address, or the register that holds it.
pub fn pointer_position(row: &InstDesc) -> Option<usize> {
    row.operands.iter().position(|operand| matches!(operand.name, "at" | "p"))
}

/// The new pointer follows the results that are tied already.
fn result_position(plain: &InstDesc) -> usize {
    plain.operands.iter().filter(|operand| operand.is_tied).count()
}

fn step_operand(plain: Opcode, address: &OperandDesc) -> OperandDesc {
    match address.memory_bytes {
        Some(bytes) if Pair::of(plain).is_some() => {
            let unit = i64::from(bytes / 2);
            imm("n", -64 * unit..=63 * unit).step(bytes / 2)
        }
        Some(_) => imm("n", -256..=255),
        None => imm("n", 1..=64),
    }
}

fn stepping_row(plain: Opcode, indexing: Indexing) -> InstDesc {
    let (result, pointer) = (result_position(&plain), pointer_position(&plain).expect("an access has a pointer"));
    let has_brackets = plain.operands[pointer].memory_bytes.is_none();
    let mut operands = plain.operands.clone();
    operands.push(step_operand(plain, &operands[pointer]));
    operands[pointer] = tied("p", &X);
    operands.insert(result, def("next", &X));

    let operand = |index| Piece::Operand { index, modifier: String::new() };
    let text = |text: &str| Piece::Text(text.into());
    let mut template = Vec::new();
    for piece in &plain.template {
        match piece {
            Piece::Operand { modifier, .. } if modifier == "u" => {}
            &Piece::Operand { index, .. } if index == pointer && !has_brackets => {
                template.extend([text("["), operand(pointer + 1)]);
                template.extend((indexing == Indexing::Post).then(|| text("]")));
            }
            Piece::Operand { index, modifier } => template
                .push(Piece::Operand { index: index + usize::from(*index >= result), modifier: modifier.clone() }),
            Piece::Text(_) => template.push(piece.clone()),
        }
    }
    template.extend([text(", "), operand(operands.len() - 1)]);
    template.extend((indexing == Indexing::Pre).then(|| text("]!")));

    let (suffix, remark) = match indexing {
        Indexing::Pre => ("Pre", "The address is p + n, which p then keeps."),
        Indexing::Post => ("Post", "The address is p, which then moves on by n."),
    };
    let name = format!("{}{suffix}", plain.name).leak();
    let explanation = format!("{} {remark}", plain.explanation).leak();
    InstDesc { name, explanation, template, operands, ..plain.0.clone() }
}

/// The bytes that an access to lanes or to a list of registers covers, which is the only step that it can take.
fn bytes_of_lanes(access: &Inst) -> Option<i64> {
    let Arrangement { lanes, bits } = Arrangement::of(access)?;
    let is_replicating = matches!(List::of(access.opcode), Some(List::Ld2r | List::Ld3r | List::Ld4r));
    let has_lane = access.opcode.operands.iter().any(|operand| operand.name == "i");
    let lanes = if is_replicating || has_lane || access.is(SimdMove::VLd1r) { 1 } else { lanes };
    Some(i64::from(access.opcode.operands[0].class?.width) * i64::from(lanes * bits / 8))
}

/// The form of `access` that adds `step` to its base, `pointer`.
pub fn stepping(access: &Inst, pointer: PhysReg, step: i64, indexing: Indexing) -> Option<Inst> {
    let row = &table()[FORMS.iter().position(|&form| form == (access.opcode, indexing))?];
    if !row.operands.last()?.accepts_imm(step) || bytes_of_lanes(access).is_some_and(|bytes| bytes != step) {
        return None;
    }
    let mut operands = access.operands.clone();
    operands[pointer_position(&access.opcode)?] = pointer.into();
    operands.insert(result_position(&access.opcode), pointer.into());
    operands.insert(row.operands.len() - 1, Operand::Imm(step));
    Some(Inst { memory: access.memory, ..Inst::new(Opcode(row), operands, access.origin) })
}
