#pragma once

#include "core/result.h"

namespace starctl {

constexpr const char* kNotCollected = "it was not collected";

// A fact, or why it is not known.
template <class T>
struct Fact : Result<T> {
  using Result<T>::Result;
  Fact() : Result<T>(Error{kNotCollected}) {}
  Fact(Result<T> result) : Result<T>(std::move(result)) {}

  const T& or_empty() const {
    static const T nothing{};
    return *this ? **this : nothing;
  }
  bool was_collected() const { return *this || this->error().message != kNotCollected; }
};

}  // namespace starctl
