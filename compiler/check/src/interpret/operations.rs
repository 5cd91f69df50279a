//! The instructions that compute a value from values, and the atomic ones that are built on them.

use passlens_ir::{Align, ApInt, Flags, InstData, ModRef, Op, Type, TypeData};
use smallvec::SmallVec;

use super::access::provenance_of_integer;
use super::lanes::{each_lane, lift};
use super::value::check_fits_register;
use super::{Machine, Result, Scalar, State, Val, float, integer, undefined, unsupported};

/// The address space of Microsoft's `__ptr32 __sptr`.
const SIGNED_POINTERS: u32 = 270;

/// What an index of a `getelementptr` adds to the address.
enum Stride {
    Scaled(u64),
    Field(u64),
}

impl Machine<'_> {
    /// `from` is the type of the first operand.
    pub(super) fn operate(&mut self, data: &InstData, from: Type, args: &[Val]) -> Result<Val> {
        let origin = self.origin;
        let result = match data.op {
            op if op.is_int_binary() => each_lane(args, |lanes| {
                if op.is_int_division() {
                    check_division(op, lanes[0], lanes[1])?;
                }
                lift(lanes, lanes[0].bits.bits(), origin, |it| integer::binary(op, data.flags, it[0], it[1]))
            })?,
            Op::ICmp => {
                let predicate = data.int_predicate().expect("an icmp");
                each_lane(args, |lanes| lift(lanes, 1, origin, |it| Ok(integer::compare(predicate, data.flags, it))))?
            }
            Op::GetElementPtr => self.element_address(data, args)?,
            Op::BitCast => {
                check_fits_register(self.ctx, data.ty)?;
                self.bitcast(&args[0], data.ty)
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::AddrSpaceCast => {
                self.resize(data, from, &args[0])?
            }
            Op::Select => select(&args[0], &args[1], &args[2]),
            Op::Freeze => self.freeze(&args[0]),
            Op::ExtractElement => match self.lane_index(&args[1], &args[0]) {
                Some(index) => args[0].lanes()[index].clone(),
                None => self.poison_like(&args[0].lanes()[0]),
            },
            Op::InsertElement => match self.lane_index(&args[2], &args[0]) {
                Some(index) => insert(&args[0], &[index as u32], &args[1]),
                None => self.poison_like(&args[0]),
            },
            Op::ShuffleVector => {
                let lanes = [args[0].lanes(), args[1].lanes()].concat();
                let pick = |&index| usize::try_from(index).map_or(self.poison_like(&lanes[0]), |it| lanes[it].clone());
                data.mask().iter().map(pick).collect()
            }
            Op::ExtractValue => data.indices().iter().fold(&args[0], |it, &index| &it.lanes()[index as usize]).clone(),
            Op::InsertValue => insert(&args[0], data.indices(), &args[1]),
            _ => self.float_operation(data, from, args)?,
        };
        if !data.flags.intersects(Flags::FAST) {
            return Ok(result);
        }
        let inputs = if data.op == Op::Select { Vec::new() } else { args.iter().map(|arg| (from, arg)).collect() };
        Ok(self.apply_fast_math(data, &inputs, result))
    }

    pub(super) fn scalar_bits(&self, ty: Type) -> u32 {
        self.layout.size_in_bits(self.ctx.scalar_type(ty)) as u32
    }

    pub(super) fn poison_like(&self, value: &Val) -> Val {
        value.map_scalars(&mut |scalar| Scalar::poison_from(scalar.bits.bits(), self.origin))
    }

    /// `None` if the index may be out of range.
    fn lane_index(&mut self, index: &Val, vector: &Val) -> Option<usize> {
        let index = index.scalar();
        index.bits.or(&index.open_bits()).below(vector.lanes().len() as u32).filter(|_| !index.is_poison())?;
        self.made_choices |= !index.is_defined();
        Some(index.bits.low_u64() as usize)
    }

    fn resize(&self, data: &InstData, from: Type, value: &Val) -> Result<Val> {
        let bits = self.scalar_bits(data.ty);
        let is_signed = self.ctx.address_space(self.ctx.scalar_type(from)) == Some(SIGNED_POINTERS);
        let extends_sign = data.op == Op::AddrSpaceCast && is_signed && bits > self.scalar_bits(from);
        let op = if extends_sign { Op::SExt } else { data.op };
        each_lane(std::slice::from_ref(value), |lanes| {
            let mut result = lift(lanes, bits, self.origin, |it| Ok(integer::resize(op, data.flags, it[0], bits)))?;
            match data.op {
                Op::IntToPtr => result.provenance = provenance_of_integer(&result),
                Op::AddrSpaceCast => result.provenance = lanes[0].provenance,
                _ => {}
            }
            Ok(result)
        })
    }

    fn freeze(&mut self, value: &Val) -> Val {
        if value.scalars().iter().all(|scalar| scalar.is_defined()) {
            return value.clone();
        }
        let chosen = self.choose(value.map_scalars(&mut |scalar| Scalar { state: State::Defined, ..scalar.clone() }));
        let mut chosen = chosen.scalars().into_iter();
        value.map_scalars(&mut |scalar| {
            let changes = chosen.next().unwrap_or(scalar).bits.xor(&scalar.bits).and(&scalar.open_bits());
            Scalar { bits: scalar.bits.xor(&changes), state: State::Defined, provenance: scalar.provenance }
        })
    }

    fn strides(&self, data: &InstData, indices: &[Val]) -> Result<SmallVec<[Stride; 4]>> {
        let mut ty = data.gep_source().expect("a getelementptr");
        if matches!(self.ctx.type_data(ty), TypeData::Vector { scalable: true, .. }) {
            return unsupported("scalable vectors");
        }
        let stride = |(position, index): (usize, &Val)| {
            let (outer, index) = (ty, index.lane(0).bits.low_u64());
            if position != 0 {
                ty = self.ctx.member_type(outer, index).unwrap_or(outer);
                if self.ctx.struct_body(outer).is_some() {
                    return Stride::Field(self.layout.member_offset(outer, index));
                }
                if self.ctx.is_vector(outer) {
                    return Stride::Scaled(self.layout.store_size(ty));
                }
            }
            Stride::Scaled(self.layout.alloc_size(ty))
        };
        Ok(indices.iter().enumerate().map(stride).collect())
    }

    fn element_address(&self, data: &InstData, args: &[Val]) -> Result<Val> {
        let strides = self.strides(data, &args[1..])?;
        let index_bits = self.layout.index_bits(self.ctx.address_space(self.ctx.scalar_type(data.ty)).unwrap_or(0));
        if index_bits > 64 {
            return unsupported("addresses of more than 64 bits");
        }
        each_lane(args, |lanes| {
            let bounds = if data.flags.contains(Flags::INBOUNDS) { self.memory.bounds(lanes[0]) } else { None };
            let address = |it: &[&ApInt]| Ok(add_offsets(it[0], &it[1..], &strides, data.flags, index_bits, bounds));
            Ok(Scalar { provenance: lanes[0].provenance, ..lift(lanes, lanes[0].bits.bits(), self.origin, address)? })
        })
    }

    pub(super) fn compare_and_exchange(&mut self, args: &[Val], ty: Type, align: Align) -> Result<Val> {
        let pointer = args[0].scalar();
        self.access(pointer, self.layout.store_size(ty), align, ModRef::all())?;
        let old = self.load(pointer, ty, align)?;
        let equal =
            lift(&[old.scalar(), args[1].scalar()], 1, self.origin, |it| Ok(Some(ApInt::from_bool(it[0] == it[1]))));
        let equal = Val::from(equal?);
        self.store(pointer, ty, &select(&equal, &args[2], &old), align)?;
        Ok([old, equal].into_iter().collect())
    }

    pub(super) fn read_modify_write(&mut self, data: &InstData, args: &[Val], align: Align) -> Result<Val> {
        let operation = data.access().and_then(|access| access.rmw).expect("an atomicrmw");
        let old = self.load(args[0].scalar(), data.ty, align)?;
        let kind = self.ctx.scalar_float_kind(data.ty);
        let new = match operation {
            passlens_ir::RmwOp::Xchg => args[1].clone(),
            _ => each_lane(&self.flush_operands(&[data.ty; 2], &[old.clone(), args[1].clone()])?, |lanes| {
                lift(lanes, lanes[0].bits.bits(), self.origin, |it| match kind {
                    Some(kind) => Ok(Some(float::modify(operation, kind, it[0], it[1]))),
                    None => Ok(Some(integer::modify(operation, it[0], it[1]))),
                })
            })?,
        };
        self.store(args[0].scalar(), data.ty, &new, align)?;
        Ok(old)
    }
}

