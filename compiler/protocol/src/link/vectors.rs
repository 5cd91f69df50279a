//! The settings of the vectorisers, as LLVM's options and clang's flags spell them.

use super::Settings;

impl Settings {
    /// Follows one of LLVM's options, such as `-force-vector-width=4`, and says whether it is a vectoriser's.
    pub fn follow_vector_option(&mut self, option: &str) -> bool {
        let option = option.trim_start_matches('-');
        let (key, value) = option.split_once('=').unwrap_or((option, "true"));
        let switch = ["false", "true", "0", "1"].iter().position(|word| *word == value).map(|index| index % 2 == 1);
        match (key, value.parse().ok(), switch) {
            ("force-vector-width", width @ Some(_), _) => self.vector_width = width,
            ("force-vector-interleave", count @ Some(_), _) => self.vector_interleave = count,
            ("vectorize-loops", _, Some(_)) => self.vectorize_loops = switch,
            ("vectorize-slp", _, Some(_)) => self.vectorize_slp = switch,
            _ => return false,
        }
        true
    }

    /// The options with which `opt` does the same.
    pub fn vector_options(&self) -> Vec<String> {
        let options = [
            self.vector_width.map(|width| format!("-force-vector-width={width}")),
            self.vector_interleave.map(|count| format!("-force-vector-interleave={count}")),
            self.vectorize_loops.map(|is_on| format!("-vectorize-loops={is_on}")),
            self.vectorize_slp.map(|is_on| format!("-vectorize-slp={is_on}")),
        ];
        options.into_iter().flatten().collect()
    }

    /// These settings with what clang's flags ask of the vectorisers, since those have the last word.
    pub fn with_vector_flags(&self) -> Settings {
        let mut settings = self.clone();
        for word in self.flags.as_deref().unwrap_or_default().split(' ') {
            settings.follow_vector_flag(word);
        }
        settings
    }

    /// Turns those flags into settings, so that a control can change them.
    pub fn absorb_vector_flags(&mut self) {
        *self = self.with_vector_flags();
        let flags = self.flags.clone().unwrap_or_default();
        let absorbed: Vec<_> = flags.split(' ').filter(|word| Settings::default().follow_vector_flag(word)).collect();
        self.remove_flags(&absorbed);
    }

    /// The same for one word of clang's flags.
    pub fn follow_vector_flag(&mut self, word: &str) -> bool {
        let switch = word.strip_prefix("-fno-").map(|name| (name, false)).or(word.strip_prefix("-f").zip(Some(true)));
        match switch.map(|(name, is_on)| (name.trim_start_matches("tree-"), is_on)) {
            Some(("vectorize", is_on)) => self.vectorize_loops = Some(is_on),
            Some(("slp-vectorize", is_on)) => self.vectorize_slp = Some(is_on),
            _ => return word.starts_with('-') && self.follow_vector_option(word.trim_start_matches("-mllvm=")),
        }
        true
    }
}

#[test]
fn flags_become_settings_and_leave_the_others() {
    let flags =
        "-DA -mllvm --force-vector-width=4 -fvectorize -g -mllvm=-force-vector-interleave=2 -fno-tree-vectorize";
    let mut settings = Settings { flags: Some(flags.into()), vector_width: Some(8), ..Settings::default() };
    settings.absorb_vector_flags();
    assert_eq!(settings.flags.as_deref(), Some("-DA -g"));
    assert_eq!(
        settings.vector_options().join(" "),
        "-force-vector-width=4 -force-vector-interleave=2 -vectorize-loops=false"
    );
}
