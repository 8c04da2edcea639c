#include <cmath>

namespace MVAUtils {
float mock_sigmoid(float z) { return 1 / (1 + std::exp(-z)); }
}  // namespace MVAUtils
