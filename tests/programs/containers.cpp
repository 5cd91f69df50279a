// Standard containers, virtual calls, and exceptions that unwind through destructors.
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

int unwound = 0;

struct Guard {
  ~Guard() { unwound += std::uncaught_exceptions(); }
};

struct Expression {
  virtual ~Expression() = default;
  virtual long value() const = 0;
};

struct Number : Expression {
  long number;
  explicit Number(long number) : number(number) {}
  long value() const override { return number; }
};

struct Quotient : Expression {
  std::unique_ptr<Expression> left, right;
  long value() const override {
    Guard guard;
    long divisor = right->value() % 13;
    if (divisor == 0) throw std::domain_error("division by zero");
    return left->value() / divisor + 5;
  }
};

std::unique_ptr<Expression> build(unsigned seed, int depth) {
  if (depth == 0) return std::make_unique<Number>(seed % 1000);
  auto quotient = std::make_unique<Quotient>();
  quotient->left = build(seed * 3 + 1, depth - 1);
  quotient->right = build(seed * 7 + 2, depth - 1);
  return quotient;
}

std::string report() {
  std::map<std::string, int> outcomes;
  for (unsigned seed = 0; seed < 200; seed++) {
    try {
      if (seed % 50 == 0) throw static_cast<int>(seed);
      outcomes[std::vector<std::string>{"even", "odd"}.at(build(seed, 3)->value() % 3)]++;
    } catch (const std::domain_error &error) {
      outcomes[error.what()]++;
    } catch (const std::exception &) {
      outcomes["out of range"]++;
    } catch (...) {
      outcomes["other"]++;
    }
  }
  std::vector<unsigned> numbers(50000);
  std::generate(numbers.begin(), numbers.end(), [state = 1u]() mutable { return (state = state * 69069 + 1) >> 12; });
  std::sort(numbers.begin(), numbers.end(), std::greater<>());
  std::unordered_map<unsigned, double> sums;
  std::function<double(unsigned)> weight = [&](unsigned number) { return number / 4.0; };
  for (unsigned number : numbers) sums[number % 4093] += weight(number);

  std::ostringstream out;
  for (const auto &[name, count] : outcomes) out << name << ": " << count << '\n';
  out << numbers[777] << ' ' << sums.size() << ' ' << sums[5] << ' ' << 1.0L / 3 << '\n';
  return out.str();
}

} // namespace

int main(int argc, char **argv) {
  for (int rounds = argc > 1 ? std::atoi(argv[1]) : 1; rounds > 1; rounds--) report();
  std::cout << report() << unwound << '\n';
}
