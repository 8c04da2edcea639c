// This kernel scans a block of events, with an event in each bit of a vector. Such a mask tells
// which events pass a cut, or have reached an exit.

inline constexpr std::size_t scan_block_size = 8 * byte_lanes;

// Eight vectors with a byte for each event become a mask for each bit of those bytes, and back.
KOZA_INLINE void transpose_bits(Bits (&vectors)[8]) {
  KOZA_UNROLL
  for (unsigned round = 0; round < 3; ++round) {
    const unsigned distance = 1 << round, kept = 0x01010101 * (0x0f3355 >> 8 * round & 0xff);
    KOZA_UNROLL
    for (unsigned i = 0; i < 8; ++i) {
      if (i & distance) continue;
      const Bits swapped = ((vectors[i] >> distance) ^ vectors[i + distance]) & kept;
      vectors[i] ^= swapped << distance;
      vectors[i + distance] ^= swapped;
    }
  }
}

// masks[n] gets the events whose number is at least n. That number has these bits, lowest first.
KOZA_INLINE void put_at_least(const Bits* bits, std::size_t n_bits, Bits* masks) {
  masks[0] = ~Bits{};
  for (std::size_t b = 0, size = 1; b < n_bits; ++b, size *= 2) {
    for (std::size_t n = 0; n < size; ++n) {
      masks[size + n] = masks[n] & bits[b];
      masks[n] |= bits[b];
    }
  }
}

// Four vectors of keys make one of bytes, so the key of event e stands at [e % 4][e / 4].
using KeysOfBlock = Key[4][scan_block_size / 4];

KOZA_INLINE Bits ranks_of(const KeysOfBlock& floats, std::size_t first, const Column& column,
                          const Key* pivots) {
  Ints keys[4], counts[4] = {};
  KOZA_UNROLL
  for (std::size_t i = 0; i < 4; ++i) {
    const Ints bits = load<Ints>(floats[i] + first), size = bits & 0x7fffffff, sign = bits >> 31;
    keys[i] = size > infinity_key ? Ints{} + column.slot.missing : (size ^ sign) - sign;
  }
  // A few cuts are all tried. Among many, the pivots lead to the block that each event must try.
  const bool are_few = column.n_cuts <= 8 * lanes;
  const std::int32_t n_tried = are_few ? column.n_cuts : column.n_cuts / 16;
  const Key* tried = are_few ? pivots + 16 : pivots;
  for (std::int32_t k = 0; k < n_tried; ++k) {
    KOZA_UNROLL
    for (std::size_t i = 0; i < 4; ++i) counts[i] += keys[i] < tried[k];
  }
  Bits ranks = {};
  KOZA_UNROLL
  for (std::size_t i = 0; i < 4; ++i) ranks |= as<Bits>(counts[i] + n_tried) << 8 * i;
  if (are_few) return ranks;

  Key each_key[4 * lanes];
  std::uint8_t blocks[byte_lanes], within[byte_lanes];
  KOZA_UNROLL
  for (std::size_t i = 0; i < 4; ++i) store(each_key + i * lanes, keys[i]);
  store(blocks, ranks << 4);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    KOZA_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
      const Key *cuts = pivots + 16 + blocks[4 * lane + i], key = each_key[i * lanes + lane];
      within[4 * lane + i] = static_cast<std::uint8_t>(count_passed(cuts, key));
    }
  }
  return ranks << 4 | load<Bits>(within);
}

// A mask for each cut would not fit into the cache, so ranks are taken as two digits.
template <std::size_t n_inputs>
KOZA_TARGET KOZA_NOINLINE void put_masks(const Column& column, const Key* cuts, const float* x,
                                         std::size_t n_events, KeysOfBlock& floats, Bits* masks) {
  x += column.slot.input;
  std::size_t e = 0;
  for (; e < n_events / 4; ++e, x += 4 * n_inputs) {
    KOZA_UNROLL
    for (std::size_t i = 0; i < 4; ++i) floats[i][e] = bits_as<Key>(x[i * n_inputs]);
  }
  for (std::size_t i = 0; i < n_events % 4; ++i) floats[i][e] = bits_as<Key>(x[i * n_inputs]);
  Bits ranks[8] = {};
  for (std::size_t v = 0; v * byte_lanes < n_events; ++v) {
    ranks[v] = ranks_of(floats, v * lanes, column, cuts + column.first_cut);
  }
  transpose_bits(ranks);
  Bits *low = masks + column.first_mask, *high = low + (1 << column.low_bits);
  put_at_least(ranks, column.low_bits, low);
  put_at_least(ranks + column.low_bits, column.high_bits, high);
  high[1 << column.high_bits] = Bits{};
}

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

template <class Forest>
KOZA_TARGET KOZA_NOINLINE void scan_block(const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t block = scan_block_size, n_outputs = Forest::n_outputs;
  Bits masks[Forest::n_masks];
  alignas(64) KeysOfBlock floats = {};
  for (const Column& column : Forest::columns) {
    put_masks<Forest::n_inputs>(column, Forest::cuts, x, n_events, floats, masks);
  }
  UnsignedKey keys[has_large_trees<Forest> ? block * std::size(Forest::slots) : 1];
  if constexpr (has_large_trees<Forest>) put_keys<Forest>(x, keys, n_events);

  std::fill_n(y, n_events * n_outputs, 0.0);
  const std::uint32_t* first = Forest::first_split;
  for (const Group group : Forest::scanned_groups) {
    alignas(64) std::uint8_t reached[group_size * block];
    for (std::size_t t = 0; t < group_size; ++t, ++first) {
      scan_tree<Forest::is_symmetric>(Forest::splits + 3 * first[0], first[1] - first[0], masks,
                                      reached + t * block);
    }
    if (has_large_trees<Forest> && group.depth > 0) {
      walk_from_exits<Forest, block>(group, reached, keys, y, n_events);
    } else {
      for (std::size_t e = 0; e < n_events; ++e) {
        add_exits<Forest, block>(group, reached + e, y + e * n_outputs);
      }
    }
  }
}
