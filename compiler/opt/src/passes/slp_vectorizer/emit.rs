//! Makes the instructions of a tree, and removes the scalars that they replace.

use passlens_ir::{Body, Inst, Op, Position, Type, Value};

use super::Vectorizer;
use super::tally::{Fate, Proposal};
use super::tree::{Node, Planned};
use crate::transform::dead::erase_dead;
use crate::transform::merge::{is_alias_tag, merge_alias_tags};

impl Vectorizer<'_> {
    /// `finish` gets the root, and must do away with the uses that the seed absorbs.
    pub(super) fn emit(&mut self, body: &mut Body, proposal: Proposal, finish: &mut dyn FnMut(&mut Body, Value)) {
        let Proposal { nodes, root, covers, fates, .. } = proposal;
        let mut values: Vec<Value> = Vec::new();
        for node in &nodes {
            values.push(match node {
                Node::Given(value) => *value,
                Node::Planned(planned) => self.make(body, planned, &values).into(),
            });
        }
        let made = |node: usize| match (&nodes[node], values[node]) {
            (Node::Planned(planned), Value::Inst(inst)) => Some((planned, inst)),
            _ => None,
        };
        for (planned, phi) in (0..nodes.len()).filter_map(made).filter(|(planned, _)| planned.data.op == Op::Phi) {
            for (from, &operand) in body[planned.source].blocks().to_vec().into_iter().zip(&planned.operands) {
                body.add_pair(phi, values[operand], from);
            }
        }
        for cover in covers {
            made(cover.node).into_iter().for_each(|(_, inst)| body.merge_origin(inst, body[cover.scalar].origin));
        }
        let mut leftovers: Vec<Inst> = values.iter().filter_map(|value| value.as_inst()).collect();
        let mut removals = Vec::new();
        for (scalar, fate, home) in fates {
            match (fate, home.and_then(|(node, lane)| Some((made(node)?, lane)))) {
                (Fate::Kept, home) => self.twins.extend(home.map(|((_, vector), lane)| (scalar, (vector, lane)))),
                (Fate::Extracted, Some(((planned, vector), lane))) => {
                    let lane = body.ctx.int(Type::I64, lane.into());
                    let extract =
                        body.build_at(Position::Before(planned.anchor), scalar).extract_element(vector.into(), lane);
                    removals.push((scalar, Some(extract)));
                }
                _ => removals.push((scalar, None)),
            }
            leftovers.extend(body[scalar].operands().iter().filter_map(|operand| operand.as_inst()));
        }
        for &(scalar, extract) in &removals {
            extract.into_iter().for_each(|extract| body.replace(scalar, extract));
        }
        finish(body, values[root]);
        for (scalar, extract) in removals {
            body.erase(scalar);
            leftovers.extend(extract.and_then(Value::as_inst));
        }
        erase_dead(self.module, body, leftovers);
        self.regions.take();
    }

    fn make(&self, body: &mut Body, planned: &Planned, values: &[Value]) -> Inst {
        if planned.data.op == Op::Phi {
            return body.build_before(planned.source).insert(planned.data.clone());
        }
        let operands: Vec<Value> = planned.operands.iter().map(|&operand| values[operand]).collect();
        let mut builder = body.build_at(Position::Before(planned.anchor), planned.source);
        let inst = match planned.intrinsic {
            Some(intrinsic) => builder.intrinsic(self.module, intrinsic, planned.data.ty, &operands),
            None => builder.insert(planned.data.clone().with_operands(&operands)),
        };
        body.inst_mut(inst).flags = planned.data.flags;
        if let [first, ref others @ ..] = planned.accesses[..] {
            let tags: Vec<_> = body[first].metadata.iter().filter(|&(kind, _)| is_alias_tag(kind)).collect();
            tags.into_iter().for_each(|(kind, node)| body.inst_mut(inst).metadata.set(kind, node));
            others.iter().for_each(|&other| merge_alias_tags(body, inst, other));
        }
        inst
    }
}
