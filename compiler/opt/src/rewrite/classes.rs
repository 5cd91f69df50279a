//! Sorts instructions and patterns into coarse classes, so that most patterns can be ruled out with a few masks.

use passlens_ir::{InstData, Intrinsic, Op, Order, Value};

use super::syntax::{Kind, Node, Parsed, Parser, Predicate, Word};
use crate::analysis::Query;

/// The classes of constants follow those of the opcodes.
const CONSTANT: usize = Op::ALL.len() - Op::Unreachable as usize;
const ZERO: usize = CONSTANT + 1;
const ALL_ONES: usize = CONSTANT + 2;
const UNDEFINED: usize = CONSTANT + 3;
const ANY_CONSTANT: u64 = 0b1111 << CONSTANT;
const INTRINSIC_CLASSES: usize = 3;
/// Not a class: among those of the operands' operands, it says that one of them is also an operand of the root.
const RECURS: u64 = 1 << 63;
const _: () = assert!(UNDEFINED + INTRINSIC_CLASSES < 63);

/// What is looked at: the first three operands, the predicate, and the shape.
pub const PROBES: usize = 5;

/// The part of an identity before its `=>`, which is all that the classes rest on.
pub struct LeftSide {
    nodes: Vec<Node>,
    root: usize,
}

impl LeftSide {
    pub fn parse(identity: &str) -> Parsed<Self> {
        let mut parser = Parser::new(identity);
        let root = parser.expression()?;
        Ok(Self { nodes: parser.tree.nodes, root })
    }

    pub fn kind(&self) -> Kind {
        self.nodes[self.root].kind
    }

    fn are_one_letter(&self, a: usize, b: usize) -> bool {
        matches!(self.nodes[a].kind, Kind::Variable(_) | Kind::Constant(_)) && self.nodes[a].kind == self.nodes[b].kind
    }
}

pub fn root_key(op: Op, intrinsic: Option<Intrinsic>) -> usize {
    intrinsic.map_or(op as usize, |intrinsic| Op::ALL.len() + intrinsic as usize)
}

pub fn key_of(kind: Kind) -> Option<usize> {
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
    if key < Op::ALL.len() {
        key.saturating_sub(Op::Unreachable as usize)
    } else {
        UNDEFINED + 1 + key % INTRINSIC_CLASSES
    }
}

