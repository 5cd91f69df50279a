//! Calls of C library functions that a few instructions can stand for.

use passlens_ir::{self as ir, Access, Align, Flags, IntPredicate, MemoryEffects};
use passlens_opt::analysis::library::library_function;

use super::BlockBuilder;
use crate::dag::{Builder, Memory, Node, Op, Val, Values, Vt};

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

    /// A short comparison of which only equality matters, or one of a single word.
    fn compare_memory(&mut self, call: ir::Inst, is_equality: bool) -> Option<Val> {
        let body = self.body;
        let ctx = &self.body.ctx;
        let &[first, second, size] = body[call].args() else { return None };
        let has_types =
            ctx.is_int(body[call].ty) && ctx.is_ptr(body.type_of(first)) && ctx.is_ptr(body.type_of(second));
        if !has_types || !size.is_const() {
            return None;
        }
        let is_test = |user: ir::Inst| {
            body[user].int_predicate().is_some_and(IntPredicate::is_equality) && ctx.is_zero(body[user].operand(1))
        };
        let is_equality = is_equality || body.users(call).all(is_test);
        let sides = [first, second]
            .map(|pointer| self.access(pointer, Access { align: Align::ONE, ..Access::default() }, false));
        let size = self.value(size);
        let b = &self.b;
        let pieces = b.pieces_to_compare(size, &sides.map(|(_, memory)| memory), is_equality)?;
        let mut pairs = Vec::new();
        for (offset, ty) in pieces {
            pairs.push(sides.map(|(address, memory)| {
                let (value, chain) = b.load(ty, self.chain, b.offset(address, offset), memory.piece(ty, offset));
                self.loads.push(chain);
                value
            }));
        }
        let ty = b.value_type(body[call].ty);
        if is_equality {
            return Some(b.resize_boolean(b.any_differs(&pairs), ty));
        }
        // The first byte counts most.
        let [x, y] = pairs[0].map(|word| b.unary(Op::BSwap, word));
        let [less, greater] = [IntPredicate::Ult, IntPredicate::Ugt].map(|by| b.resize_boolean(b.icmp(by, x, y), ty));
        Some(b.sub(greater, less))
    }
}

impl Builder<'_> {
    fn pieces_to_compare(&self, size: Val, sides: &[Memory], is_equality: bool) -> Option<Vec<(u64, Vt)>> {
        let cut = |allows_vectors| {
            let pieces = self.cut_into_pieces(size, sides, false, allows_vectors);
            pieces.filter(|pieces| (1..=MAX_COMPARED_PIECES).contains(&pieces.len()))
        };
        if !is_equality {
            return cut(false).filter(|pieces| matches!(pieces[..], [(_, ty)] if self.supports(Op::BSwap, ty)));
        }
        let in_vectors = cut(self.env.lowering.compares_blocks_cheaply());
        in_vectors.filter(|pieces| pieces.iter().all(|piece| piece.1 == pieces[0].1)).or_else(|| cut(false))
    }

    /// The first pair is the widest.
    fn any_differs(&self, pairs: &[[Val; 2]]) -> Val {
        let widest = pairs[0][0].ty;
        if widest.is_vector() {
            let equal = |&[x, y]: &[Val; 2]| self.icmp(IntPredicate::Eq, x, y);
            let all = pairs[1..].iter().map(equal).fold(equal(&pairs[0]), |all, next| self.and(all, next));
            let lanes = self.cast(Op::Trunc, all, all.ty.with_bits(1));
            return self.compare(IntPredicate::Ne, self.bitcast(lanes, Vt::int(all.ty.lanes())), -1);
        }
        let differences = pairs.iter().map(|&[x, y]| self.resize(Op::ZExt, self.xor(x, y), widest));
        self.compare(IntPredicate::Ne, differences.fold(self.int(widest, 0), |any, next| self.or(any, next)), 0)
    }
}
