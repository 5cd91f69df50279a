//! Scalar floats: what VFP does, and the way between its registers and the core's.

use passlens_codegen::dag::{Action, Builder, Node, Op, Val, Vt};
use passlens_ir::FloatPredicate;

use super::{keep, library, machine_inputs, machine_pair};
use crate::Arm;
use crate::catalogue::{DOUBLE, HALF, VFP2, VFP4, VFP5};
use crate::instructions::Vfp;

/// In the order of `vrint`'s modes.
const ROUNDINGS: [Op; 7] = [Op::Floor, Op::Ceil, Op::FTrunc, Op::Rint, Op::NearbyInt, Op::Round, Op::RoundEven];

impl Arm {
    fn computes_with(&self, ty: Vt) -> bool {
        if ty == Vt::F64 { self.features.double } else { self.features.has(VFP2) }
    }

    pub(super) fn float_action(&self, op: Op, ty: Vt, input: Vt) -> Action {
        use Op::*;
        match op {
            FCmp | Select => Action::Custom,
            _ if !self.computes_with(ty) || !self.computes_with(input) => Action::Expand,
            FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | FpExt | FpTrunc => Action::Legal,
            Fma if self.features.has(VFP4) => Action::Legal,
            FpToSi | FpToUi | SiToFp | UiToFp => Action::Legal,
            MinNum | MaxNum if self.features.has(VFP5) => Action::Legal,
            _ if self.features.has(VFP5) && ROUNDINGS.contains(&op) => Action::Custom,
            _ => Action::Expand,
        }
    }

    pub(super) fn lower_float(&self, b: &Builder, node: &Node) -> Option<Val> {
        use FloatPredicate::*;
        let ty = node.ty();
        Some(match (node.op, node.operands.as_slice()) {
            (Op::Select, &[condition, x, y]) if !self.computes_with(ty) => {
                b.bitcast(b.select(condition, b.to_bits(x), b.to_bits(y)), ty)
            }
            (Op::FCmp, &[x, y]) => match node.float_predicate() {
                predicate if !self.computes_with(x.ty) => library::compare(b, predicate, x, y),
                One => b.or(b.fcmp(Olt, x, y), b.fcmp(Ogt, x, y)),
                Ueq => b.or(b.fcmp(Oeq, x, y), b.fcmp(Uno, x, y)),
                _ => keep(b, node),
            },
            (op, &[x]) => {
                let mode = ROUNDINGS.iter().position(|&rounding| rounding == op)?;
                b.machine(Vfp::VrintS.sized(ty.bits()), ty, &[x, b.immediate(mode as i64)])
            }
            _ => keep(b, node),
        })
    }

    pub(super) fn lower_illegal_float(&self, b: &Builder, node: &Node) -> Option<Val> {
        let x = *node.operands.first()?;
        let features = self.features;
        Some(match (node.op, node.ty(), x.ty) {
            (Op::FCmp, _, Vt::F32 | Vt::F64) if !features.vfp => {
                library::compare(b, node.float_predicate(), x, node.operands[1])
            }
            _ if !features.vfp => return None,
            (Op::BitCast, Vt::F64, Vt::I64) => {
                let halves = b.parts(x);
                let is_split = halves[0].node == halves[1].node && (halves[0].index, halves[1].index) == (0, 1);
                match machine_inputs(b, halves[0], Vfp::VmovToPair) {
                    Some(whole) if is_split => whole[0],
                    _ => b.machine(Vfp::VmovFromPair, Vt::F64, &halves),
                }
            }
            (Op::BitCast, Vt::I64, Vt::F64) => {
                let halves = machine_inputs(b, x, Vfp::VmovFromPair);
                b.assemble(Vt::I64, &halves.unwrap_or_else(|| machine_pair(b, Vfp::VmovToPair, &[x])))
            }
            _ if !features.has(HALF) => return None,
            (Op::FpExt, Vt::F32, Vt::F16) => {
                b.machine(Vfp::FromHalf, Vt::F32, &[b.bitcast(b.cast(Op::AnyExt, b.to_bits(x), Vt::I32), Vt::F32)])
            }
            (Op::FpTrunc, Vt::F16, from) if from == Vt::F32 || from == Vt::F64 && features.has(DOUBLE | VFP5) => {
                let half = b.machine(Vfp::ToHalfS.sized(from.bits()), Vt::F32, &[x]);
                b.bitcast(b.cast(Op::Trunc, b.to_bits(half), Vt::I16), Vt::F16)
            }
            _ => return None,
        })
    }
}
