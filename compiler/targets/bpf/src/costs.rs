//! What the optimiser is told about BPF, which is mostly what the kernel's verifier can follow.

use passlens_ir::{Body, IdSet, Intrinsic, Op, Type, Value};
use passlens_opt::{Cost, CostModel, Permission};

use crate::Bpf;

/// How many instructions a question looks at before it takes the careful answer.
const MAX_VISITS: usize = 64;

impl CostModel for Bpf {
    fn is_legal_address(&self, _: Type, _: u32, offset: i64, scale: i64) -> bool {
        i16::try_from(offset).is_ok() && scale == 0
    }

    fn exit_test_rewrite_cost(&self) -> (Cost, &'static str) {
        (100, "BPF's verifier learns a counter's bound from `<`, and none from `!=`.")
    }

    fn may_compare_copy(&self, body: &Body, value: Value) -> Permission {
        if body.uses(value).len() > MAX_VISITS || body.users(value).any(|user| body[user].op != Op::ICmp) {
            return Err(
                "BPF's verifier learns bounds only for the register that is compared, and not for a copy with an offset.",
            );
        }
        Ok(())
    }

    fn may_infer_check(&self) -> Permission {
        Err("BPF's verifier knows the range of each register, and not how two relate, so it must see the check.")
    }

    fn may_count_bits(&self, _: Intrinsic) -> Permission {
        Err("BPF has no instruction that counts bits.")
    }

    fn may_reshape_access(&self, body: &Body, pointer: Value) -> Permission {
        if may_be_context(body, pointer) {
            return Err(
                "BPF's verifier lets a context field be accessed only whole, at a constant offset from the pointer that it gave.",
            );
        }
        Ok(())
    }

    fn may_use_lookup_table(&self) -> Permission {
        Err("BPF's verifier knows nothing of a value that was loaded from a table.")
    }

    fn may_call_library(&self) -> Permission {
        Err("A BPF program has no C library to call.")
    }
}

/// Whether it may point to a program's context or another of the kernel's objects, whose fields the verifier maps one
/// by one. The stack, globals and packets, which are reached through integers, are plain bytes.
pub fn may_be_context(body: &Body, pointer: Value) -> bool {
    let mut work = vec![pointer];
    let mut seen = IdSet::default();
    for _ in 0..MAX_VISITS {
        let inst = match work.pop() {
            None => return false,
            Some(Value::Arg(_)) => return true,
            Some(Value::Inst(inst)) if seen.insert(inst) => &body[inst],
            Some(_) => continue,
        };
        match inst.op {
            Op::Alloca | Op::IntToPtr => {}
            Op::GetElementPtr | Op::BitCast | Op::Freeze => work.push(inst.operand(0)),
            Op::Phi => work.extend(inst.operands()),
            Op::Select => work.extend(&inst.operands()[1..]),
            _ => return true,
        }
    }
    true
}
