// These functions count the cuts of a column that a value passes. Their steps are loops of their
// own, so that no step waits for the one before it.

inline constexpr std::size_t scan_block_size = 8 * byte_lanes;

// As `key_in` does, for the bits of floats.
KOZA_INLINE Ints keys_of(Ints bits, Ints missing) {
  const Ints size = bits & 0x7fffffff, sign = bits >> 31;
  return size > infinity_key ? missing : (size ^ sign) - sign;
}

// In one step, g++ would narrow the lanes one by one.
KOZA_INLINE auto as_bytes(Ints x) {
  typedef std::int16_t Halves __attribute__((vector_size(2 * lanes)));
  typedef std::int8_t Quarters __attribute__((vector_size(lanes)));
  return __builtin_convertvector(__builtin_convertvector(x, Halves), Quarters);
}

// A column of one event stands in each lane. Once unrolled, the columns are constants.
template <class Forest>
KOZA_INLINE void rank_event(const float* x, std::int8_t* ranks) {
  constexpr std::size_t n_columns = std::size(Forest::columns);
  constexpr std::size_t n_vectors = (n_columns + lanes - 1) / lanes;
  alignas(64) Key keys[n_vectors][lanes], below[n_vectors][lanes], blocks[n_vectors][lanes];
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) {
    Key bits[lanes], missing[lanes], pivots[lanes];
    KOZA_UNROLL
    for (std::size_t k = 0; k < lanes; ++k) {
      const Column& column = Forest::columns[std::min(v * lanes + k, n_columns - 1)];
      bits[k] = bits_as<Key>(x[column.slot.input]);
      missing[k] = column.slot.missing;
      pivots[k] = static_cast<Key>(column.first_cut);
    }
    store(keys[v], keys_of(load<Ints>(bits), load<Ints>(missing)));
    Ints count = {};
    if constexpr (Forest::has_many_cuts) {
      count = count_in_windows<16>(Forest::cuts, pivots, keys[v]) << 4;
    }
    store(below[v], count - 128);
    store(blocks[v], load<Ints>(pivots) + 16 + count);
  }
  for (std::size_t v = 0; v < n_vectors; ++v) {
    const Ints within = count_in_windows<16>(Forest::cuts, blocks[v], keys[v]);
    store(ranks + v * lanes, as_bytes(load<Ints>(below[v]) + within));
  }
}

// An event of one column stands in each lane. A few cuts are all tried. Among many, every eighth
// leads to the window that a value must try.
KOZA_INLINE void rank_column(const Column& column, const Key* cuts, const float* values,
                             std::size_t n_values, Key* ranks) {
  const bool are_few = column.n_cuts <= 16;
  const std::size_t step = are_few ? 1 : 8, n_tried = column.n_cuts / step;
  alignas(64) Key keys[scan_block_size];
  for (std::size_t first = 0; first < n_values; first += 4 * lanes) {
    Ints own[4], counts[4];
    KOZA_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
      own[i] = keys_of(load<Ints>(values + first + i * lanes), Ints{} + column.slot.missing);
      store(keys + first + i * lanes, own[i]);
      counts[i] = Ints{} + static_cast<Key>(n_tried);
    }
    for (std::size_t k = step - 1; k < column.n_cuts; k += step) {
      KOZA_UNROLL
      for (std::size_t i = 0; i < 4; ++i) counts[i] += own[i] < cuts[k];
    }
    KOZA_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
      store(ranks + first + i * lanes, are_few ? counts[i] : counts[i] << 3);
    }
  }
  if (are_few) return;
  for (std::size_t first = 0; first < n_values; first += lanes) {
    const Ints within = count_in_windows<8>(cuts, ranks + first, keys + first);
    store(ranks + first, load<Ints>(ranks + first) + within);
  }
}

