//! Dumps that hold one loop. Each is compared with that loop as it was last seen, alone or in its function.

use super::{Extent, Reader, Text};
use crate::log::adapter::{self, Blocks, Comparing};
use crate::log::heading::Kind;
use crate::log::index::Scope;

/// The function's loops, each as it was last seen. They are found when the first is needed.
#[derive(Default)]
pub struct Views {
    views: Vec<View>,
    /// The one that the last dump showed.
    latest: Option<usize>,
}

struct View {
    text: String,
    /// The first run after it was seen.
    since: usize,
    /// Made when a run first needs it as a side.
    state: Option<usize>,
}

impl Reader<'_> {
    pub(super) fn see_loop(&mut self, event: usize, dump: &str) {
        let blocks = Blocks::read(dump).in_walking_order();
        if let Some(function) = self.base.and_then(|base| blocks.as_function(self.text(base))) {
            return self.see_whole(Extent::AllBlocks, event, Text::Built(function));
        }
        let text = blocks.text();
        self.find_loops();
        let unchanged = self.view_like(&text);
        let view = unchanged.or_else(|| self.earlier_form(event, &text));
        let doer = self.suspects_since(self.since_dump).pop().filter(|&run| self.is_result_of(event, run, view));
        let state = match (unchanged, doer) {
            (Some(view), _) => self.see_unchanged(event, view, doer),
            (None, Some(doer)) if self.splice(event, &blocks, doer) => {
                self.find_loops();
                self.loops.latest = self.view_like(&text);
                return;
            }
            (None, _) => self.see_changed(event, view, doer, text),
        };
        self.now = Some(state);
    }

    fn find_loops(&mut self) {
        if let Some(base) = self.base.filter(|_| self.loops.views.is_empty()) {
            let view = |blocks: &Blocks| View { text: blocks.text(), since: self.since_base, state: None };
            self.loops.views = Blocks::read(self.text(base)).loops().iter().map(view).collect();
        }
    }

    fn view_like(&self, text: &str) -> Option<usize> {
        let views = &self.loops.views;
        let is_like = |view: usize| {
            // A change to another part of the function renumbers this one.
            let may_have_moved = !self.suspects(views[view].since..self.since_dump).is_empty();
            let comparing = if may_have_moved { Comparing::MovedLoops } else { Comparing::Loops };
            adapter::is_same(&views[view].text, text, comparing)
        };
        self.loops.latest.into_iter().chain(0..views.len()).find(|&view| is_like(view))
    }

    fn earlier_form(&self, event: usize, text: &str) -> Option<usize> {
        let was_announced = |run: &super::Run| run.end == event && run.event < event;
        if self.index.events[event].kind == Kind::After && self.course.runs.last().is_some_and(was_announced) {
            return self.loops.latest;
        }
        adapter::most_similar(text, &self.loop_texts())
    }

    fn loop_texts(&self) -> Vec<&str> {
        self.loops.views.iter().map(|view| view.text.as_str()).collect()
    }

    /// The same passes run on each loop in turn, so another loop's turn has come when the first of them runs again.
    fn has_moved_on(&self) -> bool {
        let runs = &self.course.runs;
        let on_loops = runs.iter().rev().take_while(|run| self.index.events[run.event].scope == Scope::Loop);
        let first_pass = on_loops.last().map(|run| self.index.pass(run.event));
        runs[self.since_dump..].iter().any(|run| Some(self.index.pass(run.event)) == first_pass)
    }

    /// The dump before one pass may show another loop than the previous pass ran on.
    fn is_result_of(&self, event: usize, run: usize, view: Option<usize>) -> bool {
        let ran_on_loop = self.index.events[self.course.runs[run].event].scope == Scope::Loop;
        self.index.events[event].kind == Kind::After || !ran_on_loop || view == self.loops.latest
    }

    fn see_unchanged(&mut self, event: usize, view: usize, doer: Option<usize>) -> usize {
        self.loops.latest = Some(view);
        // A pass over the whole function may have changed another part of it.
        let doer = doer.filter(|&run| self.index.events[self.course.runs[run].event].scope == Scope::Loop);
        let suspects = self.suspects(self.since_base..doer.unwrap_or(self.course.runs.len()));
        let state = self.base.filter(|_| suspects.is_empty()).unwrap_or_else(|| self.state_of(view, event));
        if let Some(doer) = doer {
            self.acquit(doer, None, state);
        }
        state
    }

    fn see_changed(&mut self, event: usize, view: Option<usize>, doer: Option<usize>, text: String) -> usize {
        let state = self.push_state(Extent::Loop, event, Text::Built(text.clone()));
        if let Some(doer) = doer {
            let last_seen = view.filter(|_| !self.has_moved_on()).map(|view| self.loops.views[view].since);
            let first = last_seen.unwrap_or(self.since_base);
            let is_old_news =
                !self.suspects(first..doer).is_empty() && adapter::has_no_new_block(&text, &self.loop_texts());
            if is_old_news {
                // It stays a suspect, since it may have changed which values are used.
                self.course.runs[doer].after = Some(state);
            } else {
                let before = view.map(|view| self.state_of(view, event));
                self.credit(doer, first, before, state);
            }
        }
        let seen = View { text, since: self.course.runs.len(), state: Some(state) };
        match view {
            Some(view) => self.loops.views[view] = seen,
            None => self.loops.views.push(seen),
        }
        self.loops.latest = view.or(Some(self.loops.views.len() - 1));
        state
    }

    /// Puts the loop into the base, if nothing else is known to have changed, and tells whether it did.
    fn splice(&mut self, event: usize, blocks: &Blocks, doer: usize) -> bool {
        let base = self.base.filter(|_| self.suspects(self.since_base..doer).is_empty());
        let Some(function) = base.and_then(|base| blocks.spliced_into(self.text(base))) else { return false };
        let state = self.push_state(Extent::Spliced, event, Text::Built(function));
        if base.is_some_and(|base| self.is_same(base, state)) {
            self.acquit(doer, None, state);
        } else {
            self.credit(doer, doer, base, state);
        }
        self.spliced_by.push(self.course.runs[doer].event);
        self.rebase(state);
        true
    }

    fn state_of(&mut self, view: usize, event: usize) -> usize {
        let View { text, state, .. } = &self.loops.views[view];
        let state = match *state {
            Some(state) => state,
            None => self.push_state(Extent::Loop, event, Text::Built(text.clone())),
        };
        *self.loops.views[view].state.insert(state)
    }
}
