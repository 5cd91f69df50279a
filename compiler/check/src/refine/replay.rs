//! Runs both functions in the interpreter on the solver's inputs, and says how they differ there.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use passlens_ir::{ApInt, Attr, HashMap, Inst, Op, Type, print};

use super::calls::Reply;
use super::compare::{LARGE_OBJECT, SMALL_OBJECT};
use super::execute::Run;
use super::value::{self, leaves};
use super::world::World;
use super::{Counterexample, Observation};
use crate::interpret::{self, Byte, Environment, Limits, Machine, Memory, ObjectKind, Scalar, StopKind, Val};
use crate::solver::{Model, Term};

const LIMITS: Limits = Limits { steps: 1_000_000, memory: 32 << 20 };
const SHOWN_BYTES: usize = 32;

/// A scalar or a byte, with a pointer as an object and an offset, since the two runs place their locals differently.
#[derive(Clone)]
struct Seen {
    scalar: Scalar,
    /// The solver's number, or `u64::MAX` for a local that it does not know, and the offset.
    pointee: Option<(u64, u64)>,
}

/// A call with effects, or the end of the run: all that the world outside can see at that moment.
struct Moment {
    inst: Inst,
    callee: Option<u64>,
    values: Vec<Seen>,
    text: String,
    memory: BTreeMap<(u64, u64), (Byte, Option<u64>)>,
}

struct Replay<'a, 't> {
    run: &'a Run<'t>,
    model: Model,
    /// The start and the size of each object.
    objects: BTreeMap<u64, (Scalar, u64)>,
    results: HashMap<Inst, VecDeque<&'a [value::Scalar<'t>]>>,
    replies: HashMap<Inst, VecDeque<&'a Reply<'t>>>,
    moments: Vec<Moment>,
    observations: Vec<Observation>,
    /// The interpreter went where the solver did not.
    is_lost: bool,
}

/// The least and the greatest address that each object is reached at.
type Spans = BTreeMap<u64, (u64, u64)>;

fn spans(runs: &[Run; 2], model: &mut Model) -> Spans {
    let world = &runs[0].world;
    let mut pointers: Vec<_> = world.arguments.iter().flat_map(|argument| argument.lanes.clone()).collect();
    pointers.extend(world.provided.borrow().iter().flat_map(|provided| [provided.place, provided.byte]));
    for (_, path, register) in runs.iter().flat_map(|run| &run.results) {
        pointers.extend(register.lanes.iter().filter(|lane| !lane.object.is_false() && model.holds(*path)));
    }
    let mut spans = Spans::new();
    for pointer in pointers {
        let (least, greatest) = spans.entry(model.value(pointer.object).low_u64()).or_insert((u64::MAX, 0));
        if pointer.bits.width() == world.pointer_bits {
            let address = model.value(pointer.bits).low_u64();
            (*least, *greatest) = (address.min(*least), address.max(*greatest));
        }
    }
    spans
}

pub fn confirm(runs: &[Run; 2], mut model: Model) -> Option<Counterexample> {
    let spans = spans(runs, &mut model);
    let (mut source, inputs, source_end) = Replay::start(&runs[0], model.clone(), &spans)?;
    // Both must see the same value wherever the solver left one open.
    std::mem::swap(&mut model, &mut source.model);
    let (mut target, _, target_end) = Replay::start(&runs[1], model, &spans)?;
    let reason = match (source_end, target_end) {
        (Some(StopKind::Undefined), _) => return None,
        (_, Some(StopKind::Undefined)) => "the target has undefined behaviour where the source has none".into(),
        _ => {
            let pairs = source.moments.iter().zip(&target.moments).enumerate();
            let (index, reason) = pairs.filter_map(|(index, (a, b))| Some((index, source.difference(a, b)?))).next()?;
            for replay in [&mut source, &mut target] {
                let moment = &replay.moments[index];
                let seen = replay.observations.iter_mut().filter(|it| it.inst == moment.inst && it.text == moment.text);
                seen.for_each(|observation| observation.is_alarming = true);
            }
            reason
        }
    };
    Some(Counterexample { reason, inputs, source: source.observations, target: target.observations })
}

