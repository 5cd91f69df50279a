//! Finds the few rules that could match an instruction, by its opcode and those of its operands.

use passlens_ir::{Flags, HashMap, InstData, Intrinsic, Op, Value};

use super::matcher::{Match, Pattern};
use super::syntax::{Kind, Predicate, Word, operation_named, variants};
use super::{Apply, Plan, Row};
use crate::Rule;
use crate::analysis::Query;
use crate::analysis::alias::library_function;

pub struct RuleSet {
    /// By [`root_key`]. The rules keep the order of their tables.
    buckets: Vec<Vec<Group>>,
    /// The further buckets, of the functions of the C library.
    library: HashMap<&'static [u8], usize>,
}

/// Up to 64 rules, with one bit for each in every mask.
struct Group {
    entries: Vec<(&'static Row, Action)>,
    /// For each of the first three operands, and for the predicate: the rules that accept each class of it.
    accepts: [Accepted; 4],
    commuting: u64,
}

struct Accepted {
    always: u64,
    by_class: [u64; 64],
}

enum Action {
    Pattern(Pattern),
    Code(Apply),
}

/// The classes of constants follow those of the opcodes.
const CONSTANT: usize = Op::ALL.len() - Op::Unreachable as usize;
const ZERO: usize = CONSTANT + 1;
const ALL_ONES: usize = CONSTANT + 2;
const _: () = assert!(ALL_ONES + 5 < 64);

fn root_key(op: Op, intrinsic: Option<Intrinsic>) -> usize {
    intrinsic.map_or(op as usize, |intrinsic| Op::ALL.len() + intrinsic as usize)
}

fn key_of(kind: Kind) -> Option<usize> {
    match kind {
        Kind::Op(op) | Kind::Logic(op) => Some(root_key(op, None)),
        Kind::Intrinsic(intrinsic) => Some(root_key(Op::Call, Some(intrinsic))),
        Kind::Compare(predicate) => Some(root_key(predicate.op(), None)),
        Kind::Field(_) => Some(root_key(Op::ExtractValue, None)),
        _ => None,
    }
}

/// Terminators share a class with arguments, and intrinsics share the last few.
fn class_of_key(key: usize) -> usize {
    if key < Op::ALL.len() { key.saturating_sub(Op::Unreachable as usize) } else { ALL_ONES + 1 + key % 5 }
}

fn class_of(q: Query, value: Option<&Value>) -> usize {
    match value {
        Some(&Value::Inst(inst)) => class_of_key(root_key(q.body[inst].op, q.body[inst].intrinsic())),
        Some(&constant @ Value::Const(_)) => match q.int(constant) {
            Some(number) if number.is_all_ones() => ALL_ONES,
            Some(number) if !number.is_zero() => CONSTANT,
            _ if q.is_zero(constant) => ZERO,
            _ => CONSTANT,
        },
        _ => 0,
    }
}

/// Of a comparison, or of the one that a select is on.
fn predicate_class(q: Query, root: &InstData) -> usize {
    let compare = if root.op == Op::Select { q.body.def(root.operand(0)) } else { Some(root) };
    compare.and_then(InstData::int_predicate).map_or(0, |predicate| 1 + predicate as usize)
}

/// The comparison at the pattern's root, or that its root selects on.
fn leading_predicate(pattern: &Pattern) -> Option<Predicate> {
    let root = &pattern.nodes[pattern.root];
    let node = if root.kind == Kind::Op(Op::Select) { &pattern.nodes[root.args[0]] } else { root };
    if let Kind::Compare(predicate) = node.kind { Some(predicate) } else { None }
}

fn accepted_predicates(pattern: &Pattern) -> u64 {
    let equalities = 0b110;
    match leading_predicate(pattern) {
        Some(Predicate::Int(predicate)) if !predicate.is_equality() => 0xff << 3,
        Some(Predicate::Int(predicate)) if pattern.nodes[pattern.root].kind != Kind::Op(Op::Select) => {
            2 << predicate as usize
        }
        Some(Predicate::Int(_) | Predicate::Letter(b'E', _)) => equalities,
        _ => !0,
    }
}

/// The classes that an operand of the pattern's root can be in.
fn accepted_classes(pattern: &Pattern, operand: usize) -> u64 {
    let root = &pattern.nodes[pattern.root];
    let Some(node) = root.args.get(operand).map(|&id| &pattern.nodes[id]) else { return !0 };
    // `x < 0` also matches `x <= -1`.
    let is_exact = !matches!(root.kind, Kind::Compare(Predicate::Int(predicate)) if !predicate.is_equality());
    let look_alike = match node.kind {
        Kind::Int(0) | Kind::Word(Word::False) if is_exact => return 1 << ZERO,
        Kind::Int(-1) | Kind::Word(Word::True) if is_exact => return 1 << ALL_ONES,
        Kind::Int(_) | Kind::Word(Word::Undef | Word::Poison) if is_exact => return 1 << CONSTANT,
        _ if node.is_constant => return 1 << CONSTANT | 1 << ZERO | 1 << ALL_ONES,
        Kind::Op(Op::Add) => Some(Op::Or),
        Kind::Op(Op::Mul) => Some(Op::Shl),
        Kind::Op(Op::SExt) => Some(Op::ZExt),
        Kind::Op(Op::And | Op::Or) | Kind::Logic(_) => Some(Op::Select),
        _ => None,
    };
    let Some(key) = key_of(node.kind) else { return !0 };
    1 << class_of_key(key) | look_alike.map_or(0, |op| 1 << class_of_key(op as usize))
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
            (0..self.buckets.len()).for_each(|key| self.push(key, row, Action::Code(apply), [!0; 4], false));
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
                self.push(key, row, Action::Code(apply), [!0; 4], false);
            }
            return Ok(());
        }
        for identity in variants(row.rule.identity) {
            let pattern = Pattern::parse(identity)?;
            let kind = pattern.nodes[pattern.root].kind;
            let mut classes = [0, 1, 2].map(|operand| accepted_classes(&pattern, operand));
            if kind == Kind::Op(Op::Select) {
                let either_arm = classes[1] | classes[2];
                classes = [classes[0], either_arm, either_arm];
            }
            let commutes = match kind {
                Kind::Op(op) => op.is_commutative(),
                Kind::Intrinsic(intrinsic) => intrinsic.is_commutative(),
                _ => true,
            };
            let classes = [classes[0], classes[1], classes[2], accepted_predicates(&pattern)];
            self.push(
                key_of(kind).ok_or("the pattern is no operation")?,
                row,
                Action::Pattern(pattern),
                classes,
                commutes,
            );
        }
        Ok(())
    }

    fn push(&mut self, key: usize, row: &'static Row, action: Action, classes: [u64; 4], commutes: bool) {
        let bucket = &mut self.buckets[key];
        if bucket.last().is_none_or(|group| group.entries.len() == 64) {
            bucket.push(Group {
                entries: Vec::new(),
                accepts: [const { Accepted { always: 0, by_class: [0; 64] } }; 4],
                commuting: 0,
            });
        }
        let Some(group) = bucket.last_mut() else { return };
        let bit = group.entries.len();
        for (accepted, mut classes) in group.accepts.iter_mut().zip(classes) {
            if classes == !0 {
                accepted.always |= 1 << bit;
                continue;
            }
            while classes != 0 {
                accepted.by_class[classes.trailing_zeros() as usize] |= 1 << bit;
                classes &= classes - 1;
            }
        }
        group.commuting |= u64::from(commutes) << bit;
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
            && let Some(&key) = library_function(plan.q.module, root).and_then(|name| self.library.get(name))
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
        let [a, b, c] = [0, 1, 2].map(|index| class_of(plan.q, operands.get(index)));
        let predicate = predicate_class(plan.q, plan.root);
        for group in &self.buckets[key] {
            let accepting =
                |index: usize, class: usize| group.accepts[index].always | group.accepts[index].by_class[class];
            let either_way = accepting(0, a) & accepting(1, b) | accepting(0, b) & accepting(1, a) & group.commuting;
            let mut candidates = either_way & accepting(2, c) & accepting(3, predicate);
            while candidates != 0 {
                let (row, action) = &group.entries[candidates.trailing_zeros() as usize];
                candidates &= candidates - 1;
                let (identity, result) = match action {
                    Action::Pattern(pattern) => (pattern.identity.as_str(), Match::run(pattern, plan)),
                    Action::Code(apply) if with_code => (row.rule.identity, apply(plan)),
                    Action::Code(_) => continue,
                };
                if let Some(value) =
                    result.filter(|&value| plan.admits(value) && allows(&row.rule) && plan.keeps_tests_on_values(value))
                {
                    return Some((Rule::new(row.rule.name, identity), value));
                }
                plan.clear();
            }
        }
        None
    }
}
