//! Memory as a log of writes. A byte is read by asking each of them, latest first, whether it covers that place.

use std::collections::BTreeMap;

use passlens_ir::HashMap;

use super::execute::{Family, Run};
use super::value::Scalar;
use super::world::{NO_POINTER, OBJECT_BITS, Provided, World};
use super::{Modelled, unsupported};
use crate::solver::Term;

/// Reading through copies of unknown length takes time that doubles with each of them.
const MAX_LONG_COPIES: usize = 6;

/// A condition for some locals, which is false for all others.
#[derive(Clone, Default)]
pub struct Marks<'t>(BTreeMap<u64, Term<'t>>);

impl<'t> Marks<'t> {
    pub fn of(&self, object: Term<'t>) -> Term<'t> {
        object.terms.any(self.0.iter().map(|(&number, &mark)| object.equals(object.like(number as i64)) & mark))
    }

    pub fn set(&mut self, number: u64, mark: Term<'t>) {
        self.0.insert(number, mark);
    }

    pub fn any(&self) -> impl Iterator<Item = Term<'t>> {
        self.0.values().copied()
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.0.keys().copied()
    }

    fn merge(&mut self, condition: Term<'t>, other: &Self) {
        let never = condition.like(0);
        let merged = |number| {
            let [ours, theirs] = [&self.0, &other.0].map(|marks| marks.get(number).copied().unwrap_or(never));
            (*number, condition.choose(ours, theirs))
        };
        self.0 = self.0.keys().chain(other.0.keys()).map(merged).collect();
    }
}

#[derive(Clone, Default)]
pub struct MemoryState<'t> {
    /// The writes that may have happened, by their place in the log, and whether each is sure to have.
    pub writes: BTreeMap<usize, bool>,
    /// Code outside the function knows the address.
    pub escaped: Marks<'t>,
    /// Outside its lifetime markers.
    pub dormant: Marks<'t>,
}

impl<'t> MemoryState<'t> {
    pub fn merge(&mut self, condition: Term<'t>, other: Self) {
        self.writes.iter_mut().for_each(|(index, sure)| *sure &= other.writes.get(index) == Some(&true));
        other.writes.into_keys().for_each(|index| _ = self.writes.entry(index).or_insert(false));
        self.escaped.merge(condition, &other.escaped);
        self.dormant.merge(condition, &other.dormant);
    }
}

/// The objects that a call reads, or those that it writes.
#[derive(Clone)]
pub struct Reach<'t> {
    /// The object of each pointer argument, and whether it is touched.
    pub arguments: Vec<(Term<'t>, Term<'t>)>,
    /// All that the callee can find by itself, but for locals.
    pub others: Term<'t>,
    /// The locals that have escaped.
    pub locals: Term<'t>,
    /// Attributes rule those out.
    pub is_restricted: Term<'t>,
    pub escaped: Marks<'t>,
}

impl<'t> Reach<'t> {
    pub fn includes(&self, object: Term<'t>) -> Term<'t> {
        let is_passed =
            object.terms.any(self.arguments.iter().map(|&(passed, touched)| passed.equals(object) & touched));
        is_passed | self.others & !World::is_local(object) | self.locals & self.escaped.of(object)
    }
}

#[derive(Clone)]
pub enum Effect<'t> {
    Bytes { to: Scalar<'t>, bytes: Vec<Scalar<'t>> },
    Fill { to: Scalar<'t>, size: Term<'t>, byte: Scalar<'t> },
    Copy { to: Scalar<'t>, size: Term<'t>, from: Scalar<'t>, before: MemoryState<'t> },
    Call { number: Term<'t>, reach: Reach<'t>, frees: Term<'t> },
}

#[derive(Clone)]
pub struct Write<'t> {
    pub path: Term<'t>,
    pub effect: std::rc::Rc<Effect<'t>>,
}

impl<'t> Run<'t> {
    pub fn write(&mut self, effect: Effect<'t>) -> Modelled<()> {
        let is_copy = |effect: &Effect| matches!(effect, Effect::Copy { .. });
        if is_copy(&effect) && self.writes.iter().filter(|write| is_copy(&write.effect)).count() >= MAX_LONG_COPIES {
            return unsupported("so many long copies");
        }
        self.state.memory.writes.insert(self.writes.len(), true);
        self.writes.push(Write { path: self.state.path, effect: effect.into() });
        Ok(())
    }

