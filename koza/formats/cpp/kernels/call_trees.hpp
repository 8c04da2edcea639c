template <class Forest>
void sum_trees(const float* x, double* y, std::size_t n_events) {
{% if "scan" in kernels %}
  if constexpr (Forest::is_scanned) {
#if KOZA_AVX
    // Masks of 64 bytes would outgrow the cache, so AVX-512 only adds the leaves.
    using WideSums = vbmi::SumsFor<Forest, avx2::scan_block_size>;
    if (uses_vbmi()) return avx2::scan<Forest, WideSums>(x, y, n_events);
#endif
    KOZA_RETURN_VECTOR_KERNEL(avx2, scan<Forest>(x, y, n_events))
  }
{% endif %}
  walk<Forest>(x, y, n_events);
}

// A float that passes the same cuts stands in for a double.
template <class Forest>
void put_stand_in(const double& x, std::size_t input, float& stand_in) {
  if constexpr (Forest::has_double_cuts) {
    if (has_nan_bits(x)) return set_nan(stand_in);
    const int first = Forest::first_double_cut[input], end = Forest::first_double_cut[input + 1];
    const Index passed = count_up_to(Forest::double_cuts + first, end - first, key_of(x));
    std::memcpy(&stand_in, &Forest::stand_ins[first + passed - 1], sizeof stand_in);
  } else {
    stand_in = as_float(x);
  }
}

template <class Forest>
void sum_trees(const double* x, double* y, std::size_t n_events) {
  constexpr std::size_t width = Forest::n_inputs, block = events_for_trees(width * sizeof(float));
  float rows[block * width];
  for (std::size_t first = 0; first < n_events; first += block) {
    const std::size_t count = std::min(block, n_events - first);
    for (std::size_t i = 0; i < width; ++i) {
      for (std::size_t e = 0; e < count; ++e) {
        put_stand_in<Forest>(x[(first + e) * width + i], i, rows[e * width + i]);
      }
    }
    double* sums = y + first * Forest::n_outputs;
    if constexpr (Forest::needs_ranks) {
      sum_trees<typename Forest::Ranked>(rows, sums, count);
    } else {
      sum_trees<Forest>(rows, sums, count);
    }
  }
}
