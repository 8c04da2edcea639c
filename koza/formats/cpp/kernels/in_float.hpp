// The vector kernels compute layers in float. That is accurate enough within a range of inputs,
// which koza has worked out for each model; an event outside it is scored in double.
// Alone or in a block, an event meets the same operations in the same order.

// Each model defines this with its own function `compute`.
template <class Model>
struct InFloat;

// How many elements of a value one vector covers.
template <Index block>
inline constexpr Index step = block == 1 ? lanes : 1;

// A run is what one event has in neighbouring places. Otherwise its lanes share one number.
template <Index block, bool is_run>
KOZA_INLINE Floats read(const float* values) {
  return block > 1 || is_run ? load<Floats>(values) : splat(*values);
}

template <Index block, bool is_run>
KOZA_INLINE Floats entries(const float* table) {
  return block == 1 && is_run ? load<Floats>(table) : splat(*table);
}

// The last vector of a value reads beyond it, and must not find what an earlier value left there.
template <Index block>
KOZA_INLINE void clear_padding([[maybe_unused]] float* end) {
  if constexpr (block == 1) store(end, Floats{});
}

KOZA_INLINE std::int32_t sum_of_lanes(Ints vector) {
  __m128i parts[lanes / 4], sum = {};
  std::memcpy(parts, &vector, sizeof vector);
  KOZA_UNROLL
  for (std::size_t i = 0; i < lanes / 4; ++i) sum = _mm_add_epi32(sum, parts[i]);
  sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0x4e));
  return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0xb1)));
}

// The range is an ellipsoid: the squares of the offsets add up to less than 1. They are added as
// integers, which come to the same in any order, and put NaN outside whatever the build flags.
// The result says whether any event is left inside.
template <Index block, Index size, std::size_t period>
KOZA_INLINE bool check_range(const float* values, const float (&centre)[period],
                             const float (&inverse_radius)[period], std::int32_t* is_outside) {
  constexpr std::int32_t one = 1 << 26;
  for (Index e = 0; e < block; e += lanes) {
    Ints sums = {};
    for (Index i = 0; i < size; i += step<block>) {
      const Floats offset =
          (load<Floats>(values + i * block + e) - entries<block, true>(centre + i % period)) *
          entries<block, true>(inverse_radius + i % period);
      Bits bits = smaller(as<Bits>(offset * offset), as<Bits>(splat(1.f)));
      if (block == 1 && i + step<block> > size) {
        KOZA_UNROLL
        for (Index lane = size % lanes; lane < Index{lanes}; ++lane) bits[lane] = 0;
      }
      sums += __builtin_convertvector(as<Floats>(bits) * float{one}, Ints);
      if constexpr (size > 16) sums = as<Ints>(smaller(as<Bits>(sums), Bits{} + one));
    }
    if constexpr (block == 1) {
      *is_outside |= sum_of_lanes(sums) >= one;
    } else {
      store(is_outside + e, load<Ints>(is_outside + e) | (sums >= one));
    }
  }
  return std::find(is_outside, is_outside + block, 0) != is_outside + block;
}

// Turns four neighbouring inputs of eight events into four rows of a block.
template <Index block>
KOZA_INLINE void transpose(const float* const (&rows)[8], Index first, float* out) {
  __m256 in[4];
  KOZA_UNROLL
  for (Index k = 0; k < 4; ++k) {
    in[k] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(rows[k] + first)),
                                 _mm_loadu_ps(rows[k + 4] + first), 1);
  }
  const __m256 a = _mm256_unpacklo_ps(in[0], in[1]), b = _mm256_unpacklo_ps(in[2], in[3]);
  const __m256 c = _mm256_unpackhi_ps(in[0], in[1]), d = _mm256_unpackhi_ps(in[2], in[3]);
  store(out, _mm256_shuffle_ps(a, b, 0x44));
  store(out + block, _mm256_shuffle_ps(a, b, 0xee));
  store(out + 2 * block, _mm256_shuffle_ps(c, d, 0x44));
  store(out + 3 * block, _mm256_shuffle_ps(c, d, 0xee));
}

// These three are not inlined, so that only one of them has its room on the stack at a time.
template <class Model, class Number>
KOZA_NOINLINE void compute_outside(const Number* x, double* y) {
  compute_in_double<Model>(x, y, 1);
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE void compute_block(const Number* x, double* y, Index n_events,
                                             std::int32_t* is_outside) {
  constexpr Index block = dense_block_size, width = Model::n_inputs;
  Scratch<Numbers<Number, width * block>> columns;
  Number* const values = columns->values;
  // The last event fills up the block.
  const auto event = [&](Index e) { return x + std::min(e, n_events - 1) * width; };
  if constexpr (std::is_same_v<Number, float> && width >= 4) {
    for (Index e = 0; e < block; e += 8) {
      const float* rows[8];
      KOZA_UNROLL
      for (Index k = 0; k < 8; ++k) rows[k] = event(e + k);
      for (Index i = 0; i < width; i += 4) {
        const Index first = std::min(i, width - 4);
        transpose<block>(rows, first, values + first * block + e);
      }
    }
  } else {
    for (Index e = 0; e < block; ++e) {
      for (Index i = 0; i < width; ++i) values[i * block + e] = event(e)[i];
    }
  }
  InFloat<Model>::template compute<block>(values, y, n_events, is_outside);
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE bool compute_event(const Number* x, double* y) {
  std::int32_t is_outside = 0;
  InFloat<Model>::template compute<1>(x, y, 1, &is_outside);
  return !is_outside;
}

// These say whether all events lay inside the range.
template <class Model, class Number>
bool compute_in_float(const Number* x, double* y, One) {
  if (compute_event<Model>(x, y)) return true;
  compute_outside<Model>(x, y);
  return false;
}

template <class Model, class Number>
bool compute_in_float(const Number* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_in = Model::n_inputs, n_out = Model::n_outputs;
  std::size_t e = 0;
  bool are_inside = true;
  if constexpr (Model::has_float_blocks) {
    while (n_events - e >= dense_block_size / 3) {
      const std::size_t count = std::min(dense_block_size, n_events - e);
      std::int32_t is_outside[dense_block_size] = {};
      compute_block<Model>(x + e * n_in, y + e * n_out, count, is_outside);
      for (std::size_t i = 0; i < count; ++i, ++e) {
        if (!is_outside[i]) continue;
        compute_outside<Model>(x + e * n_in, y + e * n_out);
        are_inside = false;
      }
    }
  }
  for (; e < n_events; ++e) {
    are_inside &= compute_in_float<Model>(x + e * n_in, y + e * n_out, One{});
  }
  return are_inside;
}
