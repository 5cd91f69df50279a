//! The calls that the IR makes.

use passlens_ir::{self as ir, Attr, AttrSet, ConstData, Flags, Intrinsic, Type, TypeData, Value};

use super::BlockBuilder;
use crate::dag::{CallRequest, Declared, Environment, Node, Op, Parameter, Signature, Tail, Values, Vt, Whole};
use crate::mir::BlockId;

/// The attributes that say how a value is passed. A call has them too if only its callee's declaration does.
const PASSING: [Attr; 11] = {
    use Attr::*;
    [ZeroExt, SignExt, ByVal, SRet, Nest, InReg, SwiftSelf, SwiftError, SwiftAsync, InAlloca, Preallocated]
};

fn merged(own: &AttrSet, declared: Option<&AttrSet>) -> AttrSet {
    let mut attrs = own.clone();
    for attr in PASSING.into_iter().filter(|&attr| !own.has(attr)) {
        if let Some(value) = declared.and_then(|declared| declared.get(attr)) {
            attrs.set(attr, value.clone());
        }
    }
    attrs
}

fn declared<'a>(ctx: &'a ir::Context, info: &'a ir::CallInfo) -> Declared<'a> {
    let is_variadic = ctx.signature(info.signature).is_some_and(|ty| ty.variadic);
    Declared { conv: info.conv, is_variadic, is_definition: false, attrs: &info.attrs.function, ctx }
}

/// A callee that removes its own arguments may have moved the stack pointer by a tail call before it throws. An
/// unwinder then cannot find the caller's frame from the stack pointer.
pub(super) fn may_throw_from_moved_stack(env: Environment, call: &ir::InstData) -> bool {
    let convention = call.call().and_then(|info| env.lowering.convention(declared(&env.module.ctx, info)));
    convention.is_some_and(|convention| convention.callee_pops)
        && !call.flags.contains(Flags::MUST_TAIL)
        && !env.module.call_has(call, Attr::NoUnwind)
}

impl BlockBuilder<'_, '_> {
    pub(super) fn parameters(&self, ty: Type, attrs: &AttrSet, is_fixed: bool, value: Value) -> Vec<Parameter> {
        let own_index = if let Value::Arg(index) = value { Some(index) } else { None };
        self.each_member(ty, |ty| Parameter { is_fixed, own_index, ..Parameter::new(ty, attrs.clone()) })
    }

    pub(super) fn results(&self, ty: Type, attrs: &AttrSet) -> Vec<Parameter> {
        let extended_bits = self.b.env.lowering.extended_result_bits();
        self.each_member(ty, |ty| Parameter { extended_bits, ..Parameter::result(ty, attrs.clone()) })
    }

    fn each_member(&self, ty: Type, describe: impl Fn(Vt) -> Parameter) -> Vec<Parameter> {
        let members = self.b.members(ty);
        let count = members.len() as u32;
        let ctx = &self.b.env.module.ctx;
        let whole = match ctx.type_data(ty) {
            TypeData::Array { .. } => Whole::Array,
            _ if ctx.is_aggregate(ty) => Whole::Structure,
            _ => Whole::Itself,
        };
        (0..).zip(members).map(|(index, (ty, _))| Parameter { member: (index, count), whole, ..describe(ty) }).collect()
    }

    /// A `call` or an `invoke`.
    pub(super) fn call(&mut self, inst: ir::Inst, landing_pad: Option<BlockId>) -> Option<Values> {
        let data = &self.body[inst];
        let module = self.b.env.module;
        let info = data.call()?;
        let callee = data.callee()?;
        if let Some(intrinsic) = info.intrinsic {
            return self.intrinsic(intrinsic, data);
        }
        if let Some(ConstData::InlineAsm(asm)) = module.ctx.as_const_data(callee) {
            return self.inline_asm(data, asm, &[]);
        }
        if let Some((tag, _)) =
            data.bundles().find(|&(tag, _)| !matches!(module.ctx.bytes(tag), b"kcfi" | b"funclet" | b"convergencectrl"))
        {
            self.b
                .fail(format!("the operand bundle `{}` is not supported by the code generator", module.ctx.text(tag)));
            return None;
        }
        if let Some(value) = landing_pad.is_none().then(|| self.inline_library_call(inst)).flatten() {
            return Some(Values::from_slice(&[value]));
        }
        let ty = module.ctx.signature(info.signature)?;
        let signature = self.b.signature(declared(&module.ctx, info));
        let declared = module.direct_callee(data).map(|callee| &module.function(callee).attrs);
        let mut arguments = Vec::new();
        for (index, &argument) in data.args().iter().enumerate() {
            let attrs = merged(info.attrs.param(index), declared.map(|attrs| attrs.param(index)));
            let parameters = self.parameters(self.body.type_of(argument), &attrs, index < ty.params.len(), argument);
            arguments.extend(self.all_of(argument).into_iter().zip(parameters));
        }
        let result_attrs = merged(&info.attrs.ret, declared.map(|attrs| &attrs.ret));
        if landing_pad.is_some() {
            self.note_stack_pointer();
        }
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
        let env = self.b.env;
        if signature.convention.callee_pops
            && !env.attributes().has(Attr::NoUnwind)
            && may_throw_from_moved_stack(env, data)
        {
            env.func().frame.wants_frame_pointer |= env.signature().convention.allows_frame_pointer();
        }
        Some(results.into())
    }

    /// Leaves the stack pointer where landing pads look for it, if they have to.
    fn note_stack_pointer(&mut self) {
        let Some(slot) = self.shared.stack_pointer_slot else { return };
        let chain = self.ordered_chain();
        let word = self.b.stack_word();
        let saved = self.b.make(Node::new(Op::StackSave, &[word.ty, Vt::CHAIN], &[chain]));
        self.chain = self.b.store(saved[1], saved[0], self.b.frame_index(slot), word);
    }

    pub(super) fn recover_stack_pointer(&mut self) {
        let Some(slot) = self.shared.stack_pointer_slot else { return };
        let word = self.b.stack_word();
        let (pointer, chain) = self.b.load(word.ty, self.chain, self.b.frame_index(slot), word);
        self.chain = self.b.value(Op::StackRestore, Vt::CHAIN, &[chain, pointer]);
    }

    fn tail_kind(&self, call: ir::Inst, callee: &Signature, result_attrs: &AttrSet) -> Tail {
        let body = self.body;
        let env = self.b.env;
        let flags = body[call].flags;
        if !flags.intersects(Flags::TAIL | Flags::MUST_TAIL) {
            return Tail::No;
        }
        if flags.contains(Flags::MUST_TAIL) {
            return Tail::Must;
        }
        let attrs = &env.module.function(env.function).attrs;
        let is_hint =
            |&inst: &ir::Inst| body[inst].intrinsic().is_some_and(Intrinsic::is_hint) && body[inst].ty == Type::VOID;
        let next = std::iter::successors(body.next(call), |&inst| body.next(inst)).find(|inst| !is_hint(inst));
        let returns_it = next.map(|next| &body[next]).filter(|next| next.op == ir::Op::Ret).is_some_and(|ret| {
            let extends_alike =
                [Attr::ZeroExt, Attr::SignExt].iter().all(|&attr| !attrs.ret.has(attr) || result_attrs.has(attr));
            ret.operands().first().is_none_or(|&value| value == call.into() && extends_alike)
        });
        let is_guaranteed = callee.convention.guarantees_tail_calls && callee.conv == env.signature().conv;
        if returns_it && env.may_make_tail_calls(is_guaranteed) { Tail::IfPossible } else { Tail::No }
    }
}
