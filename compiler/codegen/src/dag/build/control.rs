//! Terminators, phis and landing pads.

use std::rc::Rc;

use passlens_ir::{self as ir, ConstData, InstData, Value};
use passlens_opt::transform::weights::branch_weights;
use smallvec::SmallVec;

use super::BlockBuilder;
use crate::dag::{Branch, Data, Node, Op, Val, Values, Vt};
use crate::mir::{BlockId, Clause, Generic, Inst, Operand, Probability, VReg};

impl BlockBuilder<'_, '_> {
    pub(super) fn terminator(&mut self, inst: ir::Inst) {
        self.feed_phis();
        if !self.b.env.has_failed() && self.leave_block(inst).is_none() {
            self.b.fail(format!("`{}` is not supported by the code generator", self.body[inst].op.name()));
        }
    }

    /// Ends the block with a node that has no results.
    pub(super) fn finish(&mut self, op: Op, inputs: &[Val], data: Data) {
        let mut node = Node::holding(op, &[], &[self.ordered_chain()], data);
        inputs.iter().for_each(|&input| node.operands.push(input));
        self.b.keep(node);
    }

    fn jump(&mut self, to: BlockId) {
        self.finish(Op::Br, &[], Data::Blocks(Rc::new([to])));
    }

    fn leave_block(&mut self, inst: ir::Inst) -> Option<()> {
        let data = &self.body[inst];
        let targets: SmallVec<[BlockId; 2]> = data.blocks().iter().map(|&block| self.shared.block(block)).collect();
        match data.op {
            ir::Op::Ret => self.return_from_function(data),
            ir::Op::Unreachable => self.finish(Op::Unreachable, &[], Data::None),
            ir::Op::Br if targets.iter().all(|&target| target == targets[0]) => self.jump(targets[0]),
            ir::Op::Br => {
                let condition = self.value(data.operand(0));
                let is_divergent = self.b.env.lowering.is_divergent_branch(self.body, inst);
                let taken =
                    branch_weights(self.body, inst).map(|weights| Probability::from_weights(weights[0], weights[1]));
                self.finish(
                    Op::BrCond,
                    &[condition],
                    Data::Branch(Branch { if_true: targets[0], if_false: targets[1], taken, is_divergent }),
                );
            }
            // `lower-switch` leaves only the switches that are tables, with cases from zero up and an index in range.
            ir::Op::Switch => {
                let mut entries = Vec::new();
                for (case, target) in data.cases() {
                    let index = self.body.ctx.as_int(case)?.below(1 << 24)? as usize;
                    entries.resize(entries.len().max(index + 1), targets[0]);
                    entries[index] = self.shared.block(target);
                }
                let index = self.value(data.operand(0));
                let table = self.b.env.func().jump_tables.push(entries);
                let index = self.b.resize(Op::ZExt, index, self.b.env.pointer_type(0));
                self.finish(Op::BrTable, &[index], Data::Table(table));
            }
            ir::Op::IndirectBr => {
                let address = self.value(data.operand(0));
                self.finish(Op::BrIndirect, &[address], Data::Blocks(targets.as_slice().into()));
            }
            ir::Op::Invoke => {
                let results = self.call(inst, Some(targets[1]))?;
                self.define(inst.into(), results);
                self.jump(targets[0]);
            }
            ir::Op::CallBr => {
                let ConstData::InlineAsm(asm) = self.body.ctx.as_const_data(data.callee()?)? else { return None };
                self.inline_asm(data, asm, &targets)?;
            }
            ir::Op::Resume => {
                let exception = self.value(data.operand(0));
                let chain = self.ordered_chain();
                self.chain = self.b.call_library_in_order("_Unwind_Resume", chain, &[], &[exception])[0];
                self.finish(Op::Unreachable, &[], Data::None);
            }
            ir::Op::CatchSwitch | ir::Op::CatchRet | ir::Op::CleanupRet => self.leave_funclet(data, targets)?,
            _ => return None,
        }
        Some(())
    }

