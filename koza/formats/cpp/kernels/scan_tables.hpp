// Up to 255 of the cuts on a slot, in rising order and in blocks of 16. A block of pivots, the
// last cut of each block, comes first.
struct Column {
  Slot slot;
  std::uint32_t first_cut;
};

// The trees, largest first, stand side by side in bands. Row k of a band holds their k-th splits,
// or the splits of one level if all trees are symmetric.
inline constexpr std::size_t band_width = 128, trees_summed_together = 8;
inline constexpr std::size_t column_part = 0, cut_part = band_width, from_part = 2 * band_width;
inline constexpr std::size_t row_size = 3 * band_width;

struct ScannedTree {
  std::uint32_t first_split;
  std::uint16_t n_rows, output;
};

template <class Forest>
void add_unscanned(const float* x, double* y, std::size_t n_events) {
  if constexpr (Forest::n_unscanned_groves > 0) {
    add_groves<Forest>(Forest::n_unscanned_groves, x, y, n_events);
  }
}
