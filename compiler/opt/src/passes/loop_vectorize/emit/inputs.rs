//! What the vector loop needs to know, computed in the preheader while scalar evolution still holds.

use passlens_ir::{Body, HashMap, IntPredicate, Intrinsic, Op, Value};

use super::checks::{self, Test};
use crate::analysis::Query;
use crate::analysis::scev::{Expander, Expr, ScalarEvolution};
use crate::passes::loop_vectorize::choice::Plan;
use crate::passes::loop_vectorize::draft::Kind;
use crate::passes::loop_vectorize::survey::accesses::{Place, Walk};
use crate::passes::loop_vectorize::survey::carried::{Carried, Step};

pub struct Inputs {
    /// How many iterations vector loops may do. Zero if there are more than its type can count.
    pub total: Value,
    /// Each is true if the vector loop would be wrong.
    pub failures: Vec<(IntPredicate, Value, Value)>,
    values: HashMap<(Option<Value>, Expr), Value>,
}

impl Inputs {
    pub fn expand(body: &mut Body, evolution: &ScalarEvolution, function: &passlens_ir::Function, plan: &Plan) -> Self {
        let survey = &plan.survey;
        let entrance = survey.shape.entrance(body);
        let mut expander = Expander::new(evolution);
        // The scalar loop may never have used it, and then it may be poison.
        let defined = |body: &mut Body, value| match Query::new(evolution.module, function, body).is_never_poison(value)
        {
            true => value,
            false => body.build_before(entrance).unary(Op::Freeze, value),
        };

        let first = evolution.add_const(survey.counts[0], i64::from(!plan.main.draft.needs_remainder));
        let mut total = expander.expand(body, first, entrance);
        for &count in &survey.counts[1..] {
            let count = expander.expand(body, count, entrance);
            let (ty, count) = (body.type_of(count), defined(body, count));
            total =
                body.build_before(entrance).intrinsic(evolution.module, Intrinsic::UMin, ty, &[total, count]).into();
        }

        let scev = evolution.on(body);
        let total_expr = if survey.counts.len() == 1 { first } else { scev.of(total).expect("an integer") };
        let tests = checks::tests(scev, plan, total_expr);
        let mut expand_test = |Test { fails_if, lhs, rhs, may_be_poison }| {
            let [lhs, rhs] = [lhs, rhs].map(|side| {
                let value = expander.expand(body, side, entrance);
                if may_be_poison { defined(body, value) } else { value }
            });
            (fails_if, lhs, rhs)
        };
        let failures = tests.into_iter().map(&mut expand_test).collect();

        let mut values = HashMap::default();
        for walk in walks(plan) {
            let start = || (walk.base, walk.start);
            values.entry(start()).or_insert_with(|| match walk.base {
                Some(base) => expander.expand_pointer(body, base, walk.start, entrance),
                None => expander.expand(body, walk.start, entrance),
            });
        }
        let inductions = survey.phis.values().filter_map(|carried| match carried {
            Carried::Induction(Step::Exact(counter)) => Some(counter.step),
            _ => None,
        });
        for step in walks(plan).map(|walk| walk.step).chain(inductions) {
            let value = expander.expand(body, step, entrance);
            values.insert((None, step), defined(body, value));
        }
        Self { total, failures, values }
    }

    pub fn start(&self, walk: Walk) -> Value {
        self.values[&(walk.base, walk.start)]
    }

    pub fn step(&self, step: Expr) -> Value {
        self.values[&(None, step)]
    }
}

fn walks(plan: &Plan) -> impl Iterator<Item = Walk> {
    let nodes = [&plan.main].into_iter().chain(&plan.epilogue).flat_map(|stage| stage.draft.nodes.values());
    let in_rounds = nodes.filter_map(|node| match node.kind {
        Kind::Counter(walk) | Kind::Address(walk) => Some(walk),
        Kind::Load(span) | Kind::Store(span) => Some(span.walk),
        _ => None,
    });
    let late_stores = plan.survey.accesses.values().filter(|access| access.place == Place::After);
    in_rounds.chain(late_stores.filter_map(|store| store.walk))
}
