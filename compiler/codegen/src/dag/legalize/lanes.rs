//! Vectors of illegal types: operations on each lane, building, inserting, extracting and reducing.

use passlens_ir::{ApInt, IntPredicate};
use smallvec::smallvec;

use crate::dag::TypeAction::*;
use crate::dag::{Builder, Dag, Data, Memory, Node, Op, Val, Values, Vt};

/// Operations on each lane.
impl Builder<'_> {
    pub(super) fn legalize_lanewise(&self, node: &Node) -> Option<Values> {
        let ty = if node.op == Op::Select { node.ty() } else { node.input_type() };
        let is_mixed = matches!(node.op, Op::PowI | Op::LdExp | Op::LRound | Op::LRint | Op::AddrSpaceCast);
        // Padding lanes must not trap, and are not worth a library call each.
        let minds_padding = node.op.is_division()
            || node.op.is_float_arithmetic()
                && node.op > Op::Maximum
                && !self.supports(node.op, self.register_parts(ty).0);
        Some(match self.type_action(ty) {
            _ if is_mixed => self.unroll(node),
            Soften(_) if matches!(node.op, Op::FNeg | Op::FAbs | Op::CopySign) => self.expand_float(node)?,
            Soften(_) if node.op == Op::Select => self.expand_arithmetic(node)?,
            Scalarize(_) | Soften(_) => self.unroll(node),
            Widen(_) | Promote(_) if minds_padding && !ty.lanes().is_power_of_two() => self.unroll(node),
            Widen(_) if minds_padding => self.unroll(node),
            Widen(long) => self.in_longer_vectors(node, long.lanes()),
            Split(_) => self.in_halves(node),
            Promote(wide) => self.promote(node, wide)?,
            _ if node.op.reports_overflow() && node.types[1] != self.mask_type(ty) => {
                self.make(node.like(&[ty, self.mask_type(ty)], &node.operands))
            }
            _ => self.unroll(node),
        })
    }

    /// Does `node` on each lane by itself.
    pub fn unroll(&self, node: &Node) -> Values {
        let is_boolean =
            |index: usize| matches!(node.op, Op::ICmp | Op::FCmp) || node.op.reports_overflow() && index == 1;
        let types: Vec<_> = node
            .types
            .iter()
            .enumerate()
            .map(|(index, ty)| if is_boolean(index) { Vt::I1 } else { ty.scalar() })
            .collect();
        let lane = |index| {
            let mut operands: Values = node.operands.iter().map(|&operand| self.lane(operand, index)).collect();
            if node.op == Op::Select {
                operands[0] = self.cast(Op::Trunc, operands[0], Vt::I1);
            }
            self.make(node.like(&types, &operands))
        };
        let count =
            if node.op.is_conversion() { node.ty().lanes().min(node.input_type().lanes()) } else { node.ty().lanes() };
        let lanes: Vec<_> = (0..count).map(lane).collect();
        let gather = |(result, &ty): (usize, &Vt)| {
            let lane =
                |index: u32| lanes.get(index as usize).map(|lane| self.cast(Op::SExt, lane[result], ty.scalar()));
            self.vector_of(ty, |index| lane(index).unwrap_or_else(|| self.undef(ty.scalar())))
        };
        node.types.iter().enumerate().map(gather).collect()
    }

    /// `node` on `lanes` lanes of its operands from `start` on.
    fn on_lanes(&self, node: &Node, start: u32, lanes: u32) -> Values {
        let operands: Values = node.operands.iter().map(|&operand| self.subvector(operand, start, lanes)).collect();
        self.make(node.like(&node.types.iter().map(|ty| ty.vector(lanes)).collect::<Vec<_>>(), &operands))
    }

    pub(super) fn in_longer_vectors(&self, node: &Node, lanes: u32) -> Values {
        self.on_lanes(node, 0, lanes).into_iter().map(|long| self.subvector(long, 0, node.ty().lanes())).collect()
    }

    /// Does `node` on the low and the high half of its vectors.
    pub fn in_halves(&self, node: &Node) -> Values {
        let half = node.ty().lanes() / 2;
        self.on_lanes(node, 0, half)
            .into_iter()
            .zip(self.on_lanes(node, half, half))
            .map(|(low, high)| self.concat(low, high))
            .collect()
    }
}

