//! `x86_vectorcallcc`: Windows' convention, but the first six floats and vectors are in the register of their position,
//! and the members of an `inreg` structure of such take whichever of those six are left.

use passlens_codegen::dag::{Assignment, Convention, Location, Part, Vt};
use passlens_codegen::mir::PhysReg;
use passlens_ir::{Align, Attr};

use crate::conventions::HOME_BYTES;
use crate::registers::xmm;

const VECTORS: [PhysReg; 6] = [xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5)];

#[inline(never)]
pub fn assign_arguments(convention: &Convention, parts: &[Part]) -> Result<Assignment, String> {
    let mut assignment = Assignment::default();
    let mut members = Vec::new();
    let mut free = VECTORS.to_vec();
    for (index, part) in parts.iter().enumerate() {
        let sized = |reg: PhysReg| Location::Reg(reg.with_bytes(part.ty.bytes() as u8));
        let position = assignment.stack_bytes as usize / 8;
        let is_vector = !part.ty.is_scalar_int() && part.ty != Vt::F80;
        if is_vector && part.parameter.attrs.has(Attr::InReg) {
            // The whole structure counts as one position, and beyond the sixth as none.
            if part.parameter.member.0 == 0 && part.index == 0 && position < VECTORS.len() {
                assignment.take_stack(8, Align::new(8));
            }
            members.push(index);
            assignment.locations.push(Location::Stack(0));
            continue;
        }
        let offset = assignment.take_stack(8, Align::new(8));
        let vector = VECTORS.get(position).copied().filter(|_| is_vector);
        let is_reference = part.by_value.is_some() || part.ty.bytes() > 8 && vector.is_none();
        assignment.by_reference.extend(is_reference.then_some(index));
        free.retain(|&reg| Some(reg) != vector);
        assignment.locations.push(match (vector, convention.integers.get(position)) {
            (Some(vector), _) => sized(vector),
            (None, Some(&general)) if is_reference => Location::Reg(general),
            (None, Some(&general)) => sized(general),
            (None, None) => Location::Stack(offset),
        });
    }
    if members.len() > free.len() {
        return Err("`x86_vectorcallcc` has no register for a member of an `inreg` argument".into());
    }
    for (index, reg) in members.into_iter().zip(free) {
        assignment.locations[index] = Location::Reg(reg.with_bytes(parts[index].ty.bytes() as u8));
    }
    assignment.stack_bytes = assignment.stack_bytes.max(HOME_BYTES);
    Ok(assignment)
}
