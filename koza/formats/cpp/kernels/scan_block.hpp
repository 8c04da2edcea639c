// This kernel scans a block of events, whose masks pass through one tree after the other.

// Tables count masks in quarters, a unit by which the processor can multiply as it loads.
KOZA_INLINE Bits* mask_at(Bits* masks, std::size_t quarters) {
  return static_cast<Bits*>(static_cast<void*>(as<char*>(masks) + quarters * (byte_lanes / 4)));
}

// A split holds the masks for the high and the low digit of the least rank that passes, and `from`.
KOZA_INLINE Bits passing(const std::uint16_t* split, Bits* masks) {
  const Bits* high = mask_at(masks, split[0]);
  return high[1] | (high[0] & *mask_at(masks, split[1]));
}

// Writes the exit that each event reaches.
template <bool is_symmetric>
KOZA_TARGET KOZA_NOINLINE void scan_tree(const std::uint16_t* split, std::size_t n_splits,
                                         Bits* masks, std::uint8_t* reached) {
  Bits bits[8] = {};
  if constexpr (is_symmetric) {
    KOZA_UNROLL
    for (std::size_t b = 0; b < 8; ++b) {
      if (b < n_splits) bits[b] = passing(split + 3 * (n_splits - 1 - b), masks);
    }
  } else {
    Bits at[256 + 8];
    at[0] = ~Bits{};
    for (std::size_t k = 0; k < n_splits; ++k, split += 3) {
      Bits& from = *mask_at(at, split[2]);
      const Bits moved = from & passing(split, masks);
      from ^= moved;
      at[k + 1] = moved;
    }
    // A bit of the exit's number is set for the events at any exit that has this bit.
    KOZA_UNROLL
    for (std::size_t i = 1; i < 8; ++i) at[n_splits + i] = Bits{};
    for (std::size_t first = 0; first <= n_splits; first += 8) {
      const Bits* m = at + first;
      const Bits second_two = m[2] | m[3], last_two = m[6] | m[7];
      const Bits last_four = m[4] | m[5] | last_two;
      const Bits any = m[0] | m[1] | second_two | last_four;
      bits[0] |= m[1] | m[3] | m[5] | m[7];
      bits[1] |= second_two | last_two;
      bits[2] |= last_four;
      KOZA_UNROLL
      for (std::size_t b = 3; b < 8; ++b) {
        if (first >> b & 1) bits[b] |= any;
      }
    }
  }
  transpose_bits(bits);
  KOZA_UNROLL
  for (std::size_t v = 0; v < 8; ++v) store(reached + v * byte_lanes, bits[v]);
}

template <class Forest, class Sums>
KOZA_TARGET KOZA_NOINLINE void scan_block(const float* x, double* y, std::size_t n_events,
                                          std::size_t n_next) {
  constexpr std::size_t block = scan_block_size, n_outputs = Forest::n_outputs;
  Bits masks[Forest::n_masks];
  put_masks<Forest>(x, n_events, n_next, masks);
  UnsignedKey keys[has_large_trees<Forest> ? block * std::size(Forest::slots) : 1];
  if constexpr (has_large_trees<Forest>) put_keys<Forest>(x, keys, n_events);

  std::fill_n(y, n_events * n_outputs, 0.0);
  [[maybe_unused]] Sums byte_sums;
  const std::uint32_t* first = Forest::first_split;
  for (const Group group : Forest::scanned_groups) {
    alignas(64) std::uint8_t reached[group_size * block];
    for (std::size_t t = 0; t < group_size; ++t, ++first) {
      scan_tree<Forest::is_symmetric>(Forest::splits + 3 * first[0], first[1] - first[0], masks,
                                      reached + t * block);
    }
    if constexpr (!std::is_same_v<Sums, NoByteSums>) {
      byte_sums.add_group(group.output, reached, y, n_events);
    } else if (has_large_trees<Forest> && group.depth > 0) {
      walk_from_exits<Forest, block>(group, reached, keys, y, n_events);
    } else {
      for (std::size_t e = 0; e < n_events; ++e) {
        add_exits<Forest, block>(group, reached + e, y + e * n_outputs);
      }
    }
  }
}
