//! The names that the rows for integers use.

use passlens_codegen::dag::patterns::{Function, Item, Shape, Vocabulary};
use passlens_codegen::dag::{Op, Selector, Val};
use passlens_ir::IntPredicate::{Sgt, Slt, Ugt, Ult};
use smallvec::{SmallVec, smallvec};

use super::flags::{is_test, set_flags, without_casts};
use super::operands::*;
use crate::constants::steps;
use crate::immediates::{is_arithmetic, is_logical, logical_near};
use crate::instructions::{FloatFlags, Int};

pub static VOCABULARY: Vocabulary =
    Vocabulary { tables: &[Int::table, FloatFlags::table], shapes: SHAPES, functions: FUNCTIONS, ..Vocabulary::EMPTY };

type Items = Option<SmallVec<[Item; 3]>>;

fn one(value: Option<Val>) -> Items {
    Some(smallvec![Item::Value(value?)])
}

fn two(found: Option<(Val, u32)>) -> Items {
    found.map(|(value, bits)| smallvec![Item::Value(value), Item::Number(bits.into())])
}

fn three<T: Into<i64>>(found: Option<(Val, T, T)>) -> Items {
    found.map(|(value, a, b)| smallvec![Item::Value(value), Item::Number(a.into()), Item::Number(b.into())])
}

fn factor(s: &Selector, value: Val, is_signed: bool) -> Items {
    one(as_word(s, value, is_signed).or_else(|| s.fits(value, 32, is_signed).then_some(value)))
}

const SHAPES: &[(&str, Shape)] = &[
    ("shifted", |s, value| three(as_shifted(s, value, false))),
    ("moved", |s, value| three(as_shifted(s, value, true))),
    ("extended", |s, value| three(as_extended(s, value))),
    ("placed", |s, value| three(as_placed(s, value).filter(|_| s.has_one_use(value)))),
    ("extracted", |s, value| three(as_extracted(s, value).filter(|_| s.has_one_use(value)))),
    ("unsigned", |s, value| two(as_zero_extended(s, value))),
    ("signed", |s, value| two(as_sign_extended(s, value))),
    ("uword", |s, value| factor(s, value, false)),
    ("sword", |s, value| factor(s, value, true)),
    ("amount", |s, value| one(Some(bare_amount(s, value, value.ty.bits())))),
    // A comparison's 0 or 1, which nothing else needs in a register.
    ("test", |s, value| one(is_test(s, value).then_some(value))),
];

fn numbers<const N: usize>(items: &[Item]) -> Option<[u64; N]> {
    items.iter().map(|item| item.number()).collect::<Option<SmallVec<[_; 3]>>>()?[..].try_into().ok()
}

/// Whether two constants are related like this.
fn related(s: &Selector, items: &[Item], second: fn(u64) -> u64) -> Option<i64> {
    let (a, b) = (items[0].value()?, items[1].value()?);
    Some((second(number(s, a)?) & low_mask(a.ty.bits()) == number(s, b)?).into())
}

/// The ones from the lowest bit of a mask to its highest.
fn span(mask: u64) -> u64 {
    low_mask(64 - mask.leading_zeros()) & !low_mask(mask.trailing_zeros())
}

/// Whether `x & mask` is `x` without the field, and nothing else.
fn clears(s: &Selector, x: Val, [mask, lsb, width]: [u64; 3]) -> bool {
    let field = low_mask(width as u32) << lsb;
    (mask ^ !field) & !known_zeros(s, x) & low_mask(x.ty.bits()) == 0
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("twelve", |_, items| Some(is_arithmetic(items[0].number()?).into())),
    ("logical", |_, items| numbers(items).map(|[mask, bits]| is_logical(mask, bits as u32).into())),
    // How many instructions a constant of this many bits takes.
    ("moves", |_, items| numbers(items).map(|[number, bits]| steps(number, bits as u32).len() as i64)),
    ("lowest", |_, items| Some(items[0].number()?.trailing_zeros().into())),
    ("span", |_, items| Some(span(items[0].number()?) as i64)),
    // The mask's gaps, in a background of ones.
    ("gaps", |_, items| numbers(items).map(|[mask, bits]| ((mask | !span(mask)) & low_mask(bits as u32)) as i64)),
    // A logical immediate that does to the value what the mask does.
    ("fitted", |s, items| {
        let x = items[0].value()?;
        Some(logical_near(items[1].number()?, known_zeros(s, x), x.ty.bits())? as i64)
    }),
    ("clears", |s, items| Some(clears(s, items[0].value()?, numbers(&items[1..])?).into())),
    ("vacant", |s, items| {
        let [lsb, width] = numbers(&items[1..])?;
        Some(clears(s, items[0].value()?, [u64::MAX, lsb, width]).into())
    }),
    ("complement", |s, items| related(s, items, |number| !number)),
    ("negative", |s, items| related(s, items, u64::wrapping_neg)),
    // Two comparisons of the same values that cannot both hold.
    ("exclusive", |s, items| {
        let [a, b] = [items[0].value()?, items[1].value()?].map(|test| s.node_if(without_casts(s, test), Op::ICmp));
        let (a, b) = (a?, b?);
        let is_strict = matches!(a.int_predicate(), Sgt | Slt | Ugt | Ult);
        Some((a.operands == b.operands && is_strict && a.int_predicate().swapped() == b.int_predicate()).into())
    }),
    // These two emit the comparison, so they stand last in a result, when nothing can fail any more.
    ("when", |s, items| Some(set_flags(s, items[0].value()?).code())),
    ("unless", |s, items| Some(set_flags(s, items[0].value()?).opposite().code())),
];
