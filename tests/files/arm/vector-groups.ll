; test: llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; exits: 27
; A group of four vectors takes half of the registers, and one addition here could name three groups.

@in = global [16 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15]
@out = global [16 x i32] zeroinitializer

define void @mix(ptr %first, ptr %second, ptr %to) noinline {
  %x = load <16 x i32>, ptr %first, align 4
  %y = load <16 x i32>, ptr %second, align 4
  %x0 = shufflevector <16 x i32> %x, <16 x i32> poison, <4 x i32> <i32 0, i32 4, i32 8, i32 12>
  %y0 = shufflevector <16 x i32> %y, <16 x i32> poison, <4 x i32> <i32 0, i32 4, i32 8, i32 12>
  %x1 = shufflevector <16 x i32> %x, <16 x i32> poison, <4 x i32> <i32 1, i32 5, i32 9, i32 13>
  %y1 = shufflevector <16 x i32> %y, <16 x i32> poison, <4 x i32> <i32 1, i32 5, i32 9, i32 13>
  %x2 = shufflevector <16 x i32> %x, <16 x i32> poison, <4 x i32> <i32 2, i32 6, i32 10, i32 14>
  %y2 = shufflevector <16 x i32> %y, <16 x i32> poison, <4 x i32> <i32 2, i32 6, i32 10, i32 14>
  %x3 = shufflevector <16 x i32> %x, <16 x i32> poison, <4 x i32> <i32 3, i32 7, i32 11, i32 15>
  %y3 = shufflevector <16 x i32> %y, <16 x i32> poison, <4 x i32> <i32 3, i32 7, i32 11, i32 15>
  %sum0 = add <4 x i32> %x0, %y3
  %sum1 = add <4 x i32> %x1, %y2
  %sum2 = add <4 x i32> %x2, %y1
  %sum3 = add <4 x i32> %x3, %y0
  %low = shufflevector <4 x i32> %sum0, <4 x i32> %sum1, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %high = shufflevector <4 x i32> %sum2, <4 x i32> %sum3, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %all = shufflevector <8 x i32> %low, <8 x i32> %high, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  store <16 x i32> %all, ptr %to, align 4
  ret void
}

define i32 @main() {
  call void @mix(ptr @in, ptr @in, ptr @out)
  %last = load i32, ptr getelementptr (i32, ptr @out, i32 15)
  ret i32 %last
}
