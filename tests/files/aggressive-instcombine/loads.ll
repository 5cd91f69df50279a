; test: opt -passes=aggressive-instcombine
define i32 @merged(ptr %p, ptr %other) {
  %low = load i8, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %high = load i8, ptr %q
  %a = zext i8 %low to i32
  %b = zext i8 %high to i32
  %moved = shl i32 %b, 8
  %r = or i32 %moved, %a
  ret i32 %r
}

define i32 @gap(ptr %p, ptr %other) {
  %low = load i8, ptr %p
  %q = getelementptr i8, ptr %p, i64 2
  %high = load i8, ptr %q
  %a = zext i8 %low to i32
  %b = zext i8 %high to i32
  %moved = shl i32 %b, 8
  %r = or i32 %moved, %a
  ret i32 %r
}

define i32 @other_order(ptr %p, ptr %other) {
  %low = load i8, ptr %p
  %q = getelementptr i8, ptr %p, i64 -1
  %high = load i8, ptr %q
  %a = zext i8 %low to i32
  %b = zext i8 %high to i32
  %moved = shl i32 %b, 8
  %r = or i32 %moved, %a
  ret i32 %r
}

define i32 @written_between(ptr %p, ptr %other) {
  %low = load i8, ptr %p
  store i8 0, ptr %other
  %q = getelementptr i8, ptr %p, i64 1
  %high = load i8, ptr %q
  %a = zext i8 %low to i32
  %b = zext i8 %high to i32
  %moved = shl i32 %b, 8
  %r = or i32 %moved, %a
  ret i32 %r
}

define i32 @volatile(ptr %p, ptr %other) {
  %low = load volatile i8, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %high = load i8, ptr %q
  %a = zext i8 %low to i32
  %b = zext i8 %high to i32
  %moved = shl i32 %b, 8
  %r = or i32 %moved, %a
  ret i32 %r
}
