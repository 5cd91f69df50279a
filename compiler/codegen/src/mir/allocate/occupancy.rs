//! Who holds each register unit, and when.

use std::collections::BTreeMap;

use super::pieces::{Piece, PieceId};
use crate::mir::analysis::{Cfg, LiveUnits, Numbering, Point, Span, Spans, def_point, middle};
use crate::mir::{MachineFunction, PhysReg, RegMask, Unit, UnitSet};

#[derive(Clone, Default)]
struct Timeline {
    /// When the code itself needs the unit: for arguments, results, clobbers and the like.
    fixed: Spans,
    /// If some calls keep only the low bytes of the unit: how many, and `fixed` with those calls added.
    narrowed: Option<(u8, Spans)>,
    /// Keyed by the end of a span, with its start and its owner.
    pieces: BTreeMap<Point, (Point, PieceId)>,
}

impl Timeline {
    fn fixed_for(&self, reg: PhysReg) -> &Spans {
        match &self.narrowed {
            Some((kept_bytes, spans)) if reg.bytes > *kept_bytes => spans,
            _ => &self.fixed,
        }
    }

    /// `calls` are in program order.
    #[inline(never)]
    fn narrow(&mut self, unit: Unit, calls: &[(Span, &RegMask)]) {
        let mut fixed = self.fixed.iter().copied().peekable();
        let (mut kept_bytes, mut spans) = (u8::MAX, Spans::default());
        for &(call, mask) in calls.iter().filter(|(_, mask)| mask.narrowed.contains(unit)) {
            while let Some(earlier) = fixed.next_if(|span| span.start <= call.start) {
                spans.insert(earlier);
            }
            spans.insert(call);
            kept_bytes = kept_bytes.min(mask.kept_bytes);
        }
        fixed.for_each(|later| spans.insert(later));
        self.narrowed = Some((kept_bytes, spans));
    }

    fn pieces_in(&self, span: Span) -> impl Iterator<Item = (Span, PieceId)> {
        let later = self.pieces.range(span.start + 1..).map(|(&end, &(start, piece))| (Span { start, end }, piece));
        later.take_while(move |(held, _)| held.start < span.end)
    }
}

pub struct Occupancy(Vec<Timeline>);

impl Occupancy {
    pub fn new(func: &MachineFunction, cfg: &Cfg, numbering: &Numbering, unit_count: Unit, usable: UnitSet) -> Self {
        let live = LiveUnits::new(func, cfg);
        let mut this = Self(vec![Timeline::default(); unit_count.into()]);
        // For each unit, the span that is still growing.
        let mut open = vec![Span { start: 0, end: 0 }; unit_count.into()];
        let mut narrowing_calls = Vec::new();
        for &block in &func.layout {
            let whole = numbering.span(block);
            let mut begin = |open: &mut [Span], unit: Unit, span: Span| {
                let finished = std::mem::replace(&mut open[usize::from(unit)], span);
                this.0[usize::from(unit)].fixed.insert(finished);
            };
            for unit in (live.live_in[block] & usable).iter() {
                begin(&mut open, unit, Span { start: whole.start, end: whole.start + 1 });
            }
            for (index, inst) in (numbering.index(block, 0)..).zip(&func[block].insts) {
                let units = |reg: PhysReg| reg.units().filter(|&unit| usable.contains(unit));
                let mut writes = false;
                for operand in inst.regs() {
                    let Some(reg) = operand.phys() else { continue };
                    writes |= operand.is_def() && usable.overlaps(reg);
                    if operand.is_use() {
                        units(reg).for_each(|unit| open[usize::from(unit)].end = middle(index));
                    }
                }
                let written = Span { start: middle(index), end: middle(index) + 1 };
                if let Some(mask) = inst.clobber_mask() {
                    (mask.clobbered & usable).iter().for_each(|unit| begin(&mut open, unit, written));
                    narrowing_calls.extend((!mask.narrowed.is_empty()).then_some((written, mask)));
                }
                for def in inst.defs().take_while(|_| writes) {
                    let Some(reg) = def.phys() else { continue };
                    units(reg)
                        .for_each(|unit| begin(&mut open, unit, Span { start: def_point(index, def), ..written }));
                }
            }
            (live.live_out[block] & usable).iter().for_each(|unit| open[usize::from(unit)].end = whole.end);
        }
        this.0.iter_mut().zip(open).for_each(|(timeline, span)| timeline.fixed.insert(span));
        let narrowed = narrowing_calls.iter().fold(UnitSet::EMPTY, |units, (_, mask)| units | mask.narrowed);
        narrowed.iter().for_each(|unit| this.0[usize::from(unit)].narrow(unit, &narrowing_calls));
        this
    }

