// These are the vector kernels for dense layers, which compute in float.

// A layer takes rows that follow each other, or windows that lie in runs at the places in a table.
template <std::size_t rows, std::size_t width, std::size_t first>
struct Rows {
  static constexpr std::size_t count = rows, n_runs = 1;
  static constexpr std::size_t start(std::size_t row, std::size_t) { return first + row * width; }
};

template <std::size_t rows, std::size_t runs, const int* starts>
struct Windows {
  static constexpr std::size_t count = rows, n_runs = runs;
  static constexpr std::size_t start(std::size_t row, std::size_t run) {
    return starts[row * runs + run];
  }
};

// A narrow layer would wait for one long chain of additions, so it sums odd and even inputs apart.
template <class Layer, std::size_t n_rows>
inline constexpr std::size_t n_chains =
    n_rows == 1 && Layer::n_out <= 64 && Layer::n_in >= 4 ? 2 : 1;

// A wide layer waits for its weights, so it skips those of the zeros that a ReLU leaves.
template <class Layer>
inline constexpr bool skips_zeros = Layer::n_out >= 128 && Layer::n_in <= 16384;

// One event, with a unit in each lane.
template <class Layer, std::size_t n_vectors>
KOZA_INLINE void units_of_event(std::size_t unit, const float* in, const std::uint16_t* nonzero,
                                std::size_t n_terms, float* out) {
  constexpr std::size_t chains = n_chains<Layer, 1>;
  Floats sums[chains][n_vectors] = {};
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) {
    sums[0][v] = load<Floats>(Layer::bias32 + unit + v * lanes);
  }
  const float* weights = Layer::weights32 + weight_index<Layer>(unit, 0);
  for (std::size_t term = 0; term < n_terms; term += chains) {
    KOZA_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      if (term + c == n_terms) break;
      const std::size_t i = skips_zeros<Layer> ? nonzero[term] : term + c;
      KOZA_UNROLL
      for (std::size_t v = 0; v < n_vectors; ++v) {
        sums[c][v] = multiply_add(
            splat(in[i]), load<Floats>(weights + weight_index<Layer>(v * lanes, i)), sums[c][v]);
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) {
    store(out + unit + v * lanes, chains == 1 ? sums[0][v] : sums[0][v] + sums[chains - 1][v]);
  }
}

template <class Layer>
KOZA_INLINE void dense_event(const float* in, float* out) {
  std::uint16_t nonzero[skips_zeros<Layer> ? Layer::n_in : 1] = {};
  std::size_t n_terms = skips_zeros<Layer> ? 0 : Layer::n_in;
  if constexpr (skips_zeros<Layer>) {
    for (std::size_t i = 0; i < Layer::n_in; ++i) {
      nonzero[n_terms] = static_cast<std::uint16_t>(i);
      n_terms += size_key(in[i]) != 0;
    }
  }
  constexpr std::size_t n_vectors = (Layer::n_out + lanes - 1) / lanes;
  constexpr std::size_t tile = n_accumulators / n_chains<Layer, 1>;
  constexpr std::size_t rest = n_vectors % tile, whole = (n_vectors - rest) * lanes;
  for (std::size_t unit = 0; unit != whole; unit += tile * lanes) {
    units_of_event<Layer, tile>(unit, in, nonzero, n_terms, out);
  }
  if constexpr (rest > 0) units_of_event<Layer, rest>(whole, in, nonzero, n_terms, out);
}

