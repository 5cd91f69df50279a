//! Calls and returns, for any convention: values are cut into parts that fit registers, the target says where each
//! part goes, and this puts it there.

use std::rc::Rc;

use passlens_ir::{Align, Attr, AttrSet, CallConv};

use super::{Builder, Dag, Data, Memory, Node, Op, Transfer, TypeAction, Val, Values, Vt};
use crate::mir::{BlockId, PhysReg, SymbolRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub conv: CallConv,
    pub is_variadic: bool,
}

/// A scalar or vector that is passed or returned. An aggregate is several of these.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub ty: Vt,
    pub attrs: AttrSet,
    /// Not one of the variable arguments.
    pub is_fixed: bool,
    /// Its position among the members of its aggregate, and how many those are.
    pub member: (u32, u32),
    /// How wide `zeroext` and `signext` make a narrower integer.
    pub extended_bits: u32,
}

impl Parameter {
    pub fn new(ty: Vt, attrs: AttrSet) -> Self {
        Self { ty, attrs, is_fixed: true, member: (0, 1), extended_bits: 32 }
    }

    fn extension(&self) -> Op {
        match () {
            _ if self.attrs.has(Attr::SignExt) => Op::SExt,
            _ if self.attrs.has(Attr::ZeroExt) => Op::ZExt,
            _ => Op::AnyExt,
        }
    }
}

/// What one register could hold of a parameter.
#[derive(Clone, Debug)]
pub struct Part {
    /// A legal type.
    pub ty: Vt,
    pub parameter: Parameter,
    /// Its position among the parameter's parts, low ones first, and how many those are.
    pub index: u32,
    pub count: u32,
    /// The size and alignment of the memory that is passed in place of this pointer.
    pub by_value: Option<(u64, Align)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Reg(PhysReg),
    /// This far above the stack pointer at the call.
    Stack(u64),
    /// For `byval`: the first words in these registers, and the rest on the stack from this offset on.
    Split(Vec<PhysReg>, u64),
}

#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// One for each part.
    pub locations: Vec<Location>,
    pub stack_bytes: u64,
    /// The strictest alignment of anything on the stack.
    pub stack_align: u64,
}

impl Assignment {
    /// Takes the next `size` bytes of stack.
    pub fn take_stack(&mut self, size: u64, align: Align) -> u64 {
        let offset = align.round_up(self.stack_bytes);
        (self.stack_bytes, self.stack_align) = (offset.saturating_add(size), self.stack_align.max(align.bytes()));
        offset
    }

    pub fn registers(&self) -> impl Iterator<Item = PhysReg> {
        self.locations
            .iter()
            .flat_map(|location| match location {
                Location::Reg(reg) => std::slice::from_ref(reg),
                Location::Split(regs, _) => regs,
                Location::Stack(_) => &[],
            })
            .copied()
    }
}

/// The data of a `Call` node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallData {
    /// If there is none, the callee is the last operand.
    pub callee: Option<SymbolRef>,
    pub signature: Signature,
    /// Where each operand after the chain goes.
    pub arguments: Vec<PhysReg>,
    pub results: Vec<PhysReg>,
    pub landing_pad: Option<BlockId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    No,
    IfPossible,
    /// `musttail`: stack arguments take the place of the caller's own.
    Must,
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

