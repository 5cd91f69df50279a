//! Keeps the chains right when a pass adds or moves an access.

use passlens_ir::{Block, Body, Inst, Position};

use super::{Access, Link, MemorySsa, Role, State, role_of};

impl MemorySsa<'_> {
    /// Enters an instruction that was made after the chains were.
    pub(super) fn insert(&mut self, body: &Body, inst: Inst) {
        let Some(role) = role_of(self.module, &body[inst]) else { return };
        let block = body.block_of(inst);
        let was_defining = self.defines(body, block);
        let next = std::iter::successors(body.next(inst), |&at| body.next(at)).find(|&at| self.role(at).is_some());
        let previous = self.follow(body, self.link_back(block, next), |it| &it.previous);
        let previous_def = previous.and_then(|previous| match self.role(previous) {
            Some(Role::Def) => Some(previous),
            _ => self.accesses[previous].previous_def.get(),
        });
        let access = Access {
            role: Some(role),
            time: next.map_or(self.blocks[block].end, |next| self.time(next)),
            previous: Link::new(previous),
            next: Link::new(next),
            previous_def: Link::new(previous_def),
        };
        self.accesses.set(inst, access);
        self.link_forward(block, previous).set(Some(inst));
        self.link_back(block, next).set(Some(inst));
        if role == Role::Def {
            self.hand_on(body, inst);
            if !was_defining {
                self.spread(body, vec![block]);
            }
        }
    }

    /// Moves an instruction that writes no memory.
    pub fn move_inst(&mut self, body: &mut Body, inst: Inst, position: Position) {
        let role = self.role(inst);
        debug_assert_ne!(role, Some(Role::Def));
        if role.is_none() {
            return body.move_inst(inst, position);
        }
        let block = body.block_of(inst);
        let previous = self.follow(body, &self.accesses[inst].previous, |it| &it.previous);
        let next = self.next(body, inst);
        self.link_forward(block, previous).set(next);
        self.link_back(block, next).set(previous);
        body.move_inst(inst, position);
        self.insert(body, inst);
    }

    fn link_forward(&self, block: Block, from: Option<Inst>) -> &Link {
        from.map_or(&self.blocks[block].first, |access| &self.accesses[access].next)
    }

    fn link_back(&self, block: Block, from: Option<Inst>) -> &Link {
        from.map_or(&self.blocks[block].last, |access| &self.accesses[access].previous)
    }

    /// Lets the rest of its block see a new def.
    fn hand_on(&self, body: &Body, def: Inst) {
        for later in std::iter::successors(self.next(body, def), |&access| self.next(body, access)) {
            self.accesses[later].previous_def.set(Some(def));
            if self.role(later) == Some(Role::Def) {
                return;
            }
        }
        self.blocks[body.block_of(def)].last_def.set(Some(def));
    }

    /// In builds with assertions, panics unless the chains agree with the body. They may have phis to spare, and
    /// think worse of a call whose callee has become known.
    pub fn verify(&self, body: &Body) {
        if !cfg!(debug_assertions) {
            return;
        }
        for &block in self.dominators.preorder() {
            let mut state = self.state_at_start(body, block);
            let mut sources = body.predecessors(block).iter().filter(|&&from| self.dominators.is_reachable(from));
            assert!(state == State::Phi(block) || sources.all(|&from| self.state_at_end(body, from) == state));
            let mut listed = self.accesses(body, block);
            for inst in body.insts(block) {
                assert!(self.role(inst) >= role_of(self.module, &body[inst]), "an access is missing from memory SSA");
                if self.role(inst).is_some() {
                    assert_eq!(listed.next(), Some(inst));
                    assert_eq!(self.state_before(body, inst), state);
                    assert!((self.time_of(state)..self.end_time(block)).contains(&self.time(inst)));
                    state = self.state_after(body, inst);
                }
            }
            assert_eq!(listed.next(), None);
            assert_eq!(self.state_at_end(body, block), state);
        }
    }
}
