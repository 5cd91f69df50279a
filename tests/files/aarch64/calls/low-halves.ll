; A call keeps only the low half of v8 to v15: enough for a double, and not for a vector.
; test: llc -mtriple=aarch64-linux-gnu

declare void @plain()
declare aarch64_vector_pcs void @keeps_vectors()

define double @double_stays(double %x) nounwind {
  call void @plain()
  ret double %x
}

define <2 x double> @vector_is_spilled(<2 x double> %x) nounwind {
  call void @plain()
  ret <2 x double> %x
}

define <2 x double> @vector_stays(<2 x double> %x) nounwind {
  call aarch64_vector_pcs void @keeps_vectors()
  ret <2 x double> %x
}

define aarch64_vector_pcs void @saves_whole_registers() nounwind {
  call void @plain()
  ret void
}
