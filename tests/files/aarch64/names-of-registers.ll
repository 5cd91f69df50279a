; test: llc -mtriple=aarch64-linux-gnu -mcpu=cortex-a53
; exits: 9
@s1 = dso_local global i32 9

define i32 @x1() nounwind {
  %value = load i32, ptr @s1
  ret i32 %value
}

define i32 @main() nounwind {
  %value = tail call i32 @x1()
  ret i32 %value
}
