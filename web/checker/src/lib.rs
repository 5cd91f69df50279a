//! The refinement checker and the interpreter, as the page sees them. Only this file knows about JavaScript.

mod program;
mod run;
mod verdict;

use passlens_protocol::Task;
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;

use program::Program;

/// Throws a string when the task cannot be done. The solver gives up once `keep_going` returns false.
#[wasm_bindgen]
pub fn perform(task: JsValue, keep_going: &js_sys::Function) -> Result<JsValue, JsValue> {
    console_error_panic_hook::set_once();
    let keep_going = || keep_going.call0(&JsValue::NULL).is_ok_and(|answer| answer.is_truthy());
    let serializer = Serializer::json_compatible();
    Ok(match from_value(task)? {
        Task::Compare { before, after, function } => {
            let (before, after) = (Program::read(&before)?, Program::read(&after)?);
            verdict::of_step(&before, &after, &function, &keep_going)?.serialize(&serializer)
        }
        Task::Pair { module, source, target } => {
            let program = Program::read(&module)?;
            verdict::of((&program, &source), (&program, &target), &keep_going)?.serialize(&serializer)
        }
        Task::Run { module, function, arguments } => {
            run::call(&Program::read(&module)?, &function, &arguments)?.serialize(&serializer)
        }
    }?)
}
