; test: llc -mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4
; test: run
; exits: 61
; Neighbouring words move together, and a load steps its own pointer.

@from = global [4 x i32] [i32 1, i32 2, i32 4, i32 8]
@to = global [4 x i32] zeroinitializer

define void @reverse_three(ptr noalias %to, ptr noalias %from) noinline {
  %from1 = getelementptr i32, ptr %from, i32 1
  %from2 = getelementptr i32, ptr %from, i32 2
  %a = load i32, ptr %from
  %b = load i32, ptr %from1
  %c = load i32, ptr %from2
  %to1 = getelementptr i32, ptr %to, i32 1
  %to2 = getelementptr i32, ptr %to, i32 2
  store i32 %c, ptr %to
  store i32 %b, ptr %to1
  store i32 %a, ptr %to2
  ret void
}

define i32 @digits(ptr %start, ptr %end) noinline {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %number = phi i32 [ 0, %entry ], [ %longer, %loop ]
  %digit = load i32, ptr %p
  %scaled = mul i32 %number, 3
  %longer = add i32 %scaled, %digit
  %next = getelementptr i32, ptr %p, i32 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret i32 %longer
}

define i32 @main() {
  call void @reverse_three(ptr @to, ptr @from)
  %reversed = call i32 @digits(ptr @to, ptr getelementptr (i32, ptr @to, i32 3))
  %plain = call i32 @digits(ptr @from, ptr getelementptr (i32, ptr @from, i32 3))
  %sum = add i32 %reversed, %plain
  %result = sub i32 %sum, 1
  ret i32 %result
}
