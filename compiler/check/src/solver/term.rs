//! Terms: bit-vector expressions, each stored once. A condition is a term of one bit.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

use passlens_ir::{ApInt, HashMap, HashSet, IndexSet};
use smallvec::SmallVec;

/// How deep simplifications may call each other.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Role {
    /// A formula must hold for all values of these, and for some value of the others.
    pub universal: bool,
    /// Stands for `undef`: each use of a term that holds it takes a fresh copy.
    pub undef: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Number(u32),
    /// Variables of one family play the same part, and are the first candidates for each other's value.
    Variable {
        role: Role,
        family: u32,
        serial: u32,
    },
    Not,
    And,
    Xor,
    Add,
    Mul,
    /// All ones for a zero divisor.
    UDiv,
    /// The dividend for a zero divisor.
    URem,
    Shl,
    LShr,
    AShr,
    Equal,
    Below,
    /// `[condition, if true, if false]`
    Choose,
    /// `[high, low]`
    Concat,
    /// With the lowest bit that is taken.
    Extract(u32),
    /// An uninterpreted function of one argument.
    Apply(u32),
    /// `[argument, definition]`: a function whose definition is worth looking at only when all else fails.
    Costly(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    kind: Kind,
    width: u32,
    arity: u8,
    operands: [u32; 3],
}

/// What follows from a node and all below it.
#[derive(Clone, Copy)]
struct Summary {
    /// A hash that does not tell the variables of a family apart.
    shape: u64,
    contains: Role,
}

#[derive(Default)]
pub struct Terms {
    nodes: RefCell<IndexSet<Node>>,
    summaries: RefCell<Vec<Summary>>,
    numbers: RefCell<IndexSet<ApInt>>,
    functions: RefCell<IndexSet<(&'static str, u64, u32, u32)>>,
    depth: Cell<u32>,
    requests: Cell<u64>,
}

#[derive(Clone, Copy)]
pub struct Term<'t> {
    pub terms: &'t Terms,
    /// Above those of its operands.
    pub id: u32,
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// The same on every host, unlike the hash of a map.
pub(super) fn mix(state: u64, value: u64) -> u64 {
    let product = (state.rotate_left(23) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

impl Terms {
    pub fn count(&self) -> usize {
        self.summaries.borrow().len()
    }

    /// How often a term has been asked for, new or not: a measure of the work of building them.
    pub fn requests(&self) -> u64 {
        self.requests.get()
    }

    pub fn number(&self, value: ApInt) -> Term<'_> {
        let width = value.bits();
        let index = self.numbers.borrow_mut().insert_full(value).0;
        self.node(Kind::Number(index as u32), width, &[])
    }

    /// `value`, truncated or extended with its sign.
    pub fn int(&self, width: u32, value: i64) -> Term<'_> {
        self.number(ApInt::from_i64(width, value))
    }

    pub fn truth(&self, value: bool) -> Term<'_> {
        self.int(1, value.into())
    }

    /// A variable in a family of its own.
    pub fn input(&self, width: u32) -> Term<'_> {
        self.variable(width, Role { universal: false, undef: false }, !(self.count() as u32))
    }

    pub fn variable(&self, width: u32, role: Role, family: u32) -> Term<'_> {
        self.node(Kind::Variable { role, family, serial: self.count() as u32 }, width, &[])
    }

    pub fn all<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.truth(true), |all, condition| all & condition)
    }

    pub fn any<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        !self.all(conditions.into_iter().map(|condition| !condition))
    }

    pub(super) fn node<'t>(&'t self, kind: Kind, width: u32, operands: &[Term<'t>]) -> Term<'t> {
        self.requests.set(self.requests.get() + 1);
        let ids = std::array::from_fn(|index| operands.get(index).map_or(0, |operand| operand.id));
        let node = Node { kind, width, arity: operands.len() as u8, operands: ids };
        let (id, is_new) = self.nodes.borrow_mut().insert_full(node);
        if is_new {
            let summary = self.summarise(kind, width, operands);
            self.summaries.borrow_mut().push(summary);
        }
        Term { terms: self, id: id as u32 }
    }

    fn summarise(&self, kind: Kind, width: u32, operands: &[Term]) -> Summary {
        use Kind::*;
        let mut contains = Role { universal: false, undef: false };
        let (tag, detail) = match kind {
            Number(index) => (0, index),
            Variable { role, family, .. } => {
                contains = role;
                (1, family)
            }
            Extract(start) => (2, start),
            Apply(function) | Costly(function) => (3, function),
            _ => {
                let plain = [Not, And, Xor, Add, Mul, UDiv, URem, Shl, LShr, AShr, Equal, Below, Choose];
                (4, plain.iter().take_while(|&&other| other != kind).count() as u32)
            }
        };
        let mut shape = mix(mix(tag, detail.into()), width.into());
        for operand in operands.iter().map(|operand| operand.summary()) {
            shape = mix(shape, operand.shape);
            contains.universal |= operand.contains.universal;
            contains.undef |= operand.contains.undef;
        }
        Summary { shape, contains }
    }

    /// Tries a simplification that builds further terms, unless too many are under way.
    pub(super) fn deeper<T>(&self, simplify: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.get();
        self.depth.set(depth + 1);
        let result = if depth < MAX_DEPTH { simplify() } else { None };
        self.depth.set(depth);
        result
    }
}

