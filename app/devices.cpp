#include <fmt/core.h>

#include "app/commands.hpp"
#include "io/json.hpp"

namespace krylane::app {

Exit devices_command(bool json) {
  Json backends;
  for (const Backend backend : {Backend::cpu, Backend::cuda, Backend::hip}) {
    const DeviceStatus status = device_status(backend);
    backends[name_of(backend)] = {
        {"built", status.built}, {"usable", status.usable}, {"description", status.description}};
    const std::string_view state = status.usable ? "usable" : (status.built ? "built" : "absent");
    if (!json) fmt::print("{:<5} {:<7} {}\n", name_of(backend), state, status.description);
  }
  if (json) fmt::print("{}\n", to_json_text(backends));
  return Exit::success;
}

}  // namespace krylane::app
