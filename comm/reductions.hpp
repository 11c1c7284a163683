// Reductions over all ranks, in three stages: a local sum, an all-reduce and a scalar step. One rank fuses them in
// one kernel. Parts are added in the order of the ranks. A sum may wait for the next and share its all-reduce, so CG
// and BiCG take two all-reduces an iteration, BiCGStab three, and GMRES two for each round of Gram-Schmidt.
//
//   global_reduce<Sum>(context, n, term, finish)   finish(sum of term(i) over all ranks), on the device
//   global_sum<Sum>(context, n, term)          returns that sum to the host
#pragma once

#include "comm/context.hpp"
#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {

// A sum of doubles may wait for the next one, and share its all-reduce. Its scalar step still comes first.
enum class Reduce : bool { now, with_next };

// The flag comes from global sums alone, so all ranks get the same answer.
inline bool is_stopped(Context& context) {
  return context.skip_flag() != nullptr && read_now(context, context.skip_flag()) != 0;
}

template <class Sum, class Finish>
struct FinishUnlessKept {
  Finish finish;
  Sum* kept;

  KRYLANE_DEVICE void operator()(Sum sum) const {
    if (kept == nullptr) return finish(sum);
    *kept = sum;
  }
};

template <class Sum, class Finish>
struct FinishWith {
  Finish finish;
  Sum total;

  KRYLANE_DEVICE void operator()(Index /*only*/) const { finish(total); }
};

template <class Sum>
struct WithPostponed {
  PostponedSum::Parts postponed{};
  Sum own{};

  WithPostponed operator+(WithPostponed other) const {
    for (std::size_t i = 0; i < postponed.size(); ++i) other.postponed[i] += postponed[i];
    return {other.postponed, own + other.own};
  }
};

// sum_locally(f) must queue f(this rank's sum) on the device.
template <class Sum, class Finish, class SumLocally>
void finish_over_ranks(Context& context, Finish finish, Reduce when, SumLocally sum_locally) {
  static_assert(sizeof(Sum) <= sizeof(PostponedSum::Parts));
  Sum own{};
  Sum* const kept = context.ranks().is_alone() ? nullptr : place_for_sum(context, own);
  sum_locally(FinishUnlessKept<Sum, Finish>{finish, kept});
  if (kept == nullptr) return;
  own = read_now(context, kept);
  if (is_stopped(context)) return;

  PostponedSum& postponed = context.postponed();
  if (when == Reduce::with_next) {
    std::memcpy(postponed.parts.data(), &own, sizeof(Sum));
    postponed.finish = [&context, finish](const PostponedSum::Parts& parts) {
      FinishWith<Sum, Finish> step{finish, {}};
      std::memcpy(static_cast<void*>(&step.total), parts.data(), sizeof(Sum));
      for_each(context, 1, step);
    };
    return;
  }
  const auto total = context.ranks().all_reduce(WithPostponed<Sum>{postponed.parts, own});
  if (const auto earlier = std::exchange(postponed.finish, nullptr)) earlier(total.postponed);
  for_each(context, 1, FinishWith<Sum, Finish>{finish, total.own});
}

// Sums that Krylov methods need are global; set-up uses `reduce`, since its rounds differ from rank to rank.
template <class Sum, class Term, class Finish>
void global_reduce(Context& context, Index n, Term term, Finish finish, Reduce when = Reduce::now) {
  finish_over_ranks<Sum>(context, finish, when, [&](auto end) { reduce_on_device<Sum>(context, n, term, end); });
}

template <class Sum, class Term>
Sum global_sum(Context& context, Index n, Term term) {
  return context.ranks().all_reduce(reduce<Sum>(context, n, term));
}

// The 2-norm over all ranks, which neither overflows nor underflows.
template <class T>
double global_norm(Context& context, Span<const T> x) {
  const auto term = [=] KRYLANE_DEVICE(Index i) { return Norm(x[i]); };
  return global_sum<Norm>(context, static_cast<Index>(x.size()), term).value();
}

}  // namespace krylane::KRYLANE_BACKEND
