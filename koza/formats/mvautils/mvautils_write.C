// Writes the TTree of MVAUtils. The file of each branch holds all its entries, one after another.

#include <TNamed.h>
#include <TTree.h>

#include "macro.hpp"

void mvautils_write() {
  const auto all_vars = koza::read_array<int>("vars");
  const auto all_values = koza::read_array<float>("values");
  const auto all_default_left = koza::read_array<char>("default_left");
  std::vector<int> vars;
  std::vector<float> values;
  std::vector<bool> default_left;

  koza::write_file([&](TFile&) {
    TTree tree("BDT", koza::read_text("title").c_str());
    tree.Branch("vars", &vars);
    tree.Branch("values", &values);
    tree.Branch("default_left", &default_left);
    std::size_t first = 0;
    for (const int size : koza::read_array<int>("sizes")) {
      vars.assign(all_vars.data() + first, all_vars.data() + first + size);
      values.assign(all_values.data() + first, all_values.data() + first + size);
      default_left.assign(all_default_left.data() + first, all_default_left.data() + first + size);
      tree.Fill();
      first += size;
    }
    tree.Write();
    TNamed("varList", koza::read_text("varList").c_str()).Write();
  });
}
