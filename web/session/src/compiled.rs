//! Our own compiler's trace, in the protocol's terms.

use std::rc::Rc;

use passlens::{Compilation, Options};
use passlens_protocol::{
    CLANG_STEP, Catalogue, Contents, Declined, Diagnostic, Firing, Judged, Level, Moment, PassInfo, Readiness, Reasons,
    Settings, Severity, Side, Step, TargetInfo, Word,
};

use crate::code::Code;
use crate::names;
use crate::trace::{Opening, Trace};

pub fn catalogue() -> Catalogue {
    let target = |target: passlens::TargetInfo| TargetInfo {
        name: target.name.to_owned(),
        cpus: target.cpus.iter().map(|&cpu| cpu.to_owned()).collect(),
        systems: target.systems.iter().map(|&(name, triple)| (name.to_owned(), triple.to_owned())).collect(),
    };
    let pass = |pass: passlens::PassInfo| PassInfo {
        name: pass.name.to_owned(),
        summary: pass.summary.to_owned(),
        explanation: pass.explanation.to_owned(),
        optional: pass.optional,
    };
    Catalogue {
        targets: passlens::targets().into_iter().map(target).collect(),
        passes: passlens::passes().into_iter().map(pass).chain([front_end()]).collect(),
    }
}

fn front_end() -> PassInfo {
    let explanation = "This step is clang 22's front end, running in your browser. It gives each variable a slot in \
                       memory and each operation an instruction, and leaves the tidying to the passes. The sizes of \
                       types and the way that structures are passed are settled here, for the chosen target.";
    PassInfo {
        name: CLANG_STEP.to_owned(),
        summary: "Turns the source into IR".to_owned(),
        explanation: explanation.to_owned(),
        optional: false,
    }
}

pub fn open(ir: &Rc<String>, settings: &Settings) -> Opening {
    opening(Compilation::editable(ir, &options(settings)), settings)
}

fn opening(compilation: Result<Compilation, Vec<passlens::Diagnostic>>, settings: &Settings) -> Opening {
    let mut compilation = compilation.map_err(|errors| diagnostics(&errors))?;
    compilation.allow_previews();
    Ok(Box::new(Compiled { compilation, flags: flags(settings), last_view: None }))
}

fn options(settings: &Settings) -> Options {
    let Settings { target, cpu, passes, ignore_optnone, disabled_passes, disabled_rules, intel_syntax, .. } =
        settings.clone();
    let mut options = Options::default();
    options.credits_calls = settings.lang.is_some();
    options.plain_code = settings.level() == Some("O0");
    (options.target, options.cpu, options.passes) = (target, cpu, passes);
    (options.disabled_passes, options.disabled_rules) = (disabled_passes, disabled_rules);
    (options.ignore_optnone, options.intel_syntax) = (ignore_optnone, intel_syntax);
    options.follow_vector_settings(&settings.with_vector_flags());
    options
}

pub fn flags(settings: &Settings) -> Vec<String> {
    let valued = |flag: &str, value: Option<String>| Some(format!("{flag}={}", value.filter(|it| !it.is_empty())?));
    let flags = [
        valued("--flags", settings.flags.clone().filter(|_| settings.lang.is_some())),
        settings.level().map(|level| format!("-{level}")).or(valued("-passes", settings.passes.clone())),
        valued("-mtriple", settings.target.clone()),
        valued("-mcpu", settings.cpu.clone()),
        settings.ignore_optnone.then(|| "--ignore-optnone".to_owned()),
        valued("--disable-pass", Some(settings.disabled_passes.join(","))),
        valued("--disable-rule", Some(settings.disabled_rules.join(","))),
        settings.intel_syntax.then(|| "-x86-asm-syntax=intel".to_owned()),
    ];
    // For source, the command reads them from clang's flags too.
    let vectors = if settings.lang.is_some() { settings } else { &settings.with_vector_flags() };
    flags.into_iter().flatten().chain(vectors.vector_options()).collect()
}

fn is_caveat(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.code.as_deref(), Some("not-honoured" | "foreign-target"))
}

struct Compiled {
    compilation: Compilation,
    flags: Vec<String>,
    /// A step's sides and its reasons are asked for one after the other, and come from one replay.
    last_view: Option<Told>,
}

