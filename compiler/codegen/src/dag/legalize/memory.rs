//! Loads and stores of illegal types, odd sizes and alignments that the target cannot access at once.
//!
//! An integer that is not a whole number of bytes is stored with zeros above it, and loads rely on that.

use smallvec::smallvec;

use crate::dag::TypeAction::*;
use crate::dag::{Builder, Data, Memory, Node, Op, Val, Values, Vt};

/// A load or a store that is being taken apart. Its pieces gather their chains here.
struct Access<'a, 'b> {
    b: &'a Builder<'b>,
    node: &'a Node,
    chains: Vec<Val>,
}

impl<'a, 'b> Access<'a, 'b> {
    fn new(b: &'a Builder<'b>, node: &'a Node) -> Self {
        Self { b, node, chains: Vec::new() }
    }

    /// Reads the `stored` at `offset` as a `ty`.
    fn load(&mut self, ty: Vt, stored: Vt, offset: u64, extension: Op) -> Val {
        let b = self.b;
        let node = self.node;
        let memory = node.memory().piece(stored, offset).extending(extension);
        let (value, chain) = b.load(ty, node.operands[0], b.offset(node.address(), offset), memory);
        self.chains.push(chain);
        value
    }

    fn load_plain(&mut self, ty: Vt, offset: u64) -> Val {
        self.load(ty, ty, offset, Op::AnyExt)
    }

    fn store(&mut self, value: Val, stored: Vt, offset: u64) {
        let b = self.b;
        let node = self.node;
        self.chains.push(b.store(
            node.operands[0],
            value,
            b.offset(node.address(), offset),
            node.memory().piece(stored, offset),
        ));
    }

    fn finish(self, loaded: Option<Val>) -> Values {
        loaded.into_iter().chain([self.b.token_factor(&self.chains)]).collect()
    }
}

fn value_type(node: &Node) -> Vt {
    if node.op == Op::Load { node.ty() } else { node.operands[1].ty }
}

