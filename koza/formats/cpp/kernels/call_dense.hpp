template <class Layer, class Number>
KOZA_NOINLINE void dense(const Number* in, double* out, Index n_rows) {
  KOZA_RETURN_VECTOR_KERNEL(dense64<Layer>(in, out, n_rows))
  dense_rows<Layer>(in, out, n_rows);
}
