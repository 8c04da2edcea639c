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
template <Index block, Index size, std::size_t period>
KOZA_INLINE void check_range(const float* values, const float (&centre)[period],
                             const float (&inverse_radius)[period], std::int32_t* is_outside) {
  constexpr std::int32_t one = 1 << 26;
  for (Index e = 0; e < block; e += lanes) {
    Ints sums = {};
    for (Index i = 0; i < size; i += step<block>) {
      const Floats offset =
          (load<Floats>(values + i * block + e) - entries<block, true>(centre + i % period)) *
          entries<block, true>(inverse_radius + i % period);
      Bits bits = smaller(as<Bits>(offset * offset), as<Bits>(splat(1)));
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
  for (Index e = 0; e < block; ++e) {
    const Number* event = x + std::min(e, n_events - 1) * width;
    KOZA_UNROLL
    for (Index i = 0; i < width; ++i) values[i * block + e] = event[i];
  }
  InFloat<Model>::template compute<block>(values, y, n_events, is_outside);
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE bool compute_event(const Number* x, double* y) {
  std::int32_t is_outside = 0;
  InFloat<Model>::template compute<1>(x, y, 1, &is_outside);
  return !is_outside;
}

template <class Model, class Number>
void compute_in_float(const Number* x, double* y, One) {
  if (!compute_event<Model>(x, y)) compute_outside<Model>(x, y);
}

template <class Model, class Number>
void compute_in_float(const Number* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_in = Model::n_inputs, n_out = Model::n_outputs;
  std::size_t e = 0;
  if constexpr (Model::has_float_blocks) {
    while (n_events - e >= dense_block_size / 3) {
      const std::size_t count = std::min(dense_block_size, n_events - e);
      std::int32_t is_outside[dense_block_size] = {};
      compute_block<Model>(x + e * n_in, y + e * n_out, count, is_outside);
      for (std::size_t i = 0; i < count; ++i, ++e) {
        if (is_outside[i]) compute_outside<Model>(x + e * n_in, y + e * n_out);
      }
    }
  }
  for (; e < n_events; ++e) compute_in_float<Model>(x + e * n_in, y + e * n_out, One{});
}
