enum class Kernel { portable, avx2, avx512 };

#if KOZA_AVX
// Asked of the processor itself, since ROOT's interpreter cannot link __builtin_cpu_supports.
struct Processor {
  bool popcnt, fma, avx2, avx512f, vbmi;
};

inline Processor this_processor() {
  unsigned a, b, c, d;
  // Without `volatile`, g++ moves the question, which is slow, to where every call asks it.
  const auto ask = [&](unsigned leaf) {
    __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0));
  };
  const auto bit = [](unsigned word, int place) { return (word >> place & 1) != 0; };
  ask(0);
  if (a < 7) return {};
  ask(1);
  const bool popcnt = bit(c, 23), fma = bit(c, 12), xgetbv = bit(c, 27), avx = bit(c, 28);
  if (!xgetbv || !avx) return {};
  // Registers are of use only if the operating system saves them.
  __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  const bool ymm = (a & 0x06) == 0x06, zmm = (a & 0xe6) == 0xe6;
  ask(7);
  return {popcnt, ymm && fma, ymm && bit(b, 5), zmm && bit(b, 16), bit(b, 30) && bit(c, 1)};
}

KOZA_NOINLINE inline Kernel best_kernel() {
  const Processor has = this_processor();
  if (!has.avx2 || !has.fma || !has.popcnt) return Kernel::portable;
  return has.avx512f ? Kernel::avx512 : Kernel::avx2;
}
#endif

inline Kernel chosen_kernel() {
#if !KOZA_AVX
  return Kernel::portable;
#elif defined(KOZA_FORCE_AVX512)
  return Kernel::avx512;
#elif defined(KOZA_FORCE_AVX2)
  return Kernel::avx2;
#else
  static const Kernel kernel = best_kernel();
  return kernel;
#endif
}

#if KOZA_AVX
// Early processors with AVX-512 cannot shuffle the bytes of a whole vector.
inline bool uses_vbmi() {
#if defined(__AVX512VBMI__)
  return chosen_kernel() == Kernel::avx512;
#else
  static const bool is_used = chosen_kernel() == Kernel::avx512 && this_processor().vbmi;
  return is_used;
#endif
}
#endif

// `widest` names the code for a processor with AVX-512.
#if KOZA_AVX
#define KOZA_RETURN_VECTOR_KERNEL(widest, ...)           \
  switch (chosen_kernel()) {                             \
    case Kernel::avx512: return widest::__VA_ARGS__;     \
    case Kernel::avx2: return avx2::__VA_ARGS__;         \
    case Kernel::portable: return portable::__VA_ARGS__; \
  }
#elif KOZA_VECTORS
#define KOZA_RETURN_VECTOR_KERNEL(widest, ...) return portable::__VA_ARGS__;
#else
#define KOZA_RETURN_VECTOR_KERNEL(widest, ...)
#endif
