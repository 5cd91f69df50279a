//! The compiler as the page sees it.
