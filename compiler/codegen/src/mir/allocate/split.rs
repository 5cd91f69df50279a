//! Cuts a piece that got no register into smaller ones: regions, then blocks, then runs of uses, then single uses.

use smallvec::smallvec;

use super::fold::fold;
use super::pieces::{Allocator, Extent, Home, PieceId, Use};
use crate::mir::analysis::{Span, Spans};
use crate::mir::{PhysReg, SlotId, VReg};

impl Allocator<'_> {
    pub fn split(&mut self, id: PieceId) {
        let piece = &mut self.pieces[id];
        let mut rest = Leftover {
            vreg: piece.vreg,
            spans: std::mem::take(&mut piece.spans),
            uses: std::mem::take(&mut piece.uses).into_vec(),
            evictions: piece.evictions,
        };
        let Extent::Global(splits) = piece.extent else { return self.split_into_runs(&rest) };
        for left in (0..splits).rev() {
            if !self.split_off_region(&mut rest, left) {
                break;
            }
        }
        self.split_by_block(&rest);
    }

    fn use_of(&self, rest: &Leftover, position: u32) -> Use {
        self.values[rest.vreg].uses[position as usize]
    }

    fn split_by_block(&mut self, rest: &Leftover) {
        let block = |&position: &u32| self.numbering.block(self.use_of(rest, position).index);
        let groups: Vec<_> = rest.uses.chunk_by(|a, b| block(a) == block(b)).collect();
        for group in groups {
            match *group {
                [only] => self.isolate(rest.vreg, only),
                _ => {
                    let piece = self.add_local_piece(rest, group);
                    self.enqueue(piece);
                }
            }
        }
    }

    fn add_local_piece(&mut self, rest: &Leftover, uses: &[u32]) -> PieceId {
        let window = Span {
            start: self.use_of(rest, uses[0]).span.start,
            end: self.use_of(rest, uses[uses.len() - 1]).span.end,
        };
        let piece = self.add_piece(rest.vreg, rest.spans.within(window).collect(), uses.into(), Extent::Local);
        self.pieces[piece].evictions = rest.evictions;
        piece
    }

    /// Within one block: again and again, serves as many uses as some register stays free for.
    fn split_into_runs(&mut self, rest: &Leftover) {
        let mut uses = &rest.uses[..];
        while !uses.is_empty() {
            let (reg, count) = self.longest_run(rest, uses).map_or((None, 1), |(reg, count)| (Some(reg), count));
            let (run, later) = uses.split_at(count);
            match reg {
                Some(reg) => {
                    let piece = self.add_local_piece(rest, run);
                    self.assign(piece, reg);
                }
                None => self.isolate(rest.vreg, run[0]),
            }
            uses = later;
        }
    }

    /// A register that is free for two or more of the first `uses`, and for how many.
    fn longest_run(&self, rest: &Leftover, uses: &[u32]) -> Option<(PhysReg, usize)> {
        let window =
            Span { start: self.use_of(rest, uses[0]).span.start, end: self.use_of(rest, *uses.last()?).span.end };
        let mut best = None;
        for reg in self.candidates(rest.vreg).filter(|&reg| !self.untouched.overlaps(reg)) {
            let conflict = rest.spans.within(window).find_map(|span| self.occupancy.first_conflict(reg, span));
            let count = uses
                .partition_point(|&position| self.use_of(rest, position).span.end <= conflict.unwrap_or(window.end));
            if count > best.map_or(1, |(_, most)| most) {
                best = Some((reg, count));
            }
        }
        best
    }

    /// Serves one use alone, with no register if that can be done.
    fn isolate(&mut self, vreg: VReg, position: u32) {
        let value = &self.values[vreg];
        let used = value.uses[position as usize];
        let can_fold = || fold(self.inst(&used), vreg, value, SlotId(0), self.func, self.machine).is_some();
        if value.recipe.is_some() && used.writes {
            self.values[vreg].uses[position as usize].home = Home::Dropped;
        } else if self.folded[used.index as usize].is_none() && can_fold() {
            self.folded[used.index as usize] = Some(vreg);
            self.values[vreg].uses[position as usize].home = Home::Folded;
        } else {
            let piece = self.add_piece(vreg, Spans::from_iter([used.span]), smallvec![position], Extent::Minimal);
            self.enqueue(piece);
        }
    }
}

/// What is left of a piece that is being split.
pub struct Leftover {
    pub vreg: VReg,
    pub spans: Spans,
    pub uses: Vec<u32>,
    pub evictions: u8,
}
