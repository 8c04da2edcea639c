// Scores events with lwtnn.
#include <memory>

#include "driver.hpp"
#include "lwtnn/LightweightGraph.hh"
#include "lwtnn/LightweightNeuralNetwork.hh"
#include "lwtnn/parse_json.hh"

static std::vector<std::string> names(const std::vector<lwt::Input>& inputs) {
  std::vector<std::string> result;
  for (const lwt::Input& input : inputs) result.push_back(input.name);
  return result;
}

static koza::Model load_sequential(std::ifstream file) {
  const lwt::JSONConfig config = lwt::parse_json(file);
  const auto network =
      std::make_shared<lwt::LightweightNeuralNetwork>(config.inputs, config.layers, config.outputs);
  return {names(config.inputs), config.outputs,
          [network](const koza::Values& inputs) { return network->compute(inputs); }};
}

static koza::Model load_graph(std::ifstream file) {
  const lwt::GraphConfig config = lwt::parse_json_graph(file);
  if (config.inputs.size() != 1 || config.outputs.size() != 1)
    throw std::runtime_error("koza scores only one input node and one output node");
  const auto graph = std::make_shared<lwt::LightweightGraph>(config);
  const std::string node = config.inputs[0].name;
  return {names(config.inputs[0].variables), config.outputs.begin()->second.labels,
          [graph, node](const koza::Values& inputs) {
            return graph->compute(lwt::LightweightGraph::NodeMap{{node, inputs}});
          }};
}

// lwtnn has a parser for each layout, and none that tells them apart.
static koza::Model load(const std::string& path) try {
  return load_sequential(std::ifstream(path));
} catch (const std::exception& sequential) {
  try {
    return load_graph(std::ifstream(path));
  } catch (const std::exception& graph) {
    throw std::runtime_error(std::string("as a sequential network: ") + sequential.what() +
                             "\nas a graph: " + graph.what());
  }
}

int main(int argc, char** argv) { return koza::run(argc, argv, load); }
