//! The condition under which a run of the target is not one that the source allows.

use passlens_ir::IndexSet;

use super::annotations::changed_setting;
use super::calls::{DEAD_LOCAL, Event};
use super::execute::{Caveat, Noted, Run};
use super::memory::{Effect, MemoryState};
use super::value::Scalar;
use super::world::{NO_POINTER, World};
use super::{Modelled, Unsupported};
use crate::solver::{Term, Terms};

/// A longer write is compared at one place, which the solver picks.
const MAX_COMPARED_BYTES: u64 = 64;
/// A counterexample has objects of up to the first size where it can, and never above the second.
pub const SMALL_OBJECT: u64 = 256;
pub const LARGE_OBJECT: u64 = 1 << 16;

pub struct Comparison<'t> {
    terms: &'t Terms,
    /// The source, then the target.
    pub runs: [Run<'t>; 2],
    /// Terms of the source, with those of the target that they should equal.
    pub hints: Vec<(Term<'t>, Term<'t>)>,
    /// If this cannot hold, the target refines the source.
    pub may_fail: Term<'t>,
    /// If this can hold, it does not.
    pub fails: Term<'t>,
}

impl<'t> Comparison<'t> {
    pub fn new([source, target]: [Modelled<Run<'t>>; 2]) -> Modelled<Self> {
        let mut runs = [source?, target?];
        let (world, terms) = (runs[0].world.clone(), runs[0].terms);
        let never = terms.truth(false);
        runs.iter_mut().for_each(|run| run.state.path = !never);
        let mut it = Self { terms, runs, hints: Vec::new(), may_fail: never, fails: never };
        let differs = !(it.exits_agree()? & it.calls_agree()? & it.throws_agree()?);
        it.note_changed_calls();
        if world.compares_addresses.get() && world.objects.borrow().values().any(|object| object.is_mergeable) {
            it.runs[1].note(
                Caveat::Doubt,
                world.merges_globals,
                "globals that are `unnamed_addr` or weak may be merged",
            );
        }
        if world.scope.strict {
            let objects: Vec<_> = it.runs[0].accesses.iter().map(|access| access.pointer.object).collect();
            let reason = "a pointer from outside leads to an internal variable whose address is not given out";
            it.runs[0].note(Caveat::Doubt, world.reaches_hidden_global(&objects), reason);
        }
        let undefined = it.runs.each_ref().map(|run| terms.any(run.undefined.iter().copied()));
        let noted = |side: usize, kinds: &[Caveat]| {
            terms.any(it.runs[side].caveats.iter().filter(|it| kinds.contains(&it.caveat)).map(|it| it.condition))
        };
        let cut = [0, 1].map(|side| noted(side, &[Caveat::Cut, Caveat::LoopBound]));
        let [reserved, doubted] =
            [Caveat::Reservation, Caveat::Doubt].map(|kind| noted(0, &[kind]) | noted(1, &[kind]));
        let premise = world.axioms() & !undefined[0];
        it.may_fail = premise & (undefined[1] | differs | cut[0] | cut[1] | reserved);
        it.fails = premise & (undefined[1] | differs & !cut[1]) & !cut[0] & !doubted & world.reading_for_refutations();
        it.hints.extend([(undefined[0], undefined[1]), (cut[0], cut[1])]);
        it.hints.retain(|(pattern, _)| pattern.has_universal());
        Ok(it)
    }

    fn refines_once(&mut self, source: Scalar<'t>, target: Scalar<'t>) -> Term<'t> {
        self.hints.extend([(source.bits, target.bits), (source.poison, target.poison)]);
        let is_free = source.object.is_zero() | source.object.equals(source.object.like(NO_POINTER));
        // A pointer that is loaded from the bytes of a number finds its object again.
        let is_number = target.object.equals(target.object.like(NO_POINTER));
        let is_restored =
            is_number & !self.runs[0].world.otherwise("reading a number as a pointer", is_number & !is_free);
        let is_entitled = is_free | source.object.equals(target.object) | is_restored;
        if source.poison.width() == 1 {
            return source.poison | !target.poison & source.bits.equals(target.bits) & is_entitled;
        }
        ((source.bits ^ target.bits | target.poison) & !source.poison).is_zero()
            & (is_entitled | !source.poison.is_zero())
    }

