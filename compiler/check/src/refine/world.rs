//! What both sides share: the arguments, the objects in memory, and the facts that hold of any object.
//!
//! A pointer is an address and the number of an object. The caller's objects and the globals have small numbers; the
//! two top bits mark the locals whose address gets out, and those whose address does not.

use std::cell::{Cell, RefCell};

use passlens_ir::{Align, Attr, Body, HashMap, HashSet, IndexMap, IndexSet, Inst, Intrinsic, Op, print};

use super::value::{Lanes, Scalar, leaves};
use super::{Modelled, Scope, Side, unsupported};
use crate::solver::{Kind, Role, Term, Terms};

pub const OBJECT_BITS: u32 = 12;
pub const ARGUMENT_BITS: u32 = 6;
const OUTSIDE_BITS: u32 = 10;
const SHARED_LOCALS: u64 = 1 << OUTSIDE_BITS;
const PRIVATE_LOCALS: u64 = 2 << OUTSIDE_BITS;
/// In place of an object, in a byte that was stored as part of a number.
pub const NO_POINTER: i64 = -1;
/// Of globals, and of locals.
pub const MAX_OBJECTS: usize = 256;

#[derive(Clone, Copy)]
pub struct Object<'t> {
    pub start: Term<'t>,
    pub size: Term<'t>,
    /// The size, or for a global that may be larger than it is declared, the declared one.
    pub least_size: Term<'t>,
    pub align: Align,
    pub is_constant: bool,
    pub is_function: bool,
    /// A global that may have the address of another.
    pub is_mergeable: bool,
    /// It may share its place with another, since their lifetimes need not overlap.
    pub is_transient: bool,
}

struct Placed<'t> {
    object: Term<'t>,
    start: Term<'t>,
    end: Term<'t>,
    is_transient: bool,
    is_mergeable: bool,
}

/// A byte that the world outside the function provides.
pub struct Provided<'t> {
    /// The number of the call that writes it, and whether it does. `None` for the memory on entry.
    pub by_call: Option<(Term<'t>, Term<'t>)>,
    pub place: Scalar<'t>,
    pub byte: Scalar<'t>,
}

pub struct Argument<'t> {
    pub lanes: Lanes<'t>,
    pub is_undef: Vec<Term<'t>>,
}

