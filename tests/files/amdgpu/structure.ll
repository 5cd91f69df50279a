; Edges go through hubs until each divergent branch skips one region, and each divergent cycle has one way in and out.
; test: llc -O0 -stop-after=structurizecfg
target triple = "amdgcn-amd-amdhsa"

define i32 @either(i1 %a, i1 %b, i32 %x) {
entry:
  br i1 %a, label %then, label %second
second:
  br i1 %b, label %then, label %done
then:
  %doubled = shl i32 %x, 1
  br label %done
done:
  %result = phi i32 [ %doubled, %then ], [ 0, %second ]
  ret i32 %result
}

define i32 @two_entries(i1 %skips, i32 %x) {
entry:
  br i1 %skips, label %halve, label %lower
lower:
  %a = phi i32 [ %x, %entry ], [ %halved, %halve ]
  %lowered = sub i32 %a, 1
  br label %halve
halve:
  %b = phi i32 [ %x, %entry ], [ %lowered, %lower ]
  %halved = lshr i32 %b, 1
  %more = icmp ugt i32 %halved, 3
  br i1 %more, label %lower, label %done
done:
  ret i32 %halved
}

; The same shape as @either needs nothing when all lanes agree.
define i32 @uniform(i1 inreg %a, i1 inreg %b, i32 inreg %x) {
entry:
  br i1 %a, label %then, label %second
second:
  br i1 %b, label %then, label %done
then:
  br label %done
done:
  %result = phi i32 [ %x, %then ], [ 0, %second ]
  ret i32 %result
}
