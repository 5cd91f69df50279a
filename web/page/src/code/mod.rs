//! Shows code, as text or as a graph.

mod graph;
pub mod highlight;
mod text;
mod tooltip;

pub use graph::GraphView;
pub use text::{Code, ROW_HEIGHT};
