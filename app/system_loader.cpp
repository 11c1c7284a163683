// Compares systems bit for bit, and changes a swept matrix's values in place.
#include "app/system_loader.hpp"

#include <cstring>

#include "app/signals.hpp"

namespace krylane::app {
namespace {

// Bit for bit, since the sign of a zero can reach x.
template <class Value>
bool differ(const std::vector<Value>& one, const std::vector<Value>& other) {
  return one.size() != other.size() ||
         (!one.empty() && std::memcmp(one.data(), other.data(), one.size() * sizeof(Value)) != 0);
}

template <class T>
bool differ_in_pattern(const HostCsr<T>& one, const HostCsr<T>& other) {
  return differ(one.starts, other.starts) || differ(one.columns, other.columns);
}

template <class T>
bool differ(const std::optional<HostDistCsr<T>>& one, const std::optional<HostDistCsr<T>>& other) {
  if (!one || !other) return one.has_value() != other.has_value();
  const auto differ_in_block = [](const HostCsr<T>& p, const HostCsr<T>& q) {
    return differ_in_pattern(p, q) || differ(p.values, q.values);
  };
  return differ_in_block(one->local, other->local) ||
         differ_in_block(one->off_diagonal.nonlocal, other->off_diagonal.nonlocal) ||
         differ(one->off_diagonal.ghosts, other->off_diagonal.ghosts);
}

// Whether they differ in nothing but the sum that makes A.
bool agree_beyond_a(const ProblemSettings& before, ProblemSettings now) {
  if (now.preconditioning() != before.preconditioning()) return false;
  static_cast<MatrixSettings&>(now) = static_cast<const MatrixSettings&>(before);
  return now == before;
}

template <class T>
SystemChange change_between(const System<T>& before, const System<T>& now, const Communicator& ranks) {
  const HostCsr<T>&outside_before = before.off_diagonal.nonlocal, &outside_now = now.off_diagonal.nonlocal;
  return {ranks.any(differ_in_pattern(before.a, now.a) || differ_in_pattern(outside_before, outside_now) ||
                    differ(before.off_diagonal.ghosts, now.off_diagonal.ghosts)),
          ranks.any(differ(before.a.values, now.a.values) || differ(outside_before.values, outside_now.values)),
          ranks.any(differ(before.null_vectors, now.null_vectors)),
          ranks.any(before.nodes != now.nodes || differ(before.near_null_vectors, now.near_null_vectors)),
          ranks.any(before.fields != now.fields),
          ranks.any(differ(before.preconditioning_matrix, now.preconditioning_matrix))};
}

}  // namespace

// This spares a sweep over a parameter from allocating, and from comparing, a matrix for each case.
bool SystemLoader::change_values_in_place(LoadedSystem& loaded, const ProblemSettings& problem) {
  auto& [named, source] = ranks_.is_alone() ? sources_.whole : sources_.own_rows;
  const auto change = [&]<class T>(SharedSystem<T>& system) {
    return !system.is_gathered && loaded.completed.rhs.value != "a_times_ones" && source && named == problem.source() &&
           add_terms_again(*source, loaded.named, problem, system.own.a);
  };
  if (!agree_beyond_a(loaded.named, problem) || !std::visit(change, loaded.system)) return false;
  loaded.named = problem;
  loaded.completed.parameter = problem.parameter;
  loaded.completed.diagonal_shift = problem.diagonal_shift;
  for (auto& [name, term] : loaded.completed.terms)
    term = {term.matrix, problem.terms.at(name).factor, problem.terms.at(name).power};
  return true;
}

SystemChange SystemLoader::load(const Deck& deck, bool is_cached) {
  LoadedSystem next{deck.problem, deck.reference.value != "none" && !ranks_.is_alone()};
  const bool is_dealt_alike = loaded_ && loaded_->is_checked == next.is_checked;
  if (is_dealt_alike && loaded_->named == next.named) return SystemChange::none();
  bool is_in_place = false;
  try {
    const NothingToSave while_reading;
    ranks_.together([&] {
      is_in_place = is_dealt_alike && change_values_in_place(*loaded_, deck.problem);
      if (is_in_place) return;
      next.system = read_shared_system(next.completed, ranks_, next.is_checked, next.notes, next.warnings,
                                       is_cached ? &sources_ : nullptr);
    });
  } catch (...) {
    // The ranks may have got differently far.
    sources_ = {};
    loaded_.reset();
    throw;
  }
  if (is_in_place)
    return {.pattern = false, .null_space = false, .nodes = false, .fields = false, .preconditioning_matrix = false};
  SystemChange change;
  if (loaded_ && loaded_->system.index() == next.system.index()) {
    const auto compare = [&]<class T>(const SharedSystem<T>& now) {
      return change_between(std::get<SharedSystem<T>>(loaded_->system).own, now.own, ranks_);
    };
    change = std::visit(compare, next.system);
  }
  loaded_ = std::make_unique<LoadedSystem>(std::move(next));
  return change;
}

}  // namespace krylane::app
