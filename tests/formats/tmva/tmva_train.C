// Trains a method for each line of methods.txt ("task type name options") on events.f32, and saves
// the Reader's scores of those events beside each weight file.

#include <fstream>
#include <string>
#include <vector>

#include <TMVA/DataLoader.h>
#include <TMVA/Factory.h>
#include <TMVA/Reader.h>

struct Event {
  float x[4], label, target;
};

const char* const variables[] = {"a", "b", "c", "d"};

void train(const std::vector<Event>& events, TString task, TString type, TString name, TString options) {
  TMVA::Factory factory("", "!V:Silent:!DrawProgressBar:!Color:Transformations=I:AnalysisType=" + task);
  TMVA::DataLoader data("trained");
  for (auto* variable : variables) data.AddVariable(variable, variable[0] == 'd' ? 'I' : 'F');
  const bool is_regression = task == "Regression", has_two = name.Contains("two_targets");
  if (is_regression) data.AddTarget("y");
  if (has_two) data.AddTarget("z");
  data.AddSpectator("number");
  for (std::size_t i = 0; i < events.size(); ++i) {
    std::vector<double> values(events[i].x, events[i].x + 4);
    if (is_regression) values.push_back(events[i].target);
    if (has_two) values.push_back(events[i].label);
    values.push_back(i);
    TString label = is_regression ? "Regression" : events[i].label ? "Background" : "Signal";
    if (task == "Multiclass") label.Form("class %g", events[i].label);
    data.AddEvent(label, i % 10 ? TMVA::Types::kTraining : TMVA::Types::kTesting, values, 1);
  }
  data.PrepareTrainingAndTestTree("", "SplitMode=Random:MixMode=Random:NormMode=None:!V");
  factory.BookMethod(&data, type, name, options);
  factory.TrainAllMethods();
}

void score(const std::vector<Event>& events, TString task, TString name) {
  TMVA::Reader reader("!Color:Silent");
  Event slots;
  for (int i = 0; i < 4; ++i) reader.AddVariable(variables[i], slots.x + i);
  reader.AddSpectator("number", &slots.label);
  reader.BookMVA("m", "trained/weights/_" + name + ".weights.xml");
  std::ofstream out("trained/weights/_" + name + ".scores.txt");
  out.precision(12);
  for (const Event& event : events) {
    slots = event;
    if (task == "Classification") out << reader.EvaluateMVA("m");
    if (task == "Regression") for (float y : reader.EvaluateRegression("m")) out << y << ' ';
    if (task == "Multiclass") for (float p : reader.EvaluateMulticlass("m")) out << p << ' ';
    out << '\n';
  }
}

void tmva_train() {
  std::vector<Event> events;
  Event event;
  for (std::ifstream file("events.f32", std::ios::binary); file.read((char*)&event, sizeof event);) {
    events.push_back(event);
  }
  std::string task, type, name, options;
  for (std::ifstream methods("methods.txt"); methods >> task >> type >> name >> options;) {
    train(events, task, type, name, options);
    score(events, task, name);
  }
}
