//! The passes of the pipeline, to move, remove, add and switch off.

use std::cell::RefCell;
use std::rc::Rc;

use passlens_protocol::Settings;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::state::Action;
use crate::store::{Store, reads, use_store};
use crate::widgets::{Icon, Select, checkbox, icon_button};

/// The list runs ahead of the worker, so that each of several quick edits builds on the one before.
#[derive(Default)]
struct Draft {
    passes: Vec<String>,
    /// What the latest edit wrote into the settings.
    text: Option<String>,
}

#[derive(Clone)]
struct Editor {
    store: Store,
    draft: Rc<RefCell<Draft>>,
    list: NodeRef,
}

/// A row's buttons, in their order.
#[derive(Clone, Copy)]
enum Button {
    Earlier = 1,
    Later,
    Remove,
}

#[component]
pub fn PipelineList() -> Html {
    let store = use_store(reads!(settings, contents, catalogue));
    let draft = use_mut_ref(Draft::default);
    let list = use_node_ref();
    if draft.borrow().text.is_none() || draft.borrow().text != store.settings.passes {
        draft.replace(Draft { passes: store.contents.pipeline.clone(), text: None });
    }
    let editor = Editor { store, draft, list };
    let passes = editor.draft.borrow().passes.clone();
    html! {
        <>
            <ol ref={&editor.list} class="pipeline">
                for (index, spelt) in passes.iter().enumerate() { {editor.row(index, spelt)} }
            </ol>
            {editor.adder()}
        </>
    }
}

impl Editor {
    fn adder(&self) -> Html {
        let optional = self.store.catalogue.passes.iter().filter(|pass| pass.optional);
        let mut options = vec![(String::new(), "Add a pass at the end…".to_owned())];
        options.extend(optional.map(|pass| (pass.name.clone(), pass.name.clone())));
        let editor = self.clone();
        let onchange = Callback::from(move |pass| editor.edit(|passes| passes.push(pass)));
        html! { <Select label="Add a pass" {options} value="" {onchange} /> }
    }

    fn row(&self, index: usize, spelt: &str) -> Html {
        let nested = spelt.strip_prefix("cgscc(");
        let name = nested.unwrap_or(spelt).split(['<', ')']).next().unwrap_or_default().to_owned();
        let is_on = !self.store.settings.disabled_passes.contains(&name);
        let flipped = name.clone();
        let flip = self.store.configure(move |settings: &mut Settings| {
            settings.disabled_passes.retain(|other| *other != flipped);
            settings.disabled_passes.extend(is_on.then(|| flipped.clone()));
        });
        let onclick = |button| {
            let editor = self.clone();
            Callback::from(move |_| editor.press(index, button))
        };
        html! {
            <li key={index} class={classes!(nested.map(|_| "nested"))} title={spelt.to_owned()}>
                {checkbox(&name, is_on, flip)}
                {icon_button(Icon::Up, format!("Run {name} earlier"), onclick(Button::Earlier))}
                {icon_button(Icon::Down, format!("Run {name} later"), onclick(Button::Later))}
                {icon_button(Icon::Close, format!("Remove this {name}"), onclick(Button::Remove))}
            </li>
        }
    }

    /// The focus goes with the pass, so that another Enter moves it on.
    fn press(&self, index: usize, button: Button) {
        let count = self.draft.borrow().passes.len();
        let next = match button {
            _ if index >= count => return,
            Button::Earlier if index > 0 => index - 1,
            Button::Later if index + 1 < count => index + 1,
            Button::Earlier | Button::Later => return,
            Button::Remove => index.min(count.saturating_sub(2)),
        };
        self.edit(|passes| match button {
            Button::Remove => _ = passes.remove(index),
            _ => passes.swap(index, next),
        });
        let selector = format!("li:nth-child({}) > button:nth-of-type({})", next + 1, button as u8);
        let button = self.list.cast::<Element>().and_then(|list| list.query_selector(&selector).ok()?);
        _ = button.map(|button| button.unchecked_into::<HtmlElement>().focus());
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut passes = self.draft.take().passes;
        change(&mut passes);
        let text = Some(if passes.is_empty() { "none".to_owned() } else { passes.join(",") });
        self.draft.replace(Draft { passes, text: text.clone() });
        self.store.dispatch(Action::Configure(Box::new(|settings| settings.passes = text)));
    }
}
