//! Everything that the page shows, and every way in which it changes.

mod findings;
mod pane;
mod shared;
pub mod sheet;
#[cfg(test)]
mod tests;
mod unmet;

use std::cell::OnceCell;
use std::ops::Range;

use passlens_protocol::{
    Catalogue, Contents, FunctionTrace, Link, PassInfo, Program, Settings, Showing, Step, StepView, Update, View, words,
};

pub use findings::{Checked, Finding, Findings, Turn};
pub use pane::{Detail, Pane};
pub use shared::Shared;
use sheet::Sheet;

#[derive(Clone, Default)]
pub struct State {
    pub input: Shared<String>,
    /// Where its lines are, once one has been asked for.
    input_lines: Shared<OnceCell<Vec<Range<usize>>>>,
    /// Counts the times that the input was replaced from outside the editor.
    pub replacements: u32,
    /// The name of a log that is too large to edit, and so lives in the worker alone.
    pub attachment: Option<String>,
    /// The editor hides all but the chosen function.
    pub only_function: bool,
    pub settings: Settings,
    pub rival: Option<Settings>,
    pub view: View,

    pub catalogue: Shared<Catalogue>,
    pub program: Shared<Program>,
    /// These outlive an input that is refused, so that the page does not blank in the middle of a line.
    pub contents: Shared<Contents>,
    pub trace: Shared<FunctionTrace>,
    pub step: Shared<StepView>,
    pub before: Shared<Sheet>,
    pub after: Shared<Sheet>,
    pub assembly: Shared<Sheet>,

    pub busy: bool,
    pub progress: Option<f64>,
    pub crash: Option<String>,
    /// Counts the workers that were lost; each new one must be told the input.
    pub lost_workers: u32,
    pub notice: Option<String>,
    /// The view is a link's, and nothing has been shown for it yet.
    is_link_new: bool,

    pub findings: Shared<Findings>,
    /// What the Run tab calls, if not the function on show, and with what.
    pub callee: Option<String>,
    pub arguments: String,

    /// Lines of the input: whatever came from them is lit.
    pub hovered: Vec<u32>,
    pub followed: Vec<u32>,
    /// A line and column to put the editor's cursor at.
    pub destination: Option<Shared<(u32, u32)>>,
    /// The one pane that a narrow screen shows.
    pub tab: Pane,
    pub detail: Detail,
    pub experimenting: bool,
}

pub enum Action {
    Open(Box<Link>),
    Type(String),
    Replace(String),
    Attach(String),
    OnlyFunction(bool),
    Configure(Box<dyn FnOnce(&mut Settings)>),
    Compare(Option<Settings>),
    Look(Box<dyn FnOnce(&mut View)>),
    Select(String),
    Catalogue(Catalogue),
    /// What the worker sent, and whether more is to come.
    Updates(Vec<Update>, bool),
    Notify(Option<String>),
    Found(Finding),
    Call(Option<String>, String),
    Hover(Vec<u32>),
    Follow(Vec<u32>),
    GoTo(u32, u32),
    Tab(Pane),
    Detail(Detail),
    Experiment(bool),
}

impl State {
    pub fn apply(&mut self, action: Action) {
        let asked = self.wishes();
        match action {
            Action::Open(link) => {
                self.replace_input(link.ir);
                (self.settings, self.rival, self.view) = (link.settings, link.rival, link.view);
                self.notice = None;
                self.is_link_new = true;
            }
            Action::Type(text) => self.set_input(text),
            Action::Replace(text) => self.replace_input(text),
            Action::Attach(name) => {
                self.replace_input(String::new());
                self.attachment = Some(name);
            }
            Action::OnlyFunction(only) => self.only_function = only,
            Action::Configure(change) => {
                change(&mut self.settings);
                self.view.rewrite = None;
            }
            Action::Compare(rival) => self.rival = rival,
            Action::Look(change) => change(&mut self.view),
            Action::Select(step) => (self.view.step, self.view.rewrite) = (Some(step), None),
            Action::Catalogue(catalogue) => self.catalogue = catalogue.into(),
            Action::Updates(updates, busy) => {
                self.busy = busy;
                updates.into_iter().for_each(|update| self.update(update));
                self.progress = self.progress.filter(|_| busy);
                if !busy && std::mem::take(&mut self.is_link_new) && self.program.contents.is_some() {
                    self.notice = self.notice.take().or_else(|| self.unmet_wishes());
                }
            }
            Action::Notify(notice) => self.notice = notice,
            Action::Found(finding) => self.findings = self.findings.with(finding).into(),
            Action::Call(callee, arguments) => (self.callee, self.arguments) = (callee, arguments),
            Action::Hover(lines) => self.hovered = lines,
            Action::Follow(lines) => self.followed = lines,
            Action::GoTo(line, column) => (self.destination, self.tab) = (Some((line, column).into()), Pane::Input),
            Action::Tab(pane) => self.tab = pane,
            Action::Detail(detail) => self.detail = detail,
            Action::Experiment(open) => self.experimenting = open,
        }
        if self.wishes() != asked {
            (self.busy, self.crash) = (true, None);
        }
        if (&self.input, &self.settings) != (&asked.0, &asked.1) {
            self.findings = Shared::default();
        }
    }

