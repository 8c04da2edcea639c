using Index = std::ptrdiff_t;

// As a count of events, this lets the compiler drop the loops over them.
using One = std::integral_constant<std::size_t, 1>;

template <class To, class From>
To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// Cuts compare integers, so that neither -ffast-math nor a processor that flushes subnormal numbers
// to zero can send an event down another branch.
using Key = std::int32_t;
using Key64 = std::int64_t;
inline constexpr Key infinity_key = 0x7f800000;
inline constexpr Key64 infinity_key64 = 0x7ff0000000000000;
inline constexpr std::uint32_t nan_bits32 = 0x7fc00000;
inline constexpr std::uint64_t nan_bits = 0x7ff8000000000000;

// The compiler must take the result as it is: it cannot fuse it into a sum, or reorder around it.
inline double opaque(double x) {
#if defined(__GNUC__) && defined(__x86_64__)
  __asm__ volatile("" : "+x"(x));
  return x;
#elif defined(__GNUC__) && defined(__aarch64__)
  __asm__ volatile("" : "+w"(x));
  return x;
#else
  const volatile double copy = x;
  return copy;
#endif
}

// Under -ffast-math the compiler assumes that there is no NaN, unless it cannot see the bits.
template <class Bits>
Bits hidden(Bits bits) {
#if KOZA_FAST_MATH && defined(__GNUC__)
  __asm__("" : "+r"(bits));
#endif
  return bits;
}

// Keys have the order of their numbers. Those of NaN lie beyond the two infinities.
inline Key key_of(const float& x) {
  const Key bits = bits_as<Key>(x), sign = bits >> 31;  // a branch would often be guessed wrong
  return ((bits & 0x7fffffff) ^ sign) - sign;
}

inline Key64 key_of(const double& x) {
  const Key64 bits = hidden(bits_as<Key64>(x)), sign = bits >> 63;
  return ((bits & 0x7fffffffffffffff) ^ sign) - sign;
}

inline bool is_nan(Key key) { return key > infinity_key || key < -infinity_key; }
inline Key size_key(const float& x) { return hidden(bits_as<Key>(x)) & 0x7fffffff; }
inline Key64 size_key(const double& x) { return hidden(bits_as<Key64>(x)) & 0x7fffffffffffffff; }
inline bool has_nan_bits(const float& x) { return size_key(x) > infinity_key; }
inline bool has_nan_bits(const double& x) { return size_key(x) > infinity_key64; }
inline bool has_infinite_bits(const double& x) { return size_key(x) == infinity_key64; }
inline void set_nan(float& x) { std::memcpy(&x, &nan_bits32, sizeof x); }
inline void set_nan(double& x) { std::memcpy(&x, &nan_bits, sizeof x); }

// Whether a comparison of the two can be trusted.
inline bool comparable([[maybe_unused]] double x, [[maybe_unused]] double y = 0) {
#if KOZA_FAST_MATH
  return !has_nan_bits(x) && !has_nan_bits(y);
#else
  return true;
#endif
}

// -ffast-math has the processor flush subnormal floats, so these two convert them by hand.
inline double as_double(const float& x) {
#if KOZA_FAST_MATH
  if (size_key(x) < 0x00800000 && size_key(x) > 0) return key_of(x) * 0x1p-149;
#endif
  return static_cast<double>(x);
}

inline float as_float(double x) {
#if KOZA_FAST_MATH
  x = opaque(x);
  if (size_key(x) < key_of(0x1p-126)) {
    const auto size = static_cast<std::uint32_t>(std::lrint(std::fabs(x) * 0x1p149));
    return bits_as<float>(hidden(size | (key_of(x) < 0 ? 0x80000000 : 0)));
  }
#endif
  return bits_as<float>(hidden(bits_as<Key>(static_cast<float>(x))));
}

inline float as_float(float x) { return x; }
inline double as_double(double x) { return x; }
inline double as_double(std::uint64_t bits) { return bits_as<double>(hidden(bits)); }
inline double not_a_number() { return as_double(nan_bits); }

template <class Number>
Number narrowed(double x) {
  if constexpr (std::is_same_v<Number, float>) return as_float(x);
  else return x;
}

// The barriers keep an optimiser from dropping the rounding, or doing the arithmetic in float.
inline double round_to_float(double x) { return opaque(as_double(as_float(opaque(x)))); }

// How many of the n keys, which rise and are at least one, are at most this key.
inline Index count_up_to(const Key64* keys, Index n, Key64 key) {
  Index low = 0;
  for (; n > 1; n -= n / 2) low += keys[low + n / 2] <= key ? n / 2 : 0;
  return low + (keys[low] <= key);
}

template <std::size_t n>
double bin_of(const Key64 (&edges)[n], double x) {
  return has_nan_bits(x) ? x : static_cast<double>(count_up_to(edges, n, key_of(x)));
}

inline bool is_row(double row, std::size_t n_rows) {
  return comparable(row) && row > -1 && row < static_cast<double>(n_rows);
}

template <Index width, class Entry, std::size_t size>
double table_entry(const Entry (&table)[size], double row, Index column) {
  if (!is_row(row, size / width)) return not_a_number();
  return as_double(table[static_cast<Index>(row) * width + column]);
}

// The table holds the bits of floats. Its last row is for the numbers outside the others.
template <Index width, std::size_t size, class Number>
void copy_row(const std::uint32_t (&table)[size], double row, Number* out) {
  constexpr Index last = size / width - 1;
  const std::uint32_t* bits = table + (is_row(row, last) ? static_cast<Index>(row) : last) * width;
  if constexpr (std::is_same_v<Number, float>) {
    std::memcpy(out, bits, width * sizeof *out);
  } else {
    for (Index i = 0; i < width; ++i) out[i] = as_double(bits_as<float>(bits[i]));
  }
}

// The remainder has the sign of y, as in numpy.
inline double floored_remainder(double x, double y) {
  const double rest = std::fmod(x, y);
  if (rest == 0) return std::copysign(0.0, y);
  return (rest < 0) != (y < 0) ? rest + y : rest;
}

// What does not fit into 64 bits becomes the lowest integer, as it does on x86.
inline std::uint64_t whole_bits(double x) {
  if (size_key(x) >= key_of(0x1p63)) return std::uint64_t{1} << 63;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(x));
}