/// Poison may be any number, so it makes a division undefined wherever some number would.
fn check_division(op: Op, dividend: &Scalar, divisor: &Scalar) -> Result<()> {
    if divisor.is_poison() {
        return undefined("division by poison");
    }
    if dividend.is_poison() {
        let worst = ApInt::signed_min(dividend.bits.bits());
        lift(&[divisor], worst.bits(), passlens_ir::Origin::NONE, |it| {
            integer::binary(op, Flags::empty(), &worst, it[0])
        })?;
    }
    Ok(())
}

/// The arithmetic of `getelementptr`. `None` if it breaks a flag, or leaves `bounds`.
fn add_offsets(
    base: &ApInt,
    indices: &[&ApInt],
    strides: &[Stride],
    flags: Flags,
    bits: u32,
    bounds: Option<(u64, u64)>,
) -> Option<ApInt> {
    let modulus = 1i128 << bits;
    let unsigned = |value: i128| value & (modulus - 1);
    let signed = |value: i128| unsigned(value.wrapping_add(modulus / 2)) - modulus / 2;
    let inside = |address: i128| bounds.is_none_or(|(start, end)| (start.into()..=end.into()).contains(&address));
    let (no_signed_wrap, no_unsigned_wrap) = (flags.contains(Flags::NUSW), flags.contains(Flags::NUW));
    let start = unsigned(base.low_u64().into());
    let (mut total, mut address) = (0, start);
    for (index, stride) in indices.iter().zip(strides) {
        let (count, size) = match *stride {
            Stride::Scaled(size) => (i128::from(index.sext_or_trunc(bits).to_i64()?), i128::from(size)),
            Stride::Field(offset) => (1, i128::from(offset)),
        };
        let offset = count.wrapping_mul(size);
        total = offset.wrapping_add(total);
        let moved = address + signed(offset);
        let is_truncated = index.bits() > bits;
        let wraps_signed = is_truncated && index.signed_bits() > bits
            || signed(offset) != offset
            || signed(total) != total
            || unsigned(moved) != moved;
        let wraps_unsigned = is_truncated && index.active_bits() > bits
            || unsigned(count).saturating_mul(size).saturating_add(address) >= modulus;
        let escapes = offset != 0 && !(inside(address) && inside(moved));
        if no_signed_wrap && wraps_signed || no_unsigned_wrap && wraps_unsigned || escapes {
            return None;
        }
        address = unsigned(moved);
    }
    Some(base.xor(&ApInt::new(base.bits(), (start ^ address) as u64)))
}

