//! The module at one moment of a log: the last whole one, with the latest dump of each function put in.

use super::adapter::{self, Comparing};
use super::course::State;
use super::heading::{Kind, MODULE_OPENING};
use super::index::{Index, definitions};

pub const REMEDY: &str = "Make the log with -print-module-scope.";
const NOTICE: &str = "; Put together from a log. Functions that LLVM printed on their own lack their metadata, and the\n\
                      ; attributes of their calls. A log made with -print-module-scope has everything.\n";

/// How the lines between functions start: those that hold whatever a pass does, and the others.
const LASTING_LINES: &[&str] = &["source_filename", "target ", "%"];
const OTHER_LINES: &[&str] = &["@", "$", "!", "declare ", "attributes #", "module asm"];

pub struct Assembled {
    pub text: String,
    /// The first thing that bears on what the function may do, and that the log does not show.
    pub loss: Option<String>,
    pub fidelity: Fidelity,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    /// LLVM printed just this.
    Exact,
    /// The functions are the latest, and the rest is as the last pass over the module left it.
    Updated,
    /// Of the rest of the module, the target and the types are known.
    Outline,
    /// The log holds no module.
    Alone,
}

/// A function in one of its states, among the others as they are after the event `time`.
pub struct Moment<'a> {
    pub index: &'a Index,
    pub function: &'a str,
    pub state: &'a State,
    pub time: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The code of other functions does not matter.
    Check,
    Run,
}

impl Moment<'_> {
    pub fn code(&self) -> &str {
        self.state.text(self.index)
    }

    pub fn assemble(&self, purpose: Purpose) -> Result<Assembled, String> {
        if !self.state.is_complete_ir() {
            return Err("LLVM printed only a loop here. Make the log with -print-loop-func-scope, or with \
                        -print-module-scope."
                .to_owned());
        }
        let earlier = self.index.modules_with(self.function).rfind(|&module| module <= self.time);
        let base = earlier.or_else(|| self.index.modules_with(self.function).next());
        if base.is_none() && lacks_layout(self.code(), purpose) {
            return Err(format!("This function depends on the data layout, which the log does not give. {REMEDY}"));
        }
        let unseen = self.last_unseen_change();
        let assembled = match earlier.filter(|&module| unseen.is_none_or(|event| event < module)) {
            Some(module) => self.update(module, purpose)?,
            None => self.outline(base, unseen.unwrap_or(0), purpose),
        };
        if assembled.fidelity != Fidelity::Exact {
            let unreadable = |error: passlens_ir::Diagnostic| {
                format!("The log lacks something that this IR needs: {}. {REMEDY}", error.message)
            };
            passlens_ir::parse(&assembled.text).map_err(unreadable)?;
        }
        Ok(assembled)
    }

    /// The last pass that may have changed globals and signatures without showing them.
    fn last_unseen_change(&self) -> Option<usize> {
        let may_change = |event: usize| self.index.is_filtered || self.index.events[event].kind != Kind::Unchanged;
        self.index.unprinted_modules.iter().copied().rfind(|&event| event <= self.time && may_change(event))
    }

    fn update(&self, module: usize, purpose: Purpose) -> Result<Assembled, String> {
        let index = self.index;
        let section = index.events[module].section.clone();
        let source = index.slice(&section);
        let mut assembled = Assembled { text: String::new(), loss: None, fidelity: Fidelity::Exact };
        let mut copied = section.start;
        for (name, dump) in definitions(&index.text, section.clone()) {
            push_lines(&mut assembled.text, &index.text[copied..dump.code.start], &[LASTING_LINES, OTHER_LINES]);
            copied = dump.code.end;
            let old = index.slice(&dump.code);
            let (event, new) = self.latest(&name).unwrap_or((module, old));
            if purpose == Purpose::Run {
                self.refuse_outdated_calls(event, &name, new)?;
            }
            if event != module {
                assembled.fidelity = Fidelity::Updated;
            }
            if adapter::is_same(old, new, Comparing::Functions) {
                assembled.text.extend(old.lines().flat_map(|line| [line, "\n"]));
            } else {
                self.push_detached(&mut assembled, &name, new, adapter::string_attributes(old, source));
            }
        }
        for (name, records) in &index.functions {
            if let Some((_, code)) = self.latest(name).filter(|_| records[0].event > module) {
                assembled.fidelity = Fidelity::Updated;
                self.push_detached(&mut assembled, name, code, "");
            }
        }
        push_lines(&mut assembled.text, &index.text[copied..section.end], &[LASTING_LINES, OTHER_LINES]);
        if assembled.fidelity == Fidelity::Updated {
            assembled.text.insert_str(0, NOTICE);
        }
        Ok(assembled)
    }

    /// Holds only the functions that were printed since the event `first`.
    fn outline(&self, module: Option<usize>, first: usize, purpose: Purpose) -> Assembled {
        let index = self.index;
        let source = module.map_or("", |module| index.slice(&index.events[module].section));
        let fidelity = if module.is_some() { Fidelity::Outline } else { Fidelity::Alone };
        let mut assembled = Assembled { text: NOTICE.to_owned(), loss: None, fidelity };
        push_lines(&mut assembled.text, source, &[LASTING_LINES]);
        for name in index.functions.keys() {
            let Some((event, code)) = self.latest(name) else { continue };
            let is_usable = || {
                let is_current = event >= first && self.refuse_outdated_calls(event, name, code).is_ok();
                purpose == Purpose::Run && is_current && (module.is_some() || !lacks_layout(code, purpose))
            };
            if name == self.function || is_usable() {
                let old = module.and_then(|module| index.latest_definition(name, module));
                let strings = old.map_or("", |(_, old)| adapter::string_attributes(old, source));
                self.push_detached(&mut assembled, name, code, strings);
            }
        }
        assembled
    }

    fn latest(&self, function: &str) -> Option<(usize, &str)> {
        if function == self.function {
            return Some((self.state.event, self.code()));
        }
        self.index.latest_definition(function, self.time)
    }

    fn push_detached(&self, assembled: &mut Assembled, function: &str, code: &str, strings: &str) {
        let detached = adapter::detach(code, strings);
        assembled.text += &detached.text;
        if function == self.function {
            assembled.loss = detached.loss;
        }
    }

    /// `code` was printed by `event`, and a callee may have got other parameters since.
    fn refuse_outdated_calls(&self, event: usize, function: &str, code: &str) -> Result<(), String> {
        let mut changes = self.index.new_signatures.iter().filter(|(at, _)| (event + 1..=self.time).contains(at));
        match changes.find(|(_, callee)| callee != function && adapter::mentions(code, callee)) {
            Some((_, callee)) => {
                Err(format!("The parameters of @{callee} have changed, and LLVM has not printed its callers. {REMEDY}"))
            }
            None => Ok(()),
        }
    }
}

fn lacks_layout(code: &str, purpose: Purpose) -> bool {
    adapter::needs_layout(code) || purpose == Purpose::Run && adapter::shares_memory(code)
}

/// Warnings and other output may stand among the lines of a dump.
fn push_lines(text: &mut String, source: &str, wanted: &[&[&str]]) {
    for line in source.lines() {
        let is_wanted = wanted.iter().copied().flatten().chain([&MODULE_OPENING]).any(|start| line.starts_with(start));
        if is_wanted || line.is_empty() && !text.is_empty() && !text.ends_with("\n\n") {
            text.extend([line, "\n"]);
        }
    }
}
