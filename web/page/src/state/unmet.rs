//! What a link asked for that does not exist, such as a step of an older pipeline.

use super::{Pane, State};

impl State {
    /// Says what is shown in its place.
    pub(super) fn unmet_wishes(&self) -> Option<String> {
        let view = &self.view;
        let function = &self.trace.function;
        let shown = &self.step.step;
        let is_function = |name: &&String| {
            self.contents.functions.iter().any(|it| it.name == **name || it.demangled.as_ref() == Some(name))
        };
        let is_step = |name: &&String| {
            let name = name.strip_suffix(".1").unwrap_or(name);
            self.trace.steps.iter().any(|step| step.name == name || step.alias.as_deref() == Some(name))
        };
        let mut unmet = Vec::new();
        if let Some(name) = view.function.as_ref().filter(|name| !is_function(name)) {
            unmet.push(format!("There is no function @{name}, so this is @{function}."));
        }
        if let Some(name) = view.step.as_ref().filter(|name| !is_step(name)) {
            unmet.push(format!("@{function} has no step {name}, so this is {shown}."));
        }
        if let Some(name) = view.from.as_ref().filter(|name| !is_step(name)) {
            unmet.push(format!("@{function} has no step {name} to compare with."));
        }
        if let Some(rewrite) = view.rewrite.filter(|&rewrite| rewrite as usize > self.step.reasons.fired.len()) {
            unmet.push(format!("{shown} has no rewrite {rewrite}, so this is the whole pass."));
        }
        for key in view.panes.iter().filter(|key| !Pane::is_key(key)) {
            unmet.push(format!("There is no pane {key}; the panes are {}.", Pane::ALL.map(Pane::key).join(", ")));
        }
        (!unmet.is_empty() && !function.is_empty()).then(|| unmet.join(" "))
    }
}
