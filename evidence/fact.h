#pragma once

#include "core/result.h"

namespace starctl {

inline Error not_collected() { return {"it was not collected", "", ErrorKind::not_collected}; }

// A fact, or why it is not known.
template <class T>
struct Fact : Result<T> {
  using Result<T>::Result;
  Fact() : Result<T>(not_collected()) {}
  Fact(Result<T> result) : Result<T>(std::move(result)) {}

  const T& or_empty() const {
    static const T nothing{};
    return *this ? **this : nothing;
  }
  bool was_collected() const { return *this || this->error().kind != ErrorKind::not_collected; }
};

}  // namespace starctl
