//! Talks to a session as the page does.

use anyhow::{Result, anyhow, bail};
use passlens_protocol::{
    Answer, Contents, FunctionTrace, History, Question, Readiness, Request, Settings, StepView, Update, View,
};
use passlens_session::{Session, answer};

#[derive(Default)]
pub struct Page {
    session: Session,
    pub settings: Settings,
    pub rival: Option<Settings>,
    pub contents: Contents,
    pub trace: FunctionTrace,
    pub step: StepView,
}

impl Page {
    pub fn open(ir: &str, settings: Settings, rival: Option<Settings>) -> Self {
        let mut page = Page { settings, rival, ..Page::default() };
        page.session.request(Request::Text(ir.to_owned()));
        page.show(View::default());
        page
    }

    pub fn show(&mut self, view: View) -> &StepView {
        self.session.request(Request::Show { settings: self.settings.clone(), rival: self.rival.clone(), view });
        self.wait();
        while self.trace.readiness == Readiness::Preview {
            self.session.work();
            self.wait();
        }
        &self.step
    }

    fn wait(&mut self) {
        while self.session.is_awaited() {
            self.session.work();
        }
        for update in self.session.take_updates() {
            match update {
                Update::Program(program) => self.contents = program.contents.unwrap_or_default(),
                Update::Function(trace) => self.trace = trace,
                Update::Step(step) => self.step = *step,
                _ => {}
            }
        }
    }

    pub fn choose(&mut self, function: &str) -> &mut Self {
        self.show(View { function: Some(function.to_owned()), ..View::default() });
        self
    }

    /// Of the function on show.
    pub fn view(&self, step: &str) -> View {
        View { function: Some(self.trace.function.clone()), step: Some(step.to_owned()), ..View::default() }
    }

    pub fn ask(&mut self, question: Question) -> Result<Answer> {
        answer(&mut self.session, question).map_err(|message| anyhow!(message))
    }

    pub fn history(&mut self, line: u32) -> Result<History> {
        let Answer::History(history) = self.ask(Question::History(vec![line]))? else { bail!("no history") };
        Ok(history)
    }

    pub fn extract(&mut self) -> Result<String> {
        let Answer::Text(text) = self.ask(Question::Extract)? else { bail!("no text") };
        Ok(text)
    }
}
