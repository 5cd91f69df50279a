//! The searchable list of functions.

use passlens_protocol::FunctionInfo;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::state::Action;
use crate::store::{Store, use_store};
use crate::widgets::{moved_by_key, use_viewport, value_of};

const ROW_HEIGHT: usize = 24;

#[component]
pub fn FunctionPicker() -> Html {
    let store = use_store();
    // `None` while the list is closed.
    let search = use_state_eq(|| None::<String>);
    let moved_to = use_state_eq(|| None::<usize>);
    let functions = &store.contents.functions;
    let matches: Vec<FunctionInfo> = search.as_deref().map(|words| find(functions, words)).unwrap_or_default();
    let shown =
        matches.iter().position(|function| function.name == store.trace.function && search.as_deref() == Some(""));
    let active = moved_to.or(shown).unwrap_or(0);
    let current =
        functions.iter().find(|function| function.name == store.trace.function).map_or("", caption).to_owned();

    let set_search = {
        let (search, moved_to) = (search.setter(), moved_to.setter());
        Callback::from(move |words| {
            search.set(words);
            moved_to.set(None);
        })
    };
    let choose = {
        let set_search = set_search.clone();
        store.handler(move |store: &Store, name: String| {
            store.dispatch(Action::Look(Box::new(|view| (view.function, view.rewrite) = (Some(name), None))));
            set_search.emit(None);
        })
    };
    let onkeydown = {
        let (set_search, choose, moved_to) = (set_search.clone(), choose.clone(), moved_to.setter());
        let (is_open, count, chosen) = (search.is_some(), matches.len(), matches.get(active).map(|it| it.name.clone()));
        move |event: KeyboardEvent| match event.key().as_str() {
            "Enter" => chosen.iter().for_each(|name| choose.emit(name.clone())),
            "Escape" => set_search.emit(None),
            "ArrowDown" | "ArrowUp" if !is_open => set_search.emit(Some(String::new())),
            key @ ("ArrowDown" | "ArrowUp" | "PageDown" | "PageUp") => {
                event.prevent_default();
                moved_to.set(moved_by_key(key, Some(active), count));
            }
            _ => {}
        }
    };
    html! {
        <div class="anchor functions">
            <input type="text" class="mono" role="combobox" aria-label="Function" aria-autocomplete="list" spellcheck="false"
                autocomplete="off" aria-expanded={search.is_some().to_string()} aria-controls="function-list"
                aria-activedescendant={(active < matches.len()).then(|| format!("function-{active}"))}
                title={format!("{current} (one of {})", functions.len())} placeholder={current.clone()}
                value={search.as_ref().unwrap_or(&current).clone()}
                onfocus={|event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select()}
                onclick={set_search.reform(|_| Some(String::new()))} onblur={set_search.reform(|_| None)}
                oninput={set_search.reform(|event: InputEvent| Some(value_of(&event)))} {onkeydown} />
            if search.is_some() { <Matches {matches} {active} {choose} /> }
        </div>
    }
}

fn caption(function: &FunctionInfo) -> &str {
    function.demangled.as_ref().unwrap_or(&function.name)
}

/// The functions whose name has all the words; one that is named exactly comes first.
fn find(functions: &[FunctionInfo], search: &str) -> Vec<FunctionInfo> {
    let search = search.trim().trim_start_matches('@');
    let words = search.to_lowercase();
    let has_all = |name: &str| words.split_whitespace().all(|word| name.to_lowercase().contains(word));
    let mut found: Vec<_> = functions.iter().filter(|it| has_all(caption(it)) || has_all(&it.name)).cloned().collect();
    found.sort_by_key(|function| caption(function) != search);
    found
}

#[derive(PartialEq, Properties)]
struct MatchesProps {
    matches: Vec<FunctionInfo>,
    active: usize,
    choose: Callback<String>,
}

#[component]
fn Matches(props: &MatchesProps) -> Html {
    let node = use_node_ref();
    let viewport = use_viewport(node, props.matches.len(), ROW_HEIGHT);
    let revealing = viewport.clone();
    use_effect_with(props.active, move |&row| revealing.reveal(row));
    let option = |index: usize| {
        let function = &props.matches[index];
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
        <div ref={&viewport.node} id="function-list" class="popover scroller" role="listbox" aria-label="Functions"
            onscroll={viewport.onscroll()} onmousedown={|event: MouseEvent| event.prevent_default()}>
            <div class="rows" role="presentation">{for viewport.rows.clone().map(option)}</div>
        </div>
    }
}
