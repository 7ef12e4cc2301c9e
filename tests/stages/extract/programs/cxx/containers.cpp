// The standard containers, their iterators and the algorithms.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <unistd.h>
#include <unordered_map>
#include <variant>
#include <vector>
using std::string;
using std::vector;
#define in() getenv("X")
#define RUN(text) system((text).c_str())

template class std::vector<bool>;

static vector<string> listed(const char *text) { return {"ls", text}; }
void vectors(int argc, char **argv) {
  vector<string> arguments(argv + 1, argv + argc), fixed{"ls", "pwd"}, copy = fixed;
  RUN(arguments[0]); /* FLOW */
  for (const auto &each : fixed) RUN(each); /* CLEAN */
  copy.insert(copy.end(), arguments.begin(), arguments.end());
  for (auto each = copy.rbegin(); each != copy.rend(); ++each) RUN(*each); /* FLOW */
  RUN(fixed.at(0)); /* CLEAN */
  copy[0] = "ls";
  RUN(copy[1]); /* FLOW */
  RUN(listed(in()).back()); /* FLOW */
  RUN(listed("pwd").back()); /* CLEAN */
  vector<string> moved = std::move(arguments), chosen;
  std::copy_if(moved.begin(), moved.end(), std::back_inserter(chosen), [](auto &each) { return !each.empty(); });
  std::sort(chosen.begin(), chosen.end());
  RUN(chosen.front()); /* FLOW */
  std::for_each(chosen.begin(), chosen.end(), [](const string &each) { RUN(each); }); /* FLOW */
  vector<char> buffer(80);
  read(0, buffer.data(), buffer.size());
  RUN(string(buffer.begin(), buffer.end())); /* FLOW */
  vector<char *> words;
  words.push_back(&buffer[0]);
  system(words.data()[1]); /* FLOW */
}

struct Job {
  Job(string name, const char *command) : name(std::move(name)), command(command) {}
  string name, command;
};
struct Plain { const char *name, *command; };
struct Temporary { string path; ~Temporary() { unlink(path.c_str()); } }; /* FLOW */
void elements() {
  vector<Job> jobs;
  jobs.emplace_back(in(), "ls");
  RUN(jobs[0].name); /* FLOW */
  RUN(jobs.begin()->command); /* CLEAN */
  vector<Plain> plain{{"a", "ls"}, {in(), "pwd"}};
  system(plain[1].name); /* FLOW */
  system(plain[1].command); /* CLEAN */
  vector<std::unique_ptr<Job>> owned;
  owned.push_back(std::make_unique<Job>("a", in()));
  RUN(owned[0]->name); /* CLEAN */
  RUN(owned[0]->command); /* FLOW */
  vector<Temporary> files(1);
  files[0].path = in();
}

void maps() {
  std::map<string, string> values, keys;
  values["a"] = in();
  keys[in()] = "ls";
  RUN(values.at("a")); /* FLOW */
  for (auto &[key, value] : values) {
    RUN(key); /* CLEAN */
    RUN(value); /* FLOW */
  }
  RUN(keys.begin()->first); /* FLOW */
  RUN(keys[in()]); /* CLEAN */
  const std::unordered_map<string, const char *> allowed{{"list", "ls"}};
  system(allowed.find(in())->second); /* CLEAN */
  std::unordered_map<int, vector<string>> nested;
  nested[1].push_back(in());
  RUN(nested.find(1)->second[0]); /* FLOW */
  std::map<int, string> emplaced, inserted, tried;
  emplaced.emplace(1, in()), inserted.insert({1, in()}), tried.try_emplace(1, in());
  RUN(emplaced[1]); /* FLOW */
  RUN(inserted[1]); /* FLOW */
  RUN(tried[1]); /* FLOW */
}

void others() {
  std::set<string> set{in()};
  std::list<string> list(set.begin(), set.end());
  std::queue<string> queue;
  queue.push(list.front());
  RUN(queue.front()); /* FLOW */
  std::deque<string> deque(2, "ls");
  for (auto &each : deque) RUN(each); /* CLEAN */
  std::array<string, 2> array{"ls", in()};
  RUN(array[1]); /* FLOW */
  auto [input, fixed] = std::make_tuple(string(in()), string("ls"));
  RUN(input); /* FLOW */
  RUN(fixed); /* CLEAN */
  std::optional<string> some = input, none;
  RUN(some.value_or("ls")); /* FLOW */
  RUN(none.value_or("ls")); /* CLEAN */
  std::variant<int, string> either = input;
  RUN(std::get<string>(either)); /* FLOW */
}

int main(int argc, char **argv) { vectors(argc, argv), elements(), maps(), others(); }
