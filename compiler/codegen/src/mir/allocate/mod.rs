//! Register allocation.

pub mod coalesce;
mod rematerialize;
