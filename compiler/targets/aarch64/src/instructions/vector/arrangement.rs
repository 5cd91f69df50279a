//! How a vector instruction cuts its registers into lanes, and how that is written.

use passlens_codegen::dag::Vt;
use passlens_codegen::emit::{Writer, Written};
use passlens_codegen::mir::table::choice;
use passlens_codegen::mir::{Inst, Operand, OperandDesc, Piece, Role};

use crate::registers::number_of;

/// That of an instruction's result, unless the result is a scalar made from a vector. One lane is the scalar form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrangement {
    pub lanes: u32,
    pub bits: u32,
}

const NAMES: &[&str] = &["8b", "16b", "4h", "8h", "2s", "4s", "1d", "2d", "1b", "1h", "1s", "1q"];
#[rustfmt::skip]
const SHAPES: [(u32, u32); 12] =
    [(8, 8), (16, 8), (4, 16), (8, 16), (2, 32), (4, 32), (1, 64), (2, 64), (1, 8), (1, 16), (1, 32), (1, 128)];

impl Arrangement {
    /// The operand that stands for the lanes of a `ty`.
    pub fn code(ty: Vt) -> Option<i64> {
        SHAPES.iter().position(|&shape| shape == (ty.lanes(), ty.bits())).map(|code| code as i64)
    }

    pub fn of(inst: &Inst) -> Option<Self> {
        let &(lanes, bits) = SHAPES.get(inst.immediate(Role::LaneType)? as usize)?;
        Some(Self { lanes, bits })
    }

    /// The operand `lanes`, which may be any of the arrangements that `allowed` names.
    pub fn operand(allowed: &str) -> OperandDesc {
        let is_allowed = |name: &str| allowed.split(' ').any(|it| it == name);
        let excluded = (0..).zip(NAMES).map(|(code, name)| u16::from(!is_allowed(name)) << code).sum();
        OperandDesc { excluded, ..choice("lanes", NAMES).serving_as(Role::LaneType) }
    }

    /// Writes `inst` by its template, in which a register may have one of these modifiers. For `4s` they give:
    ///
    /// | `same` | `wider` | `narrower` | `halves` | `bytes` | `lane` | `halflane` | `scalar` | `widescalar` | `general` |
    /// |---|---|---|---|---|---|---|---|---|---|
    /// | `v0.4s` | `v0.2d` | `v0.4h` | `v0.8h` | `v0.16b` | `v0.s` | `v0.h` | `s0` | `d0` | `w0` |
    ///
    /// `list`, `lanelist` and `bytelist` name each register of a list, as `v0.4s`, `v0.s` and `v0.16b`.
    pub fn write(self, out: &mut Writer, inst: &Inst) -> Written {
        out.push("\t");
        for piece in &inst.opcode.template {
            match piece {
                Piece::Text(text) => out.push(text),
                Piece::Operand { index, modifier } => {
                    match inst.operands.get(*index).and_then(|operand| self.spell(operand, modifier)) {
                        Some(text) => out.push(&text),
                        None => out.template_operand(inst, *index, modifier)?,
                    }
                }
            }
        }
        out.push("\n");
        Ok(())
    }

    fn spell(self, operand: &Operand, modifier: &str) -> Option<String> {
        let Self { lanes, bits } = self;
        let letter = |bits: u32| ['b', 'h', 's', 'd', 'q'][(bits / 8).clamp(1, 16).ilog2() as usize];
        let general = if bits == 64 { 'x' } else { 'w' };
        let reg = match (operand, modifier) {
            (Operand::Reg(reg), _) => number_of(reg.phys()?),
            (Operand::Imm(0), "general") => return Some(format!("{general}zr")),
            (Operand::Imm(0), "lsl") => return Some(String::new()),
            (Operand::Imm(amount), "lsl") => return Some(format!(", lsl #{amount}")),
            (Operand::Imm(_), "letter") => return Some(letter(bits).into()),
            (Operand::Imm(_), "halfwidth") => return Some(format!("#{}", bits / 2)),
            (&Operand::Imm(bits), "double") => return Some(format!("#{:.8}", f64::from_bits(bits as u64))),
            _ => return None,
        };
        let whole = |lanes: u32, bits: u32| match lanes {
            1 => format!("{}{reg}", letter(bits)),
            _ => format!("v{reg}.{lanes}{}", letter(bits)),
        };
        let count = operand.as_reg()?.phys()?.width.into();
        let list =
            |suffix: &str| (reg..).take(count).map(|it| format!("v{it}.{suffix}")).collect::<Vec<_>>().join(", ");
        Some(match modifier {
            "list" => list(&format!("{lanes}{}", letter(bits))),
            "lanelist" => list(&letter(bits).to_string()),
            "bytelist" => list("16b"),
            "same" => whole(lanes, bits),
            "wider" => whole(lanes.min(64 / bits), 2 * bits),
            "narrower" => whole(lanes, bits / 2),
            "halves" => whole(2 * lanes, bits / 2),
            "bytes" => whole((lanes * bits / 8).max(8), 8),
            "lane" => format!("v{reg}.{}", letter(bits)),
            "halflane" => format!("v{reg}.{}", letter(bits / 2)),
            "scalar" => whole(1, bits),
            "widescalar" => whole(1, 2 * bits),
            "general" => format!("{general}{reg}"),
            _ => return None,
        })
    }
}
