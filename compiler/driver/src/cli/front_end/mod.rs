//! Gets IR from source or bitcode, by calling the user's own tools.

mod bitcode;
mod clang;
mod rust;
mod scratch;
mod tool;

use std::path::Path;

use clap::Args;
use passlens::source::shell_words;
use passlens::{Dialect, Options};
use passlens_protocol::{Language, Settings};

use crate::Failed;
use crate::input::{Contents, Input, fail, warn_unused};

/// What a text is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ir,
    Clang(Language),
    Rust,
}

impl Kind {
    /// By its name, or by the extension of its files.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "ir" | "ll" => Some(Self::Ir),
            "rust" | "rs" => Some(Self::Rust),
            _ => Language::named(name).map(Self::Clang),
        }
    }

    fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "C" => Some(Self::Clang(Language::Cpp)),
            extension => Self::named(extension),
        }
    }
}

fn kind(name: &str) -> Result<Kind, &'static str> {
    Kind::named(name).ok_or("the languages are c, c++, opencl, hip, rust and ir")
}

#[derive(Args)]
pub struct SourceFlags {
    /// The input's language, whatever its name: c, c++, opencl, hip, rust or ir
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = kind)]
    language: Option<Kind>,
    /// More flags for clang or rustc, as in a shell: '-g -DN=4'
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    flags: Vec<String>,
}

impl SourceFlags {
    fn kind(&self, contents: &Contents) -> Kind {
        let named = self.language.or_else(|| Kind::of_file(contents.path.as_deref()?));
        named.filter(|_| !bitcode::is_bitcode(&contents.bytes)).unwrap_or(Kind::Ir)
    }

    /// Its language, if the input is for clang to compile.
    pub fn language(&self, contents: &Contents) -> Option<Language> {
        if let Kind::Clang(language) = self.kind(contents) { Some(language) } else { None }
    }

    pub fn flags(&self) -> Option<String> {
        (!self.flags.is_empty()).then(|| self.flags.join(" "))
    }

    /// `level` is the one after `-O`. What clang builds into the IR is taken out of `options`.
    pub fn to_ir(&self, contents: Contents, level: Option<&str>, options: &mut Options) -> Result<Input, Failed> {
        let dialect = Dialect::of(self.language(&contents));
        let ir = match self.kind(&contents) {
            Kind::Clang(language) => {
                let settings = Settings {
                    target: options.target.take(),
                    cpu: options.cpu.take(),
                    passes: Some(level.map_or("none".into(), |level| format!("O{level}"))),
                    lang: Some(language),
                    flags: self.flags(),
                    ..Settings::default()
                };
                clang::compile(&contents, language, &settings, options)?
            }
            Kind::Rust => rust::compile(&contents, level, &shell_words(self.flags().as_deref()).map_err(fail)?)?,
            Kind::Ir => {
                if !self.flags.is_empty() {
                    warn_unused("--flags", &format!("on {}, which is not source", contents.name));
                }
                if !bitcode::is_bitcode(&contents.bytes) {
                    return Ok(Input::as_written(contents));
                }
                bitcode::disassemble(&contents)?
            }
        };
        Ok(Input::made_from(&contents, ir, dialect))
    }
}
