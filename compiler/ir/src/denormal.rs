//! What a function's arithmetic makes of subnormal numbers.

use crate::{ApFloat, AttrSet, Context, FloatKind};

crate::keywords! {
    #[derive(Default)]
    pub enum Denormals {
        #[default]
        Kept = "ieee",
        SignedZero = "preserve-sign",
        PositiveZero = "positive-zero",
        /// Any of the others, as the program has set the machine.
        Dynamic = "dynamic",
    }
}

impl Denormals {
    /// What stands for `value`. `None` if that is only known when the program runs.
    pub fn apply(self, value: ApFloat) -> Option<ApFloat> {
        match self {
            _ if !value.is_denormal() => Some(value),
            Self::Kept => Some(value),
            Self::SignedZero => Some(ApFloat::zero(value.kind).with_sign(value.is_negative())),
            Self::PositiveZero => Some(ApFloat::zero(value.kind)),
            Self::Dynamic => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenormalMode {
    /// Results may be flushed like this.
    pub output: Denormals,
    /// Operands must be.
    pub input: Denormals,
}

impl DenormalMode {
    /// For floats of this kind, in a function with these attributes.
    pub fn of(ctx: &Context, function: &AttrSet, kind: FloatKind) -> Self {
        let own = if kind == FloatKind::Float { function.string(ctx, "denormal-fp-math-f32") } else { None };
        let Some(text) = own.or_else(|| function.string(ctx, "denormal-fp-math")) else { return Self::default() };
        let text = String::from_utf8_lossy(text);
        let read = |word: &str| match word {
            "" => Denormals::Kept,
            _ => Denormals::from_name(word).unwrap_or(Denormals::Dynamic),
        };
        match text.split_once(',') {
            Some((output, "")) => Self { output: read(output), input: read(output) },
            Some((output, input)) => Self { output: read(output), input: read(input) },
            None => Self { output: read(&text), input: read(&text) },
        }
    }

    /// The function's modes for `float`, and for the other kinds.
    pub fn both(ctx: &Context, function: &AttrSet) -> [Self; 2] {
        [FloatKind::Float, FloatKind::Double].map(|kind| Self::of(ctx, function, kind))
    }

    /// An operand as the function's arithmetic sees it.
    pub fn operand(ctx: &Context, function: &AttrSet, value: ApFloat) -> Option<ApFloat> {
        if value.is_denormal() { Self::of(ctx, function, value.kind).input.apply(value) } else { Some(value) }
    }

    /// A result as the function's arithmetic gives it.
    pub fn result(ctx: &Context, function: &AttrSet, value: ApFloat) -> Option<ApFloat> {
        if value.is_denormal() { Self::of(ctx, function, value.kind).output.apply(value) } else { Some(value) }
    }
}
