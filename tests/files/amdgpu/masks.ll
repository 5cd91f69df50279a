; Each kind of divergent branch, and a uniform one that leaves the execution mask alone.
; test: llc -mcpu=gfx1100
; test: llc -mcpu=gfx942
target triple = "amdgcn-amd-amdhsa"

define void @if_else(ptr addrspace(1) %out, ptr addrspace(3) %shared, i32 %x) {
entry:
  %is_small = icmp ult i32 %x, 10
  br i1 %is_small, label %small, label %large
small:
  store i32 %x, ptr addrspace(1) %out
  br label %done
large:
  store i32 %x, ptr addrspace(3) %shared
  br label %done
done:
  ret void
}

; The counter is uniform inside the loop, but each lane leaves with its own.
define i32 @leave_apart(i32 %x) {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 3
  %more = icmp ult i32 %next, %x
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

define void @together(ptr addrspace(1) %out, i32 inreg %mode) {
entry:
  %is_on = icmp eq i32 %mode, 1
  br i1 %is_on, label %write, label %done
write:
  store i32 5, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