pub struct World<'t> {
    pub terms: &'t Terms,
    /// The source, then the target.
    pub sides: [Side<'t>; 2],
    pub scope: Scope,
    /// Of terms, while the formula is built.
    pub max_requests: u64,
    pub pointer_bits: u32,
    pub arguments: Vec<Argument<'t>>,
    /// The object of each `alloca` of each side.
    pub locals: [HashMap<Inst, u64>; 2],
    /// By name. The one at index `i` is object `i + 1`.
    pub globals: RefCell<IndexSet<String>>,
    pub objects: RefCell<IndexMap<u64, Object<'t>>>,
    /// The terms whose object is not known, and whose bounds have been asked for.
    pub unknown_objects: RefCell<IndexSet<Term<'t>>>,
    pub provided: RefCell<Vec<Provided<'t>>>,
    /// The number of a call, an object, and whether that call frees it.
    pub frees: RefCell<Vec<[Term<'t>; 3]>>,
    /// It matters that objects do not overlap.
    pub compares_addresses: Cell<bool>,
    /// Whether globals may have been merged.
    pub merges_globals: Term<'t>,
    /// The constants with `inrange` that the source uses, as text.
    pub ranged_constants: RefCell<HashSet<String>>,
    has_shared_locals: bool,
    /// Whether the points in `disputed` are read as Alive2 reads them. A proof must hold either way.
    reads_otherwise: Term<'t>,
    disputed: RefCell<IndexSet<&'static str>>,
    texts: RefCell<IndexSet<String>>,
}

fn may_be_undef(side: Side, index: usize) -> bool {
    let attrs = side.module.function(side.function).attrs.param(index);
    ![Attr::NoUndef, Attr::Dereferenceable, Attr::DereferenceableOrNull, Attr::ByVal].iter().any(|&it| attrs.has(it))
}

pub fn takes_undef(source: Side) -> bool {
    (0..source.module.body(source.function).params().len()).any(|index| may_be_undef(source, index))
}

/// Whether anything but loads, stores and comparisons in this function sees the address.
fn gets_out(body: &Body, alloca: Inst) -> bool {
    use Intrinsic::*;
    let (mut work, mut seen) = (vec![alloca], HashSet::default());
    while let Some(pointer) = work.pop() {
        for used in body.uses(pointer) {
            let user = &body[used.user];
            match (user.op, user.intrinsic()) {
                (Op::GetElementPtr | Op::BitCast | Op::Phi | Op::Select | Op::Freeze, _) => {
                    work.extend(seen.insert(used.user).then_some(used.user));
                }
                (Op::Store, _) if used.index == 1 => {}
                (Op::Load | Op::ICmp, _) => {}
                (_, Some(MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline | LifetimeStart | LifetimeEnd)) => {}
                _ => return true,
            }
        }
    }
    false
}

struct Local {
    inst: Inst,
    name: String,
    size: Option<u64>,
    align: Align,
    gets_out: bool,
}

fn locals_of(Side { module, function }: Side) -> Vec<Local> {
    let body = module.body(function);
    let local = |inst: Inst| {
        let (ty, align) = body[inst].allocated()?;
        let count = module.ctx.as_int(body[inst].operand(0)).and_then(|count| count.to_u64());
        let size = count
            .filter(|_| module.layout.has_fixed_size(ty))
            .and_then(|it| it.checked_mul(module.layout.alloc_size(ty)));
        Some(Local { inst, name: print::value(module, body, inst), size, align, gets_out: gets_out(body, inst) })
    };
    body.all_insts().filter_map(local).take(MAX_OBJECTS).collect()
}

/// Gives a local of the target the number of one of the source that could lie at the same address.
fn pair_locals(sides: [Side; 2]) -> [HashMap<Inst, u64>; 2] {
    let [source, target] = sides.map(locals_of);
    let mut numbers = [HashMap::default(), HashMap::default()];
    let number = |index: usize, gets_out| index as u64 + if gets_out { SHARED_LOCALS } else { PRIVATE_LOCALS };
    for by_name in [true, false] {
        for (index, ours) in source.iter().enumerate().filter(|(_, ours)| ours.size.is_some()) {
            let is_twin = |theirs: &&Local| {
                let is_alike = theirs.gets_out == ours.gets_out && (!by_name || theirs.name == ours.name);
                is_alike
                    && theirs.size == ours.size
                    && theirs.align >= ours.align
                    && !numbers[1].contains_key(&theirs.inst)
            };
            if let Some(theirs) = target.iter().find(is_twin).filter(|_| !numbers[0].contains_key(&ours.inst)) {
                numbers[0].insert(ours.inst, number(index, ours.gets_out));
                numbers[1].insert(theirs.inst, number(index, ours.gets_out));
            }
        }
    }
    for (side, locals) in [source, target].iter().enumerate() {
        for (index, local) in locals.iter().enumerate() {
            numbers[side].entry(local.inst).or_insert(number(side * MAX_OBJECTS + index, local.gets_out));
        }
    }
    numbers
}

impl<'t> World<'t> {
    pub fn new(terms: &'t Terms, sides: [Side<'t>; 2], scope: Scope, max_requests: u64) -> Modelled<Self> {
        let (module, body) = (sides[0].module, sides[0].module.body(sides[0].function));
        let pointer_bits = module.layout.pointer_bits(0);
        if pointer_bits > 64 || pointer_bits != module.layout.index_bits(0) || !pointer_bits.is_multiple_of(8) {
            return unsupported("pointers that are not plain addresses");
        }
        if body.params().len() >= 1 << ARGUMENT_BITS && body.params().iter().any(|it| module.ctx.is_ptr(it.ty)) {
            return unsupported("pointers among so many parameters");
        }
        let locals = pair_locals(sides);
        let copies_argument = module.function(sides[0].function).attrs.params.iter().any(|it| it.has(Attr::ByVal));
        let has_shared_locals =
            copies_argument || locals.iter().flat_map(|it| it.values()).any(|&it| it < PRIVATE_LOCALS);
        let (arguments, globals, objects, unknown_objects, provided, frees, compares_addresses) = Default::default();
        let mut world = Self {
            terms,
            sides,
            scope,
            max_requests,
            pointer_bits,
            arguments,
            locals,
            globals,
            objects,
            unknown_objects,
            provided,
            frees,
            compares_addresses,
            merges_globals: terms.input(1),
            ranged_constants: RefCell::default(),
            has_shared_locals,
            reads_otherwise: if scope.strict { terms.truth(false) } else { terms.input(1) },
            disputed: RefCell::default(),
            texts: RefCell::default(),
        };
        for (index, param) in body.params().iter().enumerate() {
            let mut argument = Argument { lanes: Vec::new(), is_undef: Vec::new() };
            for ty in leaves(&module.ctx, param.ty)? {
                let width = module.layout.size_in_bits(ty) as u32;
                let mut lane = Scalar::from(terms.input(width)).poison_if(terms.input(1));
                if module.ctx.is_ptr(ty) {
                    lane.object = terms.input(OUTSIDE_BITS).resize(OBJECT_BITS, false);
                    lane.argument = terms.int(ARGUMENT_BITS, index as i64 + 1);
                }
                let is_open = scope.undef_arguments && may_be_undef(sides[0], index);
                argument.is_undef.push(if is_open { terms.input(1) } else { terms.truth(false) });
                argument.lanes.push(lane);
            }
            world.arguments.push(argument);
        }
        Ok(world)
    }

    /// Whether `point`, which arises under `condition`, is read the other way.
    pub fn otherwise(&self, point: &'static str, condition: Term<'t>) -> Term<'t> {
        let applies = condition & self.reads_otherwise;
        if !applies.is_false() {
            self.disputed.borrow_mut().insert(point);
        }
        applies
    }

    /// A refutation is sought under the other reading, and the interpreter then confirms it under the LangRef's.
    pub fn reading_for_refutations(&self) -> Term<'t> {
        if self.disputed.borrow().is_empty() { self.terms.truth(true) } else { self.reads_otherwise }
    }

    pub fn disputes(&self) -> String {
        match Vec::from_iter(self.disputed.borrow().iter().copied()).join("; ") {
            points if points.is_empty() => "a difference rests on what is not modelled exactly".into(),
            points => {
                format!("only a strict check decides this, since Alive2 reads the LangRef otherwise on: {points}")
            }
        }
    }

    /// A number that stands for this text on both sides.
    pub fn intern(&self, text: &str) -> u64 {
        self.texts.borrow_mut().insert_full(text.into()).0 as u64
    }

    pub fn number(&self, object: u64) -> Term<'t> {
        self.terms.int(OBJECT_BITS, object as i64)
    }

    /// The callee's copy of a `byval` argument.
    pub fn copied_argument(index: usize) -> u64 {
        SHARED_LOCALS + (2 * MAX_OBJECTS + index) as u64
    }

    pub fn is_copied_argument(object: Term<'t>) -> Term<'t> {
        object.extract(OUTSIDE_BITS - 1, 3).equals(object.terms.int(3, 3))
    }

    pub fn is_private(object: Term) -> bool {
        object.bit(OUTSIDE_BITS + 1).is_true()
    }

    pub fn is_local(object: Term<'t>) -> Term<'t> {
        !object.extract(OUTSIDE_BITS, 2).is_zero()
    }

    /// The width of the numbers of the objects that code outside the function can know.
    pub fn visible_bits(&self, may_be_local: bool) -> u32 {
        OUTSIDE_BITS + u32::from(may_be_local && self.has_shared_locals)
    }

    /// A pointer to the start of an object, which is made when it is first asked for.
    pub fn place(&self, number: u64, size: Term<'t>, align: Align, is_constant: bool) -> Scalar<'t> {
        let mut objects = self.objects.borrow_mut();
        let object = objects.entry(number).or_insert_with(|| {
            let zeros = align.log2().min(self.pointer_bits - 1);
            let free = self.terms.variable(
                self.pointer_bits - zeros,
                Role { universal: false, undef: false },
                !(number as u32) >> 1,
            );
            let start = if zeros == 0 { free } else { free.concat(self.terms.int(zeros, 0)) };
            Object {
                start,
                size,
                least_size: size,
                align,
                is_constant,
                is_function: false,
                is_mergeable: false,
                is_transient: false,
            }
        });
        Scalar { object: self.number(number), ..object.start.into() }
    }

    pub fn address(&self, value: u64) -> Term<'t> {
        self.terms.int(self.pointer_bits, value as i64)
    }

    pub fn known(&self, object: Term) -> Option<Object<'t>> {
        self.objects.borrow().get(&object.small_value()?).copied()
    }

    /// Asks about each object that a term may be, as far as it is a choice among some.
    pub fn for_each_case<T>(object: Term<'t>, ask: &mut dyn FnMut(Term<'t>) -> T, choose: fn(Term<'t>, T, T) -> T) -> T
    where
        T: Copy,
    {
        let mut answers: HashMap<Term, T> = HashMap::default();
        let mut work = vec![object];
        while let Some(&case) = work.last() {
            let answer = match case.parts(Kind::Choose) {
                _ if answers.contains_key(&case) => answers[&case],
                Some([condition, a, b]) => match (answers.get(&a), answers.get(&b)) {
                    (Some(&a), Some(&b)) => choose(condition, a, b),
                    _ => {
                        work.extend([a, b]);
                        continue;
                    }
                },
                None => ask(case),
            };
            answers.insert(case, answer);
            work.pop();
        }
        answers[&object]
    }

    /// The first address of an object, and the one past its last. Both are zero for no object.
    pub fn bounds(&self, object: Term<'t>) -> [Term<'t>; 2] {
        match self.known(object) {
            Some(known) => [known.start, known.start + known.size],
            None if object.is_number() => [self.address(0); 2],
            None => {
                self.unknown_objects.borrow_mut().insert(object);
                self.opaque_bounds(object)
            }
        }
    }

    pub fn opaque_bounds(&self, object: Term<'t>) -> [Term<'t>; 2] {
        ["start", "end"].map(|name| object.apply(name, 0, self.pointer_bits))
    }

    /// Whether the `size` bytes at a pointer lie in its object.
    pub fn contains(&self, pointer: Scalar<'t>, size: Term<'t>) -> Term<'t> {
        let ask = &mut |object| {
            if let Some(known) = self.known(object) {
                let fits = |room| size.at_most(room) & (pointer.bits - known.start).at_most(room - size);
                return if fits(known.least_size).is_true() { self.terms.truth(true) } else { fits(known.size) };
            }
            let ([start, end], past) = (self.bounds(object), pointer.bits + size);
            start.at_most(pointer.bits) & pointer.bits.at_most(past) & past.at_most(end)
        };
        Self::for_each_case(pointer.object, ask, Term::choose)
    }

    pub fn is_constant(&self, object: Term<'t>) -> Term<'t> {
        let ask = &mut |object| match self.known(object) {
            Some(known) => self.terms.truth(known.is_constant),
            None => object.apply("constant", 0, 1),
        };
        Self::for_each_case(object, ask, Term::choose)
    }

    /// Whether a call can free it.
    pub fn is_on_heap(&self, object: Term<'t>) -> Term<'t> {
        let ask = &mut |object: Term<'t>| {
            if object.is_number() { self.terms.truth(false) } else { object.apply("heap", 0, 1) }
        };
        Self::for_each_case(object, ask, Term::choose)
    }

    /// What holds of the objects that have been mentioned.
    pub fn axioms(&self) -> Term<'t> {
        let (objects, unknown) = (self.objects.borrow(), self.unknown_objects.borrow());
        let is_placed = |start: Term<'t>, end: Term<'t>| !start.is_zero() & start.at_most(end) & !(end - start).sign();
        let mut axioms = Vec::new();
        let mut placed = Vec::new();
        for (&number, known) in objects.iter() {
            let (object, end) = (self.number(number), known.start + known.size);
            axioms.push(is_placed(known.start, end) | known.size.sign());
            if number < PRIVATE_LOCALS && !unknown.is_empty() {
                let [opaque_start, opaque_end] = self.opaque_bounds(object);
                let constant = object.apply("constant", 0, 1).equals(self.terms.truth(known.is_constant));
                axioms.extend([
                    opaque_start.equals(known.start),
                    opaque_end.equals(end),
                    constant,
                    !object.apply("heap", 0, 1),
                ]);
            }
            placed.push(Placed {
                object,
                start: known.start,
                end,
                is_transient: known.is_transient,
                is_mergeable: known.is_mergeable,
            });
        }
        for &object in unknown.iter() {
            let [start, end] = self.opaque_bounds(object);
            axioms.push(object.is_zero().choose(start.is_zero() & end.is_zero(), is_placed(start, end)));
            placed.push(Placed { object, start, end, is_transient: false, is_mergeable: false });
        }
        if self.compares_addresses.get() {
            for (index, a) in placed.iter().enumerate() {
                for b in placed[..index].iter().filter(|b| !(a.is_transient && b.is_transient)) {
                    let may_merge = self.merges_globals & self.terms.truth(a.is_mergeable || b.is_mergeable);
                    let are_merged = may_merge & !Self::is_local(a.object) & !Self::is_local(b.object);
                    axioms
                        .push(a.object.equals(b.object) | are_merged | a.end.at_most(b.start) | b.end.at_most(a.start));
                }
            }
        }
        self.terms.all(axioms)
    }
}
