//! The tabs under a step.

mod check;
mod history;
mod run;
mod verdicts;
mod why;

use yew::prelude::*;

use crate::state::{Action, Detail, Finding, Pane};
use crate::store::{Store, reads, use_store};
use crate::widgets::{Icon, Resizes, Splitter, icon_button};

#[component]
pub fn Details() -> Html {
    let store = use_store(reads!(view.panes, detail));
    let is_open = Pane::Details.is_open(&store.view);
    let embedded = store.shell().embedded();
    if embedded && !is_open {
        return Html::default();
    }
    let tab = |(detail, title): (Detail, &'static str)| {
        let onclick = store.handler(move |store, _| {
            if !is_open {
                store.dispatch(Action::Look(Box::new(|view| Pane::Details.toggle(view))));
            }
            store.dispatch(Action::Detail(detail));
        });
        html! { <button class="tab" aria-pressed={(is_open && store.detail == detail).to_string()} {onclick}>{title}</button> }
    };
    let (picture, label) = if is_open { (Icon::Minus, "Fold the details") } else { (Icon::Plus, "Unfold the details") };
    html! {
        <>
            if is_open && !embedded { <Splitter resizes={Resizes::Below} label="Height of the details" /> }
            <div class={classes!("details", is_open.then_some("open"))}>
                <div class="heading">
                    {for Detail::ALL.into_iter().map(tab)}
                    <span class="title" />
                    if !embedded { {icon_button(picture, label, store.look(|view| Pane::Details.toggle(view)))} }
                </div>
                if is_open {
                    <section class="detail" aria-label="Details" tabindex="0">
                        {match store.detail {
                            Detail::Why => html! { <why::Why /> },
                            Detail::History => html! { <history::HistoryView /> },
                            Detail::Check => html! { <check::Check /> },
                            Detail::Run => html! { <run::Run /> },
                        }}
                    </section>
                }
            </div>
        </>
    }
}

fn note(text: &str) -> Html {
    html! { <p class="prose muted">{text}</p> }
}

/// What the checker's worker is doing, and the button that stops it.
fn activity(store: &Store) -> Html {
    let cancel = store.handler(|store, _| {
        store.checker().cancel();
        store.dispatch(Action::Found(Finding::Activity(None)));
    });
    html! {
        if let Some(activity) = &store.findings.activity {
            <span class="muted" role="status">{activity}</span>
            <button onclick={cancel}>{"Cancel"}</button>
        }
    }
}
