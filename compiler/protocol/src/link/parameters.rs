//! The `key=value&…` spelling of everything in a link but the text.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Link, LinkError, Settings, View};
use crate::{Compiler, Language};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b',');
const RIVAL_PREFIX: &str = "vs-";

impl Link {
    /// Everything but the text, as the keys and values of a plain link. Defaults are left out.
    pub fn pairs(&self) -> Vec<(String, String)> {
        let mut pairs = Vec::new();
        let mut add = |prefix: &str, (key, value): (&str, Option<String>)| {
            pairs.extend(value.map(|value| (format!("{prefix}{key}"), value)));
        };
        self.settings.pairs().into_iter().chain(self.view.pairs()).for_each(|pair| add("", pair));
        if let Some(rival) = &self.rival {
            add("", ("vs", flag(true)));
            rival.pairs().into_iter().filter(|(key, _)| *key != "lang").for_each(|pair| add(RIVAL_PREFIX, pair));
        }
        add("", ("ir", self.carried_ir.clone()));
        pairs
    }

    /// Whether it is a key of the settings or the view.
    pub fn is_key(key: &str) -> bool {
        let is_in = |pairs: &[(&str, _)], key: &str| pairs.iter().any(|(known, _)| *known == key);
        match key.strip_prefix(RIVAL_PREFIX) {
            Some(key) => key != "lang" && is_in(&Settings::default().pairs(), key),
            None => key == "vs" || is_in(&Settings::default().pairs(), key) || is_in(&View::default().pairs(), key),
        }
    }

    /// [`Link::pairs`], percent-encoded and joined.
    pub fn parameters(&self) -> String {
        let encode = |(key, value): &(String, String)| format!("{key}={}", utf8_percent_encode(value, ESCAPED));
        self.pairs().iter().map(encode).collect::<Vec<_>>().join("&")
    }

    /// The reverse of [`Link::parameters`].
    pub fn from_parameters(parameters: &str, text: String) -> Result<Link, LinkError> {
        Link::from_pairs(split(parameters), text, unescape)
    }

    /// A link whose text is one of its keys.
    pub(super) fn from_plain(fragment: &str) -> Result<Link, LinkError> {
        let find = |wanted: &str| split(fragment).find(|&(key, _)| key == wanted);
        let (text_key, text) = find("source").or_else(|| find("ir")).ok_or(LinkError::NoInput)?;
        // All code has spaces, so a link with none came from a form encoder, which writes them as `+`.
        let is_form = !text.contains("%20") && !text.contains(' ');
        let read = if is_form { unescape_form } else { unescape };
        let others = split(fragment).filter(|&(key, _)| key != text_key);
        let mut link = Link::from_pairs(others, read(text)?, read)?;
        if text_key == "source" {
            link.settings.lang.get_or_insert(Language::C);
        }
        Ok(link)
    }

    /// `read_prose` is for the values that may hold spaces.
    fn from_pairs<'a>(
        pairs: impl Iterator<Item = (&'a str, &'a str)>,
        text: String,
        read_prose: fn(&str) -> Result<String, LinkError>,
    ) -> Result<Link, LinkError> {
        let mut link = Link { text, ..Link::default() };
        for (key, value) in pairs {
            let value = if matches!(key, "ir" | "flags" | "vs-flags") { read_prose(value)? } else { unescape(value)? };
            if key == "ir" {
                link.carried_ir = read_name(&value);
            } else if let Some(key) = key.strip_prefix(RIVAL_PREFIX).or((key == "vs").then_some("")) {
                let rival = link.rival.get_or_insert_default();
                rival.set(key, &value);
                rival.lang = None;
            } else {
                link.settings.set(key, &value);
                link.view.set(key, &value);
            }
        }
        Ok(link)
    }
}

