//! Writes and previews the HTML that puts what is on show in another page.

use passlens_protocol::Link;
use web_sys::Element;
use yew::prelude::*;

use crate::host;
use crate::state::Pane;
use crate::store::use_store;
use crate::widgets::{CopyButton, checkbox, toggle};

#[derive(Clone, PartialEq)]
struct Choices {
    panes: Vec<Pane>,
    iframe: bool,
    readonly: bool,
}

#[component]
pub fn EmbedPanel() -> Html {
    let store = use_store();
    let choices = use_state(|| Choices { panes: vec![Pane::Before, Pane::After], iframe: false, readonly: false });
    let preview = use_node_ref();
    let markup = use_memo(Choices::clone(&choices), |choices| {
        let mut link = store.link();
        link.view.panes = choices.panes.iter().map(|pane| pane.key().to_owned()).collect();
        let site = store.shell.site_url();
        if choices.iframe { iframe(&link, &site, choices.readonly) } else { element(&link, &site, choices.readonly) }
    });
    use_effect_with((markup.clone(), preview.clone()), |(markup, preview)| {
        preview.cast::<Element>().inspect(|parent| host::show_snippet(parent, markup));
    });
    let change = |apply: Box<dyn Fn(&mut Choices)>| {
        let choices = choices.clone();
        Callback::from(move |()| {
            let mut changed = Choices::clone(&choices);
            apply(&mut changed);
            choices.set(changed);
        })
    };
    let pane_box = |pane: Pane| {
        let flip = move |it: &mut Choices| {
            it.panes = Pane::ALL.into_iter().filter(|other| it.panes.contains(other) != (*other == pane)).collect()
        };
        checkbox(pane.title(), choices.panes.contains(&pane), change(Box::new(flip)).reform(|_| ()))
    };
    let form = |iframe: bool| change(Box::new(move |it| it.iframe = iframe)).reform(|_| ());
    let copied = markup.clone();
    html! {
        <div class="form">
            <div class="chips">
                {toggle("Element", "Sizes itself and follows the page's theme", !choices.iframe, form(false))}
                {toggle("iframe", "For sites that forbid scripts", choices.iframe, form(true))}
                {for Pane::ALL.into_iter().map(pane_box)}
                {checkbox("Read-only", choices.readonly, change(Box::new(|it| it.readonly ^= true)).reform(|_| ()))}
            </div>
            <div ref={preview} class="preview" />
            <div class="snippet">
                <pre tabindex="0" role="group" aria-label="Snippet">{String::clone(&markup)}</pre>
                <CopyButton label="Copy the snippet" text={move |()| String::clone(&copied)} />
            </div>
        </div>
    }
}

fn element(link: &Link, site: &str, readonly: bool) -> String {
    let mut attributes: Vec<_> =
        link.pairs().iter().map(|(key, value)| format!("{key}=\"{}\"", escape(value, true))).collect();
    attributes.extend(readonly.then(|| "readonly".to_owned()));
    format!(
        "<script type=\"module\" src=\"{}passlens.js\"></script>\n<pass-lens {}>\n<pre>\n{}</pre>\n</pass-lens>",
        escape(site, true),
        attributes.join(" "),
        escape(link.ir.trim_end(), false),
    )
}

fn iframe(link: &Link, site: &str, readonly: bool) -> String {
    let url = link.url(&format!("{site}embed.html{}", if readonly { "?readonly" } else { "" }));
    format!(
        "<iframe src=\"{}\" title=\"passlens\" width=\"100%\" height=\"360\" loading=\"lazy\" frameborder=\"0\"></iframe>",
        escape(&url, true)
    )
}

fn escape(text: &str, in_attribute: bool) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    if in_attribute { text.replace('"', "&quot;") } else { text }
}
