// The vector kernel for forests works on bytes. An input is replaced by its rank among the cuts
// on it, and every split of a tree is tried in turn, parents first: split k moves an event that
// is at the leaf `from` and passes its cut to the leaf k + 1. So a tree's shape costs nothing.
// Trees with more leaves than a byte can number are left to the portable kernel.

template <class Forest>
KOZA_TARGET inline std::int8_t rank_in(const Column& column, const float* x) {
  const Key key = key_in(column.slot, x);
  const Key* pivots = Forest::cuts + column.first_cut;
  const int below = 16 * count_passed(pivots, key);
  return static_cast<std::int8_t>(below + count_passed(pivots + 16 + below, key) - 128);
}

// A symmetric tree has one cut a level, which gives one more bit of the leaf's number.
template <class Forest>
KOZA_INLINE Bytes next_leaf(Bytes leaf, Bytes from, Bytes rank, Bytes cut, Bytes to) {
  if constexpr (Forest::is_symmetric) return as<Bytes>(as<Bits>(leaf) << 1) | ((rank > cut) & 1);
  return move_on(leaf, from, rank, cut, to);
}

// One event, with a tree in each lane.
template <class Forest>
KOZA_TARGET void scan_event(const float* x, double* y) {
  constexpr std::size_t n_columns = std::size(Forest::columns), n_trees = std::size(Forest::trees);
  constexpr std::size_t n_vectors = (std::min(n_trees, band_width) + byte_lanes - 1) / byte_lanes;
  constexpr std::size_t n_sums = Forest::n_outputs > 8 ? 1 : trees_summed_together;
  alignas(64) std::int8_t ranks[(n_columns + 127) / 128 * 128] = {};
  for (std::size_t c = 0; c < n_columns; ++c) ranks[c] = rank_in<Forest>(Forest::columns[c], x);

  double sums[n_sums][Forest::n_outputs] = {};
  for (std::size_t first = 0; first < n_trees; first += band_width) {
    const ScannedTree* trees = Forest::trees + first;
    const std::int8_t* row = Forest::splits + trees->first_split;
    Bytes leaf[n_vectors] = {};
    for (std::size_t k = 0; k < trees->n_rows; ++k, row += row_size) {
      const Bytes to = Bytes{} + static_cast<std::int8_t>(k + 1);
      KOZA_UNROLL
      for (std::size_t v = 0; v < n_vectors; ++v) {
        const std::int8_t* split = row + v * byte_lanes;
        const Bytes rank = look_up<n_columns>(ranks, load<Bytes>(split + column_part));
        leaf[v] = next_leaf<Forest>(leaf[v], load<Bytes>(split + from_part), rank,
                                    load<Bytes>(split + cut_part), to);
      }
    }
    alignas(64) std::uint8_t reached[sizeof leaf];
    KOZA_UNROLL
    for (std::size_t v = 0; v < n_vectors; ++v) store(reached + v * byte_lanes, leaf[v]);
    for (std::size_t t = 0; t < std::min(band_width, n_trees - first); t += trees_summed_together) {
      KOZA_UNROLL
      for (std::size_t i = 0; i < trees_summed_together; ++i) {
        const std::size_t tree = first + t + i;
        add_leaf<Forest>(std::size_t{Forest::first_leaf[tree]} + reached[t + i],
                         Forest::trees[tree].output, sums[i % n_sums]);
      }
    }
  }
  for (std::size_t k = 0; k < Forest::n_outputs; ++k) {
    y[k] = sums[0][k];
    KOZA_UNROLL
    for (std::size_t i = 1; i < n_sums; ++i) y[k] += sums[i][k];
  }
  add_unscanned<Forest>(x, y, 1);
}

inline constexpr std::size_t scan_block_size = 4 * byte_lanes;

