//! Opening this panel copies a link to what is on show, and puts it in the address bar.

use passlens_protocol::{Link, Question, Recording};
use yew::prelude::*;

use crate::host::{self, to_js};
use crate::store::{Store, reads, use_store, use_task};
use crate::widgets::{CopyButton, checkbox};

/// Discord cuts a message here. Slack and Telegram allow about twice as much.
const CHAT_LIMIT: usize = 2000;

#[component]
pub fn SharePanel() -> Html {
    let store = use_store(reads!(contents, trace.function, is_source(), runs_llvm()));
    let only_function = use_state(|| false);
    let sharing = store.clone();
    let shared = use_task(*only_function, async move |only_function| share(&sharing, only_function).await);
    let save = store.handler(|store, _| {
        store.ask(Question::Recording, |store, recording: Recording| {
            let link = store.attachment.is_none().then(|| store.link().url(&store.page_url()));
            store.report_failure(host::save_recording(to_js(&recording), &link.unwrap_or_default()));
        });
    });
    let is_cut = *only_function;
    let setter = only_function.setter();
    html! {
        <div class="form">
            {match shared.as_deref() {
                None => html! { <p role="status">{"Making the link…"}</p> },
                Some(Err(message)) => html! { <p role="status">{message}</p> },
                Some(Ok((url, copied))) => link_field(url, *copied),
            }}
            if store.contents.functions.len() > 1 && !store.contents.is_log && !store.is_source() && !store.runs_llvm() {
                {checkbox(&format!("Only @{} and what it needs", store.trace.function), is_cut, Callback::from(move |_| setter.set(!is_cut)))}
            }
            <div class="actions">
                <button onclick={save}>{"Save as HTML"}</button>
                <span class="muted">{"One file with every step, to read offline."}</span>
            </div>
        </div>
    }
}

/// The link, and whether the clipboard took it.
async fn share(store: &Store, only_function: bool) -> Result<(String, bool), String> {
    if store.attachment.is_some() {
        return Err("This log is too large for a link.".to_owned());
    }
    let link = match only_function {
        true => Link { text: store.channel().ask(Question::Extract).await?, ..store.pinned_parameters() },
        false => store.link(),
    };
    let fragment = link.encode();
    if let Some(site) = store.shell().site().filter(|_| !only_function) {
        site.shared(&fragment);
    }
    let url = format!("{}#{fragment}", store.page_url());
    let copied = host::copy_text(&url).await;
    Ok((url, copied))
}

fn link_field(url: &str, copied: bool) -> Html {
    let text = url.to_owned();
    html! {
        <>
            <p role="status">
                <b>{if copied { "Link copied." } else { "Here is the link." }}</b>
                {" It holds the input itself, so nothing is stored anywhere."}
            </p>
            <div class="field">
                <input type="text" class="mono" readonly=true aria-label="Link" value={url.to_owned()} />
                <CopyButton label="Copy the link" text={move |()| text.clone()} />
            </div>
            if url.len() > CHAT_LIMIT {
                <p class="caution">{format!("At {} characters, it is too long for some chat programs, which stop at {CHAT_LIMIT}.", url.len())}</p>
            }
        </>
    }
}
