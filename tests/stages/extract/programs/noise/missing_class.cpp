// An object whose class is defined in unseen code has none of the methods of the library's other classes.
#include <cstdlib>
struct Step { virtual void take(const char *text) = 0; };
struct Unseen : Step { void take(const char *text) override; };
struct Shell : Step { void take(const char *text) override; };
void Shell::take(const char *text) { std::system(text); } /* CLEAN */
void take_unseen() {
    Step *step = new Unseen;
    step->take(std::getenv("JOB"));
}
