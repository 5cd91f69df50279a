; test: opt -passes=reassociate
; exits: 103
define i32 @cancels(i32 %x, i32 %y) {
  %a = add nsw i32 %x, 5
  %b = sub nsw i32 %a, %y
  %c = add nsw i32 %b, 7
  %d = sub nsw i32 %c, %x
  ret i32 %d
}

define i32 @repeats(i32 %x, i32 %y) {
  %a = xor i32 %x, %y
  %b = xor i32 %a, 3
  %c = xor i32 %b, %x
  ret i32 %c
}

; %x and %y meet first, so that licm can hoist their sum. The flags do not hold for the new order.
define i32 @invariants_meet(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = add nsw i32 %i, %x
  %next = add nsw i32 %a, %y
  %more = icmp slt i32 %next, 80
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; The inner sum is needed anyway, so it is a term.
define i32 @shared(i32 %x) {
  %a = add i32 %x, 1
  %b = add i32 %a, 2
  %c = mul i32 %a, %b
  ret i32 %c
}

define i32 @main() {
  %a = call i32 @cancels(i32 100, i32 2)
  %b = call i32 @repeats(i32 77, i32 2)
  %c = call i32 @invariants_meet(i32 5, i32 2)
  %d = call i32 @shared(i32 1)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  ret i32 %sum
}
