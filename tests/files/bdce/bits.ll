; test: opt -passes=bdce
define i32 @idle_for_both_users(i32 %x) {
  %set = or i32 %x, 256
  %sum = add nuw i32 %set, 1
  %a = and i32 %sum, 15
  %b = shl i32 %sum, 24
  %r = xor i32 %a, %b
  ret i32 %r
}

define i32 @one_user_looks(i32 %x, ptr %p) {
  %set = or i32 %x, 256
  store i32 %set, ptr %p
  %r = and i32 %set, 15
  ret i32 %r
}

define i8 @around_a_loop(i8 %x, i32 %y, i1 %again) {
entry:
  %wide = sext i8 %x to i32
  br label %loop
loop:
  %sum = phi i32 [ %wide, %entry ], [ %next, %loop ]
  %high = mul i32 %y, %y
  %moved = shl i32 %high, 8
  %next = add nsw i32 %sum, %moved
  br i1 %again, label %loop, label %end
end:
  %r = trunc i32 %next to i8
  ret i8 %r
}

define i8 @sign_is_shifted_down(i8 %x) {
  %wide = sext i8 %x to i32
  %top = ashr i32 %wide, 28
  %r = trunc i32 %top to i8
  ret i8 %r
}
