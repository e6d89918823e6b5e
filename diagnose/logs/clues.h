#pragma once

#include <deque>

#include "core/text.h"
#include "devices/parsing/log_time.h"
#include "diagnose/logs/signatures.h"
#include "diagnose/logs/speaker.h"

namespace starctl {

// A line of a log, understood. Its views point into the stored excerpts.
struct Clue {
  const JobLog* log = nullptr;
  const LogLine* line = nullptr;
  const Signature* signature = nullptr;  // null for a line that only tells its time or its speaker
  Speaker speaker{};
  Slots slots{};
  std::optional<LogTime> time{};
  std::optional<LogTime> no_later_than{};  // its own time, or that of the next line that has one
  bool is_time_reckoned = false;           // from its uptime and another line's clock, which is in UTC

  bool is(LineRole role) const { return signature != nullptr && signature->role == role; }
  bool is_of_kernel() const { return signature != nullptr && signature->source == LineSource::kernel; }
  std::string_view operator[](Slot slot) const { return slots.at(static_cast<std::size_t>(slot)); }
  template <class Number = std::uint32_t>
  std::optional<Number> number(Slot slot) const {
    return parse_number<Number>((*this)[slot]);
  }
  std::string quote() const;  // FILE:LINE: TEXT
};

// By log, and within each by line. `today` gives a year to stamps where no line has one.
std::deque<Clue> read_clues(const std::vector<JobLog>& logs, const Signatures& signatures, LogTime today);

}  // namespace starctl
