// How many of 16 cuts the key passes.
KOZA_INLINE int count_passed(const Key* cuts, Key key) {
  const Ints low = load<Ints>(cuts) > key, high = load<Ints>(cuts + 8) > key;
  const int fails = _mm256_movemask_epi8(_mm256_packs_epi32(as<__m256i>(low), as<__m256i>(high)));
  return 16 - __builtin_popcount(static_cast<unsigned>(fails)) / 2;
}

// table[index] in each lane. A shuffle reads 16 bytes, and gives 0 for an index from 128 on.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  __m256i found = {};
  KOZA_UNROLL
  for (std::size_t first = 0; first < size; first += 16) {
    const Bytes within = index ^ static_cast<std::int8_t>(first);
    const __m256i part = _mm256_broadcastsi128_si256(load<__m128i>(table + first));
    found |= _mm256_shuffle_epi8(part,
                                 _mm256_adds_epu8(as<__m256i>(within), _mm256_set1_epi8(128 - 16)));
  }
  return as<Bytes>(found);
}

constexpr std::size_t cycles_per_row(std::size_t n_columns) {
  return 5 + 5 * ((n_columns + 15) / 16);
}

// `to` in the lanes where leaf == from and rank > cut, and `leaf`, which is less, in the others.
KOZA_INLINE Bytes move_on(Bytes leaf, Bytes from, Bytes rank, Bytes cut, Bytes to) {
  const Bytes moved = (leaf == from) & ((rank > cut) & to);
  return as<Bytes>(_mm256_max_epu8(as<__m256i>(leaf), as<__m256i>(moved)));
}

// sums[e] += leaves[reached[e]], if the leaves fit into registers.
KOZA_INLINE bool add_few_leaves(const double* leaves, std::size_t n_leaves,
                                const std::uint8_t* reached, double* sums, std::size_t n_events) {
  if (n_leaves > 8) return false;
  // A permutation moves 32 bits, so the two halves of the doubles are looked up apart.
  const __m256 first = load<__m256>(leaves), second = load<__m256>(leaves + 4);
  const __m256i in_order = _mm256_setr_epi32(0, 1, 4, 5, 2, 3, 6, 7);
  const __m256 lows = _mm256_permutevar8x32_ps(_mm256_shuffle_ps(first, second, 0x88), in_order);
  const __m256 highs = _mm256_permutevar8x32_ps(_mm256_shuffle_ps(first, second, 0xdd), in_order);
  for (std::size_t e = 0; e < n_events; e += 8) {
    const __m256i index =
        _mm256_permutevar8x32_epi32(_mm256_cvtepu8_epi32(_mm_loadu_si64(reached + e)), in_order);
    const __m256 low = _mm256_permutevar8x32_ps(lows, index),
                 high = _mm256_permutevar8x32_ps(highs, index);
    store(sums + e, load<__m256d>(sums + e) + as<__m256d>(_mm256_unpacklo_ps(low, high)));
    store(sums + e + 4, load<__m256d>(sums + e + 4) + as<__m256d>(_mm256_unpackhi_ps(low, high)));
  }
  return true;
}
