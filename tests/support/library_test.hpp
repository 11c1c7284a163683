// The fixture of the tests that call the library's public interface.
#pragma once

#include <deque>
#include <sstream>

#include "tests/support/solver_test.hpp"

namespace krylane::KRYLANE_BACKEND {

// Throws if there is none of this type.
template <class Value>
Value field(const Report& report, const std::string& pointer) {
  return std::get<Value>(std::map(report.begin(), report.end()).at(pointer));
}

// Plays a caller whose arrays lie where this back end works.
class LibraryTest : public SolverTest {
 protected:
  template <class Value>
  using Given = std::conditional_t<is_complex<Value>, std::complex<double>, Value>;

  // Each assignment is KEY=VALUE.
  static Keys keys_with(const std::string& assignments) {
    Keys keys{{"compute.backend", name_of(backend())}};
    std::istringstream words(assignments);
    for (std::string word; words >> word;) keys[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    return keys;
  }

  template <class Value>
  Array<Given<Value>> placed(const std::vector<Value>& values) {
    Buffer<char>& memory = held_.emplace_back(context(), values.size() * sizeof(Value));
    context().upload(memory.data(), values.data(), memory.size());
    context().synchronize();
    return {reinterpret_cast<Given<Value>*>(memory.data()), values.size(), on_gpu ? Memory::device : Memory::host};
  }

  template <class T>
  CsrArrays<Given<T>> placed(const HostCsr<T>& a) {
    return {placed(a.starts), placed(a.columns), placed(a.values)};
  }

  template <class T>
  std::vector<T> fetched(Array<const Given<T>> array) {
    std::vector<T> values(array.size);
    if (!values.empty()) context().download(values.data(), array.data, values.size() * sizeof(T));
    return values;
  }

  // With a guess, the solve starts from it.
  template <class T>
  std::pair<std::vector<T>, Result> solve_with(LinearSolver<Given<T>>& solver, const std::vector<T>& b,
                                               const std::vector<T>& guess = {}, Form form = Form::plain) {
    const Array<Given<T>> x = placed(guess.empty() ? std::vector<T>(b.size(), not_a_number) : guess);
    const Start start = guess.empty() ? Start::zero : Start::x;
    Result result = form == Form::plain ? solver.solve(placed(b), x, start) : solver.solve_adjoint(placed(b), x, start);
    return {fetched<T>(x), std::move(result)};
  }

  template <class T>
  std::vector<T> precondition_with(LinearSolver<Given<T>>& solver, const std::vector<T>& b, Form form = Form::plain) {
    const Array<Given<T>> x = placed(std::vector<T>(b.size(), not_a_number));
    form == Form::plain ? solver.precondition(placed(b), x) : solver.precondition_adjoint(placed(b), x);
    return fetched<T>(x);
  }

  // An operator of the caller's, which works on this side of the back end through map(x, form) on the host.
  template <class T>
  LinearOperator<Given<T>> operator_from(std::size_t rows, Memory memory,
                                         const std::function<std::vector<T>(const std::vector<T>&, Form)>& map) {
    const auto in_form = [&](Form form) {
      return [=, this](Array<const Given<T>> x, Array<Given<T>> y) {
        if (memory == Memory::device) {
          context().upload(y.data, map(fetched<T>(x), form).data(), rows * sizeof(T));
        } else {
          const auto* first = reinterpret_cast<const T*>(x.data);
          std::ranges::copy(map({first, first + rows}, form), reinterpret_cast<T*>(y.data));
        }
      };
    };
    return {rows, in_form(Form::plain), in_form(Form::adjoint), memory};
  }

 private:
  std::deque<Buffer<char>> held_;
};

}  // namespace krylane::KRYLANE_BACKEND