/// Values and registers.
impl Builder<'_> {
    /// The legal type of the registers that hold a `ty`, and how many it takes.
    pub fn register_parts(&self, mut ty: Vt) -> (Vt, u32) {
        let mut total = 1;
        while !self.is_legal_type(ty) {
            let (part, count) = self.type_action(ty).parts(ty);
            (ty, total) = (part, total * count);
        }
        (ty, total)
    }

    /// Cuts `value` into values of legal types. An integer is extended by `extension`.
    pub fn to_registers(&self, value: Val, extension: Op, out: &mut Values) {
        let parts = match self.type_action(value.ty) {
            TypeAction::Legal => return out.push(value),
            TypeAction::Promote(wide) => vec![self.cast(extension, value, wide)],
            TypeAction::Soften(bits) => vec![self.bitcast(value, bits)],
            TypeAction::Expand(half) => {
                [value, self.shift(Op::LShr, value, half.bits())].map(|part| self.cast(Op::Trunc, part, half)).into()
            }
            TypeAction::Split(half) => [0, half.lanes()].map(|start| self.subvector(value, start, half.lanes())).into(),
            TypeAction::Widen(long) => vec![self.subvector(value, 0, long.lanes())],
            TypeAction::Scalarize(_) => self.lanes(value),
        };
        parts.into_iter().for_each(|part| self.to_registers(part, extension, out));
    }

    /// The reverse of `to_registers`.
    pub fn from_registers(&self, ty: Vt, extension: Op, registers: &[Val]) -> Val {
        let action = self.type_action(ty);
        if action == TypeAction::Legal {
            return registers[0];
        }
        let (part, count) = action.parts(ty);
        let chunks = registers.chunks(registers.len() / count as usize);
        let parts: Values = chunks.map(|chunk| self.from_registers(part, extension, chunk)).collect();
        match action {
            TypeAction::Promote(_) => self.narrow_extended(parts[0], extension, ty),
            TypeAction::Expand(_) => self.value(Op::BuildPair, ty, &parts),
            TypeAction::Split(_) => self.concat(parts[0], parts[1]),
            TypeAction::Widen(_) => self.subvector(parts[0], 0, ty.lanes()),
            TypeAction::Scalarize(_) => self.build_vector(ty, &parts),
            TypeAction::Soften(_) | TypeAction::Legal => self.bitcast(parts[0], ty),
        }
    }

    /// The `ty` that `wide` is known to be an extension of.
    pub fn narrow_extended(&self, wide: Val, extension: Op, ty: Vt) -> Val {
        let asserted = match extension {
            Op::ZExt => self.value_with(Op::AssertZext, wide.ty, &[wide], Data::Bits(ty.bits())),
            Op::SExt => self.value_with(Op::AssertSext, wide.ty, &[wide], Data::Bits(ty.bits())),
            _ => wide,
        };
        self.cast(Op::Trunc, asserted, ty)
    }

    fn passed_type(&self, parameter: &Parameter, signature: &Signature) -> Vt {
        let ty = self.env.lowering.passed_as(parameter, signature);
        let is_extended =
            ty.is_scalar_int() && ty.bits() < parameter.extended_bits && parameter.extension() != Op::AnyExt;
        if is_extended { Vt::int(parameter.extended_bits) } else { ty }
    }

    pub(super) fn parts_of(&self, parameters: &[Parameter], signature: &Signature) -> Vec<Part> {
        let layout = &self.env.module.layout;
        let mut parts = Vec::new();
        for parameter in parameters {
            let (ty, count) = self.register_parts(self.passed_type(parameter, signature));
            let by_value = parameter.attrs.ty(Attr::ByVal).filter(|&ty| layout.has_fixed_size(ty));
            let by_value =
                by_value.map(|ty| (layout.alloc_size(ty), parameter.attrs.align().unwrap_or(layout.abi_align(ty))));
            parts.extend((0..count).map(|index| Part { ty, parameter: parameter.clone(), index, count, by_value }));
        }
        parts
    }

    pub(super) fn pack(&self, value: Val, parameter: &Parameter, signature: &Signature, out: &mut Values) {
        let passed = self.passed_type(parameter, signature);
        let value = match value.ty {
            ty if ty.total_bits() == passed.total_bits() => self.bitcast(value, passed),
            ty => {
                let (narrow, wide) = extension_types(ty, passed);
                self.bitcast(self.cast(parameter.extension(), self.bitcast(value, narrow), wide), passed)
            }
        };
        self.to_registers(value, parameter.extension(), out);
    }

    /// The parameters, from the values of their parts.
    pub(super) fn unpack(&self, parameters: &[Parameter], signature: &Signature, mut parts: &[Val]) -> Vec<Val> {
        let mut unpack_one = |parameter: &Parameter| {
            let passed = self.passed_type(parameter, signature);
            let own = parts.split_off(..self.register_parts(passed).1 as usize).unwrap_or_default();
            let value = self.from_registers(passed, Op::AnyExt, own);
            if passed.total_bits() == parameter.ty.total_bits() {
                return self.bitcast(value, parameter.ty);
            }
            let (narrow, wide) = extension_types(parameter.ty, passed);
            self.bitcast(self.narrow_extended(self.bitcast(value, wide), parameter.extension(), narrow), parameter.ty)
        };
        parameters.iter().map(&mut unpack_one).collect()
    }
}

