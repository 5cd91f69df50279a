//! Loads and stores of one register.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, mem, read};
use passlens_codegen::mir::{Class, InstDesc, PhysReg};

use super::or_zero;
use crate::registers::{B, D, H, Q, S, W, X, is_general};

/// How an address's index is extended. It stands in `Address::segment`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    None,
    Unsigned,
    Signed,
}

/// `{at:u}` is the `u` of `ldur`, which takes the offsets that `ldr` cannot.
fn load(suffix: &str, class: Class, bytes: u8) -> InstDesc {
    asm(format!("ld{{at:u}}r{suffix} {{d}}, {{at}}"), [def("d", class), mem("at", bytes)]).loads().latency(4)
}

fn store(suffix: &str, class: Class, bytes: u8) -> InstDesc {
    let value = if is_general(class.registers().next().expect("a class has registers")) { or_zero } else { read };
    asm(format!("st{{at:u}}r{suffix} {{a}}, {{at}}"), [value("a", class), mem("at", bytes)]).stores()
}

instructions! {
    pub enum Mem;
    /// Loads d, extended with zeros.
    Ldrb("b", &W, 1), Ldrh("h", &W, 2), LdrW("", &W, 4), LdrX("", &X, 8) for (suffix, class, bytes) =
        load(suffix, class, bytes);
    /// Loads d, extended with its sign.
    Ldrsb32("sb", &W, 1), Ldrsb64("sb", &X, 1), Ldrsh32("sh", &W, 2), Ldrsh64("sh", &X, 2), Ldrsw("sw", &X, 4)
        for (suffix, class, bytes) = load(suffix, class, bytes);
    /// Loads the low bytes of a vector register, and clears the rest.
    LdrB(&B), LdrH(&H), LdrS(&S), LdrD(&D), LdrQ(&Q) for class = load("", class, class.bytes);
    /// Stores the low bytes of a.
    Strb("b", &W, 1), Strh("h", &W, 2), StrW("", &W, 4), StrX("", &X, 8) for (suffix, class, bytes) =
        store(suffix, class, bytes);
    /// Stores the low bytes of a vector register.
    StrB(&B), StrH(&H), StrS(&S), StrD(&D), StrQ(&Q) for class = store("", class, class.bytes);
}

impl Mem {
    /// The load and the store of 1 to 16 bytes, for general or for vector registers.
    pub fn transfers(bytes: u8, is_general: bool) -> [Self; 2] {
        use Mem::*;
        let size = bytes.ilog2() as usize;
        match is_general {
            true => [[Ldrb, Strb], [Ldrh, Strh], [LdrW, StrW], [LdrX, StrX]][size],
            false => [[LdrB, StrB], [LdrH, StrH], [LdrS, StrS], [LdrD, StrD], [LdrQ, StrQ]][size],
        }
    }

    pub fn transfers_of(reg: PhysReg) -> [Self; 2] {
        Self::transfers(reg.bytes, is_general(reg))
    }
}