impl Settings {
    fn pairs(&self) -> [(&'static str, Option<String>); 14] {
        [
            ("lang", self.lang.map(|lang| lang.key().to_owned())),
            ("flags", self.flags.clone()),
            ("compiler", (self.compiler == Compiler::Llvm).then(|| "llvm".to_owned())),
            ("target", self.target.clone()),
            ("cpu", self.cpu.clone()),
            ("passes", self.passes.clone()),
            ("ignore-optnone", flag(self.ignore_optnone)),
            ("disable", list(&self.disabled_passes)),
            ("disable-rules", list(&self.disabled_rules)),
            ("intel", flag(self.intel_syntax)),
            ("vector-width", number(self.vector_width)),
            ("vector-interleave", number(self.vector_interleave)),
            ("vectorize-loops", number(self.vectorize_loops.map(u32::from))),
            ("vectorize-slp", number(self.vectorize_slp.map(u32::from))),
        ]
    }

    fn set(&mut self, key: &str, value: &str) {
        match key {
            "lang" => self.lang = Language::named(value),
            "flags" => self.flags = read_name(value),
            "compiler" => self.compiler = if value == "llvm" { Compiler::Llvm } else { Compiler::Passlens },
            "target" => self.target = read_name(value),
            "cpu" => self.cpu = read_name(value),
            "passes" => self.passes = read_name(value),
            "ignore-optnone" => self.ignore_optnone = read_flag(value),
            "disable" => self.disabled_passes = read_list(value),
            "disable-rules" => self.disabled_rules = read_list(value),
            "intel" => self.intel_syntax = read_flag(value),
            "vector-width" => self.vector_width = value.parse().ok(),
            "vector-interleave" => self.vector_interleave = value.parse().ok(),
            "vectorize-loops" => self.vectorize_loops = Some(read_flag(value)),
            "vectorize-slp" => self.vectorize_slp = Some(read_flag(value)),
            _ => {}
        }
    }
}

impl View {
    fn pairs(&self) -> [(&'static str, Option<String>); 11] {
        [
            ("fn", self.function.clone()),
            ("step", self.step.clone()),
            ("from", self.from.clone()),
            ("rewrite", number(self.rewrite)),
            ("panes", list(&self.panes)),
            ("graph", flag(self.graph)),
            ("all-steps", flag(self.all_steps)),
            ("metadata", flag(self.metadata)),
            ("changes-only", flag(self.changes_only)),
            ("wrap", self.no_wrap.then(|| "0".to_owned())),
            ("colours", self.no_tints.then(|| "0".to_owned())),
        ]
    }

    fn set(&mut self, key: &str, value: &str) {
        match key {
            "fn" => self.function = read_name(value.strip_prefix('@').unwrap_or(value)),
            "step" => self.step = read_name(value),
            "from" => self.from = read_name(value),
            "rewrite" => self.rewrite = value.parse().ok().filter(|&rewrite| rewrite > 0),
            "panes" => self.panes = read_list(value),
            "graph" => self.graph = read_flag(value),
            "all-steps" => self.all_steps = read_flag(value),
            "metadata" => self.metadata = read_flag(value),
            "changes-only" => self.changes_only = read_flag(value),
            "wrap" => self.no_wrap = !read_flag(value),
            "colours" => self.no_tints = !read_flag(value),
            _ => {}
        }
    }
}

fn split(parameters: &str) -> impl Iterator<Item = (&str, &str)> {
    parameters.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

fn unescape(value: &str) -> Result<String, LinkError> {
    percent_decode_str(value).decode_utf8().map(String::from).map_err(|_| LinkError::BadEscape)
}

fn unescape_form(value: &str) -> Result<String, LinkError> {
    unescape(&value.replace('+', " "))
}

fn flag(on: bool) -> Option<String> {
    on.then(|| "1".to_owned())
}

fn number(number: Option<u32>) -> Option<String> {
    number.map(|number| number.to_string())
}

fn list(items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| items.join(","))
}

fn read_flag(value: &str) -> bool {
    !matches!(value, "0" | "false")
}

fn read_name(value: &str) -> Option<String> {
    (!value.is_empty()).then(|| value.to_owned())
}

fn read_list(value: &str) -> Vec<String> {
    value.split(',').map(str::trim).filter_map(read_name).collect()
}