impl Builder<'_> {
    pub(super) fn is_whole_access(&self, node: &Node) -> bool {
        let memory = node.memory();
        let is_odd = memory.ty.is_scalar_int() && !(memory.ty.bits() >= 8 && memory.ty.bits().is_power_of_two());
        !is_odd && self.env.lowering.allows_access(value_type(node), memory)
    }

    pub(super) fn legalize_access_types(&self, node: &Node) -> Option<Values> {
        let ty = value_type(node);
        let memory = *node.memory();
        if !self.is_legal_type(node.address().ty) || memory.is_atomic() && self.register_parts(ty).1 > 1 {
            return None;
        }
        let mut access = Access::new(self, node);
        let stored = (node.op == Op::Store).then(|| node.operands[1]);
        let loaded = match self.type_action(ty) {
            Promote(wide) if !ty.is_vector() || self.has_extending_access(wide, &memory) => {
                self.access_part(&mut access, stored, wide, memory.ty).map(|part| self.assemble(ty, &[part]))
            }
            Soften(bits) => self.access_part(&mut access, stored, bits, bits).map(|part| self.assemble(ty, &[part])),
            Expand(half) => self.access_halves(&mut access, stored, half),
            _ => self.access_vector(&mut access, stored, ty),
        };
        Some(access.finish(loaded))
    }

    fn has_extending_access(&self, wide: Vt, memory: &Memory) -> bool {
        memory.ty.bits().is_multiple_of(8)
            && memory.ty.bits().is_power_of_two()
            && self.env.lowering.allows_access(wide, memory)
    }

    /// The same access on the only part of its value.
    fn access_part(&self, access: &mut Access, stored: Option<Val>, part: Vt, in_memory: Vt) -> Option<Val> {
        let Some(value) = stored else { return Some(access.load(part, in_memory, 0, access.node.memory().extension)) };
        access.store(self.parts(value)[0], in_memory, 0);
        None
    }

    fn access_halves(&self, access: &mut Access, stored: Option<Val>, half: Vt) -> Option<Val> {
        let memory = *access.node.memory();
        let low_type = Vt::int(memory.ty.bits().min(half.bits()));
        let high_type = memory.ty.bits().checked_sub(half.bits()).filter(|&bits| bits > 0).map(Vt::int);
        if let Some(value) = stored {
            let (low, high) = self.halves(value);
            access.store(low, low_type, 0);
            high_type.into_iter().for_each(|ty| access.store(high, ty, half.bytes()));
            return None;
        }
        let ty = access.node.ty();
        let low = access.load(half, low_type, 0, memory.extension);
        Some(match high_type {
            Some(high) => self.assemble(ty, &[low, access.load(half, high, half.bytes(), memory.extension)]),
            None => self.cast(memory.extension, low, ty),
        })
    }

    fn access_vector(&self, access: &mut Access, stored: Option<Val>, ty: Vt) -> Option<Val> {
        let memory = *access.node.memory();
        let lanes = ty.lanes();
        let whole = Vt::int(ty.total_bits());
        let is_padded = matches!(self.type_action(ty), Widen(_)) && lanes.is_power_of_two();
        let stored = stored.map(|value| self.cast(Op::Trunc, value, memory.ty));
        let mut piece = |piece: Vt, offset: u64, value: Option<Val>| {
            let Some(value) = value else { return Some(access.load_plain(piece, offset)) };
            access.store(value, piece, offset);
            None
        };
        let lane_bytes = ty.scalar().bytes();
        match self.type_action(ty) {
            _ if memory.ty != ty => piece(memory.ty, 0, stored).map(|value| self.cast(memory.extension, value, ty)),
            _ if !ty.bits().is_multiple_of(8) || is_padded => {
                piece(whole, 0, stored.map(|value| self.bitcast(value, whole))).map(|bits| self.bitcast(bits, ty))
            }
            Split(_) | Widen(_) => {
                let first = lanes.next_power_of_two() / 2;
                let [low, high] = [(0, first), (first, lanes - first)].map(|(start, count)| {
                    piece(
                        ty.vector(count),
                        u64::from(start) * lane_bytes,
                        stored.map(|value| self.subvector(value, start, count)),
                    )
                });
                let joined = self.concat(low?, self.subvector(high?, 0, first));
                Some(self.subvector(joined, 0, lanes))
            }
            _ => {
                let lane = |index: u32| {
                    piece(ty.scalar(), u64::from(index) * lane_bytes, stored.map(|value| self.lane(value, index)))
                };
                let loaded: Vec<_> = (0..lanes).filter_map(lane).collect();
                stored.is_none().then(|| self.build_vector(ty, &loaded))
            }
        }
    }

    /// An access of a legal type that no one instruction does.
    pub(super) fn split_access(&self, node: &Node) -> Option<Values> {
        let ty = value_type(node);
        let memory = *node.memory();
        let mut access = Access::new(self, node);
        let bits = memory.ty.bits();
        let stored = (node.op == Op::Store).then(|| node.operands[1]);
        let bytes = Vt::int(bits.next_multiple_of(8));
        let loaded = match stored {
            _ if memory.is_atomic() => return None,
            _ if ty.is_vector() => self.access_vector(&mut access, stored, ty),
            Some(value) if ty.is_float() => {
                access.store(self.to_bits(value), ty.as_int(), 0);
                None
            }
            None if ty.is_float() => Some(self.bitcast(access.load_plain(ty.as_int(), 0), ty)),
            Some(value) if bytes != memory.ty => {
                let wide = self.cast(Op::AnyExt, value, if ty.bits() < 8 { bytes } else { ty });
                access.store(self.extend_in_place(Op::ZExt, wide, bits), bytes, 0);
                None
            }
            None if bytes != memory.ty => {
                let wide =
                    access.load(if ty.bits() < 8 { self.register_parts(bytes).0 } else { ty }, bytes, 0, Op::ZExt);
                let known = self.value_with(Op::AssertZext, wide.ty, &[wide], Data::Bits(bits));
                Some(self.cast(Op::Trunc, self.extend_in_place(memory.extension, known, bits), ty))
            }
            None if memory.extension == Op::SExt && ty != memory.ty => {
                Some(self.extend_in_place(Op::SExt, access.load(ty, memory.ty, 0, Op::ZExt), bits))
            }
            // A narrow access that only a narrow register can make.
            _ if ty != memory.ty && bits.is_power_of_two() && self.has_narrow_access(&memory) => {
                let narrow = self.register_parts(memory.ty).0;
                stored.into_iter().for_each(|value| access.store(self.cast(Op::Trunc, value, narrow), memory.ty, 0));
                stored
                    .is_none()
                    .then(|| self.cast(memory.extension, access.load(narrow, memory.ty, 0, memory.extension), ty))
            }
            _ if bits == 8 => return None,
            _ => {
                let low = Vt::int(bits.next_power_of_two() / 2);
                let high = Vt::int(bits - low.bits());
                if let Some(value) = stored {
                    access.store(value, low, 0);
                    access.store(self.shift(Op::LShr, value, low.bits()), high, low.bytes());
                    return Some(access.finish(None));
                }
                let extension = if memory.extension == Op::SExt { Op::SExt } else { Op::ZExt };
                let bottom = access.load(ty, low, 0, Op::ZExt);
                let top = access.load(ty, high, low.bytes(), extension);
                Some(self.join(bottom, self.shift(Op::Shl, top, low.bits())))
            }
        };
        Some(access.finish(loaded))
    }

    fn has_narrow_access(&self, memory: &Memory) -> bool {
        self.env.lowering.allows_access(self.register_parts(memory.ty).0, memory)
    }

    /// An atomic operation on a value that is narrower than its register, or on a float that is held as bits.
    pub(super) fn legalize_atomic_types(&self, node: &Node) -> Option<Values> {
        let (Promote(part) | Soften(part)) = self.type_action(node.ty()) else { return None };
        let is_signed = matches!(node.memory().access.rmw, Some(passlens_ir::RmwOp::Min | passlens_ir::RmwOp::Max));
        let extend = |&value: &Val| self.cast(if is_signed { Op::SExt } else { Op::ZExt }, self.to_bits(value), part);
        let operands: Values =
            node.operands[..2].iter().copied().chain(node.operands[2..].iter().map(extend)).collect();
        let results = self.make(node.like(&[part, Vt::CHAIN], &operands));
        Some(smallvec![self.assemble(node.ty(), &results[..1]), results[1]])
    }
}
