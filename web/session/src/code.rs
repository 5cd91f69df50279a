//! A listing, with what its printer said of each line.

use passlens_ir::HashMap;
use passlens_ir::listing::{Entity, Line, SpanKind, Structure};
use passlens_protocol::{Level, Listing, Moment, words};

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub level: Level,
    pub text: String,
    /// For each line, the input lines that it came from, the main one first. It may end early.
    pub origins: Vec<Vec<u32>>,
    pub structure: Structure,
}

/// One line of it.
#[derive(Clone, Copy)]
pub struct CodeLine<'a> {
    pub text: &'a str,
    pub origins: &'a [u32],
    pub record: &'a Line,
}

impl Code {
    pub fn lines(&self) -> Vec<CodeLine<'_>> {
        let origins = |index: usize| self.origins.get(index).map_or(&[][..], Vec::as_slice);
        let lines = self.text.lines().zip(&self.structure.lines).enumerate();
        lines.map(|(index, (text, record))| CodeLine { text, origins: origins(index), record }).collect()
    }

    pub fn into_listing(self, moment: Moment) -> Listing {
        Listing::new(self.level, self.text, &self.origins, moment)
    }

    /// What can be set beside the code at any other step.
    pub fn without_target(mut self) -> Code {
        let count = self.structure.lines.iter().take_while(|line| line.subject.entity == Entity::Target).count();
        self.text.drain(..self.text.split_inclusive('\n').take(count).map(str::len).sum::<usize>());
        self.structure.lines.drain(..count);
        self.origins.drain(..count);
        self
    }

    /// Drops what mostly distracts: attachments, debug records, the definitions of metadata and lists of predecessors.
    pub fn without_metadata(&self) -> Code {
        let mut folded = Code { level: self.level, ..Code::default() };
        folded.structure.blocks.clone_from(&self.structure.blocks);
        for line in self.lines().into_iter().filter(|line| line.record.subject.entity != Entity::Metadata) {
            folded.text += &line.without_asides();
            folded.text.push('\n');
            folded.origins.push(line.origins.to_vec());
            let mut record = line.record.clone();
            record.spans.retain(|span| span.kind != SpanKind::Aside);
            folded.structure.lines.push(record);
        }
        folded
    }

    /// Whether the two differ at most in the names that the compiler makes up: of values, groups of attributes, metadata
    /// and local labels. Those depend on how many it has made before.
    pub fn is_like(&self, other: &Code) -> bool {
        self.text == other.text || (self.level == other.level && self.anonymous_words() == other.anonymous_words())
    }

    /// Each made-up name stands as the number of those that were used before it.
    fn anonymous_words(&self) -> Vec<Result<&str, usize>> {
        let sigils: &[&str] = if self.level == Level::Assembly {
            &[".L", "LBB", "LCPI", "lCPI", "LJTI", "Ltr", "Lfunc"]
        } else {
            &["%", "#", "!"]
        };
        let mut numbers: HashMap<(bool, &str), usize> = HashMap::default();
        let mut found = Vec::new();
        for line in self.lines() {
            let is_label = self.level == Level::Ir && matches!(line.record.subject.entity, Entity::Label(_));
            for (index, word) in words::split(line.text).enumerate() {
                let local = word.strip_prefix('%').or((is_label && index == 0).then_some(word));
                let is_made_up = sigils.iter().any(|sigil| word.starts_with(sigil)) || (is_label && index == 0);
                let (key, next) = ((local.is_some(), local.unwrap_or(word)), numbers.len());
                found.push(if is_made_up { Err(*numbers.entry(key).or_insert(next)) } else { Ok(word) });
            }
        }
        found
    }
}

impl CodeLine<'_> {
    pub fn without_asides(&self) -> String {
        let (mut text, mut kept) = (String::new(), 0);
        for aside in self.record.spans.iter().filter(|span| span.kind == SpanKind::Aside) {
            text += self.text.get(kept..aside.bytes.start as usize).unwrap_or_default();
            kept = aside.bytes.end as usize;
        }
        text + &self.text[kept..]
    }
}
