//! Reads textual IR from LLVM 3.7 to 22, also as people paste it, and upgrades older spellings.
//!
//! One pass over the tokens builds the module. What is used before it is defined gets its id at once and its
//! contents later; [`missing`] decides about whatever never gets them.

mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod default_layout;
mod editable;
mod functions;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod missing;
mod numbers;
mod pasted;
mod retired;
mod scope;
mod terminal;
mod top_level;
mod types;
mod upgrade;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

pub use self::editable::Editable;
use self::editable::Extent;
use self::lexer::{Kind, Lexer, Token};
use self::scope::Scope;
use crate::{
    Attachments, AttrSet, Block, Body, CallConv, Const, Context, DataLayout, Diagnostic, GlobalId, HashMap, HashSet,
    IdMap, IdSet, IndexMap, Inst, MdNode, MdNodeData, Module, Name, Origin, Symbol, Type,
};

/// The most text that is read, in bytes.
pub const MAX_INPUT: usize = 32 << 20;
/// How deeply types, constants and metadata may nest.
pub const MAX_NESTING: u32 = 256;

pub struct Parsed {
    pub module: Module,
    pub warnings: Vec<Diagnostic>,
}

/// Repairs pasted text, then parses, upgrades and verifies it.
pub fn parse(text: &str) -> std::result::Result<Parsed, Diagnostic> {
    parse_for(text, None)
}

/// Like [`parse`], for a target that the user has chosen: if the text has no data layout, that triple's decides the
/// alignments that the text leaves out.
pub fn parse_for(text: &str, triple: Option<&str>) -> std::result::Result<Parsed, Diagnostic> {
    repair_and_parse(text, triple, &mut |_| {})
}

/// `keep` is shown the parser that has read the text, if that needed no repair.
fn repair_and_parse(
    text: &str,
    triple: Option<&str>,
    keep: &mut dyn FnMut(&mut Parser),
) -> std::result::Result<Parsed, Diagnostic> {
    if text.len() > MAX_INPUT {
        return Err(Diagnostic::error(format!("the input is larger than the limit of {} MiB", MAX_INPUT >> 20)));
    }
    pasted::refuse_binary(text)?;
    let text = terminal::with_line_feeds(text);
    let plain = terminal::without_colours(&text);
    if plain.len() == text.len() {
        let is_as_given = matches!(text, Cow::Borrowed(_));
        return parse_plain(&text, triple, is_as_given.then_some(keep));
    }
    let restore = |diagnostic| terminal::restore_columns(&text, diagnostic);
    let Parsed { module, warnings } = parse_plain(&plain, triple, None).map_err(restore)?;
    Ok(Parsed { module, warnings: warnings.into_iter().map(restore).collect() })
}

fn parse_plain(
    text: &str,
    triple: Option<&str>,
    keep: Option<&mut dyn FnMut(&mut Parser)>,
) -> std::result::Result<Parsed, Diagnostic> {
    let mut warnings = Vec::new();
    let code = pasted::inside_fences(text, &mut warnings);
    let ctx = Rc::new(Context::default());
    let mut parser = Parser::new(&code, &ctx, triple, warnings);
    parser.read_module().map_err(|error| pasted::underline(&code, pasted::explain(&code, *error)))?;
    crate::verify(&parser.module).map_err(|error| pasted::underline(&code, error))?;
    if let Some(keep) = keep {
        keep(&mut parser);
    }
    let Parser { module, warnings, .. } = parser;
    Ok(Parsed { module, warnings })
}

/// The error is boxed to keep the frames of the recursive descent small.
type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The first value that was equal to this one.
fn shared<T: Clone + Eq + std::hash::Hash>(seen: &mut HashSet<T>, value: T) -> T {
    seen.get(&value).cloned().unwrap_or_else(|| {
        seen.insert(value.clone());
        value
    })
}

/// Something that can be used before it is defined.
#[derive(Clone, Copy)]
struct Entry<T> {
    id: T,
    /// The first use, until the definition comes.
    awaited: Option<Token>,
}

/// A function that has been read. It stays outside the module until attribute groups and intrinsics are settled.
struct Definition {
    body: Body,
    /// Each `#N` of a call.
    group_uses: Vec<(Inst, u32)>,
    intrinsic_calls: Vec<Inst>,
    /// Filled when a `blockaddress` further down first asks.
    blocks_by_name: OnceCell<HashMap<Name, Block>>,
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    token: Token,
    /// The token's text if it is a word, and empty otherwise.
    word: &'a str,
    previous: Token,
    depth: u32,
    /// The bytes spent on constants that are far larger than their text.
    expansion: u64,

