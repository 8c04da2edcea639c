// Judged by the bits, since -ffast-math lets a compiler assume that there is no NaN.
inline bool is_number(const double& y) {
  constexpr std::uint64_t exponent = 0x7ff0000000000000;
  std::uint64_t bits;
  std::memcpy(&bits, &y, sizeof bits);
  return (bits & exponent) != exponent;
}

template <class Model>
bool gives_known_scores(std::size_t fold) {
  constexpr std::size_t n_known = std::size(Model::known_events) / n_inputs;
  constexpr std::size_t n_events = n_known + 256;  // enough for the code that takes batches
  std::vector<float> x(n_events * n_inputs);
  std::vector<double> y(n_events * n_outputs);
  for (std::size_t i = 0; i < x.size(); ++i) {
    std::memcpy(&x[i], &Model::known_events[i % (n_known * n_inputs)], sizeof(float));
  }
  for (const std::size_t count : {std::size_t{1}, n_events}) {
    for (std::size_t e = 0; e < n_events; e += count) {
      run(fold, &x[e * n_inputs], &y[e * n_outputs], count);
    }
    for (std::size_t i = 0; i < y.size(); ++i) {
      const double known = Model::known_scores[i % (n_known * n_outputs)];
      if (!is_number(y[i]) || std::abs(y[i] - known) > Model::tolerance) return false;
    }
  }
  if constexpr (Model::refuses_nan) {
    std::memset(x.data(), 0xff, n_inputs * sizeof(float));  // NaN in every input
    run(fold, x.data(), y.data(), 1);
    if (is_number(y[0])) return false;
  }
  return true;
}
