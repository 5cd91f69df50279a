define <4 x i32> @plain(<4 x i32> %a) {
  %r = add <4 x i32> %a, %a
  ret <4 x i32> %r
}

define <8 x i32> @with_avx(<8 x i32> %a, <8 x float> %b) "target-features"="+avx" {
  %n = fptosi <8 x float> %b to <8 x i32>
  %sum = add <8 x i32> %a, %n
  %r = call <8 x i32> @reversed(<8 x i32> %sum)
  ret <8 x i32> %r
}

define <8 x i32> @on_haswell(<8 x i32> %a, <8 x i32> %b) "target-cpu"="haswell" {
  %r = mul <8 x i32> %a, %b
  ret <8 x i32> %r
}

declare <8 x i32> @reversed(<8 x i32>)
