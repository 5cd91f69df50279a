//! Makes a call in the interpreter, at one step or at many.

use passlens_protocol::{Behaviour, Call, Difference, Ending, Question, Side, Task};

use super::search::Search;
use super::{Inquiry, start};
use crate::state::{Finding, Turn};
use crate::store::Store;

/// A function, and a step of it.
type Place = (String, String);

/// Runs the module as it is after the selected step, or as it was when the function was last IR.
pub fn run(store: &Store, call: Call) {
    start(store, async move |inquiry| {
        let turn = inquiry.run_selected(&call).await;
        inquiry.report(Finding::Run(call, turn));
    });
}

pub fn find_turn(store: &Store, call: Call) {
    start(store, async move |inquiry| {
        let turn = inquiry.find_turn(&call).await;
        if let Ok(Turn::At { function, step, .. }) = &turn {
            inquiry.point_out(function.clone(), step.clone());
        }
        inquiry.report(Finding::Run(call, turn));
    });
}

impl Inquiry {
    fn require_program(&self) -> Result<(), String> {
        match &self.store {
            store if store.is_stale() => Err("Nothing can run until the error is mended.".to_owned()),
            store if store.trace.steps.is_empty() => Err("There is no function to run.".to_owned()),
            store if store.own_ir_steps().next().is_none() => {
                Err("This log has only machine IR, which the interpreter cannot run. Make one with `opt`.".to_owned())
            }
            _ => Ok(()),
        }
    }

    async fn module(&self, (function, step): &Place, side: Side) -> Result<String, String> {
        self.announce(format!("Running at {step}…"));
        self.store.channel().ask(Question::Module { function: function.clone(), step: step.clone(), side }).await
    }

    async fn run_selected(&self, call: &Call) -> Result<Turn, String> {
        self.require_program()?;
        let step = self.store.last_ir_step().ok_or("There is no IR at or before this step.")?;
        let place = (self.store.trace.function.clone(), step.name.clone());
        let module = self.module(&place, Side::After).await?;
        let behaviour = self.perform(Task::Run { module, call: call.clone() }).await?;
        Ok(Turn::Single { function: place.0, step: place.1, behaviour })
    }

    async fn find_turn(&self, call: &Call) -> Result<Turn, String> {
        self.require_program()?;
        let timeline: Vec<Place> = self.store.channel().ask(Question::Timeline).await?;
        let (module, unseen, mut obstacle) = self.earliest_module(&timeline).await?;
        let before: Behaviour = self.perform(Task::Run { module, call: call.clone() }).await?;
        if before.ending == Ending::Inconclusive {
            return Err(format!("The steps cannot be compared: {}.", before.result));
        }
        let mut search = Search::new(unseen..timeline.len());
        let mut found = None;
        while let Some(index) = search.next_step().filter(|_| self.is_current()) {
            match self.rerun(&timeline[index]).await {
                Ok(None) => search.is_same(index),
                Ok(Some(difference)) => {
                    search.differs(index);
                    found = Some((index, difference));
                }
                Err(why) => {
                    search.skip(index);
                    obstacle.get_or_insert(why);
                }
            }
        }
        let obstacle = obstacle.unwrap_or_default();
        let Some((index, difference)) = found else {
            let untested = unseen + search.unsettled().len();
            return Ok(Turn::Nowhere { tested: timeline.len() - untested, untested, obstacle });
        };
        let (function, step) = timeline[index].clone();
        let suspects = timeline[search.unsettled()].iter().map(|(_, step)| step.clone()).collect();
        Ok(Turn::At { function, step, suspects, before: Box::new(before), difference: Box::new(difference) })
    }

    /// The first module that there is, how many steps came before it, and why those lack one.
    async fn earliest_module(&self, timeline: &[Place]) -> Result<(String, usize, Option<String>), String> {
        let first = timeline.first().ok_or("No step changed the IR.")?;
        let obstacle = match self.module(first, Side::Before).await {
            Ok(module) => return Ok((module, 0, None)),
            Err(why) => why,
        };
        for (done, place) in (1..).zip(timeline).take_while(|_| self.is_current()) {
            if let Ok(module) = self.module(place, Side::After).await {
                return Ok((module, done, Some(obstacle)));
            }
        }
        Err(obstacle)
    }

    async fn rerun(&self, place: &Place) -> Result<Option<Difference>, String> {
        self.perform(Task::Rerun { module: self.module(place, Side::After).await? }).await
    }
}
