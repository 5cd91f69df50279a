//! Why the compiler refuses to run, said in the drawer, which may cover the Input pane and its diagnostics.

use passlens_protocol::{Configuration, Diagnostic, Severity};
use yew::prelude::*;

use crate::store::Store;
use crate::widgets::with_code;

pub struct Refusal {
    error: Diagnostic,
    pub by: Configuration,
}

impl Refusal {
    pub fn of(store: &Store) -> Option<Refusal> {
        if store.is_accepted {
            return None;
        }
        let program = &store.program;
        let error = program.diagnostics.iter().find(|each| each.severity == Severity::Error)?.clone();
        Some(Refusal { error, by: program.refused_by })
    }

    pub fn is_about_pipeline(&self) -> bool {
        self.error.code.as_deref() == Some("pipeline")
    }

    pub fn view(&self) -> Html {
        let Diagnostic { line, message, help, .. } = &self.error;
        html! {
            <div class="diagnostic error" role="status">
                <p><b>{"error"}</b>{" "}if *line > 0 { {format!("in line {line} of the input: ")} }{with_code(message)}</p>
                if let Some(help) = help { <p class="help">{with_code(help)}</p> }
            </div>
        }
    }
}
