//! Grows a tree from its seed towards the operands.

use passlens_ir::{Block, Flags, HashMap, Inst, InstData, Op, Type, Value};
use smallvec::SmallVec;

use super::bundle::Bundle;
use super::seeds::MAX_EDGES;
use super::tree::{NodeId, Site, Tree};
use crate::analysis::Query;

const MAX_DEPTH: u32 = 16;

impl<'a> Tree<'a> {
    pub fn query(&self) -> Query<'a> {
        Query::new(self.shared.module, self.shared.function, self.body)
    }

    /// Plans the vector of `lanes`, which are those of the seed in some order.
    pub fn grow(&mut self, lanes: &[Value]) -> NodeId {
        let site = Site { earliest: self.seed.deadline, deadline: self.seed.deadline, depth: 0 };
        let root = self.vector_of(lanes, self.body.type_of(lanes[0]), site);
        while let Some((node, phis, depth)) = self.open_phis.pop() {
            self.close_phi(node, &phis, depth);
        }
        root
    }

    /// A vector of `lanes`, or of their low bits if `element` is narrower than they are.
    pub fn vector_of(&mut self, lanes: &[Value], element: Type, site: Site) -> NodeId {
        let key = (lanes.to_vec(), element);
        if let Some(&node) = self.known.get(&key).filter(|&&node| self.is_ready(node, site.deadline)) {
            return node;
        }
        self.steps_left = self.steps_left.saturating_sub(1);
        let may_grow = site.depth < MAX_DEPTH && self.steps_left > 0 && self.shared.spend(4 * lanes.len());
        let before = self.checkpoint();
        let computed = (may_grow && !self.are_in_one_vector(lanes, site)).then(|| self.computed(lanes, element, site));
        // The root stays even so, for the account of why the tree does not pay.
        let pays = |loss: i64| loss <= 0 || loss <= self.insertion_cost(lanes, element);
        let node = match computed.flatten() {
            Some(node) if site.depth == 0 || pays(self.loss_since(before)) => node,
            _ => {
                if self.nodes.len() > before.nodes {
                    self.go_back(before);
                }
                self.gather(lanes, element, site)
            }
        };
        self.known.insert(key, node);
        node
    }

    fn computed(&mut self, lanes: &[Value], element: Type, site: Site) -> Option<NodeId> {
        let mut distinct: Vec<Value> = Vec::new();
        let mut place_of = |lane: &Value| {
            let place = distinct.iter().position(|known| known == lane).unwrap_or(distinct.len());
            distinct.extend((place == distinct.len()).then_some(lane));
            place as i32
        };
        let mask: Vec<i32> = lanes.iter().map(&mut place_of).collect();
        if distinct.len() == 1 {
            return None;
        }
        let is_load = |&lane: &Value| self.body.def_if(lane, Op::Load).is_some();
        let is_leaf = lanes.iter().any(|lane| lane.is_const()) || lanes.iter().all(is_load);
        if distinct.len() < lanes.len() && distinct.len().is_power_of_two() && !is_leaf {
            let packed = self.vector_of(&distinct, element, Site { depth: site.depth + 1, ..site });
            return Some(self.shuffle(packed, None, &mask, site.earliest));
        }
        if let Some(phi) = self.open_phi(lanes, site) {
            return Some(self.resized(phi, element, site.earliest));
        }
        let mut bundle = self.bundle(lanes, site)?;
        self.order_operands(&mut bundle);
        let members: Vec<Inst> = bundle.members.iter().flatten().copied().collect();
        let (first, last) = self.shared.timeline.span(self.body, &members);
        // A division may be undefined, so it waits until the last lane's would have run.
        let earliest = if self.body[first].op.is_int_division() { last } else { first };
        let inner = Site { earliest, deadline: self.deadline_in(first, site), depth: site.depth + 1 };
        let node = self.operation(&bundle, self.working_type(&bundle, element), inner);
        let node = self.resized(node, element, earliest);
        for (lane, member) in bundle.members.iter().enumerate() {
            member.iter().for_each(|&member| self.cover(member, node, Some(lane)));
        }
        Some(node)
    }

    /// Computes a bundle in lanes of type `element`.
    fn operation(&mut self, bundle: &Bundle, element: Type, site: Site) -> NodeId {
        let body = self.body;
        let model = &body[bundle.model];
        let column = |index: usize| -> Vec<Value> { bundle.rows.iter().map(|row| row[index]).collect() };
        let is_narrowed = element != model.ty;
        let source_bits = body.ctx.int_bits(body.type_of(model.operand(0)));
        if matches!(model.op, Op::Trunc | Op::ZExt | Op::SExt) && source_bits >= body.ctx.int_bits(element) {
            return self.vector_of(&column(0), element, site);
        }
        let immediates = model.intrinsic().map_or(&[][..], |intrinsic| intrinsic.immediates());
        let mut operands = SmallVec::<[NodeId; 3]>::new();
        for index in 0..model.inputs().len() {
            let lanes = column(index);
            let ty = body.type_of(lanes[0]);
            let is_condition = model.op == Op::Select && index == 0;
            operands.push(match lanes[0] {
                // A narrower `abs` may meet its least value.
                _ if immediates.contains(&index) => self.given(if is_narrowed { Value::FALSE } else { lanes[0] }),
                only if is_condition && lanes.iter().all(|&lane| lane == only) => self.given(only),
                _ => self.vector_of(&lanes, if is_narrowed && ty == model.ty { element } else { ty }, site),
            });
        }
        let count = bundle.rows.len();
        let ty = self.vector_type(element, count);
        let flags = bundle.flags.map(|flags| if is_narrowed { Flags::empty() } else { flags });
        let extra = if model.op == Op::Call { Default::default() } else { model.extra.clone() };
        let main =
            self.add(InstData::new(model.op, ty, &[]).with_flags(flags[0]).with_extra(extra), &operands, site.earliest);
        self.planned_mut(main).intrinsic = model.intrinsic();
        let (other, lanes) = match &bundle.alternate {
            Some((op, lanes)) => {
                (self.add(InstData::new(*op, ty, &[]).with_flags(flags[1]), &operands, site.earliest), lanes.clone())
            }
            None if model.op == Op::FNeg => (operands[0], bundle.members.iter().map(Option::is_none).collect()),
            None => return main,
        };
        let mask: Vec<i32> = (0..count).map(|lane| (lane + if lanes[lane] { count } else { 0 }) as i32).collect();
        self.shuffle(main, Some(other), &mask, site.earliest)
    }

    /// A phi gets its operands last, since they may be computed from it.
    fn open_phi(&mut self, lanes: &[Value], site: Site) -> Option<NodeId> {
        let body = self.body;
        let as_phi = |lane: &Value| lane.as_inst().filter(|&inst| body[inst].op == Op::Phi);
        let phis: Vec<Inst> = lanes.iter().map(as_phi).collect::<Option<_>>()?;
        let (block, model) = (body.block_of(phis[0]), &body[phis[0]]);
        let has_room = |(from, value): (Block, Value)| {
            let end = body.terminator(from);
            self.shared.dominators.is_reachable(from) && !body[end].op.is_pad() && value != end.into()
        };
        let fits = |&phi: &Inst| body.block_of(phi) == block && body[phi].incoming().all(has_room);
        if model.operands().len() > MAX_EDGES || body.is_pad(block) || !phis.iter().all(fits) {
            return None;
        }
        let ty = self.vector_type(model.ty, lanes.len());
        let node = self.add(InstData::new(Op::Phi, ty, &[]), &[], body.first_non_phi(block)?);
        self.planned_mut(node).source = phis[0];
        phis.iter().enumerate().for_each(|(lane, &phi)| self.cover(phi, node, Some(lane)));
        self.open_phis.push((node, phis, site.depth));
        Some(node)
    }

    fn close_phi(&mut self, node: NodeId, phis: &[Inst], depth: u32) {
        let body = self.body;
        let mut by_block = HashMap::<Block, NodeId>::default();
        for &from in body[phis[0]].blocks() {
            let lanes: Vec<Value> = phis.iter().filter_map(|&phi| body[phi].incoming_from(from)).collect();
            let site = Site { earliest: body.terminator(from), deadline: body.terminator(from), depth: depth + 1 };
            let operand = *by_block.entry(from).or_insert_with(|| self.vector_of(&lanes, body[phis[0]].ty, site));
            self.planned_mut(node).operands.push(operand);
        }
    }
}
