// These rough counts of cycles choose among the kernels for a forest.

template <class Forest>
constexpr std::size_t cycles_of_walk = 4 * std::size(Forest::slots) + 3 * Forest::n_steps_saved;

template <class Forest>
constexpr std::size_t cycles_of_event() {
  if constexpr (can_look_up && Forest::has_rows) {
    const std::size_t n_columns = std::size(Forest::columns);
    const std::size_t n_bands = std::size(Forest::first_row) - 1;
    const std::size_t n_rows = Forest::first_row[n_bands] + 16 * Forest::n_bands_with_twigs;
    const std::size_t per_vector = 2 + (n_columns + table_lanes - 1) / table_lanes;
    return std::min(10 * n_columns + n_rows * band_width / byte_lanes * per_vector,
                    cycles_of_walk<Forest>);
  }
  return cycles_of_walk<Forest>;
}

template <class Forest, class Sums = SumsFor<Forest, scan_block_size>>
KOZA_TARGET void scan(const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_in = Forest::n_inputs, n_out = Forest::n_outputs;
  constexpr std::size_t alone = cycles_of_event<Forest>();
  // A block takes this long however few events it has, but is quicker to add their leaves.
  constexpr std::size_t n_trees = std::size(Forest::first_split);
  constexpr std::size_t together =
      2 * std::size(Forest::splits) + 40 * n_trees + 150 * std::size(Forest::columns);
  constexpr std::size_t fewest =
      std::clamp<std::size_t>(together / (alone + 2 * n_trees), 4, scan_block_size);
  std::size_t e = 0;
  while (n_events - e >= fewest) {
    const std::size_t count = std::min(scan_block_size, n_events - e);
    const std::size_t n_next = std::min(scan_block_size, n_events - e - count);
    scan_block<Forest, Sums>(x + e * n_in, y + e * n_out, count, n_next);
    e += count;
  }
  if constexpr (alone < cycles_of_walk<Forest>) {
    for (; e < n_events; ++e) scan_event<Forest>(x + e * n_in, y + e * n_out);
  } else {
    walk<Forest>(x + e * n_in, y + e * n_out, n_events - e);
  }
}
