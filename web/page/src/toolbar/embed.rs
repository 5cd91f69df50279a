//! Writes and previews the HTML that puts what is on show in another page.

use std::rc::Rc;

use js_sys::Function;
use passlens_protocol::{Link, Question};
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use crate::host;
use crate::state::Pane;
use crate::store::{reads, use_store, use_task};
use crate::widgets::{CopyButton, checkbox, toggle};

/// An iframe's height in pixels until its preview has loaded.
const UNMEASURED_HEIGHT: u32 = 360;

#[wasm_bindgen(raw_module = "#embed-preview")]
extern "C" {
    #[wasm_bindgen(js_name = watchPreview)]
    fn watch_preview(parent: &Element, on_link: &Function, on_height: &Function) -> Function;
}

#[derive(Clone, PartialEq)]
struct Choices {
    panes: Vec<Pane>,
    iframe: bool,
    readonly: bool,
}

impl Choices {
    fn markup(&self, mut link: Link, site: &str, height: u32) -> String {
        link.view.panes = self.panes.iter().map(|pane| pane.key().to_owned()).collect();
        if self.iframe { iframe(&link, site, self.readonly, height) } else { element(&link, site, self.readonly) }
    }
}

/// Source goes with the IR that clang made of it.
#[component]
pub fn EmbedPanel() -> Html {
    let store = use_store(reads!());
    let asker = store.clone();
    let carried = use_task((), async move |()| asker.channel().ask::<String>(Question::CarriedIr).await.ok());
    let carried_ir = carried.as_deref().cloned().flatten().filter(|ir| !ir.is_empty());
    html! { if carried.is_some() || !store.is_source() { <EmbedForm {carried_ir} /> } }
}

#[derive(PartialEq, Properties)]
struct EmbedFormProps {
    carried_ir: Option<String>,
}

#[component]
fn EmbedForm(props: &EmbedFormProps) -> Html {
    let store = use_store(reads!());
    let choices = use_state(|| {
        let panes = store.is_source().then_some(Pane::Input).into_iter().chain([Pane::Before, Pane::After]).collect();
        Choices { panes, iframe: false, readonly: false }
    });
    // What the preview shows, which starts as what the page shows.
    let link = use_state_eq(|| store.link());
    let height = use_state_eq(|| UNMEASURED_HEIGHT);
    // After an edit in the preview, it is the IR of another text.
    let carried_ir = props.carried_ir.clone().filter(|_| link.text.trim_end() == store.editor().text().trim_end());
    let markup = Rc::new(choices.markup(Link { carried_ir, ..Link::clone(&link) }, &store.shell().site_url(), *height));
    let preview = use_node_ref();
    // Only a choice starts the preview anew, so that it is not rebuilt under the user's hands.
    use_effect_with(Choices::clone(&choices), {
        let preview = preview.clone();
        let markup = markup.clone();
        let link = link.setter();
        let height = height.setter();
        move |_| {
            let stop = preview.cast::<Element>().map(|parent| show_preview(&parent, &markup, link, height));
            move || stop.into_iter().for_each(|stop| stop())
        }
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
        checkbox(store.title_of(pane), choices.panes.contains(&pane), change(Box::new(flip)).reform(|_| ()))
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
            if choices.panes.is_empty() {
                <p class="empty" role="status">{"Tick at least one pane for the embed to show."}</p>
            } else {
                <div ref={preview} class="preview" />
                <div class="snippet">
                    <pre tabindex="0" role="group" aria-label="Snippet">{String::clone(&markup)}</pre>
                    <CopyButton label="Copy the snippet" text={move |()| String::clone(&copied)} />
                </div>
            }
        </div>
    }
}

/// Gives the function that stops following it.
fn show_preview(
    parent: &Element,
    markup: &str,
    link: UseStateSetter<Link>,
    height: UseStateSetter<u32>,
) -> impl FnOnce() + use<> {
    host::show_snippet(parent, markup);
    let on_link = Closure::<dyn Fn(String)>::new(move |fragment: String| {
        if let Ok(shown) = Link::decode(&fragment) {
            link.set(shown);
        }
    });
    let on_height = Closure::<dyn Fn(u32)>::new(move |pixels| height.set(pixels));
    let stop = watch_preview(parent, on_link.as_ref().unchecked_ref(), on_height.as_ref().unchecked_ref());
    move || {
        _ = stop.call0(&JsValue::NULL);
        drop((on_link, on_height));
    }
}

fn element(link: &Link, site: &str, readonly: bool) -> String {
    let mut attributes: Vec<_> =
        link.pairs().iter().map(|(key, value)| format!("{key}=\"{}\"", escape(value, true))).collect();
    // An element's text loses the blank lines that it starts with, and the lines of source must keep their numbers.
    let starts_blank = link.text.lines().next().is_some_and(|line| line.trim().is_empty());
    let source =
        (link.carried_ir.is_some() && starts_blank).then(|| format!("source=\"{}\"", escape(&link.text, true)));
    attributes.extend(source);
    attributes.extend(readonly.then(|| "readonly".to_owned()));
    format!(
        "<script type=\"module\" src=\"{}passlens.js\"></script>\n<pass-lens {}>\n<pre>\n{}</pre>\n</pass-lens>",
        escape(site, true),
        attributes.join(" "),
        escape(link.text.trim_end(), false),
    )
}

fn iframe(link: &Link, site: &str, readonly: bool, height: u32) -> String {
    let url = link.url(&format!("{site}embed.html{}", if readonly { "?readonly" } else { "" }));
    format!(
        "<iframe src=\"{}\" title=\"passlens\" width=\"100%\" height=\"{height}\" loading=\"lazy\" frameborder=\"0\"></iframe>",
        escape(&url, true)
    )
}

fn escape(text: &str, in_attribute: bool) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    if in_attribute { text.replace('"', "&quot;").replace('\n', "&#10;") } else { text }
}
