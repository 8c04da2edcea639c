// Scores rows of float32 with TMVA::Reader, and writes rows of double.
// It runs in a folder with model.xml and slots.txt. That file has the numbers of inputs and of
// outputs, and then for each slot a line with its kind, its input (or -1) and its declaration.

#include <cmath>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <TMVA/MethodBase.h>
#include <TMVA/Reader.h>

void tmva_score() {
  TMVA::Reader reader("!Color:Silent");
  std::deque<float> slots;  // the Reader keeps their addresses
  std::vector<int> sources;
  std::ifstream lines("slots.txt");
  std::size_t n_inputs = 0, n_outputs = 0;
  lines >> n_inputs >> n_outputs;
  std::string kind, declaration;
  for (int source; lines >> kind >> source && std::getline(lines.ignore(), declaration);) {
    slots.push_back(0);
    sources.push_back(source);
    if (kind == "Variable") {
      reader.AddVariable(declaration.c_str(), &slots.back());
    } else {
      reader.AddSpectator(declaration.c_str(), &slots.back());
    }
  }
  auto* method = dynamic_cast<TMVA::MethodBase*>(reader.BookMVA("model", "model.xml"));

  std::ifstream events(std::getenv("KOZA_EVENTS"), std::ios::binary);
  std::ofstream out(std::getenv("KOZA_SCORES"), std::ios::binary);
  std::vector<float> row(n_inputs);
  while (events.read(reinterpret_cast<char*>(row.data()), row.size() * sizeof(float))) {
    for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = sources[i] < 0 ? 0 : row[sources[i]];
    std::vector<double> scores;
    try {
      if (method->DoRegression() || method->DoMulticlass()) {
        const auto& values = method->DoRegression() ? reader.EvaluateRegression("model")
                                                    : reader.EvaluateMulticlass("model");
        scores.assign(values.begin(), values.end());
      } else {
        scores.assign(1, reader.EvaluateMVA("model"));
      }
    } catch (const std::exception&) {
      // The event lies in two categories, or in no fold.
    }
    if (scores.empty()) scores.assign(n_outputs, NAN);
    out.write(reinterpret_cast<const char*>(scores.data()), scores.size() * sizeof(double));
  }
}
