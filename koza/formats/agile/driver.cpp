// Scores events with AGILEPack.
#include <memory>

#include "driver.hpp"
#include "include/neural_net.hh"

static koza::Model load(const std::string& path) {
  // Shared, since a copy of a neural_net has every layer twice.
  const auto network = std::make_shared<agile::neural_net>();
  network->from_yaml(path);
  return koza::by_name(
      network->get_inputs(), network->get_outputs(),
      [network](const koza::Values& inputs) { return network->predict_map(inputs); });
}

int main(int argc, char** argv) { return koza::run(argc, argv, load); }
