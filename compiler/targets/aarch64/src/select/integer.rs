//! Integer arithmetic.

use passlens_codegen::dag::patterns::{Patterns, Vocabulary};
use passlens_codegen::dag::{Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::VReg;

use crate::AArch64;
use crate::immediates::is_arithmetic;
use crate::instructions::Int;

static VOCABULARY: Vocabulary = Vocabulary {
    tables: &[Int::table],
    functions: &[("twelve", |_, items| Some(is_arithmetic(items[0].number()?).into()))],
    ..Vocabulary::EMPTY
};

static PATTERNS: Patterns = Patterns::new(
    &VOCABULARY,
    &[
        ("add-immediate", "[i32,i64]: x + C => AddImm[32,64](x, C) if twelve(C)"),
        ("add-negative", "[i32,i64]: x + C => SubImm[32,64](x, -C) if twelve(-C)"),
        ("multiply-add", "[i32,i64]: x + (y * z) => Madd[32,64](y, z, x)"),
        ("arithmetic", "[i32,i64]: x {+,-,*,&} y => {Add,Sub,Mul,And}[32,64](x, y)"),
    ],
);

/// Puts a number in a general register.
pub(crate) fn constant(s: &Selector, to: VReg, number: u64, bits: u32) {
    let mut partial = s.temporary(s.env.lowering.register_class(passlens_codegen::dag::Vt::int(bits), false));
    emit!(s, Int::MovImm32.of_bits(bits), partial, (number & 0xffff) as i64);
    for shift in (16..bits).step_by(16) {
        let next = if shift + 16 == bits { to } else { s.temporary(&crate::registers::X) };
        emit!(s, Int::Movk32.of_bits(bits), next, partial, (number >> shift & 0xffff) as i64, i64::from(shift));
        partial = next;
    }
}

impl AArch64 {
    pub(super) fn select_integer(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        if node.op == Op::Constant {
            let result: Val = s.result(id, 0);
            constant(s, s.def(result), s.constant(result)?.low_u64(), result.ty.bits());
            return Some(());
        }
        PATTERNS.select(s, id)
    }
}
