//! What the page is sent is true.

mod cases;
mod edges;
mod every_step;
mod page;
