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

// Four neighbouring inputs of a block, of which those before `first` are done already.
template <Index block, Index width, bool is_scaled, Index first>
KOZA_INLINE void take_four(const float* x, const float* steps, Index input, float* out) {
  KOZA_UNROLL
  for (Index e = 0; e < block; e += lanes) {
    float tile[4 * lanes];
    const float* rows[lanes];
    KOZA_UNROLL
    for (Index k = 0; k < Index{lanes}; ++k) rows[k] = x + (e + k) * width;
    transpose<lanes>(rows, input, tile);
    KOZA_UNROLL
    for (Index k = first; k < 4; ++k) {
      Floats values = load<Floats>(tile + k * lanes);
      if constexpr (is_scaled) values = (values - steps[input + k]) * steps[width + input + k];
      store(out + (input + k) * block + e, values);
    }
  }
}

// Turns the events' rows into a row for each input. `steps` has all shifts, and then all scales.
template <Index block, Index width, bool is_scaled, class Number, class Result>
KOZA_INLINE void take_inputs(const Number* x, [[maybe_unused]] const float* steps, Result* out) {
  if constexpr (block > 1 && std::is_same_v<Number, float> && width >= 4) {
    for (Index i = 0; i + 4 <= width; i += 4) {
      // The processor does not foresee the next block, since this one is read across its rows.
      KOZA_UNROLL
      for (Index k = 0; k < 4 * block; k += 16) __builtin_prefetch(x + (width + i) * block + k);
      take_four<block, width, is_scaled, 0>(x, steps, i, out);
    }
    take_four<block, width, is_scaled, 4 - width % 4>(x, steps, width - 4, out);
  } else {
    for (Index e = 0; e < block; ++e, x += width) {
      for (Index i = 0; i < width; ++i) {
        if constexpr (is_scaled) {
          out[i * block + e] = as_float((x[i] - Number{steps[i]}) * Number{steps[width + i]});
        } else {
          out[i * block + e] = x[i];
        }
      }
    }
  }
}

KOZA_INLINE float total_of_lanes(Floats vector) {
  typedef float Four __attribute__((vector_size(16)));
  Four parts[lanes / 4];
  store(parts, vector);
  Four sum = parts[0];
  KOZA_UNROLL
  for (std::size_t i = 1; i < lanes / 4; ++i) sum += parts[i];
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

// The range is an ellipsoid, whose offsets are scaled to a radius of 2^13. A distance is the bits
// of the sum of their squares, which put NaN outside whatever the build flags.
inline constexpr Key edge = 0x4c800000;  // 2^26
// A block adds the squares in another order, so an event within 1% of the edge is judged alone.
inline constexpr Key surely_inside = edge - (1 << 17), surely_outside = edge + (1 << 17);

// Each event keeps its largest distance. The result says whether any event is left inside.
template <Index block, Index size, std::size_t period>
KOZA_INLINE bool check_range(const float* values, const float (&scale)[period],
                             const float (&origin)[period], Key* distances) {
  constexpr Index n_vectors = (block + lanes - 1) / lanes;
  Floats sums[n_vectors] = {};
  for (Index i = 0; i < size; i += step<block>) {
    KOZA_UNROLL
    for (Index v = 0; v < n_vectors; ++v) {
      Floats offset = multiply_add(load<Floats>(values + i * block + v * lanes),
                                   entries<block, true>(scale + i % period),
                                   entries<block, true>(origin + i % period));
      if (block == 1 && i + step<block> > size) {
        Ints is_taken = {};
        KOZA_UNROLL
        for (Index lane = 0; lane < size % Index{lanes}; ++lane) is_taken[lane] = -1;
        offset = as<Floats>(as<Ints>(offset) & is_taken);
      }
      sums[v] = multiply_add(offset, offset, sums[v]);
    }
  }
  if constexpr (block == 1) {
    *distances = size_key(total_of_lanes(sums[0]));
    return *distances < edge;
  } else {
    Ints inside = {};
    KOZA_UNROLL
    for (Index v = 0; v < n_vectors; ++v) {
      const Ints before = load<Ints>(distances + v * lanes);
      const Ints now = as<Ints>(magnitude(opaque(sums[v]))), largest = now > before ? now : before;
      store(distances + v * lanes, largest);
      inside |= largest < surely_inside;
    }
    return sum_of_lanes(inside) != 0;
  }
}

// These three are not inlined, so that only one of them has its room on the stack at a time.
// The last two say whether all of their events lay inside the range.
template <class Model, class Number>
KOZA_NOINLINE void compute_outside(const Number* x, double* y) {
  compute_in_double<Model>(x, y, 1);
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE bool compute_block(const Number* x, double* y, Key* distances) {
  constexpr Index block = dense_block_size;
  KOZA_UNROLL
  for (Index e = 0; e < block; e += lanes) store(distances + e, Ints{});
  if constexpr (Model::takes_rows) {
    InFloat<Model>::template compute<block>(x, y, distances);
  } else {
    Scratch<Numbers<Number, Model::n_inputs * block, Use::columns>> columns;
    take_inputs<block, Model::n_inputs, false>(x, nullptr, columns->values);
    InFloat<Model>::template compute<block>(columns->values, y, distances);
  }
  Ints others = {};
  KOZA_UNROLL
  for (Index e = 0; e < block; e += lanes) others |= load<Ints>(distances + e) >= surely_inside;
  return sum_of_lanes(others) == 0;
}

template <class Model, class Number>
KOZA_TARGET KOZA_NOINLINE bool compute_event(const Number* x, double* y) {
  Key distance = 0;
  InFloat<Model>::template compute<1>(x, y, &distance);
  return distance < edge;
}

template <class Model, class Number>
void compute_in_float(const Number* x, double* y, One) {
  if (!compute_event<Model>(x, y)) compute_outside<Model>(x, y);
}

// There is room for a whole block, of which only so many events count.
template <class Model, class Number>
void compute_in_block(const Number* x, double* y, std::size_t n_events) {
  Key distances[dense_block_size];
  if (compute_block<Model>(x, y, distances)) return;
  for (std::size_t e = 0; e < n_events; ++e, x += Model::n_inputs, y += Model::n_outputs) {
    if (distances[e] >= surely_outside) {
      compute_outside<Model>(x, y);
    } else if (distances[e] >= surely_inside) {
      compute_in_float<Model>(x, y, One{});
    }
  }
}

// The last event fills up the block.
template <class Model, class Number>
KOZA_NOINLINE void compute_in_short_block(const Number* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_in = Model::n_inputs, n_out = Model::n_outputs;
  Scratch<ShortBlock<Number, n_in, n_out>> room;
  static_assert(sizeof room->scores >= dense_block_size * n_out * sizeof(double));
  for (std::size_t e = 0; e < dense_block_size; ++e) {
    std::copy_n(x + std::min(e, n_events - 1) * n_in, n_in, room->events + e * n_in);
  }
  compute_in_block<Model>(room->events, room->scores, n_events);
  std::copy_n(room->scores, n_events * n_out, y);
}

template <class Model, class Number>
void compute_in_float(const Number* x, double* y, std::size_t n_events) {
  constexpr std::size_t n_in = Model::n_inputs, n_out = Model::n_outputs, block = dense_block_size;
  if constexpr (Model::has_float_blocks) {
    for (; n_events >= block; n_events -= block, x += block * n_in, y += block * n_out) {
      compute_in_block<Model>(x, y, block);
    }
    if (n_events >= block / 3) return compute_in_short_block<Model>(x, y, n_events);
  }
  for (; n_events > 0; --n_events, x += n_in, y += n_out) compute_in_float<Model>(x, y, One{});
}
