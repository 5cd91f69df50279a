//! Whether a round of several iterations keeps the order of all accesses that can touch the same memory.
//!
//! A round does one access for all its iterations, and then the next. So where `second` comes after `first` in a round,
//! it must not meet `first` of a later iteration. Nor of its own, if the loop has the two the other way round.

use passlens_ir::{HashMap, Id, Inst, MdNode, Order, Symbol};

use super::obstacle::Obstacle;
use super::request::Request;
use super::survey::accesses::{Access, Place};
use super::survey::groups::Group;
use super::survey::{Subject, Survey};
use crate::analysis::alias::{Alias, Location, Size, Tags, underlying_object};
use crate::analysis::scev::Expr;
use crate::transform::copy::declares_scope;

const MAX_ACCESSES: usize = 128;
/// Offsets from a common base up to this are compared as numbers.
const MAX_OFFSET: i64 = 1 << 28;

#[derive(Clone, Debug, Default)]
pub struct Dependences {
    /// The nearest meeting that a round must not span.
    pub nearest: Option<Meeting>,
    /// The loads of what an earlier iteration stored.
    reloads: Vec<Meeting>,
    pub overlaps: Vec<Overlap>,
}

/// `later` touches what `earlier` touched this many iterations before.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub earlier: Inst,
    pub later: Inst,
    pub distance: u64,
}

/// Accesses that move together: in iteration `i` they lie within `core + stride × i + (low..high)`.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub core: Expr,
    pub stride: i64,
    pub low: i64,
    pub high: i64,
    pub is_conditional: bool,
}

/// Two streams that have to be compared when the program runs.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub accesses: [Inst; 2],
    pub streams: [Stream; 2],
    /// The least number of iterations by which the first may not be ahead of the second when they meet: 0 or 1.
    pub least_lead: i64,
}

impl Dependences {
    /// A load of parts of two recent vector stores has to wait until those have reached the cache.
    pub fn stall(&self, lanes: u32) -> Option<Meeting> {
        const PENDING_STORES: u64 = 8;
        let straddles =
            |distance: u64| !distance.is_multiple_of(lanes.into()) && distance / u64::from(lanes) < PENDING_STORES;
        self.reloads.iter().copied().find(|reload| straddles(reload.distance))
    }
}

impl Stream {
    fn of(subject: Subject, access: &Access) -> Option<Self> {
        let start = access.walk?.start;
        let (core, low) = Some(subject.scev.split_offset(start))
            .filter(|&(_, offset)| (-MAX_OFFSET..MAX_OFFSET).contains(&offset))
            .unwrap_or((start, 0));
        Some(Self {
            core,
            stride: access.stride?,
            low,
            high: low + access.bytes,
            is_conditional: access.is_conditional,
        })
    }

    fn include(&mut self, other: Self) {
        self.low = self.low.min(other.low);
        self.high = self.high.max(other.high);
        self.is_conditional |= other.is_conditional;
    }
}

impl Overlap {
    /// Then only a round's worth of memory matters, and not all that the loop goes through.
    pub fn keeps_distance(&self) -> bool {
        self.streams[0].stride == self.streams[1].stride && self.streams[0].stride != 0
    }
}

struct Analysis<'a> {
    subject: Subject<'a>,
    survey: &'a Survey,
    request: &'a Request,
    has_own_scopes: bool,
    found: Dependences,
}

pub fn analyze(
    subject: Subject,
    survey: &Survey,
    groups: &[Group],
    request: &Request,
) -> Result<Dependences, Obstacle> {
    if survey.accesses.len() > MAX_ACCESSES {
        return Err(Obstacle::TooLarge);
    }
    let has_own_scopes = subject.insts().any(|inst| declares_scope(subject.scev.body, inst));
    let mut analysis = Analysis { subject, survey, request, has_own_scopes, found: Dependences::default() };
    let accesses = in_order_of_round(survey, groups);
    // What `restrict` could remove is only worth telling if nothing else stands in the way.
    let mut curable = None;
    for (index, &(first_place, first)) in accesses.iter().enumerate() {
        for &(second_place, second) in &accesses[index + 1..] {
            if !first.is_store && !second.is_store {
                continue;
            }
            match analysis.compare(first, second, second_place < first_place) {
                Err(obstacle) if !analysis.share_an_array(first, second) => curable = curable.or(Some(obstacle)),
                outcome => outcome?,
            }
        }
    }
    curable.map_or(Ok(analysis.found), Err)
}

