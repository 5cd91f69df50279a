; test: check
; test: check --strict
; By the LangRef the callee may write the local. Alive2 assumes that it does not.

declare void @use(ptr)

define i8 @src_local() {
  %p = alloca i8
  store i8 1, ptr %p
  call void @use(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt_local() {
  %p = alloca i8
  store i8 1, ptr %p
  call void @use(ptr %p)
  ret i8 1
}
