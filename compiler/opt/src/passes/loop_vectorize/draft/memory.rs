//! A load or store becomes one wide access, a share of its group's, a gather or scatter, or one access for each lane.

use passlens_ir::{Flags, Inst, Op};

use super::widen::Widener;
use super::{Form, Kind, Node, NodeId, Span};
use crate::passes::loop_vectorize::survey::accesses::{Access, Place};
use crate::{Cost, Shape, Work};

impl Widener<'_> {
    /// Gives what a load reads.
    pub fn access(&mut self, access: &Access) -> Option<NodeId> {
        let body = self.subject.scev.body;
        let mask = match access.place {
            Place::After => return None,
            Place::Before => return Some(self.scalar_access(access, Form::Hoisted)),
            Place::Within if access.needs_mask => self.mask_of(body.block_of(access.inst)),
            Place::Within => self.active_lanes,
        };
        if let Some(group) = self.groups.iter().find(|group| group.field_of(access.inst).is_some()) {
            return if access.is_store { self.group_store(group, access) } else { self.group_load(group, access) };
        }
        let shape = self.shape_of(access.ty);
        let is_whole = self.lanes > 1 && access.is_dense;
        let masked = if access.is_store { Work::MaskedStore(shape) } else { Work::MaskedLoad(shape) };
        let span = self.span(access).filter(|span| span.stride.abs() == access.bytes);
        let node =
            match span.filter(|_| is_whole && (mask.is_none() || self.unit.is_some_and(|unit| unit.has(&masked)))) {
                Some(span) => return Some(self.contiguous(access, span, mask)),
                None if is_whole && self.prefers_addresses(access, shape, mask.is_some()) => self.by_addresses(access),
                None => self.scalar_access(access, Form::Lanes),
            };
        self.nodes[node].mask = mask;
        Some(node)
    }

    pub fn span(&self, access: &Access) -> Option<Span> {
        Some(Span { walk: access.walk?, stride: access.stride?, align: access.align, is_shared: false })
    }

    pub fn stored_value(&mut self, store: Inst) -> NodeId {
        self.node_of(self.subject.scev.body[store].operand(0))
    }

    pub fn shuffle(&mut self, operands: &[NodeId], mask: impl Iterator<Item = u32>) -> NodeId {
        let mask: Box<[i32]> = mask.map(|lane| lane as i32).collect();
        let lanes = mask.len() as u32;
        let node = self.add(Kind::Shuffle(mask), Form::Vector, self.nodes[operands[0]].ty, operands);
        self.nodes[node].lanes = lanes;
        node
    }

    /// Between the order of the iterations and that of the addresses.
    fn turned(&mut self, node: NodeId, span: Span) -> NodeId {
        let is_unchanged = span.stride > 0 || self.nodes[node].form == Form::Hoisted;
        if is_unchanged { node } else { self.shuffle(&[node], (0..self.lanes).rev()) }
    }

    fn contiguous(&mut self, access: &Access, span: Span, mask: Option<NodeId>) -> NodeId {
        let mask = mask.map(|mask| self.turned(mask, span));
        let node = if access.is_store {
            let value = self.stored_value(access.inst);
            let value = self.turned(value, span);
            self.add(Kind::Store(span), Form::Vector, access.ty, &[value])
        } else {
            self.add(Kind::Load(span), Form::Vector, access.ty, &[])
        };
        self.nodes[node].mask = mask;
        if access.is_store { node } else { self.turned(node, span) }
    }

    fn prefers_addresses(&self, access: &Access, shape: Shape, is_masked: bool) -> bool {
        let Some(unit) = self.unit else { return false };
        let lane = shape.element.times(1);
        let (whole, each) = match access.is_store {
            true => (Work::Scatter(shape), [Work::Extract(shape, 1), Work::Store(lane)]),
            false => (Work::Gather(shape), [Work::Insert(shape, 1), Work::Load(lane)]),
        };
        let address = Cost::from(access.walk.is_none());
        let by_lanes = || shape.lanes * (each.iter().map(|work| unit.cost(work)).sum::<Cost>() + address);
        unit.has(&whole) && (is_masked || unit.cost(&whole) < by_lanes())
    }

    fn by_addresses(&mut self, access: &Access) -> NodeId {
        let addresses = match access.walk {
            Some(walk) => {
                let start = self.address(access, Form::Hoisted);
                self.pointers(start, walk.step)
            }
            None => self.address(access, Form::Vector),
        };
        if access.is_store {
            let value = self.stored_value(access.inst);
            return self.add(Kind::Scatter(access.align), Form::Vector, access.ty, &[value, addresses]);
        }
        self.add(Kind::Gather(access.align), Form::Vector, access.ty, &[addresses])
    }

    fn address(&mut self, access: &Access, form: Form) -> NodeId {
        let body = self.subject.scev.body;
        let pointer = body[access.inst].pointer().expect("an access");
        if let Some(walk) = access.walk {
            return self.add(Kind::Address(walk), form, body.type_of(pointer), &[]);
        }
        let node = self.node_of(pointer);
        if form == Form::Lanes { self.in_lanes(node, 4) } else { node }
    }

    /// Computes an address from the lanes of its indices, which is cheaper than taking apart a vector of pointers.
    fn in_lanes(&mut self, id: NodeId, depth: u32) -> NodeId {
        let node = self.nodes[id].clone();
        let is_addressing = matches!(node.op(), Some(Op::GetElementPtr | Op::SExt | Op::ZExt));
        if node.form != Form::Vector || !is_addressing || depth == 0 {
            return id;
        }
        let operands = node.operands.iter().map(|&operand| self.in_lanes(operand, depth - 1)).collect();
        self.nodes.push(Node { form: Form::Lanes, operands, ..node })
    }

    fn scalar_access(&mut self, access: &Access, form: Form) -> NodeId {
        let data = &self.subject.scev.body[access.inst];
        let value = access.is_store.then(|| self.stored_value(access.inst));
        let operands: Vec<NodeId> = value.into_iter().chain([self.address(access, form)]).collect();
        self.add(
            Kind::Compute { op: data.op, flags: Flags::empty(), extra: data.extra.clone() },
            form,
            access.ty,
            &operands,
        )
    }
}