/// What a step's view holds besides its two sides.
struct Told {
    function: String,
    step: usize,
    reasons: Reasons,
    verdicts: Vec<passlens::Verdict>,
}

impl Told {
    fn new(function: &str, step: usize, view: &mut passlens::View) -> Self {
        Self {
            function: function.to_owned(),
            step,
            reasons: reasons(view),
            verdicts: std::mem::take(&mut view.verdicts),
        }
    }
}

impl Trace for Compiled {
    fn advance(&mut self) -> bool {
        self.compilation.advance()
    }

    fn next_pass(&self) -> Option<&str> {
        self.compilation.next_pass()
    }

    fn hurry(&mut self, function: &str) {
        self.compilation.prefer(function);
    }

    fn readiness(&self, function: &str) -> Readiness {
        if self.compilation.is_finished(function) {
            Readiness::Final
        } else if self.compilation.is_previewed(function) {
            Readiness::Preview
        } else {
            Readiness::Begun
        }
    }

    fn edited(&mut self, text: &Rc<String>, settings: &Settings) -> Option<Opening> {
        Some(opening(self.compilation.edited(text, &options(settings))?, settings))
    }

    fn is_optimizing(&self) -> bool {
        self.compilation.is_optimizing()
    }

    fn progress(&self) -> f64 {
        self.compilation.progress()
    }

    fn contents(&self) -> Contents {
        let mut functions = names::list(self.compilation.functions());
        for function in &mut functions {
            let own = self.compilation.cpu_of(&function.name);
            function.cpu = own.filter(|&cpu| cpu != self.compilation.cpu()).map(str::to_owned);
            function.lines = self.compilation.lines_of(&function.name);
        }
        Contents {
            functions,
            target: self.compilation.target().to_owned(),
            system: self.compilation.system().map(String::from),
            cpu: self.compilation.cpu().to_owned(),
            caveats: self.diagnostics().into_iter().filter(is_caveat).collect(),
            pipeline: self.compilation.pipeline(),
            flags: self.flags.clone(),
            ..Contents::default()
        }
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        diagnostics(self.compilation.diagnostics())
    }

    fn steps(&mut self, function: &str) -> Vec<Step> {
        let step = |step: passlens::Step| Step {
            name: step.name(),
            pass: step.pass.to_owned(),
            level: level(step.level),
            changed: step.changed,
            size_before: step.size_before as u32,
            size_after: step.size_after as u32,
            unsound: step.unsound,
            judged: step.judged.iter().map(judged).collect(),
            ..Step::default()
        };
        self.compilation.steps(function).into_iter().map(step).collect()
    }

    fn sides(&mut self, function: &str, step: usize, rewrite: Option<u32>) -> (Code, Code) {
        let Some(mut view) = self.compilation.view(function, step, rewrite.map(|rewrite| rewrite as usize)) else {
            return Default::default();
        };
        if rewrite.is_none() {
            self.last_view = Some(Told::new(function, step, &mut view));
        }
        let [before, after] = [Side::Before, Side::After].map(|side| self.level_at(function, step, side));
        (code(view.before, before), code(view.after, after))
    }

    fn descendants(&mut self, function: &str, step: usize, which: Side, lines: &[u32]) -> Code {
        let listing = self.compilation.descendants(function, step, side(which), lines);
        code(listing.unwrap_or_default(), self.level_at(function, step, which))
    }

    fn reasons(&mut self, function: &str, step: usize) -> Reasons {
        self.told(function, step).map(|told| told.reasons.clone()).unwrap_or_default()
    }

    fn verdicts(&mut self, function: &str, step: usize) -> Vec<passlens::Verdict> {
        self.told(function, step).map(|told| told.verdicts.clone()).unwrap_or_default()
    }

