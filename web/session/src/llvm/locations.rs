//! Debug locations, which LLVM carries through its passes, as a way back to the lines of the input.

use std::rc::Rc;

use passlens_ir::{Context, GlobalId, HashMap, Inst, MdNode, MdNodeData, Metadata, Module, Name, Symbol, print};

/// LLVM repeats it on every line of the log, so it is short.
const FILE: &str = "ir";
const CALL: &str = "call";
pub const UNITS: &str = "llvm.dbg.cu";
/// As many as an origin of our own holds.
const MAX_LINES: usize = 8;

pub fn defines_debug_info(line: &str) -> bool {
    let node = line.strip_prefix('!').and_then(|line| line.split_once(" = "));
    node.is_some_and(|(_, node)| node.trim_start_matches("distinct ").starts_with("!DI"))
}

/// Gives each instruction a location whose line is its line in the input. The nodes refer to none of the module's
/// own, so those keep their order when these are taken out again.
pub fn add(module: &mut Module) {
    let ctx = module.ctx.clone();
    let text = |text: &str| Metadata::Text(ctx.symbol(text));
    let word = |word: &str| Metadata::Word(ctx.symbol(word));
    let line = |origin| ("line", word(&ctx.origin_line(origin).to_string()));
    let file = Metadata::Node(node(&ctx, "DIFile", false, &[("filename", text(FILE)), ("directory", text(""))]));
    let fields = [("language", word("DW_LANG_C")), ("file", file), ("emissionKind", word("NoDebug"))];
    let unit = node(&ctx, "DICompileUnit", true, &fields);
    Rc::make_mut(&mut module.named_metadata).insert(ctx.symbol(UNITS), vec![unit]);
    for id in module.definitions().collect::<Vec<_>>() {
        let flags = ("spFlags", word("DISPFlagDefinition"));
        let fields = [("file", file), line(module[id].origin), flags, ("unit", Metadata::Node(unit))];
        let scope = node(&ctx, "DISubprogram", true, &fields);
        module.global_mut(id).metadata.set(Symbol::DBG, scope);
        module.edit_body(id, |body, _| {
            for inst in body.all_insts().collect::<Vec<_>>() {
                let fields = [line(body[inst].origin), ("scope", Metadata::Node(scope))];
                body.inst_mut(inst).metadata.set(Symbol::DBG, node(&ctx, "DILocation", false, &fields));
            }
        });
    }
}

fn node(ctx: &Context, kind: &str, distinct: bool, fields: &[(&str, Metadata)]) -> MdNode {
    let fields = fields.iter().map(|&(name, value)| (Some(ctx.symbol(name)), value)).collect();
    ctx.new_node(MdNodeData { kind: Some(ctx.symbol(kind)), distinct, fields })
}

/// Turns the locations that LLVM prints into lines of the input.
pub struct Places {
    /// With the input's own debug info, the instructions at each location, which is spelt as LLVM prints it.
    carriers: Option<HashMap<String, Vec<Carrier>>>,
    /// For each function, its first line and those that define its named values.
    definitions: HashMap<String, (u32, HashMap<String, u32>)>,
}

struct Carrier {
    line: u32,
    /// Its result, or for want of one its opcode.
    name: String,
    is_call: bool,
}

impl Places {
    pub fn new(module: &Module, has_debug_info: bool) -> Self {
        let mut places = Places { carriers: has_debug_info.then(HashMap::default), definitions: HashMap::default() };
        module.definitions().for_each(|id| places.note_function(module, id));
        places
    }

    fn note_function(&mut self, module: &Module, id: GlobalId) {
        let (ctx, body) = (&module.ctx, module.body(id));
        let carrier = |inst: Inst| Carrier {
            line: ctx.origin_line(body[inst].origin),
            name: print::inst_name(module, body, inst),
            is_call: module.direct_callee(&body[inst]).is_some(),
        };
        let named = body.all_insts().filter(|&inst| matches!(body[inst].name, Name::Text(_))).map(carrier);
        let values = named.map(|carrier| (carrier.name, carrier.line)).collect();
        self.definitions.insert(module.name_of(id).into_owned(), (ctx.origin_line(module[id].origin), values));
        let Some(carriers) = &mut self.carriers else { return };
        for inst in body.all_insts() {
            if let Some(location) = body[inst].metadata.get(Symbol::DBG).and_then(|node| spell(ctx, node)) {
                carriers.entry(location).or_default().push(carrier(inst));
            }
        }
    }

    /// `printed` is `file:3:7`, and after inlining `file:3:7 @[ file:9:2 ]`. `name` is the first word of the
    /// instruction, and tells apart those that share a location in the source.
    pub fn lines(&self, printed: &str, name: &str) -> Vec<u32> {
        let mut chain = printed.trim_end_matches([' ', ']']).split(" @[ ");
        let mut lines = self.lines_at(chain.next().unwrap_or_default(), name);
        let mut calls: Vec<u32> = chain.filter_map(|call| self.lines_at(call, CALL).first().copied()).collect();
        // The outermost calls are the likeliest to be the user's own.
        calls.drain(..calls.len().saturating_sub(MAX_LINES - 1));
        lines.truncate(MAX_LINES - calls.len());
        calls.retain(|call| !lines.contains(call));
        [lines, calls].concat()
    }

    fn lines_at(&self, location: &str, name: &str) -> Vec<u32> {
        let location = location.trim_end_matches(":0");
        let Some(carriers) = &self.carriers else {
            let line = location.strip_prefix(FILE).and_then(|rest| rest.strip_prefix(':')?.parse().ok());
            return line.into_iter().collect();
        };
        let all = carriers.get(location).map_or(&[][..], Vec::as_slice);
        let is_numbered = name.starts_with('%') && name[1..].starts_with(|first: char| first.is_ascii_digit());
        match all.iter().find(|carrier| carrier.name == name && !is_numbered || carrier.is_call && name == CALL) {
            Some(carrier) => vec![carrier.line],
            None => all.iter().take(MAX_LINES).map(|carrier| carrier.line).collect(),
        }
    }

    /// For an instruction to which the input's own debug info gives no location.
    pub fn line_of_value(&self, function: &str, name: &str) -> Option<u32> {
        self.definitions.get(function)?.1.get(name).copied()
    }

    pub fn line_of_function(&self, function: &str) -> Option<u32> {
        Some(self.definitions.get(function)?.0)
    }
}

fn spell(ctx: &Context, location: MdNode) -> Option<String> {
    let child = |owner, name| ctx.node_field(owner, name)?.as_node();
    let text = |owner, name| Some(String::from_utf8_lossy(ctx.node_field(owner, name)?.as_text(ctx)?));
    let file = child(child(location, "scope")?, "file").and_then(|file| text(file, "filename"));
    let line = text(location, "line").filter(|line| line != "0")?;
    let column = text(location, "column").filter(|column| column != "0").map(|column| format!(":{column}"));
    Some(format!("{}:{line}{}", file.unwrap_or_default(), column.unwrap_or_default()))
}
