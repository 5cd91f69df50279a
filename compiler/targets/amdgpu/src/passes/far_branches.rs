//! Sends the branches that might not reach through a jump that computes its address.

use passlens_codegen::inst;
use passlens_codegen::mir::{Block, BlockId, Generic, Inst, MachineFunction, Properties};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::IdMap;

use crate::instructions::{Control, Salu};

const REACH: usize = 127 << 10;

/// At most, with a literal, a wait and idle cycles before it, or with the jumps that a branch can turn into.
fn size(inst: &Inst) -> usize {
    match () {
        _ if inst.has(Properties::BRANCH) => 40,
        _ if inst.has(Properties::META) => 0,
        _ if inst.is(Salu::SPcRelative) => 28,
        _ if inst.is(Control::Abort) => 40,
        _ => 20,
    }
}

pub fn run(func: &mut MachineFunction, _: &mut Context) -> Outcome {
    let (mut starts, mut end): (IdMap<BlockId, usize>, usize) = (IdMap::default(), 0);
    for &block in &func.layout {
        starts[block] = end;
        end += func[block].insts.iter().map(size).sum::<usize>();
    }
    if end <= REACH {
        return Ok(false);
    }
    let mut changed = false;
    for block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
        let here = starts[block] + func[block].insts.iter().map(size).sum::<usize>();
        for position in (func[block].body_end()..func[block].insts.len()).rev() {
            let branch = &func[block].insts[position];
            let Some(to) = branch.branch_target().filter(|&to| here.abs_diff(starts[to]) > REACH) else { continue };
            let far = inst!(branch.origin, Control::FarJump, to);
            changed = true;
            if branch.jump_target().is_some() {
                func[block].insts[position] = far;
                continue;
            }
            let island = func.blocks.push(Block { insts: vec![far], ..Block::default() });
            func.layout.push(island);
            func[block].insts[position].operands[0] = island.into();
            if let Some(last) = func[block].insts.last_mut().filter(|last| last.is(Generic::FallThrough)) {
                last.opcode = Control::Jump.into();
            }
        }
    }
    Ok(changed)
}