    fn assembly(&mut self, function: &str) -> Result<Code, Diagnostic> {
        if let Some(listing) = self.compilation.assembly(function) {
            return Ok(code(listing, Level::Assembly));
        }
        if let Some(refusal) = self.compilation.refusal(function) {
            return Err(diagnostic(refusal));
        }
        let message = match self.compilation.steps(function).last() {
            Some(last) if last.size_after == 0 => {
                format!("Nothing uses this function, so `{}` removed it.", last.name())
            }
            _ => "This function is `available_externally`, so its code comes from another module.".to_owned(),
        };
        let failure = self.diagnostics().into_iter().find(|each| each.message.starts_with("internal error"));
        Err(failure.unwrap_or(Diagnostic::general(Severity::Note, message)))
    }

    fn module(&mut self, function: &str, step: usize, rewrite: Option<u32>, which: Side) -> Result<String, String> {
        let text = self.compilation.module_text(function, step, rewrite.map(|rewrite| rewrite as usize), side(which));
        text.ok_or_else(|| "The function is no longer IR at this step.".to_owned())
    }

    fn timeline(&mut self, _function: &str) -> Vec<(String, usize)> {
        self.compilation.finish_optimizing();
        self.compilation.timeline().into_iter().map(|(function, step)| (function.to_owned(), step)).collect()
    }

    fn source_position(&self, line: u32) -> Option<String> {
        self.compilation.source_position(line)
    }

    fn facts(&mut self, function: &str, moment: Moment, word: &Word) -> Vec<String> {
        let moment = (moment.step as usize, moment.rewrite.map(|rewrite| rewrite as usize), side(moment.side));
        self.compilation.facts_at(function, moment, word.line as usize, &word.text)
    }
}

impl Compiled {
    fn told(&mut self, function: &str, step: usize) -> Option<&Told> {
        if self.last_view.as_ref().is_none_or(|told| told.function != function || told.step != step) {
            self.last_view = Some(Told::new(function, step, &mut self.compilation.view(function, step, None)?));
        }
        self.last_view.as_ref()
    }

    fn level_at(&self, function: &str, step: usize, side: Side) -> Level {
        let last = step.checked_sub(usize::from(side == Side::Before));
        last.map_or(Level::Ir, |last| level(self.compilation.steps(function)[last].level))
    }
}

fn reasons(view: &passlens::View) -> Reasons {
    let firing = |rewrite: &passlens::Rewrite| Firing {
        rule: rewrite.rule.to_owned(),
        identity: rewrite.identity.to_owned(),
        lines: rewrite.lines.clone(),
        subject: rewrite.subject.clone(),
        unsound: rewrite.unsound,
        required: rewrite.required,
    };
    let declined = |it: &passlens::Declined| Declined { reason: it.reason.clone(), lines: it.lines.clone() };
    Reasons {
        fired: view.rewrites.iter().map(firing).collect(),
        declined: view.declined.iter().map(declined).collect(),
        note: view.after.text.is_empty().then(|| "Nothing uses this function any more, so it is removed.".to_owned()),
        ..Reasons::default()
    }
}

fn judged(judged: &passlens::Judged) -> Judged {
    Judged {
        line: judged.lines.first().copied().unwrap_or(0),
        is_loop: judged.is_loop,
        vectorized: judged.is_vectorized,
    }
}

fn diagnostics(found: &[passlens::Diagnostic]) -> Vec<Diagnostic> {
    found.iter().map(diagnostic).collect()
}

pub fn diagnostic(found: &passlens::Diagnostic) -> Diagnostic {
    Diagnostic {
        severity: match found.severity {
            passlens::Severity::Error => Severity::Error,
            passlens::Severity::Warning => Severity::Warning,
            passlens::Severity::Notice => Severity::Note,
        },
        line: found.line,
        column: found.column,
        length: found.length,
        message: found.message.clone(),
        help: found.help.clone(),
        code: found.code.map(String::from),
    }
}

fn code(listing: passlens::Listing, level: Level) -> Code {
    Code { level, text: listing.text, origins: listing.origins, structure: listing.structure }
}

fn level(level: passlens::Level) -> Level {
    match level {
        passlens::Level::Ir => Level::Ir,
        passlens::Level::Dag => Level::Dag,
        passlens::Level::Machine => Level::Machine,
        passlens::Level::Assembly => Level::Assembly,
    }
}

fn side(side: Side) -> passlens::Side {
    if side == Side::Before { passlens::Side::Before } else { passlens::Side::After }
}
