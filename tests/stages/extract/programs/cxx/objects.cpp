// Constructors, references, virtual calls, lambdas, std::function, smart pointers, exceptions and threads.
#include <cstdlib>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
using std::string;
#define in() getenv("X")
#define RUN(text) system((text).c_str())

static const string home = in(), shell = "sh";
static string later = "ls";
void globals() {
  static string once = in();
  RUN(home); /* FLOW */
  RUN(shell); /* CLEAN */
  RUN(once); /* FLOW */
  RUN(later); /* CLEAN */
  later = home;
}

class Holder {
  string text;
 public:
  explicit Holder(string text) : text(std::move(text)) {}
  string &get() { return text; }
  void run() const { RUN(text); } /* FLOW */
};
struct Guard { const char *const &command; ~Guard() { system(command); } }; /* FLOW */
void classes() {
  Holder input(in()), fixed("ls"), changed("ls");
  RUN(input.get()); /* FLOW */
  RUN(fixed.get()); /* CLEAN */
  string &reference = changed.get();
  reference = input.get();
  auto method = &Holder::run;
  (changed.*method)();
  const char *command = "ls";
  Guard guard{command};
  command = in();
}

struct Action { virtual ~Action() = default; virtual void run() { RUN(text); } string text; }; /* CLEAN */
struct Shell : Action { Shell() { text = in(); } void run() override { RUN(text); } }; /* FLOW */
struct Fixed : Action { Fixed() { text = "ls"; } void run() override { RUN(text); } }; /* CLEAN */
struct Reader { virtual string read() = 0; };
struct Both : Fixed, Reader { string own = in(); string read() override { return own; } };
struct Shared { const char *text = "ls"; };
struct Left : virtual Shared {};
struct Right : virtual Shared {};
struct Diamond : Left, Right {};
void inheritance(bool which) {
  Action *action = which ? static_cast<Action *>(new Shell) : new Fixed;
  action->run();
  Reader *reader = new Both;
  RUN(reader->read()); /* FLOW */
  RUN(dynamic_cast<Both *>(reader)->own); /* FLOW */
  RUN(dynamic_cast<Both *>(reader)->text); /* CLEAN */
  Diamond diamond;
  static_cast<Left &>(diamond).text = in();
  system(static_cast<Right &>(diamond).text); /* FLOW */
}

static void bound(int, const string &text) { RUN(text); } /* FLOW */
static void each_line(const std::function<void(const string &)> &visit) { visit(in()); }
void callables() {
  string input = in(), fixed = "ls", out;
  [input, fixed] {
    RUN(input); /* FLOW */
    RUN(fixed); /* CLEAN */
  }();
  auto same = [](auto text) { return text; };
  RUN(same(input)); /* FLOW */
  RUN(same(fixed)); /* CLEAN */
  each_line([&](const string &line) { out = line; });
  RUN(out); /* FLOW */
  std::function<string()> large = [input] { return input; }, copy = large, other = [fixed] { return fixed; };
  RUN(copy()); /* FLOW */
  RUN(other()); /* CLEAN */
  std::bind(bound, 1, std::placeholders::_1)(input);
  std::thread([](string text) { RUN(text); }, input).join(); /* FLOW */
}

struct Job { string name, command; };
void pointers() {
  auto unique = std::make_unique<string>(in()), other = std::make_unique<string>("ls");
  auto moved = std::move(unique);
  RUN(*moved); /* FLOW */
  RUN(*other); /* CLEAN */
  auto shared = std::make_shared<Job>(), copy = shared, apart = std::make_shared<Job>();
  std::weak_ptr<Job> weak = shared;
  copy->name = in();
  RUN(weak.lock()->name); /* FLOW */
  RUN(shared->command); /* CLEAN */
  RUN(apart->name); /* CLEAN */
  std::shared_ptr<Reader> second_base = std::make_shared<Both>();
  RUN(second_base->read()); /* FLOW */
  apart.reset(new Job{"a", in()});
  RUN(apart->command); /* FLOW */
}

struct Failure : std::runtime_error {
  Failure(const string &text) : runtime_error("failed"), detail(text) {}
  string detail;
};
static void fail(const string &text) { throw std::invalid_argument(text); }
static int through(const char *text) { string copy = text; fail(copy); return 0; }
static void again() { try { throw Failure(in()); } catch (...) { throw; } }
struct Other { string detail; };
struct Second : Other, Failure { Second() : Other{"ls"}, Failure(in()) {} };
static void either(bool which) { if (which) throw Second(); throw Job{"ls", "ls"}; }
static void report() { try { throw; } catch (const Failure &error) { RUN(error.detail); } } /* FLOW */
static void write_and_fail(string &out) { out = in(); throw 1; }
void exceptions() {
  try { through(in()); } catch (const std::exception &error) { system(error.what()); } /* FLOW */
  try { through("ls"); } catch (const std::exception &error) { system(error.what()); } /* CLEAN */
  try { again(); } catch (Failure error) {
    RUN(error.detail); /* FLOW */
    system(error.what()); /* CLEAN */
  }
  try { throw in(); } catch (char *text) { system(text); } /* FLOW */
  try { either(rand()); } catch (const Job &job) { RUN(job.command); } /* CLEAN */
  catch (const Failure &error) { RUN(error.detail); } /* FLOW */
  try { either(rand()); } catch (const Other &other) { RUN(other.detail); } /* CLEAN */
  std::exception_ptr kept;
  try { again(); } catch (...) { report(), kept = std::current_exception(); }
  try { std::rethrow_exception(kept); } catch (const Failure &error) { RUN(error.detail); } /* FLOW */
  string out;
  try { write_and_fail(out); } catch (int) { RUN(out); } /* FLOW */
}

int main(int argc, char **) { globals(), classes(), inheritance(argc), callables(), pointers(), exceptions(); }
