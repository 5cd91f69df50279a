//! What attributes and metadata demand of a value: breaking some makes it poison, and others is undefined behaviour.

use passlens_ir::{ApInt, Attr, AttrSet, AttrValue, Context, InstData, Symbol, Type};

use super::float::may_be_in_classes;
use super::{Machine, Result, Scalar, Val, undefined};

/// Half-open and wrapping.
pub(crate) type Range<'a> = (&'a ApInt, &'a ApInt);

/// The ranges of an instruction's `!range`, and the attributes that mean the same as the rest of its metadata.
pub(crate) fn metadata_demands<'a>(ctx: &'a Context, data: &InstData) -> (Vec<Range<'a>>, AttrSet) {
    let numbers = |kind| -> Vec<&ApInt> {
        data.metadata
            .get(kind)
            .iter()
            .flat_map(|&node| ctx.node(node).items())
            .filter_map(|it| it.as_int(ctx))
            .collect()
    };
    let mut attrs = AttrSet::default();
    for (kind, attr) in [
        (Symbol::NONNULL, Attr::NonNull),
        (Symbol::NOUNDEF, Attr::NoUndef),
        (Symbol::ALIGN, Attr::Align),
        (Symbol::DEREFERENCEABLE, Attr::Dereferenceable),
        (Symbol::DEREFERENCEABLE_OR_NULL, Attr::DereferenceableOrNull),
    ] {
        if data.metadata.has(kind) {
            attrs.set(attr, numbers(kind).first().map_or(AttrValue::None, |number| AttrValue::Int(number.low_u64())));
        }
    }
    (numbers(Symbol::RANGE).chunks_exact(2).map(|pair| (pair[0], pair[1])).collect(), attrs)
}

impl Machine<'_> {
    pub(super) fn apply_metadata(&self, data: &InstData, mut value: Val) -> Result<Val> {
        if data.metadata.iter().any(|(kind, _)| kind != Symbol::TBAA && kind != Symbol::DBG) {
            let (ranges, attrs) = metadata_demands(self.ctx, data);
            if !ranges.is_empty() {
                value = self.poison_unless(&value, |lane| is_in_ranges(lane, &ranges));
            }
            self.apply_attributes(&[&attrs], data.ty, &mut value, "the loaded value")?;
        }
        Ok(value)
    }

    fn poison_unless(&self, value: &Val, holds: impl Fn(&Scalar) -> bool) -> Val {
        value.map_scalars(&mut |lane| {
            if lane.is_poison() || holds(lane) {
                lane.clone()
            } else {
                Scalar::poison_from(lane.bits.bits(), self.origin)
            }
        })
    }

    /// Applies those of a call and of its callee together.
    pub(super) fn apply_attributes(&self, sets: &[&AttrSet], ty: Type, value: &mut Val, what: &str) -> Result<()> {
        for (attr, argument) in sets.iter().flat_map(|set| set.iter()) {
            *value = match (attr, argument) {
                (Attr::NonNull, _) => self.poison_unless(value, |lane| !lane.bits.is_subset_of(&lane.open_bits())),
                (Attr::Align, &AttrValue::Int(align)) if !sets.iter().any(|set| set.has(Attr::ByVal)) => {
                    self.poison_unless(value, |lane| lane.bits.or(&lane.open_bits()).low_u64() & (align - 1) == 0)
                }
                (Attr::Range, AttrValue::Range(start, end)) => {
                    self.poison_unless(value, |lane| is_in_ranges(lane, &[(start, end)]))
                }
                (Attr::NoFpClass, &AttrValue::Int(classes)) if let Some(kind) = self.ctx.scalar_float_kind(ty) => {
                    self.poison_unless(value, |lane| !may_be_in_classes(kind, lane, classes))
                }
                _ => continue,
            };
        }
        for set in sets {
            if set.has(Attr::NoUndef) && !matches!(value, Val::Scalar(scalar) if scalar.is_defined()) {
                value.require_definite(self.ctx, &format!("{what}, which is `noundef`,"))?;
            }
            for attr in [Attr::Dereferenceable, Attr::DereferenceableOrNull] {
                if let (Some(size), Val::Scalar(pointer)) = (set.int(attr), &*value) {
                    let is_null = pointer.definite(self.ctx, what)?.is_zero();
                    if !(is_null && attr == Attr::DereferenceableOrNull) {
                        self.require_dereferenceable(pointer, size, what)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn require_dereferenceable(&self, pointer: &Scalar, size: u64, what: &str) -> Result<()> {
        let size_is_unknown = self.memory.slot_of(pointer).is_some() && self.memory.bounds(pointer).is_none();
        if size == 0 || size_is_unknown || self.memory.place(pointer, size).is_some() {
            return Ok(());
        }
        undefined(format!("{what} is not `dereferenceable({size})`"))
    }
}

/// Of a value with `undef` bits, the least and the greatest are tried.
fn is_in_ranges(value: &Scalar, ranges: &[Range]) -> bool {
    let (open, sign) = (value.open_bits(), ApInt::signed_min(value.bits.bits()));
    let least = value.bits.and(&open.not());
    let samples = [least.or(&open), least.or(&open.and(&sign)), least.or(&open.and(&sign.not())), least];
    let holds =
        |sample: &ApInt, &(start, end): &Range| start.bits() != sample.bits() || sample.sub(start).ult(&end.sub(start));
    samples.iter().all(|sample| ranges.iter().any(|range| holds(sample, range)))
}
