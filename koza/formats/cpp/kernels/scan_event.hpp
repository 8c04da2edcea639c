// This kernel scans one event, with a tree in each byte of a vector.

// The trees stand side by side in bands, and row k of a band holds their k-th splits. The last few
// splits above the exits form twigs. Only the twig that the event reaches is read.
inline constexpr std::size_t band_width = 64, row_size = 3 * band_width;
inline constexpr std::size_t twig_splits = 5, twig_size = 16;

// Each row waits for the exit of the one before it, so only two steps depend on that.
KOZA_INLINE Bytes move_on(Bytes exit, Bytes from, Bytes rank, Bytes cut, Bytes to) {
  const Bytes next = rank > cut ? to : from;
  return exit == from ? next : exit;
}

// A twig holds the column, the cut and the `from` of each split, and the number of its first split.
template <class Forest>
KOZA_INLINE Bytes scan_twigs(const std::uint32_t* first_twigs, const std::uint8_t* reached,
                             const std::int8_t* ranks) {
  Bytes rows[twig_size];
  KOZA_UNROLL
  for (std::size_t t = 0; t < twig_size; ++t) {
    const std::int8_t* twigs[byte_lanes / twig_size];
    KOZA_UNROLL
    for (std::size_t i = t; i < byte_lanes; i += twig_size) {
      twigs[i / twig_size] = Forest::twigs + std::size_t{first_twigs[i] + reached[i]} * twig_size;
    }
    rows[t] = load_parts(twigs);
  }
  // Four perfect shuffles put each twig into a lane.
  KOZA_UNROLL
  for (std::size_t round = 0; round < 4; ++round) {
    Bytes shuffled[twig_size];
    KOZA_UNROLL
    for (std::size_t i = 0; i < twig_size / 2; ++i) {
      shuffled[2 * i] = interleave_low(rows[i], rows[i + twig_size / 2]);
      shuffled[2 * i + 1] = interleave_high(rows[i], rows[i + twig_size / 2]);
    }
    KOZA_UNROLL
    for (std::size_t i = 0; i < twig_size; ++i) rows[i] = shuffled[i];
  }
  Bytes exit = load<Bytes>(reached);
  auto to = as<UnsignedBytes>(rows[twig_size - 1]);
  KOZA_UNROLL
  for (std::size_t k = 0; k < twig_splits; ++k) {
    const Bytes rank = look_up<std::size(Forest::columns)>(ranks, rows[3 * k]);
    exit = move_on(exit, rows[3 * k + 2], rank, rows[3 * k + 1], as<Bytes>(to += 1));
  }
  return exit;
}

template <class Forest>
KOZA_INLINE void scan_band(std::size_t band, const std::int8_t* ranks, std::uint8_t* reached) {
  constexpr std::size_t n_vectors = band_width / byte_lanes;
  Bytes exits[n_vectors] = {};
  UnsignedBytes to = {};
  for (std::size_t row = Forest::first_row[band]; row < Forest::first_row[band + 1]; ++row) {
    to += 1;
    KOZA_UNROLL
    for (std::size_t v = 0; v < n_vectors; ++v) {
      const std::int8_t* split = Forest::rows + row * row_size + v * byte_lanes;
      const Bytes rank = look_up<std::size(Forest::columns)>(ranks, load<Bytes>(split));
      const Bytes cut = load<Bytes>(split + band_width), from = load<Bytes>(split + 2 * band_width);
      if constexpr (Forest::is_symmetric) {
        exits[v] = as<Bytes>(as<Bits>(exits[v]) << 1) | ((rank > cut) & 1);
      } else {
        exits[v] = move_on(exits[v], from, rank, cut, as<Bytes>(to));
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) store(reached + v * byte_lanes, exits[v]);
  if constexpr (Forest::n_bands_with_twigs > 0) {
    if (band >= Forest::n_bands_with_twigs) return;
    const std::uint32_t* first_twigs = Forest::first_twig + band * band_width;
    for (std::size_t t = 0; t < band_width; t += byte_lanes) {
      store(reached + t, scan_twigs<Forest>(first_twigs + t, reached + t, ranks));
    }
  }
}

template <class Forest>
KOZA_TARGET KOZA_NOINLINE void scan_event(const float* x, double* y) {
  constexpr std::size_t n_groups = std::size(Forest::scanned_groups);
  alignas(64) std::int8_t ranks[(std::size(Forest::columns) + 63) / 64 * 64] = {};
  rank_event<Forest>(x, ranks);
  [[maybe_unused]] UnsignedKey keys[has_large_trees<Forest> ? std::size(Forest::slots) : 1];
  if constexpr (has_large_trees<Forest>) put_keys<Forest>(x, keys, 1);

  double sums[Forest::n_outputs] = {};
  for (std::size_t first = 0; first < n_groups; first += band_width / group_size) {
    alignas(64) std::uint8_t reached[band_width];
    scan_band<Forest>(first * group_size / band_width, ranks, reached);
    for (std::size_t g = 0; g < std::min(band_width / group_size, n_groups - first); ++g) {
      const Group& group = Forest::scanned_groups[first + g];
      if (has_large_trees<Forest> && group.depth > 0) {
        walk_from_exits<Forest, 1>(group, reached + g * group_size, keys, sums, 1);
      } else {
        add_exits<Forest, 1>(group, reached + g * group_size, sums);
      }
    }
  }
  std::copy_n(sums, Forest::n_outputs, y);
}