fn class_of(q: Query, value: Option<&Value>) -> usize {
    match value {
        Some(&Value::Inst(inst)) => class_of_key(root_key(q.body[inst].op, q.body[inst].intrinsic())),
        Some(&constant @ Value::Const(_)) => match q.int(constant) {
            Some(number) if number.is_all_ones() => ALL_ONES,
            Some(number) if !number.is_zero() => CONSTANT,
            _ if q.is_zero(constant) => ZERO,
            _ if q.ctx.is_undef_or_poison(constant) => UNDEFINED,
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
fn leading_predicate(pattern: &LeftSide) -> Option<Predicate> {
    let root = &pattern.nodes[pattern.root];
    let node = if root.kind == Kind::Op(Op::Select) { &pattern.nodes[root.args[0]] } else { root };
    if let Kind::Compare(predicate) = node.kind { Some(predicate) } else { None }
}

fn accepted_predicates(pattern: &LeftSide) -> u64 {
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
fn accepted_operands(pattern: &LeftSide, operand: usize) -> u64 {
    let root = &pattern.nodes[pattern.root];
    let Some(node) = root.args.get(operand).map(|&id| &pattern.nodes[id]) else { return !0 };
    // `x < 0` also matches `x <= -1`.
    let is_exact = !matches!(root.kind, Kind::Compare(Predicate::Int(predicate)) if !predicate.is_equality());
    match node.kind {
        Kind::Int(0) | Kind::Word(Word::False) if is_exact => 1 << ZERO,
        Kind::Int(-1) | Kind::Word(Word::True) if is_exact => 1 << ALL_ONES,
        Kind::Int(_) if is_exact => 1 << CONSTANT,
        Kind::Word(Word::Undef | Word::Poison) => 1 << UNDEFINED,
        _ => accepted_classes(node),
    }
}

fn accepted_classes(node: &Node) -> u64 {
    let look_alike = match node.kind {
        _ if node.is_constant => return ANY_CONSTANT,
        Kind::Op(Op::Add) => Some(Op::Or),
        Kind::Op(Op::Mul) => Some(Op::Shl),
        Kind::Op(Op::SExt) => Some(Op::ZExt),
        Kind::Op(Op::And | Op::Or) | Kind::Logic(_) => Some(Op::Select),
        _ => None,
    };
    let Some(key) = key_of(node.kind) else { return !0 };
    1 << class_of_key(key) | look_alike.map_or(0, |op| 1 << class_of_key(op as usize))
}

/// The shape's bits: the first two operands are the same; the values that the root works on are booleans.
const TWINS: usize = 1;
const BOOLEAN: usize = 2;

fn shape_class(q: Query, is_select: bool, operands: &[Value]) -> usize {
    let has_twins = matches!(operands, [a, b, ..] if a == b);
    let is_boolean = operands.get(usize::from(is_select)).is_some_and(|&operand| q.is_bool(operand));
    usize::from(has_twins) * TWINS + usize::from(is_boolean) * BOOLEAN
}

fn accepted_shapes(pattern: &LeftSide) -> u64 {
    let root = &pattern.nodes[pattern.root];
    let is_select = root.kind == Kind::Op(Op::Select);
    let args = &root.args[..];
    let has_twins = !is_select && matches!(*args, [a, b] if pattern.are_one_letter(a, b));
    let worked_on = match root.kind {
        _ if is_select => &args[1..],
        Kind::Op(op) | Kind::Logic(op) if op.is_binary() => args,
        Kind::Compare(_) => args,
        _ => &args[..args.len().min(1)],
    };
    let is_boolean = worked_on.iter().any(|&arg| matches!(pattern.nodes[arg].kind, Kind::Variable(b'p'..=b'r')));
    let needed = usize::from(has_twins) * TWINS + usize::from(is_boolean) * BOOLEAN;
    (0..4).filter(|shape| shape & needed == needed).map(|shape| 1 << shape).sum()
}

/// The class that each probe finds, when `root` is read as the operation `key` on `operands`.
pub fn probe(q: Query, root: &InstData, key: usize, operands: &[Value]) -> [usize; PROBES] {
    let [a, b, c] = [0, 1, 2].map(|index| class_of(q, operands.get(index)));
    [a, b, c, predicate_class(q, root), shape_class(q, key == Op::Select as usize, operands)]
}

/// The classes that the pattern accepts from each probe.
pub fn accepted(pattern: &LeftSide) -> [u64; PROBES] {
    let [a, mut b, mut c] = [0, 1, 2].map(|operand| accepted_operands(pattern, operand));
    if pattern.nodes[pattern.root].kind == Kind::Op(Op::Select) {
        (b, c) = (b | c, b | c);
    }
    [a, b, c, accepted_predicates(pattern), accepted_shapes(pattern)]
}

/// All the classes among the operands of `operands`.
pub fn classes_below(q: Query, operands: &[Value]) -> u64 {
    let operands = &operands[..operands.len().min(3)];
    let below =
        operands.iter().filter_map(|&operand| q.body.def(operand)).flat_map(|def| def.operands().iter().take(3));
    below.fold(1, |classes, value| {
        let class = if value.is_const() { ANY_CONSTANT } else { 1 << class_of(q, Some(value)) };
        classes | class | if operands.contains(value) { RECURS } else { 0 }
    })
}

/// Masks that [`classes_below`] must each meet for the pattern to match.
pub fn needed_below(pattern: &LeftSide) -> [u64; 3] {
    let nodes = &pattern.nodes;
    let operands = &pattern.nodes[pattern.root].args;
    let letter = |id: usize| if let Kind::Variable(letter) = nodes[id].kind { Some(letter) } else { None };
    let below =
        operands.iter().filter(|&&operand| !nodes[operand].is_constant).flat_map(|&operand| &nodes[operand].args);
    let recurs = |id| letter(id).is_some() && operands.iter().any(|&operand| letter(operand) == letter(id));
    let mut needs: smallvec::SmallVec<[u64; 8]> =
        below.map(|&id| if recurs(id) { RECURS } else { accepted_classes(&nodes[id]) }).collect();
    // Constants and anything at all are the most common, so they rule out the least.
    needs.order_by_key(|need| need.count_ones());
    [0, 1, 2].map(|index| needs.get(index).copied().unwrap_or(!0))
}
