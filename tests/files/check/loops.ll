; test: check
; A loop that surely ends within the bound is proved. One that may not is at best unknown.

define i8 @src_fixed(i8 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %sum, %x
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, 5
  br i1 %again, label %loop, label %done
done:
  ret i8 %more
}

define i8 @tgt_fixed(i8 noundef %x) {
  %r = mul i8 %x, 5
  ret i8 %r
}

define i8 @src_open(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %sum, 1
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i8 %more
}

define i8 @tgt_open(i8 noundef %n) {
  ret i8 %n
}

define i8 @src_wrong(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %sum, 1
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i8 %more
}

define i8 @tgt_wrong(i8 noundef %n) {
  %r = and i8 %n, 3
  ret i8 %r
}
