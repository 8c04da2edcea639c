KOZA_INLINE Ints add_pairs(Ints a, Ints b) {
  return Ints{a[0], a[2], b[0], b[2]} + Ints{a[1], a[3], b[1], b[3]};
}

// In each lane: how many of the 8 or 16 cuts from its first on its key passes.
template <std::size_t size>
KOZA_INLINE Ints count_in_windows(const Key* cuts, const Key* firsts, const Key* keys) {
  Ints fails[4];
  KOZA_UNROLL
  for (std::size_t k = 0; k < 4; ++k) {
    fails[k] = Ints{};
    KOZA_UNROLL
    for (std::size_t i = 0; i < size; i += 4) {
      fails[k] += load<Ints>(cuts + firsts[k] + i) > keys[k];
    }
  }
  return Key{size} + add_pairs(add_pairs(fails[0], fails[1]), add_pairs(fails[2], fails[3]));
}

inline constexpr std::size_t table_lanes = 32;

#if defined(__aarch64__)
inline constexpr bool can_look_up = true;

// table[index] in each lane. An index beyond a part of the table leaves its lane as it is.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  int8x16_t found = {};
  KOZA_UNROLL
  for (std::size_t first = 0; first < size; first += table_lanes) {
    const int8x16x2_t part = {vld1q_s8(table + first), vld1q_s8(table + first + 16)};
    found = vqtbx2q_s8(found, part, as<uint8x16_t>(index ^ static_cast<std::int8_t>(first)));
  }
  return as<Bytes>(found);
}

KOZA_INLINE Bytes load_parts(const std::int8_t* const (&parts)[1]) { return load<Bytes>(parts[0]); }
KOZA_INLINE Bytes interleave_low(Bytes a, Bytes b) {
  return as<Bytes>(vzip1q_s8(as<int8x16_t>(a), as<int8x16_t>(b)));
}
KOZA_INLINE Bytes interleave_high(Bytes a, Bytes b) {
  return as<Bytes>(vzip2q_s8(as<int8x16_t>(a), as<int8x16_t>(b)));
}
#else
// SSE2 cannot shuffle bytes, so single events walk, and these are never called.
inline constexpr bool can_look_up = false;
template <std::size_t size>
Bytes look_up(const std::int8_t* table, Bytes index);
Bytes load_parts(const std::int8_t* const (&parts)[1]);
Bytes interleave_low(Bytes a, Bytes b);
Bytes interleave_high(Bytes a, Bytes b);
#endif
