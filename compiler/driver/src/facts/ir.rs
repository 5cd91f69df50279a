//! What the analyses say about a value or a loop.

use passlens_codegen::Target;
use passlens_ir::{Body, GlobalId, Module, Value, print};
use passlens_opt::analysis::known_bits::KnownBits;
use passlens_opt::analysis::scev::ScalarEvolution;
use passlens_opt::analysis::{Analyses, Query};

/// A wider value's bits would not fit on a line.
const MAX_BITS_SHOWN: u32 = 128;

/// `word` is a value's name, or a block's with or without its `%`.
pub fn about(module: &Module, target: &dyn Target, function: GlobalId, word: &str) -> Vec<String> {
    let Some(body) = module.has(function).then(|| module[function].body()).flatten() else { return Vec::new() };
    let analyses = Analyses::default();
    let dominators = analyses.dominators(body);
    let query = Query::new(module, module.function(function), body).with_dominators(&dominators);
    let tables = ScalarEvolution::new(module, query.function, body, &analyses);
    if let Some(value) = find_value(module, body, word) {
        let recurrence = tables.on(body).describe(value).map(|formula| format!("Recurrence: {formula}"));
        let placement = target.describe_value(module, function, body, value);
        return placement.into_iter().chain(recurrence).chain(about_value(query, value)).collect();
    }
    let is_named =
        |&block: &_| print::block(module, body, block).trim_start_matches('%') == word.trim_start_matches('%');
    let header = body.blocks().find(is_named).filter(|&block| tables.loops.is_header(block));
    let Some(id) = header.and_then(|header| tables.loops.innermost(header)) else { return Vec::new() };
    vec![format!("The header of a loop at depth {}.", tables.loops[id].depth), tables.on(body).describe_loop(id)]
}

fn find_value(module: &Module, body: &Body, word: &str) -> Option<Value> {
    let arguments = (0..body.params().len() as u32).map(Value::Arg);
    let mut values = arguments.chain(body.all_insts().map(Value::Inst)).take_while(|_| word.starts_with('%'));
    values.find(|&value| print::value(module, body, value) == word)
}

fn about_value(query: Query, value: Value) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some(width) = query.width(value).filter(|&width| width <= MAX_BITS_SHOWN) {
        let known = query.known_bits(value);
        facts.push(if known.is_unknown() { "No bit is known.".into() } else { format!("Bits: {}", spell(&known)) });
        if query.ctx.address_space(query.ctx.scalar_type(query.ty(value))).is_some() {
            facts.extend(query.is_non_zero(value).then(|| "It is not null.".into()));
        } else if width > 1 {
            let range = query.tight_range(value, true);
            facts.extend((!range.is_full()).then(|| format!("Range: {range}")));
        }
    }
    facts.push(match (query.is_never_poison(value), query.is_never_undef(value)) {
        (true, true) => "It is never poison or undef.".into(),
        (true, false) => "It is never poison, but may be undef.".into(),
        (false, _) => "It may be poison.".into(),
    });
    facts
}

/// The highest bit first, in bytes, with `?` for one that is not known.
fn spell(known: &KnownBits) -> String {
    let digit = |bit| match (known.zero.bit(bit), known.one.bit(bit)) {
        (true, _) => '0',
        (_, true) => '1',
        _ => '?',
    };
    let digits = (0..known.bits()).rev().flat_map(|bit| [Some(digit(bit)), (bit > 0 && bit % 8 == 0).then_some(' ')]);
    digits.flatten().collect()
}
