// Runs a header that koza wrote. KOZA_MODEL is its namespace. KOZA_FOLDS says that it has folds,
// and KOZA_DOUBLES that it takes doubles.
//
//   driver                           prints the number of folds, the kernel, and the inputs in hex
//   driver FOLD TYPE EVENTS SCORES   reads rows of float32 or float64, and writes rows of double
//
// It keeps to C's files, since the streams of C++ take longer to compile than most headers do.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace koza_driver {

namespace model = ::KOZA_MODEL;

#if KOZA_FOLDS
constexpr std::size_t n_folds = model::n_folds;
template <class Number>
void predict(std::uint64_t fold, const Number* x, double* y) {
  model::predict(x, fold, y);
}
template <class Number>
void predict(std::uint64_t fold, const Number* x, double* y, std::size_t n_events) {
  model::predict(x, std::vector(n_events, fold).data(), y, n_events);
}
#else
constexpr std::size_t n_folds = 1;
template <class... Arguments>
void predict(std::uint64_t, Arguments... arguments) {
  model::predict(arguments...);
}
#endif

int describe() {
  std::printf("%zu %s", n_folds, model::kernel());
  for (const char* name : model::input_names) {
    std::printf(" ");
    for (; *name; ++name) std::printf("%02x", static_cast<unsigned char>(*name));
  }
  return 0;
}

// Users call both forms of predict, so the scores of both are written, one after the other.
template <class Number>
int score(std::uint64_t fold, std::FILE* events, std::FILE* scores) {
  std::fseek(events, 0, SEEK_END);
  std::vector<Number> x(std::ftell(events) / sizeof(Number));
  std::rewind(events);
  const std::size_t n_events =
      std::fread(x.data(), sizeof(Number), x.size(), events) / model::n_inputs;
  std::vector<double> y(2 * n_events * model::n_outputs);
  for (std::size_t e = 0; e < n_events; ++e) {
    predict(fold, &x[e * model::n_inputs], &y[e * model::n_outputs]);
  }
  predict(fold, x.data(), y.data() + y.size() / 2, n_events);
  std::fwrite(y.data(), sizeof(double), y.size(), scores);
  return std::fclose(scores) != 0;
}

}  // namespace koza_driver

int main(int argc, char** argv) {
  if (argc != 5) return koza_driver::describe();
  const std::uint64_t fold = std::strtoull(argv[1], nullptr, 10);
  std::FILE *events = std::fopen(argv[3], "rb"), *scores = std::fopen(argv[4], "wb");
  if (!events || !scores) return 1;
#if KOZA_DOUBLES
  if (!std::strcmp(argv[2], "float64")) return koza_driver::score<double>(fold, events, scores);
#endif
  return koza_driver::score<float>(fold, events, scores);
}