impl<'a, 't> Replay<'a, 't> {
    /// Also gives the inputs as text, and what stopped the run. `None` if it tells nothing.
    fn start(run: &'a Run<'t>, model: Model, spans: &Spans) -> Option<(Self, Vec<String>, Option<StopKind>)> {
        let (objects, results, replies, moments, observations) = Default::default();
        let mut it = Self { run, model, objects, results, replies, moments, observations, is_lost: false };
        for (inst, _, register) in run.results.iter().filter(|(_, path, _)| it.model.holds(*path)) {
            it.results.entry(*inst).or_default().push_back(&register.lanes);
        }
        for reply in run.replies.iter().filter(|reply| it.model.holds(reply.path)) {
            it.replies.entry(reply.inst).or_default().push_back(reply);
        }
        let mut machine = Machine::new(run.module, LIMITS);
        it.make_objects(&mut machine, spans)?;
        it.provide(None, &mut machine.memory);
        let args = it.arguments()?;
        let inputs = it.describe_inputs(&args);
        let mut machine: Machine = machine;
        machine.environment = Some(&mut it);
        let result = machine.call(run.side.function, &args);
        let (memory, last) = (machine.memory, machine.last_inst.or(run.body.first_inst(run.body.entry()))?);
        let ty = run.ctx.signature(run.module[run.side.function].value_type)?.ret;
        let mut end =
            Moment { inst: last, callee: None, values: Vec::new(), text: String::new(), memory: BTreeMap::new() };
        match &result {
            Ok(value) => {
                end.values = value.scalars().into_iter().map(|scalar| it.seen(scalar)).collect();
                end.text = if ty == Type::VOID { "returns".into() } else { format!("returns {}", it.show(ty, value)) };
                end.memory = it.snapshot(&memory, &|object| !World::is_local(object));
            }
            Err(stop) if stop.kind == StopKind::Undefined => end.text = format!("undefined behaviour: {}", stop.reason),
            Err(stop) if stop.kind == StopKind::Aborted => {
                (end.callee, end.text) = (Some(0), format!("stops: {}", stop.reason))
            }
            Err(_) => return None,
        }
        let stop = result.err().map(|stop| stop.kind);
        it.record(last, end.text.clone(), stop == Some(StopKind::Undefined));
        it.moments.push(end);
        (!it.is_lost).then_some((it, inputs, stop))
    }

    fn number(&mut self, term: Term) -> u64 {
        self.model.value(term).low_u64()
    }

    fn global_name(&self, object: u64) -> Option<String> {
        self.run.world.globals.borrow().get_index(usize::try_from(object).ok()?.checked_sub(1)?).cloned()
    }

    /// Makes the globals and the caller's objects where the solver put them.
    fn make_objects(&mut self, machine: &mut Machine, spans: &Spans) -> Option<()> {
        let (world, module) = (self.run.world.clone(), self.run.module);
        let known: Vec<u64> = world.objects.borrow().keys().copied().collect();
        let unknown: Vec<Term> = world.unknown_objects.borrow().iter().copied().collect();
        let mut filled_later = Vec::new();
        for object in known.into_iter().map(|number| world.number(number)).chain(unknown) {
            let number = self.number(object);
            let is_fresh = self.model.holds(World::is_local(object) & !World::is_copied_argument(object));
            if number == 0 || is_fresh || self.objects.contains_key(&number) {
                continue;
            }
            let [mut start, mut end] = world.bounds(object).map(|bound| self.number(bound));
            let id = self.global_name(number).and_then(|name| module.find(name));
            if id.is_none() && end.checked_sub(start)? > LARGE_OBJECT {
                // Only the part that is used is made. That is another input, on which the interpreter has the last word.
                let (least, greatest) = spans.get(&number).copied().unwrap_or((start, start));
                start = least.clamp(start, end);
                end = greatest.saturating_add(SMALL_OBJECT).clamp(start, end);
            }
            let size = Some(end.checked_sub(start)?).filter(|&size| size <= LARGE_OBJECT || id.is_some())?;
            let kind = match id {
                Some(id) if module[id].function().is_some() => ObjectKind::Function(id),
                Some(id) => ObjectKind::Global(id),
                None if self.model.holds(world.is_on_heap(object)) => ObjectKind::Heap,
                None => ObjectKind::Outside,
            };
            let pointer = machine.memory.allocate_at(kind, start, size, world.pointer_bits).ok()?;
            (0..size).for_each(|offset| machine.memory.poke(&pointer.offset(offset), Byte::of(0), Default::default()));
            if self.model.holds(world.is_constant(object)) {
                machine.memory.make_constant(&pointer);
                filled_later.extend(id.and_then(|id| module[id].definitive_init()).map(|init| (pointer.clone(), init)));
            }
            id.into_iter().for_each(|id| machine.bind_global(id, pointer.clone()));
            self.objects.insert(number, (pointer, size));
        }
        for &number in spans.keys().filter(|&&number| number != 0 && World::is_local(world.number(number)).is_false()) {
            if let Entry::Vacant(entry) = self.objects.entry(number) {
                entry.insert((machine.memory.allocate_at(ObjectKind::Outside, 0, 0, world.pointer_bits).ok()?, 0));
            }
        }
        filled_later.into_iter().try_for_each(|(pointer, init)| machine.initialise(pointer, init)).ok()
    }

