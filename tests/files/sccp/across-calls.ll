; test: opt -passes=ipsccp
; exits: 43
@handler = global ptr @address_taken

define internal i32 @same_argument(i32 %k, i32 %x) {
  %r = mul i32 %k, %x
  ret i32 %r
}

define internal i32 @address_taken(i32 %k) {
  %r = add i32 %k, 1
  ret i32 %r
}

define i32 @visible_outside(i32 %k) {
  %r = add i32 %k, 2
  ret i32 %r
}

define i32 @constant_result() {
  ret i32 6
}

define weak i32 @replaceable_result() {
  ret i32 7
}

@original = internal global i32 5

define internal void @gets_a_copy(ptr byval(i32) %p) {
  store i32 0, ptr %p
  ret void
}

define i32 @main() {
  %a = call i32 @same_argument(i32 3, i32 2)
  %b = call i32 @same_argument(i32 3, i32 4)
  %c = call i32 @address_taken(i32 1)
  %d = call i32 @visible_outside(i32 3)
  %e = call i32 @constant_result()
  %f = call i32 @replaceable_result()
  call void @gets_a_copy(ptr byval(i32) @original)
  %g = load i32, ptr @original
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %ef = add i32 %e, %f
  %abcd = add i32 %ab, %cd
  %efg = add i32 %ef, %g
  %r = add i32 %abcd, %efg
  ret i32 %r
}
