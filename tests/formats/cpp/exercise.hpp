// Scores PATH.events into PATH.scores, in four threads at once, each with another size of batch.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

template <class Number>
using Predict = void (*)(const Number*, const unsigned long long*, double*, std::size_t);

// Calls the form of `predict` that fits: with or without folds, for one event or for many.
template <class Overloads, class Number>
void call(Overloads predict, const Number* x, const unsigned long long* numbers, double* y,
          std::size_t n) {
  if constexpr (std::is_invocable_v<Overloads, const Number*, double*>) {
    n == 1 ? predict(x, y) : predict(x, y, n);
  } else {
    n == 1 ? predict(x, *numbers, y) : predict(x, numbers, y, n);
  }
}

template <class Number>
void exercise(const std::string& path, std::size_t n_inputs, std::size_t n_outputs,
              Predict<Number> predict) {
  std::FILE* file = std::fopen((path + ".events").c_str(), "rb");
  std::fseek(file, 0, SEEK_END);
  std::vector<Number> x(std::ftell(file) / sizeof(Number));
  std::rewind(file);
  if (std::fread(x.data(), sizeof(Number), x.size(), file) != x.size()) std::abort();
  std::fclose(file);

  const std::size_t n = x.size() / n_inputs, sizes[] = {1, 5, 71, n};
  std::vector<unsigned long long> numbers(n);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<std::vector<double>> y(4, std::vector<double>(n * n_outputs, -7));
  std::vector<std::thread> threads;
  for (std::size_t t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      predict(nullptr, nullptr, nullptr, 0);
      for (std::size_t e = 0; e < n; e += sizes[t]) {
        predict(&x[e * n_inputs], &numbers[e], &y[t][e * n_outputs], std::min(sizes[t], n - e));
      }
    });
  }
  file = std::fopen((path + ".scores").c_str(), "wb");
  for (std::size_t t = 0; t < 4; ++t) {
    threads[t].join();
    std::fwrite(y[t].data(), sizeof(double), y[t].size(), file);
  }
  std::fclose(file);
}

#define EXERCISE(model, Number, path)                                                        \
  exercise<Number>(path, model::n_inputs, model::n_outputs, [](auto... arguments) {          \
    call([](auto... each) -> decltype(model::predict(each...)) { model::predict(each...); }, \
         arguments...);                                                                      \
  });                                                                                        \
  std::printf("%s %s\n", model::kernel(), model::self_test() ? "passes" : "fails")
