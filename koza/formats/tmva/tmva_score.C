// Scores rows of float32 with TMVA::Reader, and writes rows of double.
// It runs in a folder with model.xml, and with variables.txt and spectators.txt of a name a line.

#include <cstdlib>
#include <deque>
#include <fstream>
#include <string>
#include <vector>

#include <TMVA/MethodBase.h>
#include <TMVA/Reader.h>

void tmva_score() {
  TMVA::Reader reader("!Color:Silent");
  std::deque<float> inputs, spectators;  // the Reader keeps their addresses
  std::string name;
  for (std::ifstream names("variables.txt"); std::getline(names, name);) {
    inputs.push_back(0);
    reader.AddVariable(name.c_str(), &inputs.back());
  }
  for (std::ifstream names("spectators.txt"); std::getline(names, name);) {
    spectators.push_back(0);
    reader.AddSpectator(name.c_str(), &spectators.back());
  }
  auto* method = dynamic_cast<TMVA::MethodBase*>(reader.BookMVA("model", "model.xml"));

  std::ifstream events(std::getenv("KOZA_EVENTS"), std::ios::binary);
  std::ofstream out(std::getenv("KOZA_SCORES"), std::ios::binary);
  std::vector<float> row(inputs.size());
  std::vector<double> scores;
  while (events.read(reinterpret_cast<char*>(row.data()), row.size() * sizeof(float))) {
    std::copy(row.begin(), row.end(), inputs.begin());
    if (method->DoRegression() || method->DoMulticlass()) {
      const auto& values = method->DoRegression() ? reader.EvaluateRegression("model")
                                                  : reader.EvaluateMulticlass("model");
      scores.assign(values.begin(), values.end());
    } else {
      scores.assign(1, reader.EvaluateMVA("model"));
    }
    out.write(reinterpret_cast<const char*>(scores.data()), scores.size() * sizeof(double));
  }
}
