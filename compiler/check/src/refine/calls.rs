//! Calls of functions whose bodies are not looked at.
//!
//! A call that may write is an event: the target's n-th must be the source's n-th, and what it does is a function of
//! that number alone. A call that writes nothing is a function of its arguments and of the memory that it can read.
//! The callee may do anything, and the behaviour is undefined if that is more than the attributes allow.

use passlens_ir::{
    Align, Attr, AttrSet, Attributes, Flags, GlobalId, Inst, InstData, Intrinsic, MemoryEffects, MemoryKind, ModRef,
    Type, print,
};

use super::annotations::{Annotation, Meaning, Position, annotations};
use super::execute::{Caveat, Run};
use super::memory::{Effect, MemoryState, Reach, Write};
use super::value::{Lanes, Scalar, leaves};
use super::world::{OBJECT_BITS, World};
use super::{Modelled, Unsupported, library, unsupported};
use crate::solver::Term;

pub const CALL_BITS: u32 = 12;
const MAX_COPIED_BYTES: u64 = 256;
pub const DEAD_LOCAL: &str = "a call in the target may use a local outside its lifetime";

pub struct Event<'t> {
    pub path: Term<'t>,
    pub number: Term<'t>,
    pub range: (u32, u32),
    /// The types and the settings, which must be the same on both sides.
    pub form: String,
    /// The callee, and then the arguments, with a `byval` one as its bytes.
    pub operands: Lanes<'t>,
    /// Its attributes may allow it to be moved past another.
    pub is_restricted: bool,
    pub reads: Reach<'t>,
    pub writes: Reach<'t>,
    pub memory: MemoryState<'t>,
}

/// An exception from a call that is no event.
pub struct Throw<'t> {
    pub path: Term<'t>,
    pub key: Term<'t>,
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

pub struct Call<'t> {
    pub data: &'t InstData,
    /// Of the call, and of the callee where that is known.
    pub attrs: Vec<&'t Attributes>,
    /// Those of them that have no model.
    pub annotations: Vec<Annotation>,
    pub args: Vec<Lanes<'t>>,
    pub effects: MemoryEffects,
}

impl<'t> Call<'t> {
    pub fn has(&self, attr: Attr) -> bool {
        self.attrs.iter().any(|attrs| attrs.function.has(attr))
    }

    pub fn param(&self, index: usize) -> Vec<&'t AttrSet> {
        self.attrs.iter().map(|attrs| attrs.param(index)).collect()
    }

    pub fn is_tail(&self) -> bool {
        self.data.flags.intersects(Flags::TAIL | Flags::MUST_TAIL)
    }

    /// Whether the callee may touch memory like this through an argument.
    pub fn may_touch(&self, index: usize, mode: ModRef) -> bool {
        let opposite = if mode == ModRef::READ { Attr::WriteOnly } else { Attr::ReadOnly };
        let is_barred = self.param_has(index, Attr::ReadNone) || self.param_has(index, opposite);
        self.effects.on(MemoryKind::Argument).contains(mode) && !is_barred
    }

    pub fn param_has(&self, index: usize, attr: Attr) -> bool {
        self.param(index).iter().any(|set| set.has(attr))
    }
}

