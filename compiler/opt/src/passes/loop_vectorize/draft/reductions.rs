//! A reduction keeps a partial result in each lane, or else adds each vector to one scalar.

use passlens_ir::{Extra, Flags, FloatPredicate, Inst, Intrinsic, Op, Type, Value};

use super::widen::Widener;
use super::{Form, Kind, NodeId, Operands};
use crate::passes::loop_vectorize::survey::carried::{Carried, Combine, Reduction, logical_operator};

impl<'a> Widener<'a> {
    /// The reduction whose chain has this value, with its phi.
    pub fn reduction_at(&self, value: Value) -> Option<(Inst, &'a Reduction)> {
        self.recipe.survey.phis.iter().find_map(|(&phi, carried)| match carried {
            Carried::Reduction(reduction) if reduction.chain.contains(&value.as_inst()?) => Some((phi, reduction)),
            _ => None,
        })
    }

    pub fn accumulator(&mut self, phi: Inst, reduction: &Reduction) -> NodeId {
        let body = self.subject.scev.body;
        let is_accumulated = |&link: &Inst| {
            body[link].op == Op::Add && self.accumulated_inputs(self.term_of(phi, reduction, link)).is_some()
        };
        let is_running = self.lanes > 1 && reduction.chain.iter().all(is_accumulated) || reduction.is_ordered;
        let ty = if matches!(reduction.combine, Combine::Any(_)) { Type::I1 } else { body[phi].ty };
        self.add(Kind::Accumulator, if is_running { Form::Running } else { Form::Vector }, ty, &[])
    }

    fn is_chained(phi: Inst, reduction: &Reduction, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| inst == phi || reduction.chain.contains(&inst))
    }

    /// What a link with two operands takes in.
    fn term_of(&self, phi: Inst, reduction: &Reduction, link: Inst) -> Value {
        let data = &self.subject.scev.body[link];
        data.operand(usize::from(Self::is_chained(phi, reduction, data.operand(0))))
    }

    /// The operands of the one instruction that adds all lanes of `term` to a scalar, if the target has it.
    fn accumulated_inputs(&self, term: Value) -> Option<Vec<Value>> {
        let (body, unit) = (self.subject.scev.body, self.unit?);
        let bits = body.ctx.int_bits(body.type_of(term))?;
        let inner = |value, ops: &[Op]| {
            self.subject.inside(value).map(|inst| &body[inst]).filter(|data| ops.contains(&data.op))
        };
        let extension = |value| inner(value, &[Op::SExt, Op::ZExt]);
        let unextended = |value| extension(value).map_or(value, |data| data.operand(0));
        let mut readings = Vec::new();
        if let Some(product) = inner(unextended(term), &[Op::Mul]) {
            let [a, b] = [0, 1].map(|index| extension(product.operand(index)));
            if let Some((a, b)) = a.zip(b).filter(|(a, b)| a.op == b.op) {
                readings.push(vec![a.operand(0), b.operand(0)]);
            }
            readings.extend(extension(term).is_none().then(|| product.operands().to_vec()));
        }
        readings.extend([vec![unextended(term)], vec![term]]);
        readings.into_iter().find(|inputs| {
            let ty = body.type_of(inputs[0]);
            inputs.iter().all(|&input| body.type_of(input) == ty)
                && unit.accumulates(self.shape_of(ty), bits, inputs.len() == 2)
        })
    }

    /// `None` for an instruction that is in no chain.
    pub fn link_of_reduction(&mut self, link: Inst) -> Option<NodeId> {
        let (phi, reduction) = self.reduction_at(link.into())?;
        let data = &self.subject.scev.body[link];
        let accumulator = self.node_of(phi);
        if self.nodes[accumulator].form == Form::Running {
            return Some(self.fold(phi, reduction, link));
        }
        let mut choice = |widener: &mut Self, value| match reduction.combine {
            Combine::Any(picked) if value == picked => widener.node_of(Value::TRUE),
            _ => widener.node_of(value),
        };
        // Poison that a later iteration would have hidden must not reach the result through another lane.
        let frozen = |widener: &mut Self, value| {
            let node = widener.node_of(value);
            widener.compute(Op::Freeze, Type::I1, &[node])
        };
        Some(match (data.op, reduction.combine) {
            (Op::Phi, _) => self.blend(link, &mut choice),
            (Op::Select, Combine::Any(_) | Combine::Last(_)) => {
                let is_last = matches!(reduction.combine, Combine::Last(_));
                let condition = if is_last { frozen(self, data.operand(0)) } else { self.node_of(data.operand(0)) };
                let [if_true, if_false] = [1, 2].map(|index| choice(self, data.operand(index)));
                self.select(condition, if_true, if_false)
            }
            (Op::Select, Combine::Operator(op)) if Self::is_chained(phi, reduction, data.operand(0)) => {
                let operands = [self.node_of(data.operand(0)), frozen(self, logical_operator(data)?.1)];
                self.compute(op, Type::I1, &operands)
            }
            (_, Combine::Extreme(pick)) if reduction.skips_nans => {
                let term = self.term_of(phi, reduction, link);
                let [term, so_far] =
                    [term, data.operand(usize::from(data.operand(0) == term))].map(|v| self.node_of(v));
                let beats = if pick == Intrinsic::MinNum { FloatPredicate::Olt } else { FloatPredicate::Ogt };
                let test = Kind::Compute { op: Op::FCmp, flags: Flags::empty(), extra: Extra::FCmp(beats) };
                let test = self.add_pure(test, Type::I1, &[term, so_far]);
                self.select(test, term, so_far)
            }
            _ => {
                // A lane's partial result can overflow where the whole does not.
                let node = self.operation(link);
                if let Kind::Compute { flags, .. } = &mut self.nodes[node].kind {
                    *flags &= Flags::FAST;
                }
                node
            }
        })
    }

    fn fold(&mut self, phi: Inst, reduction: &Reduction, link: Inst) -> NodeId {
        let body = self.subject.scev.body;
        let data = &body[link];
        let so_far = data.operands().iter().find(|&&operand| Self::is_chained(phi, reduction, operand));
        let so_far = self.node_of(*so_far.expect("a link of the chain"));
        let flags = data.flags & Flags::FAST;
        let term = self.term_of(phi, reduction, link);
        let mut node = self.node_of(term);
        let float = |op| Kind::Compute { op, flags, extra: Extra::None };
        if data.intrinsic() == Some(Intrinsic::FMulAdd) {
            let factors = [0, 1].map(|index| self.node_of(data.operand(index)));
            node = self.add_pure(float(Op::FMul), data.ty, &factors);
        } else if data.op == Op::FSub {
            node = self.add_pure(float(Op::FNeg), data.ty, &[node]);
        }
        let mut inputs: Operands = match self.accumulated_inputs(term) {
            Some(inputs) => inputs.into_iter().map(|input| self.node_of(input)).collect(),
            None => [node].into_iter().collect(),
        };
        inputs.push(so_far);
        if let Some(active) = self.active_lanes {
            let nothing = self.node_of(reduction.identity(&body.ctx, data.ty));
            node = self.select(active, node, nothing);
        }
        self.add(Kind::Fold { flags, inputs }, Form::Running, data.ty, &[so_far, node])
    }
}
