//! Turns a switch that picks constants into arithmetic, or a load from a table.

use passlens_ir::{
    ApInt, Block, Builder, Const, ConstData, Flags, Global, GlobalId, GlobalKind, Inst, IntPredicate, Intrinsic,
    Linkage, Module, Name, Op, Position, Type, UnnamedAddr, Value, Variable,
};

use super::Simplifier;
use super::edit::{branch, jump};
use super::outcomes::{Fallback, Outcomes};
use super::switches::case_number;
use crate::{Parameter, Rule};

pub const RULES: &[Rule] = &[TO_ARITHMETIC, TO_TABLE];

const TO_ARITHMETIC: Rule =
    Rule::new("switch-to-arithmetic", "constants that grow evenly, or fit in one word, can be computed from the case");
const TO_TABLE: Rule = Rule::new("switch-to-table", "a switch that picks constants is a load of table[x - first case]");

const MIN_CASES: usize = 3;
/// At least this many entries in a hundred are cases.
const MIN_DENSITY: u64 = 40;

/// How the constants for one phi are found. Entries that cannot be asked for are `None`.
enum Lookup {
    Same(Value),
    Linear {
        start: ApInt,
        step: ApInt,
    },
    /// All entries side by side in one integer.
    Packed(ApInt),
    Table(Vec<Option<Value>>),
}

pub fn switch_to_lookup(s: &mut Simplifier, block: Block) -> Option<()> {
    if !s.cx.settings.has(Parameter::SwitchToLookup) || s.body.successors(block).len() <= MIN_CASES {
        return None;
    }
    let terminator = s.body.terminator(block);
    let ctx = s.cx.ctx;
    let value = s.body[terminator].operand(0);
    let default = s.body.successors(block)[0];
    let outcomes = Outcomes::of(s.body, block)?;
    let numbers = || outcomes.cases.iter().map(|&(case, _)| case_number(s.body, case));
    let first = numbers().min_by(|a, b| a.signed_cmp(b)).filter(|first| first.bits() <= 64)?;
    let has_filler = !matches!(outcomes.fallback, Fallback::Elsewhere);
    // A few more entries save the subtraction.
    let first = if has_filler && first.below(3).is_some() && !first.is_negative() {
        ApInt::zero(first.bits())
    } else {
        first.clone()
    };
    let mut positions: Vec<u64> = numbers().map(|number| number.sub(&first).low_u64()).collect();
    let longest = (positions.len() as u64 * 100 / MIN_DENSITY).max(8);
    // Sparse cases may all be a power of two apart.
    let is_sparse = *positions.iter().max()? >= longest;
    let stride = if is_sparse { positions.iter().map(|at| at.trailing_zeros()).min()? } else { 0 };
    positions.iter_mut().for_each(|at| *at >>= stride);
    let len = positions.iter().max()?.checked_add(1)?;
    if len > longest || !has_filler && len != positions.len() as u64 {
        return None;
    }

    let mut lookups = Vec::new();
    for (column, &phi) in outcomes.phis.iter().enumerate() {
        let filler = if let Fallback::Values(values) = &outcomes.fallback { Some(values[column]) } else { None };
        let mut entries = vec![filler; len as usize];
        positions
            .iter()
            .zip(&outcomes.cases)
            .for_each(|(&at, (_, values))| entries[at as usize] = Some(values[column]));
        lookups.push(choose_lookup(s, s.body[phi].ty, entries)?);
    }
    let needs_table = lookups.iter().any(|lookup| matches!(lookup, Lookup::Table(_)));
    if needs_table {
        if s.cx.function.attrs.function.string(ctx, "no-jump-tables") == Some(b"true") {
            return None;
        }
        s.require(s.cx.costs.may_use_lookup_table(), terminator)?;
    }
    if !first.is_zero() || stride > 0 {
        s.require(s.cx.costs.may_compare_copy(s.body, value), terminator)?;
    }
    s.fire(if needs_table { &TO_TABLE } else { &TO_ARITHMETIC }, terminator)?;

    let ty = s.body.type_of(value);
    let b = &mut s.body.build_before(terminator);
    let mut index = if first.is_zero() { value } else { b.binary(Op::Sub, value, ctx.big_int(ty, first.clone())) };
    if stride > 0 {
        // A value between the cases gets high bits, and so is out of range.
        let by = ctx.int(ty, (first.bits() - stride).into());
        index = b.intrinsic(s.cx.module, Intrinsic::FShl, ty, &[index, index, by.into()]).into();
    }
    let is_total = matches!(outcomes.fallback, Fallback::Unreachable) || len.ilog2() >= first.bits();
    let in_range = (!is_total).then(|| b.icmp(IntPredicate::Ult, index, ctx.int(ty, len as i64)));
    let inside = s.body.add_block_after(block, Name::Text(ctx.symbol("switch.lookup")));
    let exit = s.body.build_at(Position::End(inside), terminator).jump(outcomes.join);
    for (&phi, lookup) in outcomes.phis.iter().zip(lookups) {
        let found = build_lookup(s, exit, lookup, index, s.body[phi].ty);
        s.body.add_pair(phi, found, inside);
    }
    s.replace_terminator(block, in_range.map_or(jump(inside), |in_range| branch(in_range, inside, default)));
    Some(())
}

