//! The fields of a group are shuffled out of one wide load, and into one wide store.

use passlens_ir::Op;

use super::widen::Widener;
use super::{Form, Kind, Node, NodeId, Operands, Span};
use crate::passes::loop_vectorize::survey::accesses::Access;
use crate::passes::loop_vectorize::survey::groups::Group;

/// How many operations on whole structures one store may have.
const MAX_ALIKE: u32 = 32;

impl Widener<'_> {
    fn group_span(&self, group: &Group) -> Option<Span> {
        Some(Span { is_shared: true, ..self.span(&self.survey.accesses[&group.members[0].0])? })
    }

    /// Which structure of a group's memory an iteration works on, and the other way round.
    fn structure(&self, span: Span) -> impl Fn(u32) -> u32 + use<> {
        let lanes = self.lanes;
        move |lane| if span.stride > 0 { lane } else { lanes - 1 - lane }
    }

    pub fn group_load(&mut self, group: &Group, access: &Access) -> Option<NodeId> {
        let (leader, span) = (group.members[0].0, self.group_span(group)?);
        if !self.group_loads.contains_key(&leader) {
            let whole = self.add(Kind::Load(span), Form::Vector, access.ty, &[]);
            self.nodes[whole].lanes *= group.factor;
            self.group_loads.insert(leader, whole);
        }
        let (field, structure) = (group.field_of(access.inst)?, self.structure(span));
        let mask = (0..self.lanes).map(|lane| structure(lane) * group.factor + field);
        Some(self.shuffle(&[self.group_loads[&leader]], mask))
    }

    /// Waits for the last member.
    pub fn group_store(&mut self, group: &Group, access: &Access) -> Option<NodeId> {
        self.survey
            .schedule
            .iter()
            .rfind(|&&inst| group.field_of(inst).is_some())
            .filter(|&&last| last == access.inst)?;
        let span = self.group_span(group)?;
        let fields: Vec<NodeId> = group.members.iter().map(|&(store, _)| self.stored_value(store)).collect();
        let whole = self.alike(&fields, span, &mut { MAX_ALIKE }).unwrap_or_else(|| self.interleave(fields, span));
        let store = self.add(Kind::Store(span), Form::Vector, access.ty, &[whole]);
        self.nodes[store].lanes *= group.factor;
        Some(store)
    }

    fn interleave(&mut self, mut pieces: Vec<NodeId>, span: Span) -> NodeId {
        let (lanes, factor, structure) = (self.lanes, pieces.len() as u32, self.structure(span));
        // Joins the fields in pairs until two halves are left. An odd one out stands in for its missing partner.
        while pieces.len() > 2 {
            let joined = 2 * self.nodes[pieces[0]].lanes;
            pieces = pieces.chunks(2).map(|pair| self.shuffle(&[pair[0], pair[pair.len() - 1]], 0..joined)).collect();
        }
        let mask = (0..lanes * factor).map(|place| place % factor * lanes + structure(place / factor));
        self.shuffle(&pieces, mask)
    }

    /// Where all fields are computed in the same way from fields in the same places, nothing needs to be shuffled.
    fn alike(&mut self, fields: &[NodeId], span: Span, fuel: &mut u32) -> Option<NodeId> {
        *fuel = fuel.checked_sub(1)?;
        let nodes: Vec<Node> = fields.iter().map(|&field| self.nodes[field].clone()).collect();
        let (mut whole, factor) = (nodes[0].clone(), fields.len() as u32);
        whole.lanes = self.lanes * factor;
        if nodes.iter().any(|node| node.form != whole.form || node.ty != whole.ty) {
            return None;
        }
        if whole.form == Form::Hoisted {
            return Some(self.nodes.push(Node {
                kind: Kind::Repeat,
                form: Form::Vector,
                operands: fields.into(),
                ..whole
            }));
        }
        let structure = self.structure(span);
        let is_in_place = |(field, node): (u32, &Node)| {
            let places = (0..self.lanes).map(|lane| (structure(lane) * factor + field) as i32);
            matches!(&node.kind, Kind::Shuffle(mask) if mask.iter().copied().eq(places))
                && node.operands == whole.operands
        };
        if (0..).zip(&nodes).all(is_in_place) {
            return Some(whole.operands[0]).filter(|&load| self.nodes[load].lanes == whole.lanes);
        }
        for node in &nodes {
            match (&mut whole.kind, &node.kind) {
                _ if node.form != Form::Vector || node.op() == Some(Op::GetElementPtr) => return None,
                (Kind::Compute { op, flags, extra }, Kind::Compute { op: other, flags: promised, extra: detail })
                    if (&*op, &*extra) == (other, detail) =>
                {
                    *flags &= *promised;
                }
                (Kind::Call(called, flags), Kind::Call(other, promised))
                    if called == other && other.immediates().is_empty() =>
                {
                    *flags &= *promised;
                }
                _ => return None,
            }
        }
        let operand = |index| {
            let fields: Vec<NodeId> = nodes.iter().map(|node| node.operands[index]).collect();
            self.alike(&fields, span, fuel)
        };
        whole.operands = (0..whole.operands.len()).map(operand).collect::<Option<Operands>>()?;
        Some(self.nodes.push(whole))
    }
}
