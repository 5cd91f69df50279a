; test: llc
define i32 @big_endian(ptr %p) {
  %p2 = getelementptr i8, ptr %p, i64 1
  %high = load i8, ptr %p
  %low = load i8, ptr %p2
  %high.wide = zext i8 %high to i32
  %low.wide = zext i8 %low to i32
  %up = shl i32 %high.wide, 8
  %word = or i32 %up, %low.wide
  ret i32 %word
}

; The store may change the second byte after the first was read.
define i32 @store_in_between(ptr %p, ptr %q) {
  %p2 = getelementptr i8, ptr %p, i64 1
  %low = load i8, ptr %p
  store i8 0, ptr %q
  %high = load i8, ptr %p2
  %high.wide = zext i8 %high to i32
  %low.wide = zext i8 %low to i32
  %up = shl i32 %high.wide, 8
  %word = or i32 %up, %low.wide
  ret i32 %word
}

define i64 @signed_field(ptr %p) {
  %all = load i64, ptr %p
  %top = ashr i64 %all, 48
  ret i64 %top
}

define i64 @volatile_stays_whole(ptr %p) {
  %all = load volatile i64, ptr %p
  %top = ashr i64 %all, 48
  ret i64 %top
}

define i32 @odd_size(ptr %p) {
  %three = load i24, ptr %p
  %wide = zext i24 %three to i32
  ret i32 %wide
}

define i1 @short_comparison(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 12)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}

define i1 @order_matters(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 12)
  %less = icmp slt i32 %order, 0
  ret i1 %less
}

declare i32 @memcmp(ptr, ptr, i64)
