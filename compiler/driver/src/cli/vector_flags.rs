//! The flags that steer the vectorisers.

use clap::Args;
use clap::builder::BoolishValueParser;
use passlens::Options;

#[derive(Args)]
pub struct VectorFlags {
    /// Vectorise loops with this many lanes, whatever that costs
    #[arg(long, value_name = "N")]
    force_vector_width: Option<u32>,
    /// Work on this many vectors in each iteration of a vectorised loop
    #[arg(long, value_name = "N")]
    force_vector_interleave: Option<u32>,
    /// Whether loops with no pragma are vectorised
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    vectorize_loops: Option<bool>,
    /// Whether straight-line code is vectorised
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    vectorize_slp: Option<bool>,
}

impl VectorFlags {
    pub fn apply(&self, options: &mut Options) {
        options.vector_width = self.force_vector_width;
        options.vector_interleave = self.force_vector_interleave;
        options.vectorize_loops = self.vectorize_loops;
        options.vectorize_slp = self.vectorize_slp;
    }

    pub fn given(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            ("-force-vector-width", self.force_vector_width.is_some()),
            ("-force-vector-interleave", self.force_vector_interleave.is_some()),
            ("-vectorize-loops", self.vectorize_loops.is_some()),
            ("-vectorize-slp", self.vectorize_slp.is_some()),
        ];
        flags.into_iter().filter(|&(_, is_given)| is_given).map(|(flag, _)| flag)
    }
}
