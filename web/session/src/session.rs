//! One page's or embed's input, its compilation, and what has been sent of it.

use std::rc::Rc;

use passlens_protocol::{
    Contents, Diagnostic, FunctionTrace, MAX_IR_BYTES, Opened, Program, Request, Settings, Step, StepView, Update, View,
};

use crate::trace::{Trace, find_step};
use crate::{compiled, diff, graph, log, rival, run_lines, text};

/// A larger log stays out of the editor, where it would be copied on every change.
const MAX_EDITABLE_LOG_BYTES: usize = 2 << 20;

/// A step, its two neighbours, and room to turn round.
const PREPARED_VIEWS: usize = 6;

#[derive(Default)]
pub struct Session {
    pub input: Rc<String>,
    settings: Settings,
    rival_settings: Option<Settings>,
    view: View,
    stage: Stage,
    /// The last input that was accepted, so that its steps stay while the user is halfway through a line.
    pub shown: Option<Shown>,
    program: Program,
    updates: Vec<Update>,
}

/// The next thing to do. A request moves the session back to the earliest stage that it affects.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Read,
    CompileChosen,
    ShowStep,
    CompileRest,
    /// Prepares the steps beside the one on show, while the user reads it.
    LookAhead,
    #[default]
    Idle,
}

pub struct Shown {
    pub trace: Box<dyn Trace>,
    rival: Option<Box<dyn Trace>>,
    contents: Contents,
    pub function: String,
    pub steps: Vec<Step>,
    /// The latest views of this function, the newest last.
    prepared: Vec<(View, StepView)>,
}

impl Session {
    pub fn request(&mut self, request: Request) {
        let stage = match request {
            Request::Text(text) => {
                self.input = Rc::new(text);
                Stage::Read
            }
            Request::Show { settings, rival, view } => {
                let stage = if (&settings, &rival) != (&self.settings, &self.rival_settings) {
                    Stage::Read
                } else if view.function != self.view.function {
                    Stage::CompileChosen
                } else {
                    Stage::ShowStep
                };
                (self.settings, self.rival_settings, self.view) = (settings, rival, view);
                stage
            }
        };
        self.stage = self.stage.min(stage);
    }

    pub fn open(&mut self, bytes: Vec<u8>) -> Result<Opened, String> {
        let text = passlens::decode(bytes);
        if text.len() > MAX_EDITABLE_LOG_BYTES && log::is_log(&text) {
            self.request(Request::Text(text));
            Ok(Opened::Log)
        } else if text.len() > MAX_IR_BYTES {
            Err(format!("This file is larger than the limit of {} MiB of IR.", MAX_IR_BYTES >> 20))
        } else {
            Ok(Opened::Text(text))
        }
    }

    pub fn is_awaited(&self) -> bool {
        self.stage < Stage::CompileRest
    }

    pub fn is_compiling(&self) -> bool {
        self.stage < Stage::LookAhead
    }

    pub fn has_work(&self) -> bool {
        self.stage < Stage::Idle
    }

    pub fn activity(&self) -> String {
        let pass = || self.shown.as_ref()?.trace.next_pass().map(|pass| format!("running {pass}"));
        match self.stage {
            Stage::Read => "reading the input".to_owned(),
            Stage::CompileChosen | Stage::CompileRest => pass().unwrap_or_else(|| "listing the steps".to_owned()),
            Stage::LookAhead => "preparing the next step".to_owned(),
            Stage::ShowStep | Stage::Idle => format!("showing {}", self.view.step.as_deref().unwrap_or("a step")),
        }
    }

    pub fn take_updates(&mut self) -> Vec<Update> {
        if let (Stage::CompileChosen, Some(shown)) = (self.stage, &self.shown) {
            self.updates.push(Update::Progress(shown.trace.progress()));
        }
        std::mem::take(&mut self.updates)
    }

    pub fn work(&mut self) {
        self.stage = match (self.stage, &mut self.shown) {
            (Stage::Read, _) => self.read(),
            (Stage::Idle, _) | (_, None) => Stage::Idle,
            (Stage::CompileChosen, Some(shown)) => match shown.compile_chosen(&self.view) {
                None => Stage::CompileChosen,
                Some(trace) => {
                    self.updates.push(Update::Function(trace));
                    self.report_diagnostics();
                    Stage::ShowStep
                }
            },
            (Stage::ShowStep, Some(shown)) => {
                self.updates.push(Update::Step(shown.prepare(&self.view).cloned().unwrap_or_default()));
                Stage::CompileRest
            }
            (Stage::CompileRest, Some(shown)) => {
                if self.program.contents.is_some() && shown.trace.advance() {
                    Stage::CompileRest
                } else {
                    self.report_diagnostics();
                    Stage::LookAhead
                }
            }
            (Stage::LookAhead, Some(shown)) => match shown.unprepared_neighbour(&self.view) {
                Some(view) if shown.prepare(&view).is_some() => Stage::LookAhead,
                _ => Stage::Idle,
            },
        };
    }

