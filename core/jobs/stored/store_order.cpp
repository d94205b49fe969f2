#include "jobs/stored/store_order.hpp"

#include <algorithm>

#include "formats/columns.hpp"
#include "graph/syntax.hpp"
#include "graph/tokens.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::string_view ordering_advice = R"(To wait for earlier jobs, send "ordered": true.)";

Problem missing_array(const StoredName& stored, const std::string& detail) {
  const Problem problem(
      Code::NotFound,
      stored.place
          ? detail + " An array that is sent with the job, or whose name has a dot or a dash, goes in args."
          : detail,
      stored.field);
  return stored.place ? at_place(problem, *stored.place) : problem;
}

// For an unknown name in an expression that is a table's column; else empty. The job's own tables come first.
std::string advice_on_column(const std::string& name, const Request& request, const ArrayStore& store) {
  const auto has_it = [&](const Columns& columns) {
    return std::ranges::any_of(columns.names(),
                               [&](const std::string& column) { return same_letters(column, name); });
  };
  const auto advice = [&](const std::string& table) {
    return str::format(R"( For the column of {}, write {}["{}"].)", str::quote(table), table, name);
  };
  for (const auto& [table, spec] : request.arrays) {
    const auto stored = spec.stored ? store.peek(spec.stored->name) : std::nullopt;
    if (has_it(stored ? stored->array.columns : columns_of(spec))) return advice(table);
  }
  for (const auto& [table, stored] : store.all()) {
    if (!has_it(stored.array.columns)) continue;
    if (is_identifier(table) && !is_reserved(table) && !constant_named(table)) return advice(table);
    return str::format(R"( For the column of {}, write x["{}"], with the args {{"x": {{"array": "{}"}}}}.)",
                       str::quote(table), name, table);
  }
  return {};
}

}  // namespace

StoreOrder::Claim::Claim(StoreOrder& order, std::uint64_t job, Request& request)
    : order_(order), job_(job), ordered_(request.ordered), writes_(names_stored_by(request)) {
  const std::lock_guard lock(order_.mutex_);
  for (const ArraySpec* spec : arrays_in(request)) {
    if (spec->stored && reads_.insert(spec->stored->name).second) take(*spec->stored, request);
  }
  if (!ordered_) warn_of_races();
  awaited_ = std::ranges::count_if(order_.claims_, [&](const Claim* earlier) { return follows(*earlier); });
  if (awaited_ > 0 || !writes_.empty()) order_.claims_.push_back(this);
}

void StoreOrder::Claim::take(const StoredName& stored, const Request& request) {
  try {
    arrays_[stored.name] = order_.arrays_.find(stored.name, stored.field);
  } catch (const Problem& problem) {
    if (problem.code != Code::NotFound) throw;
    if (!order_.is_claimed(stored.name)) {
      const std::string advice = stored.place ? advice_on_column(stored.name, request, order_.arrays_) : "";
      if (advice.empty()) throw missing_array(stored, problem.detail);
      throw at_place(
          {Code::NotFound, str::format("There is no array named {}.{}", str::quote(stored.name), advice),
           stored.field},
          stored.place.value());
    }
    if (ordered_) return;
    throw missing_array(
        stored,
        str::format("There is no stored array named {} yet: the job that will store it has not ended. {}",
                    str::quote(stored.name), ordering_advice));
  }
}

void StoreOrder::Claim::warn_of_races() {
  for (const std::string& name : reads_) {
    if (!order_.is_claimed(name)) continue;
    warnings_.insert(
        str::format("An earlier job had yet to store {}, so this one read the array as it was before. {}",
                    str::quote(name), ordering_advice));
  }
  for (const std::string& name : writes_) {
    if (reads_.contains(name) || !order_.is_claimed(name)) continue;
    warnings_.insert(str::format(
        "An earlier job had yet to store {}, so the name keeps the output of whichever ends last. {}",
        str::quote(name), ordering_advice));
  }
}

void StoreOrder::Claim::inherit(const Claim& earlier, const Arrays& stored,
                                std::vector<StoredArray>& replaced) {
  for (const std::string& name : earlier.writes_) {
    if (!reads_.contains(name)) continue;
    if (const auto found = stored.find(name); found != stored.end()) {
      replaced.push_back(std::exchange(arrays_[name], {found->second}));
    } else {
      warnings_.insert(
          str::format("An earlier job that was to store {} ended without doing so. GET /v1/jobs shows why.",
                      str::quote(name)));
    }
  }
}

std::set<std::string> StoreOrder::Claim::warnings() const {
  const std::lock_guard lock(order_.mutex_);
  return warnings_;
}

bool StoreOrder::Claim::follows(const Claim& earlier) const {
  return ordered_ && std::ranges::any_of(earlier.writes_, [&](const std::string& name) {
           return reads_.contains(name) || writes_.contains(name);
         });
}

bool StoreOrder::Claim::must_wait() const {
  const std::lock_guard lock(order_.mutex_);
  return awaited_ > 0;
}

void StoreOrder::Claim::await(const std::function<void()>& check) {
  std::unique_lock lock(order_.mutex_);
  wake_.wait(lock, [&] {
    check();
    return awaited_ == 0;
  });
}

void StoreOrder::Claim::resolve(Request& request) {
  Arrays arrays;
  for (const auto& [name, stored] : std::exchange(arrays_, {})) arrays[name] = order_.arrays_.load(stored);
  for (ArraySpec* spec : arrays_in(request)) {
    if (!spec->stored) continue;
    const std::string& name = spec->stored->name;
    if (!arrays.contains(name)) {
      throw missing_array(
          *spec->stored,
          str::format("There is no stored array named {}: the earlier job that was to store it ended "
                      "without doing so. GET /v1/jobs shows why.",
                      str::quote(name)));
    }
    spec->content = arrays.at(name);
  }
}

void StoreOrder::Claim::store(const Arrays& arrays) {
  order_.arrays_.put(std::exchange(prepared_, {}));
  order_.leave(job_, arrays);
}

void StoreOrder::leave(std::uint64_t job, const Arrays& stored) {
  std::vector<StoredArray> replaced;  // outlives the lock: freeing gigabytes takes a while
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(claims_, job, &Claim::job_);
  if (found == claims_.end()) return;
  Claim& leaving = **found;
  leaving.wake_.notify_one();
  for (auto next = claims_.erase(found); next != claims_.end(); ++next) {
    Claim& later = **next;
    if (!later.follows(leaving)) continue;
    later.inherit(leaving, stored, replaced);
    if (--later.awaited_ == 0) later.wake_.notify_one();
  }
}

void StoreOrder::wake_all() {
  const std::lock_guard lock(mutex_);
  for (Claim* claim : claims_) claim->wake_.notify_one();
}

bool StoreOrder::will_store(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return is_claimed(name);
}

bool StoreOrder::is_claimed(const std::string& name) const {
  return std::ranges::any_of(claims_, [&](const Claim* claim) { return claim->writes_.contains(name); });
}

}  // namespace clserve
