; test: check

define void @src() {
  ret void
}
