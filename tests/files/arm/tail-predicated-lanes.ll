; test: llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; exits: 30
; Armv8.1-M with MVE: the last pass over 6 elements has two inactive lanes, which must hold %filler on exit.
; If the loop becomes dlstp/letp, a register copy of %filler inside it must still write all four lanes.
; Final vector is <6, 7, 8, 9>; main exits with 30.
@samples = global [8 x i32] [i32 50, i32 50, i32 50, i32 50, i32 5, i32 6, i32 70, i32 70], align 16
@padding = global <4 x i32> <i32 90, i32 90, i32 8, i32 9>, align 16

define i32 @last_chunk(ptr %src, ptr %pad, i32 %n) noinline {
entry:
  %filler = load <4 x i32>, ptr %pad, align 4
  %up = add i32 %n, 3
  %limit = and i32 %up, -4
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %chunk, label %none
chunk:
  %i = phi i32 [ 0, %entry ], [ %i.next, %chunk ]
  %on = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 %n)
  %at = getelementptr inbounds i32, ptr %src, i32 %i
  %in = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %at, <4 x i1> %on, <4 x i32> zeroinitializer)
  %inc = add <4 x i32> %in, splat (i32 1)
  %mixed = select <4 x i1> %on, <4 x i32> %inc, <4 x i32> %filler
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %mixed, ptr align 4 %at, <4 x i1> %on)
  %i.next = add i32 %i, 4
  %done = icmp eq i32 %i.next, %limit
  br i1 %done, label %out, label %chunk
out:
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %mixed)
  ret i32 %total
none:
  ret i32 0
}

define i32 @main() {
  %t = call i32 @last_chunk(ptr @samples, ptr @padding, i32 6)
  ret i32 %t
}