// Up to a block of events, with an event in each lane.
template <class Forest>
KOZA_TARGET KOZA_NOINLINE void scan_block(const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_columns = std::size(Forest::columns), width = Forest::leaf_width;
  constexpr std::size_t block = scan_block_size, n_vectors = block / byte_lanes;
  alignas(64) std::int8_t ranks[n_columns][block] = {};
  for (std::size_t c = 0; c < n_columns; ++c) {
    const Column column = Forest::columns[c];
    for (std::size_t e = 0; e < n_events; ++e) {
      ranks[c][e] = rank_in<Forest>(column, x + e * Forest::n_inputs);
    }
  }

  alignas(64) double sums[Forest::n_outputs][block] = {};
  for (std::size_t t = 0; t < std::size(Forest::trees); ++t) {
    const ScannedTree& tree = Forest::trees[t];
    const std::int8_t* split = Forest::splits + tree.first_split;
    Bytes leaf[n_vectors] = {};
    for (std::size_t k = 0; k < tree.n_rows; ++k, split += row_size) {
      const Bytes to = Bytes{} + static_cast<std::int8_t>(k + 1);
      const std::int8_t* rank = ranks[static_cast<std::uint8_t>(split[column_part])];
      const Bytes from = Bytes{} + split[from_part], cut = Bytes{} + split[cut_part];
      KOZA_UNROLL
      for (std::size_t v = 0; v < n_vectors; ++v) {
        leaf[v] = next_leaf<Forest>(leaf[v], from, load<Bytes>(rank + v * byte_lanes), cut, to);
      }
    }
    alignas(64) std::uint8_t reached[block];
    KOZA_UNROLL
    for (std::size_t v = 0; v < n_vectors; ++v) store(reached + v * byte_lanes, leaf[v]);
    const double* leaves = Forest::leaves + Forest::first_leaf[t] * width;
    if constexpr (width == 1) {
      const std::size_t n_leaves = Forest::is_symmetric ? 1u << tree.n_rows : tree.n_rows + 1u;
      if (add_few_leaves(leaves, n_leaves, reached, sums[tree.output], n_events)) continue;
    }
    for (std::size_t k = 0; k < width; ++k) {
      double* sum = sums[tree.output + k];
      for (std::size_t e = 0; e < n_events; e += 8) {
        KOZA_UNROLL
        for (std::size_t i = 0; i < 8; ++i) sum[e + i] += leaves[reached[e + i] * width + k];
      }
    }
  }
  for (std::size_t e = 0; e < n_events; ++e) {
    for (std::size_t k = 0; k < Forest::n_outputs; ++k) y[e * Forest::n_outputs + k] = sums[k][e];
  }
  add_unscanned<Forest>(x, y, n_events);
}

// Not with a few large trees, which leave most lanes empty. These are rough counts of cycles.
template <class Forest>
constexpr bool scanning_one_event_pays() {
  constexpr std::size_t n_columns = std::size(Forest::columns);
  constexpr std::size_t n_rows = std::size(Forest::splits) / row_size;
  return 10 * n_columns + cycles_per_row(n_columns) * n_rows <
         4 * std::size(Forest::slots) + 2 * Forest::n_steps_saved;
}

template <class Forest>
KOZA_TARGET void scan(const float* x, double* y, std::size_t n_events) {
  std::size_t e = 0;
  if constexpr (Forest::n_outputs <= 64) {  // more sums would take too much of the stack
    while (n_events - e >= scan_block_size / 4) {
      const std::size_t count = std::min(scan_block_size, n_events - e);
      scan_block<Forest>(x + e * Forest::n_inputs, y + e * Forest::n_outputs, count);
      e += count;
    }
  }
  if constexpr (scanning_one_event_pays<Forest>()) {
    for (; e < n_events; ++e) {
      scan_event<Forest>(x + e * Forest::n_inputs, y + e * Forest::n_outputs);
    }
  } else {
    walk<Forest>(x + e * Forest::n_inputs, y + e * Forest::n_outputs, n_events - e);
  }
}
