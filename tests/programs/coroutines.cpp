// Generators, tasks that hand over to each other, exceptions, and coroutines that are destroyed half way.
#include <coroutine>

// No other header is needed, so that it also builds where there is only the C++ runtime.
using size_t = decltype(sizeof 0);
extern "C" {
int atoi(const char *);
int printf(const char *, ...);
void *aligned_alloc(size_t, size_t);
void free(void *);
}

namespace {

using std::coroutine_handle;

unsigned events = 0;
int alive = 0;

[[gnu::noinline]] void note(unsigned event) { events = events * 31 + event; }

void report(const char *what, long long result) {
  printf("%s: %lld, events %u, alive %d\n", what, result, events, alive);
  events = 0;
}

struct Noisy {
  int id;
  const Noisy *self = this;
  Noisy(int id) : id(id) { alive++, note(id); }
  Noisy(const Noisy &other) : Noisy(other.id + 100) {}
  ~Noisy() { alive--, note(self == this ? id + 1000 : 0); }
};

struct Heap {};

// Its frames are counted and overwritten when they are freed, so that a late access shows.
struct Pool {
  static inline int frames = 0;
  static void *operator new(size_t size) { return frames++, aligned_alloc(64, (size + 63) / 64 * 64); }
  static void operator delete(void *frame, size_t size) {
    for (size_t at = 0; at < size; at++) static_cast<volatile char *>(frame)[at] = 0x55;
    frames--, free(frame);
  }
};

template <class T, class Memory = Heap> struct Generator {
  struct promise_type : Memory {
    T value;
    Generator get_return_object() { return {coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const T &next) { return value = next, std::suspend_always{}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  struct Iterator {
    coroutine_handle<promise_type> handle;
    const T &operator*() const { return handle.promise().value; }
    void operator++() { handle.resume(); }
    bool operator!=(int) const { return !handle.done(); }
  };
  coroutine_handle<promise_type> handle;
  Generator(coroutine_handle<promise_type> handle) : handle(handle) {}
  Generator(Generator &&other) : handle(other.handle) { other.handle = nullptr; }
  ~Generator() {
    if (handle) handle.destroy();
  }
  Iterator begin() { return handle.resume(), Iterator{handle}; }
  int end() { return 0; }
};

Generator<int> count(int from, int to) {
  for (int number = from; number < to; number++) co_yield number;
}

Generator<int> sieve(Generator<int> numbers, int prime) {
  for (int number : numbers)
    if (number % prime) co_yield number;
}

Generator<int, Pool> tree(int depth) {
  if (depth == 0) co_return;
  for (int leaf : tree(depth - 1)) co_yield leaf;
  co_yield depth;
  for (int leaf : tree(depth - 1)) co_yield leaf * 2;
}

struct Large {
  long numbers[9];
};

Generator<double, Pool> scopes(Noisy argument, Large large, bool flag) {
  Noisy outer(1);
  co_yield 0.5;
  for (int round = 0; round < 3; round++) {
    Noisy inner(2 + round);
    long history[4] = {round, large.numbers[round], argument.id};
    long *chosen = flag ? &history[1] : &large.numbers[8];
    co_yield Noisy(7).id + (round == 1 ? Noisy(8).id : 0);
    flag = !flag;
    if (round == 1) continue;
    char text[24] = "between the suspends";
    note(text[round + *chosen % 4]);
    co_yield *chosen + history[2] / 4.0;
  }
  Noisy last(9);
  co_yield last.id;
}

struct alignas(32) Wide {
  int number;
};

Generator<Wide, Pool> aligned(int rounds) {
  char small = 1;
  alignas(64) int lanes[16] = {};
  for (int round = 0; round < rounds; round++) {
    int *volatile address = lanes;
    lanes[round % 16] += small++;
    co_yield {address[round / 2] + int(size_t(address) % 64)};
  }
}

Generator<int, Pool> throws(int at) {
  Noisy guard(20);
  for (int number = 0;; number++) {
    try {
      Noisy inner(21);
      if (number == at) throw 1L * number;
      if (number % 2) throw number;
      co_yield number;
    } catch (int odd) {
      note(odd);
    }
  }
}

struct Task {
  struct promise_type : Pool {
    coroutine_handle<> waiting = std::noop_coroutine();
    long long result = 0;
    bool has_failed = false;
    struct HandBack : std::suspend_always {
      coroutine_handle<> await_suspend(coroutine_handle<promise_type> self) noexcept { return self.promise().waiting; }
    };
    Task get_return_object() { return {coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    HandBack final_suspend() noexcept { return {}; }
    void return_value(long long value) { result = value; }
    void unhandled_exception() { has_failed = true; }
  };
  coroutine_handle<promise_type> handle;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  coroutine_handle<> await_suspend(coroutine_handle<> waiting) { return handle.promise().waiting = waiting, handle; }
  long long await_resume() { return handle.promise().has_failed ? throw 0 : handle.promise().result; }
  long long run() { return handle.resume(), await_resume(); }
};

Task identity(int number) {
  if (number < 0) throw number;
  co_return number;
}

Task fibonacci(int n) { co_return n < 2 ? n : co_await fibonacci(n - 1) + co_await fibonacci(n - 2); }

// A million transfers, which overflow the stack unless each is a jump.
Task many() {
  long long sum = 0;
  for (int number = 0; number < 500000; number++) sum += co_await identity(number);
  co_return sum;
}

struct Maybe {
  int choice;
  bool await_ready() { return choice == 0; }
  bool await_suspend(coroutine_handle<>) { return choice == 1 ? false : throw choice; }
  int await_resume() { return choice + 10; }
};

Task recovers() {
  long long sum = 0;
  for (int choice = 0; choice < 4; choice++) {
    try {
      Noisy guard(30);
      sum += co_await Maybe{choice} * co_await identity(choice == 1 ? -1 : 3);
    } catch (int code) {
      sum += 1000 * (code + 1);
    }
  }
  co_return sum;
}

// Starts at once and frees itself. Its result is converted when it first returns.
struct Eager {
  struct promise_type : Pool {
    int get_return_object() { return 5; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { note(99); }
  };
  int token;
  Eager(int token) : token(token * 2) {}
};

coroutine_handle<> parked;

// Either leaves the coroutine for later, or lets it finish before the suspend is over.
struct Park : std::suspend_always {
  bool is_impatient;
  void await_suspend(coroutine_handle<> handle) {
    if (is_impatient) return handle.resume();
    parked = handle;
  }
};

Eager worker(int rounds, bool is_impatient) {
  Noisy guard(40);
  for (int round = 0; round < rounds; round++) note(round), co_await Park{{}, is_impatient};
}

void generators() {
  long long sum = 0;
  for (int number : count(3, 1000)) sum += number;
  report("count", sum);
  for (int number : sieve(sieve(sieve(count(2, 500), 2), 3), 5)) sum ^= number, sum *= 3, sum %= 1000003;
  report("sieve", sum);
  for (int leaf : tree(9)) sum = (sum * 7 + leaf) % 1000003;
  report("tree", sum);
  int scale = 3;
  auto lambda = [&, offset = 2](auto limit) -> Generator<long> {
    for (long number : count(0, limit)) co_yield number * scale++ + offset;
  };
  for (long number : lambda(10)) sum += number;
  report("lambda", sum);
  for (const Wide &wide : aligned(20)) sum += wide.number + size_t(&wide) % 32;
  report("aligned", sum);
}

void destruction() {
  for (int steps = 0; steps < 9; steps++) {
    double sum = 0;
    {
      auto generator = scopes(Noisy(0), {{1, 2, 3, 4, 5, 6, 7, 8, 9}}, steps % 2);
      for (int step = 0; step < steps && !generator.handle.done(); step++)
        generator.handle.resume(), sum += generator.handle.promise().value;
    }
    report("scopes", sum * 4);
  }
  for (int at : (int[]){0, 5}) {
    auto generator = throws(at);
    try {
      for (int number : generator) note(number);
    } catch (long number) {
      report("thrown", number * 10 + generator.handle.done());
    }
  }
}

void tasks() {
  report("fibonacci", fibonacci(15).run());
  report("many", many().run());
  report("recovers", recovers().run());
  // Its result is not read, since clang 22 converts that within the frame, which is gone by then.
  worker(0, false);
  report("impatient", worker(3, true).token);
  report("parked", worker(2, false).token);
  parked.resume(), parked.resume();
  report("finished", worker(2, false).token);
  parked.destroy();
  std::noop_coroutine().resume();
}

} // namespace

int main(int argc, char **argv) {
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) generators(), destruction(), tasks();
  report("frames", Pool::frames);
}
