//! Where in the source each line of the IR is, by its debug info.

use passlens_ir::{Context, GlobalId, HashMap, MdNode, Module, Origin, Symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    /// A `DIFile`.
    pub file: Option<MdNode>,
    /// Zero for code that is from no line.
    pub line: u32,
    pub column: u16,
}

/// Origins name lines of the input, so this serves for any code that is made from the module that it was read from.
pub struct SourcePositions {
    by_input_line: HashMap<u32, Position>,
}

impl SourcePositions {
    pub fn of(input: &Module) -> Self {
        let ctx = &*input.ctx;
        let mut by_input_line = HashMap::default();
        for function in input.definitions().filter(|&function| subprogram(input, function).is_some()) {
            let body = input.body(function);
            for inst in body.all_insts().map(|inst| &body[inst]) {
                let Some(location) = inst.metadata.get(Symbol::DBG) else { continue };
                by_input_line.entry(ctx.origin_line(inst.origin)).or_insert_with(|| position(ctx, location));
            }
        }
        Self { by_input_line }
    }

    /// That of the first of its lines to have one.
    pub(super) fn find(&self, ctx: &Context, origin: Origin) -> Option<Position> {
        ctx.origin_lines(origin).iter().find_map(|line| self.by_input_line.get(line).copied())
    }
}

/// The function's `DISubprogram`, unless its unit asks for no debug info in the output.
pub(super) fn subprogram(module: &Module, function: GlobalId) -> Option<MdNode> {
    let ctx = &*module.ctx;
    let is_silent = |unit| matches!(text(ctx, unit, "emissionKind"), None | Some(b"NoDebug" | b"0"));
    module[function].metadata.get(Symbol::DBG).filter(|&node| !child(ctx, node, "unit").is_some_and(is_silent))
}

/// Where the function's body opens.
pub(super) fn opening(ctx: &Context, subprogram: MdNode) -> Position {
    let declared = position(ctx, subprogram);
    let line = number(ctx, subprogram, "scopeLine").filter(|&line| line != 0).unwrap_or(declared.line);
    Position { line, ..declared }
}

/// The file's name, after its directory unless it stands without one.
pub(super) fn path(ctx: &Context, file: Option<MdNode>) -> Vec<u8> {
    // No path holds a zero, and assemblers refuse one.
    let field = |name| text(ctx, file?, name)?.split(|&byte| byte == 0).next().filter(|text| !text.is_empty());
    let name = field("filename").unwrap_or(b"<unknown>");
    let is_absolute = matches!(name, [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
    match field("directory").filter(|_| !is_absolute) {
        Some(directory) => [directory.strip_suffix(b"/").unwrap_or(directory), b"/", name].concat(),
        None => name.to_vec(),
    }
}

/// The file of the unit that the function was compiled in.
pub(super) fn main_file(ctx: &Context, subprogram: MdNode) -> Option<MdNode> {
    child(ctx, child(ctx, subprogram, "unit").unwrap_or(subprogram), "file")
}

fn position(ctx: &Context, node: MdNode) -> Position {
    // Nothing has checked that scopes do not form a cycle.
    const MAX_SCOPES: usize = 64;
    let scopes = std::iter::successors(Some(node), |&scope| child(ctx, scope, "scope"));
    Position {
        file: scopes.take(MAX_SCOPES).find_map(|scope| child(ctx, scope, "file")),
        line: number(ctx, node, "line").unwrap_or(0),
        column: number(ctx, node, "column").unwrap_or(0),
    }
}

fn child(ctx: &Context, node: MdNode, name: &str) -> Option<MdNode> {
    ctx.node_field(node, name)?.as_node()
}

fn text<'a>(ctx: &'a Context, node: MdNode, name: &str) -> Option<&'a [u8]> {
    ctx.node_field(node, name)?.as_text(ctx)
}

fn number<T: std::str::FromStr>(ctx: &Context, node: MdNode, name: &str) -> Option<T> {
    str::from_utf8(text(ctx, node, name)?).ok()?.parse().ok()
}
