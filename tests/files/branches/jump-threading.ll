; test: opt -passes=jump-threading
; exits: 122

; One predecessor sets the flag, and %sum is needed after the copy.
define i32 @flag(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %flag = phi i1 [ true, %set ], [ %d, %entry ]
  %sum = add i32 %x, 1
  br i1 %flag, label %yes, label %no
yes:
  ret i32 %sum
no:
  ret i32 0
}

define i32 @tested_twice(i32 %x, ptr %p) {
entry:
  %small = icmp ult i32 %x, 5
  br i1 %small, label %note, label %join
note:
  store i32 %x, ptr %p
  br label %join
join:
  %medium = icmp ult i32 %x, 10
  br i1 %medium, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 100
}

define i32 @through_a_select(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %choose, label %join
choose:
  %chosen = select i1 %d, i32 0, i32 %x
  br label %join
join:
  %value = phi i32 [ %chosen, %choose ], [ %x, %entry ]
  %zero = icmp eq i32 %value, 0
  br i1 %zero, label %yes, label %no
yes:
  ret i32 7
no:
  ret i32 %value
}

; The test on the back edge is of the previous %i, and the header is not copied for the first iteration.
define i32 @header_stays() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 8
  br i1 %more, label %body, label %end
body:
  %next = add i32 %i, 1
  br label %loop
end:
  ret i32 %i
}

declare void @barrier() convergent

define i32 @convergent_stays(i1 %c, i1 %d) convergent {
entry:
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %flag = phi i1 [ true, %set ], [ %d, %entry ]
  call void @barrier()
  br i1 %flag, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @main() {
  %slot = alloca i32
  %a = call i32 @flag(i1 true, i1 false, i32 4)
  %b = call i32 @tested_twice(i32 3, ptr %slot)
  %c = call i32 @tested_twice(i32 7, ptr %slot)
  %d = call i32 @tested_twice(i32 10, ptr %slot)
  %e = call i32 @through_a_select(i1 true, i1 true, i32 3)
  %f = call i32 @header_stays()
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %ef = add i32 %e, %f
  %abcd = add i32 %ab, %cd
  %all = add i32 %abcd, %ef
  ret i32 %all
}
