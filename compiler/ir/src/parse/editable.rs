//! Reading a text again after an edit within the body of one function, which is what most keystrokes are.
//!
//! Only that body is read and verified. Wherever a reading of the whole text might come out differently, the edit is
//! handed back, and the caller reads the whole.

use std::borrow::Cow;
use std::mem::swap;
use std::ops::Range;
use std::rc::Rc;

use super::lexer::Token;
use super::upgrade::Declarations;
use super::{Entry, MAX_INPUT, Parsed, Parser, pasted, repair_and_parse, terminal};
use crate::{
    AttrSet, Diagnostic, GlobalId, HashMap, IdSet, IndexMap, IndexSet, MdNode, MdNodeData, Module, Name, Type,
    verify_function,
};

/// With these a body bears on other globals, or the text needs a repair.
const FAR_REACHING: &[&str] = &["blockaddress", "localescape", "llvm.dbg.addr", "identifier:", "```", "~~~", "\u{1b}"];

/// Where a function stands in the text.
pub(super) struct Extent {
    id: GlobalId,
    /// Where `define` starts.
    start: usize,
    /// What lies between the braces.
    inside: Range<usize>,
    first_line: u32,
    last_line: u32,
}

impl Extent {
    pub fn new(id: GlobalId, define: Token, opening: Token, closing: Token) -> Self {
        let inside = opening.end as usize..closing.start as usize;
        Self { id, start: define.start as usize, inside, first_line: define.line, last_line: closing.line }
    }

    fn move_by(&mut self, bytes: isize, lines: i32) {
        for offset in [&mut self.start, &mut self.inside.start, &mut self.inside.end] {
            *offset = offset.wrapping_add_signed(bytes);
        }
        for line in [&mut self.first_line, &mut self.last_line] {
            *line = line.wrapping_add_signed(lines);
        }
    }
}

/// What the parser knows of the text outside any one body.
#[derive(Default)]
struct Names {
    types: IndexMap<Name, Entry<Type>>,
    type_depths: HashMap<Type, u32>,
    globals: IndexMap<Name, Entry<GlobalId>>,
    nodes: IndexMap<u32, Entry<MdNode>>,
    inline_nodes: HashMap<MdNodeData, MdNode>,
}

impl Names {
    fn exchange(&mut self, parser: &mut Parser) {
        swap(&mut self.types, &mut parser.types);
        swap(&mut self.type_depths, &mut parser.type_depths);
        swap(&mut self.globals, &mut parser.globals);
        swap(&mut self.nodes, &mut parser.nodes);
        swap(&mut self.inline_nodes, &mut parser.inline_nodes);
    }

    fn counts(&self) -> [usize; 3] {
        [self.types.len(), self.globals.len(), self.nodes.len()]
    }

    fn forget_since(&mut self, [types, globals, nodes]: [usize; 3]) {
        self.types.truncate(types);
        self.globals.truncate(globals);
        self.nodes.truncate(nodes);
    }
}

/// A text that was read with no warning, and its module.
pub struct Editable {
    text: Rc<String>,
    triple: Option<String>,
    module: Module,
    names: Names,
    groups: IndexMap<u32, AttrSet>,
    extents: Vec<Extent>,
    implied: IdSet<GlobalId>,
    debug_styles: [bool; 2],
    expansion: u64,
}

impl Editable {
    /// As [`super::parse_for`] does.
    pub fn parse(text: &Rc<String>, triple: Option<&str>) -> Result<(Parsed, Option<Self>), Diagnostic> {
        let mut editable = None;
        let parsed = repair_and_parse(text, triple, &mut |parser| editable = Self::of(parser, text))?;
        Ok((parsed, editable))
    }

    fn of(parser: &mut Parser, text: &Rc<String>) -> Option<Self> {
        if !parser.warnings.is_empty() || !parser.retired.is_empty() || !parser.has_usual_order {
            return None;
        }
        let mut names = Names::default();
        names.exchange(parser);
        Some(Self {
            text: text.clone(),
            triple: parser.chosen_triple.map(str::to_owned),
            module: parser.module.clone(),
            names,
            groups: std::mem::take(&mut parser.groups),
            extents: std::mem::take(&mut parser.extents),
            implied: std::mem::take(&mut parser.implied),
            debug_styles: parser.debug_styles,
            expansion: parser.expansion,
        })
    }

    /// The module of the new text, which shares all else with the last one, or the error in it. `None` if the text must
    /// be read whole.
    pub fn edit(&mut self, text: &Rc<String>, triple: Option<&str>) -> Option<Result<Module, Diagnostic>> {
        if triple != self.triple.as_deref() || text.len() > MAX_INPUT || self.module.ctx.lines.borrow().is_full() {
            return None;
        }
        let Some(changed) = changed_range(self.text.as_bytes(), text.as_bytes()) else {
            self.text = text.clone();
            return Some(Ok(self.module.clone()));
        };
        let index = self.extents.partition_point(|extent| extent.inside.end < changed.end);
        let old = self.extents.get(index).filter(|extent| extent.inside.start <= changed.start)?;
        let growth = text.len() as isize - self.text.len() as isize;
        let inside = old.inside.start..old.inside.end.wrapping_add_signed(growth);
        if !stands_alone(&self.text, old.inside.clone()) || !stands_alone(text, inside.clone()) {
            return None;
        }
        let last_line = old.first_line + text[old.start..inside.end].matches('\n').count() as u32;
        let new = Extent { inside, last_line, ..*old };
        let old_last_line = old.last_line;
        self.module = match self.read_body(text, &new)? {
            Ok(module) => module,
            Err(error) => return Some(Err(pasted::underline(text, error))),
        };
        self.module.ctx.lines.borrow_mut().move_later_lines(old_last_line, last_line);
        for later in &mut self.extents[index + 1..] {
            later.move_by(growth, last_line as i32 - old_last_line as i32);
        }
        self.extents[index] = new;
        self.text = text.clone();
        Some(Ok(self.module.clone()))
    }

