//! BPF's eleven registers. `w1` is the low half of `r1`, and an instruction's template picks the name. Values are
//! always copied and spilled whole, since that is how the verifier keeps what it knows of them.

use passlens_codegen::mir::{PhysReg, RegClass, RegMask, RegisterFile, Unit, UnitSet};

pub const fn r(number: Unit) -> PhysReg {
    PhysReg::new(number, 8)
}

pub const RESULT: PhysReg = r(0);
pub const ARGUMENTS: [PhysReg; 5] = [r(1), r(2), r(3), r(4), r(5)];
/// Read-only, and one past the top of the frame.
pub const FRAME: PhysReg = r(10);

pub static GPR: RegClass = RegClass::new("gpr", &[1, 2, 3, 4, 5, 0, 6, 7, 8, 9], 8);

pub static CALL_CLOBBERS: RegMask = RegMask::new("call", UnitSet::EMPTY.and_range(0..6));

pub static REGISTERS: RegisterFile = RegisterFile {
    unit_count: 11,
    classes: &[&GPR],
    special: &[FRAME],
    masks: &[&CALL_CLOBBERS],
    write_name: |reg, out| *out += &format!("r{}", reg.unit),
};
