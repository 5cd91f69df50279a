; test: opt
source_filename = "small.rs"
