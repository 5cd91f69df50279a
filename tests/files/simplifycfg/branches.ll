; test: opt -passes=simplifycfg
; exits: 30
@g = global i32 0

define i32 @constant_and_empty() {
entry:
  br i1 true, label %empty, label %never
never:
  store i32 1, ptr @g
  br label %done
empty:
  br label %done
done:
  %result = phi i32 [ 1, %never ], [ 2, %empty ]
  ret i32 %result
}

define i32 @to_select(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %else
then:
  %sum = add nsw i32 %x, 1
  ret i32 %sum
else:
  ret i32 %x
}

define i32 @division_and_load_stay(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %divide, label %middle
divide:
  %quotient = udiv i32 100, %x
  br label %middle
middle:
  %first = phi i32 [ %quotient, %divide ], [ 3, %entry ]
  %is.null = icmp eq ptr %p, null
  br i1 %is.null, label %done, label %read
read:
  %loaded = load i32, ptr %p
  br label %done
done:
  %result = phi i32 [ %loaded, %read ], [ %first, %middle ]
  ret i32 %result
}

; The second test is poison when the first fails, so the two are joined by a select.
define i32 @common_destination(i32 %x, i32 %amount) {
entry:
  %in.range = icmp ult i32 %amount, 32
  br i1 %in.range, label %inner, label %done
inner:
  %shifted = lshr i32 %x, %amount
  %is.one = icmp eq i32 %shifted, 1
  br i1 %is.one, label %both, label %done
both:
  store volatile i32 1, ptr @g
  br label %done
done:
  ret i32 4
}

define i32 @implied(i32 %x) {
entry:
  %small = icmp ult i32 %x, 5
  br i1 %small, label %inner, label %done
inner:
  store volatile i32 1, ptr @g
  %large = icmp ugt i32 %x, 9
  br i1 %large, label %never, label %done
never:
  store volatile i32 2, ptr @g
  br label %done
done:
  ret i32 5
}

define i32 @store_after_store(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %done
then:
  store i32 6, ptr %p
  br label %done
done:
  %result = load i32, ptr %p
  ret i32 %result
}

; The memory may be constant, or another thread's.
define i32 @store_after_load_stays(i1 %c, ptr %p) {
entry:
  %result = load i32, ptr %p
  br i1 %c, label %then, label %done
then:
  store i32 0, ptr %p
  br label %done
done:
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @constant_and_empty()
  %r2 = call i32 @to_select(i1 true, i32 3)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @division_and_load_stay(i1 false, i32 0, ptr null)
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @common_destination(i32 1, i32 40)
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @implied(i32 1)
  %sum5 = add i32 %sum4, %r5
  %r6 = call i32 @store_after_store(i1 true, ptr @g)
  %sum6 = add i32 %sum5, %r6
  %r7 = call i32 @store_after_load_stays(i1 false, ptr @g)
  %sum7 = add i32 %sum6, %r7
  ret i32 %sum7
}
