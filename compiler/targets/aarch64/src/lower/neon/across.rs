//! The intrinsics that combine the lanes of one vector. Those on floats have an order, which `vecreduce` has not.

use passlens_codegen::dag::{Builder, Data, Op, Val, Vt};

use super::{Fault, Lowered, expect, instruction, opcode_named};
use crate::instructions::SimdFloat;

pub(super) fn reduce(b: &Builder, name: &str, ty: Vt, vector: Val) -> Lowered {
    let (shape, stem) = (vector.ty, name.trim_end_matches('v'));
    let is_vector = shape.lanes() > 1 && b.is_legal_type(shape);
    let extension = if name.starts_with('s') { Op::SExt } else { Op::ZExt };
    let op = match stem {
        "fadd" | "fmax" | "fmin" | "fmaxnm" | "fminnm" => {
            expect(is_vector && shape.is_float() && ty == shape.scalar())?;
            return of_floats(b, stem, vector);
        }
        "saddl" | "uaddl" => {
            expect(is_vector && shape.is_int() && ty.is_scalar_int() && ty.bits() >= 2 * shape.bits())?;
            let wide = Vt::int(2 * shape.bits()).filling(64);
            let sum = match shape.lanes() {
                2 => instruction(b, opcode_named(&format!("{stem}p"))?, wide, wide, &[vector])?,
                _ => instruction(b, opcode_named(name)?, shape, wide, &[vector])?,
            };
            return Ok(b.resize(extension, b.lane(sum, 0), ty));
        }
        "sadd" | "uadd" => Op::Add,
        "smax" | "smin" | "umax" | "umin" => Op::from_name(stem).ok_or(Fault::Unknown)?,
        _ => return Err(Fault::Unknown),
    };
    expect(is_vector && shape.is_int() && ty.is_scalar_int() && ty.bits() >= shape.bits())?;
    Ok(b.resize(extension, b.value_with(Op::Reduce, shape.scalar(), &[vector], Data::Op(op)), ty))
}

fn of_floats(b: &Builder, stem: &str, mut vector: Val) -> Lowered {
    let shape = vector.ty;
    if stem == "fadd" {
        for _ in 1..shape.lanes().ilog2() {
            vector = instruction(b, SimdFloat::VFaddp.into(), shape, shape, &[vector, vector])?;
        }
    }
    let form = if stem == "fadd" || shape.lanes() == 2 { "pScalar" } else { "v" };
    instruction(b, opcode_named(&format!("{stem}{form}"))?, shape, shape.scalar(), &[vector])
}