/// Building, inserting and extracting.
impl Builder<'_> {
    /// A vector of these lanes, or the only one if `ty` is a scalar.
    pub fn from_lanes(&self, ty: Vt, lanes: &[Val]) -> Val {
        if ty.is_vector() { self.build_vector(ty, lanes) } else { lanes[0] }
    }

    /// 0, 1, 2 and so on.
    pub fn lane_numbers(&self, ty: Vt) -> Val {
        self.vector_of(ty, |index| self.int(ty.scalar(), index.into()))
    }

    /// The parts of an illegal vector with these lanes.
    pub(super) fn parts_from_lanes(&self, ty: Vt, lanes: &[Val]) -> Values {
        let exact = |&lane: &Val| self.resize(Op::AnyExt, lane, ty.scalar());
        match self.type_action(ty) {
            Split(half) => lanes.chunks(lanes.len() / 2).map(|lanes| self.build_vector(half, lanes)).collect(),
            Widen(long) => smallvec![self.vector_of(long, |index| {
                lanes.get(index as usize).copied().unwrap_or_else(|| self.undef(lanes[0].ty))
            })],
            Promote(wide) => {
                let extend =
                    |lane| self.cast(if self.is_constant(lane) { Op::SExt } else { Op::AnyExt }, lane, wide.scalar());
                smallvec![self.vector_of(wide, |index| extend(exact(&lanes[index as usize])))]
            }
            Soften(bits) => smallvec![self.vector_of(bits, |index| self.to_bits(lanes[index as usize]))],
            _ => lanes.iter().map(exact).collect(),
        }
    }

    pub(super) fn legalize_build_vector(&self, ty: Vt, lanes: &[Val]) -> Option<Val> {
        if !self.is_legal_type(ty) {
            return Some(self.assemble(ty, &self.parts_from_lanes(ty, lanes)));
        }
        let parts: Vec<_> = lanes.iter().flat_map(|&lane| self.parts(lane)).collect();
        Some(match self.type_action(lanes[0].ty) {
            Promote(_) => self.build_vector(ty, &parts),
            Expand(part) | Soften(part) => self.bitcast(self.build_vector(part.filling(ty.total_bits()), &parts), ty),
            _ => return None,
        })
    }

    fn constant_index(&self, index: Val) -> Option<u32> {
        self.constant(index)?.below(u32::MAX)
    }

    pub(super) fn legalize_extract(&self, ty: Vt, vector: Val, index: Val) -> Option<Val> {
        let extract = |vector: Val, index| self.value(Op::ExtractElement, vector.ty.scalar(), &[vector, index]);
        let lane = match (self.type_action(vector.ty), self.constant_index(index)) {
            (Widen(_) | Promote(_), _) => extract(self.parts(vector)[0], index),
            (Soften(_), _) => self.bitcast(extract(self.parts(vector)[0], index), ty),
            (Split(half), Some(at)) => self.lane(self.parts(vector)[(at / half.lanes()) as usize], at % half.lanes()),
            (Scalarize(_), _) if vector.ty.lanes() == 1 => self.parts(vector)[0],
            (Scalarize(_), Some(at)) if self.op(vector) == Op::Parts => self.operand(vector, at as usize),
            (Legal, _) => match self.type_action(ty) {
                Promote(wide) => self.value(Op::ExtractElement, wide, &[vector, index]),
                Soften(_) => self.bitcast(extract(self.to_bits(vector), index), ty),
                Expand(half) => {
                    let halves = self.bitcast(vector, half.filling(vector.ty.total_bits()));
                    let low = self.shift(Op::Shl, index, 1);
                    self.assemble(ty, &[extract(halves, low), extract(halves, self.offset(low, 1))])
                }
                _ => return None,
            },
            _ => self.extract_through_memory(ty, vector, index),
        };
        Some(self.resize(Op::AnyExt, lane, ty))
    }

    pub(super) fn legalize_insert(&self, vector: Val, lane: Val, index: Val) -> Option<Val> {
        let insert = |vector: Val, lane, index| self.value(Op::InsertElement, vector.ty, &[vector, lane, index]);
        let ty = vector.ty;
        let mut parts = self.parts(vector);
        match (self.type_action(ty), self.constant_index(index)) {
            (Soften(_), _) => parts[0] = insert(parts[0], self.to_bits(lane), index),
            (Widen(_), _) => parts[0] = insert(parts[0], lane, index),
            (Promote(wide), _) => parts[0] = insert(parts[0], self.resize(Op::AnyExt, lane, wide.scalar()), index),
            (Split(half), Some(at)) => {
                let part = &mut parts[(at / half.lanes()) as usize];
                *part = self.insert_lane(*part, lane, at % half.lanes());
            }
            (Scalarize(scalar), at) if at.is_some() || ty.lanes() == 1 => {
                parts[at.unwrap_or(0) as usize] = self.resize(Op::AnyExt, lane, scalar)
            }
            (Legal, _) => {
                let pieces = self.parts(lane);
                return Some(match self.type_action(lane.ty) {
                    Promote(_) => insert(vector, pieces[0], index),
                    Soften(_) => self.bitcast(insert(self.to_bits(vector), pieces[0], index), ty),
                    Expand(half) => {
                        let halves = self.bitcast(vector, half.filling(ty.total_bits()));
                        let low = self.shift(Op::Shl, index, 1);
                        self.bitcast(insert(insert(halves, pieces[0], low), pieces[1], self.offset(low, 1)), ty)
                    }
                    _ => return None,
                });
            }
            _ => return Some(self.insert_through_memory(vector, lane, index)),
        }
        Some(self.assemble(ty, &parts))
    }

    /// The type in which the lanes of a `ty` have addresses of their own.
    fn addressable(ty: Vt) -> Vt {
        if ty.is_int() { ty.with_bits(ty.bits().next_power_of_two().max(8)) } else { ty }
    }

    /// Stores `vector` in a temporary. Gives the store, the temporary, and where lane `index` lies in it.
    fn spill_vector(&self, vector: Val, index: Val) -> (Val, (Val, Memory), (Val, Memory)) {
        let ty = Self::addressable(vector.ty);
        let (slot, memory) = self.temporary(ty);
        let last = i64::from(ty.lanes()) - 1;
        let inside = self.with(if ty.lanes().is_power_of_two() { Op::And } else { Op::UMin }, index, last);
        let inside = self.resize(Op::ZExt, inside, slot.ty);
        let size = ty.scalar().bytes();
        let offset = if size.is_power_of_two() {
            self.shift(Op::Shl, inside, size.ilog2())
        } else {
            self.with(Op::Mul, inside, size as i64)
        };
        let stored = self.store(Dag::ENTRY, self.cast(Op::AnyExt, vector, ty), slot, memory);
        (stored, (slot, memory), (self.add(slot, offset), memory.piece(ty.scalar(), size)))
    }

    pub(super) fn extract_through_memory(&self, ty: Vt, vector: Val, index: Val) -> Val {
        let (stored, _, (address, memory)) = self.spill_vector(vector, index);
        self.resize(Op::AnyExt, self.reload(memory.ty, &[stored], address, memory), ty)
    }

    pub(super) fn insert_through_memory(&self, vector: Val, lane: Val, index: Val) -> Val {
        let (stored, (slot, whole), (address, memory)) = self.spill_vector(vector, index);
        let updated = self.store(stored, self.resize(Op::AnyExt, lane, memory.ty), address, memory);
        self.cast(Op::Trunc, self.reload(whole.ty, &[updated], slot, whole), vector.ty)
    }

    pub(super) fn build_through_memory(&self, ty: Vt, lanes: &[Val]) -> Val {
        let (slot, memory) = self.temporary(Self::addressable(ty));
        let scalar = memory.ty.scalar();
        let store = |(at, &lane): (u64, &Val)| {
            self.store(
                Dag::ENTRY,
                self.resize(Op::AnyExt, lane, scalar),
                self.offset(slot, at),
                memory.piece(scalar, at),
            )
        };
        let defined = (0..).step_by(scalar.bytes() as usize).zip(lanes).filter(|&(_, &lane)| !self.is_undef(lane));
        self.cast(Op::Trunc, self.reload(memory.ty, &defined.map(store).collect::<Vec<_>>(), slot, memory), ty)
    }
}

