//! Calls, for any convention: the target says where each part of the arguments goes, and this puts it there.

use std::rc::Rc;

use passlens_ir::{Align, Attr, AttrSet};

use super::{
    Assignment, Builder, Convention, Dag, Data, Declared, Location, Memory, Node, Op, Parameter, Part, Signature, Tail,
    Transfer, Val, Values, Vt,
};
use crate::mir::{BlockId, PhysReg, SymbolRef};

/// The data of a `Call` node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallData {
    /// If there is none, the callee is the last operand.
    pub callee: Option<SymbolRef>,
    pub signature: Signature,
    /// Where each operand after the chain goes.
    pub arguments: Vec<PhysReg>,
    pub results: Vec<PhysReg>,
    /// The bytes of stack that the callee removes.
    pub popped_bytes: u64,
    pub landing_pad: Option<BlockId>,
}

pub struct CallRequest {
    pub chain: Val,
    pub callee: Val,
    pub signature: Signature,
    pub arguments: Vec<(Val, Parameter)>,
    pub results: Vec<Parameter>,
    pub tail: Tail,
    pub landing_pad: Option<BlockId>,
}

/// Where the arguments and results of a call go. A function has one for the calls of itself.
#[derive(Debug)]
pub(super) struct Plan {
    pub signature: Signature,
    /// If the results are returned in memory, its address comes first.
    pub parameters: Vec<Parameter>,
    pub parts: Vec<Part>,
    pub assignment: Assignment,
    pub returns_in_memory: bool,
    /// The register and the type of each part of the results.
    pub results: Vec<(PhysReg, Vt)>,
    /// The `swifterror` part, and the register in which the value that it points at goes both ways.
    pub error: Option<(usize, PhysReg)>,
    pub popped_bytes: u64,
}

impl Plan {
    /// The registers that hold something when the callee returns.
    pub fn outputs(&self) -> impl Iterator<Item = PhysReg> {
        self.results.iter().map(|&(reg, _)| reg).chain(self.error.map(|(_, reg)| reg))
    }

    /// The index of the parameter whose value the callee hands back, as the address of its result.
    pub fn returned_address(&self) -> Option<(usize, PhysReg)> {
        let index = self.parameters.iter().position(|parameter| parameter.attrs.has(Attr::SRet))?;
        self.signature.convention.sret_result.filter(|_| self.results.is_empty()).map(|reg| (index, reg))
    }
}

