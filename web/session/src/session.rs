//! One page's or embed's input, its compilation, and what has been sent of it.

use std::rc::Rc;

use passlens_protocol::{Compiler, Configuration, Job, MAX_IR_BYTES, Opened, Program, Request, Settings, Update, View};

use crate::clang::{Clang, Halt};
use crate::names::Demangler;
use crate::opening::Input;
use crate::shown::Shown;
use crate::trace::Trace;
use crate::{compiled, log, names, run_lines, source, splice, verdicts};

/// A larger log stays out of the editor, where it would be copied on every change.
const MAX_EDITABLE_LOG_BYTES: usize = 2 << 20;

/// If the other functions take more steps than this, they wait while the steps beside the one on show are prepared.
const STEPS_BEFORE_LOOKING_AHEAD: usize = 500;

#[derive(Default)]
pub struct Session {
    pub input: Rc<String>,
    pub demangler: Option<Demangler>,
    carried_ir: String,
    clang: Clang,
    settings: Settings,
    rival_settings: Option<Settings>,
    view: View,
    stage: Stage,
    /// The last input that was accepted, so that its steps stay while the user is halfway through a line.
    pub shown: Option<Shown>,
    program: Program,
    /// The function whose assembly the page has. That stays there while an edit is compiled.
    function_on_show: Option<String>,
    /// The view of a function's first steps that the page has.
    early_view: Option<View>,
    background_steps: usize,
    updates: Vec<Update>,
}

/// The next thing to do. A request moves the session back to the earliest stage that it affects.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Read,
    Choose,
    CompileChosen,
    ShowStep,
    CompileRest,
    /// Prepares the steps beside the one on show, while the user reads it.
    LookAhead,
    #[default]
    Idle,
}