    /// What the worker must be told of, whenever it changes.
    pub fn wishes(&self) -> (Shared<String>, Settings, Option<Settings>, View) {
        (self.input.clone(), self.settings.clone(), self.rival.clone(), self.view.clone())
    }

    fn set_input(&mut self, text: String) {
        self.input = text.into();
        self.input_lines = Shared::default();
        self.attachment = None;
        self.view.rewrite = None;
        // Line numbers mean something else now.
        self.hovered.clear();
        self.followed.clear();
    }

    fn replace_input(&mut self, text: String) {
        self.set_input(text);
        self.replacements += 1;
        self.destination = None;
    }

    fn update(&mut self, update: Update) {
        match update {
            Update::Program(program) => {
                if let Some(contents) = &program.contents {
                    self.contents = contents.clone().into();
                }
                self.program = program.into();
            }
            Update::Progress(done) => self.progress = Some(done),
            Update::Function(mut trace) => {
                self.assembly = Sheet::plain(std::mem::take(&mut trace.assembly)).into();
                self.trace = trace.into();
            }
            Update::Step(mut step) => {
                if let Showing::Since(from) = &self.step.showing
                    && self.view.from.as_ref() == Some(from)
                    && self.trace.steps.iter().all(|step| step.name != *from)
                {
                    self.view.from = None;
                }
                let listings = (std::mem::take(&mut step.before), std::mem::take(&mut step.after));
                let (before, after) = Sheet::aligned(listings, &step.chunks, self.view.changes_only);
                (self.before, self.after, self.step) = (before.into(), after.into(), step.into());
            }
            Update::Crashed(message) => self.crash = Some(message),
            Update::Restarted => self.lost_workers += 1,
        }
    }

    /// The step that was asked for, so that the list answers a key before the worker does; else the one on show.
    pub fn selected(&self) -> Option<&Step> {
        let named = |name: &String| self.trace.steps.iter().find(|step| step.name == *name);
        self.view.step.as_ref().and_then(named).or_else(|| named(&self.step.step))
    }

    /// The steps that the list shows, before any search.
    pub fn listed_steps(&self) -> impl Iterator<Item = &Step> {
        let selected = self.selected().map(|step| &step.name);
        self.trace.steps.iter().filter(move |step| self.view.all_steps || step.changed || Some(&step.name) == selected)
    }

    pub fn pass(&self, name: &str) -> Option<&PassInfo> {
        self.catalogue.passes.iter().find(|pass| pass.name == name && !self.contents.is_log)
    }

    /// `number` counts from 1.
    pub fn input_line(&self, number: u32) -> Option<&str> {
        let offset = |line: &str| line.as_ptr().addr() - self.input.as_ptr().addr();
        let range = |line| offset(line)..offset(line) + line.len();
        let lines = self.input_lines.get_or_init(|| words::lines(&self.input).map(range).collect());
        Some(&self.input[lines.get(number.checked_sub(1)? as usize)?.clone()])
    }

    pub fn lit_lines(&self) -> &[u32] {
        if self.hovered.is_empty() { &self.followed } else { &self.hovered }
    }

    /// The results are those of an earlier input.
    pub fn is_stale(&self) -> bool {
        self.crash.is_some() || (self.program.contents.is_none() && !self.trace.steps.is_empty())
    }

    /// Everything but the IR, as asked for.
    pub fn parameters(&self) -> Link {
        Link { ir: String::new(), settings: self.settings.clone(), rival: self.rival.clone(), view: self.view.clone() }
    }

    /// A link that names the function and step on show, so that it shows them even if the defaults change.
    pub fn link(&self) -> Link {
        let mut link = Link { ir: String::clone(&self.input), ..self.parameters() };
        if let Some(step) = self.selected() {
            (link.view.function, link.view.step) = (Some(self.trace.function.clone()), Some(step.name.clone()));
        }
        link
    }
}
