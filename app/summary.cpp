#include "app/summary.hpp"

#include <fmt/format.h>

namespace krylane::app {
namespace {

void line(std::string_view label, const std::string& text) { fmt::print("{:<10} {}\n", label, text); }

std::string word(const Json& value) { return value.get<std::string>(); }

std::string scientific(const Json& value) {
  return value.is_null() ? "not finite" : fmt::format("{:.1e}", value.get<double>());
}

std::string counted(const Json& value, std::string_view one, std::string_view many) {
  std::string digits = std::to_string(value.get<Count>());
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, 1, ',');
  return fmt::format("{} {}", digits, value == 1 ? one : many);
}

std::string duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string bytes(double count) {
  if (count < 1e6) return fmt::format("{:.1f} kB", count / 1e3);
  return count < 1e9 ? fmt::format("{:.1f} MB", count / 1e6) : fmt::format("{:.2f} GB", count / 1e9);
}

std::string describe_method(const Json& report) {
  const Json& solver = report.at("settings").at("solver");
  const std::string type = word(report.at("settings").at("preconditioner").at("type"));
  std::string text = word(solver.at("method"));
  if (text == "gmres") text += fmt::format("({})", solver.at("restart").get<int>());
  if (type == "none") return text + " with no preconditioner";
  if (type == "jacobi") return text + " with jacobi";
  const Json& factors = report.at("preconditioner");
  const Json& form = report.at("settings").at("preconditioner");
  text += fmt::format(" with {}({}): {} in {}", type, form.at("fill").get<int>(),
                      counted(factors.at("entries"), "entry", "entries"),
                      form.at("ordering") == "multicolor" ? counted(factors.at("levels"), "colour", "colours")
                                                          : counted(factors.at("levels"), "level", "levels"));
  if (form.at("precision") == "single") text += ", single precision";
  if (form.at("triangular_sweeps") != 0) text += ", " + counted(form.at("triangular_sweeps"), "sweep", "sweeps");
  return text;
}

std::string describe_device(const Json& report) {
  const Json& compute = report.at("settings").at("compute");
  const std::string backend = word(compute.at("backend"));
  const Json& product = report.at("product");
  return fmt::format("{} ({}); product {}, {:.0f}% padding", backend,
                     backend == "cpu" ? counted(compute.at("threads"), "thread", "threads") : word(report.at("device")),
                     word(product.at("kernel")), 100 * (product.at("padding").get<double>() - 1));
}

std::string describe_times(const Json& seconds) {
  constexpr double worth_showing = 5e-5;
  std::vector<std::string> parts;
  for (const auto& [phase, time] : seconds.items()) {
    const bool always = phase == "setup" || phase == "solve";
    if (phase != "total" && (always || time >= worth_showing))
      parts.push_back(fmt::format("{} {}", phase, duration(time)));
  }
  return fmt::format("{}: {}", duration(seconds.at("total")), fmt::join(parts, ", "));
}

}  // namespace

void print_summary(const Json& report) {
  const Json& settings = report.at("settings");
  const Json& problem = settings.at("problem");
  line("problem",
       fmt::format("{}: {}, {}, {}",
                   word(problem.contains("matrix") ? problem.at("matrix") : problem.at("generate").at("family")),
                   counted(report.at("rows"), "row", "rows"), counted(report.at("entries"), "entry", "entries"),
                   word(report.at("scalar"))));
  line("method", describe_method(report));
  line("device", describe_device(report));
  line("status", fmt::format("{} after {}; true residual {} ({} with rows scaled)", word(report.at("status")),
                             counted(report.at("iterations"), "iteration", "iterations"),
                             scientific(report.at("relative_residual")), scientific(report.at("scaled_residual"))));
  if (!word(report.at("message")).empty()) line("", report.at("message"));
  if (report.contains("check")) print_check(report.at("check"));
  line("time", describe_times(report.at("seconds")));
  const Json& rates = report.at("rates");
  const Json& moved = report.at("bytes");
  line("rates",
       fmt::format("{:.1f} GB/s and {:.1f} GFLOP/s in the solve; {} to the device and {} back",
                   rates.at("gigabytes_per_second").get<double>(), rates.at("gigaflops_per_second").get<double>(),
                   bytes(moved.at("to_device")), bytes(moved.at("to_host"))));
  print_notes(report.at("notes"));
  if (const std::string file = word(settings.at("output").at("file")); file != "none") line("result", file);
}

void print_check(const Json& check) {
  std::string text =
      fmt::format("{}: Eigen's residual is {}", word(check.at("verdict")), scientific(check.at("residual")));
  if (!check.at("bound").is_null()) {
    text += fmt::format("; x differs from {}'s by {} (bound {})", word(check.at("solver")),
                        scientific(check.at("difference")), scientific(check.at("bound")));
  }
  line("check", text);
  if (!word(check.at("message")).empty()) line("", check.at("message"));
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) line("note", note);
}

void print_warnings(const Json& report) {
  for (const Json& warning : report.at("warnings")) fmt::print(stderr, "krylane: warning: {}\n", word(warning));
}

}  // namespace krylane::app
