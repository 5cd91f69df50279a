//! Calls of intrinsics.

use passlens_ir::{Align, ApInt, Intrinsic, Type};

use super::calls::Call;
use super::lanes::{each_lane, lift};
use super::value::check_fits_register;
use super::{Byte, Machine, Result, Scalar, StopKind, Val, integer, stop, undefined, unsupported};

impl Machine<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, call: &Call) -> Result<Val> {
        use Intrinsic::*;
        let (args, ty, origin) = (call.args, call.data.ty, self.origin);
        if self.ctx.is_vector(ty) {
            check_fits_register(self.ctx, ty)?;
        }
        let lifted = |lanes: &[&Scalar], bits| lift(lanes, bits, origin, |it| integer::intrinsic(intrinsic, it, bits));
        match intrinsic {
            _ if (SAddOverflow..=UMulOverflow).contains(&intrinsic) => {
                let field = |index: usize, bits| {
                    let compute =
                        |it: &[&ApInt]| Ok(Some(integer::with_overflow(intrinsic, it[0], it[1])[index].clone()));
                    each_lane(args, |lanes| lift(lanes, bits, origin, compute))
                };
                [field(0, self.scalar_bits(call.types[0])), field(1, 1)].into_iter().collect()
            }
            _ if intrinsic <= UDivFixSat => each_lane(args, |lanes| lifted(lanes, self.scalar_bits(ty))),
            _ if intrinsic <= ArithmeticFence => self.float_intrinsic(intrinsic, call.types, ty, args),
            _ if intrinsic <= ReduceUMin => {
                let (lanes, bits) = (args[0].scalars(), self.scalar_bits(ty));
                lanes[1..].iter().try_fold(lanes[0].clone(), |sum, lane| lifted(&[&sum, lane], bits)).map(Val::from)
            }
            _ if intrinsic <= ReduceFMinimum => self.float_reduction(intrinsic, ty, args),
            _ if intrinsic <= VScale => self.vector_intrinsic(intrinsic, ty, args),
            _ if (MaskedLoad..=MaskedCompressStore).contains(&intrinsic) => self.masked_access(intrinsic, call),
            Expect
            | ExpectWithProbability
            | ThreadLocalAddress
            | LaunderInvariantGroup
            | StripInvariantGroup
            | Annotation
            | PtrAnnotation => Ok(args[0].clone()),
            IsConstant => Ok(self.choose(Val::int(1, 0))),
            ObjectSize => {
                let wants_minimum = args[1].scalar().bits.is_one();
                Ok(self.choose(integer::extreme(self.scalar_bits(ty), false, wants_minimum).into()))
            }
            PtrMask => each_lane(args, |lanes| {
                let bits = lanes[0].bits.bits();
                let masked = |it: &[&ApInt]| Ok(Some(it[0].and(&it[1].not().zext_or_trunc(bits).not())));
                Ok(Scalar { provenance: lanes[0].provenance, ..lift(lanes, bits, origin, masked)? })
            }),
            InvariantStart => self.filled(ty, |bits| ApInt::zero(bits).into()),
            StackSave => Ok(Val::int(self.scalar_bits(ty), self.memory.stack_depth() as u64 + 1)),
            FrameAddress | ReturnAddress | ThreadPointer | ReadCycleCounter => {
                Ok(self.choose(Val::int(self.scalar_bits(ty), 0)))
            }
            EhTypeIdFor => Ok(Val::int(32, self.exceptions.selector(args[0].scalar().address()))),
            LoadRelative => {
                let offset = args[1].scalar().definite(self.ctx, "an offset")?.to_i64().unwrap_or(0);
                let entry = self.load(&args[0].scalar().offset(offset as u64), Type::I32, Align::ONE)?;
                let distance = entry.scalar().definite(self.ctx, "a relative pointer")?.to_i64().unwrap_or(0);
                Ok(Scalar { provenance: super::Provenance::ANY, ..args[0].scalar().offset(distance as u64) }.into())
            }
            Trap | DebugTrap | UbsanTrap => {
                stop(StopKind::Aborted, format!("the program calls llvm.{}", intrinsic.name()))
            }
            Other => {
                let callee = self.module.direct_callee(call.data).map(|id| self.module.name_of(id));
                unsupported(format_args!("@{}", callee.unwrap_or_default()))
            }
            _ => self.void_intrinsic(intrinsic, call).map(|()| Val::Void),
        }
    }

    fn void_intrinsic(&mut self, intrinsic: Intrinsic, call: &Call) -> Result<()> {
        use Intrinsic::*;
        let arg = |index: usize| call.args[index].scalar();
        match intrinsic {
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
                let size = arg(2).definite(self.ctx, "the length")?.to_u64().unwrap_or(u64::MAX);
                if matches!(intrinsic, MemSet | MemSetInline) {
                    return self.fill_memory(arg(0), arg(1), size);
                }
                self.copy_memory(arg(0), arg(1), size, intrinsic == MemMove)
            }
            LifetimeStart | LifetimeEnd => {
                let pointer = arg(call.args.len() - 1);
                if let Some(object) = self.memory.object_of(pointer).filter(|_| pointer.is_defined()) {
                    object.dormant = intrinsic == LifetimeEnd;
                    object.bytes.fill(Byte::UNDEF);
                    self.steps += object.size / 16;
                }
                Ok(())
            }
            Assume => self.assume(call),
            VaStart => self.start_variadic(arg(0)),
            VaCopy => self.copy_variadic(arg(0), arg(1)),
            StackRestore => {
                let depth = (arg(0).definite(self.ctx, "the saved stack")?.low_u64() as usize).wrapping_sub(1);
                self.memory.pop_stack_to(depth.max(self.frame().stack_depth));
                Ok(())
            }
            StackProtector => self.store(arg(1), call.types[0], &call.args[0], Align::ONE),
            _ => Ok(()),
        }
    }

    fn assume(&mut self, call: &Call) -> Result<()> {
        if call.args[0].scalar().definite(self.ctx, "an assumption")?.is_zero() {
            return undefined("an assumption is false");
        }
        for (tag, operands) in call.data.bundles() {
            let (tag, values) = (self.ctx.text(tag), self.values(operands)?);
            if !matches!(&*tag, "nonnull" | "align" | "dereferenceable" | "noundef") {
                continue;
            }
            values.iter().try_for_each(|value| value.require_definite(self.ctx, "the subject of an assumption"))?;
            let Some(Val::Scalar(pointer)) = values.first() else { continue };
            let number = |index: usize| values.get(index).map_or(0, |value| value.lane(0).bits.low_u64());
            let holds = match &*tag {
                "nonnull" => pointer.address() != 0,
                "align" if number(1).is_power_of_two() => {
                    pointer.address().wrapping_sub(number(2)) & (number(1) - 1) == 0
                }
                "dereferenceable" => self.require_dereferenceable(pointer, number(1), "a pointer").is_ok(),
                _ => true,
            };
            if !holds {
                return undefined(format!("an assumption of \"{tag}\" is false"));
            }
        }
        Ok(())
    }

    fn vector_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Val]) -> Result<Val> {
        let count = self.ctx.lanes(ty).unwrap_or(1) as usize;
        let start = || args[args.len() - 1].scalar().bits.below(1 << 20).map_or(1 << 20, |start| start as usize);
        let lanes = match intrinsic {
            Intrinsic::VectorReverse => Some(args[0].lanes().iter().rev().cloned().collect()),
            Intrinsic::VectorExtract => args[0].lanes().get(start()..start() + count).map(<[Val]>::to_vec),
            Intrinsic::VectorInsert => args[0]
                .lanes()
                .get(start() + args[1].lanes().len()..)
                .map(|rest| [&args[0].lanes()[..start()], args[1].lanes(), rest].concat()),
            Intrinsic::StepVector => Some((0..count).map(|lane| Val::int(self.scalar_bits(ty), lane as u64)).collect()),
            Intrinsic::ActiveLaneMask => {
                let is_active = |lane: usize, it: &[&ApInt]| {
                    let [base, limit] = [it[0], it[1]].map(|value| value.zext_or_trunc(value.bits() + 32));
                    Ok(Some(ApInt::from_bool(base.add_i64(lane as i64).ult(&limit))))
                };
                let inputs = [args[0].scalar(), args[1].scalar()];
                return (0..count)
                    .map(|lane| lift(&inputs, 1, self.origin, |it| is_active(lane, it)).map(Val::from))
                    .collect();
            }
            _ => return unsupported("scalable vectors"),
        };
        lanes.map_or_else(|| self.filled(ty, Scalar::poison), |lanes: Vec<Val>| Ok(Val::Members(lanes.into())))
    }

    fn masked_access(&mut self, intrinsic: Intrinsic, call: &Call) -> Result<Val> {
        use Intrinsic::*;
        let (args, last) = (call.args, call.args.len() - 1);
        let stores = matches!(intrinsic, MaskedStore | MaskedScatter | MaskedCompressStore);
        let (values, pointers, mask) = if stores { (0, 1, last) } else { (last, 0, last - 1) };
        let element = self.ctx.scalar_type(call.types[values]);
        if !self.layout.size_in_bits(element).is_multiple_of(8) {
            return unsupported("a masked access to lanes that are not whole bytes");
        }
        let (mut lanes, size) = (args[values].lanes().to_vec(), self.layout.store_size(element));
        let mut taken = 0;
        for (index, lane) in lanes.iter_mut().enumerate() {
            if args[mask].lane(index).definite(self.ctx, "a lane of the mask")?.is_zero() {
                continue;
            }
            let position = match intrinsic {
                MaskedLoad | MaskedStore => index as u64,
                MaskedGather | MaskedScatter => 0,
                _ => taken,
            };
            let pointer = args[pointers].lane(index).offset(position * size);
            taken += 1;
            if stores {
                self.store(&pointer, element, lane, Align::ONE)?;
            } else {
                *lane = self.load(&pointer, element, Align::ONE)?;
            }
        }
        Ok(if stores { Val::Void } else { Val::Members(lanes.into()) })
    }
}
