template <class Shape, class Weight, class Number>
KOZA_NOINLINE void dense_of_shape(const double* bias, const Weight* weights, const Number* in,
                                  double* out, Index n_rows) {
  KOZA_RETURN_VECTOR_KERNEL(avx512, dense64<Shape>(bias, weights, in, out, n_rows))
  dense_rows<Shape>(bias, weights, in, out, n_rows);
}

template <class Layer, class Number>
void dense(const Number* in, double* out, Index n_rows) {
  dense_of_shape<typename Layer::Shape>(Layer::bias, Layer::weights, in, out, n_rows);
}