    fn timelines(&self, reg: PhysReg) -> &[Timeline] {
        &self.0[usize::from(reg.unit)..][..reg.width.into()]
    }

    pub fn is_fixed(&self, reg: PhysReg, piece: &Piece) -> bool {
        let mut units = self.timelines(reg).iter().zip(piece.spans_by_unit());
        units.any(|(timeline, spans)| timeline.fixed_for(reg).overlaps(spans))
    }

    /// The pieces that hold any of `reg` while `piece` would need it, with repeats.
    pub fn holders(&self, reg: PhysReg, piece: &Piece) -> impl Iterator<Item = PieceId> {
        let units = self.timelines(reg).iter().zip(piece.spans_by_unit());
        units.flat_map(|(timeline, spans)| spans.iter().flat_map(|&span| timeline.pieces_in(span))).map(|(_, id)| id)
    }

    pub fn is_free(&self, reg: PhysReg, piece: &Piece) -> bool {
        let is_held = |timeline: &Timeline, spans: &Spans| {
            !timeline.pieces.is_empty() && spans.iter().any(|&span| timeline.pieces_in(span).next().is_some())
        };
        let mut units = self.timelines(reg).iter().zip(piece.spans_by_unit());
        !units.any(|(timeline, spans)| timeline.fixed_for(reg).overlaps(spans) || is_held(timeline, spans))
    }

    /// The first point of `span` at which `reg` is taken.
    pub fn first_conflict(&self, reg: PhysReg, span: Span) -> Option<Point> {
        let firsts = self.timelines(reg).iter().flat_map(|timeline| {
            [timeline.fixed_for(reg).within(span).next(), timeline.pieces_in(span).next().map(|(held, _)| held)]
        });
        firsts.flatten().map(|held| held.start.max(span.start)).min()
    }

    /// Visits the parts of `spans` during which `reg` is taken, in several ascending runs.
    pub fn for_each_conflict(&self, reg: PhysReg, spans: &Spans, mut visit: impl FnMut(Span)) {
        let Some((first, last)) = spans.first().zip(spans.last()) else { return };
        let whole = Span { start: first.start, end: last.end };
        // One walk beats a search for each span, unless the spans are far apart.
        let is_dense = spans.size() > (whole.end - whole.start) / 8;
        for timeline in self.timelines(reg) {
            if is_dense {
                spans.for_each_overlap(timeline.fixed_for(reg).touching(whole).iter().copied(), &mut visit);
                spans.for_each_overlap(timeline.pieces_in(whole).map(|(held, _)| held), &mut visit);
            } else {
                spans.iter().flat_map(|&span| timeline.fixed_for(reg).within(span)).for_each(&mut visit);
                spans.iter().for_each(|&span| timeline.pieces_in(span).for_each(|(held, _)| visit(held.clipped(span))));
            }
        }
    }

    pub fn take(&mut self, reg: PhysReg, piece: &Piece, id: PieceId) {
        for (unit, spans) in reg.units().zip(piece.spans_by_unit()) {
            self.0[usize::from(unit)].pieces.extend(spans.iter().map(|span| (span.end, (span.start, id))));
        }
    }

    pub fn release(&mut self, reg: PhysReg, piece: &Piece) {
        for (unit, spans) in reg.units().zip(piece.spans_by_unit()) {
            spans.iter().for_each(|span| _ = self.0[usize::from(unit)].pieces.remove(&span.end));
        }
    }
}
