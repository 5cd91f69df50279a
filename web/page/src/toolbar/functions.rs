//! The searchable list of functions.

use std::rc::Rc;

use passlens_protocol::{Contents, FunctionInfo};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::state::{Action, Shared};
use crate::store::{Store, reads, use_store};
use crate::widgets::{moved_by_key, use_visible_rows, value_of};

const ROW_HEIGHT: usize = 24;

#[derive(Default, PartialEq)]
struct List {
    /// `None` while the list is closed.
    search: Option<String>,
    moved_to: Option<usize>,
}

enum Change {
    Open,
    Close,
    Search(String),
    /// With the list as it was last drawn, which a held key outruns.
    Move {
        key: String,
        active: usize,
        count: usize,
    },
}

impl Reducible for List {
    type Action = Change;

    fn reduce(self: Rc<Self>, change: Change) -> Rc<Self> {
        let (search, moved_to) = match change {
            Change::Close => (None, None),
            Change::Search(words) => (Some(words), None),
            Change::Open | Change::Move { .. } if self.search.is_none() => (Some(String::new()), None),
            Change::Open => return self,
            Change::Move { key, active, count } => {
                (self.search.clone(), moved_by_key(&key, self.moved_to.or(Some(active)), count))
            }
        };
        Rc::new(List { search, moved_to })
    }
}

#[component]
pub fn FunctionPicker() -> Html {
    let store = use_store(reads!(contents, trace.function));
    let list = use_reducer_eq(List::default);
    let functions = &store.contents.functions;
    let search = list.search.as_deref();
    let matches = use_memo((store.contents.clone(), list.search.clone()), |(contents, search)| {
        search.as_ref().map(|words| find(&contents.functions, words)).unwrap_or_default()
    });
    let shown = matches.iter().position(|&index| search == Some("") && functions[index].name == store.trace.function);
    let active = list.moved_to.or(shown).unwrap_or(0);
    let current =
        functions.iter().find(|function| function.name == store.trace.function).map_or("", caption).to_owned();

    // Once the list has closed, typing starts a new search and does not add to the name.
    let field = use_node_ref();
    use_effect_with((field.clone(), search.is_none(), current.clone()), |(field, is_closed, _)| {
        let focused = field.cast::<HtmlInputElement>().filter(|field| field.matches(":focus") == Ok(true));
        focused.filter(|_| *is_closed).inspect(|field| field.select());
    });
    let dispatcher = list.dispatcher();
    let change = Callback::from(move |change| dispatcher.dispatch(change));
    let choose = {
        let change = change.clone();
        store.handler(move |store: &Store, name: String| {
            store.dispatch(Action::Look(Box::new(|view| (view.function, view.rewrite) = (Some(name), None))));
            change.emit(Change::Close);
        })
    };
    let onkeydown = {
        let change = change.clone();
        let choose = choose.clone();
        let count = matches.len();
        let chosen = matches.get(active).map(|&index| functions[index].name.clone());
        let name_on_show = search.is_none().then(|| current.clone());
        move |event: KeyboardEvent| match event.key().as_str() {
            "Enter" => chosen.iter().for_each(|name| choose.emit(name.clone())),
            "Escape" => change.emit(Change::Close),
            "ArrowDown" | "ArrowUp" | "PageDown" | "PageUp" => {
                event.prevent_default();
                change.emit(Change::Move { key: event.key(), active, count });
            }
            // On a busy page, a letter can come before the effect that selects the name.
            key if key.chars().count() == 1 && name_on_show == Some(value_of(&event)) => {
                event.target_unchecked_into::<HtmlInputElement>().select();
            }
            _ => {}
        }
    };
    html! {
        <div class="anchor functions">
            <input ref={field} type="text" class="mono" role="combobox" aria-label="Function" aria-autocomplete="list" spellcheck="false"
                autocomplete="off" aria-expanded={search.is_some().to_string()} aria-controls="function-list"
                aria-activedescendant={(active < matches.len()).then(|| format!("function-{active}"))}
                title={format!("{current} (one of {})", functions.len())} placeholder={current.clone()}
                value={search.unwrap_or(&current).to_owned()}
                onfocus={|event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select()}
                onclick={change.reform(|_| Change::Open)} onblur={change.reform(|_| Change::Close)}
                oninput={change.reform(|event: InputEvent| Change::Search(value_of(&event)))} {onkeydown} />
            if !matches.is_empty() {
                <Matches contents={store.contents.clone()} {matches} {active} {choose} />
            } else if search.is_some() {
                <p id="function-list" class="popover no-match" role="status">{"No function matches."}</p>
            }
        </div>
    }
}

fn caption(function: &FunctionInfo) -> &str {
    function.demangled.as_ref().unwrap_or(&function.name)
}

/// The places of the functions whose name has all the words; one that is named exactly comes first.
fn find(functions: &[FunctionInfo], search: &str) -> Vec<usize> {
    let search = search.trim().trim_start_matches('@');
    let words = search.to_ascii_lowercase();
    let has_all = |name: &str| {
        let name = name.to_ascii_lowercase();
        words.split_whitespace().all(|word| name.contains(word))
    };
    let mut found = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        if caption(function) == search {
            found.insert(0, index);
        } else if has_all(&function.name) || function.demangled.as_deref().is_some_and(has_all) {
            found.push(index);
        }
    }
    found
}

#[derive(PartialEq, Properties)]
struct MatchesProps {
    contents: Shared<Contents>,
    matches: Rc<Vec<usize>>,
    active: usize,
    choose: Callback<String>,
}

#[component]
fn Matches(props: &MatchesProps) -> Html {
    let node = use_node_ref();
    let rows = use_visible_rows(node.clone(), ROW_HEIGHT, props.matches.len(), Some(props.active));
    let option = |index: usize| {
        let function = &props.contents.functions[props.matches[index]];
        let name = function.name.clone();
        html! {
            <div key={index} id={format!("function-{index}")} class={classes!("option", function.library.then_some("idle"))}
                role="option" aria-selected={(index == props.active).to_string()} title={name.clone()}
                onclick={props.choose.reform(move |_| name.clone())}>
                <span class="name">{caption(function)}</span>
            </div>
        }
    };
    html! {
        // The field keeps the focus, or the list would close before the click lands.
        <div ref={node} id="function-list" class="popover scroller" role="listbox" aria-label="Functions"
            onmousedown={|event: MouseEvent| event.prevent_default()}>
            <div class="rows" role="presentation">{for rows.map(option)}</div>
        </div>
    }
}