    /// A second look at both tells an `undef` from a value that was picked once.
    fn refines(&mut self, source: &[Scalar<'t>], target: &[Scalar<'t>]) -> Term<'t> {
        let looks = if target.iter().any(|lane| lane.has_undef()) { 2 } else { 1 };
        let mut holds = self.terms.truth(true);
        for _ in 0..looks {
            for (source, target) in self.runs[0].renew(source, true).into_iter().zip(self.runs[1].renew(target, true)) {
                holds = holds & self.refines_once(source, target);
            }
        }
        holds
    }

    fn exits_agree(&mut self) -> Modelled<Term<'t>> {
        let exits = self.runs.each_ref().map(|run| run.exit.clone());
        let [returns, also_returns] =
            exits.each_ref().map(|exit| exit.as_ref().map_or(self.terms.truth(false), |it| it.path));
        let mut agree = returns.equals(also_returns);
        if let [Some(source), Some(target)] = exits {
            let results = self.runs.each_ref().map(|run| run.result().to_vec());
            let same_result = self.refines(&results[0], &results[1]);
            let same_memory =
                self.memories_agree([&source.memory, &target.memory], &|object| !World::is_local(object))?;
            agree = agree & returns.implies(same_result & same_memory);
        }
        self.hints.push((returns, also_returns));
        Ok(agree)
    }

    fn calls_agree(&mut self) -> Modelled<Term<'t>> {
        let events = self.runs.each_mut().map(|run| std::mem::take(&mut run.events));
        let mut same_calls = self.runs[0].total_calls.equals(self.runs[1].total_calls);
        let mut same_inputs = self.terms.truth(true);
        for source in &events[0] {
            for target in events[1].iter().filter(|it| it.range.0 <= source.range.1 && source.range.0 <= it.range.1) {
                let coincide = source.path & target.path & source.number.equals(target.number);
                let callees = [source.operands[0], target.operands[0]];
                // An address alone says which function runs.
                let are_named = callees.iter().all(|callee| callee.object.is_number());
                let callees = callees.map(|callee| if are_named { callee.object } else { callee.bits });
                let is_same = self.terms.truth(source.form == target.form) & callees[0].equals(callees[1]);
                same_calls = same_calls & coincide.implies(is_same);
                if !(coincide & is_same).is_false() {
                    self.hints.extend([(source.path, target.path), (callees[0], callees[1])]);
                    let same_operands = self.refines(&source.operands[1..], &target.operands[1..]);
                    let same_memory =
                        self.memories_agree([&source.memory, &target.memory], &|it| source.reads.includes(it))?;
                    self.note_dead_locals(coincide, source, target);
                    same_inputs = same_inputs & coincide.implies(same_operands & same_memory);
                }
                self.runs[0].check_size()?;
            }
        }
        if events.iter().flatten().any(|event| event.is_restricted) {
            let matters = !same_calls | self.terms.truth(events[0].len() > 1);
            self.runs[0].note(Caveat::Doubt, matters, "a call with a `memory` attribute is moved or dropped");
        }
        Ok(same_calls & same_inputs)
    }

    fn note_dead_locals(&mut self, coincide: Term<'t>, source: &Event<'t>, target: &Event<'t>) {
        for number in target.memory.dormant.numbers() {
            let local = self.runs[1].world.number(number);
            let is_dead = target.memory.dormant.of(local) & !source.memory.dormant.of(local);
            let is_used = target.reads.includes(local) | target.writes.includes(local);
            self.runs[1].note(Caveat::Reservation, coincide & is_dead & is_used, DEAD_LOCAL);
        }
    }

    /// Names what is different about the calls of one callee. Their forms differ then, which forbids a proof.
    fn note_changed_calls(&mut self) {
        let [source, target] = self.runs.each_mut().map(|run| std::mem::take(&mut run.call_settings));
        for (callee, settings) in &target {
            let peers = source.iter().filter(|(other, _)| other == callee);
            let changes: Option<Vec<_>> = peers.map(|(_, before)| changed_setting(before, settings)).collect();
            if let Some(changed) = changes.iter().flatten().next() {
                let reason = Unsupported(format!("a change to {} on a call", changed.quoted())).reason();
                self.runs[0]
                    .caveats
                    .insert(0, Noted { caveat: Caveat::Doubt, condition: self.terms.truth(true), reason });
            }
        }
    }

    /// The caller sees memory when an exception reaches it, even from a call that writes nothing.
    fn throws_agree(&mut self) -> Modelled<Term<'t>> {
        Ok(match self.runs.each_mut().map(|run| run.throw.take()) {
            [None, None] => self.terms.truth(true),
            [Some(only), None] | [None, Some(only)] => !only.path,
            [Some(source), Some(target)] => {
                let same_memory =
                    self.memories_agree([&source.memory, &target.memory], &|object| !World::is_local(object))?;
                self.hints.extend([(source.path, target.path), (source.key, target.key)]);
                source.path.equals(target.path) & source.path.implies(source.key.equals(target.key) & same_memory)
            }
        })
    }

    /// Compares the places that either side has written.
    fn memories_agree(
        &mut self,
        memories: [&MemoryState<'t>; 2],
        is_seen: &dyn Fn(Term<'t>) -> Term<'t>,
    ) -> Modelled<Term<'t>> {
        let (world, terms) = (self.runs[0].world.clone(), self.terms);
        let mut places = IndexSet::default();
        let mut probes = Vec::new();
        for (run, memory) in self.runs.iter().zip(memories) {
            for write in run.history(memory) {
                let (to, size) = match &*write.effect {
                    Effect::Bytes { to, bytes } => (*to, world.address(bytes.len() as u64)),
                    Effect::Fill { to, size, .. } | Effect::Copy { to, size, .. } => (*to, *size),
                    Effect::Call { .. } => continue,
                };
                match size.small_value() {
                    _ if is_seen(to.object).is_false() => {}
                    Some(size @ ..=MAX_COMPARED_BYTES) => {
                        places.extend((0..size).map(|it| (to.object, to.offset(it).bits)))
                    }
                    _ => probes.push((to.object, to.bits + terms.input(world.pointer_bits))),
                }
            }
        }
        let mut agree = terms.truth(true);
        for (index, &(object, address)) in probes.iter().chain(&places).enumerate() {
            let place = Scalar { object, ..address.into() };
            let (source, target) = (self.runs[0].read(memories[0], place)?, self.runs[1].read(memories[1], place)?);
            if index < probes.len() && picks_once(source) {
                // The source must not make its choices in the knowledge of where it will be looked at.
                self.runs[0].note(Caveat::Reservation, terms.truth(true), "a long write depends on a free choice");
            }
            let is_hidden = world.otherwise("what a call sees of a local", is_seen(object) & World::is_local(object));
            let exists = !memories[0].dormant.of(object) & !is_hidden;
            agree = agree & (is_seen(object) & exists).implies(self.refines(&[source], &[target]));
        }
        Ok(agree)
    }

    /// Conditions that make a counterexample easy to read and to replay, from the strongest down.
    pub fn wishes(&self) -> Vec<Term<'t>> {
        let (world, terms) = (&self.runs[0].world, self.terms);
        let unknown: Vec<_> =
            world.unknown_objects.borrow().iter().map(|&object| world.opaque_bounds(object)).collect();
        let open_sizes =
            world.objects.borrow().values().map(|it| it.size).filter(|it| !it.is_number()).collect::<Vec<_>>();
        let sizes =
            unknown.iter().map(|&[start, end]| end - start).chain(open_sizes).filter(|size| !size.has_universal());
        let within =
            |limit| terms.all(sizes.clone().map(|size| size.resize(64, false).at_most(terms.int(64, limit as i64))));
        let arguments = world.arguments.iter().flat_map(|argument| &argument.lanes).map(|lane| lane.poison);
        let replies = self.runs[1].replies.iter().flat_map(|reply| &reply.result).map(|lane| lane.poison);
        let bytes: Vec<_> = world.provided.borrow().iter().map(|provided| !provided.byte.poison.is_zero()).collect();
        let poison = terms.any(arguments.chain(replies).chain(bytes).filter(|poison| !poison.has_universal()));
        let is_undefined = terms.any(self.runs[1].undefined.iter().copied());
        let small = within(SMALL_OBJECT);
        let pointers =
            world.arguments.iter().flat_map(|argument| &argument.lanes).filter(|lane| !lane.object.is_false());
        let has_null = terms.any(pointers.map(|pointer| pointer.bits.is_zero()));
        let wishes = [small & !poison & !has_null, small, small & is_undefined, terms.truth(true)];
        wishes.into_iter().collect::<IndexSet<_>>().into_iter().collect()
    }
}

/// Whether it depends on a choice of the source other than `undef`.
fn picks_once(byte: Scalar) -> bool {
    let is_choice = |term: &Term| term.is_variable() && !term.has_undef();
    byte.parts().iter().any(|part| part.subterms(Term::has_universal).iter().any(is_choice))
}
