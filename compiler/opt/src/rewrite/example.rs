//! Turns the example of a rule into IR.