    fn read_body(&mut self, text: &str, extent: &Extent) -> Option<Result<Module, Diagnostic>> {
        let ctx = self.module.ctx.clone();
        let mut parser = Parser::new(text, &ctx, None, Vec::new());
        parser.module = self.module.clone();
        parser.expansion = self.expansion;
        parser.mark_offset = ctx.lines.borrow_mut().mark(extent.first_line..=extent.last_line);
        let counts = self.names.counts();
        self.names.exchange(&mut parser);
        let read = parser.body_again(extent);
        self.names.exchange(&mut parser);
        let has_unknown_names = self.names.counts() != counts;
        self.names.forget_since(counts);

        let mixes_debug_styles = (0..2).all(|style| parser.debug_styles[style] || self.debug_styles[style]);
        if mixes_debug_styles {
            return None;
        }
        if let Err(error) = read {
            return Some(Err(pasted::explain(text, *error)));
        }
        if has_unknown_names || parser.previous.start as usize != extent.inside.end {
            return None;
        }
        self.debug_styles = [0, 1].map(|style| parser.debug_styles[style] || self.debug_styles[style]);
        parser.groups.clone_from(&self.groups);
        let module = parser.settle_body(extent.id)?;
        if self.implied_by(&module, extent.id)? != self.implied_by(&self.module, extent.id)? {
            return None;
        }
        Some(verify_function(&module, extent.id).map(|()| module))
    }

    /// The declarations that are there only because of calls, in the order of this function's. `None` if it names a
    /// global that the last text did not end up with.
    fn implied_by(&self, module: &Module, function: GlobalId) -> Option<Vec<GlobalId>> {
        let mut named = IndexSet::default();
        module.visit_references(function, &mut |id| _ = named.insert(id));
        if named.iter().any(|&id| module[id].is_removed()) {
            return None;
        }
        Some(named.into_iter().filter(|&id| self.implied.contains(id)).collect())
    }
}

impl Parser<'_> {
    fn body_again(&mut self, extent: &Extent) -> super::Result<()> {
        self.lexer.seek(extent.start, extent.first_line);
        self.advance();
        let header = self.function_header()?;
        self.body(extent.id, &header.params)
    }

    /// Does for one body what the end of a text does for all. `None` if that would give a warning or add a global.
    fn settle_body(mut self, id: GlobalId) -> Option<Module> {
        let is_plain = self.warnings.is_empty() && self.misnumbered.is_none() && self.retired.is_empty();
        if !is_plain || !self.apply_groups().is_empty() {
            return None;
        }
        self.upgrade_calls(Declarations::default()).ok()?;
        if self.module.every_global_id().count() != self.module.input_order.len() {
            return None;
        }
        let (_, definition) = self.definitions.pop()?;
        let function = self.module.global_mut(id).function_mut()?;
        let old = function.body.replace(Rc::new(definition.body))?;
        let is_named_elsewhere = old.blocks().any(|block| old.is_address_taken(block));
        (!is_named_elsewhere).then_some(self.module)
    }
}

/// The part of `old` that is not in `new`. `None` if the two are equal.
fn changed_range(old: &[u8], new: &[u8]) -> Option<Range<usize>> {
    // Whole chunks compare many times as fast as bytes.
    const CHUNK: usize = 1024;
    let same_chunks = old.chunks_exact(CHUNK).zip(new.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count();
    let mut start = same_chunks * CHUNK;
    start += old[start..].iter().zip(&new[start..]).take_while(|(a, b)| a == b).count();
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    if old_rest.is_empty() && new_rest.is_empty() {
        return None;
    }
    let chunks = old_rest.rchunks_exact(CHUNK).zip(new_rest.rchunks_exact(CHUNK));
    let mut tail = chunks.take_while(|(a, b)| a == b).count() * CHUNK;
    let [old_rest, new_rest] = [old_rest, new_rest].map(|rest| rest[..rest.len() - tail].iter().rev());
    tail += old_rest.zip(new_rest).take_while(|(a, b)| a == b).count();
    Some(start..old.len() - tail)
}

/// Whether a body has its lines to itself, and bears on nothing else.
fn stands_alone(text: &str, inside: Range<usize>) -> bool {
    let is_blank = |rest: &str| {
        let line = rest.lines().next().unwrap_or("").trim_start();
        line.is_empty() || line.starts_with(';')
    };
    let body = &text[inside.clone()];
    is_blank(body)
        && is_blank(&text[inside.end + 1..])
        && !FAR_REACHING.iter().any(|word| body.contains(word))
        && matches!(terminal::with_line_feeds(body), Cow::Borrowed(_))
}
