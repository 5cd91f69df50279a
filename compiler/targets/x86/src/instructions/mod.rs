//! The x86-64 instruction tables, in AT&T syntax. Intel syntax is derived from them.
//!
//! A memory operand is one `Address`. Most inputs take a register, an address or an immediate, as the hardware's do,
//! so one row covers all three forms. A register is printed under the name of its operand's class.

mod integer;
mod moves;

pub use integer::Op;
pub use moves::Move;
use passlens_codegen::mir::InstDesc;

pub fn tables() -> Vec<&'static [InstDesc]> {
    vec![Op::table(), Move::table()]
}

/// A condition on the flags, numbered as the hardware does: the lowest bit negates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    pub const NAMES: &[&str] =
        &["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];
    const ALL: [Self; 16] = {
        use Condition::*;
        [
            Overflow,
            NoOverflow,
            Below,
            AboveOrEqual,
            Equal,
            NotEqual,
            BelowOrEqual,
            Above,
            Sign,
            NoSign,
            Parity,
            NoParity,
            Less,
            GreaterOrEqual,
            LessOrEqual,
            Greater,
        ]
    };

    pub fn from_code(code: i64) -> Self {
        Self::ALL[(code & 15) as usize]
    }

    pub fn opposite(self) -> Self {
        Self::from_code(self as i64 ^ 1)
    }
}

impl From<Condition> for passlens_codegen::mir::Operand {
    fn from(condition: Condition) -> Self {
        Self::Imm(condition as i64)
    }
}
