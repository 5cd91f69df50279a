//! The x86-64 instruction tables, in AT&T syntax. Intel syntax is derived from them.
//!
//! A memory operand is one `Address`. Most inputs take a register, an address or an immediate, as the hardware's do,
//! so one row covers all three forms. A register is printed under the name of its operand's class.

mod families;
mod integer;
mod vector;
mod vex;
mod x87;

pub use families::Family;
pub use integer::Op;
use passlens_codegen::mir::InstDesc;
pub use vector::Sse;
pub use x87::Fpu;

pub fn tables() -> Vec<&'static [InstDesc]> {
    vec![Op::table(), Sse::table(), vex::table(), Fpu::table()]
}

/// The bits of `InstDesc::target_flags`.
pub mod flags {
    /// The mnemonic ends in a size suffix, which Intel syntax leaves out.
    pub const SUFFIXED: u32 = 1;
    /// Keeps the upper lanes of its destination, and so waits for whatever wrote them.
    pub const MERGES: u32 = 1 << 1;
    /// There is no form for ymm registers.
    pub const NEVER_WIDE: u32 = 1 << 3;
    /// In the ymm form, the input is still an xmm register.
    pub const WIDENS: u32 = 1 << 4;
    /// In the ymm form, the output is still an xmm register.
    pub const NARROWS: u32 = 1 << 5;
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
