typedef std::int8_t Bytes __attribute__((vector_size(byte_lanes)));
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
