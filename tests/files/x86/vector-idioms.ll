; test: llc
; test: llc -mcpu=x86-64-v3
; exits: 86
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) noinline {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %up = add <16 x i16> %x, splat (i16 1)
  %sum = add <16 x i16> %up, %y
  %half = lshr <16 x i16> %sum, splat (i16 1)
  %result = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %result
}

define i32 @distance(<16 x i8> %a, <16 x i8> %b) noinline {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %difference = sub <16 x i32> %x, %y
  %size = call <16 x i32> @llvm.abs.v16i32(<16 x i32> %difference, i1 true)
  %total = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %size)
  ret i32 %total
}

define <8 x i16> @high_product(<8 x i16> %a, <8 x i16> %b) noinline {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %high = lshr <8 x i32> %product, splat (i32 16)
  %result = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %result
}

define i32 @dot(<8 x i16> %a, <8 x i16> %b) noinline {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %total = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %product)
  ret i32 %total
}

define i16 @matches(<16 x i8> %group, i8 %tag) {
  %one = insertelement <16 x i8> poison, i8 %tag, i32 0
  %all = shufflevector <16 x i8> %one, <16 x i8> poison, <16 x i32> zeroinitializer
  %same = icmp eq <16 x i8> %group, %all
  %bits = bitcast <16 x i1> %same to i16
  ret i16 %bits
}

; 16 * |253 - 255| + 8 * -2 * -3 + 6
define i32 @main() {
  %mean = call <16 x i8> @average(<16 x i8> splat (i8 255), <16 x i8> splat (i8 250))
  %far = call i32 @distance(<16 x i8> %mean, <16 x i8> splat (i8 255))
  %high = call <8 x i16> @high_product(<8 x i16> splat (i16 -512), <8 x i16> splat (i16 256))
  %dot = call i32 @dot(<8 x i16> %high, <8 x i16> splat (i16 -3))
  %sum = add i32 %far, %dot
  %code = add i32 %sum, 6
  ret i32 %code
}

declare <16 x i32> @llvm.abs.v16i32(<16 x i32>, i1)
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)
