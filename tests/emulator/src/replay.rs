//! With XNACK, an access that meets a page fault is repeated, and with it the whole *clause* of scalar or of vector
//! accesses that it stands in. So no member of a clause may overwrite what a member reads.

use anyhow::{Result, ensure};

use crate::instruction::Inst;
use crate::memory::returns;
use crate::timing::{Registers, overlap, registers};

#[derive(Default)]
pub struct Clause {
    is_scalar: bool,
    read: Vec<Registers>,
    written: Vec<Registers>,
}

impl Clause {
    pub fn check(&mut self, inst: &Inst) -> Result<()> {
        let is_scalar = inst.name.starts_with("s_load");
        let is_access = is_scalar || ["global_", "flat_", "scratch_"].iter().any(|unit| inst.name.starts_with(unit));
        if !is_access || is_scalar != self.is_scalar {
            *self = Self { is_scalar, ..Self::default() };
        }
        if is_access {
            let (follows_load, (result, inputs)) =
                (!self.written.is_empty(), inst.operands.split_at(returns(inst).into()));
            self.written.extend(result.iter().map(registers));
            self.read.extend(inputs.iter().map(registers));
            let is_lost = |read: &Registers| self.written.iter().any(|written| overlap(read, written));
            ensure!(
                !follows_load || !self.read.iter().any(is_lost),
                "a clause that may be replayed overwrites its input"
            );
        }
        Ok(())
    }
}
