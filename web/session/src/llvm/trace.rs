//! LLVM's steps for the input: those of its log, with origins, remarks and caveats.

use std::ops::RangeInclusive;
use std::rc::Rc;

use passlens_protocol::{Chunk, Contents, Declined, Diagnostic, Firing, Reasons, Severity, Side, Step};

use super::command::Command;
use super::input::Input;
use super::locations::Places;
use super::origins::Origins;
use super::remarks::{self, Remark};
use super::transcript::{Transcript, asides_within};
use super::{beside, caveats, combining};
use crate::code::Code;
use crate::log::Log;
use crate::trace::Trace;

pub struct LlvmTrace {
    log: Log,
    origins: Origins,
    asides: Vec<(usize, String)>,
    places: Places,
    contents: Contents,
    diagnostics: Vec<Diagnostic>,
}

impl LlvmTrace {
    pub fn new(input: Input, places: Places, command: Command, transcript: Transcript) -> Self {
        let Transcript { log, origins, asides } = transcript;
        let log = Log::new(Rc::new(log));
        let mut contents = input.contents;
        let mut made_by_passes = log.contents().functions;
        made_by_passes.retain(|function| places.line_of_function(&function.name).is_none());
        contents.functions.append(&mut made_by_passes);

        let mut diagnostics = [input.diagnostics, vec![caveats::general()], command.diagnostics].concat();
        let warnings = asides.iter().flat_map(|(_, text)| text.lines()).filter_map(remarks::warning);
        diagnostics
            .extend(warnings.map(|words| Diagnostic::general(Severity::Warning, format!("LLVM warns: {words}"))));
        Self { log, origins, asides, places, contents, diagnostics }
    }

    fn with_origins(&mut self, function: &str, step: usize, side: Side, code: Code) -> Code {
        let start = self.log.start_of_side(function, step, side);
        Code { origins: start.map(|start| self.origins.of(start, &code.text)).unwrap_or_default(), ..code }
    }

    /// For a pass that ran on several functions. A remark with no place is about them all.
    fn is_about(&self, function: &str, remark: &Remark, lines: &[u32]) -> bool {
        let extent = self.contents.functions.iter().find(|it| it.name == function).and_then(|it| it.lines);
        let is_inside = |line: &u32| extent.is_some_and(|(first, last)| (first..=last).contains(line));
        remark.caller().map_or(lines.is_empty() || lines.iter().any(is_inside), |caller| caller == function)
    }

    fn add_remark(&self, reasons: &mut Reasons, remark: Remark, lines: Vec<u32>) {
        if remark.is_done {
            let (rule, identity) = (remark.pass.to_owned(), remark.words);
            reasons.fired.push(Firing {
                rule,
                identity,
                lines,
                subject: String::new(),
                unsound: false,
                required: true,
            });
            return;
        }
        let declined = Declined { reason: remark.words, lines };
        if !reasons.declined.contains(&declined) {
            reasons.declined.push(declined);
        }
    }
}

impl Trace for LlvmTrace {
    fn contents(&self) -> Contents {
        self.contents.clone()
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics.clone()
    }

    fn steps(&mut self, function: &str) -> Vec<Step> {
        let mut steps = self.log.steps(function);
        // So that the first run of a pass stays on show when the compiler is switched.
        for step in steps.iter_mut().filter(|step| step.name == step.pass) {
            step.alias = Some(beside::job_of(&step.pass)).filter(|ours| *ours != step.pass).map(String::from);
        }
        steps
    }

    fn sides(&mut self, function: &str, step: usize, rewrite: Option<u32>) -> (Code, Code) {
        let (before, after) = self.log.sides(function, step, rewrite);
        (self.with_origins(function, step, Side::Before, before), self.with_origins(function, step, Side::After, after))
    }

    fn align(&self, before: &Code, after: &Code) -> Vec<Chunk> {
        self.log.align(before, after)
    }

    fn descendants(&mut self, function: &str, step: usize, side: Side, _lines: &[u32]) -> Code {
        let (before, after) = self.sides(function, step, None);
        if side == Side::Before { before } else { after }
    }

    fn reasons(&mut self, function: &str, step: usize) -> Reasons {
        let mut reasons = self.log.reasons(function, step);
        let Some(running) = self.log.while_running(function, step) else { return reasons };
        let is_combining = running.pass == "InstCombinePass";
        for aside in asides_within(&self.asides, running.bytes) {
            if is_combining {
                reasons.fired.extend(combining::rewrites(aside, &self.places));
            }
            for remark in remarks::read(aside).filter(|remark| !caveats::is_artefact(remark)) {
                let places = std::iter::once(remark.location).chain(remark.partner);
                let lines: Vec<u32> = places.flat_map(|place| self.places.lines(place, "")).collect();
                if !running.is_shared || self.is_about(function, &remark, &lines) {
                    self.add_remark(&mut reasons, remark, lines);
                }
            }
        }
        let has_account = is_combining && !reasons.fired.is_empty();
        let caveat = caveats::about_step(&running.pass, &self.contents.target);
        let caveat = caveat.or(has_account.then_some(caveats::ABOUT_ACCOUNT)).map(str::to_owned);
        reasons.note = reasons.note.into_iter().chain(caveat).reduce(|note, caveat| format!("{note} {caveat}"));
        reasons
    }

    fn assembly(&mut self, _function: &str) -> Result<Code, Diagnostic> {
        Err(caveats::no_assembly())
    }

    fn module(&mut self, function: &str, step: usize, rewrite: Option<u32>, side: Side) -> Result<String, String> {
        self.log.module(function, step, rewrite, side)
    }

    fn change(
        &mut self,
        function: &str,
        steps: RangeInclusive<usize>,
        rewrite: Option<u32>,
    ) -> Result<(String, String), String> {
        self.log.change(function, steps, rewrite)
    }

    fn timeline(&mut self, function: &str) -> Vec<(String, usize)> {
        self.log.timeline(function)
    }
}
