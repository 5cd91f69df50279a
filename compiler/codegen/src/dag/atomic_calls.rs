//! Atomic accesses that are too wide or too little aligned for the hardware. They call libatomic: a routine for
//! their size if there is one, and otherwise one for any size, which takes its values in memory.

use passlens_ir::{Align, AtomicOrdering, Module, RmwOp};

use super::{Builder, Memory, Op, Val, Vt};

/// Whether libatomic has routines of their own for accesses like this.
pub(super) fn has_sized_routines(module: &Module, bytes: u64, align: Align) -> bool {
    bytes.is_power_of_two() && bytes <= u64::from(module.layout.pointer_bits(0) / 4) && align.bytes() >= bytes
}

/// What the sized routine for an update is called.
pub(super) fn update_routine(op: RmwOp) -> Option<String> {
    use RmwOp::*;
    let fetches = matches!(op, Add | Sub | And | Or | Xor | Nand).then(|| format!("fetch_{}", op.name()));
    fetches.or_else(|| (op == Xchg).then(|| "exchange".into()))
}

impl Builder<'_> {
    pub(super) fn needs_atomic_call(&self, memory: &Memory) -> bool {
        memory.is_atomic()
            && (memory.ty.total_bits() > self.env.lowering.widest_atomic()
                || memory.align().bytes() < memory.ty.bytes())
    }

    /// A `Load`, `Store`, `CmpXchg` or `AtomicRmw` of `values`. Gives what was there, if it reads, and the new chain.
    pub(super) fn atomic_call(
        &self,
        op: Op,
        mut chain: Val,
        address: Val,
        values: &[Val],
        memory: Memory,
    ) -> (Option<Val>, Val) {
        let ty = memory.ty;
        let access = memory.access;
        let is_sized = has_sized_routines(self.env.module, ty.bytes(), access.align);
        let bits = Vt::int(ty.total_bits());
        let address = self.generic_pointer((address, memory));
        let mut arguments = vec![address];
        let mut buffers = Vec::new();
        for (position, &value) in values.iter().enumerate() {
            // What a `cmpxchg` expects is always in memory, where the routine replaces it by what it found.
            if is_sized && (op != Op::CmpXchg || position == 1) {
                arguments.push(self.bitcast(value, bits));
            } else {
                let (buffer, plain) = self.temporary(ty);
                chain = self.store(chain, value, buffer, plain);
                arguments.push(buffer);
                buffers.push((buffer, plain));
            }
        }
        if !is_sized {
            buffers.extend((op == Op::Load).then(|| self.temporary(ty)).inspect(|&(buffer, _)| arguments.push(buffer)));
            arguments.insert(0, self.int(address.ty, ty.bytes() as i64));
        }
        let orderings = [access.ordering, access.failure_ordering].into_iter().take(1 + usize::from(op == Op::CmpXchg));
        arguments.extend(orderings.map(|ordering| self.int(Vt::I32, c_number(ordering))));
        let routine = access.rmw.and_then(update_routine);
        let routine = routine.as_deref().unwrap_or(if op == Op::CmpXchg { "compare_exchange" } else { op.name() });
        let name = if is_sized { format!("__atomic_{routine}_{}", ty.bytes()) } else { format!("__atomic_{routine}") };
        let returns = op != Op::Store && buffers.is_empty();
        let results = self.call_library_in_order(&name, chain, &[bits][..usize::from(returns)], &arguments);
        match buffers.first() {
            _ if op == Op::Store => (None, results[0]),
            None => (Some(self.bitcast(results[0], ty)), results[1]),
            Some(&(buffer, plain)) => {
                let (value, chain) = self.load(ty, results[0], buffer, plain);
                (Some(value), chain)
            }
        }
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
