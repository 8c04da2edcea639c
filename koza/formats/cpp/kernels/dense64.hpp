// This is the portable kernel, compiled for wider registers.
template <class Layer, class Number>
KOZA_TARGET __attribute__((flatten)) void dense64(const Number* in, double* out, Index n_rows) {
  dense_rows<Layer>(in, out, n_rows);
}
