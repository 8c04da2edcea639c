// Writes a GBRForest. ROOT knows a class by the names and the types of its members, so these two
// structs are stored just as CMSSW's classes are.

#include <sstream>

#include <TNamed.h>

#include "macro.hpp"

struct GBRTree {
  std::vector<unsigned char> fCutIndices;
  std::vector<float> fCutVals;
  std::vector<int> fLeftIndices, fRightIndices;
  std::vector<float> fResponses;
};

struct GBRForest {
  double fInitialResponse;
  std::vector<GBRTree> fTrees;
};

// Deals one member out to the trees. Its file holds those of all trees, one after another.
template <class T>
void deal(GBRForest& forest, std::vector<T> GBRTree::*member, const char* name, const char* sizes) {
  const std::vector<T> values = koza::read_array<T>(name);
  auto next = values.begin();
  auto tree = forest.fTrees.begin();
  for (const int size : koza::read_array<int>(sizes)) {
    ((*tree++).*member).assign(next, next + size);
    next += size;
  }
}

void gbrforest_write() {
  GBRForest forest{koza::read_array<double>("initial").at(0), {}};
  forest.fTrees.resize(koza::read_array<int>("n_splits").size());
  deal(forest, &GBRTree::fCutIndices, "feature", "n_splits");
  deal(forest, &GBRTree::fCutVals, "cut", "n_splits");
  deal(forest, &GBRTree::fLeftIndices, "left", "n_splits");
  deal(forest, &GBRTree::fRightIndices, "right", "n_splits");
  deal(forest, &GBRTree::fResponses, "leaves", "n_leaves");

  std::vector<std::string> names;
  std::istringstream list(koza::read_text("names"));
  for (std::string name; std::getline(list, name, '\0');) names.push_back(name);

  koza::write_file([&](TFile& file) {
    file.WriteObjectAny(&forest, "GBRForest", "gbrForest");
    file.WriteObject(&names, "variableNames");
    TNamed("koza", koza::read_text("record").c_str()).Write();
  });
}
