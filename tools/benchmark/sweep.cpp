// Times the set-up steps, and the product and triangular kernels under many launch plans, the rule's own first.
// The rules in formats/product_plan.cpp and precond/substitution_plan.cpp are fitted to what this prints.
#include <algorithm>

#include "core/loop.hpp"
#include "core/stopwatch.hpp"
#include "formats/matrix.hpp"
#include "formats/permutation.hpp"
#include "formats/symmetry.hpp"
#include "precond/elimination.hpp"
#include "precond/factors.hpp"
#include "precond/levels.hpp"
#include "tools/benchmark/real_system.hpp"

namespace krylane::gpu {
namespace {

// The fastest of a few batches of a recorded body.
double milliseconds(Context& context, const std::function<void()>& body) {
  const Buffer<int> never(context, std::vector{0});
  Loop loop(context, never.data(), body, Loop::Mode::recorded);
  double best = std::numeric_limits<double>::max();
  for (int batch = 0, rounds = 1; batch < 3; ++batch) {
    context.synchronize();
    const Stopwatch watch;
    loop.iterate(rounds);
    context.synchronize();
    best = std::min(best, 1e3 * watch.seconds() / rounds);
    if (best > 20) break;
    rounds = std::clamp(static_cast<int>(2 / best), 1, 100);
  }
  return best;
}

struct Factored {
  Csr<double> a;
  std::shared_ptr<const FactorPattern> pattern;
  FactorValues<double> values;
};

Factored time_setup(Context& context, const Csr<double>& a) {
  Stopwatch watch;
  const auto lap = [&](std::string_view step) {
    context.synchronize();
    fmt::print(" {} {:.2f}", step, 1e3 * watch.lap());
  };
  fmt::print("set-up:");
  const Symmetry symmetry = examine_symmetry(context, a, row_maxima(context, a));
  lap("symmetry");
  const LevelOrder order = order_by_level(context, *a.pattern, symmetry.pattern_is_symmetric);
  lap("levels");
  const Csr<double> renumbered = renumber(context, a, order.old_of_new);
  lap("renumber");
  const FactorKind kind = symmetry.first_asymmetry ? FactorKind::general : FactorKind::hermitian;
  const auto pattern =
      std::make_shared<const FactorPattern>(split_pattern(context, *renumbered.pattern, order.starts, kind));
  FactorValues<double> values = split_values(context, *pattern, renumbered);
  lap("split");
  eliminate(context, *pattern, values);
  lap("eliminate");
  Factors<double>(context, pattern, Schedule::single_launch, Adjoint::unused).refresh(values);
  lap("slices");
  const Matrix<double> matrix(context, renumbered, plan_for(context, *renumbered.pattern, {}), Adjoint::unused);
  lap("product");
  fmt::print("; {} levels\n", pattern->levels());
  return {renumbered, pattern, std::move(values)};
}

void sweep_products(Context& context, const Csr<double>& a, Span<const double> x) {
  Buffer<double> y(context, x.size());
  const auto time = [&](const ProductPlan& plan) {
    Matrix<double> matrix(context, a, plan, Adjoint::unused);
    fmt::print(" {}/{}/{} {:.4f}", name_of(plan.storage), plan.lanes_per_row, plan.shape.sort_window,
               milliseconds(context, [&] { matrix.apply(x, y); }));
  };
  const ProductPlan chosen = plan_for(context, *a.pattern, {});
  fmt::print("product (storage/lanes/window):");
  time(chosen);
  for (const int lanes : {1, 2, 4, 8, 16, 32}) time({Storage::csr, chosen.shape, lanes});
  for (const Index window : {1, 128, 512, 4096}) {
    time({Storage::sell, {chosen.shape.slice_height, window, chosen.shape.longest_row}, 1});
  }
  for (const int lanes : {2, 4}) time({Storage::sell, chosen.shape, lanes});
  fmt::print("\n");
}

double time_solves(Context& context, const Factored& factored, Span<const double> b, const SubstitutionPlan& plan) {
  const FactorPattern& pattern = *factored.pattern;
  Substitution<double> forward(context, pattern.lower.by_row, pattern.level_starts, Sweep::forward, plan);
  Substitution<double> backward(context, pattern.lower.by_column.pattern, pattern.level_starts, Sweep::backward, plan);
  forward.refresh({factored.values.lower, {}, false});
  backward.refresh({factored.values.lower, pattern.lower.by_column.source, false});
  Buffer<double> y(context, b.size());
  Buffer<double> z(context, b.size());
  forward.mark_pending(y);
  return milliseconds(context, [&] {
    forward.solve({b, {}, false, y, z});
    backward.solve({y, factored.values.pivots, false, z, y});
  });
}

void sweep_solves(Context& context, const Factored& factored, Span<const double> b) {
  const auto rule = [&](Schedule schedule) {
    return plan_substitution(context.shape(), factored.pattern->lower.by_row->profile, factored.pattern->levels(),
                             schedule);
  };
  const SubstitutionPlan chosen = rule(Schedule::single_launch);
  fmt::print("two triangles: lanes {} warps {} gate {}: {:.3f}; per level {:.3f}\n", chosen.lanes_per_row, chosen.warps,
             chosen.gate_distance, time_solves(context, factored, b, chosen),
             time_solves(context, factored, b, rule(Schedule::per_level)));
  SubstitutionPlan plan = chosen;
  for (plan.lanes_per_row = std::max(chosen.lanes_per_row / 2, 1);
       plan.lanes_per_row <= std::min(2 * chosen.lanes_per_row, context.shape().lane_width); plan.lanes_per_row *= 2) {
    for (const int gate_distance : {0, 2, 3}) {
      plan.gate_distance = gate_distance;
      fmt::print("  lanes {:2} gate {}:", plan.lanes_per_row, gate_distance);
      for (plan.warps = std::max(chosen.warps / 4, 1); plan.warps <= 4 * chosen.warps; plan.warps *= 2) {
        fmt::print(" {}: {:.3f}", plan.warps, time_solves(context, factored, b, plan));
      }
      fmt::print("\n");
    }
  }
}

void run(const System<double>& system, std::span<const std::string> /*arguments*/) {
  Context context;
  const Csr<double> a(context, system.a);
  const Buffer<double> b(context, system.b);
  fmt::print("{} rows, {} entries; times in ms\n", a.rows(), a.pattern->entries());
  time_setup(context, a);  // also loads the kernels and grows the pool
  const Factored factored = time_setup(context, a);
  sweep_products(context, factored.a, b);
  sweep_solves(context, factored, b);
}

}  // namespace
}  // namespace krylane::gpu

int main(int count, char** words) {
  return krylane::benchmark_main(count, words, 0, "usage: krylane_sweep INPUT", krylane::gpu::run);
}
