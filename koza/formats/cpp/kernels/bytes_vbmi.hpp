inline constexpr bool can_look_up = true;

// table[index] in each lane. This reads whole vectors, also beyond a smaller table.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  Bytes found = {};
  KOZA_UNROLL
  for (std::size_t first = 0; first < size; first += byte_lanes) {
    const __m512i part = load<__m512i>(table + first);
    const auto within = as<Bytes>(_mm512_maskz_permutexvar_epi8(~0ull, as<__m512i>(index), part));
    found = as<UnsignedBytes>(index) >= static_cast<std::uint8_t>(first) ? within : found;
  }
  return found;
}
