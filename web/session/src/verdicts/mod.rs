//! Puts a vectoriser's verdicts in the words of the input's language, and works out how to try each remedy.

mod ir_edits;
mod source_edits;

use std::rc::Rc;

use passlens::{Dialect, Verdict};
use passlens_ir::Order;
use passlens_protocol::{
    FunctionInfo, Insertion, Language, Mark, Remedy, Settings, Trial, TrialChange, VectorVerdict, Width,
};

/// These have no `restrict`.
const OLD_STANDARDS: &[&str] = &["-std=c89", "-std=c90", "-std=gnu89", "-std=gnu90", "-std=iso9899:199", "-ansi"];

/// The user's text and settings.
pub struct Request {
    pub text: Rc<String>,
    pub settings: Settings,
}

/// Without the function, no remedy can be tried.
#[inline(never)] // Loads on first use.
pub fn present(mut verdicts: Vec<Verdict>, request: &Request, function: Option<&FunctionInfo>) -> Vec<VectorVerdict> {
    let marks =
        |marks: Vec<passlens::Mark>| marks.into_iter().map(|it| Mark { text: it.text, lines: it.lines }).collect();
    let remedy = |remedy: &passlens::Remedy| Remedy {
        advice: remedy.advice(request.dialect()),
        caution: remedy.caution().map(String::from),
        trial: function.and_then(|function| request.trial(remedy, function)),
    };
    let width = |width: &passlens::Width| Width {
        lanes: width.lanes,
        cost: width.cost,
        cost_per_lane: width.cost_per_lane(),
        chosen: width.is_chosen,
    };
    let present = |verdict: Verdict| VectorVerdict {
        lines: verdict.lines,
        is_loop: verdict.is_loop,
        vectorized: verdict.is_vectorized,
        summary: verdict.summary,
        culprits: marks(verdict.culprits),
        remedies: verdict.remedies.iter().map(remedy).collect(),
        widths: verdict.widths.iter().map(width).collect(),
        checks: marks(verdict.checks),
    };
    verdicts.order_by_key(|verdict| verdict.lines.first().copied());
    verdicts.into_iter().map(present).collect()
}

impl Request {
    fn dialect(&self) -> Dialect {
        if self.settings.has_flag(OLD_STANDARDS) { Dialect::Cpp } else { Dialect::of(self.settings.lang) }
    }

    fn trial(&self, remedy: &passlens::Remedy, function: &FunctionInfo) -> Option<Trial> {
        use passlens::Remedy::{Cpu, FastMath, ForceWidth, NoMathErrno, OptimizeForSpeed, Restrict};
        let keyword = self.dialect().restrict();
        match (remedy, self.settings.lang) {
            (Restrict(names), None) => editing(keyword, ir_edits::noalias(&self.text, function.lines?.0, names)?),
            (Restrict(names), Some(language)) => {
                let definition = source_edits::Definition {
                    line: function.lines?.0,
                    symbol: &function.name,
                    has_qualified_arrays: matches!(language, Language::C | Language::OpenCl),
                };
                editing(keyword, source_edits::restrict(&self.text, &definition, names, keyword)?)
            }
            (FastMath(lines), None) => editing("fast", ir_edits::fast(&self.text, lines)),
            (FastMath(_), Some(_)) => self.adding_flag("-ffast-math"),
            (NoMathErrno, Some(_)) => self.adding_flag("-fno-math-errno"),
            (&Cpu(cpu), _) => self.configuring(cpu, &|settings| settings.choose_cpu(cpu.into())),
            (&ForceWidth(width), _) => self.configuring(&format!("width {width}"), &|settings| {
                settings.absorb_vector_flags();
                settings.vector_width = Some(width);
            }),
            (OptimizeForSpeed { attribute: Some(_) }, None) => None,
            (OptimizeForSpeed { .. }, _)
                if self.settings.level().is_some_and(|level| !matches!(level, "O2" | "O3")) =>
            {
                self.configuring("-O2", &|settings| settings.choose_level("O2".into()))
            }
            _ => None,
        }
    }

    fn adding_flag(&self, flag: &str) -> Option<Trial> {
        let flags = self.settings.flags.as_deref().unwrap_or_default();
        // Then something else, such as a pragma, has the last word.
        if flags.ends_with(flag) {
            return None;
        }
        self.configuring(flag, &|settings| settings.flags = Some(format!("{flags} {flag}").trim_start().to_owned()))
    }

    fn configuring(&self, label: &str, change: &dyn Fn(&mut Settings)) -> Option<Trial> {
        let mut settings = Box::new(self.settings.clone());
        change(&mut settings);
        (*settings != self.settings).then(|| Trial { label: label.to_owned(), change: TrialChange::Settings(settings) })
    }
}

fn editing(label: &str, insertions: Vec<Insertion>) -> Option<Trial> {
    (!insertions.is_empty()).then(|| Trial { label: label.to_owned(), change: TrialChange::Insertions(insertions) })
}

/// A word of the input, and where it is.
#[derive(Clone, Copy)]
struct Token<'a> {
    word: &'a str,
    line: &'a str,
    number: u32,
    start: usize,
}

impl Token<'_> {
    fn insert_before(&self, text: String) -> Insertion {
        self.insert_at(self.start, text)
    }

    fn insert_after(&self, text: String) -> Insertion {
        self.insert_at(self.start + self.word.len(), text)
    }

    fn insert_at(&self, offset: usize, text: String) -> Insertion {
        let (before, after) = self.line.split_at(offset);
        Insertion { line: self.number, before: before.to_owned(), text, after: after.to_owned() }
    }
}

/// For tokens that start with a `(`: the index of each that is directly inside it, and that of its `)`.
fn enclosed(tokens: &[Token]) -> Option<(Vec<usize>, usize)> {
    let mut depth = 0;
    let mut inside = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.word {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth == 1 => return Some((inside, index)),
            ")" | "]" | "}" => depth -= 1,
            _ if depth == 1 => inside.push(index),
            _ => {}
        }
    }
    None
}

fn sole<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

#[cfg(test)]
fn applied(text: &str, mut insertions: Vec<Insertion>) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    insertions.sort_by_key(|insertion| std::cmp::Reverse(insertion.before.len()));
    for Insertion { line, before, text, .. } in insertions {
        lines[line as usize - 1].insert_str(before.len(), &text);
    }
    lines.join("\n")
}