/// Reductions and lane masks.
impl Builder<'_> {
    pub fn reduce(&self, op: Op, vector: Val) -> Val {
        self.value_with(Op::Reduce, vector.ty.scalar(), &[vector], Data::Op(op))
    }

    /// Adds each of the longer vector `terms` to some lane of `total`.
    pub fn partial_sum(&self, total: Val, terms: Val) -> Option<Val> {
        let (ty, lanes) = (total.ty, total.ty.lanes());
        let fits = ty.is_int() && terms.ty.vector(lanes) == ty && terms.ty.lanes().is_multiple_of(lanes);
        let starts = (0..terms.ty.lanes()).step_by(lanes as usize);
        fits.then(|| starts.fold(total, |total, start| self.add(total, self.subvector(terms, start, lanes))))
    }

    pub(super) fn legalize_reduction(&self, node: &Node) -> Val {
        let op = node.reduction();
        let vector = node.operands[0];
        let result = match (self.type_action(vector.ty), self.type_action(node.ty())) {
            (Split(_), _) => self.reduce_halves(node),
            (Scalarize(_) | Soften(_), _) => self.expand_reduction(node),
            _ if vector.ty.bits() == 1 => {
                let bits = self.bitcast(vector, Vt::int(vector.ty.lanes()));
                match op {
                    Op::Or | Op::UMax | Op::SMin => self.compare(IntPredicate::Ne, bits, 0),
                    Op::Add | Op::Xor => self.cast(Op::Trunc, self.unary(Op::CtPop, bits), Vt::I1),
                    _ => self.compare(IntPredicate::Eq, bits, -1),
                }
            }
            (Promote(wide), _) => {
                let extension = match op {
                    Op::SMin | Op::SMax => Op::SExt,
                    Op::UMin | Op::UMax => Op::ZExt,
                    _ => Op::AnyExt,
                };
                self.reduce(op, self.cast(extension, vector, wide))
            }
            (Legal, Promote(wide)) => self.make(node.like(&[wide], &[vector]))[0],
            _ => self.expand_reduction(node),
        };
        self.resize(Op::AnyExt, result, node.ty())
    }

    fn reduction_step(&self, node: &Node, a: Val, b: Val) -> Val {
        self.make(Node::new(node.reduction(), &[a.ty], &[a, b]).with_flags(node.flags))[0]
    }

    fn reduce_halves(&self, node: &Node) -> Val {
        let vector = node.operands[0];
        let half = vector.ty.lanes() / 2;
        let [low, high] = [0, half].map(|start| self.subvector(vector, start, half));
        self.make(node.like(&node.types, &[self.reduction_step(node, low, high)]))[0]
    }

    pub(super) fn expand_reduction(&self, node: &Node) -> Val {
        let op = node.reduction();
        let mut vector = node.operands[0];
        let ty = vector.ty;
        if ty.bits() > 1
            && ty.total_bits() > 128
            && self.is_legal_type(ty)
            && self.is_legal_type(ty.vector(ty.lanes() / 2))
        {
            return self.reduce_halves(node);
        }
        let mut live = vector.ty.lanes();
        let register = self.register_parts(ty).0;
        while live.is_multiple_of(2)
            && register.is_vector()
            && register.is_int() == ty.is_int()
            && (self.supports(op, register) || ty.is_int() && live > 2)
        {
            live /= 2;
            let upper: Vec<_> =
                (0..ty.lanes()).map(|lane| if lane < live { (lane + live) as i32 } else { -1 }).collect();
            vector = self.reduction_step(node, vector, self.shuffle(vector, self.undef(ty), &upper));
        }
        let total = (1..live)
            .fold(self.lane(vector, 0), |total, index| self.reduction_step(node, total, self.lane(vector, index)));
        self.resize(Op::AnyExt, total, node.ty())
    }

    pub(super) fn expand_lane_mask(&self, node: &Node) -> Val {
        let lanes = node.ty().lanes();
        let left = self.binary(Op::USubSat, node.operands[1], node.operands[0]);
        let counter = Vt::int(self.register_parts(node.ty()).0.bits().max(if lanes < 128 { 8 } else { 16 }));
        let left = self.resize(Op::ZExt, left, Vt::int(left.ty.bits().max(counter.bits())));
        let active =
            self.cast(Op::Trunc, self.with_big(Op::UMin, left, ApInt::new(left.ty.bits(), lanes.into())), counter);
        self.icmp(
            IntPredicate::Slt,
            self.lane_numbers(counter.vector(lanes)),
            self.splat(counter.vector(lanes), active),
        )
    }
}
