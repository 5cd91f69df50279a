//! The calling conventions, each as what it changes in AAPCS64.

use passlens_codegen::dag::{Convention, Declared};
use passlens_codegen::mir::{PhysReg, RegMask, UnitSet};
use passlens_ir::CallConv;

use crate::AArch64;
use crate::registers::{FLAGS, SP, TAIL, q, x};

const SAVED: &[PhysReg] = &[x(19), x(20), x(21), x(22), x(23), x(24), x(25), x(26), x(27), x(28), x(29), SP];
pub static CALL_CLOBBERS: RegMask = RegMask::sparing("aapcs64", UnitSet::EMPTY.and_range(0..FLAGS.unit + 1), SAVED);
pub static MASKS: [&RegMask; 1] = [&CALL_CLOBBERS];

const BASE: Convention = Convention {
    integers: &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)],
    floats: &[q(0), q(1), q(2), q(3), q(4), q(5), q(6), q(7)],
    saved: SAVED,
    clobbers: &CALL_CLOBBERS,
    jump_class: Some(&TAIL),
    ..Convention::PLAIN
};

impl AArch64 {
    pub(crate) fn find_convention(&self, declared: Declared) -> Option<Convention> {
        matches!(declared.conv, CallConv::C | CallConv::FAST | CallConv::COLD).then_some(BASE)
    }
}
