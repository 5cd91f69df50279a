//! Blocks, terminators, phis and dominance.

use super::{Check, Scope, Verifier};
use crate::{Block, Body, HashSet, Id, Inst, InstData, Op, Type, Use, Value, print};

impl Verifier<'_> {
    fn show_block(&self, body: &Body, block: Block) -> String {
        format!("`{}`", print::block(self.module, body, block))
    }

    /// What must hold before the graph can be walked.
    pub(super) fn block_structure(&self, body: &Body) -> Result<(), (Option<Inst>, String)> {
        if body.blocks().next().is_none() {
            return Err((None, "a definition needs a block".into()));
        }
        for block in body.blocks() {
            let Some(terminator) = body.try_terminator(block) else {
                let message = format!("the block {} has no terminator", self.show_block(body, block));
                return Err((body.insts_backwards(block).next(), message));
            };
            let mut is_past_phis = false;
            for inst in body.insts(block) {
                self.placement(body, inst, is_past_phis, inst == terminator)
                    .map_err(|message| (Some(inst), message))?;
                is_past_phis |= body[inst].op != Op::Phi;
            }
        }
        Ok(())
    }

    fn placement(&self, body: &Body, inst: Inst, is_past_phis: bool, is_last: bool) -> Check {
        let data = &body[inst];
        let name = data.op.name();
        require!(data.op != Op::Phi || !is_past_phis, "phis must come first in their block");
        require!(!data.op.is_pad() || !is_past_phis, "only phis can come before `{name}` in its block");
        require!(!data.op.is_terminator() || is_last, "`{name}` stands in the middle of a block");
        for &block in data.blocks() {
            require!(body.contains_block(block), "`{name}` names {}, which is gone", self.show_block(body, block));
            require!(data.op == Op::Phi || block != body.entry(), "nothing can branch to the entry block");
        }
        Ok(())
    }

    pub(super) fn availability(&self, scope: &Scope, used: Use, value: Value) -> Check {
        let body = scope.body;
        match value {
            Value::Arg(index) => {
                require!((index as usize) < body.params().len(), "there is no parameter {index}");
            }
            Value::Inst(def) => {
                require!(def.index() < body.inst_id_bound(), "an operand belongs to another function");
                require!(body.contains(def), "{} has been erased", self.show_value(body, value));
                require!(
                    scope.dominators.dominates_use(body, value, used),
                    "{} does not dominate this use: some path gets here without computing it",
                    self.show_value(body, value)
                );
            }
            Value::Const(_) => {}
        }
        Ok(())
    }

    pub(super) fn phi(&self, scope: &mut Scope, inst: Inst, types: &[Type]) -> Check {
        let body = scope.body;
        let data = &scope.body[inst];
        require!(super::typing::is_storable(self.ctx, data.ty), "a phi cannot have type {}", self.show(data.ty));
        if let Some(&other) = types.iter().find(|&&ty| ty != data.ty) {
            fail!("a phi of type {} cannot take {}", self.show(data.ty), self.show(other));
        }
        let predecessors = body.predecessors(body.block_of(inst));
        predecessors.iter().for_each(|&from| scope.edges[from].0 += 1);
        for (from, value) in data.incoming() {
            let (left, earlier) = &mut scope.edges[from];
            let block = || self.show_block(body, from);
            require!(*left > 0 || earlier.is_some(), "this phi names {}, which does not branch here", block());
            require!(*left > 0, "this phi names {} more often than that block branches here", block());
            require!(earlier.is_none_or(|earlier| earlier == value), "this phi has two values for {}", block());
            (*left, *earlier) = (*left - 1, Some(value));
        }
        for &from in predecessors {
            let (left, _) = std::mem::take(&mut scope.edges[from]);
            require!(left == 0, "this phi lacks a value for an edge from {}", self.show_block(body, from));
        }
        Ok(())
    }

    pub(super) fn terminator(&self, scope: &Scope, data: &InstData, types: &[Type]) -> Check {
        match (data.op, types, data.blocks().len()) {
            (Op::Ret, [] | [_], 0) => {
                let expected =
                    self.ctx.signature(self.module[scope.id].value_type).map_or(Type::VOID, |found| found.ret);
                let found = types.first().copied().unwrap_or(Type::VOID);
                require!(found == expected, "the function returns {}, not {}", self.show(expected), self.show(found));
            }
            (Op::Br, &[condition], 2) => {
                require!(condition == Type::I1, "the condition of a `br` is an `i1`, not {}", self.show(condition));
            }
            (Op::Switch, &[ty, ..], targets) if targets == types.len() => {
                require!(self.ctx.is_int(ty), "`switch` takes an integer, not {}", self.show(ty));
                let mut seen = HashSet::default();
                for (case, _) in data.cases() {
                    let fits = self.ctx.as_int(case).is_some() && scope.body.type_of(case) == ty;
                    require!(fits, "each case must be a constant of type {}", self.show(ty));
                    require!(seen.insert(case), "the case {} comes twice", self.show_value(scope.body, case));
                }
            }
            (Op::IndirectBr, &[address], _) => {
                require!(self.ctx.is_ptr(address), "`indirectbr` takes a pointer, not {}", self.show(address));
            }
            (Op::Br, [], 1) | (Op::Unreachable, [], 0) | (Op::Resume, [_], 0) => {}
            (Op::CatchSwitch, [Type::TOKEN], _) | (Op::CatchRet, [Type::TOKEN], 1) => {}
            (Op::CleanupRet, [Type::TOKEN], 0 | 1) => {}
            (op, ..) => fail!("these are not the operands of `{}`", op.name()),
        }
        Ok(())
    }
}