impl<'t> Term<'t> {
    fn data(self) -> Node {
        self.terms.nodes.borrow()[self.id as usize]
    }

    fn summary(self) -> Summary {
        self.terms.summaries.borrow()[self.id as usize]
    }

    pub fn kind(self) -> Kind {
        self.data().kind
    }

    pub fn width(self) -> u32 {
        self.data().width
    }

    pub fn operand(self, index: usize) -> Self {
        Self { id: self.data().operands[index], ..self }
    }

    pub fn operands(self) -> SmallVec<[Self; 3]> {
        let node = self.data();
        node.operands[..node.arity.into()].iter().map(|&id| Self { id, ..self }).collect()
    }

    /// The operands, if it is of this kind.
    pub fn parts<const N: usize>(self, kind: Kind) -> Option<[Self; N]> {
        let node = self.data();
        (node.kind == kind).then(|| std::array::from_fn(|index| Self { id: node.operands[index], ..self }))
    }

    pub(super) fn shape(self) -> u64 {
        self.summary().shape
    }

    pub fn has_undef(self) -> bool {
        self.summary().contains.undef
    }

    pub fn has_universal(self) -> bool {
        self.summary().contains.universal
    }

    pub fn value(self) -> Option<ApInt> {
        let Kind::Number(index) = self.kind() else { return None };
        Some(self.terms.numbers.borrow()[index as usize].clone())
    }

    pub fn small_value(self) -> Option<u64> {
        self.value()?.to_u64()
    }

    pub fn is_number(self) -> bool {
        matches!(self.kind(), Kind::Number(_))
    }

    pub fn is_variable(self) -> bool {
        matches!(self.kind(), Kind::Variable { .. })
    }

    /// Every bit is known to be set.
    pub fn is_true(self) -> bool {
        self.value().is_some_and(|value| value.is_all_ones())
    }

    /// Every bit is known to be clear.
    pub fn is_false(self) -> bool {
        self.value().is_some_and(|value| value.is_zero())
    }

    /// A number of the same width.
    pub fn like(self, value: i64) -> Self {
        self.terms.int(self.width(), value)
    }

    fn function(self, name: &'static str, detail: u64, width: u32) -> u32 {
        self.terms.functions.borrow_mut().insert_full((name, detail, self.width(), width)).0 as u32
    }

    /// Applies the unknown function that has this name and detail.
    pub fn apply(self, name: &'static str, detail: u64, width: u32) -> Self {
        self.terms.node(Kind::Apply(self.function(name, detail, width)), width, &[self])
    }

    /// `definition`, which must be the same function of `self` wherever the name and detail are the same.
    pub fn costly(self, name: &'static str, detail: u64, definition: Self) -> Self {
        self.rebuilt(Kind::Costly(self.function(name, detail, definition.width())), 0, &[self, definition])
    }

    /// Builds and simplifies a term of any kind that has operands.
    fn rebuilt(self, kind: Kind, width: u32, operands: &[Self]) -> Self {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        match kind {
            Kind::Not => !a,
            Kind::And => a & b,
            Kind::Xor => a ^ b,
            Kind::Add => a + b,
            Kind::Mul => a * b,
            Kind::UDiv => a.udiv(b),
            Kind::URem => a.urem(b),
            Kind::Shl | Kind::LShr | Kind::AShr => a.shift(kind, b),
            Kind::Equal => a.equals(b),
            Kind::Below => a.below(b),
            Kind::Choose => a.choose(b, operands[2]),
            Kind::Concat => a.concat(b),
            Kind::Extract(start) => a.extract(start, width),
            Kind::Costly(_) if b.is_number() => b,
            Kind::Costly(_) => self.terms.node(kind, b.width(), operands),
            _ => self.terms.node(kind, width, operands),
        }
    }

    /// The terms at and below `self` that `enter` accepts, operands first.
    pub fn subterms(self, mut enter: impl FnMut(Self) -> bool) -> Vec<Self> {
        let (mut seen, mut work, mut found) = (HashSet::default(), vec![self], Vec::new());
        while let Some(term) = work.pop() {
            if seen.insert(term.id) && enter(term) {
                found.push(term);
                work.extend(term.operands());
            }
        }
        found.sort_unstable_by_key(|term| term.id);
        found
    }

    /// Rebuilds the subterms that `enter` accepts, bottom up, and gives `replace` each with its rebuilt form.
    /// Calls that share `done` make the same replacements.
    pub fn rewrite(
        self,
        done: &mut HashMap<Self, Self>,
        enter: impl Fn(Self) -> bool,
        mut replace: impl FnMut(Self, Self) -> Self,
    ) -> Self {
        if !enter(self) {
            return self;
        }
        for term in self.subterms(|term| enter(term) && !done.contains_key(&term)) {
            let old = term.operands();
            let new: SmallVec<[_; 3]> = old.iter().map(|operand| *done.get(operand).unwrap_or(operand)).collect();
            let rebuilt = if new == old { term } else { term.rebuilt(term.kind(), term.width(), &new) };
            done.insert(term, replace(term, rebuilt));
        }
        done[&self]
    }
}
