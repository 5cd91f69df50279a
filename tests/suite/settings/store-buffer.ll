define float @store_then_load(ptr %own, ptr %other) {
  store atomic float 1.0, ptr %own seq_cst, align 4
  %v = load atomic float, ptr %other seq_cst, align 4
  ret float %v
}

define double @store_then_load_double(ptr %own, ptr %other, double %x) {
  store atomic double %x, ptr %own seq_cst, align 8
  %v = load atomic double, ptr %other seq_cst, align 8
  ret double %v
}
