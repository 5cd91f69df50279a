//! The function's own parameters and results, and its calls.

use passlens_ir::{self as ir, Align, Attr, AttrSet, ConstData, Flags, InstData, Intrinsic, Type, Value};

use super::BlockBuilder;
use crate::dag::{CallRequest, Dag, Data, Location, Memory, Op, Parameter, Part, Signature, Tail, Val, Values, Vt};
use crate::mir::BlockId;

impl BlockBuilder<'_, '_> {
    fn own_signature(&self) -> (Signature, Vec<Parameter>) {
        let env = self.b.env;
        let (function, ty) =
            (env.module.function(env.function), self.body.ctx.signature(env.module[env.function].value_type));
        (env.signature(), self.results(ty.map_or(Type::VOID, |ty| ty.ret), &function.attrs.ret))
    }

    fn parameters(&self, ty: Type, attrs: &AttrSet, is_fixed: bool) -> Vec<Parameter> {
        let members = self.b.members(ty);
        let count = members.len() as u32;
        (0..)
            .zip(members)
            .map(|(index, (ty, _))| Parameter { is_fixed, member: (index, count), ..Parameter::new(ty, attrs.clone()) })
            .collect()
    }

    fn results(&self, ty: Type, attrs: &AttrSet) -> Vec<Parameter> {
        let extended_bits = self.b.env.lowering.extended_result_bits();
        self.parameters(ty, attrs, true).into_iter().map(|result| Parameter { extended_bits, ..result }).collect()
    }

