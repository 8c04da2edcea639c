#pragma once

#include "parse_json.hh"

namespace lwt {

struct LightweightNeuralNetwork {
  LightweightNeuralNetwork(const std::vector<Input>& inputs, int, const mock::Names& outputs)
      : inputs(names_of(inputs)), outputs(outputs) {}
  mock::Values compute(const mock::Values& values) const {
    return mock::score(inputs, outputs, values);
  }
  mock::Names inputs, outputs;
};

}  // namespace lwt
