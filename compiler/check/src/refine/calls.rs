//! Calls of functions whose bodies are not looked at.
//!
//! A call that may write is an event: the target's n-th must be the source's n-th, and what it does is a function of
//! that number alone. A call that writes nothing is a function of its arguments and of the memory that it can read.
//! The callee may do anything, and the behaviour is undefined if that is more than the attributes allow.

use passlens_ir::{
    Align, Attr, AttrSet, Attributes, CaptureParts, Flags, Inst, InstData, Intrinsic, MemoryEffects, MemoryKind,
    ModRef, Op, print,
};

use super::attributes::{PASSING, could_excuse, unmodelled};
use super::execute::{Caveat, Run};
use super::memory::{Effect, MemoryState, Reach, Write};
use super::value::{Lanes, Scalar, leaves};
use super::world::{OBJECT_BITS, World};
use super::{Modelled, Unsupported, library, unsupported};
use crate::solver::Term;

pub const CALL_BITS: u32 = 12;
const MAX_COPIED_BYTES: u64 = 256;

pub struct Event<'t> {
    pub path: Term<'t>,
    pub number: Term<'t>,
    pub range: (u32, u32),
    /// The types and the calling convention, which must be the same on both sides.
    pub form: String,
    /// The callee, and then the arguments, with a `byval` one as its bytes.
    pub operands: Lanes<'t>,
    pub unmodelled: Vec<(usize, Attr)>,
    /// Its attributes may allow it to be moved past another.
    pub is_restricted: bool,
    pub reads: Reach<'t>,
    pub memory: MemoryState<'t>,
}

/// What the callee did, for the replay.
pub struct Reply<'t> {
    pub inst: Inst,
    pub path: Term<'t>,
    pub callee: Scalar<'t>,
    /// Of an event.
    pub number: Option<Term<'t>>,
    pub reads: Reach<'t>,
    pub returns: Term<'t>,
    pub result: Lanes<'t>,
}

struct Call<'t> {
    data: &'t InstData,
    /// Of the call, and of the callee where that is known.
    attrs: Vec<&'t Attributes>,
    args: Vec<Lanes<'t>>,
    effects: MemoryEffects,
}

impl<'t> Call<'t> {
    fn has(&self, attr: Attr) -> bool {
        self.attrs.iter().any(|attrs| attrs.function.has(attr))
    }

    fn param(&self, index: usize) -> Vec<&'t AttrSet> {
        self.attrs.iter().map(|attrs| attrs.param(index)).collect()
    }

    fn param_has(&self, index: usize, attr: Attr) -> bool {
        self.param(index).iter().any(|set| set.has(attr))
    }
}

