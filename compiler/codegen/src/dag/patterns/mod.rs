//! Selection by rows: patterns over the DAG that name instructions, in the notation of the optimiser's rules.
//!
//! ```text
//! ("multiply-add", "[i32,i64]: x + (y * z) => Madd[32,64](y, z, x)")
//! ```
//!
//! `docs/adding-a-target.md` has the notation.

mod instructions;
mod matcher;
mod numbers;
mod row;
mod sense;

use std::sync::OnceLock;

use passlens_opt::Rule;
use smallvec::SmallVec;

use self::row::Row;
use super::{NodeId, Op, Selector, Val, Vt};
use crate::mir::InstDesc;

/// What a letter of a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Value(Val),
    Number(i64),
}

/// Takes a value apart, for the arguments of a name in a pattern.
pub type Shape = fn(&Selector, Val) -> Option<SmallVec<[Item; 3]>>;

/// Computes a number for a result or a guard. `None` makes the row fail, and so does 0 in a guard.
pub type Function = fn(&Selector, &[Item]) -> Option<i64>;

/// The names that a target's rows may use, besides those of operations and types.
pub struct Vocabulary {
    pub tables: &'static [fn() -> &'static [InstDesc]],
    /// Names for lists of types, such as `("ints", "i32 i64")`.
    pub type_groups: &'static [(&'static str, &'static str)],
    pub shapes: &'static [(&'static str, Shape)],
    /// The shapes that may be a row's root, each with the operation that it takes apart.
    pub roots: &'static [(&'static str, Op)],
    pub functions: &'static [(&'static str, Function)],
    /// The operand for a `Role::LaneType` that a row leaves out, given the root's type.
    pub lane_type: fn(Vt) -> Option<i64>,
}

impl Vocabulary {
    pub const EMPTY: Self =
        Self { tables: &[], type_groups: &[], shapes: &[], roots: &[], functions: &[], lane_type: |_| None };
}

/// A table of rows, each a name and `types: pattern => instruction if guards`. It is read on first use.
pub struct Patterns {
    vocabulary: &'static Vocabulary,
    texts: &'static [(&'static str, &'static str)],
    read: &'static Read,
}

/// The rows for each operation at the root. Data that can change is in every visitor's download, with all that it points
/// at, so this stands apart from the texts.
pub struct Read(OnceLock<Vec<Vec<Row>>>);

impl Read {
    pub const fn unread() -> Self {
        Self(OnceLock::new())
    }
}

/// Makes [`Patterns`] of a vocabulary and some rows.
#[macro_export]
macro_rules! patterns {
    ($vocabulary:expr, $texts:expr) => {{
        static READ: $crate::dag::patterns::Read = $crate::dag::patterns::Read::unread();
        $crate::dag::patterns::Patterns::new($vocabulary, $texts, &READ)
    }};
}

impl Patterns {
    pub const fn new(
        vocabulary: &'static Vocabulary,
        texts: &'static [(&'static str, &'static str)],
        read: &'static Read,
    ) -> Self {
        Self { vocabulary, texts, read }
    }

    fn by_root(&'static self) -> &'static [Vec<Row>] {
        self.read.0.get_or_init(|| row::read_all(self.vocabulary, self.texts))
    }

    /// Selects the node by the first row that fits it and whose instructions the CPU has.
    pub fn select(&'static self, s: &Selector, id: NodeId) -> Option<()> {
        let node = s.node(id);
        if node.types.len() != 1 || node.has_chain_result() {
            return None;
        }
        let root = s.result(id, 0);
        let may_fit = |row: &&Row| row.features & !s.env.features == 0 && row.types.contains(&root.ty);
        let rows = |op: Op| self.by_root()[op as usize].iter().filter(may_fit);
        let sums = (node.op == Op::Or && s.as_sum(root).is_some()).then(|| rows(Op::Add));
        let row = rows(node.op).chain(sums.into_iter().flatten()).find(|row| matcher::apply(s, row, root))?;
        s.pattern.set(Some(&row.rule));
        Some(())
    }

    /// Each variant of each row.
    pub fn rules(&'static self) -> impl Iterator<Item = Rule> {
        self.by_root().iter().flatten().map(|row| row.rule)
    }
}
