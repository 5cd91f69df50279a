//! What passes note of an instruction so as to know it again. It counts as no edit, and is never printed.

use super::Body;
use crate::{Id, Inst};

/// Both are zero until they are set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fingerprints {
    pub shape: u64,
    pub setting: u64,
}

impl Body {
    #[inline]
    pub fn fingerprints(&self, inst: Inst) -> Fingerprints {
        self.fingerprints.get(inst.index()).copied().unwrap_or_default()
    }

    pub fn has_fingerprints(&self) -> bool {
        !self.fingerprints.is_empty()
    }

    pub fn set_fingerprints(&mut self, inst: Inst, fingerprints: Fingerprints) {
        if inst.index() >= self.fingerprints.len() {
            self.fingerprints.resize(self.inst_id_bound(), Fingerprints::default());
        }
        self.fingerprints[inst.index()] = fingerprints;
    }

    /// In the order of the instructions' ids.
    pub fn set_all_fingerprints(&mut self, all: Vec<Fingerprints>) {
        self.fingerprints = all;
    }
}
