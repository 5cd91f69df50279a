//! The function's own side of its convention: its parameters and its returns.

use passlens_ir::{self as ir, Align, Attr, InstData, Intrinsic, Type, Value};

use super::BlockBuilder;
use crate::dag::call::Plan;
use crate::dag::parts::extension;
use crate::dag::{Dag, Data, Declared, Location, Memory, Op, Parameter, Transfer, Val, Values};

impl BlockBuilder<'_, '_> {
    fn own_results(&self) -> Vec<Parameter> {
        let module = self.b.env.module;
        let function = self.b.env.function;
        let ty = module.ctx.signature(module[function].value_type).map_or(Type::VOID, |ty| ty.ret);
        self.results(ty, &module.function(function).attrs.ret)
    }

    pub(super) fn receive_parameters(&mut self) {
        let attrs = &self.b.env.module.function(self.b.env.function).attrs;
        let group = |(index, param): (usize, &ir::Param)| {
            self.parameters(param.ty, attrs.param(index), true, Value::Arg(index as u32))
        };
        let groups: Vec<_> = self.body.params().iter().enumerate().map(group).collect();
        let parameters = groups.concat();
        let special = self.b.env.lowering.special_parameters(&self.b);
        if special.is_some() {
            self.b.refuse_unsupported(&self.b.env.signature(), &parameters);
        }
        let values = special.or_else(|| self.passed_parameters(parameters));
        let mut values = values.unwrap_or_default().into_iter();
        for (index, group) in (0..).zip(&groups) {
            let members: Values = values.by_ref().take(group.len()).collect();
            if self.b.env.has_failed() {
                return;
            }
            if let Some(slot) = members.first().and_then(|&first| self.b.node_if(first, Op::FrameIndex)) {
                self.shared.slots.insert(Value::Arg(index), slot.slot());
            }
            self.define(Value::Arg(index), members);
        }
    }

    fn passed_parameters(&mut self, parameters: Vec<Parameter>) -> Option<Vec<Val>> {
        let env = self.b.env;
        let signature = self.b.signature(Declared::definition(env.module, env.function));
        let plan = self.b.plan(signature, parameters, &self.own_results())?;
        let plan = env.state.plan.get_or_init(|| plan.into());
        let outputs = plan.outputs().chain(plan.returned_address().map(|(_, reg)| reg));
        env.func().frame.returned = outputs.filter(|&reg| signature.convention.saves(reg)).collect();
        env.func().frame.popped_bytes = plan.popped_bytes;

        let received: Vec<_> = (0..plan.parts.len()).map(|index| self.receive(plan, index)).collect();
        let mut values = self.b.unpack(&plan.parameters, &signature, &received);
        let address = if plan.returns_in_memory { Some(0) } else { plan.returned_address().map(|(index, _)| index) };
        if let Some(index) = address {
            let is_divergent = env.lowering.has_divergent_parameters();
            let vreg = env.func().new_vreg(env.lowering.register_class(values[index].ty, is_divergent));
            self.export(&[values[index]], &[vreg], is_divergent);
            env.state.result_address.set(Some(vreg));
        }
        if signature.is_variadic
            && self.body.all_insts().any(|inst| self.body[inst].intrinsic() == Some(Intrinsic::VaStart))
        {
            self.chain = env.lowering.save_variadic_registers(&self.b, self.chain, &plan.assignment);
        }
        values.drain(..usize::from(plan.returns_in_memory));
        Some(values)
    }

