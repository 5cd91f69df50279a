//! Picks a loop's width, how many vectors a round works on, and what becomes of the iterations that are left over.

use passlens_ir::Type;

use super::cost::{self, Price};
use super::dependence::{self, Dependences, Meeting, Overlap};
use super::draft::{self, Draft, Form, Kind, Recipe};
use super::narrow::{self, Widths};
use super::obstacle::{Loss, Obstacle};
use super::request::{MAX_LANES, Request};
use super::survey::accesses::Assumption;
use super::survey::carried::Carried;
use super::survey::groups::{self, Group};
use super::survey::{Subject, Survey};
use crate::{Cost, PassContext, VectorUnit, Width};

const MAX_CHECKS: usize = 24;
const MAX_FORCED_CHECKS: usize = 128;
/// The costs are too rough for less to count.
const LEAST_GAIN_PERCENT: u64 = 10;
const COST_OF_CHECK: u64 = 4;
/// A round is made of several vectors until it costs about this much.
const FULL_ROUND: Cost = 20;
/// From this many iterations in a round on, a narrower vector loop takes over before the scalar one.
const LONG_ROUND: u32 = 32;
const STALL: Cost = 12;

pub struct Plan {
    pub survey: Survey,
    pub main: Stage,
    pub epilogue: Option<Stage>,
    pub checks: Vec<Check>,
    pub widths: Vec<Width>,
    /// What keeps the round from being longer.
    pub limit: Option<Meeting>,
}

pub struct Stage {
    pub draft: Draft,
    pub parts: u32,
}

impl Stage {
    /// The iterations in a round.
    pub fn span(&self) -> u32 {
        self.draft.lanes * self.parts
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Check {
    Assumption(Assumption),
    Overlap(Overlap),
}

/// A way to treat the accesses and the end of the loop.
struct Strategy {
    groups: Vec<Group>,
    folds_tail: bool,
    dependences: Dependences,
}

impl Strategy {
    fn longest_round(&self) -> u64 {
        self.dependences.nearest.map_or(u64::MAX, |meeting| 1 << meeting.distance.ilog2())
    }
}

struct Candidate<'a> {
    strategy: &'a Strategy,
    draft: Draft,
    price: Price,
}

struct Chooser<'a> {
    subject: Subject<'a>,
    survey: &'a Survey,
    request: &'a Request,
    unit: Option<&'a dyn VectorUnit>,
    widths: Widths,
    saves_bytes: bool,
}

pub fn choose(subject: Subject, cx: &PassContext, survey: Survey, request: &Request) -> Result<Plan, Obstacle> {
    let unit = cx.costs.vector_unit();
    let saves_bytes = cx.optimizes_for_size() && !request.is_forced && request.lanes.is_none();
    let widths = narrow::widths(subject, &survey);
    let chooser = Chooser { subject, survey: &survey, request, unit, widths, saves_bytes };
    let strategies = chooser.strategies()?;
    let candidates = chooser.candidates(&strategies)?;
    let scalar = chooser.scalar_cost();
    let best = chooser.best(&candidates, scalar);
    let widths = chooser.table(&candidates, scalar, best);
    if !request.is_forced && request.lanes.is_none() && !chooser.pays(best, scalar) {
        return Err(chooser.why_no_gain(best, scalar, widths));
    }
    let main = Stage { draft: best.draft.clone(), parts: chooser.parts(best) };
    let epilogue = chooser.epilogue(&candidates, best, main.span(), scalar);
    let dependences = &best.strategy.dependences;
    let assumptions = survey.assumptions.iter().copied().map(Check::Assumption);
    let checks = assumptions.chain(dependences.overlaps.iter().copied().map(Check::Overlap)).collect();
    let limit = dependences.nearest.filter(|_| best.strategy.longest_round() == u64::from(main.span()));
    Ok(Plan { survey, main, epilogue, checks, widths, limit })
}

fn is_gain(vector: u64, scalar: u64) -> bool {
    100 * vector <= (100 - LEAST_GAIN_PERCENT) * scalar
}

