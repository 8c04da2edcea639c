// The mocks have the libraries' interfaces, but take only the names from a model's file.
#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace mock {

using Names = std::vector<std::string>;
using Values = std::map<std::string, double>;

std::string content(std::istream& file);
// The quoted values from the key up to the next closing bracket.
Names list_after(const std::string& text, const std::string& key);
// Output i is (i + 1) times the sum of (j + 1) times input j, which shows any mistake of order.
Values score(const Names& inputs, const Names& outputs, const Values& values);

}  // namespace mock
