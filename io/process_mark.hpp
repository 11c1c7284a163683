// A name for this process by which others, also on other machines and in containers, can tell whether it has ended.
#pragma once

#include <string>

namespace krylane {

std::string own_process_mark();

// False for one that this process cannot see. Other text may follow the mark, after a hyphen.
bool is_known_to_have_ended(std::string_view mark);

}  // namespace krylane
