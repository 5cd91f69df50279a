; test: opt -passes=simplifycfg
; test: opt -passes=simplifycfg<switch-to-lookup>
; exits: 94
@g = global i32 0

define i32 @chain(i32 %x) {
entry:
  %is.1 = icmp eq i32 %x, 1
  br i1 %is.1, label %done, label %not.1
not.1:
  %is.2 = icmp eq i32 %x, 2
  br i1 %is.2, label %done, label %not.2
not.2:
  %is.4 = icmp eq i32 %x, 4
  br i1 %is.4, label %done, label %other
other:
  br label %done
done:
  %result = phi i32 [ 70, %entry ], [ 11, %not.1 ], [ 50, %not.2 ], [ 9, %other ]
  ret i32 %result
}

define i32 @evenly_spaced(i8 %x) {
entry:
  switch i8 %x, label %done [ i8 -1, label %a  i8 0, label %b  i8 1, label %c ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ 10, %a ], [ 13, %b ], [ 16, %c ]
  ret i32 %result
}

define i32 @sparse_stays(i32 %x) {
entry:
  switch i32 %x, label %done [ i32 1, label %a  i32 100, label %b  i32 1000, label %c ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ 3, %a ], [ 1, %b ], [ 7, %c ]
  ret i32 %result
}

define i32 @either(i32 %x) {
entry:
  %is.7 = icmp eq i32 %x, 7
  %is.8 = icmp eq i32 %x, 8
  %any = or i1 %is.7, %is.8
  br i1 %any, label %then, label %done
then:
  store volatile i32 1, ptr @g
  br label %done
done:
  ret i32 1
}

define i32 @impossible_case(i32 %x) {
entry:
  %even = and i32 %x, 6
  switch i32 %even, label %done [ i32 1, label %odd  i32 2, label %two ]
odd:
  store volatile i32 1, ptr @g
  br label %done
two:
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ 1, %odd ], [ 2, %two ]
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @chain(i32 4)
  %r2 = call i32 @chain(i32 3)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @chain(i32 -1)
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @evenly_spaced(i8 1)
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @evenly_spaced(i8 2)
  %sum5 = add i32 %sum4, %r5
  %r6 = call i32 @sparse_stays(i32 1000)
  %sum6 = add i32 %sum5, %r6
  %r7 = call i32 @either(i32 8)
  %sum7 = add i32 %sum6, %r7
  %r8 = call i32 @impossible_case(i32 3)
  %sum8 = add i32 %sum7, %r8
  ret i32 %sum8
}
