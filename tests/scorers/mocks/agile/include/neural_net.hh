#pragma once

#include "mock.hh"

namespace agile {

class neural_net {
 public:
  void from_yaml(const std::string& path) {
    std::ifstream file(path);
    const std::string text = mock::content(file);
    inputs = mock::list_after(text, "input_order:");
    outputs = mock::list_after(text, "target_order:");
  }
  mock::Names get_inputs() { return inputs; }
  mock::Names get_outputs() { return outputs; }
  mock::Values predict_map(mock::Values values) { return mock::score(inputs, outputs, values); }

 private:
  mock::Names inputs, outputs;
};

}  // namespace agile
