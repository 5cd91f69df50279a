//! What stands on a line of the input.

use passlens_ir::{GlobalId, HashMap, Module, Type, print};

/// The first and the last line of a global.
pub fn extent(module: &Module, id: GlobalId) -> (u32, u32) {
    let first = module.ctx.origin_line(module[id].origin);
    (first, module[id].function().map_or(0, |function| function.last_line).max(first))
}

/// Names lines, and reads each global at most once for that.
pub struct Subjects<'a> {
    module: &'a Module,
    by_line: HashMap<u32, String>,
}

impl<'a> Subjects<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, by_line: HashMap::default() }
    }

    pub fn on(&mut self, line: u32) -> String {
        if !self.by_line.contains_key(&line) {
            let holds_line = |&id: &GlobalId| {
                let (first, last) = extent(self.module, id);
                (first..=last).contains(&line)
            };
            self.module.global_ids().find(holds_line).into_iter().for_each(|id| self.read(id));
        }
        self.by_line.entry(line).or_default().clone()
    }

    fn read(&mut self, id: GlobalId) {
        let module = self.module;
        self.by_line.insert(extent(module, id).0, format!("@{}", module.name_of(id)));
        let Some(body) = module[id].body() else { return };
        for inst in body.all_insts() {
            let data = &body[inst];
            let name = || if data.ty == Type::VOID { data.op.name().into() } else { print::value(module, body, inst) };
            self.by_line.entry(module.ctx.origin_line(data.origin)).or_insert_with(name);
        }
    }
}
