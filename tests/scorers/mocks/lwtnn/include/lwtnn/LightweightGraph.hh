#pragma once

#include "parse_json.hh"

namespace lwt {

struct LightweightGraph {
  using NodeMap = std::map<std::string, mock::Values>;
  LightweightGraph(const GraphConfig& config) : config(config) {}
  mock::Values compute(const NodeMap& nodes) const {
    const mock::Names inputs = names_of(config.inputs[0].variables);
    return mock::score(inputs, config.outputs.at("out").labels, nodes.at("node"));
  }
  GraphConfig config;
};

}  // namespace lwt
