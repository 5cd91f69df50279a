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
    let is_about =
        |text: &String| error.message.contains("pipeline") || quoted.is_some_and(|words| text.contains(words));
    let suspects = pipelines.each_ref().map(|text| error.line == 0 && text.as_ref().is_some_and(is_about));
    let is_new = pipelines.each_ref().map(|text| !accepted.borrow().contains(text));
    let pipeline = match if suspects == [true; 2] { is_new } else { suspects } {
        [true, false] => Some(Configuration::Own),
        [false, true] => Some(Configuration::Rival),
        _ => None,
    };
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
