//! Everything that the page shows, and every way in which it changes.

mod clang;
mod findings;
mod pane;
mod shared;
pub mod sheet;
#[cfg(test)]
mod tests;
mod unmet;
mod verdicts;

use passlens_protocol::{
    CLANG_STEP, Catalogue, Contents, FunctionTrace, Link, PassInfo, Program, Settings, Showing, Step, StepView, Update,
    View,
};

pub use clang::{CLANG_SIZE, ClangStatus, choose_language};
pub use findings::{Checked, Finding, Findings, Outcome, Turn};
pub use pane::{Detail, Pane};
pub use shared::Shared;
use sheet::Sheet;
pub use verdicts::{Tried, line_of};

#[derive(Clone, Default)]
pub struct State {
    /// Counts the changes of the input, which the editor holds.
    pub edition: u32,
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
    /// Without its contents.
    pub program: Shared<Program>,
    pub is_accepted: bool,
    /// Counts the times that the worker has accepted the input.
    pub acceptances: u32,
    /// These outlive an input that is refused, so that the page does not blank in the middle of a line.
    pub contents: Shared<Contents>,
    pub trace: Shared<FunctionTrace>,
    /// The first and the last line of that function in the input.
    pub function_lines: Option<(u32, u32)>,
    /// Without its listings and chunks, which the sheets hold.
    pub step: Shared<StepView>,
    pub before: Shared<Sheet>,
    pub after: Shared<Sheet>,
    pub assembly: Shared<Sheet>,

    pub busy: bool,
    /// The input or the settings have changed since the results on show were made.
    pub is_recompiling: bool,
    pub progress: Option<f64>,
    pub crash: Option<String>,
    pub clang: ClangStatus,
    pub notice: Option<String>,
    /// The view is a link's, and nothing has been shown for it yet.
    is_link_new: bool,

    /// The remedy that was tried, until the input or the settings change again.
    pub tried: Option<Shared<Tried>>,
    /// The line whose verdict the reader has asked for or acted on, or 0.
    pub asked_line: u32,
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
    /// `log` is the input's name, if that is a log too large to edit.
    Open {
        link: Box<Link>,
        log: Option<String>,
    },
    OpenedFile {
        name: String,
        is_large_log: bool,
    },
    Edited,
    OnlyFunction(bool),
    Configure(Box<dyn FnOnce(&mut Settings)>),
    Compare(Option<Settings>),
    Look(Box<dyn FnOnce(&mut View)>),
    Select(String),
    Catalogue(Catalogue),
    /// What the worker sent, and whether more is to come.
    Updates {
        updates: Vec<Update>,
        busy: bool,
    },
    Crashed(String),
    Clang {
        status: ClangStatus,
        busy: bool,
    },
    Notify(Option<String>),
    /// With the line of its verdict.
    Tried(Tried, u32),
    /// Shows a step's verdict on this line.
    Explain(String, u32),
    Found(Finding),
    Call(Option<String>, String),
    /// A line of the editor is under the pointer, or under the cursor.
    PointAt(Option<u32>),
    Pick(u32),
    Hover(Vec<u32>),
    Follow(Vec<u32>),
    GoTo(u32, u32),
    Tab(Pane),
    Detail(Detail),
    Experiment(bool),
}

impl State {
    pub fn apply(&mut self, action: Action) {
        let old = self.clone();
        match action {
            Action::Open { link, log } => {
                self.replace_input(log);
                Link { settings: self.settings, rival: self.rival, view: self.view, .. } = *link;
                self.notice = None;
                self.is_link_new = true;
            }
            Action::OpenedFile { name, is_large_log } => {
                self.notice = None;
                self.follow_extension(&name);
                self.replace_input(is_large_log.then_some(name));
            }
            Action::Edited => self.change_input(),
            Action::OnlyFunction(only) => self.only_function = only,
            Action::Configure(change) => {
                change(&mut self.settings);
                self.view.rewrite = None;
            }
            Action::Compare(rival) => self.rival = rival,
            Action::Look(change) => change(&mut self.view),
            Action::Select(step) => {
                self.view.step = Some(step);
                self.view.rewrite = None;
            }
            Action::Catalogue(catalogue) => self.catalogue = catalogue.into(),
            Action::Updates { updates, busy } => self.receive(updates, busy),
            Action::Crashed(message) => {
                self.receive(Vec::new(), false);
                self.crash = Some(message);
            }
            Action::Clang { status, busy } => self.set_clang(status, busy),
            Action::Notify(notice) => self.notice = notice,
            Action::Tried(tried, line) => (self.tried, self.asked_line) = (Some(tried.into()), line),
            Action::Explain(step, line) => self.explain(step, line),
            Action::Found(finding) => self.findings = self.findings.with(finding).into(),
            Action::Call(callee, arguments) => {
                self.callee = callee;
                self.arguments = arguments;
            }
            // Stale results count the lines of another text.
            Action::PointAt(line) => self.hovered = line.filter(|_| !self.is_stale()).into_iter().collect(),
            Action::Pick(line) => self.followed = if self.is_stale() { Vec::new() } else { vec![line] },
            Action::Hover(lines) => self.hovered = lines,
            Action::Follow(lines) => self.followed = lines,
            Action::GoTo(line, column) => {
                self.destination = Some((line, column).into());
                self.tab = Pane::Input;
            }
            Action::Tab(pane) => self.tab = pane,
            Action::Detail(detail) => self.detail = detail,
            Action::Experiment(open) => self.experimenting = open,
        }
        let is_edited = self.edition != old.edition;
        if is_edited || self.wishes() != old.wishes() {
            self.busy = true;
            self.crash = None;
        }
        if is_edited || self.settings != old.settings {
            self.is_recompiling = true;
            self.tried = None;
            if !self.findings.is_empty() {
                self.findings = Shared::default();
            }
        }
    }

