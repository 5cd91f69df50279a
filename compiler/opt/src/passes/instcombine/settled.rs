//! Lets a run skip what an earlier run left alone, if nothing that the rules can see of it has changed since.
//!
//! An instruction's fingerprint covers what it computes, how often it is used, the branches that lead to it, and the
//! fingerprints of its operands. Skipping wrongly would only miss a rewrite.

use std::hash::{Hash, Hasher};

use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, IdMap, Inst, InstData, Op, Value};

use crate::Settings;

pub type Fingerprints = IdMap<Inst, u64>;

/// Always 64 bits wide, so that every host skips the same instructions.
#[derive(Clone, Copy)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The rules for the other instructions look at neighbours, users or callees, and are cheap.
pub fn depends_only_on_operands(data: &InstData) -> bool {
    match data.op {
        Op::Call => data.intrinsic().is_some_and(|intrinsic| intrinsic.is_pure()),
        op => op.is_binary() || op.is_cast() || matches!(op, Op::ICmp | Op::FCmp | Op::Select | Op::GetElementPtr),
    }
}

pub fn fingerprints(body: &Body, dominators: &DomTree, settings: &Settings) -> Fingerprints {
    let (mut prints, mut paths) = (Fingerprints::default(), IdMap::<Block, u64>::default());
    for &block in dominators.reverse_postorder() {
        let mut path = Mixer(dominators.immediate_dominator(block).map_or(1, |above| paths[above]));
        match body.single_predecessor(block).map(|from| &body[body.terminator(from)]) {
            Some(branch) if !branch.operands().is_empty() => {
                (branch.operand(0), branch.blocks()[0] == block).hash(&mut path)
            }
            None if block == body.entry() => settings.parameters.hash(&mut path),
            _ => {}
        }
        paths[block] = path.finish();
        for inst in body.insts(block) {
            let (data, mut print) = (&body[inst], path);
            (data.op, data.flags, body.uses(inst).len().min(3)).hash(&mut print);
            if data.op != Op::Call {
                data.extra.hash(&mut print);
            }
            for &operand in data.operands() {
                operand.hash(&mut print);
                // What an address or an argument is made from says nothing about a load or a call.
                if let Value::Inst(source) = operand
                    && depends_only_on_operands(data)
                {
                    print.write_u64(prints[source]);
                }
            }
            prints[inst] = print.finish();
        }
    }
    prints
}
