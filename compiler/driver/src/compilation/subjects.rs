//! Names what a rewrite is about.

use passlens_ir::listing::{Entity, SpanKind};
use passlens_ir::{GlobalId, HashMap, Module, Origin, print};

use crate::Listing;

/// The first and the last line of a global.
pub fn extent(module: &Module, id: GlobalId) -> (u32, u32) {
    let first = module.ctx.origin_line(module[id].origin);
    let last = module[id].function().map_or(0, |function| module.ctx.origin_line(function.end));
    (first, last.max(first))
}

pub fn global_on(module: &Module, line: u32) -> Option<GlobalId> {
    module.global_ids().find(|&id| {
        let (first, last) = extent(module, id);
        (first..=last).contains(&line)
    })
}

/// Finds an origin in the listing before the step, or failing that in the input.
pub struct Subjects<'a> {
    module: &'a Module,
    /// `None` where several instructions have that origin.
    by_origin: HashMap<Origin, Option<&'a str>>,
    by_line: HashMap<u32, String>,
}

impl<'a> Subjects<'a> {
    pub fn new(input: &'a Module, before: &'a Listing) -> Self {
        let mut by_origin = HashMap::default();
        for (text, line) in before.text.lines().zip(&before.structure.lines) {
            let operation = line.spans.iter().find(|span| span.kind == SpanKind::Operation);
            let Some(operation) = operation.filter(|_| line.subject.entity != Entity::None) else { continue };
            let results = text[..operation.bytes.start as usize].rsplit_once(" = ");
            let name = results.map_or(line.subject.opcode, |(results, _)| results.trim_start());
            // Below the IR, a colon and a type follow.
            let name = name.split_once(':').filter(|_| !name.contains('"')).map_or(name, |(name, _)| name);
            by_origin.entry(line.subject.origin).and_modify(|known| *known = None).or_insert(Some(name));
        }
        Self { module: input, by_origin, by_line: HashMap::default() }
    }

    pub fn of(&mut self, origin: Origin) -> String {
        match self.by_origin.get(&origin) {
            _ if origin == Origin::NONE => String::new(),
            Some(Some(name)) => (*name).to_owned(),
            _ => self.in_input(self.module.ctx.origin_line(origin)),
        }
    }

    /// The input's name may mean another value by now, or belong to another function, so its line comes with it.
    fn in_input(&mut self, line: u32) -> String {
        if !self.by_line.contains_key(&line) {
            global_on(self.module, line).into_iter().for_each(|id| self.read(id));
        }
        format!("{line}: {}", self.by_line.entry(line).or_default())
    }

    fn read(&mut self, id: GlobalId) {
        let module = self.module;
        self.by_line.insert(extent(module, id).0, format!("@{}", module.name_of(id)));
        let Some(body) = module[id].body() else { return };
        for inst in body.all_insts() {
            let line = module.ctx.origin_line(body[inst].origin);
            self.by_line.entry(line).or_insert_with(|| print::inst_name(module, body, inst));
        }
    }
}
