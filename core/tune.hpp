#pragma once
#include <cstdlib>
inline int tune(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : fallback;
}