impl Session {
    pub fn request(&mut self, request: Request) {
        let stage = match request {
            Request::Text(text) => {
                self.input = Rc::new(text);
                Stage::Read
            }
            Request::Splice(edit) => {
                splice::apply(Rc::make_mut(&mut self.input), &edit);
                Stage::Read
            }
            Request::Carry(ir) => {
                self.carried_ir = ir;
                Stage::Read
            }
            Request::Outcome { number, outcome } => {
                if self.clang.receive(number, outcome) {
                    Stage::Read
                } else {
                    Stage::Idle
                }
            }
            Request::Show { settings, rival, view } => {
                let rival = rival.map(|rival| rival.beside(&settings));
                let stage = if (&settings, &rival) != (&self.settings, &self.rival_settings) {
                    Stage::Read
                } else if view.function != self.view.function {
                    Stage::Choose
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
            self.request(Request::Text(text));
            Ok(Opened::Text)
        }
    }

    pub fn is_awaited(&self) -> bool {
        self.stage < Stage::CompileRest
    }

    /// The run of clang without which the input cannot be read, and its number.
    pub fn awaited_job(&self) -> Option<&(u32, Job)> {
        self.clang.awaited()
    }

    /// The input is source, and what is on show was made from another.
    pub(crate) fn is_behind_source(&self) -> bool {
        self.settings.lang.is_some() && (self.stage == Stage::Read || self.program.contents.is_none())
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
            Stage::Choose | Stage::CompileChosen | Stage::CompileRest => {
                pass().unwrap_or_else(|| "listing the steps".to_owned())
            }
            Stage::LookAhead => "preparing the next step".to_owned(),
            Stage::ShowStep | Stage::Idle => format!("showing {}", self.view.step.as_deref().unwrap_or("a step")),
        }
    }

    pub fn take_updates(&mut self) -> Vec<Update> {
        if self.stage == Stage::CompileChosen {
            self.report_progress();
        }
        std::mem::take(&mut self.updates)
    }

    fn report_progress(&mut self) {
        let Some(shown) = &mut self.shown else { return };
        if self.function_on_show.as_ref() != Some(&shown.function) {
            if let Some(trace) = shown.first_steps(&self.view) {
                self.function_on_show = None;
                self.updates.push(Update::Function(trace));
            }
            if self.early_view.as_ref() != Some(&self.view)
                && let Some(step) = shown.prepare(&self.view)
            {
                self.updates.push(Update::Step(step.clone().into()));
                self.early_view = Some(self.view.clone());
            }
        }
        self.updates.push(Update::Progress(shown.trace.progress()));
    }

    pub fn work(&mut self) {
        self.stage = match (self.stage, &mut self.shown) {
            (Stage::Read, _) => self.read(),
            (Stage::Idle, _) | (_, None) => Stage::Idle,
            (Stage::Choose, Some(shown)) => {
                shown.choose(&self.view);
                self.early_view = None;
                Stage::CompileChosen
            }
            (Stage::CompileChosen, Some(shown)) => {
                if shown.compile_chosen() {
                    return;
                }
                self.function_on_show = Some(shown.function.clone());
                self.updates.push(Update::Function(shown.function_trace()));
                self.report_diagnostics();
                Stage::ShowStep
            }
            (Stage::ShowStep, Some(shown)) => {
                self.updates.push(Update::Step(shown.prepare(&self.view).cloned().unwrap_or_default().into()));
                self.background_steps = 0;
                Stage::CompileRest
            }
            (Stage::CompileRest, Some(_)) => self.compile_rest(),
            (Stage::LookAhead, Some(shown)) => {
                if shown.look_ahead(&self.view) {
                    Stage::LookAhead
                } else {
                    Stage::Idle
                }
            }
        };
    }

    fn compile_rest(&mut self) -> Stage {
        let Some(shown) = self.shown.as_mut().filter(|_| self.program.contents.is_some()) else {
            return Stage::LookAhead;
        };
        if self.background_steps == STEPS_BEFORE_LOOKING_AHEAD && shown.look_ahead(&self.view) {
            return Stage::CompileRest;
        }
        self.background_steps += 1;
        if shown.is_preview() {
            return if shown.confirm_preview() { Stage::CompileRest } else { Stage::CompileChosen };
        }
        if shown.trace.advance() {
            return Stage::CompileRest;
        }
        self.report_diagnostics();
        Stage::LookAhead
    }

    fn read(&mut self) -> Stage {
        self.program = Program::default();
        match self.open_traces() {
            Ok(mut shown) => {
                names::describe(&mut shown.contents.functions, self.demangler.as_ref());
                self.program.diagnostics = shown.trace.diagnostics();
                self.program.contents = Some(shown.contents.clone());
                self.shown = Some(shown);
            }
            Err((_, Halt::Awaiting(job))) => {
                self.clang.wait_for(Some(job));
                return Stage::Idle;
            }
            Err((configuration, Halt::Refused(diagnostics))) => {
                self.program.refused_by = configuration;
                self.program.diagnostics = diagnostics;
                self.program.offer = source::offer(&self.input, self.settings.lang);
            }
        }
        self.clang.wait_for(None);
        if !self.program.contents.as_ref().is_some_and(|contents| contents.is_given_log()) {
            self.program.run_lines = run_lines::find(&self.input, compiled::catalogue);
        }
        self.updates.push(Update::Program(self.program.clone()));
        if self.program.contents.is_some() { Stage::Choose } else { Stage::Idle }
    }

    fn open_traces(&mut self) -> Result<Shown, (Configuration, Halt)> {
        let by = |configuration| move |halt| (configuration, halt);
        let input = Input { text: &self.input, carried_ir: &self.carried_ir };
        let request = verdicts::Request { text: self.input.clone(), settings: self.settings.clone() };
        let is_log = log::is_log(&self.input);
        // An edit takes the last trace apart, which must stay on show while clang works for the second configuration.
        let may_wait = self.rival_settings.as_ref().is_some_and(|rival| rival.compiler == Compiler::Llvm);
        let last = self.shown.as_mut().filter(|_| !is_log && !may_wait);
        let own = input.edited(last.map(|last| &mut *last.trace as &mut dyn Trace), &self.settings);
        if own.is_none() && self.input.len() > MAX_EDITABLE_LOG_BYTES {
            // Two large programs at once would double the memory, which wasm never gives back.
            self.shown = None;
        }
        if is_log {
            let log = log::open(self.input.clone()).map_err(Halt::from);
            return Ok(Shown::new(log.map_err(by(Configuration::Own))?, None, request));
        }
        let is_edit = matches!(own, Some(Ok(_)));
        let own = own.unwrap_or_else(|| input.open(&self.settings, &mut self.clang)).map_err(by(Configuration::Own))?;
        let Some(settings) = &self.rival_settings else { return Ok(Shown::new(own, None, request)) };
        let rival = input.edited(self.shown.as_mut().and_then(Shown::rival_trace), settings);
        let rival = rival.unwrap_or_else(|| input.open(settings, &mut self.clang));
        if is_edit {
            self.shown = None;
        }
        Ok(Shown::new(own, Some(rival.map_err(by(Configuration::Rival))?), request))
    }

    /// The settings of each configuration.
    pub fn configurations(&self) -> impl Iterator<Item = &Settings> {
        std::iter::once(&self.settings).chain(&self.rival_settings)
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
