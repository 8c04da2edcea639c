// Asked of the processor itself, since ROOT's interpreter cannot link __builtin_cpu_supports.
struct Processor {
  bool popcnt, fma, avx2, avx512f, avx512bw, avx512vbmi;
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
  return {popcnt,          ymm && fma, ymm && bit(b, 5), zmm && bit(b, 16), zmm && bit(b, 30),
          zmm && bit(c, 1)};
}
