//! Constants and constant expressions.

use super::Printer;
use super::text::Text;
use crate::{ApFloat, ApInt, Const, ConstData, ConstExpr, Extra, FloatKind, InlineAsm, Type, TypeData};

/// LLVM writes out a vector that is filled with something other than a number. Longer ones stay a `splat` here.
const MAX_SPELT_OUT_LANES: u32 = 64;

impl Printer<'_> {
    pub(super) fn typed_constant(&mut self, constant: Const) {
        self.ty(self.ctx.const_type(constant));
        self.put(" ");
        self.constant(constant);
    }

    pub(super) fn constant(&mut self, constant: Const) {
        let ty = self.ctx.const_type(constant);
        match self.ctx.const_data(constant) {
            ConstData::Int(int) if ty == Type::I1 => self.put(if int.is_zero() { "false" } else { "true" }),
            ConstData::Int(int) => self.int(int),
            ConstData::Float(float) => self.float(*float),
            ConstData::Zero if self.ctx.is_ptr(ty) => self.put("null"),
            ConstData::Zero => self.put(if ty == Type::TOKEN { "none" } else { "zeroinitializer" }),
            ConstData::Undef => self.put("undef"),
            ConstData::Poison => self.put("poison"),
            ConstData::Splat(lane) => self.splat(ty, *lane),
            ConstData::Bytes(bytes) => {
                self.put("c");
                self.out.text.quoted(bytes);
            }
            ConstData::Aggregate(members) => self.aggregate(ty, members),
            ConstData::Global(id) => self.global_name(*id),
            ConstData::BlockAddress(function, block) => self.block_address(*function, *block, ty),
            ConstData::DsoLocalEquivalent(id) => {
                self.put("dso_local_equivalent ");
                self.global_name(*id);
            }
            ConstData::NoCfi(id) => {
                self.put("no_cfi ");
                self.global_name(*id);
            }
            ConstData::PtrAuth(operands) => self.constants("ptrauth (", operands, ")"),
            ConstData::Expr(expr) => self.expression(ty, expr),
            ConstData::InlineAsm(asm) => self.inline_assembly(asm),
            ConstData::Metadata(metadata) => self.metadata(*metadata),
        }
    }

    pub(super) fn int(&mut self, int: &ApInt) {
        match int.to_i64() {
            Some(small) => {
                self.put_if(small < 0, "-");
                self.number(small.unsigned_abs());
            }
            None => write!(self.out, "{int}"),
        }
    }

    fn float(&mut self, float: ApFloat) {
        let high = (float.bits >> 64) as u64;
        let low = float.bits as u64;
        let double = match float.kind {
            FloatKind::Half => return write!(self.out, "0xH{low:04X}"),
            FloatKind::BFloat => return write!(self.out, "0xR{low:04X}"),
            FloatKind::X86Fp80 => return write!(self.out, "0xK{high:04X}{low:016X}"),
            FloatKind::Fp128 => return write!(self.out, "0xL{low:016X}{high:016X}"),
            FloatKind::PpcFp128 => return write!(self.out, "0xM{low:016X}{high:016X}"),
            FloatKind::Double => low,
            // Converting would make a signalling NaN quiet.
            FloatKind::Float if float.is_nan() => (low >> 31) << 63 | 0x7ff << 52 | (low & 0x7f_ffff) << 29,
            FloatKind::Float => float.to_f64().to_bits(),
        };
        // Decimal is used where six digits give the value exactly.
        let decimal = format!("{:.5e}", f64::from_bits(double));
        match decimal.split_once('e').filter(|_| decimal.parse().map(f64::to_bits) == Ok(double)) {
            Some((digits, exponent)) => write!(self.out, "{digits}0e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
            None => write!(self.out, "0x{double:X}"),
        }
    }

    fn constants(&mut self, open: &str, members: &[Const], close: &str) {
        self.put(open);
        self.list(members.iter().copied(), Self::typed_constant);
        self.put(close);
    }

    fn splat(&mut self, ty: Type, lane: Const) {
        let is_number = matches!(self.ctx.const_data(lane), ConstData::Int(_) | ConstData::Float(_));
        let is_leaf = self.ctx.const_operands(lane).is_empty();
        match self.ctx.lanes(ty).filter(|&lanes| !is_number && is_leaf && lanes <= MAX_SPELT_OUT_LANES) {
            Some(lanes) => self.aggregate(ty, &vec![lane; lanes as usize]),
            None => self.constants("splat (", &[lane], ")"),
        }
    }

    fn aggregate(&mut self, ty: Type, members: &[Const]) {
        match self.ctx.type_data(ty) {
            TypeData::Array { .. } => self.constants("[", members, "]"),
            TypeData::Vector { .. } => self.constants("<", members, ">"),
            _ if self.ctx.struct_body(ty).is_some_and(|body| body.packed) => self.constants("<{ ", members, " }>"),
            _ => self.constants("{ ", members, " }"),
        }
    }

    fn expression(&mut self, ty: Type, expr: &ConstExpr) {
        self.put(expr.op.name());
        self.flags(expr.flags);
        self.predicate(&expr.extra);
        if let Some((low, high)) = expr.in_range {
            write!(self.out, " inrange({low}, {high})");
        }
        self.put(" (");
        if let Extra::Gep(source) = expr.extra {
            self.ty(source);
            self.put(", ");
        }
        self.list(expr.operands.iter().copied(), Self::typed_constant);
        if let Extra::Mask(mask) = &expr.extra {
            self.shuffle_mask(ty, mask);
        }
        if expr.op.is_cast() {
            self.put(" to ");
            self.ty(ty);
        }
        self.put(")");
    }

    /// With the comma before it.
    pub(super) fn shuffle_mask(&mut self, result: Type, mask: &[i32]) {
        self.put(", ");
        self.ty(self.ctx.with_scalar(result, Type::I32));
        if mask.iter().all(|&lane| lane == 0) {
            return self.put(" zeroinitializer");
        }
        if mask.iter().all(|&lane| lane < 0) {
            return self.put(" poison");
        }
        self.put(" <");
        self.list(mask, |printer, &lane| {
            printer.put("i32 ");
            match u32::try_from(lane) {
                Ok(lane) => printer.number(lane),
                Err(_) => printer.put("poison"),
            }
        });
        self.put(">");
    }

    fn inline_assembly(&mut self, asm: &InlineAsm) {
        self.put("asm ");
        self.put_if(asm.side_effects, "sideeffect ");
        self.put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel, "inteldialect ");
        self.put_if(asm.unwinds, "unwind ");
        self.string(asm.text);
        self.put(", ");
        self.string(asm.constraints);
    }
}
