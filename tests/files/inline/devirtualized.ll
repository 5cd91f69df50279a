; test: opt -passes=cgscc(inline,sroa,instcombine)
; exits: 12
@table = constant [2 x ptr] [ptr @through_table, ptr @double]

define i32 @double(ptr %object, i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @through_table(ptr %object, i32 %x) {
  %method = load ptr, ptr getelementptr (ptr, ptr @table, i64 1)
  %r = call i32 %method(ptr null, i32 %x)
  ret i32 %r
}

define i32 @call_first(ptr %object, i32 %x) {
  %table = load ptr, ptr %object
  %method = load ptr, ptr %table
  %r = call i32 %method(ptr null, i32 %x)
  ret i32 %r
}

define i32 @main() {
  %object = alloca ptr
  store ptr @table, ptr %object
  %r = call i32 @call_first(ptr %object, i32 6)
  ret i32 %r
}
