//! Floating-point instructions and intrinsics: the NaNs that they may give, and what fast-math flags allow.

use passlens_ir::{ApFloat, Attr, Flags, InstData, Intrinsic, Metadata, Op, Round, Symbol, Type};

use super::annotations::FLOAT_LICENCES;
use super::execute::{Caveat, Family, Run};
use super::softfloat::Format;
use super::value::{Lanes, Scalar, each_lane};
use super::{Modelled, Unsupported, unsupported};
use crate::solver::Term;

const LOOSE: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

impl<'t> Run<'t> {
    fn format(&self, ty: Type) -> Modelled<Format> {
        let attrs = &self.module.function(self.side.function).attrs.function;
        let modes = ["denormal-fp-math", "denormal-fp-math-f32"].map(|key| attrs.string(self.ctx, key));
        if attrs.has(Attr::StrictFp) || modes.iter().flatten().any(|mode| !matches!(*mode, b"ieee" | b"ieee,ieee")) {
            return unsupported("another floating-point environment than the default");
        }
        self.ctx.scalar_float_kind(ty).and_then(Format::of).ok_or(Unsupported("x86_fp80 and ppc_fp128".into()))
    }

    /// An operation whose result does not depend on which NaN it is given, and may be any that the LangRef allows.
    fn arithmetic(
        &mut self,
        name: &'static str,
        [from, to]: [Format; 2],
        inputs: &[Term<'t>],
        compute: impl FnOnce(&[Term<'t>]) -> Term<'t>,
    ) -> Term<'t> {
        let mut plain: Vec<_> = inputs.iter().map(|input| *self.plain_floats.get(input).unwrap_or(input)).collect();
        if matches!(name, "fadd" | "fmul" | "fma") {
            // Either order gives the same term.
            let swap = plain[1].below(plain[0]);
            let is_fixed = plain[0].is_number() != plain[1].is_number();
            let swap = if is_fixed { self.terms.truth(plain[0].is_number()) } else { swap };
            (plain[0], plain[1]) = (swap.choose(plain[1], plain[0]), swap.choose(plain[0], plain[1]));
        }
        let detail = u64::from(from.fraction << 8 | to.fraction);
        let result = Term::join(plain.iter().copied()).costly(name, detail, compute(&plain));
        self.with_any_nan([from, to], inputs, result)
    }

    fn with_any_nan(&mut self, [from, to]: [Format; 2], inputs: &[Term<'t>], result: Term<'t>) -> Term<'t> {
        let (any, usual) = (self.choice_after(inputs, to.width, Family::Nan), to.nan(result));
        let (payload, quiet) = (to.payload(any), to.payload(usual));
        let is_inherited = |&input: &Term<'t>| {
            let aligned =
                from.payload(input).concat(self.terms.int(to.fraction, 0)).extract(from.fraction, to.fraction);
            from.is_nan(input) & (payload.equals(aligned) | payload.equals(aligned | quiet))
        };
        let is_allowed = to.is_nan(any) & (payload.equals(quiet) | self.terms.any(inputs.iter().map(is_inherited)));
        let chosen = (to.is_nan(result) & is_allowed).choose(any, result);
        self.plain_floats.insert(chosen, result);
        chosen
    }

    /// With `nsz`, a zero may have either sign.
    fn with_either_zero(&mut self, flags: Flags, ty: Type, lanes: &[Scalar<'t>]) -> Lanes<'t> {
        let format = self.ctx.scalar_float_kind(ty).and_then(Format::of).filter(|_| flags.contains(Flags::NSZ));
        let Some(format) = format else { return lanes.to_vec() };
        let lane = |lane: &Scalar<'t>| {
            let flips = format.is_zero(lane.bits) & self.choice_after(&[lane.bits], 1, Family::Looseness);
            if !self.is_source {
                self.note(Caveat::Doubt, flips, "`nsz` allows either sign of zero");
            }
            lane.with_bits(format.with_sign(lane.bits, lane.bits.sign() ^ flips))
        };
        lanes.iter().map(lane).collect()
    }

    /// A licence of the whole function adds nothing to an operation that has its flag already.
    fn note_float_licences(&mut self, flags: Flags) {
        let attrs = &self.module.function(self.side.function).attrs.function;
        for (key, flag) in FLOAT_LICENCES {
            if attrs.string(self.ctx, key) == Some(b"true") && !flags.contains(flag) {
                self.overlook(&format!("`\"{key}\"=\"true\"`"));
            }
        }
    }

    pub fn apply_fast_math(
        &mut self,
        data: &InstData,
        inputs: &[(Type, &Lanes<'t>)],
        mut result: Lanes<'t>,
    ) -> Lanes<'t> {
        let flags = data.flags & Flags::FAST;
        if inputs.iter().any(|&(ty, _)| self.ctx.scalar_float_kind(ty).is_some()) {
            self.note_float_licences(flags);
        }
        let all: Vec<(Type, Lanes)> =
            inputs.iter().map(|&(ty, it)| (ty, it.clone())).chain([(data.ty, result.clone())]).collect();
        for (ty, lanes) in all.into_iter().filter(|_| !flags.is_empty()) {
            let Ok(format) = self.format(ty) else {
                if self.ctx.scalar_int_bits(ty).is_none() {
                    self.overlook("fast-math flags on this type");
                }
                continue;
            };
            let has = |flag| self.terms.truth(flags.contains(flag));
            let breaks = |lane: &Scalar<'t>| {
                let plain = *self.plain_floats.get(&lane.bits).unwrap_or(&lane.bits);
                has(Flags::NNAN) & format.is_nan(plain) | has(Flags::NINF) & format.is_infinite(plain)
            };
            let is_lanewise = lanes.len() == result.len();
            for (index, lane) in result.iter_mut().enumerate() {
                *lane = lane.poison_if(if is_lanewise {
                    breaks(&lanes[index])
                } else {
                    self.terms.any(lanes.iter().map(breaks))
                });
            }
        }
        let accuracy = data.metadata.get(Symbol::FPMATH).map(|node| match self.ctx.node(node).item(0) {
            Some(Metadata::Const(ulps)) => self.ctx.as_splat_float(ulps).map_or(1, |ulps| ulps.bits as u64),
            _ => 1,
        });
        if (flags.intersects(LOOSE) || accuracy.is_some())
            && !inputs.is_empty()
            && self.ctx.scalar_float_kind(data.ty).is_some()
        {
            // The flags allow some other result, of which nothing is known but that it is the same for the same call.
            self.doubt(if accuracy.is_some() { "`!fpmath`" } else { "fast-math flags that allow other results" });
            let licence = accuracy.unwrap_or(0) << 32 | u64::from((flags & LOOSE).bits());
            let name = data.intrinsic().map_or(data.op.name(), Intrinsic::name);
            for (index, lane) in result.iter_mut().enumerate() {
                let key = inputs
                    .iter()
                    .filter_map(|(_, lanes)| Some(lanes.get(index).or(lanes.first())?.bits))
                    .reduce(Term::concat);
                let other = key.unwrap_or(lane.bits).apply(name, licence, lane.bits.width());
                lane.bits = self.choice_after(&[other], 1, Family::Looseness).choose(other, lane.bits);
            }
        }
        self.with_either_zero(flags, data.ty, &result)
    }

    pub fn float_operation(&mut self, data: &InstData, from: Type, args: Vec<Lanes<'t>>) -> Modelled<Lanes<'t>> {
        let (op, width) = (data.op, self.width(data.ty));
        let format = self.format(if matches!(op, Op::UiToFp | Op::SiToFp) { data.ty } else { from })?;
        let target = if matches!(op, Op::FpExt | Op::FpTrunc) { self.format(data.ty)? } else { format };
        let flags = if matches!(op, Op::FCmp | Op::FNeg) { Flags::empty() } else { data.flags };
        let loosened: Vec<_> = args.iter().map(|lanes| self.with_either_zero(flags, from, lanes)).collect();

        let result = each_lane(&loosened, |lanes| {
            let (a, b, formats) = (lanes[0].bits, lanes[lanes.len() - 1].bits, [format, target]);
            let [plain_a, plain_b] = [a, b].map(|input| *self.plain_floats.get(&input).unwrap_or(&input));
            let negated = |value: Term<'t>| format.with_sign(value, !value.sign());
            let mut is_poison = self.terms.truth(false);
            let bits = match op {
                Op::FNeg => negated(a),
                Op::FCmp => format.compare(data.float_predicate().map_or(0, |it| it.outcomes()), plain_a, plain_b),
                Op::FAdd | Op::FSub => {
                    let addend = if op == Op::FSub { negated(b) } else { b };
                    self.arithmetic("fadd", formats, &[a, addend], |it| format.add(it[0], it[1]))
                }
                Op::FMul => self.arithmetic("fmul", formats, &[a, b], |it| format.multiply(it[0], it[1], None)),
                Op::FDiv => self.arithmetic("fdiv", formats, &[a, b], |it| format.divide(it[0], it[1])),
                Op::FRem => {
                    let known = self.ctx.scalar_float_kind(from).zip(plain_a.value().zip(plain_b.value()));
                    let result = match known
                        .map(|(kind, (a, b))| ApFloat::from_bits(kind, &a).rem(ApFloat::from_bits(kind, &b)))
                    {
                        Some(remainder) if remainder.is_nan() => format.nan(a),
                        Some(remainder) => self.terms.number(remainder.to_bits()),
                        None => {
                            self.doubt("`frem`");
                            plain_a.concat(plain_b).apply("frem", format.fraction.into(), width)
                        }
                    };
                    self.with_any_nan(formats, &[a, b], result)
                }
                Op::FpExt | Op::FpTrunc => {
                    self.arithmetic("convert", formats, &[a], |it| format.convert(it[0], target))
                }
                Op::FpToUi | Op::FpToSi => {
                    let (integer, fits) = format.truncate(plain_a, width, op == Op::FpToSi);
                    is_poison = !fits;
                    integer
                }
                _ => {
                    is_poison = self.terms.truth(data.flags.contains(Flags::NNEG)) & a.sign();
                    format.nearest(a, op == Op::SiToFp)
                }
            };
            Scalar::computed(bits, lanes).poison_if(is_poison)
        });
        Ok(self.apply_fast_math(data, &Vec::from_iter(args.iter().map(|lanes| (from, lanes))), result))
    }

    /// `None` for one that has no model.
    pub fn float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        data: &InstData,
        args: &[Lanes<'t>],
    ) -> Modelled<Option<Lanes<'t>>> {
        let types: Vec<Type> = data.args().iter().map(|&arg| self.body.type_of(arg)).collect();
        let format = self.format(types[0])?;
        if self.ctx.is_aggregate(data.ty) {
            return Ok(None);
        }
        let width = self.width(data.ty);
        let args: Vec<_> =
            args.iter().zip(types).map(|(lanes, ty)| self.with_either_zero(data.flags, ty, lanes)).collect();
        let mut lane = |lanes: &[Scalar<'t>]| {
            let bits: Vec<_> = lanes.iter().map(|lane| lane.bits).collect();
            Scalar::computed(self.float_lane(intrinsic, format, &bits, width), lanes)
        };
        if intrinsic >= Intrinsic::ReduceFAdd {
            return Ok(args.concat().into_iter().reduce(|sum, next| lane(&[sum, next])).map(|sum| vec![sum]));
        }
        Ok(Some(each_lane(&args, lane)))
    }

    fn float_lane(&mut self, intrinsic: Intrinsic, format: Format, args: &[Term<'t>], width: u32) -> Term<'t> {
        use Intrinsic::*;
        let (a, b, formats) = (args[0], args[args.len().min(2) - 1], [format; 2]);
        let mut integral = |mode| self.with_any_nan(formats, args, format.round_to_integral(a, mode));
        match intrinsic {
            Floor => integral(self::Round::TowardNegative),
            Ceil => integral(self::Round::TowardPositive),
            Trunc => integral(self::Round::TowardZero),
            Round => integral(self::Round::NearestTiesToAway),
            Rint | NearbyInt | RoundEven => integral(self::Round::NearestTiesToEven),
            ArithmeticFence => a,
            FAbs => format.with_sign(a, self.terms.truth(false)),
            CopySign => format.with_sign(a, b.sign()),
            IsFpClass => format.is_in_classes(a, b.small_value().unwrap_or(0)),
            ReduceFAdd => self.arithmetic("fadd", formats, args, |it| format.add(it[0], it[1])),
            ReduceFMul => self.arithmetic("fmul", formats, args, |it| format.multiply(it[0], it[1], None)),
            Fma => self.arithmetic("fma", formats, args, |it| format.multiply(it[0], it[1], Some(it[2]))),
            FMulAdd => {
                let (fused, product) =
                    (self.float_lane(Fma, format, args, width), self.float_lane(ReduceFMul, format, &[a, b], width));
                let separate = self.float_lane(ReduceFAdd, format, &[product, args[2]], width);
                self.choice_after(args, 1, Family::Looseness).choose(fused, separate)
            }
            Canonicalize => {
                self.note(Caveat::Doubt, format.is_nan(a), "the canonical NaN depends on the target");
                let quiet = self.with_any_nan(formats, args, format.nan(a)) | format.nan(a);
                format.is_nan(a).choose(quiet, a)
            }
            FpToSiSat | FpToUiSat => {
                let (integer, fits) = format.truncate(a, width, intrinsic == FpToSiSat);
                let greatest =
                    self.terms.number(passlens_ir::ApInt::low_mask(width, width - u32::from(intrinsic == FpToSiSat)));
                fits.choose(integer, format.is_nan(a).choose(integer.like(0), a.sign().choose(!greatest, greatest)))
            }
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | ReduceFMin | ReduceFMax
            | ReduceFMinimum | ReduceFMaximum => self.extreme(intrinsic, format, a, b),
            _ => {
                self.doubt(&format!("llvm.{}", intrinsic.name()));
                let plain = args.iter().map(|input| *self.plain_floats.get(input).unwrap_or(input));
                let result = Term::join(plain).apply(intrinsic.name(), format.fraction.into(), width);
                if matches!(intrinsic, LRound | LLRound | LRint | LLRint) {
                    result
                } else {
                    self.with_any_nan(formats, &[a], result)
                }
            }
        }
    }

    fn extreme(&mut self, intrinsic: Intrinsic, format: Format, a: Term<'t>, b: Term<'t>) -> Term<'t> {
        let name = intrinsic.name();
        let mut takes_first = if name.contains("max") { format.precedes(b, a) } else { format.precedes(a, b) };
        let mut keeps_nan = self.terms.truth(name.ends_with("imum"));
        if !name.contains("imum") {
            // Releases of LLVM differ on the order of zeros and on signalling NaNs, so either reading is allowed.
            let (zeros, signals) =
                (format.is_zero(a) & format.is_zero(b), format.is_in_classes(a, 1) | format.is_in_classes(b, 1));
            let deviates = self.choice_after(&[a, b], 1, Family::Looseness);
            self.note(
                Caveat::Doubt,
                zeros & !a.equals(b) | signals,
                "`minnum` and `maxnum` are loose on zeros and signalling NaNs",
            );
            (takes_first, keeps_nan) = (takes_first ^ (zeros & deviates), signals & deviates);
        }
        let (first, second) = (format.is_nan(a), format.is_nan(b));
        let number = (second | !first & takes_first).choose(a, b);
        self.with_any_nan(
            [format; 2],
            &[a, b],
            (first & second | keeps_nan & (first | second)).choose(format.nan(a), number),
        )
    }
}
