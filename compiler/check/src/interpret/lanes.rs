//! Turns a function of plain numbers into one of lanes that may be poison or partly `undef`.

use passlens_ir::{ApInt, Origin};
use smallvec::SmallVec;

use super::{Result, Scalar, Val};

/// Up to this many `undef` bits, an operation is tried on every value that they can take.
const EXHAUSTIVE_BITS: u32 = 8;
const RANDOM_SAMPLES: usize = 16;

/// A number, or `None` for poison.
pub(super) type Computed = Result<Option<ApInt>>;

/// Applies `compute` to each lane of the vectors among `args`, or once if there are none.
#[inline]
pub(super) fn each_lane(args: &[Val], mut compute: impl FnMut(&[&Scalar]) -> Result<Scalar>) -> Result<Val> {
    let mut at =
        |index| compute(&args.iter().map(|arg| arg.lane(index)).collect::<SmallVec<[_; 4]>>()).map(Val::Scalar);
    match args.iter().find(|arg| matches!(arg, Val::Members(_))) {
        Some(vector) => (0..vector.lanes().len()).map(at).collect(),
        None => at(0),
    }
}

/// Poison in gives poison out. With `undef` in, the result has every behaviour that some choice of those bits gives.
#[inline]
pub(super) fn lift(
    inputs: &[&Scalar],
    bits: u32,
    origin: Origin,
    mut compute: impl FnMut(&[&ApInt]) -> Computed,
) -> Result<Scalar> {
    if let Some(poison) = inputs.iter().find(|input| input.is_poison()) {
        return Ok(Scalar { state: poison.state.clone(), ..Scalar::poison(bits) });
    }
    let usual = compute(&inputs.iter().map(|input| &input.bits).collect::<SmallVec<[_; 4]>>())?;
    let result = if inputs.iter().all(|input| input.is_defined()) {
        usual.map(Scalar::from)
    } else {
        over_all_choices(inputs, usual, &mut compute)?
    };
    Ok(result.unwrap_or_else(|| Scalar::poison_from(bits, origin)))
}

fn over_all_choices(
    inputs: &[&Scalar],
    usual: Option<ApInt>,
    compute: &mut dyn FnMut(&[&ApInt]) -> Computed,
) -> Result<Option<Scalar>> {
    let mut results = Vec::new();
    for choice in choices(inputs) {
        let fill =
            |(input, chosen): (&&Scalar, ApInt)| input.bits.xor(&input.bits.xor(&chosen).and(&input.open_bits()));
        let values: Vec<ApInt> = inputs.iter().zip(choice).map(fill).collect();
        results.push(compute(&values.iter().collect::<Vec<_>>())?);
    }
    Ok(usual.and_then(|usual| {
        let none = ApInt::zero(usual.bits());
        let varying = results.into_iter().try_fold(none, |varying, result| Some(varying.or(&result?.xor(&usual))))?;
        Some(Scalar::partly_undef(usual, varying))
    }))
}

/// Values for the `undef` bits of each input: all if they are few, else the extremes and a fixed scatter.
fn choices(inputs: &[&Scalar]) -> Vec<Vec<ApInt>> {
    let open: u32 = inputs.iter().map(|input| input.open_bits().count_ones()).sum();
    let for_each_input = |make: &mut dyn FnMut(usize, u32) -> ApInt| -> Vec<ApInt> {
        inputs.iter().enumerate().map(|(index, input)| make(index, input.bits.bits())).collect()
    };
    if open <= EXHAUSTIVE_BITS {
        let spread =
            |mut counter: u32| for_each_input(&mut |index, _| deposit(&mut counter, inputs[index].open_bits()));
        return (0..1 << open).map(spread).collect();
    }
    let extremes = [ApInt::zero, ApInt::all_ones, ApInt::signed_min, ApInt::signed_max, ApInt::one];
    let mut choices = Vec::new();
    for (first, rest) in extremes.iter().flat_map(|first| extremes.iter().map(move |rest| (first, rest))) {
        choices.push(for_each_input(&mut |index, bits| if index == 0 { first(bits) } else { rest(bits) }));
    }
    // Only a copy of the other side makes a comparison equal.
    choices.extend(inputs.iter().map(|other| for_each_input(&mut |_, bits| other.bits.zext_or_trunc(bits))));
    let mut state = 1u64;
    let mut byte = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 56) as u8
    };
    let mut scatter = |_, bits: u32| ApInt::from_le_bytes(bits, &Vec::from_iter((0..bits.div_ceil(8)).map(|_| byte())));
    choices.extend((0..RANDOM_SAMPLES).map(|_| for_each_input(&mut scatter)));
    choices
}

/// Moves low bits of `source` to the places that `mask` has set.
fn deposit(source: &mut u32, mut mask: ApInt) -> ApInt {
    let mut result = ApInt::zero(mask.bits());
    while !mask.is_zero() {
        let bit = ApInt::one_bit(mask.bits(), mask.trailing_zeros());
        if *source & 1 != 0 {
            result = result.or(&bit);
        }
        (*source, mask) = (*source >> 1, mask.xor(&bit));
    }
    result
}
