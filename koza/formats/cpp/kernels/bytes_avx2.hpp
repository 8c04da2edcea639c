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

// table[index] in each lane. A shuffle reads 16 bytes, and gives 0 for a negative index. So an
// index gets a byte of every part up to its own, and each part cancels the one before it.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  if constexpr (size > 128) {
    const Bytes upper = look_up<size - 128>(table + 128, index & 127);
    return index < 0 ? upper : look_up<128>(table, index);
  } else {
    __m256i found = {}, before = {};
    KOZA_UNROLL
    for (std::size_t first = 0; first < size; first += table_lanes) {
      const __m256i part = _mm256_broadcastsi128_si256(load<__m128i>(table + first));
      const auto within = as<UnsignedBytes>(index) - static_cast<std::uint8_t>(first);
      found ^= _mm256_shuffle_epi8(part ^ before, as<__m256i>(within));
      before = part;
    }
    return as<Bytes>(found);
  }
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
