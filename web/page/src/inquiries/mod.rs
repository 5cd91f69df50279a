//! Checks and runs: each takes IR from the compiler's worker to the checker's, as often as it needs to.

mod checks;
mod runs;
mod search;

pub use checks::{check_all, check_pairs, check_shown};
use passlens_protocol::{Task, View};
pub use runs::{find_turn, run};
use serde::de::DeserializeOwned;
use yew::prelude::*;

use crate::host::{self, to_js};
use crate::state::{Action, Detail, Finding};
use crate::store::{Store, reads, use_watch};

struct Inquiry {
    /// As it was when the inquiry began.
    store: Store,
    number: u32,
}

/// Starts an inquiry, in place of any that is under way.
fn start(store: &Store, inquire: impl AsyncFnOnce(&Inquiry) + 'static) {
    let inquiry = Inquiry { store: store.clone(), number: store.checker().cancel() };
    wasm_bindgen_futures::spawn_local(async move {
        inquire(&inquiry).await;
        inquiry.report(Finding::Activity(None));
    });
}

/// A new input ends any inquiry into the old one, and one with `@src` and `@tgt` is checked unasked.
#[hook]
pub fn use_checker() {
    use_watch(reads!(edition, settings), Callback::from(|store: Store| _ = store.checker().cancel()));
    // The Check tab opens when pairs appear, and not again while they are edited.
    let text_with_pairs = use_mut_ref(|| None);
    let on_accepted = move |store: Store| {
        let text = (!store.pairs().is_empty()).then_some(store.replacements);
        if text_with_pairs.replace(text) != text && text.is_some() && store.detail != Detail::Run {
            store.dispatch(Action::Detail(Detail::Check));
        }
        if !store.unchecked_pairs().is_empty() {
            check_pairs(&store);
        }
    };
    use_watch(reads!(acceptances), Callback::from(on_accepted));
}

/// Shows one whole step.
pub fn go_to(view: &mut View, function: String, step: String) {
    view.function = Some(function);
    view.step = Some(step);
    view.from = None;
    view.rewrite = None;
}

impl Inquiry {
    fn is_current(&self) -> bool {
        self.store.checker().is_current(self.number)
    }

    fn dispatch(&self, action: Action) {
        if self.is_current() {
            self.store.dispatch(action);
        }
    }

    fn report(&self, finding: Finding) {
        self.dispatch(Action::Found(finding));
    }

    fn announce(&self, activity: String) {
        self.report(Finding::Activity(Some(activity)));
    }

    /// Shows a step, unless the user has turned to another function meanwhile.
    fn point_out(&self, function: String, step: String) {
        let at_start = self.store.view.function.clone();
        self.dispatch(Action::Look(Box::new(move |view| {
            if view.function == at_start {
                go_to(view, function, step);
            }
        })));
    }

    async fn perform<T: DeserializeOwned>(&self, task: Task) -> Result<T, String> {
        if !self.is_current() {
            return Err("Cancelled.".to_owned());
        }
        host::answer_to(self.store.checker().perform(to_js(&task))).await
    }
}
