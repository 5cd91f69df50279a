//! The numbers by which the runtime knows where a function is. Each `try` and each cleanup is a state, and each state
//! names the one around it. The states within a `try`, and then those within its handlers, are consecutive.

use passlens_ir::IdMap;

use super::{Funclet, named_pad};
use crate::mir::{BlockId, MachineFunction};

/// Outside every `try` and cleanup.
pub const OUTERMOST: i64 = -1;

pub struct State {
    pub outer: i64,
    /// What runs when an exception leaves it.
    pub cleanup: Option<BlockId>,
}

pub struct Try {
    pub first: i64,
    /// The state of its handlers, which follows the last of its own.
    pub catching: i64,
    /// The last state within its handlers.
    pub last: i64,
    pub handlers: Vec<BlockId>,
}

#[derive(Default)]
pub struct States {
    pub states: Vec<State>,
    /// One within a handler follows the one that the handler belongs to, and one within a `try` precedes that.
    pub tries: Vec<Try>,
    /// For a catch funclet, the state that it runs in. For another pad, that of a call which unwinds there.
    of_pad: IdMap<BlockId, Option<i64>>,
}

enum Step {
    Pad(BlockId, i64),
    /// The `try` has been numbered, and its handlers are next.
    Handlers(BlockId, i64),
    Close(usize),
}

pub fn handlers(func: &MachineFunction, dispatch: BlockId) -> Vec<BlockId> {
    let is_handler =
        |&to: &BlockId| matches!(Funclet::starting(&func[to]), Some((Funclet::CatchPad | Funclet::ExceptPad, _)));
    func[dispatch].terminators().iter().flat_map(|switch| switch.blocks()).filter(is_handler).collect()
}

/// For a `try` or a cleanup: the funclet that it lies within, and the pad where an exception goes next.
pub fn links(func: &MachineFunction, pad: BlockId) -> Option<[Option<BlockId>; 2]> {
    let (Funclet::DispatchPad | Funclet::CleanupPad, inst) = Funclet::starting(func.blocks.get(pad)?)? else {
        return None;
    };
    Some([0, 1].map(|position| named_pad(&inst.operands[position])))
}

impl States {
    pub fn new(func: &MachineFunction) -> Self {
        let mut inner: IdMap<BlockId, Vec<BlockId>> = IdMap::default();
        let mut work = Vec::new();
        for &pad in func.layout.iter().rev() {
            let Some([within, next]) = links(func, pad) else { continue };
            let sibling = next.filter(|&next| links(func, next).is_some_and(|[other, _]| other == within));
            match sibling.or(within) {
                Some(outer) => inner[outer].push(pad),
                None => work.push(Step::Pad(pad, OUTERMOST)),
            }
        }
        let mut this = Self::default();
        while let Some(step) = work.pop() {
            match step {
                Step::Pad(pad, outer) => {
                    let is_cleanup = func[pad].insts[0].is(Funclet::CleanupPad);
                    let state = this.add(outer, is_cleanup.then_some(pad));
                    this.of_pad[pad] = Some(state);
                    work.extend((!is_cleanup).then_some(Step::Handlers(pad, state)));
                    work.extend(inner[pad].iter().map(|&pad| Step::Pad(pad, state)));
                }
                Step::Handlers(pad, first) => {
                    let catching = this.add(this.states[first as usize].outer, None);
                    let handlers = handlers(func, pad);
                    work.push(Step::Close(this.tries.len()));
                    for &handler in handlers.iter().rev() {
                        this.of_pad[handler] = Some(catching);
                        work.extend(inner[handler].iter().map(|&pad| Step::Pad(pad, catching)));
                    }
                    this.tries.push(Try { first, catching, last: catching, handlers });
                }
                Step::Close(index) => this.tries[index].last = this.states.len() as i64 - 1,
            }
        }
        this
    }

    fn add(&mut self, outer: i64, cleanup: Option<BlockId>) -> i64 {
        self.states.push(State { outer, cleanup });
        self.states.len() as i64 - 1
    }

    /// The state of a call in `scope` that unwinds to `pad`. One that leaves its funclet has the funclet's own.
    pub fn of_call(&self, func: &MachineFunction, scope: BlockId, pad: Option<BlockId>) -> i64 {
        let is_inside =
            |&pad: &BlockId| links(func, pad).is_some_and(|[within, _]| within.unwrap_or(func.entry()) == scope);
        self.of_pad[pad.filter(is_inside).unwrap_or(scope)].unwrap_or(OUTERMOST)
    }
}
