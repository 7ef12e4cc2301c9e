// Checks of strings and numbers, and the rules for lengths, indices and allocations.
#include <cstring>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>
using std::string;
#define RUN(text) system((text).c_str())

static string line() { string text; getline(std::cin, text); return text; }
static bool is_name(const string &text) { return text.find_first_not_of("abcdefghij_") == string::npos; }

void equality() {
  string a = line(), b = line();
  if (a == "ls") RUN(a); /* CLEAN */
  else RUN(a); /* FLOW */
  if (a == b) RUN(a); /* FLOW */
  if (b != "ls" && b != "pwd") return;
  RUN("sudo " + b); /* CLEAN */
  std::cin >> b;
  RUN(b); /* FLOW */
}

void lists() {
  string a = line(), b = line(), c = line(), d = line();
  if (is_name(a)) RUN("cat " + a); /* CLEAN */
  if (b.find(';') == string::npos) RUN(b); /* FLOW */
  if (b.find('%') == string::npos) printf(b.c_str()); /* CLEAN */
  if (b.find('%') != 0) printf(b.c_str()); /* FLOW */
  if (b.find('%', 1) == string::npos) printf(b.c_str()); /* FLOW */
  if (c.find_first_of(";&|`$()<>\\'\"\n") != string::npos) throw 1;
  RUN(c); /* CLEAN */
  c += d;
  RUN(c); /* FLOW */
  if (d.find("..") == string::npos && d.find('/') == string::npos) std::ifstream file(d); /* CLEAN */
}

void sizes() {
  string text = line(), buffer;
  size_t size = std::stoul(text);
  int count, table[8];
  char fixed[16];
  std::cin >> count;
  delete[] new char[size]; /* FLOW */
  delete[] new int[count]; /* FLOW */
  buffer.resize(size); /* FLOW */
  std::vector<int> all(size); /* FLOW */
  all.reserve(count); /* FLOW */
  all.push_back(count); /* CLEAN */
  all.resize(text.size()); /* CLEAN */
  table[count] = 1; /* FLOW */
  strcpy(fixed, text.c_str()); /* FLOW */
  std::cin.read(fixed, count); /* FLOW */
  std::cin.read(&buffer[0], size); /* CLEAN */
  if (size >= 8) return;
  delete[] new int[size]; /* CLEAN */
  all.resize(size); /* CLEAN */
  text.copy(fixed, size); /* CLEAN */
}

void subscripts() {
  std::vector<int> all(8);
  string text = line();
  int at;
  std::cin >> at;
  all[at] = 1; /* FLOW */
  std::cout << text[at]; /* FLOW */
  all.at(at) = 1; /* CLEAN */
  if (at < (int)all.size()) all[at] = 1; /* FLOW */
  if (at < all.size()) all[at] = 1; /* CLEAN */
  if (at >= 0 && at < (int)text.size()) std::cout << text[at]; /* CLEAN */
}

int main() { equality(), lists(), sizes(), subscripts(); }
