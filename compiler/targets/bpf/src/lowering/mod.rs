//! BPF's types, operations and calling convention.

mod memory;
mod select;

use passlens_codegen::dag::{
    Action, AsmPlace, Assignment, AtomicUpdate, Location, Lowering, Memory, Node, NodeId, Op, Part, Selector,
    Signature, Val, Vt,
};
use passlens_codegen::mir::{Address, Class, Opcode, PhysReg};
use passlens_ir::{CallConv, RmwOp};

use crate::Bpf;
use crate::registers::{ARGUMENTS, GPR, RESULT, r};

impl Lowering for Bpf {
    fn legal_types(&self) -> &[Vt] {
        &[Vt::I32, Vt::I64]
    }

    fn register_class(&self, _: Vt, _: bool) -> Class {
        &GPR
    }

    fn action(&self, op: Op, _: Vt, _: Vt) -> Action {
        use Op::*;
        match op {
            Add | Sub | Mul | UDiv | URem | Shl | LShr | AShr | And | Or | Xor | BSwap => Action::Legal,
            Trunc | ZExt | SExt | AnyExt | ICmp | Select | Freeze | AddrSpaceCast | BrCond | Load | Store => {
                Action::Legal
            }
            // Selection says why, where there is no instruction.
            SDiv | SRem | AtomicRmw | CmpXchg | Fence | Trap | DebugTrap => Action::Legal,
            SExtInReg if self.has_v4 => Action::Legal,
            _ => Action::Expand,
        }
    }

    /// The verifier rewrites some loads, and cannot when they extend the sign. Those are the volatile ones here.
    fn allows_access(&self, _: Vt, memory: &Memory) -> bool {
        let has_extension = memory.extension != Op::SExt || self.has_v4 && memory.is_simple();
        matches!(memory.ty.total_bits(), 8 | 16 | 32 | 64)
            && memory.align().bytes() >= memory.ty.bytes()
            && has_extension
    }

    fn library_routine(&self, _: &str) -> Option<(String, CallConv)> {
        None
    }

    fn has_jump_tables(&self) -> bool {
        false
    }

    /// Division takes a constant, and no instruction gives the high half of a product.
    fn divides_by_multiplying(&self) -> bool {
        false
    }

    fn has_atomic_rmw(&self, &AtomicUpdate { op, .. }: &AtomicUpdate) -> bool {
        matches!(op, RmwOp::Xchg | RmwOp::Add | RmwOp::Sub | RmwOp::And | RmwOp::Or | RmwOp::Xor)
    }

    /// There is no `memcpy` to call, so a copy as large as the whole stack is written out, even byte by byte.
    fn inline_store_limit(&self, _: bool) -> usize {
        512
    }

    fn assign_arguments(&self, _: &Signature, parts: &[Part]) -> Result<Assignment, String> {
        if parts.iter().any(|part| part.by_value.is_some()) {
            return Err("BPF cannot pass a `byval` argument, since a callee cannot see its caller's stack unless it is given a pointer".into());
        }
        if parts.len() > ARGUMENTS.len() {
            return Err(format!("the arguments take {} registers, and BPF has 5, and no stack arguments", parts.len()));
        }
        Ok(Assignment {
            locations: ARGUMENTS[..parts.len()].iter().copied().map(Location::Reg).collect(),
            ..Assignment::default()
        })
    }

    fn assign_results(&self, _: &Signature, parts: &[Part]) -> Option<Vec<PhysReg>> {
        (parts.len() <= 1).then(|| vec![RESULT; parts.len()])
    }

    fn asm_place(&self, code: &str, _: Vt) -> Option<AsmPlace> {
        match code.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some(name) => self.asm_register(name).map(AsmPlace::Fixed),
            None => (code == "r").then_some(AsmPlace::Class(&GPR)),
        }
    }

    fn asm_register(&self, name: &str) -> Option<PhysReg> {
        name.strip_prefix(['r', 'w'])?.parse().ok().map(r).filter(|&reg| GPR.contains(reg))
    }

    fn select(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        select::node(self, s, id, node)
    }

    fn select_address(&self, s: &Selector, pointer: Val, _: Opcode) -> Address {
        memory::address(s, pointer)
    }

    fn is_free_cast(&self, op: Op, _: Vt, _: Vt) -> bool {
        matches!(op, Op::Trunc | Op::AnyExt)
    }
}
