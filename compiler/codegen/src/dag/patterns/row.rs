//! Reads the text of a row, and gives its names their meanings.

use passlens_ir::HashMap;
use passlens_opt::Rule;
use passlens_opt::rewrite::syntax::{Kind, NodeId, Parsed, Parser, Predicate, Tree, variants};

use super::{Function, Shape, Vocabulary, numbers, sense};
use crate::dag::{Op, Vt};
use crate::mir::{InstDesc, Opcode};
use crate::settings::FeatureSet;

pub(super) enum Meaning {
    Op(Op),
    /// A `Reduce` by this operation.
    Reduction(Op),
    Instruction(Opcode),
    Shape(Shape),
    Function(Function),
    /// A guard: its argument has one of these.
    Types(Vec<Vt>),
    /// One of an operand's choices, such as a condition.
    Choice(&'static str),
}

pub(super) struct Row {
    pub rule: Rule,
    /// Those that the root may have.
    pub types: Vec<Vt>,
    pub tree: Tree,
    pub meanings: Vec<Meaning>,
    /// For each node of the pattern, the operation of the DAG that it stands for.
    pub operations: Vec<Option<Op>>,
    pub pattern: NodeId,
    pub result: NodeId,
    pub guards: Vec<NodeId>,
    /// Nodes below the root may have other users.
    pub is_shared: bool,
    /// What its instructions need.
    pub features: FeatureSet,
    pub lane_type: fn(Vt) -> Option<i64>,
}

struct Reader {
    vocabulary: &'static Vocabulary,
    instructions: HashMap<&'static str, &'static InstDesc>,
}

/// The rows for each operation at the root.
///
/// # Panics
/// If a row cannot be read.
pub(super) fn read_all(vocabulary: &'static Vocabulary, texts: &[(&'static str, &str)]) -> Vec<Vec<Row>> {
    let instructions = vocabulary.tables.iter().flat_map(|table| table()).map(|desc| (desc.name, desc)).collect();
    let reader = Reader { vocabulary, instructions };
    let mut by_root: Vec<Vec<Row>> = Op::ALL.iter().map(|_| Vec::new()).collect();
    for &(name, text) in texts {
        for variant in variants(text) {
            let (root, row) = reader.row(name, variant.leak()).unwrap_or_else(|fault| panic!("`{name}`: {fault}"));
            by_root[root as usize].push(row);
        }
    }
    by_root
}

/// A type as the DAG prints it.
fn type_named(name: &str) -> Option<Vt> {
    if let Some(vector) = name.strip_prefix('v') {
        let (lanes, scalar) = vector.split_at(vector.bytes().position(|byte| !byte.is_ascii_digit())?);
        return Some(type_named(scalar)?.vector(lanes.parse().ok()?));
    }
    Some(match name {
        "f16" => Vt::F16,
        "bf16" => Vt::BF16,
        "f32" => Vt::F32,
        "f64" => Vt::F64,
        "f128" => Vt::F128,
        _ => Vt::int(name.strip_prefix('i')?.parse().ok()?),
    })
}

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, found)| found)
}

impl Reader {
    fn row(&self, name: &'static str, text: &'static str) -> Parsed<(Op, Row)> {
        let (types, identity) = text.split_once(':').ok_or("it names no types")?;
        let mut parser = Parser::new(identity);
        parser.names = Some(Vec::new());
        let pattern = parser.expression()?;
        parser.expect("=>")?;
        let result = parser.expression()?;
        let mut guards = Vec::new();
        let mut is_shared = false;
        while parser.eat("if ") || parser.eat(",") {
            match parser.eat("shared") {
                true => is_shared = true,
                false => guards.push(parser.expression()?),
            }
        }
        let names = parser.names.take().unwrap_or_default();
        let shaped_root = match parser.tree.nodes[pattern].kind {
            Kind::Name(index) => named(self.vocabulary.roots, names[usize::from(index)]),
            _ => None,
        };
        let mut row = Row {
            rule: Rule::required(name, identity.trim()),
            types: self.types(types).ok_or("a type is unknown")?,
            tree: parser.finish()?,
            meanings: names.into_iter().map(|name| self.meaning(name)).collect(),
            operations: Vec::new(),
            pattern,
            result,
            guards,
            is_shared,
            features: 0,
            lane_type: self.vocabulary.lane_type,
        };
        row.operations = (0..=pattern).map(|id| row.operation(id)).collect();
        for id in 0..row.tree.nodes.len() {
            if let Some(Meaning::Instruction(opcode)) = row.meaning(id) {
                row.features |= opcode.features;
            }
        }
        if cfg!(debug_assertions) {
            sense::check(&row)?;
        }
        Ok((shaped_root.or(row.operations[pattern]).ok_or("its root is no operation")?, row))
    }

    fn types(&self, names: &str) -> Option<Vec<Vt>> {
        let mut types = Vec::new();
        for name in names.split_ascii_whitespace() {
            match named(self.vocabulary.type_groups, name) {
                Some(group) => types.extend(self.types(group)?),
                None => types.push(type_named(name)?),
            }
        }
        Some(types)
    }

    fn meaning(&self, name: &'static str) -> Meaning {
        let function = || named(self.vocabulary.functions, name).or_else(|| named(numbers::FUNCTIONS, name));
        (self.instructions.get(name).map(|&desc| Meaning::Instruction(Opcode(desc))))
            .or_else(|| named(self.vocabulary.shapes, name).map(Meaning::Shape))
            .or_else(|| function().map(Meaning::Function))
            .or_else(|| Op::from_name(name).map(Meaning::Op))
            .or_else(|| Op::from_name(name.strip_prefix("reduce_")?).map(Meaning::Reduction))
            .or_else(|| self.types(name).map(Meaning::Types))
            .unwrap_or(Meaning::Choice(name))
    }
}

impl Row {
    pub fn meaning(&self, id: NodeId) -> Option<&Meaning> {
        if let Kind::Name(index) = self.tree.nodes[id].kind { self.meanings.get(usize::from(index)) } else { None }
    }

    fn operation(&self, id: NodeId) -> Option<Op> {
        match (self.tree.nodes[id].kind, self.meaning(id)) {
            (Kind::Op(op), _) => Op::from_name(op.name()),
            (Kind::Compare(Predicate::Int(_)), _) => Some(Op::ICmp),
            (Kind::Compare(Predicate::Float(_)), _) => Some(Op::FCmp),
            (_, Some(&Meaning::Op(op))) => Some(op),
            (_, Some(Meaning::Reduction(_))) => Some(Op::Reduce),
            (_, Some(Meaning::Instruction(_))) => Some(Op::Machine),
            _ => None,
        }
    }
}