    /// The interpreter's pointer for one of the solver's, or the bits of anything else.
    fn concrete(&mut self, lane: value::Scalar<'t>) -> Scalar {
        let (bits, object) = (self.model.value(lane.bits), self.number(lane.object));
        let (known, base) = (self.run.world.known(lane.object.like(object as i64)), self.objects.get(&object).cloned());
        match (base, known) {
            (Some((base, _)), Some(known)) if bits.bits() == base.bits.bits() => {
                base.offset(bits.sub(&self.model.value(known.start)).low_u64())
            }
            (base, _) => {
                Scalar { provenance: base.map(|(base, _)| base.provenance).unwrap_or_default(), ..bits.into() }
            }
        }
    }

    fn value(&mut self, ty: Type, lanes: &[value::Scalar<'t>], is_undef: &[Term<'t>]) -> Option<Val> {
        let (ctx, layout, mut index) = (self.run.ctx, self.run.layout, 0);
        let mut next = |width| {
            index += 1;
            match lanes.get(index - 1) {
                Some(lane) if self.model.holds(lane.poison) => Scalar::poison(width),
                _ if is_undef.get(index - 1).is_some_and(|&flag| self.model.holds(flag)) => Scalar::undef(width),
                lane => lane.map_or(Scalar::poison(width), |&lane| self.concrete(lane)),
            }
        };
        Val::filled(ctx, layout, ty, &mut next).ok()
    }

