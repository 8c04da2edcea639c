// The portable kernel, compiled for wider registers.
template <class Network>
KOZA_TARGET KOZA_NOINLINE __attribute__((flatten)) void dense64(const float* x, double* y,
                                                                std::size_t n_events) {
  dense<Network>(x, y, n_events);
}
