// How many of 16 cuts the key passes.
KOZA_INLINE int count_passed(const Key* cuts, Key key) {
  return __builtin_popcount(_mm512_cmpge_epi32_mask(_mm512_set1_epi32(key), load<__m512i>(cuts)));
}

// table[index] in each lane.
template <std::size_t size>
KOZA_INLINE Bytes look_up(const std::int8_t* table, Bytes index) {
  if constexpr (size > 128) {
    return index < 0 ? look_up<size - 128>(table + 128, index) : look_up<128>(table, index);
  } else if constexpr (size > 64) {
    return as<Bytes>(_mm512_permutex2var_epi8(load<__m512i>(table), as<__m512i>(index),
                                              load<__m512i>(table + 64)));
  } else {
    return as<Bytes>(
        _mm512_maskz_permutexvar_epi8(~0ull, as<__m512i>(index), load<__m512i>(table)));
  }
}

constexpr std::size_t cycles_per_row(std::size_t /* n_columns */) { return 10; }

// `to` in the lanes where leaf == from and rank > cut, and `leaf` in the others.
KOZA_INLINE Bytes move_on(Bytes leaf, Bytes from, Bytes rank, Bytes cut, Bytes to) {
  const __mmask64 passes = _mm512_cmpgt_epi8_mask(as<__m512i>(rank), as<__m512i>(cut));
  const __mmask64 moves = _mm512_mask_cmpeq_epi8_mask(passes, as<__m512i>(leaf), as<__m512i>(from));
  return as<Bytes>(_mm512_mask_mov_epi8(as<__m512i>(leaf), moves, as<__m512i>(to)));
}

template <std::size_t size>
KOZA_INLINE __m512d leaves_at(const double* leaves, __m512i index) {
  if constexpr (size == 16) {
    return _mm512_permutex2var_pd(load<__m512d>(leaves), index, load<__m512d>(leaves + 8));
  } else {
    const __mmask8 is_upper = _mm512_test_epi64_mask(index, _mm512_set1_epi64(size / 2));
    return _mm512_mask_blend_pd(is_upper, leaves_at<size / 2>(leaves, index),
                                leaves_at<size / 2>(leaves + size / 2, index));
  }
}

// sums[e] += leaves[reached[e]], if the leaves fit into registers.
template <std::size_t size = 16>
KOZA_INLINE bool add_few_leaves(const double* leaves, std::size_t n_leaves,
                                const std::uint8_t* reached, double* sums, std::size_t n_events) {
  if (n_leaves > size) {
    if constexpr (size < 64) {
      return add_few_leaves<2 * size>(leaves, n_leaves, reached, sums, n_events);
    }
    return false;
  }
  for (std::size_t e = 0; e < n_events; e += 32) {
    KOZA_UNROLL
    for (std::size_t i = 0; i < 32; i += 8) {
      const __m512i index = _mm512_maskz_cvtepu8_epi64(0xff, _mm_loadu_si64(reached + e + i));
      store(sums + e + i, load<__m512d>(sums + e + i) + leaves_at<size>(leaves, index));
    }
  }
  return true;
}
