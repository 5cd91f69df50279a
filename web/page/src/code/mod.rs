//! Shows code, as text or as a graph.

mod camera;
mod graph;
pub mod highlight;
mod layer;
mod picture;
mod pointer;
mod rows;
mod source_words;
mod text;
mod tooltip;

pub use graph::GraphView;
pub use layer::Layer;
pub use picture::Subject as GraphSubject;
pub use text::{Code, ROW_HEIGHT};
