//! Adds `.file` and `.loc` to finished assembly, from which the assembler makes a line table.
//!
//! The code generator carries no source locations. Each line of a listing has an origin, and that leads to one.

mod positions;
mod unit;

use passlens_ir::listing::{Entity, Line};
use passlens_ir::{GlobalId, HashMap, IndexSet, Listing, MdNode, Module};
use positions::Position;
pub use positions::SourcePositions;

use super::Writer;
use crate::pipeline::Options;
use crate::target::Target;

/// Takes the functions in the order of the file.
pub struct LineTable<'a> {
    module: &'a Module,
    target: &'a dyn Target,
    options: Options,
    positions: &'a SourcePositions,
    /// Those that a `.file` has named. Several nodes can stand for one.
    paths: IndexSet<Vec<u8>>,
    file_numbers: HashMap<Option<MdNode>, usize>,
    /// Those that have lines.
    functions: Vec<GlobalId>,
    /// What the assembler gives the next instruction, in whichever function that is.
    current: Option<Position>,
}

impl<'a> LineTable<'a> {
    pub fn new(module: &'a Module, target: &'a dyn Target, options: Options, positions: &'a SourcePositions) -> Self {
        Self {
            module,
            target,
            options,
            positions,
            paths: IndexSet::default(),
            file_numbers: HashMap::default(),
            functions: Vec::new(),
            current: None,
        }
    }

    /// If not, the function's assembly goes into the file as it is.
    pub fn concerns(&self, function: GlobalId) -> bool {
        positions::subprogram(self.module, function).is_some() || self.current.is_some_and(|stale| stale.line != 0)
    }

    /// The text of `listing`, with the directives among its lines.
    pub fn annotate(&mut self, function: GlobalId, listing: &Listing) -> String {
        let lines = listing.structure().lines;
        // A `.loc` with no instruction after it would fall to whatever comes next.
        if !lines.iter().any(is_instruction) {
            return listing.text.clone();
        }
        let subprogram = positions::subprogram(self.module, function);
        let mut out = Writer::new(self.module, self.target, &self.options);
        let mut block = None;
        let mut is_in_prologue = true;
        for (index, (text, line)) in listing.text.split_inclusive('\n').zip(&lines).enumerate() {
            if subprogram.is_some() && is_instruction(line) {
                let starts_block = block.replace(line.block).is_some_and(|previous| previous != line.block);
                let own = self.position_of(line);
                if let Some(position) = own.filter(|position| is_in_prologue && position.line != 0) {
                    self.locate(&mut out, position, " prologue_end");
                    is_in_prologue = false;
                } else if let Some(position) = own.or_else(|| starts_block.then(|| self.of_block(&lines[index..]))?) {
                    self.move_to(&mut out, position);
                }
            }
            out.push(text);
            if line.subject.entity == Entity::Global {
                self.enter(&mut out, function, subprogram);
            }
        }
        out.listing.text
    }

    /// What must follow the functions for tools to find the table.
    pub fn footer(&self) -> String {
        let mut out = Writer::new(self.module, self.target, &self.options);
        if let Some(subprogram) = self.functions.first().and_then(|&first| positions::subprogram(self.module, first)) {
            let ctx = &self.module.ctx;
            unit::write(&mut out, &positions::path(ctx, positions::main_file(ctx, subprogram)), &self.functions);
        }
        out.listing.text
    }

    fn enter(&mut self, out: &mut Writer, function: GlobalId, subprogram: Option<MdNode>) {
        if let Some(subprogram) = subprogram {
            self.functions.push(function);
            let start = unit::start_label(out, function);
            writeln!(out, "{start}:");
            self.locate(out, positions::opening(&self.module.ctx, subprogram), "");
        } else if let Some(nowhere) = self.nowhere() {
            self.move_to(out, nowhere);
        }
    }

    fn position_of(&self, line: &Line) -> Option<Position> {
        self.positions.find(&self.module.ctx, line.subject.origin)
    }

    /// For the start of a block that has no position of its own. The block above it may have nothing to do with it.
    fn of_block(&self, lines: &[Line]) -> Option<Position> {
        let block = lines.iter().take_while(|line| line.block == lines[0].block);
        block.filter(|line| is_instruction(line)).find_map(|line| self.position_of(line)).or(self.nowhere())
    }

    fn nowhere(&self) -> Option<Position> {
        self.current.map(|current| Position { line: 0, column: 0, ..current })
    }

    fn move_to(&mut self, out: &mut Writer, position: Position) {
        if self.current != Some(position) {
            self.locate(out, position, "");
        }
    }

    fn locate(&mut self, out: &mut Writer, position: Position, flags: &str) {
        let file = self.file_number(out, position.file);
        writeln!(out, "\t.loc {file} {} {}{flags}", position.line, position.column);
        self.current = Some(position);
    }

    fn file_number(&mut self, out: &mut Writer, file: Option<MdNode>) -> usize {
        *self.file_numbers.entry(file).or_insert_with(|| {
            let (index, is_new) = self.paths.insert_full(positions::path(&self.module.ctx, file));
            if is_new {
                out.quoted(&format!(".file {}", index + 1), &self.paths[index]);
            }
            index + 1
        })
    }
}

fn is_instruction(line: &Line) -> bool {
    matches!(line.subject.entity, Entity::Inst(_))
}
