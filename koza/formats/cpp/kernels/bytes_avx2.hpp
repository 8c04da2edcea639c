template <std::size_t size>
KOZA_INLINE __m256i failed_in_window(const Key* cuts, __m256i key) {
  const Ints fails = load<Ints>(cuts) > as<Ints>(key);
  return as<__m256i>(size == 8 ? fails : fails + (load<Ints>(cuts + 8) > as<Ints>(key)));
}

// In each lane: how many of the 8 or 16 cuts from its first on its key passes.
template <std::size_t size>
KOZA_INLINE Ints count_in_windows(const Key* cuts, const Key* firsts, const Key* keys) {
  __m256i fours[2];
  KOZA_UNROLL
  for (std::size_t i = 0; i < 2; ++i, firsts += 4, keys += 4) {
    const __m256i own = _mm256_broadcastsi128_si256(load<__m128i>(keys));
    const __m256i a = failed_in_window<size>(cuts + firsts[0], _mm256_shuffle_epi32(own, 0x00));
    const __m256i b = failed_in_window<size>(cuts + firsts[1], _mm256_shuffle_epi32(own, 0x55));
    const __m256i c = failed_in_window<size>(cuts + firsts[2], _mm256_shuffle_epi32(own, 0xaa));
    const __m256i d = failed_in_window<size>(cuts + firsts[3], _mm256_shuffle_epi32(own, 0xff));
    fours[i] = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
  }
  // Each window now fills four bytes of each half.
  const __m256i bytes = _mm256_add_epi8(_mm256_blend_epi32(fours[0], fours[1], 0xf0),
                                        _mm256_permute2x128_si256(fours[0], fours[1], 0x21));
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes);
  return Key{size} + as<Ints>(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

inline constexpr bool can_look_up = true;
inline constexpr std::size_t table_lanes = 16;

// table[index] in each lane. A shuffle reads 16 bytes, and gives 0 for an index from 128 on.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  __m256i found = {};
  KOZA_UNROLL
  for (std::size_t first = 0; first < size; first += table_lanes) {
    auto within = as<__m256i>(as<UnsignedBytes>(index) - static_cast<std::uint8_t>(first));
    const bool may_be_beyond = first + table_lanes < size || size > 128;
    if (may_be_beyond) within = _mm256_adds_epu8(within, _mm256_set1_epi8(128 - 16));
    found |= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load<__m128i>(table + first)), within);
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
