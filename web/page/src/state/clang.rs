//! The part of the state that is about source, and about clang.

use passlens_protocol::{CLANG_STEP, Compiler, Language, Link, Program, Settings};

use super::{Pane, Shared, State};

/// It is said before anything is fetched. A test holds it to the download.
pub const CLANG_SIZE: &str = "18 MB";

/// As `ClangStatus` in `www/src/workers/clang-jobs.ts`.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClangStatus {
    #[default]
    Idle,
    /// The reader of an embed has not asked for clang.
    Asking,
    /// With the percentage.
    Downloading(String, u32),
    Working(String),
    Stopped(String),
}

impl ClangStatus {
    pub fn new(phase: &str, message: String, percent: Option<u32>) -> ClangStatus {
        match phase {
            "asking" => ClangStatus::Asking,
            "downloading" => ClangStatus::Downloading(message, percent.unwrap_or(0)),
            "working" => ClangStatus::Working(message),
            "stopped" => ClangStatus::Stopped(message),
            _ => ClangStatus::Idle,
        }
    }

    /// Nothing comes of the input until the user acts.
    pub fn is_blocked(&self) -> bool {
        matches!(self, ClangStatus::Asking | ClangStatus::Stopped(_))
    }
}

/// A target or flags that were chosen for one kind of language would only break the other.
pub fn choose_language(settings: &mut Settings, language: Option<Language>) {
    let is_for_gpus = |language: Option<Language>| language.is_some_and(Language::is_for_gpus);
    let is_on_gpu = settings.target.as_ref().is_some_and(|target| target.starts_with("amdg"));
    if is_for_gpus(language) && !is_for_gpus(settings.lang) && !is_on_gpu {
        (settings.target, settings.cpu) = (None, None);
    }
    if language != settings.lang {
        settings.remove_flags(&["-std=", "-cl-std="]);
    }
    settings.lang = language;
}

impl State {
    pub fn is_source(&self) -> bool {
        self.settings.lang.is_some()
    }

    pub fn title_of(&self, pane: Pane) -> &'static str {
        if pane == Pane::Input && self.is_source() { "Source" } else { pane.title() }
    }

    /// An embed that waits for clang shows its source, whatever panes it was given.
    pub fn is_open(&self, pane: Pane) -> bool {
        pane.is_open(&self.view) || (pane == Pane::Input && self.clang == ClangStatus::Asking)
    }

    pub fn is_tinted(&self) -> bool {
        self.is_source() && !self.view.no_tints && !self.contents.is_given_log()
    }

    /// Whether either configuration is LLVM.
    pub fn runs_llvm(&self) -> bool {
        std::iter::once(&self.settings).chain(&self.rival).any(|settings| settings.compiler == Compiler::Llvm)
    }

    /// The lines of source that have code on show.
    pub fn tinted_lines(&self) -> Vec<u32> {
        let mut lines = Vec::new();
        for sheet in [&self.before, &self.after, &self.assembly].into_iter().filter(|_| self.is_tinted()) {
            for line in (0..sheet.listing.line_count()).map(|line| sheet.tint_of(line)) {
                if line != 0 && !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
        lines
    }

    /// The parameters under which IR that came of the input goes through the same steps.
    pub fn parameters_for_ir(&self) -> Link {
        let mut link = self.parameters();
        link.view.step.take_if(|step| step == CLANG_STEP);
        link.view.from.take_if(|step| step == CLANG_STEP);
        if self.is_source() {
            let rival = link.rival.as_mut().map(|rival| (rival.beside(&self.settings), rival));
            for (whole, settings) in std::iter::once((self.settings.clone(), &mut link.settings)).chain(rival) {
                if whole.level_in_flags().is_some() && whole.level().is_some() {
                    settings.passes = whole.level().map(String::from);
                }
                // The IR names its machine, with whatever the flags made of it.
                if (&whole.target, &whole.cpu) == (&self.settings.target, &self.settings.cpu) {
                    (settings.target, settings.cpu) = (None, None);
                }
                if !self.runs_llvm() {
                    *settings = Settings { flags: whole.flags.clone(), ..settings.clone() }.with_vector_flags();
                }
                settings.lang = None;
                settings.flags.take_if(|_| !self.runs_llvm());
            }
        }
        link
    }

    pub(super) fn set_clang(&mut self, status: ClangStatus, busy: bool) {
        // What was said of an earlier text or language must not stand for long.
        if status != ClangStatus::Idle && *self.program != Program::default() {
            self.program = Shared::default();
        }
        self.clang = status;
        self.busy = busy;
    }

    /// Source only ever changes to another language of source here, since the user must ask for clang.
    pub(super) fn follow_extension(&mut self, file: &str) {
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        if matches!(extension, "ll" | "bc" | "log") {
            choose_language(&mut self.settings, None);
        } else if let Some(language) = Language::named(extension).filter(|_| self.is_source() && extension != "h") {
            choose_language(&mut self.settings, Some(language));
        }
    }
}
