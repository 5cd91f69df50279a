//! Finds the few rules that could match an instruction, by its opcode and those of its operands.

use std::sync::OnceLock;

use passlens_ir::{Flags, HashMap, Intrinsic, Op, Value};

use super::classes::{LeftSide, PROBES, accepted, classes_below, key_of, needed_below, probe, root_key};
use super::matcher::{Match, Pattern};
use super::syntax::{Kind, operation_named, variants};
use super::{Apply, Plan, Row};
use crate::Rule;
use crate::analysis::library::library_function;

pub struct RuleSet {
    /// By [`root_key`]. The rules keep the order of their tables.
    buckets: Vec<Vec<Group>>,
    /// The further buckets, of the functions of the C library.
    library: HashMap<&'static [u8], usize>,
}

/// Up to 64 rules, with one bit for each in every mask.
struct Group {
    entries: Vec<(&'static Row, Action)>,
    /// For each probe: the rules that accept each class that it can find.
    accepts: [Accepted; PROBES],
    commuting: u64,
    has_patterns: bool,
}

struct Accepted {
    always: u64,
    /// Empty while every rule accepts every class.
    by_class: Vec<u64>,
}

enum Action {
    Pattern(Variant),
    Code(Apply),
}

/// One spelling of a row's identity. Most are never tried on a given input, so each is read in full only when it is.
struct Variant {
    /// What it needs of the operands' operands.
    needs: [u64; 3],
    identity: String,
    pattern: OnceLock<Box<Pattern>>,
}

impl Variant {
    fn pattern(&self) -> &Pattern {
        self.pattern.get_or_init(|| Box::new(Pattern::parse(&self.identity).expect("the tests read every identity")))
    }
}

impl RuleSet {
    /// Panics on a row that is written wrongly, which the tests find.
    pub fn new(rows: impl Iterator<Item = &'static Row>) -> Self {
        let buckets = std::iter::repeat_with(Vec::new).take(Op::ALL.len() + Intrinsic::ALL.len()).collect();
        let mut set = Self { buckets, library: HashMap::default() };
        let mistakes: Vec<String> =
            rows.filter_map(|row| set.add(row).err().map(|why| format!("{}: {why}", row.rule.name))).collect();
        assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
        set
    }

    fn add(&mut self, row: &'static Row) -> Result<(), String> {
        if let Some(("any", apply)) = row.code {
            (0..self.buckets.len()).for_each(|key| self.push(key, row, Action::Code(apply), [!0; PROBES], false));
            return Ok(());
        }
        if let Some((roots, apply)) = row.code {
            for root in roots.split_ascii_whitespace() {
                let key = match root.strip_prefix('@') {
                    Some(name) => *self.library.entry(name.as_bytes()).or_insert_with(|| {
                        self.buckets.push(Vec::new());
                        self.buckets.len() - 1
                    }),
                    None => {
                        operation_named(root).and_then(key_of).ok_or_else(|| format!("`{root}` is no operation"))?
                    }
                };
                self.push(key, row, Action::Code(apply), [!0; PROBES], false);
            }
            return Ok(());
        }
        for identity in variants(row.rule.identity) {
            if cfg!(debug_assertions) {
                Pattern::parse(&identity)?;
            }
            let left = LeftSide::parse(&identity)?;
            let kind = left.kind();
            let commutes = match kind {
                Kind::Op(op) => op.is_commutative(),
                Kind::Intrinsic(intrinsic) => intrinsic.is_commutative(),
                _ => true,
            };
            let key = key_of(kind).ok_or("the pattern is no operation")?;
            let variant = Variant { needs: needed_below(&left), identity, pattern: OnceLock::new() };
            self.push(key, row, Action::Pattern(variant), accepted(&left), commutes);
        }
        Ok(())
    }

