//! Valid IR, mutated so that it stays valid, compiles for each target or gets a diagnostic that blames the input.
#![no_main]

use fastrand::Rng;
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

/// Words that can stand in for each other.
const FAMILIES: &[&str] = &[
    "i1 i7 i8 i16 i32 i33 i64 i65 i128 i200 <2_x_i32> <3_x_i8> <4_x_i1> <4_x_i32> <16_x_i8> <5_x_i64>",
    "half bfloat float double fp128 <4_x_float> <3_x_double>",
    "add sub mul and or xor shl lshr ashr udiv sdiv urem srem",
    "fadd fsub fmul fdiv frem",
    "eq ne ult ule ugt uge slt sle sgt sge",
    "zext sext trunc bitcast",
    "0 1 2 3 4 7 8 31 32 64 255 4096 -1 -8 2147483647 -9223372036854775808 undef poison zeroinitializer",
    "true false undef poison",
];

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(|c: char| !(c.is_alphanumeric() || "%@._-".contains(c))).filter(|word| !word.is_empty());
    pieces.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

fn mutate(rng: &mut Rng, text: &str) -> Option<String> {
    let all: Vec<_> = words(text).collect();
    let &(start, old) = rng.choice(&all)?;
    let family = FAMILIES.iter().find(|family| family.split(' ').any(|word| word == old));
    let new = match family {
        Some(family) => rng.choice(Vec::from_iter(family.split(' ')))?.replace('_', " "),
        None if old.starts_with(['%', '@']) => rng.choice(&all)?.1.into(),
        None => {
            let mut lines: Vec<_> = text.lines().collect();
            let line = lines.remove(rng.usize(..lines.len()));
            if rng.bool() {
                lines.insert(rng.usize(..=lines.len()), line);
            }
            return Some(lines.join("\n"));
        }
    };
    // A type changes everywhere at once, or its users would not agree.
    let is_everywhere = FAMILIES[..2].iter().any(|types| family == Some(types));
    let mut mutant = text.to_owned();
    for &(at, _) in all.iter().rev().filter(|&&(at, word)| at == start || is_everywhere && word == old) {
        mutant.replace_range(at..at + old.len(), &new);
    }
    Some(mutant)
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let (mut rng, text) = (Rng::with_seed(seed.into()), String::from_utf8_lossy(&data[..size]));
    let is_valid = |mutant: &String| mutant.len() <= max_size && passlens_ir::parse(mutant).is_ok();
    let Some(mutant) = (0..30).find_map(|_| mutate(&mut rng, &text).filter(is_valid)) else { return size };
    data[..mutant.len()].copy_from_slice(mutant.as_bytes());
    mutant.len()
});

fuzz_target!(|ir: &str| -> Corpus {
    if passlens_ir::parse(ir).is_err() {
        return Corpus::Reject;
    }
    // The text picks the level and the CPU, so that a failure repeats.
    let choice = ir.bytes().map(usize::from).sum::<usize>();
    for target in passlens::targets() {
        let mut options = passlens::Options::default();
        options.target = Some(target.name.into());
        options.cpu = Some(target.cpus[choice / 4 % target.cpus.len()].into());
        options.passes = Some(if choice.is_multiple_of(2) { "O2" } else { "none" }.into());
        options.plain_code = choice % 4 == 1;
        for error in passlens::compile(ir, &options).err().unwrap_or_default() {
            let is_ours = ["internal error", "the machine IR is broken", "the target has no instruction"];
            assert!(!is_ours.iter().any(|start| error.message.starts_with(start)), "{options:?}: {}", error.message);
        }
    }
    Corpus::Keep
});