impl<'t> Run<'t> {
    pub fn call(&mut self, inst: Inst, data: &'t InstData) -> Modelled<Lanes<'t>> {
        let (module, info) = (self.module, data.call().ok_or(Unsupported("this call".into()))?);
        let callee = module.direct_callee(data);
        let attrs = [&info.attrs].into_iter().chain(callee.map(|id| &module.function(id).attrs)).collect();
        let mut call = Call { data, attrs, args: Vec::new(), effects: module.call_memory(data) };
        for (index, &arg) in data.args().iter().enumerate() {
            let lanes = self.value(arg)?;
            call.args.push(self.apply_attributes(&call.param(index), self.body.type_of(arg), lanes));
        }
        if !info.bundles.is_empty() && info.intrinsic != Some(Intrinsic::Assume) {
            return unsupported("operand bundles");
        }
        let name =
            callee.filter(|&id| module[id].body().is_none() && !call.has(Attr::NoBuiltin)).map(|id| module.name_of(id));
        let known = match info.intrinsic {
            Some(intrinsic) => self.intrinsic(intrinsic, data, &call.args)?,
            None => name.as_ref().map_or(Ok(None), |name| self.library_call(name, data, &call.args))?,
        };
        let result = match known {
            Some(result) => result,
            None => {
                let is_special =
                    info.intrinsic.is_some_and(|it| !matches!(it, Intrinsic::Trap | Intrinsic::SideEffect));
                match callee.map(|id| (id, module.name_of(id))) {
                    None => self.doubt("an indirect call"),
                    Some((id, _)) if module.function(id).conv != info.conv => {
                        self.overlook("a wrong calling convention")
                    }
                    Some((id, name)) if is_special || module[id].body().is_some() || library::is_standard(&name) => {
                        self.doubt(&format!("what @{name} does"));
                    }
                    _ => {}
                }
                self.unknown_call(inst, &call)?
            }
        };
        let inputs: Vec<_> = data.args().iter().map(|&arg| self.body.type_of(arg)).zip(&call.args).collect();
        let result = self.apply_fast_math(data, &inputs, result);
        let result = self.apply_metadata(data, result);
        Ok(self.apply_attributes(&Vec::from_iter(call.attrs.iter().map(|attrs| &attrs.ret)), data.ty, result))
    }

    fn unknown_call(&mut self, inst: Inst, call: &Call<'t>) -> Modelled<Lanes<'t>> {
        let (data, path) = (call.data, self.state.path);
        let (form, operands) = self.operands_of(call)?;
        let unmodelled: Vec<_> = call.attrs.iter().flat_map(|attrs| unmodelled(attrs)).collect();
        if let Some((_, attr)) = unmodelled.iter().find(|(_, attr)| self.is_source && could_excuse(*attr)) {
            self.doubt(&format!("`{}`", attr.name()));
        }
        let is_event = call.effects.overall().contains(ModRef::WRITE) || call.has(Attr::NoReturn);
        let key = if is_event { self.state.calls } else { self.pure_key(call, &form, &operands) };
        let [mut reads, writes] = [ModRef::READ, ModRef::WRITE].map(|mode| self.reach(call, key, mode));
        let unwinds = self.conduct(key, "unwinds", 0, !call.has(Attr::NoUnwind));
        let halts = self.conduct(key, "halts", 0, !call.has(Attr::WillReturn));
        let returns = !unwinds & !halts;
        self.check_conduct(call, key, unwinds, halts);
        self.undefined_if(self.terms.truth(call.has(Attr::NoReturn)) & returns);
        // The caller sees memory when an exception reaches it.
        reads.others = reads.others | unwinds;
        let (callee, reply_reads) = (operands[0], reads.clone());
        if is_event {
            let (range, memory) = (self.state.call_range, self.state.memory.clone());
            let is_restricted = call.effects != MemoryEffects::UNKNOWN && !call.has(Attr::NoReturn);
            self.events.push(Event {
                path,
                number: key,
                range,
                form,
                operands,
                unmodelled,
                is_restricted,
                reads,
                memory,
            });
            (self.state.calls, self.state.call_range) = (key.plus(1), (range.0 + 1, range.1 + 1));
            self.total_calls = path.choose(self.state.calls, self.total_calls);
        } else {
            self.note(Caveat::Doubt, !returns, "a call that writes nothing may not return");
            self.conduct(key, "is undefined", 0, call.has(Attr::Speculatable));
        }
        self.capture_arguments(call, key);
        if is_event {
            let frees = self.conduct(key, "may free", 0, !call.has(Attr::NoFree));
            let has_no_free = self.module.function(self.side.function).attrs.function.has(Attr::NoFree);
            self.promise_broken_if(frees & self.terms.truth(has_no_free));
            let reach = Reach { escaped: self.state.memory.escaped.clone(), ..writes };
            self.write(Effect::Call { number: key, reach, frees })?;
        }
        let result = self.result_of(call, key)?;
        let number = is_event.then_some(key);
        self.replies.push(Reply { inst, path, callee, number, reads: reply_reads, returns, result: result.clone() });
        self.state.path = path & if call.has(Attr::NoReturn) { path.like(0) } else { returns };
        Ok(if data.ty == passlens_ir::Type::VOID { Vec::new() } else { result })
    }

    /// Whether the callee does something, which is undefined behaviour unless it is allowed.
    fn conduct(&mut self, key: Term<'t>, what: &'static str, detail: usize, is_allowed: bool) -> Term<'t> {
        let does = key.apply(what, detail as u64, 1);
        if !is_allowed {
            self.promise_broken_if(does);
        }
        does & self.terms.truth(is_allowed)
    }

    /// Holds the callee to what this function has promised.
    fn check_conduct(&mut self, call: &Call<'t>, key: Term<'t>, unwinds: Term<'t>, halts: Term<'t>) {
        let own = &self.module.function(self.side.function).attrs.function;
        if call.data.op == Op::Invoke {
            self.note(Caveat::Cut, unwinds, Unsupported("landing pads".into()).reason());
        } else {
            self.promise_broken_if(unwinds & self.terms.truth(own.has(Attr::NoUnwind)));
        }
        self.promise_broken_if(halts & !unwinds & self.terms.truth(own.has(Attr::WillReturn)));
        self.note(Caveat::Doubt, unwinds, "a call may unwind");
        for (detail, mode) in [ModRef::READ, ModRef::WRITE].into_iter().enumerate() {
            let [callee, caller] =
                [call.effects, own.memory()].map(|it| it.on(MemoryKind::Inaccessible).contains(mode));
            self.conduct(key, "touches hidden memory", detail, callee && caller);
        }
    }

    fn operands_of(&mut self, call: &Call<'t>) -> Modelled<(String, Lanes<'t>)> {
        let (data, info) = (call.data, call.data.call().ok_or(Unsupported("this call".into()))?);
        let callee = self.value(data.operands()[data.operands().len() - 1])?[0];
        let mut operands = vec![self.definite(callee)];
        self.undefined_if(operands[0].object.is_zero());
        let mut form = format!("{} {}", info.conv.0, print::type_name(self.ctx, info.signature));
        for (index, lanes) in call.args.iter().enumerate() {
            let copied = call.param(index).iter().find_map(|set| set.ty(Attr::ByVal));
            form.extend(PASSING.iter().filter(|&&attr| call.param_has(index, attr)).map(|attr| attr.name()));
            form += &print::type_name(self.ctx, self.body.type_of(data.args()[index]));
            match copied.map(|ty| self.layout.alloc_size(ty)) {
                None => operands.extend(lanes),
                Some(size @ ..=MAX_COPIED_BYTES) => {
                    let place = self.access(lanes[0], self.world.address(size), Align::ONE, ModRef::READ);
                    operands.extend(self.read_bytes(place, size)?);
                    form += &format!(" byval {size}");
                    self.doubt("a `byval` argument");
                }
                Some(_) => return unsupported(format_args!("a `byval` argument of over {MAX_COPIED_BYTES} bytes")),
            }
        }
        Ok((form, operands))
    }

    /// The pointers that the callee is given, with the index of each one's argument.
    fn pointers(&self, call: &Call<'t>) -> Vec<(usize, Scalar<'t>)> {
        let passed = call.args.iter().enumerate().filter(|&(index, _)| !call.param_has(index, Attr::ByVal));
        let lanes =
            passed.flat_map(|(index, lanes)| self.renew(lanes, false).into_iter().map(move |lane| (index, lane)));
        lanes.filter(|(_, lane)| !lane.object.is_false()).collect()
    }

    fn reach(&mut self, call: &Call<'t>, key: Term<'t>, mode: ModRef) -> Reach<'t> {
        let (what, opposite) =
            if mode == ModRef::READ { ("reads", Attr::WriteOnly) } else { ("writes", Attr::ReadOnly) };
        let (is_tail, mut arguments) =
            (self.terms.truth(call.data.flags.intersects(Flags::TAIL | Flags::MUST_TAIL)), Vec::new());
        for (index, pointer) in self.pointers(call) {
            let is_barred = call.param_has(index, Attr::ReadNone) || call.param_has(index, opposite);
            let touches =
                self.conduct(key, what, index + 1, call.effects.on(MemoryKind::Argument).contains(mode) && !is_barred);
            let is_own = is_tail & World::is_local(pointer.object);
            self.promise_broken_if(touches & !pointer.poison & (self.is_forbidden(pointer, mode) | is_own));
            self.note(Caveat::Doubt, is_own, "a tail call is given a local");
            arguments.push((pointer.object, touches));
        }
        let own = self.module.function(self.side.function).attrs.function.memory();
        let is_allowed = [call.effects, own].iter().all(|effects| effects.on(MemoryKind::Other).contains(mode));
        let (others, escaped) = (self.conduct(key, what, 0, is_allowed), self.state.memory.escaped.clone());
        self.promise_broken_if(is_tail & others & self.terms.any(escaped.any()));
        Reach { arguments, others, is_restricted: self.terms.truth(!is_allowed), escaped }
    }

