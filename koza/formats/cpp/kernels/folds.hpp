// Each fold's events are gathered, a block at a time, so that they are still scored in batches.
template <class Number>
void run_folds(const float* x, const Number* numbers, double* y, std::size_t n_events) {
  constexpr std::size_t block = std::clamp<std::size_t>(8192 / (n_inputs + 2 * n_outputs), 1, 256);
  float events[block * n_inputs];
  double scores[block * n_outputs];
  std::size_t places[block];
  for (std::size_t fold = 0; fold < n_folds; ++fold) {
    for (std::size_t e = 0; e < n_events;) {
      std::size_t count = 0;
      for (; e < n_events && count < block; ++e) {
        places[count] = e;
        count += static_cast<std::uint64_t>(numbers[e]) % n_folds == fold;
      }
      if (count == 0) break;
      for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(x + places[i] * n_inputs, n_inputs, events + i * n_inputs);
      }
      run(fold, events, scores, count);
      for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(scores + i * n_outputs, n_outputs, y + places[i] * n_outputs);
      }
    }
  }
}
