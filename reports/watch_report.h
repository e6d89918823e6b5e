#pragma once

#include <deque>

#include "diagnose/watch/watch_state.h"
#include "reports/style.h"

namespace starctl {

// In Prometheus's text format.
std::string watch_as_metrics(const WatchState& state);

std::string event_as_text(const WatchEvent& event, const TextStyle& style);
std::string event_as_json(const std::string& cluster, const WatchEvent& event);

// Returns one screen of at most `lines` lines.
std::string watch_as_screen(const WatchState& state, const std::deque<WatchEvent>& events, std::size_t lines,
                            const TextStyle& style);
std::string watch_as_json(const WatchState& state, const std::deque<WatchEvent>& events);

Overall overall_of(const WatchState& state);

}  // namespace starctl