    ctx: &'a Context,
    module: Module,
    chosen_triple: Option<&'a str>,
    warnings: Vec<Diagnostic>,
    ignored_lines: Vec<u32>,
    /// The first number that is lower than one before it.
    misnumbered: Option<Token>,

    types: IndexMap<Name, Entry<Type>>,
    type_depths: HashMap<Type, u32>,
    /// What the type that was read last points to, if it is a typed pointer.
    pointee: Option<Type>,

    globals: IndexMap<Name, Entry<GlobalId>>,
    global_order: Vec<GlobalId>,
    next_global_number: u32,
    /// How a function that was not known yet was first called.
    first_calls: HashMap<GlobalId, (Type, CallConv)>,
    comdat_uses: Vec<(Symbol, Token)>,
    groups: IndexMap<u32, AttrSet>,
    group_uses: Vec<(GlobalId, u32)>,
    /// A few of these are written over and over, and all who have one can share it.
    value_attributes: HashSet<AttrSet>,
    attachments: HashSet<Attachments>,

    nodes: IndexMap<u32, Entry<MdNode>>,
    node_origins: IdMap<MdNode, Origin>,
    identified_types: HashMap<Symbol, MdNode>,
    lone_attachments: HashMap<(Symbol, MdNode), Attachments>,
    inline_nodes: HashMap<MdNodeData, MdNode>,

    /// The constant expressions that LLVM no longer has, or that hold one, each with the opcode at fault.
    retired: HashMap<Const, Token>,
    /// Whether there has been a debug record, and a call of an intrinsic that records replaced.
    debug_styles: [bool; 2],

    scope: Scope,
    definitions: IndexMap<GlobalId, Definition>,
    /// The blocks that `blockaddress` has named in functions still to come, in the order of their ids.
    awaited_blocks: IndexMap<GlobalId, IndexMap<Name, Token>>,

    /// Where each definition stands in the text.
    extents: Vec<Extent>,
    /// No type, variable or target has come after a function's body.
    has_usual_order: bool,
    /// The globals that the text uses and does not declare.
    implied: IdSet<GlobalId>,
    /// What is added to a line to make its mark. See [`crate::line_map`].
    mark_offset: u32,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, ctx: &'a Rc<Context>, chosen_triple: Option<&'a str>, warnings: Vec<Diagnostic>) -> Self {
        let start = Token { kind: Kind::End, start: 0, end: 0, line: 0 };
        let mut parser = Self {
            text,
            lexer: Lexer::new(text),
            token: start,
            word: "",
            previous: start,
            depth: 0,
            expansion: 0,
            ctx,
            module: Module::new(ctx.clone()),
            chosen_triple,
            warnings,
            ignored_lines: Vec::new(),
            misnumbered: None,
            types: IndexMap::default(),
            type_depths: HashMap::default(),
            pointee: None,
            globals: IndexMap::default(),
            global_order: Vec::new(),
            next_global_number: 0,
            first_calls: HashMap::default(),
            comdat_uses: Vec::new(),
            groups: IndexMap::default(),
            group_uses: Vec::new(),
            value_attributes: HashSet::default(),
            attachments: HashSet::default(),
            nodes: IndexMap::default(),
            node_origins: IdMap::default(),
            identified_types: HashMap::default(),
            lone_attachments: HashMap::default(),
            inline_nodes: HashMap::default(),
            retired: HashMap::default(),
            debug_styles: [false; 2],
            scope: Scope::outside(ctx.clone()),
            definitions: IndexMap::default(),
            awaited_blocks: IndexMap::default(),
            extents: Vec::new(),
            has_usual_order: true,
            implied: IdSet::default(),
            mark_offset: 0,
        };
        parser.assume_layout();
        parser.advance();
        parser
    }

    fn origin_of_line(&self, line: u32) -> Origin {
        Origin::from_line(line + self.mark_offset)
    }

    /// Without a `target datalayout`, the triple decides. The layout's text stays empty, so none is printed.
    fn assume_layout(&mut self) {
        let text = default_layout::of_triple(self.chosen_triple.unwrap_or(&self.module.triple));
        if self.module.layout.text.is_empty()
            && let Ok(mut layout) = DataLayout::parse(self.module.ctx.clone(), &text)
        {
            layout.text.clear();
            self.module.layout = Rc::new(layout);
        }
    }
}
