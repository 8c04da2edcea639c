// A driver for a library that computes in double calls `run` from its main function.
//
//   driver MODEL                 prints each input's name as "input <hexadecimal bytes>"
//   driver MODEL EVENTS SCORES   reads and writes rows of double
#pragma once

#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace koza {

using Names = std::vector<std::string>;
using Row = std::vector<double>;
using Values = std::map<std::string, double>;

struct Model {
  Names inputs;
  std::function<Row(const Row&)> score;
};

// Wraps a library that takes and returns values by name.
inline Model by_name(Names inputs, Names outputs, std::function<Values(const Values&)> score) {
  return {inputs, [=](const Row& row) {
            Values values;
            for (std::size_t i = 0; i < row.size(); ++i) values[inputs[i]] = row[i];
            const Values results = score(values);
            Row scores;
            for (const std::string& name : outputs) scores.push_back(results.at(name));
            return scores;
          }};
}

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
  Row row(model.inputs.size());
  while (events.read(reinterpret_cast<char*>(row.data()), row.size() * sizeof(double))) {
    const Row outputs = model.score(row);
    scores.write(reinterpret_cast<const char*>(outputs.data()), outputs.size() * sizeof(double));
  }
  if (!scores.flush()) throw std::runtime_error("the scores cannot be written");
}

inline int run(int argc, char** argv, std::function<Model(const std::string& path)> load) try {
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
