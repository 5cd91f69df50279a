//! The constrained float intrinsics, which depend on the rounding mode and raise exceptions that the program can see.
//!
//! Each becomes the ordinary operation between pins: its operands are pinned where the call stood, and so is its
//! result. Nothing can then fold it, share it, drop it, or move it past a change of the mode.

use passlens_ir::{ApFloat, ApInt, ConstData, FloatPredicate, InstData};
use smallvec::smallvec;

use super::BlockBuilder;
use crate::dag::{Action, Data, Node, Op, Val, Values, Vt};

pub(super) const PREFIX: &str = "llvm.experimental.constrained.";

impl BlockBuilder<'_, '_> {
    /// `name` is what follows the prefix.
    pub(super) fn constrained(&mut self, name: &str, inst: &InstData) -> Option<Values> {
        let ctx = &self.body.ctx;
        let operation = name.split('.').next()?;
        let text = |value: &passlens_ir::Value| match ctx.const_data(value.as_const()?) {
            ConstData::Metadata(metadata) => Some(str::from_utf8(metadata.as_text(ctx)?).ok()),
            _ => None,
        };
        let predicate = inst.args().iter().find_map(text).flatten().and_then(FloatPredicate::from_name);
        let arguments: Values =
            inst.args().iter().take_while(|value| text(value).is_none()).map(|&value| self.value(value)).collect();
        let ty = self.b.value_type(inst.ty);
        self.ordered_chain();
        // The lanes that pad a vector could raise exceptions of their own.
        let mut lanes = Vec::new();
        for index in 0..ty.lanes() {
            let lane = |&whole: &Val| if whole.ty.is_vector() { self.b.lane(whole, index) } else { whole };
            let operands: Values = arguments.iter().map(lane).collect();
            let result = match predicate {
                Some(predicate) => self.compare_in_place(predicate, &operands, operation == "fcmps")?,
                None => self.compute_in_place(operation, ty.scalar(), &operands)?,
            };
            lanes.push(self.pin(result, false));
        }
        Some(smallvec![if ty.is_vector() { self.b.build_vector(ty, &lanes) } else { lanes[0] }])
    }

    fn pin(&mut self, value: Val, signals_on_nan: bool) -> Val {
        let mut parts = Values::new();
        self.b.to_registers(value, Op::AnyExt, &mut parts);
        for part in &mut parts {
            let node = Node::new(Op::Pin, &[part.ty, Vt::CHAIN], &[self.chain, *part]);
            let results = self.b.keep(node.with_data(Data::Bits(signals_on_nan.into())));
            (*part, self.chain) = (results[0], results[1]);
        }
        self.b.from_registers(value.ty, Op::AnyExt, &parts)
    }

    fn compare_in_place(&mut self, predicate: FloatPredicate, operands: &[Val], signals: bool) -> Option<Val> {
        let &[x, y] = operands else { return None };
        let [x, y] = [x, y].map(|value| {
            let value = if value.ty.bits() < 32 { self.b.cast(Op::FpExt, value, Vt::F32) } else { value };
            self.pin(value, signals)
        });
        Some(self.b.fcmp(predicate, x, y))
    }

    fn compute_in_place(&mut self, operation: &str, ty: Vt, operands: &[Val]) -> Option<Val> {
        let operands: Values = operands.iter().map(|&operand| self.pin(operand, false)).collect();
        let b = &self.b;
        let first = *operands.first()?;
        let op = match operation {
            "fmuladd" if b.supports(Op::Fma, ty) => Op::Fma,
            "fmuladd" => {
                return Some(b.binary(Op::FAdd, b.binary(Op::FMul, first, *operands.get(1)?), *operands.get(2)?));
            }
            "trunc" => Op::FTrunc,
            "llrint" => Op::LRint,
            "llround" => Op::LRound,
            // Their expansions compare in a way that raises exceptions.
            "minimum" | "maximum"
                if !b.is_legal_type(ty) || b.env.lowering.action(Op::Minimum, ty, ty) != Action::Legal =>
            {
                return None;
            }
            same => Op::from_name(same).filter(|op| op.is_float_arithmetic() || op.is_conversion())?,
        };
        let has_registers = b.is_legal_type(ty) && b.is_legal_type(first.ty);
        let is_made_of_others = has_registers && b.env.lowering.action(op, ty, first.ty) != Action::Legal;
        let routine =
            [(Op::Round, "round"), (Op::MinNum, "fmin"), (Op::MaxNum, "fmax")].into_iter().find(|row| row.0 == op);
        Some(match routine {
            Some((_, name)) if is_made_of_others => b.call_library(&b.maths_routine(name, ty), ty, &operands),
            _ if op == Op::FpToUi && is_made_of_others && ty == b.word_type() => self.convert_to_unsigned(first, ty)?,
            _ => b.make(Node::new(op, &[ty], &operands))[0],
        })
    }

    /// The usual expansion converts twice and keeps one result, but the other would raise exceptions too.
    fn convert_to_unsigned(&mut self, x: Val, ty: Vt) -> Option<Val> {
        let top_bit = ApInt::signed_min(ty.bits());
        let top = self.b.float(x.ty, ApFloat::from_int(x.ty.float_kind()?, &top_bit, false));
        let is_large = self.b.fcmp(FloatPredicate::Oge, x, top);
        let excess = self.pin(self.b.select(is_large, top, self.b.real(x.ty, 0.0)), false);
        let b = &self.b;
        let rest = b.cast(Op::FpToSi, b.binary(Op::FSub, x, excess), ty);
        Some(b.xor(rest, b.select(is_large, b.big_int(ty, top_bit), b.int(ty, 0))))
    }
}