/// Each access with its place in the loop. A group's loads happen with the first of them, and its stores with the last.
fn in_order_of_round<'a>(survey: &'a Survey, groups: &[Group]) -> Vec<(usize, &'a Access)> {
    let turns: HashMap<Inst, usize> = survey.schedule.iter().copied().zip(1..).collect();
    let turn = |access: &Access| {
        let group = groups.iter().find(|group| group.field_of(access.inst).is_some());
        let of_members = group.into_iter().flat_map(|group| &group.members).map(|(member, _)| turns[member]);
        match access.place {
            Place::Before => 0,
            Place::After => usize::MAX,
            Place::Within => {
                if access.is_store { of_members.max() } else { of_members.min() }.unwrap_or(turns[&access.inst])
            }
        }
    };
    let mut accesses: Vec<(usize, &Access)> = survey.accesses.values().enumerate().collect();
    accesses.order_by_key(|&(_, access)| turn(access));
    accesses
}

impl Analysis<'_> {
    fn compare(&mut self, first: &Access, second: &Access, is_swapped: bool) -> Result<(), Obstacle> {
        let scev = self.subject.scev;
        let accesses = [first.inst, second.inst];
        let least_lead = i64::from(!is_swapped);
        let streams = Stream::of(self.subject, first).zip(Stream::of(self.subject, second));
        let streams = streams.filter(|(a, b)| scev.bits(a.core) == scev.bits(b.core)).map(<[Stream; 2]>::from);
        if let Some(streams) = streams.filter(|[a, b]| a.core == b.core) {
            return self.compare_known(first, second, Overlap { accesses, streams, least_lead });
        }
        if self.are_apart(first, second) || !is_swapped && self.is_parallel(first.inst) && self.is_parallel(second.inst)
        {
            return Ok(());
        }
        let space = |access: &Access| scev.body[access.inst].pointer().map(|pointer| scev.body.type_of(pointer));
        let streams = streams.filter(|_| space(first) == space(second)).ok_or(Obstacle::Unbounded(accesses))?;
        if self.cover_same_range(streams) {
            return Err(Obstacle::Crossing(accesses));
        }
        self.check_later(Overlap { accesses, streams, least_lead });
        Ok(())
    }

    fn share_an_array(&self, first: &Access, second: &Access) -> bool {
        let (body, module) = (self.subject.scev.body, self.subject.scev.module);
        let object = |access: &Access| Some(underlying_object(module, body, body[access.inst].pointer()?));
        object(first) == object(second)
    }

    /// Then a check would always fail, as for `a[i]` and `a[n - 1 - i]`. The low bits are enough to tell that by.
    fn cover_same_range(&self, [a, b]: [Stream; 2]) -> bool {
        let scev = self.subject.scev;
        let bits = scev.bits(a.core).min(32);
        let count = scev.truncate(self.survey.counts[0], bits);
        let lowest =
            |it: Stream| scev.sum(bits, it.low, &[(scev.truncate(it.core, bits), 1), (count, it.stride.min(0))]);
        let is_near = |gap: i64| gap.abs() <= a.stride.abs().min(b.stride.abs());
        a.stride.signum() * b.stride.signum() < 0 && scev.as_const(scev.sub(lowest(a), lowest(b))).is_some_and(is_near)
    }

    /// For two streams that start a known distance apart.
    fn compare_known(&mut self, first: &Access, second: &Access, overlap: Overlap) -> Result<(), Obstacle> {
        let [a, b] = overlap.streams;
        let max_count = i128::from(self.survey.max_count);
        if !overlap.keeps_distance() {
            let reach = |stream: Stream| {
                let travel = i128::from(stream.stride) * max_count;
                i128::from(stream.low) + travel.min(0)..i128::from(stream.high) + travel.max(0)
            };
            let are_apart = reach(a).end <= reach(b).start || reach(b).end <= reach(a).start;
            // Strides with a common factor keep each stream to its own columns of the memory.
            let columns = num_integer::gcd(a.stride.abs(), b.stride.abs());
            let take_turns = columns != 0
                && (b.low - a.low).rem_euclid(columns) >= a.high - a.low
                && (a.low - b.low).rem_euclid(columns) >= b.high - b.low;
            return (are_apart || take_turns).then_some(()).ok_or(Obstacle::Crossing(overlap.accesses));
        }
        // They meet if `a.low + stride × lead < b.high` and `b.low < a.high + stride × lead`.
        let (above, below) =
            if a.stride > 0 { (b.low - a.high, b.high - a.low) } else { (a.low - b.high, a.high - b.low) };
        let step = a.stride.abs();
        let leads = above.div_euclid(step) + 1..=(below - 1).div_euclid(step);
        let lead = overlap.least_lead.max(*leads.start());
        if leads.contains(&lead) && i128::from(lead) <= max_count {
            let meeting = Meeting { earlier: second.inst, later: first.inst, distance: lead as u64 };
            if meeting.distance < 2 {
                return Err(Obstacle::Meeting(meeting));
            }
            if self.found.nearest.is_none_or(|nearest| meeting.distance < nearest.distance) {
                self.found.nearest = Some(meeting);
            }
            self.found.reloads.extend((!first.is_store).then_some(meeting));
        } else if !leads.is_empty() && *leads.end() < 0 && !second.is_store {
            self.found.reloads.push(Meeting {
                earlier: first.inst,
                later: second.inst,
                distance: leads.end().unsigned_abs(),
            });
        }
        Ok(())
    }

    fn are_apart(&self, first: &Access, second: &Access) -> bool {
        let body = self.subject.scev.body;
        let anywhere = |access: &Access| {
            let all = Tags::of(&body[access.inst]);
            // A scope that the loop declares holds within one iteration.
            let tags = if self.has_own_scopes { Tags { tbaa: all.tbaa, ..Tags::default() } } else { all };
            let location =
                Location { pointer: body[access.inst].pointer().expect("an access"), size: Size::Anywhere, tags };
            // A store gives memory its type, so types tell only that a load does not read an earlier store.
            if first.is_store { location.of_any_type() } else { location }
        };
        self.subject.aliases.alias(body, &anywhere(first), &anywhere(second)) == Alias::No
    }

    fn is_parallel(&self, access: Inst) -> bool {
        let body = self.subject.scev.body;
        let is_listed = |group: MdNode| self.request.parallel_groups.contains(&group);
        body[access].metadata.get(Symbol::ACCESS_GROUP).is_some_and(|groups| {
            is_listed(groups) || body.ctx.node(groups).items().filter_map(|item| item.as_node()).any(is_listed)
        })
    }

    /// One check serves all the accesses of two streams.
    fn check_later(&mut self, mut new: Overlap) {
        if !new.keeps_distance() && new.streams[0].core.index() > new.streams[1].core.index() {
            new.streams.reverse();
            new.accesses.reverse();
        }
        let key = |overlap: &Overlap| overlap.streams.map(|stream| (stream.core, stream.stride));
        let Some(known) = self.found.overlaps.iter_mut().find(|known| key(known) == key(&new)) else {
            return self.found.overlaps.push(new);
        };
        known.streams.iter_mut().zip(new.streams).for_each(|(known, new)| known.include(new));
        known.least_lead = known.least_lead.min(new.least_lead);
    }
}