impl<'t> Run<'t> {
    pub fn call(&mut self, inst: Inst, data: &'t InstData) -> Modelled<Lanes<'t>> {
        let (module, info) = (self.module, data.call().ok_or(Unsupported("this call".into()))?);
        let callee = module.direct_callee(data);
        let attrs = [&info.attrs].into_iter().chain(callee.map(|id| &module.function(id).attrs)).collect();
        let annotations = self.call_annotations(data, callee)?;
        // Passes ignore what the call of an intrinsic says about memory, but it is a promise all the same.
        let effects = module.call_memory(data).intersection(info.attrs.function.memory());
        let mut call = Call { data, attrs, annotations, args: Vec::new(), effects };
        for (index, &arg) in data.args().iter().enumerate() {
            let lanes = self.value(arg)?;
            call.args.push(self.apply_attributes(&call.param(index), self.body.type_of(arg), lanes));
        }
        if let Some(&(tag, _)) = info.bundles.first().filter(|_| info.intrinsic != Some(Intrinsic::Assume)) {
            return unsupported(format_args!("the operand bundle \"{}\"", self.ctx.text(tag)));
        }
        let name = callee.filter(|&id| self.is_built_in(&call, id)).map(|id| module.name_of(id));
        let known = match info.intrinsic {
            Some(intrinsic) => self.intrinsic(intrinsic, data, &call.args)?,
            None => name.as_ref().map_or(Ok(None), |name| self.library_call(name, data, &call.args))?,
        };
        let result = match known {
            Some(result) => {
                self.check_known_call(&call);
                result
            }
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

    fn call_annotations(&self, data: &InstData, callee: Option<GlobalId>) -> Modelled<Vec<Annotation>> {
        let info = data.call().ok_or(Unsupported("this call".into()))?;
        let mut all = annotations(self.module, &info.attrs);
        // An intrinsic has its own promises, whatever its declaration says.
        let has_own_promises = info.intrinsic.is_some_and(|intrinsic| intrinsic != Intrinsic::Other);
        for declared in callee.iter().flat_map(|&id| annotations(self.module, &self.module.function(id).attrs)) {
            // How the callee's body is compiled is no part of the call.
            let is_of_body = declared.meaning == Meaning::Setting
                && declared.position == Position::Function
                && !matches!(declared.keyword, Some(Attr::Convergent | Attr::NoBuiltin | Attr::NoDuplicate));
            if !(is_of_body || has_own_promises && declared.is_promise() || all.contains(&declared)) {
                all.push(declared);
            }
        }
        if let Some(unknown) = all.iter().find(|annotation| annotation.meaning == Meaning::Unknown) {
            return unsupported(unknown.quoted());
        }
        all.extend(Annotation::convention(info.conv));
        all.extend(data.flags.contains(Flags::MUST_TAIL).then(|| Annotation::setting("musttail".into())));
        all.sort_by(|a, b| (a.position, &a.text).cmp(&(b.position, &b.text)));
        Ok(all)
    }

    /// Whether the callee may be taken for the C library's function of its name.
    fn is_built_in(&self, call: &Call, callee: GlobalId) -> bool {
        let keys = ["no-builtins".into(), format!("no-builtin-{}", self.module.name_of(callee))];
        let mut sets = call.attrs.iter().copied().chain([&self.module.function(self.side.function).attrs]);
        self.module[callee].body().is_none()
            && !call.has(Attr::NoBuiltin)
            && !sets.any(|attrs| keys.iter().any(|key| attrs.function.string(self.ctx, key).is_some()))
    }

    fn unknown_call(&mut self, inst: Inst, call: &Call<'t>) -> Modelled<Lanes<'t>> {
        let (data, path) = (call.data, self.state.path);
        let (mut form, operands) = self.operands_of(call)?;
        let is_pinned = call.has(Attr::Convergent) || call.has(Attr::NoDuplicate);
        if is_pinned {
            // The n-th such call of the target must run exactly when the n-th of the source does.
            self.pinned_calls += 1;
            form += &format!(" pinned {}", self.pinned_calls);
            self.doubt("`convergent` and `noduplicate`");
        }
        self.call_settings.push((operands[0].object, call.annotations.clone()));
        let is_event = call.effects.overall().contains(ModRef::WRITE) || call.has(Attr::NoReturn) || is_pinned;
        let key = if is_event { self.state.calls } else { self.pure_key(call, &form, &operands) };
        let [mut reads, writes] = [ModRef::READ, ModRef::WRITE].map(|mode| self.reach(call, key, mode));
        let unwinds = self.conduct(key, "unwinds", 0, !call.has(Attr::NoUnwind));
        let halts = self.conduct(key, "halts", 0, !call.has(Attr::WillReturn));
        let returns = !unwinds & !halts;
        self.check_conduct(call, key, unwinds, halts);
        self.check_promises(call, key);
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
                is_restricted,
                reads,
                writes: writes.clone(),
                memory,
            });
            (self.state.calls, self.state.call_range) = (key.plus(1), (range.0 + 1, range.1 + 1));
            self.total_calls = path.choose(self.state.calls, self.total_calls);
        } else {
            self.note(Caveat::Doubt, !returns, "a call that writes nothing may not return");
            self.conduct(key, "is undefined", 0, call.has(Attr::Speculatable));
            self.record_throw(key, unwinds);
            let dormant = reads.arguments.iter().map(|&(object, reads)| reads & self.state.memory.dormant.of(object));
            self.note(self.overlooking(), self.terms.any(dormant), DEAD_LOCAL);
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
        Ok(if data.ty == Type::VOID { Vec::new() } else { result })
    }

    fn record_throw(&mut self, key: Term<'t>, unwinds: Term<'t>) {
        let mut throw = Throw { path: self.state.path & unwinds, key, memory: self.state.memory.clone() };
        if throw.path.is_false() {
            return;
        }
        if let Some(earlier) = self.throw.take() {
            throw.memory.merge(throw.path, earlier.memory);
            throw.key = throw.path.choose(key, earlier.key);
            throw.path = throw.path | earlier.path;
        }
        self.throw = Some(throw);
    }

    fn operands_of(&mut self, call: &Call<'t>) -> Modelled<(String, Lanes<'t>)> {
        let (data, info) = (call.data, call.data.call().ok_or(Unsupported("this call".into()))?);
        let callee = self.value(data.operands()[data.operands().len() - 1])?[0];
        let mut operands = vec![self.definite(callee)];
        self.undefined_if(operands[0].object.is_zero());
        let mut form = print::type_name(self.ctx, info.signature);
        let settings = call.annotations.iter().filter(|annotation| annotation.meaning == Meaning::Setting);
        form.extend(settings.map(|setting| format!(" {:?} {}", setting.position, setting.text)));
        if data.args().iter().any(|&arg| self.body.type_of(arg) == Type::METADATA) {
            let name = self.module.direct_callee(data).map(|id| self.module.name_of(id));
            return unsupported(format_args!("the metadata operands of @{}", name.unwrap_or_default()));
        }
        for (index, lanes) in call.args.iter().enumerate() {
            let copied = call.param(index).iter().find_map(|set| set.ty(Attr::ByVal));
            form += &print::type_name(self.ctx, self.body.type_of(data.args()[index]));
            match copied.map(|ty| self.layout.alloc_size(ty)) {
                None => operands.extend(lanes),
                Some(size @ ..=MAX_COPIED_BYTES) => {
                    let place = self.access(lanes[0], self.world.address(size), Align::ONE, ModRef::READ);
                    operands.extend(self.read_bytes(place, size)?);
                    self.doubt("a `byval` argument");
                }
                Some(_) => return unsupported(format_args!("a `byval` argument of over {MAX_COPIED_BYTES} bytes")),
            }
        }
        Ok((form, operands))
    }

    fn result_of(&mut self, call: &Call<'t>, key: Term<'t>) -> Modelled<Lanes<'t>> {
        let mut result = Lanes::new();
        for (index, ty) in leaves(self.ctx, call.data.ty)?.into_iter().enumerate() {
            let part = |name, width| key.apply(name, index as u64, width);
            let mut lane = Scalar::from(part("result", self.width(ty))).poison_if(part("poison", 1));
            if self.ctx.is_ptr(ty) {
                let object = part("object", self.world.visible_bits(true)).resize(OBJECT_BITS, false);
                lane.object = self.if_known_outside(object, &self.state.memory.escaped);
                lane = self.with_any_basis(lane, key);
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
        let mut version = terms.int(1, 0).apply("form", self.world.intern(form), 32);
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
