; test: llc -mcpu=neoverse-n1
; exits: 15
target triple = "aarch64-unknown-linux-gnu"

define internal void @put(ptr %at, i8 %value) nounwind {
  store i8 %value, ptr %at
  ret void
}

define internal i8 @beside_the_return_address() nounwind {
  %small = alloca i8
  call void @put(ptr %small, i8 1)
  %value = load i8, ptr %small
  ret i8 %value
}

define internal i8 @out_of_reach() nounwind {
  %large = alloca [70000 x i8]
  %last = getelementptr i8, ptr %large, i64 69999
  call void @put(ptr %last, i8 2)
  %value = load i8, ptr %last
  ret i8 %value
}

define internal i8 @dynamic_and_realigned(i64 %bytes) nounwind {
  %aligned = alloca i8, align 128
  %dynamic = alloca i8, i64 %bytes
  call void @put(ptr %aligned, i8 4)
  call preserve_nonecc void @keeps_nothing(ptr %dynamic)
  %value = load i8, ptr %aligned
  ret i8 %value
}

define internal preserve_nonecc void @keeps_nothing(ptr %at) nounwind {
  call void asm sideeffect "mov x19, #0", "~{x19}"()
  ret void
}

define internal i8 @shrink_wrapped(i64 %skips) nounwind ssp "frame-pointer"="non-leaf" {
  %is_skipped = icmp ne i64 %skips, 0
  br i1 %is_skipped, label %early, label %work
early:
  ret i8 0
work:
  %value = call i8 @protected()
  ret i8 %value
}

define internal i8 @protected() nounwind sspreq {
  ret i8 8
}

define i32 @main() nounwind {
  %a = call i8 @beside_the_return_address()
  %b = call i8 @out_of_reach()
  %c = call i8 @dynamic_and_realigned(i64 33)
  %d = call i8 @shrink_wrapped(i64 0)
  %ab = or i8 %a, %b
  %cd = or i8 %c, %d
  %all = or i8 %ab, %cd
  %result = zext i8 %all to i32
  ret i32 %result
}
