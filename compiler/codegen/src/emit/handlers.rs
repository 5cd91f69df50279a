//! The tables that `__CxxFrameHandler3` and `__C_specific_handler` read. Addresses are distances from the image's base.

use super::Writer;
use crate::funclets::states::{OUTERMOST, States};
use crate::funclets::{Funclet, PROGRESS_NOTE};
use crate::mir::{MachineFunction, Operand};

/// Marks the version of the tables that has flags.
const CXX_MAGIC: i64 = 0x1993_0522;
/// The flag that only `throw` runs handlers, and no fault.
const SYNCHRONOUS: i64 = 1;
/// In place of a filter: every exception is taken.
const EXECUTE_HANDLER: i64 = 1;

/// The label where a state starts. Under `__try` it lasts for one call, which has a label after it too.
pub(super) struct Call {
    pub start: String,
    pub end: String,
    pub state: i64,
}

fn relative(label: &str) -> String {
    format!("{label}@IMGREL")
}

impl Writer<'_> {
    /// A line of 32-bit words.
    fn words(&mut self, words: &[String], meaning: &str) {
        let comment = self.syntax.comment;
        writeln!(self, "\t.long {}  {comment} {meaning}", words.join(", "));
    }

    /// A symbol's address, or a number.
    fn word(&self, operand: &Operand) -> String {
        operand.symbol().map_or(operand.as_imm().unwrap_or(0).to_string(), |it| relative(&self.symbol_name(&it.kind)))
    }

    /// The address of the C++ tables, which the function shares with its handlers. The last of them, which knows all
    /// `calls`, is followed by the tables.
    pub(super) fn function_info(&mut self, func: &MachineFunction, states: &States, calls: Option<&Vec<Call>>) {
        let [info, unwind_map, try_map, call_map] =
            ["cppxdata", "states", "tries", "calls"].map(|kind| self.function_label(kind));
        self.words(&[relative(&info)], "tables");
        let Some(calls) = calls else { return };
        let list =
            |count: usize, label: &str| [count.to_string(), if count == 0 { "0".into() } else { relative(label) }];
        writeln!(self, "{info}:");
        self.words(&[format!("{CXX_MAGIC:#x}")], "version");
        self.words(&list(states.states.len(), &unwind_map), "states");
        self.words(&list(states.tries.len(), &try_map), "try blocks");
        self.words(&list(calls.len(), &call_map), "changes of state");
        let rest = [func.note(PROGRESS_NOTE).unwrap_or(0), 0, SYNCHRONOUS];
        self.words(&rest.map(|word| word.to_string()), "the runtime's slot, no exception specification, flags");

        writeln!(self, "{unwind_map}:");
        for (index, state) in states.states.iter().enumerate() {
            let cleanup = state.cleanup.map_or("0".into(), |pad| relative(&self.scope_name(func, pad)));
            self.words(&[state.outer.to_string(), cleanup], &format!("state {index}: outer state, cleanup"));
        }
        if !states.tries.is_empty() {
            writeln!(self, "{try_map}:");
        }
        for (index, block) in (0..).zip(&states.tries) {
            let range = [block.first, block.catching - 1, block.last].map(|state| state.to_string());
            let handlers = list(block.handlers.len(), &self.local_label("handlers", index));
            self.words(&[&range[..], &handlers].concat(), "first and last state, last of its handlers, handlers");
        }
        for (index, block) in (0..).zip(&states.tries) {
            let label = self.local_label("handlers", index);
            writeln!(self, "{label}:");
            for &handler in &block.handlers {
                let [ty, adjectives, object, parent] =
                    [0, 1, 2, 3].map(|at| self.word(&func[handler].insts[0].operands[at]));
                let words = [adjectives, ty, object, relative(&self.scope_name(func, handler)), parent];
                self.words(&words, "adjectives, type, object, funclet, parent's frame");
            }
        }
        writeln!(self, "{call_map}:");
        calls.iter().for_each(|call| self.words(&[relative(&call.start), call.state.to_string()], "from, state"));
    }

    /// For each call within a `__try`: the filters and `__finally`s around it, from the inside out.
    pub(super) fn scope_table(&mut self, func: &MachineFunction, states: &States, calls: &[Call]) {
        let mut rows = Vec::new();
        for call in calls {
            // The end is past the return address, which is where the runtime finds a caller.
            let range = [relative(&call.start), relative(&call.end) + "+1"];
            let mut state = call.state;
            while state != OUTERMOST {
                let own = &states.states[state as usize];
                let mut row = |action: [String; 2], meaning| rows.push(([range.clone(), action].concat(), meaning));
                if let Some(pad) = own.cleanup {
                    row([relative(&self.scope_name(func, pad)), "0".into()], "from, to, __finally");
                }
                for &handler in states.tries.iter().filter(|it| it.first == state).flat_map(|it| &it.handlers) {
                    let Some((Funclet::ExceptPad, pad)) = Funclet::starting(&func[handler]) else { continue };
                    let filter =
                        pad.operands[0].symbol().map_or(EXECUTE_HANDLER.to_string(), |_| self.word(&pad.operands[0]));
                    row([filter, relative(&self.block_label(handler))], "from, to, filter, __except");
                }
                state = own.outer;
            }
        }
        self.words(&[rows.len().to_string()], "ranges");
        rows.iter().for_each(|(words, meaning)| self.words(words, meaning));
    }
}
