#pragma once

#include "parse_json.hh"

namespace lwt {

struct LightweightGraph {
  using NodeMap = std::map<std::string, mock::Values>;
  LightweightGraph(const GraphConfig& config, const std::string& head) : config(config) {
    config.outputs.at(head);
  }
  // Outputs are numbered through all output nodes, which are sorted by name as in lwtnn.
  mock::Values compute(const NodeMap& nodes, const NodeMap&, const std::string& head) const {
    mock::Names inputs, outputs;
    mock::Values values, scores;
    for (const auto& node : config.inputs)
      for (const Input& each : node.variables) {
        inputs.push_back(node.name + each.name);
        values[inputs.back()] = nodes.at(node.name).at(each.name);
      }
    for (const auto& node : config.outputs)
      for (const std::string& label : node.second.labels) outputs.push_back(node.first + label);
    for (const std::string& label : config.outputs.at(head).labels)
      scores[label] = mock::score(inputs, outputs, values).at(head + label);
    return scores;
  }
  GraphConfig config;
};

}  // namespace lwt
