//! The selection DAG.

use passlens_ir::{GlobalId, Listing, Module};

use crate::mir::MachineFunction;
use crate::{Stage, Target};

pub trait Lowering {}

pub const STAGES: &[Stage] = &[];

pub struct FunctionDag;

impl FunctionDag {
    pub fn new(_function: GlobalId) -> Self {
        Self
    }

    pub fn size(&self) -> usize {
        0
    }

    pub fn listing(&self, _module: &Module, _target: &dyn Target) -> Listing {
        Listing::default()
    }

    pub fn take_machine_function(&mut self) -> Option<MachineFunction> {
        None
    }
}