// Several rows of one event, with a unit in each lane. They share each load of the weights.
template <class Layer, class Taken, std::size_t n_vectors, std::size_t n_rows>
KOZA_INLINE void units_of_rows(std::size_t unit, std::size_t row, const float* in, float* out) {
  constexpr std::size_t n_sums = n_rows * n_vectors, length = Layer::n_in / Taken::n_runs;
  Floats sums[n_sums];
  KOZA_UNROLL
  for (std::size_t s = 0; s < n_sums; ++s) {
    sums[s] = load<Floats>(Layer::bias32 + unit + s % n_vectors * lanes);
  }
  const float* weights = Layer::weights32 + weight_index<Layer>(unit, 0);
  for (std::size_t run = 0; run < Taken::n_runs; ++run) {
    for (std::size_t i = 0; i < length; ++i, weights += panel) {
      KOZA_UNROLL
      for (std::size_t s = 0; s < n_sums; ++s) {
        const Floats value = splat(in[Taken::start(row + s / n_vectors, run) + i]);
        const float* weight = weights + weight_index<Layer>(s % n_vectors * lanes, 0);
        sums[s] = multiply_add(value, load<Floats>(weight), sums[s]);
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t s = 0; s < n_sums; ++s) {
    store(out + (row + s / n_vectors) * Layer::n_out + unit + s % n_vectors * lanes, sums[s]);
  }
}

template <class Layer, class Taken, std::size_t n_vectors>
KOZA_TARGET void units_of_all_rows(std::size_t unit, const float* in, float* out) {
  constexpr std::size_t tile = std::min<std::size_t>(n_accumulators / n_vectors, 8);
  constexpr std::size_t rest = Taken::count % tile, whole = Taken::count - rest;
  for (std::size_t row = 0; row != whole; row += tile) {
    units_of_rows<Layer, Taken, n_vectors, tile>(unit, row, in, out);
  }
  if constexpr (rest > 0) units_of_rows<Layer, Taken, n_vectors, rest>(unit, whole, in, out);
}

// The last units come first, since their vector may run into the start of the next row.
template <class Layer, class Taken>
KOZA_INLINE void dense_rows_of_event(const float* in, float* out) {
  constexpr std::size_t n_vectors = (Layer::n_out + lanes - 1) / lanes;
  if constexpr (n_vectors % 2) units_of_all_rows<Layer, Taken, 1>((n_vectors - 1) * lanes, in, out);
  if constexpr (n_vectors > 1) {
    for (std::size_t pair = n_vectors / 2; pair-- > 0;) {
      units_of_all_rows<Layer, Taken, 2>(2 * pair * lanes, in, out);
    }
  }
}

inline constexpr std::size_t block_vectors = 3, dense_block_size = block_vectors * lanes;

// A block of events, with an event in each lane: in[input][event] gives out[unit][event].
template <class Layer, class Taken, std::size_t n_units>
KOZA_INLINE void units_of_block(std::size_t unit, std::size_t row, const float* in, float* out) {
  constexpr std::size_t n_sums = n_units * block_vectors, length = Layer::n_in / Taken::n_runs;
  constexpr std::size_t chains = n_chains<Layer, Taken::count>;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    Floats sums[n_sums];
    KOZA_UNROLL
    for (std::size_t s = 0; s < n_sums; ++s) {
      sums[s] = splat(chain ? 0 : Layer::bias32[unit + s / block_vectors]);
    }
    for (std::size_t run = 0; run < Taken::n_runs; ++run) {
      const float* first = in + Taken::start(row, run) * dense_block_size;
      const float* weights = Layer::weights32 + weight_index<Layer>(unit, run * length);
      for (std::size_t i = chain; i < length; i += chains) {
        KOZA_UNROLL
        for (std::size_t s = 0; s < n_sums; ++s) {
          const Floats x = load<Floats>(first + i * dense_block_size + s % block_vectors * lanes);
          sums[s] =
              multiply_add(x, splat(weights[weight_index<Layer>(s / block_vectors, i)]), sums[s]);
        }
      }
    }
    KOZA_UNROLL
    for (std::size_t s = 0; s < n_sums; ++s) {
      float* result = out + (row * Layer::n_out + unit) * dense_block_size + s * lanes;
      store(result, chain ? load<Floats>(result) + sums[s] : sums[s]);
    }
  }
}

template <class Layer, class Taken>
KOZA_TARGET void dense_block(const float* in, float* out) {
  constexpr std::size_t tile = n_accumulators / block_vectors;
  constexpr std::size_t rest = Layer::n_out % tile, whole = Layer::n_out - rest;
  for (std::size_t row = 0; row < Taken::count; ++row) {
    for (std::size_t unit = 0; unit != whole; unit += tile) {
      units_of_block<Layer, Taken, tile>(unit, row, in, out);
    }
    if constexpr (rest > 0) units_of_block<Layer, Taken, rest>(whole, row, in, out);
  }
}

template <Index block, class Layer, class Taken>
KOZA_INLINE void dense32(const float* in, float* out) {
  if constexpr (block > 1) {
    dense_block<Layer, Taken>(in, out);
  } else if constexpr (Taken::count > 1) {
    dense_rows_of_event<Layer, Taken>(in, out);
  } else {
    dense_event<Layer>(in + Taken::start(0, 0), out);
  }
}
