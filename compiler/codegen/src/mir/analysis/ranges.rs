//! Program points, and sets of them.

use passlens_ir::IdVec;
use smallvec::SmallVec;

use crate::mir::{BlockId, Inst, MachineFunction, RegOperand};

/// The position of an instruction or a block's label, counted in layout order.
pub type Index = u32;

/// A moment in the function. Each index has four: inputs are live at the first two, early outputs from the second,
/// and outputs from the third.
pub type Point = u32;

#[inline]
pub fn before(index: Index) -> Point {
    index * 4
}

/// Where inputs have been read and outputs appear.
#[inline]
pub fn middle(index: Index) -> Point {
    index * 4 + 2
}

#[inline]
pub fn def_point(index: Index, def: &RegOperand) -> Point {
    middle(index) - Point::from(def.is_early())
}

#[inline]
pub fn index_at(point: Point) -> Index {
    point / 4
}

/// Gives an index to each label and instruction.
pub struct Numbering {
    labels: IdVec<BlockId, Index>,
    ends: IdVec<BlockId, Index>,
    blocks: Vec<BlockId>,
}

impl Numbering {
    pub fn new(func: &MachineFunction) -> Self {
        let mut labels = IdVec::filled(func.blocks.len(), 0);
        let mut ends = labels.clone();
        let mut blocks = Vec::with_capacity(func.layout.iter().map(|&block| 1 + func[block].insts.len()).sum());
        for &block in &func.layout {
            labels[block] = blocks.len() as Index;
            blocks.resize(blocks.len() + 1 + func[block].insts.len(), block);
            ends[block] = blocks.len() as Index;
        }
        Self { labels, ends, blocks }
    }

    pub fn count(&self) -> usize {
        self.blocks.len()
    }

    pub fn layout(&self) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.blocks.first(), |&&block| self.blocks.get(self.ends[block] as usize)).copied()
    }

    #[inline]
    pub fn index(&self, block: BlockId, position: usize) -> Index {
        self.labels[block] + 1 + position as Index
    }

    #[inline]
    pub fn block(&self, index: Index) -> BlockId {
        self.blocks[index as usize]
    }

    #[inline]
    pub fn span(&self, block: BlockId) -> Span {
        Span { start: before(self.labels[block]), end: before(self.ends[block]) }
    }

    /// Whether `point` is where one block ends or another starts.
    pub fn is_boundary(&self, point: Point) -> bool {
        self.blocks.get(index_at(point) as usize).is_none_or(|&block| self.span(block).start == point)
    }

    #[inline]
    pub fn inst<'f>(&self, func: &'f MachineFunction, index: Index) -> &'f Inst {
        let block = self.block(index);
        &func[block].insts[(index - self.labels[block] - 1) as usize]
    }

    /// Every instruction with its index, in order.
    pub fn insts<'f>(&self, func: &'f MachineFunction) -> impl Iterator<Item = (Index, &'f Inst)> {
        func.layout.iter().flat_map(move |&block| (self.index(block, 0)..).zip(&func[block].insts))
    }
}

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

impl Span {
    #[inline]
    pub fn clipped(self, to: Span) -> Span {
        Span { start: self.start.max(to.start), end: self.end.min(to.end) }
    }
}

/// A set of points, as ascending spans with gaps between them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Spans(SmallVec<[Span; 2]>);

impl Clone for Spans {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(self))
    }
}

impl std::ops::Deref for Spans {
    type Target = [Span];
    #[inline]
    fn deref(&self) -> &[Span] {
        &self.0
    }
}

impl FromIterator<Span> for Spans {
    /// Quick when the spans come in ascending order.
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut set = Self::default();
        spans.into_iter().for_each(|span| set.insert(span));
        set
    }
}

impl Spans {
    pub fn with_capacity(spans: usize) -> Self {
        Self(SmallVec::with_capacity(spans))
    }

    pub fn insert(&mut self, span: Span) {
        if span.start >= span.end {
            return;
        }
        match self.0.last_mut() {
            Some(last) if span.start < last.start => self.insert_earlier(span),
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => self.0.push(span),
        }
    }

    #[inline(never)]
    fn insert_earlier(&mut self, span: Span) {
        let first = self.partition_point(|other| other.end < span.start);
        let after = self.partition_point(|other| other.start <= span.end);
        if first == after {
            return self.0.insert(first, span);
        }
        self.0[first] = Span { start: span.start.min(self[first].start), end: span.end.max(self[after - 1].end) };
        self.0.drain(first + 1..after);
    }

    pub fn contains(&self, point: Point) -> bool {
        self.get(self.partition_point(|span| span.end <= point)).is_some_and(|span| span.start <= point)
    }

    /// The spans that share a point with `window`.
    pub fn touching(&self, window: Span) -> &[Span] {
        let rest = &self[self.partition_point(|span| span.end <= window.start)..];
        &rest[..rest.partition_point(|span| span.start < window.end)]
    }

    /// The part of the set that lies in `window`.
    pub fn within(&self, window: Span) -> impl DoubleEndedIterator<Item = Span> {
        self.touching(window).iter().map(move |span| span.clipped(window))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        few.iter().any(|span| {
            many.get(many.partition_point(|other| other.end <= span.start)).is_some_and(|other| other.start < span.end)
        })
    }

    /// Visits what the set shares with `others`, which ascend.
    pub fn for_each_overlap(&self, others: impl Iterator<Item = Span>, visit: &mut impl FnMut(Span)) {
        let mut rest = &self[..];
        for other in others {
            while rest.first().is_some_and(|span| span.end <= other.start) {
                rest = &rest[1..];
            }
            for span in rest {
                if span.start >= other.end {
                    break;
                }
                visit(span.clipped(other));
            }
        }
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for &span in self.iter() {
            let mut start = span.start;
            for hole in other.touching(span) {
                rest.insert(Span { start, end: hole.start });
                start = hole.end;
            }
            rest.insert(Span { start, end: span.end });
        }
        rest
    }

    /// The number of points.
    pub fn size(&self) -> u32 {
        self.iter().map(|span| span.end - span.start).sum()
    }
}
