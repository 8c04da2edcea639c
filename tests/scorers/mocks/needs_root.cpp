// AGILEPack's archive holds objects that need ROOT and also define parts of the standard library.
#include <string>

template class std::basic_string<char>;

void only_in_root();
void read_tree() { only_in_root(); }
