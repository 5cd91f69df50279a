; test: opt -passes=inline
; exits: 23
define internal i32 @two_returns(i32 %x) {
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %keep
flip:
  %flipped = sub i32 0, %x
  ret i32 %flipped
keep:
  ret i32 %x
}

define internal i32 @changes_its_copy(ptr byval(i32) align 4 %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret i32 %new
}

define internal i32 @has_a_slot(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @main() {
  %cell = alloca i32
  store i32 7, ptr %cell
  %a = call i32 @changes_its_copy(ptr byval(i32) align 4 %cell)
  %b = load i32, ptr %cell
  %minus = sub i32 0, %a
  %c = call i32 @two_returns(i32 %minus)
  %d = call i32 @has_a_slot(i32 %b)
  %cd = add i32 %c, %d
  %r = add i32 %cd, %a
  ret i32 %r
}
