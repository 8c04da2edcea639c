// A stand-in for the library's interface. It reads the XGBoost flavour, and adds in float32.
#pragma once

#include <TTree.h>

#include <cmath>
#include <vector>

namespace MVAUtils {

float mock_sigmoid(float z);  // in the shared library, so that loading that is tested too

class BDT {
 public:
  explicit BDT(TTree* tree) {
    Nodes nodes;
    auto* vars = &nodes.vars;
    auto* values = &nodes.values;
    auto* left = &nodes.left;
    tree->SetBranchAddress("vars", &vars);
    tree->SetBranchAddress("values", &values);
    tree->SetBranchAddress("default_left", &left);
    for (int i = 0; tree->GetEntry(i) > 0; ++i) trees.push_back(nodes);
    tree->ResetBranchAddresses();
  }
  float GetResponse(const std::vector<float>& x) const {
    float sum = 0;
    for (auto tree = trees.rbegin(); tree != trees.rend(); ++tree) sum += tree->leaf(x);
    return sum;
  }
  float GetClassification(const std::vector<float>& x) const { return mock_sigmoid(GetResponse(x)); }
  float GetGradBoostMVA(const std::vector<float>& x) const { return std::tanh(GetResponse(x)); }
  std::vector<float> GetMultiResponse(const std::vector<float>& x, unsigned n) const {
    std::vector<float> sums(n);
    for (unsigned i = 0; i < trees.size(); ++i) sums[i % n] += trees[i].leaf(x);
    float total = 0;
    for (float& sum : sums) total += sum = std::exp(sum);
    for (float& sum : sums) sum /= total;
    return sums;
  }

 private:
  struct Nodes {
    std::vector<int> vars;
    std::vector<float> values;
    std::vector<bool> left;

    int after(int node) const { return vars[node] < 0 ? node + 1 : after(after(node + 1)); }
    float leaf(const std::vector<float>& x, int node = 0) const {
      if (vars[node] < 0) return values[node];
      const float value = x.at(vars[node]);
      const bool first = std::isnan(value) ? left[node] : value < values[node];
      return leaf(x, first ? node + 1 : after(node + 1));
    }
  };
  std::vector<Nodes> trees;
};

}  // namespace MVAUtils
