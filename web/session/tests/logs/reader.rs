//! Uses a session as the page does.

use passlens_check::interpret::{Limits, run_with_text};
use passlens_check::refine::{self, Options, Verdict};
use passlens_ir::{Parsed, parse};
use passlens_protocol::{
    Answer, Change, Diagnostic, History, Job, JobOutcome, Program, Question, Request, Settings, Showing, Side, Step,
    StepView, Update, View,
};
use passlens_session::{Session, answer};

use crate::tools;

#[derive(Default)]
pub struct Reader {
    session: Session,
    settings: Settings,
    rival: Option<Settings>,
    /// Changes what clang says, before the session hears of it.
    editor: Option<fn(&mut JobOutcome)>,
    pub jobs: Vec<Job>,
    pub program: Program,
    pub function: String,
    pub steps: Vec<Step>,
    pub absence: Option<Diagnostic>,
    pub parting: Option<String>,
    view: StepView,
}

impl Reader {
    pub fn open(log: &str) -> Self {
        let mut reader = Reader::default();
        reader.request(Request::Text(log.to_owned()));
        reader
    }

    pub fn compiling(input: &str, settings: Settings, rival: Option<Settings>) -> Self {
        Reader { settings, rival, ..Reader::default() }.with(input)
    }

    pub fn compiling_with_editor(input: &str, settings: Settings, editor: fn(&mut JobOutcome)) -> Self {
        Reader { settings, editor: Some(editor), ..Reader::default() }.with(input)
    }

    fn with(mut self, input: &str) -> Self {
        self.session.request(Request::Text(input.to_owned()));
        self.look(View::default());
        self
    }

    pub fn at(log: &str, function: &str) -> Self {
        let mut reader = Self::open(log);
        reader.choose(function);
        reader
    }

    pub fn functions(&self) -> Vec<String> {
        let contents = self.program.contents.as_ref().unwrap_or_else(|| panic!("{:?}", self.program.diagnostics));
        contents.functions.iter().map(|function| function.name.clone()).collect()
    }

    pub fn choose(&mut self, function: &str) {
        self.look(View { function: Some(function.to_owned()), ..View::default() });
        assert_eq!(self.function, function);
    }

    pub fn changed(&self) -> Vec<String> {
        self.steps.iter().filter(|step| step.changed).map(|step| step.name.clone()).collect()
    }

    pub fn show(&mut self, step: &str) -> StepView {
        let function = Some(self.function.clone());
        self.look(View { function, step: Some(step.to_owned()), graph: true, metadata: true, ..View::default() });
        assert_eq!(self.view.step, step);
        self.view.clone()
    }

    pub fn note(&mut self, step: &str) -> String {
        self.show(step).reasons.note.unwrap_or_default()
    }

    pub fn module(&mut self, function: &str, step: &str, side: Side) -> Result<String, String> {
        let question = Question::Module { function: function.to_owned(), step: step.to_owned(), side };
        let Answer::Text(text) = answer(&mut self.session, question)? else { unreachable!() };
        Ok(text)
    }

    pub fn change(&mut self, step: &str, showing: Showing) -> Result<Change, String> {
        let question = Question::Change { function: self.function.clone(), step: step.to_owned(), showing };
        let Answer::Change(change) = answer(&mut self.session, question)? else { unreachable!() };
        Ok(change)
    }

    pub fn check(&mut self, step: &str) -> Verdict {
        self.change(step, Showing::Step).map_or_else(Verdict::Unknown, |change| judge(&change, &self.function))
    }

    pub fn timeline(&mut self) -> Vec<(String, String)> {
        let Ok(Answer::Timeline(moments)) = answer(&mut self.session, Question::Timeline) else { unreachable!() };
        moments
    }

    pub fn history(&mut self, line: u32) -> History {
        let Ok(Answer::History(history)) = answer(&mut self.session, Question::History(vec![line])) else {
            unreachable!()
        };
        history
    }

    pub fn look(&mut self, view: View) -> &StepView {
        self.request(Request::Show { settings: self.settings.clone(), rival: self.rival.clone(), view });
        &self.view
    }

    fn request(&mut self, request: Request) {
        self.session.request(request);
        while self.session.is_awaited() {
            self.session.work();
            if let Some((number, job)) = self.session.awaited_job().cloned() {
                let mut outcome = tools::do_job(&job);
                self.editor.inspect(|edit| edit(&mut outcome));
                self.session.request(Request::Outcome { number, outcome });
                self.jobs.push(job);
            }
        }
        for update in self.session.take_updates() {
            match update {
                Update::Program(program) => self.program = program,
                Update::Function(trace) => {
                    (self.function, self.steps) = (trace.function, trace.steps);
                    (self.absence, self.parting) = (trace.absence, trace.parting);
                }
                Update::Step(view) => self.view = *view,
                _ => {}
            }
        }
    }
}

pub fn judge(change: &Change, function: &str) -> Verdict {
    judge_within(Options::default().budget, change, function)
}

/// As the checker's worker does, which refutes nothing in a text that lacks what it refers to.
pub fn judge_within(budget: u64, change: &Change, function: &str) -> Verdict {
    let [Ok(before), Ok(after)] = [&change.before, &change.after].map(|text| parse(text)) else {
        return Verdict::Unknown("the IR cannot be read".to_owned());
    };
    let [source, target] =
        [&before.module, &after.module].map(|module| refine::Side { module, function: module.find(function).unwrap() });
    let is_incomplete = |parsed: &Parsed| parsed.warnings.iter().any(|warning| warning.code == Some("incomplete"));
    match refine::check(source, target, &Options { budget, strict: true }, &mut |_| true) {
        Verdict::Refuted(_) if is_incomplete(&before) || is_incomplete(&after) => {
            Verdict::Unknown("they differ, but the IR is incomplete".to_owned())
        }
        verdict => verdict,
    }
}

pub fn call(module: &str, function: &str, arguments: &[&str]) -> String {
    let module = parse(module).unwrap().module;
    run_with_text(&module, module.find(function).unwrap(), arguments, Limits::default()).unwrap().describe(&module)
}
