//! Masked loads and stores, gathers and scatters. Without an instruction for them, every lane is accessed, and one
//! that is switched off goes to a scratch slot instead. That takes no branches.

use smallvec::smallvec;

use crate::dag::{Builder, Data, Memory, Node, Op, TypeAction, Val, Values, Vt};

impl Builder<'_> {
    /// The address, the mask, and the value that is stored or passed through.
    fn masked_operands(node: &Node) -> (Val, Val, Val) {
        let is_load = matches!(node.op, Op::MaskedLoad | Op::Gather);
        if is_load {
            (node.operands[1], node.operands[2], node.operands[3])
        } else {
            (node.operands[2], node.operands[3], node.operands[1])
        }
    }

    pub(super) fn legalize_masked_types(&self, node: &Node) -> Values {
        let (address, mask, value) = Self::masked_operands(node);
        let rebuild = |address, mask, value: Val, memory| {
            let rebuilt = match node.op {
                Op::MaskedLoad | Op::Gather => {
                    node.like(&[value.ty, Vt::CHAIN], &[node.operands[0], address, mask, value])
                }
                _ => node.like(&[Vt::CHAIN], &[node.operands[0], value, address, mask]),
            };
            self.make(rebuilt.with_data(Data::Memory(memory)))
        };
        let memory = *node.memory();
        let has = |ty| self.supports(if address.ty.is_vector() { Op::Gather } else { Op::MaskedLoad }, ty);
        match self.type_action(value.ty) {
            TypeAction::Legal if has(value.ty) && mask.ty != self.mask_type(value.ty) => {
                rebuild(address, self.resize_boolean(mask, self.mask_type(value.ty)), value, memory)
            }
            TypeAction::Promote(wide) if has(wide) && self.env.lowering.allows_access(wide, &memory) => {
                let mut results = rebuild(address, mask, self.cast(Op::AnyExt, value, wide), memory);
                if results.len() == 2 {
                    results[0] = self.cast(Op::Trunc, results[0], value.ty);
                }
                results
            }
            // The lanes that pad it are switched off.
            TypeAction::Widen(long) if !address.ty.is_vector() && memory.ty == value.ty && has(long) => {
                let lanes = value.ty.lanes();
                let picks: Vec<_> = (0..long.lanes()).map(|lane| lane.min(lanes + lane % lanes) as i32).collect();
                let mask = self.shuffle(mask, self.int(mask.ty, 0), &picks);
                let mut results = rebuild(address, mask, self.parts(value)[0], memory.piece(long, 0));
                if results.len() == 2 {
                    results[0] = self.assemble(value.ty, &results[..1]);
                }
                results
            }
            TypeAction::Split(half)
                if !address.ty.is_vector() && half.bits() % 8 == 0 && has(self.register_parts(half).0) =>
            {
                let [low, high] = [0, 1].map(|index| {
                    let part = |whole| self.subvector(whole, index * half.lanes(), half.lanes());
                    let offset = u64::from(index) * half.bytes();
                    rebuild(self.offset(address, offset), part(mask), part(value), memory.piece(half, offset))
                });
                let join = |(low, high): (Val, Val)| {
                    if low.ty.is_chain() { self.token_factor(&[low, high]) } else { self.concat(low, high) }
                };
                low.into_iter().zip(high).map(join).collect()
            }
            _ => self.expand_masked(node),
        }
    }

    pub(super) fn expand_masked(&self, node: &Node) -> Values {
        let (address, mask, value) = Self::masked_operands(node);
        let memory = *node.memory();
        if !address.ty.is_vector() && !memory.ty.bits().is_multiple_of(8) {
            return self.unsupported(node);
        }
        let lane = |index: u32| match address.ty.is_vector() {
            true => self.lane(address, index),
            false => self.offset(address, u64::from(index) * memory.ty.scalar().bytes()),
        };
        let addresses: Vec<_> = (0..value.ty.lanes()).map(lane).collect();
        let narrow = self.cast(Op::Trunc, value, memory.ty);
        if node.types.len() == 1 {
            return self.store_lanes_if(node.operands[0], &addresses, mask, narrow, memory);
        }
        let loaded = self.load_lanes_if(node.operands[0], &addresses, mask, narrow, memory);
        smallvec![self.cast(memory.extension, loaded[0], value.ty), loaded[1]]
    }

    /// For each lane, whether it is switched on.
    fn lane_conditions(&self, mask: Val) -> Vec<Val> {
        let lanes = mask.ty.lanes();
        if !self.register_parts(mask.ty).0.is_vector() || lanes > 32 || self.is_constant(mask) {
            return self.lanes(mask).into_iter().map(|lane| self.cast(Op::Trunc, lane, Vt::I1)).collect();
        }
        let bits = self.resize(
            Op::AnyExt,
            self.bitcast(self.cast(Op::Trunc, mask, mask.ty.with_bits(1)), Vt::int(lanes)),
            Vt::I32,
        );
        (0..lanes)
            .map(|lane| self.compare(passlens_ir::IntPredicate::Ne, self.with(Op::And, bits, 1 << lane), 0))
            .collect()
    }

    /// Where each lane lies when only those that are switched on take up memory.
    pub(in crate::dag) fn packed_addresses(&self, mut address: Val, mask: Val, ty: Vt) -> Vec<Val> {
        let advance = |is_on| {
            let step = self.with(Op::Mul, self.cast(Op::ZExt, is_on, address.ty), ty.scalar().bytes() as i64);
            let next = self.add(address, step);
            std::mem::replace(&mut address, next)
        };
        self.lane_conditions(mask).into_iter().map(advance).collect()
    }

    /// Each lane's address, or a scratch slot if it is switched off, and how to access a lane there.
    fn guarded(&self, addresses: &[Val], mask: Val, memory: Memory) -> (Vec<Val>, Memory) {
        let ty = memory.ty.scalar();
        let (scratch, own) = self.temporary(ty);
        if own.space != memory.space {
            self.fail(format!("this target has no masked accesses in address space {}", memory.space));
            return (addresses.to_vec(), memory.piece(ty, ty.bytes()));
        }
        let guard = |(is_on, &address): (Val, &Val)| self.select(is_on, address, scratch);
        let each = Memory { object: None, is_constant: false, ..memory.piece(ty, ty.bytes()) };
        (self.lane_conditions(mask).into_iter().zip(addresses).map(guard).collect(), each)
    }

    pub(in crate::dag) fn load_lanes_if(
        &self,
        chain: Val,
        addresses: &[Val],
        mask: Val,
        passthrough: Val,
        memory: Memory,
    ) -> Values {
        let (addresses, each) = self.guarded(addresses, mask, memory);
        let load = |(index, &address): (u32, &Val)| match self.is_constant(mask) && self.is_zero(self.lane(mask, index))
        {
            true => (self.undef(each.ty), chain),
            false => self.load(each.ty, chain, address, each),
        };
        let (lanes, chains): (Vec<_>, Vec<_>) = (0..).zip(&addresses).map(load).unzip();
        smallvec![self.select(mask, self.build_vector(passthrough.ty, &lanes), passthrough), self.token_factor(&chains)]
    }

    /// Lanes are stored in order, since a scatter's addresses may repeat.
    pub(in crate::dag) fn store_lanes_if(
        &self,
        chain: Val,
        addresses: &[Val],
        mask: Val,
        value: Val,
        memory: Memory,
    ) -> Values {
        let (addresses, each) = self.guarded(addresses, mask, memory);
        let may_be_on = |&(index, _): &(u32, Val)| !(self.is_constant(mask) && self.is_zero(self.lane(mask, index)));
        let lanes = (0..).zip(addresses).filter(may_be_on);
        smallvec![lanes.fold(chain, |chain, (index, address)| self.store(
            chain,
            self.lane(value, index),
            address,
            each
        ))]
    }
}
