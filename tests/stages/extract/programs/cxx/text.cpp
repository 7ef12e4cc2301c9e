// Strings, string views, streams and paths.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
using std::string;
namespace fs = std::filesystem;
#define in() getenv("X")
#define RUN(text) system((text).c_str())

void strings() {
  string a = in(), b = "ls";
  RUN(a); /* FLOW */
  RUN(b); /* CLEAN */
  RUN(b + " " + a.substr(2)); /* FLOW */
  RUN(b.substr(a.find(' '), a.size())); /* CLEAN */
  RUN(string(a[0], '-')); /* CLEAN */
  RUN(string(3, a[0])); /* FLOW */
  RUN(string(a.rbegin(), a.rend())); /* FLOW */
  RUN("sleep " + std::to_string(std::stoi(a))); /* CLEAN */
  string c, d, e, f;
  for (char each : a) c += each;
  RUN(c); /* FLOW */
  std::transform(a.begin(), a.end(), std::back_inserter(d), [](char each) { return each + 1; });
  RUN(d); /* FLOW */
  e.resize(64);
  fgets(&e[0], 64, stdin);
  RUN(e); /* FLOW */
  f = std::move(e);
  RUN(f); /* FLOW */
  f = "true";
  RUN(f); /* CLEAN */
  c.clear();
  RUN(c); /* CLEAN */
  std::swap(a, b);
  RUN(a); /* CLEAN */
  RUN(b); /* FLOW */
}

struct Job { string name, command; };
static string wrapped(const string &text) { return "'" + text + "'"; }
static void fill(string &out) { out.append(in()); }
void members() {
  Job job{in(), "ls"}, copy = job;
  RUN(copy.name); /* FLOW */
  RUN(copy.command); /* CLEAN */
  RUN(wrapped(job.name)); /* FLOW */
  RUN(wrapped(job.command)); /* CLEAN */
  fill(job.command);
  RUN(job.command); /* FLOW */
}

static string first(std::string_view text) { return string(text.substr(0, text.find(' '))); }
void views() {
  string a = in(), b;
  char buffer[80];
  std::string_view view(buffer, sizeof buffer);
  fgets(buffer, sizeof buffer, stdin);
  RUN(first(a)); /* FLOW */
  RUN(first("ls -l")); /* CLEAN */
  b += view;
  RUN(b); /* FLOW */
}

void streams() {
  string word, line, fixed;
  int count;
  std::cin >> word >> count;
  RUN(word); /* FLOW */
  std::ostringstream numbers, text;
  numbers << "sleep " << count << std::endl;
  RUN(numbers.str()); /* CLEAN */
  text << std::setw(3) << count << std::quoted(word);
  RUN(text.str()); /* FLOW */
  std::stringstream both;
  both << word;
  std::getline(both, line, ',');
  RUN(line); /* FLOW */
  std::istringstream constant("ls,pwd");
  std::getline(constant, fixed, ',');
  RUN(fixed); /* CLEAN */
  char buffer[80];
  std::cin.getline(buffer, sizeof buffer);
  system(buffer); /* FLOW */
}

void files() {
  std::ifstream file("commands"); /* CLEAN */
  string line, whole{std::istreambuf_iterator<char>(file), {}};
  while (getline(file, line)) RUN(line); /* FLOW */
  RUN(whole); /* FLOW */
  std::stringstream all;
  all << file.rdbuf();
  RUN(all.str()); /* FLOW */
  std::ifstream named(line); /* FLOW */
  std::ofstream out, log("log"); /* CLEAN */
  out.open(in()); /* FLOW */
  log << line; /* CLEAN */
}

void paths() {
  char *name = in();
  fs::path root = "/srv", path = root / name;
  fs::remove(path); /* FLOW */
  fs::remove(root / "old"); /* CLEAN */
  fs::remove(root / path.filename()); /* CLEAN */
  RUN(path.filename().string()); /* FLOW */
  std::ofstream out(fs::absolute(path).parent_path()); /* FLOW */
  root /= name;
  fs::copy_file("a", root); /* FLOW */
  for (auto &entry : fs::directory_iterator("/srv")) RUN(entry.path().string()); /* FLOW */
}

int main() { strings(), members(), views(), streams(), files(), paths(); }
