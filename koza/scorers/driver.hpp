// The main function of a driver for a library that takes and returns values by name.
//
//   driver MODEL                 prints each input's name as "input <hexadecimal bytes>"
//   driver MODEL EVENTS SCORES   reads rows of float32, and writes rows of double
#pragma once

#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace koza {

using Values = std::map<std::string, double>;

struct Model {
  std::vector<std::string> inputs, outputs;
  std::function<Values(const Values&)> score;
};

inline void print_inputs(const Model& model) {
  for (const std::string& name : model.inputs) {
    std::printf("input ");
    for (unsigned char byte : name) std::printf("%02x", byte);
    std::printf("\n");
  }
}

inline void score_events(const Model& model, const char* events_path, const char* scores_path) {
  std::ifstream events(events_path, std::ios::binary);
  std::ofstream scores(scores_path, std::ios::binary);
  std::vector<float> row(model.inputs.size());
  Values inputs;
  while (events.read(reinterpret_cast<char*>(row.data()), row.size() * sizeof(float))) {
    for (std::size_t i = 0; i < row.size(); ++i) inputs[model.inputs[i]] = row[i];
    const Values outputs = model.score(inputs);
    for (const std::string& name : model.outputs)
      scores.write(reinterpret_cast<const char*>(&outputs.at(name)), sizeof(double));
  }
  if (!scores.flush()) throw std::runtime_error("the scores cannot be written");
}

inline int run(int argc, char** argv, Model (*load)(const std::string& path)) try {
  if (argc != 2 && argc != 4) throw std::runtime_error("usage: driver MODEL [EVENTS SCORES]");
  const Model model = load(argv[1]);
  if (model.inputs.empty()) throw std::runtime_error("the model has no inputs");
  if (argc == 2)
    print_inputs(model);
  else
    score_events(model, argv[2], argv[3]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace koza
