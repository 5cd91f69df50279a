//! Arithmetic that extends, computes and truncates again is priced as a whole, since it may be one instruction.

use passlens_ir::{Op, Value};

use super::Pricer;
use crate::passes::loop_vectorize::draft::{Form, Kind, NodeId};
use crate::{Cost, Element, Term, Work};

const MAX_TERMS: usize = 16;

#[derive(Default)]
struct Formula {
    terms: Vec<Term>,
    /// The nodes that its operations stand for.
    members: Vec<NodeId>,
    extends: bool,
}

impl Pricer<'_> {
    /// The nodes that end in the truncation or product `root`, and their cost together.
    pub(super) fn formula(&self, root: NodeId) -> Option<(Vec<NodeId>, Cost)> {
        let mut formula = Formula::default();
        self.add_term(&mut formula, root, 0)?;
        let work = Work::Formula(self.draft.nodes[root].lanes, formula.terms.into());
        formula.extends.then(|| (formula.members, self.unit.cost(&work)))
    }

    /// How a value from outside was extended, if the target's products can make use of that.
    fn extension_before_loop(&self, value: Value) -> Option<(Op, Element)> {
        let data = &self.body[value.as_inst().filter(|_| self.unit.has_long_products())?];
        matches!(data.op, Op::ZExt | Op::SExt).then(|| (data.op, self.element(self.body.type_of(data.operand(0)))))
    }

    fn add_term(&self, formula: &mut Formula, id: NodeId, depth: usize) -> Option<u8> {
        let node = &self.draft.nodes[id];
        let element = self.element(node.ty);
        let is_own = node.form == Form::Vector && (depth == 0 || self.uses[id] == 1) && depth < MAX_TERMS;
        let mut operands = |count: usize| {
            let mut terms = [0; 2];
            for (term, &operand) in terms.iter_mut().zip(&node.operands[..count]) {
                *term = self.add_term(formula, operand, depth + 1)?;
            }
            Some(terms)
        };
        let term = match node.kind {
            Kind::Given(value) => match self.module.ctx.as_int(value).and_then(|constant| constant.to_i64()) {
                Some(constant) => Term::Constant(element, constant),
                None if let Some((op, narrow)) = self.extension_before_loop(value) => {
                    formula.terms.extend([Term::Input(narrow), Term::Cast(op, element, formula.terms.len() as u8)]);
                    return Some(formula.terms.len() as u8 - 1);
                }
                None => Term::Input(element),
            },
            Kind::Compute { op: op @ (Op::ZExt | Op::SExt), .. } if is_own => {
                formula.terms.push(Term::Input(self.element(self.draft.nodes[node.operands[0]].ty)));
                formula.extends = true;
                Term::Cast(op, element, formula.terms.len() as u8 - 1)
            }
            Kind::Compute { op: Op::Trunc, .. } if is_own => Term::Cast(Op::Trunc, element, operands(1)?[0]),
            Kind::Compute { op, .. } if is_own && op.is_int_binary() => Term::Binary(op, operands(2)?),
            Kind::Call(intrinsic, _) if is_own && Term::takes(intrinsic) => Term::Call(intrinsic, operands(2)?),
            _ => Term::Input(element),
        };
        formula.members.extend((!matches!(term, Term::Input(_) | Term::Constant(..))).then_some(id));
        formula.terms.push(term);
        (formula.terms.len() <= MAX_TERMS).then(|| formula.terms.len() as u8 - 1)
    }
}
