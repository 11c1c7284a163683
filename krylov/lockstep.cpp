// Takes turns among the fibers, and gathers their requests.
#include "krylov/lockstep.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

struct FlagPlaces {
  const int* of[most_in_lockstep];
};

// In one transfer. A null place gives zero.
std::vector<int> read_flags(Context& context, FlagPlaces places, Buffer<int>& room) {
  const Span<int> flags = room;
  for_each(context, most_in_lockstep,
           [=] KRYLANE_DEVICE(Index j) { flags[j] = places.of[j] == nullptr ? 0 : *places.of[j]; });
  return room.to_host();
}

}  // namespace

template <class T>
class Lockstep<T>::StandIn final : public Operator<T> {
 public:
  StandIn(Lockstep& all, Operator<T>& real) : all_(all), real_(real) {}

  Shape shape() const override { return real_.shape(); }
  void apply(Span<const T> x, Span<T> y) override { all_.wait_for({&real_, false, {x, y}, all_.context_.skip_flag()}); }
  void apply_adjoint(Span<const T> x, Span<T> y) override {
    all_.wait_for({&real_, true, {x, y}, all_.context_.skip_flag()});
  }
  Span<const T> diagonal() const override { return real_.diagonal(); }

  // This solve's share of the entries.
  Work work() const override {
    Work own = real_.work();
    const double vectors = std::min(own.bytes, 2.0 * shape().rows * sizeof(T));
    const int sharing = std::clamp<int>(std::ssize(all_.fibers_), 1, real_.most_vectors());
    own.bytes = vectors + (own.bytes - vectors) / sharing;
    return own;
  }

 private:
  Lockstep& all_;
  Operator<T>& real_;
};

template <class T>
Lockstep<T>::Lockstep(Context& context, Operator<T>& a, Operator<T>& m)
    : context_(context),
      real_a_(a),
      a_(std::make_unique<StandIn>(*this, a)),
      m_(std::make_unique<StandIn>(*this, m)),
      flags_(context, most_in_lockstep) {}

template <class T>
Lockstep<T>::~Lockstep() = default;

template <class T>
Operator<T>& Lockstep<T>::a() {
  return *a_;
}

template <class T>
Operator<T>& Lockstep<T>::m() {
  return *m_;
}

// What the context holds for the running solve is put aside, since the others have their own.
template <class T>
void Lockstep<T>::wait_for(const Request& request) {
  requests_[current_] = request;
  PostponedSum postponed = std::exchange(context_.postponed(), {});
  const SkipWhen never(context_, nullptr);
  context_.ranks().between_iterations([&] { fibers_[current_]->pause(); });
  context_.postponed() = std::move(postponed);
}

// A solve that has stopped still queues the rest of its step, which must do nothing.
template <class T>
bool Lockstep<T>::release_stopped() {
  FlagPlaces places{};
  for (std::size_t j = 0; j < requests_.size(); ++j) places.of[j] = requests_[j].skip_flag;
  const std::vector<int> flags = read_flags(context_, places, flags_);
  bool has_released = false;
  for (std::size_t j = 0; j < requests_.size(); ++j) {
    if (flags[j] != 0) requests_[j] = {};
    has_released |= flags[j] != 0;
  }
  return has_released;
}

template <class T>
void Lockstep<T>::serve(const Operator<T>& first_choice) {
  auto chosen = std::ranges::find(requests_, &first_choice, &Request::wanted);
  if (chosen == requests_.end()) chosen = std::ranges::find_if(requests_, &Request::wanted);
  if (chosen == requests_.end()) return;
  const Request model = *chosen;
  std::vector<VectorPair<T>> pairs;
  for (Request& request : requests_) {
    if (request.wanted == model.wanted && request.is_adjoint == model.is_adjoint)
      pairs.push_back(std::exchange(request, {}).vectors);
  }
  context_.ranks().while_iterating([&] { model.wanted->apply_each(pairs, model.is_adjoint); });
}

// A comes first. Solves that are out of step then meet at M, which costs more.
template <class T>
void Lockstep<T>::run(int count, const std::function<void(int)>& solve) {
  requests_.assign(count, {});
  for (int j = 0; j < count; ++j) {
    fibers_.push_back(std::make_unique<Fiber>([&, j] {
      solve(j);
      context_.ranks().together([] {});  // a rank that has failed in this solve must not meet the next one's messages
    }));
  }
  const auto can_go_on = [&](std::size_t j) { return requests_[j].wanted == nullptr && !fibers_[j]->has_ended(); };
  try {
    while (!std::ranges::all_of(fibers_, &Fiber::has_ended)) {
      for (current_ = 0; current_ < fibers_.size(); ++current_) {
        if (can_go_on(current_)) fibers_[current_]->resume();
      }
      if (!release_stopped()) serve(real_a_);
    }
  } catch (...) {
    fibers_.clear();
    throw;
  }
  fibers_.clear();
}

template class Lockstep<double>;
template class Lockstep<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