    fn arguments(&mut self) -> Option<Vec<Val>> {
        let run = self.run;
        let argument = |(index, (param, argument)): (usize, (&passlens_ir::Param, &super::world::Argument<'t>))| {
            if run.module.function(run.side.function).attrs.param(index).has(Attr::ByVal) {
                return Some(self.objects.get(&World::copied_argument(index))?.0.clone().into());
            }
            self.value(param.ty, &argument.lanes, &argument.is_undef)
        };
        run.body.params().iter().zip(&run.world.arguments).enumerate().map(argument).collect()
    }

    /// Writes what is in memory on entry, or what one call writes and frees.
    fn provide(&mut self, call: Option<u64>, memory: &mut Memory) {
        let world = self.run.world.clone();
        for provided in world.provided.borrow().iter() {
            let by_call = provided.by_call.map(|(number, writes)| (self.number(number), self.model.holds(writes)));
            let object = self.number(provided.place.object);
            let name = self.global_name(object);
            let global = name.and_then(|name| self.run.module.find(name)).map(|id| &self.run.module[id]);
            let is_fixed =
                global.is_some_and(|it| it.definitive_init().is_some() && it.variable().is_some_and(|it| it.constant));
            if by_call == call.map(|call| (call, true)) && !is_fixed {
                let (place, byte) = (self.concrete(provided.place), self.concrete(provided.byte));
                let poison = self.number(provided.byte.poison) as u8;
                memory.poke(&place, Byte { value: byte.bits.low_u64() as u8, undef: 0, poison }, byte.provenance);
            }
        }
        for &[number, object, frees] in world.frees.borrow().iter() {
            let object = self.number(object);
            if Some(self.number(number)) == call && self.model.holds(frees) {
                self.objects.get(&object).into_iter().for_each(|(start, _)| _ = memory.free(start));
            }
        }
    }

    fn seen(&self, scalar: &Scalar) -> Seen {
        let owner = self.objects.iter().find(|(_, (start, _))| start.provenance.same_object(scalar.provenance));
        let pointee =
            owner.map(|(&number, (start, _))| (number, scalar.bits.low_u64().wrapping_sub(start.bits.low_u64())));
        let is_pointer = !scalar.provenance.same_object(Default::default());
        Seen { scalar: scalar.clone(), pointee: pointee.or(is_pointer.then_some((u64::MAX, 0))) }
    }

    fn snapshot(
        &mut self,
        memory: &Memory,
        is_seen: &dyn Fn(Term<'t>) -> Term<'t>,
    ) -> BTreeMap<(u64, u64), (Byte, Option<u64>)> {
        let mut bytes = BTreeMap::new();
        for (number, (start, size)) in self.objects.clone() {
            let size =
                if self.model.holds(is_seen(self.run.world.number(number))) { size.min(LARGE_OBJECT) } else { 0 };
            for (offset, (byte, provenance)) in (0..size).filter_map(|it| Some((it, memory.peek(&start.offset(it))?))) {
                let pointee = self.seen(&Scalar { provenance, ..start.clone() }).pointee;
                bytes.insert((number, offset), (byte, pointee.map(|(object, _)| object)));
            }
        }
        bytes
    }

    /// Whether it is sure that a pointer into one object may not be replaced by one into another.
    fn are_distinct(&self, source: u64, target: Option<u64>) -> bool {
        let world = &self.run.world;
        let is_local = |object| object == u64::MAX || World::is_local(world.number(object)).is_true();
        let is_mergeable =
            |object| world.known(world.number(object)).is_some_and(|it| it.is_constant) && !is_local(object);
        target.is_none_or(|target| {
            target != source
                && !(is_local(source) && is_local(target))
                && !(is_mergeable(source) && is_mergeable(target))
        })
    }

    fn breaks(&self, source: &Seen, target: &Seen) -> bool {
        let are_definite = source.scalar.is_defined() && target.scalar.is_defined();
        match (source.pointee, target.pointee) {
            _ if source.scalar.bits.bits() != target.scalar.bits.bits() => true,
            (Some((object, offset)), Some((other, distance))) if are_definite && object == other => offset != distance,
            (Some((object, _)), other)
                if are_definite && !(source.scalar.bits.is_zero() && target.scalar.bits.is_zero()) =>
            {
                self.are_distinct(object, other.map(|(other, _)| other))
            }
            _ => !target.scalar.refines(&source.scalar),
        }
    }

    fn difference(&self, source: &Moment, target: &Moment) -> Option<String> {
        let are_alike = source.callee == target.callee && source.values.len() == target.values.len();
        if !are_alike || source.values.iter().zip(&target.values).any(|(a, b)| self.breaks(a, b)) {
            return Some(format!("the source {}, but the target {}", source.text, target.text));
        }
        let changed = |(place, &(before, pointee)): (&(u64, u64), &(Byte, Option<u64>))| {
            let &(after, other) = target.memory.get(place)?;
            let is_wrong = match (pointee, other) {
                (Some(object), Some(other)) if before.poison == 0 && object != other => {
                    self.are_distinct(object, Some(other))
                }

                _ => {
                    (((before.value ^ after.value) | after.undef) & !before.undef | after.poison) & !before.poison != 0
                }
            };
            is_wrong.then(|| (*place, show_byte(before, pointee.is_some()), show_byte(after, other.is_some())))
        };
        let ((object, offset), before, after) = source.memory.iter().find_map(changed)?;
        let (name, when) = (self.object_name(object), &source.text);
        Some(format!("when each {when}, byte {offset} of {name} is {before} in the source, but {after} in the target"))
    }

    fn object_name(&self, object: u64) -> String {
        let alloca = self.run.allocas.get(&object).map(|&inst| print::value(self.run.module, self.run.body, inst));
        alloca.or(self.global_name(object).map(|name| format!("@{name}"))).unwrap_or_else(|| {
            let mut anonymous = self.objects.keys().filter(|&&other| self.global_name(other).is_none());
            anonymous
                .position(|&other| other == object)
                .map_or("a local".into(), |index| format!("object {}", index + 1))
        })
    }

    fn show(&self, ty: Type, value: &Val) -> String {
        match value {
            Val::Scalar(scalar)
                if scalar.is_defined()
                    && let Some((object, offset)) = self.seen(scalar).pointee =>
            {
                let offset = ApInt::new(scalar.bits.bits(), offset);
                format!(
                    "&{}{}",
                    self.object_name(object),
                    if offset.is_zero() { String::new() } else { format!(" + {offset}") }
                )
            }
            _ => interpret::show(self.run.ctx, ty, value),
        }
    }

    fn describe_inputs(&mut self, args: &[Val]) -> Vec<String> {
        let Run { module, body, world, .. } = self.run;
        let name = |index: usize| print::value(module, body, passlens_ir::Value::Arg(index as u32));
        let argument = |(index, arg)| format!("{} = {}", name(index), self.show(body.params()[index].ty, arg));
        let mut lines: Vec<String> = args.iter().enumerate().map(argument).collect();
        let mut bytes: BTreeMap<u64, BTreeMap<u64, String>> = BTreeMap::new();
        for provided in world.provided.borrow().iter().filter(|provided| provided.by_call.is_none()) {
            let place = self.concrete(provided.place);
            let [value, poison] = [provided.byte.bits, provided.byte.poison].map(|part| self.number(part) as u8);
            if let Some((object, offset)) =
                self.seen(&place).pointee.filter(|(object, offset)| *offset < self.objects[object].1)
            {
                bytes.entry(object).or_default().insert(offset, show_byte(Byte { value, undef: 0, poison }, false));
            }
        }
        for (&object, (start, size)) in self
            .objects
            .iter()
            .filter(|(it, (_, size))| *size != 0 && self.global_name(**it).is_none() || bytes.contains_key(it))
        {
            let read =
                bytes.get(&object).into_iter().flatten().take(SHOWN_BYTES).map(|(at, byte)| format!(", [{at}] {byte}"));
            lines.push(format!(
                "{} = {size} bytes at {:#x}{}",
                self.object_name(object),
                start.bits.low_u64(),
                String::from_iter(read)
            ));
        }
        lines
    }

    fn record(&mut self, inst: Inst, text: String, is_alarming: bool) {
        let line = self.run.ctx.origin_line(self.run.body[inst].origin);
        self.observations.push(Observation { inst, line, text, is_alarming });
    }
}

fn show_byte(byte: Byte, is_pointer: bool) -> String {
    match byte {
        Byte { poison: 0xff, .. } => "poison".into(),
        Byte { value, poison: poison @ 1.., .. } => {
            format!("{:#04x} with poison in the bits {poison:#04x}", value & !poison)
        }
        Byte { undef: 0xff, .. } => "undef".into(),
        Byte { value, undef: undef @ 1.., .. } => {
            format!("{:#04x} with undef in the bits {undef:#04x}", value & !undef)
        }
        Byte { value, .. } if is_pointer => format!("{value:#04x} of a pointer"),
        Byte { value, .. } => format!("{value:#04x}"),
    }
}

impl Environment for Replay<'_, '_> {
    fn choose(&mut self, inst: Inst, _: &Val) -> Option<Val> {
        let lanes = *self.results.get(&inst)?.front()?;
        self.value(self.run.body[inst].ty, lanes, &[])
    }

    fn call(&mut self, inst: Inst, args: &[Val], memory: &mut Memory) -> Option<interpret::Result<Val>> {
        let (data, run) = (&self.run.body[inst], self.run);
        let Some(reply) = self.replies.get_mut(&inst).and_then(VecDeque::pop_front) else {
            self.is_lost |= run.replies.iter().any(|reply| reply.inst == inst);
            return None;
        };
        if let Some(number) = reply.number {
            let (number, callee) = (self.number(number), self.number(reply.callee.object));
            let shown: Vec<_> =
                args.iter().zip(data.args()).map(|(arg, &it)| self.show(run.body.type_of(it), arg)).collect();
            let text = format!("calls {}({})", self.object_name(callee), shown.join(", "));
            let values = args.iter().flat_map(Val::scalars).map(|scalar| self.seen(scalar)).collect();
            let visible = self.snapshot(memory, &|object| reply.reads.includes(object));
            self.record(inst, text.clone(), false);
            self.moments.push(Moment { inst, callee: Some(callee), values, text, memory: visible });
            self.provide(Some(number), memory);
        }
        if !self.model.holds(reply.returns) {
            return Some(interpret::stop(StopKind::Aborted, "the call does not return"));
        }
        self.value(data.ty, &reply.result, &[]).map(Ok)
    }

    fn observe(&mut self, inst: Inst, value: &Val) {
        let (run, expected) = (self.run, self.results.get_mut(&inst).and_then(VecDeque::pop_front));
        if let (Op::Alloca, Some(&[pointer])) = (run.body[inst].op, expected) {
            let (number, size) =
                (self.number(pointer.object), run.world.known(pointer.object).map(|it| self.number(it.size)));
            self.objects.insert(number, (value.scalar().clone(), size.unwrap_or(0)));
        } else if leaves(run.ctx, run.body[inst].ty).is_ok_and(|leaves| !leaves.is_empty()) {
            let text =
                format!("{} = {}", print::value(run.module, run.body, inst), self.show(run.body[inst].ty, value));
            self.record(inst, text, value.scalars().iter().any(|scalar| scalar.is_poison()));
        }
    }
}