impl Builder<'_> {
    /// The function fails if the target has no such convention.
    pub(super) fn signature(&self, declared: Declared) -> Signature {
        let Declared { conv, is_variadic, .. } = declared;
        let convention = self.env.lowering.convention(declared).unwrap_or_else(|| {
            let is_otherwise_known =
                self.env.lowering.convention(Declared { is_variadic: false, ..declared }).is_some();
            let variadic = if is_otherwise_known { " with variable arguments" } else { "" };
            self.fail(format!("the calling convention `{conv}`{variadic} is not supported on this target"));
            Convention::PLAIN
        });
        Signature { conv, is_variadic, convention }
    }

    pub(super) fn refuse_unsupported(&self, signature: &Signature, parameters: &[Parameter]) {
        let is_unsupported = |&attr: &Attr| {
            parameters.iter().any(|parameter| parameter.attrs.has(attr))
                && !signature.convention.pinned.iter().any(|&(pinned, _)| pinned == attr)
        };
        if let Some(attr) = [Attr::InAlloca, Attr::Preallocated, Attr::SwiftError].into_iter().find(is_unsupported) {
            self.fail(format!("`{}` parameters are not supported in `{}` on this target", attr.name(), signature.conv));
        }
    }

    /// `None` if the function has failed.
    pub(super) fn plan(
        &self,
        signature: Signature,
        mut parameters: Vec<Parameter>,
        results: &[Parameter],
    ) -> Option<Plan> {
        let env = self.env;
        let convention = &signature.convention;
        self.refuse_unsupported(&signature, &parameters);
        if env.has_failed() {
            return None;
        }
        let result_parts = self.parts_of(results, &signature);
        let registers = env.lowering.assign_results(&signature, &result_parts);
        let returns_in_memory = registers.is_none();
        if returns_in_memory {
            // A jump passes on the address that the function was given, as if that were one more parameter.
            let address = Parameter::new(self.stack_word().ty, AttrSet::of(&[Attr::SRet]));
            parameters.insert(0, Parameter { own_index: Some(u32::MAX), ..address });
        }
        let parts = self.parts_of(&parameters, &signature);
        let assignment = env.lowering.assign_arguments(&signature, &parts).map_err(|cause| self.fail(cause)).ok()?;
        let error = parts.iter().position(|part| part.parameter.attrs.has(Attr::SwiftError));
        let error = error.and_then(|index| Some((index, convention.pinned_register(&parts[index].parameter.attrs)?)));
        let results = registers.into_iter().flatten().zip(result_parts.iter().map(|part| part.ty)).collect();
        // With the return address, a whole number of aligned blocks goes, so tail calls keep the stack aligned.
        let below = self.return_address_bytes(convention);
        let popped_bytes = match convention.callee_pops {
            true => (below + assignment.stack_bytes).next_multiple_of(env.stack_align().bytes()) - below,
            false => 0,
        };
        Some(Plan { signature, parameters, parts, assignment, returns_in_memory, results, error, popped_bytes })
    }

    /// How an address on the stack is accessed.
    pub(super) fn stack_word(&self) -> Memory {
        let space = self.env.module.layout.alloca_space;
        let pointer = self.env.pointer_type(space);
        Memory::new(pointer, pointer.natural_align(), space)
    }

    pub(super) fn return_address_bytes(&self, convention: &Convention) -> u64 {
        if convention.pushes_return_address { self.stack_word().ty.bytes() } else { 0 }
    }

    /// The results and the new chain, or `None` if the call became a jump and so ends the block.
    pub fn call(&self, request: CallRequest) -> Option<(Vec<Val>, Val)> {
        let signature = request.signature;
        let mut chain = request.chain;
        let (mut arguments, parameters): (Vec<_>, Vec<_>) = request.arguments.iter().cloned().unzip();
        let Some(plan) = self.plan(signature, parameters, &request.results) else {
            return Some((request.results.iter().map(|result| self.undef(result.ty)).collect(), chain));
        };
        let is_jump = self.becomes_jump(&request, &plan);
        if plan.returns_in_memory {
            arguments.insert(0, self.result_memory(&request.results, is_jump));
        }
        let mut values = Values::new();
        for (&argument, parameter) in arguments.iter().zip(&plan.parameters) {
            self.pack(argument, parameter, &signature, &mut values);
        }
        let error_address = plan.error.map(|(index, _)| values[index]);
        if let Some((index, _)) = plan.error {
            (values[index], chain) = self.load(values[index].ty, chain, values[index], self.stack_word());
        }
        for &index in &plan.assignment.by_reference {
            values[index] = self.copy_to_frame(&plan.parts[index], values[index], &mut chain);
        }
        let mut inputs = self.place_arguments(&plan, &mut values, is_jump, &mut chain);
        let duplicates = plan.assignment.duplicates.iter();
        inputs.extend(duplicates.map(|&(index, reg)| (reg, self.to_bits(values[index]))));
        if request.tail == Tail::Must && signature.is_variadic {
            let forwarded = self.env.lowering.variadic_registers(&signature, &plan.assignment);
            inputs.extend(forwarded.into_iter().map(|(reg, ty)| (reg, self.live_in(ty, reg, false))));
        }

        let callee = self.direct_callee(request.callee, is_jump).filter(|_| !signature.convention.is_security_boundary);
        let mut operands = vec![chain];
        operands.extend(inputs.iter().map(|&(_, value)| value));
        operands.extend(callee.is_none().then_some(request.callee));
        let data = Data::Call(Rc::new(CallData {
            callee,
            signature,
            arguments: inputs.iter().map(|&(reg, _)| reg).collect(),
            results: plan.outputs().collect(),
            popped_bytes: plan.popped_bytes,
            landing_pad: request.landing_pad,
        }));
        if is_jump {
            self.keep(Node::new(Op::Call, &[], &operands).with_data(data));
            return None;
        }

        let types = plan.results.iter().map(|&(_, ty)| ty).chain(error_address.map(|address| address.ty));
        let types: Vec<_> = types.chain([Vt::CHAIN]).collect();
        let outputs = self.keep(Node::new(Op::Call, &types, &operands).with_data(data));
        chain = outputs[outputs.len() - 1];
        if let Some(address) = error_address {
            chain = self.store(chain, outputs[plan.results.len()], address, self.stack_word());
        }
        Some(match plan.returns_in_memory {
            true => self.load_results(&request.results, arguments[0], chain),
            false => (self.unpack(&request.results, &signature, &outputs), chain),
        })
    }

    /// The symbol that the instruction can name.
    pub(super) fn direct_callee(&self, callee: Val, is_jump: bool) -> Option<SymbolRef> {
        let symbol = self.node_if(callee, Op::Symbol)?.symbol().clone();
        (!is_jump || self.can_jump_to(&symbol)).then_some(symbol)
    }

    /// Writes the stack arguments, and gives the others with their registers.
    fn place_arguments(&self, plan: &Plan, values: &mut [Val], is_jump: bool, chain: &mut Val) -> Vec<(PhysReg, Val)> {
        let assignment = &plan.assignment;
        let space = self.env.module.layout.alloca_space;
        let shift = if is_jump { self.argument_shift(plan) } else { 0 };
        let mut inputs = Vec::new();
        let mut in_memory = Vec::new();
        for (index, location) in assignment.locations.iter().enumerate() {
            match location {
                Location::Reg(reg) => inputs.push((*reg, values[index])),
                _ if is_jump && self.is_in_place(plan, index) => {}
                Location::Stack(offset) => in_memory.push((index, &[][..], *offset)),
                Location::Split(registers, offset) => in_memory.push((index, &registers[..], *offset)),
            }
        }
        if !is_jump {
            let frame = &mut self.env.func().frame;
            frame.outgoing_bytes = frame.outgoing_bytes.max(assignment.stack_bytes).max(plan.popped_bytes);
        }
        let moves_return_address = shift != 0 && plan.signature.convention.pushes_return_address;
        if in_memory.is_empty() && !moves_return_address {
            return inputs;
        }

        // A jump overwrites the caller's arguments, which its own `byval` arguments may still lie in.
        for &(index, ..) in in_memory.iter().filter(|&&(index, ..)| is_jump && plan.parts[index].by_value.is_some()) {
            values[index] = self.copy_to_frame(&plan.parts[index], values[index], chain);
        }
        let word = self.stack_word();
        let below = |offset: i64| self.incoming(word.ty.bytes(), offset - word.ty.bytes() as i64);
        let return_address = moves_return_address.then(|| self.load(word.ty, *chain, below(0), word));
        *chain = return_address.map_or(*chain, |(_, after)| after);
        // Every argument is computed before the first is stored, since computing one may take a call of its own.
        let start = self.keep(Node::new(Op::CallStart, &[Vt::CHAIN], &[&[*chain], &*values].concat()))[0];
        let mut chains = vec![start];
        chains.extend(return_address.map(|(address, _)| self.store(start, address, below(shift), word)));
        let (base, base_align) = match is_jump {
            true => (self.incoming(assignment.stack_bytes, shift), self.env.incoming_align()),
            false => self.outgoing(assignment, start),
        };
        let on_stack = |ty, offset| Memory::new(ty, base_align.at_offset(offset), space);
        for (index, registers, offset) in in_memory {
            let value = values[index];
            let by_value = plan.parts[index].by_value.filter(|_| !assignment.by_reference.contains(&index));
            let Some((size, align)) = by_value else {
                let stored = assignment.stored_type(index, &plan.parts[index], value.ty);
                chains.push(self.store(start, value, self.offset(base, offset), on_stack(stored, offset)));
                continue;
            };
            let word = self.word_type();
            let source = Memory::new(Vt::I8, align, space);
            for (at, &reg) in (0..).step_by(word.bytes() as usize).zip(registers) {
                let piece = Vt::int(8 * word.bytes().min(size - at) as u32);
                let (loaded, after) = self.load(piece, start, self.offset(value, at), source.piece(piece, at));
                inputs.push((reg, self.resize(Op::AnyExt, loaded, word)));
                chains.push(after);
            }
            let in_registers = (registers.len() as u64 * word.bytes()).min(size);
            let to = (self.offset(base, offset), on_stack(Vt::I8, offset));
            let from = (self.offset(value, in_registers), source.piece(Vt::I8, in_registers));
            let rest = self.int(base.ty, (size - in_registers) as i64);
            chains.push(self.copy_memory(Transfer::Copy, start, to, from, rest));
        }
        *chain = self.token_factor(&chains);
        inputs
    }

    /// The address of `size` bytes that lie `offset` above where the stack pointer was when the function was called.
    pub fn incoming(&self, size: u64, offset: i64) -> Val {
        let slot = self.env.func().frame.add_incoming(size, offset);
        self.frame_index(slot)
    }

    /// The address and the alignment of a call's stack arguments.
    fn outgoing(&self, assignment: &Assignment, start: Val) -> (Val, Align) {
        let address = self.keep(Node::new(Op::OutgoingArguments, &[self.stack_word().ty], &[start]))[0];
        let align = Align::new(assignment.stack_align.max(1)).max(self.env.stack_align());
        let frame = &mut self.env.func().frame;
        frame.outgoing_align = frame.outgoing_align.max(assignment.stack_align);
        (address, align)
    }

    /// The address of a copy of `value`, or of the memory that it passes `byval`.
    fn copy_to_frame(&self, part: &Part, value: Val, chain: &mut Val) -> Val {
        let Some((size, align)) = part.by_value else {
            let align = value.ty.natural_align();
            let slot = self.env.func().frame.add_local(align.round_up(value.ty.bytes()), align.bytes());
            *chain = self.store(
                *chain,
                value,
                self.frame_index(slot),
                Memory::new(value.ty, align, self.stack_word().space),
            );
            return self.frame_index(slot);
        };
        let slot = self.env.func().frame.add_local(size, align.bytes());
        let copy = self.frame_index(slot);
        let memory = Memory::new(Vt::I8, align, self.stack_word().space);
        let size = self.int(copy.ty, size as i64);
        *chain = self.copy_memory(Transfer::Copy, *chain, (copy, memory), (value, memory), size);
        copy
    }

    /// Where a callee is to leave results that fit no registers.
    fn result_memory(&self, results: &[Parameter], is_jump: bool) -> Val {
        self.own_result_address().filter(|_| is_jump).unwrap_or_else(|| {
            let (_, size, align) = self.lay_out_results(results);
            let slot = self.env.func().frame.add_local(size, align.bytes());
            self.frame_index(slot)
        })
    }

    /// Where the function writes its result, if that is returned in memory.
    pub(super) fn own_result_address(&self) -> Option<Val> {
        let vreg = self.env.state.result_address.get()?;
        Some(self.register(self.stack_word().ty, vreg, self.env.lowering.has_divergent_parameters()))
    }

    fn load_results(&self, results: &[Parameter], address: Val, chain: Val) -> (Vec<Val>, Val) {
        let load = |(offset, memory): (u64, Memory)| self.load(memory.ty, chain, self.offset(address, offset), memory);
        let (values, mut chains): (Vec<_>, Vec<_>) = self.lay_out_results(results).0.into_iter().map(load).unzip();
        chains.push(chain);
        (values, self.token_factor(&chains))
    }

    /// Where results that are returned in memory lie, with the size and alignment of them all.
    pub(super) fn lay_out_results(&self, results: &[Parameter]) -> (Vec<(u64, Memory)>, u64, Align) {
        let layout = &self.env.module.layout;
        let mut accesses = Vec::new();
        let mut size = 0;
        let mut strictest = Align::ONE;
        for result in results {
            let align = result.ty.natural_align().min(layout.stack_align.unwrap_or(Align::new(8)));
            accesses.push((align.round_up(size), Memory::new(result.ty, align, layout.alloca_space)));
            size = align.round_up(size) + align.round_up(result.ty.bytes());
            strictest = strictest.max(align);
        }
        (accesses, size, strictest)
    }

    /// Calls a routine of libgcc or the C library that has effects. Gives its results, then the new chain.
    pub fn call_library_in_order(&self, name: &str, chain: Val, results: &[Vt], arguments: &[Val]) -> Values {
        let Some((name, conv)) = self.env.lowering.library_routine(name) else {
            let message = format!("this needs a call to `{name}`, which the target has no library for");
            return self.fail_with(&[results, &[Vt::CHAIN]].concat(), message);
        };
        let attrs = &AttrSet::default();
        let ctx = &*self.env.module.ctx;
        let request = CallRequest {
            chain,
            callee: self
                .symbol(self.env.pointer_type(self.env.module.layout.program_space), SymbolRef::external(&name)),
            signature: self.signature(Declared { conv, is_variadic: false, is_definition: false, attrs, ctx }),
            arguments: arguments
                .iter()
                .map(|&argument| (argument, Parameter::new(argument.ty, attrs.clone())))
                .collect(),
            results: results.iter().map(|&ty| Parameter::result(ty, attrs.clone())).collect(),
            tail: Tail::No,
            landing_pad: None,
        };
        self.call(request).into_iter().flat_map(|(values, chain)| values.into_iter().chain([chain])).collect()
    }

    /// Calls a routine that only computes its result.
    pub fn call_library(&self, name: &str, result: Vt, arguments: &[Val]) -> Val {
        self.call_library_in_order(name, Dag::ENTRY, &[result], arguments)[0]
    }
}