    fn read(&mut self) -> Stage {
        if self.input.len() > MAX_EDITABLE_LOG_BYTES {
            // Two large programs at once would double the memory, which wasm never gives back.
            self.shown = None;
        }
        self.program = Program::default();
        match self.open_traces() {
            Ok(shown) => {
                self.program.diagnostics = shown.trace.diagnostics();
                self.program.contents = Some(shown.contents.clone());
                self.shown = Some(shown);
            }
            Err(diagnostics) => self.program.diagnostics = diagnostics,
        }
        if !self.program.contents.as_ref().is_some_and(|contents| contents.is_log) {
            self.program.run_lines = run_lines::find(&self.input, &compiled::catalogue());
        }
        self.updates.push(Update::Program(self.program.clone()));
        if self.program.contents.is_some() { Stage::CompileChosen } else { Stage::Idle }
    }

    fn open_traces(&self) -> Result<Shown, Vec<Diagnostic>> {
        let (trace, rival) = if log::is_log(&self.input) {
            (log::open(self.input.clone())?, None)
        } else {
            let open = |settings| compiled::open(&self.input, settings);
            (open(&self.settings)?, self.rival_settings.as_ref().map(open).transpose()?)
        };
        Ok(Shown {
            contents: trace.contents(),
            trace,
            rival,
            function: String::new(),
            steps: Vec::new(),
            prepared: Vec::new(),
        })
    }

    /// A back end may have refused a function since the input was read.
    fn report_diagnostics(&mut self) {
        let Some(shown) = self.shown.as_ref().filter(|_| self.program.contents.is_some()) else { return };
        let diagnostics = shown.trace.diagnostics();
        if diagnostics != self.program.diagnostics {
            self.program.diagnostics = diagnostics;
            self.updates.push(Update::Program(self.program.clone()));
        }
    }
}

impl Shown {
    /// Takes one step towards the chosen function's assembly, and gives its trace once there is no step left.
    fn compile_chosen(&mut self, view: &View) -> Option<FunctionTrace> {
        let functions = &self.contents.functions;
        let named = |name: &String| {
            functions.iter().find(|function| function.name == *name || function.demangled.as_ref() == Some(name))
        };
        let Some(chosen) = view.function.as_ref().and_then(named).or(functions.first()) else {
            return Some(FunctionTrace::default());
        };
        for trace in std::iter::once(&mut self.trace).chain(&mut self.rival) {
            if !trace.hurry(&chosen.name) && trace.advance() {
                return None;
            }
        }
        self.function = chosen.name.clone();
        self.prepared.clear();
        self.steps = self.trace.steps(&self.function);
        let parting =
            self.rival.as_mut().and_then(|rival| rival::parting(&mut *self.trace, &mut **rival, &self.function));
        Some(FunctionTrace {
            function: self.function.clone(),
            steps: self.steps.clone(),
            assembly: self.trace.assembly(&self.function),
            parting,
        })
    }

    fn prepare(&mut self, view: &View) -> Option<&StepView> {
        let view = View { step: Some(self.steps[self.selected(view)?].name.clone()), ..view.clone() };
        let known = self.prepared.iter().position(|(other, _)| *other == view).map(|index| self.prepared.remove(index));
        let entry = known.or_else(|| Some((view.clone(), self.step_view(&view)?)))?;
        self.prepared.drain(..self.prepared.len().saturating_sub(PREPARED_VIEWS - 1));
        self.prepared.push(entry);
        self.prepared.last().map(|(_, step)| step)
    }

    /// The view that the down or the up arrow would ask for.
    fn unprepared_neighbour(&self, view: &View) -> Option<View> {
        let (earlier, later) = self.steps.split_at(self.selected(view)?);
        let is_listed = |step: &&Step| step.changed || view.all_steps;
        let neighbours = [later[1..].iter().find(is_listed), earlier.iter().rfind(is_listed)].into_iter().flatten();
        let mut views = neighbours.map(|step| View { step: Some(step.name.clone()), rewrite: None, ..view.clone() });
        views.find(|view| self.prepared.iter().all(|(other, _)| other != view))
    }

    fn selected(&self, view: &View) -> Option<usize> {
        // Every input goes through `retarget`, so it tells little about this one.
        let first_change = || self.steps.iter().position(|step| step.changed && step.pass != "retarget");
        let named = view.step.as_ref().and_then(|name| find_step(&self.steps, name));
        named.or_else(first_change).or(self.steps.len().checked_sub(1))
    }

    pub fn step_view(&mut self, view: &View) -> Option<StepView> {
        let index = self.selected(view)?;
        let (mut before, mut after) = self.trace.sides(&self.function, index, view.rewrite);
        if let Some(rival) = &mut self.rival {
            before = after;
            after = rival::counterpart(&self.steps[..=index], &mut **rival, &self.function);
        } else if let Some(from) = view.from.as_ref().and_then(|name| find_step(&self.steps, name)) {
            before = self.trace.sides(&self.function, from, None).1;
        }
        if !view.metadata {
            (before, after) = (text::without_metadata(before), text::without_metadata(after));
        }
        let chunks = diff::align(&before, &after, self.contents.is_log);
        Some(StepView {
            step: self.steps[index].name.clone(),
            graphs: view.graph.then(|| graph::of_sides(&before, &after, &chunks)),
            reasons: self.trace.reasons(&self.function, index),
            before,
            after,
            chunks,
        })
    }
}
