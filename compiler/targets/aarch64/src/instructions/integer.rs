//! Integer instructions.

use passlens_codegen::instructions;
use passlens_codegen::mir::Opcode;
use passlens_codegen::mir::table::{asm, def, imm, mem, read, tied};

use super::forms::Form::*;
use super::forms::*;
use super::{Condition, or_zero};
use crate::registers::{FLAGS, W, X};

instructions! {
    pub enum Int;
    /// d = a.
    Mov32(&W), Mov64(&X) for class = unary("mov", class);
    /// d = n, which is 16 bits at some place, the complement of that, or a repeating pattern.
    MovImm32(&W), MovImm64(&X) for class =
        plain("mov", [def("d", class), imm("n", i64::MIN..=i64::MAX)]).rematerializable();
    /// d = a with n in place of 16 of its bits.
    Movk32(&W), Movk64(&X) for class = asm(
        "movk {d}, {n}, lsl {shift}",
        [def("d", class), tied("a", class), imm("n", 0..=0xffff), imm("shift", 0..=48).step(16)],
    );
    /// d = the address of a place in the stack frame.
    FrameAddress = asm("add {d}, {at:sum}", [def("d", &X), mem("at", 0)]).rematerializable();

    /// d = a + b.
    Add32(&W), Add64(&X) for class = operation("add", class, Register).commutes("a", "b");
    /// d = a + b, with b shifted by n first.
    AddShifted32(&W), AddShifted64(&X) for class = operation("add", class, Shifted);
    /// d = a + n, for 12 bits that may be shifted up by 12. Either register may be the stack pointer.
    AddImm32(&W), AddImm64(&X) for class = operation("add", class, Immediate);
    /// d = a + b, with the low part of b extended and shifted left by n first.
    AddExtended32(&W), AddExtended64(&X) for class = operation("add", class, Extended);
    /// d = a - b.
    Sub32(&W), Sub64(&X) for class = operation("sub", class, Register);
    /// d = a - b, with b shifted by n first.
    SubShifted32(&W), SubShifted64(&X) for class = operation("sub", class, Shifted);
    /// d = a - n, for 12 bits that may be shifted up by 12. Either register may be the stack pointer.
    SubImm32(&W), SubImm64(&X) for class = operation("sub", class, Immediate);
    /// d = a - b, with the low part of b extended and shifted left by n first.
    SubExtended32(&W), SubExtended64(&X) for class = operation("sub", class, Extended);
    /// Sets d and the flags from a + b.
    Adds32(&W), Adds64(&X) for class = setting_flags("adds", class, Register);
    /// Sets d and the flags from a + b, with b shifted by n first.
    AddsShifted32(&W), AddsShifted64(&X) for class = setting_flags("adds", class, Shifted);
    /// Sets d and the flags from a + n, for 12 bits that may be shifted up by 12.
    AddsImm32(&W), AddsImm64(&X) for class = setting_flags("adds", class, Immediate);
    /// Sets d and the flags from a + b, with the low part of b extended and shifted left by n first.
    AddsExtended32(&W), AddsExtended64(&X) for class = setting_flags("adds", class, Extended);
    /// Sets d and the flags from a - b.
    Subs32(&W), Subs64(&X) for class = setting_flags("subs", class, Register);
    /// Sets d and the flags from a - b, with b shifted by n first.
    SubsShifted32(&W), SubsShifted64(&X) for class = setting_flags("subs", class, Shifted);
    /// Sets d and the flags from a - n, for 12 bits that may be shifted up by 12.
    SubsImm32(&W), SubsImm64(&X) for class = setting_flags("subs", class, Immediate);
    /// Sets d and the flags from a - b, with the low part of b extended and shifted left by n first.
    SubsExtended32(&W), SubsExtended64(&X) for class = setting_flags("subs", class, Extended);
    /// Sets the flags as a + b would.
    Cmn32(&W), Cmn64(&X) for class = comparison("cmn", class, Register);
    /// Sets the flags as a + b would, with b shifted by n first.
    CmnShifted32(&W), CmnShifted64(&X) for class = comparison("cmn", class, Shifted);
    /// Sets the flags as a + n would, for 12 bits that may be shifted up by 12.
    CmnImm32(&W), CmnImm64(&X) for class = comparison("cmn", class, Immediate);
    /// Sets the flags as a + b would, with the low part of b extended and shifted left by n first.
    CmnExtended32(&W), CmnExtended64(&X) for class = comparison("cmn", class, Extended);
    /// Sets the flags as a - b would.
    Cmp32(&W), Cmp64(&X) for class = comparison("cmp", class, Register);
    /// Sets the flags as a - b would, with b shifted by n first.
    CmpShifted32(&W), CmpShifted64(&X) for class = comparison("cmp", class, Shifted);
    /// Sets the flags as a - n would, for 12 bits that may be shifted up by 12.
    CmpImm32(&W), CmpImm64(&X) for class = comparison("cmp", class, Immediate);
    /// Sets the flags as a - b would, with the low part of b extended and shifted left by n first.
    CmpExtended32(&W), CmpExtended64(&X) for class = comparison("cmp", class, Extended);
    /// d = -b.
    Neg32(&W), Neg64(&X) for class = negation("neg", class, Register);
    /// d = -b, with b shifted by n first.
    NegShifted32(&W), NegShifted64(&X) for class = negation("neg", class, Shifted);
    /// d = a + b + the carry.
    Adc32(&W), Adc64(&X) for class = with_carry("adc", class);
    /// Sets d and the flags from a + b + the carry.
    Adcs32(&W), Adcs64(&X) for class = with_carry("adcs", class).writes(&[FLAGS]);
    /// d = a - b, less 1 if the carry is clear.
    Sbc32(&W), Sbc64(&X) for class = with_carry("sbc", class);
    /// Sets d and the flags from a - b, less 1 if the carry is clear.
    Sbcs32(&W), Sbcs64(&X) for class = with_carry("sbcs", class).writes(&[FLAGS]);
    /// Sets the flags as a - b would, less 1 if the carry is clear.
    CmpWithCarry = asm("sbcs xzr, {a}, {b}", [or_zero("a", &X), or_zero("b", &X)]).reads(&[FLAGS]).writes(&[FLAGS]);

    /// d = a & b.
    And32(&W), And64(&X) for class = operation("and", class, Register).commutes("a", "b");
    /// d = a & b, with b shifted by n first.
    AndShifted32(&W), AndShifted64(&X) for class = operation("and", class, Shifted);
    /// d = a & n, for a repeating pattern n.
    AndImm32(&W), AndImm64(&X) for class = operation("and", class, Immediate);
    /// d = a | b.
    Orr32(&W), Orr64(&X) for class = operation("orr", class, Register).commutes("a", "b");
    /// d = a | b, with b shifted by n first.
    OrrShifted32(&W), OrrShifted64(&X) for class = operation("orr", class, Shifted);
    /// d = a | n, for a repeating pattern n.
    OrrImm32(&W), OrrImm64(&X) for class = operation("orr", class, Immediate);
    /// d = a ^ b.
    Eor32(&W), Eor64(&X) for class = operation("eor", class, Register).commutes("a", "b");
    /// d = a ^ b, with b shifted by n first.
    EorShifted32(&W), EorShifted64(&X) for class = operation("eor", class, Shifted);
    /// d = a ^ n, for a repeating pattern n.
    EorImm32(&W), EorImm64(&X) for class = operation("eor", class, Immediate);
    /// Sets d and the flags from a & b.
    Ands32(&W), Ands64(&X) for class = setting_flags("ands", class, Register);
    /// Sets d and the flags from a & b, with b shifted by n first.
    AndsShifted32(&W), AndsShifted64(&X) for class = setting_flags("ands", class, Shifted);
    /// Sets d and the flags from a & n, for a repeating pattern n.
    AndsImm32(&W), AndsImm64(&X) for class = setting_flags("ands", class, Immediate);
    /// Sets the flags as a & b would.
    Tst32(&W), Tst64(&X) for class = comparison("tst", class, Register);
    /// Sets the flags as a & b would, with b shifted by n first.
    TstShifted32(&W), TstShifted64(&X) for class = comparison("tst", class, Shifted);
    /// Sets the flags as a & n would, for a repeating pattern n.
    TstImm32(&W), TstImm64(&X) for class = comparison("tst", class, Immediate);
    /// d = a & ~b.
    Bic32(&W), Bic64(&X) for class = operation("bic", class, Register);
    /// d = a & ~b, with b shifted by n first.
    BicShifted32(&W), BicShifted64(&X) for class = operation("bic", class, Shifted);
    /// Sets d and the flags from a & ~b.
    Bics32(&W), Bics64(&X) for class = setting_flags("bics", class, Register);
    /// Sets d and the flags from a & ~b, with b shifted by n first.
    BicsShifted32(&W), BicsShifted64(&X) for class = setting_flags("bics", class, Shifted);
    /// d = a | ~b.
    Orn32(&W), Orn64(&X) for class = operation("orn", class, Register);
    /// d = a | ~b, with b shifted by n first.
    OrnShifted32(&W), OrnShifted64(&X) for class = operation("orn", class, Shifted);
    /// d = a ^ ~b.
    Eon32(&W), Eon64(&X) for class = operation("eon", class, Register);
    /// d = a ^ ~b, with b shifted by n first.
    EonShifted32(&W), EonShifted64(&X) for class = operation("eon", class, Shifted);
    /// d = ~b.
    Mvn32(&W), Mvn64(&X) for class = negation("mvn", class, Register);
    /// d = ~b, with b shifted by n first.
    MvnShifted32(&W), MvnShifted64(&X) for class = negation("mvn", class, Shifted);

    /// d = a * b.
    Mul32(&W), Mul64(&X) for class = product("mul", class, class).commutes("a", "b");
    /// d = -(a * b).
    Mneg32(&W), Mneg64(&X) for class = product("mneg", class, class);
    /// d = c + a * b.
    Madd32(&W), Madd64(&X) for class = accumulation("madd", class, class);
    /// d = c - a * b.
    Msub32(&W), Msub64(&X) for class = accumulation("msub", class, class);
    /// d = a * b, from 32-bit factors with a sign (s) or without (u).
    Smull("smull"), Umull("umull") for name = product(name, &X, &W);
    /// d = -(a * b), from 32-bit factors with a sign (s) or without (u).
    Smnegl("smnegl"), Umnegl("umnegl") for name = product(name, &X, &W);
    /// d = c + a * b, from 32-bit factors with a sign (s) or without (u).
    Smaddl("smaddl"), Umaddl("umaddl") for name = accumulation(name, &X, &W);
    /// d = c - a * b, from 32-bit factors with a sign (s) or without (u).
    Smsubl("smsubl"), Umsubl("umsubl") for name = accumulation(name, &X, &W);
    /// d = the upper 64 bits of a * b, with signs (s) or without (u).
    Smulh("smulh"), Umulh("umulh") for name = product(name, &X, &X);
    /// d = a / b with signs, rounded towards zero, or 0 if b is.
    Sdiv32(&W), Sdiv64(&X) for class = binary("sdiv", class).latency(12);
    /// d = a / b without signs, or 0 if b is.
    Udiv32(&W), Udiv64(&X) for class = binary("udiv", class).latency(12);

    /// d = a shifted left by b modulo the width.
    Lsl32(&W), Lsl64(&X) for class = binary("lsl", class);
    /// d = a shifted left by n.
    LslImm32(&W), LslImm64(&X) for class = shift("lsl", class);
    /// d = a shifted right by b modulo the width, with zeros coming in.
    Lsr32(&W), Lsr64(&X) for class = binary("lsr", class);
    /// d = a shifted right by n, with zeros coming in.
    LsrImm32(&W), LsrImm64(&X) for class = shift("lsr", class);
    /// d = a shifted right by b modulo the width, with its sign coming in.
    Asr32(&W), Asr64(&X) for class = binary("asr", class);
    /// d = a shifted right by n, with its sign coming in.
    AsrImm32(&W), AsrImm64(&X) for class = shift("asr", class);
    /// d = a rotated right by b modulo the width.
    Ror32(&W), Ror64(&X) for class = binary("ror", class);
    /// d = a rotated right by n.
    RorImm32(&W), RorImm64(&X) for class = shift("ror", class);
    /// d = the bits from n upwards of the pair a:b.
    Extr32(&W), Extr64(&X) for class =
        plain("extr", [def("d", class), read("a", class), read("b", class), bit_number("n", class)]);
    /// d = width bits of a from lsb upwards, extended with zeros.
    Ubfx32(&W), Ubfx64(&X) for class = field("ubfx", class);
    /// d = width bits of a from lsb upwards, extended with their sign.
    Sbfx32(&W), Sbfx64(&X) for class = field("sbfx", class);
    /// d = the low width bits of a, extended with zeros and shifted left by lsb.
    Ubfiz32(&W), Ubfiz64(&X) for class = field("ubfiz", class);
    /// d = the low width bits of a, extended with their sign and shifted left by lsb.
    Sbfiz32(&W), Sbfiz64(&X) for class = field("sbfiz", class);
    /// d = a, with the low width bits of b put in at lsb.
    Bfi32(&W), Bfi64(&X) for class =
        plain("bfi", [def("d", class), tied("a", class), read("b", class), bit_number("lsb", class), width(class)]);
    /// d = a, with width bits of b from lsb upwards in place of its lowest.
    Bfxil32(&W), Bfxil64(&X) for class =
        plain("bfxil", [def("d", class), tied("a", class), read("b", class), bit_number("lsb", class), width(class)]);
    /// d = the low byte of a, extended with its sign.
    Sxtb32(&W), Sxtb64(&X) for class = plain("sxtb", [def("d", class), read("a", &W)]);
    /// d = the low 16 bits of a, extended with their sign.
    Sxth32(&W), Sxth64(&X) for class = plain("sxth", [def("d", class), read("a", &W)]);
    /// d = the low 32 bits of a, extended with their sign.
    Sxtw = plain("sxtw", [def("d", &X), read("a", &W)]);
    /// d = the low 32 bits of a. Writing a w register clears the upper half of its x register.
    Uxtw = unary("mov", &W);
    /// d = the number of zeros above the highest set bit of a.
    Clz32(&W), Clz64(&X) for class = unary("clz", class);
    /// d = the number of bits below the sign of a that equal it.
    Cls32(&W), Cls64(&X) for class = unary("cls", class);
    /// d = the bits of a in reverse order.
    Rbit32(&W), Rbit64(&X) for class = unary("rbit", class);
    /// d = the bytes of a in reverse order.
    Rev32(&W), Rev64(&X) for class = unary("rev", class);
    /// d = a, with the two bytes of each 16 bits exchanged.
    RevHalves32(&W), RevHalves64(&X) for class = unary("rev16", class);
    /// d = a, with the bytes of each 32 bits in reverse order.
    RevWords = unary("rev32", &X);

    /// d = a if the condition holds, and otherwise b.
    Csel32(&W), Csel64(&X) for class = selection("csel", class);
    /// d = a if the condition holds, and otherwise b + 1.
    Csinc32(&W), Csinc64(&X) for class = selection("csinc", class);
    /// d = a if the condition holds, and otherwise ~b.
    Csinv32(&W), Csinv64(&X) for class = selection("csinv", class);
    /// d = a if the condition holds, and otherwise -b.
    Csneg32(&W), Csneg64(&X) for class = selection("csneg", class);
    /// d = a + 1 if the condition holds, and otherwise a.
    Cinc32(&W), Cinc64(&X) for class = conditional("cinc", class);
    /// d = ~a if the condition holds, and otherwise a.
    Cinv32(&W), Cinv64(&X) for class = conditional("cinv", class);
    /// d = -a if the condition holds, and otherwise a.
    Cneg32(&W), Cneg64(&X) for class = conditional("cneg", class);
    /// d = 1 if the condition holds, and otherwise 0.
    Cset32(&W), Cset64(&X) for class = plain("cset", [def("d", class), Condition::operand()]).reads(&[FLAGS]);
    /// d = all ones if the condition holds, and otherwise 0.
    Csetm32(&W), Csetm64(&X) for class = plain("csetm", [def("d", class), Condition::operand()]).reads(&[FLAGS]);
    /// Sets the flags as a - b would if the condition holds, and otherwise to nzcv.
    Ccmp32(&W), Ccmp64(&X) for class = chained("ccmp", class, read("b", class));
    /// Sets the flags as a - n would if the condition holds, and otherwise to nzcv.
    CcmpImm32(&W), CcmpImm64(&X) for class = chained("ccmp", class, imm("n", 0..=31));
    /// Sets the flags as a + n would if the condition holds, and otherwise to nzcv.
    CcmnImm32(&W), CcmnImm64(&X) for class = chained("ccmn", class, imm("n", 0..=31));
}

impl Int {
    /// This 32-bit instruction, or its 64-bit form.
    pub fn of_bits(self, bits: u32) -> Opcode {
        self.in_form(Register, bits)
    }

    /// The same, with another kind of last input, which the operation must have.
    pub fn in_form(self, form: Form, bits: u32) -> Opcode {
        Opcode(&Self::table()[self as usize + 2 * form as usize + usize::from(bits == 64)])
    }
}
