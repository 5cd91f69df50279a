//! The parts of the page that fold away, and the tabs under a step.

use passlens_protocol::View;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    Input,
    Passes,
    Before,
    #[default]
    After,
    Details,
    Assembly,
}

impl Pane {
    pub const ALL: [Pane; 6] = [Pane::Input, Pane::Passes, Pane::Before, Pane::After, Pane::Details, Pane::Assembly];

    /// Its name in links, in the `panes` attribute and in the style sheet.
    pub fn key(self) -> &'static str {
        match self {
            Pane::Input => "input",
            Pane::Passes => "passes",
            Pane::Before => "before",
            Pane::After => "after",
            Pane::Details => "details",
            Pane::Assembly => "assembly",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Pane::Input => "Input IR",
            Pane::Passes => "Passes",
            Pane::Before => "Before",
            Pane::After => "After",
            Pane::Details => "Details",
            Pane::Assembly => "Assembly",
        }
    }

    pub fn is_key(key: &str) -> bool {
        Pane::ALL.iter().any(|pane| pane.key() == key)
    }

    pub fn is_open(self, view: &View) -> bool {
        !view.panes.iter().any(|key| Pane::is_key(key)) || view.panes.iter().any(|key| key == self.key())
    }

    /// Closing the last pane opens them all.
    pub fn toggle(self, view: &mut View) {
        let open: Vec<_> = Pane::ALL.into_iter().filter(|&pane| pane.is_open(view) != (pane == self)).collect();
        view.panes = open.iter().filter(|_| open != Pane::ALL).map(|pane| pane.key().to_owned()).collect();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Why,
    History,
    Check,
    Run,
}

impl Detail {
    pub const ALL: [(Detail, &'static str); 4] =
        [(Detail::Why, "Why"), (Detail::History, "History"), (Detail::Check, "Check"), (Detail::Run, "Run")];
}
