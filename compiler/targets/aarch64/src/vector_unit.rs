//! What the vectorisers are told about NEON.

use passlens_opt::{Cost, Element, Shape, VectorUnit, Work};

use crate::AArch64;
use crate::catalogue::DOT_PRODUCT;

/// Whether `ld2` to `st4` can move members of this shape.
fn fills_registers(element: Element, lanes: u32) -> bool {
    let bits = element.bits() * lanes;
    lanes > 1 && matches!(element.bits(), 8 | 16 | 32 | 64) && bits.is_power_of_two() && bits >= 64
}

/// Whether one of those does the shuffle, which a sample without the access cannot show.
fn is_part_of_access(operand: Shape, mask: &[i32]) -> bool {
    let lanes = mask.len() as u32;
    let follows = |lane: &dyn Fn(u32) -> u32| (0..).zip(mask).all(|(place, &found)| found as u32 == lane(place));
    let parts = |count: u32| {
        operand.lanes == count * lanes
            && fills_registers(operand.element, lanes)
            && (0..count).any(|member| follows(&|place| place * count + member))
    };
    let joins = |count: u32| {
        lanes.is_multiple_of(count)
            && lanes > operand.lanes
            && fills_registers(operand.element, lanes / count)
            && follows(&|place| place % count * (lanes / count) + place / count)
    };
    // Three or four members are first put side by side in pairs.
    let is_pair = lanes == 2 * operand.lanes && operand.bits() >= 64 && follows(&|place| place);
    is_pair || (2..=4).any(|count| parts(count) || joins(count))
}

impl VectorUnit for AArch64 {
    fn register_bits(&self) -> u32 {
        128
    }

    fn register_count(&self) -> u32 {
        32
    }

    fn max_interleave(&self) -> u32 {
        2
    }

    fn cost(&self, work: &Work) -> Cost {
        match work {
            Work::Shuffle(shape, mask) if is_part_of_access(*shape, mask) => 0,
            _ => self.costs.cost(self, work),
        }
    }

    fn has(&self, work: &Work) -> bool {
        self.costs.is_whole(self, work)
    }

    fn has_long_products(&self) -> bool {
        true
    }

    fn adds_floats_in_order(&self) -> bool {
        true
    }

    /// `udot` and `sdot` make words of bytes, and each `uaddlp` or `saddlp` doubles the width.
    fn cost_of_partial_sums(&self, from: Shape, bits: u32, multiplies: bool) -> Option<Cost> {
        let Element::Int(narrow @ (8 | 16 | 32)) = from.element else { return None };
        let has_dot_product = narrow == 8 && bits >= 32 && self.features.has(DOT_PRODUCT);
        let steps = if has_dot_product { 1 + (bits / 32).ilog2() } else { (bits / narrow).ilog2() };
        (from.bits() >= 128 && (has_dot_product || !multiplies)).then(|| steps * (from.bits() / 128))
    }
}
