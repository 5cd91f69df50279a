//! The reducer, without a browser.

use passlens_protocol::{Chunk, Level, Listing, Moment};

use super::sheet::Row;
use super::*;

fn compiled() -> State {
    let step = |name: &str, changed| Step {
        name: name.to_owned(),
        pass: name.to_owned(),
        level: Level::Ir,
        changed,
        size_before: 2,
        size_after: 2,
        ..Step::default()
    };
    let steps = vec![step("sroa", true), step("dce", false), step("gvn", true)];
    let mut state = State::default();
    let updates = vec![
        Update::Program(Program { contents: Some(Contents::default()), ..Program::default() }),
        Update::Function(FunctionTrace { function: "f".to_owned(), steps, ..FunctionTrace::default() }),
        Update::Step(StepView { step: "sroa".to_owned(), ..StepView::default() }.into()),
    ];
    state.apply(Action::Updates { updates, busy: false });
    state
}

fn listed(state: &State) -> Vec<&str> {
    state.listed_steps().map(|step| step.name.as_str()).collect()
}

#[test]
fn an_unchanged_step_is_listed_only_while_selected() {
    let mut state = compiled();
    assert_eq!(listed(&state), ["sroa", "gvn"]);
    state.apply(Action::Select("dce".to_owned()));
    assert_eq!(listed(&state), ["sroa", "dce", "gvn"]);
    assert!(state.busy);
}

#[test]
fn a_refused_input_keeps_the_last_steps() {
    let mut state = compiled();
    state.apply(Action::Edited);
    state.apply(Action::Updates { updates: vec![Update::Program(Program::default())], busy: false });
    assert!(state.is_stale());
    assert_eq!(state.pinned_parameters().parameters(), "fn=f&step=sroa");
}

#[test]
fn a_revision_keeps_the_contents() {
    let mut state = compiled();
    let contents = state.contents.clone();
    for update in [Update::Program(Program::default()), Update::Revision(Program::default())] {
        state.apply(Action::Updates { updates: vec![update], busy: false });
    }
    assert!(!state.is_stale());
    assert_eq!(state.contents, contents);
}

#[test]
fn sides_line_up_and_fold() {
    let listing = |lines: usize| Listing::new(Level::Ir, "x\n".repeat(lines), &[], Moment::default());
    let [before, after] = Sheet::aligned([listing(12), listing(10)], vec![Chunk::Removed(2), Chunk::Same(10)], true);
    assert_eq!(after.rows[..3], [Row::Gap, Row::Gap, Row::Same(0)]);
    assert_eq!(before.rows[4..7], [Row::Same(4), Row::Fold(4), Row::Same(9)]);
    assert_eq!(before.rows.len(), after.rows.len());
}
