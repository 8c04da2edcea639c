typedef std::int8_t Bytes __attribute__((vector_size(byte_lanes)));
typedef std::uint8_t UnsignedBytes __attribute__((vector_size(byte_lanes)));
typedef std::int32_t Ints __attribute__((vector_size(byte_lanes)));
typedef std::uint32_t Bits __attribute__((vector_size(byte_lanes)));
typedef float Floats __attribute__((vector_size(byte_lanes)));
typedef double Doubles __attribute__((vector_size(byte_lanes)));
inline constexpr std::size_t lanes = byte_lanes / sizeof(float);

template <class Vector>
KOZA_INLINE Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
KOZA_INLINE void store(void* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class To, class From>
KOZA_INLINE To as(From vector) {
  return reinterpret_cast<To>(vector);
}

KOZA_INLINE std::int32_t sum_of_lanes(Ints vector) {
  typedef std::int32_t Four __attribute__((vector_size(16)));
  Four parts[lanes / 4], sum = {};
  std::memcpy(parts, &vector, sizeof vector);
  KOZA_UNROLL
  for (std::size_t i = 0; i < lanes / 4; ++i) sum += parts[i];
  sum += Four{sum[2], sum[3], sum[0], sum[1]};
  return (sum + Four{sum[1], sum[0], sum[3], sum[2]})[0];
}
