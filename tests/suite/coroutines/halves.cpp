// Two halves, for two compilers. Each awaits, resumes and destroys the other's coroutines, and reads their promises.
namespace std {
template <class Result, class...> struct coroutine_traits : Result {};
template <class Promise> struct coroutine_handle {
  void *frame;
  static coroutine_handle from_address(void *frame) noexcept { return {frame}; }
  void *address() const noexcept { return frame; }
  Promise &promise() const { return *static_cast<Promise *>(__builtin_coro_promise(frame, alignof(Promise), false)); }
};
} // namespace std

using size_t = decltype(sizeof 0);
extern "C" void *malloc(size_t), free(void *);

struct Task;
struct Promise;
using Handle = std::coroutine_handle<Promise>;

struct Promise {
  Handle waiting = {__builtin_coro_noop()};
  long long value = 0;
  struct Switch {
    Handle next;
    bool await_ready() noexcept { return false; }
    Handle await_suspend(Handle) noexcept { return next; }
    void await_resume() noexcept {}
  };
  static void *operator new(size_t size) { return malloc(size); }
  static void operator delete(void *frame) { free(frame); }
  Task get_return_object();
  Switch initial_suspend() { return {{__builtin_coro_noop()}}; }
  Switch final_suspend() noexcept { return {waiting}; }
  Switch yield_value(long long next) { return value = next, Switch{waiting}; }
  void return_value(long long result) { value = result; }
  void unhandled_exception() {}
};

struct Task {
  using promise_type = Promise;
  Handle handle;
  ~Task() { __builtin_coro_destroy(handle.frame); }
  bool await_ready() { return __builtin_coro_done(handle.frame); }
  Handle await_suspend(Handle waiting) { return handle.promise().waiting = waiting, handle; }
  long long await_resume() { return handle.promise().value; }
};

inline Task Promise::get_return_object() { return {{__builtin_coro_promise(this, alignof(Promise), true)}}; }

Task numbers(int &alive);
Task sum(int count, int &alive);

#if HALF == 1
Task numbers(int &alive) {
  struct Counted {
    int &alive;
    ~Counted() { alive--; }
  } counted{++alive};
  for (int number = 0;; number++) co_yield number;
}

int main() {
  int alive = 0;
  Task task = sum(500000, alive);
  __builtin_coro_resume(task.handle.frame);
  return !(task.await_ready() && task.await_resume() == 124999750000 && alive == 0);
}
#else
// A million transfers, which overflow the stack unless each is a jump.
Task sum(int count, int &alive) {
  Task source = numbers(alive);
  long long total = 0;
  while (count--) total += co_await source;
  co_return total * alive;
}
#endif