/// Whether the constant is fixed by the time that the program is loaded.
fn fits_in_table(module: &Module, value: Value) -> bool {
    match module.ctx.as_const_data(value) {
        Some(&ConstData::Global(id)) => module[id].thread_local.is_none() && module[id].dll_storage.is_none(),
        Some(ConstData::Int(_) | ConstData::Float(_) | ConstData::Zero | ConstData::Undef | ConstData::Poison) => true,
        _ => false,
    }
}

fn choose_lookup(s: &Simplifier, ty: Type, entries: Vec<Option<Value>>) -> Option<Lookup> {
    let ctx = s.cx.ctx;
    let &first = entries.iter().flatten().next()?;
    if entries.iter().flatten().all(|&entry| entry == first) {
        return Some(Lookup::Same(first));
    }
    let is_scalar = ctx.is_int(ty) || ctx.is_float(ty) || ctx.is_ptr(ty);
    if !is_scalar || !entries.iter().flatten().all(|&entry| fits_in_table(s.cx.module, entry)) {
        return None;
    }
    let Some(bits) = ctx.int_bits(ty) else { return Some(Lookup::Table(entries)) };
    let number = |at: usize| ctx.as_int(entries[at]?);
    if let (Some(start), Some(second)) = (number(0), number(1)) {
        let step = second.sub(start);
        let expected = |at: usize| start.add(&step.mul(&ApInt::new(64, at as u64).zext_or_trunc(bits)));
        if (0..entries.len()).all(|at| number(at).is_none_or(|number| *number == expected(at))) {
            return Some(Lookup::Linear { start: start.clone(), step });
        }
    }
    let total = u64::from(bits) * entries.len() as u64;
    if total > s.cx.costs.register_bits().into() {
        return Some(Lookup::Table(entries));
    }
    let width = (total as u32).next_power_of_two().max(32);
    let placed = (0..entries.len()).filter_map(|at| Some(number(at)?.zext_or_trunc(width).shl(at as u32 * bits)));
    Some(Lookup::Packed(placed.fold(ApInt::zero(width), |word, entry| word.or(&entry))))
}

fn build_lookup(s: &mut Simplifier, at: Inst, lookup: Lookup, index: Value, ty: Type) -> Value {
    let (module, ctx) = (s.cx.module, s.cx.ctx);
    let b = &mut s.body.build_before(at);
    let scaled = |b: &mut Builder, ty, step: ApInt| {
        let index = b.resize(index, ty, false);
        if step.is_one() { index } else { b.binary(Op::Mul, index, ctx.big_int(ty, step)) }
    };
    match lookup {
        Lookup::Same(value) => value,
        Lookup::Linear { start, step } => {
            let product = scaled(b, ty, step);
            if start.is_zero() { product } else { b.binary(Op::Add, product, ctx.big_int(ty, start)) }
        }
        Lookup::Packed(word) => {
            let word_type = ctx.int_type(word.bits());
            let shift = scaled(b, word_type, ApInt::new(word.bits(), module.layout.size_in_bits(ty)));
            let shifted = b.binary(Op::LShr, ctx.big_int(word_type, word), shift);
            b.resize(shifted, ty, false)
        }
        Lookup::Table(entries) => {
            let constant = |entry: Option<Value>| entry.and_then(Value::as_const).unwrap_or_else(|| ctx.poison(ty));
            let table = add_table(module, s.cx.function_id, ty, entries.into_iter().map(constant).collect());
            let index = b.resize(index, module.layout.index_type(ctx.const_type(table)), false);
            let address = b.gep(Flags::INBOUNDS, ty, table.into(), &[index]);
            b.load(ty, address, module.layout.abi_align(ty)).into()
        }
    }
}

fn add_table(module: &Module, function: GlobalId, element: Type, entries: Vec<Const>) -> Const {
    let ctx = &module.ctx;
    let ty = ctx.array_type(element, entries.len() as u64);
    let variable = Variable { constant: true, init: Some(ctx.aggregate(ty, entries)), ..Variable::default() };
    let mut table = Global::new(Name::None, ty, GlobalKind::Variable(variable));
    table.linkage = Linkage::Private;
    table.unnamed_addr = Some(UnnamedAddr::Global);
    table.align = Some(module.layout.abi_align(element));
    table.address_space = module.layout.globals_space;
    module.address_of(module.add_constant_for(function, "switch.table", table))
}
