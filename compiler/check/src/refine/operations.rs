//! The instructions that are not calls or terminators.

use passlens_ir::{Align, ApInt, CaptureParts, Flags, Inst, InstData, IntPredicate, Op, Type};

use super::execute::{Caveat, Family, Run};
use super::memory::pick;
use super::value::{Lanes, Scalar, each_lane, leaves};
use super::world::World;
use super::{Modelled, integer, unsupported};
use crate::interpret::member_types;
use crate::solver::Term;

impl<'t> Run<'t> {
    pub fn execute(&mut self, inst: Inst, data: &'t InstData) -> Modelled<Lanes<'t>> {
        if data.op.is_call() {
            return self.call(inst, data);
        }
        if data.access().is_some() && !data.is_simple_access() {
            return unsupported("volatile and atomic accesses");
        }
        let args = data.operands().iter().map(|&operand| self.value(operand)).collect::<Modelled<Vec<_>>>()?;
        let align = data.access().map_or(Align::ONE, |access| access.align);
        let result = match data.op {
            Op::Alloca => vec![self.alloca(inst, args[0][0])?],
            Op::Load => self.load(args[0][0], data.ty, align)?,
            Op::Store => {
                self.store(args[1][0], self.body.type_of(data.operand(0)), &args[0], align).map(|()| Vec::new())?
            }
            _ => self.operate(data, args)?,
        };
        Ok(self.apply_metadata(data, result))
    }

    pub fn operate(&mut self, data: &InstData, mut args: Vec<Lanes<'t>>) -> Modelled<Lanes<'t>> {
        let (op, flags) = (data.op, data.flags);
        let from = data.operands().first().map_or(Type::VOID, |&operand| self.body.type_of(operand));
        Ok(match op {
            _ if op.is_int_binary() => each_lane(&args, |lanes| {
                if op.is_int_division() {
                    self.undefined_if(integer::division_is_undefined(op, lanes[0], lanes[1]));
                }
                let (bits, is_broken) = integer::binary(op, flags, lanes[0].bits, lanes[1].bits);
                Scalar::computed(bits, lanes).poison_if(is_broken)
            }),
            Op::ICmp => each_lane(&args, |lanes| {
                let (a, b) = (lanes[0], lanes[1]);
                if !a.object.is_false() || !b.object.is_false() {
                    self.compare_addresses(
                        a,
                        b,
                        matches!(data.int_predicate(), Some(IntPredicate::Eq | IntPredicate::Ne)),
                    );
                }
                let is_broken = self.terms.truth(flags.contains(Flags::SAMESIGN)) & (a.bits.sign() ^ b.bits.sign());
                let holds = integer::compare(data.int_predicate().expect("an icmp"), a.bits, b.bits);
                Scalar::computed(holds, lanes).poison_if(is_broken)
            }),
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => {
                each_lane(&args, |lanes| self.resize(data, lanes[0]))
            }
            Op::BitCast => self.bitcast(args.swap_remove(0), data.ty),
            Op::GetElementPtr => {
                each_lane(&args, |lanes| self.element_address(data, lanes)).into_iter().collect::<Modelled<_>>()?
            }
            Op::Select if args[1].is_empty() => Vec::new(),
            Op::Select => {
                let chosen = each_lane(&args, |it| Scalar::choose(it[0].bits, it[1], it[2]).poison_if(it[0].poison));
                self.apply_fast_math(data, &[], chosen)
            }
            Op::Freeze => self.renew(&args[0], false).into_iter().map(|lane| self.unpoisoned(lane)).collect(),
            Op::ExtractElement => vec![pick(&args[0], args[1][0].bits).poison_if(misses(args[1][0], args[0].len()))],
            Op::InsertElement => {
                let (index, is_poison) = (args[2][0].bits, misses(args[2][0], args[0].len()));
                let wide = index.resize(index.width().max(16), false);
                let lane =
                    |(&old, lane)| Scalar::choose(wide.equals(wide.like(lane)), args[1][0], old).poison_if(is_poison);
                args[0].iter().zip(0..).map(lane).collect()
            }
            Op::ShuffleVector => {
                let lanes = args.concat();
                let lane = |&index| {
                    usize::try_from(index).map_or(self.poison(self.width(from)), |it| self.renew(&[lanes[it]], true)[0])
                };
                data.mask().iter().map(lane).collect()
            }
            Op::ExtractValue => {
                args[0][self.first_leaf(from, data.indices())?..][..leaves(self.ctx, data.ty)?.len()].to_vec()
            }
            Op::InsertValue => {
                let (mut whole, start) = (args[0].clone(), self.first_leaf(from, data.indices())?);
                whole[start..][..args[1].len()].copy_from_slice(&args[1]);
                whole
            }
            Op::FNeg | Op::FCmp | Op::FpTrunc | Op::FpExt | Op::FpToUi | Op::FpToSi | Op::UiToFp | Op::SiToFp => {
                self.float_operation(data, from, args)?
            }
            _ if op.is_float_binary() => self.float_operation(data, from, args)?,
            _ => return unsupported(format_args!("`{}`", op.name())),
        })
    }

    fn unpoisoned(&self, lane: Scalar<'t>) -> Scalar<'t> {
        let any = self.choice(lane.bits.width(), Family::Frozen).into();
        Scalar { poison: self.terms.truth(false), ..Scalar::choose(lane.poison, any, lane) }
    }

    fn first_leaf(&self, mut ty: Type, indices: &[u32]) -> Modelled<usize> {
        let mut skipped = 0;
        for &index in indices {
            for member in member_types(self.ctx, ty).take(index as usize) {
                skipped += leaves(self.ctx, member)?.len();
            }
            ty = self.ctx.member_type(ty, index.into()).unwrap_or(ty);
        }
        Ok(skipped)
    }

    /// The source may put its locals wherever it likes, which the model does not use against the target.
    fn compare_addresses(&mut self, a: Scalar<'t>, b: Scalar<'t>, is_equality: bool) {
        let are_apart = !a.object.equals(b.object);
        for (pointer, other) in [(a, b), (b, a)] {
            self.reveal_parts(
                pointer,
                if other.bits.is_false() && is_equality {
                    CaptureParts::ADDRESS_IS_NULL
                } else {
                    CaptureParts::ADDRESS
                },
            );
            World::for_each_case(pointer.object, &mut |object| _ = self.world.bounds(object), |_, (), ()| ());
        }
        if !are_apart.is_false() && !a.object.is_false() && !b.object.is_false() {
            self.world.compares_addresses.set(true);
        }
        let is_local = World::is_local(a.object) | World::is_local(b.object);
        self.note(Caveat::Doubt, are_apart & is_local, "the result depends on where a local lies");
    }

    fn resize(&mut self, data: &InstData, lane: Scalar<'t>) -> Scalar<'t> {
        let (width, has) = (self.width(data.ty), |flag| self.terms.truth(data.flags.contains(flag)));
        let is_broken = has(Flags::NUW) & !lane.bits.fits(width, false)
            | has(Flags::NSW) & !lane.bits.fits(width, true)
            | has(Flags::NNEG) & lane.bits.sign();
        let result = Scalar::computed(lane.bits.resize(width, data.op == Op::SExt), &[lane]).poison_if(is_broken);
        match data.op {
            Op::IntToPtr => {
                self.doubt("`inttoptr`");
                return self.pointer_at(result);
            }
            Op::PtrToInt | Op::PtrToAddr => {
                self.compare_addresses(lane, Scalar::from(lane.bits), false);
                if data.op == Op::PtrToInt {
                    self.reveal_parts(lane, CaptureParts::PROVENANCE);
                }
                self.world.compares_addresses.set(true);
                self.escape_if(lane, self.terms.truth(data.op == Op::PtrToInt));
            }
            _ => {}
        }
        result
    }

    fn element_address(&mut self, data: &InstData, lanes: &[Scalar<'t>]) -> Modelled<Scalar<'t>> {
        let (world, terms, base) = (self.world.clone(), self.terms, lanes[0]);
        let Some(mut ty) = data.gep_source().filter(|&ty| self.layout.has_fixed_size(ty)) else {
            return unsupported("scalable vectors");
        };
        let (bits, zero) = (world.pointer_bits, world.address(0));
        let (mut address, mut total) = (base.bits, zero);
        let [mut wraps_signed, mut wraps_unsigned, mut leaves_object] = [terms.truth(false); 3];
        for (position, index) in lanes[1..].iter().map(|index| index.bits).enumerate() {
            let (outer, field) = (ty, index.small_value().unwrap_or(0));
            if position != 0 {
                ty = self.ctx.member_type(outer, field).unwrap_or(outer);
            }
            let (count, size) = match position != 0 && self.ctx.struct_body(outer).is_some() {
                true => (world.address(1), world.address(self.layout.member_offset(outer, field))),
                false if position != 0 && self.ctx.is_vector(outer) => {
                    (index.resize(bits, true), world.address(self.layout.store_size(ty)))
                }
                false => (index.resize(bits, true), world.address(self.layout.alloc_size(ty))),
            };
            let (offset, moved) = (count * size, address + count * size);
            wraps_signed = wraps_signed
                | !index.fits(bits, true)
                | count.product_overflows(size, true)
                | !total.is_zero() & total.sum_overflows(offset, true)
                | offset.sign().choose(address.below(moved), moved.below(address));
            wraps_unsigned =
                wraps_unsigned | !index.fits(bits, false) | count.product_overflows(size, false) | moved.below(address);
            if data.flags.contains(Flags::INBOUNDS) && !offset.is_false() {
                let is_inside = terms.all([address, moved].map(|at| world.contains(base.with_bits(at), zero)));
                leaves_object = leaves_object | !offset.is_zero() & !is_inside;
            }
            (address, total) = (moved, total + offset);
        }
        let has = |flag| terms.truth(data.flags.contains(flag));
        let is_broken = has(Flags::NUSW) & wraps_signed | has(Flags::NUW) & wraps_unsigned | leaves_object;
        Ok(base.with_bits(address).poison_if(terms.any(lanes.iter().map(|lane| lane.poison)) | is_broken))
    }
}

/// Whether an index is poison or names no lane.
fn misses(index: Scalar<'_>, lanes: usize) -> Term<'_> {
    let wide = index.bits.resize(index.bits.width().max(16), false);
    index.poison | !wide.below(wide.terms.number(ApInt::new(wide.width(), lanes as u64)))
}
