//! Memory SSA: all of memory as one variable, which each write defines anew and each read uses.
//!
//! [`MemorySsa`] holds the chains and knows nothing of addresses. The [`Walker`] follows them to the write that matters
//! for one region, and [`Walker::contents`] goes on through the phis to what a load would read.

mod budget;
mod contents;
mod index;
mod regions;
mod source;
mod table;
mod update;
mod walk;
mod walker;

use std::cell::Cell;
use std::rc::Rc;

pub use budget::*;
pub use contents::*;
pub use index::*;
use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, IdMap, Inst, InstData, Intrinsic, ModRef, Module};
pub use source::*;
pub use walker::*;

use self::table::{Access, AccessTable, Link};
use super::Analyses;
use super::effects::{may_unwind, memory_access};

/// One version of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// As the caller left it.
    Entry,
    /// Where paths meet. It has the state at the end of each predecessor of the block.
    Phi(Block),
    /// As this instruction leaves it.
    Def(Inst),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It may read memory, or unwind to someone who does.
    Use,
    /// It may write memory, or orders other accesses.
    Def,
}

/// Numbers the accesses and the ends of blocks in preorder of the dominator tree, so that what dominates comes first.
/// An access that is added later shares the number of what follows it.
pub type Time = u32;

#[derive(Clone, Default)]
struct BlockAccesses {
    has_phi: bool,
    /// Without a phi, it starts with the state that this dominator ends with.
    inherits: Cell<Option<Block>>,
    first: Link,
    last: Link,
    last_def: Link,
    start: Time,
    end: Time,
}

/// Covers the reachable blocks, and is good while the control flow stays as it is. Accesses may be erased without a
/// word, but one that is added or moved must be entered.
pub struct MemorySsa<'a> {
    module: &'a Module,
    pub dominators: Rc<DomTree>,
    accesses: AccessTable,
    blocks: IdMap<Block, BlockAccesses>,
    /// The rank of the last block that declares an alias scope.
    last_scope: Option<usize>,
}

fn role_of(module: &Module, data: &InstData) -> Option<Role> {
    match memory_access(module, data) {
        access if access.contains(ModRef::WRITE) => Some(Role::Def),
        access => (!access.is_empty() || may_unwind(module, data)).then_some(Role::Use),
    }
}

impl<'a> MemorySsa<'a> {
    pub fn new(module: &'a Module, body: &Body, analyses: &Analyses) -> Self {
        let dominators = analyses.dominators(body);
        let mut ssa = Self {
            module,
            dominators: dominators.clone(),
            accesses: AccessTable::new(body.size() / 2),
            blocks: IdMap::default(),
            last_scope: None,
        };
        let mut time = 0;
        let mut writing = Vec::new();
        for &block in dominators.preorder() {
            time = ssa.list_accesses(body, block, time + 1);
            writing.extend(ssa.blocks[block].last_def.get().map(|_| block));
        }
        ssa.spread(body, writing);
        ssa
    }

    /// Returns the time at the block's end.
    fn list_accesses(&mut self, body: &Body, block: Block, start: Time) -> Time {
        let mut time = start + 1;
        let (mut first, mut last, mut last_def) = (None, None, None);
        for inst in body.insts(block) {
            let Some(role) = role_of(self.module, &body[inst]) else { continue };
            let (previous, previous_def) = (Link::new(last), Link::new(last_def));
            self.accesses.set(inst, Access { role: Some(role), time, previous, next: Link::default(), previous_def });
            match last.replace(inst) {
                Some(previous) => self.accesses[previous].next.set(Some(inst)),
                None => first = Some(inst),
            }
            if role == Role::Def {
                last_def = Some(inst);
            }
            if body[inst].intrinsic() == Some(Intrinsic::NoAliasScopeDecl) {
                self.last_scope = self.last_scope.max(self.dominators.rank(block));
            }
            time += 1;
        }
        let [first, last, last_def] = [first, last, last_def].map(Link::new);
        self.blocks[block] = BlockAccesses { first, last, last_def, start, end: time, ..BlockAccesses::default() };
        time
    }