    /// The writes that may have happened, latest first, each with the condition that it did.
    pub fn history(&self, memory: &MemoryState<'t>) -> Vec<Write<'t>> {
        let write = |(&index, &sure): (&usize, &bool)| {
            let Write { path, effect } = self.writes[index].clone();
            Write { path: if sure { self.terms.truth(true) } else { path }, effect }
        };
        memory.writes.iter().rev().map(write).collect()
    }

    /// A byte of a number.
    pub fn plain_byte(&self, bits: Term<'t>) -> Scalar<'t> {
        Scalar { poison: bits.like(0), object: self.terms.int(OBJECT_BITS, NO_POINTER), ..bits.into() }
    }

    /// Padding, or memory that has not been written.
    pub fn undef_byte(&self) -> Scalar<'t> {
        let is_poison = self.world.otherwise("padding and unwritten memory", self.terms.truth(true));
        self.plain_byte(self.undef(8, Family::Undef as u32)).poison_if(is_poison.spread(8))
    }

    /// Its `undef` variables are those that were stored.
    pub fn read(&mut self, memory: &MemoryState<'t>, place: Scalar<'t>) -> Modelled<Scalar<'t>> {
        self.check_size()?;
        let mut layers = Vec::new();
        for Write { path, effect } in self.history(memory) {
            self.check_size()?;
            let covers = |to: Scalar<'t>, size: Term<'t>| {
                let is_same = path & to.object.equals(place.object);
                if is_same.is_false() { is_same } else { is_same & (place.bits - to.bits).below(size) }
            };
            let hit = match &*effect {
                Effect::Bytes { to, bytes } => covers(*to, self.world.address(bytes.len() as u64)),
                Effect::Fill { to, size, .. } | Effect::Copy { to, size, .. } => covers(*to, *size),
                Effect::Call { reach, .. } => {
                    let may_write = path & reach.includes(place.object) & !self.world.is_constant(place.object);
                    may_write
                        & !self
                            .world
                            .otherwise("what a call does to a local", may_write & World::is_local(place.object))
                }
            };
            let byte = match &*effect {
                _ if hit.is_false() => continue,
                Effect::Bytes { to, bytes } => pick(bytes, place.bits - to.bits),
                Effect::Fill { byte, .. } => self.renew(&[*byte], true)[0],
                Effect::Copy { to, from, before, .. } => {
                    self.read(before, from.with_bits(from.bits + (place.bits - to.bits)))?
                }
                Effect::Call { number, reach, .. } => {
                    let byte = self.provide(place, Some((*number, hit)));
                    let byte = Scalar { object: self.if_known_outside(byte.object, &reach.escaped), ..byte };
                    self.with_any_basis(byte, number.concat(place.bits))
                }
            };
            layers.push((hit, byte));
            if hit.is_true() {
                break;
            }
        }
        let oldest = match layers.pop_if(|(hit, _)| hit.is_true()) {
            Some((_, byte)) => byte,
            None => self.initial_byte(place)?,
        };
        Ok(layers.into_iter().rfold(oldest, |older, (hit, byte)| Scalar::choose(hit, byte, older)))
    }

    fn initial_byte(&mut self, place: Scalar<'t>) -> Modelled<Scalar<'t>> {
        let mut cases = Vec::new();
        World::for_each_case(place.object, &mut |object| cases.push(object), |_, (), ()| ());
        let mut bytes = HashMap::default();
        for object in cases {
            let is_fresh = World::is_local(object) & !World::is_copied_argument(object);
            let byte = match self.contents(object)?.filter(|contents| !contents.is_empty()) {
                Some(contents) => pick(&contents, place.bits - self.world.bounds(object)[0]),
                None if is_fresh.is_true() => self.undef_byte(),
                None if is_fresh.is_false() => self.provide(Scalar { object, ..place }, None),
                None => Scalar::choose(is_fresh, self.undef_byte(), self.provide(Scalar { object, ..place }, None)),
            };
            bytes.insert(object, byte);
        }
        Ok(World::for_each_case(place.object, &mut |object| bytes[&object], Scalar::choose))
    }

    fn provide(&self, place: Scalar<'t>, by_call: Option<(Term<'t>, Term<'t>)>) -> Scalar<'t> {
        let key = Term::join([place.bits, place.object].into_iter().chain(by_call.map(|(number, _)| number)));
        let object_bits = self.world.visible_bits(by_call.is_some());
        let all = key.apply("byte", 0, 9 + object_bits);
        let object = all.extract(9, object_bits).resize(OBJECT_BITS, false);
        let byte = Scalar { poison: all.bit(8).spread(8), object, ..all.extract(0, 8).into() };
        self.world.provided.borrow_mut().push(Provided { by_call, place, byte });
        byte
    }

    /// An object that code outside names, or none if that is a local which it cannot know.
    pub fn if_known_outside(&self, object: Term<'t>, escaped: &Marks<'t>) -> Term<'t> {
        (World::is_local(object) & !escaped.of(object)).choose(object.like(0), object)
    }

    /// Whether a call has freed the object.
    pub fn is_freed(&self, object: Term<'t>) -> Term<'t> {
        let is_on_heap = self.world.is_on_heap(object);
        let freed_by = |Write { path, effect }: Write<'t>| {
            let Effect::Call { number, reach, frees } = &*effect else { return None };
            let may_free = Some(path & *frees & is_on_heap).filter(|condition| !condition.is_false())?;
            let is_reached = reach.includes(object) | self.world.otherwise("what a call can free", reach.is_restricted);
            let condition = may_free & is_reached & number.concat(object).apply("frees", 0, 1);
            self.world.frees.borrow_mut().push([*number, object, condition]);
            Some(condition)
        };
        self.terms.any(self.history(&self.state.memory).into_iter().filter_map(freed_by))
    }
}

/// The item at an index that is in range.
pub fn pick<'t>(items: &[Scalar<'t>], index: Term<'t>) -> Scalar<'t> {
    if let Some(known) = index.small_value() {
        return items[known.min(items.len() as u64 - 1) as usize];
    }
    let mut level = items.to_vec();
    for bit in 0..index.width() {
        if level.len() == 1 {
            break;
        }
        level = level.chunks(2).map(|pair| Scalar::choose(index.bit(bit), pair[pair.len() - 1], pair[0])).collect();
    }
    level[0]
}
