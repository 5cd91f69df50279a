//! The trace of IR that clang made: clang is its first step, and its lines are those of the source.

use std::ops::RangeInclusive;
use std::rc::Rc;

use passlens_ir::HashSet;
use passlens_ir::listing::{Line, Structure};
use passlens_protocol::{
    CLANG_STEP, Chunk, Contents, Declined, Diagnostic, FunctionInfo, JobOutcome, Level, Moment, Readiness, Reasons,
    Settings, Severity, Side, Step, Word, words,
};

use crate::code::Code;
use crate::trace::{FrontEndOutput, Trace};

const NO_IR_BEFORE: &str = "Before clang there is only source, and no IR.";

/// What the front end gave.
pub struct Made {
    pub source: Rc<String>,
    pub ir: Rc<String>,
    /// For each line of the IR, its line of source, or 0. It may end early.
    pub lines: Vec<u32>,
    /// The lines of the IR that only read a variable.
    pub reads: HashSet<u32>,
    pub stamp: String,
    pub outcome: Rc<JobOutcome>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Made {
    fn source_line(&self, ir_line: u32) -> u32 {
        self.lines.get((ir_line as usize).wrapping_sub(1)).copied().unwrap_or(0)
    }

    /// Code from a header has no line, so what was inlined from there keeps only that of the call.
    fn source_lines(&self, ir_lines: &[u32]) -> Vec<u32> {
        let mut lines = Vec::new();
        for &ir_line in ir_lines {
            let line = self.source_line(ir_line);
            // A value takes the place of each read of its variable, but the lines that read it do not compute it.
            let is_mere_use = !lines.is_empty() && self.reads.contains(&ir_line);
            if line != 0 && !is_mere_use && !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }

    fn placed(&self, diagnostic: Diagnostic) -> Diagnostic {
        if diagnostic.code.as_deref() == Some("no-functions") {
            let help = "clang leaves out a `static` or `inline` function, or a template, that nothing uses";
            let note = Diagnostic::general(Severity::Note, "this source has no function to show yet".to_owned());
            return Diagnostic { help: Some(help.to_owned()), ..note };
        }
        let line = self.source_line(diagnostic.line);
        let text = words::lines(&self.source).nth((line as usize).wrapping_sub(1)).unwrap_or_default();
        let indent = text.chars().take_while(|c| c.is_whitespace()).count() as u32;
        let column = if line == 0 { 0 } else { indent + 1 };
        Diagnostic { line, column, length: text.trim().chars().count() as u32, ..diagnostic }
    }

    /// Its words may blame another line of the IR, which is then quoted too.
    fn placed_refusal(&self, Declined { reason, lines }: &Declined) -> Declined {
        let mut placed = Declined { reason: reason.clone(), lines: self.source_lines(lines) };
        let Some((start, rest)) = reason.split_once(" on line ") else { return placed };
        let (number, end) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let blamed = self.source_line(number.parse().unwrap_or(0));
        placed.reason =
            if blamed == 0 { format!("{start} elsewhere{end}") } else { format!("{start} on line {blamed}{end}") };
        if blamed != 0 && !placed.lines.contains(&blamed) {
            placed.lines.push(blamed);
        }
        placed
    }

    /// clang's own, and then those about its IR.
    pub fn diagnostics_with(&self, about_ir: Vec<Diagnostic>) -> Vec<Diagnostic> {
        self.diagnostics.iter().cloned().chain(about_ir.into_iter().map(|each| self.placed(each))).collect()
    }

    /// The first and the last line of source of a function, from those in the IR.
    fn extent(&self, (first, last): (u32, u32)) -> Option<(u32, u32)> {
        let start = Some(self.source_line(first)).filter(|&line| line != 0)?;
        Some((start, (first..=last).map(|line| self.source_line(line)).max()?))
    }

    /// These lines, and those up to the brace that closes them, since that makes no code.
    fn excerpt(&self, (first, last): (u32, u32)) -> Code {
        let mut code = Code { level: Level::Source, ..Code::default() };
        let mut depth = 0;
        for (text, number) in words::lines(&self.source).zip(1..).skip(first as usize - 1) {
            if number > last && depth <= 0 {
                break;
            }
            depth += text.matches('{').count() as i32 - text.matches('}').count() as i32;
            code.text += text;
            code.text.push('\n');
            code.origins.push(vec![number]);
        }
        code.structure = Structure { lines: vec![Line::default(); code.origins.len()], blocks: Vec::new() };
        code
    }
}

pub struct Sourced {
    made: Made,
    inner: Box<dyn Trace>,
    contents: Contents,
    /// What another configuration calls a function, and what this one does.
    other_names: Vec<(String, String)>,
}

impl Sourced {
    pub fn new(made: Made, inner: Box<dyn Trace>, settings: &Settings) -> Sourced {
        let mut contents = inner.contents();
        contents.functions.iter_mut().for_each(|it| it.lines = it.lines.and_then(|lines| made.extent(lines)));
        contents.caveats = contents.caveats.into_iter().map(|caveat| made.placed(caveat)).collect();
        contents.flags = crate::compiled::flags(settings);
        Sourced { made, inner, contents, other_names: Vec::new() }
    }

    fn own_name(&self, function: &str) -> String {
        self.other_names.iter().find(|(other, _)| other == function).map_or(function, |(_, own)| own).to_owned()
    }

    fn extent_of(&self, function: &str) -> Option<(u32, u32)> {
        self.contents.functions.iter().find(|each| each.name == function)?.lines
    }
}

/// The same moment among the steps after clang.
fn inner_step(step: usize, side: Side) -> (usize, Side) {
    step.checked_sub(1).map_or((0, Side::Before), |step| (step, side))
}

impl Trace for Sourced {
    fn learn_names(&mut self, other: &Contents) {
        let own = &self.contents.functions;
        let at = |functions: &[FunctionInfo], lines| match &*functions
            .iter()
            .filter(|it| it.lines == Some(lines))
            .collect::<Vec<_>>()
        {
            [only] => Some(only.name.clone()),
            _ => None,
        };
        let unknown = other.functions.iter().filter(|function| own.iter().all(|it| it.name != function.name));
        let pair = |lines| at(&other.functions, lines).zip(at(own, lines));
        self.other_names = unknown.filter_map(|function| pair(function.lines?)).collect();
    }

    fn advance(&mut self) -> bool {
        self.inner.advance()
    }

    fn next_pass(&self) -> Option<&str> {
        self.inner.next_pass()
    }

    fn hurry(&mut self, function: &str) {
        let function = &*self.own_name(function);
        self.inner.hurry(function);
    }

    fn readiness(&self, function: &str) -> Readiness {
        let function = &*self.own_name(function);
        self.inner.readiness(function)
    }

    fn is_optimizing(&self) -> bool {
        self.inner.is_optimizing()
    }

    fn progress(&self) -> f64 {
        self.inner.progress()
    }

    fn contents(&self) -> Contents {
        self.contents.clone()
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        self.made.diagnostics_with(self.inner.diagnostics())
    }

    fn steps(&mut self, function: &str) -> Vec<Step> {
        let function = &*self.own_name(function);
        let mut steps = self.inner.steps(function);
        for judged in steps.iter_mut().flat_map(|step| &mut step.judged) {
            judged.line = self.made.source_line(judged.line);
        }
        if let Some(size_after) = steps.first().map(|first| first.size_before) {
            let name = CLANG_STEP.to_owned();
            steps.insert(0, Step { pass: name.clone(), name, changed: true, size_after, ..Step::default() });
        }
        steps
    }

    fn sides(&mut self, function: &str, step: usize, rewrite: Option<u32>) -> (Code, Code) {
        let function = &*self.own_name(function);
        if let Some(step) = step.checked_sub(1) {
            return self.inner.sides(function, step, rewrite);
        }
        let nothing = || Code { level: Level::Source, ..Code::default() };
        let source = self.extent_of(function).map_or_else(nothing, |extent| self.made.excerpt(extent));
        (source, self.inner.sides(function, 0, None).0.without_target())
    }

    fn align(&self, before: &Code, after: &Code) -> Vec<Chunk> {
        self.inner.align(before, after)
    }

    fn locate(&self, code: &mut Code) {
        if code.level != Level::Source {
            code.origins.iter_mut().for_each(|lines| *lines = self.made.source_lines(lines));
        }
    }

    fn descendants(&mut self, function: &str, step: usize, side: Side, lines: &[u32]) -> Code {
        let function = &*self.own_name(function);
        if (step, side) == (0, Side::Before) {
            return Code { level: Level::Source, ..Code::default() };
        }
        let ir_lines = self.made.lines.iter().zip(1..).filter(|(line, _)| lines.contains(line));
        let ir_lines: Vec<u32> = ir_lines.map(|(_, number)| number).collect();
        let (step, side) = inner_step(step, side);
        let mut code = self.inner.descendants(function, step, side, &ir_lines);
        self.locate(&mut code);
        code
    }

    fn reasons(&mut self, function: &str, step: usize) -> Reasons {
        let function = &*self.own_name(function);
        let Some(step) = step.checked_sub(1) else {
            let unwritten = "This function is not in your source: it comes from a header, or clang made it up.";
            return Reasons {
                note: self.extent_of(function).is_none().then(|| unwritten.into()),
                ..Reasons::default()
            };
        };
        let mut reasons = self.inner.reasons(function, step);
        for firing in &mut reasons.fired {
            firing.lines = self.made.source_lines(&firing.lines);
            // A line of the IR means nothing to someone who sees the source.
            let numbered = firing.subject.split_once(": ").filter(|(line, _)| line.parse::<u32>().is_ok());
            firing.subject = numbered.map_or(&*firing.subject, |(_, name)| name).to_owned();
        }
        reasons.declined = reasons.declined.iter().map(|declined| self.made.placed_refusal(declined)).collect();
        reasons
    }

    fn verdicts(&mut self, function: &str, step: usize) -> Vec<passlens::Verdict> {
        let function = &*self.own_name(function);
        let mut verdicts = step.checked_sub(1).map(|step| self.inner.verdicts(function, step)).unwrap_or_default();
        for verdict in &mut verdicts {
            let marks = verdict.culprits.iter_mut().chain(&mut verdict.checks).map(|mark| &mut mark.lines);
            marks.chain([&mut verdict.lines]).for_each(|lines| *lines = self.made.source_lines(lines));
        }
        verdicts
    }

    fn assembly(&mut self, function: &str) -> Result<Code, Diagnostic> {
        let function = &*self.own_name(function);
        self.inner.assembly(function).map_err(|why| self.made.placed(why))
    }

    fn module(&mut self, function: &str, step: usize, rewrite: Option<u32>, side: Side) -> Result<String, String> {
        let function = &*self.own_name(function);
        match (step.checked_sub(1), side) {
            (Some(step), _) => self.inner.module(function, step, rewrite, side),
            (None, Side::Before) => Err(NO_IR_BEFORE.to_owned()),
            (None, Side::After) => Ok(self.made.ir.to_string()),
        }
    }

    fn change(
        &mut self,
        function: &str,
        steps: RangeInclusive<usize>,
        rewrite: Option<u32>,
    ) -> Result<(String, String), String> {
        let function = &*self.own_name(function);
        let first = steps.start().checked_sub(1).ok_or(NO_IR_BEFORE)?;
        self.inner.change(function, first..=steps.end() - 1, rewrite)
    }

    fn timeline(&mut self, function: &str) -> Vec<(String, usize)> {
        let function = &*self.own_name(function);
        self.inner.timeline(function).into_iter().map(|(function, step)| (function, step + 1)).collect()
    }

    fn facts(&mut self, function: &str, moment: Moment, word: &Word) -> Vec<String> {
        let function = &*self.own_name(function);
        let (step, side) = inner_step(moment.step as usize, moment.side);
        self.inner.facts(function, Moment { step: step as u32, side, ..moment }, word)
    }

    fn front_end_output(&self) -> Option<FrontEndOutput<'_>> {
        let Made { ir, stamp, outcome, .. } = &self.made;
        Some(FrontEndOutput { ir, carried: [stamp, &outcome.output] })
    }
}
