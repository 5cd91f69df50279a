//! The instruction table, in LLVM's C-like syntax. The modifier `w` names a register's low half.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{any, asm, choice, def, imm, label, mem, pseudo, read, tied};
use passlens_codegen::mir::{InstDesc, Opcode, OperandDesc};
use passlens_ir::IntPredicate;

use crate::registers::{GPR, RESULT};
use crate::settings::V4;

/// The row leaves the upper half of its result zero.
pub const CLEARS_TOP: u32 = 1;

/// Each is next to its opposite.
pub const CONDITIONS: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Ugt, Ule, Uge, Ult, Sgt, Sle, Sge, Slt]
};
const CONDITION_NAMES: &[&str] = &["==", "!=", ">", "<=", ">=", "<", "s>", "s<=", "s>=", "s<"];

/// A 64-bit operation extends an immediate's sign.
fn source(name: &'static str) -> OperandDesc {
    read(name, &GPR).or_imm(i32::MIN.into()..=i32::MAX.into())
}

/// `%` in the template stands for the modifier that picks the registers' names.
fn sized(bits: u32, template: &str, operands: impl IntoIterator<Item = OperandDesc>) -> InstDesc {
    let (modifier, flags) = if bits == 64 { ("}", 0) } else { (":w}", CLEARS_TOP) };
    asm(template.replace("%}", modifier), operands).flagged(flags)
}

fn arithmetic(bits: u32, sign: &str) -> InstDesc {
    sized(bits, &format!("{{d%}} {sign}= {{b%}}"), [def("d", &GPR), tied("a", &GPR), source("b")])
}

fn in_place(template: &str) -> InstDesc {
    asm(template, [def("d", &GPR), tied("a", &GPR)])
}

fn atomic(bits: u32, template: &str) -> InstDesc {
    sized(bits, template, [def("d", &GPR), tied("a", &GPR), mem("m", bits as u8 / 8)]).loads().stores()
}

fn comparison() -> [OperandDesc; 3] {
    [read("a", &GPR), choice("c", CONDITION_NAMES), source("b")]
}

