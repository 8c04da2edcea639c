// For training.py: AGILEPack trains 8-17-12-5-3-1 an event at a time.
// Usage: PROGRAM EVENTS.csv LEARNING_RATE EPOCHS
// After epoch N it writes N.yaml, and prints the seconds that it has spent on training so far.

#include <chrono>
#include <iostream>
#include <string>

#include "include/neural_net.hh"

int main(int, char** arguments) {
  agile::neural_net net;
  net.add_data(agile::dataframe(arguments[1], true));
  net.model_formula("y ~ *");
  const int widths[] = {8, 17, 12, 5, 3, 1};
  for (int i = 0; i < 5; ++i) net.emplace_back(new layer(widths[i], widths[i + 1], sigmoid));
  net.set_batch_size(1);
  net.set_learning(std::stod(arguments[2]));
  net.set_momentum(0.8);
  net.set_regularizer(1e-5);

  std::chrono::duration<double> spent(0);
  for (int epoch = 1; epoch <= std::stoi(arguments[3]); ++epoch) {
    const auto start = std::chrono::steady_clock::now();
    net.train_supervised(1);
    spent += std::chrono::steady_clock::now() - start;
    net.to_yaml(std::to_string(epoch) + ".yaml");
    std::cout << spent.count() << '\n';
  }
}
