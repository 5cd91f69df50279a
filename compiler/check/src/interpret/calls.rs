//! Calls and returns.

use passlens_ir::{
    Align, Attr, AttrSet, Attributes, CallConv, ConstData, Flags, GlobalId, Inst, InstData, MemoryEffects, Op, Type,
};
use smallvec::SmallVec;

use super::machine::{Frame, Operands};
use super::value::check_fits_register;
use super::{Machine, ObjectKind, Result, Scalar, StopKind, Val, stop, undefined, unsupported};

/// What a frame costs of the memory limit, besides its registers.
const FRAME_BYTES: u64 = 64;
const REGISTER_BYTES: u64 = 16;

/// The attributes of a call and of its callee, where there is one.
type Sources<'a> = SmallVec<[&'a Attributes; 2]>;

fn for_parameter<'a>(sources: &Sources<'a>, index: usize) -> SmallVec<[&'a AttrSet; 2]> {
    sources.iter().map(|attrs| attrs.param(index)).collect()
}

/// What a call passes.
#[derive(Clone)]
pub(super) struct Arguments {
    pub values: Operands,
    pub types: SmallVec<[Type; 6]>,
    /// For one that is `byval`, the type of what it points to.
    pub copied: SmallVec<[Option<Type>; 6]>,
}

impl Arguments {
    fn split_off(&mut self, at: usize) -> Self {
        Self {
            values: self.values.drain(at..).collect(),
            types: self.types.drain(at..).collect(),
            copied: self.copied.drain(at..).collect(),
        }
    }

    fn append(&mut self, more: Self) {
        self.values.extend(more.values);
        self.types.extend(more.types);
        self.copied.extend(more.copied);
    }
}

/// A call that the interpreter carries out itself.
pub(super) struct Call<'a> {
    pub data: &'a InstData,
    pub args: &'a [Val],
    pub types: &'a [Type],
}

impl<'m> Machine<'m> {
    pub(super) fn function_at(&self, pointer: &Scalar) -> Option<GlobalId> {
        let object = self.memory.object(self.memory.slot_of(pointer)?);
        if let ObjectKind::Function(id) = object.kind {
            (object.address == pointer.address()).then_some(id)
        } else {
            None
        }
    }

