//! Copies blocks within one function.

use passlens_ir::{Block, Body, DebugOperand, HashMap, Inst, Intrinsic, Op, Position, Symbol, Value};

/// One copy of some blocks, and what became of each of their values.
pub struct Copier {
    suffix: String,
    values: HashMap<Inst, Value>,
    blocks: HashMap<Block, Block>,
}

impl Copier {
    /// The suffix goes on the names of the copies.
    pub fn new(suffix: impl Into<String>) -> Self {
        Self { suffix: suffix.into(), values: HashMap::default(), blocks: HashMap::default() }
    }

    /// The copy uses `value` for `inst`, which is not copied.
    pub fn substitute(&mut self, inst: Inst, value: Value) {
        self.values.insert(inst, value);
    }

    /// The copy of `block` is only ever entered as if from `predecessor`, so it needs no phis.
    pub fn enter_from(&mut self, body: &Body, block: Block, predecessor: Block) {
        self.values.extend(body.phis(block).filter_map(|phi| Some((phi, body[phi].incoming_from(predecessor)?))));
    }

    pub fn value(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.values.get(&inst).copied()).unwrap_or(value)
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    /// Copies `blocks`, of which only the first may be entered from outside, to stand before `next`.
    ///
    /// Phis in the blocks that they lead to learn of the new edges. Other uses outside are the caller's to repair.
    pub fn copy_blocks(&mut self, body: &mut Body, blocks: &[Block], next: Option<Block>) {
        for &block in blocks {
            let copy = body.reserve_block(body.derived_name(body.block_name(block), &self.suffix));
            body.place_block(copy, next);
            self.blocks.insert(block, copy);
        }
        let insts: Vec<Inst> = blocks.iter().flat_map(|&block| body.insts(block)).collect();
        for (inst, copy) in self.reserve(body, insts) {
            let block = body.block_of(inst);
            self.define(body, inst, copy, Position::End(self.block(block)));
            // Only unreachable code can branch into the middle.
            if body[copy].op == Op::Phi && block != blocks[0] {
                while let Some(index) = body[inst].blocks().iter().position(|from| !self.blocks.contains_key(from))
                    && let Some(stray) = body[copy].blocks().iter().position(|&from| from == body[inst].blocks()[index])
                {
                    body.remove_pair(copy, stray);
                }
            }
        }
        for &block in blocks {
            for successor in body.successors(block).to_vec().into_iter().filter(|to| !self.blocks.contains_key(to)) {
                self.add_phi_edge(body, successor, block, self.block(block));
            }
        }
    }

    /// Appends what `block` does before its terminator to the unfinished block `target`.
    pub fn copy_straight(&mut self, body: &mut Body, block: Block, target: Block) {
        let insts = body.insts(block).filter(|&inst| !body[inst].op.is_terminator()).collect();
        for (inst, copy) in self.reserve(body, insts) {
            self.define(body, inst, copy, Position::End(target));
        }
    }

    /// Tells the phis of `block` of an edge from `copy`, which brings the copy of what the edge from `original` does.
    pub fn add_phi_edge(&self, body: &mut Body, block: Block, original: Block, copy: Block) {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let value = body[phi].incoming_from(original).expect("an edge that exists");
            body.add_pair(phi, self.value(value), copy);
        }
    }

    fn reserve(&mut self, body: &mut Body, mut insts: Vec<Inst>) -> Vec<(Inst, Inst)> {
        // A scope lasts until its declaration runs again, so a copy could wrongly share it with the original.
        if insts.iter().any(|&inst| declares_scope(body, inst)) {
            for &inst in &insts {
                body.inst_mut(inst).metadata.retain(|kind, _| !matches!(kind, Symbol::ALIAS_SCOPE | Symbol::NOALIAS));
            }
        }
        insts.retain(|&inst| !self.values.contains_key(&inst) && !declares_scope(body, inst));
        let pairs: Vec<(Inst, Inst)> = insts.into_iter().map(|inst| (inst, body.reserve_inst(body[inst].ty))).collect();
        self.values.extend(pairs.iter().map(|&(inst, copy)| (inst, copy.into())));
        pairs
    }

    fn define(&self, body: &mut Body, inst: Inst, copy: Inst, position: Position) {
        let mut data = body[inst].mapped(|value| self.value(value), |block| self.block(block));
        data.name = body.derived_name(data.name, &self.suffix);
        body.define(copy, position, data);
        for mut record in body.debug_records_before(inst).to_vec() {
            let follow = |value: &mut Value| *value = self.value(body.current_value(*value).unwrap_or(*value));
            record.operands.iter_mut().flat_map(DebugOperand::values_mut).for_each(follow);
            body.add_debug_record(Position::Before(copy), record);
        }
    }
}

pub fn declares_scope(body: &Body, inst: Inst) -> bool {
    body[inst].intrinsic() == Some(Intrinsic::NoAliasScopeDecl)
}
