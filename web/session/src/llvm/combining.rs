//! Reads the account of its rewrites that InstCombine gives under `-debug-only=instcombine`.

use passlens_protocol::{Firing, words};

use super::locations::Places;
use super::scrub::split_location;
use crate::log::adapter;

/// The name of an instruction that is in no block yet.
const NAMELESS: &str = "<badref>";
const ERASED: &str = "erased";

pub fn rewrites(aside: &str, places: &Places) -> Vec<Firing> {
    let mut reader = Reader { places, fired: Vec::new(), made: Vec::new(), superseded: None };
    let mut entries = entries(aside).into_iter().peekable();
    while let Some(entry) = entries.next() {
        let second = entries.next_if(|next| next.starts_with("New = ") || next.starts_with("with "));
        let second = second.as_deref().map(|text| text.trim_start_matches("New = ").trim_start_matches("with "));
        reader.read(&entry, second.map(Printed::new));
    }
    reader.fired
}

/// Each on one line, though a `switch` or an `invoke` is printed on several.
fn entries(aside: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in aside.lines() {
        let opens_entry = !line.starts_with(' ') || line.starts_with("    New = ") || line.starts_with("    with ");
        match entries.last_mut().filter(|_| !opens_entry) {
            Some(entry) => entry.extend([" ", line.trim()]),
            None => entries.push(line.trim().to_owned()),
        }
    }
    entries
}

/// An instruction or another value.
#[derive(Clone, Default)]
struct Printed {
    /// Empty if it has no result, or is no instruction.
    name: String,
    /// Without its name and its metadata.
    code: String,
    location: Option<String>,
}

impl Printed {
    fn new(text: &str) -> Self {
        let (text, location) = split_location(text.trim());
        let is_named = text.starts_with(['%', '<']) && words::split(text).take(4).any(|word| word == "=");
        let (name, code) = text.split_once(" = ").filter(|_| is_named).unwrap_or(("", text));
        // The numbers of groups and nodes are those of no listing.
        let code = code.split(", !").next().unwrap_or_default().split(' ');
        let code: Vec<&str> = code.filter(|word| !(word.starts_with('#') && adapter::is_number(word))).collect();
        Printed { name: name.to_owned(), code: code.join(" "), location: location.map(str::to_owned) }
    }

    fn subject(&self) -> &str {
        if self.name.is_empty() { words::split(&self.code).next().unwrap_or_default() } else { &self.name }
    }
}

struct Reader<'a> {
    places: &'a Places,
    fired: Vec<Firing>,
    /// The instructions that were made during this visit. They have no location yet when they are queued.
    made: Vec<Printed>,
    /// The code of the instruction that was just rewritten. What is said of it next is only tidying up.
    superseded: Option<String>,
}

impl Reader<'_> {
    fn read(&mut self, entry: &str, second: Option<Printed>) {
        let after = |opening: &str| entry.strip_prefix(opening).map(Printed::new);
        if entry.starts_with("IC: Visiting: ") {
            self.made.clear();
            self.superseded = None;
        } else if let Some(queued) = after("ADD DEFERRED: ").filter(|it| it.location.is_none()) {
            self.made.push(queued);
        } else if let Some((old, new)) = after("IC: Old = ").zip(second.as_ref()) {
            self.supersede(&old, &new.code);
        } else if let Some((old, new)) = after("IC: Replacing ").zip(second.as_ref()) {
            let is_made = self.made.iter().any(|made| made.code == new.code);
            self.supersede(&old, if is_made || new.name.is_empty() { &new.code } else { &new.name });
        } else if let Some((old, new)) = after("IC: Mod = ").zip(second.as_ref()) {
            self.modify(&old, new);
        } else if let Some(dead) = after("IC: ERASE ").or_else(|| after("IC: DCE: ")) {
            if self.superseded.take_if(|code| *code == dead.code).is_none() {
                self.fire(&dead, ERASED);
            }
        } else if let Some(sunk) = after("IC: Sink: ") {
            self.fire(&sunk, "moved to the block that uses it");
        } else if let Some((constant, old)) = entry.strip_prefix("IC: ConstFold to: ").and_then(split_folding) {
            self.supersede(&Printed::new(old), constant);
        }
    }

    fn modify(&mut self, old: &Printed, new: &Printed) {
        match () {
            _ if self.superseded.as_ref() == Some(&old.code) => {}
            _ if old.code == new.code => self.fire(old, "the same, with a change to its attributes or to code nearby"),
            _ => self.fire(old, &new.code),
        }
    }

    fn supersede(&mut self, old: &Printed, new: &str) {
        self.fire(old, new);
        self.superseded = Some(old.code.clone());
    }

    fn fire(&mut self, old: &Printed, new: &str) {
        let subject = old.subject();
        self.fired.push(Firing {
            rule: "instcombine".to_owned(),
            identity: format!("{} → {new}{}", old.code, self.helpers_of(new)),
            lines: old.location.as_ref().map(|location| self.places.lines(location, subject)).unwrap_or_default(),
            subject: if subject == NAMELESS { "" } else { subject }.to_owned(),
            unsound: false,
            required: true,
        });
    }

    /// Spells out the new instructions that `code` uses, since the listing before the step lacks them.
    fn helpers_of(&self, code: &str) -> String {
        let mut used: Vec<&str> = words::split(code).collect();
        let mut helpers = Vec::new();
        for made in self.made.iter().rev() {
            if used.contains(&made.name.as_str()) {
                used.retain(|word| *word != made.name);
                used.extend(words::split(&made.code));
                helpers.push(format!("{} = {}", made.name, made.code));
            }
        }
        if helpers.is_empty() { String::new() } else { format!(", where {}", helpers.join(" and ")) }
    }
}

fn split_folding(text: &str) -> Option<(&str, &str)> {
    text.split_once(" from: ")
}
