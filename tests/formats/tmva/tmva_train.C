// `train` trains a method for each line of methods.txt ("task type name options") on events.f32.
// `score` saves the Reader's scores of NAME.f32, whose rows are four variables and the spectator.
// The options of a Category or a CrossValidation hold those of their parts, between semicolons.

#include <array>
#include <fstream>
#include <string>
#include <vector>

#include <TMemFile.h>
#include <TMVA/CrossValidation.h>
#include <TMVA/DataLoader.h>
#include <TMVA/Factory.h>
#include <TMVA/MethodCategory.h>
#include <TMVA/Reader.h>
#include <TMVA/Tools.h>
#include <TTree.h>

struct Method {
  TString task, type, name, options;

  std::vector<TString> variables() const {
    if (name.Contains("array")) return {"a", "b", "cell", "cell"};
    return {"a", "b", name.Contains("labelled") ? "size:=abs(c)" : "c", "d"};
  }
  TString spectator() const { return name.Contains("labelled") ? "id:=number" : "number"; }
};

std::vector<Method> methods() {
  std::vector<Method> all;
  std::ifstream file("methods.txt");
  for (Method m; file >> m.task >> m.type >> m.name >> m.options;) all.push_back(m);
  return all;
}

TMVA::DataLoader* loader(const Method& m, TTree& tree) {
  auto* data = new TMVA::DataLoader("trained");
  for (const auto& name : m.variables()) {
    if (name != "cell") data->AddVariable(name, name == "d" ? 'I' : 'F');
  }
  if (m.name.Contains("array")) data->AddVariablesArray("cell", 2);
  data->AddSpectator(m.spectator());
  if (m.task == "Regression") {
    data->AddTarget("y");
    if (m.name.Contains("two_targets")) data->AddTarget("z");
    data->AddRegressionTree(&tree);
  } else if (m.task == "Multiclass") {
    for (int i = 0; i < 3; ++i) data->AddTree(&tree, Form("class %d", i), 1, Form("z==%d", i));
  } else {
    data->AddTree(&tree, "Signal", 1, "z==0");
    data->AddTree(&tree, "Background", 1, "z>0");
  }
  data->PrepareTrainingAndTestTree("", "SplitMode=Alternate:NormMode=None:!V");
  return data;
}

void train() {
  TTree tree("events", "");
  std::array<float, 7> row;
  int column = 0;
  for (auto* name : {"a", "b", "c", "d", "number", "y", "z"}) tree.Branch(name, &row[column++]);
  tree.Branch("cell", &row[2], "cell[2]/F");
  for (std::ifstream file("events.f32"); file.read((char*)&row, sizeof row);) tree.Fill();
  tree.ResetBranchAddresses();

  for (const Method& m : methods()) {
    const TString quiet = "!V:Silent:!DrawProgressBar:Transformations=I:AnalysisType=" + m.task;
    const auto parts = TMVA::gTools().SplitString(m.options, ';');
    if (m.type == "CrossValidation") {
      TMVA::CrossValidation folds("job", loader(m, tree), quiet + ":ModelPersistence:" + parts[0]);
      folds.BookMethod(parts[1], m.name, parts[2]);
      folds.Evaluate();
      continue;
    }
    TMemFile plots("plots.root", "recreate");  // a Category needs one
    TMVA::Factory factory("job", &plots, quiet);
    const bool has_parts = m.type == "Category";
    auto* method = factory.BookMethod(loader(m, tree), m.type, m.name, has_parts ? "" : m.options);
    for (std::size_t i = 0; has_parts && i < parts.size(); i += 4) {
      const auto type = TMVA::Types::Instance().GetMethodType(parts[i + 2]);
      dynamic_cast<TMVA::MethodCategory*>(method)->AddMethod(
          parts[i].Data(), parts[i + 1], type, Form("%s%zu", m.name.Data(), i), parts[i + 3]);
    }
    factory.TrainAllMethods();
  }
}

void score() {
  for (const Method& m : methods()) {
    std::ifstream events(m.name + ".f32");
    if (!events) continue;
    TMVA::Reader reader("!Color:Silent");
    std::array<float, 5> slots;
    for (int i = 0; i < 4; ++i) reader.AddVariable(m.variables()[i], &slots[i]);
    reader.AddSpectator(m.spectator(), &slots[4]);
    reader.BookMVA("m", "trained/weights/job_" + m.name + ".weights.xml");
    std::ofstream out(m.name + ".txt");
    out.precision(12);
    while (events.read((char*)&slots, sizeof slots)) {
      if (m.task == "Classification") out << reader.EvaluateMVA("m");
      if (m.task == "Regression") for (float y : reader.EvaluateRegression("m")) out << y << ' ';
      if (m.task == "Multiclass") for (float p : reader.EvaluateMulticlass("m")) out << p << ' ';
      out << '\n';
    }
  }
}

void tmva_train(bool is_trained) { is_trained ? score() : train(); }
