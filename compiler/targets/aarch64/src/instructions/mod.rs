//! The instruction tables. An integer instruction has an opcode for each width, the 64-bit one right after the 32-bit
//! one. A vector instruction has one opcode, and its arrangement as an operand.

mod atomic;
mod control;
mod copies;
mod crypto;
mod float;
mod float_flags;
mod forms;
mod frame;
mod integer;
mod lists;
mod memory;
mod neon;
mod pairs;
pub mod stepping;
mod symbols;
pub mod system;
pub mod vector;

pub use passlens_codegen::mir::nzcv::Condition;
use passlens_codegen::mir::table::read;
use passlens_codegen::mir::{Class, InstDesc, OperandDesc};

pub use self::atomic::{Atomic, CASP_REGISTERS, Order, Update};
pub use self::control::Control;
pub use self::copies::Move;
pub use self::crypto::Crypto;
pub use self::float::{Float, float_of_code};
pub use self::float_flags::FloatFlags;
pub use self::forms::Form;
pub use self::frame::Frame;
pub use self::integer::Int;
pub use self::lists::List;
pub use self::memory::{Extension, Mem};
pub use self::neon::Neon;
pub use self::pairs::Pair;
pub use self::symbols::Link;
pub use self::system::System;
pub use self::vector::{Arrangement, Simd, SimdFloat, SimdMove, SimdResize, features_of_lanes};

pub fn tables() -> Vec<&'static [InstDesc]> {
    vec![
        Int::table(),
        FloatFlags::table(),
        Mem::table(),
        Pair::table(),
        Control::table(),
        Frame::table(),
        Move::table(),
        Link::table(),
        Float::table(),
        Atomic::table(),
        System::table(),
        Simd::table(),
        SimdResize::table(),
        SimdFloat::table(),
        SimdMove::table(),
        Neon::table(),
        Crypto::table(),
        List::table(),
        stepping::table(),
    ]
}

/// A general register, or the number 0, which is printed as the zero register.
pub fn or_zero(name: &'static str, class: Class) -> OperandDesc {
    read(name, class).or_imm(0..=0)
}
