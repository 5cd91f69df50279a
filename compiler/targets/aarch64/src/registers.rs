//! AArch64's registers. Each is one unit under all its names: `w0` and `x0`, and `b0` to `q0` and `v0`.

use passlens_codegen::mir::{PhysReg, RegClass, RegisterFile, Unit};

const FIRST_VECTOR: Unit = 32;
const VECTORS: std::ops::Range<Unit> = FIRST_VECTOR..FIRST_VECTOR + 32;

pub const fn x(number: Unit) -> PhysReg {
    PhysReg::new(number, 8)
}

pub const fn q(number: Unit) -> PhysReg {
    PhysReg::new(FIRST_VECTOR + number, 16)
}

pub const fn d(number: Unit) -> PhysReg {
    q(number).with_bytes(8)
}

/// The linker's veneers may overwrite these two, so they hold no value: they serve code that is made after allocation.
pub const SCRATCH: [PhysReg; 2] = [x(16), x(17)];
pub const FRAME_POINTER: PhysReg = x(29);
pub const LR: PhysReg = x(30);
pub const SP: PhysReg = x(31);
pub const FLAGS: PhysReg = PhysReg::new(64, 4);

pub fn is_general(reg: PhysReg) -> bool {
    reg.unit < FIRST_VECTOR
}

/// The number in a register's name, or in that of the first of a list.
pub fn number_of(reg: PhysReg) -> Unit {
    reg.unit % FIRST_VECTOR
}

/// The registers of a list.
pub fn vectors_in(list: PhysReg) -> impl DoubleEndedIterator<Item = PhysReg> {
    list.units().map(|unit| PhysReg::new(unit, 16))
}

#[rustfmt::skip]
const GENERAL: &[Unit] =
    &[8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];
/// `v8` to `v15` come last, since their low halves have to be saved.
#[rustfmt::skip]
const FLOATS: &[Unit] = &[
    32, 33, 34, 35, 36, 37, 38, 39, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63,
    40, 41, 42, 43, 44, 45, 46, 47,
];
/// The same for the first register of a list, which may reach into those.
#[rustfmt::skip]
const LISTS: &[Unit] = &[
    32, 33, 34, 35, 36, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63,
    37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
];

pub static W: RegClass = RegClass::new("gpr32", GENERAL, 4);
pub static X: RegClass = RegClass::new("gpr64", GENERAL, 8);
/// What an epilogue leaves alone.
pub static TAIL: RegClass = RegClass::new("tail", GENERAL.split_at(16).0, 8);
pub static B: RegClass = RegClass::new("fpr8", FLOATS, 1);
pub static H: RegClass = RegClass::new("fpr16", FLOATS, 2);
pub static S: RegClass = RegClass::new("fpr32", FLOATS, 4);
pub static D: RegClass = RegClass::new("fpr64", FLOATS, 8);
pub static Q: RegClass = RegClass::new("fpr128", FLOATS, 16);
/// An operand of which one 16-bit lane is read has only four bits for its register.
pub static LOW_Q: RegClass =
    RegClass::new("fpr128_lo", &[32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47], 16);
/// For the constraint `y` of inline assembly.
pub static LOWEST_Q: RegClass = RegClass::new("fpr128_0to7", FLOATS.split_at(8).0, 16);
/// Lists of neighbours, for `ld2` to `st4` and `tbl`.
pub static QQ: RegClass = RegClass::new("qq", LISTS, 32).tuples(2, 1).lending_idle_units();
pub static QQQ: RegClass = RegClass::new("qqq", LISTS, 48).tuples(3, 1).lending_idle_units();
pub static QQQQ: RegClass = RegClass::new("qqqq", LISTS, 64).tuples(4, 1).lending_idle_units();

pub static REGISTERS: RegisterFile = RegisterFile {
    unit_count: FLAGS.unit + 1,
    classes: &[&W, &X, &TAIL, &B, &H, &S, &D, &Q, &LOW_Q, &LOWEST_Q, &QQ, &QQQ, &QQQQ],
    special: &[SP, FLAGS, SCRATCH[0], SCRATCH[1], SCRATCH[0].with_bytes(4), SCRATCH[1].with_bytes(4)],
    masks: &crate::conventions::MASKS,
    write_name,
};

fn write_name(reg: PhysReg, out: &mut String) {
    let letter = match reg.bytes {
        _ if reg.unit == FLAGS.unit => return out.push_str("nzcv"),
        _ if reg.unit == SP.unit => return out.push_str(if reg.bytes == 4 { "wsp" } else { "sp" }),
        _ if reg.width > 1 => {
            return out.push_str(&vectors_in(reg).map(|it| REGISTERS.name(it)).collect::<Vec<_>>().join("_"));
        }
        bytes if VECTORS.contains(&reg.unit) => ['b', 'h', 's', 'd', 'q'][bytes.ilog2() as usize],
        8 => 'x',
        _ => 'w',
    };
    out.push(letter);
    out.push_str(&number_of(reg).to_string());
}
