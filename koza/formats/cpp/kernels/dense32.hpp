// These are the vector kernels for dense layers, which compute in float.

struct Operands {
  const float *bias, *weights, *in;
  float* out;
};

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

template <class Layer, std::size_t n_rows>
inline constexpr std::size_t chains_of_rows = n_rows == 1 ? n_chains<Layer, float> : 1;

// Several rows of one event, with a unit in each lane. They share each load of the weights.
template <class Layer, class Taken, std::size_t n_vectors, std::size_t n_rows>
KOZA_INLINE void units_of_rows(std::size_t unit, std::size_t row, Operands layer) {
  constexpr std::size_t n_sums = n_rows * n_vectors, length = Layer::n_in / Taken::n_runs;
  Floats sums[n_sums];
  KOZA_UNROLL
  for (std::size_t s = 0; s < n_sums; ++s) {
    sums[s] = load<Floats>(layer.bias + unit + s % n_vectors * lanes);
  }
  const float* weights = layer.weights + weight_index<Layer>(unit, 0);
  for (std::size_t run = 0; run < Taken::n_runs; ++run) {
    for (std::size_t i = 0; i < length; ++i, weights += panel) {
      KOZA_UNROLL
      for (std::size_t s = 0; s < n_sums; ++s) {
        const Floats value = splat(layer.in[Taken::start(row + s / n_vectors, run) + i]);
        const float* weight = weights + weight_index<Layer>(s % n_vectors * lanes, 0);
        sums[s] = multiply_add(value, load<Floats>(weight), sums[s]);
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t s = 0; s < n_sums; ++s) {
    store(layer.out + (row + s / n_vectors) * Layer::n_out + unit + s % n_vectors * lanes, sums[s]);
  }
}

template <class Layer, class Taken, std::size_t n_vectors>
KOZA_TARGET void units_of_all_rows(std::size_t unit, Operands layer) {
  constexpr std::size_t tile = std::min<std::size_t>(n_accumulators / n_vectors, 8);
  constexpr std::size_t rest = Taken::count % tile, whole = Taken::count - rest;
  for (std::size_t row = 0; row != whole; row += tile) {
    units_of_rows<Layer, Taken, n_vectors, tile>(unit, row, layer);
  }
  if constexpr (rest > 0) units_of_rows<Layer, Taken, n_vectors, rest>(unit, whole, layer);
}

// The last units come first, since their vector may run into the start of the next row.
template <class Layer, class Taken>
KOZA_INLINE void dense_rows_of_event(Operands layer) {
  constexpr std::size_t n_vectors = (Layer::n_out + lanes - 1) / lanes;
  if constexpr (n_vectors % 2) units_of_all_rows<Layer, Taken, 1>((n_vectors - 1) * lanes, layer);
  if constexpr (n_vectors > 1) {
    for (std::size_t pair = n_vectors / 2; pair-- > 0;) {
      units_of_all_rows<Layer, Taken, 2>(2 * pair * lanes, layer);
    }
  }
}

inline constexpr std::size_t block_vectors = 3, dense_block_size = block_vectors * lanes;

// clang would reorder the products and run out of registers. g++ would copy an opaque sum.
KOZA_INLINE void add_product(Floats& sum, Floats x, float weight) {
  sum = multiply_add(x, splat(weight), sum);
#if defined(__clang__)
  sum = opaque(sum);
#endif
}

// Without `opaque`, g++ loads the inputs of few units once for each of them.
template <std::size_t n_sums>
KOZA_INLINE void add_products(Floats (&sums)[n_sums], const float* in, const float* weights,
                              std::size_t input) {
  constexpr std::size_t n_units = n_sums / block_vectors;
  in += input * dense_block_size, weights += input * panel;
  if constexpr (n_units < block_vectors) {
    KOZA_UNROLL
    for (std::size_t v = 0; v < block_vectors; ++v) {
      const Floats x = opaque(load<Floats>(in + v * lanes));
      KOZA_UNROLL
      for (std::size_t s = v; s < n_sums; s += block_vectors) {
        add_product(sums[s], x, weights[s / block_vectors]);
      }
    }
  } else {
    KOZA_UNROLL
    for (std::size_t s = 0; s < n_sums; ++s) {
      const Floats x = load<Floats>(in + s % block_vectors * lanes);
      add_product(sums[s], x, weights[s / block_vectors]);
    }
  }
}

// A block of events, with an event in each lane: in[input][event] gives out[unit][event].
template <class Layer, class Taken, bool has_relu, std::size_t n_units>
KOZA_INLINE void units_of_block(std::size_t unit, std::size_t row, Operands layer) {
  constexpr std::size_t n_sums = n_units * block_vectors, length = Layer::n_in / Taken::n_runs;
  constexpr std::size_t chains = chains_of_rows<Layer, Taken::count>;
  Floats sums[chains][n_sums];
  KOZA_UNROLL
  for (std::size_t s = 0; s < chains * n_sums; ++s) {
    sums[s / n_sums][s % n_sums] = splat(s < n_sums ? layer.bias[unit + s / block_vectors] : 0.f);
  }
  for (std::size_t run = 0; run < Taken::n_runs; ++run) {
    const float* in = layer.in + Taken::start(row, run) * dense_block_size;
    const float* weights = layer.weights + weight_index<Layer>(unit, run * length);
    for (std::size_t i = 0; i + chains <= length; i += chains) {
      KOZA_UNROLL
      for (std::size_t c = 0; c < chains; ++c) add_products(sums[c], in, weights, i + c);
    }
    if constexpr (length % chains > 0) add_products(sums[0], in, weights, length - 1);
  }
  KOZA_UNROLL
  for (std::size_t s = 0; s < n_sums; ++s) {
    const Floats sum = chains == 1 ? sums[0][s] : sums[0][s] + sums[chains - 1][s];
    float* result = layer.out + (row * Layer::n_out + unit) * dense_block_size + s * lanes;
    store(result, has_relu ? relu(sum) : sum);
  }
}

template <class Layer, class Taken, bool has_relu>
KOZA_TARGET void dense_block(const float* bias, const float* weights, const float* in, float* out) {
  const Operands layer = {bias, weights, in, out};
  constexpr std::size_t tile = n_accumulators / block_vectors / chains_of_rows<Layer, Taken::count>;
  constexpr std::size_t rest = Layer::n_out % tile, whole = Layer::n_out - rest;
  for (std::size_t row = 0; row < Taken::count; ++row) {
    for (std::size_t unit = 0; unit != whole; unit += tile) {
      units_of_block<Layer, Taken, has_relu, tile>(unit, row, layer);
    }
    if constexpr (rest > 0) units_of_block<Layer, Taken, has_relu, rest>(whole, row, layer);
  }
}

template <class Layer>
KOZA_TARGET KOZA_NOINLINE void dense_row_apart(const float* bias, const float* weights,
                                               const float* in, float* out) {
  dense_row<Layer>(bias, weights, in, out);
}

template <Index block, class Layer, class Taken, bool has_relu>
KOZA_INLINE void dense32(const float* in, float* out) {
  using Shape = typename Layer::Shape;
  if constexpr (block > 1) {
    dense_block<Shape, Taken, has_relu>(Layer::bias32, Layer::weights32, in, out);
  } else if constexpr (Taken::count > 1) {
    dense_rows_of_event<Shape, Taken>({Layer::bias32, Layer::weights32, in, out});
  } else if constexpr (Shape::n_in * Shape::n_out < 256) {  // a call would take as long
    dense_row<Shape>(Layer::bias32, Layer::weights32, in + Taken::start(0, 0), out);
  } else {
    dense_row_apart<Shape>(Layer::bias32, Layer::weights32, in + Taken::start(0, 0), out);
  }
  if constexpr (has_relu && block == 1) {
    for (std::size_t i = 0; i < Taken::count * Shape::n_out; i += lanes) {
      store(out + i, relu(load<Floats>(out + i)));
    }
  }
}
