//! What the page and its workers exchange, and the link codec. Internal to passlens: its API is not stable.
