//! Follows the chains upwards, past the writes that leave a region alone, and remembers how far it came.

use passlens_ir::{Block, Body, HashMap, Inst};

use super::{MemorySsa, Span, State, Time, Walker};
use crate::analysis::alias::Region;

/// What walks have found out about the regions that they were about.
#[derive(Default)]
pub(super) struct Answers {
    questions: HashMap<Region, usize>,
    /// For each question, the last span that was found to leave it alone.
    clear: Vec<Option<Span>>,
    /// What, if anything, may write the region between a block's dominator and its phi.
    joins: HashMap<(Block, usize), Option<Inst>>,
}

/// A climb from one state through those that dominate it. Nothing between where it began and `state` writes the region.
pub(super) struct Walk<'a> {
    walker: &'a Walker<'a>,
    body: &'a Body,
    region: &'a Region,
    start: State,
    pub state: State,
    /// What keeps it from going on, if that is a write: the def itself, or one on a path to the phi.
    pub writer: Option<Inst>,
    is_stuck: bool,
    steps: usize,
    question: Option<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(walker: &'a Walker<'a>, body: &'a Body, region: &'a Region, start: State) -> Self {
        Self { walker, body, region, start, state: start, writer: None, is_stuck: false, steps: 0, question: None }
    }

    /// Returns whether nothing later than `time` writes the region.
    pub fn climb_to(&mut self, time: Time) -> bool {
        while self.walker.ssa.time_of(self.state) > time {
            match if self.is_stuck { None } else { self.next_state() } {
                Some(above) => self.state = above,
                None => {
                    self.is_stuck = true;
                    break;
                }
            }
        }
        if let Some(question) = self.question.filter(|_| self.state != self.start) {
            self.walker.answers.borrow_mut().clear[question] = Some(Span { top: self.state, bottom: self.start });
        }
        self.walker.ssa.time_of(self.state) <= time
    }

    /// The instruction that the region's address is based on, if nothing has written the region since.
    pub fn passed_base(&self) -> Option<Inst> {
        let body = self.body;
        let home = body.block_of(self.region.address.base.as_inst()?);
        self.region.address.base.as_inst().filter(|&base| match self.state {
            State::Def(def) if body.block_of(def) == home => !body.comes_before(base, def),
            state => self.walker.ssa.time_of(state) <= self.walker.ssa.start_time(home),
        })
    }

    fn next_state(&mut self) -> Option<State> {
        /// Most walks are over before looking up an answer would pay.
        const UNAIDED_STEPS: usize = 6;
        let (walker, body) = (self.walker, self.body);
        self.steps += 1;
        if (self.steps > UNAIDED_STEPS || matches!(self.state, State::Phi(_)))
            && let Some(top) = self.shortcut()
        {
            return Some(top);
        }
        match self.state {
            State::Entry => None,
            State::Def(def) => {
                walker.pay_for(body, def)?;
                self.writer = Some(def).filter(|&def| walker.may_change(body, def, self.region));
                self.writer.is_none().then(|| walker.ssa.state_before(body, def))
            }
            State::Phi(block) => self.pass_phi(block),
        }
    }

    fn question(&mut self) -> usize {
        *self.question.get_or_insert_with(|| {
            let Answers { questions, clear, .. } = &mut *self.walker.answers.borrow_mut();
            *questions.entry(self.region.clone()).or_insert_with(|| {
                clear.push(None);
                clear.len() - 1
            })
        })
    }

    /// Where an earlier walk that came through here ended.
    fn shortcut(&mut self) -> Option<State> {
        let question = self.question();
        let (ssa, body) = (&self.walker.ssa, self.body);
        let Span { top, bottom } = self.walker.answers.borrow().clear[question]?;
        let stands = |state| !matches!(state, State::Def(def) if !body.contains(def));
        let now = ssa.time_of(self.state);
        let is_within = now > ssa.time_of(top)
            && (self.state == bottom || now < ssa.time_of(bottom))
            && stands(top)
            && stands(bottom)
            && ssa.dominators.dominates(self.state.block(body), bottom.block(body));
        is_within.then_some(top)
    }

    fn pass_phi(&mut self, block: Block) -> Option<State> {
        let (walker, body) = (self.walker, self.body);
        walker.budget.spend(1)?;
        // On the paths to the phi, the address could otherwise mean that of another iteration.
        if walker.ssa.start_time(home_of(&walker.ssa, body, self.region)) >= walker.ssa.start_time(block) {
            return None;
        }
        let key = (block, self.question());
        let span = walker.leading_to(body, block);
        let known = walker.answers.borrow().joins.get(&key).copied();
        self.writer = match known.filter(|writer| writer.is_none_or(|writer| body.contains(writer))) {
            Some(writer) => writer,
            None => {
                let writer = match walker.sweep_for_region(body, span, self.region) {
                    Ok(()) => None,
                    Err(writer) => Some(writer?),
                };
                walker.answers.borrow_mut().joins.insert(key, writer);
                writer
            }
        };
        self.writer.is_none().then_some(span.top)
    }
}

/// The first block in which all that the address is made of has been computed.
pub(super) fn home_of(ssa: &MemorySsa, body: &Body, region: &Region) -> Block {
    let blocks = region.address.values().filter_map(|value| Some(body.block_of(value.as_inst()?)));
    blocks.max_by_key(|&block| ssa.start_time(block)).unwrap_or(body.entry())
}
