// A block of events is scanned with an event in each bit of a vector. Such a mask tells which
// events pass a cut, or have reached an exit. These functions make the masks for the cuts.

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

// A mask for each cut would not fit into the cache, so ranks are taken as two digits.
KOZA_TARGET KOZA_NOINLINE inline void put_masks_of(const Column& column, const Key* cuts,
                                                   const float* values, std::size_t n_values,
                                                   Bits* masks) {
  alignas(64) Key counts[scan_block_size];
  rank_column(column, cuts, values, n_values, counts);
  Bits ranks[8];
  KOZA_UNROLL
  for (std::size_t v = 0; v < 8; ++v) {
    const Key* four = counts + (v * byte_lanes < n_values ? v * byte_lanes : 0);
    ranks[v] = load<Bits>(four) | load<Bits>(four + lanes) << 8 |
               load<Bits>(four + 2 * lanes) << 16 | load<Bits>(four + 3 * lanes) << 24;
  }
  transpose_bits(ranks);
  Bits *low = masks + column.first_mask, *high = low + (1 << column.low_bits);
  put_at_least(ranks, column.low_bits, low);
  put_at_least(ranks + column.low_bits, column.high_bits, high);
  high[1 << column.high_bits] = Bits{};
}

// This lays out the inputs of a block as rows, four at a time. Four vectors of values are to make
// one of bytes, so among `byte_lanes` events, event e stands in lane e / 4 of vector e % 4.
template <std::size_t n_inputs>
class Transposed {
 public:
  const std::size_t n_values;  // the last event fills up the vectors

  KOZA_INLINE Transposed(const float* x, std::size_t n_events)
      : n_values((n_events + byte_lanes - 1) / byte_lanes * byte_lanes) {
    for (std::size_t v = 0; v < n_values / lanes; ++v) {
      KOZA_UNROLL
      for (std::size_t k = 0; k < lanes; ++k) {
        events[v][k] = x + std::min(v / 4 * byte_lanes + 4 * k + v % 4, n_events - 1) * n_inputs;
      }
    }
  }

  // The inputs must be asked for in rising order.
  KOZA_INLINE const float* values_of(std::size_t input) {
    if (input >= end) {
      end = std::min(input + n_rows, n_inputs);
      for (std::size_t v = 0; v < n_values / lanes; ++v) copy(events[v], rows + v * lanes);
    }
    return rows + (input + n_rows - end) * scan_block_size;
  }

 private:
  static constexpr std::size_t n_rows = n_inputs < 4 ? 1 : 4;

  KOZA_INLINE void copy(const float* const (&from)[lanes], float* to) {
    if constexpr (n_rows == 4) {
      transpose<scan_block_size>(from, static_cast<Index>(end - 4), to);
    } else {
      for (std::size_t k = 0; k < lanes; ++k) std::memcpy(to + k, from[k] + end - 1, sizeof *to);
    }
  }

  const float* events[scan_block_size / lanes][lanes];
  alignas(64) float rows[n_rows * scan_block_size];
  std::size_t end = 0;  // of the inputs that are in the rows
};

// No processor foresees reads across the events, so the next block's `n_next` events are fetched
// meanwhile, a share with each column. That does not pay where few of the inputs have cuts.
template <class Forest>
KOZA_TARGET KOZA_NOINLINE void put_masks(const float* x, std::size_t n_events, std::size_t n_next,
                                         Bits* masks) {
  constexpr std::size_t n_inputs = Forest::n_inputs, n_columns = std::size(Forest::columns);
  constexpr std::size_t per_cache_line = 64 / sizeof(float);
  constexpr bool is_dense = n_inputs < per_cache_line * n_columns;
  const std::size_t share = is_dense ? n_next * n_inputs / n_columns : 0;
  const float* next = x + n_events * n_inputs;
  Transposed<n_inputs> block(x, n_events);
  for (const Column& column : Forest::columns) {
    const float* values = block.values_of(column.slot.input);
    for (std::size_t i = 0; i < share; i += per_cache_line) __builtin_prefetch(next + i, 0, 2);
    next += share;
    put_masks_of(column, Forest::cuts + column.first_cut + 16, values, block.n_values, masks);
  }
}
