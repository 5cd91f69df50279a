; test: opt -passes=argpromotion
; exits: 37
@cell = global i32 1

define internal i32 @two_fields(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot
  %second = getelementptr i8, ptr %q, i64 4
  %b = load i32, ptr %second
  %a = load i32, ptr %q
  %r = sub i32 %b, %a
  ret i32 %r
}

define internal i32 @callers_pass_objects(i1 %c, ptr %p) {
  br i1 %c, label %read, label %skip
read:
  %v = load i32, ptr %p
  ret i32 %v
skip:
  ret i32 0
}

define internal i32 @may_be_null(i1 %c, ptr %p) {
  br i1 %c, label %read, label %skip
read:
  %v = load i32, ptr %p
  ret i32 %v
skip:
  ret i32 0
}

define internal i32 @written_first(ptr %p) {
  store i32 20, ptr @cell
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @own_copy(ptr byval(i32) %p) {
  store i32 30, ptr @cell
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @volatile(ptr %p) {
  %v = load volatile i32, ptr %p
  ret i32 %v
}

define internal <2 x i32> @vector(ptr %p) {
  %v = load <2 x i32>, ptr %p, align 4
  ret <2 x i32> %v
}

define internal i32 @would_take_six(ptr %p, i32 %b, i32 %c, i32 %d, i32 %e) {
  %second = getelementptr i8, ptr %p, i64 4
  %x = load i32, ptr %second
  %y = load i32, ptr %p
  ret i32 %x
}

define internal i32 @other_features(ptr %p) "target-features"="+avx" {
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @main() {
  %pair = alloca [2 x i32]
  store [2 x i32] [i32 3, i32 10], ptr %pair
  %a = call i32 @two_fields(ptr %pair)
  %b = call i32 @callers_pass_objects(i1 true, ptr %pair)
  call i32 @may_be_null(i1 false, ptr null)
  %c = call i32 @written_first(ptr @cell)
  %d = call i32 @own_copy(ptr byval(i32) @cell)
  call i32 @volatile(ptr %pair)
  call <2 x i32> @vector(ptr %pair)
  call i32 @would_take_six(ptr %pair, i32 0, i32 0, i32 0, i32 0)
  call i32 @other_features(ptr %pair)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %all = add i32 %ab, %cd
  %r = sub i32 %all, 13
  ret i32 %r
}
