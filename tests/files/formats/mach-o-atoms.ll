; No symbol is empty, and nothing that must stay together is cut apart.
; test: llc -mtriple=x86_64-apple-darwin23
@empty = constant {} zeroinitializer
@pair = global [2 x i32] [i32 1, i32 2]
@second = alias i32, getelementptr (i8, ptr @pair, i64 4)

define void @nothing() nounwind {
  unreachable
}

define void @prefixed() nounwind prefix i32 7 {
  ret void
}