    fn push(&mut self, key: usize, row: &'static Row, action: Action, classes: [u64; PROBES], commutes: bool) {
        let bucket = &mut self.buckets[key];
        if bucket.last().is_none_or(|group| group.entries.len() == 64) {
            bucket.push(Group {
                entries: Vec::new(),
                accepts: [const { Accepted { always: 0, by_class: Vec::new() } }; PROBES],
                commuting: 0,
                has_patterns: false,
            });
        }
        let Some(group) = bucket.last_mut() else { return };
        let bit = group.entries.len();
        for (accepted, mut classes) in group.accepts.iter_mut().zip(classes) {
            if classes == !0 {
                accepted.always |= 1 << bit;
                continue;
            }
            accepted.by_class.resize(64, 0);
            while classes != 0 {
                accepted.by_class[classes.trailing_zeros() as usize] |= 1 << bit;
                classes &= classes - 1;
            }
        }
        group.commuting |= u64::from(commutes) << bit;
        group.has_patterns |= matches!(action, Action::Pattern(..));
        group.entries.push((row, action));
    }

    /// The first allowed rule that applies to the plan's root, and its result.
    pub fn apply(&'static self, plan: &mut Plan, allows: &dyn Fn(&Rule) -> bool) -> Option<(Rule, Value)> {
        let root = plan.root;
        let intrinsic = root.intrinsic().filter(|_| root.op == Op::Call);
        if root.op == Op::Select
            && let Some((op, a, b)) = plan.q.logic_of(root)
            && let Some(found) = self.try_bucket(plan, root_key(op, None), &[a, b], false, allows)
        {
            return Some(found);
        }
        if root.op == Op::Call
            && intrinsic.is_none()
            && !root.flags.contains(Flags::MUST_TAIL)
            && let Some(&key) =
                library_function(plan.q.module, plan.q.function, root).and_then(|name| self.library.get(name))
            && let Some(found) = self.try_bucket(plan, key, &[], true, allows)
        {
            return Some(found);
        }
        self.try_bucket(plan, root_key(root.op, intrinsic), root.operands(), true, allows)
    }

    fn try_bucket(
        &'static self,
        plan: &mut Plan,
        key: usize,
        operands: &[Value],
        with_code: bool,
        allows: &dyn Fn(&Rule) -> bool,
    ) -> Option<(Rule, Value)> {
        // Rules that are written in Rust accept every class.
        let [a, b, c, predicate, shape] = if self.buckets[key].iter().any(|group| group.has_patterns) {
            probe(plan.q, plan.root, key, operands)
        } else {
            [0; PROBES]
        };
        let mut below = None;
        for group in &self.buckets[key] {
            let accepting = |index: usize, class: usize| {
                let Accepted { always, by_class } = &group.accepts[index];
                always | by_class.get(class).unwrap_or(&0)
            };
            let either_way = accepting(0, a) & accepting(1, b) | accepting(0, b) & accepting(1, a) & group.commuting;
            let mut candidates = either_way & accepting(2, c) & accepting(3, predicate) & accepting(4, shape);
            while candidates != 0 {
                let (row, action) = &group.entries[candidates.trailing_zeros() as usize];
                candidates &= candidates - 1;
                let (identity, result) = match action {
                    Action::Pattern(variant) => {
                        let below = *below.get_or_insert_with(|| classes_below(plan.q, operands));
                        if variant.needs.iter().any(|need| need & below == 0) {
                            continue;
                        }
                        (variant.identity.as_str(), Match::run(variant.pattern(), plan))
                    }
                    Action::Code(apply) if with_code => (row.rule.identity, apply(plan)),
                    Action::Code(_) => continue,
                };
                let result = result.filter(|&value| plan.admits(value) && allows(&row.rule));
                if let Some(value) =
                    result.filter(|&value| plan.suits_function(value) && plan.keeps_tests_on_values(value))
                {
                    return Some((Rule { identity, ..row.rule }, value));
                }
                plan.clear();
            }
        }
        None
    }
}
