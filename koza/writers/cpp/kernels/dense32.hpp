// The vector kernel for networks computes in float. That is accurate enough within a box of
// inputs, which koza has worked out for each network; an event outside it is scored in double.
// Alone or in a block, an event meets the same operations in the same order.

// These come only at a network's end, and are computed in double.
constexpr bool is_link(Activation f) { return f == Activation::exp || f == Activation::softmax; }

template <class Layer>
KOZA_INLINE Floats activated(Floats z) {
  constexpr Activation f = is_link(Layer::activation) ? Activation::linear : Layer::activation;
  return activate32<f>(z, static_cast<float>(Layer::alpha));
}

template <class Network>
KOZA_INLINE void give_scores(const float* values, std::size_t stride, double* y) {
  for (std::size_t k = 0; k < n_outputs; ++k) y[k] = static_cast<double>(values[k * stride]);
  if constexpr (is_link(Network::last_activation)) activate_all<Network::last_activation, n_outputs>(y);
}

// Compared by the bits, so that NaN is outside whatever the build flags.
template <class Network>
KOZA_INLINE Ints is_outside(Floats values, std::size_t first) {
  return as<Ints>(magnitude(values - load<Floats>(Network::centre + first))) > load<Ints>(Network::radius + first);
}

template <class Network>
KOZA_TARGET KOZA_NOINLINE bool prepare_with_missing(const float* x, float* values) {
  double exact[n_inputs];
  if (!scale_inputs<Network>(x, exact)) return false;
  for (std::size_t i = 0; i < n_inputs; ++i) values[i] = static_cast<float>(std::clamp(exact[i], -1e38, 1e38));
  std::fill(values + n_inputs, values + padded(n_inputs), 0.f);
  Ints outside = {};
  for (std::size_t i = 0; i < n_inputs; i += lanes) outside |= is_outside<Network>(load<Floats>(values + i), i);
  return !any(outside);
}

// Scales the inputs in double, before they are rounded. Says whether they are in the box.
template <class Network>
KOZA_INLINE bool prepare(const float* x, float* values) {
  typedef double Doubles __attribute__((vector_size(2 * byte_lanes)));
  Ints is_unusual = {};
  for (std::size_t i = 0; i < n_inputs; i += lanes) {
    const Floats raw = load_first(x + i, std::min(lanes, n_inputs - i));
    Doubles shift, scale;
    std::memcpy(&shift, Network::shift + i, sizeof shift);
    std::memcpy(&scale, Network::scale + i, sizeof scale);
    const Floats scaled = __builtin_convertvector((__builtin_convertvector(raw, Doubles) - shift) * scale, Floats);
    store(values + i, scaled);
    is_unusual |= is_outside<Network>(scaled, i);
    if constexpr (Network::has_sentinel) {
      const Ints keys = as<Ints>(raw) < 0 ? -as<Ints>(magnitude(raw)) : as<Ints>(raw);
      is_unusual |= (keys >= load<Ints>(Network::sentinel + i)) & (keys <= load<Ints>(Network::sentinel_end + i));
    }
  }
  if (!any(is_unusual)) return true;
  if constexpr (Network::has_fill) return prepare_with_missing<Network>(x, values);
  return false;
}

// One event, with a unit in each lane.
template <class Layer, std::size_t n_vectors>
KOZA_INLINE void units_of_event(std::size_t unit, const float* in, const std::uint16_t* active, std::size_t n_active, float* out) {
  Floats sums[n_vectors];
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) sums[v] = load<Floats>(Layer::bias32 + unit + v * lanes);
  const float* weights = Layer::weights32 + weight_index<Layer>(unit, 0);
  for (std::size_t a = 0; a < n_active; ++a) {
    const std::size_t i = active ? active[a] : a;
    const Floats value = splat(in[i]);
    KOZA_UNROLL
    for (std::size_t v = 0; v < n_vectors; ++v) {
      sums[v] = multiply_add(value, load<Floats>(weights + weight_index<Layer>(v * lanes, i)), sums[v]);
    }
  }
  KOZA_UNROLL
  for (std::size_t v = 0; v < n_vectors; ++v) store(out + unit + v * lanes, sums[v]);
}

template <class Layer, class... Rest>
KOZA_INLINE const float* event_through(Layers<Layer, Rest...>, float* in, float* out) {
  // A wide layer waits for its weights, so it skips those of the zeros that a ReLU leaves.
  constexpr bool skips_zeros = Layer::n_out >= 128;
  std::uint16_t nonzero[skips_zeros ? Layer::n_in : 1];
  std::size_t n_active = skips_zeros ? 0 : Layer::n_in;
  if constexpr (skips_zeros) {
    for (std::size_t i = 0; i < Layer::n_in; ++i) {
      nonzero[n_active] = static_cast<std::uint16_t>(i);
      n_active += key_of(in[i]) != 0;
    }
  }
  const std::uint16_t* active = skips_zeros ? nonzero : nullptr;
  constexpr std::size_t n_vectors = (Layer::n_out + lanes - 1) / lanes;
  constexpr std::size_t rest = n_vectors % n_accumulators, whole = (n_vectors - rest) * lanes;
  for (std::size_t unit = 0; unit != whole; unit += n_accumulators * lanes) {
    units_of_event<Layer, n_accumulators>(unit, in, active, n_active, out);
  }
  if constexpr (rest > 0) units_of_event<Layer, rest>(whole, in, active, n_active, out);
  for (std::size_t k = 0; k < Layer::n_out; k += lanes) store(out + k, activated<Layer>(load<Floats>(out + k)));
  if constexpr (sizeof...(Rest) > 0) return event_through(Layers<Rest...>{}, out, in);
  return out;
}

