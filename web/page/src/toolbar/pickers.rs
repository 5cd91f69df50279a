//! The target, CPU and level of one configuration.

use passlens_protocol::{Contents, Settings};
use yew::prelude::*;

use crate::state::Shared;
use crate::store::use_store;
use crate::widgets::Select;

const LEVELS: [(&str, &str); 7] = [
    ("O0", "-O0"),
    ("O1", "-O1"),
    ("O2", "-O2"),
    ("O3", "-O3"),
    ("Os", "-Os"),
    ("Oz", "-Oz"),
    ("none", "No IR passes"),
];

#[derive(PartialEq, Properties)]
pub struct PickersProps {
    #[prop_or_default]
    pub prefix: &'static str,
    pub settings: Settings,
    /// What the compiler made of the settings, if that is known.
    #[prop_or_default]
    pub resolved: Option<Shared<Contents>>,
    pub onchange: Callback<Settings>,
}

#[component]
pub fn Pickers(props: &PickersProps) -> Html {
    let store = use_store();
    let (settings, targets) = (&props.settings, &store.catalogue.targets);
    let named = |name: &String| targets.iter().find(|target| target.name == *name);
    let target = settings.target.as_ref().and_then(named).or_else(|| named(&store.contents.target));
    let mut cpus = target.map_or(Vec::new(), |target| target.cpus.clone());
    let resolved =
        props.resolved.as_ref().filter(|contents| target.is_some_and(|target| target.name == contents.target));
    let used = resolved.map(|contents| {
        let shown = contents.functions.iter().find(|function| function.name == store.trace.function);
        shown.and_then(|function| function.cpu.as_ref()).unwrap_or(&contents.cpu)
    });
    let chosen = settings.cpu.as_ref();
    let cpu = chosen.filter(|cpu| cpus.contains(cpu)).or(used).or(chosen).or(cpus.first()).cloned();
    // Such as `generic`.
    cpus.extend(cpu.clone().filter(|cpu| !cpus.contains(cpu)));

    let level = settings.passes.as_deref().map_or("O2", |passes| passes.trim_start_matches('-')).to_owned();
    let mut levels: Vec<_> = LEVELS.iter().map(|&(value, caption)| (value.to_owned(), caption.to_owned())).collect();
    if !LEVELS.iter().any(|(value, _)| *value == level) {
        levels.push((level.clone(), "Custom passes".to_owned()));
    }
    let change = |apply: fn(&mut Settings, String)| {
        let settings = settings.clone();
        props.onchange.reform(move |value| {
            let mut settings = settings.clone();
            apply(&mut settings, value);
            settings
        })
    };
    let same = |name: &String| (name.clone(), name.clone());
    let label = |name: &str| format!("{}{name}", props.prefix);
    html! {
        <>
            <Select label={label("Target")} options={targets.iter().map(|target| same(&target.name)).collect::<Vec<_>>()}
                value={target.map(|target| target.name.clone()).unwrap_or_default()}
                onchange={change(|settings, target| (settings.target, settings.cpu) = (Some(target), None))} />
            <Select label={label("CPU")} options={cpus.iter().map(same).collect::<Vec<_>>()} value={cpu.unwrap_or_default()}
                onchange={change(|settings, cpu| settings.cpu = Some(cpu))} />
            <Select label={label("Level")} options={levels} value={level} onchange={change(|settings, level| settings.passes = Some(level))} />
        </>
    }
}
