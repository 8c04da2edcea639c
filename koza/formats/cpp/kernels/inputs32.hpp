// A table's entry for each lane. The lanes hold one input of many events, or many inputs of one.
template <class Vector, bool is_one_input, class Entry>
KOZA_INLINE Vector entries(const Entry* table) {
  return is_one_input ? *table - Vector{} : load<Vector>(table);
}

// What the first layer takes. It is scaled in double, before anything is rounded.
template <class Network, bool is_one_input>
KOZA_INLINE Floats prepared(Floats raw, std::size_t input) {
  typedef double Doubles __attribute__((vector_size(2 * byte_lanes)));
  Doubles exact = __builtin_convertvector(raw, Doubles);
  if constexpr (is_one_input) {
    exact = (exact - Network::shift[input]) * Network::scale[input];
  } else {
    Doubles shift, scale;
    std::memcpy(&shift, Network::shift + input, sizeof shift);
    std::memcpy(&scale, Network::scale + input, sizeof scale);
    exact = (exact - shift) * scale;
  }
  const Floats scaled = __builtin_convertvector(exact, Floats);
  if constexpr (Network::has_fill) {
    const Ints size = as<Ints>(magnitude(raw)), key = as<Ints>(raw) < 0 ? -size : size;
    const Ints is_filled =
        ((size > infinity_key) & (entries<Ints, is_one_input>(Network::takes_nan + input) != 0)) |
        ((key >= entries<Ints, is_one_input>(Network::sentinel + input)) &
         (key <= entries<Ints, is_one_input>(Network::sentinel_end + input)));
    return is_filled ? entries<Floats, is_one_input>(Network::scaled_fill + input) : scaled;
  }
  return scaled;
}

// The range is an ellipsoid: the squares of these offsets add up to at most 1.
template <class Network, bool is_one_input>
KOZA_INLINE Floats offset_in_range(Floats values, std::size_t input) {
  return (values - entries<Floats, is_one_input>(Network::centre + input)) *
         entries<Floats, is_one_input>(Network::inverse_radius + input);
}

// By the bits, so that NaN is outside whatever the build flags.
inline bool is_in_range(const float& squares) { return std::abs(key_of(squares)) <= key_of(1.f); }
