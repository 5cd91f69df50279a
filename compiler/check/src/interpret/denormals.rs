//! What `"denormal-fp-math"` makes of the subnormal operands and results of a function's arithmetic.

use passlens_ir::{ApFloat, FloatKind, Type};

use super::machine::Operands;
use super::{Machine, Result, Scalar, Val, unsupported};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Operand,
    Result,
}

impl Machine<'_> {
    /// An operand must be flushed. A result may be, and is.
    pub(super) fn flush_denormals(&mut self, ty: Type, value: &Val, flow: Flow) -> Result<Val> {
        let kind = self.ctx.scalar_float_kind(ty);
        let (Some(kind), Some(frame)) = (kind, self.frames.last()) else { return Ok(value.clone()) };
        if !self.any_lane(ty, value, ApFloat::is_denormal) {
            return Ok(value.clone());
        }
        let attrs = &self.module.function(frame.function).attrs.function;
        let for_floats = attrs.string(self.ctx, "denormal-fp-math-f32").filter(|_| kind == FloatKind::Float);
        let modes =
            String::from_utf8_lossy(for_floats.or(attrs.string(self.ctx, "denormal-fp-math")).unwrap_or_default());
        let (of_results, of_operands) = modes.split_once(',').unwrap_or((&modes, &modes));
        let keeps_sign = match if flow == Flow::Operand { of_operands } else { of_results } {
            "" | "ieee" => return Ok(value.clone()),
            "preserve-sign" => true,
            "positive-zero" => false,
            mode => {
                return unsupported(format_args!("arithmetic on a subnormal number in the denormal mode \"{mode}\""));
            }
        };
        self.made_choices |= flow == Flow::Result;
        Ok(value.map_scalars(&mut |lane| {
            let number = ApFloat::from_bits(kind, &lane.bits);
            let zero = ApFloat::zero(kind).with_sign(keeps_sign && number.is_negative());
            if number.is_denormal() { Scalar { bits: zero.to_bits(), ..lane.clone() } } else { lane.clone() }
        }))
    }

    pub(super) fn flush_operands(&mut self, types: &[Type], args: &[Val]) -> Result<Operands> {
        args.iter().zip(types).map(|(arg, &ty)| self.flush_denormals(ty, arg, Flow::Operand)).collect()
    }
}