    fn sources(&self, call: Option<&'m InstData>, callee: Option<GlobalId>) -> Sources<'m> {
        let callee = callee.and_then(|id| self.module[id].function()).map(|function| &function.attrs);
        call.and_then(InstData::call).map(|info| &info.attrs).into_iter().chain(callee).collect()
    }

    pub(super) fn enter_from_outside(&mut self, function: GlobalId, args: &[Val]) -> Result<()> {
        let name = self.module.name_of(function);
        let Some(body) = self.module[function].body().filter(|body| body.params().len() == args.len()) else {
            return unsupported(format_args!("@{name}, which is not defined here with {} parameters", args.len()));
        };
        self.origin = self.module[function].origin;
        let sources = self.sources(None, Some(function));
        let args = self.arguments(&sources, args.into(), body.params().iter().map(|param| param.ty).collect())?;
        self.push_frame(function, &sources, args)
    }

    fn arguments(&self, sources: &Sources, mut values: Operands, types: SmallVec<[Type; 6]>) -> Result<Arguments> {
        let mut copied = SmallVec::new();
        for (index, (value, &ty)) in values.iter_mut().zip(&types).enumerate() {
            let sets = for_parameter(sources, index);
            self.apply_attributes(&sets, ty, value, "an argument")?;
            copied.push(sets.iter().find_map(|set| set.ty(Attr::ByVal)));
        }
        Ok(Arguments { values, types, copied })
    }

    pub(super) fn execute_call(&mut self, inst: Inst, data: &'m InstData) -> Result<()> {
        let (body, info) = (self.frame().body, data.call().expect("a call"));
        let values = self.values(data.args())?;
        let types: SmallVec<[Type; 6]> = data.args().iter().map(|&arg| body.type_of(arg)).collect();
        let target = data.callee().expect("a call");
        if let Some(ConstData::InlineAsm(asm)) = self.ctx.as_const_data(target) {
            if !self.ctx.bytes(asm.text).trim_ascii().is_empty() || data.ty != Type::VOID {
                return unsupported("inline assembly");
            }
            return self.complete_call(None, Val::Void);
        }
        let target = self.value(target)?;
        target.scalar().definite(self.ctx, "the callee")?;
        let callee = self.function_at(target.scalar());
        let matching = callee.filter(|&id| self.module[id].value_type == info.signature);
        let sources = self.sources(Some(data), matching);
        let mut args = self.arguments(&sources, values, types)?;
        if let Some(variadic) = self.frame().variadic.as_ref().filter(|_| data.flags.contains(Flags::MUST_TAIL)) {
            args.append(variadic.arguments.clone());
        }
        let call = Call { data, args: &args.values, types: &args.types };
        if let Some(intrinsic) = info.intrinsic {
            let result = self.intrinsic(intrinsic, &call)?;
            return self.complete_call(matching, result);
        }
        if let Some(result) = self.environment.as_mut().and_then(|it| it.call(inst, &args.values, &mut self.memory)) {
            return self.complete_call(matching, result?);
        }
        let Some(callee) = callee else { return undefined("the callee is not a function") };
        let name = self.module.name_of(callee);
        let Some(callee_body) = self.module[callee].body() else {
            // Apple's headers name some functions `\01_fputs`.
            let name = name.strip_prefix("\u{1}_").unwrap_or(&name);
            return self.call_library(name, &call)?.map_or(Ok(()), |result| self.complete_call(matching, result));
        };
        // C calls a function that has no prototype through a variadic type.
        let passes_parameters = callee_body.params().iter().map(|param| param.ty).eq(args.types.iter().copied());
        if matching.is_none() && !(passes_parameters && super::return_type(self.module, callee) == data.ty) {
            return undefined(format!("@{name} is called with another type than its own"));
        }
        if self.module.function(callee).conv != info.conv {
            return undefined(format!("@{name} is called with another calling convention than its own"));
        }
        if self.is_jump(inst, data) {
            return self.replace_frame(callee, &sources, args);
        }
        self.push_frame(callee, &sources, args)
    }

    /// Whether the LangRef guarantees that the call needs no stack. The outermost frame stays, for those who watch it.
    fn is_jump(&self, inst: Inst, data: &InstData) -> bool {
        let &Frame { function, body, .. } = self.frame();
        if self.frames.len() == 1 || !data.flags.intersects(Flags::TAIL | Flags::MUST_TAIL) {
            return false;
        }
        let conv = self.module.function(function).conv;
        let is_guaranteed =
            matches!(conv, CallConv::TAIL | CallConv::SWIFT_TAIL) && data.call().is_some_and(|it| it.conv == conv);
        let returns_result =
            |next: &InstData| next.op == Op::Ret && next.operands().iter().all(|&it| it == inst.into());
        data.flags.contains(Flags::MUST_TAIL)
            || is_guaranteed && body.next(inst).is_some_and(|it| returns_result(&body[it]))
    }

    /// Ends the running function, with its locals and its promises, and starts another in its place.
    fn replace_frame(&mut self, function: GlobalId, sources: &Sources, mut args: Arguments) -> Result<()> {
        // What is passed `byval` may lie in the frame that goes.
        let mut saved = Vec::new();
        for index in 0..args.values.len() {
            if let Some(ty) = args.copied[index] {
                let copy =
                    self.copy(ObjectKind::Heap, args.values[index].scalar(), ty, Align::ONE, args.types[index])?;
                args.values[index] = copy.clone().into();
                saved.push(copy);
            }
        }
        self.pop_frame();
        self.push_frame(function, sources, args)?;
        saved.iter().try_for_each(|copy| self.memory.free(copy))
    }

    fn push_frame(&mut self, function: GlobalId, sources: &Sources, mut args: Arguments) -> Result<()> {
        let body = self.module.body(function);
        let (stack_depth, promises, births) = (self.memory.stack_depth(), self.promises.mark(), self.memory.births);
        let mut slots = Vec::new();
        for (index, arg) in args.values.iter_mut().enumerate() {
            let sets = for_parameter(sources, index);
            let Val::Scalar(pointer) = arg else { continue };
            if let Some(ty) = args.copied[index] {
                let align = sets.iter().filter_map(|set| set.align()).max().unwrap_or(self.layout.abi_align(ty));
                *pointer = self.copy(ObjectKind::Stack, pointer, ty, align, args.types[index])?;
            }
            if let Some(slot) = self.memory.slot_of(pointer) {
                slots.push(slot);
                let mut all = AttrSet::default();
                sets.iter().for_each(|set| all.merge(self.ctx, set));
                self.promises.borrow(&mut pointer.provenance, slot, &all);
            }
        }
        let fixed = body.params().len();
        let is_variadic = self.ctx.signature(self.module[function].value_type).is_some_and(|it| it.variadic);
        let variadic = is_variadic.then(|| self.spill_variadic(args.split_off(fixed))).transpose()?;
        let effects =
            sources.iter().map(|it| it.function.memory()).fold(MemoryEffects::UNKNOWN, MemoryEffects::intersection);
        if effects != MemoryEffects::UNKNOWN {
            self.promises.restrict(effects, births, slots);
        }
        if self.memory.charge(FRAME_BYTES + REGISTER_BYTES * (body.inst_id_bound() + fixed) as u64).is_err() {
            return stop(
                StopKind::Limit,
                format!("the stack overflows the memory limit, {} calls deep", self.frames.len()),
            );
        }
        let base = self.registers.len();
        self.registers.resize(base + body.inst_id_bound(), Val::Void);
        self.registers.extend(args.values);
        let at = body.first_inst(body.entry()).expect("a block ends with a terminator");
        self.frames.push(Frame { function, body, at, base, stack_depth, promises, variadic });
        Ok(())
    }

    fn copy(&mut self, kind: ObjectKind, from: &Scalar, ty: Type, align: Align, pointer_type: Type) -> Result<Scalar> {
        let size = self.layout.alloc_size(ty);
        let copy = self.allocate(kind, size, align, self.ctx.address_space(pointer_type).unwrap_or(0))?;
        self.copy_memory(&copy, from, size, false)?;
        Ok(copy)
    }

    pub(super) fn pop_frame(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        self.last_inst = Some(frame.at);
        self.memory.refund(FRAME_BYTES + REGISTER_BYTES * (self.registers.len() - frame.base) as u64);
        self.memory.pop_stack_to(frame.stack_depth);
        self.promises.release_to(frame.promises);
        self.registers.truncate(frame.base);
    }

    /// Gives the result once the outermost function has returned.
    pub(super) fn execute_return(&mut self, data: &InstData) -> Result<Option<Val>> {
        let function = self.frame().function;
        let mut result = self.values(data.operands())?.pop().unwrap_or_default();
        let attrs = &self.module.function(function).attrs;
        self.check_result(&[attrs], super::return_type(self.module, function), &mut result)?;
        if let Some(index) = attrs.params.iter().position(|param| param.has(Attr::Returned)) {
            let arg = self.value(passlens_ir::Value::Arg(index as u32))?;
            let differ = |(a, b): (&Scalar, &Scalar)| a.is_defined() && b.is_defined() && a.bits != b.bits;
            if arg.lanes().len() == result.lanes().len() && arg.scalars().into_iter().zip(result.scalars()).any(differ)
            {
                return undefined("a function does not return its `returned` argument");
            }
        }
        self.pop_frame();
        if self.frames.is_empty() {
            return Ok(Some(result));
        }
        self.complete_call(None, result).map(|()| None)
    }

    fn check_result(&self, sources: &[&Attributes], ty: Type, result: &mut Val) -> Result<()> {
        if sources.iter().any(|attrs| attrs.function.has(Attr::NoReturn)) {
            return undefined("a `noreturn` function returns");
        }
        let sets: SmallVec<[_; 2]> = sources.iter().map(|attrs| &attrs.ret).collect();
        self.apply_attributes(&sets, ty, result, "the result")
    }

    /// Gives the running call its result, and moves on. `callee` is one whose attributes have not been applied.
    fn complete_call(&mut self, callee: Option<GlobalId>, mut result: Val) -> Result<()> {
        let &Frame { body, at: inst, .. } = self.frame();
        let data = &body[inst];
        self.origin = data.origin;
        if data.flags.intersects(Flags::FAST) {
            check_fits_register(self.ctx, data.ty)?;
            let args = self.values(data.args())?;
            let inputs: Vec<_> = data.args().iter().map(|&arg| body.type_of(arg)).zip(&args).collect();
            result = self.apply_fast_math(data, &inputs, result);
        }
        result = self.apply_metadata(data, result)?;
        self.check_result(&self.sources(Some(data), callee), data.ty, &mut result)?;
        self.define(inst, result);
        if data.op == Op::Invoke {
            return self.jump(data.blocks()[0]);
        }
        self.move_to(body.next(inst));
        Ok(())
    }
}
