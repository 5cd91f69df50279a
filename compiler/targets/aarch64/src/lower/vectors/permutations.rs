//! The shuffles that are one instruction.

use passlens_codegen::dag::Vt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permutation {
    /// This lane everywhere.
    Dup(u32),
    /// The lanes of each group of this many bits, backwards.
    Rev(u32),
    /// With 0 for the instruction whose name ends in 1.
    Zip(u32),
    Uzp(u32),
    Trn(u32),
    /// From this lane on.
    Ext(u32),
    /// This half of the first operand, and this one of the second: a permutation of two wide lanes.
    Halves(u32, u32),
}

impl Permutation {
    pub const OF_HALVES: [Self; 3] = [Self::Halves(0, 0), Self::Halves(0, 1), Self::Halves(1, 1)];

    pub fn all(ty: Vt) -> impl Iterator<Item = Self> {
        use Permutation::*;
        let reversals = [16, 32, 64].into_iter().filter(move |&group| group > ty.bits()).map(Rev);
        let pairings = [Zip(0), Zip(1), Uzp(0), Uzp(1), Trn(0), Trn(1)];
        (0..ty.lanes()).map(Dup).chain(reversals).chain(pairings).chain((1..ty.lanes()).map(Ext))
    }

    /// The operand and the lane from which lane `index` comes.
    pub fn source(self, index: u32, ty: Vt) -> (usize, u32) {
        let lanes = ty.lanes();
        let lane = match self {
            Self::Dup(lane) => lane,
            Self::Rev(group) => index ^ (group / ty.bits() - 1),
            Self::Zip(high) => high * lanes / 2 + index / 2 + index % 2 * lanes,
            Self::Uzp(odd) => 2 * index + odd,
            Self::Trn(odd) => (index & !1) + odd + index % 2 * lanes,
            Self::Ext(start) => start + index,
            Self::Halves(first, _) if index < lanes / 2 => first * lanes / 2 + index,
            Self::Halves(_, second) => (second + 1) * lanes / 2 + index,
        };
        ((lane / lanes) as usize, lane % lanes)
    }

    /// The one that does a shuffle, and which of the shuffle's inputs are its operands.
    pub fn find(mask: &[i32], ty: Vt) -> Option<(Self, [usize; 2])> {
        let fits = |permutation: Self, inputs: [usize; 2]| {
            (0..).zip(mask).filter(|&(_, &lane)| lane >= 0).all(|(index, &lane)| {
                let (operand, from) = permutation.source(index, ty);
                lane as u32 == inputs[operand] as u32 * ty.lanes() + from
            })
        };
        [[0, 0], [0, 1], [1, 0]]
            .into_iter()
            .find_map(|inputs| Some((Self::all(ty).find(|&permutation| fits(permutation, inputs))?, inputs)))
    }
}

/// The places where `mask` wants something else than `base` has.
pub fn differences(mask: &[i32], base: impl Fn(usize) -> i32) -> impl Iterator<Item = usize> {
    (0..mask.len()).filter(move |&index| mask[index] >= 0 && mask[index] != base(index))
}

/// The input that a shuffle leaves as it is, but for one lane, and that lane.
pub fn insertion(mask: &[i32]) -> Option<(usize, usize)> {
    (0..2).find_map(|input| {
        let mut changed = differences(mask, |index| (input * mask.len() + index) as i32);
        Some((input, changed.next().filter(|_| changed.next().is_none())?))
    })
}
