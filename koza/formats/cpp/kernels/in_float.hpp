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

// The range is an ellipsoid: the scaled offsets lie within a radius of 2^13. Their squares are
// added as integers, which come to the same in any order, and put NaN outside whatever the build
// flags. The result says whether any event is left inside.
template <Index block, Index size, std::size_t period>
KOZA_INLINE bool check_range(const float* values, const float (&centre)[period],
                             const float (&scale)[period], std::int32_t* is_outside) {
  constexpr std::int32_t limit = 1 << 26;
  constexpr Index n_vectors = (block + lanes - 1) / lanes;
  Ints sums[n_vectors] = {};
  for (Index i = 0; i < size; i += step<block>) {
    KOZA_UNROLL
    for (Index v = 0; v < n_vectors; ++v) {
      const Floats value = load<Floats>(values + i * block + v * lanes);
      const Floats offset = (value - entries<block, true>(centre + i % period)) *
                            entries<block, true>(scale + i % period);
      Bits bits = smaller(as<Bits>(offset * offset), as<Bits>(splat(float{limit})));
      if (block == 1 && i + step<block> > size) {
        KOZA_UNROLL
        for (Index lane = size % lanes; lane < Index{lanes}; ++lane) bits[lane] = 0;
      }
      sums[v] += __builtin_convertvector(as<Floats>(bits), Ints);
      if constexpr (size > 31) sums[v] = as<Ints>(smaller(as<Bits>(sums[v]), Bits{} + limit));
    }
  }
  if constexpr (block == 1) {
    *is_outside |= sum_of_lanes(sums[0]) >= limit;
  } else {
    KOZA_UNROLL
    for (Index v = 0; v < n_vectors; ++v) {
      store(is_outside + v * lanes, load<Ints>(is_outside + v * lanes) | (sums[v] >= limit));
    }
  }
  return std::find(is_outside, is_outside + block, 0) != is_outside + block;
}

// These three are not inlined, so that only one of them has its room on the stack at a time.
// Like `compute_in_float`, the last two say whether all events lay inside the range.
template <class Model, class Number>
KOZA_NOINLINE void compute_outside(const Number* x, double* y) {
  compute_in_double<Model>(x, y, 1);
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE bool compute_block(const Number* x, double* y, Index n_events,
                                             std::int32_t* is_outside) {
  constexpr Index block = dense_block_size, width = Model::n_inputs;
  Scratch<Numbers<Number, width * block>> columns;
  Number* const values = columns->values;
  // The last event fills up the block.
  const auto event = [&](Index e) { return x + std::min(e, n_events - 1) * width; };
  if constexpr (std::is_same_v<Number, float> && width >= 4) {
    for (Index e = 0; e < block; e += transposed_events) {
      const float* rows[transposed_events];
      KOZA_UNROLL
      for (Index k = 0; k < transposed_events; ++k) rows[k] = event(e + k);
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
  KOZA_UNROLL
  for (Index e = 0; e < block; e += lanes) store(is_outside + e, Ints{});
  InFloat<Model>::template compute<block>(values, y, n_events, is_outside);
  Ints any = {};
  for (Index e = 0; e < block; e += lanes) any |= load<Ints>(is_outside + e);
  return sum_of_lanes(any) == 0;
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE bool compute_event(const Number* x, double* y) {
  std::int32_t is_outside = 0;
  InFloat<Model>::template compute<1>(x, y, 1, &is_outside);
  return !is_outside;
}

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
      std::int32_t is_outside[dense_block_size];
      if (!compute_block<Model>(x + e * n_in, y + e * n_out, count, is_outside)) {
        for (std::size_t i = 0; i < count; ++i) {
          if (is_outside[i]) compute_outside<Model>(x + (e + i) * n_in, y + (e + i) * n_out);
        }
        are_inside = false;
      }
      e += count;
    }
  }
  for (; e < n_events; ++e) {
    are_inside &= compute_in_float<Model>(x + e * n_in, y + e * n_out, One{});
  }
  return are_inside;
}
