//! The target, CPU and level of one configuration.

use passlens_protocol::{Contents, Settings, TargetInfo};
use yew::prelude::*;

use crate::state::Shared;
use crate::store::{reads, use_store};
use crate::widgets::Select;

const AS_IN_THE_INPUT: &str = "As in the input";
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
    let store = use_store(reads!(catalogue, settings, contents, trace.function, is_stale()));
    let settings = &props.settings;
    let targets = &store.catalogue.targets;
    // What the compiler made of the first configuration holds for a second one that names the same target.
    let resolved_target = (settings.target == store.settings.target).then_some(&store.contents.target);
    let named = |name: &String| targets.iter().find(|target| target.name == *name);
    let chosen_target = settings.target.as_ref().filter(|_| !settings.has_flag(Settings::TARGET_FLAGS));
    let target = chosen_target.and_then(named).or_else(|| named(resolved_target?));
    let target_name = target.map(|target| &target.name).or(chosen_target);
    let target_names = targets.iter().map(|target| &target.name).collect();
    let is_first_for_source = store.is_source() && props.prefix.is_empty();
    let unchosen_target = if is_first_for_source { "Default target" } else { AS_IN_THE_INPUT };
    let target_reset = (settings.target.is_some() || target.is_none()).then_some(unchosen_target);
    let systems: Vec<_> = targets.iter().flat_map(systems_of).collect();
    let chosen_system = chosen_target.filter(|&chosen| systems.iter().any(|(triple, _)| triple == chosen));
    let target_options = [options(target_reset, target_names, target_name), systems].concat();

    let cpus: Vec<_> = target.iter().flat_map(|target| &target.cpus).collect();
    // After an error, the last result may be that of another choice.
    let is_current = !store.is_stale() || settings.target.is_none();
    let resolved = props.resolved.as_ref().filter(|contents| is_current && target_name == Some(&contents.target));
    let used = resolved.map(|contents| {
        let shown = contents.functions.iter().find(|function| function.name == store.trace.function);
        shown.and_then(|function| function.cpu.as_ref()).unwrap_or(&contents.cpu)
    });
    let chosen = settings.cpu.as_ref().filter(|_| !settings.has_flag(Settings::CPU_FLAGS));
    let cpu = chosen.filter(|cpu| cpus.contains(cpu)).or(used).or(chosen);
    let unchosen_cpu = if settings.target.is_some() || is_first_for_source { "Default CPU" } else { AS_IN_THE_INPUT };
    let cpu_reset = (chosen.is_some() || cpu.is_none()).then_some(unchosen_cpu);

    let level = settings.level().or(settings.passes.as_deref()).unwrap_or_default().to_owned();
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
    let label = |name: &str| format!("{}{name}", props.prefix);
    html! {
        <>
            <Select label={label("Target")} options={target_options}
                value={chosen_system.or(target_name).cloned().unwrap_or_default()}
                onchange={change(choose_target)} />
            <Select label={label("CPU")} options={options(cpu_reset, cpus, cpu)} value={cpu.cloned().unwrap_or_default()}
                onchange={change(Settings::choose_cpu)} />
            <Select label={label("Level")} options={levels} value={level} onchange={change(Settings::choose_level)} />
        </>
    }
}

/// The way back to having picked none, the usual names, and the current one if it is another, such as `generic`.
fn options(reset: Option<&str>, names: Vec<&String>, current: Option<&String>) -> Vec<(String, String)> {
    let unusual = current.filter(|name| !names.contains(name));
    let named = names.into_iter().chain(unusual).map(|name| (name.clone(), name.clone()));
    reset.map(|caption| (String::new(), caption.to_owned())).into_iter().chain(named).collect()
}

fn systems_of(target: &TargetInfo) -> impl Iterator<Item = (String, String)> {
    target.systems.iter().map(|(system, triple)| (triple.clone(), format!("{} {system}", target.name)))
}

fn choose_target(settings: &mut Settings, target: String) {
    settings.remove_flags(Settings::TARGET_FLAGS);
    settings.target = Some(target).filter(|name| !name.is_empty());
    settings.choose_cpu(String::new());
}
