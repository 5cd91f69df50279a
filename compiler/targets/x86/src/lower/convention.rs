//! The System V calling convention.

use passlens_codegen::dag::{Assignment, Location, Part, Signature, Vt};
use passlens_codegen::mir::PhysReg;
use passlens_ir::{Align, Attr, CallConv};

use crate::registers::{R8, R9, R10, RAX, RCX, RDI, RDX, RSI, X87, xmm};

pub const INTEGER_ARGUMENTS: [PhysReg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const VECTOR_ARGUMENTS: u16 = 8;

/// Floats that no instruction works on still travel in vector registers.
pub fn passed_as(ty: Vt) -> Vt {
    match ty {
        Vt::F16 | Vt::BF16 => Vt::F32,
        Vt::F128 => Vt::I64.vector(2),
        _ if ty.is_vector() && ty.bits() == 16 => ty.as_int(),
        _ => ty,
    }
}

/// Conventions that belong to 32-bit x86, ARM or a GPU mean nothing here, and count as the C one.
fn follows_system_v(conv: CallConv) -> bool {
    let is_foreign = matches!(conv.0, 64..=72 | 75 | 76 | 97) || conv == CallConv::AMDGPU_KERNEL;
    is_foreign || matches!(conv, CallConv::C | CallConv::FAST | CallConv::COLD | CallConv::TAIL | CallConv::X86_64_SYSV)
}

fn sized(reg: PhysReg, ty: Vt) -> PhysReg {
    reg.with_bytes(ty.bytes() as u8)
}

pub fn assign_arguments(signature: &Signature, parts: &[Part]) -> Result<Assignment, String> {
    if !follows_system_v(signature.conv) {
        return Err(format!(
            "calling convention {} is not supported on x86-64, where calls follow System V",
            signature.conv.0
        ));
    }
    let mut assignment = Assignment { stack_align: 16, ..Assignment::default() };
    let (mut integers, mut vectors) = (&INTEGER_ARGUMENTS[..], 0..VECTOR_ARGUMENTS);
    let mut is_pair_on_stack = false;
    for part in parts {
        let (whole, attrs) = (part.parameter.ty, &part.parameter.attrs);
        if let Some(attr) =
            [Attr::InAlloca, Attr::Preallocated, Attr::SwiftError].into_iter().find(|&attr| attrs.has(attr))
        {
            return Err(format!("`{}` parameters are not supported on x86-64", attr.name()));
        }
        // The halves of an `i128` go together, and a `long double` is always in memory.
        let is_pair = part.count == 2 && !whole.is_vector();
        if part.index == 0 {
            is_pair_on_stack = is_pair && integers.len() < 2;
        }
        let register = match () {
            _ if part.by_value.is_some() || is_pair_on_stack || part.ty == Vt::F80 => None,
            _ if attrs.has(Attr::Nest) => Some(R10),
            _ if part.ty.is_scalar_int() => integers.split_off_first().copied(),
            _ if part.ty.bytes() > 16 && signature.is_variadic => None,
            _ => vectors.next().map(xmm),
        };
        let natural = if is_pair && part.index == 0 { Align::new(16) } else { part.ty.natural_align() };
        let (size, align) = part.by_value.unwrap_or((part.ty.bytes(), natural));
        let word = Align::new(8);
        let location = match register {
            Some(register) => Location::Reg(sized(register, part.ty)),
            None => Location::Stack(assignment.take_stack(word.round_up(size), align.max(word))),
        };
        assignment.locations.push(location);
    }
    Ok(assignment)
}

pub fn assign_results(parts: &[Part]) -> Option<Vec<PhysReg>> {
    let (mut integers, mut vectors) = ([RAX, RDX, RCX].into_iter(), 0..4);
    let mut on_x87_stack = [X87; 2].into_iter();
    let register = |part: &Part| {
        if part.ty == Vt::F80 {
            return on_x87_stack.next();
        }
        let register = match part.ty.is_scalar_int() {
            true => integers.next()?,
            false => xmm(vectors.next().filter(|&number| part.ty.is_vector() || number < 2)?),
        };
        Some(sized(register, part.ty))
    };
    parts.iter().map(register).collect()
}