    fn receive(&mut self, plan: &Plan, index: usize) -> Val {
        let part = &plan.parts[index];
        let location = &plan.assignment.locations[index];
        let env = self.b.env;
        let word = self.b.stack_word();
        let is_divergent = env.lowering.has_divergent_parameters() && !part.parameter.attrs.has(Attr::InReg);
        let is_reference = plan.assignment.by_reference.contains(&index);
        let ty = if is_reference { word.ty } else { part.ty };
        let value = match (location, part.by_value.filter(|_| !is_reference)) {
            (&Location::Reg(reg), _) => self.b.live_in(ty, reg, is_divergent),
            (&Location::Stack(offset), Some((size, _))) => self.b.incoming(size, offset as i64),
            (&Location::Stack(offset), None) => {
                let stored = plan.assignment.stored_type(index, part, ty);
                let align = env.incoming_align().at_offset(offset).min(stored.natural_align());
                // Only a tail call ever overwrites the arguments.
                let is_constant = !self.shared.has_must_tail && !plan.signature.convention.callee_pops;
                let memory = Memory { is_constant, ..Memory::new(stored, align, word.space) };
                let value = self.load_at_entry(self.b.incoming(stored.bytes(), offset as i64), memory);
                if stored == ty { value } else { self.b.cast(extension(&part.parameter), value, ty) }
            }
            (Location::Split(registers, offset), by_value) => {
                let b = &self.b;
                let (size, align) = by_value.unwrap_or((0, Align::ONE));
                let in_registers = registers.len() as u64 * word.ty.bytes();
                let slot = env.func().frame.add_local(size.max(in_registers), align.max(word.align()).bytes());
                let copy = b.frame_index(slot);
                for (at, &reg) in (0..).step_by(word.ty.bytes() as usize).zip(registers) {
                    self.chain = b.store(self.chain, b.live_in(word.ty, reg, is_divergent), b.offset(copy, at), word);
                }
                let rest = size.saturating_sub(in_registers);
                let to = (b.offset(copy, in_registers), word);
                let from = (b.incoming(rest, *offset as i64), word);
                self.chain = b.copy_memory(Transfer::Copy, self.chain, to, from, b.int(copy.ty, rest as i64));
                copy
            }
        };
        if plan.error.is_some_and(|(error, _)| error == index) {
            let slot = env.func().frame.add_local(word.ty.bytes(), word.ty.bytes());
            self.shared.error_slot = Some(slot);
            self.chain = self.b.store(self.chain, value, self.b.frame_index(slot), word);
            return self.b.frame_index(slot);
        }
        match is_reference && part.by_value.is_none() {
            true => self.load_at_entry(value, Memory::new(part.ty, word.align(), word.space)),
            false => value,
        }
    }

    fn load_at_entry(&mut self, address: Val, memory: Memory) -> Val {
        let (value, chain) = self.b.load(memory.ty, Dag::ENTRY, address, memory);
        self.loads.extend((!memory.is_constant).then_some(chain));
        value
    }

    pub(super) fn return_from_function(&mut self, ret: &InstData) {
        let values = ret.operands().first().map(|&value| self.all_of(value)).unwrap_or_default();
        let results = self.own_results();
        let chain = self.ordered_chain();
        let b = &self.b;
        let mut parts = Values::new();
        let mut registers = Vec::new();
        match b.env.state.plan.get() {
            _ if b.env.has_failed() => return,
            None if values.is_empty() => {}
            None => return b.fail("this calling convention cannot return a value of this type"),
            Some(plan) => {
                let address = b.own_result_address();
                if let Some(address) = address.filter(|_| plan.returns_in_memory) {
                    let store = |(&value, (at, memory))| b.store(chain, value, b.offset(address, at), memory);
                    let stores: Values = values.iter().zip(b.lay_out_results(&results).0).map(store).collect();
                    self.chain = b.token_factor(&stores);
                } else {
                    for (&value, result) in values.iter().zip(&results) {
                        b.pack(value, result, &plan.signature, &mut parts);
                    }
                }
                if let Some(slot) = self.shared.error_slot {
                    let (error, after) = b.load(b.stack_word().ty, chain, b.frame_index(slot), b.stack_word());
                    parts.push(error);
                    self.loads.push(after);
                }
                registers.extend(plan.outputs());
                if let Some((address, (_, register))) = address.zip(plan.returned_address()) {
                    parts.push(address);
                    registers.push(register);
                }
            }
        }
        self.finish(Op::Return, &parts, Data::Registers(registers.into()));
    }
}