    /// Lets other blocks see the defs of these, through phis where they meet others. If they are in preorder, each
    /// block is visited about once. Dominance frontiers would do too, but can be quadratic in size.
    fn spread(&mut self, body: &Body, mut sources: Vec<Block>) {
        let dominators = self.dominators.clone();
        while let Some(source) = sources.pop() {
            let mut rest = dominators.subtree(source);
            while let Some(&block) = rest.first() {
                if block != source {
                    self.blocks[block].inherits.set(Some(source));
                    if self.defines(body, block) {
                        rest = &rest[dominators.subtree(block).len()..];
                        continue;
                    }
                }
                rest = &rest[1..];
                for &to in
                    body.successors(block).iter().filter(|&&to| to == source || !dominators.dominates(source, to))
                {
                    sources.extend((!self.defines(body, to)).then_some(to));
                    self.blocks[to].has_phi = true;
                }
            }
        }
    }

    pub fn role(&self, inst: Inst) -> Option<Role> {
        self.accesses[inst].role
    }

    /// The state that an access uses or replaces.
    pub fn state_before(&self, body: &Body, access: Inst) -> State {
        let def = self.follow(body, &self.accesses[access].previous_def, |it| &it.previous_def);
        def.map_or_else(|| self.state_at_start(body, body.block_of(access)), State::Def)
    }

    pub fn state_after(&self, body: &Body, access: Inst) -> State {
        if self.role(access) == Some(Role::Def) { State::Def(access) } else { self.state_before(body, access) }
    }

    pub fn state_at_start(&self, body: &Body, block: Block) -> State {
        let own = &self.blocks[block];
        if own.has_phi {
            return State::Phi(block);
        }
        while let Some(source) = own.inherits.get() {
            match self.last_def(body, source) {
                Some(def) => return State::Def(def),
                None if self.blocks[source].has_phi => return State::Phi(source),
                None => own.inherits.set(self.blocks[source].inherits.get()),
            }
        }
        State::Entry
    }

    pub fn state_at_end(&self, body: &Body, block: Block) -> State {
        self.last_def(body, block).map_or_else(|| self.state_at_start(body, block), State::Def)
    }

    /// The block's uses and defs, in order.
    pub fn accesses(&self, body: &Body, block: Block) -> impl Iterator<Item = Inst> {
        let first = self.follow(body, &self.blocks[block].first, |it| &it.next);
        std::iter::successors(first, |&access| self.next(body, access))
    }

    /// Within the block.
    pub fn next(&self, body: &Body, access: Inst) -> Option<Inst> {
        self.follow(body, &self.accesses[access].next, |it| &it.next)
    }

    pub fn time(&self, access: Inst) -> Time {
        self.accesses[access].time
    }

    pub fn start_time(&self, block: Block) -> Time {
        self.blocks[block].start
    }

    /// Later than all the block's accesses.
    pub fn end_time(&self, block: Block) -> Time {
        self.blocks[block].end + 1
    }

    pub fn time_of(&self, state: State) -> Time {
        match state {
            State::Entry => 0,
            State::Phi(block) => self.start_time(block),
            State::Def(def) => self.time(def),
        }
    }

    /// Whether the edge closes a cycle.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.dominators.rank(from) >= self.dominators.rank(to)
    }

    /// Whether going back to `header` can lead to where a scope is declared anew. The scopes of one iteration then say
    /// nothing about another.
    pub fn may_renew_scopes(&self, header: Block) -> bool {
        self.last_scope >= self.dominators.rank(header)
    }

    fn last_def(&self, body: &Body, block: Block) -> Option<Inst> {
        self.follow(body, &self.blocks[block].last_def, |it| &it.previous_def)
    }

    fn defines(&self, body: &Body, block: Block) -> bool {
        self.blocks[block].has_phi || self.last_def(body, block).is_some()
    }

    #[inline]
    fn follow(&self, body: &Body, link: &Link, onward: fn(&Access) -> &Link) -> Option<Inst> {
        while let Some(erased) = link.get().filter(|&inst| !body.contains(inst)) {
            link.set(onward(&self.accesses[erased]).get());
        }
        link.get()
    }
}

impl State {
    pub fn block(self, body: &Body) -> Block {
        match self {
            Self::Entry => body.entry(),
            Self::Phi(block) => block,
            Self::Def(def) => body.block_of(def),
        }
    }
}
