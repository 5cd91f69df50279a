//! What each pass really did, from a log of the same run that prints the whole module before and after every pass.

use std::collections::HashMap;

pub const FLAGS: &str = "-print-before-all -print-after-all -print-module-scope";

pub struct Truth<'a> {
    runs: Vec<PassRun<'a>>,
}

struct PassRun<'a> {
    pass: &'a str,
    unit: &'a str,
    modules: [&'a str; 2],
}

/// One run of a pass, as one function saw it.
pub struct Fact<'a> {
    /// As the list of steps calls it.
    pub name: String,
    pub pass: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

impl<'a> Truth<'a> {
    pub fn read(log: &'a str) -> Self {
        let dumps: Vec<_> =
            log.split("; *** IR Dump ").skip(1).map(|dump| dump.split_once(" ***\n").unwrap()).collect();
        let run = |pair: &[(&'a str, &'a str)]| {
            let (pass, unit) = pair[0].0.strip_prefix("Before ").unwrap().split_once(" on ").unwrap();
            assert!(pair[1].0.starts_with(&format!("After {pass}")));
            PassRun { pass, unit, modules: [pair[0].1, pair[1].1] }
        };
        Truth { runs: dumps.chunks(2).map(run).collect() }
    }

    /// The passes that ran on the function, or changed it.
    pub fn about(&self, function: &str) -> Vec<Fact<'a>> {
        let mut counts: HashMap<&str, u32> = HashMap::new();
        let mut facts = Vec::new();
        for run in &self.runs {
            let is_named = run.unit == "[module]" || run.unit.split([' ', '(', ')', ',']).any(|word| word == function);
            if !is_named && !run.unit.starts_with('(') {
                continue;
            }
            let [before, Some(after)] = run.modules.map(|module| definition(module, function)) else { continue };
            let mut fact = Fact { name: run.pass.to_owned(), pass: run.pass, before: before.unwrap_or(""), after };
            if is_named || fact.changed() {
                let count = counts.entry(run.pass).or_default();
                *count += 1;
                if *count > 1 {
                    fact.name = format!("{}.{count}", run.pass);
                }
                facts.push(fact);
            }
        }
        facts
    }
}

impl Fact<'_> {
    pub fn changed(&self) -> bool {
        self.before != self.after && plain(self.before) != plain(self.after)
    }
}

/// With the comment that lists its attributes.
pub fn definition<'a>(module: &'a str, function: &str) -> Option<&'a str> {
    let names = [format!("@{function}("), format!("@\"{function}\"(")];
    let is_it = |start: &usize| names.iter().any(|name| module[start + 1..].lines().next().unwrap().contains(name));
    let start = module.match_indices("\ndefine ").map(|(start, _)| start).find(is_it)?;
    let above = module[..start].rfind('\n').map_or(0, |end| end + 1);
    let first = if module[above..].starts_with("; Function Attrs") { above } else { start + 1 };
    Some(&module[first..start + module[start..].find("\n}")? + 2])
}

/// The lines, without predecessors and the numbers of attributes and metadata.
pub fn plain(code: &str) -> Vec<String> {
    let strip = |line: &str| {
        let mut text = String::new();
        for character in line.split("; preds").next().unwrap().trim_end().chars() {
            if !(character.is_ascii_digit() && text.ends_with(['!', '#'])) {
                text.push(character);
            }
        }
        text
    };
    code.lines().filter(|line| !line.is_empty()).map(strip).collect()
}

/// The instructions in no order, up to their attributes and metadata.
pub fn instructions(code: &str) -> Vec<&str> {
    let lines = code.lines().filter(|line| line.starts_with("  ") && !line.trim().starts_with("#dbg"));
    let mut found: Vec<&str> =
        lines.map(|line| line.split(['!', '#']).next().unwrap().trim_end_matches([',', ' '])).collect();
    found.sort_unstable();
    found
}
