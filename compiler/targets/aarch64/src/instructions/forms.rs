//! The shapes that integer instructions share.

use passlens_codegen::mir::table::{asm, choice, def, imm, read};
use passlens_codegen::mir::{Class, InstDesc, OperandDesc};

use super::{Condition, or_zero};
use crate::registers::{FLAGS, W};

/// What an instruction's last input is. The opcodes of one operation stand in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Register,
    Shifted,
    Immediate,
    Extended,
}

const SHIFTS: &[&str] = &["lsl", "lsr", "asr", "ror"];
const EXTENSIONS: &[&str] = &["uxtb", "uxth", "uxtw", "sxtb", "sxth", "sxtw"];

fn last_bit(class: Class) -> i64 {
    8 * i64::from(class.bytes) - 1
}

pub fn bit_number(name: &'static str, class: Class) -> OperandDesc {
    imm(name, 0..=last_bit(class))
}

/// An instruction whose operands are `leading` and then a last input in this form.
fn flexible(mnemonic: &str, class: Class, form: Form, mut leading: Vec<OperandDesc>) -> InstDesc {
    let is_arithmetic = ["add", "sub", "cm", "neg"].iter().any(|start| mnemonic.starts_with(start));
    let shifts = &SHIFTS[..if is_arithmetic { 3 } else { 4 }];
    let (text, last) = match form {
        Form::Register => ("{b}", vec![read("b", class)]),
        Form::Shifted => ("{b}, {shift} {n}", vec![read("b", class), choice("shift", shifts), bit_number("n", class)]),
        Form::Immediate if is_arithmetic => ("{n:twelve}", vec![imm("n", 0..=0xff_f000)]),
        Form::Immediate if class.bytes == 4 => ("{n:hex}", vec![imm("n", 0..=u32::MAX.into())]),
        Form::Immediate => ("{n:hex}", vec![imm("n", i64::MIN..=i64::MAX)]),
        Form::Extended => {
            ("{b}, {extend}{n:optional}", vec![read("b", &W), choice("extend", EXTENSIONS), imm("n", 0..=4)])
        }
    };
    let names: String = leading.iter().map(|operand| format!("{{{}}}, ", operand.name)).collect();
    leading.extend(last);
    asm(format!("{mnemonic} {names}{text}"), leading)
}

/// In the other forms, the zero register's number means the stack pointer.
fn first_input(class: Class, form: Form) -> OperandDesc {
    if matches!(form, Form::Register | Form::Shifted) { or_zero("a", class) } else { read("a", class) }
}

pub fn operation(mnemonic: &str, class: Class, form: Form) -> InstDesc {
    flexible(mnemonic, class, form, vec![def("d", class), first_input(class, form)])
}

pub fn setting_flags(mnemonic: &str, class: Class, form: Form) -> InstDesc {
    operation(mnemonic, class, form).writes(&[FLAGS])
}

pub fn comparison(mnemonic: &str, class: Class, form: Form) -> InstDesc {
    flexible(mnemonic, class, form, vec![first_input(class, form)]).writes(&[FLAGS])
}

pub fn negation(mnemonic: &str, class: Class, form: Form) -> InstDesc {
    flexible(mnemonic, class, form, vec![def("d", class)])
}

/// An instruction that names its operands in order.
pub fn plain<const N: usize>(mnemonic: &str, operands: [OperandDesc; N]) -> InstDesc {
    listing(mnemonic, &operands)
}

fn listing(mnemonic: &str, operands: &[OperandDesc]) -> InstDesc {
    let names: Vec<_> = operands.iter().filter(|it| !it.is_tied).map(|it| format!("{{{}}}", it.name)).collect();
    asm(format!("{mnemonic} {}", names.join(", ")), operands.iter().cloned())
}

pub fn unary(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", class)])
}

pub fn binary(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", class), read("b", class)])
}

pub fn with_carry(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), or_zero("a", class), or_zero("b", class)]).reads(&[FLAGS])
}

pub fn product(mnemonic: &str, class: Class, factors: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", factors), read("b", factors)]).latency(3)
}

pub fn accumulation(mnemonic: &str, class: Class, factors: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", factors), read("b", factors), read("c", class)]).latency(3)
}

pub fn shift(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", class), bit_number("n", class)])
}

pub fn width(class: Class) -> OperandDesc {
    imm("width", 1..=last_bit(class) + 1)
}

pub fn field(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", class), bit_number("lsb", class), width(class)])
}

pub fn selection(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), or_zero("a", class), or_zero("b", class), Condition::operand()]).reads(&[FLAGS])
}

pub fn conditional(mnemonic: &str, class: Class) -> InstDesc {
    plain(mnemonic, [def("d", class), read("a", class), Condition::operand()]).reads(&[FLAGS])
}

pub fn chained(mnemonic: &str, class: Class, second: OperandDesc) -> InstDesc {
    plain(mnemonic, [read("a", class), second, imm("nzcv", 0..=15), Condition::operand()])
        .reads(&[FLAGS])
        .writes(&[FLAGS])
}