    fn capture_arguments(&mut self, call: &Call<'t>, key: Term<'t>) {
        for (index, pointer) in self.pointers(call) {
            for (what, part) in [("keeps address", CaptureParts::ADDRESS), ("keeps pointer", CaptureParts::PROVENANCE)]
            {
                let allows = |set: &AttrSet| (set.captures().ret | set.captures().other).intersects(part);
                let is_allowed = call.param(index).into_iter().all(allows);
                let captures = self.conduct(key, what, index, is_allowed);
                if part == CaptureParts::PROVENANCE {
                    self.escape_if(pointer, captures);
                }
                let is_promised = self.is_based_on(pointer, |attrs| !allows(attrs));
                self.undefined_if(captures & is_promised & !pointer.poison);
                self.note(Caveat::Doubt, is_promised & self.terms.truth(is_allowed), "a call may capture an argument");
                let is_partial = call.param(index).iter().any(|set| !set.captures().other.contains(part));
                let matters = captures & World::is_local(pointer.object) & self.terms.truth(is_partial);
                self.note(Caveat::Doubt, matters, "a call may capture only a part of an argument");
            }
        }
    }

    fn result_of(&mut self, call: &Call<'t>, key: Term<'t>) -> Modelled<Lanes<'t>> {
        let mut result = Lanes::new();
        for (index, ty) in leaves(self.ctx, call.data.ty)?.into_iter().enumerate() {
            let part = |name, width| key.apply(name, index as u64, width);
            let mut lane = Scalar::from(part("result", self.width(ty))).poison_if(part("poison", 1));
            if self.ctx.is_ptr(ty) {
                let object = part("object", self.world.visible_bits(true)).resize(OBJECT_BITS, false);
                lane.object = self.if_known_outside(object, &self.state.memory.escaped);
            }
            result.push(lane);
        }
        let returned = (0..call.args.len()).find(|&index| call.param_has(index, Attr::Returned));
        let is_same_type = |&index: &usize| self.body.type_of(call.data.args()[index]) == call.data.ty;
        Ok(returned.filter(is_same_type).map_or(result, |index| self.renew(&call.args[index], true)))
    }

    /// All that the result of a call that writes nothing can depend on.
    fn pure_key(&mut self, call: &Call<'t>, form: &str, operands: &[Scalar<'t>]) -> Term<'t> {
        let terms = self.terms;
        let join =
            |lanes: &[Scalar<'t>]| Term::join(lanes.iter().flat_map(|lane| [lane.bits, lane.poison, lane.object]));
        let vague =
            |lane: &Scalar<'t>| !lane.poison.is_zero() | terms.truth(lane.has_undef()) | World::is_local(lane.object);
        self.note(
            Caveat::Doubt,
            terms.any(operands.iter().map(vague)),
            "a call that writes nothing has vague arguments",
        );
        let mut version =
            terms.int(32, form.bytes().fold(0, |hash: i64, byte| hash.wrapping_mul(31) ^ i64::from(byte)));
        let history = if call.effects == MemoryEffects::NONE { Vec::new() } else { self.history(&self.state.memory) };
        for Write { path, effect } in history.into_iter().rev() {
            let change = match &*effect {
                Effect::Bytes { to, .. } | Effect::Fill { to, .. } | Effect::Copy { to, .. }
                    if World::is_private(to.object) =>
                {
                    continue;
                }
                Effect::Bytes { to, bytes } => join(&self.renew(&[&[*to], &bytes[..]].concat(), false)),
                Effect::Fill { to, size, byte } => size.concat(join(&self.renew(&[*to, *byte], false))),
                Effect::Copy { .. } => terms.input(32),
                Effect::Call { number, .. } => *number,
            };
            self.doubt("what a call that only reads can see");
            version = path.choose(version.concat(change).apply("version", 0, 32), version);
        }
        version.concat(join(&self.renew(operands, false))).apply("call", 0, 32)
    }
}
