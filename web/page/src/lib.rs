//! The page and the embed.
