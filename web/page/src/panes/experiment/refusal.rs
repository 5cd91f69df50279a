//! Why the compiler refuses to run, said in the drawer, which may cover the Input pane and its diagnostics.

use passlens_protocol::{Configuration, Diagnostic, Severity};
use yew::prelude::*;

use crate::store::Store;
use crate::widgets::with_code;

pub struct Refusal {
    error: Diagnostic,
    /// Whose pipeline is at fault, if one is.
    pub pipeline: Option<Configuration>,
}

#[hook]
pub fn use_refusal(store: Store) -> Option<Refusal> {
    let pipelines = [store.settings.passes.clone(), store.rival.as_ref().and_then(|rival| rival.passes.clone())];
    let accepted = use_mut_ref(<[Option<String>; 2]>::default);
    if store.program.contents.is_some() {
        if !store.busy {
            accepted.replace(pipelines);
        }
        return None;
    }
    let error = store.program.diagnostics.iter().find(|each| each.severity == Severity::Error)?.clone();
    // An error does not say whose it is, but one about a pipeline quotes from it or calls it that.
    let quoted = error.message.split('`').nth(1);
    let is_about = |text: &String| {
        let is_named = quoted.map_or(error.message.contains("pipeline"), |words| text.contains(words));
        error.line == 0 && is_named && !accepted.borrow().iter().flatten().any(|good| good == text)
    };
    let mut owners = [Configuration::Own, Configuration::Rival].into_iter().zip(&pipelines);
    let pipeline = owners.find(|(_, text)| text.as_ref().is_some_and(is_about)).map(|(owner, _)| owner);
    Some(Refusal { error, pipeline })
}

impl Refusal {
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
