//! What instructions cost on a vector unit, in the same terms for scalars and for vectors.

use passlens_ir::{Attr, Body, Extra, InstData, Intrinsic, Module, Op, Type, Value};

use super::float_class::is_float_arithmetic;
use crate::{Cost, Element, Operand, PassContext, Shape, VectorUnit, Work};

const MAX_LANES: u32 = 64;

#[derive(Clone, Copy)]
pub struct Prices<'a> {
    pub unit: &'a dyn VectorUnit,
    module: &'a Module,
    is_strict: bool,
}

impl<'a> Prices<'a> {
    /// For what the unit cannot be asked about.
    pub const UNKNOWN: Cost = 10_000;

    /// `None` where the function may get no vectors that it did not ask for.
    pub fn of(cx: &PassContext<'a>) -> Option<Self> {
        let attrs = &cx.function.attrs.function;
        let unit = cx.costs.vector_unit().filter(|_| !attrs.has(Attr::NoImplicitFloat))?;
        Some(Self { unit, module: cx.module, is_strict: attrs.has(Attr::StrictFp) })
    }

    /// Under `strictfp`, each operation on floats raises its exceptions where it stands.
    pub fn may_widen(self, data: &InstData) -> bool {
        !self.is_strict || !is_float_arithmetic(data) && !matches!(data.op, Op::SiToFp | Op::UiToFp)
    }

    /// For scalars that fill a lane, and for fixed vectors of those.
    pub fn shape(self, ty: Type) -> Option<Shape> {
        let ctx = &self.module.ctx;
        let element = Element::of(ctx, &self.module.layout, ctx.scalar_type(ty))?;
        let lanes = if ctx.is_vector(ty) { ctx.lanes(ty)? } else { 1 };
        (matches!(element.bits(), 1 | 8 | 16 | 32 | 64) && lanes <= MAX_LANES).then_some(element.times(lanes))
    }

    pub fn work(self, ty: Type, work: impl FnOnce(Shape) -> Work) -> Cost {
        self.shape(ty).map_or(Self::UNKNOWN, |shape| self.unit.cost(&work(shape)))
    }

    /// An instruction of the body. An extension of a load costs only what it adds to that load.
    pub fn inst(self, body: &Body, data: &InstData) -> Cost {
        let first = data.operands().first().copied();
        match first.filter(|&first| body.has_one_use(first)).and_then(|first| body.def_if(first, Op::Load)) {
            Some(load) if matches!(data.op, Op::ZExt | Op::SExt) => self.extension_of_load(data.op, load.ty, data.ty),
            _ => self.planned(data, &|value| body.type_of(value)),
        }
    }

    /// An instruction whose operands need not exist yet.
    pub fn planned(self, data: &InstData, type_of: &dyn Fn(Value) -> Type) -> Cost {
        let inputs = data.inputs();
        let (Some(&first), Some(&last)) = (inputs.first(), inputs.last()) else { return 0 };
        if data.op == Op::InsertElement && self.is_free_insertion(first, self.operand(last)) {
            return 0;
        }
        let input = if data.op == Op::Call { last } else { first };
        self.operation(data, data.intrinsic(), type_of(input), self.operand(last))
    }

    /// A float is in the first lane of a register already.
    pub fn is_free_insertion(self, base: Value, lane: Operand) -> bool {
        let ctx = &self.module.ctx;
        let holds_floats = |base| ctx.is_poison(base) && ctx.scalar_float_kind(ctx.const_type(base)).is_some();
        lane == Operand::Constant(0) && base.as_const().is_some_and(holds_floats)
    }

    pub fn operand(self, value: Value) -> Operand {
        self.module.ctx.as_splat_int(value).and_then(|int| int.to_i64()).map_or(Operand::Any, Operand::Constant)
    }

    /// The operands of `data` are not read. It works on an `input`, and `last` describes its last operand.
    pub fn operation(self, data: &InstData, intrinsic: Option<Intrinsic>, input: Type, last: Operand) -> Cost {
        if matches!(data.op, Op::Phi | Op::GetElementPtr | Op::BitCast) {
            return 0;
        }
        let Some(from) = self.shape(input) else { return Self::UNKNOWN };
        let lane = match last {
            Operand::Constant(lane) => u32::try_from(lane).ok().filter(|&lane| lane < from.lanes),
            _ => None,
        };
        // A lane that is chosen at run time is reached through memory.
        let spill = || self.unit.cost(&Work::Store(from)) + self.unit.cost(&Work::Load(from)) + 1;
        match (data.op, &data.extra, intrinsic) {
            (_, _, Some(it)) if is_reduction(it) => self.unit.cost(&Work::Reduce(it, from)),
            (_, _, Some(it)) => self.work(data.ty, |shape| Work::Intrinsic(it, shape)),
            (_, &Extra::ICmp(predicate), _) => self.unit.cost(&Work::CompareInts(predicate, from)),
            (_, &Extra::FCmp(predicate), _) => self.unit.cost(&Work::CompareFloats(predicate, from)),
            (_, Extra::Mask(mask), _) => self.work(data.ty, |_| Work::Shuffle(from, mask.clone())),
            (Op::Load, ..) => self.work(data.ty, Work::Load),
            (Op::Store, ..) => self.unit.cost(&Work::Store(from)),
            (Op::Select, ..) => self.work(data.ty, Work::Select),
            (Op::ExtractElement, ..) => {
                lane.map_or_else(spill, |lane| self.unit.cost(&Work::Extract(from, like_lane(from, lane))))
            }
            (Op::InsertElement, ..) => {
                lane.map_or_else(|| spill() + 1, |lane| self.unit.cost(&Work::Insert(from, like_lane(from, lane))))
            }
            (op, ..) if op.is_cast() => self.work(data.ty, |to| Work::Cast { op, from, to }),
            (op, ..) if op.is_binary() || op == Op::FNeg => {
                self.unit.cost(&Work::Arithmetic(op, from, simplest(op, last)))
            }
            _ => Self::UNKNOWN,
        }
    }

    pub fn extension_of_load(self, op: Op, narrow: Type, wide: Type) -> Cost {
        let Some(from) = self.shape(narrow) else { return Self::UNKNOWN };
        self.work(wide, |to| Work::ExtendingLoad { op, from, to }).saturating_sub(self.work(narrow, Work::Load))
    }

    /// What a store adds to the `trunc` that it stores.
    pub fn store_of_truncation(self, wide: Type, narrow: Type) -> Cost {
        let Some(from) = self.shape(wide) else { return Self::UNKNOWN };
        let truncation = self.work(narrow, |to| Work::Cast { op: Op::Trunc, from, to });
        self.work(narrow, |to| Work::TruncatingStore { from, to }).saturating_sub(truncation)
    }
}

pub fn is_reduction(intrinsic: Intrinsic) -> bool {
    (Intrinsic::ReduceAdd..=Intrinsic::ReduceFMinimum).contains(&intrinsic)
}

/// Of many lanes, the second stands for the rest of the lower half and the last for the upper, to save questions.
pub fn like_lane(shape: Shape, lane: u32) -> u32 {
    if 2 * lane < shape.lanes { lane.min(1) } else { shape.lanes - 1 }
}

/// Each new question costs the unit some time, and most operations take any constant alike.
fn simplest(op: Op, second: Operand) -> Operand {
    if op.is_shift() || op.is_int_division() || op == Op::Mul { second } else { Operand::Any }
}
