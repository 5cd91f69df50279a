; test: check
; Each use of undef may differ, and a freeze picks once. The pairs named "wrong" are refuted.

define i32 @src_double(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @tgt_double(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @src_wrong_double(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @tgt_wrong_double(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i64 @src_pick(i64 %x, i64 noundef %y) {
  %r = xor i64 undef, %y
  ret i64 %r
}

define i64 @tgt_pick(i64 %x, i64 noundef %y) {
  %r = mul i64 %y, %y
  ret i64 %r
}

define i8 @src_wrong_thaw() {
  %r = freeze i8 undef
  ret i8 %r
}

define i8 @tgt_wrong_thaw() {
  ret i8 undef
}

define i1 @src_wrong_select(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

define i1 @tgt_wrong_select(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

define i1 @src_branch(i1 %c) {
  br i1 %c, label %on, label %on
on:
  %r = freeze i1 %c
  ret i1 %r
}

define i1 @tgt_branch(i1 %c) {
  ret i1 %c
}