instructions! {
    /// A family's members go from narrow to wide.
    pub enum Op;
    /// d = a. Writing the low half of a register clears the upper one.
    Mov32(32), Mov64(64) for bits = sized(bits, "{d%} = {a%}", [def("d", &GPR), source("a")]).rematerializable();
    /// d = the low half of a. After a division or a variable shift, the verifier has forgotten that the top is zero.
    ClearTop = sized(32, "{d%} = {a%}", [def("d", &GPR), read("a", &GPR)]);
    /// d = a 64-bit number, or an address that the loader fills in. It takes two instruction slots.
    MovWide = asm("{d} = {a} ll", [def("d", &GPR), imm("a", i64::MIN..=i64::MAX).or_symbol()]).rematerializable();
    /// d = the low 8, 16 or 32 bits of a, with their sign extended.
    Sext8To32(32, "{d%} = (s8){a%}"), Sext8To64(64, "{d%} = (s8){a%}"), Sext16To32(32, "{d%} = (s16){a%}"),
    Sext16To64(64, "{d%} = (s16){a%}"), Sext32To64(64, "{d%} = (s32){a%}") for (bits, template) =
        sized(bits, template, [def("d", &GPR), read("a", &GPR)]).needs(V4);
    /// d = d + b. It is the only arithmetic that the verifier allows on every kind of pointer that can move.
    Add32(32), Add64(64) for bits = arithmetic(bits, "+").commutes("a", "b");
    /// d = d - b.
    Sub32(32), Sub64(64) for bits = arithmetic(bits, "-");
    /// d = the low bits of d times b.
    Mul32(32), Mul64(64) for bits = arithmetic(bits, "*").commutes("a", "b");
    /// d = d / b, unsigned. Dividing by zero gives zero.
    UDiv32(32), UDiv64(64) for bits = arithmetic(bits, "/");
    /// d = the remainder of d / b, unsigned. Dividing by zero leaves d.
    URem32(32), URem64(64) for bits = arithmetic(bits, "%");
    /// d = d / b, signed and rounded towards zero.
    SDiv32(32), SDiv64(64) for bits = arithmetic(bits, "s/").needs(V4);
    /// d = the remainder of the signed d / b, with the sign of d.
    SRem32(32), SRem64(64) for bits = arithmetic(bits, "s%").needs(V4);
    /// d = the bits that are set in both d and b.
    And32(32), And64(64) for bits = arithmetic(bits, "&").commutes("a", "b");
    /// d = the bits that are set in d or in b.
    Or32(32), Or64(64) for bits = arithmetic(bits, "|").commutes("a", "b");
    /// d = the bits in which d and b differ.
    Xor32(32), Xor64(64) for bits = arithmetic(bits, "^").commutes("a", "b");
    /// d = d shifted left by b.
    Shl32(32), Shl64(64) for bits = arithmetic(bits, "<<");
    /// d = d shifted right by b, with zeros coming in.
    LShr32(32), LShr64(64) for bits = arithmetic(bits, ">>");
    /// d = d shifted right by b, with copies of the sign coming in.
    AShr32(32), AShr64(64) for bits = arithmetic(bits, "s>>");
    /// d = -d.
    Neg32(32), Neg64(64) for bits = sized(bits, "{d%} = -{a%}", [def("d", &GPR), tied("a", &GPR)]);
    /// d = its low 16, 32 or 64 bits in big-endian order, which reverses their bytes. The rest is cleared.
    Be16(16), Be32(32), Be64(64) for bits = in_place(&format!("{{d}} = be{bits} {{a}}")).flagged(u32::from(bits < 64));
    /// d = its low 16, 32 or 64 bits with their bytes reversed. The rest is cleared.
    Swap16(16), Swap32(32), Swap64(64) for bits =
        in_place(&format!("{{d}} = bswap{bits} {{a}}")).needs(V4).flagged(u32::from(bits < 64));

    /// d = the pointer a, which is in address space `from`, in the space `to`. Only space 0 can be accessed.
    CastSpace = asm("{d} = addr_space_cast({a}, {to}, {from})",
        [def("d", &GPR), read("a", &GPR), imm("to", 0..=0xffff), imm("from", 0..=0xffff)]);

    /// d = the 1, 2, 4 or 8 bytes at m, extended with zeros.
    Load8(8), Load16(16), Load32(32), Load64(64) for bits =
        sized(bits, &format!("{{d%}} = *(u{bits} *)({{m}})"), [def("d", &GPR), mem("m", bits as u8 / 8)]).loads();
    /// d = the 1, 2 or 4 bytes at m, with their sign extended to 64 bits.
    LoadSigned8(8), LoadSigned16(16), LoadSigned32(32) for bits =
        asm(format!("{{d}} = *(s{bits} *)({{m}})"), [def("d", &GPR), mem("m", bits / 8)]).loads().needs(V4);
    /// Writes the low 1, 2, 4 or 8 bytes of a to m.
    Store8(8), Store16(16), Store32(32), Store64(64) for bits =
        sized(bits, &format!("*(u{bits} *)({{m}}) = {{a%}}"), [mem("m", bits as u8 / 8), source("a")]).stores();
    /// d = the bytes at m. No later access of this thread happens before it.
    Acquire8(8), Acquire16(16), Acquire32(32), Acquire64(64) for bits =
        sized(bits, &format!("{{d%}} = load_acquire((u{bits} *)({{m}}))"), [def("d", &GPR), mem("m", bits as u8 / 8)])
            .loads().side_effects().needs(V4);
    /// Writes a to m, after all earlier accesses of this thread.
    Release8(8), Release16(16), Release32(32), Release64(64) for bits =
        sized(bits, &format!("store_release((u{bits} *)({{m}}), {{a%}})"), [mem("m", bits as u8 / 8), read("a", &GPR)])
            .stores().side_effects().needs(V4);
    /// Combines a into the number at m, atomically, but in no order with other accesses.
    LockAdd32(32, "+"), LockAdd64(64, "+"), LockAnd32(32, "&"), LockAnd64(64, "&"), LockOr32(32, "|"),
    LockOr64(64, "|"), LockXor32(32, "^"), LockXor64(64, "^") for (bits, sign) =
        sized(bits, &format!("lock *(u{bits} *)({{m}}) {sign}= {{a%}}"), [mem("m", bits as u8 / 8), read("a", &GPR)])
            .loads().stores();
    /// Combines d into the number at m, atomically, and leaves the old number in d.
    FetchAdd32(32, "add"), FetchAdd64(64, "add"), FetchAnd32(32, "and"), FetchAnd64(64, "and"), FetchOr32(32, "or"),
    FetchOr64(64, "or"), FetchXor32(32, "xor"), FetchXor64(64, "xor") for (bits, name) =
        atomic(bits, &format!("{{d%}} = atomic_fetch_{name}((u{bits} *)({{m}}), {{a%}})"));
    /// Swaps d with the number at m, atomically.
    Xchg32(32, "xchg32_32"), Xchg64(64, "xchg_64") for (bits, name) =
        atomic(bits, &format!("{{d%}} = {name}({{m}}, {{a%}})"));
    /// Writes a to m if that holds r0, atomically, and leaves the old number in r0.
    CmpXchg32(32, "w0 = cmpxchg32_32({m}, w0, {a%})"), CmpXchg64(64, "r0 = cmpxchg_64({m}, r0, {a%})") for (bits, template) =
        sized(bits, template, [mem("m", bits as u8 / 8), read("a", &GPR)]).reads(&[RESULT]).writes(&[RESULT]).loads().stores();

    /// Jumps if the comparison holds. On each side the verifier narrows what it knows of a and b.
    If32(32), If64(64) for bits =
        sized(bits, "if {a%} {c} {b%} goto {to}", comparison().into_iter().chain([label("to")])).branches();
    /// Jumps.
    Goto = asm("goto {to}", [label("to")]).jumps();
    /// Calls a function, or the kernel's helper with this number. Arguments go in r1 to r5, and the result in r0.
    Call = asm("call {f}", [imm("f", 0..=i32::MAX.into()).or_symbol()]).calls();
    /// Calls the address in a register, which the kernel's verifier does not accept.
    CallIndirect = asm("callx {f}", [read("f", &GPR)]).calls();
    /// Returns r0 to the caller, or ends the program with it.
    Exit = asm("exit", []).returns();

    /// d = the address m in the stack frame.
    FrameAddress = pseudo([def("d", &GPR), mem("m", 0)]).rematerializable();
    /// d = t if the comparison holds, or else f. It becomes a branch, since BPF has no conditional move.
    Select32, Select64 = pseudo([def("d", &GPR), any("t"), any("f")].into_iter().chain(comparison()));
}

impl Op {
    /// The member `steps` further on in this one's family.
    pub fn wider(self, steps: u32) -> Opcode {
        Opcode(&Self::table()[self as usize + steps as usize])
    }

    /// In a family of a 32-bit and a 64-bit member.
    pub fn of_bits(self, bits: u32) -> Opcode {
        self.wider(u32::from(bits == 64))
    }
}
