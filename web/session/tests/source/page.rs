//! Talks to a session as the page does, and runs clang for it.

use std::io::Write;
use std::process::{Command, Stdio};

use passlens_protocol::{
    Answer, FunctionTrace, Job, JobOutcome, Language, Listing, Program, Question, Request, Settings, StepView, Update,
    View,
};
use passlens_session::{Session, answer};

#[derive(Default)]
pub struct Page {
    pub session: Session,
    pub settings: Settings,
    pub rival: Option<Settings>,
    pub jobs: Vec<Job>,
    pub program: Program,
    pub trace: FunctionTrace,
    pub step: StepView,
}

pub fn settings(language: Language, flags: &str) -> Settings {
    Settings { lang: Some(language), flags: Some(flags.to_owned()), ..Settings::default() }
}

impl Page {
    pub fn open(source: &str, settings: Settings) -> Page {
        let mut page = Page { settings, ..Page::default() };
        page.session.request(Request::Text(source.to_owned()));
        page.show("", "");
        page
    }

    pub fn show(&mut self, function: &str, step: &str) -> &StepView {
        let view = View { function: Some(function.into()), step: Some(step.into()), ..View::default() };
        self.session.request(Request::Show { settings: self.settings.clone(), rival: self.rival.clone(), view });
        while self.session.has_work() {
            self.session.work();
            if let Some((number, job)) = self.session.awaited_job().cloned() {
                self.session.request(Request::Outcome { number, outcome: clang(&job) });
                self.jobs.push(job);
            }
        }
        for update in self.session.take_updates() {
            match update {
                Update::Program(program) => self.program = program,
                Update::Function(trace) => self.trace = trace,
                Update::Step(step) => self.step = *step,
                _ => {}
            }
        }
        &self.step
    }

    pub fn ask(&mut self, question: Question) -> Result<Answer, String> {
        answer(&mut self.session, question)
    }

    pub fn text(&mut self, question: Question) -> String {
        match self.ask(question) {
            Ok(Answer::Text(text)) => text,
            other => panic!("{other:?} after {:?}", self.program.diagnostics),
        }
    }
}

/// The origins of the first line that holds these words.
pub fn origins_of(listing: &Listing, words: &str) -> Vec<u32> {
    let line = (0..listing.line_count()).find(|&line| listing.line(line).contains(words));
    listing.origins_of(line.unwrap_or_else(|| panic!("no `{words}` in {}", listing.text))).collect()
}

/// The source goes in under the job's name for it.
pub fn clang(job: &Job) -> JobOutcome {
    let mut command = Command::new("clang-22");
    command.args(&job.arguments).args(["-", "-o", "-"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("clang-22");
    // clang may have refused its flags, and gone.
    _ = write!(child.stdin.take().expect("a pipe"), "# 1 \"{}\"\n{}", job.file, job.contents);
    let output = child.wait_with_output().expect("clang to end");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    JobOutcome { succeeded: output.status.success(), output: text(&output.stdout), messages: text(&output.stderr) }
}
