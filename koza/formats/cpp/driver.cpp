// Runs a header that koza wrote. KOZA_MODEL is its namespace; KOZA_FOLDS says that it has folds.
//
//   driver                      prints the number of folds, the kernel, and the inputs in hex
//   driver FOLD EVENTS SCORES   reads rows of float32, and writes rows of double

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace koza_driver {

namespace model = ::KOZA_MODEL;

#if KOZA_FOLDS
constexpr std::size_t n_folds = model::n_folds;
void predict(std::uint64_t fold, const float* x, double* y) { model::predict(x, fold, y); }
void predict(std::uint64_t fold, const float* x, double* y, std::size_t n_events) {
  model::predict(x, std::vector(n_events, fold).data(), y, n_events);
}
#else
constexpr std::size_t n_folds = 1;
void predict(std::uint64_t, const float* x, double* y) { model::predict(x, y); }
void predict(std::uint64_t, const float* x, double* y, std::size_t n_events) {
  model::predict(x, y, n_events);
}
#endif

int describe() {
  std::printf("%zu %s", n_folds, model::kernel());
  for (const std::string name : model::input_names) {
    std::printf(" ");
    for (const unsigned char byte : name) std::printf("%02x", byte);
  }
  return 0;
}

// Users call both forms of predict, so the scores of both are written, one after the other.
int score(std::uint64_t fold, const char* events, const char* scores) {
  std::vector<float> x(std::filesystem::file_size(events) / sizeof(float));
  std::ifstream(events, std::ios::binary)
      .read(reinterpret_cast<char*>(x.data()), x.size() * sizeof(float));
  const std::size_t n_events = x.size() / model::n_inputs;
  std::vector<double> alone(n_events * model::n_outputs), together(alone.size());
  for (std::size_t e = 0; e < n_events; ++e) {
    predict(fold, &x[e * model::n_inputs], &alone[e * model::n_outputs]);
  }
  predict(fold, x.data(), together.data(), n_events);
  std::ofstream file(scores, std::ios::binary);
  for (const auto* y : {&alone, &together}) {
    file.write(reinterpret_cast<const char*>(y->data()), y->size() * sizeof(double));
  }
  return !file.flush();
}

}  // namespace koza_driver

int main(int argc, char** argv) {
  return argc == 4 ? koza_driver::score(std::stoull(argv[1]), argv[2], argv[3])
                   : koza_driver::describe();
}
