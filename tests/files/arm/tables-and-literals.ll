; test: llc -mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4
; test: run
; exits: 58
; A table branch, a `cbz` and a float from a literal pool, each of which has to find its place.

@word = global i32 3

define i32 @step(i32 %code, i32 %x) noinline {
  switch i32 %code, label %other [ i32 0, label %add  i32 1, label %load  i32 2, label %scale  i32 3, label %flip  i32 4, label %shift ]
add:
  %sum = add i32 %x, 20
  ret i32 %sum
load:
  %word = load volatile i32, ptr @word
  %less = sub i32 %x, %word
  ret i32 %less
scale:
  %real = sitofp i32 %x to float
  %scaled = fmul float %real, 0x3FFB333340000000
  %whole = fptosi float %scaled to i32
  ret i32 %whole
flip:
  %flipped = xor i32 %x, 1
  ret i32 %flipped
shift:
  %shifted = shl i32 %x, 1
  ret i32 %shifted
other:
  ret i32 %x
}

define i32 @steps(i32 %count) noinline {
entry:
  %is_none = icmp eq i32 %count, 0
  br i1 %is_none, label %done, label %loop
loop:
  %code = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ 0, %entry ], [ %y, %loop ]
  %y = call i32 @step(i32 %code, i32 %x)
  %next = add i32 %code, 1
  %more = icmp ne i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %y, %loop ]
  ret i32 %result
}

define i32 @main() {
  %none = call i32 @steps(i32 0)
  %all = call i32 @steps(i32 6)
  %sum = add i32 %none, %all
  ret i32 %sum
}
