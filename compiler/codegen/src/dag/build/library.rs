//! Calls of C library functions that a few instructions can stand for.

use passlens_ir::{self as ir, Access, Align, Flags, IntPredicate, MemoryEffects};
use passlens_opt::analysis::library::library_function;

use super::BlockBuilder;
use crate::dag::{Node, Op, Val, Values, Vt};

/// More loads than this on each side, and `memcmp` is called.
const MAX_COMPARED_PIECES: usize = 4;

impl BlockBuilder<'_, '_> {
    pub(super) fn inline_library_call(&mut self, call: ir::Inst) -> Option<Val> {
        let env = self.b.env;
        let data = &self.body[call];
        let caller = env.module.function(env.function);
        let name = std::str::from_utf8(library_function(env.module, caller, data).filter(|_| env.optimizes)?).ok()?;
        if matches!(name, "memcmp" | "bcmp") {
            return self.compare_memory(call, name == "bcmp");
        }
        let ty = Vt::float(self.body.ctx.float_kind(data.ty)?);
        let (op, arity) = match name.strip_suffix('f').filter(|_| ty == Vt::F32).or((ty == Vt::F64).then_some(name))? {
            "fabs" => (Op::FAbs, 1),
            "floor" => (Op::Floor, 1),
            "ceil" => (Op::Ceil, 1),
            "trunc" => (Op::FTrunc, 1),
            "rint" => (Op::Rint, 1),
            "copysign" => (Op::CopySign, 2),
            "fmin" => (Op::MinNum, 2),
            "fmax" => (Op::MaxNum, 2),
            // Otherwise it may have to set `errno`.
            "sqrt" if env.module.call_memory(data) == MemoryEffects::NONE => (Op::Sqrt, 1),
            _ => return None,
        };
        let has_types =
            data.args().len() == arity && data.args().iter().all(|&argument| self.body.type_of(argument) == data.ty);
        let operands: Values = (has_types && self.b.supports(op, ty))
            .then(|| data.args().iter().map(|&argument| self.value(argument)).collect())?;
        Some(self.b.make(Node::new(op, &[ty], &operands).with_flags(data.flags & Flags::FAST))[0])
    }

    /// A short comparison of which only equality matters.
    fn compare_memory(&mut self, call: ir::Inst, is_equality: bool) -> Option<Val> {
        let body = self.body;
        let ctx = &self.body.ctx;
        let &[first, second, size] = body[call].args() else { return None };
        let is_test = |user: ir::Inst| {
            body[user].int_predicate().is_some_and(IntPredicate::is_equality) && ctx.is_zero(body[user].operand(1))
        };
        let has_types =
            ctx.is_int(body[call].ty) && ctx.is_ptr(body.type_of(first)) && ctx.is_ptr(body.type_of(second));
        if !has_types || !size.is_const() || !is_equality && !body.users(call).all(is_test) {
            return None;
        }
        let sides = [first, second]
            .map(|pointer| self.access(pointer, Access { align: Align::ONE, ..Access::default() }, false));
        let size = self.value(size);
        let b = &self.b;
        let pieces = b
            .cut_into_pieces(size, &sides.map(|(_, memory)| memory), false, false)
            .filter(|pieces| pieces.len() <= MAX_COMPARED_PIECES)?;
        let widest = pieces.first()?.1;
        let mut differences = b.int(widest, 0);
        for (offset, ty) in pieces {
            let [x, y] = sides.map(|(address, memory)| {
                let (value, chain) = b.load(ty, self.chain, b.offset(address, offset), memory.piece(ty, offset));
                self.loads.push(chain);
                value
            });
            differences = b.or(differences, b.resize(Op::ZExt, b.xor(x, y), widest));
        }
        Some(b.resize_boolean(b.compare(IntPredicate::Ne, differences, 0), b.value_type(body[call].ty)))
    }
}