/// The two ends of the extension that makes `ty` as long as `passed`. In one integer, integer lanes are spread out and
/// float lanes stay together.
fn extension_types(ty: Vt, passed: Vt) -> (Vt, Vt) {
    match ty.is_vector() && !passed.is_vector() {
        false => (ty.as_int(), passed.as_int()),
        true if ty.is_int() => (ty, ty.with_bits(passed.bits() / ty.lanes())),
        true => (Vt::int(ty.total_bits()), passed),
    }
}

/// Calls.
impl Builder<'_> {
    /// The results and the new chain, or `None` if the call became a jump and so ends the block.
    pub fn call(&self, mut request: CallRequest) -> Option<(Vec<Val>, Val)> {
        let (lowering, signature) = (self.env.lowering, request.signature);
        let result_parts = self.parts_of(&request.results, &signature);
        let Some(results) = lowering.assign_results(&signature, &result_parts) else {
            return self.call_returning_in_memory(request);
        };
        let parameters: Vec<_> = request.arguments.iter().map(|(_, parameter)| parameter.clone()).collect();
        let parts = self.parts_of(&parameters, &signature);
        let assignment = match lowering.assign_arguments(&signature, &parts) {
            Ok(assignment) => assignment,
            Err(message) => {
                self.fail(message);
                return Some((request.results.iter().map(|result| self.undef(result.ty)).collect(), request.chain));
            }
        };
        if request.tail == Tail::IfPossible
            && (assignment.stack_bytes != 0 || parts.iter().any(|part| part.by_value.is_some()))
        {
            request.tail = Tail::No;
        }
        let mut values = Values::new();
        request.arguments.iter().for_each(|(value, parameter)| self.pack(*value, parameter, &signature, &mut values));
        let mut operands = self.place_arguments(&request, &parts, &values, &assignment);
        let callee = self.node_if(request.callee, Op::Symbol).map(|symbol| symbol.symbol().clone());
        if callee.is_none() {
            operands.push(request.callee);
        }
        let (arguments, landing_pad) = (assignment.registers().collect(), request.landing_pad);
        let data = Data::Call(Rc::new(CallData { callee, signature, arguments, results, landing_pad }));
        if request.tail != Tail::No {
            self.keep(Node::new(Op::Call, &[], &operands).with_data(data));
            return None;
        }
        let types: Vec<_> = result_parts.iter().map(|part| part.ty).chain([Vt::CHAIN]).collect();
        let outputs = self.keep(Node::new(Op::Call, &types, &operands).with_data(data));
        Some((self.unpack(&request.results, &signature, &outputs), outputs[outputs.len() - 1]))
    }

    /// Writes the stack arguments. Gives the chain after that, followed by the register arguments.
    fn place_arguments(
        &self,
        request: &CallRequest,
        parts: &[Part],
        values: &[Val],
        assignment: &Assignment,
    ) -> Vec<Val> {
        let mut operands = vec![request.chain];
        if assignment.locations.iter().all(|location| matches!(location, Location::Reg(_))) {
            return [&operands, values].concat();
        }
        let space = self.env.module.layout.alloca_space;
        let values = self.copies_for_must_tail(request, parts, values, &mut operands[0]);
        // Every argument is computed before the first is stored, since computing one may take a call of its own.
        let start = self.keep(Node::new(Op::CallStart, &[Vt::CHAIN], &[&operands[..], &values].concat()))[0];
        let base = if request.tail == Tail::Must {
            let slot = self.env.func().frame.add_incoming(assignment.stack_bytes, 0);
            self.frame_index(slot)
        } else {
            let frame = &mut self.env.func().frame;
            frame.outgoing_bytes = frame.outgoing_bytes.max(assignment.stack_bytes);
            frame.outgoing_align = frame.outgoing_align.max(assignment.stack_align);
            self.keep(Node::new(Op::OutgoingArguments, &[self.env.pointer_type(space)], &[start]))[0]
        };
        let on_stack = |ty, offset| Memory::new(ty, Align::new(assignment.stack_align.max(1)).at_offset(offset), space);
        let mut chains = vec![start];
        for ((part, &value), location) in parts.iter().zip(&values).zip(&assignment.locations) {
            let (registers, offset) = match location {
                Location::Reg(_) => {
                    operands.push(value);
                    continue;
                }
                Location::Stack(offset) => (&[][..], *offset),
                Location::Split(registers, offset) => (&registers[..], *offset),
            };
            let Some((size, align)) = part.by_value else {
                chains.push(self.store(start, value, self.offset(base, offset), on_stack(value.ty, offset)));
                continue;
            };
            let (word, source) = (self.word_type(), Memory::new(Vt::I8, align, space));
            let in_registers = (registers.len() as u64 * word.bytes()).min(size);
            for at in (0..registers.len() as u64).map(|index| index * word.bytes()) {
                let piece = Vt::int(8 * word.bytes().min(size - at) as u32);
                let (loaded, chain) = self.load(piece, start, self.offset(value, at), source.piece(piece, at));
                operands.push(self.resize(Op::AnyExt, loaded, word));
                chains.push(chain);
            }
            let to = (self.offset(base, offset), on_stack(Vt::I8, offset));
            let from = (self.offset(value, in_registers), source.piece(Vt::I8, in_registers));
            chains.push(self.copy_memory(
                Transfer::Copy,
                start,
                to,
                from,
                self.int(base.ty, (size - in_registers) as i64),
            ));
        }
        operands[0] = self.token_factor(&chains);
        operands
    }

    /// A `musttail` call overwrites the caller's arguments, which its own `byval` arguments may still lie in.
    fn copies_for_must_tail(&self, request: &CallRequest, parts: &[Part], values: &[Val], chain: &mut Val) -> Vec<Val> {
        let mut copy = |(part, &value): (&Part, &Val)| {
            let Some((size, align)) = part.by_value.filter(|_| request.tail == Tail::Must) else { return value };
            let slot = self.env.func().frame.add_local(size, align.bytes());
            let (copy, memory) =
                (self.frame_index(slot), Memory::new(Vt::I8, align, self.env.module.layout.alloca_space));
            *chain = self.copy_memory(
                Transfer::Copy,
                *chain,
                (copy, memory),
                (value, memory),
                self.int(copy.ty, size as i64),
            );
            copy
        };
        parts.iter().zip(values).map(&mut copy).collect()
    }

    fn call_returning_in_memory(&self, mut request: CallRequest) -> Option<(Vec<Val>, Val)> {
        let (accesses, size, align) = self.lay_out_results(&std::mem::take(&mut request.results));
        let slot = self.env.func().frame.add_local(size, align.bytes());
        let address = self.frame_index(slot);
        request.arguments.insert(0, (address, Parameter::new(address.ty, AttrSet::of(&[Attr::SRet]))));
        let (_, chain) = self.call(CallRequest { tail: Tail::No, ..request })?;
        let load =
            |&(offset, memory): &(u64, Memory)| self.load(memory.ty, chain, self.offset(address, offset), memory);
        let (values, mut chains): (Vec<_>, Vec<_>) = accesses.iter().map(load).unzip();
        chains.push(chain);
        Some((values, self.token_factor(&chains)))
    }

    /// Where results that are returned in memory lie, with the size and alignment of them all.
    pub(super) fn lay_out_results(&self, results: &[Parameter]) -> (Vec<(u64, Memory)>, u64, Align) {
        let layout = &self.env.module.layout;
        let (mut accesses, mut size, mut strictest) = (Vec::new(), 0, Align::ONE);
        for result in results {
            let align = result.ty.natural_align().min(layout.stack_align.unwrap_or(Align::new(8)));
            accesses.push((align.round_up(size), Memory::new(result.ty, align, layout.alloca_space)));
            (size, strictest) = (align.round_up(size) + align.round_up(result.ty.bytes()), strictest.max(align));
        }
        (accesses, size, strictest)
    }

    /// Calls a routine of libgcc or the C library that has effects. Gives its results, then the new chain.
    pub fn call_library_in_order(&self, name: &str, chain: Val, results: &[Vt], arguments: &[Val]) -> Values {
        let Some((name, conv)) = self.env.lowering.library_routine(name) else {
            let message = format!("this needs a call to `{name}`, which the target has no library for");
            return self.fail_with(&[results, &[Vt::CHAIN]].concat(), message);
        };
        let plain = |ty| Parameter::new(ty, AttrSet::default());
        let request = CallRequest {
            chain,
            callee: self
                .symbol(self.env.pointer_type(self.env.module.layout.program_space), SymbolRef::external(&name)),
            signature: Signature { conv, is_variadic: false },
            arguments: arguments.iter().map(|&argument| (argument, plain(argument.ty))).collect(),
            results: results.iter().copied().map(plain).collect(),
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
