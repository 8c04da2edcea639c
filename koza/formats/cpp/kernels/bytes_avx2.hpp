// How many of 16 cuts the key passes.
KOZA_INLINE int count_passed(const Key* cuts, Key key) {
  const Ints low = load<Ints>(cuts) > key, high = load<Ints>(cuts + 8) > key;
  const int fails = _mm256_movemask_epi8(_mm256_packs_epi32(as<__m256i>(low), as<__m256i>(high)));
  return 16 - __builtin_popcount(static_cast<unsigned>(fails)) / 2;
}

inline constexpr bool can_look_up = true;
inline constexpr std::size_t table_lanes = 16;

// table[index] in each lane. A shuffle reads 16 bytes, and gives 0 for an index from 128 on.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  __m256i found = {};
  KOZA_UNROLL
  for (std::size_t first = 0; first < size; first += table_lanes) {
    const Bytes within = index ^ static_cast<std::int8_t>(first);
    const __m256i part = _mm256_broadcastsi128_si256(load<__m128i>(table + first));
    found |= _mm256_shuffle_epi8(part,
                                 _mm256_adds_epu8(as<__m256i>(within), _mm256_set1_epi8(128 - 16)));
  }
  return as<Bytes>(found);
}

// These three take a vector as parts of 16 bytes.
KOZA_INLINE Bytes load_parts(const std::int8_t* const (&parts)[2]) {
  const __m256i low = _mm256_castsi128_si256(load<__m128i>(parts[0]));
  return as<Bytes>(_mm256_inserti128_si256(low, load<__m128i>(parts[1]), 1));
}
KOZA_INLINE Bytes interleave_low(Bytes a, Bytes b) {
  return as<Bytes>(_mm256_unpacklo_epi8(as<__m256i>(a), as<__m256i>(b)));
}
KOZA_INLINE Bytes interleave_high(Bytes a, Bytes b) {
  return as<Bytes>(_mm256_unpackhi_epi8(as<__m256i>(a), as<__m256i>(b)));
}
