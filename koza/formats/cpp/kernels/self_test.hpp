inline bool is_number(const double& y) { return size_key(y) < infinity_key64; }

template <class Model>
bool gives_known_scores() {
  constexpr std::size_t n_known = std::size(Model::known_events) / n_inputs;
  constexpr std::size_t n_events = n_known + 256;  // enough for the code that takes batches
  std::vector<float> x(n_events * n_inputs);
  std::vector<double> y(n_events * n_outputs);
  for (std::size_t i = 0; i < x.size(); ++i) {
    std::memcpy(&x[i], &Model::known_events[i % (n_known * n_inputs)], sizeof(float));
  }
  for (const std::size_t count : {std::size_t{1}, n_events}) {
    const std::size_t n_scored = count == 1 ? n_known : n_events;
    for (std::size_t e = 0; e < n_scored; e += count) {
      score<Model>(&x[e * n_inputs], &y[e * n_outputs], count);
    }
    for (std::size_t i = 0; i < n_scored * n_outputs; ++i) {
      const double known = Model::known_scores[i % (n_known * n_outputs)];
      if (!is_number(y[i]) || std::abs(y[i] - known) > Model::tolerance) return false;
    }
  }
  if constexpr (Model::refuses_nan) {
    std::memset(x.data(), 0xff, n_inputs * sizeof(float));  // NaN in every input
    score<Model>(x.data(), y.data(), One{});
    if (is_number(y[0])) return false;
  }
  return true;
}
