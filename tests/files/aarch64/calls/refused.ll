; What the target cannot do is named.
; test: llc -mtriple=aarch64-linux-gnu

declare tailcc void @many([10 x i64])

define aarch64_sve_vector_pcs void @unknown_convention() {
  ret void
}

define tailcc void @signed_and_growing() "sign-return-address"="all" {
  musttail call tailcc void @many([10 x i64] zeroinitializer)
  ret void
}
