; test: llc
; exits: 12
$shared = comdat any

@zeroed = global [1000000 x i8] zeroinitializer
@tentative = common global i32 0, align 4
@text = private unnamed_addr constant [6 x i8] c"a\22b\5C\0A\00", align 1
@pointers = constant { i8, ptr, i32 } { i8 1, ptr getelementptr (i8, ptr @text, i64 2), i32 -1 }
@distance = internal constant i32 trunc (i64 sub (i64 ptrtoint (ptr @numbers to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@numbers = hidden global <{ i24, <4 x i1>, half, i128 }> <{ i24 5, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, half 1.0, i128 -2 }>
@shared = linkonce_odr global i32 7, comdat
@"odd name" = weak protected global i16 3, section "own", align 64
@absent = extern_weak global i32
@second_name = alias i32, ptr @shared
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @start, ptr null }]

define internal void @start() nounwind {
  store i32 5, ptr @tentative
  ret void
}

define i32 @main() nounwind {
  %a = load i32, ptr @tentative
  %b = load i32, ptr @second_name
  %is_there = icmp ne ptr @absent, null
  %sum = add i32 %a, %b
  %r = select i1 %is_there, i32 0, i32 %sum
  ret i32 %r
}