fn select(condition: &Val, if_true: &Val, if_false: &Val) -> Val {
    let Val::Scalar(condition) = condition else {
        let lanes = condition.lanes().iter().zip(if_true.lanes()).zip(if_false.lanes());
        return lanes.map(|((condition, if_true), if_false)| select(condition, if_true, if_false)).collect();
    };
    let (usual, other) = if condition.bits.is_zero() { (if_false, if_true) } else { (if_true, if_false) };
    if condition.is_defined() {
        return usual.clone();
    }
    let mut others = other.scalars().into_iter();
    usual.map_scalars(&mut |usual| {
        let other = others.next().unwrap_or(usual);
        match [condition, usual, other].into_iter().find(|scalar| scalar.is_poison()) {
            Some(poison) => Scalar { state: poison.state.clone(), ..Scalar::poison(usual.bits.bits()) },
            None => {
                let open = usual.bits.xor(&other.bits).or(&usual.open_bits()).or(&other.open_bits());
                Scalar { provenance: usual.provenance, ..Scalar::partly_undef(usual.bits.clone(), open) }
            }
        }
    })
}

fn insert(whole: &Val, path: &[u32], part: &Val) -> Val {
    let Some((&index, rest)) = path.split_first() else { return part.clone() };
    let mut members = whole.lanes().to_vec();
    members[index as usize] = insert(&members[index as usize], rest, part);
    Val::Members(members.into())
}