impl Chooser<'_> {
    fn strategies(&self) -> Result<Vec<Strategy>, Obstacle> {
        let Self { subject, survey, request, .. } = *self;
        let dependences = dependence::analyze(subject, survey, &[], request)?;
        let most = if request.is_forced { MAX_FORCED_CHECKS } else { MAX_CHECKS };
        let checks = dependences.overlaps.len() + survey.assumptions.len();
        if checks > most || checks > 0 && self.saves_bytes {
            return Err(Obstacle::Checks { overlaps: dependences.overlaps, checks, saves_bytes: self.saves_bytes });
        }
        let mut strategies = Vec::new();
        if self.folds_tail() {
            strategies.push(Strategy { groups: Vec::new(), folds_tail: true, dependences: dependences.clone() });
        }
        let groups = if request.lanes == Some(1) { Vec::new() } else { groups::find(subject, survey) };
        if !groups.is_empty()
            && let Ok(grouped) = dependence::analyze(subject, survey, &groups, request)
            && grouped.overlaps.len() <= if self.saves_bytes { 0 } else { most }
        {
            strategies.push(Strategy { groups, folds_tail: false, dependences: grouped });
        }
        strategies.push(Strategy { groups: Vec::new(), folds_tail: false, dependences });
        Ok(strategies)
    }

    fn folds_tail(&self) -> bool {
        let Self { subject, survey, request, .. } = *self;
        let is_wanted = self.saves_bytes || self.unit.is_some_and(|unit| unit.predicates_tails());
        let is_reduced = |&result| {
            let mut reductions = survey.phis.iter().filter(|(_, carried)| matches!(carried, Carried::Reduction(_)));
            reductions.any(|(&phi, _)| subject.start_and_next(phi).is_some_and(|(_, next)| next == result))
        };
        // No object is as large as the address space, so a loop that walks through one has a count with room to round up.
        let walks =
            survey.accesses.values().any(|access| !access.is_conditional && access.stride.is_some_and(|s| s != 0));
        let count_fits = walks || survey.max_count <= u64::MAX >> (65 - survey.index_bits);
        request.folds_tail.unwrap_or(is_wanted)
            && request.lanes != Some(1)
            && survey.exit.is_some()
            && count_fits
            && survey.results.iter().all(|result| is_reduced(result) || subject.inside(*result).is_none())
    }

    /// The most lanes that are worth trying: a register full of the narrowest values in memory.
    fn most_lanes(&self) -> u32 {
        let (body, layout) = (self.subject.scev.body, &self.subject.scev.module.layout);
        let moving = self.survey.accesses.values().filter(|access| access.stride != Some(0)).map(|access| access.ty);
        let carried = self.survey.phis.keys().map(|&phi| body[phi].ty).filter(|&ty| ty != Type::I1);
        let narrowest = moving.chain(carried).map(|ty| layout.size_in_bits(ty).max(8)).min().unwrap_or(32);
        let register = self.unit.map_or(0, |unit| unit.register_bits());
        (register / narrowest as u32).clamp(2, MAX_LANES)
    }

    fn candidates<'s>(&self, strategies: &'s [Strategy]) -> Result<Vec<Candidate<'s>>, Obstacle> {
        let Self { subject, survey, request, unit, .. } = *self;
        let max_trips = survey.max_count.saturating_add(1);
        let mut candidates = Vec::new();
        for strategy in strategies {
            let recipe = Recipe {
                subject,
                survey,
                unit,
                groups: &strategy.groups,
                widths: &self.widths,
                folds_tail: strategy.folds_tail,
            };
            let most =
                u64::from(request.lanes.unwrap_or_else(|| self.most_lanes())).min(strategy.longest_round()) as u32;
            let all = (0..=most.ilog2()).map(|power| 1 << power);
            for lanes in all.filter(|&lanes| if request.lanes.is_some() { lanes == most } else { lanes > 1 }) {
                let is_exact = survey.constant_trips().is_some_and(|trips| trips % u64::from(lanes) == 0);
                let draft = draft::build(recipe, lanes);
                let is_possible = match strategy.folds_tail {
                    true => !is_exact && u64::from(lanes) < max_trips.saturating_mul(2),
                    false if self.saves_bytes => is_exact && !draft.needs_remainder,
                    false => u64::from(lanes) + u64::from(draft.needs_remainder) <= max_trips,
                };
                if is_possible {
                    self.check_floats(&draft)?;
                    candidates.push(Candidate { price: self.price(strategy, &draft), strategy, draft });
                }
            }
        }
        match candidates.is_empty() {
            true if self.saves_bytes => Err(Obstacle::Remainder),
            true => Err(Obstacle::Short(max_trips)),
            false => Ok(candidates),
        }
    }

    fn check_floats(&self, draft: &Draft) -> Result<(), Obstacle> {
        let Subject { scev, function, .. } = self.subject;
        let Some(unit) = self.unit.filter(|_| draft.lanes > 1) else { return Ok(()) };
        let vectors = draft.nodes.values().filter(|node| node.form == Form::Vector).map(|node| node.source);
        let mut inexact: Vec<_> = vectors.filter(|&inst| !unit.keeps_result(function, scev.body, inst)).collect();
        inexact.dedup();
        if inexact.is_empty() { Ok(()) } else { Err(Obstacle::Flushes(inexact)) }
    }

    fn price(&self, strategy: &Strategy, draft: &Draft) -> Price {
        let mut price = self.unit.map(|unit| cost::price(self.subject, unit, draft)).unwrap_or_default();
        price.cost += strategy.dependences.stall(draft.lanes).map_or(0, |_| STALL);
        price
    }

    fn scalar_cost(&self) -> Cost {
        let Self { subject, survey, unit, .. } = *self;
        let recipe = Recipe { subject, survey, unit, groups: &[], widths: &Widths::default(), folds_tail: false };
        let exits = survey.counts.len() as Cost - 1;
        unit.map_or(0, |unit| cost::price(subject, unit, &draft::build(recipe, 1)).cost + 2 * exits)
    }

    /// What all iterations cost, or else many of them.
    fn total_cost(&self, candidate: &Candidate, scalar: Cost) -> (u64, u64) {
        let Draft { lanes, folds_tail, needs_remainder, .. } = candidate.draft;
        let lanes = u64::from(lanes);
        let trips = self.survey.max_count.saturating_add(1).min(1 << 12);
        let rounds = if folds_tail { trips.div_ceil(lanes) } else { (trips - u64::from(needs_remainder)) / lanes };
        let left = trips.saturating_sub(rounds * lanes);
        let checks = candidate.strategy.dependences.overlaps.len() + self.survey.assumptions.len();
        let endings = candidate.draft.carried.len() as u64 * 2 * u64::from(lanes.ilog2());
        let setup = checks as u64 * COST_OF_CHECK + endings;
        (setup + rounds * u64::from(candidate.price.cost) + left * u64::from(scalar), trips * u64::from(scalar))
    }

    fn pays(&self, candidate: &Candidate, scalar: Cost) -> bool {
        let (vector, scalar) = self.total_cost(candidate, scalar);
        // Lanes that never meet in a vector are only an unrolled loop.
        is_gain(vector, scalar) && candidate.price.pieces > 0
    }

    fn why_no_gain(&self, best: &Candidate, scalar: Cost, widths: Vec<Width>) -> Obstacle {
        let Candidate { strategy, draft, price } = best;
        let dependences = &strategy.dependences;
        let is_limited = strategy.longest_round() < self.most_lanes().into();
        let cause = match dependences.stall(draft.lanes).or(dependences.nearest.filter(|_| is_limited)) {
            _ if self.saves_bytes && draft.folds_tail => return Obstacle::Remainder,
            Some(meeting) => Loss::Near(meeting),
            None if price.pieces > 0 && is_gain(price.cost.into(), (scalar * draft.lanes).into()) => Loss::Short,
            None => Loss::Dear(price.dearest.map(|(node, _)| draft.nodes[node].clone())),
        };
        Obstacle::NoGain(widths, cause)
    }

    fn best<'c>(&self, candidates: &'c [Candidate<'c>], scalar: Cost) -> &'c Candidate<'c> {
        let predicates = self.unit.is_some_and(|unit| unit.predicates_tails());
        let rating = |candidate: &Candidate| {
            let Candidate { draft, price, .. } = candidate;
            let pieces = price.pieces.max(1);
            // Values that take several registers make longer code and longer remainders, so they must gain more.
            let percent = 100 + 25 * u64::from(pieces - 1);
            let is_preferred = draft.folds_tail
                && (self.request.folds_tail == Some(true) || predicates && pieces == 1 && self.pays(candidate, scalar));
            let percent = if is_preferred { percent * 2 / 3 } else { percent };
            let is_asked = draft.folds_tail && self.request.folds_tail == Some(true);
            let is_as_wide = self.request.lanes == Some(draft.lanes);
            (!is_as_wide, !is_asked, !self.pays(candidate, scalar), self.total_cost(candidate, scalar).0 * percent)
        };
        candidates.iter().min_by_key(|candidate| rating(candidate)).expect("a candidate")
    }

    fn table(&self, candidates: &[Candidate], scalar: Cost, best: &Candidate) -> Vec<Width> {
        let mut widths = vec![Width { lanes: 1, cost: scalar, is_chosen: best.draft.lanes == 1 }];
        for lanes in (1..=MAX_LANES.ilog2()).map(|power| 1 << power) {
            let costs = candidates.iter().filter(|other| other.draft.lanes == lanes).map(|other| other.price.cost);
            let is_chosen = lanes == best.draft.lanes;
            let cost = if is_chosen { Some(best.price.cost) } else { costs.min() };
            widths.extend(cost.map(|cost| Width { lanes, cost, is_chosen }));
        }
        if self.unit.is_some() { widths } else { Vec::new() }
    }

    fn parts(&self, Candidate { strategy, draft, price }: &Candidate) -> u32 {
        let lanes = u64::from(draft.lanes);
        let wanted = self.request.parts.map(u64::from).unwrap_or_else(|| {
            let is_serial = |node: &draft::Node| node.branches() || node.form == Form::Running;
            let stays_single = self.saves_bytes || draft.folds_tail || draft.nodes.values().any(is_serial);
            let Some(unit) = self.unit.filter(|_| !stays_single) else { return 1 };
            let free = unit.register_count().saturating_sub(price.hoisted_registers);
            // Each part has its own partial results, so that their updates do not wait for each other.
            let has_chain = draft.nodes.values().any(|node| matches!(node.kind, Kind::Accumulator));
            let filling = (FULL_ROUND + if has_chain { FULL_ROUND / 2 } else { 0 }) / price.cost;
            let rounds = self.survey.max_count.saturating_add(1) / lanes;
            let fitting = match self.survey.constant_trips() {
                Some(trips) if trips % lanes == 0 && rounds < 16 => 1 << rounds.trailing_zeros(),
                _ => rounds / 2,
            };
            u64::from((unit.max_interleave() / price.pieces.max(1)).min(filling).min(free / price.registers.max(1)))
                .min(fitting)
        });
        1 << wanted.min(strategy.longest_round() / lanes).max(1).ilog2()
    }

    fn epilogue(&self, candidates: &[Candidate], main: &Candidate, span: u32, scalar: Cost) -> Option<Stage> {
        let is_wanted = self.unit?.max_interleave() > 1 && !main.draft.folds_tail && !self.saves_bytes;
        let left = self.survey.constant_trips().map_or(u64::MAX, |trips| trips % u64::from(span));
        let most = left.min(u64::from(span / 4).min(16));
        let serves = |other: &&Candidate| {
            std::ptr::eq(other.strategy, main.strategy)
                && u64::from(other.draft.lanes) <= most
                && other.draft.lanes <= main.draft.lanes
                && 2 * other.price.cost <= scalar * other.draft.lanes
        };
        let found = candidates.iter().rfind(serves).filter(|_| is_wanted && span >= LONG_ROUND)?;
        Some(Stage { draft: found.draft.clone(), parts: 1 })
    }
}