    /// Gives `block` a machine phi for each register of each of its phis, unless it has them.
    pub(super) fn create_phis(&mut self, block: ir::Block) {
        let body = self.body;
        let id = self.shared.block(block);
        if !self.b.env.func()[id].insts.is_empty() {
            return;
        }
        for phi in body.phis(block) {
            let registers = self.registers_of(phi.into());
            let insts = &mut self.b.env.func().blocks[id].insts;
            self.shared.phi_positions[phi] = insts.len();
            insts.extend(registers.into_iter().map(|vreg| Inst::new(Generic::Phi, [vreg.into()], body[phi].origin)));
        }
    }

    /// Adds this block's inputs to the phis of its successors.
    fn feed_phis(&mut self) {
        let body = self.body;
        let from = self.shared.block(self.block);
        let mut inputs = std::mem::take(&mut self.shared.phi_inputs[self.block]);
        inputs.dedup_by_key(|&mut (phi, _)| phi);
        for (phi, value) in inputs {
            self.create_phis(body.block_of(phi));
            let registers = if value.is_const() || self.shared.slots.contains_key(&value) {
                let is_divergent = self.shared.divergent.contains(&phi.into());
                let members = self.all_of(value);
                let registers = self.new_registers(body[phi].ty, is_divergent);
                self.export(&members, &registers, is_divergent);
                registers
            } else {
                self.registers_of(value)
            };
            let phis = &mut self.b.env.func().blocks[self.shared.block(body.block_of(phi))].insts;
            for (machine_phi, vreg) in phis[self.shared.phi_positions[phi]..].iter_mut().zip(registers) {
                machine_phi.operands.extend([Operand::from(vreg), from.into()]);
            }
        }
    }

    pub(super) fn landing_pad(&mut self, data: &InstData) -> Option<Values> {
        let env = self.b.env;
        let id = self.shared.block(self.block);
        let registers = env.lowering.exception_registers()?;
        let pointer = env.pointer_type(0);
        let ctx = &self.body.ctx;
        let clause = |&clause: &Value| {
            let constant = clause.as_const()?;
            let Some(count) = ctx.member_count(ctx.const_type(constant)) else {
                return Some(Clause::Catch(self.type_id(clause)));
            };
            Some(Clause::Filter(
                (0..count).filter_map(|index| Some(self.type_id(ctx.member(constant, index)?.into()))).collect(),
            ))
        };
        let mut clauses: Vec<_> = data.operands().iter().map(clause).collect::<Option<_>>()?;
        if data.flags.contains(ir::Flags::CLEANUP) || clauses.is_empty() {
            clauses.push(Clause::Cleanup);
        }
        let vregs: [VReg; 2] = registers.map(|_| env.func().new_vreg(env.lowering.register_class(pointer, false)));
        {
            let block = &mut env.func().blocks[id];
            block.clauses = clauses;
            block
                .insts
                .push(registers.into_iter().fold(Inst::new(Generic::LandingPad, [], data.origin), Inst::with_def));
            block.insts.extend(vregs.into_iter().zip(registers).map(|(vreg, reg)| Inst::copy(vreg, reg, data.origin)));
        }
        self.recover_stack_pointer();
        let members = self.b.members(data.ty);
        let is_usual = members.len() <= 2 && members.iter().all(|(ty, _)| ty.is_scalar_int());
        let member =
            |((ty, _), vreg): ((Vt, u64), VReg)| self.b.resize(Op::ZExt, self.b.register(pointer, vreg, false), ty);
        is_usual.then(|| members.into_iter().zip(vregs).map(member).collect())
    }

    /// The selector of the exception type that `descriptor` names.
    pub(super) fn type_id(&self, mut descriptor: Value) -> u32 {
        while let Some(ConstData::Expr(cast)) = self.body.ctx.as_const_data(descriptor) {
            descriptor = cast.operands[0].into();
        }
        self.b.env.func().type_id(self.body.ctx.as_global(descriptor))
    }
}