    /// What the worker must be told of whenever it changes, apart from the input.
    pub fn wishes(&self) -> (&Settings, &Option<Settings>, &View) {
        (&self.settings, &self.rival, &self.view)
    }

    fn change_input(&mut self) {
        self.edition += 1;
        self.view.rewrite = None;
        // Line numbers mean something else now.
        self.hovered.clear();
        self.followed.clear();
        self.asked_line = 0;
    }

    fn replace_input(&mut self, log: Option<String>) {
        self.change_input();
        self.replacements += 1;
        self.attachment = log;
        self.destination = None;
    }

    fn receive(&mut self, updates: Vec<Update>, busy: bool) {
        self.busy = busy;
        updates.into_iter().for_each(|update| self.update(update));
        if busy {
            return;
        }
        self.is_recompiling = false;
        self.progress = None;
        if self.clang.is_blocked() || !std::mem::take(&mut self.is_link_new) {
            return;
        }
        if self.is_accepted {
            self.notice = self.notice.take().or_else(|| self.unmet_wishes());
        } else {
            // A phone shows one pane, and the error is in this one.
            self.tab = Pane::Input;
        }
    }

    fn update(&mut self, update: Update) {
        match update {
            Update::Program(mut program) => {
                let contents = program.contents.take();
                self.set_program(program, contents.is_some());
                if let Some(contents) = contents {
                    self.contents = contents.into();
                }
            }
            Update::Revision(program) => self.set_program(program, true),
            Update::Progress(done) => self.progress = Some(done),
            Update::Function(mut trace) => {
                self.assembly = Sheet::plain(std::mem::take(&mut trace.assembly)).into();
                self.trace = trace.into();
            }
            Update::Lines(lines) => self.function_lines = lines,
            Update::Step(step) => self.set_step(*step),
        }
    }

    fn set_program(&mut self, program: Program, is_accepted: bool) {
        self.is_accepted = is_accepted;
        self.acceptances += u32::from(is_accepted);
        // An edit moves the editor's squiggles, so equal diagnostics are news all the same.
        if !program.diagnostics.is_empty() || program != *self.program {
            self.program = program.into();
        }
    }

    fn set_step(&mut self, mut step: StepView) {
        if let Showing::Since(from) = &self.step.showing
            && self.view.from.as_ref() == Some(from)
            && self.trace.steps.iter().all(|step| step.name != *from)
        {
            self.view.from = None;
        }
        let listings = [&mut step.before, &mut step.after].map(std::mem::take);
        let [before, after] = Sheet::aligned(listings, std::mem::take(&mut step.chunks), self.view.changes_only);
        self.before = before.into();
        self.after = after.into();
        self.step = step.into();
    }

    /// The step that was asked for, so that the list answers a key before the worker does; else the one on show.
    pub fn selected(&self) -> Option<&Step> {
        let named = |name: &String| self.trace.steps.iter().find(|step| step.name == *name);
        self.view.step.as_ref().and_then(named).or_else(|| named(&self.step.step))
    }

    /// The steps that the list shows, before any search.
    pub fn listed_steps(&self) -> impl Iterator<Item = &Step> {
        let selected = self.selected().map(|step| &step.name);
        self.trace
            .steps
            .iter()
            .filter(move |step| self.view.all_steps || step.is_notable() || Some(&step.name) == selected)
    }

    pub fn pass(&self, name: &str) -> Option<&PassInfo> {
        self.catalogue.passes.iter().find(|pass| pass.name == name && (!self.contents.is_log || name == CLANG_STEP))
    }

    pub fn lit_lines(&self) -> &[u32] {
        if self.hovered.is_empty() { &self.followed } else { &self.hovered }
    }

    /// The results are those of an earlier input.
    pub fn is_stale(&self) -> bool {
        self.has_error() || (self.clang != ClangStatus::Idle && !self.trace.steps.is_empty())
    }

    /// That is why the results are stale.
    pub fn has_error(&self) -> bool {
        self.crash.is_some() || (!self.is_accepted && !self.trace.steps.is_empty())
    }

    /// Everything but the text, as asked for.
    pub fn parameters(&self) -> Link {
        Link {
            text: String::new(),
            carried_ir: None,
            settings: self.settings.clone(),
            rival: self.rival.clone(),
            view: self.view.clone(),
        }
    }

    /// The same with the function and step on show, so that a link shows them even if the defaults change.
    pub fn pinned_parameters(&self) -> Link {
        let mut link = self.parameters();
        if let Some(step) = self.selected() {
            link.view.function = Some(self.trace.function.clone());
            link.view.step = Some(step.name.clone());
        }
        link
    }
}
