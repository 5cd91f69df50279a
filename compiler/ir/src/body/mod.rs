//! The instructions and blocks of one function.
//!
//! The body keeps its use lists, predecessor lists, origins and debug records right through every edit, and counts
//! the edits, so that the driver can see what a pass changed and which analyses still hold.

mod compact;
mod debug;
mod edit;
mod fingerprints;
mod order;
mod outline;
mod params;

use std::cell::Cell;
use std::ops::Index;
use std::rc::Rc;

pub use debug::*;
pub use fingerprints::Fingerprints;
pub use order::*;
use outline::KeptOutline;
pub use outline::{Outline, Reference};
use smallvec::SmallVec;

use crate::graph::Graph;
use crate::inst::FREE_WORDS;
use crate::{Block, Context, HashMap, IdVec, Inst, InstData, Name, Op, Type, Value};

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Inst,
    pub index: u32,
}

type Uses = SmallVec<[Use; 2]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub name: Name,
    uses: Uses,
}

#[derive(Debug, PartialEq, Eq)]
struct InstSlot {
    data: InstData,
    uses: Uses,
    /// Where each operand stands in its value's use list, so that dropping a use takes constant time.
    use_positions: SmallVec<[u32; FREE_WORDS]>,
    replaced_by: Option<Value>,
    serial: u32,
}

impl Clone for InstSlot {
    fn clone(&self) -> Self {
        let use_positions = SmallVec::from_slice(&self.use_positions);
        Self { data: self.data.clone(), uses: Uses::from_slice(&self.uses), use_positions, ..*self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct BlockSlot {
    name: Name,
    address_taken: bool,
    /// One entry for each edge.
    predecessors: SmallVec<[Block; 4]>,
    first: Option<Inst>,
    last: Option<Inst>,
    previous: Option<Block>,
    next: Option<Block>,
    placed: bool,
    /// The instructions' sequence numbers ascend.
    numbered: Cell<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    pub ctx: Rc<Context>,
    params: Vec<Param>,
    insts: IdVec<Inst, InstSlot>,
    places: IdVec<Inst, Place>,
    blocks: IdVec<Block, BlockSlot>,
    first_block: Option<Block>,
    last_block: Option<Block>,
    debug_records: HashMap<Position, Vec<DebugRecord>>,
    fingerprints: Vec<Fingerprints>,
    outline: KeptOutline,
    size: usize,
    next_serial: u32,
    revision: u64,
    cfg_revision: u64,
}

impl Index<Inst> for Body {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst].data
    }
}

impl Body {
    pub fn new(ctx: Rc<Context>, params: &[(Type, Name)]) -> Self {
        Self {
            ctx,
            params: params.iter().map(|&(ty, name)| Param { ty, name, uses: Uses::new() }).collect(),
            insts: IdVec::default(),
            places: IdVec::default(),
            blocks: IdVec::default(),
            first_block: None,
            last_block: None,
            debug_records: HashMap::default(),
            fingerprints: Vec::new(),
            outline: KeptOutline::default(),
            size: 0,
            next_serial: 0,
            revision: 0,
            cfg_revision: 0,
        }
    }

    /// Grows with every edit.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Grows when a block or an edge comes or goes.
    pub fn cfg_revision(&self) -> u64 {
        self.cfg_revision
    }

    /// How many instructions stand in blocks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// How many instructions were made before this one. Unlike its id, that stays the same from pass to pass.
    #[inline]
    pub fn serial(&self, inst: Inst) -> u32 {
        self.insts[inst].serial
    }

    /// Every instruction id is below this, and every later one in the same pass will not be.
    pub fn inst_id_bound(&self) -> usize {
        self.insts.len()
    }

    pub fn params(&self) -> &[Param] {
        &self.params
    }

    #[inline]
    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        match value.into() {
            Value::Inst(inst) => self[inst].ty,
            Value::Arg(index) => self.params[index as usize].ty,
            Value::Const(constant) => self.ctx.const_type(constant),
        }
    }

    /// The instruction that computes `value`.
    #[inline]
    pub fn def(&self, value: Value) -> Option<&InstData> {
        value.as_inst().map(|inst| &self[inst])
    }

    /// The instruction that computes `value`, if it has this opcode.
    #[inline]
    pub fn def_if(&self, value: Value, op: Op) -> Option<&InstData> {
        self.def(value).filter(|data| data.op == op)
    }

    /// What a load reads, or a store writes.
    pub fn accessed_value(&self, access: Inst) -> Value {
        if self[access].op == Op::Store { self[access].operand(0) } else { access.into() }
    }

    /// In no useful order. Constants have no use list.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> &[Use] {
        match value.into() {
            Value::Inst(inst) => &self.insts[inst].uses,
            Value::Arg(index) => &self.params[index as usize].uses,
            Value::Const(_) => &[],
        }
    }

    /// Once for each use.
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> {
        self.uses(value).iter().map(|used| used.user)
    }

    pub fn has_one_use(&self, value: impl Into<Value>) -> bool {
        self.uses(value).len() == 1
    }

    #[inline]
    pub fn is_unused(&self, inst: Inst) -> bool {
        self.insts[inst].uses.is_empty()
    }

    /// The block where a use happens: for a phi, the one that the value comes from.
    pub fn use_block(&self, used: Use) -> Block {
        let user = &self[used.user];
        if user.op == Op::Phi { user.blocks[used.index as usize] } else { self.block_of(used.user) }
    }

    /// What `value` has become: itself while it stands, else what replaced it, if anything did.
    pub fn current_value(&self, mut value: Value) -> Option<Value> {
        // Instructions in unreachable code can replace each other in a cycle.
        for _ in 0..=self.insts.len() {
            match value {
                Value::Inst(inst) if !self.contains(inst) => value = self.insts[inst].replaced_by?,
                _ => return Some(value),
            }
        }
        None
    }

    pub fn block_name(&self, block: Block) -> Name {
        self.blocks[block].name
    }

    /// A `blockaddress` names it, so it must keep its identity while it can run.
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.blocks[block].address_taken
    }

    /// Panics if the block is not finished.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.try_terminator(block).expect("a block with a terminator")
    }

    #[inline]
    pub fn try_terminator(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.filter(|&inst| self[inst].op.is_terminator())
    }

    /// Once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.try_terminator(block).map_or(&[], |inst| self[inst].blocks())
    }

    /// Once for each edge, in no useful order.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.blocks[block].predecessors
    }

    /// Where the only edge into `block` comes from.
    #[inline]
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        if let &[only] = self.predecessors(block) { Some(only) } else { None }
    }
}

impl Graph for Body {
    type Node = Block;

    fn entry(&self) -> Block {
        self.entry()
    }

    #[inline]
    fn successors(&self, block: Block) -> &[Block] {
        self.successors(block)
    }

    #[inline]
    fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors(block)
    }
}
