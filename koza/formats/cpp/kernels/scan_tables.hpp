// The vector kernels for forests scan the top of each tree, which is all of a tree with up to 256
// leaves. An event starts at exit 0, and every split is tried in turn, parents first: split k moves
// an event that is at the exit `from` and passes its cut to the exit k + 1. So a tree's shape costs
// nothing. A symmetric tree has one cut a level, which gives one more bit of the exit's number.

// A column holds up to 255 of the cuts on a slot, in rising order and in blocks of 16. A block of
// pivots, the last cut of each block, comes first. A key's rank is how many cuts it passes.
struct Column {
  Slot slot;
  std::uint32_t first_cut, n_cuts;
  std::uint32_t first_mask, low_bits, high_bits;  // for blocks of events
};

struct NoByteSums {};  // leaves are added in double

// Whether some trees go on below their tops. Their groups come first.
template <class Forest>
inline constexpr bool has_large_trees = Forest::scanned_groups[0].depth > 0;

// The exit of a small tree is a leaf. From that of a large one, the event walks on.
template <class Forest, std::size_t block>
inline void add_exits(const Group& group, const std::uint8_t* reached, double* y) {
  const auto leaf = [&](std::size_t t) {
    const double* first = Forest::leaves + group.starts[t] * Forest::leaf_width;
    return first + reached[t * block] * Forest::leaf_width;
  };
  add_leaves<Forest>(group, leaf, y);
}

template <class Forest, std::size_t block>
inline void walk_from_exits(const Group& group, const std::uint8_t* reached,
                            const UnsignedKey* keys, double* y, std::size_t n_events) {
  const auto node = [&](std::size_t t, std::size_t e) {
    return Forest::exits[group.starts[t] + reached[t * block + e]];
  };
  constexpr bool is_lopsided = Forest::is_lopsided && Forest::scanned_groups[0].depth > 12;
  walk_group<Forest, block, is_lopsided>(group, node, keys, y, n_events);
}