    pub(super) fn receive_parameters(&mut self) {
        let attrs = &self.b.env.module.function(self.b.env.function).attrs;
        let declared = self.body.params().iter().enumerate();
        let groups: Vec<_> =
            declared.map(|(index, param)| self.parameters(param.ty, attrs.param(index), true)).collect();
        let values =
            self.b.env.lowering.special_parameters(&self.b).or_else(|| self.passed_parameters(groups.concat()));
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

    fn passed_parameters(&mut self, mut parameters: Vec<Parameter>) -> Option<Vec<Val>> {
        let (signature, results) = self.own_signature();
        let (b, env) = (&self.b, self.b.env);
        let returns_in_memory = env.lowering.assign_results(&signature, &b.parts_of(&results, &signature)).is_none();
        if returns_in_memory {
            parameters.insert(
                0,
                Parameter::new(env.pointer_type(env.module.layout.alloca_space), AttrSet::of(&[Attr::SRet])),
            );
        }
        let parts = b.parts_of(&parameters, &signature);
        let assignment = env.lowering.assign_arguments(&signature, &parts).map_err(|message| b.fail(message)).ok()?;
        let received: Vec<_> =
            parts.iter().zip(&assignment.locations).map(|(part, location)| self.receive(part, location)).collect();
        let b = &self.b;
        let mut values = b.unpack(&parameters, &signature, &received);
        let is_returned =
            |parameter: &Parameter| parameter.attrs.has(Attr::SRet) && env.lowering.sret_register().is_some();
        if let Some(index) = if returns_in_memory { Some(0) } else { parameters.iter().position(is_returned) } {
            let is_divergent = env.lowering.has_divergent_parameters();
            let vreg = env.func().new_vreg(env.lowering.register_class(values[index].ty, is_divergent));
            self.export(&[values[index]], &[vreg], is_divergent);
            self.shared.result_address = Some(vreg);
        }
        if signature.is_variadic
            && self.body.all_insts().any(|inst| self.body[inst].intrinsic() == Some(Intrinsic::VaStart))
        {
            self.chain = env.lowering.save_variadic_registers(b, self.chain, &assignment);
        }
        values.drain(..usize::from(returns_in_memory));
        Some(values)
    }

    fn receive(&mut self, part: &Part, location: &Location) -> Val {
        let (b, env) = (&self.b, self.b.env);
        let (space, is_divergent) = (env.module.layout.alloca_space, env.lowering.has_divergent_parameters());
        let is_divergent = is_divergent && !part.parameter.attrs.has(Attr::InReg);
        let incoming = |size, offset| {
            let slot = env.func().frame.add_incoming(size, offset);
            b.frame_index(slot)
        };
        match (location, part.by_value) {
            (Location::Reg(reg), _) => b.live_in(part.ty, *reg, is_divergent),
            (Location::Stack(offset), Some((size, _))) => incoming(size, *offset as i64),
            (Location::Stack(offset), None) => {
                let align = env
                    .module
                    .layout
                    .stack_align
                    .unwrap_or(Align::new(4))
                    .at_offset(*offset)
                    .min(part.ty.natural_align());
                // Only a `musttail` call ever overwrites the arguments.
                let is_constant = !self.shared.has_must_tail;
                let memory = Memory { is_constant, ..Memory::new(part.ty, align, space) };
                let (value, chain) = b.load(part.ty, Dag::ENTRY, incoming(part.ty.bytes(), *offset as i64), memory);
                self.loads.extend((!is_constant).then_some(chain));
                value
            }
            (Location::Split(registers, offset), by_value) => {
                let (word, (size, align)) = (b.word_type(), by_value.unwrap_or((0, Align::ONE)));
                let in_registers = registers.len() as u64 * word.bytes();
                let slot = env.func().frame.add_local(size.max(in_registers), align.bytes().max(word.bytes()));
                let (copy, memory) = (b.frame_index(slot), Memory::new(word, word.natural_align(), space));
                for (at, &reg) in (0..).step_by(word.bytes() as usize).zip(registers) {
                    self.chain = b.store(self.chain, b.live_in(word, reg, is_divergent), b.offset(copy, at), memory);
                }
                let rest = size.saturating_sub(in_registers);
                let (to, from) = ((b.offset(copy, in_registers), memory), (incoming(rest, *offset as i64), memory));
                self.chain =
                    b.copy_memory(crate::dag::Transfer::Copy, self.chain, to, from, b.int(copy.ty, rest as i64));
                copy
            }
        }
    }

    pub(super) fn return_from_function(&mut self, ret: &InstData) {
        let values = ret.operands().first().map(|&value| self.all_of(value)).unwrap_or_default();
        let ((signature, results), chain) = (self.own_signature(), self.ordered_chain());
        let (b, env) = (&self.b, self.b.env);
        if env.has_failed() {
            return;
        }
        let pointer = env.pointer_type(env.module.layout.alloca_space);
        let address =
            self.shared.result_address.map(|vreg| b.register(pointer, vreg, env.lowering.has_divergent_parameters()));
        let mut parts = Values::new();
        let mut registers = match (env.lowering.assign_results(&signature, &b.parts_of(&results, &signature)), address)
        {
            (Some(registers), _) => {
                values.iter().zip(&results).for_each(|(&value, result)| b.pack(value, result, &signature, &mut parts));
                registers
            }
            (None, Some(address)) => {
                let stores = values.iter().zip(b.lay_out_results(&results).0);
                let stores: Values =
                    stores.map(|(&value, (at, memory))| b.store(chain, value, b.offset(address, at), memory)).collect();
                self.chain = b.token_factor(&stores);
                Vec::new()
            }
            (None, None) => return b.fail("this calling convention cannot return a value of this type"),
        };
        if let Some((address, register)) = address.zip(env.lowering.sret_register()).filter(|_| registers.is_empty()) {
            parts.push(address);
            registers.push(register);
        }
        self.finish(Op::Return, &parts, Data::Registers(registers.into()));
    }

    /// A `call` or an `invoke`.
    pub(super) fn call(&mut self, inst: ir::Inst, landing_pad: Option<BlockId>) -> Option<Values> {
        let (data, module) = (&self.body[inst], self.b.env.module);
        let (info, callee) = (data.call()?, data.callee()?);
        if let Some(intrinsic) = info.intrinsic {
            return self.intrinsic(intrinsic, data);
        }
        if let Some(ConstData::InlineAsm(asm)) = module.ctx.as_const_data(callee) {
            return self.inline_asm(data, asm, &[]);
        }
        if let Some((tag, _)) =
            data.bundles().find(|&(tag, _)| !matches!(module.ctx.bytes(tag), b"kcfi" | b"convergencectrl"))
        {
            self.b
                .fail(format!("the operand bundle `{}` is not supported by the code generator", module.ctx.text(tag)));
            return None;
        }
        if let Some(value) = landing_pad.is_none().then(|| self.inline_library_call(inst)).flatten() {
            return Some(Values::from_slice(&[value]));
        }
        let ty = module.ctx.signature(info.signature)?;
        let declared = module.direct_callee(data).map(|callee| &module.function(callee).attrs);
        let merged = |own: &AttrSet, declared: Option<&AttrSet>| {
            let mut attrs = own.clone();
            let missing = |&attr: &Attr| !own.has(attr) && declared.is_some_and(|declared| declared.has(attr));
            for attr in [Attr::ZeroExt, Attr::SignExt, Attr::ByVal, Attr::SRet, Attr::Nest].into_iter().filter(missing)
            {
                declared
                    .and_then(|declared| declared.get(attr))
                    .into_iter()
                    .for_each(|value| attrs.set(attr, value.clone()));
            }
            attrs
        };
        let mut arguments = Vec::new();
        for (index, &argument) in data.args().iter().enumerate() {
            let attrs = merged(info.attrs.param(index), declared.map(|attrs| attrs.param(index)));
            let parameters = self.parameters(self.body.type_of(argument), &attrs, index < ty.params.len());
            arguments.extend(self.all_of(argument).into_iter().zip(parameters));
        }
        let result_attrs = merged(&info.attrs.ret, declared.map(|attrs| &attrs.ret));
        let signature = Signature { conv: info.conv, is_variadic: ty.variadic };
        let request = CallRequest {
            callee: self.value(callee),
            chain: self.ordered_chain(),
            tail: self.tail_kind(inst, &signature, &result_attrs),
            results: self.results(data.ty, &result_attrs),
            signature,
            arguments,
            landing_pad,
        };
        if self.b.env.has_failed() {
            return None;
        }
        let Some((results, chain)) = self.b.call(request) else {
            self.has_ended = true;
            return Some(Values::new());
        };
        self.chain = chain;
        Some(results.into())
    }

    fn tail_kind(&self, call: ir::Inst, callee: &Signature, result_attrs: &AttrSet) -> Tail {
        let (body, env) = (self.body, self.b.env);
        let flags = body[call].flags;
        if !flags.intersects(Flags::TAIL | Flags::MUST_TAIL) {
            return Tail::No;
        }
        let (caller, attrs) = (self.own_signature().0, &env.module.function(env.function).attrs);
        let is_allowed = env.lowering.allows_tail_call(&caller, callee);
        if flags.contains(Flags::MUST_TAIL) {
            if !is_allowed || caller.is_variadic {
                self.b.fail("this `musttail` call cannot become a jump on this target");
            }
            return Tail::Must;
        }
        let is_hint =
            |&inst: &ir::Inst| body[inst].intrinsic().is_some_and(Intrinsic::is_hint) && body[inst].ty == Type::VOID;
        let next = std::iter::successors(body.next(call), |&inst| body.next(inst)).find(|inst| !is_hint(inst));
        let returns_it = next.map(|next| &body[next]).filter(|next| next.op == ir::Op::Ret).is_some_and(|ret| {
            let extends_alike =
                [Attr::ZeroExt, Attr::SignExt].iter().all(|&attr| !attrs.ret.has(attr) || result_attrs.has(attr));
            // An ignored result on the x87 stack would still have to be popped.
            let is_ignorable = || self.b.members(body[call].ty).iter().all(|&(ty, _)| ty.scalar() != Vt::F80);
            ret.operands().first().map_or_else(is_ignorable, |&value| value == call.into() && extends_alike)
        });
        let is_disabled = attrs.function.string(&body.ctx, "disable-tail-calls") == Some(b"true");
        let has_duties = self.shared.result_address.is_some() || env.func().calls_returns_twice;
        if env.optimizes && is_allowed && returns_it && !is_disabled && !has_duties {
            Tail::IfPossible
        } else {
            Tail::No
        }
    }
}
