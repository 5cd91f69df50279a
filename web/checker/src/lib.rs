//! The refinement checker and the interpreter, as the page sees them. Only this file knows about JavaScript.

mod program;
mod run;
mod verdict;

use std::cell::RefCell;

use passlens_protocol::{Call, Difference, Task, wire};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use program::Program;
use run::Run;

thread_local! {
    /// It stays here, since the memory that it left is too large to send to the page and back.
    static LATEST_RUN: RefCell<Option<(Call, Run)>> = const { RefCell::new(None) };
}

/// Throws a string when the task cannot be done. The solver gives up once `keep_going` returns false.
#[wasm_bindgen]
pub fn perform(task: JsValue, keep_going: &js_sys::Function) -> Result<Vec<u8>, JsValue> {
    console_error_panic_hook::set_once();
    let keep_going = || keep_going.call0(&JsValue::NULL).is_ok_and(|answer| answer.is_truthy());
    Ok(match from_value(task)? {
        Task::Compare { before, after, function } => {
            let before = Program::read(&before)?;
            let after = Program::read(&after)?;
            wire::encode(&verdict::of_step(&before, &after, &function, &keep_going)?)
        }
        Task::Pair { module, source, target } => {
            let program = Program::read(&module)?;
            wire::encode(&verdict::of((&program, &source), (&program, &target), &keep_going)?)
        }
        Task::Run { module, call } => {
            LATEST_RUN.set(None);
            let run = Run::of(&module, &call)?;
            let answer = wire::encode(&run.behaviour);
            LATEST_RUN.set(Some((call, run)));
            answer
        }
        Task::Rerun { module } => wire::encode(&LATEST_RUN.with_borrow_mut(|latest| rerun(latest, &module))?),
    })
}

fn rerun(latest: &mut Option<(Call, Run)>, module: &str) -> Result<Option<Difference>, String> {
    let (call, earlier) = latest.as_mut().ok_or("The first run was lost.")?;
    let run = Run::of(module, call)?;
    let difference = run.difference_from(earlier)?;
    // The memory of later steps can be compared only under their own layout.
    if difference.is_none() && !run.has_layout_of(earlier) {
        *earlier = run;
    }
    Ok(difference)
}
