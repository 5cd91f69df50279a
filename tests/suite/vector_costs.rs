//! The costs that the vectorisers are told.

use passlens_ir::{Intrinsic, Op};
use passlens_opt::{Element, Operand, VectorUnit, Work};

use crate::machine::x86;

#[test]
fn costs_follow_the_cpu() {
    let [old, new] = ["x86-64", "x86-64-v3"].map(x86);
    let words = |lanes| Element::Int(32).times(lanes);
    let sum = |lanes| Work::Arithmetic(Op::Add, words(lanes), Operand::Any);
    assert_eq!([1, 4, 8, 16].map(|lanes| old.cost(&sum(lanes))), [1, 1, 2, 4]);
    assert_eq!([1, 4, 8, 16].map(|lanes| new.cost(&sum(lanes))), [1, 1, 1, 2]);

    let largest = Work::Intrinsic(Intrinsic::SMax, words(4));
    assert!(old.cost(&largest) > new.cost(&largest));

    let quotient = |lanes, divisor| new.cost(&Work::Arithmetic(Op::SDiv, words(lanes), divisor));
    assert!(quotient(8, Operand::Any) > 8 * quotient(1, Operand::Any));
    assert!(quotient(8, Operand::Constant(7)) < 2 * quotient(1, Operand::Constant(7)));
    assert!(!VectorUnit::has(&old, &Work::MaskedLoad(words(4))));
}
