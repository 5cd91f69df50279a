//! What follows from the settings and clang's flags together.

use super::Settings;

impl Settings {
    /// How the flags start that override the target, and the CPU.
    pub const TARGET_FLAGS: &[&str] = &["--target=", "-target"];
    pub const CPU_FLAGS: &[&str] = &["-mcpu=", "-march=", "--offload-arch="];

    /// Whether the front end gets a flag that starts in one of these ways.
    pub fn has_flag(&self, starts: &[&str]) -> bool {
        self.lang.is_some()
            && self.flags.iter().flat_map(|flags| flags.split(' ')).any(|word| starts_with_any(word, starts))
    }

    pub fn remove_flags(&mut self, starts: &[&str]) {
        let flags = self.flags.take().unwrap_or_default();
        let mut words = flags.split(' ');
        let mut kept = Vec::new();
        while let Some(word) = words.next() {
            if !starts_with_any(word, starts) {
                kept.push(word);
            } else if word == "-target" {
                words.next();
            } else {
                kept.pop_if(|last| *last == "-mllvm");
            }
        }
        self.flags = Some(kept.join(" ")).filter(|flags| !flags.is_empty());
    }

    /// A flag for clang would override a choice, so that goes.
    pub fn choose_level(&mut self, level: String) {
        self.remove_flags(&["-O"]);
        self.passes = Some(level);
    }

    /// An empty name leaves the choice to the input.
    pub fn choose_cpu(&mut self, cpu: String) {
        self.remove_flags(Self::CPU_FLAGS);
        self.cpu = Some(cpu).filter(|name| !name.is_empty());
    }

    /// The last `-O` among clang's flags, as the name of a level.
    pub fn level_in_flags(&self) -> Option<&'static str> {
        let words = self.flags.as_deref().filter(|_| self.lang.is_some())?.split(' ');
        words.rev().find_map(|word| match word.strip_prefix("-O")? {
            "0" => Some("O0"),
            "" | "1" | "g" => Some("O1"),
            "2" => Some("O2"),
            "3" | "4" | "fast" => Some("O3"),
            "s" => Some("Os"),
            "z" => Some("Oz"),
            _ => None,
        })
    }

    /// The level, unless the passes spell out a pipeline. One among the flags has the last word.
    pub fn level(&self) -> Option<&'static str> {
        let passes = self.passes.as_deref().map_or("O2", |passes| passes.trim_start_matches('-'));
        let chosen = ["O0", "O1", "O2", "O3", "Os", "Oz"].into_iter().find(|level| *level == passes)?;
        Some(self.level_in_flags().unwrap_or(chosen))
    }

    /// These settings as the second configuration beside `first`. What they leave open is as in `first`: the flags,
    /// the machine that source is made for, and for the other compiler all that the two have in common.
    pub fn beside(&self, first: &Settings) -> Settings {
        let mut settings = Settings { lang: first.lang, ..self.clone() };
        let is_other_compiler = self.compiler != first.compiler;
        settings.flags = settings.flags.or_else(|| first.flags.clone());
        if (first.lang.is_some() || is_other_compiler) && settings.target.is_none() {
            settings.target.clone_from(&first.target);
            settings.cpu = settings.cpu.or_else(|| first.cpu.clone());
        }
        if is_other_compiler {
            settings.passes = settings.passes.or_else(|| first.passes.clone().filter(|_| first.level().is_some()));
            settings.ignore_optnone |= first.ignore_optnone;
            settings.vector_width = settings.vector_width.or(first.vector_width);
            settings.vector_interleave = settings.vector_interleave.or(first.vector_interleave);
            settings.vectorize_loops = settings.vectorize_loops.or(first.vectorize_loops);
            settings.vectorize_slp = settings.vectorize_slp.or(first.vectorize_slp);
        }
        settings
    }
}

fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}

#[test]
fn flags_go_with_their_values() {
    let flags = Some("-target bpfel -DA -mcpu=v3 --target=arm".to_owned());
    let mut settings = Settings { flags, lang: Some(crate::Language::C), ..Settings::default() };
    settings.remove_flags(Settings::TARGET_FLAGS);
    assert_eq!(settings.flags.as_deref(), Some("-DA -mcpu=v3"));
    assert!(settings.has_flag(Settings::CPU_FLAGS) && !settings.has_flag(Settings::TARGET_FLAGS));
}

#[test]
fn only_another_compiler_takes_the_first_ones_level() {
    let first = Settings { passes: Some("O1".into()), ..Settings::default() };
    let llvm = Settings { compiler: crate::Compiler::Llvm, ..Settings::default() };
    assert_eq!([llvm, Settings::default()].map(|second| second.beside(&first).level()), [Some("O1"), Some("O2")]);
}
