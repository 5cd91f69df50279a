//! The drawer in which the pipeline is edited, and a second configuration set beside the first.

use passlens_protocol::Settings;
use yew::prelude::*;

use crate::state::Action;
use crate::store::{Store, use_store};
use crate::toolbar::Pickers;
use crate::widgets::{CopyButton, Icon, Select, checkbox, icon_button, value_of};

#[component]
pub fn Experiment() -> Html {
    let store = use_store();
    let settings = &store.settings;
    let command = command_line(&store);
    let copied = command.clone();
    let retype = store.on(|event: Event| {
        let passes = Some(value_of(&event).trim().to_owned()).filter(|text| !text.is_empty());
        Action::Configure(Box::new(|settings| settings.passes = passes))
    });
    html! {
        <aside class="pane experiment" aria-label="Experiment">
            <div class="heading">
                <span class="title">{"Experiment"}</span>
                {icon_button(Icon::Close, "Close the drawer", store.on(|_| Action::Experiment(false)))}
            </div>
            <div class="form">
                <h2>{"Options"}</h2>
                {checkbox("Ignore optnone", settings.ignore_optnone, store.configure(|it| it.ignore_optnone ^= true))}
                {checkbox("Intel syntax on x86-64", settings.intel_syntax, store.configure(|it| it.intel_syntax ^= true))}
                {switched_off(&store)}
                <h2>{"Side by side"}</h2>
                {rival(&store)}
                <h2>{"The same on the command line"}</h2>
                <div class="snippet"><pre>{command}</pre><CopyButton label="Copy the command" text={move |()| copied.clone()} /></div>
                <h2>{"Pipeline"}</h2>
                <input type="text" class="mono" aria-label="Pipeline" placeholder="O2, or sroa,instcombine" spellcheck="false"
                    value={settings.passes.clone().unwrap_or_default()} onchange={retype} />
                {adder(&store)}
                <ol class="pipeline">for index in 0..store.contents.pipeline.len() { {pipeline_row(&store, index)} }</ol>
            </div>
        </aside>
    }
}

fn command_line(store: &Store) -> String {
    let function = ["--function".to_owned(), store.trace.function.clone()];
    let quote = |word: &String| {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=.,".contains(&byte));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    format!(
        "passlens trace {} input.ll",
        store.contents.flags.iter().chain(&function).map(quote).collect::<Vec<_>>().join(" ")
    )
}

fn switched_off(store: &Store) -> Html {
    let chip = |name: &String| {
        let restored = name.clone();
        let restore = store.configure(move |settings| {
            settings.disabled_passes.retain(|other| *other != restored);
            settings.disabled_rules.retain(|other| *other != restored);
        });
        html! { <span class="chip"><code>{name}</code>{icon_button(Icon::Close, format!("Switch {name} on"), restore)}</span> }
    };
    let names: Vec<_> = store.settings.disabled_passes.iter().chain(&store.settings.disabled_rules).collect();
    html! { if !names.is_empty() { <h2>{"Switched off"}</h2><div class="chips">{for names.into_iter().map(chip)}</div> } }
}

fn rival(store: &Store) -> Html {
    let opposite = store.rival.is_none().then(|| store.settings.clone());
    html! {
        <>
            {checkbox("Compare with a second configuration", store.rival.is_some(), store.on(move |_| Action::Compare(opposite.clone())))}
            if let Some(rival) = &store.rival {
                <div class="chips">
                    <Pickers prefix="Second " settings={rival.clone()} onchange={store.on(|rival| Action::Compare(Some(rival)))} />
                </div>
                if let Some(step) = &store.trace.parting {
                    <p>{"They first differ after "}<button class="link" onclick={store.select_step(step)}>{step}</button>{"."}</p>
                } else {
                    <p>{"They give the same code at every step."}</p>
                }
            }
        </>
    }
}

fn adder(store: &Store) -> Html {
    let optional = store.catalogue.passes.iter().filter(|pass| pass.optional);
    let mut options = vec![(String::new(), "Add a pass at the end…".to_owned())];
    options.extend(optional.map(|pass| (pass.name.clone(), pass.name.clone())));
    let onchange = store.handler(|store, pass| edit_pipeline(store, |passes| passes.push(pass)));
    html! { <Select label="Add a pass" {options} value="" {onchange} /> }
}

fn pipeline_row(store: &Store, index: usize) -> Html {
    let spelt = &store.contents.pipeline[index];
    let nested = spelt.strip_prefix("cgscc(");
    let name = nested.unwrap_or(spelt).split(['<', ')']).next().unwrap_or_default().to_owned();
    let is_on = !store.settings.disabled_passes.contains(&name);
    let flipped = name.clone();
    let flip = store.configure(move |settings: &mut Settings| {
        settings.disabled_passes.retain(|other| *other != flipped);
        settings.disabled_passes.extend(is_on.then(|| flipped.clone()));
    });
    let swap = |other: usize| {
        store.handler(move |store, _| {
            edit_pipeline(store, |passes| passes.swap(index, other.min(store.contents.pipeline.len() - 1)))
        })
    };
    let remove = store.handler(move |store, _| edit_pipeline(store, |passes| _ = passes.remove(index)));
    html! {
        <li key={index} class={classes!(nested.map(|_| "nested"))} title={spelt.clone()}>
            {checkbox(&name, is_on, flip)}
            {icon_button(Icon::Up, format!("Run {name} earlier"), swap(index.saturating_sub(1)))}
            {icon_button(Icon::Down, format!("Run {name} later"), swap(index + 1))}
            {icon_button(Icon::Close, format!("Remove this {name}"), remove)}
        </li>
    }
}

fn edit_pipeline(store: &Store, edit: impl FnOnce(&mut Vec<String>)) {
    let mut passes = store.contents.pipeline.clone();
    edit(&mut passes);
    let text = if passes.is_empty() { "none".to_owned() } else { passes.join(",") };
    store.dispatch(Action::Configure(Box::new(|settings| settings.passes = Some(text))));
}
