// For a program whose first arguments are files of events (float32) and of scores (double).
#pragma once

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <vector>

// Prints the least seconds that scoring all events takes.
template <class Score>
void time_events(char** argv, std::size_t n_inputs, Score score) {
  std::ifstream file(argv[1], std::ios::binary | std::ios::ate);
  std::vector<float> x(file.tellg() / sizeof(float));
  file.seekg(0).read(reinterpret_cast<char*>(x.data()), x.size() * sizeof(float));
  std::vector<double> y(x.size() / n_inputs);
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t e = 0; e < y.size(); ++e) y[e] = score(&x[e * n_inputs]);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::ofstream(argv[2], std::ios::binary)
      .write(reinterpret_cast<char*>(y.data()), y.size() * sizeof(double));
  std::cout << best.count() << '\n';
}
