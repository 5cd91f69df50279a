//! Calls of intrinsics.

use passlens_ir::{Align, Flags, InstData, Intrinsic};

use super::access::is_multiple;
use super::execute::Run;
use super::value::{Lanes, Scalar, each_lane};
use super::{Modelled, integer, unsupported};
use crate::interpret::arithmetic_of;

impl<'t> Run<'t> {
    /// `None` for one that is treated like any unknown function.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        data: &InstData,
        args: &[Lanes<'t>],
    ) -> Modelled<Option<Lanes<'t>>> {
        use Intrinsic::*;
        let lane = |lanes: &[Scalar<'t>]| {
            let bits: Vec<_> = lanes.iter().map(|lane| lane.bits).collect();
            let (result, is_poison) = integer::intrinsic(intrinsic, &bits, self.width(data.ty))?;
            Some(Scalar::computed(result, lanes).poison_if(is_poison))
        };
        Ok(match intrinsic {
            _ if (SAddOverflow..=UMulOverflow).contains(&intrinsic) => {
                let (op, signed) = arithmetic_of(intrinsic);
                let sums = each_lane(args, |it| {
                    Scalar::computed(integer::binary(op, Flags::empty(), it[0].bits, it[1].bits).0, it)
                });
                let carries =
                    each_lane(args, |it| Scalar::computed(integer::overflows(op, signed, it[0].bits, it[1].bits), it));
                Some([sums, carries].concat())
            }
            _ if intrinsic <= UDivFixSat => each_lane(args, lane).into_iter().collect(),
            _ if (ReduceAdd..=ReduceUMin).contains(&intrinsic) => {
                args[0][1..].iter().try_fold(args[0][0], |sum, &next| lane(&[sum, next])).map(|sum| vec![sum])
            }
            _ if intrinsic <= ReduceFMinimum => self.float_intrinsic(intrinsic, data, args)?,
            VectorReverse => Some(args[0].iter().rev().copied().collect()),
            Expect | ExpectWithProbability => Some(args[0].clone()),
            PtrMask => Some(each_lane(args, |it| {
                it[0].with_bits(it[0].bits & !(!it[1].bits).resize(it[0].bits.width(), false)).poison_if(it[1].poison)
            })),
            DoNothing | NoAliasScopeDecl | Prefetch => Some(Vec::new()),
            Assume => self.assume(data, args[0][0]).map(|()| Some(Vec::new()))?,
            LifetimeStart | LifetimeEnd => {
                self.mark_lifetime(args[args.len() - 1][0], intrinsic == LifetimeStart).map(|()| Some(Vec::new()))?
            }
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
                let operands = [args[0][0], args[1][0], args[2][0]];
                match intrinsic {
                    _ if !args[3][0].bits.is_false() => return unsupported("volatile and atomic accesses"),
                    MemSet | MemSetInline => self.fill_memory(operands)?,
                    _ => self.copy_memory(operands, intrinsic == MemMove)?,
                }
                Some(Vec::new())
            }
            VaStart | VaEnd | VaCopy | StackSave | StackRestore | IsConstant | ObjectSize | InvariantStart => {
                return unsupported(format_args!("llvm.{}", intrinsic.name()));
            }
            _ => None,
        })
    }

    fn assume(&mut self, data: &InstData, condition: Scalar<'t>) -> Modelled<()> {
        let holds = self.definite(condition).bits;
        self.undefined_if(!holds);
        for (tag, operands) in data.bundles().filter(|&(tag, _)| self.ctx.bytes(tag) != b"ignore").collect::<Vec<_>>() {
            let lanes = operands.iter().map(|&operand| self.value(operand)).collect::<Modelled<Vec<_>>>()?.concat();
            let lanes: Lanes = lanes.into_iter().map(|lane| self.definite(lane)).collect();
            let number = |index: usize| lanes.get(index).map(|lane| lane.bits.resize(self.world.pointer_bits, false));
            let holds = match (&*self.ctx.text(tag), number(1)) {
                ("noundef", _) => continue,
                ("nonnull", _) if !lanes.is_empty() => !lanes[0].bits.is_zero(),
                ("dereferenceable", Some(size)) => size.is_zero() | self.is_dereferenceable(lanes[0], size),
                ("align", Some(align)) if let Some(align) = align.small_value().filter(|it| it.is_power_of_two()) => {
                    is_multiple(lanes[0].bits - number(2).unwrap_or(self.world.address(0)), Align::new(align))
                }
                (tag, _) => {
                    self.overlook(&format!("this assumption of \"{tag}\""));
                    continue;
                }
            };
            self.undefined_if(!holds);
        }
        Ok(())
    }
}
