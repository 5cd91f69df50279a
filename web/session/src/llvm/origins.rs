//! The lines of the input that each line of the log came from.

use passlens_ir::HashMap;
use passlens_protocol::words;

use super::locations::Places;
use crate::log::adapter;

/// Pairs of a line's offset in the log and a line of the input, in the order of the log.
#[derive(Default)]
pub struct Origins(Vec<(u32, u32)>);

impl Origins {
    /// For each line of a function that was printed at `start`.
    pub fn of(&self, start: usize, code: &str) -> Vec<Vec<u32>> {
        let mut rest = &self.0[self.0.partition_point(|&(offset, _)| (offset as usize) < start)..];
        let mut end = start;
        let of_line = |line: &str| {
            end += line.len();
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|&&(offset, _)| (offset as usize) < end).count());
            own.iter().map(|&(_, line)| line).collect()
        };
        let mut origins: Vec<Vec<u32>> = code.split_inclusive('\n').map(of_line).collect();
        // An instruction of several lines has its location on the last.
        let lines: Vec<&str> = code.lines().collect();
        for index in (1..lines.len()).rev().filter(|&index| is_continuation(lines[index])) {
            if !origins[index].is_empty() {
                origins[index - 1] = origins[index].clone();
            }
        }
        origins
    }
}

fn is_continuation(line: &str) -> bool {
    (line.starts_with("   ") || line.starts_with("  ]")) && !words::is_debug_record(line)
}

/// Finds the origins of the lines of dumps, as they are written to the log.
pub struct Finder<'a> {
    places: &'a Places,
    pub origins: Origins,
    function: String,
    /// Those of the instructions of this dump of the function, and of the one before it.
    present: Known<'a>,
    previous: Known<'a>,
    /// The same for the last dump of each of the others.
    others: HashMap<String, Known<'a>>,
}

/// By [`identity`].
type Known<'a> = HashMap<&'a str, Vec<u32>>;

impl<'a> Finder<'a> {
    pub fn new(places: &'a Places) -> Self {
        let (origins, function, present, previous, others) = Default::default();
        Self { places, origins, function, present, previous, others }
    }

    pub fn begin_function(&mut self, offset: usize, header: &str) {
        let name = adapter::defined_function(header).unwrap_or_default().into_owned();
        self.others.insert(std::mem::replace(&mut self.function, name), std::mem::take(&mut self.present));
        self.previous = self.others.remove(&self.function).unwrap_or_default();
        self.origins.0.extend(self.places.line_of_function(&self.function).map(|line| (offset as u32, line)));
    }

    pub fn see_instruction(&mut self, offset: usize, code: &'a str, location: Option<&str>) {
        let name = words::split(code).next().unwrap_or_default();
        let identity = identity(name, code).filter(|_| !is_continuation(code));
        let mut lines = location.map(|location| self.places.lines(location, name)).unwrap_or_default();
        // LLVM drops the location of what it hoists.
        if let Some(identity) = identity.filter(|_| lines.is_empty()) {
            let in_input = || self.places.line_of_value(&self.function, identity).into_iter().collect();
            lines = self.previous.remove(identity).unwrap_or_else(in_input);
        }
        self.origins.0.extend(lines.iter().map(|&line| (offset as u32, line)));
        self.present.extend(identity.map(|identity| (identity, lines)));
    }
}

/// What stays of an instruction when it moves: its name, or else its operation, if that mentions no numbered value.
fn identity<'a>(name: &'a str, code: &'a str) -> Option<&'a str> {
    if !name.starts_with('%') {
        return None;
    }
    if !adapter::is_number(name) {
        return Some(name);
    }
    let operation = code.split_once(" = ")?.1.split(", !").next()?;
    (!words::split(operation).any(|word| word.starts_with('%') && adapter::is_number(word))).then_some(operation)
}
