//! Source text, and the runs of clang that a session needs for it.

use serde::{Deserialize, Serialize};

/// The name of the step in which source becomes IR.
pub const CLANG_STEP: &str = "clang";

/// What clang can turn into IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[serde(rename = "c")]
    C,
    #[serde(rename = "c++")]
    Cpp,
    #[serde(rename = "opencl")]
    OpenCl,
    #[serde(rename = "hip")]
    Hip,
}

impl Language {
    pub const ALL: [Language; 4] = [Language::C, Language::Cpp, Language::OpenCl, Language::Hip];

    /// Its name in links and attributes.
    pub fn key(self) -> &'static str {
        ["c", "c++", "opencl", "hip"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["C", "C++", "OpenCL", "HIP"][self as usize]
    }

    /// What the source is called in clang's messages and in debug info.
    pub fn file(self) -> &'static str {
        ["input.c", "input.cpp", "input.cl", "input.hip"][self as usize]
    }

    pub fn is_for_gpus(self) -> bool {
        matches!(self, Language::OpenCl | Language::Hip)
    }

    /// By its key, or by the extension of its files.
    pub fn named(name: &str) -> Option<Language> {
        match name.to_ascii_lowercase().as_str() {
            "c" | "h" | "i" => Some(Language::C),
            "c++" | "cpp" | "cc" | "cxx" | "hpp" | "ii" => Some(Language::Cpp),
            "opencl" | "cl" => Some(Language::OpenCl),
            "hip" => Some(Language::Hip),
            _ => None,
        }
    }
}

/// How else to read an input that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Offer {
    Ir,
    Source(Language),
}

/// Whose IR passes run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Compiler {
    #[default]
    Passlens,
    Llvm,
}

/// One run of clang, which writes to standard output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    /// The driver's, without the input and the output.
    pub arguments: Vec<String>,
    pub file: String,
    pub contents: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobOutcome {
    pub succeeded: bool,
    pub output: String,
    /// Standard error.
    pub messages: String,
}