template <class Network>
KOZA_TARGET void dense32_event(const float* x, double* y) {
  alignas(64) float values[2][padded(Network::widest)];
  if (!prepare<Network>(x, values[0])) return dense<Network>(x, y, 1);
  give_scores<Network>(event_through(typename Network::Chain{}, values[0], values[1]), 1, y);
}

inline constexpr std::size_t block_vectors = 3, dense_block_size = block_vectors * lanes;

// A block of events, with an event in each lane: in[input][event] gives out[unit][event].
template <class Layer, std::size_t n_units>
KOZA_INLINE void units_of_block(std::size_t unit, const float* in, float* out) {
  Floats sums[n_units][block_vectors];
  KOZA_UNROLL
  for (std::size_t k = 0; k < n_units; ++k) {
    KOZA_UNROLL
    for (std::size_t v = 0; v < block_vectors; ++v) sums[k][v] = splat(Layer::bias32[unit + k]);
  }
  const float* weights = Layer::weights32 + weight_index<Layer>(unit, 0);
  for (std::size_t i = 0; i < Layer::n_in; ++i) {
    KOZA_UNROLL
    for (std::size_t k = 0; k < n_units; ++k) {
      const Floats weight = splat(weights[weight_index<Layer>(k, i)]);
      KOZA_UNROLL
      for (std::size_t v = 0; v < block_vectors; ++v) {
        sums[k][v] = multiply_add(load<Floats>(in + i * dense_block_size + v * lanes), weight, sums[k][v]);
      }
    }
  }
  KOZA_UNROLL
  for (std::size_t k = 0; k < n_units; ++k) {
    KOZA_UNROLL
    for (std::size_t v = 0; v < block_vectors; ++v) store(out + (unit + k) * dense_block_size + v * lanes, sums[k][v]);
  }
}

template <class Layer, class... Rest>
KOZA_TARGET const float* block_through(Layers<Layer, Rest...>, float* in, float* out) {
  constexpr std::size_t tile = n_accumulators / block_vectors;
  constexpr std::size_t rest = Layer::n_out % tile, whole = Layer::n_out - rest;
  for (std::size_t unit = 0; unit != whole; unit += tile) units_of_block<Layer, tile>(unit, in, out);
  if constexpr (rest > 0) units_of_block<Layer, rest>(whole, in, out);
  for (std::size_t k = 0; k < Layer::n_out * dense_block_size; k += lanes) {
    store(out + k, activated<Layer>(load<Floats>(out + k)));
  }
  if constexpr (sizeof...(Rest) > 0) return block_through(Layers<Rest...>{}, out, in);
  return out;
}

template <class Network>
KOZA_TARGET KOZA_NOINLINE void dense32_block(const float* x, double* y, std::size_t n_events) {
  constexpr std::size_t block = dense_block_size;
  alignas(64) float values[2][padded(Network::widest) * block];
  bool is_inside[block];
  for (std::size_t e = 0; e < block; ++e) {
    float* row = values[1] + e * padded(n_inputs);
    is_inside[e] = e < n_events && prepare<Network>(x + e * n_inputs, row);
    if (!is_inside[e]) std::fill_n(row, n_inputs, 0.f);
  }
  for (std::size_t e = 0; e < block; ++e) {
    KOZA_UNROLL
    for (std::size_t i = 0; i < n_inputs; ++i) values[0][i * block + e] = values[1][e * padded(n_inputs) + i];
  }
  const float* results = block_through(typename Network::Chain{}, values[0], values[1]);
  for (std::size_t e = 0; e < n_events; ++e) {
    if (is_inside[e]) give_scores<Network>(results + e, block, y + e * n_outputs);
    else dense<Network>(x + e * n_inputs, y + e * n_outputs, 1);
  }
}

template <class Network>
KOZA_TARGET void dense32(const float* x, double* y, std::size_t n_events) {
  std::size_t e = 0;
  if constexpr (Network::widest <= 1024) {  // a wider block would take too much of the stack
    while (n_events - e >= dense_block_size / 3) {
      const std::size_t count = std::min(dense_block_size, n_events - e);
      dense32_block<Network>(x + e * n_inputs, y + e * n_outputs, count);
      e += count;
    }
  }
  for (; e < n_events; ++e) dense32_event<Network>(x + e * n_inputs, y + e * n_outputs);
}
