//! Every step that touched the followed line.

use passlens_protocol::{Event, History, Question};
use yew::prelude::*;

use super::note;
use crate::state::Action;
use crate::store::{Store, reads, use_store, use_task};

#[component]
pub fn HistoryView() -> Html {
    let store = use_store(reads!(followed, trace, step.step, contents.is_given_log()));
    let asker = store.clone();
    let history = use_task((store.followed.clone(), store.trace.clone()), async move |(lines, _): (Vec<u32>, _)| {
        if lines.is_empty() { Ok(History::default()) } else { asker.channel().ask(Question::History(lines)).await }
    });
    match history.as_deref() {
        _ if store.contents.is_given_log() => note("LLVM's logs do not say where an instruction came from."),
        _ if store.followed.is_empty() => note("Click a line in any pane to follow it from the input to the assembly."),
        None => note("Following it through the steps…"),
        Some(Err(message)) => note(message),
        Some(Ok(history)) => html! {
            <>
                for (number, text, position) in &history.sources {
                    <p class="source">
                        <b>{format!("Line {number}")}</b>{" "}<code>{text}</code>
                        if let Some(position) = position { {" "}<span class="badge info">{position}</span> }
                    </p>
                }
                {verdict_link(&store)}
                if history.events.is_empty() { {note("No step of this function touched it.")} }
                <ol class="entries">for event in &history.events { {entry(&store, event)} }</ol>
            </>
        },
    }
}

/// From a loop's line, for those who cannot point at its mark in the editor.
fn verdict_link(store: &Store) -> Html {
    let Some((step, judged)) = store.judged_loops().find(|(_, judged)| store.followed.contains(&judged.line)) else {
        return Html::default();
    };
    let step = step.name.clone();
    let question = if judged.vectorized { "How was it vectorised?" } else { "Why was it not vectorised?" };
    html! { <p><button class="link" onclick={store.on(move |_| Action::Explain(step.clone(), judged.line))}>{question}</button></p> }
}

fn entry(store: &Store, event: &Event) -> Html {
    html! {
        <li>
            <button class="entry event" aria-pressed={(store.step.step == event.step).to_string()} onclick={store.select_step(&event.step)}>
                <b>{&event.step}</b>{" "}<span class="muted">{&event.what}</span>{" "}
                <code>
                    {event.lines.join("\n")}
                    if event.omitted > 0 { <small>{format!("\nand {} more, marked in the step", event.omitted)}</small> }
                </code>
            </button>
        </li>
    }
}
