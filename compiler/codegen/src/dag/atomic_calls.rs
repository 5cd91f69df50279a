//! Atomic accesses that are too wide or too little aligned for the hardware. They call libatomic's routines for any
//! size, which take their values in memory.

use passlens_ir::AtomicOrdering;

use super::{Builder, Memory, Op, Val, Vt};

impl Builder<'_> {
    pub(super) fn needs_atomic_call(&self, memory: &Memory) -> bool {
        memory.is_atomic()
            && (memory.ty.total_bits() > self.env.lowering.widest_atomic()
                || memory.align().bytes() < memory.ty.bytes())
    }

    /// A `Load`, `Store` or `CmpXchg` of `values`. Gives the value that was there, if it reads, and the new chain.
    pub(super) fn atomic_call(
        &self,
        op: Op,
        mut chain: Val,
        address: Val,
        values: &[Val],
        memory: Memory,
    ) -> (Option<Val>, Val) {
        let (first, plain) = self.temporary(memory.ty);
        let buffers: Vec<_> =
            [first].into_iter().chain(values.iter().skip(1).map(|_| self.temporary(memory.ty).0)).collect();
        values.iter().zip(&buffers).for_each(|(&value, &buffer)| chain = self.store(chain, value, buffer, plain));
        let (name, orderings) = match op {
            Op::Load => ("__atomic_load", 1),
            Op::Store => ("__atomic_store", 1),
            _ => ("__atomic_compare_exchange", 2),
        };
        let orderings = [memory.access.ordering, memory.access.failure_ordering].into_iter().take(orderings);
        let size = self.int(address.ty, memory.ty.bytes() as i64);
        let arguments = [size, address]
            .into_iter()
            .chain(buffers)
            .chain(orderings.map(|ordering| self.int(Vt::I32, c_number(ordering))));
        let chain = self.call_library_in_order(name, chain, &[], &arguments.collect::<Vec<_>>())[0];
        if op == Op::Store {
            return (None, chain);
        }
        let (value, chain) = self.load(memory.ty, chain, first, plain);
        (Some(value), chain)
    }
}

/// As C's `memory_order` has it.
fn c_number(ordering: AtomicOrdering) -> i64 {
    match ordering {
        AtomicOrdering::Acquire => 2,
        AtomicOrdering::Release => 3,
        AtomicOrdering::AcqRel => 4,
        AtomicOrdering::SeqCst => 5,
        _ => 0,
    }
}
