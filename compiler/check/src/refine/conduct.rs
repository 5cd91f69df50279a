//! What a callee may do, and which of it breaks a promise of the call or of the calling function.

use passlens_ir::{Attr, CaptureParts, Captures, Intrinsic, MemoryKind, ModRef, Op};

use super::Unsupported;
use super::annotations::Meaning;
use super::calls::Call;
use super::execute::{Caveat, Run};
use super::memory::Reach;
use super::promises::beyond_arguments;
use super::value::Scalar;
use super::world::World;
use crate::solver::Term;

/// What the callee may keep of an argument.
fn allowed_captures(call: &Call, index: usize) -> Captures {
    call.param(index)
        .iter()
        .map(|set| set.captures())
        .fold(Captures::ALL, |all, one| Captures { ret: all.ret & (one.ret | one.other), other: all.other & one.other })
}

/// What a callee that has a model does through a pointer argument.
fn known_access(intrinsic: Option<Intrinsic>, index: usize) -> ModRef {
    use Intrinsic::*;
    match intrinsic {
        Some(MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline) if index == 0 => ModRef::WRITE,
        Some(MemCpy | MemCpyInline | MemMove) | None => ModRef::READ,
        Some(_) => ModRef::empty(),
    }
}

impl<'t> Run<'t> {
    /// Whether the callee does something, which is undefined behaviour unless it is allowed.
    pub fn conduct(&mut self, key: Term<'t>, what: &'static str, detail: usize, is_allowed: bool) -> Term<'t> {
        let does = key.apply(what, detail as u64, 1);
        if !is_allowed {
            self.promise_broken_if(does);
        }
        does & self.terms.truth(is_allowed)
    }

    /// Holds the callee to what this function has promised.
    pub fn check_conduct(&mut self, call: &Call<'t>, key: Term<'t>, unwinds: Term<'t>, halts: Term<'t>) {
        let own = &self.module.function(self.side.function).attrs.function;
        if call.data.op == Op::Invoke {
            self.note(Caveat::Cut, unwinds, Unsupported("landing pads".into()).reason());
        } else {
            self.promise_broken_if(unwinds & self.terms.truth(own.has(Attr::NoUnwind)));
        }
        self.promise_broken_if(halts & !unwinds & self.terms.truth(own.has(Attr::WillReturn)));
        self.note(Caveat::Doubt, unwinds, "a call may unwind");
        for &kind in MemoryKind::ALL.iter().filter(|&&kind| kind != MemoryKind::Argument) {
            for (what, mode) in [("reads a kind", ModRef::READ), ("writes a kind", ModRef::WRITE)] {
                if ![call.effects, own.memory()].iter().all(|effects| effects.on(kind).contains(mode)) {
                    self.conduct(key, what, kind as usize, false);
                }
            }
        }
        if beyond_arguments(call.effects) != call.effects.on(MemoryKind::Other) {
            self.doubt("`errnomem`");
        }
    }

    /// Any callee may break a promise that has no model, so a target can have only those of its source.
    pub fn check_promises(&mut self, call: &Call<'t>, key: Term<'t>) {
        for promise in call.annotations.iter().filter(|annotation| annotation.is_promise()) {
            let name = self.world.intern(&format!("{:?} {}", promise.position, promise.text));
            let is_broken = key.apply("breaks", name, 1);
            if self.is_source {
                self.undefined_if(is_broken);
            } else {
                self.note(Caveat::Reservation, is_broken, Unsupported(promise.quoted()).reason());
            }
            if self.is_source && promise.meaning == Meaning::FragilePromise {
                self.overlook(&promise.quoted());
            }
        }
    }

    /// The model of an intrinsic or a library function does not look at the promises of the call.
    pub fn check_known_call(&mut self, call: &Call<'t>) {
        self.undefined_if(self.terms.truth(call.has(Attr::NoReturn)));
        let is_kept = |attr| {
            matches!(attr, Attr::MustProgress | Attr::NoCallback | Attr::NoFree | Attr::NoRecurse | Attr::NoSync)
        };
        let is_extension = |attr| matches!(attr, Attr::SignExt | Attr::ZeroExt);
        // clang puts these on each call.
        let is_of_caller = |attr| matches!(attr, Attr::Convergent | Attr::NoBuiltin | Attr::StrictFp);
        for annotation in &call.annotations {
            let is_harmless =
                annotation.keyword.is_some_and(|attr| is_kept(attr) || is_extension(attr) || is_of_caller(attr));
            if !is_harmless {
                self.overlook(&annotation.quoted());
            }
        }
        for (index, pointer) in self.pointers(call) {
            let mode = known_access(call.data.intrinsic(), index);
            if !mode.is_empty() && !call.may_touch(index, mode) {
                self.overlook("a promise not to touch the memory that an intrinsic or a library function needs");
            }
            if !mode.is_empty() && call.is_tail() {
                self.note(self.overlooking(), World::is_local(pointer.object), "a `tail` call is given a local");
            }
            if self.ctx.is_ptr(self.ctx.scalar_type(call.data.ty))
                && allowed_captures(call, index).ret != CaptureParts::all()
            {
                self.overlook("`captures` on an intrinsic");
            }
        }
    }

    /// The pointers that the callee is given, with the index of each one's argument.
    fn pointers(&self, call: &Call<'t>) -> Vec<(usize, Scalar<'t>)> {
        let passed = call.args.iter().enumerate().filter(|&(index, _)| !call.param_has(index, Attr::ByVal));
        let lanes =
            passed.flat_map(|(index, lanes)| self.renew(lanes, false).into_iter().map(move |lane| (index, lane)));
        lanes.filter(|(_, lane)| !lane.object.is_false()).collect()
    }

    pub fn reach(&mut self, call: &Call<'t>, key: Term<'t>, mode: ModRef) -> Reach<'t> {
        let [through_argument, through_lent, elsewhere] = match mode {
            ModRef::READ => ["reads argument", "reads lent argument", "reads"],
            _ => ["writes argument", "writes lent argument", "writes"],
        };
        let (is_tail, mut arguments) = (self.terms.truth(call.is_tail()), Vec::new());
        for (index, pointer) in self.pointers(call) {
            let touches = self.conduct(key, through_argument, index, call.may_touch(index, mode));
            let is_own = is_tail & World::is_local(pointer.object);
            self.promise_broken_if(touches & !pointer.poison & is_own);
            self.note(Caveat::Doubt, is_own, "a `tail` call is given a local");
            self.check_touch(touches & !pointer.poison, pointer, mode);
            arguments.push((pointer.object, touches));
        }
        // The callee finds these by itself, though to this function they are locals and arguments.
        let may_roam = beyond_arguments(call.effects).contains(mode);
        for (index, is_lent) in self.lent.clone().into_iter().filter(|_| may_roam) {
            for pointer in self.world.arguments[index].lanes.clone() {
                let touches = is_lent & key.apply(through_lent, index as u64, 1);
                self.check_touch(touches, pointer, mode);
                arguments.push((pointer.object, touches));
            }
        }
        let escaped = self.state.memory.escaped.clone();
        let (locals, any_escaped) = (self.conduct(key, elsewhere, 1, may_roam), self.terms.any(escaped.any()));
        self.promise_broken_if(is_tail & locals & any_escaped);
        self.note(Caveat::Doubt, is_tail & any_escaped, "a `tail` call may find a local");

        let is_allowed = may_roam && beyond_arguments(self.own_effects()).contains(mode);
        let others = self.conduct(key, elsewhere, 0, is_allowed);
        Reach { arguments, others, locals, is_restricted: self.terms.truth(!is_allowed), escaped }
    }

    fn check_touch(&mut self, touches: Term<'t>, pointer: Scalar<'t>, mode: ModRef) {
        let any_size = self.world.address(u64::MAX);
        let is_forbidden = self.breaks_promise(touches, pointer, any_size, mode);
        self.promise_broken_if(is_forbidden);
    }

    pub fn capture_arguments(&mut self, call: &Call<'t>, key: Term<'t>) {
        for (index, pointer) in self.pointers(call) {
            let allowed = allowed_captures(call, index);
            for (what, parts) in [("returns a part", allowed.ret), ("keeps a part", allowed.other)] {
                for bit in (0..4).filter(|bit| parts.bits() >> bit & 1 == 0) {
                    self.conduct(key, what, 4 * index + bit, false);
                }
            }
            let keeps = self.conduct(key, "keeps pointer", index, allowed.ret.intersects(CaptureParts::PROVENANCE));
            self.escape_if(pointer, keeps);
            self.reveal_parts(pointer, allowed.ret);
            let is_partial = self.terms.truth(allowed != Captures::ALL && allowed != Captures::NONE);
            self.note(
                Caveat::Doubt,
                is_partial & World::is_local(pointer.object),
                "a call may capture only a part of an argument",
            );
        }
    }
}
